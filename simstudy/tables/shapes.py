"""Files of any shape as long tables, which have their sizes in a column and only the rows that were asked for."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from simstudy.errors import InputError, quote, require, shorten
from simstudy.tables import columns, formats, indices, names, numbers, pooling
from simstudy.tables.pooling import FILE
from simstudy.tables.request import Request
from simstudy.tables.sheet import Sheet


@dataclass(frozen=True)
class Shaped:
    """The `request` as it applies to a long table, and the `origin` of sizes that were in no column of the file."""

    request: Request
    origin: str | None = None


def _supplied_index(sheet: Sheet, request: Request) -> str:
    """The name of the index that the file has no column for."""
    named = [text.partition("=")[0].strip() for text in request.n]
    names_left = [name for name in request.indices if name not in named]
    lacking = [name for name in names_left if not columns.matching(sheet, name)] or names_left or ["n"]
    require(len(lacking) == 1, "--rate", f"has several indices ({', '.join(lacking)}) that {sheet.source} may lack.")
    return lacking[0]


def _measured(sheet: Sheet) -> list[str]:
    return [name for name, cells in sheet.frame.items() if not names.is_bookkeeping(name) and numbers.is_numeric(cells)]


def _row_labels(sheet: Sheet, sizes: Collection[str]) -> list[str]:
    """The columns that tell the rows of a table with its sizes across apart: those of text, or else of settings."""
    varying = [name for name, cells in sheet.frame.items() if name not in sizes and cells.astype("str").nunique() > 1]
    texts = [name for name in varying if not numbers.is_numeric(sheet.frame[name])]
    if texts and not sheet.frame[texts].astype("str").duplicated().any():
        return texts
    counters = [name for name in varying if names.is_bookkeeping(name) or pooling.is_numbering(sheet.frame[name])]
    labels = [name for name in varying if name in texts or name not in counters]
    return [] if sheet.frame[labels].astype("str").duplicated().any() else labels


def _stacked(sheet: Sheet, request: Request, header: indices.Across) -> tuple[Sheet, Request]:
    """Each row of such a table is a series of its own, if its other columns tell it from the rest."""
    if not (request.by or request.pool):
        request = replace(request, by=_row_labels(sheet, header.listed))
    if len(header.columns) == 1:
        request = replace(request, errors=request.errors or list(header.columns))
    return indices.stacked(sheet, header), request


def _with_given_sizes(sheet: Sheet, request: Request, name: str) -> tuple[Sheet, Request]:
    """--sizes belong to the rows of each group, or else to the columns."""
    count = len(request.sizes)
    groups = pd.DataFrame({column: numbers.labels(sheet, columns.find(sheet, column, "--by")) for column in request.by})
    rows = groups.assign(all=np.zeros(len(sheet.frame))).groupby([*request.by, "all"], observed=True)
    measured = [column for column in _measured(sheet) if column not in request.by]
    of_rows = (rows.size() == count).all()
    of_columns = len(measured) == count and not request.errors
    shape = f"{sheet.source} has {len(sheet.frame):,} rows and {len(measured):,} columns of numbers"
    require(of_rows or of_columns, "--sizes", f"lists {count} sizes, but {shape}. One of those must match.")
    require(not (of_rows and of_columns), "--sizes", f"fits both ways, as {shape}. Name a column with --error.")
    if of_columns:
        return _stacked(sheet, request, indices.Across(name, list(request.sizes), {indices.VALUE: measured}))
    sheet = indices.with_sizes(sheet, name, np.array(request.sizes)[rows.cumcount()])
    if request.pool and not request.errors and len(measured) > 1:  # a row per size, with its replications across
        frame = sheet.frame.melt(sheet.frame.columns.drop(measured), value_name=indices.VALUE, ignore_index=False)
        return replace(sheet, frame=frame), replace(request, errors=[indices.VALUE])
    return sheet, request


def _with_sizes_from_header(sheet: Sheet, request: Request) -> tuple[Sheet, Shaped]:
    header = indices.across(sheet)
    if header is None:
        return sheet, Shaped(request)
    name = header.name
    corner = sheet.frame.columns[0]
    is_index = names.is_size(corner) or corner in (*request.indices, *request.n, *names.STEPS)
    if is_index and len(header.columns) == 1 and not numbers.is_numeric(sheet.frame[corner]):
        return indices.transposed(sheet, header), Shaped(request)
    has_own_index = bool(indices.candidates(sheet) or request.n) and name not in request.indices
    if has_own_index or columns.matching(sheet, name):
        return sheet, Shaped(request)
    sheet, request = _stacked(sheet, request, header)
    if not request.indices:
        return sheet, Shaped(replace(request, n=[f"{name}={name}"]), "its header")
    return sheet, Shaped(request, "its header" if len(request.indices) == 1 else None)


def _lengthened(sheet: Sheet, request: Request, size: float | None) -> tuple[Sheet, Shaped]:
    if size is None and not request.sizes:
        return _with_sizes_from_header(sheet, request)
    name = _supplied_index(sheet, request)
    if size is None:
        sheet, request = _with_given_sizes(sheet, request, name)
    else:
        sheet = indices.with_sizes(sheet, name, size)
    origin = "its name" if request.n_from_name else "--sizes"
    request = replace(request, n=[*request.n, f"{name}={name}"], n_from_name=None, sizes=())
    return sheet, Shaped(request, origin if len(request.indices) < 2 else None)


def _opened(paths: Sequence[Path], asked: Sequence[str], layout: formats.Format) -> list[Sheet]:
    """Each file's table. Where there are several, each has a column with its file's name."""
    distinct = {path.resolve() for path in paths}
    require(len(distinct) == len(paths), "A file", "is named twice, which would count its rows twice.")
    words = [*asked, *re.findall(r"[^\W\d]\w*", " ".join(asked))]
    sheets = [formats.read(path, words, layout) for path in paths]
    stems_differ = len({path.stem for path in paths}) == len(paths)
    for path, sheet in zip(paths, sheets):
        if len(paths) > 1 and FILE not in sheet.frame:
            label = path.stem if stems_differ else str(path)
            sheet.frame[FILE] = pd.Categorical.from_codes(np.zeros(len(sheet.frame), int), [label])
    return sheets


def _keep_rows(sheets: Sequence[Sheet], conditions: Sequence[str]) -> None:
    """Leave each sheet with the rows that meet every condition. Some may be left with none, but not all."""
    before = [len(sheet.frame) for sheet in sheets]
    for condition in conditions:
        chosen = [columns.chosen_rows(sheet, condition) if len(sheet.frame) else np.zeros(0, bool) for sheet in sheets]
        if not any(rows.any() for rows in chosen):
            sheet = next(sheet for sheet in sheets if len(sheet.frame))
            compared = columns.matching(sheet, re.split("[=!<>]", condition)[0])
            has = "".join(
                f" It has: {shorten(', '.join(map(str, sheet.frame[name].unique()[:8])))}." for name in compared
            )
            raise InputError(f"--where {quote(condition)} matches no row of {sheet.source}.{has}")
        for sheet, rows in zip(sheets, chosen):
            sheet.frame = sheet.frame[rows]
    for sheet, count in zip(sheets, before):
        if count > len(sheet.frame):
            sheet.remark(f"--where left out {count - len(sheet.frame):,} more")


def long_sheets(paths: Sequence[Path], request: Request) -> list[tuple[Sheet, Shaped]]:
    """The files that have rows to be judged."""
    sizes: Sequence[float | None] = [None] * len(paths)
    if request.n_from_name:
        sizes = [indices.from_name(path, request.n_from_name) for path in paths]
    elif len(request.sizes) == len(paths) > 1:
        sizes = request.sizes
    asked = [*request.indices, *request.n, *request.by, *request.errors]
    sheets = _opened(paths, asked, request.layout)
    if request.sizes and sizes[0] is None:  # the sizes belong to the rows that are left
        _keep_rows(sheets, request.where)
        return [_lengthened(sheet, request, None) for sheet in sheets if len(sheet.frame)]
    long = [_lengthened(sheet, request, size) for sheet, size in zip(sheets, sizes)]
    _keep_rows([sheet for sheet, _ in long], request.where)
    long = [(sheet, shaped) for sheet, shaped in long if len(sheet.frame)]
    for sheet, shaped in long:
        pooling.refuse_total_groups(sheet, [column for column in shaped.request.by if column not in request.by])
    return long


def one_sheet(
    paths: Sequence[Path], asked: Sequence[str], layout: formats.Format, n_from_name: str | None, where: Sequence[str]
) -> Sheet:
    """The chosen rows of files that have the same columns, with a column n if their names give it."""
    sheets = _opened(paths, asked, layout)
    if n_from_name:
        sizes = [indices.from_name(path, n_from_name) for path in paths]
        sheets = [indices.with_sizes(sheet, "n", size) for sheet, size in zip(sheets, sizes)]
    _keep_rows(sheets, where)
    first = sheets[0]
    if len(sheets) == 1:
        return first
    for sheet in sheets:
        require(set(sheet.frame) == set(first.frame), sheet.source, f"has other columns than {first.source}.")
    return Sheet(
        "the set of files",
        pd.concat({sheet.source: sheet.frame for sheet in sheets}),
        is_typed=all(sheet.is_typed for sheet in sheets),
        separator=first.separator,
        decimal=first.decimal,
        remarks=[f"{note} of {sheet.source}" for sheet in sheets for note in sheet.notes()],
    )
