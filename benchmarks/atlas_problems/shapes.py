"""Shape constraints, change points and boundaries."""

import numpy as np
from numba import njit
from scipy import optimize, special

from .problem import FIVE, JOURNAL, Field
from .tools import autoregression, best_split, fractional_noise, midpoints

PROBLEMS = Field()
CHERNOFF_MEAN, CHERNOFF_VARIANCE = 0.412737, 0.263560  # E|Z| and E Z^2, where Z maximises W(t) - t^2


def isotonic(y):
    return optimize.isotonic_regression(y).x


@PROBLEMS.add(2 / 3, replications=300, constant=CHERNOFF_VARIANCE * (4 * 0.5**2 * 4) ** (2 / 3) / 0.75 ** (4 / 3))
def isotonic_dependent(n, rng):
    """Isotonic regression on a line under AR(1) errors: Chernoff's law with the long-run variance, averaged."""
    line = 4 * midpoints(n)
    return np.mean((isotonic(line + 0.5 * autoregression(n, 0.25, rng)) - line) ** 2)


@PROBLEMS.add(1 / 3, constant=CHERNOFF_MEAN * (4 * np.exp(-2) * (1 - np.exp(-1)) * 2) ** (1 / 3))
def current_status(n, rng):
    """The likelihood estimate of a distribution function from current status data: (4 F (1 - F) f/(g n))^(1/3) Z."""
    visits = np.sort(rng.uniform(0, 2, n))
    estimate = isotonic((rng.exponential(size=n) < visits).astype(float))
    return abs(estimate[np.searchsorted(visits, 1)] - 1 + np.exp(-1))


@PROBLEMS.add(1, log=1, constant=3, replications=300)
def isotonic_steps(n, rng):
    """Isotonic regression adapts to three flat pieces: each costs the harmonic sum of its length, over n."""
    steps = np.floor(3 * midpoints(n))
    return np.mean((isotonic(steps + rng.standard_normal(n)) - steps) ** 2)


@PROBLEMS.add(3 / 7)
def isotonic_inflection(n, rng):
    """Isotonic regression where the curve x^3 is flat to second order: h^3 meets 1/sqrt(nh)."""
    return abs(isotonic((2 * midpoints(n) - 1) ** 3 + 0.3 * rng.standard_normal(n))[n // 2])


@PROBLEMS.add(0.22 / 1.22, replications=300)
def isotonic_long_memory(n, rng):
    """Isotonic regression under fractional noise with H = 0.78: the bias h meets the noise (nh)^(H - 1)."""
    line = 3 * midpoints(n)
    return abs(isotonic(line + 0.5 * fractional_noise(n, 0.78, rng))[n // 2] - line[n // 2])


@PROBLEMS.add(0.6, replications=1000, constant=3 / 4)
def shrinking_break(n, rng):
    """A break of size d = 2 n^-0.2 is missed by argmax(W(t) - |t|/2)/d^2 observations, whose mean size is 3/d^2."""
    y = rng.standard_normal(n) + 2 * n**-0.2 * (np.arange(n) >= n // 2)
    return abs(best_split(y) - n // 2) / n


@PROBLEMS.add(1, sizes=JOURNAL)
def variance_break(n, rng):
    """The likelihood estimate of a break in the variance of residuals from a fitted AR(1) errs by O(1) points."""
    y = autoregression(n + 1, 0.5, rng) * np.where(np.arange(n + 1) > n // 2, 1.6, 1)
    squares = np.cumsum((y[1:] - y[:-1] * (y[1:] @ y[:-1]) / (y[:-1] @ y[:-1])) ** 2)
    before = np.arange(n // 10, n - n // 10)
    early, late = squares[before - 1] / before, (squares[-1] - squares[before - 1]) / (n - before)
    return abs(before[np.argmin(before * np.log(early) + (n - before) * np.log(late))] - n // 2) / n


@njit
def _cusum_delay(threshold, seed):
    np.random.seed(seed)
    statistic, delay = 0.0, 0
    while statistic < threshold:
        statistic = max(statistic + 0.5 * np.random.normal(0.5, 1) - 0.125, 0.0)
        delay += 1
    return delay


@PROBLEMS.add(0, log=1, constant=8)
def detection_delay(n, rng):
    """Page's rule with the threshold log(n) detects a shift of 1/2 after log(n)/I steps, where I = 1/8."""
    return _cusum_delay(np.log(n), rng.integers(2**32))


@PROBLEMS.add(1 / 2, sizes=FIVE)
def broken_stick(n, rng):
    """The knot of a continuous broken line, by least squares, is a regular parameter."""
    x = midpoints(n)
    y = 2 * (x - 0.6).clip(0) + 0.5 * rng.standard_normal(n)
    after = np.arange(1.0, n)  # the hinge that covers the last `after` points is after, ..., 2, 1, from the end
    products = np.cumsum(np.cumsum((y - y.mean())[::-1]))[:-1]
    squares = after * (after + 1) * (2 * after + 1) / 6 - (after * (after + 1) / 2) ** 2 / n
    return abs(x[n - 2 - np.argmax(products**2 / squares)] - 0.6)


@PROBLEMS.add(1 / 2, sizes=JOURNAL, constant=np.sqrt(np.pi / 2 * 0.5 * 0.5**0.5 / 3))
def free_disposal_hull(n, rng):
    """The free disposal hull misses the frontier sqrt(x) by a Weibull gap: a triangle of area 1/n is empty."""
    x = rng.random(n)
    output = np.sqrt(x) - rng.exponential(1 / 6, n)
    return np.sqrt(0.5) - output[x <= 0.5].max(initial=0)


@PROBLEMS.add(2 / 3, replications=300)
def isotonic_calibration(n, rng):
    """Recalibrating a score by isotonic regression: the squared error of the probabilities is n^(-2/3)."""
    chances = special.expit(np.sort(rng.normal(-1, 1.5, n)))
    return np.mean((isotonic((rng.random(n) < chances).astype(float)) - chances) ** 2)


@PROBLEMS.add(1 / 3, sizes=JOURNAL)
def maximum_score(n, rng):
    """Manski's maximum score intercept, under errors whose spread varies: cube-root asymptotics."""
    x = np.sort(rng.standard_normal(n))
    choices = np.sign(x - 0.5 + 0.25 * (1 + x**2) * rng.logistic(size=n))
    return abs(x[np.argmin(np.cumsum(choices))] - 0.5)
