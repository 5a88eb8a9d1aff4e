"""Whether a bound that holds is also the rate, or the risk falls faster."""

from simstudy.rates.evidence import Evidence
from simstudy.rates.fit import ATTAINED, FASTER, UNDECIDED

_DOUBT = 0.2  # the most probability of an excess beyond the tolerance that `attained` allows
_FURTHER_FALLS = 3  # an excess must outlast this many more falls of the exponent, each like that along the ladder


def sharpness(evidence: Evidence) -> str:
    """For a claim that holds."""
    if not evidence.has_limit:
        return UNDECIDED
    if _is_faster(evidence):
        return FASTER
    if _is_attained(evidence):
        return ATTAINED
    return UNDECIDED


def _is_faster(evidence: Evidence) -> bool:
    """The limit is above the claim by more than the tolerance, and not through a spare log factor or a transient."""
    ceiling = evidence.claim.exponent + evidence.tolerance
    if evidence.limit.low <= ceiling or any(belief.value <= ceiling for belief in evidence.lower_logs):
        return False
    foot, top, _ = evidence.ends
    return evidence.is_long or top.value - _FURTHER_FALLS * max(foot.value - top.value, 0) > ceiling


def _is_attained(evidence: Evidence) -> bool:
    """The limit is the claimed exponent, and it is so with the claimed log factor rather than a smaller one."""
    claimed = evidence.claim.exponent
    limit = evidence.limit
    if limit.low > claimed + (evidence.stated_tolerance or 0) or evidence.gathering_bend:
        return False
    if any(abs(belief.value - claimed) < abs(limit.value - claimed) for belief in evidence.lower_logs):
        return False
    return 1 - limit.below(claimed + evidence.tolerance) <= _DOUBT
