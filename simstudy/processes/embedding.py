"""Exact Gaussian paths from an autocovariance, by the circulant embedding of Davies and Harte.

The circle's FFT is taken in two passes over a table, which keeps each transform in cache and is three
times as fast as one long transform. Frequency k sits at [k % rows, k // rows], and time runs row by row.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.random import Generator
from scipy import fft

from simstudy.arrays import Array
from simstudy.processes.base import Process
from simstudy.processes.normals import normals

_MOST_HALF_ROWS = 250  # a column's transform then fits the cache, and its stride is no power of two


@lru_cache(maxsize=32)
def _tables(process: Process, n: int) -> tuple[Array, Array]:
    """The Fourier coefficients' standard deviations, and the twiddle factors, for the rows up to rows / 2.

    The eigenvalues are non-negative for convex decreasing autocovariances and for fractional noise.
    """
    half_rows = min(2 ** int(math.log2(n) / 2), _MOST_HALF_ROWS)
    columns = fft.next_fast_len(math.ceil(n / half_rows), real=True)
    circle = 2 * half_rows * columns
    eigenvalues = fft.dct(process.autocovariance(np.arange(circle // 2 + 1.0)), type=1)

    row, column = np.ogrid[: half_rows + 1, :columns]
    frequencies = row + 2 * half_rows * column
    variances = eigenvalues[np.minimum(frequencies, circle - frequencies)] / (2 * circle)
    variances[[0, -1]] *= 2  # only the real part of these two rows is used
    twiddles = np.exp(2j * np.pi / circle * row * column)
    return np.sqrt(np.maximum(variances, 0)), twiddles


def embedded_paths(process: Process, count: int, n: int, rng: Generator) -> Array:
    """`count` paths of a Gaussian process, in O(n log n) each, with no truncation of the memory."""
    amplitudes, twiddles = _tables(process, n)
    table = normals(rng, count, 2 * amplitudes.size).view(complex).reshape(count, *amplitudes.shape)
    table *= amplitudes
    np.fft.ifft(table, axis=2, norm="forward", out=table)
    table *= twiddles
    circles = np.fft.irfft(table, axis=1, norm="forward").reshape(count, -1)
    return circles[:, :n].copy()
