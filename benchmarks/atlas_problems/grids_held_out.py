"""Problems in several indices that are held out: no rule for grids was chosen on them."""

import numpy as np
from scipy import signal, special

from .grid_problem import Grids, ladder
from .tools import autoregression, bin_means

GRIDS = Grids(held_out=True)


@GRIDS.add(
    ["1/sqrt(N*T)", "1/T"], ["1/sqrt(N) + 1/T"], ["1/sqrt(N*T)", "1/T"], 200, N=ladder(3, 3, 4), T=ladder(10, 2, 5)
)
def mean_group(N, T, rng):
    """The mean of N units' own autoregressive coefficients, each of which is biased by 1/T."""
    y = autoregression(N * (T + 1), 0.4, rng).reshape(N, T + 1)
    lagged = y[:, :-1] - y[:, :-1].mean(axis=1, keepdims=True)
    return abs(np.mean(np.sum(lagged * y[:, 1:], axis=1) / np.sum(lagged**2, axis=1)) - 0.4)


@GRIDS.add(["1/n", "1/B"], ["1/sqrt(n) + 1/B"], ["1/n", "1/(n*B)"], 500, n=ladder(25, 2, 5), B=ladder(25, 2, 5))
def bootstrap_variance(n, B, rng):
    """The relative error of a normal mean's variance, from B parametric resamples."""
    return (rng.chisquare(n - 1) / n * rng.chisquare(B) / B - 1) ** 2


@GRIDS.add(
    ["dt", "1/sqrt(T)"], ["sqrt(dt) + 1/sqrt(T)"], ["dt", "1/sqrt(T)"], 200, T=ladder(25, 3, 4), dt=ladder(0.8, 0.5, 4)
)
def sampled_diffusion(T, dt, rng):
    """Euler's likelihood for the rate of an Ornstein-Uhlenbeck path of length T, seen at steps dt."""
    x = autoregression(round(T / dt), np.exp(-dt), rng)
    return abs(x[:-1] @ np.diff(x) / (dt * x[:-1] @ x[:-1]) + 1)


@GRIDS.add(
    ["s*log(p)/n"], ["s*sqrt(p)/n"], ["log(p)/n", "s/n"], 100, n=ladder(100, 3, 3), p=ladder(64, 4, 3), s=[2, 6, 18]
)
def sparse_means(n, p, s, rng):
    """Soft thresholding of s large means among p, each seen with the variance 1/n."""
    truth = np.where(np.arange(p) < s, np.sqrt(n), 0)
    seen = truth + rng.standard_normal(p)
    return np.sum((np.sign(seen) * (np.abs(seen) - np.sqrt(2 * np.log(p))).clip(0) - truth) ** 2) / n


@GRIDS.add(
    ["h", "1/sqrt(n*h)"],
    ["sqrt(h) + 1/sqrt(n*h)"],
    ["1/sqrt(n*h)", "h + 1/sqrt(n)"],
    500,
    n=ladder(500, 3, 4),
    h=ladder(0.4, 0.5, 5),
)
def boundary_window(n, h, rng):
    """The mean response within h of the boundary, where the curve has a slope."""
    x = h * rng.random(max(rng.binomial(n, h), 1))
    return abs(np.sin(x).mean() + 0.5 * rng.standard_normal() / np.sqrt(len(x)))


@GRIDS.add(["g/b"], ["sqrt(g)/b"], [], 1000, g=ladder(0.2, 0.5, 4), b=ladder(1, 4, 4))
def minibatch_floor(g, b, rng):
    """The stationary squared error of gradient descent on a quadratic, with a constant step g and batches of b."""
    return rng.normal(0, np.sqrt(g / (b * (2 - g)))) ** 2


@GRIDS.add(["1/K^2", "1/n"], ["1/K + 1/n"], ["1/n", "1/K^2"], 300, n=ladder(200, 3, 4), K=ladder(2, 2, 4))
def stratified_adjustment(n, K, rng):
    """An effect adjusted within K strata, when both the outcome and the propensity jump inside one of them."""
    x = rng.random(n)
    beyond = x > 1 / 3
    treated = rng.random(n) < 0.25 + 0.5 * beyond
    y = 3 * beyond + rng.standard_normal(n)
    strata = (x * K).astype(int)
    surprise = treated - bin_means(strata, treated, K)[strata]
    return (surprise @ y / (surprise @ surprise)) ** 2


@GRIDS.add(
    ["d/(n*e^2)"],
    ["d^2/(n*e^2)"],
    ["d/n", "1/(n*e^2)"],
    200,
    n=ladder(1000, 3, 3),
    d=ladder(4, 3, 3),
    e=ladder(1, 0.5, 4),
)
def randomised_response(n, d, e, rng):
    """The squared error of d frequencies, when each bit of a one-hot answer is flipped for local privacy e."""
    flip = special.expit(-e / 2)
    counts = rng.multinomial(n, np.full(d, 1 / d))
    ones = rng.binomial(counts, 1 - flip) + rng.binomial(n - counts, flip)
    return np.sum(((ones / n - flip) / (1 - 2 * flip) - 1 / d) ** 2)


@GRIDS.add(["1/(m*n)", "1/n^2"], ["1/n"], ["1/(m*n)", "1/n^2"], 500, m=ladder(4, 4, 5), n=ladder(10, 2, 5))
def divide_and_conquer(m, n, rng):
    """The mean of m machines' estimates of an exponential rate, each from n observations and biased by 1/n."""
    return (np.mean(n / rng.gamma(n, size=m)) - 1) ** 2


@GRIDS.add(["h^2", "dt^2"], ["h + dt^2"], ["h^2", "dt^2"], 1, h=ladder(1 / 8, 0.5, 5), dt=ladder(1 / 8, 0.5, 5))
def travelling_wave(h, dt, rng):
    """Crank-Nicolson with central differences, for one wave over unit time: both lag in phase. Deterministic."""
    phase = 2 * np.arctan(np.sin(2 * np.pi * h) / h * dt / 2) / dt
    return abs(np.exp(1j * phase) - 1)


@GRIDS.add(["1/(n*g)", "g"], ["1/(n*g) + sqrt(g)"], ["g", "1/n + g"], 300, n=ladder(500, 2, 5), g=ladder(0.08, 0.5, 5))
def tracking_a_drift(n, g, rng):
    """Exponential smoothing with the gain g, of a Brownian level seen n times in noise: lag 1/(ng), and noise g."""
    level = np.cumsum(rng.standard_normal(n)) / np.sqrt(n)
    errors = signal.lfilter([g], [1, g - 1], level + rng.standard_normal(n)) - level
    return np.mean(errors[n // 2 :] ** 2)


@GRIDS.add(
    ["1/sqrt(n)", "1/sqrt(m)"],
    ["n^(-1/3) + 1/sqrt(m)"],
    ["1/sqrt(n)", "1/sqrt(n + m)"],
    200,
    n=ladder(25, 3, 4),
    m=ladder(25, 3, 4),
)
def two_sample_distance(n, m, rng):
    """The Kolmogorov distance between two samples from one law."""
    steps = rng.permutation(np.r_[np.full(n, 1 / n), np.full(m, -1 / m)])
    return np.abs(np.cumsum(steps)).max()
