"""Folds of a dependent sample, for cross-validation that leaves out blocks of time."""

from functools import cached_property

import numpy as np

from simstudy.arrays import Array

FOLDS = 4
Part = tuple[Array, Array | None]  # some observations' x and y


class Folds:
    """Time is cut into stretches of 4 `block` steps, which are dealt to the folds in turn.

    Only the middle half of a stretch is scored, so it lies more than `block` steps from any other fold.

    Args:
        x, y: The sample.
        time_axis: 1 for a panel, whose first axis is the individuals, and otherwise 0.
        block: 0 makes each observation a stretch.
    """

    def __init__(self, x: Array, y: Array | None, time_axis: int, block: int) -> None:
        self.x = x
        self.y = y
        self.time_axis = time_axis
        length = max(4 * block, 1)
        self._fold, step = np.divmod(np.arange(FOLDS * length), length)  # over one round of the deal
        self._middle = (block <= step) & (step < max(3 * block, 1))

    def of(self, times: Array) -> Array:
        """The fold that holds each of these times."""
        return self._fold[times % len(self._fold)]

    def _at_times(self, pattern: Array) -> Part:
        """The observations at the times that one round's `pattern` marks, in every round."""
        n = self.x.shape[self.time_axis]
        times = np.tile(pattern, n // len(pattern) + 1)[:n]
        index = (slice(None), times) if self.time_axis else times
        if self.y is None:
            return self.x[index], None
        return self.x[index], self.y[index]

    @cached_property
    def parts(self) -> list[Part]:
        """Each fold's observations, in any order. A series is sorted, which makes its sums several times as fast."""
        parts = [self._at_times(self._fold == fold) for fold in range(FOLDS)]
        if self.y is None and self.x.ndim == 1:
            for x, _ in parts:
                x.sort()
        return parts

    @cached_property
    def rests(self) -> list[Part]:
        """The observations outside each fold, in time order."""
        return [self._at_times(self._fold != fold) for fold in range(FOLDS)]

    @cached_property
    def scored(self) -> list[Part]:
        """The middles of each fold's stretches."""
        return [self._at_times((self._fold == fold) & self._middle) for fold in range(FOLDS)]

    @cached_property
    def rest_means(self) -> list[float]:
        """The mean response outside each fold."""
        responses = [np.asarray(y) for _, y in self.parts]
        totals = np.array([y.sum() for y in responses])
        counts = np.array([y.size for y in responses])
        return ((totals.sum() - totals) / (counts.sum() - counts)).tolist()
