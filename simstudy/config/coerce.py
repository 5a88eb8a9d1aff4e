"""Values as typed, turned into the types that a part's fields declare."""

import math
import re
import types
import typing
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

from simstudy.errors import quote, require
from simstudy.formula.tree import read_number

_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def coerce(value: Any, kind: Any, key: str) -> Any:
    if isinstance(kind, types.UnionType):  # always `something | None`
        return None if value is None else coerce(value, typing.get_args(kind)[0], key)
    require(value is not None, key, "needs a value.")
    origin = typing.get_origin(kind)
    if origin is tuple:
        items = value if isinstance(value, Iterable) and not isinstance(value, str | Mapping) else [value]
        return tuple(coerce(item, typing.get_args(kind)[0], key) for item in items)
    if origin is dict:
        return dict(value)
    if kind is bool:
        require(str(value).lower() in _TRUTH, key, f"must be true or false, not {quote(value)}.")
        return _TRUTH[str(value).lower()]
    require(
        isinstance(value, str | Real) and (kind is str or not isinstance(value, bool)),
        key,
        f"cannot be {quote(value)}.",
    )
    if kind is str:
        return str(value)
    number = read_number(value, key) if isinstance(value, str) else value
    require(isinstance(number, Integral) or not math.isnan(number), key, "must be a number, not NaN.")
    if kind is int:
        require(abs(number) != math.inf and number == int(number), key, f"must be a whole number, not {quote(value)}.")
    return kind(number)


def parameter(value: Any) -> Any:
    """One of a user's `params`, which has no declared type: 1/5 and 2**10 are numbers there too."""
    if isinstance(value, str) and re.fullmatch(r"-?\d+\s*(/|\*\*|\^)\s*-?[1-9]\d*", value):
        number = read_number(value, "params")
        return int(number) if "/" not in value and number == int(number) else float(number)
    return value
