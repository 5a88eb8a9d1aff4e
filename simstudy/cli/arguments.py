"""The commands' arguments."""

import argparse
import re
from typing import NoReturn

import simstudy
from simstudy.errors import InputError, require, require_option, suggest

_EXITS = "Exit codes: 0 as expected, 1 contradicted, 2 bad input, 3 inconclusive, 4 failed, 130 interrupted."
_STUDY = "a shipped study's name or a YAML file, then keys to change, such as noise.rho=0.9"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        options = [option for action in self._actions for option in action.option_strings]
        unknown = re.match(r"unrecognized arguments: (-\S+)", message)
        hint = suggest(unknown[1].partition("=")[0], options) if unknown else f"See {self.prog} --help."
        raise InputError(f"{message[0].upper()}{message[1:]}. {hint}")


def _commands(root: _Parser) -> dict[str, argparse.ArgumentParser]:
    commands = root.add_subparsers(dest="command", metavar="COMMAND")

    def command(
        name: str, purpose: str, words: str | None = None, about: str = "", out: bool = False
    ) -> argparse.ArgumentParser:
        parser = commands.add_parser(
            name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.", epilog=_EXITS, allow_abbrev=False
        )
        parser.set_defaults(command=name)
        if words:
            parser.add_argument("words", nargs="*", metavar=words, help=about)
        if out:
            parser.add_argument(
                "--out", metavar="DIR", help="a new folder for the results (default: results/<study>/<time>)"
            )
        parser.add_argument("--json", action="store_true", help="print one JSON object and nothing else")
        return parser

    run = command("run", "run a study, or a sweep of it", "STUDY KEY=VALUE", _STUDY, out=True)
    run.add_argument("-m", "--multirun", action="store_true", help="sweep over values that are separated by commas")
    command(
        "resume",
        "finish or extend a stored run",
        "DIR KEY=VALUE",
        "the run's folder, then sizes.max=N or replications=R",
    )
    theory = command("theory", "show a bound's exponent, best bandwidth and assumptions", "STUDY KEY=VALUE", _STUDY)
    theory.add_argument(
        "--bound", metavar="FORMULA", help="any bound in n, h and N; KEY=VALUE then sets its parameters, and N"
    )
    theory.add_argument("--bandwidth", metavar="FORMULA", help="h as a formula in n (default: the best one)")
    fit = command("fit", "judge a rate on tables made elsewhere", "FILE", "CSV, TSV, Parquet or xlsx files", out=True)
    fit.add_argument("--rate", metavar="FORMULA", help="the claimed rate, such as '(log(n)/n)^(2/5)'")
    fit.add_argument("--n", metavar="COL", help="the column of sample sizes")
    fit.add_argument("--n-from-name", metavar="REGEX", help=r"find the size in each file's name, as in 'n_(\d+)'")
    fit.add_argument("--error", metavar="COL", help="the column of errors, or of estimates with --truth")
    fit.add_argument("--by", metavar="COL", nargs="+", action="extend", default=[], help="fit each group separately")
    fit.add_argument("--where", metavar="COL=VALUE", action="append", default=[], help="keep only these rows")
    fit.add_argument(
        "--pool", action="store_true", help="treat all rows of a size as replications, whatever other columns say"
    )
    fit.add_argument("--se", metavar="COL", help="standard errors, when there is one row per size")
    fit.add_argument("--paired", metavar="COL", help="rows with one value in this column come from the same data")
    fit.add_argument("--sheet", metavar="NAME", help="the sheet of an xlsx file")
    fit.add_argument("--truth", metavar="VALUE", help="the true value of raw estimates")
    fit.add_argument("--loss", metavar="abs|squared", help="the loss of signed errors or raw estimates")
    fit.add_argument("--quantile", metavar="Q", help="judge this quantile of the losses, not their mean")
    fit.add_argument("--tolerance", metavar="T", help="the shortfall in the exponent that is let pass (default: 0.03)")
    fit.add_argument("--expect", metavar="VERDICT", default="holds", help="holds, attained, not_violated or violated")
    reproduce = command(
        "reproduce",
        "run the papers' experiments and write one report",
        "PATTERN KEY=VALUE",
        "a glob on their names, then seed=S",
        out=True,
    )
    reproduce.add_argument("--full", action="store_true", help="take each ladder four times as far")
    check = command(
        "check",
        "rerun a baseline's studies and report what moved",
        "BASELINE KEY=VALUE",
        "the file (default: results/baseline.json), then seed=S",
    )
    check.add_argument("--update", action="store_true", help="write the new results to the baseline")
    check.add_argument(
        "--add", metavar="STUDY", action="append", default=[], help="with --update: add this study, with the given keys"
    )
    check.add_argument("--junit", metavar="FILE", help="write JUnit XML")
    command("report", "rebuild a folder's figures, tables and page", "DIR", "a results folder")
    replay = command("replay", "recompute one replication of a stored run", "DIR", "the run's folder")
    replay.add_argument("--n", metavar="N", help="its size (default: the first failed replication's)")
    replay.add_argument("--replication", metavar="R", help="its number, from 0")
    command("list", "list the shipped studies and options")
    return dict(commands.choices)


def parse(words: list[str]) -> argparse.Namespace:
    root = _Parser(prog="simstudy", description=(simstudy.__doc__ or "").splitlines()[0], epilog=_EXITS)
    root.add_argument("--version", action="version", version=f"simstudy {simstudy.__version__}")
    commands = _commands(root)
    if words[:1] == ["--json"]:
        words = [*words[1:], "--json"]
    if not words or words[0] in ("-h", "--help", "--version"):
        return root.parse_args(words or ["--help"])
    require_option("The command", words[0], commands)
    rest = words[1:]
    if "--truth" in rest[:-1]:  # argparse would take a value such as -1/3 for an option
        at = rest.index("--truth")
        rest[at : at + 2] = [f"--truth={rest[at + 1]}"]
    return commands[words[0]].parse_intermixed_args(rest)


def target(words: list[str], required: str = "") -> tuple[str | None, list[str]]:
    """The one word that is not KEY=VALUE, and the others."""
    named = [
        word for word in words if not re.match(r"[+~]*[\w.]+(/launcher)?\s*=", word) or (required and word == words[0])
    ]
    require(len(named) < 2, repr(named[-1:] and named[-1]), "is not of the form KEY=VALUE.")
    require(named or not required, required, "is missing.")
    return (named[0] if named else None), [word for word in words if word not in named]
