"""What a user's function returns, read as named quantities.

A replication's quantities are taken down at once, as a layout and its values. Replications with the same layout are
later stacked, and scored together.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from simstudy.arrays import Array

UNNAMED = ""  # the name of a value that was returned alone
ALONE = (UNNAMED,)  # the layout of a single number
TRUTH = " truth"  # that of the model's or the study's truth, which no estimator's quantity can have

_NUMBERS = frozenset({float, int, bool, np.float64, np.float32, np.int64, np.int32, np.bool_})
_USUAL_KEYS = {"estimate", "se", "low", "high", "p_value", "loss"}


class Vector(NamedTuple):
    """A quantity that is an array. Its entries have `labels` if it came as a pandas Series or a mapping."""

    name: str
    shape: tuple[int, ...]
    labels: tuple[str, ...] | None = None


Layout = tuple[str | Vector, ...]  # a name alone stands for a number
Returned = tuple[Layout, tuple[Any, ...]]  # with a value for each entry


class Quantity(NamedTuple):
    """One quantity of several replications, which lie along the leading axis of its `values`."""

    values: Array
    labels: tuple[str, ...] | None = None


def of_estimate(returned: Any) -> Returned:
    """One replication's quantities. Arrays are copied, as the function may use them again."""
    kind = type(returned)
    if kind in _NUMBERS:
        return ALONE, (returned,)
    if kind is dict and _NUMBERS.issuperset(map(type, returned.values())):
        return tuple(returned), tuple(returned.values())
    if returned is None:
        raise TypeError("The function returned None. It must return a number, an array or a mapping.")
    return _joined(_entry(name, value) for name, value in named(returned).items())


def of_truth(truth: Any) -> Returned:
    """A truth, in the same form."""
    return _joined([_entry(TRUTH, truth)])


def of_batch(returned: Any, rows: Array) -> Returned:
    """The quantities of some `rows` of a batch. Each value has the leading axis of those replications."""
    entries: list[tuple[str | Vector, Array]] = []
    for name, value in named(returned).items():
        values = _floats(value)[rows]
        if values[0].size == 1:
            entries.append((name, values.reshape(len(rows))))
        else:
            entries.append((Vector(name, values.shape[1:], _labels(getattr(value, "columns", None))), values))
    return _joined(entries)


def named(returned: Any) -> dict[str, Any]:
    """What a function returned, by name. A mapping and a named tuple have names; so has a Series with a usual key."""
    if isinstance(returned, tuple) and hasattr(returned, "_asdict"):
        return dict(returned._asdict())
    if isinstance(returned, Mapping) or (hasattr(returned, "keys") and not _USUAL_KEYS.isdisjoint(returned.keys())):
        return {str(name): returned[name] for name in returned.keys()}  # noqa: SIM118, as a Series yields its values
    return {UNNAMED: returned}


def stacked(layout: Layout, columns: Iterable[Sequence[Any] | Array]) -> dict[str, Quantity]:
    """The quantities of replications that share a layout, from the values of each entry."""
    found = {}
    for entry, column in zip(layout, columns):
        name, labels = (entry.name, entry.labels) if isinstance(entry, Vector) else (str(entry), None)
        found[name] = Quantity(np.asarray(column, float), labels)
    return found


def _joined(entries: Iterable[tuple[str | Vector, Any]]) -> Returned:
    listed = list(entries)
    return tuple(entry for entry, _ in listed), tuple(value for _, value in listed)


def _entry(name: str, value: Any) -> tuple[str | Vector, Any]:
    if type(value) in _NUMBERS:
        return name, value
    array = _floats(list(value.values()) if isinstance(value, Mapping) else value)
    if array.size == 1:
        return name, array.item()
    labels = _labels(value.keys()) if hasattr(value, "keys") and array.ndim == 1 else None
    return Vector(name, array.shape, labels), array.copy()


def _labels(keys: Iterable[Any] | None) -> tuple[str, ...] | None:
    """Keys as text; None if they only count from 0, or repeat."""
    labels = tuple(map(str, () if keys is None else keys))
    are_places = labels == tuple(map(str, range(len(labels))))
    return None if are_places or len(set(labels)) < len(labels) else labels


def _floats(value: Any) -> Array:
    """An array of floats, in which whatever is masked or None is NaN."""
    if np.iscomplexobj(value):
        raise TypeError("A quantity must be real, and this one is complex.")
    if isinstance(value, np.ndarray) and hasattr(value, "filled"):
        return np.ma.asarray(value, float).filled(np.nan)
    return np.asarray(value, float)
