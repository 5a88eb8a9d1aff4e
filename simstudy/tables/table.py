"""The table of measures for results that were simulated elsewhere. `simstudy table FILE` and `table` share it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from simstudy.arrays import Array
from simstudy.errors import ParameterError, require
from simstudy.summaries.cell_statistics import numbered
from simstudy.summaries.measures import STANDARD
from simstudy.summaries.summaries import LEVEL, PAIR, summarise
from simstudy.tables import columns, names, numbers, pooling
from simstudy.tables.sheet import Sheet

_OUTPUT = ("measure", "value", "replication", "loss", "seconds", "error", *STANDARD)


@dataclass(frozen=True, kw_only=True)
class Tabulation:
    """What is asked of a table. `table` describes the fields.

    Attributes:
        given: For each standard quantity that the user named, its column, formula or values.
        from_shell: Whether messages spell a setting as an option of the command.
    """

    given: Mapping[str, Any] = field(default_factory=dict)
    by: Sequence[str] = ()
    quantities: Sequence[str] = ()
    paired: str | None = None
    level: float = LEVEL
    relative_to: object = None
    quantiles: Sequence[float] = ()
    pool: bool = False
    from_shell: bool = False

    def key(self, name: str) -> str:
        return f"--{name.replace('_', '-')}" if self.from_shell else name


def _keys(sheet: Sheet, asked: Tabulation, used: set[str]) -> list[str]:
    """The columns that were asked for, and those that plainly name a model, an estimator or a sample size."""
    by = [sheet.find(name, asked.key("by")) for name in asked.by]
    header = list(sheet.frame)
    implied = [name for name in PAIR if name in header]
    if names.is_stored_run(header):
        implied += header[header.index("estimator") + 1 : header.index("replication")]
    for name in header:
        if names.is_size(name) and name.lower() != "size" and name not in used:
            sizes = pd.unique(numbers.settings(sheet, name))
            if (sizes % 1 == 0).all():
                implied.append(name)
    keys = list(dict.fromkeys([*by, *([] if asked.pool else implied)]))
    for name in keys:
        require(name not in _OUTPUT or name == "truth", asked.key("by"), f"cannot name a column called {name}.")
    return keys


def _key_column(sheet: Sheet, name: str, from_file: bool) -> Any:
    """A column that makes groups. Text that spells settings becomes numbers, so that they sort and print as such."""
    cells = sheet.frame[name]
    if numbers.is_typed(cells) or not from_file:
        is_whole = names.is_size(name) and pd.api.types.is_float_dtype(cells) and (cells % 1 == 0).all()
        return cells.to_numpy(np.int64) if is_whole and cells.max() < 2**63 else cells.array
    labels = numbers.labels(sheet, name)
    if not (names.is_size(name) or pd.to_numeric(labels.categories.to_series(), errors="coerce").notna().all()):
        return labels
    values = numbers.settings(sheet, name)
    if len(pd.unique(values)) < len(labels.categories) and not names.is_size(name):  # as with versions 1.1 and 1.10
        return labels
    return values.astype(np.int64) if (values % 1 == 0).all() and values.max() < 2**63 else values


def _values(sheet: Sheet, quantity: str, given: Any, key: str) -> Array | float:
    if isinstance(given, str):
        number = columns.constant(given) if quantity == "truth" else None
        return columns.computed(sheet, given, key) if number is None else number
    try:
        values: Array = np.ma.filled(np.ma.asarray(given, float), np.nan)
    except (TypeError, ValueError):
        raise ParameterError(key, "must name a column, or hold numbers.") from None
    require(values.shape in ((), (len(sheet.frame),)), key, "must be one number, or have one for each row.")
    return values if values.ndim else float(values)


def _sources(sheet: Sheet, asked: Tabulation) -> dict[str, Any]:
    """Where each quantity comes from. A column with a quantity's own name need not be named."""
    sources = dict(asked.given)
    named = {source for source in sources.values() if isinstance(source, str)}
    for quantity in (*STANDARD, "loss", "seconds"):
        found = [name for name in sheet.matching(quantity) if name not in named]
        if quantity not in sources and len(found) == 1:
            sources[quantity] = found[0]
    for name in asked.quantities:
        sources[name] = sheet.find(name, asked.key("quantities"))
    if names.is_stored_run(sheet.frame):
        stored = sheet.frame.loc[:, "replication":].select_dtypes("number").columns.drop("replication")
        sources = {name: name for name in stored} | sources
    require(
        set(sources) - {"truth", "se", "seconds"},
        sheet.source,
        f"does not say which column holds the estimates. Name it with {asked.key('estimate')}, "
        f"or name other quantities with {asked.key('quantities')} ({sheet.listing}).",
    )
    require(("low" in sources) == ("high" in sources), asked.key("low"), f"and {asked.key('high')} go together.")
    has_use = any(name.startswith(("estimate", "low", "p_value")) for name in sources)
    require(has_use or "truth" not in asked.given, asked.key("truth"), f"needs {asked.key('estimate')}.")
    return sources


def _replications(sheet: Sheet, asked: Tabulation, keys: Sequence[str], cells: Array) -> Array:
    """What pairs the rows of a comparison: a column that names the replications, or else their order."""
    key = asked.key("paired")
    named = [name for name in sheet.frame if names.is_replication(name) and name not in keys]
    column = sheet.find(asked.paired, key) if asked.paired else next(iter(named), None)
    if column is None:
        counts = pd.Series(cells).value_counts()
        require(counts.nunique() == 1, key, "must name the replications' column, as the groups differ in length.")
        return pd.Series(cells).groupby(cells).cumcount().to_numpy()
    labels = pd.factorize(sheet.frame[column], use_na_sentinel=False)[0]
    problem = f"must name a column that tells the rows of a group apart, which {column} does not."
    require(not pooling.repeats(cells, pd.DataFrame({column: labels})), key, problem)
    return labels


def tabulate(sheet: Sheet, asked: Tabulation) -> pd.DataFrame:
    """The measures of each group of a sheet's rows."""
    require(
        asked.relative_to is not None or not asked.paired, asked.key("paired"), f"needs {asked.key('relative_to')}."
    )
    sources = _sources(sheet, asked)
    quantities = {name: _values(sheet, name, source, asked.key(name)) for name, source in sources.items()}
    for name in ("se", "p_value"):
        require(not np.any(quantities.get(name, 0) < 0), asked.key(name), "must not be negative.")
    require(not np.any(quantities.get("p_value", 0) > 1), asked.key("p_value"), "must not exceed 1.")
    require(not np.any(quantities.get("low", 0) > quantities.get("high", 0)), asked.key("low"), "exceeds its high.")
    used = {
        column
        for name, source in sources.items()
        if isinstance(source, str) and columns.constant(source) is None
        for column in columns.used_by(sheet, source, asked.key(name)).values()
    }
    keys = _keys(sheet, asked, used)
    key_columns = {name: _key_column(sheet, name, asked.from_shell) for name in keys}
    losses = pd.DataFrame(quantities | key_columns, index=pd.RangeIndex(len(sheet.frame)), copy=False)
    if names.is_stored_run(sheet.frame):
        losses["error"] = sheet.frame["error"].where(sheet.frame["error"] != "").array
    if asked.from_shell and not asked.pool:
        unused = [name for name in sheet.frame if name not in (*used, *keys)]
        cells = numbered(losses, keys)
        pooling.refuse_mixtures(sheet, unused, cells, cells, asked.paired)
    if asked.relative_to is not None:
        losses["replication"] = _replications(sheet, asked, keys, numbered(losses, keys))

    indices = [name for name in keys if names.is_size(name)]
    try:
        return summarise(
            losses,
            indices,
            level=asked.level,
            relative_to=asked.relative_to,
            quantiles=asked.quantiles,
            groups=[name for name in keys if name not in indices],
        )
    except ParameterError as error:
        raise ParameterError(asked.key(error.key), error.problem) from None


def table(
    frame: pd.DataFrame | Mapping[str, ArrayLike],
    truth: str | ArrayLike | None = None,
    estimate: str | None = None,
    se: str | None = None,
    by: str | Sequence[str] = (),
    *,
    low: str | None = None,
    high: str | None = None,
    p_value: str | None = None,
    quantities: str | Sequence[str] = (),
    level: float = LEVEL,
    relative_to: object = None,
    paired: str | None = None,
    quantiles: Sequence[float] = (),
) -> pd.DataFrame:
    """Bias, RMSE, coverage and the other measures of results that you already have, with their Monte Carlo errors.

    Each quantity is given as a column's name, or a formula in columns such as "sqrt(variance)". A column that is
    called truth, estimate, se, low, high, p_value, loss or seconds need not be named.

    Args:
        frame: A row per replication.
        truth: The true value: one number, one for each row, or a column.
        estimate: The estimates.
        se: Their standard errors.
        by: The columns that make groups. Those called model, estimator and n always do.
        low: The lower ends of the intervals. Without them, intervals are normal ones from `se`.
        high: Their upper ends.
        p_value: The p-values of a test. Without them, it is the test of 0 by the interval.
        quantities: Further columns, whose means are wanted.
        level: The intervals' confidence level. Tests reject at 1 - level.
        relative_to: The group that the others' MSE is divided by: a value of one of the `by` columns.
        paired: The column that names the replications of that comparison. By default it is one called
            replication, rep or the like, or else the rows' order within each group.
        quantiles: The levels of the quantiles that are wanted of the estimates and of each quantity.

    Returns:
        A row per group and measure, with the groups' columns, measure, value and se.
    """
    try:
        frame = pd.DataFrame(frame, copy=False)
    except (TypeError, ValueError) as error:
        raise ParameterError("frame", f"must be a DataFrame, or a mapping of columns: {error}") from None
    require(len(frame), "frame", "has no rows.")
    given = {"truth": truth, "estimate": estimate, "se": se, "low": low, "high": high, "p_value": p_value}
    asked = Tabulation(
        given={name: source for name, source in given.items() if source is not None},
        by=[by] if isinstance(by, str) else list(map(str, by)),
        quantities=[quantities] if isinstance(quantities, str) else quantities,
        paired=paired,
        level=level,
        relative_to=relative_to,
        quantiles=quantiles,
    )
    return tabulate(Sheet.of("The frame", frame), asked)
