"""A user's function, or an object with `fit` and `predict`, as an estimator."""

import copy
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from simstudy import limits
from simstudy.arrays import Array
from simstudy.errors import require_count
from simstudy.estimators.base import Estimate, Estimator


def fits(target: Any) -> bool:
    """Whether a class or object follows scikit-learn's conventions."""
    return hasattr(target, "fit") and (hasattr(target, "predict") or hasattr(target, "score_samples"))


def builds(target: Any) -> bool:
    """Whether a function takes `(n, bandwidth)`, and so returns an object to fit."""
    return inspect.isfunction(target) and list(inspect.signature(target).parameters)[:2] == ["n", "bandwidth"]


def _predict(learner: Any, x: Array, y: Array | None, at: Array) -> Array:
    at = at.reshape(len(at), -1)
    x = x.reshape(-1, at.shape[1])
    if y is None:
        learner.fit(x)
        return np.exp(learner.score_samples(at)) if hasattr(learner, "score_samples") else learner.predict(at)
    learner.fit(x, y.ravel())
    return learner.predict(at)


@dataclass(frozen=True, kw_only=True)
class CustomEstimator(Estimator):
    """`function(x, y, at, bandwidth)`, without y for densities, or a scikit-learn class or object.

    A function of `(n, bandwidth)` that returns such an object lets its settings follow the sample size.
    """

    function: Callable[..., Any]
    derivative: int = 0

    models = ("fixed_design", "density", "regression", "volatility", "panel")

    def __post_init__(self) -> None:
        require_count("derivative", self.derivative, 0, limits.DEGREE)

    @property
    def target(self) -> int:
        return self.derivative

    @property
    def memory(self) -> int:
        return 64

    def prepare(self, at: Array, bandwidth: float | Array, design: Array | None = None) -> Estimate:
        target = getattr(self.function, "func", self.function)
        factory = builds(target)

        def estimate(x: Array, y: Array | None) -> Array:
            x, y, points = x.copy(), None if y is None else y.copy(), at.copy()  # it may write to them
            if factory:
                values = _predict(self.function(len(x) if y is None else y.size, bandwidth), x, y, points)
            elif fits(target):
                values = _predict(self.function() if inspect.isclass(target) else copy.deepcopy(target), x, y, points)
            else:
                values = self.function(*([x] if y is None else [x, y]), points, bandwidth)
            if np.size(values) != len(at):
                raise ValueError(f"The estimator returned {np.size(values)} values for {len(at)} points.")
            return np.asarray(values, float).reshape(len(at))

        return estimate
