"""Taking a stored run up again, without ever mixing designs or versions of the code."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from simstudy import config as configs
from simstudy.config import Config, user_code
from simstudy.config.groups import OBJECT
from simstudy.config.serialisation import json_safe
from simstudy.errors import InputError, require
from simstudy.jobs import designs, running
from simstudy.jobs.filling import Filling, by_point, values_of
from simstudy.jobs.plan import Plan, amended_command
from simstudy.jobs.publish import has_begun
from simstudy.ladder import Ladder, Point
from simstudy.storage import folders, long_table
from simstudy.storage.long_table import Names, Table
from simstudy.storage.manifest import Manifest, Origin
from simstudy.storage.outcomes import read_records
from simstudy.storage.store import Store
from simstudy.study.replication import Unit
from simstudy.study.sizes import Sizes
from simstudy.study.study import Study

_SAME = 1e-7  # relative; another processor may round differently
_UNREPEATABLE = ("seconds",)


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
        config = _extended(folder, manifest, changes)
        designs.require_extension(stored, configs.storable(config), "This command")
        _require_objects(config)
        plan = Plan.of(config, _noting(manifest, changes))
    _require_growth(plan, folder, manifest)
    entries = {part: designs.entry_for(stored, plan.manifest.config, part) for part in designs.PARTS}
    promoted = manifest.promoted | {part: name for part, name in entries.items() if name}
    return replace(plan, manifest=replace(plan.manifest, promoted=promoted))


def require_same_code(manifest: Manifest, moved_to: str | Path | None = None) -> None:
    if not manifest.code:
        return
    for name in user_code.changed(manifest.code, Path(moved_to or manifest.config["source"])):
        problem = "has changed since this run began, and a run never mixes versions of your code or its data."
        raise InputError(f"{name} {problem} Restore it, or start a new run.")


def _extended(folder: Path, manifest: Manifest, overrides: Mapping[str, Any]) -> Config:
    """The stored config, with the entries that the study file has gained, config.yaml's edits, and the overrides."""
    config = manifest.config
    if (file := folder / folders.CONFIG).exists():
        config = _checked_against(config, configs.resolve(file), str(file))

    of_entries = {key: value for key, value in overrides.items() if _names_entries(key)}
    origin = manifest.origin
    if origin and (origin.study is None or not Path(origin.study).is_absolute() or Path(origin.study).is_file()):
        is_file = origin.study is not None and Path(origin.study).is_absolute()
        if is_file or (of_entries and _has_entries_for(config, of_entries)):
            whole = configs.resolve(origin.study, origin.overrides | of_entries)
            config = _with_new_entries(config, _checked_against(config, whole, origin.study or "This command"))
    for part in designs.PARTS:
        if any(key.startswith(f"{part}s") for key in of_entries):
            config = designs.with_entries(config, part, _stored_name(folder, manifest, part))
    return configs.resolve(config, overrides)


def _names_entries(key: str) -> bool:
    return key.lstrip("+").partition(".")[0] in ("models", "estimators", "truth")


def _has_entries_for(config: Config, overrides: Mapping[str, Any]) -> bool:
    return all(key.lstrip("+").partition(".")[0] in config for key in overrides)


def _checked_against(stored: Config, other: Config, where: str) -> Config:
    designs.require_extension(configs.storable(stored), configs.storable(other), where)
    return other


def _with_new_entries(config: Config, whole: Config) -> Config:
    """The design of `whole`, with the extent and the placement of `config`."""
    return whole | {key: config[key] for key in designs.FREE if key in config}


def _stored_name(folder: Path, manifest: Manifest, part: str) -> str:
    if not has_begun(folder):
        return str(manifest.config.get(part, {}).get("name"))
    return str(read_records(folder, manifest)["records"][0][part])


def _require_objects(config: Config) -> None:
    for key, value in designs.flat(config):
        if isinstance(value, str) and value == OBJECT:
            again = "ss.resume(folder, study)"
            if key.count(".") == 1:
                again = f"ss.resume(folder, {{'{key.removesuffix('._target_')}': ...}})"
            raise InputError(f"{key} was a Python object, so resume from Python and pass it again: {again}.")


def _noting(manifest: Manifest, overrides: Mapping[str, Any]) -> Manifest:
    """With those overrides that extend the run, in its command and its origin."""
    lasting = {
        key: value for key, value in overrides.items() if _names_entries(key) or key.partition(".")[0] in designs.EXTENT
    }
    of_entries = {key: json_safe(value) for key, value in lasting.items() if _names_entries(key)}
    if not _has_entries_for(manifest.config, of_entries) or OBJECT in str(of_entries):
        return replace(manifest, command=None, origin=None)  # only config.yaml still describes the run
    origin = manifest.origin and Origin(manifest.origin.study, manifest.origin.overrides | of_entries)
    return replace(manifest, command=amended_command(manifest.command, lasting), origin=origin)


def _require_growth(plan: Plan, folder: Path, manifest: Manifest) -> None:
    """A finished result is never cut down. What an interrupted extension had aimed at may be taken back."""
    study = plan.study
    if not has_begun(folder):
        return
    before = _stored_ladder(folder, manifest)
    same_indices = before.names == study.ladder.names and before.axes == study.ladder.axes
    require(same_indices, "sizes", f"must keep the run's indices, {', '.join(before.names)}.")
    problem = "cannot grow in a nested run, whose paths end at the largest size. Add replications instead."
    require(not study.nested or before.points == study.ladder.points, "sizes", problem)
    require(before.formulas == study.ladder.formulas, "sizes", "must keep the formulas of the run's derived indices.")
    if not (folder / folders.SUMMARY).exists():
        return

    kept = set(before.points) <= set(study.ladder.points)
    require(kept, "sizes", "can only grow: the new ladder must keep every stored size.")
    if not (study.precision or study.time):
        for point, count in running.finished_counts(study, folder).items():
            require(study.counts[point] >= count, "replications", f"can only grow, from {count} at {point}.")


def _stored_ladder(folder: Path, manifest: Manifest) -> Ladder:
    """That of record.json. A run of format 1 has it only in its config."""
    if sizes := read_records(folder, manifest)["sizes"]:
        return Ladder.of(sizes)
    given = Sizes(**manifest.config["sizes"])
    return Ladder.of(given.values or given.up_to(int(given.max)))


def is_complete(plan: Plan, folder: Path) -> bool:
    """Whether the folder's finished result is the one that the plan asks for."""
    study = plan.study
    if not (folder / folders.SUMMARY).exists() or study.precision or study.time:
        return False
    stored = Store(study.ladder.names, folder, with_parts=False).losses.tables
    records = read_records(folder, plan.manifest)["records"]
    same_judging = all(records[0].get(key) == getattr(study, key) for key in ("expect", "tolerance", "failures"))
    return same_judging and len(stored) == len(study.pairs) and running.finished_counts(study, folder) == study.counts


def stored_rows(plan: Plan, folder: Path) -> Store:
    """The folder's rows, under the names that the plan gives their pairs."""
    store = Store(plan.study.ladder.names, folder)
    current = [pair.names for pair in plan.study.pairs]
    renames = {names: _renamed(names, current, plan.manifest) for names in store.losses.tables if names not in current}
    if renames:
        store.losses.rename(renames)
        store.curves.rename(renames)
    return store


def _renamed(names: Names, current: Sequence[Names], manifest: Manifest) -> Names:
    """A single model or estimator gets another name when it becomes an entry, and had none in format 1."""
    model, estimator = (
        name if name in known else manifest.promoted.get(part, known[0])
        for part, name, known in zip(designs.PARTS, names, zip(*current))
    )
    return model, estimator


def confirmed_store(plan: Plan, folder: Path) -> Store:
    """Recompute stored replications: the first at every point, and the last at the coarser half of them."""
    study = plan.study
    store = stored_rows(plan, folder)
    stored = store.losses.tables
    for table in stored.values():
        by_sums = "sampling" in table and "sums" in table["sampling"]
        problem = "drew sums, which other estimators cannot share. Run it with sampling=paths to add them later."
        require(not (by_sums and study.estimators), str(folder), problem)

    trials: dict[Unit, np.ndarray] = {}
    points = study.ladder.points
    for names, table in stored.items():
        rows = by_point(table, store.indices)
        for rank, point in enumerate(points[-1:] if study.nested else points):
            if values_of(point) in rows:
                replications = table["replication"][rows[values_of(point)]]
                chosen = replications[[0, -1]] if rank <= len(points) // 2 else replications[:1]
                trials[Unit(names[0], points if study.nested else (point,), names[1:])] = np.unique(chosen)

    fresh = Store(store.indices)
    with Filling(study, fresh) as filling:
        filling.run(trials)
    for names, table in fresh.losses.tables.items():
        _require_equal(table, stored[names], study)
    return store


def _require_equal(fresh: Table, stored: Table, study: Study) -> None:
    indices = study.ladder.names
    stored_at = by_point(stored, indices)
    for values, rows in by_point(fresh, indices).items():
        now = long_table.take(fresh, rows)
        then = long_table.take(stored, stored_at[values])
        then = long_table.take(then, np.isin(then["replication"], now["replication"]))
        compared = [name for name, column in then.items() if column.dtype == float and name not in _UNREPEATABLE]
        for name in ["loss"] if "sampling" in then and any(then["sampling"]) else compared:
            again = now.get(name, np.full(len(then[name]), np.nan))
            same = np.isclose(again, then[name], rtol=_SAME, atol=_rounding(then, name), equal_nan=True)
            if not same.all():
                row = int(np.argmin(same))
                is_users = any(pair.runs_user_code for pair in study.pairs)
                culprit = "your code" if is_users else "simstudy or one of its libraries"
                raise InputError(
                    f"Replication {now['replication'][row]} at {Point(tuple(zip(indices, values)))} now gives "
                    f"{name} = {again[row]:.8g}, not the stored {then[name][row]:.8g}: {culprit} has changed, or draws "
                    "random numbers from outside `rng`. Restore the code, or start a new run."
                )


def _rounding(rows: Table, name: str) -> float:
    """A squared error that happens to be tiny has lost digits, so it is compared on the scale of its parts."""
    scales = [np.nanmax(rows[part], initial=0) for part in ("bias", "stochastic") if part in rows]
    return _SAME * max(scales, default=0) if name == "loss" and "sampling" in rows else 0.0
