"""Long memory, unit roots, spectra and high-frequency data."""

import numpy as np
from numba import njit
from scipy import fft, linalg, signal, special

from .problem import JOURNAL, MEAN_ABSOLUTE, Field, doubling
from .tools import autoregression, fractional_noise

PROBLEMS = Field()


def autocovariances(x, lags):
    return fft.irfft(np.abs(fft.rfft(x, 2 * len(x))) ** 2)[: lags + 1] / len(x)


@PROBLEMS.add(4 / 5, sizes=doubling(7, 12))
def log_periodogram(n, rng):
    """The memory parameter from m = n^(4/5) frequencies of an AR(1): the variance 1/m, and the bias (m/n)^2."""
    count = round(0.5 * n**0.8)
    powers = np.abs(fft.rfft(autoregression(n, 0.6, rng))[1 : count + 1]) ** 2
    regressor = -2 * np.log(np.sin(np.pi * np.arange(1, count + 1) / n))
    regressor -= regressor.mean()
    return (regressor @ np.log(powers) / (regressor @ regressor)) ** 2


@PROBLEMS.add(0.65, sizes=doubling(7, 12), replications=300, constant=1 / 4)
def local_whittle(n, rng):
    """The local Whittle estimate from m = n^0.65 frequencies has the variance 1/(4m); two Newton steps find it."""
    count = round(n**0.65)
    powers = np.abs(fft.rfft(fractional_noise(n, 0.75, rng))[1 : count + 1]) ** 2
    logs = np.log(np.arange(1, count + 1))
    logs -= logs.mean()
    memory = -(logs @ np.log(powers)) / (2 * logs @ logs)
    for _ in range(2):
        weights = special.softmax(np.log(powers) + 2 * memory * logs)
        memory = np.clip(memory - weights @ logs / (2 * (weights @ logs**2 - (weights @ logs) ** 2)), -0.5, 1)
    return (memory - 0.25) ** 2


@PROBLEMS.add(0.34, sizes=doubling(6, 12), replications=400)
def long_memory_autocorrelation(n, rng):
    """The first autocorrelation of centred fractional noise with H = 0.83: a Rosenblatt limit at n^(2H - 2)."""
    x = fractional_noise(n, 0.83, rng)
    x -= x.mean()
    return abs(x[1:] @ x[:-1] / (x @ x) - (2**0.66 - 1))


@PROBLEMS.add(1, sizes=(25, 50, 100, 200, 400, 800, 1600), replications=1000)
def cointegration(n, rng):
    """Least squares between cointegrated series, with an endogenous and persistent error, is superconsistent."""
    shocks = rng.standard_normal((2, n))
    x = np.cumsum(shocks[0])
    error = signal.lfilter([1], [1, -0.85], 0.7 * shocks[0] + 0.7 * shocks[1])
    x -= x.mean()
    return abs(x @ error / (x @ x))


@PROBLEMS.add(0.85, replications=600, constant=MEAN_ABSOLUTE * np.sqrt(2))
def mildly_integrated(n, rng):
    """An autoregression with the root 1 - 1/k, k = n^0.7, and a fitted mean: sqrt(nk) times the error is N(0, 2)."""
    root = 1 - n**-0.7
    y = autoregression(n + 1, root, rng)
    lagged = y[:-1] - y[:-1].mean()
    return abs(lagged @ y[1:] / (lagged @ lagged) - root)


@PROBLEMS.add(4 / 5, sizes=JOURNAL, replications=400)
def plug_in_long_run_variance(n, rng):
    """A Tukey-Hanning window with Andrews's AR(1) plug-in lag, of order n^(1/5), for an AR(1) with the root 0.85."""
    x = autoregression(n, 0.85, rng)
    covariances = autocovariances(x - x.mean(), n - 1)
    rho = min(covariances[1] / covariances[0], 0.97)
    span = 1.7462 * (4 * rho**2 / (1 - rho) ** 4 * n) ** 0.2
    lags = np.arange(1, min(int(span), n - 1) + 1)
    return ((covariances[0] + covariances[lags] @ (1 + np.cos(np.pi * lags / span))) * 0.15**2 - 1) ** 2


@PROBLEMS.add(1, log=1, replications=300, constant=2)
def autoregressive_sieve(n, rng):
    """Yule-Walker of order p = 2 log n for an MA(1) with the root 0.7: the excess prediction error is p/n."""
    order = round(2 * np.log(n))
    shocks = rng.standard_normal(n + 1)
    covariances = autocovariances(shocks[1:] + 0.7 * shocks[:-1], order)
    whitening = np.r_[1, -linalg.solve_toeplitz(covariances[:-1], covariances[1:])]
    return np.sum(np.convolve(whitening, [1, 0.7]) ** 2) - 1


@PROBLEMS.add(1 / 5, replications=800, quantile=0.5)
def nonparametric_cointegration(n, rng):
    """A window of h = n^(-1/10) on a random walk is visited sqrt(n) h times: the error is n^(-1/5), in median."""
    x = np.cumsum(rng.standard_normal(n))
    near = x[np.abs(x) < 1.5 * n**-0.1]
    return abs(np.mean(np.cos(near) + 0.5 * rng.standard_normal(len(near))) - 1) if len(near) else 1.0


@PROBLEMS.add(1 / 3, sizes=(78, 195, 390, 780, 2340, 4680), constant=8 * 0.05**4 / 0.15**2 + 4 * 0.15 / 3)
def two_scales_volatility(n, rng):
    """Two-scales realised variance under noise of sd s, at K = c n^(2/3): the variance is 8 s^4 n/K^2 + 4K/(3n)."""
    prices = np.cumsum(rng.standard_normal(n + 1)) / np.sqrt(n) + 0.05 * rng.standard_normal(n + 1)
    lag = round(0.15 * n ** (2 / 3))
    slow = np.sum((prices[lag:] - prices[:-lag]) ** 2) / lag
    return (slow - (n - lag + 1) / (lag * n) * np.sum(np.diff(prices) ** 2) - 1) ** 2


@njit
def _arch_mean_square(shocks):
    square, total = 1.0, 0.0
    for time, shock in enumerate(shocks):
        square = (0.3 + 0.7 * square) * shock**2
        total += square * (time >= 100)
    return total / (len(shocks) - 100)


@PROBLEMS.add(1 - 1 / 1.5861, replications=1000, quantile=0.5)
def arch_variance(n, rng):
    """The squares of an ARCH(1) have the tail index k = 1.5861 that solves E(0.7 Z^2)^k = 1: a stable limit."""
    return abs(_arch_mean_square(rng.standard_normal(n + 100)) - 1)


@PROBLEMS.add(2 / 3, replications=800, constant=2 / 2 + (2 / 2) ** 2)
def diffusion_drift(n, rng):
    """Euler's likelihood for an Ornstein-Uhlenbeck rate 1, at steps d = 2 n^(-1/3): variance 2/(nd), and bias d/2."""
    step = 2 * n ** (-1 / 3)
    x = autoregression(n + 1, np.exp(-step), rng)
    return (-(x[:-1] @ np.diff(x)) / (step * x[:-1] @ x[:-1]) - 1) ** 2


@PROBLEMS.add(4 / 5, replications=800)
def locally_stationary(n, rng):
    """A time-varying AR(1) coefficient at its peak, from a window of n^(4/5) observations."""
    half = round(0.4 * n**0.8)
    roots = 0.8 * np.cos(2 * np.pi * np.arange(-half - 30, half + 1) / n)
    y = linalg.solve_banded((1, 0), [np.ones(len(roots)), -roots], rng.standard_normal(len(roots)))[30:]
    return (y[1:] @ y[:-1] / (y[:-1] @ y[:-1]) - 0.8) ** 2
