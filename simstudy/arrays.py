"""The array type used throughout, and a few shapes of points."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def readonly(values: Array) -> Array:
    """A contiguous, read-only view. Compiled loops then need one version for all callers' arrays."""
    view = np.ascontiguousarray(values, float).view()
    view.setflags(False)  # type: ignore[call-arg]  # write=False; the keyword would double this function's cost
    return view


def product_points(axes: Sequence[Array]) -> Array:
    """All combinations of the axes' values, one a row; the values themselves in one dimension."""
    if len(axes) == 1:
        return axes[0]
    return np.stack(np.meshgrid(*axes, indexing="ij", copy=False), axis=-1).reshape(-1, len(axes))


def diagonal(line: Array, dimension: int) -> Array:
    """Points all of whose coordinates are one of the values in `line`."""
    if dimension == 1:
        return line
    return np.repeat(line[:, None], dimension, axis=1)
