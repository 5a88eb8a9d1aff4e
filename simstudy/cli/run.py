"""simstudy run"""

from argparse import ArgumentParser, Namespace

from simstudy.cli.arguments import add_out, add_study, target
from simstudy.cli.output import Output
from simstudy.cli.showing import announce_compilation, conclude
from simstudy.config import text
from simstudy.errors import require
from simstudy.jobs import jobs, sweep
from simstudy.jobs.plan import Plan
from simstudy.report.terminal import Meter
from simstudy.storage import folders


def declare(parser: ArgumentParser) -> None:
    add_study(parser)
    add_out(parser)
    parser.add_argument("-m", "--multirun", action="store_true", help="sweep over values that are separated by commas")


def execute(arguments: Namespace, output: Output) -> int:
    study, words = target(arguments.words)
    announce_compilation()
    if arguments.multirun:
        output.resumable = folder = folders.begin(
            arguments.out, sweep.plan(study, text.arguments(words, sweep=True), output.command)
        )
        return conclude(output, jobs.start_collection(folder, Meter), folder)
    require(not any(word.startswith("hydra") for word in words), "A Hydra launcher", "runs sweeps only. Add -m.")
    plan = Plan.new(study, text.single(words))
    output.resumable = folder = folders.begin(arguments.out, plan.manifest)
    return conclude(output, jobs.start(plan, folder, Meter), folder)
