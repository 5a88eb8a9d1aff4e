"""Rows of one size count as replications of one study. These checks ask where the table suggests otherwise."""

import shlex
from collections.abc import Sequence

import numpy as np
import pandas as pd

from simstudy.arrays import Array
from simstudy.errors import InputError, quote, shorten
from simstudy.tables import names, numbers
from simstudy.tables.sheet import BLOCK, FILE, ROW, Sheet

_MOST_LEVELS = 50  # of a numeric setting
_FEWEST_REPLICATIONS = 5  # fewer rows of a size, with nothing that numbers them, are more likely settings
_TOTAL = r"(?i)\W*(grand |sub)?(total|sum)s?\W*"
_SUMMARY = rf"{_TOTAL}|\W*(mean|average|avg|median|sd|std|min|max|all|overall)s?\W*"
_POOL = "or --pool if they are replications of one study."


def refuse_totals(sheet: Sheet, columns: Sequence[str]) -> None:
    """Ask about a row that sums up others. Mean or Median marks one only among numbers: it may name an estimator."""
    for column in columns:
        cells = sheet.frame[column]
        if not numbers.is_typed(cells):
            found = cells.astype("str").str.fullmatch(_SUMMARY if numbers.is_numeric(cells) else _TOTAL, na=False)
            condition = shlex.quote(f"{column}!={cells.iloc[np.argmax(found)]}")
            sheet.refuse(column, found, f"looks like a summary of other rows. Leave it out: --where {condition}")


def is_numbering(cells: pd.Series) -> bool:
    """Whether a column's values count up from 0 or 1, far enough to be the numbers of replications."""
    ordered = np.sort(pd.to_numeric(cells.unique(), errors="coerce"))
    return bool(len(ordered) >= _FEWEST_REPLICATIONS and ordered[0] in (0, 1) and (np.diff(ordered) == 1).all())


def refuse_mixtures(sheet: Sheet, unused: Sequence[str], series: Array, cells: Array, paired: str | None) -> None:
    """Ask if rows that would be taken for one study seem to come from several.

    Args:
        sheet: The table.
        unused: The columns that have no part.
        series: A number for each row's group.
        cells: A number for each row's group and size.
        paired: The column that the user said names the replications.
    """
    frame = sheet.frame
    refuse_totals(sheet, unused)
    if splitting := [name for name in unused if _splits(frame[name], series, cells)]:
        levels = shorten(", ".join(numbers.labels(sheet, splitting[0]).unique()[:5]))
        over = " (or --over, for a parameter)" if numbers.is_numeric(frame[splitting[0]]) else ""
        raise InputError(
            f"{sheet.source}: column {quote(splitting[0])} splits the rows into groups ({levels}). "
            f"Add --by {shlex.join(splitting)}{over}, {_POOL}"
        )
    rows = np.unique(cells, return_counts=True)[1]
    if rows.max() == 1:
        return

    named = [name for name in frame if name == paired != ROW or (name in unused and names.is_replication(name))]
    identifiers = [name for name in named if _varies(frame[name], cells)]
    if identifiers and not repeats(cells, frame[identifiers]):
        return
    for part in (FILE, BLOCK):
        if part in unused and _varies(frame[part], cells):
            problem = f"one size has rows in several {part}s"
            raise InputError(f"{sheet.source}: {problem}. Add --by {part} to keep them apart, {_POOL}")
    if identifiers:
        problem = f"one size has the same {identifiers[0]} twice, so the rows come from several studies"
        raise InputError(f"{sheet.source}: {problem}. Separate them with --by, or add --pool to count every row.")
    if np.median(rows) < _FEWEST_REPLICATIONS:
        problem = f"a size has {rows[rows > 1].min()} rows, which is few for replications"
        raise InputError(f"{sheet.source}: {problem}. Separate them with --by or --where, {_POOL}")


def repeats(cells: Array, identifiers: pd.DataFrame) -> bool:
    """Whether two rows of one cell have the same identifiers."""
    return bool(identifiers.assign(**{" cell": cells}).duplicated().any())


def _levels(column: pd.Series) -> pd.Series:
    """A number for each cell's value. Cells that are not numbers are compared as text, since they may hold lists."""
    return pd.Series(
        pd.factorize(column if numbers.is_typed(column) else column.astype("str"), use_na_sentinel=False)[0]
    )


def _varies(column: pd.Series, cells: Array) -> bool:
    """Whether a column has several values within some cell."""
    return bool(_levels(column).groupby(cells).nunique().max() > 1)


def _splits(column: pd.Series, series: Array, cells: Array) -> bool:
    """Whether a column looks like a method or a setting that changes within a series.

    Its values recur. Numbers may be results that do so by chance, such as counts of iterations: they must also be
    few, and divide each size into parts of like length.
    """
    name = str(column.name)
    if name in (FILE, BLOCK) or names.is_bookkeeping(name) or names.is_remark(name):
        return False
    levels = _levels(column)
    count = levels.max() + 1
    if 2 * count > len(levels) or not _varies(column, series):
        return False
    if not numbers.is_numeric(column):
        return True
    if count > _MOST_LEVELS:
        return False
    parts = levels.groupby(cells).value_counts().groupby(level=0).agg(["size", "min", "max"])
    parts = parts[parts["size"] > 1]
    numbers_rows = (parts["max"] == 1).all() and is_numbering(column)
    return bool(len(parts) and (3 * parts["min"] >= parts["max"]).all() and not numbers_rows)
