"""Fast, accurate tables of functions on (0, 1] that are smooth in log x, such as powers and normal quantiles.

A float's exponent and leading bits pick one of 16 pieces in each octave, and a Chebyshev interpolant of
degree 7 gives the function there to rounding error. That is several times as fast as the C library.
"""

from collections.abc import Callable

import numpy as np
from numpy.polynomial.chebyshev import chebpts1

from simstudy.arrays import Array, readonly
from simstudy.compiled import inlined

SMALLEST = 2.0**-53  # where a table starts: the step between uniform draws
_TERMS = 8
_REST = 48  # bits of a float below those that pick its piece
_FIRST, _LAST = (np.array([SMALLEST, 1.0]).view(np.int64) >> _REST).tolist()


def tabulate(function: Callable[[Array], Array]) -> Array:
    """The table of a function, for `look_up`. It is evaluated a little beyond 1, and never at 1."""
    edges = (np.arange(_FIRST, _LAST + 2) << _REST).view(float)
    nodes = chebpts1(_TERMS)
    values = function(edges[:-1, None] + np.diff(edges)[:, None] * (1 + nodes) / 2)
    return readonly(np.linalg.solve(np.vander(nodes, increasing=True), values.T).T)


@inlined
def look_up(table: Array, x: float) -> float:
    """The tabulated function at x, or at the nearer end of [SMALLEST, 1]. The polynomial is in Estrin's form."""
    bits = np.float64(min(max(x, SMALLEST), 1.0)).view(np.int64)
    c = table[np.uint64(min((bits >> _REST) - _FIRST, _LAST - _FIRST))]
    t = (bits & (2**_REST - 1)) * 2.0 ** (1 - _REST) - 1
    square = t * t
    low = c[0] + c[1] * t + square * (c[2] + c[3] * t)
    high = c[4] + c[5] * t + square * (c[6] + c[7] * t)
    return low + square * square * high
