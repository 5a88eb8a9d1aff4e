"""Markov chain, sequential and quasi-Monte Carlo, and schemes for stochastic differential equations."""

import numpy as np
from numba import njit
from scipy import signal, special

from .problem import JOURNAL, MEAN_ABSOLUTE, Field, doubling
from .tools import autoregression, fractional_noise

PROBLEMS = Field()
OBSERVED = np.array([0.3, -1.1, 0.8, 3.5, 2.4, -0.6])


def kalman_mean():
    mean, variance = 0.0, 1.0
    for value in OBSERVED:
        mean, variance = 0.8 * mean, 0.64 * variance + 1
        gain = variance / (variance + 0.25)
        mean, variance = mean + gain * (value - mean), (1 - gain) * variance
    return mean


@PROBLEMS.add(1, sizes=doubling(5, 11), replications=300)
def particle_filter(n, rng):
    """A bootstrap filter through an outlying observation, against Kalman's mean: a central limit theorem."""
    particles = rng.standard_normal(n)
    for value in OBSERVED:
        moved = 0.8 * particles + rng.standard_normal(n)
        weights = np.exp(-2 * (moved - value) ** 2)
        weights /= weights.sum()
        particles = np.repeat(moved, rng.multinomial(n, weights))
    return (weights @ moved - kalman_mean()) ** 2


@PROBLEMS.add(1, sizes=JOURNAL, replications=1000, constant=np.exp(1.5**2) * (1 + 1.5**2))
def self_normalised(n, rng):
    """Self-normalised importance sampling of N(m, 1) from N(0, 1) has the variance exp(m^2) (1 + m^2)/n."""
    x = rng.standard_normal(n)
    weights = np.exp(1.5 * x)
    return (weights @ x / weights.sum() - 1.5) ** 2


@PROBLEMS.add(2 / 3, replications=800, constant=2 / 1 + (1 / 2) ** 2)
def unadjusted_langevin(n, rng):
    """Langevin steps d = n^(-1/3) on N(0, 1), from x = 3: the second moment has bias d/2 and variance 2/(nd)."""
    step = n ** (-1 / 3)
    x = signal.lfilter([np.sqrt(2 * step)], [1, step - 1], rng.standard_normal(n), zi=[3.0])[0]
    return (x @ x / n - 1) ** 2


@PROBLEMS.add(2 / 3, replications=1000)
def approximate_bayes(n, rng):
    """Rejection on two summaries, keeping the nearest n^(2/3): a radius r = n^(-1/6), bias r^2, variance n^(-2/3)."""
    parameter = rng.standard_normal(n)
    distances = np.sum((parameter + rng.standard_normal((2, n)) - 1) ** 2, axis=0)
    kept = round(n ** (2 / 3))
    return (parameter[np.argpartition(distances, kept)[:kept]].mean() - 2 / 3) ** 2


@PROBLEMS.add(1, log=2, sizes=doubling(6, 12), replications=600)
def multilevel_euler(n, rng):
    """Multilevel Monte Carlo at the cost n, when level variances halve as costs double: L^2/n, with L = log2(n)/2."""
    levels = np.arange(np.log2(n) // 2 + 1)
    samples = np.ceil(n / (len(levels) * 2**levels))
    return (np.sum(rng.standard_normal(len(levels)) / np.sqrt(2**levels * samples)) + 2 ** -levels[-1]) ** 2


@PROBLEMS.add(3 / 4, sizes=(16, 64, 256, 1024, 4096))
def jittered_indicator(n, rng):
    """One point in each cell of a square grid, for the area of a quarter disc: only sqrt(n) cells vary."""
    side = round(np.sqrt(n))
    points = (np.indices((side, side)) + rng.random((2, side, side))) / side
    return abs(np.mean(np.sum(points**2, axis=0) < 1) - np.pi / 4)


@PROBLEMS.add(0.62, sizes=doubling(4, 11), replications=1000)
def shifted_singular(n, rng):
    """A randomly shifted even rule on x^-0.38: the node nearest the singularity carries an error of n^-0.62."""
    return abs(np.mean(((np.arange(n) + rng.random()) / n) ** -0.38) - 1 / 0.62)


@PROBLEMS.add(3 / 4, sizes=doubling(3, 9), replications=400, largest=10**4)
def occupation_time(n, rng):
    """A Riemann sum for the time that a Brownian path is positive, against one 32 times as fine: n^(-3/4)."""
    positive = np.cumsum(rng.standard_normal(32 * n)) > 0
    return abs(positive[31::32].mean() - positive.mean())


@njit
def _tamed(increments):
    x, step = 2.0, 1 / len(increments)
    for increment in increments:
        drift = x - x**3
        x += drift * step / (1 + abs(drift) * step) + 0.3 * x * increment
    return x


@PROBLEMS.add(1 / 2, sizes=doubling(4, 10), replications=400)
def tamed_euler(n, rng):
    """Tamed Euler for a cubic drift and weak multiplicative noise, against 8 times the steps: strong order 1/2."""
    fine = rng.standard_normal(8 * n) / np.sqrt(8 * n)
    return abs(_tamed(fine.reshape(n, 8).sum(axis=1)) - _tamed(fine))


@PROBLEMS.add(0.35, log=1 / 2, sizes=doubling(5, 11), replications=300, constant=np.sqrt(2))
def rough_modulus(n, rng):
    """The largest of n increments of a fractional Brownian path with H = 0.35: n^-H sqrt(2 log n)."""
    return np.abs(fractional_noise(n, 0.35, rng)).max() * n**-0.35


@PROBLEMS.add(1 / 2, sizes=doubling(3, 10), replications=1000, constant=MEAN_ABSOLUTE / 2)
def levy_area(n, rng):
    """The Levy area from n increments misses the bridges' own areas, each of variance 1/(12 n^2) + |dW|^2/(12 n)."""
    return abs(rng.standard_normal()) * np.sqrt((n + rng.chisquare(2 * n)) / 12) / n


@PROBLEMS.add(1 / 2, sizes=(200, 500, 1000, 2000, 5000, 10000), replications=400)
def chain_tail_quantile(n, rng):
    """The 97.5% point of a Gibbs chain with autocorrelation 0.97 obeys a central limit theorem."""
    chain = autoregression(n, 0.97, rng) * np.sqrt(1 - 0.97**2)
    rank = int(0.975 * n)
    return abs(np.partition(chain, rank)[rank] - special.ndtri(0.975))
