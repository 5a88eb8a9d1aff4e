"""The array type used throughout, and the settings shared by every compiled loop."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Terms = tuple[int, ...]  # only its length matters: numba compiles for each length, and unrolls loops over it

# Full `fastmath` would make `isnan` false. Reassociation is allowed only in sums that should vectorise.
STRICT: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy"}
FUSED: dict[str, Any] = {**STRICT, "fastmath": {"contract"}}
VECTORISED: dict[str, Any] = {**STRICT, "fastmath": {"contract", "reassoc"}}


def readonly(values: Array) -> Array:
    """A contiguous, read-only view. Compiled loops then need one version for all callers' arrays."""
    view = np.ascontiguousarray(values, dtype=np.float64).view()
    view.setflags(write=False)
    return view


def product_points(axes: Sequence[Array]) -> Array:
    """All combinations of the axes' values, one a row; the values themselves in one dimension."""
    if len(axes) == 1:
        return axes[0]
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))


def diagonal(line: Array, dimension: int) -> Array:
    """Points all of whose coordinates are one of the values in `line`."""
    return line if dimension == 1 else np.repeat(line[:, None], dimension, axis=1)
