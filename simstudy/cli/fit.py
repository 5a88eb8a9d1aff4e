"""simstudy fit"""

from argparse import ArgumentParser, Namespace
from dataclasses import fields
from pathlib import Path
from typing import Any

from simstudy.analysis.verdict import TOLERANCE
from simstudy.cli.arguments import add_out, add_words
from simstudy.cli.output import Output
from simstudy.cli.showing import conclude
from simstudy.config.coerce import coerce
from simstudy.errors import require, shorten
from simstudy.jobs import fit
from simstudy.storage.tables.columns import may_hold_estimates
from simstudy.storage.tables.gather import Request, gather


def declare(parser: ArgumentParser) -> None:
    add_words(parser, "FILE", "CSV, TSV, Parquet or xlsx files")
    add_out(parser)
    parser.add_argument("--rate", metavar="FORMULA", help="the claimed rate, such as '(log(n)/n)^(2/5)'")
    parser.add_argument("--n", metavar="COL", help="the column of sample sizes")
    parser.add_argument("--n-from-name", metavar="REGEX", help=r"find the size in each file's name, as in 'n_(\d+)'")
    parser.add_argument("--error", metavar="COL", help="the column of errors, or of estimates with --truth")
    parser.add_argument("--by", metavar="COL", nargs="+", action="extend", default=[], help="fit each group separately")
    parser.add_argument("--where", metavar="COL=VALUE", action="append", default=[], help="keep only these rows")
    parser.add_argument(
        "--pool", action="store_true", help="treat all rows of a size as replications, whatever other columns say"
    )
    parser.add_argument("--se", metavar="COL", help="standard errors, when there is one row per size")
    parser.add_argument("--paired", metavar="COL", help="rows with one value in this column come from the same data")
    parser.add_argument("--sheet", metavar="NAME", help="the sheet of an xlsx file")
    parser.add_argument("--truth", metavar="VALUE", help="the true value of raw estimates")
    parser.add_argument("--loss", metavar="abs|squared", help="the loss of signed errors or raw estimates")
    parser.add_argument("--quantile", metavar="Q", help="judge this quantile of the losses, not their mean")
    parser.add_argument(
        "--tolerance", metavar="T", help="the shortfall in the exponent that is let pass (default: 0.03)"
    )
    parser.add_argument(
        "--expect", metavar="VERDICT", default="holds", help="holds, attained, not_violated or violated"
    )


def _echo(account: dict[str, Any]) -> str:
    sizes, skipped = (shorten(", ".join(map(str, account[key])), 150) for key in ("sizes", "skipped_rows"))
    source = f"column {account['size_column']}" if account["size_column"] else "its name"
    said = [f"n = {sizes} from {source}", f"errors from column {account['error_column']}"]
    said += [f"standard errors from column {account['se_column']}"] * bool(account["se_column"])
    said += [f"set aside row {skipped}"] * bool(skipped)
    return f"Read {account['rows']:,} rows of {account['file']}: {'; '.join(said)}."


def execute(arguments: Namespace, output: Output) -> int:
    require(arguments.words, "A file to read", "is missing. Put files before --by, which takes several columns.")
    truth = coerce(arguments.truth, float | None, "--truth")
    quantile = coerce(arguments.quantile, float | None, "--quantile")
    tolerance = coerce(arguments.tolerance or TOLERANCE, float, "--tolerance")
    record = fit.record_for(arguments.rate, quantile, tolerance, arguments.expect, "--rate")
    paths = [Path(word) for word in arguments.words]
    groups, accounts = gather(
        paths, Request(**{field.name: getattr(arguments, field.name) for field in fields(Request)})
    )
    column, derived = accounts[0]["error_column"], arguments.loss or truth is not None
    require(not (accounts[0]["se_column"] and derived), "A column of standard errors", "excludes --loss and --truth.")

    label, fits, loss = paths[0].stem if len(paths) == 1 else column, [], ""
    for group in groups:
        name = " ".join(f"{key}={value}" for key, value in group.levels.items())
        key = f"Column {column} of {paths[0]}" + f", for {name}," * bool(name)
        group.table["loss"], loss = fit.losses(group.table["loss"], truth, arguments.loss, key, "--")
        if truth is None and "se" not in group.table:
            require(
                not may_hold_estimates(column, bool(arguments.error), group.table["n"], group.table["loss"]),
                key,
                "hardly changes with n, like raw estimates. Add --truth VALUE, or --truth 0 if it holds errors.",
            )
        fit.check_table(group.table, record, key)
        own = {"label": name or label, "loss": loss if derived else column, "paired": bool(arguments.paired)}
        fits.append((group.table, record | own | {"swept": group.levels}))
    use = f"The loss is the {loss} about {truth or 0:g}." if derived else "The values are losses as they stand."
    about = {"label": label, "command": output.command, "read": accounts, "read_as": [*map(_echo, accounts), use]}
    return conclude(output, *fit.store(fits, about, arguments.out))
