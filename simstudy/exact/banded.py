"""Estimates straight from a replication's normals, for the small grids of ordinary sample sizes.

An estimate is a fixed combination of the normals of its window's cells, and of the errors' state before them.
The result equals that by cell moments to rounding, and takes a third of the time.
"""

import numpy as np

from simstudy.arrays import Array
from simstudy.compiled import vectorised
from simstudy.exact.cell_fit import CellFit
from simstudy.exact.cell_law import CellLaw
from simstudy.exact.weights import on_normals
from simstudy.processes.normals import normals_of_streams

_MOST_WEIGHTS = 2**16  # beyond which they would not stay in cache
_LANES = 4  # replications that share each load of a weight
_CACHED_NORMALS = 2**15  # drawn at once
_VECTOR = 32  # floats that a compiled loop takes in one turn; a remainder would be added one by one


@vectorised
def _states(normals: Array, start: Array, steps: Array, out: Array) -> None:
    """out[cell, j, r]: the errors' state before each cell. steps[cell] takes its normals and that state to the next."""
    cells, order, inputs = steps.shape
    size = inputs - order
    for j in range(order):
        for k in range(order):
            for r in range(len(normals)):
                out[0, j, r] += start[j, k] * normals[r, np.uint64(cells * size + k)]
    for cell in range(cells - 1):
        for j in range(order):
            for k in range(size):
                for r in range(len(normals)):
                    out[cell + 1, j, r] += steps[cell, j, k] * normals[r, np.uint64(cell * size + k)]
            for k in range(order):
                for r in range(len(normals)):
                    out[cell + 1, j, r] += steps[cell, j, np.uint64(size + k)] * out[cell, k, r]


@vectorised
def _combine(
    normals: Array, states: Array, firsts: Array, starts: Array, weights: Array, carried: Array, out: Array
) -> None:
    """out[r, i] = weights[i] . normals[r, starts[i]:] + carried[i] . states[firsts[i], :, r], in four lanes of r."""
    for r in range(0, len(normals), _LANES):
        for i in range(len(weights)):
            a = b = c = d = 0.0
            for k in range(weights.shape[1]):
                place = np.uint64(starts[i] + k)
                a += weights[i, k] * normals[r, place]
                b += weights[i, k] * normals[r + 1, place]
                c += weights[i, k] * normals[r + 2, place]
                d += weights[i, k] * normals[r + 3, place]
            for j in range(carried.shape[1]):
                a += carried[i, j] * states[firsts[i], j, r]
                b += carried[i, j] * states[firsts[i], j, r + 1]
                c += carried[i, j] * states[firsts[i], j, r + 2]
                d += carried[i, j] * states[firsts[i], j, r + 3]
            out[r, i] = a
            out[r + 1, i] = b
            out[r + 2, i] = c
            out[r + 3, i] = d


def is_small(fit: CellFit, law: CellLaw) -> bool:
    """Whether all windows' weights together fit in cache."""
    first, _, end = fit.axis.bounds
    return len(first) * (end - first).max() * law.size <= _MOST_WEIGHTS


class Banded:
    """The noise in each estimate, as a banded matrix on the normals."""

    def __init__(self, fit: CellFit, law: CellLaw) -> None:
        self._law = law
        self._steps = np.ascontiguousarray(law.maps[law.kinds, law.size - len(law.start) :])
        self._firsts = fit.axis.bounds[0].astype(np.uint64)
        weights, self._carried = on_normals(fit, law, slice(None))

        width = min(weights.shape[1] + -weights.shape[1] % _VECTOR, law.normals)
        own_starts = fit.axis.bounds[0] * law.size
        self._starts = np.minimum(own_starts, law.normals - width)  # so that the last bands end within the normals
        padded = np.zeros((len(weights), width + law.normals))
        places = (own_starts - self._starts)[:, None] + np.arange(weights.shape[1])
        np.put_along_axis(padded, places, weights, axis=1)
        self._weights = np.ascontiguousarray(padded[:, :width])

    def __call__(self, streams: Array) -> Array:
        """[r, i]: the noise from each of the generator states `streams`."""
        whole_lanes = np.resize(streams, (len(streams) + -len(streams) % _LANES, streams.shape[1]))
        out = np.empty((len(whole_lanes), len(self._weights)))
        step = _LANES * (_CACHED_NORMALS // self._law.normals // _LANES + 1)
        for start in range(0, len(out), step):
            batch = slice(start, start + step)
            self.apply(normals_of_streams(whole_lanes[batch], 1, self._law.normals)[:, 0], out[batch])
        return out[: len(streams)]

    def apply(self, normals: Array, out: Array) -> None:
        """Fill `out` with the noise from each row of `normals`, whose number is a multiple of four."""
        states = np.zeros((*self._steps.shape[:2], len(normals)))
        _states(normals, self._law.start, self._steps, states)
        _combine(normals, states, self._firsts, self._starts, self._weights, self._carried, out)
