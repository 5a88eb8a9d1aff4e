"""The processes' compiled loops. Every random number comes from the caller's numpy Generator."""

import math

import numpy as np
from numba import njit
from numpy.random import Generator

from simstudy.arrays import FUSED, VECTORISED, Array

_LAYERS = 256
_TAIL = 3.6541528853610088  # where the base layer ends, for 256 layers of equal area


def _ziggurat() -> tuple[Array, Array]:
    """Right ends and heights of equal-area layers under exp(-x^2/2), from the base up."""
    height = math.exp(-(_TAIL**2) / 2)
    area = _TAIL * height + math.sqrt(math.pi / 2) * math.erfc(_TAIL / math.sqrt(2))
    ends = [area / height, _TAIL]
    while len(ends) < _LAYERS:
        height += area / ends[-1]
        ends.append(math.sqrt(-2 * math.log(height)))
    widths = np.array([*ends, 0.0])
    return widths, np.exp(-(widths**2) / 2)


_WIDTHS, _HEIGHTS = _ziggurat()


@njit(**FUSED)
def gaussian_ar1(rng: Generator, out: Array, rho: float, sd: float) -> None:
    """Fill each row with a stationary Gaussian AR(1) path; rho = 0 gives independent normals.

    The normals come from a ziggurat that takes its layer, sign and position from one uniform. Its
    common path has no unpredictable branch, which makes it about twice as fast as numpy's.
    """
    for row in out:
        value, scale, step = 0.0, sd, sd * math.sqrt((1 - rho) * (1 + rho))
        for t in range(len(row)):
            while True:
                u = rng.random() * _LAYERS
                whole = np.int64(u)
                layer = np.uint64(whole)
                x = (2 * (u - whole) - 1) * _WIDTHS[layer]
                above = layer + np.uint64(1)
                if abs(x) < _WIDTHS[above]:
                    break
                if whole == 0:
                    while True:
                        excess = -math.log(1 - rng.random()) / _TAIL
                        if excess * excess < -2 * math.log(1 - rng.random()):
                            break
                    x = math.copysign(_TAIL + excess, x)
                    break
                if _HEIGHTS[layer] + rng.random() * (_HEIGHTS[above] - _HEIGHTS[layer]) < math.exp(
                    -x * x / 2
                ):
                    break
            value = rho * value + scale * x
            scale = step
            row[t] = value


def normals(rng: Generator, count: int, n: int, rho: float = 0.0, sd: float = 1.0) -> Array:
    out = np.empty((count, n))
    gaussian_ar1(rng, out, float(rho), float(sd))
    return out


@njit(**FUSED)
def arma_filter(series: Array, states: Array, ar: Array, ma: Array) -> None:
    """Turn each row of innovations into an ARMA path, in place, continuing from its row of `states`."""
    last = len(ar) - 1
    for i in range(len(series)):
        row, state = series[i], states[i]
        for t in range(len(row)):
            shock, previous = row[t], state[0]
            for k in range(last):
                state[k] = ar[k] * previous + state[k + 1] + ma[k] * shock
            state[last] = ar[last] * previous + ma[last] * shock
            row[t] = state[0]


@njit(**VECTORISED)
def arch_filter(series: Array, decays: Array, weights: Array, volatility: bool) -> None:
    """Turn each row of innovations into an ARCH path of variance 1, or into its volatility, in place.

    The coefficient of lag j is sum(weights * decays^(j-1)). Squares before the start count at their mean.
    """
    for row in series:
        memory = np.zeros(len(decays))
        excess = 0.0
        for t in range(len(row)):
            variance = 1.0
            for k in range(len(decays)):
                memory[k] = decays[k] * memory[k] + weights[k] * excess
                variance += memory[k]
            shock = row[t]
            excess = variance * shock * shock - 1
            row[t] = math.sqrt(variance) * (1.0 if volatility else shock)


@njit(**FUSED)
def sticky_states(rng: Generator, out: Array, size: float, power: float) -> None:
    """Fill each row with the sticky chain's hidden state, as S W^power with its sign S."""
    for row in out:
        rate, state = 1.0, 0.0
        for t in range(len(row)):
            if rng.random() < rate:
                signed = 2 * rng.random() - 1 + 2.0**-53
                log_w = math.log(abs(signed)) * (size / (size + 1) if t else 1.0)
                rate, state = math.exp(log_w / size), math.copysign(math.exp(log_w * power), signed)
            row[t] = state
