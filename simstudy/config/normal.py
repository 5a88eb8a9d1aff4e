"""A config with each value in its field's type, so that 1/5 and 0.2 are the same. No user code runs."""

from collections.abc import Callable, Mapping
from dataclasses import is_dataclass
from functools import partial
from typing import Any

from simstudy.config import groups
from simstudy.config.coerce import coerce, is_list, is_null, keys_of, seconds
from simstudy.config.groups import BY_ENTRY, GROUPS, PLURALS, PROSE, Config
from simstudy.config.parts import class_of, typed
from simstudy.errors import InputError, require
from simstudy.ladder import Ladder, require_in_order
from simstudy.study.sizes import Sizes
from simstudy.study.study import Study


def top_level_keys() -> list[str]:
    """The fields of a `Study` that are not its parts."""
    return [key for key in keys_of(Study) if key not in GROUPS and key not in PLURALS]


def normalised(config: Config) -> Config:
    """The config as it is built, stored and compared. A key that an older release lacked gets its default."""
    if is_list(config.get("replications")) and not is_null(config["sizes"]["values"]):
        require_in_order(_listed_sizes(config["sizes"]["values"]))
    return {key: _top_level(key, value) for key, value in {**groups.top_level(), **config}.items()}


def _top_level(key: str, value: Any) -> Any:
    if key in GROUPS:
        return _part(key, value, key)
    if key in PLURALS:
        return {name: _part(PLURALS[key], values, f"{key}.{name}") for name, values in value.items()}
    if value is None and groups.top_level().get(key) is None:
        return None
    if key in BY_ENTRY and isinstance(value, Mapping) and "_target_" not in value:
        return {str(name): _top_level(key, each) for name, each in value.items()}
    if key in _SPECIAL:
        return _SPECIAL[key](value)
    if key == "source" or (key in PROSE and isinstance(value, str)):
        return value
    return coerce(value, keys_of(Study)[key], key)


def _part(part: str, values: Config, key: str) -> Config:
    own = typed(class_of(part, values["name"]), values, key)
    nested = {name: _part(name, values[name], f"{key}.{name}") for name in values if name in GROUPS}
    return {**groups.option(part, values["name"]), **values, **own, **nested}


def _parameters(over: Any) -> Config | None:
    """Each parameter's values as a list of numbers, or its range as {"between": [low, high]}."""
    if is_null(over):
        return None
    require(isinstance(over, Mapping), "over", "must map each parameter to its values, as in {theta: [0, 0.1]}.")
    return {name: _parameter(values, f"over.{name}") for name, values in over.items()} or None


def _parameter(values: Any, key: str) -> Any:
    if is_dataclass(values):  # a Between
        values = {"between": list(vars(values).values())}
    if isinstance(values, Mapping):
        ends = _parameter(values.get("between", ()), key)
        require(len(values) == 1 and len(ends) == 2, key, "must be a list of values, or {between: [low, high]}.")
        return {"between": ends}
    listed = values if is_list(values) else [values]
    return [value if isinstance(value, float) else coerce(value, int | float, key) for value in listed]


def _replications(value: Any) -> int | list[int] | None:
    if is_list(value):
        return list(coerce(value, tuple[int, ...], "replications"))
    return coerce(value, int | None, "replications")


def _sizes(sizes: Config) -> Config:
    """Listed sizes leave the other keys at their defaults, since those have no effect."""
    values = sizes["values"]
    if is_null(values):
        return sizes | typed(Sizes, sizes | {"values": None}, "sizes")
    return vars(Sizes()) | {"values": Ladder.of(_listed_sizes(values)).plain()}


def _listed_sizes(values: Any) -> Config | list[int | float]:
    if isinstance(values, Mapping):
        return {name: _numbers(each, f"sizes.{name}") if is_list(each) else each for name, each in values.items()}
    return _numbers(values if is_list(values) else [values], "sizes")


def _numbers(values: Any, key: str) -> list[int | float]:
    return [coerce(value, int | float, key) for value in values]


def _truth(truth: Any) -> Any:
    """Text that is a number becomes one, and other text is a formula. A function stands under `_target_`."""
    if callable(truth):
        return {"_target_": truth}
    if isinstance(truth, Mapping):
        return dict(truth)
    if isinstance(truth, list):
        return [_truth(each) for each in truth]
    if isinstance(truth, str):
        try:
            return coerce(truth, float | None, "truth")
        except InputError:
            return truth
    return truth


# The top-level keys whose field's type does not say how they are read.
_SPECIAL: dict[str, Callable[[Any], Any]] = {
    "sizes": _sizes,
    "truth": _truth,
    "over": _parameters,
    "replications": _replications,
    "time": partial(seconds, key="time"),
    "timeout": partial(seconds, key="timeout"),
}
