"""Recomputing one replication of a stored run, with the code as it is now."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from simstudy import files
from simstudy.config.groups import OBJECT
from simstudy.errors import require, require_count, require_option
from simstudy.execution import Crash
from simstudy.jobs.confirming import stored_rows
from simstudy.jobs.filling import Filling
from simstudy.jobs.plan import Plan
from simstudy.ladder import Point
from simstudy.storage import folders
from simstudy.storage.long_table import Table
from simstudy.storage.manifest import RUN, manifest_of
from simstudy.storage.store import Store
from simstudy.study.study import Study
from simstudy.study.work import Unit


class Place(NamedTuple):
    """Which replication. None stands for the only choice, or for every model or estimator."""

    indices: Mapping[str, float]
    replication: int | None = None
    model: str | None = None
    estimator: str | None = None


def replay(folder: Path, place: Place) -> list[dict[str, Any]]:
    """Each chosen pair's quantities, beside its `stored` loss. Without a place, it takes the crash or first failure."""
    manifest = manifest_of(folder)
    require(manifest.kind == RUN, str(folder), "is not a single run. Name one of the folders inside it.")
    advice = "was run from Python. Call your function with ss.stream(seed, n, replication)."
    require(OBJECT not in str(manifest.config), str(folder), advice)
    plan = Plan.of(manifest.config, manifest)
    study = plan.study
    stored = stored_rows(plan, folder).losses.tables
    if not place.indices and place.replication is None:
        place = _first_trouble(folder, stored, study, place)
    require(place.replication is not None, "--replication", "is missing.")
    require_count("--replication", place.replication or 0, 0, 2**32 - 1)
    point = _point(study, place.indices)

    pairs = [pair.names for pair in study.pairs]
    for position, part in enumerate(("model", "estimator")):
        if (name := getattr(place, part)) is not None:
            require_option(f"--{part}", name, [names[position] for names in pairs])
            pairs = [names for names in pairs if names[position] == name]

    found = []
    for names in pairs:
        head: dict[str, Any] = {"seed": study.seed, **point, "replication": place.replication}
        if study.compares:
            head = names._asdict() | head
        head["stored"] = _row(stored.get(names, {}), point, place.replication).get("loss")
        found.append(head | _recomputed(study, Unit(names.model, (point,), (names.estimator,)), place.replication or 0))
    return found


def _first_trouble(folder: Path, stored: Mapping[Any, Table], study: Study, asked: Place) -> Place:
    if (folder / folders.CRASH).exists():
        crash = files.read_json(folder / folders.CRASH, "model", "point", "replication")
        return Place(crash["point"], crash["replication"], crash["model"], asked.estimator)
    for (model, estimator), table in stored.items():
        failed = np.flatnonzero(table["error"].astype(bool))
        if len(failed) and asked.model in (None, model) and asked.estimator in (None, estimator):
            indices = {name: table[name][failed[0]] for name in study.ladder.names}
            return Place(indices, int(table["replication"][failed[0]]), model, estimator)
    require(False, str(folder), "has no failed replication. Choose one with --n and --replication.")
    return asked


def _point(study: Study, indices: Mapping[str, float]) -> Point:
    ladder = study.ladder
    if list(indices) == ["n"] and len(ladder.axes) == 1:
        indices = {ladder.axes[0].name: indices["n"]}
    for name in indices:
        require_option("An index", name, ladder.names)
    matches = [
        point
        for point in ladder.points
        if all(np.isclose(float(point[name]), float(value), rtol=1e-9, atol=0) for name, value in indices.items())
    ]
    choices = "; ".join(map(str, ladder.points[:12]))
    require(len(matches) == 1, "--n or INDEX=VALUE", f"must name one point of the ladder: {choices}.")
    return matches[0]


def _row(table: Table, point: Point, replication: int | None) -> dict[str, Any]:
    if not table:
        return {}
    matches = [table[name] == float(value) for name, value in point.items()]
    rows = np.flatnonzero(np.all([*matches, table["replication"] == replication], axis=0))
    return {name: column[rows[0]] for name, column in table.items()} if len(rows) else {}


def _recomputed(study: Study, unit: Unit, replication: int) -> dict[str, Any]:
    """On this machine, wherever the run was."""
    (point,) = unit.points
    store = Store(study.ladder.names)
    if study.nested:
        unit = unit._replace(points=study.ladder.points)
    try:
        with Filling(replace(study, backend=None, scheduler=None, jobs=None), store) as filling:
            filling.run({unit: np.array([replication])})
    except Crash as crash:
        return {"traceback": str(crash)}
    (table,) = store.losses.tables.values()
    row = _row(table, point, replication)
    if row["error"]:
        return {"traceback": row["error"]}
    return {name: value for name, value in row.items() if name not in (*point, "replication", "error")}
