"""The long table: rows by model, estimator, point and replication, with any columns; and its Parquet file."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from simstudy import files
from simstudy.arrays import Array
from simstudy.errors import InputError, shorten
from simstudy.rates.record import Names

Table = dict[str, Array]
Tables = dict[Names, Table]

NAMELESS = Names("", "")  # of a table that has no columns for them
_LAST_COLUMNS = {"seconds": 1, "sampling": 2, "error": 3}  # in this order, whichever rows came first


def size(table: Mapping[str, Array]) -> int:
    """The number of rows."""
    return len(next(iter(table.values()), ()))


def take(table: Mapping[str, Array], rows: Array | slice) -> Table:
    """Some of the rows."""
    return {name: column[rows] for name, column in table.items()}


def stacked(tables: Sequence[Mapping[str, Array]]) -> Table:
    """The tables' rows, one below the other. A column that one of them lacks is NaN or None there."""
    kinds = {name: column.dtype for table in tables for name, column in table.items()}
    whole = {}
    for name in sorted(kinds, key=lambda name: _LAST_COLUMNS.get(name, 0)):
        whole[name] = np.concatenate([_column_or_blank(table, name, kinds[name]) for table in tables])
    return whole


def _column_or_blank(table: Mapping[str, Array], name: str, kind: np.dtype) -> Array:
    if name in table:
        return table[name]
    return np.full(size(table), None if kind.kind == "O" else np.nan)


def _starts(columns: Sequence[Array]) -> Array:
    """The rows at which any of the columns changes, beginning with the first."""
    changes = np.zeros(len(columns[0]), bool)
    changes[:1] = True
    for column in columns:
        changes[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(changes)


def grouped(table: Mapping[str, Array], by: Sequence[str]) -> dict[tuple, slice]:
    """The rows of each group, by its values in the columns `by`. Each group's rows must be adjacent."""
    if not size(table):
        return {}
    starts = _starts([table[name] for name in by])
    values = zip(*(table[name][starts].tolist() for name in by))
    return dict(zip(values, map(slice, starts, [*starts[1:], None])))


def merged(tables: Sequence[Table], indices: Sequence[str]) -> Table:
    """One table, ordered by point and replication, with each replication once."""
    whole = stacked(tables)
    keys = [whole[name] for name in (*indices, "replication")]
    order = np.lexsort(keys[::-1])
    return take(whole, order[_starts([key[order] for key in keys])])


def joined(tables: Mapping[Names, Table]) -> Table:
    """The tables of several pairs as one, which names them in the columns model and estimator."""
    named = []
    for names, table in tables.items():
        columns = {column: np.full(size(table), name, object) for column, name in names._asdict().items()}
        named.append(columns | table)
    return stacked(named)


def write(path: Path, tables: Mapping[Names, Table]) -> None:
    """Store the pairs' tables as one Parquet file, laid out as `joined` gives them."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    def column(values: Array) -> pa.Array:
        if values.dtype != object:  # through its buffer, which spares the import of pandas
            buffer = pa.py_buffer(np.ascontiguousarray(values))
            return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])
        array = pa.array(values.tolist())
        return array.cast(pa.string()) if pa.types.is_null(array.type) else array

    def named(names: Sequence[str]) -> pa.Array:
        """Each table's name in each of its rows, without a string for every row."""
        codes = np.arange(len(names), dtype=np.min_scalar_type(-len(names)))
        distinct = pa.array(names, pa.string()).dictionary_encode()
        return distinct.take(column(np.repeat(codes, [size(table) for table in tables.values()])))

    columns = {key: named(names) for key, names in zip(Names._fields, zip(*tables))}
    whole = stacked(list(tables.values()))
    columns |= {name: column(values) for name, values in whole.items()}
    repetitive = [name for name in columns if name not in whole or whole[name].dtype.kind != "f"]
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(columns), sink, use_dictionary=repetitive, store_schema=False, write_statistics=False)
    files.write(path, memoryview(sink.getvalue()))


def read(path: Path) -> Tables:
    """What `write` wrote. A table of format 1 has no names, and comes under NAMELESS."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        stored = pq.ParquetFile(path).read()
        whole = {name: stored[name].to_numpy() for name in stored.column_names}
    except (pa.ArrowException, OSError) as error:
        advice = "Move it away, and resume recomputes what it held."
        raise InputError(f"{path} is damaged ({shorten(error, 100)}). {advice}") from None
    if "model" not in whole:
        return {NAMELESS: whole}
    columns = {name: values for name, values in whole.items() if name not in Names._fields}
    return {Names(*names): take(columns, rows) for names, rows in grouped(whole, Names._fields).items()}
