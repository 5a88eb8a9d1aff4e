"""simstudy resume"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from simstudy.cli.arguments import add_words, launcher_words, target
from simstudy.cli.output import Output
from simstudy.config import text


def declare(parser: ArgumentParser) -> None:
    add_words(parser, "DIR KEY=VALUE", "the run's folder, then sizes.max=N, replications=R or a further estimator")


def execute(arguments: Namespace, output: Output) -> int:
    from simstudy.api import take_up
    from simstudy.cli.showing import announce_compilation, conclude
    from simstudy.report.terminal import Meter

    name, words = target(arguments.words, required="The run's folder")
    launcher = launcher_words(words)
    overrides = text.single([word for word in words if word not in launcher])
    announce_compilation()
    folder = Path(str(name)).expanduser()
    output.resumable = folder
    return conclude(output, take_up(folder, overrides, launcher, Meter), folder)
