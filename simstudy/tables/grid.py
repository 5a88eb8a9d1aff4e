"""A grid of cells as a sheet: its header, its rows of data, and the titles and notes that are set aside."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

import pandas as pd

from simstudy import limits
from simstudy.errors import InputError, require, shorten
from simstudy.tables import names, numbers
from simstudy.tables.sheet import BLOCK, Sheet, distinct

Cells = tuple[str, ...]

_HEAD = 200  # rows that show a table's layout
_DIGITS = r"[-+−]?[.,]?\d[\d.,' \xa0\u202f\u2009]*([eEdD][-+−]?\d+)?"
_NUMBER = re.compile(rf"([^\W\d]\w*\s*=\s*)?{_DIGITS}[kKM]?\s*([(\[±×^*%/⁰¹²³⁴-⁹⁻].*)?")
_BRACKETED = re.compile(rf"\({_DIGITS}\)|\[{_DIGITS}\]|±\s*{_DIGITS}")
_COMMENTED_OUT = re.compile(r"[#%]\d")
_RULE = re.compile(r"[-=:+|\s]{3,}|```\w*")


class Kind(Enum):
    """What a row holds."""

    BLANK = auto()
    NOTE = auto()  # a comment, a rule, or the columns' numbers
    PANEL = auto()  # one text in every cell, as a heading that spans the table leaves it
    WORDS = auto()
    NUMBERS = auto()  # one at least
    ERRORS = auto()  # only numbers in brackets, which are the standard errors of the row above


class Row(NamedTuple):
    """A row of a grid, with its `number` in the file."""

    number: int
    cells: Cells
    kind: Kind

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


def tables(grid: Sequence[Cells]) -> list[list[Row]]:
    """The tables of numbers in a grid. A new one begins where a blank row is followed by another header."""
    empty = Kind.WORDS if max(map(len, grid), default=0) == 1 else Kind.BLANK  # alone, "" is a missing value
    rows = [Row(number, cells, empty if cells == ("",) else _kind(cells)) for number, cells in enumerate(grid, 1)]
    content = [row for row in rows if row.kind in (Kind.WORDS, Kind.NUMBERS)]
    starts = [0]
    header = None
    below_header: list[Row] = []
    for row, below in pairwise(content):
        if row.kind is Kind.NUMBERS:
            below_header.append(row)
        elif below.kind is Kind.NUMBERS and _could_name_columns(row) and len(row.filled) > 1:
            if header is None or len(below_header) < 2:
                header, below_header = row, []
            elif row.cells != header.cells:
                gap = [each for each in rows[below_header[-1].number : row.number] if each.kind is Kind.BLANK]
                if gap:
                    starts.append(gap[-1].number)
                    header, below_header = row, []
    parts = [rows[start:stop] for start, stop in pairwise([*starts, len(rows)])]
    parts = [part for part in parts if any(row.kind is Kind.NUMBERS for row in part)]
    return [[row for row in part if row.kind is not Kind.BLANK] for part in parts]


def sheet_of(source: str, rows: Sequence[Row], separator: str | None = None, expected: Collection[str] = ()) -> Sheet:
    """One of `tables`, under the names in its header. The simple names that the user `expected` help to find that."""
    first = next(at for at, row in enumerate(rows) if row.kind is Kind.NUMBERS)
    header, start = _header(rows[: first + _HEAD], expected)
    body, blocks, aside = _body(rows[start:], header)
    require(body, source, "holds no rows of numbers.")
    too_wide = f"has more than {limits.COLUMNS:,} columns. Put each replication in a row."
    require(max(map(len, body.values())) <= limits.COLUMNS, source, too_wide)

    frame = pd.DataFrame(list(body.values()), index=list(body))
    width = max(len(header), Counter(map(len, body.values())).most_common(1)[0][0])
    if separator == " " and (short := frame.iloc[:, :width].isna().any(axis=1)).any():
        problem = "has fewer cells than others, and the spaces do not show which are blank. Write NA in them."
        raise InputError(f"{source}, row {short.idxmax()} {problem}")
    frame = frame.fillna("").astype("str")
    while len(frame.columns) > max(len(header), 1) and (frame.iloc[:, -1] == "").all():
        frame = frame.iloc[:, :-1]

    sheet = Sheet(source, frame, has_header=bool(header), separator=separator)
    if header:
        above = rows[start - 2].cells if start > 1 and rows[start - 2].kind is not Kind.NOTE else ()
        _name_columns(sheet, _with_row_names(sheet, header), above)
    else:
        frame.columns = [str(at + 1) for at in frame.columns]
    if len(set(blocks)) > 1 and BLOCK not in sheet.frame:
        sheet.frame[BLOCK] = blocks
    if aside := [*(row.number for row in rows[: start - bool(header)]), *aside]:
        sheet.remark(f"set aside row {shorten(', '.join(map(str, aside)))}")
    return sheet


def _kind(cells: Cells) -> Kind:
    filled = [cell for cell in cells if cell]
    if not filled:
        return Kind.BLANK
    first = filled[0]
    has_number = any(map(_NUMBER.fullmatch, filled))
    if first[0] in "#%" and (first[1:2] in ("", " ") or not (has_number or first.isupper())):  # not #1, nor #N/A
        return Kind.NOTE
    is_one_text = len(filled) > 1 and len(set(filled)) == 1
    if has_number:
        return Kind.PANEL if is_one_text and "=" in first else Kind.NUMBERS
    if _RULE.fullmatch(" ".join(filled)) or filled == [f"({at + 1})" for at in range(len(filled))]:
        return Kind.NOTE
    if not cells[0] and all(map(_BRACKETED.fullmatch, filled)):
        return Kind.ERRORS
    return Kind.PANEL if is_one_text and first.lower() not in numbers.MISSING else Kind.WORDS


def _could_name_columns(row: Row) -> bool:
    """Whether a row has words that are neither marks of missing values nor a title alone in its first cell."""
    is_title = len(row.cells) > 1 and row.filled == [row.cells[0]]
    is_missing = any(cell.lower() in ("na", "nan") for cell in row.filled) or not row.filled
    return row.kind is Kind.WORDS and not is_title and not is_missing


def _header(rows: Sequence[Row], expected: Collection[str]) -> tuple[Cells, int]:
    """The columns' names, or none, and the position of the first row below them.

    The header is the first of these that exists: a row of sizes, or the names below it; a row of words with a usual
    or expected name; the last row of words above the numbers; a comment with a name for each column, as
    numpy.savetxt writes it.
    """
    widths = Counter(len(row.cells) for row in rows if row.kind is Kind.NUMBERS)
    width = max(widths, key=lambda each: (widths[each], each))
    numeric = [at for at, row in enumerate(rows) if row.kind is Kind.NUMBERS and len(row.cells) >= width]
    first = numeric[0]
    # R leaves out the name of the first column.
    worded = [
        at for at, row in enumerate(rows[: numeric[-1]]) if _could_name_columns(row) and len(row.cells) >= width - 1
    ]
    above = [at for at in worded if at < first]
    usual = [
        at for at in worded if any(names.is_usual(cell) or names.simple(cell) in expected for cell in rows[at].filled)
    ]

    is_below_titles = all(len(set(rows[at].filled)) < len(rows[first].filled) - 1 for at in above)
    if is_below_titles and len(numeric) > 1 and _lists_sizes(rows[first], rows[numeric[1]]):
        choices = [first + 1 if first + 1 in worded else first]
    else:  # in a single column, later words are failed replications
        over_numbers = [at for at, below in pairwise(sorted(worded + numeric)) if at in usual and below in numeric]
        choices = over_numbers or usual or (above if width == 1 else above[-1:])
    if choices:
        return rows[choices[0]].cells, choices[0] + 1
    if width == 1:
        return (), next(at for at, row in enumerate(rows) if row.kind is not Kind.NOTE)
    if first and rows[first - 1].kind is Kind.NOTE:
        comment = (rows[first - 1].cells[0].lstrip("#% "), *rows[first - 1].cells[1:])
        if len(comment) - (not comment[0]) <= width <= len(comment) and _kind(comment) is Kind.WORDS:
            return comment[-width:], first
    return (), first


def _lists_sizes(row: Row, below: Row) -> bool:
    """Whether a row is a header such as `n = 100, n = 400` or `method, 100, 400, 1600`.

    Bare sizes rise. They follow a corner that is no number, or else stand above fractions.
    """
    found = [cell for cell in row.cells if _NUMBER.fullmatch(cell)]
    if len(found) > 1 and all("=" in cell for cell in found):
        return len({cell.partition("=")[0].strip() for cell in found}) == 1
    sizes = [numbers.number(re.sub(r"[,\s]", "", cell)) or 0.0 for cell in dict.fromkeys(found)]
    stands_out = row.cells[0] != found[0] or all(re.search(r"[.,]\d*[1-9]", cell) for cell in below.filled)
    are_whole = row.filled[-len(found) :] == found and all(size % 1 == 0 for size in sizes)
    return stands_out and are_whole and len(sizes) > 2 and sizes[0] < sizes[1] and numbers.is_ladder(sizes)


def _body(rows: Sequence[Row], header: Cells) -> tuple[dict[int, Cells], list[str], list[int]]:
    """The rows of data by their numbers, the heading that each stands under, and the numbers of the other rows."""
    model = next((row.cells for row in rows if row.kind is Kind.NUMBERS and row.cells[0][:1] != "#"), ("",))
    leads_with_numbers = bool(_NUMBER.fullmatch(model[0]))  # so that #5 is a row commented out, and not a label
    # Text in the first column may be a failed replication only if that column holds results.
    leads_with_results = leads_with_numbers and not any(map(names.is_size, header))
    body: dict[int, Cells] = {}
    blocks = []
    aside = []
    block = "first"
    for row in rows:
        if row.kind is Kind.ERRORS and body:
            number, above = body.popitem()
            body[number] = tuple(
                f"{value} {error}".strip() for value, error in zip(above, row.cells + ("",) * len(above))
            )
        elif row.kind is Kind.NOTE or (leads_with_numbers and _COMMENTED_OUT.match(row.cells[0])):
            aside.append(row.number)
        elif row.cells == header:
            aside.append(row.number)
            block = block if aside[-2:-1] == [row.number - 1] else f"from row {row.number}"
        elif row.kind is not Kind.NUMBERS and _is_heading(row, len(model), leads_with_results and row is not rows[-1]):
            aside.append(row.number)
            block = " ".join(dict.fromkeys(row.filled))
        else:
            body[row.number] = row.cells
            blocks.append(block)
    return body, blocks, aside


def _is_heading(row: Row, width: int, may_be_failure: bool) -> bool:
    """Whether a row without numbers is a heading or a footnote, and not a failed replication."""
    first = row.cells[0]
    if row.kind is Kind.PANEL:
        return "=" in row.filled[0] or (bool(first) and not may_be_failure)
    is_lone_phrase = " " in first and row.filled == [first]
    return width > 1 and (len(row.cells) != width or (is_lone_phrase and not may_be_failure))


def _with_row_names(sheet: Sheet, header: Cells) -> Cells:
    """A name for each column. Only the first may be lacking, as R's write.table leaves it above the row names."""
    frame = sheet.frame
    if len(frame.columns) <= len(header):
        sheet.frame = frame.reindex(columns=range(len(header)), fill_value="")
        return header
    is_full = frame.iloc[:, -1] != ""
    could_be = len(frame.columns) == len(header) + 1 and is_full.all() and frame[0].is_unique
    counts_rows = frame[0].iloc[0] == "1"
    if sheet.separator == ",":  # a decimal comma also adds a cell
        could_be = could_be and len(header) > 1 and (counts_rows or not numbers.is_numeric(frame[0]))
    sizes = [frame.iloc[0, at + 1] for at, name in enumerate(header) if names.is_size(name)]
    problem = "has more cells than the header. Put quotes round cells that hold the separator, or give --separator."
    are_whole = all((numbers.number(size) or 0.5) % 1 == 0 for size in sizes)
    require(could_be and are_whole, f"{sheet.source}, row {is_full.idxmax()}", problem)
    return ("", *header)


def _name_columns(sheet: Sheet, header: Cells, above: Cells) -> None:
    """Name the columns. A name that is blank or stands twice is completed by the heading above it."""
    is_title = any(above[:1]) and len(set(filter(None, above))) < 2
    if len(above) != len(header) or is_title:
        above = ("",) * len(header)
    heading = ""
    own = {}
    full = {}
    for at, name in enumerate(header):
        heading = above[at] or heading  # one that spans columns may stand above the first alone
        cells = set(sheet.frame[at].head(_HEAD)) - {""}
        if at - 1 in own and name in ("", header[at - 1]) and cells and all(map(_BRACKETED.fullmatch, cells)):
            sheet.frame[at - 1] = (sheet.frame[at - 1] + " " + sheet.frame.pop(at)).str.strip()
        else:
            own[at] = name or above[at]
            full[at] = f"{heading} {name}".strip() if name else above[at]
    counts = Counter(own.values())
    sheet.frame.columns = distinct(own[at] if counts[own[at]] == 1 else full[at] for at in own)
    sheet.full_names = dict(zip(full.values(), sheet.frame))
