"""Users' own problems for own.py, each as we take it and as the user's own script would run it.

Compiling is timed on neither side: a study file's modules run again on each load, so they use numba's cache.
"""

from collections.abc import Callable

import numpy as np
from numba import njit
from numpy.random import Generator

import simstudy as ss

RHO = 0.5
BATCH = 1000  # replications that a vectorised script draws at once


def _generator() -> Generator:
    return np.random.default_rng(0)


# The maximum-likelihood estimate of an exponential law's rate, which is 1.


def rate_error(n: int, rng: Generator) -> float:
    return abs(1 / rng.standard_exponential(n).mean() - 1)


compiled_rate_error = njit(cache=True)(rate_error)


@ss.batched
def batched_rate_error(n: int, rng: Generator, count: int) -> np.ndarray:
    return abs(1 / rng.standard_exponential((count, n)).mean(axis=1) - 1)


@ss.trajectory
def rate_errors_along_a_path(sizes: list[int], rng: Generator) -> np.ndarray:
    ends = np.asarray(sizes)
    return abs(ends / rng.standard_exponential(ends[-1]).cumsum()[ends - 1] - 1)


def rate_by_python(sizes: list[int], replications: int) -> list[float]:
    rng = _generator()
    return [np.mean([rate_error(n, rng) for _ in range(replications)]) for n in sizes]


@njit
def _rate_losses(n: int, replications: int, rng: Generator) -> np.ndarray:
    losses = np.empty(replications)
    for r in range(replications):
        losses[r] = compiled_rate_error(n, rng)
    return losses


def rate_by_numba(sizes: list[int], replications: int) -> list[float]:
    rng = _generator()
    return [_rate_losses(n, replications, rng).mean() for n in sizes]


# Least squares in an autoregression.


@njit(cache=True)
def autoregression(n: int, rng: Generator) -> np.ndarray:
    y = rng.standard_normal(n)
    for t in range(1, n):
        y[t] += RHO * y[t - 1]
    return y


@njit(cache=True)
def least_squares(y: np.ndarray) -> float:
    products = squares = 0.0
    for t in range(1, len(y)):
        products += y[t] * y[t - 1]
        squares += y[t - 1] ** 2
    return products / squares


@njit
def _autoregression_losses(n: int, replications: int, rng: Generator) -> np.ndarray:
    losses = np.empty(replications)
    for r in range(replications):
        losses[r] = abs(least_squares(autoregression(n, rng)) - RHO)
    return losses


def autoregression_by_numba(sizes: list[int], replications: int) -> list[float]:
    rng = _generator()
    return [_autoregression_losses(n, replications, rng).mean() for n in sizes]


# The log of an exponential law's mean, which is 0, with its standard error by the delta method.


def waits(n: int, rng: Generator) -> np.ndarray:
    return rng.standard_exponential(n)


def log_mean(x: np.ndarray) -> dict[str, np.ndarray]:
    mean = x.mean(axis=-1)
    return {"estimate": np.log(mean), "se": x.std(axis=-1, ddof=1) / (mean * np.sqrt(x.shape[-1]))}


@ss.batched
def batched_waits(n: int, rng: Generator, count: int) -> np.ndarray:
    return rng.standard_exponential((count, n))


@ss.batched
def batched_log_mean(x: np.ndarray) -> dict[str, np.ndarray]:
    return log_mean(x)


def first_wait(x: np.ndarray) -> float:
    """An estimator that costs next to nothing, so that what surrounds its calls shows."""
    return x[0] - 1


def _table(results: list[dict], join: Callable) -> dict[str, float]:
    estimate, se = (join([result[key] for result in results]) for key in ("estimate", "se"))
    coverage = np.mean(abs(estimate) < 1.96 * se)
    return {"bias": estimate.mean(), "sd": estimate.std(), "rmse": np.mean(estimate**2) ** 0.5, "coverage": coverage}


def coverage_by_python(sizes: list[int], replications: int) -> list[dict[str, float]]:
    rng = _generator()
    return [_table([log_mean(waits(n, rng)) for _ in range(replications)], np.array) for n in sizes]


def coverage_by_numpy(sizes: list[int], replications: int) -> list[dict[str, float]]:
    rng = _generator()
    batches = range(replications // BATCH)
    return [_table([log_mean(rng.standard_exponential((BATCH, n))) for _ in batches], np.concatenate) for n in sizes]


# Averaged stochastic gradient descent towards the median of a Laplace law, which is 0.


def _descent(sizes: list[int], rng: Generator) -> list[float]:
    errors = []
    position = total = 1.0
    checkpoints = set(sizes)
    for step, x in enumerate(rng.laplace(size=sizes[-1]).tolist(), start=1):
        position += (1 if x > position else -1) * step**-0.6
        total += position
        if step in checkpoints:
            errors.append(abs(total / step))
    return errors


@ss.trajectory
def descent(sizes: list[int], rng: Generator) -> list[float]:
    return _descent([int(n) for n in sizes], rng)


def descent_by_python(sizes: list[int], replications: int) -> np.ndarray:
    rng = _generator()
    return np.mean([_descent(sizes, rng) for _ in range(replications)], axis=0)
