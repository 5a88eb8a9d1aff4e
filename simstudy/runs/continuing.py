"""`resume`, for a folder of any kind."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from simstudy.errors import ParameterError, require
from simstudy.report.summary import Summary
from simstudy.runs import collection, confirming, folders, publish, resume, running
from simstudy.runs.manifest import FIT, RUN, manifest_of
from simstudy.runs.running import Watch, unwatched
from simstudy.study.study import Study


def take_up(
    folder: Path, changes: Mapping[str, Any] | Study, launcher: Sequence[str] = (), watch: Watch = unwatched
) -> Summary:
    """Finish or extend what is stored. `launcher` amends the settings of a sweep's Hydra launcher."""
    kind = manifest_of(folder).kind
    require(kind != FIT, str(folder), "holds a fit of other people's results, which cannot be resumed.")
    if kind != RUN:
        if isinstance(changes, Study):
            raise ParameterError(str(folder), "holds several runs, so it takes keys and not a study.")
        return collection.take_up(folder, changes, launcher, watch)

    require(not launcher, "A Hydra launcher", "runs sweeps only.")
    with folders.locked(folder):
        plan = resume.reopen(folder, manifest_of(folder), changes)
        plan.check_machine()
        store = confirming.confirmed_store(plan, folder)
        _reopen_collection_of(folder)
        running.complete(plan, folder, store, watch)
        return publish.draw(folder)


def _reopen_collection_of(member: Path) -> None:
    """If a run that is resumed alone belongs to a collection, that will be gathered anew from its members."""
    member = member.resolve()
    if (member.parent / folders.MANIFEST).exists() and member.name in manifest_of(member.parent).members:
        (member.parent / folders.SUMMARY).unlink(missing_ok=True)
