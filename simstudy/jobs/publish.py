"""A folder's summary, figures, tables and page, from stored results. No simulation and no user's code runs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from simstudy import files, report
from simstudy.analysis.fit import Fit
from simstudy.analysis.record import Record, Table
from simstudy.plain import plain, typed
from simstudy.report.summary import Member, Summary
from simstudy.storage import folders, format_1, long_table
from simstudy.storage.manifest import FIT, Manifest, manifest_of
from simstudy.storage.outcomes import Outcomes, names_of
from simstudy.storage.store import LOSSES


def summary_of(fits: Sequence[Fit], manifest: Manifest) -> Summary:
    return Summary(
        results=tuple(fits),
        title=manifest.title or manifest.label,
        command=manifest.command,
        versions=folders.versions(),
        read=manifest.read,
        read_as=manifest.read_as,
    )


def as_json(summary: Summary) -> dict[str, Any]:
    return {"format": files.FORMAT} | plain(summary)


def write_summary(folder: Path, summary: Summary) -> None:
    files.write_json(folder / folders.SUMMARY, plain(summary))


def stored_summary(folder: Path, manifest: Manifest) -> Summary:
    """As it was written. Without that file, the replications that are stored so far are judged."""
    if (folder / folders.SUMMARY).exists():
        stored = files.read_json(folder / folders.SUMMARY, "results")
        with folders.intact(folder):
            return typed(format_1.summary(stored) if stored["format"] == 1 else stored, Summary)
    if manifest.members:
        return gathered(folder, manifest, {})
    unfinished = (folder / folders.PARTS).exists() or not (folder / LOSSES).exists()
    return replace(summary_of(Outcomes.read(folder, manifest).fits(), manifest), unfinished=unfinished)


def has_begun(place: Path) -> bool:
    """Whether a run's folder holds anything to judge."""
    return (place / folders.MANIFEST).exists() and any(
        (place / name).exists() for name in (folders.RECORD, folders.PARTS)
    )


def _member_fits(place: Path, member: Manifest, failure: str | None) -> tuple[tuple[Fit, ...], bool]:
    """A member's fits, and whether it is unfinished."""
    about: dict[str, Any] = {"swept": member.swept, "command": member.command}
    if failure:
        expected = member.config["expect"]
        return (Fit.failure(member.label, f"The run failed: {failure}", expected=expected, **about),), False
    if not has_begun(place):
        return (Fit(label=member.label, reason="The run has not begun.", **about),), True
    summary = stored_summary(place, manifest_of(place))
    if len(summary.results) == 1:
        return summary.results, summary.unfinished
    return tuple(replace(fit, label=f"{member.label}: {fit.label}") for fit in summary.results), summary.unfinished


def gathered(folder: Path, manifest: Manifest, failures: Mapping[str, str]) -> Summary:
    """A collection's summary. `failures` has the cause for each member that failed."""
    found = {name: _member_fits(folder / name, member, failures.get(name)) for name, member in manifest.members.items()}
    summary = summary_of([fit for fits, _ in found.values() for fit in fits], manifest)
    summary = replace(summary, unfinished=any(unfinished for _, unfinished in found.values()))
    if not manifest.exhibits:
        return summary

    from simstudy.papers import exhibits

    finished = [name for name in manifest.members if name not in failures and (folder / name / LOSSES).exists()]
    places = {manifest.members[name].label: folder / name for name in finished}
    return replace(summary, exhibits=exhibits.evaluate(manifest.exhibits, places))


def draw(folder: Path) -> Summary:
    """Write the report of a folder that the caller has locked."""
    manifest = manifest_of(folder)
    summary = stored_summary(folder, manifest)
    _restore_summaries(folder, manifest, summary)
    if manifest.members:
        report.write_collection(folder, summary, _members(folder, manifest, summary))
        return summary

    outcomes = Outcomes.read(folder, manifest)
    tabulated: dict[str, Any] = {}
    if outcomes.has_measures:
        tabulated = {"measures": outcomes.measures(), "losses": outcomes.frame()}
    example = outcomes.records[0].example
    report.write(folder, summary, config=manifest.config or None, example=example, curves=outcomes.curves, **tabulated)
    return summary


def _restore_summaries(folder: Path, manifest: Manifest, summary: Summary) -> None:
    """A finished run gets its summary back, if that file has gone."""
    if summary.unfinished or (folder / folders.SUMMARY).exists():
        return
    for name in manifest.members:
        own = manifest_of(folder / name)
        _restore_summaries(folder / name, own, stored_summary(folder / name, own))
    write_summary(folder, summary)


def _members(folder: Path, manifest: Manifest, summary: Summary) -> list[Member]:
    members = []
    position = 0
    for name, stored in manifest.members.items():
        member = Member(name, stored.config or None)
        if summary.results[position].risk or summary.results[position].model is not None:
            outcomes = Outcomes.read(folder / name, stored)
            measures = outcomes.measures() if outcomes.has_measures else None
            member = replace(
                member, example=outcomes.records[0].example, count=len(outcomes.records), measures=measures
            )
        members.append(member)
        position += member.count
    return members


def rebuild(folder: Path) -> Summary:
    """Write a folder's report again. An unfinished run's shows what is stored so far."""
    manifest_of(folder)
    with folders.locked(folder):
        return draw(folder)


def store_fits(
    fits: Sequence[tuple[Table, Record]],
    label: str,
    command: str | None,
    read: Any,
    read_as: Sequence[str],
    out: str | Path | None,
) -> tuple[Summary, Path]:
    """Judge tables that were made elsewhere, and write them to a new folder with their report."""
    records = [replace(record, estimator=record.estimator or record.label, command=command) for _, record in fits]
    indices = tuple(dict.fromkeys(axis.name for record in records for axis in record.axes))
    tables = {names_of(record): dict(table) for record, (table, _) in zip(records, fits)}
    outcomes = Outcomes(indices=indices, records=tuple(records), losses=tables, simulated=False)
    manifest = Manifest(kind=FIT, label=label, command=command, read=read, read_as=list(read_as))
    summary = summary_of(outcomes.fits(), manifest)

    folder = manifest.begin(out)
    with folders.locked(folder):
        long_table.write(folder / LOSSES, tables)
        outcomes.write_records(folder)
        files.write_json(folder / folders.VERSIONS, folders.versions())
        write_summary(folder, summary)
        report.write(folder, summary)
    return summary, folder
