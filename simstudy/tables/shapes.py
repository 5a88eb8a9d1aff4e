"""Files of any shape as one long table, whose sizes are in a column, and which has only the rows asked for."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from simstudy.arrays import Array
from simstudy.errors import InputError, quote, require
from simstudy.tables import columns, formats, names, numbers, pooling, roles
from simstudy.tables.request import Request
from simstudy.tables.sheet import FILE, ROW, Sheet

_VALUE = "value"  # the column that a table with its sizes across is stacked into
_SIZE = (
    r"(?:(?P<name>[^\W\d]\w*)\s*=\s*|(?P<letter>[nNT])_?)?(?P<size>\d[\d.,\s]*(?:[×x*·]\s*10)?(?:[e^/][-+]?\d+|[kKM])?)"
)
_MEASURE = r"(?P<measure>[^\W\d].*?)(?<![=\s])"
_HEADINGS = [re.compile(form) for form in (_SIZE, f"{_SIZE} {_MEASURE}", f"{_MEASURE} {_SIZE}")]


def joined(paths: Sequence[Path], request: Request) -> Sheet:
    """The rows of all the files, with a column of sizes if each file has one size."""
    is_once = len({path.resolve() for path in paths}) == len(paths)
    require(is_once, "A file", "is named twice, which would count its rows twice.")
    named = [*request.indices, *request.n, *request.errors, *request.by]
    expected = {names.simple(name) for name in (*named, *re.findall(r"[^\W\d]\w*", " ".join(named)))}
    sheets = [formats.read(path, request.layout, expected) for path in paths]
    sheet = sheets[0] if len(sheets) == 1 else _concatenated(sheets)
    lengths = [len(each.frame) for each in sheets]
    if request.n_from_name:
        sizes = [_size_in_name(path, request.n_from_name) for path in paths]
        return _with_sizes(sheet, request, np.repeat(sizes, lengths), "the files' names")
    if len(request.sizes) == len(paths) > 1:
        return _with_sizes(sheet, request, np.repeat(request.sizes, lengths), "--sizes")
    return sheet


def long_table(paths: Sequence[Path], request: Request) -> tuple[Sheet, Request]:
    """The rows that are to be judged, and the request as it applies to their columns."""
    sheet = joined(paths, request)
    if request.sizes and not sheet.origins:  # the sizes belong to the rows that --where leaves
        return _with_given_sizes(columns.selected(sheet, request.where), request)
    given = request.by
    if not sheet.origins and sheet.has_header:
        sheet, request = _with_sizes_from_header(sheet, request)
    sheet = columns.selected(sheet, request.where)
    pooling.refuse_totals(sheet, [column for column in request.by if column not in given])
    return sheet, request


def _concatenated(sheets: Sequence[Sheet]) -> Sheet:
    """Files that have the same columns, in any order and letter case, with a column that names the file."""
    first = sheets[0]
    spelling = {name.lower(): name for name in first.frame}
    frames = {}
    for sheet in sheets:
        frame = sheet.frame.rename(
            columns=lambda name: name if name in first.frame else spelling.get(name.lower(), name)
        )
        odd = ", ".join(sorted(set(frame) ^ set(first.frame)))
        require(not odd, sheet.source, f"and {first.source} must have the same columns, but only one has {odd}.")
        frames[sheet.source] = frame
    whole = pd.concat(frames)
    stems = {source: Path(source).stem for source in frames}
    if FILE not in whole:
        sources = whole.index.get_level_values(0)
        whole[FILE] = sources.map(stems) if len(set(stems.values())) == len(stems) else sources
    remarks = [f"{remark} of {sheet.source}" for sheet in sheets for remark in sheet.remarks]
    return replace(first, source="the set of files", frame=whole, remarks=remarks)


def _size_in_name(path: Path, pattern: str) -> float:
    """The size that a regular expression finds in a file's name, or else in its path."""
    try:
        match = re.search(pattern, path.name) or re.search(pattern, path.as_posix())
    except re.error as error:
        raise InputError(f"--n-from-name is not a valid regular expression: {error}.") from None
    text = match[min(match.re.groups, 1)] if match else None
    found = re.findall(r"\d+(?:\.\d+)?(?:e[-+]?\d+)?", text or "")
    problem = f"{quote(pattern)} finds no sample size in {path.name}. Put it in brackets, as in 'n_(\\d+)'."
    require(len(found) == 1 and float(found[0]), "--n-from-name", problem)
    return float(found[0])


def _lacking_index(sheet: Sheet, request: Request) -> str:
    """The name of the index that the files have no column for."""
    named = [text.partition("=")[0].strip() for text in request.n]
    left = [name for name in request.indices if name not in named]
    lacking = [name for name in left if not sheet.matching(name)] or left or ["n"]
    require(len(lacking) == 1, "--rate", f"has several indices ({', '.join(lacking)}) that {sheet.source} may lack.")
    return lacking[0]


def _with_sizes(sheet: Sheet, request: Request, sizes: Array, origin: str) -> Sheet:
    """The sheet with a column of sizes that its file lacks."""
    name = _lacking_index(sheet, request)
    return replace(sheet, frame=_assigned(sheet.frame, {name: sizes}), origins={name: origin})


def _assigned(frame: pd.DataFrame, added: Mapping[str, object]) -> pd.DataFrame:
    """The frame with further columns. Those of the file that have the same names are renamed, and not lost."""
    return frame.rename(columns={name: f"{name} (in the file)" for name in added}).assign(**added)


def _with_given_sizes(sheet: Sheet, request: Request) -> tuple[Sheet, Request]:
    """Give --sizes to the rows of each group, or else to the columns of numbers."""
    count = len(request.sizes)
    by = [sheet.find(name, "--by") for name in request.by]
    groups = [numbers.labels(sheet, column).codes for column in by] or np.zeros(len(sheet.frame))
    rows = sheet.frame.groupby(groups)
    measured = [column for column in roles.numeric_columns(sheet) if column not in by]
    of_rows = (rows.size() == count).all()
    of_columns = len(measured) == count and not request.errors
    shape = f"{sheet.source} has {len(sheet.frame):,} rows and {len(measured):,} columns of numbers"
    require(of_rows or of_columns, "--sizes", f"lists {count} sizes, but {shape}. One of those must match.")
    require(not (of_rows and of_columns), "--sizes", f"fits both ways, as {shape}. Name a column with --error.")
    if of_columns:
        return _stacked(sheet, request, _lacking_index(sheet, request), request.sizes, {_VALUE: measured}, "--sizes")
    sheet = _with_sizes(sheet, request, np.array(request.sizes)[rows.cumcount()], "--sizes")
    if request.pool and not request.errors and len(measured) > 1:  # a row per size, with its replications across
        frame = sheet.frame.melt(sheet.frame.columns.drop(measured), value_name=_VALUE, ignore_index=False)
        return replace(sheet, frame=frame), replace(request, errors=[_VALUE])
    return sheet, request


def _headings(sheet: Sheet) -> dict[str, dict[str, re.Match[str]]]:
    """For each measure, its columns with the sizes in their names: `n = 100`, `n = 100 MSE` or `MSE n = 100`."""
    for form in _HEADINGS:
        found: dict[str, dict[str, re.Match[str]]] = defaultdict(dict)
        for column in sheet.frame:
            if match := form.fullmatch(column):
                found[match.groupdict().get("measure", _VALUE)][column] = match
        ladders = {tuple(match["size"] for match in own.values()) for own in found.values()}
        indices = {match["name"] for own in found.values() for match in own.values()}
        is_plain = _VALUE in found or len(found) > 1 or None not in indices  # `Model 1, Model 2` lists no sizes
        if len(ladders) == len(indices) == 1 and len(ladders.pop()) > 1 and is_plain:
            return found
    return {}


def _with_sizes_from_header(sheet: Sheet, request: Request) -> tuple[Sheet, Request]:
    """A table whose header lists sizes, with those in a column. Any other table is left as it is."""
    headings = _headings(sheet)
    if not headings:
        return sheet, request
    matches = list(next(iter(headings.values())).values())
    name = matches[0]["name"]
    cells = pd.DataFrame({"sizes": [match["size"] for match in matches]})
    sizes = numbers.settings(Sheet(f"{sheet.source}, header", cells, decimal=numbers.decimal_mark(sheet)), "sizes")
    if not (name or (matches[0]["letter"] and min(sizes) > 1) or numbers.is_ladder(sizes.tolist())):
        return sheet, request
    across = {measure: list(own) for measure, own in headings.items()}
    for column in sheet.frame.columns.drop([column for own in across.values() for column in own]):
        problem = f"{quote(column)} is not a size, as the others are. Edit it."
        require(not re.match(rf"{name or 'n'}\s*=\s*\d[^=]*$", column), f"{sheet.source}, header:", problem)

    corner = sheet.frame.columns[0]
    names_index = names.is_size(corner) or corner in (*request.indices, *request.n, *names.STEPS)
    if names_index and _VALUE in across and not numbers.is_numeric(sheet.frame[corner]):  # each row is a measure
        frame = sheet.frame.set_index(corner)[across[_VALUE]].T.set_axis(pd.Index(sizes, name=corner))
        return replace(sheet, frame=Sheet.of("", frame).frame, source=f"{sheet.source}, transposed"), request
    has_own_sizes = bool(roles.size_columns(sheet) or request.n) and (name or "n") not in request.indices
    if has_own_sizes or sheet.matching(name or "n"):
        return sheet, request
    return _stacked(sheet, request, name or _lacking_index(sheet, request), sizes.tolist(), across, "its header")


def _stacked(
    sheet: Sheet, request: Request, index: str, sizes: Sequence[float], across: Mapping[str, list[str]], origin: str
) -> tuple[Sheet, Request]:
    """A table that has its sizes across, as one with a column of sizes and a column for each measure.

    Each row is a series of its own if the other columns tell it from the rest. Otherwise it is one replication at
    every size, so that the sizes are paired.

    Args:
        sheet: The table.
        request: What the user said of it.
        index: The name of the column of sizes.
        sizes: Its values.
        across: For each measure, its column at each of those values.
        origin: Where the sizes came from.
    """
    others = sheet.frame.drop(columns=[column for own in across.values() for column in own])
    asked = (*request.indices, *request.over, *(text.rpartition("=")[2] for text in request.n))
    placing = [column for name in asked for column in sheet.matching(name) if column in others]
    if not (request.by or request.pool):
        request = replace(request, by=_row_labels(others, placing))
    if len(across) == 1:
        request = replace(request, errors=request.errors or list(across))
    keys = others[list({*placing, *(sheet.find(name, "--by") for name in request.by)})].astype("str").assign(all=0)
    if keys.duplicated().any() and not request.paired:
        others = others.assign(**{ROW: np.arange(len(others))})
        request = replace(request, paired=ROW)
    parts = [
        _assigned(others, {index: size} | {measure: sheet.frame[own[at]] for measure, own in across.items()})
        for at, size in enumerate(sizes)
    ]
    by_row = np.argsort(np.tile(np.arange(len(others)), len(sizes)), kind="stable")
    return replace(sheet, frame=pd.concat(parts).iloc[by_row], has_header=True, origins={index: origin}), request


def _row_labels(others: pd.DataFrame, placing: Sequence[str]) -> list[str]:
    """The columns that, beside the indices in `placing`, tell all rows apart: those of text, or else settings too."""
    text = others.astype("str")
    varying = [name for name in others if name not in placing and text[name].nunique() > 1]
    worded = [name for name in varying if not numbers.is_numeric(others[name])]
    counters = [name for name in varying if names.is_bookkeeping(name) or pooling.is_numbering(others[name])]
    for labels in (worded, [name for name in varying if name in worded or name not in counters]):
        if labels and not text[[*placing, *labels]].duplicated().any():
            return labels
    return []
