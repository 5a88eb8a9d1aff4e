"""The noise in the estimates on a small grid, drawn for many replications at once by vector instructions.

Every moment, state and estimate is a fixed linear combination of earlier ones. Each is a row of one table, whose
columns are replications, so the whole draw is a list of small matrix products. The result does not depend on a
replication's column, or on how many are drawn together, which a matrix product of a library would not promise.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types

from simstudy.arrays import Array
from simstudy.compiled import fused
from simstudy.exact.cell_fit import CellFit
from simstudy.exact.cell_law import CellLaw
from simstudy.exact.weights import cell_weights
from simstudy.processes.bits import state_of
from simstudy.processes.normals import next_normal

# One product fills 5 rows of 8 columns. Its sums then take 10 of AVX2's 16 registers, each value that is loaded
# serves five of them, and the rows under a window stay in the first cache.
_TARGETS = 5
_COLUMNS = 8
_MOST_WEIGHTS = 2**16  # beyond which the table would not stay in cache
_CACHE_LINE = 8  # floats

_intrinsic: Any = extending.intrinsic


@_intrinsic
def _multiply(typing_context: Any, table: Any, weights: Any, step: Any) -> Any:
    """One small matrix product, with its sums held in registers. The arguments are addresses; see `_steps`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        row = ir.VectorType(ir.DoubleType(), _COLUMNS)
        to_every_column = ir.VectorType(ir.IntType(32), _COLUMNS)(None)
        index = arguments[0].type
        rows = builder.inttoptr(arguments[0], row.as_pointer())
        weights = builder.inttoptr(arguments[1], ir.ArrayType(ir.DoubleType(), _TARGETS).as_pointer())
        step = builder.inttoptr(arguments[2], index.as_pointer())
        *targets, source, count, offset = (builder.load(builder.gep(step, [index(j)])) for j in range(_TARGETS + 3))

        before = builder.block
        loop = builder.append_basic_block()
        after = builder.append_basic_block()
        builder.branch(loop)
        builder.position_at_end(loop)
        k = builder.phi(index)
        totals = [builder.phi(row) for _ in range(_TARGETS)]
        values = builder.load(builder.gep(rows, [builder.add(source, k)]), align=8)
        sums = []
        for j, total in enumerate(totals):
            weight = builder.load(builder.gep(weights, [builder.add(offset, k), index(j)]))
            alone = builder.insert_element(row(None), weight, index(0))
            spread = builder.shuffle_vector(alone, alone, to_every_column)
            sums.append(builder.fadd(total, builder.fmul(spread, values)))
            total.add_incoming(row(None), before)
            total.add_incoming(sums[j], loop)
        following = builder.add(k, index(1))
        k.add_incoming(index(0), before)
        k.add_incoming(following, loop)
        builder.cbranch(builder.icmp_signed("<", following, count), loop, after)

        builder.position_at_end(after)
        for target, total in zip(targets, sums):
            builder.store(total, builder.gep(rows, [target]), align=8)

    return types.void(types.intp, types.intp, types.intp), generate


@fused
def _take_steps(steps: Array, weights: Array, table: Array, out: Array) -> None:
    """Compute the table's other rows from its normals, and copy the last rows to `out`, a replication a row."""
    for i in range(len(steps)):
        step = np.intp(steps.ctypes.data) + i * steps.strides[0]
        _multiply(np.intp(table.ctypes.data), np.intp(weights.ctypes.data), step)
    estimates = table[len(table) - out.shape[1] :]
    for column in range(len(out)):
        for i in range(out.shape[1]):
            out[column, i] = estimates[i, column]


@fused
def _draw(streams: Array, normal_rows: Array, steps: Array, weights: Array, table: Array, out: Array) -> None:
    """Fill out[r] from the generator state streams[r], a table's width of replications at a time."""
    flat = table.reshape(-1)
    for start in range(0, len(streams), _COLUMNS):
        stop = min(start + _COLUMNS, len(streams))
        for r in range(start, stop):
            state = state_of(streams[r])
            column = flat[r - start :]
            for k in range(len(normal_rows)):
                column[normal_rows[k] * np.uint64(_COLUMNS)], state = next_normal(state)
        _take_steps(steps, weights, table, out[start:stop])


def _grouped(values: Array, filler: float) -> Array:
    """The last axis, padded with `filler` and cut into groups of `_TARGETS`."""
    *others, length = values.shape
    padded = np.full((*others, length + -length % _TARGETS), filler, values.dtype)
    padded[..., :length] = values
    return padded.reshape(*others, -1, _TARGETS)


def _weights_of(matrices: Array) -> Array:
    """[matrix, group, source, target]: each matrix's rows in groups, laid out as `_multiply` reads them."""
    return _grouped(matrices.mT, 0.0).transpose(0, 2, 1, 3)


def _steps(targets: Array, sources: Array | int, counts: Array | int, offsets: Array) -> Array:
    """A row (*targets, source, count, offset) for each product, whose count must be positive.

    It stands for table[targets] = weights[offset : offset + count].T @ table[source : source + count].
    """
    steps = np.empty((*targets.shape[:-1], _TARGETS + 3), np.intp)
    steps[..., :_TARGETS] = targets
    steps[..., -3] = sources
    steps[..., -2] = counts
    steps[..., -1] = offsets
    return steps.reshape(-1, _TARGETS + 3)


def _window_weights(fit: CellFit) -> tuple[Array, Array, Array]:
    """The first cell of each group of neighbouring windows, the cell past its last, and the weights between.

    The weights are [group, cell, moment, window], and are 0 outside each window's own cells.
    """
    _, on_moments = cell_weights(fit, slice(None))
    width, points, moments = on_moments.shape
    first, _, end = fit.axis.bounds
    group, member = np.divmod(np.arange(points), _TARGETS)
    starts = first[::_TARGETS]
    lags = first - starts[group]
    weights = np.zeros((len(starts), width + lags.max(), moments, _TARGETS))
    weights[group, lags + np.arange(width)[:, None], :, member] = on_moments
    return starts, _grouped(end, 0).max(axis=1), weights


def is_small(fit: CellFit, law: CellLaw) -> bool:
    """Whether all windows' weights together fit in cache."""
    first, _, end = fit.axis.bounds
    return len(first) * (end - first).max() * law.size <= _MOST_WEIGHTS


class SmallGridNoise:
    """The noise in each estimate of `fit`, as a linear map of the normals that `law` takes from a stream.

    The table holds each cell's inputs (its normals, and the state before it), then all moments, then a spare row
    for the padding of products, and last the estimates.
    """

    def __init__(self, fit: CellFit, law: CellLaw) -> None:
        inputs = law.maps.shape[2]
        order = len(law.start)
        moments = law.size - order
        count = len(law.classes)
        first_moment = (count + 1) * inputs
        spare = first_moment + count * moments
        states = law.size + np.arange(order)
        cells = np.flatnonzero(law.classes)[:, None]  # an empty cell's moments stay 0, and the state skips it
        self._points = len(fit.axis.at)

        of_start = _weights_of(law.start[None])
        groups = np.arange(of_start.shape[1])
        first_state = _steps(_grouped(cells[0] * inputs + states, spare), count * inputs, order, groups * order)
        offset = of_start.size // _TARGETS

        of_cells = _weights_of(law.maps)
        groups = np.arange(of_cells.shape[1])
        following = np.append(cells[1:], count)[:, None]
        outputs = np.hstack([first_moment + cells * moments + np.arange(moments), following * inputs + states])
        offsets = offset + (law.classes[cells].astype(int) * len(groups) + groups) * inputs
        through_cells = _steps(_grouped(outputs, spare), cells * inputs, inputs, offsets)
        offset += of_cells.size // _TARGETS

        starts, ends, of_windows = _window_weights(fit)
        first, end = np.clip([starts, ends], cells[0], cells[-1] + 1)
        offsets = offset + (np.arange(len(starts)) * of_windows.shape[1] + first - starts) * moments
        estimates = _grouped(spare + 1 + np.arange(self._points), spare)
        windows = _steps(estimates, first_moment + first * moments, (end - first) * moments, offsets)

        self._steps = np.concatenate([first_state, through_cells, windows[end > first]])
        self._weights = np.concatenate([each.reshape(-1, _TARGETS) for each in (of_start, of_cells, of_windows)])
        normal_rows = np.add.outer(np.arange(0, first_moment, inputs), np.arange(law.size))
        self._normal_rows = normal_rows.ravel().astype(np.uint64)
        self._rows = spare + 1 + self._points

    def __call__(self, streams: Array) -> Array:
        """[r, i]: the noise from each of the generator states `streams`."""
        out = np.empty((len(streams), self._points))
        _draw(streams, self._normal_rows, self._steps, self._weights, self._table(), out)
        return out

    def _table(self) -> Array:
        """An empty table whose rows begin on cache lines."""
        room = np.zeros(self._rows * _COLUMNS + _CACHE_LINE)
        start = -(room.ctypes.data // room.itemsize) % _CACHE_LINE
        return room[start : start + self._rows * _COLUMNS].reshape(-1, _COLUMNS)
