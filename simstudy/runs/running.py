"""One run in its folder: simulate what is missing, judge, and store."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from simstudy import config as configs
from simstudy import files
from simstudy.errors import InputError
from simstudy.ladder import Ladder
from simstudy.long_table import Tables
from simstudy.outcomes import Outcomes
from simstudy.parallel import Crash, Progress, modules
from simstudy.result import Result
from simstudy.runs import folders, publish
from simstudy.runs.outcomes import made_by, write_records
from simstudy.runs.plan import Plan
from simstudy.runs.stored_rows import FolderStore, counts_of
from simstudy.study.simulate import planned, simulate
from simstudy.study.store import Counts
from simstudy.study.study import Study

Watch = Callable[[str], AbstractContextManager[Progress]]  # a label -> where its progress goes


def unwatched(label: str) -> AbstractContextManager[Progress]:
    """The `Watch` that shows nothing."""
    return nullcontext(lambda done, left: None)


def begin(plan: Plan, out: str | Path | None) -> Path:
    """Create the run's folder, once nothing is known to stand in its way."""
    plan.check_machine()
    return plan.manifest.begin(out)


def start(plan: Plan, folder: Path, watch: Watch = unwatched, until_settled: bool = False) -> Result:
    """Run in a folder that has just begun, and write the report. A run that is refused leaves the folder free."""
    store = FolderStore(plan.study.keys, folder)
    with folders.locked(folder):
        try:
            outcomes = complete(plan, folder, store, watch, until_settled)
        except InputError:
            for name in () if store.losses.names else (folders.MANIFEST, folders.CONFIG, folders.RECORD):
                (folder / name).unlink(missing_ok=True)
            raise
        return publish.draw(folder, outcomes)


def declare(plan: Plan, folder: Path) -> None:
    """Store what a run is to be. A finished result in the folder stands until `complete` replaces it."""
    folder.mkdir(exist_ok=True)
    files.write(folder / folders.CONFIG, configs.dump(plan.manifest.config))
    plan.manifest.write(folder)


def finished_counts(study: Study, folder: Path) -> Counts:
    """The replications of the folder's finished result, at those of the study's points that it has."""
    if not folders.is_finished(folder):
        return {}
    return _counts(study, study.ladder, FolderStore(study.keys, folder, with_parts=False).losses.tables())


def _counts(study: Study, ladder: Ladder, tables: Tables) -> Counts:
    """A result's replications at the points of a ladder. Those of a search's trials do not count."""
    most: dict[tuple, int] = defaultdict(int)
    for place, count in counts_of(tables, study.keys).items():
        indices = place[: len(ladder.names)]
        most[indices] = max(count - study.parameters.trials, most[indices])
    return {point: most[point.coordinates] for point in ladder.points if point.coordinates in most}


def complete(plan: Plan, folder: Path, store: FolderStore, watch: Watch, until_settled: bool = False) -> Outcomes:
    """Run in a folder that the caller has locked."""
    study = plan.study
    least = finished_counts(study, folder)
    declare(plan, folder)
    if not least:  # so that the run can be judged while it is unfinished
        write_records(folder, made_by(planned(study, study.ladder.points), plan.manifest))
    try:
        with watch(study.label) as progress:
            outcomes = simulate(study, store, progress, until_settled=until_settled, least=least)
    except Crash as crash:
        _store_crash(crash, folder)
        raise

    chose_effort = bool(study.time or until_settled)
    if chose_effort:
        plan = plan.amended(_choices(study, outcomes))
        declare(plan, folder)
    return _finish(plan, folder, store, outcomes, not chose_effort)


def _choices(study: Study, outcomes: Outcomes) -> dict[str, Any]:
    """The keys that repeat a run whose effort was chosen as it went."""
    ladder = outcomes.ladder or study.ladder
    counts = list(_counts(study, ladder, outcomes.losses).values())
    replications = counts[0] if len(set(counts)) == 1 else counts
    return {"sizes": ladder.plain(), "replications": replications, "time": None, "largest": None}


def _finish(plan: Plan, folder: Path, store: FolderStore, outcomes: Outcomes, keep_spare: bool) -> Outcomes:
    """Replace the folder's result. Everything that can fail is computed before the first file is touched.

    While the files are being replaced there is no summary, so a run that is cut short then is judged from its rows.
    """
    outcomes = made_by(_with_example(plan.study, outcomes), plan.manifest)
    summary = publish.summary_of(outcomes.fits(), plan.manifest)

    (folder / folders.SUMMARY).unlink(missing_ok=True)
    write_records(folder, outcomes)
    store.consolidate(outcomes, keep_spare)
    files.write_json(folder / folders.VERSIONS, folders.versions())
    (folder / folders.CRASH).unlink(missing_ok=True)
    publish.write_summary(folder, summary)
    return outcomes


def _with_example(study: Study, outcomes: Outcomes) -> Outcomes:
    """The outcomes with one sample for the report, if the study has a single estimator of a curve."""
    if len(study.pairs) > 1 or not study.pairs[0].of_curves or study.over:
        return outcomes

    from simstudy.study.extra_samples import example  # it brings in the compiled loops

    with modules.importable(study.modules):
        shown = example(study.pairs[0], study.ladder.points)  # type: ignore[arg-type]
    return replace(outcomes, records=(replace(outcomes.records[0], example=shown),))


def _store_crash(crash: Crash, folder: Path) -> None:
    """Note where it happened, for `replay`. It is no row of the table, as the machine may be at fault."""
    point = crash.key.points[-1]
    place = {"model": crash.key.model, "point": dict(point) | dict(point.parameters), "replication": crash.replication}
    files.write_json(folder / folders.CRASH, place | {"cause": str(crash)})
    crash.add_note(f"To run it alone: `simstudy replay {folder}`.")
