"""What the commands that produce results have in common."""

from functools import cache
from pathlib import Path
from typing import Any

from simstudy.cli.output import Output
from simstudy.rates.fit import exit_code
from simstudy.report import terminal
from simstudy.report.summary import Summary
from simstudy.runs import publish
from simstudy.runs.manifest import RUN, manifest_of
from simstudy.runs.outcomes import read_outcomes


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


def conclude(output: Output, summary: Summary, folder: Path) -> int:
    """Show a folder's results, and give the exit code."""
    notes = [f"Report: {folder / 'report.html'}"]
    if summary.unfinished:
        notes.insert(0, f"The run is unfinished. Continue with: simstudy resume {folder}")

    def show() -> None:
        for line in summary.read_as:
            terminal.say(line)
        tabulated = _show_measures(folder)
        if not tabulated or any(fit.verdict for fit in summary.results):
            terminal.results(summary.results)
        terminal.say("\n".join(["", *notes]))

    output.set(publish.as_json(summary), show)
    if output.as_json:
        terminal.say("\n".join([*summary.read_as, *notes]), stderr=True)
    return exit_code(summary.results)


def _show_measures(folder: Path) -> bool:
    """The principal measures of a run that has several pairs or named quantities."""
    manifest = manifest_of(folder)
    if manifest.kind != RUN or not (outcomes := read_outcomes(folder, manifest)).has_measures:
        return False
    terminal.measures(outcomes.measures(), outcomes.indices, every=False)
    terminal.say("")
    return True
