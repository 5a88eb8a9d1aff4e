"""Rate regression: rerun a baseline's studies and compare."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from simstudy.config import groups
from simstudy.config.layers import locate
from simstudy.config.serialisation import json_safe
from simstudy.errors import RunError, require
from simstudy.rates.fit import FAILED, Fit
from simstudy.runs import baseline, baselines
from simstudy.runs.baseline import Snapshot
from simstudy.runs.baselines import BaselineEntry
from simstudy.runs.running import Watch
from simstudy.study.simulation import simulate
from simstudy.study.study import Study

_FOR_A_WHOLE_UPDATE = ("seed", "jobs", "backend", "scheduler", "timeout")


@dataclass(frozen=True)
class Checked:
    """One pair's new fit, and what has moved since the baseline."""

    fit: Fit
    moved: list[str]


def check(path: Path, update: bool, added: Sequence[str], overrides: Mapping[str, Any], watch: Watch) -> list[Checked]:
    """Rerun the baseline's studies; or, if some are `added`, run those alone, with the overrides as their own."""
    require(update or not added, "--add", "changes the baseline, so it needs --update.")
    advice = "Make a baseline with: simstudy check BASELINE --update --add STUDY"
    require(path.exists() or added, str(path), f"does not exist. {advice}")
    entries = baselines.read(path)
    shared = dict(overrides)
    if added:
        entries = [_added(study, shared, path, entries) for study in added]
        shared = {}
    require(entries, str(path), "lists no studies.")
    is_whole = all(entry.results for entry in entries)
    require(update or is_whole, str(path), "has a study without a result. Run with --update.")
    for key in shared if update else ():
        problem = "cannot be set for a whole baseline under --update. Edit the study, or pass it with --add."
        require(key in _FOR_A_WHOLE_UPDATE, key, problem)

    studies = [_study(entry, shared, path, update) for entry in entries]  # all are checked before any runs
    tests = sum(kept.tests for entry in entries for kept in entry.results)
    results: list[Checked] = []
    renewed = []
    for entry, study in zip(entries, studies):
        fits, snapshots = _rerun(study, watch)
        if update and (failed := [fit for fit in fits if fit.verdict == FAILED]):
            raise RunError(f"{failed[0].label}: {failed[0].reason} The baseline is unchanged.")
        results += _compared(entry, study, fits, snapshots, tests)
        renewed.append(replace(entry, results=snapshots))
    if update:
        baselines.update(path, renewed)
    return results


def _added(study: str, overrides: Mapping[str, Any], path: Path, stored: Sequence[BaselineEntry]) -> BaselineEntry:
    """A file is named relative to the baseline, so that both can be committed."""
    file = locate(study)
    if file.parent != groups.EXPERIMENTS:
        study = Path(os.path.relpath(file, path.resolve().parent)).as_posix()
    entry = BaselineEntry(study, json_safe(overrides))
    return next((each for each in stored if each.is_same_study(entry)), entry)


def _study(entry: BaselineEntry, shared: Mapping[str, Any], path: Path, update: bool) -> Study:
    file = locate(entry.study, path.parent) if entry.study else None
    study = Study.load(file, entry.overrides | dict(shared))
    require(not study.time, "time", "cannot be in a baseline, as its runs would differ. Set sizes and replications.")
    study.placement.check()
    if update or study.open_sizes is None:
        return study
    kept = entry.results[0]  # an automatic ladder is checked on the sizes that it had
    return replace(study, sizes=kept.sizes, replications=study.replications if study.precision else kept.replications)


def _rerun(study: Study, watch: Watch) -> tuple[list[Fit], list[Snapshot]]:
    with watch(study.label) as progress:
        simulation = simulate(study, progress=progress)
    outcomes = simulation.outcomes
    fits = outcomes.fits()
    points = study.ladder.points
    snapshots = []
    for record, fit in zip(outcomes.records, fits):
        snapshots.append(baseline.snapshot(outcomes.rows(record.names), points, record, fit))
    return fits, snapshots


def _compared(
    entry: BaselineEntry, study: Study, fits: list[Fit], snapshots: list[Snapshot], tests: int
) -> list[Checked]:
    """Several pairs are matched by their labels. One that the baseline has and the study lacks has moved."""
    before = {kept.label: kept for kept in entry.results}
    if len(entry.results) == len(fits) == 1:
        before = {fits[0].label: entry.results[0]}
    checked = []
    for fit, new in zip(fits, snapshots):
        moved = []
        if old := before.pop(fit.label, None):
            moved = baseline.changes(old, new, study.ladder.points, tests)
        elif entry.results:
            moved = ["It is not in the baseline yet."]
        if study.compares:
            fit = replace(fit, label=f"{study.label}: {fit.label}")
        checked.append(Checked(fit, moved))
    for label in before:
        checked.append(Checked(Fit(label=f"{study.label}: {label}"), ["It is no longer in the study."]))
    return checked
