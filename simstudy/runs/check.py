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
from simstudy.outcomes import Outcomes
from simstudy.rates.fit import FAILED, Fit
from simstudy.runs import baseline, baselines
from simstudy.runs.baseline import Snapshot
from simstudy.runs.baselines import BaselineEntry
from simstudy.runs.running import Watch
from simstudy.study.simulate import simulate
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
        outcomes = _simulated(study, watch)
        if study.parameters.searched:  # only under --update
            outcomes = _simulated(_listed(study, _worst_places(outcomes)), watch)
        fits = outcomes.fits()
        if update and (failed := [fit for fit in fits if fit.verdict == FAILED]):
            raise RunError(f"{failed[0].label}: {failed[0].reason} The baseline is unchanged.")
        snapshots = []
        for record, fit in zip(outcomes.records, fits):
            snapshots += baseline.snapshots(outcomes.rows(record.names), study.ladder.points, record, fit)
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
    if update:
        return study

    # What the study would choose anew with each seed is taken from the baseline: the searched values and the ladder.
    kept = entry.results[0]
    study = _listed(study, [each.at for each in entry.results])
    if study.open_sizes is None:
        return study
    return replace(study, sizes=kept.sizes, replications=study.replications if study.precision else kept.replications)


def _simulated(study: Study, watch: Watch) -> Outcomes:
    with watch(study.label) as progress:
        return simulate(study, progress=progress)


def _worst_places(outcomes: Outcomes) -> list[dict[str, float]]:
    """The parameters at which each pair was worst, at the smallest and at the largest size."""
    paths = [fit.worst for fit in outcomes.fits() if fit.worst]
    return [{name: values[end] for name, values in worst.items()} for worst in paths for end in (0, -1)]


def _listed(study: Study, places: Sequence[Mapping[str, float]]) -> Study:
    """The study with each searched parameter listed: at its values in `places`, or else at the ends of its range."""
    listed = {}
    for name, between in study.parameters.searched.items():
        listed[name] = sorted({place[name] for place in places if name in place}) or [between.low, between.high]
    return replace(study, over={**study.parameters.given, **listed}) if listed else study


def _compared(
    entry: BaselineEntry, study: Study, fits: list[Fit], snapshots: list[Snapshot], tests: int
) -> list[Checked]:
    """Each pair's changes. Several pairs are matched by their labels, and one that the study has lost has moved."""
    before: dict[str | None, list[Snapshot]] = {}
    for kept in entry.results:
        before.setdefault(kept.label, []).append(kept)
    if len(before) == len(fits) == 1:
        before = {fits[0].label: entry.results}

    checked = []
    for fit in fits:
        old = before.pop(fit.label, [])
        new = [each for each in snapshots if each.label == fit.label]
        if not old:
            moved = ["It is not in the baseline yet."] if entry.results else []
        elif [each.at for each in old] != [each.at for each in new]:
            moved = ["The values of its parameters changed."]
        else:
            moved = [change for both in zip(old, new) for change in baseline.changes(*both, study.ladder.points, tests)]
        label = f"{study.label}: {fit.label}" if study.compares else fit.label
        checked.append(Checked(replace(fit, label=label), list(dict.fromkeys(moved))))
    for lost in before:
        checked.append(Checked(Fit(label=f"{study.label}: {lost}"), ["It is no longer in the study."]))
    return checked
