"""A sweep: every combination of the listed values, all checked before any runs."""

import itertools
import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from simstudy import limits
from simstudy.config.resolve import resolve
from simstudy.errors import InputError, require
from simstudy.jobs.plan import Plan, typed
from simstudy.storage import folders

_COMPARED = ("estimator", "reference", "bandwidth")


def manifests(cells: Iterable[tuple[str, Any, Mapping[str, Any], Mapping[str, Any] | None]]) -> list[dict[str, Any]]:
    """Each (name, study, overrides, swept values) as a checked manifest. One error names every bad cell."""
    found, count = [], 0
    problems: dict[str, list[str]] = {}
    for count, (name, study, overrides, swept) in enumerate(cells, start=1):  # noqa: B007
        try:
            found.append(Plan.new(study, overrides, swept).manifest)
        except InputError as error:
            problems.setdefault(str(error), []).append(name)
    if len(problems) == 1 and not found:
        raise InputError(next(iter(problems)))
    if problems:
        lines = [
            f"  {'; '.join(names[:6])}{'; ...' * (len(names) > 6)}: {problem}"
            for problem, names in list(problems.items())[:20]
        ]
        raise InputError("\n".join([f"{count - len(found)} of {count} cells cannot run, so none was started:", *lines]))
    return found


def plan(study: str | Path | None, values: Mapping[str, list[Any]], command: str) -> dict[str, Any]:
    launcher = [typed(key, each[0]) for key, each in values.items() if key.startswith("hydra")]
    values = {key: each for key, each in values.items() if not key.startswith("hydra")}
    count = math.prod(map(len, values.values()))
    require(
        0 < count <= limits.SWEEP_CELLS,
        "The sweep",
        f"has {count:,} cells; it must have from 1 to {limits.SWEEP_CELLS:,}.",
    )
    axes = [key for key, each in values.items() if len(each) > 1]
    shared = {"sampling": "paths"} if any(key.partition(".")[0] in _COMPARED for key in axes) else {}
    label = str(values["label"][0]) if "label" in values else str(resolve(study, {})["label"]) if study else "sweep"

    def cells() -> Iterable[tuple[str, Any, Mapping[str, Any], Mapping[str, Any]]]:
        for combination in itertools.product(*values.values()):
            overrides = dict(zip(values, combination))
            swept = {key: overrides[key] for key in axes}
            name = " ".join(typed(*pair) for pair in swept.items())
            forced = shared if overrides.get("sampling", "auto") == "auto" else {}
            yield name, study, overrides | forced | {"label": f"{label} {name}".strip()}, swept

    members = manifests(cells())
    if launcher:
        from simstudy.config.launcher import check

        check(launcher)
    return folders.collection("sweep", label, command, members, launcher=launcher)
