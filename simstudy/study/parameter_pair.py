"""An estimator of a number or a vector, or a function that returns its own loss."""

import copy
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.random import Generator

from simstudy.arrays import Array
from simstudy.errors import ParameterError, quote, require, require_used, shorten
from simstudy.estimators.base import PlainEstimator
from simstudy.formula.tree import read_number
from simstudy.ladder import Point
from simstudy.losses.losses import Given, Loss, Rho
from simstudy.models.base import Model, Observed
from simstudy.models.custom import CustomModel
from simstudy.rates.record import Names, Record
from simstudy.study.pair import CURVE, OwnStream, Pair, Quantities, Trial, TrueCurve, checked
from simstudy.theory.claim import Claim
from simstudy.theory.theorem import Known

if TYPE_CHECKING:
    from simstudy.study.study import Study

_COLUMNS = ("model", "estimator", "replication", "error", "sampling", CURVE)  # of the table, whatever is estimated
_USUAL_KEYS = {"estimate", "se", "low", "high", "p_value", "loss"}
_LONGEST = 256  # entries of an array that each get a column
_KEPT_PRECISION = 1e-4  # relative, of a loss that is computed again from an error kept in single precision


class ParameterPair(Pair):
    """Without an `estimator`, what the model returns stands for the estimate, or is the loss if there is no truth."""

    def __init__(
        self, study: "Study", names: Names, model: Model, estimator: PlainEstimator | None, loss: Given, truth: Any
    ) -> None:
        super().__init__(study, names, model, loss)
        self.estimator = estimator
        self.truth = _read_truth(truth)
        self.timed = estimator is not None

        require(not isinstance(loss, Rho), "loss", "= rho needs estimator=flpr.")
        scores = estimator or truth is not None or type(loss) is Given
        require(scores, "loss", "must be left as it is with model=custom, whose function returns the loss.")
        if not study.compares:  # otherwise a curve estimator may use them
            for key in ("interval", "at", "part"):
                require_used(getattr(loss, key, None) is None, f"loss.{key}", "needs a curve estimator.")

        self.claim = self._claim()

    def _claim(self) -> Claim | None:
        if (theorem := self._stated_theorem) is None:
            return None
        symbols = self.model.symbols()
        if self.estimator:
            symbols = symbols | self.estimator.symbols()
        power = self.loss.power if isinstance(self.loss, Loss) else None
        claim = theorem.apply(Known(symbols), loss_power=power, ladder=self.study.given_ladder)
        require(not claim.bandwidth, "theory.bound", "has a bandwidth h or b in it, and this study has none.")
        return claim

    def trial(self, point: Point) -> Trial:
        return _ParameterTrial(self, point)

    @property
    def split_power(self) -> int | None:
        return self.loss.power if isinstance(self.loss, Loss) else 1

    def is_loss_of(self, error: Array, loss: float) -> bool:
        measured = self.loss.of_parameter(error.astype(float), 0.0)
        return math.isclose(measured, loss, rel_tol=_KEPT_PRECISION)

    def _record(self, points: Sequence[Point]) -> Record:
        record = super()._record(points)
        if isinstance(self.loss, Loss):
            return replace(record, power=self.loss.power or 1, loss=self.loss.name.removeprefix("integrated "))
        if self.estimator:
            return replace(record, loss="absolute error")
        return record


def _read_truth(truth: Any) -> Any:
    if truth is None:
        return None
    if isinstance(truth, str):
        truth = read_number(truth, "truth")
    try:
        value = _numeric(truth)
    except (TypeError, ValueError):
        hint = "If it varies, let the model return ss.Sample(data, truth)."
        raise ParameterError("truth", f"must be a number or an array, not {shorten(repr(truth))}. {hint}") from None
    require(np.isfinite(value).all(), "truth", "must be finite.")
    return value


def _numeric(value: Any) -> Any:
    """A float, or an array of floats. What is masked or None is NaN."""
    if isinstance(value, float):
        return value
    if np.iscomplexobj(value):
        raise TypeError("A quantity must be real, and this one is complex.")
    if np.ma.isMA(value):
        value = np.ma.asarray(value, float).filled(np.nan)
    array = np.array(value, float)
    if array.size == 1:
        return array.item()
    return array


class _ParameterTrial(Trial):
    """The estimate's quantities are whatever it names, with its truth and its loss where those are known."""

    def __init__(self, pair: ParameterPair, point: Point) -> None:
        self._model = pair.model
        self._point = point
        self._estimator = pair.estimator
        self._loss = pair.loss
        self._truth = pair.truth
        self._taken = {*_COLUMNS, *point}
        self._data_are_shared = pair.study.estimators is not None or not isinstance(pair.model, CustomModel)

    def loss_function(self) -> Callable[[Generator], Any] | None:
        if isinstance(self._model, CustomModel) and self._estimator is None and self._truth is None:
            return self._model.bound(self._point)
        return None

    def estimate(self, data: Any, own_stream: OwnStream) -> Any:
        if self._estimator is None:
            return data
        if isinstance(data, Observed) and data.y is None:
            data = data.x
        if self._data_are_shared:
            data = _copied(data)  # it may write to them
        if own_stream and self._estimator.random:
            return self._estimator(data, rng=own_stream())  # type: ignore[call-arg]
        return self._estimator(data)

    def measure(self, estimate: Any, truth: Any) -> Quantities:
        if truth is not None and self._truth is not None:
            raise ValueError("The truth is stated twice: by the study, and by the model's ss.Sample. Leave one out.")
        truth = self._truth if truth is None else _numeric(truth)
        is_given = truth is None and self._estimator is None
        if is_given and (isinstance(estimate, float) or not _has_names(estimate)):
            return {"loss": checked(estimate)}

        if isinstance(estimate, float) and isinstance(truth, float):  # the usual case, which needs no more
            return {"estimate": estimate, "truth": truth, "loss": checked(self._loss.of_parameter(estimate, truth))}

        if type(estimate) is tuple and len(estimate) > 1 and isinstance(truth, float):
            raise TypeError(
                'The estimator returned a tuple, and the truth is one number. Return {"estimate": ..., "se": ...}, '
                "or an array if every entry estimates that number."
            )
        named = self._named(estimate)
        if truth is not None and "estimate" in named:
            named.setdefault("truth", truth)
        if "truth" in named and "estimate" in named:
            self._score(named)
        if "loss" in named:
            named["loss"] = checked(named["loss"])
        return _spread(named)

    def _named(self, estimate: Any) -> Quantities:
        if estimate is None:
            raise TypeError("The estimator returned None. It must return a number, an array or a mapping.")
        if not _has_names(estimate):
            return {"estimate": _numeric(estimate)}
        mapping = estimate._asdict() if hasattr(estimate, "_asdict") else dict(estimate)
        if taken := self._taken.intersection(mapping):
            raise ValueError(f"The table already has a column {quote(min(taken))}. Give that quantity another name.")
        return _with_inference({str(name): _numeric(value) for name, value in mapping.items()})

    def _score(self, named: Quantities) -> None:
        """Add the loss, unless the estimator gave its own; and the error of an estimate that is an array."""
        estimate = named["estimate"]
        truth = named["truth"]
        if not (isinstance(estimate, float) and isinstance(truth, float)):
            if not np.size(estimate):
                raise ValueError("The estimate is empty.")
            if np.ndim(truth) and np.shape(truth) != np.shape(estimate):
                raise ValueError(f"The estimate has shape {np.shape(estimate)}, and the truth {np.shape(truth)}.")
            named["truth"] = np.broadcast_to(truth, np.shape(estimate))
            named[CURVE] = np.ravel(estimate - truth)
        if "loss" not in named:
            named["loss"] = self._loss.of_parameter(estimate, truth)

    def true_curve(self) -> TrueCurve | None:
        if np.ndim(self._truth) == 0:
            return None
        count = self._truth.size
        return TrueCurve(np.arange(float(count)), np.ones(count), self._truth.ravel())


def _with_inference(named: Quantities) -> Quantities:
    """The quantities, with a lone end of an interval made one-sided, and an error and ends for each entry estimated."""
    if "low" in named or "high" in named:
        named.setdefault("low", -math.inf)
        named.setdefault("high", math.inf)
    if _is_outside(named.get("se", 0.0), 0, math.inf):
        raise ValueError("A standard error cannot be negative.")
    if _is_outside(named.get("p_value", 0.0), 0, 1):
        raise ValueError("A p-value must lie between 0 and 1.")

    estimate = named.get("estimate")
    if isinstance(estimate, np.ndarray):
        for key in named.keys() & {"se", "low", "high"}:
            if np.shape(named[key]) not in ((), estimate.shape):
                raise ValueError(f"The estimate has shape {estimate.shape}, and its {key} {np.shape(named[key])}.")
            named[key] = np.broadcast_to(named[key], estimate.shape)
    return named


def _is_outside(value: Any, low: float, high: float) -> bool:
    outside = (value < low) | (value > high)
    return outside if isinstance(outside, bool) else bool(outside.any())


def _copied(data: Any) -> Any:
    """A deep copy. Arrays of numbers, and tuples of them, are the usual data and are copied directly."""
    if type(data) is np.ndarray and data.dtype != object:
        return data.copy(order="K")
    if type(data) is tuple:
        return tuple(map(_copied, data))
    return copy.deepcopy(data)


def _has_names(value: Any) -> bool:
    """Whether it is a mapping, a named tuple, or a pandas Series that has one of the usual keys and so is no vector."""
    if isinstance(value, Mapping) or (isinstance(value, tuple) and hasattr(value, "_asdict")):
        return True
    return hasattr(value, "keys") and not _USUAL_KEYS.isdisjoint(value.keys())


def _spread(named: Quantities) -> Quantities:
    """An array's entries become name[0], name[1], ... Of a long estimate only the loss and the curve are kept."""
    quantities = {}
    for name, value in named.items():
        if isinstance(value, float) or name == CURVE:
            quantities[name] = value
        elif value.size <= _LONGEST:
            quantities |= {f"{name}[{place}]": entry for place, entry in enumerate(value.ravel().tolist())}
        elif name not in ("estimate", "truth") or CURVE not in named:
            raise ValueError(f"The quantity {quote(name)} has {value.size:,} entries, and at most {_LONGEST} are kept.")
    return quantities
