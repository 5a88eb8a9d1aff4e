"""The ladder and the replications that a budget of time buys."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from simstudy import limits
from simstudy.arrays import Array

Size = int | float

_TOP_REPLICATIONS = 100  # a size joins the ladder if this many of its replications...
_TOP_SHARE = 1 / 8  # ...cost no more than this share of the budget
_CLIMBING_SHARE = 0.4  # of the budget; a size that joined later would get too few replications
_PROBE = 2  # the replications with which a size joins
_STEPS = (4, 2)  # the factors by which the ladder grows; the longer one keeps a long ladder readable
_STEEPEST_COST = 3  # a probe must be affordable even if the cost has begun to grow as this power of the size
_GROWTH = 8  # the most by which one round multiplies a count, as a pace from few replications is rough
_MOST_UNEVEN = 30  # times the largest size's replications; more at a small size would say nothing of the limit
_ROW_SECONDS = 1.5e-6  # set aside to store and judge each replication
_LAST_SHARE = 0.03  # of the budget: what is left unspent, since a round has costs of its own


@dataclass(frozen=True)
class Timed:
    """Spends a budget of time, first on larger sizes and then on replications. It never sees a loss.

    A limit is learned from large sizes, so the ladder grows while a hundred replications of its next size stay
    affordable. The rest goes to each size in proportion to 1/sqrt(cost), which is the Neyman allocation.

    Attributes:
        seconds: The budget.
        largest: No size above this is added.
        least: The given sizes, all of which are run. For an index that tends to 0, a size is its reciprocal.
    """

    seconds: float
    largest: float
    least: Sequence[Size]

    def next(
        self,
        counts: Mapping[Size, int],
        pace: Mapping[Size, float],
        elapsed: float,
        failed_sizes: Collection[Size] = (),
    ) -> dict[Size, int] | None:
        """The total of replications that each size should have after the next round; None to stop.

        Args:
            counts: The replications done so far, by size. It is empty at first.
            pace: The seconds that one replication has taken, by size.
            elapsed: The seconds spent so far.
            failed_sizes: All sizes at which a replication has failed. An added size that failed ends the ladder: the
                answer leaves it out, with those above it.
        """
        if not any(counts.values()):
            return dict.fromkeys(self.least, 1)
        given_top = max(self.least)
        end = min((size for size in failed_sizes if size > given_top), default=math.inf)
        kept = {size: counts[size] for size in sorted(counts) if size < end}
        if len(kept) < len(counts):
            return kept
        left = self.seconds * (1 - _LAST_SHARE) - elapsed - _ROW_SECONDS * sum(kept.values())
        may_climb = end == math.inf and elapsed < _CLIMBING_SHARE * self.seconds and len(kept) < limits.SIZES
        if may_climb and (size := self._next_size(kept, pace, left)):
            return kept | {size: _PROBE}
        return self._more_replications(kept, pace, left)

    def _next_size(self, counts: Mapping[Size, int], pace: Mapping[Size, float], left: float) -> Size | None:
        top = max(counts)
        growth = _cost_exponent({size: pace[size] for size in counts})
        # All that the top size has cost may have been a set-up, which the next size would repeat.
        probe = max(counts[top], _PROBE) * pace[top]
        for step in _STEPS:
            within_reach = top * step <= self.largest
            worthwhile = _TOP_REPLICATIONS * pace[top] * step**growth <= _TOP_SHARE * self.seconds
            safe = probe * step ** max(growth, _STEEPEST_COST) <= left / 2
            if within_reach and worthwhile and safe:
                return top * step
        return None

    def _more_replications(
        self, counts: Mapping[Size, int], pace: Mapping[Size, float], left: float
    ) -> dict[Size, int] | None:
        if left <= _LAST_SHARE * self.seconds:
            return None
        done = np.array(list(counts.values()))
        seen = np.array([pace[size] for size in counts]) + _ROW_SECONDS
        cost = np.minimum.accumulate(seen[::-1])[::-1]  # a size that seems dearer than a larger one paid for a set-up
        share = neyman(np.ones(len(cost)), cost)
        share = np.minimum(share, _MOST_UNEVEN * share[-1])
        target = share * (done @ cost + left) / (share @ cost)
        most = min(limits.REPLICATIONS, limits.STORED_LOSSES // len(done))
        wanted = np.minimum(np.minimum(np.ceil(target), _GROWTH * done), most)
        extra = np.maximum(wanted - done, 0)
        if not extra.any():
            return None
        # A round takes half of what is left, so that a wrong pace cannot overrun the budget by much.
        allowed = min(left, max(left / 2, 3 * _LAST_SHARE * self.seconds, seen.sum()))
        extra = np.floor(extra * min(1, allowed / (extra @ seen)))
        if not extra.any():
            extra = (wanted > done) & (np.cumsum(seen * (wanted > done)) <= left)
        if not extra.any():
            return None
        return {size: int(count) for size, count in zip(counts, done + extra)}


def neyman(effects: Array, costs: Array) -> Array:
    """The Neyman allocation: the shares of replications that minimise sum(effect^2 / count) for a given total cost."""
    return effects / np.sqrt(costs)


def _cost_exponent(pace: Mapping[Size, float]) -> float:
    """The power of the size by which the cost will grow: 0 while it is flat, and otherwise at least 1."""
    sizes = sorted(pace)
    top = sizes[-1]
    if len(sizes) == 1:
        return 1
    if pace[top] <= 2 * min(pace.values()):
        return 0
    below = sizes[-2]
    return max(1, math.log(pace[top] / pace[below]) / math.log(top / below))
