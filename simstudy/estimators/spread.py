"""How spread out data are, and the bandwidth that suits normal data of that spread."""

import math
from functools import cache

import numpy as np

from simstudy.arrays import Array
from simstudy.windows.kernels import Kernel

_ENOUGH = 2**15  # this many observations give a spread to within 1%
_NORMAL_IQR = 1.349  # the interquartile range of the standard normal law
_ROUNDING = 1e-15  # values that differ by less than this share of their size differ by rounding alone


def thinned(points: Array) -> Array:
    """Evenly spaced rows, enough to measure a spread. The stride is odd, so it misses no half of a period."""
    return points[:: len(points) // _ENOUGH | 1]


def spreads(points: Array) -> Array:
    """The smaller of each column's standard deviation and its interquartile range over 1.349.

    Where the quartiles are tied it is the standard deviation, and for a constant column it is 0.
    """
    some = thinned(points)
    if not _varies(some).all():
        some = points
    low, high = np.quantile(some, [0.25, 0.75], axis=0)
    deviation = some.std(axis=0)
    robust = np.minimum(deviation, (high - low) / _NORMAL_IQR)
    spread = np.where(_differ(low, high), robust, deviation)
    return np.where(_varies(some), spread, 0.0)


def _varies(points: Array) -> Array:
    return _differ(points.min(axis=0), points.max(axis=0))


def _differ(low: Array, high: Array) -> Array:
    return high - low > _ROUNDING * np.abs(high)


@cache
def normal_reference(kernel: Kernel, dimension: int) -> float:
    """The c for which h = c n^(-1/(2r+d)) minimises the asymptotic MISE on standard normal data.

    c^(2r+d) = d R(K)^d r!^2 / (2 r mu_r(K)^2 R(D f)), where r is the kernel's order, R is the integral
    of a square, and D f is the sum of the density's r-th derivatives along the axes.
    """
    r = kernel.order
    same_axis = math.factorial(2 * r) / (2 ** (2 * r) * math.factorial(r))
    two_axes = (math.factorial(r) / (2**r * math.factorial(r // 2))) ** 2
    roughness = dimension * (same_axis + (dimension - 1) * two_axes) / (2 * math.sqrt(math.pi)) ** dimension
    variance = dimension * kernel.integral(squared=True) ** dimension
    squared_bias = 2 * r * (kernel.integral(r) / math.factorial(r)) ** 2 * roughness
    return (variance / squared_bias) ** (1 / (2 * r + dimension))
