"""One model with one estimator: what is claimed of them, and what a verdict on them needs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from simstudy.errors import ParameterError, require, require_used, shorten
from simstudy.formula.tree import read_number
from simstudy.ladder import Point
from simstudy.losses.losses import Given, Loss, Rho
from simstudy.models.base import Model
from simstudy.rates.fit import HOLDS
from simstudy.rates.record import Names, Record
from simstudy.study import quantities
from simstudy.study.settings import Settings
from simstudy.study.sizes import Sizes
from simstudy.theory.claim import Claim
from simstudy.theory.theorem import Known, Theorem

REPLICATIONS = 200  # at each point, unless a study says otherwise


class Pair:
    """A model with an estimator of a number or a vector. `CurvePair` extends it to estimators of a curve.

    Attributes:
        estimator: None if what the model returns stands for the estimate, or is the loss as there is no truth.
        truth: The study's, if it states one.
        claim: What the theory claims of the two, if anything.
    """

    of_curves = False

    def __init__(
        self, study: Settings, names: Names, model: Model, estimator: Any, loss: Given, truth: Any = None
    ) -> None:
        self.study = study
        self.names = names
        self.model = model
        self.estimator = estimator
        self.loss = loss
        self.truth = _read_truth(truth)
        self._records: dict[tuple[Point, ...], Record] = {}
        self._check_loss()

    def _check_loss(self) -> None:
        loss = self.loss
        require(not isinstance(loss, Rho), "loss", "= rho needs estimator=flpr.")
        scores = self.estimator or self.truth or type(loss) is Given
        require(scores, "loss", "must be left as it is with model=custom, whose function returns the loss.")
        if not self.study.compares:  # otherwise a curve estimator may use them
            for key in ("interval", "at", "part"):
                require_used(getattr(loss, key, None) is None, f"loss.{key}", "needs a curve estimator.")

    def check(self, points: Sequence[Point]) -> None:
        """Refuse, before any work, points at which the pair cannot run."""
        for point in points:
            self.model.at(point)

    def _own(self, setting: Any, default: Any) -> Any:
        """This pair's entry of a setting that may be given for each estimator or for each model."""
        if not isinstance(setting, Mapping):
            return setting
        return setting.get(self.names.estimator, setting.get(self.names.model, default))

    @property
    def theory(self) -> Theorem | tuple[Theorem, ...] | None:
        """The stated theorem, or the candidates; None stands for the shipped ones."""
        theory = self._own(self.study.theory, ())
        if theory is None or isinstance(theory, Theorem):
            return theory
        if isinstance(theory, tuple | list):
            return tuple(theory)
        return Theorem(bound=str(theory))

    @property
    def expect(self) -> str | None:
        """The verdict that counts as success."""
        return self._own(self.study.expect, HOLDS)

    @cached_property
    def claim(self) -> Claim | None:
        """What the theory claims of the pair, if anything."""
        if not isinstance(theorem := self.theory, Theorem):
            return None
        symbols = self.model.symbols()
        if self.estimator:
            symbols = symbols | self.estimator.symbols()
        power = self.loss.power if isinstance(self.loss, Loss) else None
        over = self.study.parameters.spanning
        claim = theorem.apply(Known(symbols), loss_power=power, ladder=self.study.given_ladder, over=over)
        require(not claim.bandwidth, "theory.bound", "has a bandwidth h or b in it, and this study has none.")
        return claim

    def far_ladder(self, sizes: Sizes, replications: int | None) -> Mapping[int, int] | None:
        """Each size with its replications, if a replication's cost does not grow as its size."""
        return None

    def sums_memory(self, point: Point) -> int:
        """The bytes that a point keeps where sums are drawn in place of observations."""
        return 0

    def observations(self, point: Point) -> int | None:
        """How many values a replication draws, where that is known."""
        return None

    @property
    def split_power(self) -> int | None:
        """The power of the error that the loss is, if the bias is to be estimated from the replications."""
        return self.loss.power if isinstance(self.loss, Loss) else 1

    def record(self, points: tuple[Point, ...]) -> Record:
        """All that a verdict on these points needs beside the losses. No replication runs."""
        if points not in self._records:
            self._records[points] = self._described(self._declared(), points)
        return self._records[points]

    def _declared(self) -> Record:
        study = self.study
        return Record(
            label=self._label,
            model=self.names.model,
            estimator=self.names.estimator,
            claim=study.claim,
            seed=study.seed,
            axes=study.given_ladder.axes,
            over=study.parameters.names,
            trials=study.parameters.trials,
            theory=self.claim,
            constant=study.constant if self.claim else None,
            expect=self.expect,
            tolerance=study.tolerance,
            failures=study.failures,
            precision=study.precision,
            loss=self.loss.name,
            quantile=self.loss.quantile,
            paired=study.is_nested,
            nested=study.is_nested,
        )

    def _described(self, record: Record, points: Sequence[Point]) -> Record:
        """The record, with what is known of the loss."""
        if isinstance(self.loss, Loss):
            return replace(record, power=self.loss.power or 1, loss=self.loss.name.removeprefix("integrated "))
        if self.estimator:
            return replace(record, loss="absolute error")
        return record

    @property
    def _label(self) -> str:
        """The names that the user gave to the model and the estimator, or else the study's label."""
        given = []
        if self.study.models:
            given.append(self.names.model)
        if self.study.estimators:
            given.append(self.names.estimator)
        return ", ".join(given) or self.study.label


def _read_truth(truth: Any) -> quantities.Returned | None:
    if truth is None:
        return None
    try:
        found = quantities.of_truth(_numbers(truth))
    except (TypeError, ValueError) as error:
        if isinstance(error, ParameterError):
            raise
        hint = "If it varies, let the model return ss.Sample(data, truth)."
        raise ParameterError("truth", f"must be a number or an array, not {shorten(repr(truth))}. {hint}") from None
    require(np.isfinite(found[1]).all(), "truth", "must be finite.")
    return found


def _numbers(truth: Any) -> Any:
    """A truth with each formula in it, such as "1/3", as its number."""
    if isinstance(truth, list):
        return [_numbers(each) for each in truth]
    return float(read_number(truth, "truth")) if isinstance(truth, str) else truth
