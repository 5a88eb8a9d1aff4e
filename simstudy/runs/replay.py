"""Recomputing one replication of a stored run, with the code as it is now."""

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from simstudy import files
from simstudy.config.groups import OBJECT
from simstudy.errors import ParameterError, require, require_count, require_option
from simstudy.ladder import Point
from simstudy.long_table import Table, Tables
from simstudy.parallel import Code, Crash
from simstudy.rates.record import Names
from simstudy.runs import folders
from simstudy.runs.confirming import stored_rows
from simstudy.runs.manifest import RUN, manifest_of
from simstudy.runs.plan import Plan
from simstudy.study.cell import Key
from simstudy.study.run import Run
from simstudy.study.study import Study


class Selection(NamedTuple):
    """Which replication. None stands for the only choice, or for every model or estimator."""

    indices: Mapping[str, float]
    replication: int | None = None
    model: str | None = None
    estimator: str | None = None


def replay(folder: Path, chosen: Selection) -> list[dict[str, Any]]:
    """Each chosen pair's quantities, beside its `stored` loss. By default it takes the crash or first failure."""
    manifest = manifest_of(folder)
    require(manifest.kind == RUN, str(folder), "is not a single run. Name one of the folders inside it.")
    advice = "was run from Python. Call your function with ss.stream(seed, n, replication)."
    require(OBJECT not in str(manifest.config), str(folder), advice)
    plan = Plan.of(manifest.config, manifest)
    study = plan.study
    stored = stored_rows(plan, folder).losses.tables()
    if not chosen.indices and chosen.replication is None:
        chosen = _first_trouble(folder, stored, study, chosen)
    if (replication := chosen.replication) is None:
        raise ParameterError("--replication", "is missing.")
    require_count("--replication", replication, 0, 2**32 - 1)
    point = _point(study, chosen.indices)

    pairs = [pair.names for pair in study.pairs]
    for part in Names._fields:
        if (name := getattr(chosen, part)) is not None:
            require_option(f"--{part}", name, [getattr(names, part) for names in pairs])
            pairs = [names for names in pairs if getattr(names, part) == name]

    found = []
    for names in pairs:
        head: dict[str, Any] = {"seed": study.seed, **point, **dict(point.parameters), "replication": replication}
        if study.compares:
            head = names._asdict() | head
        head["stored"] = _row(stored.get(names, {}), point, replication).get("loss")
        found.append(head | _recomputed(study, names, point, replication))
    return found


def _first_trouble(folder: Path, stored: Tables, study: Study, asked: Selection) -> Selection:
    if (folder / folders.CRASH).exists():
        crash = files.read_json(folder / folders.CRASH, "model", "point", "replication")
        return Selection(crash["point"], crash["replication"], crash["model"], asked.estimator)
    for (model, estimator), table in stored.items():
        failed = np.flatnonzero(table.get("error", ()))
        if len(failed) and asked.model in (None, model) and asked.estimator in (None, estimator):
            indices = {name: table[name][failed[0]] for name in study.keys}
            return Selection(indices, int(table["replication"][failed[0]]), model, estimator)
    raise ParameterError(str(folder), "has no failed replication. Choose one with --n and --replication.")


def _point(study: Study, indices: Mapping[str, float]) -> Point:
    ladder = study.ladder
    for name in study.parameters.names:
        require(name in indices, name, f"is a parameter of this run. Give its value, as in {name}=0.5.")
    values = tuple((name, _as_listed(indices[name], given)) for name, given in study.parameters.given.items())
    indices = {name: value for name, value in indices.items() if name not in study.parameters.names}
    if list(indices) == ["n"] and len(ladder.axes) == 1:
        indices = {ladder.axes[0].name: indices["n"]}
    for name in indices:
        require_option("An index", name, ladder.names)
    matches = list(ladder.points)
    for name, value in indices.items():
        matches = [point for point in matches if math.isclose(point[name], value)]
    choices = "; ".join(map(str, ladder.points[:12]))
    require(len(matches) == 1, "--n or INDEX=VALUE", f"must name one point of the ladder: {choices}.")
    return replace(matches[0], parameters=values)


def _as_listed(value: float, given: Any) -> Any:
    """A parameter's value, which is whole if the study lists it so."""
    return next((each for each in given if each == value), value) if isinstance(given, tuple) else float(value)


def _row(table: Table, point: Point, replication: int) -> dict[str, Any]:
    if not table:
        return {}
    matches = [table[name] == float(value) for name, value in (*point.indices, *point.parameters)]
    rows = np.flatnonzero(np.all([*matches, table["replication"] == replication], axis=0))
    if not len(rows):
        return {}
    return {name: column[rows[0]] for name, column in table.items()}


def _recomputed(study: Study, names: Names, point: Point, replication: int) -> dict[str, Any]:
    """One replication's quantities, computed on this machine, and in a worker if a user's code might crash it."""
    points = (
        [replace(each, parameters=point.parameters) for each in study.ladder.points] if study.is_nested else [point]
    )
    backend = "processes" if study.code > Code.SHIPPED else None
    alone = replace(study, backend=backend, scheduler=None, jobs=1)
    try:
        with Run(alone, checked=False) as run:
            run.replicate({alone.cell(Key(names.model, tuple(points), (names.estimator,))): np.array([replication])})
    except Crash as crash:
        return {"traceback": str(crash)}
    row = {name: column[0] for name, column in run.store.losses.at(names, point.coordinates).items()}
    if "error" in row:
        return {"traceback": row["error"]}
    return {name: value for name, value in row.items() if name != "replication"}
