"""Smoothing with tuned parameters, inverse problems and functional data."""

from functools import cache

import numpy as np
from scipy import linalg, special

from .problem import FIVE, JOURNAL, Field, doubling
from .tools import midpoints

PROBLEMS = Field()
EDGES = np.linspace(-8, 8, 1025)
STEP = EDGES[1] - EDGES[0]
CENTRES = EDGES[1:] - STEP / 2
FREQUENCIES = 2 * np.pi * np.fft.rfftfreq(len(CENTRES), STEP)
BIMODAL = np.diff(special.ndtr(2 * (EDGES - 1)) + special.ndtr(2 * (EDGES + 1))) / 2
GUMBEL = np.diff(np.exp(-np.exp(-EDGES)))
NODES, WEIGHTS = special.roots_sh_legendre(12)


def smoothed(shares, h):
    """The Gaussian kernel estimate from a sample's shares in the fine bins."""
    return np.fft.irfft(np.fft.rfft(shares) * np.exp(-((FREQUENCIES * h) ** 2) / 2)) / STEP


def characteristic(sample, frequencies):
    """The empirical characteristic function, with the sample rounded to 1/16 and the rounding's factor undone."""
    cells = np.rint(16 * sample).astype(int)
    counts = np.bincount(cells - cells.min())
    phases = np.outer(frequencies, np.arange(cells.min(), cells.max() + 1) / 16)
    return np.exp(1j * phases) @ counts / len(sample) / np.sinc(frequencies / (32 * np.pi))


@PROBLEMS.add(4 / 5, sizes=JOURNAL, replications=300, largest=10**7)
def reference_bandwidth_bimodal(n, rng):
    """The normal reference bandwidth oversmooths two modes, but is of order n^(-1/5), so the ISE is n^(-4/5)."""
    shares = rng.multinomial(n, BIMODAL) / n
    spread = np.sqrt(shares @ CENTRES**2 - (shares @ CENTRES) ** 2)
    return STEP * np.sum((smoothed(shares, 1.06 * spread * n**-0.2) - BIMODAL / STEP) ** 2)


@cache
def _spline_shrinkage(count):
    return 1 / (1 + (np.arange(1, count + 1) / np.geomspace(1, count / 4, 40)[:, None]) ** 4)


@PROBLEMS.add(2.6 / 3.6, replications=300, largest=10**6)
def spline_by_mallows(n, rng):
    """A periodic spline tuned by Cp, for coefficients k^-1.8: the oracle's K/n + K^-2.6, up to a smaller term."""
    truth = np.arange(1, 401) ** -1.8
    seen = truth + rng.standard_normal(400) / np.sqrt(n)
    shrinkage = _spline_shrinkage(400)
    chosen = shrinkage[np.argmin((1 - shrinkage) ** 2 @ seen**2 + 2 * shrinkage.sum(axis=1) / n)]
    return np.sum((chosen * seen - truth) ** 2) + special.zeta(3.6, 401)


@PROBLEMS.add(0.7 / 2.4, log=0.7 / 2.4)
def lepski_cusp(n, rng):
    """Lepski's window at the cusp of 3 |x|^0.7 stops where the bias h^0.7 meets sqrt(log(n)/(nh))."""
    y = 3 * midpoints(n) ** 0.7 + rng.standard_normal(n)
    counts = np.unique(np.geomspace(2, n, 40).astype(int))
    means = np.cumsum(y)[counts - 1] / counts
    margin = np.sqrt(np.log(n) / counts)
    agrees = np.maximum.accumulate(means - margin) <= np.minimum.accumulate(means + margin)
    return abs(means[agrees][-1])


@PROBLEMS.add(3 / 8, replications=300, largest=10**7, constant=(1.5**5 / 80 + 1.5**-3 / 3) / np.pi)
def laplace_deconvolution(n, rng):
    """A Gamma(2) density under Laplace noise, cut off at the frequency T = n^(1/8): the ISE is T^5/n + T^-3."""
    cutoff = 1.5 * n ** (1 / 8)
    t = cutoff * NODES
    estimate = characteristic(rng.gamma(2, size=n) + rng.laplace(0, 0.5, n), t) * (1 + t**2 / 4)
    beyond = (np.arctan(1 / cutoff) - cutoff / (1 + cutoff**2)) / 2
    return (cutoff * WEIGHTS @ np.abs(estimate - (1 - 1j * t) ** -2) ** 2 + beyond) / np.pi


@PROBLEMS.add(1 / 1.36, log=-1 / 2, constant=(1 + 1 / 0.36) * np.sqrt(1.36) / (2 * np.pi), replications=400)
def supersmooth_deconvolution(n, rng):
    """A normal density under noise of variance v = 0.36: exp(v T^2)/(nT) + exp(-T^2)/T, at T^2 = log(n)/(1 + v)."""
    cutoff = np.sqrt(np.log(n) / 1.36)
    t = cutoff * NODES
    estimate = characteristic(rng.normal(0, np.sqrt(1.36), n), t) * np.exp(0.18 * t**2)
    beyond = np.sqrt(np.pi) / 2 * special.erfc(cutoff)
    return (cutoff * WEIGHTS @ np.abs(estimate - np.exp(-(t**2) / 2)) ** 2 + beyond) / np.pi


@PROBLEMS.add(2 / 7, largest=10**6)
def kernel_mode(n, rng):
    """The mode of a kernel estimate of the Gumbel density, at h = n^(-1/7): bias h^2, and variance 1/(n h^3)."""
    counts = rng.multinomial(n, np.r_[GUMBEL, 1 - GUMBEL.sum()])[:-1]
    return abs(CENTRES[np.argmax(smoothed(counts / n, 0.9 * n ** (-1 / 7)))])


@PROBLEMS.add(8 / 9, replications=1000, constant=2 + (0.5**2 / 0.4) ** 2)
def rough_quadratic_functional(n, rng):
    """The squared norm of coefficients k^-0.7/2, from the first K = n^(10/9): K/n^2 + K^-0.8, beside 1/n."""
    kept = round(n ** (10 / 9))
    whole, beyond = 0.25 * special.zeta(1.4, [1, kept + 1])
    return ((rng.noncentral_chisquare(kept, n * (whole - beyond)) - kept) / n - whole) ** 2


@PROBLEMS.add(3 / 4, replications=300, constant=0.25 / (4 * 0.5) + 0.5**3 / 2)
def kernel_ridge_boundary(n, rng):
    """Ridge with the kernel min(s, t), for f(x) = x: the variance 1/(n sqrt(l)) meets a boundary layer of l^(3/2)."""
    x = np.arange(1, n + 1) / n
    stiffness = 0.25 / np.sqrt(n) * n**2
    bands = np.outer([-stiffness, 1 + 2 * stiffness], np.ones(n))
    bands[1, -1] -= stiffness
    return np.mean((linalg.solveh_banded(bands, x + 0.5 * rng.standard_normal(n)) - x) ** 2)


@PROBLEMS.add(1 / 2, sizes=JOURNAL, replications=200, largest=10**6)
def functional_regression(n, rng):
    """Principal components regression, with eigenvalues and slopes j^-2, on m = n^(1/6) components: m^3/n + m^-3."""
    index = np.arange(1, 31)
    root = np.tril(rng.standard_normal((30, 30)), -1) + np.diag(np.sqrt(rng.chisquare(n + 1 - index)))
    root /= index[:, None]  # the Cholesky factor of the scores' Wishart matrix
    slope = 2.0 / index**2
    values, vectors = np.linalg.eigh(root @ root.T)
    products = root @ (root.T @ slope + 0.5 * rng.standard_normal(30))
    kept = round(1.5 * n ** (1 / 6))
    estimate = vectors[:, -kept:] @ (vectors[:, -kept:].T @ products / values[-kept:])
    return np.sum((estimate - slope) ** 2) + 4 * special.zeta(4, 31)


@PROBLEMS.add(1, sizes=(25, 50, 100, 200, 400, 800), replications=400, constant=0.5, largest=10**5)
def dense_functional_mean(n, rng):
    """The mean of n Brownian curves seen with noise at sqrt(n) points: the curves' own variance 1/(2n) leads."""
    points = 2 * round(np.sqrt(n))
    time = np.arange(1, points + 1) / points
    signal = np.cumsum(rng.standard_normal(points)) / np.sqrt(points * n) + np.cos(np.pi * time)
    seen = signal + rng.standard_normal(points) / np.sqrt(n)
    weights = np.exp(-0.5 * ((time[:, None] - time) / (0.3 * n ** (-1 / 3))) ** 2)
    return np.mean((weights @ seen / weights.sum(axis=1) - np.cos(np.pi * time)) ** 2)


@PROBLEMS.add(1 / 2, sizes=FIVE, replications=400, largest=10**9)
def instrumental_series(n, rng):
    """Series instrumental regression, with singular values 1/k estimated too, on K = n^(1/6) terms: K^3/n + K^-3."""
    kept = round(1.3 * n ** (1 / 6))
    index = np.arange(1, kept + 1)
    operator = np.diag(1 / index) + 0.5 * rng.standard_normal((kept, kept)) / np.sqrt(n)
    error = np.linalg.solve(operator, 0.5 * rng.standard_normal(kept) / np.sqrt(n))
    return min(error @ error, 4) + special.zeta(4, kept + 1)


@PROBLEMS.add(2 / 3, log=2 / 3, sizes=doubling(7, 12), replications=300)
def hard_thresholded_decay(n, rng):
    """Hard thresholding of coefficients k^(-3/2) at t = sqrt(2 log(n)/n) loses those below t, whose sum is t^(4/3)."""
    truth = 3 * np.arange(1, n + 1) ** -1.5
    seen = truth + rng.standard_normal(n) / np.sqrt(n)
    return np.sum((seen * (seen**2 > 2 * np.log(n) / n) - truth) ** 2)
