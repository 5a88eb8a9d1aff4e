"""Everything that bears on one claim: the simulated risk, its parts, and what is known by formula."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from simstudy.formula.order import CONSTANT, Order
from simstudy.rates import exact
from simstudy.rates.curve import Curve, from_summary
from simstudy.rates.evidence import Evidence
from simstudy.rates.fit import ExactCheck, Pathwise
from simstudy.rates.flaws import Flaws
from simstudy.rates.record import Record

_NEGLIGIBLE = 1e-4  # of the smallest error: a bias below this comes from an estimator's arithmetic, not its method


@dataclass(frozen=True)
class Case:
    """What the rules look at.

    Attributes:
        curve: The simulated risk.
        record: Its study.
        claim: The claimed order; None to measure only.
        parts: The risks of the "bias" and the "stochastic" part, where they are known and not 0.
        pathwise: The diagnostic on nested paths.
        caution: A factor on the Monte Carlo variances.
    """

    curve: Curve
    record: Record
    claim: Order | None
    parts: Mapping[str, Curve] = field(default_factory=dict)
    pathwise: Pathwise | None = None
    caution: float = 1.0

    def _weigh(self, curve: Curve) -> Evidence:
        return Evidence(curve, self.claim or CONSTANT, self.record.tolerance, self.caution, self.record.power)

    @cached_property
    def flaws(self) -> Flaws:
        return Flaws.of_ladder(self.curve, self.record)

    @cached_property
    def simulated(self) -> Evidence:
        return self._weigh(self.curve)

    @cached_property
    def exact_check(self) -> ExactCheck | None:
        if self.record.exact is None:
            return None
        return exact.compare(self.curve, self.record.exact, self.claim or CONSTANT)

    @cached_property
    def exact(self) -> Evidence | None:
        """That of the exact risk, if the simulation agrees with it."""
        if self.exact_check is None:
            return None
        curve = exact.confirmed_curve(self.curve, self.exact_check)
        if curve is None:
            return None
        evidence = self._weigh(curve)
        return evidence if evidence.has_limit else None

    @property
    def whole(self) -> Evidence:
        """The best evidence on the whole risk."""
        return self.exact or self.simulated

    @property
    def is_followed_far(self) -> bool:
        """Whether the exact risk goes so far beyond the ladder that no part of it can still be hidden."""
        return self.exact is not None and self.exact.curve.sizes[-1] > self.curve.sizes[-1]

    @cached_property
    def stochastic(self) -> Evidence | None:
        """The stochastic part, against the whole claim."""
        if "stochastic" not in self.parts or self.is_followed_far:
            return None
        return self._weigh(self.parts["stochastic"])

    @cached_property
    def bias(self) -> Evidence | None:
        """The bias part on the ladder, known or else estimated, against the whole claim."""
        estimated = self.record.estimated_bias
        if self.is_followed_far or self.record.part == "stochastic":
            return None
        if "bias" in self.parts:
            return self._weigh(self.parts["bias"])
        if estimated is None or not (np.array(estimated.risk) > self._negligible).any():
            return None
        sizes = self.record.axes[0].size(np.array(estimated.sizes, float))
        return self._weigh(from_summary(sizes, np.array(estimated.risk), np.array(estimated.se)))

    @property
    def _negligible(self) -> float:
        return _NEGLIGIBLE**self.record.power * self.simulated.used.risk.min(initial=math.inf)

    @cached_property
    def far_bias(self) -> float:
        """The bias's exponent far beyond the ladder: infinite if it is 0 there, and NaN if it is not known."""
        far = self.record.far_bias
        if far is None or self.record.part == "stochastic":
            return math.nan
        if min(far.risk) == 0:
            return math.inf
        logs = np.log(far.risk) - self.simulated.claim.logs(far.sizes)
        return float((logs[-2] - logs[-1]) / math.log(far.sizes[-1] / far.sizes[-2]))
