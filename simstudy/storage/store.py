"""Every replication's outcome, in memory and, if there is a folder, on disk as it arrives."""

import shutil
import time
import uuid
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from simstudy import files
from simstudy.arrays import Array
from simstudy.errors import InputError, shorten

Table = dict[str, Array]
COLUMNS = {
    "n": np.int64,
    "replication": np.int64,
    "loss": float,
    "bias": float,
    "stochastic": float,
    "bandwidth": float,
    "sampling": object,
    "error": object,  # the traceback of a replication that raised
}
LOSSES = "losses.parquet"


def merged(tables: Iterable[Table]) -> Table:
    """One table, ordered by size and replication, with each pair once."""
    tables = [{name: np.empty(0, kind) for name, kind in COLUMNS.items()}, *tables]
    n, replication = (np.concatenate([table[name] for table in tables]) for name in ("n", "replication"))
    order = np.lexsort((replication, n))
    order = order[np.append(True, (np.diff(n[order]) != 0) | (np.diff(replication[order]) != 0))[: len(order)]]
    return {name: np.concatenate([table[name] for table in tables])[order] for name in COLUMNS}


def write_table(path: Path, table: Table) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def column(values: Array) -> pa.Array:  # through buffers, which spares the import of pandas
        if values.dtype != object:
            return pa.Array.from_buffers(
                pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(np.ascontiguousarray(values))]
            )
        return pa.array(values.tolist(), pa.string())

    sink = pa.BufferOutputStream()
    pq.write_table(pa.Table.from_arrays([column(values) for values in table.values()], list(table)), sink)
    files.write(path, sink.getvalue().to_pybytes())


def read_table(path: Path, required: Iterable[str] = COLUMNS) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        table = pq.ParquetFile(path).read()
        return {name: table[name].to_numpy() for name in dict.fromkeys([*required, *table.column_names])}
    except (pa.ArrowException, KeyError, OSError) as error:
        raise InputError(
            f"{path} is damaged ({shorten(error, 100)}). Move it away, and resume recomputes what it held."
        ) from None


class Store:
    """Outcomes go to small files under parts/, and into one file once the run is complete."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder
        self._unsaved: list[Table] = []
        paths = [*folder.glob(LOSSES), *folder.glob("parts/*.parquet")] if folder else []
        self._tables = [read_table(path) for path in paths]
        self._started = self._saved = time.monotonic()

    @property
    def table(self) -> Table:
        self._tables = [merged(self._tables)]
        return self._tables[0]

    def add(self, table: Table) -> None:
        self._tables.append(table)
        if self.folder:
            self._unsaved.append(table)
            now = time.monotonic()
            if now - self._saved > min(0.25 + (now - self._started) / 100, 20):
                self.flush()

    def flush(self) -> None:
        if self.folder and self._unsaved:
            (self.folder / "parts").mkdir(exist_ok=True)
            write_table(self.folder / "parts" / f"{uuid.uuid4().hex}.parquet", merged(self._unsaved))
            self._unsaved, self._saved = [], time.monotonic()

    def consolidate(self) -> None:
        if self.folder:
            write_table(self.folder / LOSSES, self.table)
            shutil.rmtree(self.folder / "parts", ignore_errors=True)
            self._unsaved = []
