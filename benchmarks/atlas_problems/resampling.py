"""The bootstrap, optimal transport, and distances between laws."""

import numpy as np
from scipy import optimize, spatial, special

from .problem import JOURNAL, MEAN_ABSOLUTE, Field, doubling
from .tools import autoregression, midpoints

PROBLEMS = Field()


@PROBLEMS.add(2 / 3, constant=4 / 3 + (2 * 0.7 / (1 - 0.7**2)) ** 2)
def block_bootstrap(n, rng):
    """Moving blocks of l = n^(1/3), for an AR(1): the relative bias is 2 rho/((1 - rho^2) l), the variance 4l/(3n)."""
    length = round(n ** (1 / 3))
    sums = np.r_[0, np.cumsum(autoregression(n, 0.7, rng))]
    return (np.var(sums[length:] - sums[:-length]) / length * 0.3**2 - 1) ** 2


@PROBLEMS.add(1 / 2, sizes=(20, 40, 80, 160, 320, 640, 1280), replications=1000)
def bootstrap_skewness(n, rng):
    """The bootstrap's Edgeworth term is the sample skewness, here of an exponential: a central limit theorem."""
    x = rng.exponential(size=n)
    x -= x.mean()
    return abs(np.mean(x**3) / np.mean(x**2) ** 1.5 - 2)


@PROBLEMS.add(1 / 4, replications=400)
def subsampled_maximum(n, rng):
    """The m out of n bootstrap of a uniform maximum averages n/m spacings, so at m = sqrt(n) it errs by n^(-1/4)."""
    m = round(np.sqrt(n))
    x = np.sort(rng.random(n))
    chances = np.diff((np.arange(n + 1) / n) ** m)
    return abs((m + 1) * (x[-1] - chances @ x) - 1)


@PROBLEMS.add(2 / 5, sizes=JOURNAL, replications=600)
def sparsity_estimate(n, rng):
    """A quantile's standard error from the spacing of m = n^(4/5) order statistics: 1/sqrt(m), and (m/n)^2."""
    reach = round(0.4 * n**0.8)
    low, high = special.ndtri(np.cumsum(rng.dirichlet([n // 2 - reach, 2 * reach, n + 1 - n // 2 - reach]))[:2])
    return abs((high - low) * n / (2 * reach) / np.sqrt(2 * np.pi) - 1)


@PROBLEMS.add(1 / 3, sizes=JOURNAL, replications=400, quantile=0.5)
def heavy_tailed_transport(n, rng):
    """The distance W1 of a sample from its Pareto law of index 3/2 is led by the largest value, n^(2/3), over n."""
    edges = np.arange(n + 1) / n
    tails = np.sort(rng.random(n))
    crossing = tails.clip(edges[:-1], edges[1:])  # where the true quantile passes the sample's, within each step
    areas = 3 * (2 * np.cbrt(crossing) - np.cbrt(edges[:-1]) - np.cbrt(edges[1:]))
    return np.sum(areas - tails ** (-2 / 3) * (2 * crossing - edges[:-1] - edges[1:]))


@PROBLEMS.add(1 / 2, sizes=JOURNAL, replications=300)
def transport_across_a_gap(n, rng):
    """The squared distance W2 on a support with a gap: a share n^(-1/2) of the mass has to cross it."""
    sample, law = np.sort(rng.random(n)), midpoints(n)
    return np.mean((sample - law + 0.15 * (np.sign(sample - 0.5) - np.sign(law - 0.5)) / 2) ** 2)


@PROBLEMS.add(2 / 5, sizes=(16, 24, 36, 54, 80, 120), replications=200, largest=3000)
def transport_five_dimensions(n, rng):
    """The squared cost of matching two uniform samples in the five-dimensional cube: n^(-2/d)."""
    cost = spatial.distance.cdist(rng.random((n, 5)), rng.random((n, 5)), "sqeuclidean")
    return cost[optimize.linear_sum_assignment(cost)].mean()


@PROBLEMS.add(1 / 2, sizes=JOURNAL, replications=400, constant=MEAN_ABSOLUTE * 2 * 0.25 * np.sqrt(2))
def transport_cost_shifted(n, rng):
    """The squared distance W2 of two normal samples, d = 1/4 apart: noise 2d sqrt(2/n), and a bias near 1/n."""
    first, second = np.sort(rng.standard_normal((2, n)))
    return abs(np.mean((first - second + 0.25) ** 2) - 0.25**2)


@PROBLEMS.add(1, sizes=JOURNAL, replications=400)
def nearest_neighbour_entropy(n, rng):
    """Kozachenko and Leonenko's entropy of a normal sample on the line is root-n consistent."""
    gaps = np.diff(np.sort(rng.standard_normal(n)), prepend=-np.inf, append=np.inf)
    estimate = np.mean(np.log(2 * (n - 1) * np.minimum(gaps[1:], gaps[:-1]))) + np.euler_gamma
    return (estimate - np.log(2 * np.pi * np.e) / 2) ** 2


@PROBLEMS.add(1 / 2, sizes=doubling(6, 12), replications=300)
def conformal_coverage(n, rng):
    """Split conformal intervals around a fitted mean: given the data, coverage is a Beta variable near 90%."""
    half = n // 2
    rank = int(np.ceil(0.9 * (half + 1)))
    centre = rng.standard_normal() / np.sqrt(half)
    radius = np.sort(np.abs(rng.standard_normal(half) - centre))[rank - 1]
    return abs(special.ndtr(centre + radius) - special.ndtr(centre - radius) - 0.9)


@PROBLEMS.add(1 / 3, sizes=doubling(6, 12), replications=300)
def binned_calibration_error(n, rng):
    """The calibration error of a calibrated score, in K = n^(1/3) bins, is all noise: sqrt(K/n)."""
    scores = rng.beta(5, 1, n)
    bins = (scores * round(3 * n ** (1 / 3))).astype(int)
    return np.abs(np.bincount(bins, (rng.random(n) < scores) - scores)).sum() / n


@PROBLEMS.add(1 / 2, log=1 / 2, sizes=JOURNAL, replications=200)
def hausdorff_support(n, rng):
    """The farthest of n/4 points in a square from n others: a disc of area log(n)/n is empty."""
    return spatial.KDTree(rng.random((n, 2)), balanced_tree=False).query(rng.random((n // 4, 2)))[0].max()
