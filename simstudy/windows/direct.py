"""Compiled loops that sum point by point, where cells would be inexact or slower.

A kernel's `shape` is (factor, taper, whether it is Gaussian), and an empty y stands for ones.
"""

import math

import numpy as np
from numba import njit

from simstudy.arrays import FUSED, Array

Shape = tuple[Array, int, bool]
UNDERFLOW = 38.7  # standard deviations beyond which a Gaussian weight is 0
_BLOCK = 128


@njit(inline="always")
def _height(u: float, factor: Array, taper: int) -> float:
    value = 0.0
    for k in range(len(factor) - 1, -1, -1):
        value = value * abs(u) + factor[k]
    for _ in range(taper):
        value *= (1 - u) * (1 + u)
    return value


@njit(inline="always")
def _first_within(points: Array, x: float, reach: float) -> int:
    """Bisection without a branch to mispredict."""
    low, size = 0, len(points)
    while size > 1:
        low += size // 2 * (x - points[np.uint64(low + size // 2 - 1)] > reach)
        size -= size // 2
    return low + (x - points[low] > reach)


@njit(**FUSED)
def at_points(x: Array, y: Array, at: Array, bandwidths: Array, shape: Shape, out: Array) -> None:
    """out[i, j] = the sum of y K(u) u^j about at[i]; `at` is sorted by its first column.

    The cost is the number of pairs within reach along the first axis.
    """
    (factor, taper, gaussian), leading, nearest = shape, at[:, 0].copy(), np.full(len(at), np.inf)
    reach = bandwidths[0] * (UNDERFLOW if gaussian else 1)
    for t in range(x.shape[1]):
        if x[0, t] - leading[-1] > reach or leading[0] - x[0, t] > reach:
            continue
        i = _first_within(leading, x[0, t], reach)
        while i < len(at) and leading[i] - x[0, t] <= reach:
            weight, distance, u = 1.0, 0.0, 0.0
            for axis in range(len(x) - 1, -1, -1):
                gap = x[axis, t] - at[i, axis]
                if not gaussian and abs(gap) > bandwidths[axis]:
                    weight = 0.0
                    break
                u = gap / bandwidths[axis]
                weight, distance = weight * _height(u, factor, taper), distance + u * u
            if gaussian:  # points far beyond the nearest one cannot change the sum
                nearest[i] = min(nearest[i], distance)
                weight *= math.exp(-distance / 2) if distance < nearest[i] + 120 else 0.0
            if weight != 0:
                weight *= y[t] if len(y) else 1.0
                for j in range(out.shape[1]):
                    out[i, j] += weight
                    weight *= u
            i += 1


@njit(**FUSED)
def _axis_weights(x: Array, points: Array, bandwidth: float, shape: Shape) -> tuple[Array, Array]:
    """For each x, the first of a run of points that holds all within its reach, and the run's weights.

    All runs have one length, and the loops run over x, so that they vectorise.
    """
    (factor, taper, gaussian), firsts = shape, np.empty(len(x), np.int64)
    reach, width, low = bandwidth * (UNDERFLOW if gaussian else 1), 1, 0
    for high in range(len(points)):
        while points[high] - points[low] > 2.000001 * reach:
            low += 1
        width = max(width, high - low + 1)
    for t in range(len(x)):
        firsts[t] = min(_first_within(points, x[t], reach), len(points) - width)
    weights, u = np.zeros((width, len(x))), np.empty(len(x))
    for k in range(width):
        row = weights[k]
        for t in range(len(x)):
            u[t] = min(abs(x[t] - points[np.uint64(firsts[t] + k)]) / bandwidth, 99.0)
        for coefficient in factor[::-1]:
            for t in range(len(x)):
                row[t] = row[t] * u[t] + coefficient
        for _ in range(taper):
            for t in range(len(x)):
                row[t] *= (1 - u[t]) * (1 + u[t])
        for t in range(len(x)):
            row[t] = row[t] * math.exp(-u[t] * u[t] / 2) if gaussian else row[t] * (u[t] <= 1)
    return firsts, weights


@njit(**FUSED)
def on_lattice(x: Array, y: Array, axes: tuple, bandwidths: Array, shape: Shape, out: Array) -> None:
    """The sum of y K(u) at every combination of the axes' points, flattened into `out`.

    Each observation adds the outer product of its weights on the axes.
    """
    for start in range(0, x.shape[1], _BLOCK):
        stop = min(start + _BLOCK, x.shape[1])
        places, weights = _axis_weights(x[0, start:stop], axes[0], bandwidths[0], shape)
        offsets = np.arange(len(weights))
        if len(y):
            weights *= y[start:stop]
        for axis in range(1, len(axes)):
            firsts, own = _axis_weights(x[axis, start:stop], axes[axis], bandwidths[axis], shape)
            places, offsets = places * len(axes[axis]) + firsts, offsets * len(axes[axis])
            if axis < len(axes) - 1:
                weights = (weights[:, None] * own).reshape(-1, stop - start)
                offsets = (offsets[:, None] + np.arange(len(own))).ravel()
        last = own.T.copy()
        for t in range(stop - start):
            for row in range(len(offsets)):
                first, product = places[t] + offsets[row], weights[row, t]
                for k in range(last.shape[1]):
                    out[np.uint64(first + k)] += product * last[t, k]
