"""Typed values to and from the plain data that JSON holds."""

import math
from fractions import Fraction
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")


@cache
def _converter() -> Any:
    import cattrs

    converter = cattrs.Converter(detailed_validation=False)
    converter.register_unstructure_hook(Fraction, str)
    converter.register_structure_hook(Fraction, lambda text, _: Fraction(text))
    converter.register_structure_hook(float, lambda number, _: math.nan if number is None else float(number))
    for size in (int | float, int | float | None):
        converter.register_unstructure_hook(size, lambda number: float(number) if _is_long(number) else number)
        converter.register_structure_hook(size, lambda number, _: int(number) if _is_long(number) else number)
    return converter


def _is_long(size: int | float | None) -> bool:
    """Whether a size is beyond 64 bits. It is then stored as a float, since many readers refuse such integers."""
    return size is not None and 2**63 <= size < math.inf


def plain(value: Any) -> Any:
    """Dataclasses as dicts, at any depth, and fractions as text. Fields with `init=False` are left out."""
    return _converter().unstructure(value)


def typed(data: Any, kind: type[T]) -> T:
    """The inverse of `plain`. A float that JSON could only store as null comes back as NaN."""
    return _converter().structure(data, kind)
