"""The verdict on a bound in several indices: that of the first rule in `decide` that applies."""

from typing import NamedTuple

import numpy as np

from simstudy.rates import verdict
from simstudy.rates.curve import RESIDUALS
from simstudy.rates.evidence import CLEARLY, SHORTEST_SPAN, WIDEST_TOLERANCE
from simstudy.rates.fit import ATTAINED, FASTER, HOLDS, INCONCLUSIVE, UNDECIDED, VIOLATED
from simstudy.rates.grid_evidence import GridEvidence, Section

FEWEST_VALUES = 3  # of each index: two cannot tell a slope from a bend

# A grid is shorter in each index than a ladder, and its terms share it. What it can show is that no exponent is 0.1
# short: each gain must be a standard error below this.
COARSEST = 0.085
_MOST_GAIN = 0.05  # and must be nearer to 0 than to 0.1
_STEEP_SHARE = 1 / 8  # of a whole exponent above 1, which may stand in for COARSEST
_PROBABLY = 0.9
_VERY_PROBABLY = 0.95
_SURELY = 0.99  # a grid offers many rays, so one of them must be surer than a ladder need be
_GROSS = 0.15  # a shortfall such as a missing term leaves
_LEAST_Q = 0.4  # below this the terms multiply more than they add, and the risk is far below their sum in places


class Decision(NamedTuple):
    """A verdict, the name of its rule, and the curve that settled it or, if the bound holds, is least certain."""

    verdict: str
    rule: str
    section: Section | None = None


def decide(grid: GridEvidence) -> Decision:
    """The verdict of the first rule that applies."""
    if _has_too_few_points(grid):
        return Decision(INCONCLUSIVE, "too_few_points")
    for ray in grid.rays:
        if _is_too_slow(ray):
            return Decision(VIOLATED, "too_slow", ray)
    for profile in grid.profiles if len(grid.terms.names) == 1 else []:  # a lone term has no constants to choose
        is_seen = any((ray.direction == profile.direction).all() for ray in grid.rays)
        if is_seen and profile.evidence.has_limit and verdict.too_slow(profile.evidence):
            return Decision(VIOLATED, "too_slow", profile)
    if short_indices(grid):
        return Decision(INCONCLUSIVE, "too_few_sizes")
    for ray in grid.rays:
        if ray.chance_of(grid.tolerance or COARSEST) > _PROBABLY:
            return Decision(INCONCLUSIVE, "limit_in_doubt", ray)

    profiles = sorted(grid.profiles, key=lambda profile: profile.shortfall[1][1], reverse=True)
    for profile in profiles:
        if not _keeps_pace(profile):
            return Decision(INCONCLUSIVE, "limit_in_doubt", profile)
    for profile in profiles:
        if _rests_on_log(profile):
            return Decision(INCONCLUSIVE, "rests_on_log", profile)
    return Decision(HOLDS, "meets_claim", profiles[0])


def _has_too_few_points(grid: GridEvidence) -> bool:
    """A slope and a bend in each index take two points each. Without standard errors, the scatter takes one more."""
    count, indices = grid.surface.x.shape
    return count < 1 + 2 * indices + (grid.surface.curve.source == RESIDUALS)


def short_indices(grid: GridEvidence) -> list[str]:
    """The indices with too few values, or too short a span, to show that a bound holds."""
    return [
        axis.name
        for axis, levels in zip(grid.axes, grid.surface.levels)
        if len(levels) < FEWEST_VALUES or np.ptp(levels) < np.log(SHORTEST_SPAN) - 1e-9
    ]


def _is_too_slow(ray: Section) -> bool:
    """The ray's limit is surely short, or very probably far short, and its ratio to the term is still rising."""
    evidence = ray.evidence
    if not evidence.has_limit:
        return False
    if ray.chance_of(evidence.tolerance) < _SURELY and ray.chance_of(evidence.tolerance + _GROSS) < _VERY_PROBABLY:
        return False
    last_rise = evidence.log_ratio[-1] - evidence.log_ratio[-2]
    se = np.sqrt(np.diag(evidence.used.covariance)[-2:].sum())
    return evidence.outgrows_bound or (last_rise > 4 * se and evidence.line.acceleration(CLEARLY) <= 0)


def _keeps_pace(profile: Section) -> bool:
    """The profile meets its claim as a ladder must, or else it shows no gain of COARSEST and none in the limit.

    A steep term such as h^4 leads over too few values to be measured so finely. If its exponent is whole, it need only
    show no gain, and be told from the next half below.
    """
    evidence, gain = profile.evidence, profile.gain
    if evidence.has_limit and verdict.decide(evidence).verdict == HOLDS:
        return True
    if evidence.has_limit and (profile.chance_of(evidence.tolerance) > _PROBABLY or verdict.not_seen(evidence)):
        return False
    claimed, highest = evidence.claim.exponent, gain.value + gain.se
    if evidence.record.tolerance is not None:
        return highest <= evidence.record.tolerance
    if abs(claimed) > 1 and claimed.is_integer() and not gain.above(WIDEST_TOLERANCE, 0.95):
        return highest <= _STEEP_SHARE * abs(claimed)
    if gain.value > -3 * gain.se:
        highest = max(highest, gain.se)  # a slight lead over the term may be a fading correction, and excuses no noise
    excluded = min(COARSEST, claimed / 2) if claimed > 0 else COARSEST  # so that a risk that never falls cannot pass
    return gain.value <= _MOST_GAIN and highest <= excluded


def _rests_on_log(profile: Section) -> bool:
    """The term needs its log factor, and either a ladder would doubt that factor, or it may prop up a wrong power."""
    evidence = profile.evidence
    if not evidence.has_limit or not evidence.leans_on_log:
        return False
    return verdict.rests_on_log(evidence) or (evidence.claim.exponent != 0 and evidence.line.share() > COARSEST)


def sharpness(grid: GridEvidence) -> str:
    """Faster if the risk clearly leaves every term along some index; attained if it follows each along each."""
    for index in range(len(grid.axes)):
        if all(profile.gain.below(-COARSEST) for profile in grid.profiles if profile.index == index):
            return FASTER
    follows = all(profile.gain.value - profile.gain.se > -COARSEST for profile in grid.profiles)
    return ATTAINED if follows and grid.visible.all() and grid.description.q > _LEAST_Q else UNDECIDED
