"""Finishing a stored run or a collection of runs, and reporting on it."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from simstudy import files
from simstudy.engine import backends
from simstudy.engine.store import LOSSES, Store, read_table
from simstudy.errors import InputError, RunError, require, shorten
from simstudy.rates.result import FAILED
from simstudy.report import folder as report
from simstudy.runs import exhibits, folders, resume, single
from simstudy.runs.plan import Plan
from simstudy.runs.single import Summary, Watch, unwatched

_WORTH_PROCESSES = 8  # results whose figures are drawn in parallel


def collection(kind: str, label: str, command: str, members: list[dict[str, Any]], **more: Any) -> dict[str, Any]:
    """The manifest of several runs, each of which gets a numbered folder."""
    width = len(str(len(members)))
    named = {
        folders.slug(f"{index:0{width}d}-{member['label']}"): member for index, member in enumerate(members, start=1)
    }
    return {"kind": kind, "label": label, "command": command, "members": named, **more}


def start(plan: Plan, folder: Path, watch: Watch = unwatched) -> Summary:
    with folders.locked(folder):
        summary = single.complete(plan, folder, Store(folder), watch)
        _draw(folder)
    return summary


def _reopened(folder: Path, manifest: dict[str, Any], overrides: Mapping[str, Any]) -> Plan:
    stored = folders.manifest_of(folder) if (folder / folders.MANIFEST).exists() else manifest
    plan = resume.reopen(folder, stored, overrides)
    resume.confirm(plan, Store(folder).table)
    return plan


def finish_member(folder: Path, manifest: dict[str, Any], watch: Watch = unwatched) -> dict[str, Any]:
    """One run of a collection. Its failure is its result, and does not stop the others."""
    try:
        folder.mkdir(exist_ok=True)
        with folders.locked(folder):
            plan = Plan.of(manifest["config"], manifest)
            return dict(single.complete(plan, folder, Store(folder), watch)["results"][0])
    except OSError:
        raise
    except Exception as error:
        return failure(
            manifest,
            shorten(error, 300)
            if isinstance(error, InputError | RunError)
            else f"{type(error).__name__}: {shorten(error, 300)}",
        )


def failure(manifest: dict[str, Any], cause: str) -> dict[str, Any]:
    about = {key: manifest.get(key) for key in ("label", "swept", "command")}
    blank = dict.fromkeys(("sharpness", "exponent", "interval", "theory_exponent"))
    return (
        about
        | blank
        | {"verdict": FAILED, "expected": manifest["config"]["expect"], "reason": f"The run failed: {cause}"}
    )


def finish(folder: Path, overrides: Mapping[str, Any] | None = None, watch: Watch = unwatched) -> Summary:
    """Finish what a folder's manifest describes. With `overrides`, even empty, it is resumed, and checked as such."""
    folders.manifest_of(folder)
    with folders.locked(folder):
        manifest = folders.manifest_of(folder)
        require(
            manifest["kind"] != "fit", str(folder), "holds a fit of other people's results, which cannot be resumed."
        )
        if manifest["kind"] == "run":
            summary = single.complete(_reopened(folder, manifest, overrides or {}), folder, Store(folder), watch)
        else:
            if overrides is not None:  # every member is checked before any is touched
                manifest["members"] = {
                    name: _reopened(folder / name, member, overrides).manifest
                    for name, member in manifest["members"].items()
                }
                files.write_json(folder / folders.MANIFEST, manifest)
            (folder / folders.SUMMARY).unlink(missing_ok=True)
            summary = gathered(folder, manifest, _members(folder, manifest, watch))
        _draw(folder)
    return summary


def _members(folder: Path, manifest: dict[str, Any], watch: Watch) -> list[dict[str, Any]]:
    members = manifest["members"]
    if manifest.get("launcher"):
        from simstudy.config.launcher import launch

        places = [(folder.resolve() / name, member) for name, member in members.items()]
        problem = launch(manifest["launcher"], folder, len(places), lambda cell: finish_member(*places[cell]))
        done = [(place / folders.SUMMARY).exists() for place, _ in places]
        cause = problem or "its job ended without a result; see the launcher's logs."
        return [
            _stored_summary(place)["results"][0] if fine else failure(member, cause)
            for (place, member), fine in zip(places, done)
        ]

    def numbered(index: int, label: str) -> Any:
        return watch(f"[{index}/{len(members)}] {label}")

    return [
        finish_member(folder / name, members[name], partial(numbered, i)) for i, name in enumerate(members, start=1)
    ]


def gathered(folder: Path, manifest: dict[str, Any], results: list[dict[str, Any]]) -> Summary:
    summary = single.summary_of(results, manifest)
    if specs := manifest.get("exhibits"):
        places = {
            result["label"]: folder / name
            for name, result in zip(manifest["members"], results)
            if result["verdict"] != FAILED
        }
        summary["exhibits"] = exhibits.evaluate(specs, places)
    files.write_json(folder / folders.SUMMARY, summary)
    return summary


def _stored_summary(folder: Path) -> Summary:
    """As it was written; it is judged anew only if that file has gone."""
    if (folder / folders.SUMMARY).exists():
        return files.read_json(folder / folders.SUMMARY, "results")
    manifest = folders.manifest_of(folder)
    if "members" in manifest:
        unfinished = [name for name in manifest["members"] if not (folder / name / folders.RECORD).exists()]
        require(not unfinished, str(folder), f"is not finished. Continue with: simstudy resume {folder}")
        return gathered(
            folder, manifest, [_stored_summary(folder / name)["results"][0] for name in manifest["members"]]
        )
    finished = (folder / folders.RECORD).exists() and not (folder / "parts").exists()
    require(finished, str(folder), f"is not finished. Continue with: simstudy resume {folder}")
    summary = single.summarise(
        read_table(folder / LOSSES, ["n", "loss"]), files.read_json(folder / folders.RECORD, "label"), manifest
    )
    files.write_json(folder / folders.SUMMARY, summary)
    return files.read_json(folder / folders.SUMMARY)


def _draw_single(folder: Path) -> report.Images:
    if not (folder / folders.RECORD).exists() and not (folder / folders.SUMMARY).exists():
        return {}
    record = files.read_json(folder / folders.RECORD) if (folder / folders.RECORD).exists() else {}
    return report.write_single(folder, _stored_summary(folder), record.get("example"))


def _draw(folder: Path) -> Summary:
    from joblib import Parallel, cpu_count, delayed

    summary, manifest = _stored_summary(folder), folders.manifest_of(folder)
    if "members" not in manifest:
        _draw_single(folder)
        return summary
    drawn = [folder / name for name, result in zip(manifest["members"], summary["results"]) if "sizes" in result]
    with backends.using("processes", cpu_count() if len(drawn) >= _WORTH_PROCESSES else 1):
        images = dict(zip(drawn, Parallel()(delayed(_draw_single)(each.resolve()) for each in drawn)))
    report.write_collection(folder, summary, [images.get(folder / name, {}) for name in manifest["members"]])
    return summary


def rebuild(folder: Path) -> Summary:
    """Every figure, table and page, from stored results. No simulation and no user code runs."""
    folders.manifest_of(folder)
    with folders.locked(folder), folders.intact(folder):
        return _draw(folder)
