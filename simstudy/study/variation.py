"""A study's settings at one value of each parameter."""

import re
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from functools import partial
from typing import Any

from simstudy import forms
from simstudy.errors import ParameterError, require, require_option
from simstudy.ladder import Value
from simstudy.study.parameters import Values
from simstudy.study.settings import Settings

# The parts that a dotted name may begin with, and the field of the study that holds each, directly or nested.
_HOLDERS = {
    "model": "model",
    "process": "model",
    "noise": "model",
    "common_process": "model",
    "common_noise": "model",
    "estimator": "estimator",
    "bandwidth": "estimator",
    "loss": "loss",
}


def varied(settings: Settings, values: Values) -> Settings:
    """The settings with these values given to the parts, and put into the truth. A plain name is the model's."""
    declared = settings.declared()
    for name, value in values:
        part, _, key = name.replace(".params.", ".").rpartition(".")
        require_option(f"The part in over.{name}", part or "model", _HOLDERS)
        try:
            declared |= _with_key(declared, part or "model", key, value)
        except ParameterError as error:
            raise ParameterError(f"over.{name}", error.problem) from None
    declared["truth"] = _truth_at(settings.truth, dict(values))
    return Settings(**declared)


def _with_key(declared: Mapping[str, Any], part: str, key: str, value: Value) -> dict[str, Any]:
    """The field that holds a part, with the key set in each model or estimator that has it."""
    holder = _HOLDERS[part]

    def changed(held: Any) -> Any:
        if part == holder:
            return _set(held, key, value)
        inner = getattr(held, part, None)
        new = _set(inner, key, value)
        return held if new is inner else replace(held, **{part: new})

    several = declared.get(f"{holder}s")
    before = several or {holder: declared[holder]}
    after = {name: changed(held) for name, held in before.items()}
    is_taken = any(after[name] is not before[name] for name in before)
    require(
        is_taken, key, f"has no effect: no {part} has a parameter {key}. A shipped part's is named as in noise.rho."
    )
    return {f"{holder}s": after} if several else after


def _set(part: Any, key: str, value: Value) -> Any:
    """A part with its function's argument or its field of this name set; the part itself if it has neither."""
    if is_dataclass(part) and not isinstance(part, type):
        if (function := forms.function_of(part)) is not part and forms.takes(function, key):
            return replace(part, function=partial(function, **{key: value}))
        if key in [field.name for field in fields(part)]:
            return replace(part, **{key: value})
    if callable(part) and forms.takes(part, key):
        return partial(part, **{key: value})
    return part


def _truth_at(truth: Any, values: Mapping[str, Value]) -> Any:
    """A truth with the values in place of the parameters that its formulas, or its function's arguments, name."""
    if isinstance(truth, Mapping):
        return {name: _truth_at(each, values) for name, each in truth.items()}
    if isinstance(truth, list | tuple):
        return [_truth_at(each, values) for each in truth]
    if isinstance(truth, str):
        return re.sub(r"(?<![\w.])[^\W\d][\w.]*", lambda word: _written(word[0], values), truth)
    if not callable(truth):
        return truth
    arguments = forms.signature(truth).parameters
    named = {name: value for name, value in values.items() if name in arguments}
    if named and len(named) == len(arguments):
        return truth(**named)
    return partial(truth, **named) if named else truth


def _written(word: str, values: Mapping[str, Value]) -> str:
    return f"({values[word]!r})" if word in values else word
