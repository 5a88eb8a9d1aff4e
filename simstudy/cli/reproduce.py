"""simstudy reproduce"""

from argparse import ArgumentParser, Namespace

from simstudy.cli.arguments import add_out, add_words, target
from simstudy.cli.output import Output
from simstudy.cli.showing import announce_compilation, conclude
from simstudy.config import text
from simstudy.jobs import jobs
from simstudy.papers import reproduce
from simstudy.report.terminal import Meter
from simstudy.storage import folders


def declare(parser: ArgumentParser) -> None:
    add_words(parser, "PATTERN KEY=VALUE", "a glob on their names, then seed=S")
    add_out(parser)
    parser.add_argument("--full", action="store_true", help="take each ladder four times as far")


def execute(arguments: Namespace, output: Output) -> int:
    pattern, words = target(arguments.words)
    announce_compilation()
    output.resumable = folder = folders.begin(
        arguments.out, reproduce.plan(pattern, arguments.full, text.single(words), output.command)
    )
    return conclude(output, jobs.start_collection(folder, Meter), folder)
