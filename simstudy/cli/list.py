"""simstudy list"""

import shutil
import textwrap
from argparse import ArgumentParser, Namespace

from simstudy.cli.output import Output
from simstudy.config import groups
from simstudy.config.text import load_file


def declare(parser: ArgumentParser) -> None:
    """The command takes no arguments of its own."""


def execute(arguments: Namespace, output: Output) -> int:
    studies = {name: load_file(groups.EXPERIMENTS / f"{name}.yaml").get("claim") or "" for name in groups.experiments()}
    options = {part: groups.options(group) for part, group in groups.GROUPS.items()}

    def show() -> None:
        width, columns = max(map(len, studies)) + 2, shutil.get_terminal_size((200, 0)).columns
        for title, entries in (
            ("Studies", studies),
            ("\nOptions", {part: ", ".join(names) for part, names in options.items()}),
        ):
            print(title)
            for name, text in entries.items():
                print(
                    textwrap.fill(
                        f"  {name:{width}}{text}", max(columns, width + 30), subsequent_indent=" " * (width + 2)
                    )
                )

    output.set({"studies": studies, "options": options}, show)
    return 0
