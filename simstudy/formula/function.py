"""Formulas as numerical functions: their values, their derivatives and their smoothness."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from simstudy.arrays import Array
from simstudy.errors import require
from simstudy.formula.calculus import differentiate, evaluate
from simstudy.formula.kinks import Kinks
from simstudy.formula.tree import parse

_BLOCK = 2**14  # points evaluated at once, so that temporaries stay in cache


class Function:
    """A function typed as a formula in x. In d > 1 dimensions the coordinates are x1, ..., xd, and x is their mean.

    Args:
        text: The formula.
        key: The setting that it was given for, which errors name.
        dimension: The number of coordinates.
    """

    def __init__(self, text: str, key: str, dimension: int = 1) -> None:
        require(not callable(text), key, "must be a formula in x, such as 'sin(x)', and not a Python function.")
        self.key = key
        self.coordinates: list[str] = []
        if dimension > 1:
            self.coordinates = [f"x{axis + 1}" for axis in range(dimension)]
        self.tree = parse(text, key, ["x", *self.coordinates])

    def __call__(self, x: Array, derivative: int = 0) -> Array:
        """The function, or a `derivative`, at the points `x`. If d > 1, their last axis holds the coordinates."""
        tree = self.tree
        for _ in range(derivative):
            tree = differentiate(tree)

        shape = x.shape[:-1] if self.coordinates else x.shape
        points = x.reshape(-1, len(self.coordinates) or 1)
        values = np.empty(len(points))
        for start in range(0, len(points), _BLOCK):
            block = slice(start, start + _BLOCK)
            values[block] = evaluate(tree, self._variables(points[block]))
        return values.reshape(shape)

    def _variables(self, points: Array) -> Mapping[str, Any]:
        if not self.coordinates:
            return {"x": points[:, 0]}
        coordinates = dict(zip(self.coordinates, points.T))
        return coordinates | {"x": sum(coordinates.values()) / len(coordinates)}

    def require_finite(self, x: Array, derivative: int = 0) -> None:
        """Refuse the formula if it, or its `derivative`, is not finite at all of the points `x`."""
        bad = ~np.isfinite(self(x, derivative))
        problem = "is not finite"
        if derivative:
            problem = f"has no finite derivative of order {derivative}"
        require(not bad.any(), self.key, f"{problem} at x = {np.round(x[bad.argmax()], 6)}.")

    def kinks(self, low: float = -math.inf, high: float = math.inf) -> dict[float, float] | None:
        """Each point of [low, high] where the formula is not smooth, with its Hölder smoothness there.

        It recognises |a x + b|^s, (a x + b)^s and sign(a x + b). None means that it cannot tell.
        """
        kinks = Kinks(low, high)
        if kinks.search(self.tree):
            return kinks.found
        return None

    def smoothness(self, low: float = -math.inf, high: float = math.inf) -> float | None:
        """The least Hölder smoothness on [low, high]; None if it is not known, or if a jump may be multiplied away."""
        kinks = self.kinks(low, high)
        if kinks is None:
            return None
        least = min(kinks.values(), default=math.inf)
        if least <= 0:
            return None
        return least
