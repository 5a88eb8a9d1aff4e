"""Exact variance of the density estimator at the median of the sticky chain, at any n from 64 up."""

import numpy as np

from simstudy.arrays import Array
from simstudy.processes.sticky import Sticky
from simstudy.quadrature import log_panels, panels
from simstudy.windows.kernels import Kernel

SMALLEST = 64  # below this size, the contour is too wide for z = exp(-w), which has period 2 pi i

_TALBOT_NODES = 24  # more would lose digits to rounding, and fewer to truncation
_BISECTIONS = 60
_LOWEST_LOG = -80.0  # of a window's edge
_ORDER = 12  # of the Gauss rule in log W


def _window_edge(chain: Sticky, reach: float) -> float:
    """The Y at which the observation leaves the window, by bisection on its logarithm."""
    low = _LOWEST_LOG
    high = 0.0
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        if chain.value(np.exp(middle)) < reach:
            low = middle
        else:
            high = middle
    return float(np.exp(high))


def _state_rule(chain: Sticky, n: float, edge: float) -> tuple[Array, Array]:
    """A rule for the hidden W. It breaks at the window's edge, and reaches far below the stays that outlast n."""
    cut = edge ** (1 + chain.q)
    lowest = max(min(cut, n**-chain.size), 1e-60) * 1e-12
    width = 0.4 * min(chain.size, 1)
    inside = log_panels(lowest, cut, width, _ORDER)
    outside = log_panels(cut, 1, width, _ORDER)
    states, weights = np.concatenate([inside, outside], axis=1)
    return states, weights


def _conditional_moments(
    chain: Sticky, kernel: Kernel, bandwidth: float, top: Array, edge: float
) -> tuple[Array, Array]:
    """The mean and variance of K_h(Z), given a hidden state that puts Y uniformly on (0, top)."""
    if not chain.q:
        return kernel(chain.value(top) / bandwidth) / bandwidth, np.zeros(len(top))
    root, weights = panels(np.linspace(0, 1, 5), 16)
    limit = np.minimum(top, edge)[:, None]
    values = kernel(chain.value(limit * root**2) / bandwidth) / bandwidth
    weights = 2 * root * weights * limit / top[:, None]
    mean = (values * weights).sum(axis=1)
    return mean, (values**2 * weights).sum(axis=1) - mean**2


def _talbot(n: float) -> tuple[Array, Array]:
    """The nodes and steps of Talbot's contour, in the fixed form of Abate and Valkó, for a transform's value at n."""
    radius = 0.4 * _TALBOT_NODES / n
    angles = np.pi * np.arange(1, _TALBOT_NODES) / _TALBOT_NODES
    cot = 1 / np.tan(angles)
    nodes = radius * np.append(1, angles * (cot + 1j))
    steps = np.append(0.5, 1 + 1j * (angles + (angles * cot - 1) * cot)) * radius / _TALBOT_NODES
    return nodes, steps


def variance(chain: Sticky, n: float, bandwidth: float, kernel: Kernel) -> float:
    """The variance of the mean of K_h(Z_t) over n steps.

    With s = W^(1/size), R = 1/(1 - z + z s) and g(W) a summand's centred conditional mean, the summands'
    autocovariances have the generating function C(z) = E[g^2 R] + (1 - z) E[g R]^2 / (z E[s R]).
    The variance of their sum is the coefficient of z^n in z (2 C(z) - C(0)) / (1 - z)^2, plus n times the
    mean conditional variance. With z = exp(-w), Talbot's contour extracts that coefficient.
    """
    edge = _window_edge(chain, kernel.reach * bandwidth)
    states, weights = _state_rule(chain, n, edge)
    means, variances = _conditional_moments(chain, kernel, bandwidth, states ** (1 / (1 + chain.q)), edge)
    g = means - weights @ means / weights.sum()
    s = states ** (1 / chain.size)

    contour, steps = _talbot(n)
    z = np.exp(-contour)
    gap = -np.expm1(-contour)  # 1 - z
    resolvent = weights / (gap[:, None] + z[:, None] * s)
    generating = resolvent @ g**2 + gap * (resolvent @ g) ** 2 / (z * (resolvent @ s))
    total = (steps * np.exp(n * contour) * z * (2 * generating - weights @ g**2) / gap**2).sum().real
    return float(total / n**2 + weights @ variances / n)
