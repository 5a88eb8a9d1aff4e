"""A folder's summary, figures, tables and page, from stored results. No simulation and no user's code runs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from simstudy import files, long_table, report
from simstudy.outcomes import Outcomes
from simstudy.plain import plain, typed
from simstudy.rates.fit import Fit
from simstudy.rates.record import Record, Table
from simstudy.result import Result
from simstudy.runs import folders, format_1
from simstudy.runs.loading import told_apart
from simstudy.runs.manifest import FIT, Manifest, manifest_of
from simstudy.runs.outcomes import read_outcomes, write_records

# What summary.json holds of a result, beside its fits.
_STORED: dict[str, Any] = {
    "title": str,
    "command": str | None,
    "versions": dict[str, str],
    "read": Any,
    "read_as": list[str],
    "exhibits": list[dict[str, Any]],
    "unfinished": bool,
}


def summary_of(fits: Sequence[Fit], manifest: Manifest) -> Result:
    """The fits, with what the manifest says of their origin."""
    return Result(
        list(fits),
        title=manifest.title or manifest.label,
        command=manifest.command,
        versions=folders.versions(),
        read=manifest.read,
        read_as=manifest.read_as,
    )


def as_json(result: Result) -> dict[str, Any]:
    """A result as summary.json holds it."""
    fits = [plain(fit) for fit in result.fits]
    return {"format": files.FORMAT, "results": fits} | {key: getattr(result, key) for key in _STORED}


def write_summary(folder: Path, result: Result) -> None:
    """Write summary.json, which marks the folder as finished."""
    files.write_json(folder / folders.SUMMARY, as_json(result))


def stored_summary(folder: Path, manifest: Manifest) -> Result:
    """A folder's verdicts, as they were stored. An unfinished run's are those on the replications that it has."""
    if folders.is_finished(folder):
        stored = files.read_json(folder / folders.SUMMARY, "results")
        with folders.intact(folder):
            if stored["format"] == 1:
                stored = format_1.summary(stored)
            about = {key: typed(stored[key], kind) for key, kind in _STORED.items() if key in stored}
            return Result(typed(stored["results"], list[Fit]), **about)
    if manifest.members:
        return gathered(folder, manifest, {})
    unfinished = (folder / folders.PARTS).exists() or not (folder / folders.LOSSES).exists()
    return replace(summary_of(read_outcomes(folder, manifest).fits(), manifest), unfinished=unfinished)


def _member_summary(place: Path, member: Manifest, failure: str | None) -> Result:
    """A member's verdicts. Each has the member's label, followed by its pair's if that is named."""
    if failure:
        reason = f"The run failed: {failure}"
        expect = member.config["expect"]  # which may map each estimator to its own
        fit = Fit.failure(member.label, reason, expected=expect if isinstance(expect, str) else None)
        return Result([replace(fit, swept=member.swept, command=member.command)])
    if not folders.has_begun(place):
        fit = Fit(label=member.label, reason="The run has not begun.", swept=member.swept, command=member.command)
        return Result([fit], unfinished=True)

    summary = stored_summary(place, manifest_of(place))
    if [fit.label for fit in summary.fits] == [member.label]:
        return summary
    labelled = [replace(fit, label=f"{member.label}: {fit.label}") for fit in summary.fits]
    return replace(summary, fits=labelled)


def gathered(folder: Path, manifest: Manifest, failures: Mapping[str, str]) -> Result:
    """A collection's summary. `failures` has the cause for each member that failed."""
    found = [_member_summary(folder / name, member, failures.get(name)) for name, member in manifest.members.items()]
    summary = summary_of([fit for each in found for fit in each.fits], manifest)
    summary = replace(summary, unfinished=any(each.unfinished for each in found))
    if not manifest.exhibits:
        return summary

    from simstudy.runs import exhibits

    finished = [name for name in manifest.members if name not in failures and (folder / name / folders.LOSSES).exists()]
    places = {manifest.members[name].label: folder / name for name in finished}
    return replace(summary, exhibits=exhibits.evaluate(manifest.exhibits, places))


def opened(folder: Path, outcomes: Outcomes | None = None) -> Result:
    """A run, a fit or a collection: its verdicts as they were stored, and the rows behind them.

    A run that has just finished may give its `outcomes`, which are then not read again.
    """
    manifest = manifest_of(folder)
    summary = stored_summary(folder, manifest)
    if not manifest.members:
        return _with_rows(summary, folder, manifest, outcomes)

    members = dict(_members(folder, manifest, summary))
    runs: dict[str, Outcomes] = {}
    for name, member in members.items():
        for label, own in member.runs.items():
            runs[name if label in runs else label] = own
    fits = [fit for member in members.values() for fit in member.fits]
    return replace(summary, fits=fits, folder=folder, runs=told_apart(runs), members=members)


def _with_rows(summary: Result, folder: Path, manifest: Manifest, outcomes: Outcomes | None = None) -> Result:
    """One run's verdicts, with its config and its outcomes."""
    outcomes = outcomes or read_outcomes(folder, manifest)
    fits = summary.fits
    if len(fits) == len(outcomes.records):  # the fit of a failed run stands for no one of several pairs
        fits = [replace(fit, rows=outcomes.rows(names)) for fit, names in zip(fits, outcomes.names)]
    return replace(summary, fits=fits, folder=folder, config=manifest.config, runs={manifest.label: outcomes})


def _members(folder: Path, manifest: Manifest, summary: Result) -> Iterator[tuple[str, Result]]:
    """Each run of a collection, by the name of its folder, with its share of the collection's verdicts."""
    rest = summary.fits
    for name, planned in manifest.members.items():
        count = 1
        while count < len(rest) and rest[count].label.startswith(f"{planned.label}: "):
            count += 1
        fits, rest = rest[:count], rest[count:]
        title = fits[0].label if len(fits) == 1 else name
        member = Result(fits, title=title, command=planned.command, config=planned.config, versions=summary.versions)
        if folders.has_begun(folder / name):
            member = _with_rows(member, folder / name, manifest_of(folder / name))
        yield name, member


def draw(folder: Path, outcomes: Outcomes | None = None) -> Result:
    """Write the report of a folder that the caller has locked, and give its result."""
    result = opened(folder, outcomes)
    _restore_summaries(folder, manifest_of(folder), result)
    report.write(folder, result)
    return result


def _restore_summaries(folder: Path, manifest: Manifest, summary: Result) -> None:
    """A finished run gets its summary back, if that file has gone."""
    if summary.unfinished or folders.is_finished(folder):
        return
    for name in manifest.members:
        own = manifest_of(folder / name)
        _restore_summaries(folder / name, own, stored_summary(folder / name, own))
    write_summary(folder, summary)


def rebuild(folder: Path) -> Result:
    """Write a folder's report again. An unfinished run's shows what is stored so far."""
    manifest_of(folder)  # so that no lock is left in a folder that is not ours
    with folders.locked(folder):
        return draw(folder)


def store_fits(
    fits: Sequence[tuple[Table, Record]],
    label: str,
    command: str | None,
    read: Any,
    read_as: Sequence[str],
    out: str | Path | None,
) -> tuple[Result, Path]:
    """Judge tables that were made elsewhere, and write them to a new folder with their report."""
    records = [replace(record, estimator=record.estimator or record.label, command=command) for _, record in fits]
    indices = tuple(dict.fromkeys(axis.name for record in records for axis in record.axes))
    tables = {record.names: dict(table) for record, (table, _) in zip(records, fits)}
    parameters = tuple(dict.fromkeys(name for record in records for name in record.over))
    outcomes = Outcomes(indices=indices, parameters=parameters, records=tuple(records), losses=tables, simulated=False)
    manifest = Manifest(kind=FIT, label=label, command=command, read=read, read_as=list(read_as))
    summary = summary_of(outcomes.fits(), manifest)

    folder = manifest.begin(out)
    with folders.locked(folder):
        long_table.write(folder / folders.LOSSES, tables)
        write_records(folder, outcomes)
        files.write_json(folder / folders.VERSIONS, folders.versions())
        write_summary(folder, summary)
        report.write(folder, summary)
    return summary, folder
