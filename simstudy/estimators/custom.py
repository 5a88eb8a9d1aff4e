"""A user's function, or an object with `fit` and `predict`, as an estimator."""

import copy
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator

from simstudy import forms, limits
from simstudy.arrays import Array
from simstudy.errors import ParameterError, quote, require, require_count, require_used
from simstudy.estimators.base import BandwidthLike, CurveEstimator, Estimate, Estimator, PlainEstimator


def _unwrapped(function: Any) -> Any:
    """What a `functools.partial` calls."""
    return forms.unwrapped(function).function


def _parameters(function: Callable) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except ValueError:  # some built-in functions, such as max, have no signature
        return [inspect.Parameter("data", inspect.Parameter.POSITIONAL_ONLY)]


def fits(target: Any) -> bool:
    """Whether a class or object follows scikit-learn's conventions."""
    return hasattr(target, "fit") and (hasattr(target, "predict") or hasattr(target, "score_samples"))


def builds(target: Any) -> bool:
    """Whether a function takes `(n, bandwidth)`, and so returns an object to fit."""
    return inspect.isfunction(target) and list(inspect.signature(target).parameters)[:2] == ["n", "bandwidth"]


def _predict(learner: Any, x: Array, y: Array | None, at: Array) -> Array:
    at = at.reshape(len(at), -1)
    x = x.reshape(-1, at.shape[1])
    if y is not None:
        learner.fit(x, y.ravel())
        return learner.predict(at)
    learner.fit(x)
    if hasattr(learner, "score_samples"):
        return np.exp(learner.score_samples(at))
    return learner.predict(at)


@dataclass(frozen=True, kw_only=True)
class CustomEstimator(CurveEstimator):
    """A user's estimator of a curve.

    Args:
        function: `function(x, y, at, bandwidth)`, without y for densities; or a scikit-learn class or object;
            or a function of `(n, bandwidth)` that returns such an object, whose settings then follow n.
        derivative: The derivative of the truth that it estimates.
        bandwidth: The rule that gives its bandwidth.
    """

    function: Callable[..., Any]
    derivative: int = 0

    option = "custom"
    takes = ("series", "pairs", "panel")

    def __post_init__(self) -> None:
        require_count("derivative", self.derivative, 0, limits.DEGREE)
        super().__post_init__()

    @property
    def target(self) -> int:
        return self.derivative

    def prepare(self, at: Array, bandwidth: float | Array, design: Array | None = None) -> Estimate:
        target = _unwrapped(self.function)
        factory = builds(target)

        def call(x: Array, y: Array | None, points: Array) -> Any:
            if factory:
                observations = len(x) if y is None else y.size
                return _predict(self.function(observations, bandwidth), x, y, points)
            if fits(target):
                learner = self.function() if inspect.isclass(target) else copy.deepcopy(target)
                return _predict(learner, x, y, points)
            if y is None:
                return self.function(x, points, bandwidth)
            return self.function(x, y, points, bandwidth)

        def estimate(x: Array, y: Array | None) -> Array:
            values = call(x.copy(), copy.copy(y), at.copy())  # it may write to them
            if np.size(values) != len(at):
                raise ValueError(f"The estimator returned {np.size(values)} values for {len(at)} points.")
            return np.asarray(values, float).reshape(len(at))

        return estimate


@dataclass(frozen=True, kw_only=True)
class CustomStatistic(PlainEstimator):
    """A user's function of the data.

    Args:
        function: `function(data)` returns a number, an array, or a mapping of named quantities. If it has
            a parameter `rng`, that is given a numpy Generator with a stream of its own.
    """

    function: Callable[..., Any]

    option = "custom"

    @cached_property
    def random(self) -> bool:
        is_bound = "rng" in getattr(self.function, "keywords", ())
        return not is_bound and any(each.name == "rng" for each in _parameters(self.function))

    def __call__(self, data: Any, **randomness: Generator) -> Any:
        return self.function(data, **randomness)


def estimates_curves(function: Any, key: str = "estimator") -> bool:
    """Whether a user's estimator is one that `CustomEstimator` takes, and not a function of the data alone."""
    target = _unwrapped(function)
    if fits(target) or builds(target):
        return True
    require(callable(function), key, f"must be an estimator or a function, not {quote(function)}.")
    parameters = [each for each in _parameters(function) if each.name != "rng"]
    positional = [each for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    needed = sum(each.default is each.empty for each in positional)
    takes_more = any(each.kind is each.VAR_POSITIONAL for each in parameters)
    if len(positional) >= 3 and (needed > 1 or "at" in [each.name for each in positional]):
        return True
    if takes_more:
        return needed != 1
    if needed > 1 or not positional:
        raise ParameterError(key, "must take the data as its one argument, or else (x, y, at, bandwidth).")
    return False


def adopt(
    function: Any, *, bandwidth: BandwidthLike | None = None, derivative: int = 0, key: str = "estimator"
) -> Estimator:
    """Whatever a user gives as an estimator, as an `Estimator`. Only one of a curve takes the two settings."""
    if isinstance(function, Estimator):
        return function
    if inspect.isclass(function) and issubclass(function, Estimator):
        raise ParameterError(key, f"is the class {quote(function.__name__)}. Call it to make an estimator.")
    if not estimates_curves(function, key):
        problem = "has no effect on an estimator that takes the data alone."
        require_used(bandwidth is None, "bandwidth", problem)
        require_used(not derivative, f"{key}.derivative", problem)
        return CustomStatistic(function=function)
    if bandwidth is None:
        return CustomEstimator(function=function, derivative=derivative)
    return CustomEstimator(function=function, derivative=derivative, bandwidth=bandwidth)
