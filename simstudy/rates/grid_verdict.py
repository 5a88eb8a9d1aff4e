"""The verdict on a bound in several indices. docs/indices.md explains each rule and gives its error rates."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

import numpy as np

from simstudy.rates import grid_directions as directions
from simstudy.rates.curve import RESIDUALS
from simstudy.rates.fit import ATTAINED, FASTER, HOLDS, INCONCLUSIVE, UNDECIDED, VIOLATED
from simstudy.rates.grid_directions import Gain
from simstudy.rates.grid_shapes import Shape, Terms, fit_shapes, trend
from simstudy.rates.grid_surface import Surface
from simstudy.rates.slopes import Slope

FEWEST_VALUES = 3  # of each index: two cannot tell a slope from a bend
SHORTEST_SPAN = 4  # its largest size over its smallest

# The gain that is forgiven by default. Corrections of relative size 1/T give about this on T = 8 to 512.
TOLERANCE = 0.03
# Unless the user sets a tolerance, `holds` must exclude a gain of this much, and so surely one of 0.1.
COARSEST = 0.08

# Once an approach from above is allowed for, a gain is measured roughly. It raises a doubt if it is probably more
# than halfway from a right exponent to one that is 0.1 too fast.
_HIDDEN = 0.05
_HIDDEN_LEVEL = 0.7

_LEVEL = 0.95  # one-sided, for excluding a gain
_VIOLATION_CHANCE = 0.005  # of a false excess, shared among all the regions and directions
_LIMIT_CHANCE = 0.04  # of a false excess once a slow approach is allowed, shared among those that are refitted
_LOCAL_CHANCE = 0.10  # of a false doubt, shared among the regions and directions


class Finding(Enum):
    """What settled the verdict."""

    FEW = auto()  # there are too few points
    SHORT = auto()  # an index has too few values
    EXCESS = auto()  # the risk gains on every term, and goes on doing so
    GAIN = auto()  # it gains on the fitted bound, but that may end
    NOISY = auto()  # a gain cannot be excluded
    BOUNDED = auto()


@dataclass(frozen=True)
class Decision:
    """A verdict, with the gain that settled it or, for `Finding.SHORT`, the index that is too short."""

    verdict: str
    finding: Finding
    gain: Gain | None = None
    index: int | None = None
    sharpness: str | None = None
    resolution: float | None = None


@dataclass(frozen=True)
class GridEvidence:
    """A grid with its fitted bound.

    Attributes:
        surface: The risks.
        terms: The bound's terms.
        plain: The bound with fitted constants.
        shape: The shape of it that describes the risk best.
        given_tolerance: The user's tolerance, if there is one.
    """

    surface: Surface
    terms: Terms
    plain: Shape
    shape: Shape
    given_tolerance: float | None

    @classmethod
    def of(cls, surface: Surface, terms: Terms, tolerance: float | None) -> "GridEvidence":
        surface = replace(surface, trend=trend(surface, terms))
        return cls(surface, terms, *fit_shapes(surface, terms), tolerance)

    @property
    def coarsest(self) -> float:
        return self.given_tolerance or COARSEST

    @property
    def tolerance(self) -> float:
        return self.given_tolerance or TOLERANCE

    @cached_property
    def past_approach(self) -> list[Gain]:
        """The gain along each index, and on each term, if the risk is still approaching its rate."""
        surface = self.surface
        shape = directions.allowing_approach(surface, self.shape)
        gains = [gain for gain, _ in directions.diluted_gains(surface, shape, self.terms)]
        for index, direction in enumerate(np.eye(surface.x.shape[1])):
            if drift := directions.index_drift(surface, shape, index):
                gains.append(Gain(drift, direction, surface.everywhere))
        return gains

    def must_exclude(self, index: int) -> float:
        """The gain along an index that `holds` must exclude.

        It is at most half of what the bound claims, so that an error that never shrinks cannot pass for N^-0.02.
        """
        claimed = -float((self.surface.plane[index] @ self.terms.logs).min())
        if claimed > 1e-6:
            return min(self.coarsest, claimed / 2)
        return self.coarsest


def decide(evidence: GridEvidence) -> Decision:
    """The first rule that has an answer gives the verdict."""
    for rule in (
        _too_few_points,
        _violated,
        _too_short,
        _gains_in_a_region,
        _gains_on_a_term,
        _gains_behind_an_approach,
    ):
        if decision := rule(evidence):
            return decision
    return _bounded(evidence)


def _too_few_points(evidence: GridEvidence) -> Decision | None:
    """A slope and a bend in each index take two points each. Without standard errors, the scatter takes one more."""
    count, indices = evidence.surface.x.shape
    needed = 1 + 2 * indices
    if evidence.surface.curve.source == RESIDUALS:
        needed += 1
    if count < needed:
        return Decision(INCONCLUSIVE, Finding.FEW)
    return None


def _too_short(evidence: GridEvidence) -> Decision | None:
    """An index has too few values, or too short a span, to show that a bound holds."""
    for index in range(len(evidence.surface.levels)):
        if _is_short(evidence.surface, index):
            return Decision(INCONCLUSIVE, Finding.SHORT, index=index)
    return None


def _is_short(surface: Surface, index: int) -> bool:
    levels = surface.levels[index]
    return len(levels) < FEWEST_VALUES or np.ptp(levels) < np.log(SHORTEST_SPAN) - 1e-9


def _significant(gains: list[Gain], tolerance: float, chance: float) -> list[Gain]:
    """Those above the tolerance, by Bonferroni's rule. Simple directions come first, and then the clearest."""
    found = [gain for gain in gains if gain.slope.above(tolerance, 1 - chance / len(gains))]
    return sorted(found, key=lambda gain: (np.count_nonzero(gain.direction), -gain.z(tolerance)))


def _violated(evidence: GridEvidence) -> Decision | None:
    """In some direction the risk gains on every term, reaches new heights, and is not just approaching its rate."""
    surface = evidence.surface
    gains = directions.excesses(surface, evidence.terms, evidence.shape)
    suspects = [
        gain
        for gain in _significant(gains, evidence.tolerance, _VIOLATION_CHANCE)
        if not any(_is_short(surface, int(index)) for index in np.flatnonzero(gain.direction))
        and directions.reaches_new_heights(surface, evidence.shape, gain)
    ]
    for rank, gain in enumerate(suspects, start=1):
        # The clearest suspect takes half of the chance, the next a sixth, and so on.
        level = 1 - _LIMIT_CHANCE / (rank * (rank + 1))
        limit = directions.limiting_excess(surface, evidence.terms, evidence.shape, gain)
        if limit and limit.above(0, level):
            return Decision(VIOLATED, Finding.EXCESS, gain)
    return None


def _gains_in_a_region(evidence: GridEvidence) -> Decision | None:
    """The risk gains on the fitted bound at the fine end of some direction."""
    gains = directions.local_gains(evidence.surface, evidence.shape)
    if doubts := _significant(gains, evidence.tolerance, _LOCAL_CHANCE):
        return Decision(INCONCLUSIVE, Finding.GAIN, doubts[0])
    return None


def _gains_on_a_term(evidence: GridEvidence) -> Decision | None:
    """The risk seems to gain on one term by more than the tolerance, and the data do not show that gain to be small.

    A term leads on only a part of the grid, so to exclude a gain on each would ask for far more replications.
    """
    doubts = []
    for gain, at_the_top in directions.diluted_gains(evidence.surface, evidence.shape, evidence.terms):
        ends = at_the_top and at_the_top.value < evidence.tolerance and at_the_top.below(evidence.coarsest, _LEVEL)
        if gain.slope.value <= evidence.tolerance or ends:
            continue
        if gain.slope.above(evidence.tolerance, _LEVEL) or not gain.slope.below(evidence.coarsest, _LEVEL):
            doubts.append(_doubt(evidence, gain))
    return min(doubts, key=lambda doubt: doubt.finding is Finding.NOISY, default=None)


def _gains_behind_an_approach(evidence: GridEvidence) -> Decision | None:
    """A risk that approaches its rate from above falls faster on the grid than in the limit, which can hide a gain."""
    limit = max(evidence.tolerance, _HIDDEN)
    doubts = [gain for gain in evidence.past_approach if gain.slope.above(limit, _HIDDEN_LEVEL)]
    if doubts:
        return _doubt(evidence, max(doubts, key=lambda gain: gain.z(limit)))
    return None


def _doubt(evidence: GridEvidence, gain: Gain) -> Decision:
    """More replications can settle a gain that is within its noise; one that is clear needs a wider grid."""
    if gain.slope.above(evidence.tolerance, _LEVEL):
        return Decision(INCONCLUSIVE, Finding.GAIN, gain)
    return Decision(INCONCLUSIVE, Finding.NOISY, gain)


def _bounded(evidence: GridEvidence) -> Decision:
    """The bound holds if a gain is excluded along every index: over all of its values, or over the finer half."""
    surface = evidence.surface
    drifts = []
    for index, direction in enumerate(np.eye(surface.x.shape[1])):
        whole = directions.index_drift(surface, evidence.shape, index)
        top = directions.index_drift(surface, evidence.shape, index, top=True) or whole
        assert whole is not None and top is not None

        limit = evidence.must_exclude(index)
        shown = [drift for drift in (whole, top) if not drift.above(evidence.tolerance, _LEVEL)]
        if top.above(evidence.tolerance, _LEVEL) or not shown:
            return Decision(INCONCLUSIVE, Finding.GAIN, Gain(top, direction, np.flatnonzero(surface.upper(index))))
        if not any(drift.below(limit, _LEVEL) for drift in shown):
            return Decision(INCONCLUSIVE, Finding.NOISY, Gain(shown[0], direction, surface.everywhere), index)
        drifts.append(min(shown, key=_highest))

    hidden = [gain.slope for gain in evidence.past_approach]
    resolution = max(evidence.tolerance, *map(_highest, drifts + hidden))
    return Decision(HOLDS, Finding.BOUNDED, sharpness=_sharpness(evidence, drifts), resolution=resolution)


def _highest(drift: Slope) -> float:
    return drift.value + drift.margin(_LEVEL)


def _sharpness(evidence: GridEvidence, drifts: list[Slope]) -> str:
    """Faster if the risk clearly leaves the bound along some index; attained if it follows every term along each."""
    if any(drift.below(-evidence.coarsest, _LEVEL) for drift in drifts):
        return FASTER
    follows = all(drift.above(-evidence.coarsest, _LEVEL) for drift in drifts)
    if follows and evidence.shape.tight and directions.visible(evidence.shape).all():
        return ATTAINED
    return UNDECIDED
