"""Typed values to and from the plain data that JSON holds."""

import math
from fractions import Fraction
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")

_LONG = 2**63


class Keyed:
    """A value whose fields can also be read by key, as they are in summary.json."""

    def __getitem__(self, key: str) -> Any:
        try:
            return getattr(self, key)
        except AttributeError:
            raise KeyError(key) from None


@cache
def _converter() -> Any:
    import cattrs

    converter = cattrs.Converter(detailed_validation=False)
    converter.register_unstructure_hook(Fraction, str)
    converter.register_structure_hook(Fraction, lambda text, _: Fraction(text))
    converter.register_structure_hook(float, lambda number, _: math.nan if number is None else float(number))
    converter.register_unstructure_hook(int | float, _size_to_json)
    converter.register_structure_hook(int | float, lambda number, _: _size_from_json(number))
    return converter


def _size_to_json(size: int | float) -> int | float:
    """A size beyond 64 bits as a float, since many readers of JSON refuse longer integers."""
    return size if abs(size) < _LONG else float(size)


def _size_from_json(size: int | float) -> int | float:
    return size if abs(size) < _LONG else int(size)


def plain(value: Any) -> Any:
    """Dataclasses as dicts, at any depth, and fractions as text. Fields with `init=False` are left out."""
    return _converter().unstructure(value)


def typed(data: Any, kind: type[T]) -> T:
    """The inverse of `plain`. A float that JSON could only store as null comes back as NaN."""
    return _converter().structure(data, kind)
