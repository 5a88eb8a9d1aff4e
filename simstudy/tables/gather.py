"""Several files as one table per group, with an account of what was read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simstudy import limits
from simstudy.arrays import Array
from simstudy.errors import InputError, quote, require, shorten
from simstudy.tables import columns, numbers, sheet
from simstudy.tables.sheet import Sheet


@dataclass(frozen=True)
class Request:
    """The options of `simstudy fit` that say what to read."""

    n: str | None = None
    n_from_name: str | None = None
    error: str | None = None
    se: str | None = None
    paired: str | None = None
    by: Sequence[str] = ()
    where: Sequence[str] = ()
    pool: bool = False
    sheet: str | None = None


@dataclass
class Group:
    levels: dict[str, str]
    table: dict[str, Array]  # n and loss, which is still as it was read; se or replication if given


def _size_from_name(path: Path, pattern: str) -> float:
    try:
        match = re.search(pattern, path.name) or re.search(pattern, path.as_posix())
    except re.error as error:
        raise InputError(f"--n-from-name is not a valid regular expression: {error}.") from None
    text = (match.group(1 if match.re.groups else 0) if match else None) or ""
    found = re.findall(r"\d+(?:e\+?\d+)?", text)
    require(
        len(found) == 1 and 2 <= float(found[0]) <= limits.SIZE,
        "--n-from-name",
        f"{quote(pattern)} finds no sample size in {path.name}. Put it in brackets, as in 'n_(\\d+)'.",
    )
    return float(found[0])


def _filtered(page: Sheet, conditions: Sequence[str]) -> None:
    for condition in conditions:
        name, equals, value = condition.partition("=")
        require(equals, "--where", f"must be COLUMN=VALUE, not {quote(condition)}.")
        cells = page.frame[columns.find(page, name, "--where")].astype("str")
        same = (cells == value) | (
            pd.to_numeric(cells.str.replace(",", "."), errors="coerce") == pd.to_numeric(value, errors="coerce")
        )
        require(
            same.any(),
            "--where",
            f"{quote(condition)} matches no row of {page.path}. It has: {shorten(', '.join(cells.unique()[:8]))}.",
        )
        page.frame = page.frame[same]


def _read(path: Path, request: Request) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, Any]]:
    """One file's numbers, its other columns, and the account of it."""
    asked = [name.lower() for name in (request.n, request.error) if name]
    page = sheet.read(path, [*asked, *columns.SIZE_NAMES, *columns.ERROR_NAMES], request.sheet)
    require(len(page.frame), str(path), "holds no rows of numbers.")
    _filtered(page, request.where)
    by = [columns.find(page, name, "--by") for name in request.by]
    size = (
        None
        if request.n_from_name
        else columns.find(page, request.n, "--n")
        if request.n
        else columns.size_column(page)
    )
    n = (
        numbers.sizes(page, size)
        if size
        else np.full(len(page.frame), _size_from_name(path, request.n_from_name or ""))
    )
    se, paired = (
        columns.find(page, name, option) if name else None
        for name, option in ((request.se, "--se"), (request.paired, "--paired"))
    )
    if (
        not se
        and len(guess := columns.named(page, columns.SE_NAMES)) == 1
        and not page.frame[by].assign(**{" n": n}).duplicated().any()
    ):
        se = guess[0] if size else None
    account = {
        "file": str(path),
        "rows": len(n),
        "size_column": size,
        "sizes": np.unique(n).astype(int).tolist(),
        "skipped_rows": page.skipped,
    }
    if request.error or size is None or np.ptp(n) or not account["rows"] > 1:
        error = (
            columns.find(page, request.error, "--error")
            if request.error
            else columns.error_column(page, [size, se, paired, *by])
        )
    else:
        error = _error_or_one_size(page, [size, se, paired, *by], n[0])
    require(error != size, "--error", "names the column of sample sizes.")
    read = {"n": n, "loss": numbers.values(page, error)} | ({"se": numbers.values(page, se)} if se else {})
    read |= {"replication": page.frame[paired].astype("str").to_numpy()} if paired else {}
    read |= {
        f"by {name}": page.frame[column].astype("str").fillna("").to_numpy() for name, column in zip(request.by, by)
    }
    others = page.frame.loc[
        :, ~page.frame.columns.isin([size, error, se, paired, *by]) & ~page.frame.columns.duplicated()
    ]
    return pd.DataFrame(read), others, account | {"error_column": error, "se_column": se}


def _error_or_one_size(page: Sheet, taken: list[str | None], n: float) -> str:
    """A file of one size is most often a dead end, which matters more than its columns' names."""
    try:
        return columns.error_column(page, taken)
    except InputError as error:
        raise InputError(f"{error} It also has only one sample size, n = {int(n):,}; a rate needs several.") from None


def gather(paths: Sequence[Path], request: Request) -> tuple[list[Group], list[dict[str, Any]]]:
    require(not (request.n and request.n_from_name), "--n", "and --n-from-name exclude each other.")
    require(
        len({path.resolve() for path in paths}) == len(paths),
        "A file",
        "is named twice, which would count its rows twice.",
    )
    frames, others, accounts = zip(*(_read(path, request) for path in paths))
    require(
        len({(each["error_column"].lower(), bool(each["se_column"])) for each in accounts}) == 1,
        "The files",
        "name their errors differently. Choose the column with --error.",
    )
    frame, rest = pd.concat(frames, ignore_index=True), pd.concat(others, ignore_index=True)
    keys = [f"by {name}" for name in request.by]
    parts = frame.groupby(keys, sort=False) if keys else [((), frame)]
    require(len(parts) <= limits.SWEEP_CELLS, "--by", f"gives more than {limits.SWEEP_CELLS} groups.")
    source, groups = str(paths[0]) if len(paths) == 1 else "The set of files", []
    sizes = frame["n"].unique()
    require(
        len(sizes) > 1,
        source,
        f"has only one sample size, n = {int(sizes[0]):,}, in {len(frame):,} rows. A rate needs several.",
    )
    require(
        len(sizes) <= 10 * limits.SIZES,
        source,
        f"gives {len(sizes):,} different sizes; the limit is {10 * limits.SIZES:,}. Is --n the right column?",
    )
    for levels, rows in parts:
        repeated = rows["n"].duplicated().any()
        if repeated and not request.pool and (name := columns.factor(rest.loc[rows.index], rows["n"].to_numpy(), ())):
            values = shorten(", ".join(rest[name].astype("str").fillna("").unique()[:5]))
            raise InputError(
                f"{source}: column {quote(name)} splits the rows into groups ({values}). "
                f"Add --by {name}, or --pool if they are replications of one study."
            )
        require(not (repeated and "se" in rows), "--se", "needs one row per size; add --by to separate the groups.")
        require("se" not in rows or not (rows["se"] < 0).any(), "--se", "holds a negative standard error.")
        require(
            "se" not in rows or not (rows["se"].isna() & rows["loss"].notna()).any(),
            "--se",
            "is missing at a size that has an error.",
        )
        require(
            "replication" not in rows or not rows.duplicated(["n", "replication"]).any(),
            "--paired",
            "repeats a value within one size.",
        )
        groups.append(
            Group(dict(zip(request.by, levels)), {name: rows[name].to_numpy() for name in rows if name not in keys})
        )
    return groups, list(accounts)
