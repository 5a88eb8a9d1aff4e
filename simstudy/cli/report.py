"""simstudy report"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from simstudy.cli.arguments import add_words
from simstudy.cli.output import Output
from simstudy.errors import require


def declare(parser: ArgumentParser) -> None:
    add_words(parser, "DIR", "a results folder, finished or not")


def execute(arguments: Namespace, output: Output) -> int:
    from simstudy.cli.showing import conclude
    from simstudy.runs import publish

    require(len(arguments.words) == 1, "simstudy report", "takes one results folder.")
    folder = Path(arguments.words[0])
    conclude(output, publish.rebuild(folder), folder)
    return 0  # no verdict was asked for
