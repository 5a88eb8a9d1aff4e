"""Checks on the arrays that users pass to the public estimators."""

import math
from typing import Any

import numpy as np

from simstudy import limits
from simstudy.arrays import Array
from simstudy.compiled import vectorised
from simstudy.errors import ParameterError, require, shorten

_SMALLEST_BANDWIDTH = 1e-300  # its inverse must be finite


@vectorised
def _all_finite(values: Array) -> bool:
    total = 0.0
    for i in range(len(values)):
        total += 0 * values[i]  # NaN, if the value is NaN or infinite
    return total == 0


def numbers(key: str, values: Any) -> Array:
    """Anything array-like as floats, all finite. Masked entries count as NaN."""
    try:
        array = np.asarray(values)
        if array.dtype.kind in "cmM":  # complex numbers, durations and dates would be converted in silence
            raise TypeError(f"it holds {array.dtype}")
        array = array.astype(float, copy=False)
    except (TypeError, ValueError) as error:
        raise ParameterError(key, f"must be a rectangular array of real numbers ({shorten(error)}).") from None
    if isinstance(values, np.ma.MaskedArray):
        array = np.where(values.mask, np.nan, array)
    if not _all_finite(array.ravel("K")):
        first = np.argwhere(~np.isfinite(np.atleast_1d(array)))[0]
        raise ParameterError(key, f"holds NaN or infinity, first at position {', '.join(map(str, first))}.")
    return array


def positions(key: str, values: Any, axes: int = 1) -> Array:
    """Observed positions, indexed by `axes` leading axes and then by coordinate."""
    array = numbers(key, values)
    require(array.size, key, "is empty.")
    if array.ndim == axes:
        return array[..., None]
    if array.ndim == axes + 1 and array.shape[-1] <= limits.DIMENSION:
        return array
    lead = "n" if axes == 1 else "N, T"
    allowed = f"({lead}) or ({lead}, d) with d <= {limits.DIMENSION}"
    raise ParameterError(key, f"must have shape {allowed}, not {array.shape}.")


def responses(values: Any, observed: Array, partner: str) -> Array:
    """One response for each of the `observed` positions, which the user knows as `partner`."""
    y = numbers("y", values)
    shape = observed.shape[:-1]
    if y.shape not in (shape, (*shape, 1)):
        raise ParameterError("y", f"has shape {y.shape}, but {partner} has {shape}: their lengths must be equal.")
    return y.reshape(shape)


def points(values: Any, dimension: int) -> Array:
    """Evaluation points, one a row."""
    at = numbers("at", values)
    rows = at.shape[-1:] == (dimension,)
    line = dimension == 1 and at.ndim <= 1
    if at.ndim > 2 or not (rows or line or at.size == 0):
        raise ParameterError("at", f"has shape {at.shape}, but the data have {dimension} coordinate(s).")
    return at.reshape(-1, dimension)


def bandwidths(values: Any, count: int = 1, each: str = "") -> Array:
    """One positive bandwidth, or one for each of `count` coordinates or individuals."""
    if isinstance(values, float) and _SMALLEST_BANDWIDTH < values < math.inf:  # the usual case, without arrays
        return np.array([values])
    widths = numbers("bandwidth", values).ravel()
    if len(widths) not in (1, count):
        alternative = f", or one per {each}" if count > 1 else ""
        raise ParameterError("bandwidth", f"must be one number{alternative}.")
    require(min(widths.tolist()) > _SMALLEST_BANDWIDTH, "bandwidth", "must be positive.")
    return widths
