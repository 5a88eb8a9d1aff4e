"""Causal inference and microeconometrics."""

import numpy as np
from numba import njit
from scipy import spatial, special

from .problem import FIVE, JOURNAL, MEAN_ABSOLUTE, Field
from .tools import bin_means

PROBLEMS = Field()


@PROBLEMS.add(1, constant=2 * np.log(4) / 0.6, replications=400)
def cross_fitted_aipw(n, rng):
    """Doubly robust scores with regressograms from the other fold reach the efficiency bound E[1/e + 1/(1 - e)]."""
    x = rng.random(n)
    treated = rng.random(n) < 0.2 + 0.6 * x
    y = 2 * np.sin(3 * x) + rng.standard_normal(n)
    count = round(n ** (1 / 3))
    bins, fold = (x * count).astype(int), np.arange(n) % 2
    cell, other = 2 * bins + fold, 2 * bins + 1 - fold
    propensity = bin_means(cell, treated, 2 * count).clip(0.1, 0.9)[other]
    control, active = bin_means(2 * cell + treated, y, 4 * count).reshape(-1, 2)[other].T
    correction = np.where(treated, (y - active) / propensity, (control - y) / (1 - propensity))
    return np.mean(active - control + correction) ** 2


@PROBLEMS.add(2 / 5, sizes=(50, 100, 200, 400, 800, 1600), replications=200)
def matching_five_covariates(n, rng):
    """Nearest-neighbour matching inside the controls' support: the bias n^(-2/d) beats the noise when d = 5."""
    controls, treated = rng.uniform(-1, 1, (n, 5)), rng.uniform(-0.5, 0.5, (n // 5, 5))
    outcomes = np.sum(controls**2, axis=1) + 0.5 * rng.standard_normal(n)
    matches = spatial.KDTree(controls, balanced_tree=False).query(treated)[1]
    observed = np.sum(treated**2, axis=1) + 0.5 * rng.standard_normal(len(treated))
    return abs(np.mean(observed - outcomes[matches]))


@PROBLEMS.add(1, log=1, replications=1000, constant=4 / 3)
def trimmed_weighting(n, rng):
    """A uniform propensity, trimmed at b = n^(-2/3): the variance is E[Y^2] log(1/b)/n, and the bias is b."""
    propensity = rng.random(n)
    kept = propensity[(rng.random(n) < propensity) & (propensity > n ** (-2 / 3))]
    return (np.sum(rng.normal(1, 1, len(kept)) / kept) / n - 1) ** 2


@PROBLEMS.add(0.3, replications=1000, constant=0.6 / 0.5)
def many_instruments(n, rng):
    """Two-stage least squares with K = n^0.7 orthonormal instruments has the bias 0.6 K/(0.5 n + K)."""
    first_stage, other = rng.standard_normal((2, round(n**0.7)))
    shock = 0.6 * first_stage + 0.8 * other
    first_stage[0] += np.sqrt(0.5 * n)
    return abs(first_stage @ shock / (first_stage @ first_stage))


@PROBLEMS.add(2 / 3)
def welfare_maximisation(n, rng):
    """The regret of the best empirical threshold rule: the threshold errs by n^(-1/3), and welfare is quadratic."""
    x = np.sort(rng.uniform(-1, 1, n))
    arm = 2 * rng.integers(2, size=n) - 1
    y = arm * x / 2 + 0.5 * x + rng.standard_normal(n)
    return x[np.argmin(np.cumsum(arm * y))] ** 2 / 4


@PROBLEMS.add(2, sizes=(8, 12, 16, 24, 32, 64, 128), replications=300, constant=1.6**2 + 1 - 0.6**2, largest=3000)
def dynamic_panel(n, rng):
    """The within estimator with N = T = n: Nickell's bias (1 + rho)/T, and the variance (1 - rho^2)/(NT)."""
    y = rng.standard_normal((n + 1, n))
    y[0] /= 0.8
    for time in range(n):
        y[time + 1] += 0.6 * y[time]
    lagged = y[:-1] - y[:-1].mean(axis=0)
    return (np.sum(lagged * y[1:]) / np.sum(lagged**2) - 0.6) ** 2


@PROBLEMS.add(4 / 7, sizes=FIVE)
def regression_kink(n, rng):
    """Local quadratic slopes on both sides, at h = n^(-1/7): the bias is h^2, and the variance 1/(n h^3)."""
    h = 1.2 * n ** (-1 / 7)
    slopes = []
    for cubic in (3, -1):
        x = h * rng.random(rng.binomial(n, h / 2))
        y = np.sin(x) + x**2 + cubic * x**3 + 0.2 * rng.standard_normal(len(x))
        design = np.vander(x, 3)
        slopes.append(np.linalg.solve(design.T @ design, design.T @ y)[1])
    return (slopes[0] - slopes[1]) ** 2


@njit
def _pair_slopes(x, y, h):
    total = 0.0
    for i in range(len(x)):
        for j in range(i + 1, len(x)):
            if x[j] - x[i] > h:
                break
            total += (x[j] - x[i]) * (y[j] - y[i])
    return 3 * total / h**3


@PROBLEMS.add(1 / 2, replications=400, largest=10**6)
def small_bandwidth_derivative(n, rng):
    """The density-weighted average derivative at h = n^(-1/2): the quadratic term 1/(n^2 h^3) beats the linear 1/n."""
    x = np.sort(rng.standard_normal(n))
    estimate = _pair_slopes(x, x + rng.standard_normal(n), 3 / np.sqrt(n)) / (n * (n - 1))
    return (estimate - 1 / (2 * np.sqrt(np.pi))) ** 2


@PROBLEMS.add(4 / 5, replications=1000, constant=1 + 4 / 9)
def dose_response(n, rng):
    """A window of half-width n^(-1/5) for a uniform dose and the curve 2 t^2: bias 2 h^2/3, and variance 1/(nh)."""
    h = n**-0.2
    doses = rng.uniform(-h, h, max(rng.binomial(n, h), 1))
    confounder = rng.standard_normal(len(doses))
    return np.mean(2 * doses**2 + 0.6 * confounder + 0.8 * rng.standard_normal(len(doses))) ** 2


@PROBLEMS.add(0.3, replications=1000, constant=MEAN_ABSOLUTE * np.sqrt(4 * 0.1))
def cluster_randomised(n, rng):
    """A trial in G = n^0.6 clusters with an intraclass correlation of 0.1: the variance is 4 (0.1/G + 0.9/n)."""
    each = round(n**0.6 / 2)
    means = rng.normal(0, np.sqrt(0.1 + 0.9 * 2 * each / n), (2, each))
    return abs(means[0].mean() - means[1].mean())


@PROBLEMS.add(1 / 2, sizes=JOURNAL)
def sample_selection(n, rng):
    """Heckman's two steps, with a probit on a three-valued instrument: a bounded smooth function of means."""
    level = rng.integers(3, size=n)
    shock = rng.standard_normal(n)
    seen = shock > 0.8 * (1 - level)
    share = (np.bincount(level, seen, 3) + 0.5) / (np.bincount(level, minlength=3) + 1)
    mills = (np.exp(-(special.ndtri(share) ** 2) / 2) / np.sqrt(2 * np.pi) / share)[level[seen]]
    y = 0.6 * shock[seen] + 0.8 * rng.standard_normal(len(mills))
    centred = mills - mills.mean()
    slope = np.clip(centred @ y / (centred @ centred + 1 / n), -3, 3)
    return abs(y.mean() - slope * mills.mean())


@PROBLEMS.add(1 / 2, log=1 / 2, constant=1)
def intersection_bounds(n, rng):
    """The least of sqrt(n) binding moment bounds, each from n observations, errs by sqrt(2 log(sqrt n)/n)."""
    common, own = rng.standard_normal(), rng.standard_normal(round(np.sqrt(n)))
    return abs(0.5 * common + own.min()) / np.sqrt(n)
