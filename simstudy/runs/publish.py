"""A folder's summary, figures, tables and page, from stored results. No simulation and no user's code runs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from simstudy import files, long_table, report
from simstudy.outcomes import Outcomes
from simstudy.plain import plain, typed
from simstudy.rates.fit import Fit
from simstudy.rates.record import Record, Table
from simstudy.report.summary import Member, Summary
from simstudy.runs import folders, format_1
from simstudy.runs.manifest import FIT, Manifest, manifest_of
from simstudy.runs.outcomes import read_outcomes, write_records


class StoredMember(NamedTuple):
    """One run of a collection: its folder's name, its manifest, its fits and, once it has begun, its outcomes."""

    name: str
    manifest: Manifest
    fits: tuple[Fit, ...]
    outcomes: Outcomes | None


def summary_of(fits: Sequence[Fit], manifest: Manifest) -> Summary:
    """The fits, with what the manifest says of their origin."""
    return Summary(
        results=tuple(fits),
        title=manifest.title or manifest.label,
        command=manifest.command,
        versions=folders.versions(),
        read=manifest.read,
        read_as=manifest.read_as,
    )


def as_json(summary: Summary) -> dict[str, Any]:
    """As summary.json holds it."""
    return {"format": files.FORMAT} | plain(summary)


def write_summary(folder: Path, summary: Summary) -> None:
    """Store it, which marks the folder as finished."""
    files.write_json(folder / folders.SUMMARY, plain(summary))


def stored_summary(folder: Path, manifest: Manifest) -> Summary:
    """As it was written. Without that file, the replications that are stored so far are judged."""
    if folders.is_finished(folder):
        stored = files.read_json(folder / folders.SUMMARY, "results")
        with folders.intact(folder):
            if stored["format"] == 1:
                stored = format_1.summary(stored)
            return typed(stored, Summary)
    if manifest.members:
        return gathered(folder, manifest, {})
    unfinished = (folder / folders.PARTS).exists() or not (folder / folders.LOSSES).exists()
    return replace(summary_of(read_outcomes(folder, manifest).fits(), manifest), unfinished=unfinished)


def _member_summary(place: Path, member: Manifest, failure: str | None) -> Summary:
    """A member's results. Each has the member's label, followed by its pair's if that is named."""
    if failure:
        reason = f"The run failed: {failure}"
        fit = Fit.failure(member.label, reason, expected=member.config["expect"])
        return Summary(results=(replace(fit, swept=member.swept, command=member.command),))
    if not folders.has_begun(place):
        fit = Fit(label=member.label, reason="The run has not begun.", swept=member.swept, command=member.command)
        return Summary(results=(fit,), unfinished=True)

    summary = stored_summary(place, manifest_of(place))
    if [fit.label for fit in summary.results] == [member.label]:
        return summary
    labelled = [replace(fit, label=f"{member.label}: {fit.label}") for fit in summary.results]
    return replace(summary, results=tuple(labelled))


def gathered(folder: Path, manifest: Manifest, failures: Mapping[str, str]) -> Summary:
    """A collection's summary. `failures` has the cause for each member that failed."""
    found = [_member_summary(folder / name, member, failures.get(name)) for name, member in manifest.members.items()]
    summary = summary_of([fit for each in found for fit in each.results], manifest)
    summary = replace(summary, unfinished=any(each.unfinished for each in found))
    if not manifest.exhibits:
        return summary

    from simstudy.papers import exhibits

    finished = [name for name in manifest.members if name not in failures and (folder / name / folders.LOSSES).exists()]
    places = {manifest.members[name].label: folder / name for name in finished}
    return replace(summary, exhibits=exhibits.evaluate(manifest.exhibits, places))


def draw(folder: Path) -> Summary:
    """Write the report of a folder that the caller has locked."""
    manifest = manifest_of(folder)
    summary = stored_summary(folder, manifest)
    _restore_summaries(folder, manifest, summary)
    if manifest.members:
        members = [_for_report(member) for member in members_of(folder, manifest, summary)]
        report.write_collection(folder, summary, members)
        return summary

    outcomes = read_outcomes(folder, manifest)
    measures = None
    losses = None
    if outcomes.has_measures:
        measures = outcomes.measures()
        losses = outcomes.frame()
    report.write(
        folder,
        summary,
        config=manifest.config or None,
        example=outcomes.records[0].example,
        measures=measures,
        losses=losses,
        curves=outcomes.curves,
    )
    return summary


def _restore_summaries(folder: Path, manifest: Manifest, summary: Summary) -> None:
    """A finished run gets its summary back, if that file has gone."""
    if summary.unfinished or folders.is_finished(folder):
        return
    for name in manifest.members:
        own = manifest_of(folder / name)
        _restore_summaries(folder / name, own, stored_summary(folder / name, own))
    write_summary(folder, summary)


def members_of(folder: Path, manifest: Manifest, summary: Summary) -> Iterator[StoredMember]:
    """Each run of a collection, with its share of the collection's summary."""
    rest = summary.results
    for name, member in manifest.members.items():
        count = 1
        while count < len(rest) and rest[count].label.startswith(f"{member.label}: "):
            count += 1
        outcomes = None
        if folders.has_begun(folder / name):
            member = manifest_of(folder / name)
            outcomes = read_outcomes(folder / name, member)
        yield StoredMember(name, member, rest[:count], outcomes)
        rest = rest[count:]


def _for_report(stored: StoredMember) -> Member:
    member = Member(stored.name, stored.manifest.config or None, count=len(stored.fits))
    if (outcomes := stored.outcomes) is None or not outcomes.losses:
        return member
    measures = outcomes.measures() if outcomes.has_measures else None
    return replace(member, example=outcomes.records[0].example, measures=measures)


def rebuild(folder: Path) -> Summary:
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
) -> tuple[Summary, Path]:
    """Judge tables that were made elsewhere, and write them to a new folder with their report."""
    records = [replace(record, estimator=record.estimator or record.label, command=command) for _, record in fits]
    indices = tuple(dict.fromkeys(axis.name for record in records for axis in record.axes))
    tables = {record.names: dict(table) for record, (table, _) in zip(records, fits)}
    outcomes = Outcomes(indices=indices, records=tuple(records), losses=tables, simulated=False)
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
