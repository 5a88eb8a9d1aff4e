"""One run: simulate what is missing, judge, and store."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from simstudy import files
from simstudy.analysis.result import FAILED, assess
from simstudy.execution.schedule import Progress, Schedule
from simstudy.jobs.plan import Plan
from simstudy.storage import folders
from simstudy.storage.store import Store, Table

Watch = Callable[[str], AbstractContextManager[Progress]]  # a label -> where its progress goes
Summary = dict[str, Any]


def unwatched(label: str) -> AbstractContextManager[Progress]:
    return nullcontext(lambda done, left: None)


def summarise(table: Table, record: dict[str, Any], manifest: dict[str, Any]) -> Summary:
    result = assess(table, {key: manifest.get(key) for key in ("command", "swept")} | record)
    if (failure := result.get("first_failure")) and not np.isfinite(table["loss"]).any():
        result |= {"verdict": FAILED, "reason": "Every replication failed."}
    if failure:
        result["reason"] += f" The first failure was {failure['traceback'].strip().splitlines()[-1][:200].rstrip('.')}."
    return summary_of([result], manifest)


def summary_of(results: list[dict[str, Any]], manifest: dict[str, Any]) -> Summary:
    about = {
        "title": manifest.get("title", manifest["label"]),
        "command": manifest["command"],
        "versions": folders.versions(),
    }
    return (
        {"format": files.FORMAT, "results": results}
        | about
        | {key: manifest[key] for key in ("read", "read_as") if key in manifest}
    )


def simulate(plan: Plan, store: Store, watch: Watch = unwatched) -> tuple[Summary, dict[str, Any]]:
    """Fill the store, and return the summary and the record."""
    with watch(plan.config["label"]) as progress:
        Schedule(plan.portable, store, progress).run()
        record = plan.study.record()
    return summarise(store.table, record, plan.manifest), record


def declare(folder: Path, manifest: dict[str, Any]) -> None:
    """Mark a run as unfinished, and store what it is to be."""
    folder.mkdir(exist_ok=True)
    for name in (folders.SUMMARY, folders.RECORD):
        (folder / name).unlink(missing_ok=True)
    files.write(folder / "config.yaml", yaml.safe_dump(manifest["config"], sort_keys=False, allow_unicode=True))
    files.write_json(folder / folders.MANIFEST, manifest)


def complete(plan: Plan, folder: Path, watch: Watch) -> Summary:
    """Run in a folder that the caller has locked. The summary is written last: it marks a finished run."""
    declare(folder, plan.manifest)
    files.write_json(folder / "versions.json", folders.versions())
    summary, record = simulate(plan, store := Store(folder), watch)
    store.consolidate()
    files.write_json(folder / folders.RECORD, record)
    files.write_json(folder / folders.SUMMARY, summary)
    return summary
