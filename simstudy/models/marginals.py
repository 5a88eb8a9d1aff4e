"""Giving a design the marginal law that a formula states."""

import math
from collections.abc import Sequence

import numpy as np

from simstudy.arrays import Array
from simstudy.errors import require
from simstudy.processes.laws import Law, from_formula

SUPPORT = (-3.0, 3.0)  # of a density formula, unless another is given
_BLOCK = 2**14  # values mapped at once, so that temporaries stay in cache


def chosen_law(formula: str | None, key: str, support: Sequence[float]) -> Law | None:
    """The law on `support` whose density is proportional to `formula`, if there is one."""
    is_interval = len(support) == 2 and -math.inf < support[0] < support[1] < math.inf
    require(is_interval, "support", "must be [low, high].")
    if formula is None:
        return None
    return from_formula(formula, key, *support)


def spread_of(support: Sequence[float]) -> float:
    """The scale of a design on `support`, taking the default support to span three units either way."""
    return (support[1] - support[0]) / (SUPPORT[1] - SUPPORT[0])


def reshaped(values: Array, source: Law | None, target: Law | None) -> Array:
    """Give values the `target` law by an increasing map, which leaves mixing coefficients as they are."""
    if source is None or target is None or target.quantile is None:
        return values
    flat = values.ravel()
    mapped = np.empty(values.size)
    for start in range(0, values.size, _BLOCK):
        block = slice(start, start + _BLOCK)
        mapped[block] = target.quantile(source.cdf(flat[block]))
    return mapped.reshape(values.shape)
