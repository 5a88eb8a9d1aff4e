"""The verdict on one curve: that of the first of RULES that applies. Nothing else sets a verdict along one index.

The error's parts, an exact risk and a direction on a grid are all judged by these same rules. The measurements that
the rules name are in evidence.py, and their words in wording.py.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from simstudy.rates.evidence import CLEARLY, DOUBT, LONG_SPAN, RISK, WIDEST_TOLERANCE, Evidence
from simstudy.rates.fit import ATTAINED, FASTER, HOLDS, INCONCLUSIVE, UNDECIDED, VIOLATED

PART_MARGIN = 0.1  # on a short ladder a part of the error is often far from its order, so it must miss by this much


def infinite(evidence: Evidence) -> bool:
    """The risk is infinite throughout the ladder's upper half."""
    return bool(evidence.flaws.infinite[evidence.flaws.upper].all())


def flawed(evidence: Evidence) -> bool:
    """The replications cannot be trusted: they miss the exact risk, or have a flaw that no exact risk makes good."""
    if evidence.exact_check is not None and not evidence.exact_check.agrees:
        return True
    flaws = evidence.flaws
    return flaws.withholds if evidence.exact is None else flaws.rough_truth or bool(flaws.infinite.any())


def part_too_slow(evidence: Evidence) -> bool:
    """The bias or the stochastic part violates the claim by itself, even if the other still hides that."""
    return slow_part(evidence) is not None and not too_slow(evidence)


def known_to_lag(evidence: Evidence) -> bool:
    """The curve is too slow, but only by the design's known lag, or through a bias that is catching up."""
    if not too_slow(evidence) or evidence.goes_further:
        return False
    if evidence.record.lag and evidence.line.exponent().value + evidence.record.lag >= evidence.forgiven:
        return True
    bias = evidence.parts.get("bias")
    if bias is None or not bias.has_limit or bias.simulated.risk[-1] < evidence.simulated.risk[-1] / 2:
        return False
    is_catching_up = bias.goes_further or bias.line.rise.above(0)
    return is_catching_up and not any(map(too_slow, evidence.parts.values()))


def too_slow(evidence: Evidence) -> bool:
    """Risk/bound is seen to grow, and the limit is short by a power or, on a long ladder, by a log factor."""
    if not evidence.has_limit:
        return False
    short = evidence.falls_short or (evidence.span >= LONG_SPAN and evidence.lacks_log)
    return short and evidence.outgrows_bound


def constant_too_large(evidence: Evidence) -> bool:
    """Risk/bound is seen to be above the claimed constant, and stays so in the limit."""
    return evidence.has_limit and evidence.exceeds_constant


def may_hide_more(evidence: Evidence) -> bool:
    """The mean leaves out failures at large n, paths outgrow an almost-sure bound, or a slow part may take over."""
    return evidence.flaws.failures_hide_mean or paths_outgrow(evidence) or lagging_part(evidence) is not None


def falls_to_zero(evidence: Evidence) -> bool:
    """The risk ends in zeros, far below the bound."""
    return evidence.falls_to_zero


def too_few_sizes(evidence: Evidence) -> bool:
    """Too few sizes can be used, or they are too close together, to say anything of a limit."""
    return not evidence.has_limit


def limit_in_doubt(evidence: Evidence) -> bool:
    """The limit may fall short of the claim, or be no convergence at all."""
    return not (evidence.reaches and evidence.converges)


def not_seen(evidence: Evidence) -> bool:
    """The limit reaches the claim only by extrapolation: the top of the ladder does not bear it out."""
    return evidence.slows or evidence.is_passing or evidence.lacks_log


def rests_on_log(evidence: Evidence) -> bool:
    """The claim needs its log factor, and the risk is not seen to have it."""
    return evidence.leans_on_log and not evidence.follows_log


def constant_in_doubt(evidence: Evidence) -> bool:
    """The limit of risk/bound may exceed the claimed constant."""
    return not (evidence.meets_constant or _is_faster(evidence))


def meets_claim(evidence: Evidence) -> bool:
    """Nothing above speaks against the claim."""
    return True


class Rule(NamedTuple):
    """If the test `applies` to the evidence, then `verdict`."""

    applies: Callable[[Evidence], bool]
    verdict: str

    @property
    def name(self) -> str:
        return self.applies.__name__


RULES = (
    Rule(infinite, VIOLATED),
    Rule(flawed, INCONCLUSIVE),
    Rule(part_too_slow, VIOLATED),
    Rule(known_to_lag, INCONCLUSIVE),
    Rule(too_slow, VIOLATED),
    Rule(constant_too_large, VIOLATED),
    Rule(may_hide_more, INCONCLUSIVE),
    Rule(falls_to_zero, HOLDS),
    Rule(too_few_sizes, INCONCLUSIVE),
    Rule(limit_in_doubt, INCONCLUSIVE),
    Rule(not_seen, INCONCLUSIVE),
    Rule(rests_on_log, INCONCLUSIVE),
    Rule(constant_in_doubt, INCONCLUSIVE),
    Rule(meets_claim, HOLDS),
)


def decide(evidence: Evidence) -> Rule:
    """The first rule that applies."""
    return next(rule for rule in RULES if rule.applies(evidence))


def slow_part(evidence: Evidence) -> str | None:
    """The name of a part of the error that violates the claim: on a long ladder, or else by a margin.

    The bias at a bandwidth that the data chose follows no schedule, and so refutes nothing.
    """
    for name, part in evidence.parts.items():
        if decide(part).applies is not too_slow or (name == "bias" and evidence.record.bandwidth_is_chosen):
            continue
        margin = WIDEST_TOLERANCE if part.goes_further else PART_MARGIN
        if part.is_long or part.limit.below(part.claim.exponent - margin) > 1 - RISK:
            return name
    return None


def lagging_part(evidence: Evidence) -> str | None:
    """The name of a part of the error that is clearly too slow for the claim, as far as it is known."""
    for name, part in evidence.parts.items():
        least = part.claim.exponent - 2 * PART_MARGIN
        if too_slow(part) or (len(part.used.sizes) > 1 and part.upper_half.below(least, CLEARLY)):
            return name
    return None


def paths_outgrow(evidence: Evidence) -> bool:
    """Whether the claim is almost sure, and the paths' ratios of error to bound grow."""
    theory = evidence.record.theory
    return bool(evidence.pathwise and evidence.pathwise.detected and theory and theory.mode == "almost surely")


def sharpness(evidence: Evidence) -> str:
    """Whether a claim that holds is also the rate, or the risk falls faster."""
    if evidence.falls_to_zero or _is_faster(evidence):
        return FASTER
    return ATTAINED if _is_attained(evidence) else UNDECIDED


def _is_faster(evidence: Evidence) -> bool:
    """The limit is above the claim by more than the tolerance, and not through a spare log factor or a transient."""
    ceiling = evidence.claim.exponent + evidence.tolerance
    if evidence.limit.low <= ceiling or any(each.median <= ceiling for each in evidence.lower_logs):
        return False
    _, top = evidence.line.ends
    return evidence.span >= LONG_SPAN or top.value - 3 * abs(evidence.line.rise.value) > ceiling


def _is_attained(evidence: Evidence) -> bool:
    """The limit is the claimed exponent, with the claimed log factor and no smaller, and any claimed constant."""
    claimed, limit = evidence.claim.exponent, evidence.limit
    if limit.low > claimed + (evidence.record.tolerance or 0) or evidence.line.acceleration(CLEARLY):
        return False
    if any(abs(each.median - claimed) < abs(limit.median - claimed) for each in evidence.lower_logs):
        return False
    if evidence.record.constant and evidence.log_constant.high < math.log(evidence.record.constant):
        return False
    return 1 - limit.below(claimed + evidence.tolerance) <= DOUBT
