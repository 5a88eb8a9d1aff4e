"""The largest absolute error of each of many curves, in one compiled pass."""

import numpy as np

from simstudy.arrays import Array, readonly
from simstudy.compiled import strict

_MAGNITUDE = 2**63 - 1  # all bits of a float but its sign


@strict
def _fill(curves: Array, target: Array, out: Array) -> None:
    """Magnitudes are ordered as their bits are, with NaN above all. So integers give a maximum that vectorises."""
    for row in range(len(curves)):
        largest = 0
        for i in range(len(target)):
            bits = int(np.float64(curves[row, i] - target[i]).view(np.int64))
            largest = max(largest, bits & _MAGNITUDE)
        out[row] = largest


def largest_errors(curves: Array, target: Array) -> Array:
    """max |curve - target| for each row of `curves`; NaN if any difference is."""
    out = np.empty(len(curves), np.int64)
    _fill(readonly(curves), readonly(np.broadcast_to(target, curves.shape[1:])), out)
    return out.view(float)
