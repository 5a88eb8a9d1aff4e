"""A run's replications in its folder. They go to small files in `parts/` as they come, and into one at the end."""

import time
import uuid
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from simstudy import long_table
from simstudy.long_table import Tables
from simstudy.outcomes import Outcomes
from simstudy.rates.record import Names
from simstudy.runs.folders import CURVE_PARTS, CURVES, LOSSES, PARTS
from simstudy.study.store import Block, Coordinates, Store

# Rows are saved often at first, and then at a share of the time that the run has taken.
_FIRST_PAUSE = 0.25  # seconds
_LONGEST_PAUSE = 20
_PAUSE_SHARE = 0.01


class FolderStore(Store):
    """A store that begins with a folder's rows, and saves new ones there.

    Args:
        keys: The columns that place a row.
        folder: The run's folder.
        with_parts: Whether to read the rows that no finished result holds yet.
    """

    def __init__(self, keys: Sequence[str], folder: Path, with_parts: bool = True) -> None:
        super().__init__(keys)
        self._folder = folder
        self._unsaved = Store(keys)
        self._started = self._saved = time.monotonic()
        for rows, file, parts in ((self.losses, LOSSES, PARTS), (self.curves, CURVES, CURVE_PARTS)):
            for path in [*folder.glob(file), *(_part_files(folder / parts) if with_parts else ())]:
                rows.load(long_table.read(path))

    def adopt_names(self, current: Sequence[Names], promoted: Mapping[str, str]) -> None:
        """Hold all rows under the run's `current` names.

        A single model or estimator had no name in format 1, and gets another when it is `promoted` to an entry.
        """

        def renamed(part: str, name: str) -> str:
            known = [getattr(names, part) for names in current]
            return name if name in known else promoted.get(part, known[0])

        for old in set(self.losses.names) - set(current):
            new = Names(renamed("model", old.model), renamed("estimator", old.estimator))
            self.losses.rename(old, new)
            self.curves.rename(old, new)

    def add(self, blocks: Iterable[Block]) -> None:
        blocks = list(blocks)
        super().add(blocks)
        self._unsaved.add(blocks)
        now = time.monotonic()
        if now - self._saved > min(_FIRST_PAUSE + _PAUSE_SHARE * (now - self._started), _LONGEST_PAUSE):
            self.flush()

    def flush(self) -> None:
        """Curves go first, as it is a row of losses that marks a replication as done."""
        _write_part(self._folder / CURVE_PARTS, self._unsaved.curves.tables())
        _write_part(self._folder / PARTS, self._unsaved.losses.tables())
        self._unsaved = Store(self.keys)
        self._saved = time.monotonic()

    def consolidate(self, outcomes: Outcomes, keep_spare: bool) -> None:
        """Write the outcomes' rows as the folder's result. With `keep_spare`, others stay in parts, for later."""
        counts = counts_of(outcomes.losses, self.keys)
        places = (
            (self.curves, outcomes.curve_rows, CURVES, CURVE_PARTS),
            (self.losses, outcomes.losses, LOSSES, PARTS),
        )
        for rows, kept, file, name in places:
            parts = self._folder / name
            absorbed = _part_files(parts)
            if keep_spare:
                _write_part(parts, rows.tables(counts, beyond=True))
            if kept:
                long_table.write(self._folder / file, kept, always=["error"] if file == LOSSES else [])
            for path in absorbed:
                path.unlink()
            if parts.is_dir() and not any(parts.iterdir()):
                parts.rmdir()


def counts_of(tables: Tables, keys: Sequence[str]) -> dict[Coordinates, int]:
    """The replications at each point of a result, whose pairs all have the same."""
    table = next(iter(tables.values()), {})
    return {place: len(table["replication"][rows]) for place, rows in long_table.grouped(table, keys).items()}


def _part_files(parts: Path) -> list[Path]:
    return sorted(parts.glob("*.parquet"))


def _write_part(parts: Path, tables: Tables) -> None:
    if tables:
        parts.mkdir(parents=True, exist_ok=True)
        long_table.write(parts / f"{uuid.uuid4().hex}.parquet", tables)
