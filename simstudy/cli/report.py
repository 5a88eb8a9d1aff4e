"""simstudy report"""

from argparse import Namespace
from pathlib import Path

from simstudy.cli.output import Output
from simstudy.cli.showing import conclude
from simstudy.errors import require
from simstudy.jobs import publish


def execute(arguments: Namespace, output: Output) -> int:
    require(len(arguments.words) == 1, "simstudy report", "takes one results folder.")
    folder = Path(arguments.words[0])
    conclude(output, publish.rebuild(folder), folder)
    return 0  # no verdict was asked for
