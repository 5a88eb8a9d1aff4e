"""A folder's summary, figures, tables and page, from stored results. No simulation and no user code runs."""

from pathlib import Path
from typing import Any

from simstudy import files
from simstudy.analysis.result import FAILED
from simstudy.errors import require
from simstudy.execution import backends
from simstudy.jobs import single
from simstudy.jobs.single import Summary
from simstudy.papers import exhibits
from simstudy.report import folder as report
from simstudy.storage import folders
from simstudy.storage.store import LOSSES, read_table

_WORTH_PROCESSES = 8  # results whose figures are drawn in parallel


def gather(folder: Path, manifest: dict[str, Any], results: list[dict[str, Any]]) -> None:
    """Write a collection's summary."""
    summary = single.summary_of(results, manifest)
    if specs := manifest.get("exhibits"):
        members = zip(manifest["members"], results)
        places = {result["label"]: folder / name for name, result in members if result["verdict"] != FAILED}
        summary["exhibits"] = exhibits.evaluate(specs, places)
    files.write_json(folder / folders.SUMMARY, summary)


def stored_summary(folder: Path) -> Summary:
    """As it was written; it is judged anew only if that file has gone."""
    if not (folder / folders.SUMMARY).exists():
        manifest = folders.manifest_of(folder)
        finished = all((folder / name / folders.RECORD).exists() for name in manifest.get("members", ["."]))
        require(finished, str(folder), f"is not finished. Continue with: simstudy resume {folder}")
        if "members" in manifest:
            gather(folder, manifest, [stored_summary(folder / name)["results"][0] for name in manifest["members"]])
        else:
            table = read_table(folder / LOSSES, ["n", "loss"])
            record = files.read_json(folder / folders.RECORD)
            files.write_json(folder / folders.SUMMARY, single.summarise(table, record, manifest))
    return files.read_json(folder / folders.SUMMARY, "results")


def _draw_single(folder: Path) -> report.Images:
    record = files.read_json(folder / folders.RECORD) if (folder / folders.RECORD).exists() else {}
    return report.write_single(folder, stored_summary(folder), record.get("example"))


def draw(folder: Path) -> Summary:
    """In a folder that the caller has locked."""
    from joblib import Parallel, cpu_count, delayed

    summary, members = stored_summary(folder), folders.manifest_of(folder).get("members")
    if members is None:
        _draw_single(folder)
        return summary
    names = [name for name, result in zip(members, summary["results"]) if "sizes" in result]
    with backends.using("processes", cpu_count() if len(names) >= _WORTH_PROCESSES else 1):
        images = dict(zip(names, Parallel()(delayed(_draw_single)((folder / name).resolve()) for name in names)))
    report.write_collection(folder, summary, [images.get(name, {}) for name in members])
    return summary


def rebuild(folder: Path) -> Summary:
    folders.manifest_of(folder)
    with folders.locked(folder), folders.intact(folder):
        return draw(folder)
