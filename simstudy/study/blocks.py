"""Replications' quantities, gathered into the columns of the stored tables."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from simstudy.arrays import Array
from simstudy.ladder import Point
from simstudy.rates.record import Names
from simstudy.study.pair import CURVE, Columns, Quantities
from simstudy.study.replication import Method, Row

_TEXT = ("error", "sampling")
_KEPT_VALUES = 2**19  # of the curves at one point of the ladder
_KEPT_CURVES = 5000


class Block(NamedTuple):
    """Some replications of one pair at one point: their quantities, and the curves that are kept of them."""

    names: Names
    losses: Columns
    curves: Columns | None = None


def of_columns(method: Method, point: Point, replications: Array, quantities: Columns) -> Block:
    """The block of these columns. Unless one of them is `error`, no replication has raised."""
    no_errors = {"error": np.full(len(replications), None)}
    return Block(method.pair.names, _placed(point, replications) | no_errors | quantities)


def of_rows(method: Method, point: Point, replications: Array, given: Sequence[Row]) -> Block:
    """The block with a row for each replication. A quantity that a row lacks is NaN or None there."""
    if dict not in set(map(type, given)):
        return of_columns(method, point, replications, {"loss": np.array(given, float)})

    rows = [row if isinstance(row, dict) else {"loss": row} for row in given]
    names = dict.fromkeys(chain.from_iterable(rows))
    columns = {name: _column(name, rows) for name in names if name != CURVE}
    block = of_columns(method, point, replications, columns)
    if CURVE not in names:
        return block
    return block._replace(curves=_curves(method, point, replications, rows))


def _column(name: str, rows: Sequence[Quantities]) -> Array:
    if name in _TEXT:
        return _objects([row.get(name) for row in rows])
    return np.array([row.get(name, math.nan) for row in rows], float)


def _curves(method: Method, point: Point, replications: Array, rows: Sequence[Quantities]) -> Columns | None:
    """Curves are kept of the first replications only, so that they never outgrow the rest of a run."""
    kept = {}
    for replication, row in zip(replications.tolist(), rows):
        if CURVE in row and replication < min(_KEPT_CURVES, _KEPT_VALUES // len(row[CURVE])):
            kept[replication] = row[CURVE].astype(np.float32)
    if not kept:
        return None

    columns = _placed(point, np.array(list(kept)))
    columns[CURVE] = _objects(list(kept.values()))
    if true_curve := method.trial.true_curve():
        for name, values in true_curve._asdict().items():
            columns[name] = np.full(len(kept), None)
            columns[name][0] = values.ravel()  # one row of each block is enough to say where its curves lie
    return columns


def _placed(point: Point, replications: Array) -> Columns:
    """The columns that say where rows belong. An index beyond int64 is held exactly by a float."""
    columns = {}
    for name, value in point.indices:
        is_small_count = isinstance(value, int) and value < 2**63
        columns[name] = np.full(len(replications), value if is_small_count else float(value))
    return columns | {"replication": replications}


def _objects(values: Sequence[Any]) -> Array:
    return np.fromiter(values, object, len(values))
