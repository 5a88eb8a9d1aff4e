"""Files as series of results, one for each group and measure, with an account of what was read."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from simstudy import limits
from simstudy.arrays import Array
from simstudy.errors import InputError, require, shorten
from simstudy.ladder import show
from simstudy.summaries.cell_statistics import numbered
from simstudy.tables import columns, numbers, pooling, shapes
from simstudy.tables.observations import Observations
from simstudy.tables.request import Request
from simstudy.tables.roles import Roles, assign
from simstudy.tables.sheet import Sheet

_SHOWN = 12  # sizes that an account lists


@dataclass(frozen=True)
class Account:
    """What was taken from one file, as summary.json holds it."""

    file: str
    rows: int
    sizes: list[int | float]
    size_column: str | None
    error_column: str
    se_column: str | None
    skipped_rows: list[int]
    sentence: str


@dataclass(frozen=True)
class Gathered:
    """The `series` in some files. It is an `overview` if each of several measures is one, as none was chosen."""

    series: list[Observations]
    accounts: list[Account]
    overview: bool


@dataclass
class _Part:
    """One file's columns by their roles. Each measure has its values and their standard errors."""

    indices: dict[str, Array]
    groups: dict[str, pd.Categorical]
    unused: pd.DataFrame
    measures: dict[str, tuple[Array, Array | None]] = field(default_factory=dict)
    truth: Array | None = None
    pairing: pd.Categorical | None = None


def _measure(sheet: Sheet, text: str, roles: Roles) -> tuple[Array, Array | None]:
    if text in sheet.frame:
        values, bracketed = numbers.with_errors(sheet, text)
    else:
        values = columns.computed(sheet, text, "--error")
        bracketed = None
    if roles.se:
        return values, columns.computed(sheet, roles.se, "--se")
    if bracketed is None or roles.repeated:
        return values, None
    sheet.remark("the numbers in brackets, or after ±, are taken as standard errors")
    return values, bracketed


def _part(sheet: Sheet, roles: Roles) -> _Part:
    pooling.refuse_summary_rows(sheet, roles.unused)
    part = _Part(roles.index_values, roles.groups, sheet.frame[roles.unused])
    part.measures = {text: _measure(sheet, text, roles) for text in roles.measures}
    if roles.truth:
        part.truth = columns.computed(sheet, roles.truth, "--truth")
        estimated = ~np.isnan(part.measures[roles.measures[0]][0])
        if (lacking := ~np.isfinite(part.truth) & estimated).any():
            raise InputError(f"--truth: {sheet.place(sheet.frame.index[lacking.argmax()], roles.truth)} is no number.")
    if roles.paired:
        part.pairing = numbers.labels(sheet, roles.paired)
    return part


def _listed(sizes: Sequence[float]) -> str:
    shown = [show(size).replace(",", "") for size in sizes]
    if len(shown) > _SHOWN:
        shown[_SHOWN - 2 : -1] = ["..."]
    return ", ".join(shown)


def _account(sheet: Sheet, roles: Roles, origin: str | None) -> Account:
    distinct = {name: np.sort(pd.unique(values)).tolist() for name, values in roles.index_values.items()}
    said = [
        f"{name} = {_listed(distinct[name])} from {origin or f'column {text}'}" for name, text in roles.indices.items()
    ]
    role = "measures from columns" if len(roles.measures) > 1 else "errors from column"
    said.append(f"{role} {shorten(', '.join(roles.measures), 200)}")
    if roles.se:
        said.append(f"standard errors from column {roles.se}")
    if roles.truth:
        said.append(f"the truth from column {roles.truth}")
    said += sheet.notes()
    first = next(iter(roles.indices))
    return Account(
        file=sheet.source,
        rows=len(sheet.frame),
        sizes=[int(size) if size % 1 == 0 else size for size in distinct[first]],
        size_column=None if origin else roles.indices[first],
        error_column=", ".join(roles.measures),
        se_column=roles.se,
        skipped_rows=[int(row) for row in sheet.skipped],
        sentence=f"Read {len(sheet.frame):,} rows of {sheet.source}: {'; '.join(said)}.",
    )


def _joined(parts: Sequence[_Part]) -> _Part:
    """The rows of all files. Their columns may differ in letter case and in order."""
    if len(parts) == 1:
        return parts[0]
    roles = {
        (
            tuple(part.indices),
            tuple((name.lower(), se is None) for name, (_, se) in part.measures.items()),
            tuple(part.groups),
            part.truth is None,
        )
        for part in parts
    }
    require(len(roles) == 1, "The files", "name their columns differently. Choose them with --n and --error.")

    def numbers_of(arrays: Sequence[Array | None]) -> Array | None:
        return None if arrays[0] is None else np.concatenate([each for each in arrays if each is not None])

    def labels_of(labels: Sequence[pd.Categorical]) -> pd.Categorical:
        return pd.api.types.union_categoricals(labels)

    first = parts[0]
    joined = _Part(
        {name: np.concatenate([part.indices[name] for part in parts]) for name in first.indices},
        {name: labels_of([part.groups[name] for part in parts]) for name in first.groups},
        pd.concat([part.unused for part in parts], ignore_index=True),
        truth=numbers_of([part.truth for part in parts]),
        pairing=None if first.pairing is None else labels_of([part.pairing for part in parts]),
    )
    for name, *pairs in zip(first.measures, *(part.measures.values() for part in parts)):
        joined.measures[name] = (np.concatenate([values for values, _ in pairs]), numbers_of([se for _, se in pairs]))
    return joined


def _series(part: _Part, groups: Array, request: Request, source: str, label: str) -> list[Observations]:
    """A series for each group and measure. In an overview, each measure is taken by its size."""
    subsets: list[Array | slice] = [slice(None)]
    if part.groups:
        order = np.argsort(groups, kind="stable")
        subsets = list(np.split(order, np.flatnonzero(np.diff(groups[order])) + 1))
    require(len(subsets) <= limits.SWEEP_CELLS, "--by", f"gives more than {limits.SWEEP_CELLS} groups.")
    several = len(part.measures) > 1
    overview = several and not request.errors
    truth = None if request.truth is None else columns.constant(request.truth)
    series = []
    for rows in subsets:
        levels = {name: str(labels[rows][0]) for name, labels in part.groups.items()}
        group = " ".join(f"{name}={level}" for name, level in levels.items())
        for name, (values, se) in part.measures.items():
            if overview and np.isnan(values[rows]).all():
                continue
            signed = overview and (values < 0).any()
            shown = f"|{name}|" if signed else name
            found = Observations(
                label=f"{group} {shown}".strip() if several else group or label,
                source=f"Column {name} of {source}, for {group}," if group else f"Column {name} of {source}",
                indices={index: sizes[rows] for index, sizes in part.indices.items()},
                values=np.abs(values[rows]) if signed else values[rows],
                name=shown,
                se=None if se is None else se[rows],
                truth=truth if part.truth is None else part.truth[rows],
                pairing=None if part.pairing is None else part.pairing.codes[rows].astype(np.int64),
                levels=levels,
            )
            series.append(found)
    return series


def gather(paths: Sequence[Path], request: Request) -> Gathered:
    """Read the files as `request` says, and stop with a question wherever they can be read in two ways."""
    parts = []
    accounts = []
    for sheet, shaped in shapes.long_sheets(paths, request):
        roles = assign(sheet, shaped.request)
        parts.append(_part(sheet, roles))
        accounts.append(_account(sheet, roles, shaped.origin))
    part = _joined(parts)

    source = str(paths[0]) if len(paths) == 1 else "the set of files"
    keys = pd.DataFrame({f"by {name}": labels for name, labels in part.groups.items()} | part.indices, copy=False)
    groups = numbered(keys, list(keys)[: len(part.groups)])
    several_sizes = any(sizes.min() < sizes.max() for sizes in part.indices.values())
    if several_sizes and not request.pool:
        unused = part.unused if part.pairing is None else part.unused.assign(replication=part.pairing.codes)
        pooling.refuse_mixtures(source, unused, groups, numbered(keys, list(keys)))
    label = paths[0].stem if len(paths) == 1 else next(iter(part.measures))
    overview = len(part.measures) > 1 and not request.errors
    return Gathered(_series(part, groups, request, source, label), accounts, overview)
