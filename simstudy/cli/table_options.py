"""The arguments that `fit` and `table` share, which say how to read tables made elsewhere."""

from argparse import ArgumentParser, Namespace
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from simstudy.cli.arguments import add_words
from simstudy.errors import InputError, require

if TYPE_CHECKING:
    from simstudy.tables.formats import Format

_ALWAYS = ("command", "words", "json")


def add_tables(parser: ArgumentParser) -> None:
    """Declare the files, their layout, and the rows and groups to be taken from them."""
    add_words(parser, "DIR|FILE", "a run's folder, or tables: CSV, xlsx, Parquet, JSON, Markdown, LaTeX, R, MATLAB...")
    parser.add_argument("--by", metavar="COL", nargs="+", action="extend", default=[], help="keep these groups apart")
    parser.add_argument("--over", metavar="COL", nargs="+", action="extend", default=[], help="columns of parameters")
    parser.add_argument(
        "--where", metavar="TEST", action="append", default=[], help="keep only such rows: method=new, 'level>=2'"
    )
    parser.add_argument(
        "--pool", action="store_true", help="treat the rows of a group as replications, whatever other columns say"
    )
    parser.add_argument("--truth", metavar="VALUE", help="the true value of raw estimates: a number, column or formula")
    parser.add_argument("--n-from-name", metavar="REGEX", help=r"find the size in each file's name, as in 'n_(\d+)'")
    parser.add_argument("--sheet", metavar="NAME", help="the sheet, table or variable, in a file that holds several")
    parser.add_argument("--separator", metavar="NAME", help="comma, semicolon, tab, bar or space (default: detected)")
    parser.add_argument("--decimal", metavar="point|comma", help="the decimal mark, if the numbers leave it open")
    parser.add_argument("--encoding", metavar="NAME", help="of a text file, such as cp1250 (default: detected)")


def paths(arguments: Namespace) -> list[Path]:
    """The files or folders that are to be read."""
    require(arguments.words, "A file to read", "is missing. Put files before options that take several values.")
    return [Path(word) for word in arguments.words]


def layout(arguments: Namespace) -> "Format":
    """What the options say of the files' format."""
    from simstudy.tables.formats import Format

    return Format(
        sheet=arguments.sheet, separator=arguments.separator, decimal=arguments.decimal, encoding=arguments.encoding
    )


def number(text: str | None, option: str) -> float | None:
    """An option's value, typed as 0.5, 1/2 or 1e6."""
    from simstudy.formula.tree import read_number

    return None if text is None else float(read_number(text, option))


def numbers(text: str | None, option: str) -> list[float]:
    """An option's values, which are separated by commas."""
    from simstudy.formula.tree import read_number

    return [] if text is None else [float(read_number(part, option)) for part in text.strip("[]").split(",")]


def run_folders(arguments: Namespace, allowed: Collection[str]) -> list[Path]:
    """The stored runs that the words name, or none if they name tables.

    A run's own table stands for its folder, unless an option that is not `allowed` for runs says how to read it.
    """
    from simstudy.runs.folders import LOSSES, MANIFEST

    given = paths(arguments)
    for_tables = [name for name, value in vars(arguments).items() if value and name not in (*allowed, *_ALWAYS)]
    if any(path.is_dir() for path in given):
        if for_tables:
            option = for_tables[0].replace("_", "-")
            raise InputError(f"--{option} is for tables, and not for a run's folder. Name its losses.parquet.")
        return given
    stored = all(path.name == LOSSES and (path.parent / MANIFEST).is_file() for path in given)
    return [path.parent for path in given] if stored and not for_tables else []
