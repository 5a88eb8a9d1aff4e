"""Laws of one variable: innovations, and the marginal laws of processes."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator
from scipy import special

from simstudy.arrays import Array
from simstudy.errors import require, require_between, require_option
from simstudy.formula.function import Function
from simstudy.processes.loops import normals
from simstudy.quadrature import graded, panels

Map = Callable[[Array], Array]
_ROOT3 = math.sqrt(3)
_GUIDE = 2**17  # equal steps in probability, for each of which a quantile function knows its first cell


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
        return Law(
            lambda x: self.pdf((x - shift) / scale) / scale,
            lambda x: self.cdf((x - shift) / scale),
            kinks=self.kinks and {shift + scale * point: s for point, s in self.kinks.items()},
            error=self.error / scale,
        )


def mixture(first: Law, second: Law, share: float) -> Law:
    """The law that takes `second` with probability `share`, and otherwise `first`."""
    return Law(
        lambda x: (1 - share) * first.pdf(x) + share * second.pdf(x),
        lambda x: (1 - share) * first.cdf(x) + share * second.cdf(x),
        kinks=None if first.kinks is None or second.kinks is None else first.kinks | second.kinks,
        error=max(first.error, second.error),
    )


def tabulated(grid: Array, density: Array, error: float) -> Law:
    """The law whose density is a cubic spline through a fine table."""
    from scipy.interpolate import CubicSpline

    spline = CubicSpline(grid, density)
    integral, ends = spline.antiderivative(), (grid[0], grid[-1])
    return Law(
        lambda x: np.maximum(spline(np.clip(x, *ends)), 0),
        lambda x: np.clip(integral(np.clip(x, *ends)), 0, 1),
        error=error,
    )


def from_formula(text: str, key: str, low: float, high: float) -> Law:
    """The law on [low, high] whose density is proportional to a formula."""
    function, width = Function(text, key), (high - low) / 2**14
    kinks = function.kinks(low, high)
    grid = np.union1d(np.linspace(low, high, 2**14 + 1), np.clip(graded(tuple(kinks or ()), width), low, high))
    nodes, weights = panels(grid, 4)
    function.require_finite(grid)
    values = function(nodes)
    require(values.min() >= 0 and values.max() > 0, key, f"is not a density on [{low:g}, {high:g}].")
    mass = np.append(0, np.cumsum((values * weights).reshape(-1, 4).sum(axis=1)))
    total = mass[-1]
    guide = np.maximum(mass.searchsorted(np.linspace(0, total, _GUIDE + 1)) - 1, 0)

    def pdf(x: Array) -> Array:
        return np.where((low <= x) & (x <= high), function(np.clip(x, low, high)) / total, 0.0)

    def quantile(u: Array) -> Array:
        """Interpolate the table, then take one Newton step on Simpson's rule within the cell."""
        cell = guide[(u * _GUIDE).astype(np.intp)]
        later = np.flatnonzero(u * total > mass[cell + 1])
        cell[later] = mass.searchsorted(u[later] * total) - 1
        left, right = grid[cell], grid[cell + 1]
        x = left + (right - left) * (u * total - mass[cell]) / np.maximum(mass[cell + 1] - mass[cell], 1e-300)
        height = function(x)
        reached = mass[cell] + (x - left) * (ends[cell] + 4 * function((left + x) / 2) + height) / 6
        return np.clip(x - (reached - u * total) / np.maximum(height, 1e-300), left, right)

    ends = function(grid)
    edges = {end: 0.0 if abs(value) > 1e-12 * total else 1.0 for end, value in ((low, ends[0]), (high, ends[-1]))}
    return Law(pdf, lambda x: np.interp(x, grid, mass / total), quantile, None if kinks is None else edges | kinks)


def stated(text: str, key: str) -> Law:
    """The law whose density on the whole line is a formula, exactly as given."""
    function = Function(text, key)
    kinks = function.kinks()
    breaks = np.union1d(np.sinh(np.linspace(-20, 20, 8001)), graded(tuple(kinks or ()), 0.01))
    nodes, weights = panels(breaks, 4)
    masses = np.nan_to_num(function(nodes), posinf=0) * weights
    problem = f"integrates to {masses.sum():.5g}, not 1. Normalise it, or give model.support."
    require(masses.min() >= 0 and abs(masses.sum() - 1) < 1e-4, key, problem)
    return Law(function, lambda x: np.interp(x, nodes, masses.cumsum()), kinks=kinks)


NORMAL = Law(lambda x: np.exp(-x * x / 2) / math.sqrt(2 * math.pi), special.ndtr)
UNIFORM = Law(
    lambda x: (np.abs(x) <= _ROOT3) / (2 * _ROOT3),
    lambda x: np.clip((x / _ROOT3 + 1) / 2, 0, 1),
    kinks={-_ROOT3: 0.0, _ROOT3: 0.0},
)
_EXPONENTIAL = Law(
    lambda x: np.exp(-np.abs(x + 1)) * (x >= -1), lambda x: -np.expm1(-np.maximum(x + 1, 0)), kinks={-1.0: 0.0}
)


@dataclass(frozen=True)
class Innovation:
    """A law of mean 0 and variance 1 that drives a process."""

    law: Law
    draw: Callable[[Generator, int, int], Array]
    characteristic: Map
    kurtosis: float
    moments: float = math.inf  # every lower order is finite


def _student(df: float) -> Innovation:
    scale = math.sqrt(1 - 2 / df)

    def characteristic(t: Array) -> Array:
        u = np.abs(t) * math.sqrt(df - 2)
        with np.errstate(all="ignore"):
            log = np.log(2 * special.kve(df / 2, u)) - u + df / 2 * np.log(u / 2) - special.gammaln(df / 2)
        return np.where(np.isfinite(log), np.exp(log), np.exp(-t * t / 2))  # overflow only near t = 0

    norm = math.sqrt(df) * special.beta(0.5, df / 2)
    law = Law(lambda x: (1 + x * x / df) ** (-(df + 1) / 2) / norm, lambda x: special.stdtr(df, x))
    return Innovation(
        law.moved(0, scale),
        lambda rng, count, n: scale * rng.standard_t(df, (count, n)),
        characteristic,
        kurtosis=3 + 6 / (df - 4) if df > 4 else math.inf,
        moments=df,
    )


_INNOVATIONS = {
    "normal": Innovation(NORMAL, normals, lambda t: np.exp(-t * t / 2), kurtosis=3),
    "uniform": Innovation(
        UNIFORM,
        lambda rng, count, n: rng.uniform(-_ROOT3, _ROOT3, (count, n)),
        lambda t: np.sinc(_ROOT3 * t / math.pi),
        kurtosis=1.8,
    ),
    "exponential": Innovation(
        _EXPONENTIAL,
        lambda rng, count, n: rng.standard_exponential((count, n)) - 1,
        lambda t: np.exp(-1j * t) / (1 - 1j * t),
        kurtosis=9,
    ),
}


def innovation_law(name: str, df: float) -> Innovation:
    require_option("innovation", name, [*_INNOVATIONS, "t", "student_t"])
    require_between("df", df, 2, 200, "(]")
    return _INNOVATIONS.get(name) or _student(df)


def weighted_sum(innovation: Innovation, weights: Array, counts: Array, rest: float = 0.0) -> Law:
    """The law of a sum of innovations, `counts` of them with each weight, and a normal of variance `rest`.

    It inverts the characteristic function. The stated error is the change on halving the frequency range.
    """
    points, span = 2**15, 128.0
    frequencies = 2 * np.pi / span * np.arange(points // 2 + 1)
    transform = np.exp(-rest * frequencies**2 / 2).astype(complex)
    for weight, count in zip(weights, counts):
        alive = np.abs(transform) > 1e-18
        transform[alive] *= innovation.characteristic(weight * frequencies[alive]) ** int(count)
    full, half = (
        np.fft.fftshift(np.fft.irfft(transform[:cut].conj(), points)) * points / span for cut in (None, points // 4)
    )
    grid = (np.arange(points) - points // 2) * span / points
    return tabulated(grid, full, float(np.abs(full - half).max() + abs(full[0])))
