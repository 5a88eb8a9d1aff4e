"""A table as named columns, and how one is found among the rows of a page."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from simstudy import limits
from simstudy.errors import require, shorten
from simstudy.tables import names

Row = tuple[str, ...]  # the garbage collector skips tuples of text, but would walk a million lists many times

HEAD = 200  # rows searched for the header
BLOCK = "block"  # a column that is added where headings or repeated headers divide the rows
MISSING = ("", "na", "nan", "n/a", "null", "none", "missing", "nothing", "<na>", "-", "--", "–", "—", ".")

_DIGITS = r"[-+−]?[.,]?\d[\d.,' \xa0\u202f\u2009]*([eEdD][-+−]?\d+)?"
_NUMBER = re.compile(rf"([^\W\d]\w*\s*=\s*)?{_DIGITS}\s*([(\[±×^*%].*)?")
_BRACKETED = re.compile(rf"\({_DIGITS}\)|\[{_DIGITS}\]|±\s*{_DIGITS}")
_WHOLE = re.compile(r"((?P<factor>\d{1,3})×)?(?P<base>\d{1,31})(\^(?P<power>\d\d?))?")
_RULE = re.compile(r"[-=:+|\s]*(---|===|:-|-:)[-=:+|\s]*|```\w*")
_COMMENT = re.compile(r"[#%]+(\s|$)")


@dataclass
class Sheet:
    """One table.

    Attributes:
        source: What messages call it.
        frame: Its cells, as text or as numbers, indexed by the row numbers of the file.
        skipped: The numbers of the rows of text that were set aside.
        has_header: Whether the file names the columns. If not, they are called 1, 2, ...
        is_typed: Whether its format tells numbers from text.
        separator: That of a delimited file.
        decimal: The decimal mark, if the user gave it.
        remarks: What was done in reading, for the user to check.
    """

    source: str
    frame: pd.DataFrame
    skipped: list[int] = field(default_factory=list)
    has_header: bool = True
    is_typed: bool = False
    separator: str | None = None
    decimal: str | None = None
    remarks: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, source: str, frame: pd.DataFrame, has_header: bool = True) -> "Sheet":
        """From a format that has columns and types of its own. Row names become a column."""
        if isinstance(frame.columns, pd.MultiIndex):
            frame = frame.set_axis([" ".join(map(str, parts)) for parts in frame.columns], axis=1)
        frame = frame.set_axis([str(name) for name in frame.columns], axis=1)
        if not isinstance(frame.index, pd.RangeIndex) or frame.index.name:
            frame = frame.reset_index(names=[str(name or "") for name in frame.index.names], allow_duplicates=True)
        frame = frame.set_axis(_distinct(list(frame.columns)), axis=1)
        return cls(source, frame.set_axis(pd.RangeIndex(1, len(frame) + 1)), has_header=has_header, is_typed=True)

    def place(self, row: Any, column: str) -> str:
        """A cell's address. Where files were joined, a row's label is its file and its number there."""
        source, number = row if isinstance(row, tuple) else (self.source, row)
        return f"{source}, row {number}, column {shorten(column)}"

    def notes(self) -> list[str]:
        """All that the user should check of the reading."""
        if not self.skipped:
            return self.remarks
        return [*self.remarks, f"set aside row {shorten(', '.join(map(str, self.skipped)))}"]

    def remark(self, text: str) -> None:
        if text not in self.remarks:
            self.remarks.append(text)


def _filled(row: Row) -> list[str]:
    return [cell for cell in map(str.strip, row) if cell]


def _is_numeric(cells: Sequence[str]) -> bool:
    return any(map(_NUMBER.fullmatch, cells))


def _is_comment(cells: Sequence[str]) -> bool:
    """A label such as #1, or an error such as #N/A, starts no comment."""
    if _COMMENT.match(cells[0]):
        return cells[0] in "#%" or not _is_numeric(cells[1:]) or "=" in "".join(cells)
    return cells[0].startswith(("#", "%")) and not cells[0].isupper() and not _is_numeric(cells)


def _spans(cells: Sequence[str]) -> bool:
    """Whether one text fills the row, as a panel's heading does in merged cells."""
    is_text = "=" in cells[0] or not (_is_numeric(cells) or cells[0].lower() in MISSING)
    return len(cells) > 1 and len(set(cells)) == 1 and is_text


def _lists_sizes(cells: Sequence[str]) -> bool:
    """Whether a row is a header such as `method, 100, 400, 1600` or `method, n = 100, n = 400`."""
    numbers = [cell for cell in cells if _NUMBER.fullmatch(cell)]
    if len(numbers) > 1 and all("=" in cell for cell in numbers):
        return len({cell.partition("=")[0].strip() for cell in numbers}) == 1
    sizes = [_WHOLE.fullmatch(re.sub(r"[,\s]|\.0$", "", cell)) for cell in numbers]
    whole = [int(size["factor"] or 1) * int(size["base"]) ** int(size["power"] or 1) for size in sizes if size]
    counts = Counter(whole)  # each size stands once, or once for each of several methods
    is_ladder = len(counts) > 2 and len(set(counts.values())) == 1
    rising = all(1 < low < high for low, high in pairwise(counts))
    return len(whole) == len(numbers) and is_ladder and rising and list(cells[-len(numbers) :]) == numbers


def find_header(rows: Sequence[Row], wanted: Collection[str]) -> tuple[list[str], int]:
    """The columns' names, or none, and the index of the first row below them.

    The header is a row of sizes, or else a row with a wanted name, or else the last row of words above the numbers.

    Args:
        rows: The rows of a page, of which only the first few are looked at.
        wanted: Simple names that mark a row as the header.
    """
    filled = {at: cells for at, row in enumerate(rows[:HEAD]) if (cells := _filled(row))}
    content = [at for at, cells in filled.items() if not (_is_comment(cells) or _RULE.fullmatch("".join(cells)))]
    content = [at for at in content if not _spans(filled[at])]
    numeric = [at for at in content if _is_numeric(filled[at])]
    if not numeric:
        return [], len(rows)
    width = Counter(len(filled[at]) for at in numeric).most_common(1)[0][0]
    wide = [at for at in content if 2 * len(filled[at]) > width]
    first = next(at for at in numeric if at in wide or (len(rows[at]) >= width and _is_numeric(filled[at][:1])))

    worded = [at for at in content if at not in numeric and not {cell.lower() for cell in filled[at]} <= set(MISSING)]
    above = [at for at in worded if at < first and (at in wide or _may_lack_first_name(rows[at], width))]
    has_corner = not _is_numeric([rows[first][0].strip()]) or "=" in filled[first][0]
    titles_only = all(len(set(filled[at])) < len(filled[first]) for at in above)
    if has_corner and titles_only and _lists_sizes(filled[first]):
        measures = filled.get(first + 1, [])  # such as Bias and MSE, under each size
        header = first + 1 if first + 1 in worded and len(set(measures)) < len(measures) > 3 else first
        return _names(rows, header), header + 1

    named = [
        at for at in worded if at in wide and at < numeric[-1] and set(map(names.simple, filled[at])) & set(wanted)
    ]
    named_above_numbers = [at for at, below in pairwise(content) if at in named and below in numeric]
    if headers := named_above_numbers or named or above[-1:]:
        return _names(rows, headers[0]), headers[0] + 1
    if width == 1:
        return [], content[0]
    return _commented_header(filled.get(first - 1, []), rows[first]), first


def _may_lack_first_name(row: Row, width: int) -> bool:
    """Whether a row could name all columns but the first, which then holds row names."""
    return len(_filled(row)) == width - 1 and bool(row[-1].strip())


def _commented_header(comment: list[str], below: Row) -> list[str]:
    """The names in a comment that has one for each column, as numpy.savetxt writes them."""
    cells = [name for cell in comment if (name := cell.lstrip("#% "))]
    return cells if len(cells) == len(below) > 1 and not _is_numeric(cells) else []


def _names(rows: Sequence[Row], header: int) -> list[str]:
    """A name that is blank or stands twice is completed by the heading above it."""
    own = [cell.strip() for cell in rows[header]]
    above = [cell.strip() for cell in rows[header - 1]] if header else []
    is_title = len(set(_filled(tuple(above)))) < 2 and any(above[:1])
    if len(above) != len(own) or is_title:
        return own
    headings = pd.Series(above).replace("", None).ffill().fillna("")
    counts = Counter(own)
    completed = []
    for name, directly_above, heading in zip(own, above, headings):
        if not name:
            completed.append(directly_above)
        else:
            completed.append(f"{heading} {name}".strip() if counts[name] > 1 else name)
    return completed


def _distinct(header: Sequence[str]) -> list[str]:
    """Blank and repeated names take their column's number, so that none is chosen by accident."""
    cleaned = [unicodedata.normalize("NFC", " ".join(name.split())) for name in header]
    counts = Counter(cleaned)
    distinct = []
    for number, name in enumerate(cleaned, 1):
        if not name:
            distinct.append(f"(unnamed {number})")
        else:
            distinct.append(name if counts[name] == 1 else f"{name} ({number})")
    return distinct


def framed(source: str, rows: Sequence[Row], wanted: Collection[str], separator: str | None = None) -> Sheet:
    """The table among the rows of a page, without its titles, rules, comments and footnotes."""
    rows = _with_error_columns_joined([*map(_unless_column_numbers, rows[:HEAD]), *rows[HEAD:]])
    header, first = find_header(rows, wanted)
    require(first < len(rows), source, "holds no rows of numbers.")
    width = max(map(len, rows[first:]))
    too_wide = f"has more than {limits.COLUMNS:,} columns. Put each replication in a row."
    require(width <= limits.COLUMNS, source, too_wide)
    frame = pd.DataFrame(list(rows[first:]), index=pd.RangeIndex(first + 1, len(rows) + 1))
    frame = frame.fillna("").astype("str").apply(lambda column: column.str.strip())
    is_row = (frame != "").any(axis=1)
    if width == 1:  # a cell that is empty is a missing value, but a line that is empty is no row
        is_row[:] = [len(row) == 1 for row in rows[first:]]
    frame = frame[is_row]

    above = [number for number, row in enumerate(rows[: first - bool(header)], 1) if _filled(row)]
    frame, aside, blocks = _without_notes(frame, header)
    require(len(frame), source, "holds no rows of numbers.")
    frame = _named(source, _with_brackets_joined(frame), header, separator)
    if blocks.nunique() > 1 and BLOCK not in frame:
        frame[BLOCK] = blocks
    return Sheet(source, frame, above + aside, has_header=bool(header), separator=separator)


def _unless_column_numbers(row: Row) -> Row:
    """The row, or a blank one in place of (1), (2), (3), ..."""
    cells = _filled(row)
    if len(cells) > 1 and cells == [f"({number + 1})" for number in range(len(cells))]:
        return ("",) * len(row)
    return row


def _with_error_columns_joined(rows: Sequence[Row]) -> Sequence[Row]:
    """A column of bracketed numbers, with no heading of its own, gives the standard errors of the one before it."""
    head = [row for row in rows[:HEAD] if len(row) > 1]
    for at in reversed(range(1, min(map(len, head), default=0))):
        own = [row[at].strip() for row in head if row[at].strip() not in ("", row[at - 1].strip())]
        if own and all(map(_BRACKETED.fullmatch, own)):
            rows = [_joined_at(row, at) for row in rows]
    return rows


def _joined_at(row: Row, at: int) -> Row:
    pair = dict.fromkeys(row[at - 1 : at + 1])  # a heading that spans both stands once
    return (*row[: at - 1], " ".join(pair).strip(), *row[at + 1 :])


def _without_notes(frame: pd.DataFrame, header: list[str]) -> tuple[pd.DataFrame, list[int], pd.Series]:
    """The rows of data, the numbers of the others, and the block that each row of data is in.

    A row with a lone text is a heading or a footnote, unless it stands in for a number in a table without sizes.
    """
    lead = frame.iloc[:, 0]
    suspects = frame[lead.str.startswith(("#", "%")) | ~_has_digit_cell(frame) | (lead == next(iter(header), None))]
    has_sizes = any(map(names.is_size, header))
    leads_with_numbers = _is_numeric(list(lead.drop(suspects.index)[:1]))
    is_no_result = has_sizes or not leads_with_numbers  # of a text in the first column
    aside = []
    headings = {}
    for number, row in zip(suspects.index, suspects.itertuples(index=False, name=None)):
        cells = _filled(row)
        if not cells:
            continue
        is_lone_text = len(row) > 1 and len(set(cells)) == 1 and row[0] and " " in cells[0] and not _is_numeric(cells)
        is_panel = _spans(cells) and ("=" in cells[0] or row[0]) and is_no_result
        is_commented_out = leads_with_numbers and re.match(r"[#%]\s*\d", row[0])
        if _is_comment(cells) or is_commented_out or _RULE.fullmatch("".join(cells)):
            aside.append(number)
        elif cells == _filled(tuple(header)):
            headings[number] = f"from row {number}"
        elif is_panel or (is_lone_text and (is_no_result or number == frame.index[-1] or len(cells) > 1)):
            headings[number] = cells[0]
    blocks = pd.Series(headings, dtype=object).reindex(frame.index).ffill().fillna("first") if headings else lead[:0]
    aside = sorted([*aside, *headings])
    return frame.drop(aside), aside, blocks.drop(aside, errors="ignore")


def _has_digit_cell(frame: pd.DataFrame) -> pd.Series:
    """Whether each row has a cell that starts like a number."""
    found = pd.Series(False, frame.index)
    for _, cells in frame.items():
        if not found.all():
            found |= cells.str.match(r"[-+−(\[]?[.,]?\d")
    return found


def _with_brackets_joined(frame: pd.DataFrame) -> pd.DataFrame:
    """A row that holds only bracketed numbers gives the standard errors of the row above."""
    if len(frame.columns) == 1:
        return frame
    candidates = np.flatnonzero((frame.iloc[:, 0] == "").to_numpy())
    joined = [at for at in candidates if at and all(map(_BRACKETED.fullmatch, _filled(tuple(frame.iloc[at]))))]
    for at in joined:
        frame.iloc[at - 1] = (frame.iloc[at - 1] + " " + frame.iloc[at]).str.strip()
    return frame.drop(frame.index[joined])


def _named(source: str, frame: pd.DataFrame, header: list[str], separator: str | None) -> pd.DataFrame:
    while len(frame.columns) > max(len(header), 1) and (frame.iloc[:, -1] == "").all():
        frame = frame.iloc[:, :-1]
    if not header:
        return frame.set_axis([str(number + 1) for number in frame.columns], axis=1)
    if len(frame.columns) > len(header):
        problem = "has more cells than the header. Put quotes round cells that hold the separator, or give --separator."
        require(
            _has_row_names(frame, header, separator), f"{source}, row {(frame.iloc[:, -1] != '').idxmax()}", problem
        )
        header = ["", *header]
    frame = frame.reindex(columns=range(len(header)), fill_value="")
    return frame.set_axis(_distinct(header), axis=1)


def _has_row_names(frame: pd.DataFrame, header: list[str], separator: str | None) -> bool:
    """Whether the header lacks its first name, as R's write.table leaves it, and not some other."""
    if len(frame.columns) != len(header) + 1 or (frame.iloc[:, -1] == "").any() or not frame.iloc[:, 0].is_unique:
        return False
    leading = list(frame.iloc[:3, 0])
    counts_rows = leading == ["1", "2", "3"][: len(leading)]
    if separator == ",":
        return len(header) > 1 and (counts_rows or not _is_numeric(leading))
    sizes = [frame.iloc[0, at + 1] for at, name in enumerate(header) if names.is_size(name)]
    return counts_rows or all(re.fullmatch(r"[1-9]\d*(e\+?\d+)?", size) for size in sizes)
