"""Two things that are learned by running replications again: whether code may be spread, and which one crashed."""

from collections.abc import Iterator, Mapping

import numpy as np

from simstudy.arrays import Array
from simstudy.parallel.runner import Runner
from simstudy.parallel.work import Cell, Chunk, Crash, Done, Pool, Unspreadable, WorkerLost

_CHECKED = 2  # replications; with two, the second pass of the first comes after another sample
_CHECKED_IF_DISCRETE = 40
_PIECES = 32


def require_repeatable(pool: Pool, missing: Mapping[Cell, Array], caller: Runner | None) -> None:
    """Refuse code unless a worker gives the same quantities twice, and the same as the `caller` if there is one.

    That exposes a private generator, a counter, an estimator with a state and a setting that did not travel.
    """
    first_of_model = {cell.model: cell for cell in reversed(list(missing))}
    for cell in first_of_model.values():
        for count in (_CHECKED, _CHECKED_IF_DISCRETE):
            chunk = Chunk(cell, np.arange(count))
            first, second = _twice(pool, chunk)
            if difference := cell.difference(first.results, second.results):
                cause = "keeps a state between calls, or draws from a generator other than `rng`"
                raise Unspreadable(f"Your code {cause}: when it is run twice, {difference}.")
            if caller and (difference := cell.difference(caller.run(chunk).results, first.results)):
                cause = "a setting or a state that its workers do not have"
                raise Unspreadable(f"Your code depends on {cause}: here and in a worker, {difference}.")
            if not cell.is_discrete(first.results) or len(missing[cell]) < _CHECKED_IF_DISCRETE:
                break


def _twice(pool: Pool, chunk: Chunk) -> list[Done]:
    try:
        return _alone(pool, chunk, times=2)
    except WorkerLost:
        list(in_pieces(pool, chunk))
    try:  # no replication was at fault
        return _alone(pool, chunk, times=2)
    except WorkerLost as lost:
        raise Crash.of(chunk.cell, 0, f"{lost} when it was run again") from None


def _alone(pool: Pool, chunk: Chunk, times: int = 1) -> list[Done]:
    ((_, dones),) = pool.run([(0, chunk)], times)
    return dones


def in_pieces(pool: Pool, chunk: Chunk) -> Iterator[tuple[Chunk, Done]]:
    """Run a chunk that may have ended its worker, a piece at a time, down to the single replication that does so.

    If none does, the worker was killed from outside, and nothing is lost.
    """
    for replications in np.array_split(chunk.replications, min(_PIECES, len(chunk.replications))):
        piece = Chunk(chunk.cell, replications)
        try:
            yield piece, _alone(pool, piece)[0]
        except WorkerLost as lost:
            if len(replications) == 1:
                raise Crash.of(chunk.cell, int(replications[0]), str(lost)) from None
            yield from in_pieces(pool, piece)
