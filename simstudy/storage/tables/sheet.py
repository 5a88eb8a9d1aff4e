"""A file as named columns of cells. Encoding and dialect are clevercsv's job; finding the header is ours."""

import re
import warnings
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import pandas as pd

from simstudy import limits
from simstudy.errors import InputError, require, require_option, shorten

_NUMBER = re.compile(r"\s*([A-Za-z_]+\s*=\s*)?[-+−]?[.,]?\d[\d.,' \xa0]*([eEdD][-+]?\d+)?\s*")
_HEAD = 200  # rows searched for the header
Row = tuple[str, ...]  # the garbage collector skips tuples of text, but would walk a million lists many times


@dataclass
class Sheet:
    path: Path
    frame: pd.DataFrame  # indexed by the row numbers of the file
    skipped: list[int]  # rows of text that were set aside

    def place(self, row: Any, column: str) -> str:
        return f"{self.path}, row {row}, column {shorten(column)}"


def _rows(path: Path, sheet: str | None) -> list[Row]:
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        pages = pd.read_excel(path, sheet_name=None, header=None, dtype=str, keep_default_na=False, engine="openpyxl")
        filled = [name for name, page in pages.items() if page.size]
        require(
            sheet or len(filled) < 2,
            str(path),
            f"has several sheets ({shorten(', '.join(filled))}). Choose one with --sheet.",
        )
        if sheet:
            require_option("--sheet", sheet, pages)
        return list(pages[sheet or filled[0]].itertuples(index=False, name=None)) if filled else []
    import clevercsv

    return list(map(tuple, clevercsv.stream_table(str(path), num_chars=20_000))) if path.stat().st_size else []


def _header(rows: list[Row], wanted: Collection[str]) -> tuple[int, int]:
    """The index of the header, or -1 if there is none, and that of the first row of data."""
    filled = {
        i: cells
        for i, row in enumerate(rows[:_HEAD])
        if (cells := [c.strip() for c in row if c.strip()]) and cells[0][0] not in "#%"
    }
    numeric = {i for i, cells in filled.items() if any(map(_NUMBER.fullmatch, cells))}
    width = Counter(len(filled[i]) for i in numeric).most_common(1)[0][0] if numeric else 0
    order = list(filled)
    candidates = [
        i for i, below in pairwise(order) if i not in numeric and below in numeric and 2 * len(filled[i]) >= width
    ]
    named = [i for i in order[:-1] if any(cell.lower() in wanted for cell in filled[i]) and 2 * len(filled[i]) > width]
    if header := [i for i in candidates if i in named] or named or candidates:
        return header[0], header[0] + 1
    return -1, min(numeric, default=len(rows))


def read(path: Path, wanted: Collection[str], sheet: str | None = None) -> Sheet:
    """`wanted` holds column names, in lower case, that mark a row as the header."""
    require(path.is_file(), str(path), "is a folder, not a table." if path.is_dir() else "does not exist.")
    require(
        path.suffix.lower() not in (".xls", ".mat", ".rds", ".rdata", ".ods"),
        str(path),
        "cannot be read. Save it as CSV, TSV, Parquet or xlsx.",
    )
    try:
        if path.suffix.lower() in (".parquet", ".pq"):
            frame = pd.read_parquet(path)
            frame = frame.reset_index(drop=frame.index.names == [None]).rename(columns=str)
            return Sheet(path, frame.set_axis(range(1, len(frame) + 1)), [])
        with warnings.catch_warnings(action="ignore"):
            rows = _rows(path, sheet)
    except InputError:
        raise
    except Exception as error:  # each reader has errors of its own
        raise InputError(f"{path} cannot be read as a table: {shorten(error, 120) or type(error).__name__}.") from None
    header, first = _header(rows, wanted)
    require(first < len(rows), str(path), "holds no rows of numbers.")
    return _framed(path, rows, header, first)


def _framed(path: Path, rows: list[Row], header: int, first: int) -> Sheet:
    names = [cell.strip() for cell in rows[header]] if header >= 0 else []
    width = max(map(len, rows[first:]))
    require(
        width <= limits.COLUMNS, str(path), f"has more than {limits.COLUMNS:,} columns. Put each replication in a row."
    )
    padded = [row + ("",) * (width - len(row)) for row in rows[first:]]
    frame = pd.DataFrame(padded, index=range(first + 1, len(rows) + 1), dtype="str").fillna("")
    frame = frame.apply(lambda column: column.str.strip())
    filled, lead = (frame != "").sum(axis=1), frame.iloc[:, 0] if frame.size else None
    require(lead is not None and filled.any(), str(path), "holds no rows of numbers.")
    assert lead is not None
    notes = lead.str.startswith(("#", "% ")) & ~lead.str.startswith(("#N", "#DIV", "#VAL"))
    if frame.shape[1] > 1:
        notes |= (filled == 1) & lead.str.contains(r"^[^\W\d].*\s.*[^\W\d]{2}")
    repeats = (frame.iloc[:, : len(names)] == names[: frame.shape[1]]).all(axis=1) if names else False
    skipped = [i + 1 for i in range(max(header, 0)) if any(rows[i])] + list(frame.index[notes | repeats])
    frame = frame[~(notes | repeats) & (filled > 0)]
    require(len(frame), str(path), "holds no rows of numbers.")
    while frame.shape[1] > max(len(names), 1) and (frame.iloc[:, -1] == "").all():
        frame = frame.iloc[:, :-1]
    if names and frame.shape[1] > len(names):
        extra = frame.iloc[:, -1] != ""
        row_names = frame.shape[1] == len(names) + 1 and extra.all() and frame.iloc[:, 0].is_unique and len(names) > 1
        row_names = row_names and list(frame.iloc[:3, 0]) == ["1", "2", "3"][: len(frame)]
        problem = "has more cells than the header. Numbers with decimal commas need quotes or another separator."
        require(row_names, f"{path}, row {extra.idxmax()}", problem)
        names = ["", *names]  # as R's write.table saves them
    frame = frame.reindex(columns=range(max(len(names), frame.shape[1])), fill_value="")
    frame.columns = pd.Index(
        [name or f"(unnamed {i + 1})" for i, name in enumerate(names)] or [str(i + 1) for i in frame.columns]
    )
    return Sheet(path, frame, skipped)
