"""What the commands that produce results have in common."""

from pathlib import Path
from typing import Any

from simstudy.analysis.result import exit_code
from simstudy.cli.output import Output
from simstudy.report import terminal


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


def conclude(output: Output, summary: dict[str, Any], folder: Path) -> int:
    def show() -> None:
        for line in summary.get("read_as", ()):
            terminal.say(line)
        terminal.results(summary["results"], every_reason=len(summary["results"]) <= 12)
        terminal.say(f"\nReport: {folder / 'report.html'}")

    output.set(summary, show)
    if output.as_json:
        terminal.say("\n".join([*summary.get("read_as", ()), f"Report: {folder / 'report.html'}"]), stderr=True)
    return exit_code(summary["results"])
