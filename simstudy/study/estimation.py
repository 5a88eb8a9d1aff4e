"""A study of an estimator under a model: the parts are checked against each other before any work."""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from simstudy.arrays import diagonal
from simstudy.errors import InputError, require
from simstudy.estimators.bandwidth import Bandwidth, usual_order
from simstudy.estimators.base import Estimator
from simstudy.estimators.cross_validation import CrossValidation
from simstudy.estimators.lpr import FLPR, GLPR, LPR
from simstudy.exact.approach import far_bias, sticky_lag
from simstudy.exact.risks import exact_risks
from simstudy.formula.order import CONSTANT
from simstudy.measures.losses import Given, Loss, Rho
from simstudy.models.base import Model
from simstudy.models.fixed_design import FixedDesign
from simstudy.models.regression import lag_one
from simstudy.processes.arma import gaussian_rho
from simstudy.study.base import Outcome, Study
from simstudy.study.facts import known
from simstudy.study.parts import Parts
from simstudy.study.settings import Settings
from simstudy.study.trial import Trial
from simstudy.theory.theorem import MET, NOT_MET, Claim, Theorem

_EXAMPLE_SIZE = 2048


class EstimationStudy(Study):
    def __init__(
        self,
        settings: Settings,
        model: Model,
        estimator: Estimator,
        reference: Estimator | None,
        bandwidth: Bandwidth,
        loss: Given,
        theorems: Sequence[Theorem],
    ) -> None:
        self.settings, self.model, self.loss = settings, model, loss
        require(isinstance(loss, Loss | Rho), "loss", "= given is for model=custom only.")
        estimator = _suited(estimator, model, "estimator")
        reference = reference and _suited(reference, model, "reference")
        self.parts = Parts(model, estimator, reference, bandwidth, loss, settings.seed)
        self._check()
        self.claim = self._claim(theorems)
        best = self.claim.bound.best_bandwidth(model.individuals_order) if self.claim else None
        self.parts = replace(self.parts, best=best, sums=self._can_draw_sums())
        self._check_ladder()
        self._trials: dict[int, Trial] = {}
        self._locks = {n: threading.Lock() for n in self.sizes}

    def _check(self) -> None:
        model, estimator, loss, rule = self.model, self.parts.estimator, self.loss, self.parts.bandwidth
        require(self.sizes[0] >= 4, "sizes.min", "must be at least 4.")
        require(
            not isinstance(rule, CrossValidation) or not estimator.plain.target,
            "bandwidth",
            "= cv cannot score a derivative.",
        )
        if self.parts.reference:
            require(
                self.parts.reference.target == estimator.target,
                "reference.derivative",
                "must equal estimator.derivative.",
            )
        if not isinstance(loss, Loss):
            require(
                isinstance(estimator, FLPR) and not self.parts.reference,
                "loss",
                "= rho needs estimator=flpr and no reference.",
            )
            require(
                isinstance(model, FixedDesign) and lag_one(model.noise) is not None,
                "loss",
                "= rho needs errors of known autocorrelation.",
            )
            return
        low, high = loss.region(model)
        where = "loss.interval" if low < high else "loss.at"
        require(
            not isinstance(model, FixedDesign) or 0 <= low <= high <= 1,
            where,
            "must lie within the design's range, [0, 1].",
        )
        require(
            not estimator.target or (model.kind != "density" and model.dimension == 1),
            "estimator.derivative",
            "needs a regression model in one dimension.",
        )
        require(
            not loss.part or self.parts.splits,
            "loss.part",
            "needs a shipped estimator, a design of known law and no reference.",
        )
        if model.kind != "density":
            line = np.append(np.linspace(low, high, 257), list(model.kinks(low, high) or ()))
            bad = ~np.isfinite(model.truth(diagonal(line, model.dimension), estimator.target))
            require(
                not bad.any(),
                "model.function",
                f"has no finite derivative of order {estimator.target} at x = {line[bad.argmax()]:g}.",
            )

    def _check_ladder(self) -> None:
        if self.claim:
            self.claim.order.require_defined(self.sizes[0], "sizes.min")
        for n in self.sizes if self.parts.bandwidth.scheduled else ():
            h = self.parts.scheduled(n)
            require(1e-100 < h < 1e100, "bandwidth", f"is {h:g} at n = {n:,}; it must be positive and finite.")
            if isinstance(self.loss, Loss):
                self.loss.axes(self.model, h, self.parts.estimator.resolution)

    def _claim(self, theorems: Sequence[Theorem]) -> Claim | None:
        """Under the one stated theorem, or else under the first of several that suits the study."""
        parts, individuals = self.parts, self.model.individuals_order
        facts = known(parts)
        theorem = next((each for each in theorems if len(theorems) == 1 or each.suits(facts)), None)
        if theorem is None:
            return None
        order = parts.bandwidth.order(usual_order(parts.estimator, self.model.dimension), individuals)
        claim = theorem.apply(facts, order, individuals, self.loss.power if isinstance(self.loss, Loss) else 1)
        assumptions = dict(claim.assumptions)
        if theorem.mode == "in probability":
            assumptions["the risk is a quantile, as the bound is in probability"] = (
                MET if self.loss.quantile else NOT_MET
            )
        if theorem.assumptions and parts.bandwidth.random:
            assumptions["the bandwidth does not depend on the data"] = NOT_MET
        part = self.loss.part if isinstance(self.loss, Loss) else None
        return replace(claim, assumptions=assumptions, part=part)

    def _can_draw_sums(self) -> bool:
        parts, model = self.parts, self.model
        alone = parts.bandwidth.scheduled and not parts.reference and not self.settings.nested
        gaussian = isinstance(model, FixedDesign) and gaussian_rho(model.noise) is not None
        return self.settings.sampling == "auto" and alone and gaussian and parts.linear is not None

    def trial(self, n: int) -> Trial:
        with self._locks[n]:
            if n not in self._trials:
                self._trials[n] = Trial(self.parts, n)
            return self._trials[n]

    def prepare(self, n: int) -> None:
        self.trial(n)

    def outcomes(self, sizes: Sequence[int], replication: int) -> Iterator[Callable[[], Outcome]]:
        if not self.settings.nested:
            return (partial(self.trial(n).run, self.rng(n, replication)) for n in sizes)
        path = cache(lambda: self.model.draw(self.sizes[-1], self.rng(0, replication)))
        return (partial(lambda n: self.trial(n).score(self.model.prefix(path(), n)), n) for n in sizes)

    def cost(self, n: int) -> float:
        return super().cost(0 if self.parts.sums else self.model.observations(n))

    def memory(self) -> tuple[int, int]:
        parts, model, top = self.parts, self.model, self.sizes[-1]
        extra = parts.estimator.memory + (parts.reference.memory if parts.reference else 0)
        working = model.memory(top) + model.observations(top) * 48 * isinstance(parts.bandwidth, CrossValidation)
        if not isinstance(model, FixedDesign) or not parts.bandwidth.scheduled:
            return 16 * sum(self.sizes) * isinstance(model, FixedDesign), working + model.observations(top) * extra
        kept = (8 + extra + 8 * (parts.linear is None)) * (top if parts.sums else sum(self.sizes))
        return kept, working + top * min(extra, 24)

    def record(self) -> dict[str, Any]:
        record, loss, parts = super().record(), self.loss, self.parts
        if not isinstance(loss, Loss):
            return record | {"loss": "error of the estimate of rho"}
        record["bandwidth_is_chosen"] = not parts.bandwidth.scheduled
        if self.claim and not parts.bandwidth.order(CONSTANT, CONSTANT) and not parts.bandwidth.scheduled:
            record["orders"] = dict.fromkeys(record["orders"], record["orders"]["loss"])  # h has its own order
        name = loss.name.replace("error", "distance") if parts.reference else loss.name
        record |= {"loss": f"{loss.part} part of the {name}" if loss.part else name, "power": loss.power or 1}
        record["lag"] = sticky_lag(parts, self.sizes) * (loss.power or 1) / 2
        record |= {"part": loss.part, "far_bias": far_bias(parts, self.sizes[-1])}
        scale = np.abs(self.model.truth(diagonal(np.linspace(*self.model.region, 9), self.model.dimension))).max()
        record |= {"truth_error": self.model.truth_error, "rounding": (1e-10 * scale) ** (loss.power or 1)}
        return record | {
            "exact": exact_risks(parts, self.sizes) if self.settings.exact else None,
            "example": self._example(),
        }

    def _example(self) -> dict[str, Any] | None:
        n = min(self.sizes, key=lambda size: abs(math.log(size / _EXAMPLE_SIZE)))
        try:
            return self.trial(n).example(self.rng(n, 0)) if n <= 2**20 else None
        except Exception:  # a user's part has failed; the stored replications already say how
            if self.runs_user_code:
                return None
            raise


def _suited(estimator: Estimator, model: Model, key: str) -> Estimator:
    """The estimator, once it is known to suit the model, with GLPR's rho filled in."""
    if model.kind not in estimator.models:
        raise InputError(
            f"This {key} does not suit model={model.kind}: it is made for {' or '.join(estimator.models)}."
        )
    require(
        model.dimension == 1 or not isinstance(estimator, LPR),
        key,
        "is a local polynomial, which needs model.dimension=1.",
    )
    if isinstance(estimator, GLPR) and isinstance(model, FixedDesign) and estimator.rho is None:
        require(
            lag_one(model.noise) is not None, f"{key}.rho", "must be set, as the errors' autocorrelation is not known."
        )
        return replace(estimator, rho=lag_one(model.noise))
    return estimator
