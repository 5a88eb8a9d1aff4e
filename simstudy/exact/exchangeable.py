"""Exact mean squared error of a local mean, at any n, on an independent design with dependent errors.

The estimate's error is sum w_i (g_i + eta_i), with w_i = K_i / sum K and g_i = m(Z_i) - m(z). The M weights are
exchangeable and sum to 1, so the errors' covariances enter only through their mean. The weights' moments follow from

    1 / (sum K)^2 = integral of t exp(-t sum K) dt,

under which the M observations factorise.
"""

import math
from typing import NamedTuple

import numpy as np

from simstudy.estimators.base import Estimator
from simstudy.estimators.nadaraya_watson import NadarayaWatson
from simstudy.estimators.panel_mean import PanelMean
from simstudy.exact.gaussian import lag_rule
from simstudy.models.base import Model
from simstudy.models.panel import Panel
from simstudy.models.regression import Regression, Volatility
from simstudy.processes.arma import IID
from simstudy.processes.base import Process
from simstudy.quadrature import log_panels, panels
from simstudy.windows.kernels import Kernel

_EMPTY = 1e-4  # the most probability of an empty window, which the formula neglects
_DUAL_RANGE = 1e8  # t runs from this far below 1 / E sum K to this far above it


class _Moments(NamedTuple):
    """E (sum w_i g_i)^2 and E sum w_i^2."""

    of_signal: float
    of_weights: float


def applies(model: Model, estimator: Estimator) -> bool:
    """Whether the estimate is a mean with exchangeable, positive weights, of errors whose covariances are known."""
    if not isinstance(model, Regression) or isinstance(model, Volatility):
        return False
    if not isinstance(estimator, NadarayaWatson | PanelMean) or estimator.shape.order > 2:
        return False
    if not isinstance(model.process, IID) or model.dimension > 1 or model.errors != "independent" or model.noise_scale:
        return False
    if isinstance(model, Panel) and (model.common_process or len(model.populations(0)) > 1):
        return False
    return all(noise.autocovariance(np.zeros(1)) is not None for noise, _, _ in _errors(model, 1))


def risk(model: Regression, kernel: Kernel, at: float, n: int, bandwidth: float) -> float:
    """The mean squared error at one point; NaN if its window may be empty, or holds a kink."""
    count = model.observations(n)
    moments = _moments(model, kernel, at, count, bandwidth)
    errors = _errors(model, count // n)
    variance = sum(share * noise.sd**2 for noise, share, _ in errors)
    of_mean = sum(share * _variance_of_mean(noise, n) / copies for noise, share, copies in errors)
    mean_covariance = (of_mean - variance / count) / (1 - 1 / count)
    return moments.of_signal + moments.of_weights * variance + (1 - moments.of_weights) * mean_covariance


def _errors(model: Regression, individuals: int) -> list[tuple[Process, float, int]]:
    """Each process in the errors, with its share of them and its number of independent copies."""
    if isinstance(model, Panel) and model.common_noise:
        return [(model.noise, 1 - model.noise_share, individuals), (model.common_noise, model.noise_share, 1)]
    return [(model.noise, 1.0, individuals)]


def _variance_of_mean(process: Process, n: int) -> float:
    lags, counts = lag_rule(float(n))
    return float((counts * (1 - lags / float(n))) @ np.asarray(process.autocovariance(lags)) / n)


def _moments(model: Regression, kernel: Kernel, at: float, count: int, bandwidth: float) -> _Moments:
    (population,) = model.populations(0)
    assert population.law
    width = population.multiple * bandwidth
    u, weights = panels(np.linspace(-kernel.reach, kernel.reach, 33), 8)
    z = at + width * u
    chances = width * weights * population.law.pdf(z)
    is_smooth = model.kinks(z[0], z[-1]) == {}
    if not is_smooth or count * chances[np.abs(u) < 1].sum() < -math.log(_EMPTY):
        return _Moments(math.nan, math.nan)

    heights = kernel(u)
    signal = heights * (model.truth(z) - model.truth(np.array([at])))
    typical = 1 / (count * float(chances @ heights))
    t, steps = log_panels(typical / _DUAL_RANGE, typical * _DUAL_RANGE)
    exponents = -np.outer(t, heights)
    tilted = np.exp(exponents) * chances
    transform = np.maximum(np.expm1(exponents) @ chances, np.nextafter(-1, 0))  # E exp(-t K) - 1
    log_transform = np.log1p(transform)

    size = float(count)
    of_one = size * steps * t * np.exp((size - 1) * log_transform)
    of_two = size * (size - 1) * steps * t * np.exp((size - 2) * log_transform)
    of_signal = of_one @ (tilted @ signal**2) + of_two @ (tilted @ signal) ** 2
    return _Moments(float(of_signal), float(of_one @ (tilted @ heights**2)))
