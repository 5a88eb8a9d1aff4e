"""The rate in the limit, by Bayesian averaging over the ways in which a risk can approach it.

With x = log n, each model says that

    log risk = log C - a x + L log x + s log(1 + b f(x)) + wiggle + drift + Monte Carlo error.

The *correction* s log(1 + b f) dies out as n grows: f is a power of n or else 1/log n, scaled to 1 at the smallest
size, and the signs of s and b say whether the rate is approached from above or below. The *wiggle* is a Gaussian
process for whatever follows no expansion. The *drift* is a straight line too faint for the ladder's span to reveal, so
no number of replications narrows an interval beyond it.

The models form a grid of corrections by wiggles. Each is linearised around its point of the grid, so that it gives a
normal posterior for log C, a or L, and a marginal likelihood, in closed form. Their prior weights, in prior.json, are
fitted by maximum likelihood to problems whose rates are theorems (`make prior`).
"""

import itertools
import json
import math
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from simstudy.arrays import Array
from simstudy.formula.order import CONSTANT, Order
from simstudy.rates.curve import RESIDUALS, Curve

PRIOR_FILE = Path(__file__).with_name("prior.json")

# The grid of corrections: f = n^-speed, where a speed of 0 stands for 1/log n; the sign s; and the size b,
# which is negative in 1/(n - k), as when degrees of freedom are lost.
SPEEDS = (0, 1 / 10, 1 / 5, 1 / 3, 1 / 2, 1, 2)
SIGNS = (1, -1)
SIZES = (-0.6, -0.3, 0.02, 0.1, 0.3, 1, 3, 10, 100)
CORRECTIONS = np.array(list(itertools.product(SPEEDS, SIGNS, SIZES)))

# The grid of wiggles: the standard deviation at the smallest size, the distance in log n over which the wiggle is
# smooth, and the power of n by which it fades. A rough one is scatter, as from a bandwidth rounded to whole numbers.
WIGGLES = np.array(
    [
        *((sd, 0, 0) for sd in (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1)),
        *((sd, 1, 0) for sd in (0.01, 0.03, 0.1, 0.3)),
        *((sd, smooth, fading) for sd in (0.1, 0.3, 1) for smooth, fading in ((0, 1), (1, 1), (1, 0.4))),
    ]
)

_SPREAD = 0.5  # of log b and of s around a point of the grid, so that neighbouring models overlap
_DRIFT = 0.1  # the standard deviation of the drift's slope, times the span in log n to the power 3/2
_LEAST_DRIFT = 0.0012  # what corrections such as log log n / log n leave of that slope on the longest ladders
_TAIL = 0.02  # each tail of a 95% interval: real approaches stray a little further than their models
_MOST_SIZES = 24  # more are averaged in groups of neighbours, which loses nothing about a smooth curve

_Y, _POWER, _LOG, _LEVEL = range(4)  # the columns of a Gram matrix: log risk, and the regressors of a, L and log C


@dataclass(frozen=True)
class Prior:
    """The fitted weights.

    Attributes:
        corrections: Of each row of CORRECTIONS, for a rate without a log factor.
        corrections_with_log: The same for a rate with one.
        wiggles: Of each row of WIGGLES.
        denominators: Of an exponent in lowest terms, by its denominator from 1 up; and last, of any other exponent.
        log_powers: Of each power of log n in candidates.LOG_POWERS; and last, of a power equal to the exponent.
    """

    corrections: Array
    corrections_with_log: Array
    wiggles: Array
    denominators: Array
    log_powers: Array


@cache
def fitted_prior() -> Prior:
    """The weights in prior.json."""
    return Prior(**{name: np.array(weights) for name, weights in json.loads(PRIOR_FILE.read_text()).items()})


@dataclass(frozen=True)
class Mixture:
    """The posterior law of one number: a mixture of normals, one for each model that the data leave open.

    Attributes:
        weights: Each model's posterior probability.
        means: The number's mean under each.
        sds: Its standard deviation under each.
        log_evidence: The log of the data's probability under all the models together, up to a constant.
    """

    weights: Array
    means: Array
    sds: Array
    log_evidence: float = 0.0

    @classmethod
    def of(cls, log_weights: Array, means: Array, sds: Array) -> "Mixture":
        """Average models, given each one's log prior plus its log marginal likelihood."""
        best = log_weights.max()
        weights = _exp(log_weights - best).astype(float)
        total = weights.sum()
        kept = weights > 2e-5 * total
        return cls(weights[kept] / weights[kept].sum(), means[kept], sds[kept], float(best + np.log(total)))

    def below(self, value: float) -> float:
        """The probability that the number is below `value`."""
        return float(ndtr((value - self.means) / self.sds) @ self.weights)

    def density(self, values: Array) -> Array:
        """The posterior density at each of `values`."""
        scores = (values[:, None] - self.means).astype(np.float32) / self.sds.astype(np.float32)
        heights = (self.weights / self.sds / np.sqrt(2 * np.pi)).astype(np.float32)
        return (_exp(scores**2 / -2) @ heights).astype(float)

    def quantile(self, level: float) -> float:
        """The value that the number is below with probability `level`, by Newton's method within a bracket."""
        each = self.means + ndtri(level) * self.sds
        low, high, value = each.min(), each.max(), each @ self.weights
        for _ in range(60):
            miss = self.below(value) - level
            if abs(miss) < 1e-4:
                break
            low, high = (value, high) if miss < 0 else (low, value)
            value -= miss / self.density(np.array([value]))[0]
            if not low < value < high:
                value = (low + high) / 2
        return float(value)

    @cached_property
    def sd(self) -> float:
        return float(self.weights @ ((self.means - self.weights @ self.means) ** 2 + self.sds**2)) ** 0.5

    @cached_property
    def median(self) -> float:
        return self.quantile(0.5)

    @cached_property
    def low(self) -> float:
        return self.quantile(_TAIL)

    @cached_property
    def high(self) -> float:
        return self.quantile(1 - _TAIL)

    @property
    def interval(self) -> tuple[float, float]:
        """The interval that is promised, and measured, to cover 95 times in 100."""
        return self.low, self.high


class Posterior:
    """The models of one curve.

    Args:
        curve: The risks, all positive and finite, at three sizes or more.
        known: A factor that is divided out first, such as an exponential.
        caution: A factor on the Monte Carlo variances.
    """

    def __init__(self, curve: Curve, known: Order = CONSTANT, caution: float = 1.0) -> None:
        x = np.log(curve.sizes)
        y = curve.logs - known.logs(curve.sizes)
        log_x = np.log(x) if x[0] > 0 else np.zeros(len(x))
        # Regressors are measured from the top, and a line is taken out: that keeps the sums of squares small.
        self._top = x[-1], y[-1], log_x[-1]
        self._line = (y[0] - y[-1]) / (x[-1] - x[0])
        self.has_logs = bool(x[0] > 0)
        self._has_errors = curve.source != RESIDUALS

        correction, *spreads = _corrections(x)
        rest = y - y[-1] + self._line * (x - x[-1])
        columns = [rest - correction, x[-1] - x, log_x - log_x[-1], 1, *spreads]
        groups = _averaging(len(x))
        designs = np.array(np.broadcast_arrays(*columns)) @ groups.T
        noise = groups @ (caution * _monte_carlo(curve) + _misfits(x)) @ groups.T

        # A Gram matrix for each model: the last axis runs over wiggles, and within those over corrections.
        whitening = np.linalg.inv(np.linalg.cholesky(noise))
        whitened = whitening @ designs.reshape(-1, len(groups)).T
        whitened = whitened.reshape(len(noise), len(groups), len(columns), -1)
        gram = np.einsum("wsic,wsjc->ijwc", whitened, whitened).reshape(len(columns), len(columns), -1)
        log_scale = np.repeat(np.log(np.diagonal(whitening, axis1=1, axis2=2)).sum(axis=1), len(CORRECTIONS))
        for _ in spreads:
            gram, gained = _integrate_last(gram, precision=1)
            log_scale = log_scale + gained
        self._with_level = gram, log_scale
        self._gram, gained = _integrate_last(gram, precision=0)
        self._log_scale = log_scale + gained

    def _residual(self, exponent: float, log_power: float) -> Array:
        """The combination of the first three columns that is left of the log risk at this rate."""
        return np.array([1, self._line - exponent, -log_power])

    def _regress(self, gram: Array, log_weights: Array, residual: Array, regressor: int, offset: float) -> Mixture:
        """The posterior of `offset` plus the coefficient of one column, whose prior is flat."""
        products = residual @ gram[:, :_LEVEL]
        squares = residual @ products[:_LEVEL]
        information = np.maximum(gram[regressor, regressor], 1e-12)
        coefficient = products[regressor] / information
        fit = -(squares - coefficient * products[regressor] + np.log(information)) / 2
        return Mixture.of(log_weights + fit, offset + coefficient, information**-0.5)

    def exponent(self, log_power: float = 0.0) -> Mixture:
        """The limit exponent a, given the power of log n."""
        log_weights = self._log_scale + _log_prior(bool(log_power), self._has_errors)
        return self._regress(self._gram, log_weights, self._residual(self._line, log_power), _POWER, self._line)

    def log_power(self, exponent: float) -> Mixture:
        """The power L of log n, given the exponent. It needs `has_logs`."""
        log_weights = self._log_scale + _log_prior(True, self._has_errors)
        return self._regress(self._gram, log_weights, self._residual(exponent, 0), _LOG, 0)

    def log_constant(self, exponent: float, log_power: float) -> Mixture:
        """The logarithm of the constant C, given the rate.

        It keeps an error that no ladder reveals: 1%, and the effect of a term near 1 that may stand beside log n.
        """
        gram, log_scale = self._with_level
        x, y, log_x = self._top
        log_weights = log_scale + _log_prior(bool(log_power), self._has_errors)
        at_top = y + exponent * x - log_power * log_x
        level = self._regress(gram, log_weights, self._residual(exponent, log_power), _LEVEL, at_top)
        return replace(level, sds=np.hypot(level.sds, 0.01 + abs(log_power) / max(x, 1)))

    def log_likelihoods(self, exponent: float, log_power: float) -> Array:
        """Each model's log marginal likelihood at a known rate, by wiggle and correction."""
        residual = self._residual(exponent, log_power)
        return (self._log_scale - residual @ (residual @ self._gram) / 2).reshape(len(WIGGLES), -1)

    def log_evidence(self, exponents: Array, log_powers: Array) -> Array:
        """The log evidence for each of some rates with a log factor, on the scale of a `Mixture`'s."""
        residuals = np.array([np.ones(len(exponents)), self._line - exponents, -log_powers])
        products = (residuals[:, None] * residuals).reshape(_LEVEL**2, -1).T
        squares = products @ self._gram.reshape(_LEVEL**2, -1)
        log_weights = self._log_scale + _log_prior(True, self._has_errors) - squares / 2
        best = log_weights.max(axis=1)
        return best + np.log(_exp(log_weights - best[:, None]).sum(axis=1, dtype=float) / np.sqrt(2 * np.pi))


@cache
def _log_prior(has_log: bool, has_errors: bool) -> Array:
    """Each model's log prior weight. Without standard errors the wiggle is all the noise, and any is as likely."""
    prior = fitted_prior()
    wiggles = prior.wiggles if has_errors else np.full(len(WIGGLES), 1 / len(WIGGLES))
    with np.errstate(divide="ignore"):
        return np.log(np.outer(wiggles, prior.corrections_with_log if has_log else prior.corrections)).ravel()


def _exp(logs: Array) -> Array:
    """The exponential of numbers up to 0. For speed it has single precision, and never underflows."""
    return np.exp(np.maximum(logs, -50), dtype=np.float32)


def _drift_sd(log_span: float) -> float:
    """The standard error that an exponent keeps, with any number of replications, on a ladder of this span in log n."""
    return math.hypot(_DRIFT / log_span**1.5, _LEAST_DRIFT)


def _corrections(x: Array) -> list[Array]:
    """Each correction at each size; and then the ways in which it may vary, each at one standard deviation."""
    speed, sign, size = CORRECTIONS.T[:, :, None]
    positive = x + max(1 - x[0], 0)
    term = size * np.where(speed > 0, np.exp(-speed * (x - x[0])), positive[0] / positive)
    share = term / (1 + term)
    correction = sign * np.log1p(term)
    return [correction, _SPREAD * correction, _SPREAD * share, _SPREAD * share**2]


def _misfits(x: Array) -> Array:
    """The covariance of each wiggle, with the drift, and with the least scatter that keeps it well conditioned."""
    sd, smooth, fading = WIGGLES.T[:, :, None]
    scale = sd * np.exp(-fading * (x - x[0]))
    correlation = np.where(smooth[:, None] > 0, np.exp(-(np.subtract.outer(x, x) ** 2) / 2), np.eye(len(x)))
    drift = _drift_sd(x[-1] - x[0]) * (x[-1] - x)
    least = WIGGLES[0, 0] ** 2 * np.eye(len(x))
    return scale[:, :, None] * correlation * scale[:, None] + np.outer(drift, drift) + least


def _monte_carlo(curve: Curve) -> Array:
    """The covariance of the log risks. Estimated variances are widened so that a normal tail matches Student's."""
    dof = np.median(curve.dof) * len(curve.dof) / 2
    return (stdtrit(max(dof, 1), 0.99) / ndtri(0.99)) ** 2 * curve.covariance


def _averaging(count: int) -> Array:
    """The matrix that averages `count` sizes in groups of neighbours."""
    groups = min(count, _MOST_SIZES)
    members = np.arange(count) * groups // count == np.arange(groups)[:, None]
    return members / members.sum(axis=1, keepdims=True)


def _integrate_last(gram: Array, precision: float) -> tuple[Array, Array]:
    """Integrate out the last column's coefficient, whose prior is normal with this precision, or flat if that is 0.

    This is one step of the sweep operator. It returns the Gram matrix of the other columns, and the log of the
    factor that the marginal likelihood gains.
    """
    pivot = gram[-1, -1] + precision
    column = gram[-1, :-1] / np.sqrt(pivot)
    return gram[:-1, :-1] - column[:, None] * column, -np.log(pivot) / 2
