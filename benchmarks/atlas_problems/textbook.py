"""Textbook problems on which the prior is fitted."""

import numpy as np
from scipy import optimize, spatial, special, stats

from .problem import MEAN_ABSOLUTE, Problem, doubling
from .tools import autoregression


def exponential_mean(n, rng):
    """The central limit theorem."""
    return abs(rng.gamma(n) / n - 1)


def uniform_endpoint(n, rng):
    """The largest of n uniforms misses 1 by 1/(n + 1) on average."""
    return rng.beta(1, n)


def lognormal_variance(n, rng):
    """The central limit theorem, for a very skewed summand."""
    true = (np.exp(0.49) - 1) * np.exp(0.49)
    return abs(rng.lognormal(0, 0.7, n).var() - true)


def ar1_coefficient(n, rng):
    """Least squares in a stationary autoregression: the mean squared error is about (1 - rho^2)/n."""
    y = autoregression(n, 0.8, rng)
    y -= y.mean()
    return (y[1:] @ y[:-1] / (y[:-1] @ y[:-1]) - 0.8) ** 2


def slow_chain_mean(n, rng):
    """The Markov chain central limit theorem, with a correlation time of 20 steps."""
    return abs(autoregression(n, 0.95, rng).mean())


def histogram_ise(n, rng):
    """n^(1/3) bins for the density 2x: squared bias and variance are both of order n^(-2/3)."""
    bins = round(2 * n ** (1 / 3))
    shares = np.diff(np.linspace(0, 1, bins + 1) ** 2)
    counts = rng.multinomial(n, shares)
    return bins * np.sum((counts / n - shares) ** 2) + 1 / (3 * bins**2)


def kernel_density_ise(n, rng):
    """A second-order kernel at h = n^(-1/5), on finely binned normal data: n^(-4/5)."""
    edges = np.linspace(-6, 6, 513)
    step = edges[1] - edges[0]
    shares = np.diff(special.ndtr(edges))
    counts = rng.multinomial(n, shares / shares.sum())
    damping = np.exp(-0.5 * (2 * np.pi * np.fft.rfftfreq(512, step) * 1.06 * n**-0.2) ** 2)
    estimate = np.fft.irfft(np.fft.rfft(counts / n) * damping)
    return np.sum((estimate - shares) ** 2) / step


def window_density(n, rng):
    """A box kernel at the normal's mode, with h = n^(-1/5): n^(-4/5)."""
    h = 1.8 * n**-0.2
    inside = rng.binomial(n, special.erf(h / np.sqrt(2)))
    return (inside / (2 * n * h) - stats.norm.pdf(0)) ** 2


def regressogram_sup(n, rng):
    """The largest error over (n/log n)^(1/3) bins, for a Lipschitz curve: (log n/n)^(1/3)."""
    bins = round(2 * (n / np.log(n)) ** (1 / 3))
    return np.abs(rng.standard_normal(bins)).max() * np.sqrt(bins / n) + 1 / (2 * bins)


def series_estimate(n, rng):
    """Coefficients k^(-3/2), cut off at n^(1/3): variance and squared bias are of order n^(-2/3)."""
    kept = round(n ** (1 / 3))
    return rng.chisquare(kept) / n + special.zeta(3, kept + 1)


def soft_threshold(n, rng):
    """Five large means among n, each seen with variance 1/n and shrunk by sqrt(2 log n / n): log(n)/n."""
    threshold = np.sqrt(2 * np.log(n))
    escaped = rng.binomial(n - 5, 2 * special.ndtr(-threshold))
    excess = -special.ndtri(rng.random(escaped) * special.ndtr(-threshold)) - threshold
    return (np.sum((rng.standard_normal(5) - threshold) ** 2) + excess @ excess) / n


def largest_of_many_means(n, rng):
    """The largest error among n means of n observations each: sqrt(log(n)/n)."""
    return -special.ndtri(rng.beta(1, n) / 2) / np.sqrt(n)


def grenander_point(n, rng):
    """The monotone density estimate at a point where the density falls: cube-root asymptotics."""
    x = np.cumsum(rng.exponential(size=n) / np.arange(n, 0, -1))
    gaps = np.diff(x, prepend=0)
    density = optimize.isotonic_regression(1 / (n * gaps), weights=gaps, increasing=False).x
    return abs(density[min(np.searchsorted(x, 1), n - 1)] - np.exp(-1))


def modal_interval(n, rng):
    """The centre of the fullest interval of a fixed width: cube-root asymptotics."""
    x = np.sort(rng.standard_normal(n))
    return abs(x[np.argmax(np.searchsorted(x, x + 2) - np.arange(n))] + 1)


def change_point(n, rng):
    """Least squares misses a jump by O(1) observations, which is 1/n of the sample."""
    y = rng.standard_normal(n) + (np.arange(n) >= n // 2)
    before = np.arange(1, n)
    contrast = np.cumsum(y - y.mean())[:-1] ** 2 / (before * (n - before))
    return abs(before[contrast.argmax()] - n // 2) / n


def planar_matching(n, rng):
    """The squared cost of matching two uniform samples in the square: log(n)/n."""
    cost = spatial.distance.cdist(rng.random((n, 2)), rng.random((n, 2)), "sqeuclidean")
    return cost[optimize.linear_sum_assignment(cost)].mean()


def neighbour_distance(n, rng):
    """The mean distance to the nearest neighbour in the five-dimensional cube: n^(-1/5)."""
    points = rng.random((n, 5))
    return np.sqrt(spatial.distance.cdist(rng.random((8, 5)), points, "sqeuclidean").min(axis=1)).mean()


def hull_deficit(n, rng):
    """The area of the square that the convex hull of n uniform points misses: log(n)/n."""
    return 1 - spatial.ConvexHull(rng.random((n, 2))).volume


def covariance_norm(n, rng):
    """The operator norm of a sample covariance's error in ten dimensions: 2 sqrt(p/n) + p/n."""
    factor = np.tril(rng.standard_normal((10, 10)), -1) + np.diag(np.sqrt(rng.chisquare(n - np.arange(10))))
    return np.abs(np.linalg.eigvalsh(factor @ factor.T / n) - 1).max()


def hill_estimate(n, rng):
    """The Hill estimator on the top n^(2/3) of a Frechet sample, whose second-order index is -1: n^(-1/3)."""
    top = round(n ** (2 / 3))
    arrivals = np.cumsum(rng.exponential(size=top + 1))
    tail_shares = arrivals / (arrivals[-1] + rng.gamma(n - top))
    logs = -np.log(-np.log1p(-tail_shares))
    return abs(logs[:-1].mean() - logs[-1] - 1)


def euler_strong(n, rng):
    """The Euler scheme for dX = X dW, in n steps: strong order 1/2."""
    steps = rng.standard_normal(n) / np.sqrt(n)
    return abs(np.prod(1 + steps) - np.exp(steps.sum() - 0.5))


def brownian_interpolation(n, rng):
    """The largest gap between a Brownian path and its broken line through n points: sqrt(log(n)/n)."""
    return np.sqrt(-np.log(rng.beta(1, n)) / (2 * n))


def random_walk_range(n, rng):
    """A quantity that grows: the range of a random walk is of order sqrt(n)."""
    return np.ptp(np.cumsum(rng.standard_normal(n)))


def records(n, rng):
    """The number of records among n observations has mean 1 + 1/2 + ... + 1/n, of order log(n)."""
    count = 0
    while n:
        n = rng.integers(n)
        count += 1
    return count


def small_step_averaging(n, rng):
    """Stochastic approximation with steps 0.3/t, too small for the usual rate: the squared error is n^(-0.6)."""
    times = np.arange(1, n + 1)
    shrinkage = np.cumprod(1 - 0.3 / times)
    return (shrinkage[-1] * (1 + np.sum(0.3 / times / shrinkage * rng.standard_normal(n)))) ** 2


def student_mean(n, rng):
    """The mean of a t law with 3 degrees of freedom: the variance exists, so the median error is n^(-1/2)."""
    return abs(rng.standard_t(3, n).mean())


def trapezoid_root(n, rng):
    """The trapezoid rule on sqrt(x), whose singularity lowers the order to 3/2. Deterministic."""
    return abs(np.trapezoid(np.sqrt(np.linspace(0, 1, n + 1)), dx=1 / n) - 2 / 3)


def runge_kutta(n, rng):
    """The classical Runge-Kutta method on y' = -3y: order 4, down to rounding. Deterministic."""
    z = -3 / n
    return abs((1 + z + z**2 / 2 + z**3 / 6 + z**4 / 24) ** n - np.exp(-3))


def bernstein_kink(n, rng):
    """The Bernstein polynomial of |x - 1/2| at its kink: n^(-1/2). Deterministic."""
    return stats.binom.pmf(n // 2, n, 0.5) / 2


def gumbel_approach(n, rng):
    """The normal maximum approaches its Gumbel limit as 1/log(n). Deterministic."""
    x = np.linspace(-2, 6, 81)
    centre = -special.ndtri(1 / n)
    return np.abs(np.exp(n * special.log_ndtr(centre + x / centre)) - np.exp(-np.exp(-x))).max()


def fejer_kink(n, rng):
    """Fejer's mean of the Fourier series of |x|, at its kink: log(n)/n. Deterministic."""
    odd = np.arange(1, n, 2.0)
    return np.pi / 2 - 4 / np.pi * np.sum((1 - odd / n) / odd**2)


PROBLEMS = [
    Problem(exponential_mean, 1 / 2, constant=MEAN_ABSOLUTE),
    Problem(uniform_endpoint, 1, sizes=(10, 30, 100, 300, 1000, 3000), replications=1000, constant=1),
    Problem(lognormal_variance, 1 / 2),
    Problem(ar1_coefficient, 1, replications=1000, constant=1 - 0.8**2),
    Problem(slow_chain_mean, 1 / 2, constant=20 * MEAN_ABSOLUTE),
    Problem(histogram_ise, 2 / 3, constant=2 + 1 / 12),
    Problem(kernel_density_ise, 4 / 5, replications=200, largest=10**7),
    Problem(window_density, 4 / 5, replications=1000),
    Problem(regressogram_sup, 1 / 3, log=1 / 3, constant=np.sqrt(4 / 3) + 1 / 4),
    Problem(series_estimate, 2 / 3, constant=3 / 2),
    Problem(soft_threshold, 1, log=1, replications=200, constant=10),
    Problem(largest_of_many_means, 1 / 2, log=1 / 2, constant=np.sqrt(2)),
    Problem(grenander_point, 1 / 3),
    Problem(modal_interval, 1 / 3),
    Problem(change_point, 1, replications=1000),
    Problem(planar_matching, 1, log=1, sizes=doubling(4, 8), replications=100),
    Problem(neighbour_distance, 1 / 5, replications=200),
    Problem(hull_deficit, 1, log=1, replications=200, constant=8 / 3),
    Problem(covariance_norm, 1 / 2, replications=200),
    Problem(hill_estimate, 1 / 3),
    Problem(euler_strong, 1 / 2, sizes=doubling(3, 10), replications=1000, constant=1 / np.sqrt(np.pi)),
    Problem(brownian_interpolation, 1 / 2, log=1 / 2, sizes=doubling(4, 12), constant=np.sqrt(1 / 2)),
    Problem(random_walk_range, -1 / 2, replications=200, constant=2 * MEAN_ABSOLUTE),
    Problem(records, 0, log=1, sizes=(10, 30, 100, 300, 1000, 3000), constant=1),
    Problem(small_step_averaging, 0.6),
    Problem(student_mean, 1 / 2, replications=1000, quantile=0.5, constant=np.sqrt(3) * special.ndtri(0.75)),
    Problem(trapezoid_root, 3 / 2, sizes=doubling(2, 10), replications=2),
    Problem(runge_kutta, 4, sizes=doubling(2, 12), replications=2),
    Problem(bernstein_kink, 1 / 2, sizes=doubling(2, 10), replications=2, constant=MEAN_ABSOLUTE / 2),
    Problem(fejer_kink, 1, log=1, sizes=doubling(3, 11), replications=2, constant=2 / np.pi),
    Problem(gumbel_approach, 0, log=-1, sizes=doubling(4, 12), replications=2),
]
