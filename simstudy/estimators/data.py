"""Checks on the arrays that users pass to the public estimators."""

from typing import Any

import numpy as np
from numba import njit

from simstudy import limits
from simstudy.arrays import VECTORISED, Array
from simstudy.errors import ParameterError, require, shorten


@njit(**VECTORISED)
def _all_finite(values: Array) -> bool:
    total = 0.0
    for i in range(len(values)):
        total += 0 * values[i]
    return total == 0


def numbers(key: str, values: Any) -> Array:
    """Anything array-like as floats, all finite. Masked entries count as NaN."""
    try:
        array = np.asarray(values)
        if array.dtype.kind in "cmM":
            raise TypeError(f"it holds {array.dtype}")
        array = array.astype(float, copy=False)
    except (TypeError, ValueError) as error:
        raise ParameterError(key, f"must be a rectangular array of real numbers ({shorten(error)}).") from None
    if isinstance(values, np.ma.MaskedArray):
        array = np.where(values.mask, np.nan, array)
    if not _all_finite(array.ravel(order="K")):
        where = ", ".join(map(str, np.argwhere(~np.isfinite(np.atleast_1d(array)))[0]))
        raise ParameterError(key, f"holds NaN or infinity, first at position {where}.")
    return array


def positions(key: str, values: Any, axes: int = 1) -> Array:
    """Observed positions, indexed by `axes` leading axes and then by coordinate."""
    array, lead = numbers(key, values), "n" if axes == 1 else "N, T"
    require(array.size, key, "is empty.")
    if array.ndim != axes and (array.ndim != axes + 1 or array.shape[-1] > limits.DIMENSION):
        raise ParameterError(
            key, f"must have shape ({lead}) or ({lead}, d) with d <= {limits.DIMENSION}, not {array.shape}."
        )
    return array if array.ndim > axes else array[..., None]


def responses(values: Any, observed: Array, partner: str) -> Array:
    y, shape = numbers("y", values), observed.shape[:-1]
    if y.shape not in (shape, (*shape, 1)):
        raise ParameterError("y", f"has shape {y.shape}, but {partner} has {shape}: their lengths must be equal.")
    return y.reshape(shape)


def points(values: Any, dimension: int) -> Array:
    """Evaluation points, one a row."""
    at = numbers("at", values)
    if at.ndim > 2 or not (at.shape[-1:] == (dimension,) or at.size == 0 or (dimension == 1 and at.ndim <= 1)):
        raise ParameterError("at", f"has shape {at.shape}, but the data have {dimension} coordinate(s).")
    return at.reshape(-1, dimension)


def bandwidths(values: Any, count: int, each: str) -> Array:
    """One positive bandwidth, or `count` of them."""
    widths = numbers("bandwidth", values).ravel()
    require(len(widths) in (1, count), "bandwidth", "must be one number" + f", or one per {each}" * (count > 1) + ".")
    require(min(widths.tolist()) > 1e-300, "bandwidth", "must be positive.")
    return widths
