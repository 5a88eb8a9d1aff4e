"""Taking a stored run up again, without ever mixing designs or versions of the code."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from simstudy import config as configs
from simstudy.config import user_code
from simstudy.errors import InputError, require
from simstudy.ladder import Ladder
from simstudy.runs import amending, designs, folders, running
from simstudy.runs.manifest import Manifest
from simstudy.runs.outcomes import StoredRecords
from simstudy.runs.plan import Plan
from simstudy.study.sizes import Sizes
from simstudy.study.study import Study


def reopen(folder: Path, manifest: Manifest, changes: Mapping[str, Any] | Study) -> Plan:
    """The stored plan, extended by keys or replaced by a whole study. Either brings back Python functions."""
    require_same_code(manifest, None if isinstance(changes, Study) else changes.get("source"))
    with folders.intact(folder):
        stored = configs.storable(manifest.config)
    if isinstance(changes, Study):
        config = configs.serialise(changes)
        designs.require_extension(stored, configs.storable(config), "This study")
        plan = Plan.of(config, replace(manifest, command=None, origin=None), changes)
    else:
        config = amending.extended(folder, manifest, changes)
        designs.require_extension(stored, configs.storable(config), "This command")
        amending.require_objects(config)
        plan = Plan.of(config, amending.noting(manifest, changes))
    _require_growth(plan, folder, manifest)
    entries = {part: designs.entry_for(stored, plan.manifest.config, part) for part in designs.PARTS}
    promoted = manifest.promoted | {part: name for part, name in entries.items() if name}
    return replace(plan, manifest=replace(plan.manifest, promoted=promoted))


def require_same_code(manifest: Manifest, moved_to: str | Path | None = None) -> None:
    """Refuse a run whose modules or data files have changed. They may have been `moved_to` another folder."""
    if not manifest.code:
        return
    for name in user_code.changed(manifest.code, Path(moved_to or manifest.config["source"])):
        problem = "has changed since this run began, and a run never mixes versions of your code or its data."
        raise InputError(f"{name} {problem} Restore it, or start a new run.")


def _require_growth(plan: Plan, folder: Path, manifest: Manifest) -> None:
    """A finished result is never cut down. What an interrupted extension had aimed at may be taken back."""
    study = plan.study
    if not folders.has_begun(folder):
        return
    before = _stored_ladder(folder, manifest)
    same_indices = before.names == study.ladder.names and before.axes == study.ladder.axes
    require(same_indices, "sizes", f"must keep the run's indices, {', '.join(before.names)}.")
    problem = "cannot grow in a nested run, whose paths end at the largest size. Add replications instead."
    require(not study.nested or before.points == study.ladder.points, "sizes", problem)
    require(before.formulas == study.ladder.formulas, "sizes", "must keep the formulas of the run's derived indices.")
    if not folders.is_finished(folder):
        return

    kept = set(before.points) <= set(study.ladder.points)
    require(kept, "sizes", "can only grow: the new ladder must keep every stored size.")
    if not (study.precision or study.time):
        for point, count in running.finished_counts(study, folder).items():
            require(study.counts[point] >= count, "replications", f"can only grow, from {count} at {point}.")


def _stored_ladder(folder: Path, manifest: Manifest) -> Ladder:
    """That of record.json. A run of format 1 has it only in its config."""
    if ladder := StoredRecords.read(folder, manifest).ladder:
        return ladder
    given = Sizes(**manifest.config["sizes"])
    return Ladder.of(given.values or given.up_to(int(given.max)))


def is_complete(plan: Plan, folder: Path) -> bool:
    """Whether the folder's finished result is the one that the plan asks for."""
    study = plan.study
    if not folders.is_finished(folder) or study.precision or study.time:
        return False
    records = StoredRecords.read(folder, plan.manifest).records
    same_judging = all(records[0][key] == getattr(study, key) for key in (*designs.JUDGING, "claim"))
    return same_judging and len(records) == len(study.pairs) and running.finished_counts(study, folder) == study.counts
