"""Typed values to and from the plain data that JSON holds."""

import math
from fractions import Fraction
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")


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
    converter.register_structure_hook(int | float, lambda number, _: number)
    return converter


def plain(value: Any) -> Any:
    """Dataclasses as dicts, at any depth, and fractions as text. Fields with `init=False` are left out."""
    return _converter().unstructure(value)


def typed(data: Any, kind: type[T]) -> T:
    """The inverse of `plain`. A float that JSON could only store as null comes back as NaN."""
    return _converter().structure(data, kind)
