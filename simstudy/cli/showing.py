"""What the commands that produce results have in common."""

from functools import cache
from pathlib import Path
from typing import Any

from simstudy.cli.output import Output
from simstudy.rates.fit import exit_code
from simstudy.report import terminal
from simstudy.result import Result
from simstudy.runs import publish


@cache
def announce_compilation() -> None:
    """Say so, once, if numba has to compile."""
    from numba.core import event

    class Listener(event.Listener):
        said = False

        def on_start(self, started: Any) -> None:
            if not self.said:
                self.said = True
                terminal.say(
                    "Compiling the numerical loops. This takes some seconds, and happens only on first use.",
                    stderr=True,
                )

        def on_end(self, ended: Any) -> None: ...

    event.register("numba:compile", Listener())


def conclude(output: Output, result: Result, folder: Path) -> int:
    """Show a folder's results, and give the exit code."""
    notes = [f"Report: {folder / 'report.html'}"]
    if result.unfinished:
        notes.insert(0, f"The run is unfinished. Continue with: simstudy resume {folder}")

    def show() -> None:
        for line in result.read_as:
            terminal.say(line)
        if (measures := result.measures) is not None:
            terminal.measures(measures, measures.attrs["indices"], every=False, fits=result.fits)
            terminal.say("")
        names_a_rate = len(result.fits) == 1 and result.fits[0].candidates
        if measures is None or names_a_rate or any(fit.verdict for fit in result.fits):
            terminal.results(result.fits)
        terminal.say("\n".join(["", *notes]))

    output.set(publish.as_json(result), show)
    if output.as_json:
        terminal.say("\n".join([*result.read_as, *notes]), stderr=True)
    return exit_code(result.fits)
