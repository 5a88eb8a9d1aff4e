"""Problems in several indices, as papers have them, on which the rules for grids were chosen.

A bound is meant for the regime that its grid shows, such as a window that holds some data.
"""

import numpy as np
from numba import njit
from scipy import linalg, special

from .grid_problem import Grids, ladder
from .tools import autoregression, top_uniforms

GRIDS = Grids(held_out=False)


@GRIDS.add(["1/sqrt(N*T)", "1/T"], ["1/sqrt(T)"], ["1/sqrt(N*T)", "1/T"], N=ladder(5, 3, 4), T=ladder(5, 3, 5))
def incidental_parameters(N, T, rng):
    """The likelihood estimate of a panel's variance, with a mean for each unit, is biased by 1/T."""
    return abs(rng.chisquare(N * (T - 1)) / (N * T) - 1)


@GRIDS.add(
    ["1/N", "1/T"], ["1/sqrt(N) + 1/T"], ["1/T", "1/(N*T)", "1/sqrt(N*T)"], N=ladder(10, 2, 5), T=ladder(10, 2, 5)
)
def two_way_clusters(N, T, rng):
    """A panel's mean under unit and time effects; the cells' own noise adds 1/(NT)."""
    return rng.normal(0, np.sqrt(1 / N + 0.5 / T + 2 / (N * T))) ** 2


@GRIDS.add(["h^4", "1/(n*h)"], ["h^2 + 1/(n*h)"], ["1/(n*h)", "h^4 + 1/n"], n=ladder(250, 4, 4), h=ladder(0.8, 0.5, 5))
def density_at_a_point(n, h, rng):
    """A box kernel at the normal's mode."""
    return (rng.binomial(n, special.erf(h / np.sqrt(2))) / (2 * n * h) - 1 / np.sqrt(2 * np.pi)) ** 2


@GRIDS.add(["1/b^2", "b/n"], ["1/b + b/n"], ["b/n", "1/b^2 + 1/n"], 300, n=ladder(400, 2, 5), b=ladder(4, 2, 5))
def bartlett_window(n, b, rng):
    """A long-run variance from overlapping sums of length b, which is Bartlett's window."""
    sums = np.cumsum(autoregression(n, 0.5, rng))
    return (np.var(sums[b:] - sums[:-b]) / (4 * b) - 1) ** 2


@GRIDS.add(["h^2", "dt"], ["h + dt"], ["h^2", "dt"], 1, h=ladder(1 / 4, 0.5, 5), dt=ladder(1 / 50, 0.5, 6))
def heat_equation(h, dt, rng):
    """Implicit Euler with central differences, on the heat equation's first mode at time 0.2. Deterministic."""
    eigenvalue = (2 / h * np.sin(np.pi * h / 2)) ** 2
    return abs((1 + dt * eigenvalue) ** (-0.2 / dt) - np.exp(-0.2 * np.pi**2))


@GRIDS.add(["sqrt(log(p)/n)"], ["sqrt(p/n)"], ["1/sqrt(n)"], 200, n=ladder(50, 2, 4), p=ladder(10, 4, 4))
def many_proportions(n, p, rng):
    """The largest error among p proportions."""
    return np.abs(rng.binomial(n, 0.3, p) / n - 0.3).max()


@GRIDS.add(["sqrt(d/n)"], ["d/sqrt(n)"], ["1/sqrt(n)"], 200, n=ladder(200, 2, 4), d=ladder(5, 2, 4))
def covariance_operator(n, d, rng):
    """The operator norm of a sample covariance's error, with d below n."""
    main, beside = rng.chisquare(n - np.arange(d)), rng.chisquare(d - np.arange(1, d))
    return np.abs(linalg.eigvalsh_tridiagonal(main + np.r_[0, beside], np.sqrt(main[:-1] * beside)) / n - 1).max()


@GRIDS.add(["1/N", "1/M^2"], ["1/N + 1/M"], ["1/N", "1/(N*M) + 1/M^2"], 300, N=ladder(16, 4, 4), M=ladder(2, 2, 6))
def nested_logarithm(N, M, rng):
    """N outer samples of the log of a mean of M inner ones, as in an expected information gain."""
    return np.mean(0.7 * rng.standard_normal(N) + np.log(rng.gamma(M, size=N) / M)) ** 2


@njit
def _constant_steps(noise, step):
    x, total = 0.0, 0.0
    for shock in noise:
        x -= step * (np.expm1(min(x, 1.5)) + shock)
        total += x
    return total / len(noise)


@GRIDS.add(["g^2", "1/n"], ["g + 1/n"], ["1/n", "g^2"], 300, n=ladder(250, 3, 4), g=ladder(0.4, 0.5, 4))
def constant_step_averaging(n, g, rng):
    """Averaged gradient descent with a constant step g, on a skewed objective, keeps a bias of order g."""
    return _constant_steps(rng.standard_normal(n), g) ** 2


@GRIDS.add(["1/n", "(n*m)^(-4/5)"], ["n^(-4/5)"], ["(n*m)^(-4/5)", "1/n"], 200, n=ladder(25, 2, 5), m=ladder(2, 3, 5))
def sparse_to_dense(n, m, rng):
    """A mean of n curves seen at m points each, by a series cut off at (nm)^(1/5), for coefficients k^(-5/2)."""
    index = np.arange(1, round(2 * (n * m) ** 0.2) + 1)
    errors = rng.standard_normal(len(index)) * np.sqrt(0.3 / (n * index**2) + 1 / (n * m))
    return errors @ errors + 16 * special.zeta(5, len(index) + 1)


@GRIDS.add(["1/n", "1/(n*e)^2"], ["1/(n*e^2)"], ["1/n", "1/(n*e)^2"], 1000, n=ladder(100, 3, 5), e=ladder(0.8, 0.4, 5))
def private_proportion(n, e, rng):
    """A proportion with Laplace noise, for the privacy level e."""
    return ((rng.binomial(n, 0.3) + rng.laplace(0, 1 / e)) / n - 0.3) ** 2


@GRIDS.add(["1/sqrt(k)", "k/n"], ["1/sqrt(k) + sqrt(k/n)"], ["1/sqrt(k)"], n=ladder(1000, 2, 5), k=ladder(25, 2, 6))
def hill_threshold(n, k, rng):
    """Hill's estimate from the top k of n log-logistic values, whose second-order index is -1."""
    logs = -special.logit(top_uniforms(n, k + 1, rng))
    return abs(logs[:-1].mean() - logs[-1] - 1)


@GRIDS.add(
    ["dt", "1/sqrt(N)"], ["sqrt(dt) + 1/sqrt(N)"], ["dt", "1/sqrt(N)"], N=ladder(16, 4, 5), dt=ladder(1 / 4, 0.5, 5)
)
def interacting_particles(N, dt, rng):
    """The mean at time 1 of N Euler particles that grow with their own mean, against the mean-field limit e."""
    growth = (1 + dt) ** (1 / dt)
    return abs(rng.normal(growth, 0.5 * np.sqrt((growth**2 - 1) / (2 + dt) / N)) - np.e)


@GRIDS.add(["1/k", "(k/n)^2"], ["1/k + k/n"], ["1/k", "(k/n)^2 + 1/n"], n=ladder(500, 2, 5), k=ladder(5, 2, 6))
def neighbours_in_a_disc(n, k, rng):
    """The mean of k neighbours at the centre of a disc, for the curve 4|x|^2."""
    return (4 * top_uniforms(n, k, rng).mean() + 0.5 * rng.standard_normal() / np.sqrt(k)) ** 2


@GRIDS.add(["1/n", "h^4"], ["1/(n*h) + h^4"], ["1/n", "h^4"], n=ladder(200, 3, 4), h=ladder(0.4, 0.4, 5))
def quadratic_functional(n, h, rng):
    """A squared norm from the first 1/h < n coefficients k^(-3/2), debiased: the rest sum to h^2."""
    kept = round(1 / h)
    whole, beyond = special.zeta(3, [1, kept + 1])
    return ((rng.noncentral_chisquare(kept, 4 * n * (whole - beyond)) - kept) / n - 4 * whole) ** 2


@GRIDS.add(["r/n"], ["r/sqrt(n)"], ["1/n"], 100, n=ladder(16, 2, 3), r=ladder(1, 2, 4))
def low_rank_denoising(n, r, rng):
    """The error for each entry when a noisy n by n matrix is cut to its rank r: r (2n - r) parameters."""
    truth = np.diag(np.where(np.arange(n) < r, float(n), 0))
    seen = truth + rng.standard_normal((n, n))
    basis = np.linalg.eigh(seen.T @ seen)[1][:, -r:]
    return np.mean((seen @ basis @ basis.T - truth) ** 2)


@GRIDS.add(
    ["d/n", "d/m"], ["d^2/n + d/m"], ["d/m", "1/n + d/m"], 200, n=ladder(200, 3, 4), m=ladder(200, 3, 4), d=[4, 10, 25]
)
def sketched_regression(n, m, d, rng):
    """The excess risk of least squares on n rows, after a Gaussian sketch to m rows."""
    return rng.chisquare(d) / rng.chisquare(n - d + 1) + rng.chisquare(d) / rng.chisquare(m - d + 1)


@GRIDS.add(
    ["sqrt(h)", "1/sqrt(n*h)"],
    ["h^0.25 + 1/sqrt(n*h)"],
    ["1/sqrt(n*h)", "sqrt(h)"],
    n=[780, 2340, 7800, 23400],
    h=ladder(0.2, 0.4, 5),
)
def spot_volatility(n, h, rng):
    """The realised variance in a window h, for the variance at its start, when log volatility is Brownian."""
    count = round(n * h)
    returns = np.exp(0.5 * np.cumsum(rng.standard_normal(count)) / np.sqrt(n)) * rng.standard_normal(count)
    return abs(returns @ returns / count - 1)


@GRIDS.add(["1/K^2", "K/n"], ["1/K + K/n"], ["K/n", "1/K^2 + 1/n"], 200, n=ladder(200, 3, 5), K=ladder(4, 2, 5))
def histogram_bins(n, K, rng):
    """The integrated squared error of a histogram of the density 2x."""
    shares = np.diff(np.linspace(0, 1, K + 1) ** 2)
    return K * np.sum((rng.multinomial(n, shares) / n - shares) ** 2) + 1 / (3 * K**2)


@GRIDS.add(["sqrt(K/n)"], ["K/sqrt(n)"], ["1/sqrt(n)"], 200, n=ladder(250, 2, 5), K=ladder(5, 3, 4))
def total_variation(n, K, rng):
    """The total variation error of the frequencies of K unequal letters."""
    chances = np.arange(1, K + 1) ** -0.5
    chances /= chances.sum()
    return np.abs(rng.multinomial(n, chances) / n - chances).sum() / 2


@GRIDS.add(
    ["h^2", "1/(h*sqrt(n))"],
    ["h + 1/(h*sqrt(n))"],
    ["h^2", "h^2 + 1/sqrt(n)"],
    n=ladder(100, 10, 4),
    h=ladder(0.8, 0.5, 5),
)
def noisy_difference(n, h, rng):
    """A central difference of exp at 0, from n noisy values on each side."""
    return abs(np.sinh(h) / h - 1 + 0.1 * rng.standard_normal() / (h * np.sqrt(n)))


@GRIDS.add(["1/(N*T)", "1/T^4"], ["1/(N*T) + 1/T^2"], ["1/(N*T)"], 300, N=ladder(25, 4, 4), T=ladder(4, 2, 4))
def half_panel_jackknife(N, T, rng):
    """The half-panel jackknife of the units' mean log variance removes the bias 1/T, and leaves 1/T^2."""
    first, second = rng.chisquare(T - 1, (2, N))
    whole = np.log((first + second + rng.chisquare(1, N)) / (2 * T))
    return np.mean(2 * whole - np.log(first * second / T**2) / 2) ** 2


@njit
def _local_lines(x, y, points, h):
    fits = np.zeros(len(points))
    for index, point in enumerate(points):
        first, last = np.searchsorted(x, point - h), np.searchsorted(x, point + h)
        gaps = x[first:last] - point
        weights = h**2 - gaps**2
        weights *= np.sum(weights * gaps**2) - gaps * np.sum(weights * gaps)
        fits[index] = np.sum(weights * y[first:last]) / weights.sum()
    return fits


@GRIDS.add(
    ["h^4", "1/(n*h)"],
    ["h^2 + 1/(n*h)"],
    ["1/(n*h)", "h^4 + 1/n"],
    300,
    n=ladder(500, 2, 4),
    h=ladder(0.24, 0.5, 4),
)
def local_linear(n, h, rng):
    """A local linear fit to cos(5x) on a random design, at points away from the ends."""
    x, points = np.sort(rng.random(n)), np.linspace(0.25, 0.75, 21)
    fits = _local_lines(x, np.cos(5 * x) + 0.4 * rng.standard_normal(n), points, h)
    return np.mean((fits - np.cos(5 * points)) ** 2)
