"""Samplers and smoothers that several problems share."""

from functools import cache

import numpy as np
from scipy import fft, signal


def autoregression(n, rho, rng):
    """A stationary Gaussian AR(1) path with unit innovations."""
    shocks = rng.standard_normal(n)
    shocks[0] /= np.sqrt(1 - rho**2)
    return signal.lfilter([1], [1, -rho], shocks)


@cache
def _circulant_spectrum(n, hurst):
    lags = np.minimum(np.arange(2 * n), np.arange(2 * n, 0, -1))
    covariances = np.diff(np.abs(lags + np.array([[-1], [0], [1]])) ** (2 * hurst), 2, axis=0)[0] / 2
    return fft.rfft(covariances).real.clip(0)


def fractional_noise(n, hurst, rng):
    """Fractional Gaussian noise of variance 1: white noise, filtered by the root of a circulant covariance."""
    return fft.irfft(fft.rfft(rng.standard_normal(2 * n)) * np.sqrt(_circulant_spectrum(n, hurst)))[:n]


def bin_means(bins, values, count):
    """The mean of the values in each of `count` bins, or 0 in an empty one."""
    return np.bincount(bins, values, count) / np.bincount(bins, minlength=count).clip(1)


def top_uniforms(n, count, rng):
    """The `count` smallest of n uniforms, in order: the tail probabilities of a sample's largest values."""
    arrivals = np.cumsum(rng.exponential(size=count))
    return arrivals / (arrivals[-1] + rng.gamma(n + 1 - count))


def midpoints(n):
    """An even design on the unit interval."""
    return (np.arange(n) + 0.5) / n


def best_split(values):
    """How many values lie before the least-squares change in their mean."""
    before = np.arange(1, len(values))
    return before[np.argmax(np.cumsum(values - values.mean())[:-1] ** 2 / (before * (len(values) - before)))]
