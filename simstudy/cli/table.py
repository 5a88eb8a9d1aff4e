"""simstudy table"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simstudy.cli import table_options
from simstudy.cli.output import Output
from simstudy.errors import require

if TYPE_CHECKING:
    import pandas as pd

_FOR_RUNS = ("level", "relative_to", "quantiles", "measures", "out")
_QUANTITIES = {
    "estimate": "the estimates: a column or formula",
    "se": "their standard errors",
    "low": "the lower ends of their intervals (default: intervals from --se)",
    "high": "the upper ends",
    "p_value": "a test's p-values (default: the test of 0 by the interval)",
    "df": "the degrees of freedom of Student's intervals from --se (default: normal ones)",
}


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("--level", metavar="LEVEL", help="of intervals (default: 0.95); tests reject at 1 - LEVEL")
    parser.add_argument("--relative-to", metavar="NAME", help="also divide each MSE by this estimator's")
    parser.add_argument("--quantiles", metavar="0.05,0.95", help="also give these quantiles of each quantity")
    parser.add_argument("--measures", metavar="NAME", nargs="+", help="show only these measures")
    parser.add_argument("--out", metavar="FILE", help="also write the table to a new .csv or .tex file")
    for name, about in _QUANTITIES.items():
        parser.add_argument(f"--{name.replace('_', '-')}", metavar="COL", help=about)
    parser.add_argument("--quantities", metavar="COL", nargs="+", default=[], help="further columns to average")
    parser.add_argument("--paired", metavar="COL", help="the column that names the replications, for --relative-to")
    table_options.add_tables(parser)


def _settings(arguments: Namespace) -> dict[str, Any]:
    """The settings that runs and files share."""
    settings = {
        "relative_to": arguments.relative_to,
        "measures": arguments.measures,
        "quantiles": table_options.numbers(arguments.quantiles, "--quantiles"),
    }
    if arguments.level is not None:
        settings["level"] = table_options.number(arguments.level, "--level")
    return settings


def _of_runs(folders: list[Path], arguments: Namespace) -> "pd.DataFrame":
    from simstudy import load
    from simstudy.summaries.summaries import side_by_side

    tables = {str(folder): load(folder).table(**_settings(arguments)) for folder in folders}
    return side_by_side(tables, "run") if len(tables) > 1 else tables.popitem()[1]


def _of_files(arguments: Namespace) -> tuple["pd.DataFrame", list[str]]:
    from simstudy.tables import columns, shapes
    from simstudy.tables.request import Request
    from simstudy.tables.table import Tabulation, tabulate

    given = {name: getattr(arguments, name) for name in ("truth", *_QUANTITIES) if getattr(arguments, name) is not None}
    asked = Tabulation(
        given=given,
        by=arguments.by,
        over=arguments.over,
        quantities=arguments.quantities,
        paired=arguments.paired,
        pool=arguments.pool,
        from_shell=True,
        settings=_settings(arguments),
    )
    named = [*given.values(), *arguments.quantities]
    request = Request(
        errors=named, by=arguments.by, n_from_name=arguments.n_from_name, layout=table_options.layout(arguments)
    )
    sheet = columns.selected(shapes.joined(table_options.paths(arguments), request), arguments.where)
    measures = tabulate(sheet, asked)
    return measures, [f"Read {len(sheet.frame):,} rows of {'; '.join([sheet.source, *sheet.remarks])}."]


def execute(arguments: Namespace, output: Output) -> int:
    from simstudy.files import write
    from simstudy.report import exports, journal, latex, terminal
    from simstudy.summaries.summaries import flagged

    out = arguments.out and Path(arguments.out)
    if out:
        require(out.suffix in (".csv", ".tex"), "--out", "must end in .csv or .tex.")
        require(out.parent.is_dir() and not out.exists(), "--out", f"must be a new file in a folder that exists: {out}")
    read_as: list[str] = []
    if folders := table_options.run_folders(arguments, _FOR_RUNS):
        measures = _of_runs(folders, arguments)
    else:
        measures, read_as = _of_files(arguments)
    require(len(measures), arguments.words[0], "has no finished replication yet.")

    if out and out.suffix == ".tex":
        write(out, latex.measures(measures, journal.indices_of(measures), arguments.measures))
    elif out:
        write(out, exports.as_csv(list(measures), measures.itertuples(index=False)))

    def show() -> None:
        for line in read_as:
            terminal.say(line)
        terminal.measures(measures)

    rows = measures.assign(flagged=flagged(measures))
    output.set({"measures": rows.to_dict("records") if output.as_json else [], "read_as": read_as}, show)
    return 0
