"""Rate regression: rerun a baseline's studies and compare."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from simstudy import files
from simstudy.analysis import baseline
from simstudy.analysis.result import FAILED
from simstudy.config import groups
from simstudy.config.layers import locate
from simstudy.errors import RunError, require
from simstudy.jobs import single
from simstudy.jobs.plan import Plan, storable
from simstudy.jobs.single import Watch
from simstudy.storage import folders
from simstudy.storage.store import Store

Entry = dict[str, Any]  # a study, its overrides, and what is kept of its result


def _entries(path: Path, update: bool, added: list[str], overrides: Mapping[str, Any]) -> list[Entry]:
    require(update or not added, "--add", "changes the baseline, so it needs --update.")
    require(
        path.exists() or added,
        str(path),
        "does not exist. Make a baseline with: simstudy check BASELINE --update --add STUDY",
    )
    entries = list(files.read_json(path, "studies")["studies"]) if path.exists() else []
    for study in added:  # a file is named relative to the baseline, so that both can be committed
        file = locate(study)
        name = (
            study
            if file.parent == groups.EXPERIMENTS
            else Path(os.path.relpath(file, path.resolve().parent)).as_posix()
        )
        entry = {"study": name, "overrides": storable(overrides)}
        entries = [each for each in entries if {key: each[key] for key in entry} != entry] + [entry]
    require(entries, str(path), "lists no studies.")
    return entries


def check(
    path: Path, update: bool, added: list[str], overrides: Mapping[str, Any], watch: Watch
) -> list[dict[str, Any]]:
    """Each study's new result, with what `moved`. With `added`, the overrides belong to those studies."""
    shared = {} if added else overrides
    for key in shared if update else ():
        require(
            key in ("seed", "jobs", "backend", "scheduler"),
            key,
            "cannot be set for a whole baseline under --update. Edit the study, or pass it with --add.",
        )
    with folders.intact(path):
        entries = _entries(path, update, added, overrides)
        recipes = [
            (entry["study"] and locate(entry["study"], path.parent), entry["overrides"] | dict(shared))
            for entry in entries
        ]
        require(
            update or all("result" in entry for entry in entries),
            str(path),
            "has a study without a result. Run with --update.",
        )
        tests = sum(baseline.tests_in(entry["result"]) for entry in entries if "result" in entry)
    for recipe in recipes:  # all are checked before any runs
        Plan.new(*recipe)
    results = []
    for entry, recipe in zip(entries, recipes):
        plan, store = Plan.new(*recipe), Store()
        summary, record = single.simulate(plan, store, watch)
        result = summary["results"][0]
        if update and result["verdict"] == FAILED:
            raise RunError(f"{result['label']}: {result['reason']} The baseline is unchanged.")
        kept = baseline.snapshot(store.table, record, result)
        with folders.intact(path):
            results.append(
                result | {"moved": baseline.changes(entry["result"], kept, tests) if "result" in entry else []}
            )
        entry["result"] = kept
    if update:
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = ",\n".join(files.to_json(entry, indent=None).strip() for entry in entries)  # a line each, for diffs
        head = files.to_json({"format": files.FORMAT, "versions": folders.versions()}, indent=None).strip()
        files.write(path, f'{head[:-1]}, "studies": [\n{lines}\n]}}\n')
    return results
