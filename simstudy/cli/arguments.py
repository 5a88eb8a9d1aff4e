"""The list of commands, and the arguments that several of them share.

Each command is the module of its name, with `declare(parser)` and `execute(arguments, output)`. Only the module of
the command that was asked for is imported.
"""

import argparse
import os
import re
from importlib import import_module
from typing import Any, NoReturn

import simstudy
from simstudy.errors import InputError, capitalised, require, require_option, suggest

COMMANDS = {
    "run": "run a study, or a sweep of it",
    "plan": "time a pilot, and show a study's cost and what it could detect",
    "resume": "finish or extend a stored run",
    "theory": "show a bound's exponent, best bandwidth and assumptions",
    "fit": "judge a rate on a stored run, or on tables made elsewhere",
    "table": "show bias, RMSE, coverage and more, with their Monte Carlo errors",
    "reproduce": "run the papers' experiments and write one report",
    "check": "rerun a baseline's studies and report what moved",
    "report": "rebuild a folder's figures, tables and page",
    "replay": "recompute one replication of a stored run",
    "list": "list the shipped studies and options",
}
_EXITS = "Exit codes: 0 as expected, 1 contradicted, 2 bad input, 3 inconclusive, 4 failed, 130 interrupted."
_OTHER_HYDRA_FLAGS = {
    ("--config-path", "-cp"): "Use --config-dir.",
    ("--info", "-i"): "`simstudy list` shows the options, and `run --cfg job` a study's config.",
    ("--hydra-help",): "Use --help.",
    ("--run", "-r"): "A single run is the default.",
    ("--shell-completion", "-sc"): "",
    ("--experimental-rerun",): "Run the stored config.yaml, or use `simstudy resume`.",
}


class _Refused(argparse.Action):
    """A flag of Hydra's that has no meaning here. `const` says what to do instead."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> NoReturn:
        raise InputError(f"Hydra's {self.option_strings[0]} is not supported. {self.const}")


class _Parser(argparse.ArgumentParser):
    """A parser whose errors are short, and offer the nearest option."""

    def error(self, message: str) -> NoReturn:
        hint = f"See {self.prog} --help."
        if unknown := re.match(r"unrecognized arguments: (-[^\s=]+)", message):
            hint = suggest(unknown[1], self._option_string_actions)
        raise InputError(f"{capitalised(message)}. {hint}")


def add_words(parser: argparse.ArgumentParser, metavar: str, about: str) -> None:
    """Declare the positional arguments, which arrive as the list `words`."""
    parser.add_argument("words", nargs="*", metavar=metavar, help=about)


def add_study(parser: argparse.ArgumentParser) -> None:
    """Declare a study and its overrides."""
    about = "a shipped study's name or a YAML file, then keys to change, such as noise.rho=0.9"
    add_words(parser, "STUDY KEY=VALUE", about)
    about = "a folder of your own studies and options, laid out as for Hydra"
    parser.add_argument("--config-dir", "-cd", metavar="DIR", action="append", default=[], help=about)
    parser.add_argument("--config-name", "-cn", metavar="STUDY", help="the study, as Hydra names it")
    for flags, hint in _OTHER_HYDRA_FLAGS.items():
        parser.add_argument(*flags, nargs="?", action=_Refused, const=hint, help=argparse.SUPPRESS)


def add_out(parser: argparse.ArgumentParser) -> None:
    """Declare the folder for the results."""
    parser.add_argument("--out", metavar="DIR", help="a new folder for the results (default: results/<study>/<time>)")


def _overview() -> _Parser:
    parser = _Parser(prog="simstudy", description=(simstudy.__doc__ or "").splitlines()[0], epilog=_EXITS)
    parser.add_argument("--version", action="version", version=f"simstudy {simstudy.__version__}")
    commands = parser.add_subparsers(metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        commands.add_parser(name, help=purpose)
    return parser


def _parser_of(command: str) -> _Parser:
    parser = _Parser(
        prog=f"simstudy {command}", description=f"{capitalised(COMMANDS[command])}.", epilog=_EXITS, allow_abbrev=False
    )
    parser.set_defaults(command=command)
    import_module(f"simstudy.cli.{command}").declare(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object and nothing else")
    return parser


def parse(words: list[str]) -> argparse.Namespace:
    """The arguments of a command line, whose first word is the command."""
    if words[:1] == ["--json"]:
        words = [*words[1:], "--json"]
    if not words or words[0] in ("-h", "--help", "--version"):
        return _overview().parse_args(words or ["--help"])
    command, *rest = words
    require_option("The command", command, COMMANDS)
    if "--truth" in rest[:-1]:  # argparse would take a value such as -1/3 for an option
        at = rest.index("--truth")
        rest[at : at + 2] = [f"--truth={rest[at + 1]}"]
    arguments = _parser_of(command).parse_intermixed_args(rest)
    if "config_dir" in arguments:
        arguments.words = [*_hydra_words(arguments), *arguments.words]
    return arguments


def _hydra_words(arguments: argparse.Namespace) -> list[str]:
    """The words for which Hydra's flags stand, so that a stored command holds them too."""
    from simstudy.config.text import typed

    words = []
    if arguments.config_name:
        words.append(arguments.config_name)
    if arguments.config_dir:
        words.append(typed("hydra.searchpath", [os.path.abspath(folder) for folder in arguments.config_dir]))
    return words


def target(words: list[str], required: str = "") -> tuple[str | None, list[str]]:
    """The one word that is not KEY=VALUE, and the others.

    Args:
        words: The positional arguments.
        required: What to call that word, if it must be given. It is then the first, whatever it holds.
    """
    from simstudy.config.text import is_override

    named = [word for word in words if not is_override(word) or (required and word == words[0])]
    overrides = [word for word in words if word not in named]
    if len(named) > 1:
        raise InputError(f"{named[-1]!r} is not of the form KEY=VALUE.")
    require(named or not required, required, "is missing.")
    return next(iter(named), None), overrides


def launcher_words(words: list[str]) -> list[str]:
    """The words that set up a Hydra launcher, which are passed on as typed."""
    return [word for word in words if re.match(r"\+*hydra[./]launcher\b", word)]
