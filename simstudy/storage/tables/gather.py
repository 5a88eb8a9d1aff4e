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
from simstudy.storage.tables import columns, numbers, sheet
from simstudy.storage.tables.sheet import Sheet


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


def _sizes(page: Sheet, request: Request) -> tuple[str | None, Array]:
    """The column of sizes, if there is one, and each row's size."""
    if request.n_from_name:
        return None, np.full(len(page.frame), _size_from_name(page.path, request.n_from_name))
    column = columns.find(page, request.n, "--n") if request.n else columns.size_column(page)
    return column, numbers.sizes(page, column)


def _error_column(page: Sheet, request: Request, taken: list[str | None], n: Array) -> str:
    if request.error:
        return columns.find(page, request.error, "--error")
    try:
        return columns.error_column(page, taken)
    except InputError as error:
        if request.n_from_name or np.ptp(n):
            raise
        raise InputError(f"{error} It also has only one sample size, n = {int(n[0]):,}.") from None


def _se_column(page: Sheet, request: Request, by: list[str], n: Array) -> str | None:
    """A column with a usual name is taken unasked, where there is one row per size."""
    if request.se:
        return columns.find(page, request.se, "--se")
    named = columns.named(page, columns.SE_NAMES)
    usable = len(named) == 1 and not request.n_from_name
    return named[0] if usable and not page.frame[by].assign(**{" n": n}).duplicated().any() else None


def _read(path: Path, request: Request) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, Any]]:
    """One file's numbers, its other columns, and the account of it."""
    asked = [name.lower() for name in (request.n, request.error) if name]
    page = sheet.read(path, [*asked, *columns.SIZE_NAMES, *columns.ERROR_NAMES], request.sheet)
    require(len(page.frame), str(path), "holds no rows of numbers.")
    _filtered(page, request.where)
    by, (size, n) = [columns.find(page, name, "--by") for name in request.by], _sizes(page, request)
    se, paired = _se_column(page, request, by, n), request.paired and columns.find(page, request.paired, "--paired")
    error = _error_column(page, request, [size, se, paired, *by], n)
    require(error != size, "--error", "names the column of sample sizes.")

    read = {"n": n, "loss": numbers.values(page, error)} | ({"se": numbers.values(page, se)} if se else {})
    labels = {f"by {name}": column for name, column in zip(request.by, by)} | (
        {"replication": paired} if paired else {}
    )
    read |= {key: page.frame[column].astype("str").fillna("").to_numpy() for key, column in labels.items()}
    unused = ~page.frame.columns.isin([size, error, se, paired, *by]) & ~page.frame.columns.duplicated()
    account = {"file": str(path), "rows": len(n), "sizes": np.unique(n).astype(int).tolist()}
    account |= {"size_column": size, "error_column": error, "se_column": se, "skipped_rows": page.skipped}
    return pd.DataFrame(read), page.frame.loc[:, unused], account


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
        if repeated and not request.pool and (name := columns.factor(rest.loc[rows.index], rows["n"].to_numpy())):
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
