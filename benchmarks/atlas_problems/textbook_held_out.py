"""Textbook problems that are held out."""

import numpy as np
from scipy import linalg, signal, spatial, special, stats

from .problem import MEAN_ABSOLUTE, Problem, doubling


def correlation(n, rng):
    """The sample correlation of a normal pair: the central limit theorem."""
    x, noise = rng.standard_normal((2, n))
    return abs(np.corrcoef(x, 0.8 * x + 0.6 * noise)[0, 1] - 0.8)


def upper_quantile(n, rng):
    """The 95% point of a normal sample: Bahadur's representation gives n^(-1/2)."""
    rank = int(np.ceil(0.95 * n))
    return abs(special.ndtri(rng.beta(rank, n + 1 - rank)) - special.ndtri(0.95))


def multinomial_divergence(n, rng):
    """The Kullback-Leibler divergence of frequencies from 30 equal cells: about 29/(2n)."""
    return special.rel_entr(rng.multinomial(n, np.full(30, 1 / 30)) / n, 1 / 30).sum()


def log_odds(n, rng):
    """The empirical log odds of an event of probability 0.1: the delta method gives a squared error of order 1/n."""
    events = rng.binomial(n, 0.1)
    return (np.log((events + 0.5) / (n - events + 0.5)) + np.log(9)) ** 2


def long_memory_mean(n, rng):
    """The mean of a fractionally integrated series with d = 0.2, whose sum has a variance of order n^(1 + 2d)."""
    d = 0.2
    variance = special.poch(n - d, 1 + 2 * d) - special.gamma(1 + d) / special.gamma(-d)
    return abs(rng.standard_normal()) * np.sqrt(variance) / n


def cramer_von_mises(n, rng):
    """The integrated squared error of the empirical distribution function has mean 1/(6n)."""
    gaps = np.sort(rng.random(n)) - (np.arange(n) + 0.5) / n
    return (1 / (12 * n) + gaps @ gaps) / n


def neighbours_regression(n, rng):
    """The mean of n^(2/3) neighbours in a disc, for the curve 4|x|^2 at 0: a squared error of order n^(-2/3)."""
    count = round(n ** (2 / 3))
    last = rng.beta(count + 1, n - count)
    return (4 * last * rng.random(count).mean() + rng.standard_normal() / np.sqrt(count)) ** 2


def boundary_average(n, rng):
    """The mean of the first n^(2/3) responses, as an estimate of exp(x) at 0: a squared error of order n^(-2/3)."""
    count = round(n ** (2 / 3))
    bias = np.expm1(count / n) / (count * np.expm1(1 / n)) - 1
    return (bias + rng.standard_normal() / np.sqrt(count)) ** 2


def histogram_sup(n, rng):
    """The largest error of a histogram with (n/log n)^(1/3) bins, for the density 1/2 + x: (log n/n)^(1/3)."""
    bins = round(3 * (n / np.log(n)) ** (1 / 3))
    edges = np.linspace(0, 1, bins + 1)
    shares = np.diff(edges + edges**2) / 2
    return bins * np.abs(rng.multinomial(n, shares) / n - shares).max() + 1 / (2 * bins)


def instrumental_variable(n, rng):
    """One instrument of modest strength. The estimate has no mean; its median error is of order n^(-1/2)."""
    instrument, shock, other = rng.standard_normal((3, n))
    regressor = 0.4 * instrument + 0.8 * shock + 0.6 * other
    return abs(instrument @ shock / (instrument @ regressor))


def trend_slope(n, rng):
    """The slope of a time trend under AR(1) errors: n^(-3/2)."""
    time = np.arange(n) - (n - 1) / 2
    return abs(time @ signal.lfilter([1], [1, -0.5], rng.standard_normal(n)) / (time @ time))


def principal_component(n, rng):
    """The squared sine of the leading eigenvector's angle, for a spike of 4 in ten dimensions: of order 1/n."""
    factor = np.tril(rng.standard_normal((10, 10)), -1) + np.diag(np.sqrt(rng.chisquare(n - np.arange(10))))
    factor[0] *= 2
    leading = np.linalg.eigh(factor @ factor.T)[1][:, -1]
    return leading[1:] @ leading[1:]


def latin_hypercube(n, rng):
    """Latin hypercube sampling of exp(x + y). The additive part vanishes fast, and the interaction as n^(-1/2)."""
    x = (np.arange(n) + rng.random(n)) / n
    y = (rng.permutation(n) + rng.random(n)) / n
    return abs(np.exp(x + y).mean() - np.expm1(1) ** 2)


def brownian_maximum(n, rng):
    """By how much the maximum over n steps misses that of the Brownian path: n^(-1/2)."""
    steps = rng.standard_normal(n)
    ends = np.cumsum(steps)
    peaks = ends + (np.sqrt(steps**2 + 2 * rng.exponential(size=n)) - steps) / 2
    return (peaks.max() - max(ends.max(), 0)) / np.sqrt(n)


def closest_pair(n, rng):
    """The least distance among n points in the square: n^2 pairs, each within r with chance r^2, give 1/n."""
    points = rng.random((n, 2))
    return spatial.KDTree(points).query(points, 2)[0][:, 1].min()


def covering_radius(n, rng):
    """The largest distance to one of n random points on a circle: log(n)/n."""
    gaps = np.diff(np.sort(rng.random(n - 1)), prepend=0, append=1)
    return gaps.max() / 2


def longest_run(n, rng):
    """The longest run of heads in n tosses grows as log(n)."""
    tails = np.flatnonzero(rng.random(n) < 0.5)
    return np.diff(tails, prepend=-1, append=n).max() - 1


def first_collision(n, rng):
    """The number of draws from n birthdays until one repeats grows as sqrt(n)."""
    draws = np.arange(min(n, int(8 * np.sqrt(n))))
    return np.searchsorted(np.cumsum(-np.log1p(-draws / n)), rng.exponential()) + 1


def explore_then_commit(n, rng):
    """The regret of trying two arms n^(2/3) times each, when their gap is n^(-1/3), grows as n^(2/3)."""
    tries = round(n ** (2 / 3))
    gap = n ** (-1 / 3)
    is_wrong = rng.normal(gap, np.sqrt(2 / tries)) < 0
    return gap * (tries + is_wrong * (n - 2 * tries))


def poisson_approximation(n, rng):
    """The total variation distance of Binomial(n, 3/n) from Poisson(3): 1/n. Deterministic."""
    counts = np.arange(60)
    return np.abs(stats.binom.pmf(counts, n, 3 / n) - stats.poisson.pmf(counts, 3)).sum() / 2


def one_sided_coverage(n, rng):
    """The coverage error of a one-sided normal limit for an exponential mean: n^(-1/2), by Edgeworth. Deterministic."""
    return abs(special.gammainc(n, n + special.ndtri(0.95) * np.sqrt(n)) - 0.95)


def gauss_root(n, rng):
    """Gauss-Legendre quadrature of sqrt(x), whose singularity leaves the order 3. Deterministic."""
    nodes, weights = special.roots_legendre(n)
    return abs(weights @ np.sqrt((nodes + 1) / 2) / 2 - 2 / 3)


def finite_differences(n, rng):
    """Central differences for -u'' = f: order 2, until the system's condition number lifts rounding. Deterministic."""
    x = np.arange(1, n) / n
    bands = np.outer([-1.0, 2.0, -1.0], np.ones(n - 1))
    solution = linalg.solve_banded((1, 1), bands, (np.pi / n) ** 2 * np.sin(np.pi * x))
    return np.abs(solution - np.sin(np.pi * x)).max()


PROBLEMS = [
    Problem(correlation, 1 / 2, constant=0.36 * MEAN_ABSOLUTE),
    Problem(
        upper_quantile,
        1 / 2,
        sizes=(100, 200, 500, 1000, 2000, 5000),
        replications=1000,
        constant=MEAN_ABSOLUTE * np.sqrt(0.0475) / stats.norm.pdf(special.ndtri(0.95)),
    ),
    Problem(multinomial_divergence, 1, constant=29 / 2),
    Problem(log_odds, 1, replications=1000, constant=1 / 0.09),
    Problem(long_memory_mean, 0.3, replications=1000, constant=MEAN_ABSOLUTE),
    Problem(cramer_von_mises, 1, constant=1 / 6),
    Problem(neighbours_regression, 2 / 3, replications=1000, constant=5),
    Problem(boundary_average, 2 / 3, replications=1000, constant=5 / 4),
    Problem(histogram_sup, 1 / 3, log=1 / 3),
    Problem(instrumental_variable, 1 / 2, replications=1000, quantile=0.5, constant=special.ndtri(0.75) / 0.4),
    Problem(
        trend_slope,
        3 / 2,
        sizes=(25, 50, 100, 250, 500, 1000),
        replications=1000,
        constant=2 * np.sqrt(12) * MEAN_ABSOLUTE,
    ),
    Problem(principal_component, 1, replications=200, constant=4),
    Problem(latin_hypercube, 1 / 2, sizes=doubling(3, 11)),
    Problem(brownian_maximum, 1 / 2, sizes=doubling(3, 10), constant=-special.zeta(0.5) / np.sqrt(2 * np.pi)),
    Problem(closest_pair, 1, sizes=doubling(4, 10), replications=200, constant=np.sqrt(1 / 2)),
    Problem(covering_radius, 1, log=1, replications=200, constant=1 / 2),
    Problem(longest_run, 0, log=1, constant=1 / np.log(2)),
    Problem(first_collision, -1 / 2, constant=np.sqrt(np.pi / 2)),
    Problem(explore_then_commit, -2 / 3, replications=1000, constant=special.ndtr(-np.sqrt(1 / 2))),
    Problem(poisson_approximation, 1, sizes=doubling(3, 11), replications=2),
    Problem(one_sided_coverage, 1 / 2, replications=2),
    Problem(gauss_root, 3, sizes=doubling(2, 8), replications=2),
    Problem(finite_differences, 2, sizes=doubling(3, 11), replications=2, constant=np.pi**2 / 12),
]
