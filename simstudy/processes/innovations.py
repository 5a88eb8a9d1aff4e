"""The laws of mean 0 and variance 1 that drive processes, and the laws of their weighted sums."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import special

from simstudy.arrays import Array
from simstudy.errors import require_between, require_option, require_used
from simstudy.processes.laws import NORMAL, ROOT3, UNIFORM, Law, Map, tabulated
from simstudy.processes.normals import normals

_STUDENT_NAMES = ("t", "student_t")
_USUAL_DF = 5.0
_POINTS = 2**15  # of the table of a weighted sum's density
_SPAN = 128.0  # its width, in standard deviations
_NEGLIGIBLE = 1e-18  # a characteristic function this small adds nothing to the density


@dataclass(frozen=True)
class Innovation:
    """A law of mean 0 and variance 1 that drives a process."""

    law: Law
    draw: Callable[[Generator, int, int], Array]  # (rng, count, n) -> an array (count, n)
    characteristic: Map
    kurtosis: float
    moments: float = math.inf  # every lower order is finite


def _student(df: float) -> Innovation:
    scale = math.sqrt(1 - 2 / df)
    norm = math.sqrt(df) * special.beta(0.5, df / 2)
    unscaled = Law(
        pdf=lambda x: (1 + x * x / df) ** (-(df + 1) / 2) / norm,
        cdf=lambda x: special.stdtr(df, x),
    )

    def characteristic(t: Array) -> Array:
        """2 (u/2)^(df/2) K_(df/2)(u) / Gamma(df/2), with u = |t| sqrt(df - 2) and the Bessel function K."""
        u = np.abs(t) * math.sqrt(df - 2)
        with np.errstate(all="ignore"):
            log = np.log(2 * special.kve(df / 2, u)) - u + df / 2 * np.log(u / 2) - special.gammaln(df / 2)
        return np.where(np.isfinite(log), np.exp(log), np.exp(-t * t / 2))  # overflow only near t = 0

    return Innovation(
        law=unscaled.moved(0, scale),
        draw=lambda rng, count, n: scale * rng.standard_t(df, (count, n)),
        characteristic=characteristic,
        kurtosis=3 + 6 / (df - 4) if df > 4 else math.inf,
        moments=df,
    )


_INNOVATIONS = {
    "normal": Innovation(law=NORMAL, draw=normals, characteristic=lambda t: np.exp(-t * t / 2), kurtosis=3),
    "uniform": Innovation(
        law=UNIFORM,
        draw=lambda rng, count, n: rng.uniform(-ROOT3, ROOT3, (count, n)),
        characteristic=lambda t: np.sinc(ROOT3 * t / math.pi),
        kurtosis=1.8,
    ),
    "exponential": Innovation(
        law=Law(
            pdf=lambda x: np.where(x >= -1, np.exp(-np.abs(x + 1)), 0.0),
            cdf=lambda x: -np.expm1(-np.maximum(x + 1, 0)),
            kinks={-1.0: 0.0},
        ),
        draw=lambda rng, count, n: rng.standard_exponential((count, n)) - 1,
        characteristic=lambda t: np.exp(-1j * t) / (1 - 1j * t),
        kurtosis=9,
    ),
}


def innovation_law(name: str, df: float | None) -> Innovation:
    """The innovations of this name. Only Student's t has degrees of freedom."""
    require_option("innovation", name, [*_INNOVATIONS, *_STUDENT_NAMES])
    if name not in _STUDENT_NAMES:
        require_used(df is None, "df", f"has no effect on {name} innovations. Set innovation=t, or leave df out.")
        return _INNOVATIONS[name]
    if df is None:
        return _student(_USUAL_DF)
    require_between("df", df, 2, 200, "(]")
    return _student(df)


def weighted_sum(innovation: Innovation, weights: Array, counts: Array, rest: float = 0.0) -> Law:
    """The law of a sum of innovations, `counts` of them with each weight, and a normal of variance `rest`.

    It inverts the characteristic function. The stated error is the change on halving the frequency range.
    """
    frequencies = 2 * np.pi / _SPAN * np.arange(_POINTS // 2 + 1)
    transform = np.exp(-rest * frequencies**2 / 2).astype(complex)
    for weight, count in zip(weights, counts):
        alive = np.abs(transform) > _NEGLIGIBLE
        transform[alive] *= innovation.characteristic(weight * frequencies[alive]) ** int(count)

    def inverted(values: Array) -> Array:
        return np.fft.fftshift(np.fft.irfft(values.conj(), _POINTS)) * _POINTS / _SPAN

    density = inverted(transform)
    truncation = np.abs(density - inverted(transform[: _POINTS // 4])).max()
    wrapped_tails = abs(density[0])
    grid = (np.arange(_POINTS) - _POINTS // 2) * _SPAN / _POINTS
    return tabulated(grid, density, float(truncation + wrapped_tails))
