"""Where a search looks next, given the scores of the values that it has tried. Nothing is simulated here."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simstudy.arrays import Array

Values = tuple[float, ...]  # one for each parameter

_LINE_GAPS = 12  # along a line through a coarser size's peak
_SHRINKING = (1 / 2, 1 / 4, 1 / 8, 1 / 16)  # of such a peak's distance from 0 or from an end
_APART = 1 / 12  # of the highest hill's width: the least distance between finalists

# By the number of intervals that are searched:
_EVEN_GAPS = {1: 8, 2: 4, 3: 2}  # along each, between the even values
_FIRST_GAPS = {1: 32, 2: 12, 3: 6}  # the same at the coarsest size, which is cheap and has no other start
_BOX_GAPS = {1: 1, 2: 6, 3: 4}  # along each side of a box around a coarser size's hill
_HILLS = {1: 3, 2: 2, 3: 1}  # that are followed from one size to the next


@dataclass(frozen=True)
class Space:
    """The values that the parameters may take.

    Attributes:
        given: For each parameter, its listed values, or the two ends of its interval.
        searched: The positions of the parameters that have an interval.
    """

    given: tuple[Values, ...]
    searched: tuple[int, ...]

    def even(self) -> list[Values]:
        """Evenly spaced values in each interval, with all the listed ones."""
        return self._grid(_EVEN_GAPS[len(self.searched)])

    def cold_start(self) -> list[Values]:
        """The same, closer together."""
        return self._grid(_FIRST_GAPS[len(self.searched)])

    def spaced(self, axis: int, low: float, high: float, gaps: int) -> Values:
        """Evenly spaced values of one parameter from `low` to `high`, as far as its interval reaches."""
        least, most = self.given[axis]
        low, high = max(float(low), least), min(float(high), most)
        gap = (high - low) / gaps
        return (low, *(_rounded(low + step * gap, gap) for step in range(1, gaps)), high)

    def landmarks(self, axis: int) -> Values:
        """The values near which theorems tend to fail: the ends of an interval, and 0."""
        low, high = self.given[axis]
        return (low, 0.0, high) if low < 0 < high else (low, high)

    def _grid(self, gaps: int) -> list[Values]:
        sides = list(self.given)
        for axis in self.searched:
            sides[axis] = self.spaced(axis, -np.inf, np.inf, gaps)
        return list(itertools.product(*sides))


class Landscape:
    """The score of each value that has been tried at one size. A higher score is a worse case.

    A value is known by its rank, from the highest score down. A hill is what can be reached from a peak, neighbour by
    neighbour, without falling three quarters of the way to the usual score.
    """

    def __init__(self, space: Space, scores: Mapping[Values, float]) -> None:
        self._space = space
        self._values = sorted(scores, key=scores.__getitem__, reverse=True)
        self._places = np.array(self._values)
        self._scores = [scores[values] for values in self._values]
        self._usual = float(np.median([scores.get(values, 0.0) for values in space.even()]))

    def halved(self, peaks: int) -> Iterator[Values]:
        """The values that halve the gaps on each side of this many of the highest peaks."""
        for peak, _ in itertools.islice(self._hills(), peaks):
            for axis, neighbour in self._neighbours(peak):
                start, end = self._values[peak][axis], self._values[neighbour][axis]
                yield self._moved(peak, axis, _rounded((start + end) / 2, end - start))

    def warm_start(self) -> Iterator[Values]:
        """Where a finer size should look. A bad spot shrinks to a point within a hill's width of the hill."""
        for peak, hill in self._hills():
            low, high = self._places[hill].min(axis=0), self._places[hill].max(axis=0)
            wide = (low - (high - low), high + (high - low))
            yield self._values[peak]
            yield from self._box(peak, low, high)
            yield from self._box(peak, *wide)
            for axis in self._space.searched:
                yield from self._line(peak, axis, wide[0][axis], wide[1][axis])

    def finalists(self, count: int) -> list[Values]:
        """The values that may well be the worst: each hill's peak, and then the highest that lie apart from those.

        Close values share their luck, so a finalist beside another would be no second chance.
        """
        hills = dict(self._hills())
        near = _APART * np.ptp(self._places[hills[0]], axis=0)
        chosen = list(hills)
        for rank, place in enumerate(self._places):
            if len(chosen) < count and (np.abs(self._places[chosen] - place) > near).any(axis=1).all():
                chosen.append(rank)
        return [self._values[rank] for rank in chosen]

    def _box(self, peak: int, low: Array, high: Array) -> Iterator[Values]:
        sides: list[Values] = [(value,) for value in self._values[peak]]
        for axis in self._space.searched:
            sides[axis] = self._space.spaced(axis, low[axis], high[axis], _BOX_GAPS[len(self._space.searched)])
        return itertools.product(*sides)

    def _line(self, peak: int, axis: int, low: float, high: float) -> Iterator[Values]:
        """Values on a line through a peak: even ones, and ones that close in on the nearest landmark."""
        values = list(self._space.spaced(axis, low, high, _LINE_GAPS))
        start = self._values[peak][axis]
        landmark = min(self._space.landmarks(axis), key=lambda each: abs(each - start))
        if low <= landmark <= high:
            values += [_rounded(landmark + gap, gap) for gap in np.multiply(_SHRINKING, start - landmark).tolist()]
        return (self._moved(peak, axis, value) for value in values)

    def _moved(self, rank: int, axis: int, value: float) -> Values:
        values = self._values[rank]
        return (*values[:axis], value, *values[axis + 1 :])

    def _hills(self) -> Iterator[tuple[int, list[int]]]:
        """The highest hills, each as its peak and all its values, with those at its foot."""
        covered: set[int] = set()
        peaks = (
            rank
            for rank in range(len(self._values))
            if rank not in covered and all(rank < other for _, other in self._neighbours(rank))
        )
        for peak in itertools.islice(peaks, _HILLS[len(self._space.searched)]):
            foot = (3 * self._usual + self._scores[peak]) / 4
            hill = [peak]
            for rank in hill:
                if rank == peak or self._scores[rank] > foot:
                    hill.extend({other for _, other in self._neighbours(rank)}.difference(hill))
            covered.update(hill)
            yield peak, hill

    def _neighbours(self, rank: int) -> list[tuple[int, int]]:
        """The nearest value in each direction along each interval, with that interval's position."""
        return [(axis, nearest[rank]) for axis, nearest in self._nearest if nearest[rank] >= 0]

    @cached_property
    def _nearest(self) -> list[tuple[int, list[int]]]:
        """For each interval and each direction along it, every value's nearest other value that way, or -1.

        One value lies that way from another if no interval parts them more, and their listed values are the same.
        """
        searched = list(self._space.searched)
        offsets = self._places[None] - self._places[:, None]
        steps = offsets[..., searched] / [np.ptp(self._space.given[axis]) for axis in searched]
        longest = np.abs(steps).max(axis=-1)
        comparable = (longest > 0) & ~np.delete(offsets, searched, axis=-1).any(axis=-1)
        distances = np.where(comparable, np.linalg.norm(steps, axis=-1), np.inf)

        nearest = []
        for (position, axis), sign in itertools.product(enumerate(searched), (-1, 1)):
            ahead = np.where(sign * steps[..., position] == longest, distances, np.inf)
            nearest.append((axis, np.where(np.isfinite(ahead.min(axis=1)), ahead.argmin(axis=1), -1).tolist()))
        return nearest


def _rounded(value: float, gap: float) -> float:
    """A value, to a hundredth of its gap from others. So it is short, and rounding error makes no twin of another."""
    if not gap:
        return value
    return round(value, 2 - math.floor(math.log10(abs(gap)))) + 0.0  # the sum turns -0.0 into 0.0
