"""Which column holds the size, which the error, and which would mix different studies."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from simstudy.arrays import Array
from simstudy.errors import InputError, quote, require, shorten, suggest
from simstudy.storage.tables import numbers
from simstudy.storage.tables.sheet import Sheet

SIZE_NAMES = ("n", "t", "size", "sample_size", "sample size", "samplesize", "sample.size", "nobs", "n_obs", "n_samples")
ERROR_NAMES = ("error", "err", "loss", "risk", "mse", "rmse", "mise", "ise", "mae", "sup_error", "estimate")
SE_NAMES = ("se", "stderr", "std_error", "risk_se", "mcse")
_LIKE_AN_ERROR = re.compile(r"err|loss|risk|[mi]se|mae|dist|bias", re.IGNORECASE)
_LIKE_AN_ESTIMATE = re.compile(r"hat|\best|coef", re.IGNORECASE)
_BOOKKEEPING = re.compile(
    r"\(?unnamed.*|[ir]|(rep|sim|iter|run|trial|seed|index|row|id|draw)(lication|licate|ulation|ation)?s?"
    r"([ _.]?(id|no|num))?"
)


def find(sheet: Sheet, name: str, option: str) -> str:
    """The column of that name; letter case matters only where two columns differ by it."""
    columns = list(sheet.frame.columns)
    matches = [column for column in columns if column == name] or [
        column for column in columns if column.lower() == name.strip().lower()
    ]
    if len(matches) != 1:
        problem = (
            f"several columns called {quote(name)}."
            if matches
            else f"no column {quote(name)}. {suggest(name, columns)}"
        )
        raise InputError(f"{option}: {sheet.path} has {problem}")
    return str(matches[0])


def _only(sheet: Sheet, candidates: list[str], what: str, option: str) -> str:
    listed = shorten(", ".join(candidates or sheet.frame.columns), 200)
    require(
        len(candidates) == 1,
        str(sheet.path),
        f"does not say which column holds {what}. Name it with {option} (columns: {listed}).",
    )
    return find(sheet, candidates[0], option)


def named(sheet: Sheet, names: Collection[str]) -> list[str]:
    return [column for column in sheet.frame.columns if column.lower() in names]


def size_column(sheet: Sheet) -> str:
    head = sheet.frame.head(50).astype("str")
    labelled = [name for name, cells in head.items() if cells.str.fullmatch(r"[nNT]\s*=\s*\d.*").all()]
    unnamed = ["1"] if list(head.columns) == ["1", "2"] else []
    return _only(sheet, named(sheet, SIZE_NAMES) or labelled or unnamed, "the sample size", "--n or --n-from-name")


def error_column(sheet: Sheet, taken: Collection[str | None]) -> str:
    free = [
        name
        for name, cells in sheet.frame.items()
        if name not in taken and not _BOOKKEEPING.fullmatch(name.lower()) and numbers.is_numeric(cells)
    ]
    return _only(
        sheet, [name for name in named(sheet, ERROR_NAMES) if name not in taken] or free, "the error", "--error"
    )


def may_hold_estimates(name: str, chosen: bool, n: Array, values: Array) -> bool:
    """Whether the values stay put as n grows, and neither their name nor the user's choice says they are errors."""
    if _LIKE_AN_ERROR.search(name) or (chosen and not _LIKE_AN_ESTIMATE.search(name)):
        return False
    typical = pd.Series(values).groupby(n).median().dropna()
    return len(typical) > 1 and typical.iloc[0] / 1.5 < typical.iloc[-1] < typical.iloc[0] * 1.5


def factor(frame: pd.DataFrame, n: Array) -> str | None:
    """A column that splits every size into the same few balanced groups, and does not just number the rows."""
    for name, cells in frame.items():
        if _BOOKKEEPING.fullmatch(name.lower()) or cells.iloc[:5000].nunique() > 50:
            continue
        counts = pd.crosstab(n, cells.to_numpy())
        if counts.shape[1] < 2 or counts.shape[1] > 50 or not len(counts := counts[(counts > 0).sum(axis=1) > 1]):
            continue
        seen = counts.to_numpy()
        balanced = np.sort(seen, axis=1)[:, -2] * 3 >= seen.max(axis=1)
        recurring = (seen > 0).sum(axis=0).min() >= max(2, len(seen) / 2) and balanced.all()
        levels = sorted(pd.to_numeric(counts.columns, errors="coerce"))
        counting = levels[0] in (0, 1) and (np.diff(levels) == 1).all()
        numbering = counting and seen.max() == 1 and len(levels) > 4
        if recurring and not numbering:
            return str(name)
    return None
