"""A case with its verdict, and the numbers on which that verdict rests."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from simstudy.rates import rules
from simstudy.rates.belief import Belief
from simstudy.rates.case import Case
from simstudy.rates.evidence import WIDEST_TOLERANCE, Evidence
from simstudy.rates.fit import ATTAINED, FASTER, HOLDS, UNDECIDED
from simstudy.rates.rules import RULES, Rule
from simstudy.rates.sharpness import sharpness

_FAR_BIAS_SD = 0.01  # the error of the bias's far exponent, which is measured at bandwidths that are small but not 0


@dataclass(frozen=True)
class Ruling:
    """A case, with the rule that decides it; or with none, if nothing is claimed."""

    case: Case
    rule: Rule | None

    @classmethod
    def on(cls, case: Case) -> "Ruling":
        if case.claim is None:
            return cls(case, None)
        return cls(case, next(rule for rule in RULES if rule.applies(case)))

    def is_by(self, *tests: Callable[[Case], bool]) -> bool:
        """Whether one of these rules decides."""
        return self.rule is not None and self.rule.applies in tests

    @property
    def rests_on_far_bias(self) -> bool:
        """Whether the limit is the bias's exponent far beyond the ladder."""
        if self.is_by(rules.both_parts_hold):
            return self.case.far_bias < self.evidence.limit.value
        return self.is_by(rules.bias_is_too_slow, rules.bias_arrives_later)

    @property
    def verdict(self) -> str | None:
        return None if self.rule is None else self.rule.verdict

    @property
    def evidence(self) -> Evidence:
        """The curve that decides. A sum has the limit of its slowest part."""
        case = self.case
        if self.is_by(rules.noise_is_too_slow, rules.both_parts_hold) and case.stochastic:
            return case.stochastic
        if self.is_by(rules.estimated_bias_is_too_slow) and case.bias:
            return case.bias
        return case.whole

    @property
    def limit(self) -> Belief | None:
        """The limit exponent on which the verdict rests."""
        if self.rests_on_far_bias and math.isfinite(self.case.far_bias):
            return Belief.around(self.case.far_bias, _FAR_BIAS_SD)
        return self.evidence.limit if self.evidence.has_limit else None

    @property
    def resolution(self) -> float | None:
        """The shortfall that could be hidden."""
        evidence = self.evidence
        limit = self.limit
        if limit is None:
            return None
        if self.case.claim is None:
            return limit.value - limit.low
        hidden = max(evidence.claim.exponent - limit.low, evidence.tolerance)
        if self.is_by(rules.bias_is_too_slow, rules.bias_arrives_later):
            return hidden
        return max(hidden, evidence.resolution)

    @property
    def sharpness(self) -> str | None:
        if self.verdict != HOLDS:
            return None
        if self.is_by(rules.reaches_zero):
            return FASTER
        if not self.rests_on_far_bias:
            return sharpness(self.evidence)
        excess = self.case.far_bias - self.evidence.claim.exponent
        if excess > 2 * WIDEST_TOLERANCE:
            return FASTER
        return ATTAINED if excess < 2 * _FAR_BIAS_SD else UNDECIDED
