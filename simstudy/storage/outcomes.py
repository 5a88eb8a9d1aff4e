"""What a run has produced: its replications, and the records that its verdicts rest on. No user's code is needed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from simstudy import files
from simstudy.analysis.assess import assess
from simstudy.analysis.curves import Curves
from simstudy.analysis.fit import Fit
from simstudy.analysis.record import PARTS, Record
from simstudy.errors import require
from simstudy.ladder import Ladder
from simstudy.plain import plain, typed
from simstudy.storage import folders, format_1, long_table
from simstudy.storage.long_table import NAMELESS, Names, Table, Tables
from simstudy.storage.manifest import FIT, Manifest
from simstudy.storage.store import LOSSES, Store

if TYPE_CHECKING:
    import pandas as pd

_BOOKKEEPING = ("replication", "error", "sampling", "seconds", "truth")
_OF_A_CURVE = (*PARTS, "bandwidth", "sampling")


def names_of(record: Record) -> Names:
    return record.model or "", record.estimator or ""


@dataclass(frozen=True, kw_only=True)
class Outcomes:
    """One run's results.

    Attributes:
        indices: The columns that place a row on the ladder.
        ladder: The ladder, with the formulas of its derived indices; None for a table made elsewhere.
        records: One for each model and estimator, in the study's order.
        losses: Each pair's rows.
        curve_rows: Each pair's kept curves, as errors.
        simulated: Whether the rows are our replications. Otherwise they are as `assess` takes them.
    """

    indices: tuple[str, ...]
    ladder: Ladder | None = None
    records: tuple[Record, ...]
    losses: Tables
    curve_rows: Tables = field(default_factory=dict)
    simulated: bool = True

    @classmethod
    def read(cls, folder: Path, manifest: Manifest) -> "Outcomes":
        """A finished result stands until another replaces it, so the rows of an interrupted extension are left out."""
        stored = read_records(folder, manifest)
        with folders.intact(folder):
            records = typed(stored["records"], tuple[Record, ...])
            indices = tuple(stored["indices"])
            ladder = Ladder.of(stored["sizes"]) if stored["sizes"] else None
            if manifest.kind == FIT:
                outcomes = cls(
                    indices=indices, records=records, losses=long_table.read(folder / LOSSES), simulated=False
                )
            else:
                store = Store(indices, folder, with_parts=not (folder / folders.SUMMARY).exists())
                tables = {"losses": store.losses.tables, "curve_rows": store.curves.tables}
                outcomes = cls(indices=indices, ladder=ladder, records=records, **tables)  # type: ignore[arg-type]
        if NAMELESS in outcomes.losses:
            return replace(outcomes, losses={names_of(records[0]): outcomes.losses[NAMELESS]})
        return outcomes

    def write_records(self, folder: Path) -> None:
        sizes = self.ladder.plain() if self.ladder else None
        stored = {"indices": self.indices, "sizes": sizes, "records": [plain(record) for record in self.records]}
        files.write_json(folder / folders.RECORD, stored)

    def renamed(self, new_names: Mapping[Names, Names]) -> "Outcomes":
        """With its pairs under other names."""
        records = []
        for record in self.records:
            model, estimator = new_names[names_of(record)]
            records.append(replace(record, model=model, estimator=estimator))
        return replace(
            self,
            records=tuple(records),
            losses={new_names[names]: table for names, table in self.losses.items()},
            curve_rows={new_names[names]: table for names, table in self.curve_rows.items()},
        )

    def fits(self) -> list[Fit]:
        """The verdict on each pair's own claim."""
        return [self.fit(record) for record in self.records]

    def fit(self, record: Record) -> Fit:
        """The verdict on a pair's loss, under the claim in `record`."""
        rows = self.rows(record)
        about: dict[str, Any] = {key: record[key] for key in ("model", "estimator", "command", "swept", "seed", "axes")}
        if not long_table.size(rows):
            return Fit(label=record.label, reason="No replication has finished yet.", **about)
        if self.simulated and self._has_no_loss(rows):
            reason = "There is no loss, as the study has no truth and the estimator returns none."
            if record.theory:
                return Fit.failure(record.label, f"The claim cannot be judged. {reason}", rows=rows, **about)
            return Fit(label=record.label, reason=reason, rows=rows, **about)
        if record.exact and len(record.exact.risk) != len(list(long_table.runs(rows, self.indices))):
            record = replace(record, exact=None)  # an unfinished run has not reached every size
        return replace(assess(evidence(rows, self.indices) if self.simulated else rows, record), rows=rows)

    def rows(self, record: Record) -> Table:
        """A pair's rows, without the columns that only other pairs fill."""
        table = self.losses.get(names_of(record), {})
        if len(self.records) == 1:
            return table
        return {name: column for name, column in table.items() if name in ("loss", "error") or _is_filled(column)}

    def _has_no_loss(self, rows: Table) -> bool:
        """Whether the estimator gave numbers, but no loss."""
        if "loss" in rows and _is_filled(rows["loss"]):
            return False
        ours = (*self.indices, *_BOOKKEEPING, *(_OF_A_CURVE if "sampling" in rows else ()))
        return any(_is_filled(column) for name, column in rows.items() if name not in ours)

    @property
    def has_measures(self) -> bool:
        """Whether there is more to tabulate than the risk of one estimator."""
        if not self.simulated or not self.losses:
            return False
        usual = {*self.indices, *_BOOKKEEPING, "loss"}
        others = [set(table) - usual for table in self.losses.values() if "sampling" not in table]
        return len(self.records) > 1 or any(others)

    def frame(self) -> "pd.DataFrame":
        """The long table."""
        import pandas as pd

        ordered = {names: self.losses[names] for names in map(names_of, self.records) if names in self.losses}
        return pd.DataFrame(long_table.joined(ordered), copy=False)

    def measures(self) -> "pd.DataFrame":
        """The standard measures of each pair at each point."""
        from simstudy.analysis.summaries import summarise

        return with_loss_name(summarise(self.frame(), self.indices, curves=self.curves), self.records)

    @cached_property
    def curves(self) -> list[Curves]:
        """The kept curves of each pair at each point."""
        return [curves for record in self.records for curves in self.curves_of(names_of(record))]

    def curves_of(self, names: Names) -> Iterator[Curves]:
        table = self.curve_rows.get(names, {})
        for values, rows in long_table.runs(table, self.indices):
            errors = table["curve"][rows]
            count = len(errors[0])
            if any(len(error) != count for error in errors):
                continue  # an estimate whose length varies has no pointwise bias
            places: dict[str, Any] = {
                "at": np.arange(float(count)),
                "weights": np.ones(count),
                "truth": np.zeros(count),
            }
            for name in places.keys() & table.keys():
                places[name] = next((each for each in table[name][rows] if each is not None), places[name])
            if len(places["at"]) > count:
                places["at"] = places["at"].reshape(count, -1)
            estimates = places["truth"] + np.stack(list(errors))
            yield Curves(*names, dict(zip(self.indices, values)), estimates=estimates, **places)


def evidence(rows: Table, indices: Sequence[str]) -> Table:
    """The columns that a verdict reads. A user's own `se` or `bias` is another thing than the verdict's."""
    wanted = (*indices, "replication", "loss", "error", *(_OF_A_CURVE if "sampling" in rows else ()))
    blank = {"loss": np.full(long_table.size(rows), np.nan)}
    return blank | {name: rows[name] for name in wanted if name in rows}


def _is_filled(column: np.ndarray) -> bool:
    if column.dtype == object:
        return any(value is not None for value in column)
    return not np.isnan(column).all()


def read_records(folder: Path, manifest: Manifest) -> dict[str, Any]:
    """record.json, in today's format."""
    if not (folder / folders.RECORD).exists():  # format 1 wrote it last, so an unfinished run has no claim to judge
        problem = f"has no results yet. Continue with: simstudy resume {folder}"
        require((folder / folders.PARTS).exists(), str(folder), problem)
        return format_1.record({"label": manifest.label}, manifest.config)
    stored = files.read_json(folder / folders.RECORD)
    with folders.intact(folder):
        if stored["format"] == 1:
            stored = format_1.record(stored, manifest.config)
        return {key: stored[key] for key in ("indices", "sizes", "records")}


def with_loss_name(measures: "pd.DataFrame", records: Sequence[Record]) -> "pd.DataFrame":
    """Notes in the table what its measure `loss` is the mean of, if these records agree on it."""
    names = {record.loss for record in records}
    if len(names) == 1:
        measures.attrs["loss"] = names.pop()
    return measures
