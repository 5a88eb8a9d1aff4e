"""A run's outcomes, to and from its folder: record.json, and the tables of replications."""

from dataclasses import replace
from pathlib import Path

from simstudy import files, long_table
from simstudy.errors import require
from simstudy.ladder import Ladder
from simstudy.long_table import NAMELESS
from simstudy.outcomes import Outcomes
from simstudy.plain import plain, typed
from simstudy.rates.record import Record
from simstudy.runs import folders, format_1
from simstudy.runs.manifest import FIT, Manifest
from simstudy.runs.stored_rows import FolderStore


def read_records(folder: Path, manifest: Manifest) -> Outcomes:
    """A folder's outcomes without their rows: what record.json holds, in any released format."""
    if (folder / folders.RECORD).exists():
        stored = files.read_json(folder / folders.RECORD)
    else:  # format 1 wrote it last, so an unfinished run has no claim to judge
        problem = f"has no results yet. Continue with: simstudy resume {folder}"
        require((folder / folders.PARTS).exists(), str(folder), problem)
        stored = {"format": 1, "label": manifest.label}
    with folders.intact(folder):
        if stored["format"] == 1:
            stored = format_1.record(stored, manifest.config)
        return Outcomes(
            indices=typed(stored["indices"], tuple[str, ...]),
            parameters=typed(stored.get("parameters", ()), tuple[str, ...]),
            ladder=Ladder.of(stored["sizes"]) if stored["sizes"] else None,
            records=typed(stored["records"], tuple[Record, ...]),
            losses={},
            simulated=manifest.kind != FIT,
        )


def read_outcomes(folder: Path, manifest: Manifest) -> Outcomes:
    """A folder's outcomes with their rows.

    A finished result stands until another replaces it, so the rows of an interrupted extension are left out.
    """
    outcomes = read_records(folder, manifest)
    with folders.intact(folder):
        if not outcomes.simulated:
            tables = long_table.read(folder / folders.LOSSES)
            if NAMELESS in tables:
                tables = {outcomes.names[0]: tables[NAMELESS]}
            return replace(outcomes, losses=tables)

        store = FolderStore(outcomes.keys, folder, with_parts=not folders.is_finished(folder))
        store.adopt_names(outcomes.names, manifest.promoted)
        return replace(outcomes, losses=store.losses.tables(), curve_rows=store.curves.tables())


def write_records(folder: Path, outcomes: Outcomes) -> None:
    """Write record.json, which holds all of the outcomes but their rows."""
    stored = {
        "indices": outcomes.indices,
        "parameters": outcomes.parameters,
        "sizes": outcomes.ladder.plain() if outcomes.ladder else None,
        "records": [plain(record) for record in outcomes.records],
    }
    files.write_json(folder / folders.RECORD, stored)


def made_by(outcomes: Outcomes, manifest: Manifest) -> Outcomes:
    """The outcomes, with the manifest's command and swept keys in each record."""
    records = [replace(record, command=manifest.command, swept=manifest.swept) for record in outcomes.records]
    return replace(outcomes, records=tuple(records))
