"""Tied observations, under which cross-validation would choose a bandwidth near 0 (Silverman 1986, 3.4.3)."""

import numpy as np
from numpy.random import Generator

from simstudy.arrays import Array
from simstudy.estimators.spread import thinned

_HARMLESS = 0.05  # others tied with the typical observation; the score falls without bound from about 0.4


def _moves(values: Array) -> Array:
    """The values that differ from the one before. A value that stays is dependence, which the blocks deal with.

    In sorted data all ties are neighbours, so there each counts.
    """
    if (values[1:] >= values[:-1]).all():
        return values
    return values[np.append(True, values[1:] != values[:-1])]


def are_tied(values: Array) -> bool:
    """Whether one coordinate takes the same values at separate times, often enough to matter."""
    some = thinned(values)
    _, counts = np.unique(_moves(some), return_counts=True)
    others = counts @ (counts - 1.0) / counts.sum()
    return bool(others * len(values) / len(some) > _HARMLESS)


def rounding_step(values: Array) -> float:
    """The usual distance between neighbouring distinct values."""
    return float(np.median(np.diff(np.unique(values))))


def unrounded(values: Array, rng: Generator) -> Array:
    """Each value, moved to a random place among those that are nearer to it than to any other value."""
    distinct, places = np.unique(values, return_inverse=True)
    mirrored = np.pad(distinct, 1, "reflect", reflect_type="odd")
    borders = (mirrored[:-1] + mirrored[1:]) / 2
    return rng.uniform(borders[places], borders[places + 1])
