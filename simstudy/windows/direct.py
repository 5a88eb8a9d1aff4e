"""Compiled loops that sum point by point, where cells would be inexact or slower.

A kernel's `shape` is `Kernel.parameters`, and an empty y stands for ones.
"""

import math

import numpy as np

from simstudy.arrays import Array
from simstudy.compiled import fused, inlined

Shape = tuple[Array, int, bool]

UNDERFLOW = 38.7  # standard deviations beyond which a Gaussian weight is 0
_NEGLIGIBLE = 120  # in u^2: a Gaussian weight this much farther out than the nearest is below 1e-26 of it
_FAR = 99.0  # in bandwidths: every kernel is 0 here, and no polynomial overflows
_WEIGHTS = 2**15  # of the observations that are handled together, so that they stay in the cache
_FEWEST = 32  # observations that are handled together


@inlined
def _height(u: float, factor: Array, taper: int) -> float:
    """The kernel at u within its support, without a Gaussian's exponential."""
    value = 0.0
    for k in range(len(factor) - 1, -1, -1):
        value = value * abs(u) + factor[k]
    for _ in range(taper):
        value *= (1 - u) * (1 + u)
    return value


@inlined
def _first_within(points: Array, x: float, reach: float) -> int:
    """The first of the sorted points that is not too far below x, by bisection without a branch to mispredict."""
    low = 0
    size = len(points)
    while size > 1:
        half = size // 2
        low += half if x - points[np.uint64(low + half - 1)] > reach else 0
        size -= half
    return low + (x - points[low] > reach)


@fused
def _at_points(x: Array, y: Array, at: Array, bandwidths: Array, shape: Shape, nearest: Array, out: Array) -> None:
    factor, taper, gaussian = shape
    leading = at[0]
    reach = bandwidths[0] * (UNDERFLOW if gaussian else 1.0)
    for t in range(x.shape[1]):
        if x[0, t] - leading[-1] > reach or leading[0] - x[0, t] > reach:
            continue
        for i in range(_first_within(leading, x[0, t], reach), len(leading)):
            if leading[i] - x[0, t] > reach:
                break
            weight = 1.0
            distance = u = 0.0
            for axis in range(len(x) - 1, -1, -1):  # u ends as the first axis's
                gap = x[axis, t] - at[axis, i]
                if not gaussian and abs(gap) > bandwidths[axis]:
                    weight = 0.0
                    break
                u = gap / bandwidths[axis]
                weight *= _height(u, factor, taper)
                distance += u * u
            if gaussian:
                if distance >= nearest[i] + _NEGLIGIBLE:
                    continue
                nearest[i] = min(nearest[i], distance)
                weight *= math.exp(-distance / 2)
            if weight == 0:
                continue
            if len(y):
                weight *= y[t]
            for j in range(out.shape[1]):
                out[i, j] += weight
                weight *= u


def at_points(x: Array, y: Array, at: Array, bandwidths: Array, shape: Shape, powers: int) -> Array:
    """[i, j]: the sum of y K(u) u^j about at[i], for x (d, n). The cost is the pairs in reach on the first axis."""
    order = at[:, 0].argsort()
    ordered = np.zeros((len(at), powers))
    _at_points(x, y, np.ascontiguousarray(at[order].T), bandwidths, shape, np.full(len(at), np.inf), ordered)
    sums = np.empty_like(ordered)
    sums[order] = ordered
    return sums


@fused
def _axis_weights(x: Array, points: Array, bandwidth: float, shape: Shape) -> tuple[Array, Array]:
    """The kernel weights of each x on a run of points that holds all within its reach, and where the runs start.

    All runs have one length, and the loops run over x, so that they vectorise.
    """
    factor, taper, gaussian = shape
    reach = bandwidth * (UNDERFLOW if gaussian else 1.0)
    width = 1
    low = 0
    for high in range(len(points)):
        while points[high] - points[low] > 2.000001 * reach:
            low += 1
        width = max(width, high - low + 1)

    firsts = np.empty(len(x), np.int64)
    for t in range(len(x)):
        firsts[t] = min(_first_within(points, x[t], reach), len(points) - width)

    weights = np.zeros((width, len(x)))
    u = np.empty(len(x))
    for k in range(width):
        row = weights[k]
        for t in range(len(x)):
            u[t] = min(abs(x[t] - points[np.uint64(firsts[t] + k)]) / bandwidth, _FAR)
        for coefficient in factor[::-1]:
            for t in range(len(x)):
                row[t] = row[t] * u[t] + coefficient
        for _ in range(taper):
            for t in range(len(x)):
                row[t] *= (1 - u[t]) * (1 + u[t])
        for t in range(len(x)):
            if gaussian:
                row[t] *= math.exp(-u[t] * u[t] / 2)
            else:
                row[t] = row[t] if u[t] <= 1 else 0.0
    return firsts, weights


@fused
def _add_outer(places: Array, offsets: Array, weights: Array, last: Array, out: Array) -> None:
    """Add weights[r, t] last[t] to `out` from places[t] + offsets[r] on, for each observation t and row r."""
    for t in range(len(places)):
        for row in range(len(offsets)):
            first = places[t] + offsets[row]
            product = weights[row, t]
            for k in range(last.shape[1]):
                out[np.uint64(first + k)] += product * last[t, k]


def on_lattice(x: Array, y: Array, axes: list[Array], bandwidths: Array, shape: Shape, touched: int) -> Array:
    """The sum of y K(u) at every combination of the axes' points, flattened, for x (d, n) with d > 1.

    Each observation adds the outer product of its weights on the axes. It touches about `touched` lattice
    points over all axes but the last.
    """
    sums = np.zeros(math.prod(map(len, axes)))
    size = max(_FEWEST, _WEIGHTS // touched)
    for start in range(0, x.shape[1], size):
        block = slice(start, start + size)
        places, weights = _axis_weights(x[0, block], axes[0], bandwidths[0], shape)
        offsets = np.arange(len(weights))
        if len(y):
            weights *= y[block]
        for axis in range(1, len(axes)):
            firsts, own = _axis_weights(x[axis, block], axes[axis], bandwidths[axis], shape)
            places = places * len(axes[axis]) + firsts
            offsets = offsets * len(axes[axis])
            if axis < len(axes) - 1:
                weights = (weights[:, None] * own).reshape(-1, len(places))
                offsets = (offsets[:, None] + np.arange(len(own))).ravel()
        _add_outer(places, offsets, weights, own.T.copy(), sums)
    return sums
