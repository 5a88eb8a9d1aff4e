"""Taking a stored run up again, without ever mixing designs or versions of the code."""

import copy
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from simstudy.config import build
from simstudy.config.groups import GROUPS
from simstudy.config.resolve import Config, resolve
from simstudy.config.text import load_file
from simstudy.errors import InputError, require, shorten, suggest
from simstudy.execution.tasks import replicate
from simstudy.jobs.plan import OBJECT, Plan, storable, typed
from simstudy.storage import folders
from simstudy.storage.store import Table
from simstudy.study.settings import Settings

# What may change: how far the run goes, and where it runs. Nothing here alters a replication's value.
_EXTENT = ("sizes.max", "sizes.values", "replications", "precision", "budget")
FREE = (*_EXTENT, "jobs", "backend", "scheduler", "source")
_SAME = 1e-7  # relative; another processor may round differently


def flat(config: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in config.items():
        yield from flat(value, f"{prefix}{key}.") if isinstance(value, Mapping) else [(prefix + key, value)]


def _put(config: Config, key: str, value: Any) -> None:
    *path, leaf = key.split(".")
    for name in path:
        config = config[name]
    config[leaf] = value


def _refuse_changes(stored: Config, other: Config, where: str) -> None:
    """Compare what two configs mean, so that 1/5 and 0.2 are the same."""
    before, after = dict(flat(stored)), dict(flat(storable(build.normalised(other))))
    for key in {**before, **after}:
        if key not in FREE and before.get(key) != after.get(key) and key not in ("label", "claim", "theory.candidates"):
            change = f"{key.removesuffix('.name')} from {shorten(before.get(key))} to {shorten(after.get(key))}"
            raise InputError(f"{where} changes {change}, and a run never mixes designs. Undo that, or start a new run.")


def _edits(folder: Path, manifest: dict[str, Any]) -> dict[str, Any]:
    """Refuse a changed config.yaml or study file, and return what config.yaml says of the free keys."""
    stored, (study, overrides) = manifest["config"], (manifest["origin"][key] for key in ("study", "overrides"))
    if study and Path(study).is_absolute() and Path(study).is_file() and OBJECT not in str(overrides):
        _refuse_changes(stored, resolve(study, overrides), study)
    if not (file := folder / "config.yaml").exists():
        return {}
    _refuse_changes(stored, edited := load_file(file), str(file))
    return {key: value for key, value in flat(edited) if key in FREE}


def _extended(stored: Config, overrides: Mapping[str, Any]) -> Config:
    config, asked, values = copy.deepcopy(stored), copy.deepcopy(stored), dict(flat(stored))
    for key, value in overrides.items():
        passed = storable(value) == OBJECT
        if key in GROUPS or key == "sizes":
            key += ".values" if key == "sizes" else "._target_" if passed else ".name"
        require(key in values, key, f"is not a key of this run. {suggest(key, values)}")
        _put(config if key in FREE or (passed and values[key] == OBJECT) else asked, key, value)
    _refuse_changes(stored, asked, "This command")
    for key, value in flat(config):
        again = f"ss.resume(folder, {{'{key.removesuffix('._target_')}': ...}})"
        require(str(value) != OBJECT, key, f"was a Python object, so resume from Python and pass it again: {again}.")
    listed = config["sizes"]["values"] is not None and config["sizes"]["max"] != stored["sizes"]["max"]
    require(not listed, "sizes.max", "cannot extend a listed ladder. Give the longer list: sizes=[...].")
    return config


def reopen(folder: Path, manifest: dict[str, Any], overrides: Mapping[str, Any]) -> Plan:
    """The stored plan, extended by `overrides`. They also bring back functions that were passed from Python."""
    with folders.intact(folder):
        stored = manifest["config"]
        config = _extended(stored, _edits(folder, manifest) | dict(overrides))
        before = build.settings(stored)
    plan = Plan.of(config, manifest)
    _refuse_loss(before, plan.study.settings)
    old, new = dict(flat(stored)), dict(flat(plan.manifest["config"]))
    if manifest["command"] and (grown := {key: new[key] for key in _EXTENT if new[key] != old[key]}):
        grown = {key.removesuffix(".values"): value for key, value in grown.items()}
        kept = [word for word in shlex.split(manifest["command"]) if word.partition("=")[0] not in grown]
        plan.manifest["command"] = shlex.join(kept + [typed(*pair) for pair in grown.items()])
    return plan


def _refuse_loss(old: Settings, new: Settings) -> None:
    require(
        set(old.sizes.ladder) <= set(new.sizes.ladder),
        "sizes",
        "can only grow: the new ladder must keep every stored size.",
    )
    require(
        not old.nested or old.sizes.ladder == new.sizes.ladder,
        "sizes",
        "cannot grow in a nested run, whose paths end at the largest size. Add replications instead.",
    )
    require(new.replications >= old.replications, "replications", f"can only grow, from {old.replications}.")


def confirm(plan: Plan, table: Table) -> None:
    """Recompute stored replications: the first at every size, and the last at the smaller half of them."""
    study, sizes = plan.study, np.unique(table["n"]).tolist()
    require(set(sizes) <= set(study.sizes), "The stored losses", "have sizes that are not on this run's ladder.")
    units = [study.sizes] if study.settings.nested and sizes else [(n,) for n in sizes]
    for index, unit in enumerate(units):
        replications = table["replication"][table["n"] == unit[-1]]
        for replication in {replications[0], replications[-1 if index <= len(units) // 2 else 0]}:
            fresh = replicate(plan.portable, unit, [replication])[1]["loss"]
            stored = table["loss"][np.isin(table["n"], unit) & (table["replication"] == replication)]
            same = np.isclose(fresh, stored, rtol=_SAME, atol=0, equal_nan=True)
            if not same.all():
                at = int(np.argmin(same))
                culprit = build.describe_own(plan.config) or "simstudy or one of its libraries"
                raise InputError(
                    f"Replication {replication} at n = {unit[at]:,} now gives {fresh[at]:.8g}, not the stored "
                    f"{stored[at]:.8g}: {culprit} has changed, or draws random numbers from outside `rng`. "
                    "Restore the code, or start a new run."
                )
