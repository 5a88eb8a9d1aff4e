"""Results and progress in the terminal."""

import re
import sys
import time
from collections.abc import Iterable, Sequence
from types import TracebackType
from typing import TYPE_CHECKING, Self

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Table as RichTable
from rich.text import Text

from simstudy.rates.fit import Fit, exit_code
from simstudy.report import claims, journal, rows
from simstudy.report.tables import Column, Table
from simstudy.theory.claim import Claim

if TYPE_CHECKING:
    import pandas as pd

_COLOURS = {
    "holds": "green",
    "violated": "red",
    "failed": "red",
    "inconclusive": "yellow",
    "met": "green",
    "not met": "red",
}
_PIPE_WIDTH = 200  # characters, when there is no terminal to measure
_GAP = 2  # characters between columns, and one more where there is room
_MOST_REASONS = 12  # of more results than this, only the unexpected ones are explained
_MOST_POINTS = 60  # a larger grid's table is left to the page
_PLAIN_INTERVAL = 5.0  # seconds between progress lines when there is no terminal to redraw
_FIRST_LINE = 0.3  # seconds before the first of them


def _text(cell: str) -> Text:
    """Users' text is never markup, and its control characters never reach the terminal."""
    printable = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", cell)
    return Text(printable, style=_COLOURS.get(re.sub(r"(, \w+)?\*?$", "", cell), ""))


def _console(stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    return Console(file=stream, highlight=False, width=None if stream.isatty() else _PIPE_WIDTH)


def say(text: str, stderr: bool = False) -> None:
    _console(stderr).print(_text(text), soft_wrap=True)


def table(
    headings: Sequence[str], body: Iterable[Sequence[str]], numeric: bool | Sequence[bool] = False, tight: bool = False
) -> None:
    """Print rows of text. `numeric` aligns all columns on the right, or says it of each."""
    has_headings = any(headings)
    grid = RichTable(box=box.SIMPLE_HEAD if has_headings else None, show_header=has_headings)
    grid.show_edge = False
    grid.pad_edge = False
    grid.padding = (0, 0 if tight else 1, 0, 1)
    for heading, is_number in zip(headings, [numeric] * len(headings) if isinstance(numeric, bool) else numeric):
        grid.add_column(_text(heading), justify="right" if is_number else "left", overflow="fold")
    for row in body:
        grid.add_row(*map(_text, row))
    _console().print(grid)


def show(whole: Table) -> None:
    """Print a table, fitted to the terminal's width."""
    if whole.panels:
        stub = [Column("Model", whole.panels, numeric=False, is_group=True), *whole.stub]
        whole = Table(stub, whole.body, whole.panels, whole.note)
    room = _console().width + _GAP

    def width(column: Column) -> float:
        return min(max(map(cell_len, [column.heading, *_cells(column.cells, column)])), room / 3) + _GAP

    for position, part in enumerate(whole.fitted(width, room)):
        if position:
            say("")
        body = zip(*(_cells([part.cell(column, row) for row in part.rows], column) for column in part.columns))
        on_right = [column.numeric and not column.has_errors for column in part.columns]
        is_tight = sum(width(column) + 1 for column in part.columns) > room + 1
        table([column.heading for column in part.columns], body, on_right, is_tight)
    if whole.note:
        say(whole.note)


def _cells(cells: Sequence[str], column: Column) -> Sequence[str]:
    """A column's cells, each followed by its standard error."""
    if not column.has_errors:
        return cells
    width = max(map(len, cells))
    return [f"{cell.rjust(width)} {column.error(row)}" for row, cell in enumerate(cells)]


def theory(claim: Claim) -> None:
    table(["", ""], [(name, "".join(map(str, line))) for name, line in claims.lines(claim).items()])
    if claim.assumptions:
        say("\nAssumptions")
        table(["", ""], [(state, text) for text, state in claim.assumptions.items()])


def measures(
    frame: "pd.DataFrame", indices: Sequence[str] | None = None, every: bool = True, fits: Sequence[Fit] = ()
) -> None:
    """Print `every` measure of a long table, or the principal ones. With its `fits`, a search shows its worst rows."""
    names = journal.available(frame) if every else journal.principal(frame)
    if names:
        shown = journal.at_worst(frame, fits)
        show(journal.table(shown, journal.indices_of(frame) if indices is None else indices, names))


def results(fits: Sequence[Fit]) -> None:
    """One result in full, or one table of several."""
    if len(fits) == 1 and fits[0].risk:
        _in_full(fits[0])
    elif fits:
        _overview(fits)


def _in_full(fit: Fit) -> None:
    if len(fit.risk) <= _MOST_POINTS or not fit.grid:
        show(rows.ladder(fit))
    if along := rows.along(fit):
        say("")
        show(along)
    say("\n".join(["", *rows.parts(fit)]))
    if fit.candidates:
        listed = (f"{rate} ({chance})" for rate, chance in rows.candidates(fit))
        say(f"Rates that fit: {', '.join(listed)}.")
    if fit.first_failure:
        say(f"{rows.first_failure(fit)}\n{fit.first_failure.traceback}")
    say(rows.headline(fit))


def _overview(fits: Sequence[Fit]) -> None:
    show(rows.overview(fits))
    is_long = len(fits) > _MOST_REASONS
    for fit in fits:
        if not is_long or exit_code([fit]):
            say(f"\n{fit.label}: {fit.reason}")
    if is_long:
        say(f"\n{rows.tally(fits)} {rows.bases(fits)}".rstrip())


class Meter:
    """Progress with the time left, on standard error."""

    def __init__(self, label: str) -> None:
        self.label = label
        self._next_line = time.monotonic() + _FIRST_LINE
        self._bar = None
        console = _console(stderr=True)
        if console.is_terminal:
            columns = (TextColumn("{task.description}", markup=False), BarColumn(), TextColumn("{task.fields[state]}"))
            self._bar = Progress(*columns, console=console, transient=True, refresh_per_second=4)

    def __enter__(self) -> Self:
        if self._bar:
            self._task = self._bar.add_task(_text(self.label).plain, total=1, state="starting")
            self._bar.start()
        return self

    def __call__(self, done: float, seconds_left: float | None) -> None:
        state = "starting"
        if seconds_left is not None:
            minutes, seconds = divmod(int(seconds_left), 60)
            state = f"{done:4.0%}, {minutes}:{seconds:02d} left"
        if self._bar:
            self._bar.update(self._task, completed=done, state=state)
        elif seconds_left is not None and time.monotonic() > self._next_line:
            self._next_line = time.monotonic() + _PLAIN_INTERVAL
            say(f"{self.label}: {state}", stderr=True)

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        if self._bar:
            self._bar.stop()
