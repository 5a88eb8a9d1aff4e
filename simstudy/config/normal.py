"""A config with each value in its field's type, so that 1/5 and 0.2 are the same. No user code runs."""

from collections.abc import Mapping
from typing import Any

from simstudy.config import Config
from simstudy.config.coerce import coerce, is_list, is_null, keys_of, seconds
from simstudy.config.groups import GROUPS, NESTED, PLURALS, PROSE
from simstudy.config.parts import class_of, typed
from simstudy.errors import InputError
from simstudy.ladder import Ladder, require_in_order
from simstudy.study.sizes import Sizes
from simstudy.study.study import Study


def top_level_keys() -> list[str]:
    """The fields of a `Study` that are not its parts."""
    return [key for key in keys_of(Study) if key not in GROUPS and key not in PLURALS]


def normalised(config: Config) -> Config:
    """The config as it is built, stored and compared."""
    if is_list(config.get("replications")) and not is_null(config["sizes"]["values"]):
        require_in_order(_listed_sizes(config["sizes"]["values"]))
    return {key: _top_level(key, value) for key, value in config.items()}


def _top_level(key: str, value: Any) -> Any:
    if key in GROUPS:
        return _part(key, value, key)
    if key in PLURALS:
        return {name: _part(PLURALS[key], values, f"{key}.{name}") for name, values in value.items()}
    if key == "sizes":
        return _sizes(value)
    if key == "truth":
        return _truth(value)
    if key in ("time", "timeout"):
        return seconds(value, key)
    if key == "replications":
        return _replications(value)
    if key == "source" or (key in PROSE and isinstance(value, str)):
        return value
    return coerce(value, keys_of(Study)[key], key)


def _part(part: str, values: Config, key: str) -> Config:
    nested = {name: _part(name, values[name], f"{key}.{name}") for name in NESTED.get(part, ()) if name in values}
    return values | typed(class_of(part, values["name"]), values, key) | nested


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
        return dict(truth) if "_target_" in truth else {name: _truth(each) for name, each in truth.items()}
    if isinstance(truth, list):
        return [_truth(each) for each in truth]
    if isinstance(truth, str):
        try:
            return coerce(truth, float | None, "truth")
        except InputError:
            return truth
    return truth
