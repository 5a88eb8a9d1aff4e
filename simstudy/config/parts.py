"""One part of a study, from its keys: a shipped class, or a user's function, class or object."""

import copy
import dataclasses
import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import simstudy
from simstudy.config import groups, user_code
from simstudy.config.coerce import coerce, keys_of
from simstudy.config.groups import CUSTOM, GROUPS, OBJECT
from simstudy.config.yaml_files import restored
from simstudy.errors import ParameterError, require, require_option, require_used, shorten, suggest
from simstudy.estimators.bandwidth import Bandwidth, CustomBandwidth, Optimal, takes_y
from simstudy.estimators.base import CurveEstimator, Estimator
from simstudy.estimators.custom import CustomEstimator, CustomStatistic, builds, estimates_curves, fits
from simstudy.losses.losses import CustomLoss, Given
from simstudy.models.base import Model
from simstudy.models.custom import CustomModel
from simstudy.processes.base import Process
from simstudy.processes.custom import CustomProcess
from simstudy.theory.theorem import Theorem

# For each group, the base class of its parts, and the class that wraps a user's function.
BASES: dict[str, type] = {
    "model": Model,
    "process": Process,
    "estimator": Estimator,
    "bandwidth": Bandwidth,
    "loss": Given,
}
WRAPPERS: dict[str, type] = {
    "model": CustomModel,
    "process": CustomProcess,
    "estimator": CustomEstimator,
    "bandwidth": CustomBandwidth,
    "loss": CustomLoss,
}


@dataclass(frozen=True)
class NamedAs:
    """How a study file named a user's code. What was built from it keeps this, and can be written back by name.

    Attributes:
        values: The part's keys, with its `_target_` and `params`.
        source: The folder of the user's modules.
        processes: Those that a user's model was given.
    """

    values: Mapping[str, Any]
    source: Path
    processes: Mapping[str, Process] = dataclasses.field(default_factory=dict)

    def mark(self, built: Any) -> Any:
        """A copy of a part or a function that knows its origin."""
        marked = copy.copy(built)
        vars(marked)["_origin"] = self
        return marked

    @staticmethod
    def of(built: Any) -> "NamedAs | None":
        origin = getattr(built, "_origin", None)
        return origin if isinstance(origin, NamedAs) else None


@contextmanager
def within(key: str) -> Iterator[None]:
    """Name a bad parameter by its full key."""
    try:
        yield
    except ParameterError as error:
        if "." in error.key.replace("params.", "") or " " in error.key or error.key == "bandwidth":
            raise
        raise type(error)(f"{key}.{error.key}", error.problem) from None


def class_of(part: str, name: str) -> type:
    """The class of an option."""
    require_option(part, name, groups.options(part))
    if part == "theory":
        return Theorem
    if name == CUSTOM:
        return WRAPPERS[GROUPS[part]]
    return getattr(simstudy, groups.option(part, name)["_target_"].removeprefix("simstudy."))


def typed(kind: type, values: Mapping[str, Any], key: str) -> dict[str, Any]:
    """The values that are a class's fields, each in its field's type. Nested parts are left out."""
    fields = {name: hint for name, hint in keys_of(kind).items() if name in values and name not in GROUPS}
    return {name: coerce(values[name], hint, f"{key}.{name}") for name, hint in fields.items()}


def instantiate(kind: type, values: Mapping[str, Any], key: str, **ready: Any) -> Any:
    """An instance of a class, from values as they were typed and from others that are `ready`."""
    fields = typed(kind, values, key)
    with within(key):
        return kind(**fields, **ready)


@dataclass(frozen=True)
class Builder:
    """Builds the parts of one study.

    Attributes:
        source: The folder of the user's modules.
        observed: What a user's curve estimator or bandwidth rule is given: (x, y), x alone, or None if unknown.
    """

    source: Path
    observed: tuple[str, ...] | None = None

    def part(self, part: str, values: Mapping[str, Any], key: str, **nested: Any) -> Any:
        """A part, given its values, the key by which errors name it, and the parts that are nested in it."""
        if values["name"] != CUSTOM:
            kind = class_of(part, values["name"])
            return instantiate(kind, values, key, **{name: nested[name] for name in nested if name in keys_of(kind)})
        target = values["_target_"]
        params = restored(values["params"])
        built = self._own(GROUPS[part], self.load(target, key), values, params, key, nested)
        if isinstance(target, str):
            own = {name: value for name, value in values.items() if name not in GROUPS}
            return NamedAs(own, self.source, nested if part == "model" else {}).mark(built)
        return built

    def truth(self, target: Any, key: str) -> Any:
        """A truth that a user's module holds: a value, or a function of the evaluation points."""
        truth = self.load(target, key)
        if isinstance(target, str) and callable(truth):
            return NamedAs({"_target_": target}, self.source).mark(partial(truth))
        return truth

    def load(self, target: Any, key: str) -> Any:
        """What a `_target_` stands for."""
        key = f"{key}._target_"
        require(target is not None, key, "must name your function, as in mine.my_function.")
        if isinstance(target, str):
            require(target != OBJECT, key, "was a Python object. Pass it again from Python, or name a function.")
            return user_code.load(target, self.source, key)
        return target

    def _own(
        self, group: str, target: Any, values: Mapping[str, Any], params: dict[str, Any], key: str, nested: Any
    ) -> Any:
        base = BASES[group]
        if isinstance(target, base):
            _refuse_wrapper_keys(group, values, key, "an object that is already built")
            return _with_nested(target, params, key, nested)
        if inspect.isclass(target) and issubclass(target, base):
            return _subclass(group, target, values, params, key, nested)
        if group == "estimator":
            return self._estimator(target, values, params, key, nested)

        is_part = isinstance(target, tuple(BASES.values()))
        problem = f"must be a function or a {base.__name__}, not {shorten(repr(target))}."
        require(callable(target) and not is_part, f"{key}._target_", problem)
        function = _bound(target, params | nested, key)
        if arguments := self._arguments(group, function):
            user_code.require_signature(target, arguments, params, f"{key}._target_")
        return instantiate(WRAPPERS[group], values, key, function=function)

    def _arguments(self, group: str, function: Callable[..., Any]) -> list[str]:
        """What a user's function is called with. A model's arguments depend on the ladder, so it checks its own."""
        if group == "bandwidth":
            return ["x", "y"] if self.observed == ("x", "y") or takes_y(function) else ["x"]
        return {"process": ["n", "rng"], "loss": ["estimate", "truth"], "model": []}[group]

    def _estimator(self, target: Any, values: Mapping[str, Any], params: dict[str, Any], key: str, nested: Any) -> Any:
        if fits(target) and not inspect.isclass(target):
            require(not params, f"{key}.params", "cannot be given with an object that is already built.")
            return instantiate(CustomEstimator, values, key, function=target, **nested)
        require(callable(target), f"{key}._target_", f"must be a function, not {shorten(repr(target))}.")
        function = _bound(target, params, key)
        if not estimates_curves(function, f"{key}._target_"):
            _refuse_wrapper_keys("estimator", values, key, "an estimator that takes the data alone")
            return CustomStatistic(function=function)
        if fits(target):
            user_code.require_signature(target, [], params, f"{key}._target_")
        elif builds(target):
            user_code.require_signature(target, ["n", "bandwidth"], params, f"{key}._target_")
        elif self.observed:
            user_code.require_signature(target, [*self.observed, "at", "bandwidth"], params, f"{key}._target_")
        return instantiate(CustomEstimator, values, key, function=function, **nested)


def _bound(target: Any, params: Mapping[str, Any], key: str) -> Any:
    """A function with its keyword arguments, each of which it must take."""
    if not params:
        return target
    _require_taken(target, params, key)
    return partial(target, **params)


def _require_taken(target: Any, params: Mapping[str, Any], key: str) -> None:
    try:
        parameters = inspect.signature(getattr(target, "py_func", target)).parameters
    except (TypeError, ValueError):  # some compiled callables have no signature
        return
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return
    for name, value in params.items():
        full = name if isinstance(value, Process) and name in GROUPS else f"{key}.params.{name}"
        problem = f"is not an argument of {getattr(target, '__name__', 'your function')}. {suggest(name, parameters)}"
        require_used(name in parameters, full, problem.strip())


def _changed_wrapper_keys(group: str, values: Mapping[str, Any], key: str) -> dict[str, Any]:
    """The keys of the option `custom` itself, such as a process's `moments`, where they are not at their defaults."""
    defaults = groups.option(group, CUSTOM)
    return {name: value for name, value in typed(WRAPPERS[group], values, key).items() if value != defaults[name]}


def _refuse_wrapper_keys(group: str, values: Mapping[str, Any], key: str, target: str) -> None:
    for name in _changed_wrapper_keys(group, values, key):
        require_used(False, f"{key}.{name}", f"has no effect on {target}.")


def _subclass(group: str, kind: type, values: Mapping[str, Any], params: Any, key: str, nested: Any) -> Any:
    """An instance of a user's own class. Its fields are typed as a shipped class's are."""
    params = params | _changed_wrapper_keys(group, values, key)
    if issubclass(kind, Estimator) and not issubclass(kind, CurveEstimator):
        nested = {}
    _require_taken(kind, params | nested, key)
    user_code.require_signature(kind, [], params | nested, f"{key}._target_")
    missing = ", ".join(sorted(getattr(kind, "__abstractmethods__", ())))
    require(not missing, f"{key}._target_", f"is a class that has yet to define {missing}.")
    if dataclasses.is_dataclass(kind):
        params |= typed(kind, params, f"{key}.params")
    with within(f"{key}.params"):
        return kind(**params, **nested)


def _with_nested(built: Any, params: Mapping[str, Any], key: str, nested: Mapping[str, Any]) -> Any:
    """An object that is already built. Only a curve estimator that has no rule of its own takes the study's."""
    require(not params, f"{key}.params", "cannot be given with an object that is already built.")
    if isinstance(built, CurveEstimator) and nested.get("bandwidth", built.rule) != built.rule:
        require(built.rule == Optimal(), "bandwidth", f"differs from the rule that {key}._target_ already has.")
        return dataclasses.replace(built, **nested)
    if isinstance(built, Model):
        for name in nested:
            require_used(False, name, f"has no effect, as {key}._target_ is already built.")
    return built
