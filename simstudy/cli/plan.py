"""simstudy plan"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from simstudy.cli.arguments import add_study, target
from simstudy.cli.output import Output
from simstudy.config import text

if TYPE_CHECKING:
    from simstudy.study.forecast import Forecast

_UNITS = (("days", 86_400), ("h", 3600), ("min", 60), ("s", 1), ("ms", 1e-3), ("us", 1e-6))


def declare(parser: ArgumentParser) -> None:
    add_study(parser)


def execute(arguments: Namespace, output: Output) -> int:
    from simstudy.cli.showing import announce_compilation
    from simstudy.plain import plain
    from simstudy.study.forecast import forecast
    from simstudy.study.study import Study

    name, words = target(arguments.words)
    announce_compilation()
    found = forecast(Study.load(name, text.single(words)))
    output.set(plain(found), lambda: _show(found))
    return 0


def _duration(seconds: float) -> str:
    unit, length = next((each for each in _UNITS if seconds >= each[1]), _UNITS[-1])
    return f"{seconds / length:,.{0 if seconds >= 10 * length else 1}f} {unit}"


def _show(found: "Forecast") -> None:
    from simstudy.ladder import show
    from simstudy.report import terminal

    body = []
    for step in found.steps:
        each = _duration(step.seconds) if step.measured else f"about {_duration(step.seconds)}"
        indices = [show(value) for value in step.point.values()]
        body.append([*indices, f"{step.replications:,}", each, _duration(step.replications * step.seconds)])
    terminal.table([*found.steps[0].point, "Replications", "Each", "In all"], body, numeric=True)

    cost = f"{_duration(found.seconds)} on {found.workers} core(s) ({_duration(found.core_seconds)} of work)"
    terminal.say(f"\n{found.label} would take about {cost}, and {found.memory / 1e9:,.2f} GB of memory.")
    if found.open_ended:
        terminal.say("The table is for a fixed count, which `precision` or `time` will change as the run goes.")
    if found.failed:
        terminal.say(f"{found.failed:.1%} of the pilot's replications raised an exception.")
    for label, shortfall in found.detectable.items():
        subject = "It" if len(found.detectable) == 1 else f"For {label}, it"
        if shortfall is None:
            terminal.say(f"{subject} could detect no shortfall in the exponent: add sizes.")
        else:
            terminal.say(f"{subject} could detect a shortfall of about {shortfall:.3f} in the exponent.")
