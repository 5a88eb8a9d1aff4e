"""The verdict: the first of RULES that applies to a case. The wording of each is in wording.py.

The order is that of the strength of the evidence. What is known against a claim comes first, so that nothing can
outvote it. Then come the flaws that leave a simulation unable to say anything, the refutations, the objections to
`holds`, the grounds for it, and last the reasons why a case stays open.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

from simstudy.rates.case import Case
from simstudy.rates.evidence import TIGHTEST_TOLERANCE, WIDEST_TOLERANCE
from simstudy.rates.fit import HOLDS, INCONCLUSIVE, VIOLATED

_BIAS_MARGIN = 0.1  # a bias is often far from its order on a ladder, so a shortfall there must be this large to refute


def bias_is_too_slow(case: Case) -> bool:
    """Far beyond the ladder, the bias is known to fall more slowly than the claim."""
    return case.far_bias < case.whole.claim.exponent - max(case.whole.tolerance, WIDEST_TOLERANCE)


def risk_is_infinite(case: Case) -> bool:
    """The risk is infinite at every size of the upper half."""
    return bool(case.flaws.infinite[case.flaws.upper].all())


def risk_is_sometimes_infinite(case: Case) -> bool:
    return bool(case.flaws.infinite.any())


def truth_is_rough(case: Case) -> bool:
    return case.flaws.rough_truth


def misses_exact_risk(case: Case) -> bool:
    return case.exact_check is not None and not case.exact_check.agrees


def too_many_failed(case: Case) -> bool:
    return case.flaws.too_many_failed


def tails_are_heavy(case: Case) -> bool:
    """A few replications dominate the mean, and no exact risk stands in for it."""
    return case.flaws.heavy_tails and case.exact is None


def design_lags(case: Case) -> bool:
    """The curve would refute the claim, but the design is known to lag by as much on this ladder."""
    refuted = [each for each in (case.whole, case.stochastic) if each and each.is_refuted]
    if not refuted or not case.record.lag or case.is_followed_far:
        return False
    slowest = min(each.line.exponent().value for each in refuted)
    return slowest + case.record.lag >= case.whole.claim.exponent - max(case.whole.tolerance, WIDEST_TOLERANCE)


def _bias_arrives(case: Case, within: float) -> bool:
    """Whether the bias is known to reach the claim beyond the ladder. A long ladder speaks for itself."""
    return case.far_bias >= case.whole.claim.exponent - within and not case.whole.is_long


def bias_arrives_later(case: Case) -> bool:
    """The loss is the bias alone, which reaches the claim beyond the ladder."""
    known = case.record.part == "bias" and _bias_arrives(case, TIGHTEST_TOLERANCE)
    return known and not case.whole.is_confirmed


def bias_lags(case: Case) -> bool:
    """The curve would refute the claim, but only through a bias that is known to catch up."""
    if not (case.whole.is_refuted and _bias_arrives(case, case.whole.tolerance)):
        return False
    if case.record.part == "bias":
        return True
    noise_refutes = case.stochastic is not None and case.stochastic.is_refuted
    bias_is_behind = case.bias is not None and case.bias.has_slope and case.bias.line.over(0).below(case.whole.forgiven)
    return bias_is_behind and not noise_refutes


def bias_may_lag(case: Case) -> bool:
    """The curve would refute the claim, but it is mostly a bias of unknown order whose exponent is still rising."""
    bias = case.bias
    if bias is None or not (case.whole.is_refuted and bias.has_limit and math.isnan(case.far_bias)):
        return False
    carries = bias.used.risk[-1] > case.simulated.used.risk[-1] / 2
    noise_refutes = case.stochastic is not None and case.stochastic.is_refuted
    return bool(carries) and bias.drift > 0 and not (bias.is_refuted or noise_refutes)


def falls_short(case: Case) -> bool:
    return case.whole.is_refuted and case.whole.falls_short


def lacks_a_log_factor(case: Case) -> bool:
    return case.whole.is_refuted


def noise_is_too_slow(case: Case) -> bool:
    """The stochastic part refutes the claim, although the bias hides that on this ladder."""
    return case.stochastic is not None and case.stochastic.is_refuted


def estimated_bias_is_too_slow(case: Case) -> bool:
    """The bias that the replications show refutes the claim by a wide margin, although the noise hides that."""
    bias = case.bias
    if bias is None or "bias" in case.parts or case.record.bandwidth_is_chosen:
        return False
    return bias.is_refuted and bias.limit.high < bias.claim.exponent - _BIAS_MARGIN


def failures_hide_the_mean(case: Case) -> bool:
    return case.flaws.failures_hide_mean


def paths_outgrow_the_bound(case: Case) -> bool:
    """The claim is almost sure, and the paths' ratios of error to bound grow."""
    theory = case.record.theory
    return bool(case.pathwise and case.pathwise.detected and theory and theory.mode == "almost surely")


def bias_seems_too_slow(case: Case) -> bool:
    """On the ladder the bias is too slow, and it is not known to catch up."""
    bias = case.bias
    if bias is None or not bias.has_slope or _bias_arrives(case, WIDEST_TOLERANCE):
        return False
    return bias.is_refuted or bias.line.over(0).below(bias.claim.exponent - 2 * _BIAS_MARGIN)


def reaches_zero(case: Case) -> bool:
    return case.whole.vanishes


def is_lost_in_noise(case: Case) -> bool:
    """Too few sizes are left for a limit, once those that cannot be told from 0 are set aside."""
    return not case.whole.has_limit and bool(case.whole.in_noise.any())


def has_too_few_sizes(case: Case) -> bool:
    return not case.whole.has_enough_sizes


def is_too_narrow(case: Case) -> bool:
    return not case.whole.has_limit


def is_confirmed(case: Case) -> bool:
    return case.whole.is_confirmed


def both_parts_hold(case: Case) -> bool:
    """The error is at most the sum of its parts, and each of them meets the claim."""
    if case.stochastic is None or case.record.part or not case.whole.reaches:
        return False
    known = _bias_arrives(case, TIGHTEST_TOLERANCE) and not case.record.quantile
    return known and case.stochastic.is_confirmed


def may_catch_up(case: Case) -> bool:
    return case.whole.falls_short


def slows_at_the_top(case: Case) -> bool:
    return case.whole.clears and case.whole.slower_top is not None


def keeps_slowing(case: Case) -> bool:
    return case.whole.gathering_bend < 0


def seems_to_lack_a_log_factor(case: Case) -> bool:
    return case.whole.clears and case.whole.lacks_log


def is_not_seen_to_fall(case: Case) -> bool:
    return case.whole.clears and case.whole.fails_to_fall


def leans_on_its_log_factor(case: Case) -> bool:
    return case.whole.clears


def is_slightly_short(case: Case) -> bool:
    return not case.whole.reaches


def is_open(case: Case) -> bool:
    return True


@dataclass(frozen=True)
class Rule:
    """If `applies`, then `verdict`. A rule is `imprecise` if more replications could stop it from applying."""

    applies: Callable[[Case], bool]
    verdict: str
    imprecise: bool = False

    @property
    def name(self) -> str:
        return self.applies.__name__


RULES = (
    # Known against the claim
    Rule(bias_is_too_slow, VIOLATED),
    Rule(risk_is_infinite, VIOLATED),
    # The simulation cannot be trusted
    Rule(risk_is_sometimes_infinite, INCONCLUSIVE),
    Rule(truth_is_rough, INCONCLUSIVE),
    Rule(misses_exact_risk, INCONCLUSIVE),
    Rule(too_many_failed, INCONCLUSIVE),
    Rule(tails_are_heavy, INCONCLUSIVE, imprecise=True),
    # What excuses a shortfall on this ladder
    Rule(bias_arrives_later, HOLDS),
    Rule(design_lags, INCONCLUSIVE),
    Rule(bias_lags, INCONCLUSIVE),
    Rule(bias_may_lag, INCONCLUSIVE),
    # Refuted
    Rule(falls_short, VIOLATED),
    Rule(lacks_a_log_factor, VIOLATED),
    Rule(noise_is_too_slow, VIOLATED),
    Rule(estimated_bias_is_too_slow, VIOLATED),
    # Objections to `holds`
    Rule(failures_hide_the_mean, INCONCLUSIVE),
    Rule(paths_outgrow_the_bound, INCONCLUSIVE),
    Rule(bias_seems_too_slow, INCONCLUSIVE, imprecise=True),
    # Grounds for it, where the ladder is long enough
    Rule(reaches_zero, HOLDS),
    Rule(is_lost_in_noise, INCONCLUSIVE, imprecise=True),
    Rule(has_too_few_sizes, INCONCLUSIVE),
    Rule(is_too_narrow, INCONCLUSIVE),
    Rule(is_confirmed, HOLDS),
    Rule(both_parts_hold, HOLDS),
    # Why the case stays open
    Rule(may_catch_up, INCONCLUSIVE, imprecise=True),
    Rule(slows_at_the_top, INCONCLUSIVE, imprecise=True),
    Rule(keeps_slowing, INCONCLUSIVE),
    Rule(seems_to_lack_a_log_factor, INCONCLUSIVE),
    Rule(is_not_seen_to_fall, INCONCLUSIVE, imprecise=True),
    Rule(leans_on_its_log_factor, INCONCLUSIVE, imprecise=True),
    Rule(is_slightly_short, INCONCLUSIVE, imprecise=True),
    Rule(is_open, INCONCLUSIVE, imprecise=True),
)
