"""The long table: rows by model, estimator, point and replication, with any columns; and its Parquet file."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from simstudy import files
from simstudy.arrays import Array
from simstudy.errors import InputError, shorten
from simstudy.rates.record import Names

Table = dict[str, Array]
Tables = dict[Names, Table]

NAMELESS = Names("", "")  # of a table that has no columns for them
_LAST_COLUMNS = {"seconds": 1, "sampling": 2, "warning": 3, "error": 4}  # in this order, whichever rows came first


def size(table: Mapping[str, Array]) -> int:
    """The number of rows."""
    return len(next(iter(table.values()), ()))


def take(table: Mapping[str, Array], rows: Array | slice) -> Table:
    """Some of the rows."""
    return {name: column[rows] for name, column in table.items()}


def stacked(tables: Sequence[Mapping[str, Array]]) -> Table:
    """The tables' rows, one below the other. A column that one of them lacks is NaN or None there."""
    if len(tables) == 1:
        return dict(sorted(tables[0].items(), key=lambda item: _LAST_COLUMNS.get(item[0], 0)))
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


def stretches(table: Mapping[str, Array], by: Sequence[str]) -> list[tuple[tuple, slice]]:
    """Each stretch of adjacent rows that agree in the columns `by`, with its values there."""
    if not size(table):
        return []
    starts = _starts([table[name] for name in by])
    values = zip(*(table[name][starts].tolist() for name in by))
    return list(zip(values, map(slice, starts, [*starts[1:], None])))


def grouped(table: Mapping[str, Array], by: Sequence[str]) -> dict[tuple, slice]:
    """The rows of each group, by its values in the columns `by`. Each group's rows must be adjacent."""
    return dict(stretches(table, by))


def merged(tables: Sequence[Table]) -> Table:
    """The rows of one point as one table, in order and with each replication once."""
    whole = tables[0] if len(tables) == 1 else stacked(sorted(tables, key=lambda table: table["replication"][0]))
    replications = whole["replication"]
    if (replications[1:] > replications[:-1]).all():
        return whole
    return take(whole, np.unique(replications, return_index=True)[1])


def write(path: Path, tables: Mapping[Names, Table], always: Sequence[str] = ()) -> None:
    """Store the pairs' tables as one Parquet file. The text columns `always` are there even if no table has them."""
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
    columns |= {name: pa.nulls(size(whole), pa.string()) for name in always if name not in whole}
    repetitive = [name for name in columns if name not in whole or whole[name].dtype.kind != "f"]
    options = {"use_dictionary": repetitive, "store_schema": False, "write_statistics": False}
    files.write(path, partial(pq.write_table, pa.table(columns), **options))


def read(path: Path) -> Tables:
    """What `write` wrote. A table of format 1 has no names, and comes under NAMELESS."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        texts = [field.name for field in pq.read_schema(path) if pa.types.is_string(field.type)]
        stored = pq.ParquetFile(path, read_dictionary=texts).read()
    except (pa.ArrowException, OSError) as error:
        advice = "Move it away, and resume recomputes what it held."
        raise InputError(f"{path} is damaged ({shorten(error, 100)}). {advice}") from None

    def column(values: pa.ChunkedArray) -> Array:
        """Text that repeats is made once."""
        if not pa.types.is_dictionary(values.type):
            return values.to_numpy()
        coded = values.combine_chunks()
        texts = np.array([*coded.dictionary.to_pylist(), None], object)
        return texts[coded.indices.fill_null(len(texts) - 1).to_numpy()]

    filled = [name for name in stored.column_names if name not in texts or stored[name].null_count < len(stored)]
    whole = {name: column(stored[name]) for name in filled}
    del stored
    pa.default_memory_pool().release_unused()  # Arrow would keep as much again as the table
    if "model" not in whole:
        return {NAMELESS: whole}
    columns = {name: values for name, values in whole.items() if name not in Names._fields}
    return {Names(*names): take(columns, rows) for names, rows in grouped(whole, Names._fields).items()}
