"""Composite Gauss-Legendre rules."""

from functools import cache

import numpy as np
from numpy.polynomial.legendre import leggauss

from simstudy.arrays import Array

_rule = cache(leggauss)


def panels(breaks: Array, order: int) -> tuple[Array, Array]:
    """Nodes and weights with `order` nodes between each pair of successive `breaks`."""
    nodes, weights = _rule(order)
    half = np.diff(breaks)[:, None] / 2
    return (breaks[:-1, None] + half * (1 + nodes)).ravel(), (half * weights).ravel()


def log_panels(low: float, high: float, width: float = 1.0, order: int = 10) -> tuple[Array, Array]:
    """A rule on [low, high] for integrands that are smooth in log x, on panels `width` long in log x."""
    count = max(1, int(np.ceil(np.log(high / low) / width)))
    logs, weights = panels(np.linspace(np.log(low), np.log(high), count + 1), order)
    return np.exp(logs), weights * np.exp(logs)


def graded(points: tuple[float, ...], scale: float) -> Array:
    """Breaks that close in on each of `points`, so that a rule stays accurate across a kink."""
    steps = scale * 0.25 ** np.arange(10)
    return np.add.outer(points, np.concatenate([-steps, [0.0], steps])).ravel()
