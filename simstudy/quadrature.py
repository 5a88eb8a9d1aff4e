"""Composite Gauss-Legendre rules."""

import math
from functools import cache

import numpy as np
from numpy.polynomial.legendre import leggauss

from simstudy.arrays import Array

_rule = cache(leggauss)
_GRADES = 10  # panels on each side of a kink, each a quarter of the last; the smallest is 4e-6 of the first


def panels(breaks: Array, order: int) -> tuple[Array, Array]:
    """Nodes and weights with `order` nodes between each pair of successive `breaks`."""
    unit_nodes, unit_weights = _rule(order)
    half = np.diff(breaks)[:, None] / 2
    nodes = breaks[:-1, None] + half * (1 + unit_nodes)
    return nodes.ravel(), (half * unit_weights).ravel()


def log_panels(low: float, high: float, width: float = 1.0, order: int = 10) -> tuple[Array, Array]:
    """A rule on [low, high] for integrands that are smooth in log x, on panels `width` long in log x."""
    count = max(1, math.ceil(np.log(high / low) / width))
    logs, weights = panels(np.linspace(np.log(low), np.log(high), count + 1), order)
    nodes = np.exp(logs)
    return nodes, weights * nodes


def graded(points: tuple[float, ...], scale: float) -> Array:
    """Breaks that close in on each of `points` from `scale` away, so that a rule stays accurate across a kink."""
    steps = scale * 0.25 ** np.arange(_GRADES)
    return np.add.outer(points, np.concatenate([-steps, [0.0], steps])).ravel()
