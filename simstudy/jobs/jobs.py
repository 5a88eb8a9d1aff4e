"""Taking a folder's run, or its collection of runs, to the end."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from simstudy import files
from simstudy.analysis.result import FAILED
from simstudy.errors import InputError, RunError, require, shorten
from simstudy.jobs import publish, resume, single
from simstudy.jobs.plan import Plan
from simstudy.jobs.single import Summary, Watch, unwatched
from simstudy.storage import folders
from simstudy.storage.store import Store

Manifest = dict[str, Any]


def start(plan: Plan, folder: Path, watch: Watch = unwatched) -> Summary:
    with folders.locked(folder):
        single.complete(plan, folder, watch)
        return publish.draw(folder)


def start_collection(folder: Path, watch: Watch = unwatched) -> Summary:
    with folders.locked(folder):
        return _collect(folder, folders.manifest_of(folder), watch)


def take_up(folder: Path, overrides: Mapping[str, Any], watch: Watch = unwatched) -> Summary:
    """Resume. Every run in the folder is checked before any is touched."""
    kind = folders.manifest_of(folder)["kind"]
    require(kind != "fit", str(folder), "holds a fit of other people's results, which cannot be resumed.")
    with folders.locked(folder):
        manifest = folders.manifest_of(folder)
        if kind == "run":
            single.complete(_reopened(folder, manifest, overrides), folder, watch)
            return publish.draw(folder)
        with folders.intact(folder):
            members = dict(manifest["members"])
        manifest["members"] = {name: _reopened(folder / name, members[name], overrides).manifest for name in members}
        (folder / folders.SUMMARY).unlink(missing_ok=True)
        for name, member in manifest["members"].items():
            single.declare(folder / name, member)
        files.write_json(folder / folders.MANIFEST, manifest)
        return _collect(folder, manifest, watch)


def _reopened(folder: Path, planned: Manifest, overrides: Mapping[str, Any]) -> Plan:
    manifest = folders.manifest_of(folder) if (folder / folders.MANIFEST).exists() else planned
    plan = resume.reopen(folder, manifest, overrides)
    resume.confirm(plan, Store(folder).table)
    return plan


def _collect(folder: Path, manifest: Manifest, watch: Watch) -> Summary:
    places = [(folder.resolve() / name, member) for name, member in manifest["members"].items()]

    def numbered(index: int, label: str) -> Any:
        return watch(f"[{index}/{len(places)}] {label}")

    if manifest.get("launcher"):
        results = _launched(manifest["launcher"], folder, places)
    else:
        results = [_member(*place, partial(numbered, index)) for index, place in enumerate(places, start=1)]
    publish.gather(folder, manifest, results)
    return publish.draw(folder)


def _member(folder: Path, manifest: Manifest, watch: Watch = unwatched) -> dict[str, Any]:
    """One run of a collection. Its failure is its result, and does not stop the others."""
    try:
        folder.mkdir(exist_ok=True)
        with folders.locked(folder):
            return dict(single.complete(Plan.of(manifest["config"], manifest), folder, watch)["results"][0])
    except OSError:  # a full disk would fail the others too
        raise
    except Exception as error:
        kind = "" if isinstance(error, InputError | RunError) else f"{type(error).__name__}: "
        return _failure(manifest, kind + shorten(error, 300))


def _launched(launcher: list[str], folder: Path, places: list[tuple[Path, Manifest]]) -> list[dict[str, Any]]:
    from simstudy.config.launcher import launch

    problem = launch(launcher, folder, len(places), lambda cell: _member(*places[cell]))
    cause = problem or "its job ended without a result; see the launcher's logs."
    finished = {place: publish.stored_summary(place) for place, _ in places if (place / folders.SUMMARY).exists()}
    return [finished[place]["results"][0] if place in finished else _failure(member, cause) for place, member in places]


def _failure(manifest: Manifest, cause: str) -> dict[str, Any]:
    result = {key: manifest.get(key) for key in ("label", "swept", "command")}
    result |= dict.fromkeys(("sharpness", "exponent", "interval", "theory_exponent"))
    return result | {"verdict": FAILED, "expected": manifest["config"]["expect"], "reason": f"The run failed: {cause}"}
