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
from simstudy.engine.store import Table
from simstudy.engine.tasks import replicate
from simstudy.errors import InputError, require, shorten, suggest
from simstudy.runs import folders
from simstudy.runs.plan import OBJECT, Plan, storable

# What may change: how far the run goes, and where it runs. Nothing here alters a replication's value.
FREE = (
    "sizes.max",
    "sizes.values",
    "replications",
    "precision",
    "budget",
    "jobs",
    "backend",
    "scheduler",
    "source",
)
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
        if (
            key not in FREE
            and before.get(key) != after.get(key)
            and key not in ("label", "claim", "theory.candidates")
        ):
            change = (
                f"{key.removesuffix('.name')} from {shorten(before.get(key))} to {shorten(after.get(key))}"
            )
            raise InputError(
                f"{where} changes {change}, and a run never mixes designs. Undo that, or start a new run."
            )


def reopen(folder: Path, manifest: dict[str, Any], overrides: Mapping[str, Any]) -> Plan:
    """The stored plan, extended by `overrides`. They also bring back functions that were passed from Python."""
    with folders.intact(folder):
        stored, origin = manifest["config"], manifest["origin"]
        config, values = copy.deepcopy(stored), dict(flat(stored))
        if (folder / "config.yaml").exists():
            edited = load_file(folder / "config.yaml")
            _refuse_changes(stored, edited, str(folder / "config.yaml"))
            overrides = {key: value for key, value in flat(edited) if key in FREE} | dict(overrides)
        if (
            origin["study"]
            and Path(origin["study"]).is_file()
            and Path(origin["study"]).is_absolute()
            and OBJECT not in values.values()
        ):
            _refuse_changes(stored, resolve(origin["study"], origin["overrides"]), origin["study"])
    asked = copy.deepcopy(stored)
    for key, value in overrides.items():
        given = storable(value) == OBJECT
        key = (
            "sizes.values"
            if key == "sizes"
            else f"{key}.{'_target_' if given else 'name'}"
            if key in GROUPS
            else key
        )
        require(key in values, key, f"is not a key of this run. {suggest(key, values)}")
        _put(config if key in FREE or (given and values[key] == OBJECT) else asked, key, value)
    _refuse_changes(stored, asked, "This command")
    for key, value in flat(config):
        require(
            not isinstance(value, str) or value != OBJECT,
            key,
            f"was a Python object, so resume from Python and pass it again: ss.resume(folder, {{'{key.removesuffix('._target_')}': ...}}).",
        )
    if (
        config["sizes"]["values"]
        and "sizes.max" in overrides
        and config["sizes"]["max"] != stored["sizes"]["max"]
    ):
        raise InputError("sizes.max cannot extend a listed ladder. Give the longer list: sizes=[...].")
    plan = Plan.of(config, manifest)
    _refuse_loss(build.settings(copy.deepcopy(stored)), plan.study.settings)
    for name, digest in manifest["code"].items():
        require(
            plan.manifest["code"].get(name) == digest,
            name,
            f"has changed since this run began, and a run never mixes versions of {_users(config)}. Restore it, or start a new run.",
        )
    grown = [
        f"{key}={value}"
        for key, value in flat(plan.manifest["config"])
        if key in FREE[:5] and key != "sizes.values" and value != values[key]
    ]
    if grown and manifest["command"]:
        kept = [
            word
            for word in shlex.split(manifest["command"])
            if word.partition("=")[0] not in [each.partition("=")[0] for each in grown]
        ]
        plan.manifest["command"] = shlex.join(kept + grown)
    return plan


def _users(config: Config) -> str:
    return " or ".join(
        f"the {part} {config[part]['_target_']}"
        for part in GROUPS
        if config.get(part, {}).get("name") == "custom" and part != "theory"
    )


def _refuse_loss(old: Any, new: Any) -> None:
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
    require(
        set(sizes) <= set(study.sizes), "The stored losses", "have sizes that are not on this run's ladder."
    )
    units = [study.sizes] if study.settings.nested and sizes else [(n,) for n in sizes]
    for index, unit in enumerate(units):
        replications = table["replication"][table["n"] == unit[-1]]
        for replication in {replications[0], replications[-1 if index <= len(units) // 2 else 0]}:
            fresh = replicate(plan.portable, unit, [replication])[1]["loss"]
            stored = table["loss"][np.isin(table["n"], unit) & (table["replication"] == replication)]
            same = np.isclose(fresh, stored, rtol=_SAME, atol=0, equal_nan=True)
            if not same.all():
                at = int(np.argmin(same))
                culprit = _users(plan.config) or "simstudy or one of its libraries"
                raise InputError(
                    f"Replication {replication} at n = {unit[at]:,} now gives {fresh[at]:.8g}, not the stored {stored[at]:.8g}: {culprit} "
                    "has changed, or draws random numbers from outside `rng`. Restore the code, or start a new run."
                )
