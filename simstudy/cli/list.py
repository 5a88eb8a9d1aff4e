"""simstudy list"""

import shutil
import textwrap
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping

from simstudy.cli.output import Output
from simstudy.config import groups

_NARROWEST_TEXT = 30


def declare(parser: ArgumentParser) -> None:
    """The command takes no arguments of its own."""


def execute(arguments: Namespace, output: Output) -> int:
    studies = {name: groups.claim_of(name) for name in groups.experiments()}
    options = {part: groups.options(part) for part in groups.GROUPS}

    def show() -> None:
        indent = max(map(len, studies)) + 4
        _section("Studies", studies, indent)
        print()
        _section("Options", {part: ", ".join(names) for part, names in options.items()}, indent)

    output.set({"studies": studies, "options": options}, show)
    return 0


def _section(title: str, entries: Mapping[str, str], indent: int) -> None:
    width = max(shutil.get_terminal_size((200, 0)).columns, indent + _NARROWEST_TEXT)
    print(title)
    for name, text in entries.items():
        print(textwrap.fill(f"  {name}".ljust(indent) + text, width, subsequent_indent=" " * indent))
