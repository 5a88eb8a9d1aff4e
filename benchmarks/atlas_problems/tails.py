"""Extremes, robustness and privacy."""

import numpy as np
from scipy import special

from .problem import FIVE, JOURNAL, MEAN_ABSOLUTE, Field
from .tools import top_uniforms

PROBLEMS = Field()


@PROBLEMS.add(0.8 / 1.8, replications=1000, constant=1 / 2 + (2**0.4 / 1.4) ** 2)
def hill_burr(n, rng):
    """Hill's estimate for a Burr law with second-order index -0.4, at k = 2 n^(4/9): 1/k + ((k/n)^0.4/1.4)^2."""
    logs = np.log(top_uniforms(n, round(2 * n ** (0.8 / 1.8)) + 1, rng) ** -0.4 - 1) / 0.4
    return (logs[:-1].mean() - logs[-1] - 1) ** 2


@PROBLEMS.add(0, log=-1, replications=500, constant=2)
def hill_log_gamma(n, rng):
    """Hill's estimate at k = sqrt(n) when log X is Gamma(2): the slowly varying factor biases it by 1/log(n/k)."""
    logs = special.gammainccinv(2, top_uniforms(n, round(np.sqrt(n)) + 1, rng))
    return abs(logs[:-1].mean() - logs[-1] - 1)


@PROBLEMS.add(1 / 3, replications=500)
def tail_dependence(n, rng):
    """The share of joint exceedances among the top k = n^(2/3) of a Clayton pair: 1/sqrt(k), and a bias of k/n."""
    pair = rng.exponential(size=(2, n)) / rng.exponential(size=n)
    top = round(n ** (2 / 3))
    levels = np.partition(pair, n - top, axis=1)[:, [n - top]]
    return abs(np.all(pair >= levels, axis=0).sum() / top - 0.5)


@PROBLEMS.add(1 / 3, sizes=FIVE, replications=500)
def extremal_index(n, rng):
    """The blocks estimate of a moving maximum's extremal index 1/2, on n^(2/3) blocks, at one exceedance a block."""
    shocks = rng.random(n + 1)
    x = np.maximum(shocks[1:], shocks[:-1])
    length = round(n ** (1 / 3))
    blocks = n // length
    level = np.partition(x, n - blocks)[n - blocks]
    calm = np.mean(x[: blocks * length].reshape(blocks, length).max(axis=1) < level)
    return abs(-np.log(max(calm, 1 / blocks)) - 0.5)


@PROBLEMS.add(1 - 1 / 1.7, replications=800, quantile=0.5)
def expected_shortfall(n, rng):
    """The mean of the worst 5% of Pareto losses with the tail index 1.7 has a stable limit."""
    return abs(np.mean(top_uniforms(n, n // 20, rng) ** (-1 / 1.7)) - 20 ** (1 / 1.7) * 1.7 / 0.7)


@PROBLEMS.add(0.8, replications=1000)
def winsorised_mean(n, rng):
    """A Pareto mean with the tail index 5/3, capped at c = n^(3/5): bias c^(-2/3), and variance c^(1/3)/n."""
    return (np.minimum(rng.random(n) ** -0.6, n**0.6).mean() - 2.5) ** 2


@PROBLEMS.add(1 / 2, sizes=JOURNAL, replications=600)
def median_of_means(n, rng):
    """The median of sqrt(n) means of lognormal data: the blocks' skewness biases it by as much as its noise."""
    blocks = round(np.sqrt(n))
    return abs(np.median(rng.lognormal(size=(blocks, n // blocks)).mean(axis=1)) - np.exp(0.5))


@PROBLEMS.add(1, replications=1000, constant=1)
def private_mean(n, rng):
    """A normal mean, clipped at c = sqrt(2 log n), with Laplace noise for epsilon = 1/2: 1/n + 32 c^2/n^2."""
    limit = np.sqrt(2 * np.log(n))
    return (rng.standard_normal(n).clip(-limit, limit).mean() + rng.laplace(0, 4 * limit / n)) ** 2


@PROBLEMS.add(1 / 2, replications=300, constant=2 + 1 / 3)
def locally_private_histogram(n, rng):
    """A histogram of K = n^(1/4) bins whose indicators get Laplace noise, for epsilon = 2: 2 K^2/n + 1/(3 K^2)."""
    bins = round(n**0.25)
    shares = np.diff(np.linspace(0, 1, bins + 1) ** 2)
    noise = rng.gamma(n, size=bins) - rng.gamma(n, size=bins)
    return bins * np.sum(((rng.multinomial(n, shares) + noise) / n - shares) ** 2) + 1 / (3 * bins**2)


@PROBLEMS.add(1 / 2, sizes=JOURNAL, constant=MEAN_ABSOLUTE * np.sqrt(np.pi / 2))
def private_median(n, rng):
    """The exponential mechanism for a median, with epsilon = 0.3, adds an error of 1/n to the median's own."""
    edges = np.r_[-5, np.sort(rng.standard_normal(n)).clip(-5, 5), 5]
    weights = np.cumsum(np.diff(edges) * np.exp(-0.15 * np.abs(np.arange(n + 1) - n / 2)))
    return abs(np.interp(rng.random() * weights[-1], np.r_[0, weights], edges))


@PROBLEMS.add(0.7, replications=1000, constant=1)
def shrinking_contamination(n, rng):
    """A share n^-0.35 of outliers on one side moves Huber's equation by that share times its cap."""
    outliers = rng.binomial(n, n**-0.35)
    clean = rng.standard_normal(n - outliers)
    centre = 0.0
    for _ in range(3):
        inside = np.mean(np.abs(clean - centre) < 1.345) * len(clean)
        centre += ((clean - centre).clip(-1.345, 1.345).sum() + 1.345 * outliers) / inside
    return (centre * special.erf(1.345 / np.sqrt(2)) / 1.345) ** 2


@PROBLEMS.add(1 / 2.5, replications=500)
def endpoint_by_spacing(n, rng):
    """An endpoint where the tail is t^2.5, estimated by the maximum plus the top spacing: both are n^(-1/2.5)."""
    first, second = special.betaincinv(2.5, 4, top_uniforms(n, 2, rng))
    return abs(2 * first - second)
