"""Whether replications that were run twice gave the same quantities."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simstudy import long_table
from simstudy.arrays import Array
from simstudy.ladder import Point
from simstudy.long_table import Table
from simstudy.rates.record import PARTS, Names
from simstudy.study.store import Block

_SAME = 1e-6  # of a quantity's size; another processor, or another number of threads, may round differently
_SAME_SUMS = 1e-3  # far out on a ladder, an estimate that is off by a few ulps of the truth moves the loss by more


class Difference(NamedTuple):
    """A replication, in words, and the value of one quantity in each of two tables."""

    place: str
    first: str
    second: str


def difference(table: Table, other: Table, names: Names, point: Point) -> Difference | None:
    """The first difference between two tables of the same replications. Only `seconds` may differ."""
    numeric = [name for each in (table, other) for name, column in each.items() if column.dtype == float]
    for name in dict.fromkeys(numeric):
        is_newer = "sampling" in table and name not in other  # older releases stored fewer columns of a curve
        if name == "seconds" or is_newer:
            continue
        values, others = (each.get(name, np.full(long_table.size(table), np.nan)) for each in (table, other))
        same = _is_same(values, others, table, name)
        if not same.all():
            row = int(np.argmin(same))
            whose = f" of {names.estimator}" if names.estimator else ""
            place = f"replication {table['replication'][row]}{whose} at {point}"
            return Difference(place, _shown(name, values[row]), _shown(name, others[row]))
    return None


def _is_same(values: Array, others: Array, table: Table, name: str) -> Array:
    """A value that happens to be tiny has lost digits, so it is compared on the scale of its column."""
    tolerance = _SAME
    scales = [values]
    if "sampling" in table and name in ("loss", *PARTS):  # a part of a curve's loss may be mere rounding
        scales = [table[each] for each in ("loss", *PARTS) if each in table]
        tolerance = _SAME_SUMS if "sums" in table["sampling"] else _SAME
    finite = [np.abs(column[np.isfinite(column)]) for column in scales]
    scale = max((np.median(column) for column in finite if len(column)), default=0)
    return np.isclose(values, others, rtol=tolerance, atol=tolerance * scale, equal_nan=True)


def _shown(name: str, value: float) -> str:
    return f"no {name}" if np.isnan(value) else f"{name} = {value:.8g}"


def difference_of_blocks(blocks: Sequence[Block], others: Sequence[Block]) -> str | None:
    """`difference`, for two results of one chunk."""
    first, second = _by_place(blocks), _by_place(others)
    for place in first:
        if found := difference(first[place], second[place], *place):
            return f"{found.place} gives {found.first}, and then {found.second}"
    return None


def _by_place(blocks: Sequence[Block]) -> dict[tuple[Names, Point], Table]:
    tables = defaultdict(list)
    for block in blocks:
        tables[block.names, block.point].append(block.losses)
    return {place: long_table.merged(each) for place, each in tables.items()}


def is_discrete(blocks: Sequence[Block]) -> bool:
    """Whether some estimator has given only whole numbers, as an indicator does, or the same value each time."""

    def is_telling(column: Array) -> bool:
        return column.dtype == float and bool((column % 1 > 0).any()) and len(np.unique(column)) > 1

    tables = _by_place(blocks).values()
    return not all(any(is_telling(table[name]) for name in table if name != "seconds") for table in tables)
