"""Many replications side by side, for the small grids of ordinary sample sizes.

Every moment, state and estimate is a fixed combination of earlier ones. Each is a row of one table, whose columns
are replications, so a combination is a few vector instructions for all of them. The result does not depend on a
replication's column, or on how many are drawn together, which a matrix product of a library would not promise.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from simstudy.arrays import Array
from simstudy.compiled import fused
from simstudy.exact.cell_fit import CellFit
from simstudy.exact.cell_law import CellLaw
from simstudy.exact.weights import cell_weights
from simstudy.processes.normals import normals_of_streams

_LANES = 32  # columns: enough to keep a processor's adders busy, and few enough to stay in its registers
_MOST_WEIGHTS = 2**16  # beyond which the table would not stay in cache
_CACHE_LINE = 8  # floats

_intrinsic: Any = extending.intrinsic


@_intrinsic
def _combine_rows(typing_context: Any, table: Any, target: Any, source: Any, count: Any, weights: Any, at: Any) -> Any:
    """table[target] = weights[at : at + count] @ table[source : source + count], with the sum held in registers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        table_value, target, source, count, weights_value, at = arguments
        row = ir.VectorType(ir.DoubleType(), _LANES)
        first_lane = ir.VectorType(ir.IntType(32), _LANES)(None)
        rows = builder.bitcast(context.make_array(table)(context, builder, table_value).data, row.as_pointer())
        scalars = context.make_array(weights)(context, builder, weights_value).data
        total = cgutils.alloca_once_value(builder, row(None))
        with cgutils.for_range(builder, count) as loop:
            weight = builder.load(builder.gep(scalars, [builder.add(at, loop.index)]))
            alone = builder.insert_element(row(None), weight, ir.IntType(32)(0))
            spread = builder.shuffle_vector(alone, alone, first_lane)
            values = builder.load(builder.gep(rows, [builder.add(source, loop.index)]), align=8)
            builder.store(builder.fadd(builder.load(total), builder.fmul(spread, values)), total)
        builder.store(builder.load(total), builder.gep(rows, [target]), align=8)

    return types.void(table, types.intp, types.intp, types.intp, weights, types.intp), generate


@fused
def _run(normals: Array, places: Array, steps: Array, weights: Array, table: Array, out: Array) -> None:
    """Put each replication's normals in the rows `places`, take the steps, and read `out` from the last rows."""
    for k in range(len(places)):
        for lane in range(len(normals)):
            table[places[k], lane] = normals[lane, k]
    for step in range(len(steps)):
        _combine_rows(table, steps[step, 0], steps[step, 1], steps[step, 2], weights, steps[step, 3])
    for lane in range(len(out)):
        for i in range(out.shape[1]):
            out[lane, i] = table[np.uint64(len(table) - out.shape[1] + i), lane]


def _steps(targets: Array, sources: Array | int, counts: Array | int, offsets: Array) -> Array:
    """A row (target, first source, number of sources, first weight) for each combination."""
    return np.stack(np.broadcast_arrays(targets, sources, counts, offsets), axis=-1).reshape(-1, 4)


def is_small(fit: CellFit, law: CellLaw) -> bool:
    """Whether all windows' weights together fit in cache."""
    first, _, end = fit.axis.bounds
    return len(first) * (end - first).max() * law.size <= _MOST_WEIGHTS


class Lanes:
    """The noise in each estimate, from a replication's normals.

    The table holds each cell's inputs (its normals, and the state before it), then all moments, then the estimates.
    """

    def __init__(self, fit: CellFit, law: CellLaw) -> None:
        inputs = law.maps.shape[2]
        order = len(law.start)
        moments = law.size - order
        first_moment = (len(law.kinds) + 1) * inputs
        first_estimate = first_moment + len(law.kinds) * moments
        states = law.size + np.arange(order)

        cells = np.flatnonzero(law.kinds)[:, None]  # an empty cell's moments stay 0, and the state skips it
        following = np.append(cells[1:], len(law.kinds))[:, None]
        start = _steps(cells[0] * inputs + states, len(law.kinds) * inputs, order, order * np.arange(order))
        outputs = np.hstack([first_moment + cells * moments + np.arange(moments), following * inputs + states])
        of_cells = law.start.size + (law.kinds[cells].astype(int) * law.size + np.arange(law.size)) * inputs
        through_cells = _steps(outputs, cells * inputs, inputs, of_cells)

        on_moments = cell_weights(fit, slice(None))[1].transpose(1, 0, 2)
        points = np.arange(len(on_moments))
        first, _, end = np.clip(fit.axis.bounds, cells[0], cells[-1] + 1)
        skipped = (first - fit.axis.bounds[0]) * moments
        of_windows = law.start.size + law.maps.size + points * on_moments[0].size + skipped
        windows = _steps(first_estimate + points, first_moment + first * moments, (end - first) * moments, of_windows)

        self._steps = np.concatenate([start, through_cells, windows])
        self._weights = np.concatenate([law.start.ravel(), law.maps.ravel(), on_moments.ravel()])
        self._places = np.add.outer(np.arange(0, first_moment, inputs), np.arange(law.size)).ravel().astype(np.uint64)
        self._points = len(points)
        self._rows = first_estimate + len(points)

    def __call__(self, streams: Array) -> Array:
        """[r, i]: the noise from each of the generator states `streams`."""
        table = self._table()
        out = np.empty((len(streams), self._points))
        for start in range(0, len(out), _LANES):
            batch = slice(start, start + _LANES)
            normals = normals_of_streams(streams[batch], 1, len(self._places))[:, 0]
            _run(normals, self._places, self._steps, self._weights, table, out[batch])
        return out

    def _table(self) -> Array:
        """An empty table whose rows begin on cache lines."""
        room = np.zeros(self._rows * _LANES + _CACHE_LINE)
        start = -(room.ctypes.data // room.itemsize) % _CACHE_LINE
        return room[start : start + self._rows * _LANES].reshape(-1, _LANES)
