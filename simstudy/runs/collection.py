"""Several runs in one folder: a sweep or a reproduction."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from simstudy.errors import InputError, RunError, shorten
from simstudy.parallel import Progress
from simstudy.result import Result
from simstudy.runs import confirming, folders, launched, publish, resume, running
from simstudy.runs.manifest import Manifest, manifest_of, numbered
from simstudy.runs.plan import Plan
from simstudy.runs.running import Watch, unwatched
from simstudy.runs.sweep import Problems


def begin(plans: Sequence[Plan], *, out: str | Path | None, **about: Any) -> Path:
    """Create the collection's folder. `about` has the other fields of its manifest, such as kind and label."""
    if not about.get("launcher"):  # otherwise the runs go to other machines
        problems = Problems()
        sound = 0
        for plan in plans:
            try:
                plan.check_machine()
                sound += 1
            except InputError as error:
                problems.add(plan.study.label, error)
        problems.refuse(sound)
    return Manifest(members=numbered([plan.manifest for plan in plans]), **about).begin(out)


def start(folder: Path, watch: Watch = unwatched, plans: Sequence[Plan] = ()) -> Result:
    """Run every member of a collection that has just begun. Their `plans`, if given, are not built again."""
    with folders.locked(folder):
        manifest = manifest_of(folder)
        return _collect(folder, manifest, list(manifest.members), watch, dict(zip(manifest.members, plans)))


def take_up(folder: Path, overrides: Mapping[str, Any], launcher: Sequence[str], watch: Watch) -> Result:
    """Finish or extend every run. All are checked before any is touched."""
    with folders.locked(folder):
        manifest = manifest_of(folder)
        if launcher:
            from simstudy.config import launcher as launchers

            manifest = replace(manifest, launcher=launchers.amended(manifest.launcher, launcher))
            launchers.check(manifest.launcher)
        launched.await_earlier(folder)

        plans = {}
        pending = []
        for name, member in manifest.members.items():
            place = folder / name
            stored = manifest_of(place) if (place / folders.MANIFEST).exists() else member
            plans[name] = resume.reopen(place, stored, overrides)
            if not resume.is_complete(plans[name], place):
                pending.append(name)
                if not manifest.launcher:
                    confirming.confirmed_store(plans[name], place)

        (folder / folders.SUMMARY).unlink(missing_ok=True)  # until the end, each member speaks for itself
        for name in pending:
            running.declare(plans[name], folder / name)
        manifest = replace(manifest, members={name: plan.manifest for name, plan in plans.items()})
        manifest.write(folder)
        return _collect(folder, manifest, pending, watch, plans)


def _collect(
    folder: Path, manifest: Manifest, pending: Sequence[str], watch: Watch, plans: Mapping[str, Plan]
) -> Result:
    """Run the `pending` members. One that fails does not stop the others."""
    places = {name: folder.resolve() / name for name in pending}
    failures = {}
    if manifest.launcher:
        for name, place in places.items():
            place.mkdir(exist_ok=True)
            manifest.members[name].write(place)
        causes = launched.run_members(manifest.launcher, folder, list(places.values()))
        failures = {place.name: cause for place, cause in causes.items()}
    else:
        for number, (name, place) in enumerate(places.items(), start=1):
            numbered_watch = partial(_numbered, watch, f"[{number}/{len(places)}]")
            try:
                _member(place, manifest.members[name], numbered_watch, plans.get(name))
            except OSError:  # a full disk would fail the others too
                raise
            except (InputError, RunError) as error:
                failures[name] = shorten(error, 300)
            except Exception as error:
                failures[name] = f"{type(error).__name__}: {shorten(error, 300)}"
    publish.write_summary(folder, publish.gathered(folder, manifest, failures))
    return publish.draw(folder)


def _numbered(watch: Watch, prefix: str, label: str) -> AbstractContextManager[Progress]:
    return watch(f"{prefix} {label}")


def _member(place: Path, manifest: Manifest, watch: Watch, plan: Plan | None = None) -> None:
    place.mkdir(exist_ok=True)
    with folders.locked(place):
        resume.require_same_code(manifest)
        plan = plan or Plan.of(manifest.config, manifest)
        running.complete(plan, place, confirming.stored_rows(plan, place), watch)
