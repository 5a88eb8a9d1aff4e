"""Exact Gaussian paths from an autocovariance, by circulant embedding."""

from functools import lru_cache

import numpy as np
from numpy.random import Generator
from scipy import fft

from simstudy.arrays import Array
from simstudy.processes.base import Process
from simstudy.processes.loops import normals

MEMORY = 80  # bytes per value


@lru_cache(maxsize=32)
def _amplitudes(process: Process, half: int) -> Array:
    """Standard deviations of the Fourier coefficients of a circular series of 2 `half` values.

    The eigenvalues are non-negative for convex decreasing autocovariances and for fractional noise.
    """
    eigenvalues = fft.dct(process.autocovariance(np.arange(half + 1.0)), type=1)
    eigenvalues[[0, -1]] *= 2  # these two coefficients are real
    return np.sqrt(np.maximum(eigenvalues, 0) / (4 * half))


def embedded_paths(process: Process, count: int, n: int, rng: Generator) -> Array:
    """O(n log n) a path, with no truncation of the memory."""
    half = fft.next_fast_len(max(n - 1, 1), real=True)
    coefficients = normals(rng, count, 2 * half + 2).view(complex)
    coefficients *= _amplitudes(process, half)
    return fft.irfft(coefficients, norm="forward", overwrite_x=True)[:, :n].copy()
