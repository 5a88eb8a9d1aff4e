"""One run in its folder: simulate what is missing, judge, and store."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from simstudy import config as configs
from simstudy import files, long_table
from simstudy.parallel import Crash, Progress
from simstudy.report.summary import Summary
from simstudy.runs import folders, publish
from simstudy.runs.plan import Plan
from simstudy.study.filling import Counts, values_of
from simstudy.study.simulation import Simulation, planned, simulate, with_example
from simstudy.study.store import Store
from simstudy.study.study import Study

Watch = Callable[[str], AbstractContextManager[Progress]]  # a label -> where its progress goes


def unwatched(label: str) -> AbstractContextManager[Progress]:
    """The `Watch` that shows nothing."""
    return nullcontext(lambda done, left: None)


def begin(plan: Plan, out: str | Path | None) -> Path:
    """Create the run's folder, once nothing is known to stand in its way."""
    plan.check_machine()
    return plan.manifest.begin(out)


def start(plan: Plan, folder: Path, watch: Watch = unwatched, until_settled: bool = False) -> Summary:
    """Run, and write the report."""
    with folders.locked(folder):
        complete(plan, folder, Store(plan.study.ladder.names, folder), watch, until_settled)
        return publish.draw(folder)


def declare(plan: Plan, folder: Path) -> None:
    """Store what a run is to be. A finished result in the folder stands until `complete` replaces it."""
    folder.mkdir(exist_ok=True)
    files.write(folder / folders.CONFIG, configs.dump(plan.manifest.config))
    plan.manifest.write(folder)


def finished_counts(study: Study, folder: Path) -> Counts:
    """The replications of the folder's finished result, at those of the study's points that it has."""
    if not folders.is_finished(folder):
        return {}
    indices = study.ladder.names
    table = next(iter(Store(indices, folder, with_parts=False).losses.tables.values()), {})
    stored = {values: len(table["replication"][rows]) for values, rows in long_table.grouped(table, indices).items()}
    return {point: stored[values_of(point)] for point in study.ladder.points if values_of(point) in stored}


def complete(plan: Plan, folder: Path, store: Store, watch: Watch, until_settled: bool = False) -> None:
    """Run in a folder that the caller has locked."""
    study = plan.study
    least = finished_counts(study, folder)
    declare(plan, folder)
    if not least:  # so that the run can be judged while it is unfinished
        planned(study, study.ladder.points).made_by(plan.manifest).write_records(folder)

    def store_fingerprints() -> None:
        """They grow as replications read data files."""
        nonlocal plan
        code = configs.fingerprints(plan.config) | plan.manifest.code
        if code != plan.manifest.code:
            plan = replace(plan, manifest=replace(plan.manifest, code=code))
            plan.manifest.write(folder)

    store.before_saving = store_fingerprints
    try:
        with watch(study.label) as progress:
            simulation = simulate(study, store, progress, until_settled=until_settled, least=least)
    except Crash as crash:
        _store_crash(crash, folder)
        raise

    if study.time or until_settled:
        plan = plan.amended(_choices(simulation))
        declare(plan, folder)
        simulation = replace(simulation, spare_losses={}, spare_curves={})
    _finish(plan, folder, store, simulation)


def _choices(simulation: Simulation) -> dict[str, Any]:
    """The keys that repeat a run whose effort was chosen as it went."""
    counts = list(simulation.counts.values())
    replications = counts[0] if len(set(counts)) == 1 else counts
    return {"sizes": simulation.ladder.plain(), "replications": replications, "time": None, "largest": None}


def _finish(plan: Plan, folder: Path, store: Store, simulation: Simulation) -> None:
    """Replace the folder's result. Everything that can fail is computed before the first file is touched.

    While the files are being replaced there is no summary, so a run that is cut short then is judged from its rows.
    """
    outcomes = with_example(plan.study, simulation.outcomes).made_by(plan.manifest)
    summary = publish.summary_of(outcomes.fits(), plan.manifest)

    (folder / folders.SUMMARY).unlink(missing_ok=True)
    outcomes.write_records(folder)
    store.curves.consolidate(outcomes.curve_rows, simulation.spare_curves)
    store.losses.consolidate(outcomes.losses, simulation.spare_losses)
    files.write_json(folder / folders.VERSIONS, folders.versions())
    (folder / folders.CRASH).unlink(missing_ok=True)
    publish.write_summary(folder, summary)


def _store_crash(crash: Crash, folder: Path) -> None:
    """Note where it happened, for `replay`. It is no row of the table, as the machine may be at fault."""
    place = {"model": crash.unit.model, "point": dict(crash.unit.points[-1]), "replication": crash.replication or 0}
    files.write_json(folder / folders.CRASH, place | {"cause": str(crash)})
    crash.add_note(f"To run it alone: `simstudy replay {folder}`.")
