"""Each estimate on a fixed design as a weighted sum, and the exact variance that follows."""

import math
from collections.abc import Iterable

import numpy as np
from scipy import fft

from simstudy.arrays import Array
from simstudy.exact.cell_fit import CellFit
from simstudy.exact.cell_law import CellLaw
from simstudy.windows.kernels import Kernel

_CHUNK = 2**10  # windows


def variances_by_points(weights: Iterable[Array], autocovariance: Array) -> Array:
    """w' Gamma w for each vector w of weights on successive errors, by one FFT each."""
    spectra: dict[int, Array] = {}
    variances = []
    for each in weights:
        half = fft.next_fast_len(len(each), real=True)
        if half not in spectra:
            padded = np.pad(autocovariance[: half + 1], (0, half + 1))[: half + 1]
            spectra[half] = fft.dct(padded, type=1) / half
            spectra[half][[0, -1]] /= 2
        transform = fft.rfft(each, 2 * half)
        variances.append(np.sum(spectra[half] * (transform.real**2 + transform.imag**2)))
    return np.array(variances)


def variances_by_cells(fit: CellFit, law: CellLaw) -> Array:
    """Each estimate's variance under ARMA errors, at any n. They need not be Gaussian.

    Going backwards through a window, the estimate's weights on a cell's outputs give those on its inputs: its
    normals, which add to the variance, and the state before it, which is an output of the cell before.
    """
    variances = np.zeros(len(fit.axis.at))
    for points in chunks_of_windows(fit):
        cells, weights = cell_weights(fit, points)
        on_state = np.zeros((cells.shape[1], len(law.start)))
        for classes, on_moments in zip(law.classes[cells[::-1]], weights[::-1]):
            on_inputs = (np.hstack([on_moments, on_state])[:, None] @ law.maps.take(classes, axis=0))[:, 0]
            on_normals, on_state = np.hsplit(on_inputs, [law.size])
            variances[points] += np.vecdot(on_normals, on_normals)
        variances[points] += np.square(on_state @ law.start).sum(axis=1)
    return variances


def chunks_of_windows(fit: CellFit) -> list[slice]:
    """The windows in slices, each so short that its weights stay in cache."""
    return [slice(start, start + _CHUNK) for start in range(0, len(fit.axis.at), _CHUNK)]


def cell_weights(fit: CellFit, points: slice) -> tuple[Array, Array]:
    """The cells [c, i] from the start of each window on, and the weights [c, i, moment] of their moments in it."""
    first, middle, end = fit.axis.bounds[:, points]
    wanted = first + np.arange((end - first).max())[:, None]
    cells = np.minimum(wanted, len(fit.axis.centres) - 1)
    shifts = (fit.axis.centres[cells] - fit.axis.at[points]) * fit.axis.inverse
    shifts[wanted >= end] = 0.0
    kernel = _kernel_series(fit.estimator.shape, shifts, cells >= middle, fit.terms) * (wanted < end)

    weights = np.zeros((fit.lags, fit.terms, *cells.shape))
    for of_lag, coefficients in zip(weights, fit.coefficients[:, points]):
        for j, term in enumerate(_recentred(coefficients.T[:, None], shifts)):
            count = min(len(kernel), fit.terms - j)
            of_lag[j : j + count] += term * kernel[:count]
    return cells, weights.reshape(-1, *cells.shape).transpose(1, 2, 0)


def _recentred(coefficients: Array, shifts: Array) -> Array:
    """The coefficients in t of polynomials in u = shift + t, by Horner's scheme. Powers run along the first axis."""
    recentred = coefficients + np.zeros(shifts.shape)
    for done in range(len(recentred) - 1):
        for k in range(len(recentred) - 1, done, -1):
            recentred[k - 1] += shifts * recentred[k]
    return recentred


def _kernel_series(kernel: Kernel, shifts: Array, on_right: Array, terms: int) -> Array:
    """The Taylor coefficients of K about each shift. The normal density's follow Hermite's recurrence."""
    if not kernel.gaussian:
        right = np.reshape(kernel.right, (-1, 1, 1))
        left = np.reshape(kernel.left, (-1, 1, 1))
        return _recentred(np.where(on_right, right, left), shifts)
    series = np.empty((terms, *shifts.shape))
    series[0] = np.exp(-(shifts**2) / 2) / math.sqrt(2 * math.pi)
    series[1] = -shifts * series[0]
    for k in range(2, terms):
        series[k] = -(shifts * series[k - 1] + series[k - 2]) / k
    return series
