"""simstudy reproduce"""

from argparse import ArgumentParser, Namespace

from simstudy.cli.arguments import add_out, add_words, target
from simstudy.cli.output import Output
from simstudy.config import text


def declare(parser: ArgumentParser) -> None:
    add_words(parser, "PATTERN KEY=VALUE", "a glob on their names, then seed=S")
    add_out(parser)
    parser.add_argument("--full", action="store_true", help="spend four times the work on each experiment")


def execute(arguments: Namespace, output: Output) -> int:
    from simstudy.cli.showing import announce_compilation, conclude
    from simstudy.papers import reproduce
    from simstudy.report.terminal import Meter
    from simstudy.runs import collection

    pattern, words = target(arguments.words)
    announce_compilation()
    folder = reproduce.begin(pattern, arguments.full, text.single(words), output.command, arguments.out)
    output.resumable = folder
    return conclude(output, collection.start(folder, Meter), folder)
