"""A table with named columns, which knows where each of its cells came from."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from simstudy.arrays import Array
from simstudy.errors import InputError, quote, require, shorten, suggest
from simstudy.tables import names

FILE = "file"  # a column that is added where several files are read
BLOCK = "block"  # a column that is added where headings or repeated headers divide the rows
ROW = "(row)"  # a column that is added where each row of a matrix is one replication
OPERATOR = re.compile(r"[-+*/^(]")  # text that holds one may be a formula


@dataclass
class Sheet:
    """One table.

    Attributes:
        source: What messages call it.
        frame: Its cells, as text or numbers. A row's label is its number in the file, or the file and that number.
        has_header: Whether the file names the columns. If not, they are called 1, 2, ...
        full_names: The column that each name stands for when the heading above it is read too, as in "OLS RMSE".
        origins: Where each column of sizes came from that was no column of the file, such as "its header".
        separator: What separates the cells of a delimited file.
        decimal: The decimal mark, if the user gave it.
        remarks: What was done in reading, for the user to check.
    """

    source: str
    frame: pd.DataFrame
    has_header: bool = True
    full_names: dict[str, str] = field(default_factory=dict)
    origins: dict[str, str] = field(default_factory=dict)
    separator: str | None = None
    decimal: str | None = None
    remarks: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, source: str, frame: pd.DataFrame) -> "Sheet":
        """The sheet of a frame that has its own names and types. Row names become a column."""
        has_header = not isinstance(frame.columns, pd.RangeIndex)
        columns = frame.columns if has_header else frame.columns + 1
        header = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in columns]
        if not isinstance(frame.index, pd.RangeIndex) or frame.index.name:
            header = [*(str(name or "") for name in frame.index.names), *header]
            frame = frame.reset_index(allow_duplicates=True)
        frame = frame.set_axis(distinct(header), axis=1).set_axis(pd.RangeIndex(1, len(frame) + 1))
        return cls(source, frame, has_header)

    @property
    def listing(self) -> str:
        """The columns' names, for a message."""
        return f"columns: {shorten(', '.join(self.frame), 200)}"

    @property
    def is_stored_run(self) -> bool:
        """Whether this is a run's losses.parquet, whose keys stand before `replication` and its quantities after."""
        kinds = {name: kind.kind for name, kind in self.frame.dtypes.items()}
        has_our_keys = list(kinds)[:2] == ["model", "estimator"] and kinds.get("replication") == "i"
        return (
            has_our_keys
            and kinds.get("error", "O") == "O"
            and not kinds.keys().isdisjoint(["error", "loss", "seconds"])
        )

    def matching(self, name: str) -> list[str]:
        """The column of exactly that name, or else those whose names differ only in letter case and punctuation."""
        if name in self.frame:
            return [name]
        spelt = str.lower if OPERATOR.search(name) else names.simple  # the formula -b is not the column b
        known = self.full_names | {column: column for column in self.frame}
        found = (column for each, column in known.items() if spelt(each) == spelt(name.strip()))
        return [column for column in dict.fromkeys(found) if column in self.frame]

    def find(self, name: str, option: str) -> str:
        """The one column that an option names."""
        found = self.matching(name)
        require(len(found) < 2, f"{option}:", f"{self.source} has several columns called {quote(name)}.")
        require(found, f"{option}:", f"{self.source} has no column {quote(name)}. {suggest(name, self.frame)}")
        return found[0]

    def refuse(self, column: str, bad: "Array | pd.Series", problem: str) -> None:
        """Stop at the first cell of a column at which `bad` is true, if there is one, and name its place."""
        if bad.any():
            at = int(np.argmax(bad))
            row = self.frame.index[at]
            source, number = row if isinstance(row, tuple) else (self.source, row)
            cell = quote(self.frame[column].iloc[at])
            raise InputError(f"{source}, row {number}, column {shorten(column)}: {cell} {problem}")

    def remark(self, text: str) -> None:
        """Note something for the user to check, once."""
        if text not in self.remarks:
            self.remarks.append(text)


def tidy(text: str) -> str:
    """A name or a label with single plain spaces, and with its accents composed."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def distinct(header: Iterable[str]) -> list[str]:
    """Column names of which the blank and repeated ones are numbered, so that none is chosen by accident."""
    tidied = [tidy(name) for name in header]
    counts = Counter(tidied)
    numbered = []
    for number, name in enumerate(tidied, 1):
        if not name:
            numbered.append(f"(unnamed {number})")
        else:
            numbered.append(name if counts[name] == 1 else f"{name} ({number})")
    return numbered
