"""Taking a stored run up again, without ever mixing designs or versions of the code."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from simstudy import config as configs
from simstudy.config import user_code
from simstudy.errors import InputError, require
from simstudy.ladder import Ladder
from simstudy.result import Result
from simstudy.runs import amending, confirming, designs, folders, function_hashes, publish, running
from simstudy.runs.manifest import Manifest, manifest_of
from simstudy.runs.outcomes import read_records
from simstudy.runs.plan import Plan
from simstudy.study.sizes import Sizes
from simstudy.study.study import Study


def take_up(folder: Path, changes: Mapping[str, Any] | Study, watch: running.Watch) -> Result:
    """Finish or extend a single run. It gives what a fresh run would, or refuses."""
    with folders.locked(folder):
        plan = reopen(folder, manifest_of(folder), changes)
        plan.check_machine()
        store = confirming.confirmed_store(plan, folder)
        _reopen_collection_of(folder)
        return publish.draw(folder, running.complete(plan, folder, store, watch))


def _reopen_collection_of(member: Path) -> None:
    """If a run that is resumed alone belongs to a collection, that will be gathered anew from its members."""
    member = member.resolve()
    if (member.parent / folders.MANIFEST).exists() and member.name in manifest_of(member.parent).members:
        (member.parent / folders.SUMMARY).unlink(missing_ok=True)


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
    for name in function_hashes.edited(manifest.code, plan.study):
        _refuse_edit(f"The function {name}")
    _require_growth(plan, folder, manifest)
    entries = {part: designs.entry_for(stored, plan.manifest.config, part) for part in designs.PARTS}
    promoted = manifest.promoted | {part: name for part, name in entries.items() if name}
    return replace(plan, manifest=replace(plan.manifest, promoted=promoted))


def require_same_code(manifest: Manifest, moved_to: str | Path | None = None) -> None:
    """Refuse a run whose modules have changed. They may have been `moved_to` another folder."""
    if hashes := {name: digest for name, digest in manifest.code.items() if not name.startswith("<")}:
        for name in user_code.changed(hashes, Path(moved_to or manifest.config["source"])):
            _refuse_edit(name)


def _refuse_edit(name: str) -> None:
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
    require(not study.is_nested or before.points == study.ladder.points, "sizes", problem)
    require(before.formulas == study.ladder.formulas, "sizes", "must keep the formulas of the run's derived indices.")
    if not folders.is_finished(folder):
        return

    kept = set(before.points) <= set(study.ladder.points)
    require(kept, "sizes", "can only grow: the new ladder must keep every stored size.")
    if not (study.precision or study.time):
        for point, count in running.finished_counts(study, folder).items():
            require(study.counts[point] >= count, "replications", f"can only grow, from {count} at {point}.")


def _stored_ladder(folder: Path, manifest: Manifest) -> Ladder:
    """The ladder in record.json. A run of format 1 has it only in its config."""
    if ladder := read_records(folder, manifest).ladder:
        return ladder
    given = Sizes(**manifest.config["sizes"])
    return Ladder.of(given.values or given.up_to(int(given.max)))


def is_complete(plan: Plan, folder: Path) -> bool:
    """Whether the folder's finished result is the one that the plan asks for."""
    study = plan.study
    if not folders.is_finished(folder) or study.precision or study.time:
        return False
    stored = read_records(folder, plan.manifest).records
    if len(stored) != len(study.pairs) or running.finished_counts(study, folder) != study.counts:
        return False
    current = study.records(study.ladder.points)
    keys = (*designs.JUDGING, "claim")
    return all(getattr(old, key) == getattr(new, key) for old, new in zip(stored, current) for key in keys)
