"""Values as they were typed, turned into the types that a class's fields declare."""

import dataclasses
import math
import re
import types
import typing
from collections.abc import Iterable, Mapping
from functools import cache
from numbers import Integral, Real
from typing import Any

from simstudy.config.yaml_files import NOT_FINITE
from simstudy.errors import ParameterError, quote, require
from simstudy.formula.tree import read_number

_PLAIN = (bool, int, float, str)
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


@cache
def keys_of(kind: type) -> dict[str, Any]:
    """The fields that a dataclass is constructed with, and their types."""
    hints = typing.get_type_hints(kind)
    return {field.name: hints[field.name] for field in dataclasses.fields(kind) if field.init}


def coerce(value: Any, kind: Any, key: str) -> Any:
    """A value in a declared type. Types that no study file can hold, such as functions, are left to their class.

    Args:
        value: As a file, the command line or Python gave it. Numbers may be text, such as "2**10".
        kind: The type: bool, int, float, str, a tuple of one of them, or a union.
        key: What an error calls the value.
    """
    origin = typing.get_origin(kind)
    if origin in (types.UnionType, typing.Union):
        return _of_union(value, typing.get_args(kind), key)
    if kind not in _PLAIN and origin is not tuple:
        return value
    require(value is not None and not (isinstance(value, str) and not value), key, "needs a value.")
    if origin is tuple:
        items = value if is_list(value) else [value]
        return tuple(coerce(item, typing.get_args(kind)[0], key) for item in items)
    if kind is bool:
        require(str(value).lower() in _TRUTH, key, f"must be true or false, not {quote(value)}.")
        return _TRUTH[str(value).lower()]
    require(isinstance(value, str | Real) and not isinstance(value, bool), key, f"cannot be {quote(value)}.")
    if kind is str:
        return str(value)
    return _number(value, kind, key)


def is_list(value: Any) -> bool:
    """Whether a value lists several, as a list, a range or an array does."""
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def is_null(value: Any) -> bool:
    """Whether a value says that a key which may be left out is left out."""
    return value is None or (isinstance(value, str) and value.lower() in ("", "none"))


def _of_union(value: Any, kinds: tuple[Any, ...], key: str) -> Any:
    """The value in the first type that fits it."""
    if type(None) in kinds and is_null(value):
        return None
    errors = []
    for kind in kinds:
        if kind is not type(None):
            try:
                return coerce(value, kind, key)
            except ParameterError as error:
                errors.append(error)
    raise errors[0]


def _number(value: Any, kind: type, key: str) -> Any:
    number = value
    if isinstance(value, str):
        number = NOT_FINITE[value] if value in NOT_FINITE else read_number(value, key)
    require(isinstance(number, Integral) or not math.isnan(number), key, "must be a number, not NaN.")
    if kind is int:
        require(abs(number) != math.inf and number == int(number), key, f"must be a whole number, not {quote(value)}.")
        return int(number)
    require(abs(number) == math.inf or abs(number) < 1e308, key, "is too large.")
    return float(number)


def seconds(value: Any, key: str) -> float | None:
    """A span of time, given in seconds or as 90s, 10m, 2h or 1h30m."""
    if is_null(value):
        return None
    span = r"\s*([0-9]+\.?[0-9]*|\.[0-9]+)\s*(ms|s|min|m|h|d)"
    if isinstance(value, str) and re.fullmatch(f"({span})+", value):
        return sum(float(count) * _SECONDS[unit] for count, unit in re.findall(span, value))
    try:
        return coerce(value, float, key)
    except ParameterError:
        raise ParameterError(key, f"must be a time such as 90s, 10m or 2h, not {quote(value)}.") from None
