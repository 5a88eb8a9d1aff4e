"""Samples of every size from one path: a user's trajectory, the prefixes of a model's path, or a restarted stream."""

from collections.abc import Callable, Sequence, Sized
from typing import Any

import numpy as np
from numpy.random import Generator

from simstudy.arrays import Array
from simstudy.ladder import Point
from simstudy.models.base import Model, Sample
from simstudy.streams import Streams
from simstudy.study import quantities
from simstudy.study.collector import FAILURES, WrongShape
from simstudy.study.quantities import UNNAMED


def indices(points: Sequence[Point]) -> dict[str, Array]:
    """What a trajectory is given: each index's values, from coarse to fine."""
    arrays = {name: np.array([point[name] for point in points]) for name in points[0]}
    for array in arrays.values():
        array.flags.writeable = False
    return arrays


def split(returned: Any, count: int, axis: int = 0) -> list[Sample]:
    """What a trajectory returned, as a sample for each of `count` sizes. They lie along `axis` of an array."""
    data, truth = returned if type(returned) is Sample else (returned, None)
    named = quantities.named(data)
    entries = {name: _entries(value, count, axis) for name, value in named.items()}
    if UNNAMED in named:
        return [Sample(entry, truth) for entry in entries[UNNAMED]]
    return [Sample(dict(zip(named, row)), truth) for row in zip(*entries.values())]


def _entries(value: Any, count: int, axis: int) -> Sequence[Any]:
    if axis and np.ndim(value) > axis:
        value = np.moveaxis(value, axis, 0)
    found = len(value) if isinstance(value, Sized) and getattr(value, "shape", None) != () else None
    if found != count:
        returned = f"{found} entries" if found is not None else f"a {type(value).__name__}"
        raise WrongShape(
            f"A trajectory must return an entry for each of its {count} sizes, and this returned {returned}."
        )
    return list(value)


class Once:
    """A path that is drawn for the first size that needs it. If the draw fails, every size fails."""

    def __init__(self, draw: Callable[[Generator], Any]) -> None:
        self._draw = draw
        self._path: Any = None
        self._error: BaseException | None = None

    def _drawn(self, rng: Generator) -> Any:
        if self._path is None and self._error is None:
            try:
                self._path = self._draw(rng)
            except FAILURES as error:
                self._error = error
                self._frames = error.__traceback__
        if self._error:
            raise self._error.with_traceback(self._frames)
        return self._path

    def entry(self, place: int, rng: Generator) -> Sample:
        """One of a trajectory's samples."""
        return self._drawn(rng)[place]

    def prefix(self, model: Model, n: int, rng: Generator) -> Sample:
        """The first `n` observations of a model's longest sample."""
        return model.prefix(self._drawn(rng), n)


def restarted(draw: Callable[[Generator], Any], start: Any, streams: Streams, rng: Generator) -> Any:
    """A draw from the `start` of the replication's stream."""
    rng.bit_generator.state = start
    streams.restart_globals()
    return draw(rng)
