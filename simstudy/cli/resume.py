"""simstudy resume"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from simstudy.cli.arguments import add_words, target
from simstudy.cli.output import Output
from simstudy.cli.showing import announce_compilation, conclude
from simstudy.config import text
from simstudy.jobs import jobs
from simstudy.report.terminal import Meter


def declare(parser: ArgumentParser) -> None:
    add_words(parser, "DIR KEY=VALUE", "the run's folder, then sizes.max=N or replications=R")


def execute(arguments: Namespace, output: Output) -> int:
    name, words = target(arguments.words, required="The run's folder")
    announce_compilation()
    output.resumable = folder = Path(str(name))
    return conclude(output, jobs.take_up(folder, text.single(words), Meter), folder)
