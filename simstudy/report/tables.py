"""A table of text, which the terminal, LaTeX and the page each lay out in their own way."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from simstudy.ladder import show

MARK = "†"
_MOST_DECIMALS = 6  # beyond these, and for numbers of more digits than these, a column has powers of ten
_FINEST = 1e-4  # no number is shown more finely than this share of itself
_ROUNDING = 1e-9  # a standard error below this share of its number is only rounding

T = TypeVar("T")
Numbers = Sequence[float | None]


@dataclass(frozen=True)
class Column:
    """A heading and a cell for each row.

    Attributes:
        heading: The column's name.
        cells: Its text in each row.
        numeric: Whether the cells are numbers, which are aligned on the right.
        errors: The numbers' standard errors, which follow them in brackets.
        marked: Whether each number is followed by MARK.
        is_formula: Whether the heading is an index, or an equation such as n = 100.
        is_typeset: Whether the cells are formulas.
        is_group: Whether a cell is left blank when it repeats the one above.
    """

    heading: str
    cells: Sequence[str]
    numeric: bool = True
    errors: Sequence[str] = ()
    marked: Sequence[bool] = ()
    is_formula: bool = False
    is_typeset: bool = False
    is_group: bool = False

    def error(self, row: int) -> str:
        """What follows the number in a row."""
        error = f"({self.errors[row]})" if self.errors and self.errors[row] else ""
        return error + MARK if self.marked and self.marked[row] else error

    @cached_property
    def has_errors(self) -> bool:
        return any(self.errors) or any(self.marked)


@dataclass(frozen=True)
class Table:
    """Columns of one length.

    Attributes:
        stub: The columns that name the rows.
        body: The others.
        panels: For each row, the heading of the block of rows in which it stands.
        note: A sentence or two below the table.
    """

    stub: Sequence[Column]
    body: Sequence[Column]
    panels: Sequence[str] = ()
    note: str = ""

    @classmethod
    def of_rows(cls, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> "Table":
        """A table of given text, whose first column names the rows."""
        first, *others = (Column(heading, cells) for heading, *cells in zip(headings, *rows))
        return cls([first], others)

    @property
    def columns(self) -> list[Column]:
        return [*self.stub, *self.body]

    @property
    def span(self) -> int:
        """The number of cells across, where standard errors have cells of their own."""
        return len(self.columns) + sum(1 for column in self.columns if column.has_errors)

    @property
    def rows(self) -> range:
        return range(max((len(column.cells) for column in self.columns), default=0))

    def opens_panel(self, row: int, first: int = 0) -> bool:
        """Whether a panel's heading stands above a row. `first` is the row at the top of the page."""
        return bool(self.panels) and (row == first or self.panels[row] != self.panels[row - 1])

    def opens_group(self, row: int) -> bool:
        """Whether a row is the first of several that share their first cell."""
        if not (self.stub and self.stub[0].is_group and row > 0):
            return False
        above, own, *below = self.stub[0].cells[row - 1 : row + 2]
        return own != above and below == [own]

    def cell(self, column: Column, row: int, first: int = 0) -> str:
        """A cell's text. That of a group is blank while it, and all to its left, repeat the row above."""
        if not column.is_group or row == first or self.opens_panel(row):
            return column.cells[row]
        leading = self.stub[: self.stub.index(column) + 1]
        return "" if all(each.cells[row] == each.cells[row - 1] for each in leading) else column.cells[row]

    def fitted(self, width: Callable[[Column], float], room: float) -> list["Table"]:
        """The table, as it fits the room.

        One that is too wide gets its standard errors beneath their numbers, if that is enough. Otherwise it is cut
        into the fewest tables that fit, with the stub repeated and the other columns shared out evenly.
        """

        def fits(table: Table) -> bool:
            return len(table.body) <= 1 or sum(map(width, table.columns)) <= room

        if fits(self):
            return [self]
        if fits(stacked := self._with_errors_beneath()):
            return [stacked]
        for each in range(len(self.body) - 1, 0, -1):
            each = math.ceil(len(self.body) / math.ceil(len(self.body) / each))
            parts = [replace(self, body=self.body[start : start + each]) for start in range(0, len(self.body), each)]
            if all(map(fits, parts)):
                break
        return parts

    def _with_errors_beneath(self) -> "Table":
        def doubled(column: Column) -> Column:
            below = column.cells if column.is_group else [column.error(row) for row in self.rows]
            return replace(
                column, cells=[cell for pair in zip(column.cells, below) for cell in pair], errors=(), marked=()
            )

        panels = [panel for panel in self.panels for _ in range(2)]
        return Table([*map(doubled, self.stub)], [*map(doubled, self.body)], panels, self.note)


def filled(columns: Iterable[Column]) -> list[Column]:
    """The columns that hold anything."""
    return [column for column in columns if any(column.cells)]


def evenly(values: Sequence[T], most: int) -> list[T]:
    """At most so many of the values, evenly chosen from the first to the last."""
    count = min(most, len(values))
    return [values[round(step * (len(values) - 1) / max(count - 1, 1))] for step in range(count)]


def number(value: float | None, form: str = ".3f") -> str:
    """A number as text, which is empty for a missing value and never -0."""
    if value is None or math.isnan(value):
        return ""
    return format(value, "z" + form)


def index_cells(values: Sequence[int | float]) -> list[str]:
    """An index's values as text. If some need a power of ten, all that are shorter for it get one."""
    cells = [show(value) for value in values]
    if not any("e" in cell for cell in cells):
        return cells
    return [min(cell, _with_power(value), key=len) if value >= 1 else cell for cell, value in zip(cells, values)]


def _with_power(value: float) -> str:
    digits, power = f"{value:.5e}".split("e")
    return f"{float(digits):g}e{int(power)}"


def aligned(heading: str, values: Numbers, errors: Numbers = (), decimals: int | None = None) -> Column:
    """Numbers and their standard errors, all with the same decimals: by default, as many as the errors warrant."""
    errors = _beyond_rounding(values, errors)
    if decimals is None:
        decimals = warranted(values, errors)
    if decimals is None:
        cells = [number(value, ".2e") for value in values]
        return Column(heading, cells, errors=[number(error or None, ".0e") for error in errors])
    form = f".{decimals}f"
    shown = errors if _sizes(errors) else ()
    return Column(heading, [number(value, form) for value in values], errors=[number(error, form) for error in shown])


def warranted(values: Numbers, errors: Numbers) -> int | None:
    """The decimals for two digits of the largest standard error and one of the smallest.

    Without standard errors, those for three digits of each number. None if the numbers need powers of ten.
    """
    pairs = zip(values, _beyond_rounding(values, errors))
    if steps := _sizes([max(error, _FINEST * abs(value or 0)) for value, error in pairs if error]):
        decimals = max(_place(min(steps)), _place(max(steps) / 10))
    else:
        decimals = _place(min(_sizes(values), default=100) / 100)
    is_short = decimals <= _MOST_DECIMALS and max(_sizes(values), default=0) < 10**_MOST_DECIMALS
    return decimals if is_short else None


def _beyond_rounding(values: Numbers, errors: Numbers) -> Numbers:
    """The standard error of a constant is 0, whatever its sum of squares came to."""
    return [
        0.0 if error and value and error < _ROUNDING * abs(value) else error for value, error in zip(values, errors)
    ]


def _sizes(values: Numbers) -> list[float]:
    return [abs(value) for value in values if value and math.isfinite(value)]


def _place(step: float) -> int:
    """The decimal place of a number's first digit."""
    return max(0, -math.floor(math.log10(max(step, 1e-300))))
