"""Results and progress in the terminal."""

import re
import sys
import time
from collections.abc import Iterable, Sequence
from types import TracebackType
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Table
from rich.text import Text

from simstudy.analysis.result import exit_code
from simstudy.report import rows
from simstudy.report.rows import Result

_COLOURS = {
    "holds": "green",
    "violated": "red",
    "failed": "red",
    "inconclusive": "yellow",
    "met": "green",
    "not met": "red",
}
_PLAIN_INTERVAL = 5.0  # seconds between progress lines when there is no terminal to redraw


def _text(cell: str) -> Text:
    """Users' text is never markup, and its control characters never reach the terminal."""
    return Text(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", cell), style=_COLOURS.get(cell.rstrip("*"), ""))


def _console(stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    return Console(file=stream, highlight=False, width=None if stream.isatty() else 200)


def say(text: str, stderr: bool = False) -> None:
    _console(stderr).print(_text(text), soft_wrap=True)


def table(headings: Sequence[str], body: Iterable[Sequence[str]], numeric: bool = False) -> None:
    grid = Table(
        box=box.SIMPLE_HEAD if any(headings) else None, show_header=any(headings), show_edge=False, pad_edge=False
    )
    for heading in headings:
        grid.add_column(heading, justify="right" if numeric else "left", overflow="fold")
    for row in body:
        grid.add_row(*map(_text, row))
    _console().print(grid)


def theory(described: dict[str, Any]) -> None:
    table(["", ""], rows.theory(described))
    if described["assumptions"]:
        say("\nAssumptions")
        table(["", ""], [(state, text) for text, state in described["assumptions"].items()])


def results(found: list[Result], every_reason: bool = True) -> None:
    """One result in full, or one table of several."""
    if len(found) == 1 and "sizes" in found[0]:
        result = found[0]
        table(*rows.ladder(result), numeric=True)
        say("\n".join(["", *rows.parts(result)]))
        if failure := result.get("first_failure"):
            say("First failure, at seed {seed}, n = {n}, replication {replication}:\n{traceback}".format_map(failure))
        say(rows.headline(result))
        return
    table(rows.HEADINGS, map(rows.overview, found))
    if any(row[4].endswith("*") for row in map(rows.overview, found)):
        say("* rests on the exact risk")
    for result in found:
        if every_reason or exit_code([result]):
            say(f"\n{result['label']}: {result['reason']}")


class Meter:
    """Progress with the time left, on standard error."""

    def __init__(self, label: str) -> None:
        self.label, self._last = label, time.monotonic() - _PLAIN_INTERVAL + 0.3
        console = _console(stderr=True)
        columns = (TextColumn("{task.description}", markup=False), BarColumn(), TextColumn("{task.fields[state]}"))
        self._bar = (
            Progress(*columns, console=console, transient=True, refresh_per_second=4) if console.is_terminal else None
        )

    def __enter__(self) -> "Meter":
        if self._bar:
            self._task = self._bar.add_task(_text(self.label).plain, total=1, state="starting")
            self._bar.start()
        return self

    def __call__(self, done: float, seconds_left: float | None) -> None:
        state = (
            "starting"
            if seconds_left is None
            else f"{done:4.0%}, {int(seconds_left) // 60}:{int(seconds_left) % 60:02d} left"
        )
        if self._bar:
            self._bar.update(self._task, completed=done, state=state)
        elif seconds_left is not None and time.monotonic() - self._last > _PLAIN_INTERVAL:
            self._last = time.monotonic()
            say(f"{self.label}: {state}", stderr=True)

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        if self._bar:
            self._bar.stop()
