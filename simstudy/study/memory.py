"""How much memory a study needs. Where that could matter, it is measured on two small samples."""

import os
import tracemalloc
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from simstudy.errors import ParameterError
from simstudy.ladder import Point, show
from simstudy.models.base import length
from simstudy.parallel import machine, modules
from simstudy.parallel.runner import Runner
from simstudy.parallel.work import Chunk
from simstudy.study.cell import Cell
from simstudy.study.pair import Pair
from simstudy.study.study import Study

# Bytes for each observation.
_LEAST = 8
_USUAL = 64
_MOST = 600

_PER_ROW = 200  # bytes, at the peak of merging and judging the table
_INTERPRETER = 250 * 2**20  # bytes of Python with its libraries
_PILOT_SIZES = (2**16, 2**17)


class Memory(NamedTuple):
    """The bytes that all replications share, and the bytes that each needs while it runs."""

    shared: int
    each: int


def _rows(study: Study, counts: Mapping[Point, int]) -> int:
    return len(study.pairs) * len(study.parameters.combinations) * sum(counts.values())


def memory_of(study: Study, counts: Mapping[Point, int]) -> Memory:
    """The memory of these replications. A user's model counts for nothing, as its size says nothing of its data."""
    shared = _PER_ROW * _rows(study, counts)
    each = 0
    for pair in study.pairs:
        sizes = {point: pair.observations(point) or 0 for point in counts}
        largest = max(sizes, key=sizes.__getitem__)
        kept, peak = _per_observation(study, pair, largest, sizes[largest])
        shared += round(kept * sum(sizes.values()))
        each = max(each, round(peak * sizes[largest]))
        for_sums = [pair.sums_memory(point) for point in counts]
        shared += sum(for_sums)
        each = max(each, *for_sums)  # building the largest takes about as much again
    return Memory(shared, each)


def measured_memory(study: Study, affordable: Sequence[Point]) -> Memory:
    """The memory of the whole study, users' code included.

    It is traced at the last two of the `affordable` points, and continued as a power of the size.
    """
    shared = _PER_ROW * _rows(study, study.counts)
    sizes = [point.volume for point in affordable[-2:]]
    top = max(point.volume for point in study.counts)
    each = 0.0
    for pair in study.pairs:
        _traced(study, pair, affordable[0])  # this one pays for compiling and imports
        kept, peak = np.maximum([_traced(study, pair, point) for point in affordable[-2:]], 1).T
        power = 1
        if sizes[-1] > sizes[0]:
            power = np.log(peak[-1] / peak[0]) / np.log(sizes[-1] / sizes[0])
        growth = (top / sizes[-1]) ** max(power, 0)
        shared += round(2 * kept[-1] * growth)  # a geometric ladder's smaller sizes keep about as much again
        each = max(each, (peak[-1] - kept[-1]) * growth)
    return Memory(shared + _INTERPRETER, round(each))


def require_room(study: Study, counts: Mapping[Point, int]) -> Memory:
    """Refuse a study that even one worker could not hold here."""
    if study.scheduler:
        return Memory(0, 0)
    memory = memory_of(study, counts)
    needed = sum(memory)
    room = machine.available_memory()
    if needed <= room:
        return memory
    problem = f"needs about {needed / 1e9:,.1f} GB of memory, and {room / 1e9:,.1f} GB is available."
    if memory.each < _PER_ROW * sum(counts.values()):
        raise ParameterError("replications", f"= {show(max(counts.values()))} {problem}")
    finest = max(counts)
    raise ParameterError("sizes.max", f"= {show(max(finest.values()))} {problem}")


def _per_observation(study: Study, pair: Pair, point: Point, observations: int) -> tuple[float, float]:
    """The bytes that are kept between replications, and those at the peak of one."""
    room = machine.available_memory() if observations > max(_PILOT_SIZES) else np.inf
    surely_fits = _MOST * observations * (os.cpu_count() or 1) < room
    surely_not = _LEAST * observations > room
    if surely_fits or surely_not or study.runs_user_code or length(point) <= max(_PILOT_SIZES):
        return _USUAL / 4, _USUAL

    pilots = [_with_length(point, n) for n in _PILOT_SIZES]
    _traced(study, pair, pilots[0])  # this one pays for compiling and imports
    small, large = (_traced(study, pair, pilot) for pilot in pilots)
    more = (pair.observations(pilots[1]) or 0) - (pair.observations(pilots[0]) or 0)
    kept, peak = np.maximum(large - small, 0) / more
    return kept, max(peak - kept, _LEAST)


def _with_length(point: Point, n: int) -> Point:
    indices = tuple((name, n if value == length(point) else value) for name, value in point.indices)
    return Point(indices, point.axes)


def _traced(study: Study, pair: Pair, point: Point) -> np.ndarray:
    """The bytes that one replication leaves allocated, and its peak."""
    was_tracing = tracemalloc.is_tracing()
    tracemalloc.start()
    try:
        runner = Runner(study.code, np.geterr())
        tracemalloc.reset_peak()
        before = tracemalloc.get_traced_memory()[0]
        with modules.importable(study.modules):
            runner.run(Chunk(Cell([pair], (point,)), np.zeros(1, int)))
        return np.array(tracemalloc.get_traced_memory()) - before
    finally:
        if not was_tracing:
            tracemalloc.stop()
