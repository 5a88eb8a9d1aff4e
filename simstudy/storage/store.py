"""Every replication, in memory and, if there is a folder, on disk as it arrives."""

import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from simstudy.storage import long_table
from simstudy.storage.folders import PARTS
from simstudy.storage.long_table import Names, Table, Tables

LOSSES = "losses.parquet"
CURVES = "curves.parquet"


class Shelf:
    """One long table. Rows go to small files in the folder `parts` as they come, and into `file` at the end."""

    def __init__(self, indices: Sequence[str], file: Path | None = None, parts: Path | None = None) -> None:
        self._indices = indices
        self._file = file
        self._parts = parts
        self._blocks: dict[Names, list[Table]] = defaultdict(list)
        self._unsorted: set[Names] = set()
        self._unsaved: dict[Names, list[Table]] = defaultdict(list)
        for path in [*([file] if file and file.exists() else []), *self._part_files()]:
            for names, table in long_table.read(path).items():
                self._hold(names, table)

    def _part_files(self) -> list[Path]:
        return sorted(self._parts.glob("*.parquet")) if self._parts else []

    def _hold(self, names: Names, table: Table) -> None:
        self._blocks[names].append(table)
        self._unsorted.add(names)

    @property
    def tables(self) -> Tables:
        """Each pair's rows, by point and replication."""
        for names in self._unsorted:
            self._blocks[names] = [long_table.merged(self._blocks[names], self._indices)]
        self._unsorted.clear()
        return {names: blocks[0] for names, blocks in self._blocks.items()}

    def add(self, names: Names, table: Table) -> None:
        self._hold(names, table)
        if self._parts:
            self._unsaved[names].append(table)

    def rename(self, new_names: Mapping[Names, Names]) -> None:
        """Hold pairs under other names. The files keep theirs until `consolidate`."""
        tables = self.tables
        self._blocks.clear()
        for names, table in tables.items():
            self._hold(new_names.get(names, names), table)

    def flush(self) -> None:
        if self._unsaved:
            self._write_part({names: long_table.stacked(blocks) for names, blocks in self._unsaved.items()})
            self._unsaved.clear()

    def _write_part(self, tables: Tables) -> None:
        assert self._parts
        self._parts.mkdir(parents=True, exist_ok=True)
        long_table.write(self._parts / f"{uuid.uuid4().hex}.parquet", tables)

    def consolidate(self, kept: Tables, spare: Tables) -> None:
        """Write `kept` as the one file. Rows that are `spare` stay in parts, for a later extension."""
        if not (self._file and self._parts):
            return
        absorbed = self._part_files()
        if spare:
            self._write_part(spare)
        if kept:
            long_table.write(self._file, kept)
        for path in absorbed:
            path.unlink()
        self._unsaved.clear()
        if self._parts.is_dir() and not any(self._parts.iterdir()):
            self._parts.rmdir()


class Store:
    """A run's quantities and curves.

    Args:
        indices: The columns that place a row on the ladder.
        folder: The run's folder, whose rows are read at once. Without it nothing is written.
        with_parts: Whether to read the rows that no finished result holds yet.

    Attributes:
        before_saving: Is called before rows go to disk, to store whatever must be there first.
    """

    def __init__(self, indices: Sequence[str], folder: Path | None = None, with_parts: bool = True) -> None:
        self.indices = tuple(indices)
        self.losses = Shelf(indices)
        self.curves = Shelf(indices)
        if folder:
            self.losses = Shelf(indices, folder / LOSSES, folder / PARTS if with_parts else None)
            self.curves = Shelf(indices, folder / CURVES, folder / PARTS / "curves" if with_parts else None)
        self.before_saving: Callable[[], None] = lambda: None
        self._started = time.monotonic()
        self._saved = self._started

    def add(self, blocks: Sequence[tuple[Names, Table, Table | None]]) -> None:
        """Take pairs' losses and curves. They are saved four times a second at first, and later every 20 seconds."""
        for names, losses, curves in blocks:
            if curves:
                self.curves.add(names, curves)
            self.losses.add(names, losses)
        now = time.monotonic()
        if now - self._saved > min(0.25 + (now - self._started) / 100, 20):
            self.flush()

    def flush(self) -> None:
        """Curves go first, as it is a row of losses that marks a replication as done."""
        self.before_saving()
        self.curves.flush()
        self.losses.flush()
        self._saved = time.monotonic()
