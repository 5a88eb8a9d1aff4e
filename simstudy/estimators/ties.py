"""Tied observations, under which cross-validation would choose a bandwidth near 0 (Silverman 1986, 3.4.3)."""

import numpy as np

from simstudy.arrays import Array
from simstudy.estimators.spread import thinned

_HARMLESS = 0.05  # others tied with the typical observation; the score falls without bound from about 0.4


def _moves(values: Array) -> Array:
    """The values that differ from the one before. A value that stays is dependence, which the blocks deal with."""
    return values[np.append(True, values[1:] != values[:-1])]


def are_tied(values: Array) -> bool:
    """Whether one coordinate takes the same values at separate times, often enough to matter."""
    some = thinned(values)
    _, counts = np.unique(_moves(some), return_counts=True)
    others = counts @ (counts - 1.0) / counts.sum()
    return bool(others * len(values) / len(some) > _HARMLESS)


def rounding_steps(values: Array) -> Array:
    """For each value, the distance to the nearest different one: the step to which it may have been rounded."""
    distinct, places = np.unique(values, return_inverse=True)
    gaps = np.diff(distinct)
    nearest = np.minimum(np.append(gaps[0], gaps), np.append(gaps, gaps[-1]))
    return np.minimum(nearest[places], 2 * np.median(nearest[places]))  # a wide gap in a tail is no rounding
