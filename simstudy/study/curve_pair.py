"""An estimator of a curve, with its model: checked against each other, and against the theorems."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from simstudy import exact
from simstudy.arrays import diagonal
from simstudy.errors import ParameterError, require, require_used
from simstudy.estimators.bandwidth import Context, Formula, Optimal, usual_order
from simstudy.estimators.base import CurveEstimator
from simstudy.estimators.custom import adopt
from simstudy.formula.order import CONSTANT, Order
from simstudy.ladder import Point, show
from simstudy.losses.losses import Given, Loss, Rho
from simstudy.models.base import CurveModel, length
from simstudy.rates.record import Names, Record
from simstudy.study.known import known
from simstudy.study.pair import REPLICATIONS, Pair
from simstudy.study.settings import Settings
from simstudy.study.sizes import Sizes
from simstudy.study.users_code import within
from simstudy.theory.claim import MET, NOT_MET, Claim
from simstudy.theory.shipped import shipped_theorems
from simstudy.theory.theorem import Known, Theorem

_SHORTEST = 4  # the least length of a sample
_LONGEST_PATH = 10**12
_CHECKED = 257  # points at which the truth is tried before any work
_NO_DATA = np.empty(0)


class CurvePair(Pair):
    """A curve model with a curve estimator.

    Attributes:
        estimator: As given, with whatever it takes from the model filled in.
        rule: Its bandwidth's.
        runs_user_code: Whether any of their parts is not ours.
    """

    of_curves = True
    model: CurveModel
    estimator: CurveEstimator

    def __init__(
        self, study: Settings, names: Names, model: CurveModel, estimator: CurveEstimator, loss: Given
    ) -> None:
        require(isinstance(loss, Loss | Rho), "loss", "= given is not for curves. Choose sup, mise or mse.")
        super().__init__(study, names, model, exact.suited(model, estimator), loss)
        self.rule = self.estimator.rule
        self.runs_user_code = any(any(within(part)) for part in (model, estimator, self.reference, loss))

    @cached_property
    def reference(self) -> CurveEstimator | None:
        """The estimator whose curve stands for the truth, if there is one."""
        if self.study.reference is None:
            return None
        reference = adopt(self.study.reference)
        takes_the_data = not reference.takes or {*reference.takes} & {*self.model.data}
        if not (isinstance(reference, CurveEstimator) and takes_the_data):
            raise ParameterError("reference", f"does not suit model={self.names.model}.")
        require(reference.target == self.estimator.target, "reference.derivative", "must equal estimator.derivative.")
        has_no_rule = reference.bandwidth in (Optimal(), self.estimator.rule)
        require_used(has_no_rule, "reference.bandwidth", "is always the estimator's.")
        return exact.suited(self.model, reference, "reference")

    def _check_loss(self) -> None:
        model = self.model
        loss = self.loss
        derivative = self.estimator.target
        if not isinstance(loss, Loss):
            require(not self.reference, "loss", "= rho needs estimator=flpr and no reference.")
            exact.check_rho(model, self.estimator)
            return

        low, high = loss.region(model)
        first, last = model.region
        key = "loss.interval" if low < high else "loss.at"
        inside = not model.bounded or first <= low <= high <= last
        require(inside, key, f"must lie within the design's range, [{first:g}, {last:g}].")
        require(not derivative or model.dimension == 1, "estimator.derivative", "needs a model in one dimension.")
        problem = "needs a shipped estimator, a design of known law and no reference."
        require(not loss.part or self.has_centre, "loss.part", problem)

        line = np.append(np.linspace(low, high, _CHECKED), list(model.kinks(low, high) or ()))
        bad = ~np.isfinite(model.truth(diagonal(line, model.dimension), derivative))
        problem = f"has no finite derivative of order {derivative} at x = {line[bad.argmax()]:g}."
        require(not bad.any(), "model.function", problem)

    def check(self, points: Sequence[Point]) -> None:
        super().check(points)
        for point in points:
            require(length(point) >= _SHORTEST, "sizes.min", f"must be at least {_SHORTEST}.")
            if not self.rule.scheduled:
                continue
            h = self.scheduled(point)
            require(1e-100 < h < 1e100, "bandwidth", f"is {h:g} at {point}; it must be positive and finite.")
            if isinstance(self.loss, Loss):
                problem = f"= {show(length(point))} is beyond 1e12, which only drawn sums can reach."
                require(length(point) <= _LONGEST_PATH or self.draws_sums, "sizes.max", problem)
                self.loss.axes(self.model, h, self.estimator.resolution)
                exact.check_bandwidth(h, length(point))

    def _theorem(self, facts: Known) -> Theorem | None:
        """The stated theorem, or else the first candidate that suits."""
        if isinstance(theory := self.theory, Theorem):
            return theory
        candidates = shipped_theorems() if theory is None else theory
        return next((theorem for theorem in candidates if theorem.suits(facts)), None)

    @cached_property
    def claim(self) -> Claim | None:
        model = self.model
        ladder = self.study.given_ladder
        facts = known(model, self.estimator, self.loss)
        if (theorem := self._theorem(facts)) is None:
            return None

        individuals = None
        if "panel" in model.data and "N" not in ladder.names:
            individuals = model.individuals_order
        power = self.loss.power if isinstance(self.loss, Loss) else 1
        part = getattr(self.loss, "part", None)
        over = self.study.parameters.spanning
        claim = theorem.apply(facts, self._bandwidth_order(), individuals, power, ladder=ladder, part=part, over=over)

        assumptions = dict(claim.assumptions)
        if theorem.mode == "in probability":
            state = MET if self.loss.quantile else NOT_MET
            assumptions["the risk is a quantile, as the bound is in probability"] = state
        if theorem.assumptions and self.rule.random:
            assumptions["the bandwidth does not depend on the data"] = NOT_MET
        return replace(claim, assumptions=assumptions)

    def _bandwidth_order(self) -> Order | str | None:
        """How the bandwidth falls, as an order or a formula. None leaves it to the theorem."""
        if isinstance(self.rule, Formula):
            return self.rule.formula
        usual = usual_order(self.estimator, self.model.dimension)
        return self.rule.order(usual, self.model.individuals_order)

    @cached_property
    def has_centre(self) -> bool:
        """Whether the estimate without noise is known, and with it the bias part of the loss."""
        return isinstance(self.loss, Loss) and not self.reference and exact.has_centre(self.model, self.estimator)

    @cached_property
    def runs_alone(self) -> bool:
        """Whether nothing but this estimator, at a bandwidth known beforehand, needs the data."""
        study = self.study
        shares_data = study.estimators is not None or study.is_nested or self.reference
        return isinstance(self.loss, Loss) and self.rule.scheduled and not shares_data

    @cached_property
    def draws_sums(self) -> bool:
        """Whether the kernel sums are drawn from their own law, in place of the observations."""
        return self.runs_alone and self.study.sampling == "auto" and exact.draws_sums(self.model, self.estimator)

    def context(self, point: Mapping[str, Any], risks: Any = None) -> Context:
        """What the bandwidth rule may ask. `risks` simulates the risks of bandwidths, for an oracle."""
        model = self.model.at(point)
        n = length(point)
        return Context(
            n=n,
            individuals=model.observations(n) // n,
            dimension=model.dimension,
            estimator=self.estimator,
            best=self.claim.best_bandwidth_order if self.claim else None,
            widths=model.bandwidths,
            risks=risks,
            spread=model.spread,
        )

    def scheduled(self, point: Mapping[str, Any]) -> float:
        """The bandwidth at a point, under a rule that needs no data."""
        return self.rule.value(self.context(point), _NO_DATA, None)

    def _schedule(self, n: int) -> float:
        """The same at any length, even far beyond the largest that a ladder may have."""
        context = self.context({"n": _SHORTEST})
        return self.rule.value(replace(context, n=n, individuals=self.model.observations(n) // n), _NO_DATA, None)

    def far_ladder(self, sizes: Sizes, replications: int | None) -> Mapping[int, int] | None:
        if not self.draws_sums:
            return None
        parts = (self.model, self.estimator, self.loss, self._schedule, sizes.min)
        if replications is None:
            return exact.far_ladder(*parts, REPLICATIONS, work=sizes.work)
        return exact.far_ladder(*parts, replications, fewest=replications, work=sizes.work)

    def sums_memory(self, point: Point) -> int:
        if not self.draws_sums:
            return 0
        return exact.sums_memory(self.model, self.estimator, self.loss, self._schedule, length(point))

    def observations(self, point: Point) -> int | None:
        if self.draws_sums:
            return 0
        return self.model.at(point).observations(length(point))

    @property
    def split_power(self) -> int | None:
        if self.has_centre or self.reference or not isinstance(self.loss, Loss):
            return None
        return self.loss.power

    def _described(self, record: Record, points: Sequence[Point]) -> Record:
        loss = self.loss
        if not isinstance(loss, Loss):
            return record

        name = loss.name
        if self.reference:
            name = name.replace("error", "distance")
        if loss.part:
            name = f"{loss.part} part of the {name}"
        record = replace(
            record,
            theory=self._claim_of_parts(),
            loss=name,
            power=loss.power or 1,
            part=loss.part,
            bandwidth_is_chosen=not self.rule.scheduled,
            truth_error=self.model.truth_error,
            rounding=exact.rounding(self.model, self.estimator, loss, length(points[0])),
        )
        if self.reference or not self.rule.scheduled or len(points[0]) > 1 or self.study.over:
            return record

        sizes = [length(point) for point in points]
        parts = (self.model, self.estimator, loss, self._schedule)
        return replace(
            record,
            lag=exact.lag(*parts, sizes),
            far_bias=exact.far_bias(*parts, sizes[-1]),
            exact=exact.risks(*parts, sizes) if self.study.exact else None,
        )

    def _claim_of_parts(self) -> Claim | None:
        """A bandwidth of unknown order gives the parts no terms of their own: each must meet the whole bound."""
        claim = self.claim
        if claim and not self.rule.scheduled and not self.rule.order(CONSTANT, CONSTANT):
            return replace(claim, bias_order=claim.order, stochastic_order=claim.order)
        return claim
