"""Rows of one size count as replications of one study. These checks stop where the table suggests otherwise."""

import re
import shlex
from collections.abc import Sequence

import numpy as np
import pandas as pd

from simstudy.arrays import Array
from simstudy.errors import InputError, quote, shorten
from simstudy.summaries.cell_statistics import numbered
from simstudy.tables import names, numbers
from simstudy.tables.sheet import BLOCK, Sheet

FILE = "file"  # a column that is added where several files are read
_MOST_LEVELS = 50  # of a numeric setting
_SAMPLE = 5000  # rows that show whether a column has more
_FEWEST_REPLICATIONS = 5  # fewer rows of a size, with nothing that numbers them, are more likely settings
_SUMMARY = re.compile(r"\W*(grand |sub)?(total|sum|mean|average|avg|median|sd|std|min|max|all|overall)s?\W*", re.I)
_POOL = "or --pool if they are replications of one study."


def refuse_summary_rows(sheet: Sheet, unused: Sequence[str]) -> None:
    """A Total or Mean row, whose label stands among the numbers of another column."""
    for column in unused:
        cells = sheet.frame[column]
        if not pd.api.types.is_numeric_dtype(cells) and numbers.is_numeric(cells):
            found = cells.astype("str").str.fullmatch(_SUMMARY.pattern, case=False).fillna(False).to_numpy(bool)
            _refuse_summary(sheet, column, found)


def refuse_total_groups(sheet: Sheet, columns: Sequence[str]) -> None:
    """A group called Total. One called Mean or Median is let pass, as it is more often an estimator."""
    for column in columns:
        labels = numbers.labels(sheet, column)
        totals = [label for label in labels.categories if names.simple(label) in ("total", "grand_total", "sum")]
        _refuse_summary(sheet, column, labels.isin(totals))


def _refuse_summary(sheet: Sheet, column: str, found: Array) -> None:
    condition = shlex.quote(f"{column}!={sheet.frame[column].iloc[np.argmax(found)]}")
    numbers.stop(sheet, column, found, f"looks like a summary of other rows. Leave it out: --where {condition}")


def _counts(cells: Array, levels: Array) -> pd.DataFrame:
    """How many rows have each level in each cell."""
    width = int(levels.max()) + 1
    pairs, counts = np.unique(cells.astype(np.int64) * width + levels, return_counts=True)
    return pd.DataFrame({"cell": pairs // width, "level": pairs % width, "rows": counts})


def _names_methods(labels: Array, series: Array, cells: Array) -> bool:
    """Whether a column of text varies within a series, with labels that recur: at several sizes, or many times."""
    levels = pd.factorize(labels)[0]
    varies = _counts(series, levels)["cell"].duplicated().any()
    counts = _counts(cells, levels)
    return bool(varies and (counts["level"].duplicated().any() or counts["rows"].min() > 1))


def is_numbering(distinct: pd.Series) -> bool:
    """Whether these values count up from 0 or 1, far enough to be the numbers of replications."""
    ordered = np.sort(pd.to_numeric(distinct, errors="coerce"))
    return bool(len(ordered) >= _FEWEST_REPLICATIONS and ordered[0] in (0, 1) and (np.diff(ordered) == 1).all())


def _is_setting(values: pd.Series, cells: Array) -> bool:
    """Whether a numeric column splits sizes into a few balanced groups, and does not just number their rows."""
    if values.iloc[:_SAMPLE].nunique() > _MOST_LEVELS:
        return False
    levels, distinct = pd.factorize(values, use_na_sentinel=False)
    if len(distinct) < 2:
        return False
    counts = _counts(cells, levels)
    counts = counts[counts["cell"].duplicated(keep=False)]
    if counts.empty:
        return False
    rows = counts.groupby("cell")["rows"]
    if counts["rows"].min() > 1 and (rows.min() == rows.max()).all():
        return True
    balanced = ((3 * counts["rows"] >= rows.transform("max")).groupby(counts["cell"]).sum() > 1).all()
    recurring = counts["level"].value_counts().min() >= max(2, rows.ngroups / 2)
    numbering = counts["rows"].max() == 1 and is_numbering(pd.Series(distinct))
    return bool(balanced and recurring and len(distinct) <= _MOST_LEVELS and not numbering)


def _splits(cells_of_column: pd.Series, series: Array, cells: Array) -> bool:
    name = str(cells_of_column.name)
    if name in (FILE, BLOCK) or names.is_bookkeeping(name) or names.is_remark(name):
        return False
    if numbers.is_numeric(cells_of_column):
        return _is_setting(cells_of_column, cells)
    return _names_methods(cells_of_column.astype("str"), series, cells)


def repeats(cells: Array, identifiers: pd.DataFrame) -> bool:
    """Whether two rows of one cell have the same identifiers. Numbers that only rise within a cell cannot."""
    first = identifiers.iloc[:, 0].to_numpy()
    in_order = first.dtype.kind in "if" and (cells[1:] >= cells[:-1]).all()
    if in_order and ((first[1:] > first[:-1]) | (cells[1:] != cells[:-1])).all():
        return False
    places = identifiers.assign(**{" cell": cells})
    return bool((np.diff(np.sort(numbered(places, list(places)))) == 0).any())


def refuse_mixtures(source: str, unused: pd.DataFrame, series: Array, cells: Array) -> None:
    """Stop if rows that would be judged as one study seem to come from several.

    Args:
        source: What messages call the table.
        unused: The columns that have no role.
        series: A number for each row's group.
        cells: A number for each row's group and size.
    """
    if splitting := [name for name, column in unused.items() if _splits(column, series, cells)]:
        levels = shorten(", ".join(map(str, unused[splitting[0]].iloc[: 10**6].astype("str").unique()[:5])))
        raise InputError(
            f"{source}: column {quote(splitting[0])} splits the rows into groups ({levels}). "
            f"Add --by {shlex.join(splitting)}, {_POOL}"
        )
    most = int(pd.Series(cells, copy=False).value_counts(sort=False).max())
    if most == 1:
        return

    varying = [name for name in unused if names.is_replication(name) and (unused[name] != unused[name].iloc[0]).any()]
    if varying and not repeats(cells, unused[varying]):
        return
    for part in (FILE, BLOCK):
        if part in unused and _counts(cells, pd.factorize(unused[part])[0])["cell"].duplicated().any():
            raise InputError(
                f"{source}: one size has rows in several {part}s. Add --by {part} to keep them apart, {_POOL}"
            )
    if varying:
        problem = f"one size has the same {varying[0]} twice, so the rows come from several studies"
        raise InputError(f"{source}: {problem}. Separate them with --by, or add --pool to count every row.")
    if most < _FEWEST_REPLICATIONS:
        problem = f"a size has up to {most} rows, which is few for replications"
        raise InputError(f"{source}: {problem}. Separate them with --by or --where, {_POOL}")
