"""Laws of one variable: the marginal laws of processes, and densities that users give as formulas."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy import special

from simstudy.arrays import Array
from simstudy.errors import require
from simstudy.formula.function import Function
from simstudy.quadrature import graded, panels

Map = Callable[[Array], Array]

ROOT3 = math.sqrt(3)  # the half-width of the uniform law of variance 1
_CELLS = 2**14  # of the table of a formula's distribution function
_GUIDE = 2**17  # equal steps in probability, for each of which a quantile function knows its first cell
_TINY = 1e-300  # stands in for a divisor of 0
_MASS_TOLERANCE = 1e-4  # a density whose constant is typed to four digits passes


@dataclass(frozen=True)
class Law:
    """A density with its distribution function, and its quantile function where that is needed."""

    pdf: Map
    cdf: Map
    quantile: Map | None = None
    kinks: dict[float, float] | None = field(default_factory=dict)  # point: smoothness; None if unknown
    error: float = 0.0  # of `pdf`, where it is computed numerically

    def moved(self, shift: float, scale: float) -> "Law":
        """The law of shift + scale Z."""
        kinks = None
        if self.kinks is not None:
            kinks = {shift + scale * point: smoothness for point, smoothness in self.kinks.items()}
        return Law(
            pdf=lambda x: self.pdf((x - shift) / scale) / scale,
            cdf=lambda x: self.cdf((x - shift) / scale),
            kinks=kinks,
            error=self.error / scale,
        )


NORMAL = Law(pdf=lambda x: np.exp(-x * x / 2) / math.sqrt(2 * math.pi), cdf=special.ndtr)
UNIFORM = Law(
    pdf=lambda x: np.where(np.abs(x) <= ROOT3, 1 / (2 * ROOT3), 0.0),
    cdf=lambda x: np.clip((x / ROOT3 + 1) / 2, 0, 1),
    kinks={-ROOT3: 0.0, ROOT3: 0.0},
)


def mixture(first: Law, second: Law, share: float) -> Law:
    """The law that takes `second` with probability `share`, and otherwise `first`."""
    kinks = None
    if first.kinks is not None and second.kinks is not None:
        kinks = first.kinks | second.kinks
    return Law(
        pdf=lambda x: (1 - share) * first.pdf(x) + share * second.pdf(x),
        cdf=lambda x: (1 - share) * first.cdf(x) + share * second.cdf(x),
        kinks=kinks,
        error=max(first.error, second.error),
    )


def tabulated(grid: Array, density: Array, error: float) -> Law:
    """The law whose density is a cubic spline through a fine table."""
    from scipy.interpolate import CubicSpline

    spline = CubicSpline(grid, density)
    integral = spline.antiderivative()
    return Law(
        pdf=lambda x: np.maximum(spline(np.clip(x, grid[0], grid[-1])), 0),
        cdf=lambda x: np.clip(integral(np.clip(x, grid[0], grid[-1])), 0, 1),
        error=error,
    )


def _quantile_function(function: Function, grid: Array, mass: Array) -> Map:
    """Invert `mass`, the integral of `function` up to each point of `grid`.

    A guide table (Chen and Asau) finds the cell. Linear interpolation within it is followed by one
    Newton step on Simpson's rule.
    """
    heights = function(grid)
    guide = np.maximum(mass.searchsorted(np.linspace(0, mass[-1], _GUIDE + 1)) - 1, 0)

    def quantile(u: Array) -> Array:
        wanted = u * mass[-1]
        cell = guide[(u * _GUIDE).astype(np.intp)]
        later = np.flatnonzero(wanted > mass[cell + 1])
        cell[later] = mass.searchsorted(wanted[later]) - 1

        left = grid[cell]
        right = grid[cell + 1]
        before = mass[cell]
        x = left + (right - left) * (wanted - before) / np.maximum(mass[cell + 1] - before, _TINY)

        height = function(x)
        reached = before + (x - left) * (heights[cell] + 4 * function((left + x) / 2) + height) / 6
        return np.clip(x - (reached - wanted) / np.maximum(height, _TINY), left, right)

    return quantile


def from_formula(text: str, key: str, low: float, high: float) -> Law:
    """The law on [low, high] whose density is proportional to a formula."""
    function = Function(text, key)
    kinks = function.kinks(low, high)
    near_kinks = graded(tuple(kinks or ()), (high - low) / _CELLS)
    grid = np.union1d(np.linspace(low, high, _CELLS + 1), np.clip(near_kinks, low, high))
    function.require_finite(grid)

    nodes, weights = panels(grid, 4)
    values = function(nodes)
    require(values.min() >= 0 and values.max() > 0, key, f"is not a density on [{low:g}, {high:g}].")
    mass = np.append(0, np.cumsum((values * weights).reshape(-1, 4).sum(axis=1)))
    total = mass[-1]

    if kinks is not None:  # at an end the density jumps, unless it has fallen to 0 there
        jumps = np.abs(function(grid[[0, -1]])) > 1e-12 * total
        kinks = dict(zip((low, high), np.where(jumps, 0.0, 1.0).tolist())) | kinks
    return Law(
        pdf=lambda x: np.where((low <= x) & (x <= high), function(np.clip(x, low, high)) / total, 0.0),
        cdf=lambda x: np.interp(x, grid, mass / total),
        quantile=_quantile_function(function, grid, mass),
        kinks=kinks,
    )


def stated(text: str, key: str) -> Law:
    """The law whose density on the whole line is a formula, exactly as given."""
    function = Function(text, key)
    kinks = function.kinks()
    breaks = np.union1d(np.sinh(np.linspace(-20, 20, 8001)), graded(tuple(kinks or ()), 0.01))
    nodes, weights = panels(breaks, 4)
    masses = np.nan_to_num(function(nodes), posinf=0) * weights
    problem = f"integrates to {masses.sum():.5g}, not 1. Normalise it, or give model.support."
    require(masses.min() >= 0 and abs(masses.sum() - 1) < _MASS_TOLERANCE, key, problem)
    return Law(pdf=function, cdf=lambda x: np.interp(x, nodes, masses.cumsum()), kinks=kinks)
