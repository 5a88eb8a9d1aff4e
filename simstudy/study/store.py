"""Every replication, in memory and, if there is a folder, on disk as it arrives."""

import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from simstudy import long_table
from simstudy.long_table import Table, Tables
from simstudy.rates.record import Names
from simstudy.runs.folders import CURVE_PARTS, CURVES, LOSSES, PARTS

# Rows are saved often at first, and then at a share of the time that the run has taken.
_FIRST_PAUSE = 0.25  # seconds
_LONGEST_PAUSE = 20
_PAUSE_SHARE = 0.01


class Shelf:
    """One long table. Rows go to small files in the folder `parts` as they come, and into `file` at the end."""

    def __init__(self, indices: Sequence[str], file: Path | None = None, parts: Path | None = None) -> None:
        self._indices = indices
        self._file = file
        self._parts = parts
        self._blocks: dict[Names, list[Table]] = defaultdict(list)
        self._unsorted: set[Names] = set()
        self._unsaved: dict[Names, list[Table]] = defaultdict(list)
        paths = self._part_files()
        if file and file.exists():
            paths.insert(0, file)
        for path in paths:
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
        """Take some rows of a pair. They reach the disk at the next `flush`."""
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
        """Write the rows that have been added since the last time."""
        if self._parts and self._unsaved:
            _write_part(self._parts, {names: long_table.stacked(blocks) for names, blocks in self._unsaved.items()})
            self._unsaved.clear()

    def consolidate(self, kept: Tables, spare: Tables) -> None:
        """Write `kept` as the one file. Rows that are `spare` stay in parts, for a later extension."""
        if not (self._file and self._parts):
            return
        absorbed = self._part_files()
        if spare:
            _write_part(self._parts, spare)
        if kept:
            long_table.write(self._file, kept)
        for path in absorbed:
            path.unlink()
        self._unsaved.clear()
        if self._parts.is_dir() and not any(self._parts.iterdir()):
            self._parts.rmdir()


def _write_part(parts: Path, tables: Tables) -> None:
    parts.mkdir(parents=True, exist_ok=True)
    long_table.write(parts / f"{uuid.uuid4().hex}.parquet", tables)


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
        if folder is None:
            self.losses = Shelf(indices)
            self.curves = Shelf(indices)
        elif with_parts:
            self.losses = Shelf(indices, folder / LOSSES, folder / PARTS)
            self.curves = Shelf(indices, folder / CURVES, folder / CURVE_PARTS)
        else:
            self.losses = Shelf(indices, folder / LOSSES)
            self.curves = Shelf(indices, folder / CURVES)
        self.before_saving: Callable[[], None] = lambda: None
        self._started = time.monotonic()
        self._saved = self._started

    def add(self, blocks: Sequence[tuple[Names, Table, Table | None]]) -> None:
        """Take pairs' losses and curves, and save them if it is time to."""
        for names, losses, curves in blocks:
            if curves:
                self.curves.add(names, curves)
            self.losses.add(names, losses)
        now = time.monotonic()
        if now - self._saved > min(_FIRST_PAUSE + _PAUSE_SHARE * (now - self._started), _LONGEST_PAUSE):
            self.flush()

    def adopt_names(self, current: Sequence[Names], promoted: Mapping[str, str]) -> None:
        """Hold all rows under the run's `current` names.

        A single model or estimator had no name in format 1, and gets another when it is `promoted` to an entry.
        """

        def renamed(part: str, name: str) -> str:
            known = [getattr(names, part) for names in current]
            if name in known:
                return name
            return promoted.get(part, known[0])

        new_names = {}
        for names in self.losses.tables.keys() - set(current):
            new_names[names] = Names(renamed("model", names.model), renamed("estimator", names.estimator))
        if new_names:
            self.losses.rename(new_names)
            self.curves.rename(new_names)

    def flush(self) -> None:
        """Curves go first, as it is a row of losses that marks a replication as done."""
        self.before_saving()
        self.curves.flush()
        self.losses.flush()
        self._saved = time.monotonic()
