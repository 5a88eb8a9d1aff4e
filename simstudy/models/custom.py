"""A user's function as a model."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator

from simstudy import forms
from simstudy.arrays import Array
from simstudy.errors import ParameterError, require, require_used, shorten
from simstudy.forms import Call, Slot
from simstudy.formula.function import Function
from simstudy.models.base import CurveModel, Indices, Kinks, Model, Observed, Sample, Sampler, length
from simstudy.streams import PILOT, stream


@dataclass(frozen=True, kw_only=True)
class CustomModel(Model):
    """`function(n, rng)` returns any data, or a `Sample`. In a study without estimators, it returns the loss.

    A ladder's indices are passed by name. A single index may go under any name.
    """

    function: Callable[..., Any]

    def call(self, point: Indices) -> Call:
        """The function with the indices in place, and slots for `rng` and, if it is batched, for `count`."""
        changing = ["rng", "count"] if forms.unwrapped(self.function).form.batched else ["rng"]
        try:
            for name in point if len(point) > 1 else ():
                if not forms.takes(self.function, name):
                    raise TypeError(f"it has no parameter {name}")
            return Call.of(self.function, {**point, **{name: Slot(place) for place, name in enumerate(changing)}})
        except TypeError as error:
            problem = f"is called with ({', '.join([*point, *changing])}), which does not fit it: {error}."
            raise ParameterError("model._target_", problem) from None

    def at(self, point: Indices) -> "CustomModel":
        self.call(point)
        return self

    def sampler(self, point: Indices) -> Sampler:
        function = self.call(point).filling_slots()
        return lambda rng: as_sample(function(rng))

    def draw(self, n: int, rng: Generator) -> Sample:
        return self.sampler({"n": n})(rng)


def as_sample(returned: Any) -> Sample:
    """What a user's model returned, which is either a sample or its data."""
    return returned if type(returned) is Sample else Sample(returned)


def _observed(data: Any) -> Observed:
    """(x, y), or x alone, as arrays of floats."""
    is_pair = isinstance(data, tuple | list) and len(data) == 2 and np.ndim(data[0]) > 0
    parts = data if is_pair else (data, None)
    x = np.asarray(parts[0], float)
    if x.ndim == 2 and x.shape[1] == 1:
        x = x[:, 0]
    y = None
    if parts[1] is not None:
        y = np.asarray(parts[1], float)
    if x.ndim not in (1, 2) or (y is not None and y.shape != x.shape[:1]):
        raise ValueError("A curve estimator needs (x, y), with x of shape (n,) or (n, d) and y of shape (n,).")
    if not np.isfinite(x).all() or (y is not None and not np.isfinite(y).all()):
        raise ValueError("The model returned values that are not finite.")
    return Observed(np.ascontiguousarray(x), y)


def curve_values(curve: str | Callable[[Array], Any], at: Array, derivative: int) -> Array:
    """A user's truth, or one of its derivatives, at each point of `at`. It is a formula in x, or a function."""
    if not callable(curve):
        return Function(str(curve), "truth", 1 if at.ndim == 1 else at.shape[1])(at, derivative)
    require(not derivative, "truth", "must be a formula, if a derivative of it is to be estimated.")
    try:
        return np.broadcast_to(np.asarray(curve(at.copy()), float), len(at))
    except Exception as error:
        problem = (
            f"must take an array of points and return a value for each. It failed with {shorten(repr(error), 200)}."
        )
        raise ParameterError("truth", problem) from error


def pilot_sample(source: Model, point: Indices) -> Sample:
    """One sample of (x, y), from a stream that no seed changes."""
    try:
        sample = source.at(point).sampler(point)(stream(0, 0, 0, PILOT))
        return Sample(_observed(sample.data), sample.truth)
    except ParameterError:
        raise
    except (Exception, SystemExit) as error:
        raise ParameterError("model", f"failed with {type(error).__name__}: {shorten(error, 200)}") from error


@dataclass(frozen=True, kw_only=True)
class CustomCurve(CurveModel):
    """A user's model that returns (x, y), or x alone for a density, with a curve as its truth.

    Args:
        source: The user's model.
        curve: The truth, as a formula in x or a function of the evaluation points.
        pilot: One sample, from which the default region and the design's scale are read.
    """

    cuts_paths = False
    default_loss = "mise"

    source: Model
    curve: str | Callable[[Array], Any]
    pilot: Observed = field(compare=False, repr=False)

    @classmethod
    def of(cls, source: Model, truth: Any, sample: Sample) -> "CustomCurve":
        """From the `pilot_sample` of a user's model."""
        pilot = sample.data
        require_used(truth is None or sample.truth is None, "truth", "is already stated by the model's ss.Sample.")
        curve = sample.truth if truth is None else truth
        require(curve is not None, "truth", "must give the true curve, as a formula in x or a function.")
        dimension = 1 if pilot.x.ndim == 1 else pilot.x.shape[1]
        return cls(source=source, curve=curve if callable(curve) else str(curve), pilot=pilot, dimension=dimension)

    @property
    def data(self) -> tuple[str, ...]:  # type: ignore[override]
        if self.pilot.y is None:
            return ("series",)
        in_order = self.dimension == 1 and (np.diff(self.pilot.x) >= 0).all()
        return ("ordered pairs", "pairs") if in_order else ("pairs",)

    def at(self, point: Indices) -> "CustomCurve":
        self.source.at(point)
        length(point)
        return self

    def sampler(self, point: Indices) -> Sampler:
        source = self.source.at(point).sampler(point)

        def draw(rng: Generator) -> Sample:
            sample = source(rng)
            return Sample(_observed(sample.data), sample.truth)

        return draw

    def draw(self, n: int, rng: Generator) -> Sample:
        return self.sampler({"n": n})(rng)

    def truth(self, at: Array, derivative: int = 0) -> Array:
        return curve_values(self.curve, at, derivative)

    def kinks(self, low: float, high: float) -> Kinks:
        if callable(self.curve):
            return None
        return Function(self.curve, "truth", self.dimension).kinks(low, high)

    @cached_property
    def region(self) -> tuple[float, float]:
        """The middle 80% of the pilot's x, with its ends rounded to two digits of its width."""
        low, high = np.quantile(self.pilot.x, [0.1, 0.9])
        require(low < high, "model", "returns an x that has no spread.")
        digits = 1 - int(np.floor(np.log10(high - low)))
        return round(float(low), digits), round(float(high), digits)

    @property
    def point(self) -> float:
        return sum(self.region) / 2

    @property
    def spread(self) -> float:
        return float(self.pilot.x.std())
