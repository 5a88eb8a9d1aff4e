"""simstudy fit"""

from argparse import Namespace
from dataclasses import fields
from pathlib import Path
from typing import Any

from simstudy.cli.output import Output
from simstudy.cli.showing import conclude
from simstudy.config.coerce import coerce
from simstudy.errors import require, shorten
from simstudy.rates.verdict import TOLERANCE
from simstudy.runs import fit
from simstudy.tables.gather import Request, gather


def _echo(account: dict[str, Any]) -> str:
    sizes, skipped = (shorten(", ".join(map(str, account[key])), 150) for key in ("sizes", "skipped_rows"))
    source = f"column {account['size_column']}" if account["size_column"] else "its name"
    said = [f"n = {sizes} from {source}", f"errors from column {account['error_column']}"]
    said += [f"standard errors from column {account['se_column']}"] * bool(account["se_column"])
    said += [f"set aside row {skipped}"] * bool(skipped)
    return f"Read {account['rows']:,} rows of {account['file']}: {'; '.join(said)}."


def execute(arguments: Namespace, output: Output) -> int:
    require(arguments.words, "A file to read", "is missing. Put files before --by, which takes several columns.")
    truth, quantile, tolerance = (
        coerce(getattr(arguments, key), float | None, f"--{key}") for key in ("truth", "quantile", "tolerance")
    )
    record = fit.record_for(
        arguments.rate, quantile, TOLERANCE if tolerance is None else tolerance, arguments.expect, "--rate"
    )
    paths = [Path(word) for word in arguments.words]
    groups, accounts = gather(
        paths, Request(**{field.name: getattr(arguments, field.name) for field in fields(Request)})
    )
    column, studies, loss = accounts[0]["error_column"], [], "error"
    require(
        not accounts[0]["se_column"] or not (arguments.loss or truth is not None),
        "--se",
        "belongs to a summarised loss, so it excludes --loss and --truth.",
    )
    whole = {"kind": "fit", "label": paths[0].stem if len(paths) == 1 else column, "command": output.command}
    for group in groups:
        values, loss = fit.losses(group.table["loss"], truth, arguments.loss, f"Column {column} of {paths[0]}", "--")
        label, table = (
            " ".join(f"{key}={value}" for key, value in group.levels.items()) or whole["label"],
            group.table | {"loss": values},
        )
        fit.check_table(table, record, f"Column {column}" + f" for {label}" * bool(group.levels))
        own = {"label": label, "loss": column if loss == "error" else loss, "paired": bool(arguments.paired)}
        studies.append((table, record | own, whole | {"label": label, "swept": group.levels}))
    use = (
        "The values are losses as they stand."
        if loss == "error"
        else f"The loss is the {loss}" + f" about the truth {truth or 0:g}" * (truth is not None) + "."
    )
    return conclude(
        output, *fit.store(studies, whole | {"read": accounts, "read_as": [*map(_echo, accounts), use]}, arguments.out)
    )
