"""Checks on the arrays that users pass to the public estimators."""

from typing import Any

import numpy as np

from simstudy import limits
from simstudy.arrays import Array
from simstudy.errors import ParameterError, require, shorten


def numbers(key: str, values: Any) -> Array:
    """Anything array-like as floats, all finite."""
    try:
        require(not np.iscomplexobj(values), key, "must hold real numbers.")
        array = (
            np.ma.filled(values.astype(float), np.nan)
            if np.ma.isMaskedArray(values)
            else np.asarray(values, float)
        )
    except ParameterError:
        raise
    except (TypeError, ValueError) as error:
        raise ParameterError(key, f"must be a rectangular array of numbers ({shorten(error)}).") from None
    if array.size and not (np.isfinite(array.min()) and np.isfinite(array.max())):
        where = ", ".join(map(str, np.argwhere(~np.isfinite(np.atleast_1d(array)))[0]))
        raise ParameterError(key, f"holds NaN or infinity, first at position {where}.")
    return array


def positions(key: str, values: Any, axes: int = 1) -> Array:
    """Observed positions, indexed by `axes` leading axes and then by coordinate."""
    array = numbers(key, values)
    lead = "n" if axes == 1 else "N, T"
    require(array.ndim - axes in (0, 1), key, f"must have shape ({lead}) or ({lead}, d), not {array.shape}.")
    require(array.size, key, "is empty.")
    array = array.reshape(*array.shape[:axes], -1)
    require(
        array.shape[-1] <= limits.DIMENSION,
        key,
        f"has shape {array.shape}: more than {limits.DIMENSION} coordinates.",
    )
    return array


def responses(values: Any, observed: Array, partner: str) -> Array:
    y, shape = numbers("y", values), observed.shape[:-1]
    problem = f"has shape {y.shape}, but {partner} has {shape}: their lengths must be equal."
    require(y.shape in (shape, (*shape, 1)), "y", problem)
    return y.reshape(shape)


def points(values: Any, dimension: int) -> Array:
    """Evaluation points, one a row."""
    at = numbers("at", values)
    fits = at.shape[-1:] == (dimension,) or at.size == 0 or (dimension == 1 and at.ndim <= 1)
    require(
        at.ndim <= 2 and fits, "at", f"has shape {at.shape}, but the data have {dimension} coordinate(s)."
    )
    return at.reshape(-1, dimension)


def bandwidths(values: Any, count: int, each: str) -> Array:
    """One positive bandwidth, or `count` of them."""
    widths = numbers("bandwidth", values).ravel()
    require(
        len(widths) in (1, count),
        "bandwidth",
        "must be one number" + f", or one per {each}" * (count > 1) + ".",
    )
    require(widths.min() > 1e-300, "bandwidth", f"must be positive, not {widths.min():g}.")
    return widths
