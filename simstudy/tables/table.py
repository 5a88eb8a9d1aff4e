"""The measures of results that were simulated elsewhere, for `simstudy table FILE` and for `table`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from simstudy.arrays import Array
from simstudy.errors import ParameterError, require
from simstudy.summaries.cell_statistics import numbered
from simstudy.summaries.limit_law import Kolmogorov
from simstudy.summaries.measures import STANDARD
from simstudy.summaries.own import OwnMeasure
from simstudy.summaries.summaries import LEVEL, PAIR, summarise
from simstudy.tables import columns, names, numbers, pooling
from simstudy.tables.sheet import Sheet

_TEXTS = ("error", "warning", "sampling")  # of a stored run, which `summarise` reads as a run's own


@dataclass(frozen=True, kw_only=True)
class Tabulation:
    """What is asked of a table. `table` describes the other fields.

    Attributes:
        given: For each standard quantity that the user named, its column, formula or values.
        settings: What is passed on to `summarise`: level, relative_to, quantiles and measures.
        pool: Whether only `by` makes groups, and no other column is asked about.
        from_shell: Whether the table is a file, and messages spell a setting as an option of the command.
    """

    given: Mapping[str, Any]
    by: Sequence[str] = ()
    over: Sequence[str] = ()
    quantities: Sequence[str] = ()
    paired: str | None = None
    own: Mapping[str, OwnMeasure] | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    pool: bool = False
    from_shell: bool = False

    def key(self, name: str) -> str:
        """A setting's name as the user would type it."""
        return f"--{name.replace('_', '-')}" if self.from_shell else name


def table(
    frame: pd.DataFrame | Mapping[str, ArrayLike],
    truth: str | ArrayLike | None = None,
    estimate: str | None = None,
    se: str | None = None,
    by: str | Sequence[str] = (),
    *,
    over: str | Sequence[str] = (),
    low: str | None = None,
    high: str | None = None,
    p_value: str | None = None,
    df: str | ArrayLike | None = None,
    quantities: str | Sequence[str] = (),
    measures: str | Sequence[str] | None = None,
    own: Mapping[str, OwnMeasure] | None = None,
    level: float = LEVEL,
    relative_to: object = None,
    paired: str | None = None,
    quantiles: Sequence[float] = (),
) -> pd.DataFrame:
    """Bias, RMSE, coverage and the other measures of results that you already have, with their Monte Carlo errors.

    Each quantity is given as a column's name, or a formula in columns such as "sqrt(variance)". A column that is
    called truth, estimate, se, low, high, p_value, df, loss or seconds need not be named.

    Args:
        frame: A row per replication.
        truth: The true value: one number, one for each row, or a column.
        estimate: The estimates.
        se: Their standard errors.
        by: The columns that make groups. Those called model, estimator and n always do.
        over: The columns of parameters, which make groups within each size.
        low: The lower ends of the intervals. Without them, intervals come from `se`.
        high: Their upper ends.
        p_value: The p-values of a test. Without them, it is the test of 0 by the interval.
        df: The degrees of freedom of Student's law, for intervals from `se`. Without them the law is normal.
        quantities: Further columns, whose means are wanted.
        measures: The names of those that are wanted. By default it is all that the columns allow.
        own: Further measures by name. Each is a function of one group's rows, which have the frame's columns, and
            the quantities under their standard names. Its error is found by resampling them.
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
    require(own is None or isinstance(own, Mapping), "own", "must map each measure's name to a function.")
    given = {"truth": truth, "estimate": estimate, "se": se, "low": low, "high": high, "p_value": p_value, "df": df}
    asked = Tabulation(
        given={name: source for name, source in given.items() if source is not None},
        by=_listed(by),
        over=_listed(over),
        quantities=_listed(quantities),
        paired=paired,
        own=own,
        settings={"level": level, "relative_to": relative_to, "quantiles": quantiles, "measures": measures},
    )
    return tabulate(Sheet.of("The frame", frame), asked)


def tabulate(sheet: Sheet, asked: Tabulation) -> pd.DataFrame:
    """The measures of each group of a sheet's rows."""
    compares = asked.settings.get("relative_to") is not None
    require(compares or not asked.paired, asked.key("paired"), f"needs {asked.key('relative_to')}.")
    by = [sheet.find(name, asked.key("by")) for name in asked.by]
    over = [sheet.find(name, asked.key("over")) for name in asked.over]
    sources = _sources(sheet, asked, [*by, *over])
    quantities = _quantities(sheet, asked, sources)
    used = {
        column
        for name, source in sources.items()
        if isinstance(source, str) and columns.constant(source) is None
        for column in columns.used_by(sheet, source, asked.key(name)).values()
    }
    keys = list(dict.fromkeys([*by, *([] if asked.pool else _implied_keys(sheet, used)), *over]))
    for name in keys:
        is_free = name not in quantities or name == sources[name] == "truth"
        require(is_free, asked.key("by"), f"cannot name {name}, which is the name of a quantity.")

    key_columns = {name: _key_column(sheet, name, asked.from_shell) for name in keys}
    losses = pd.DataFrame(quantities | key_columns, index=pd.RangeIndex(len(sheet.frame)), copy=False)
    if sheet.is_stored_run:
        losses = losses.assign(**{name: sheet.frame[name].array for name in _TEXTS if name in sheet.frame})
    cells = numbered(losses, keys)
    others = [name for name in sheet.frame if name not in losses]
    if asked.from_shell and not asked.pool:
        unused = [name for name in others if name not in used]
        if "df" in sources and "df" not in asked.given and not sheet.is_stored_run:
            sheet.remark(f"Student's intervals from column {sources['df']}")
            unused.append(sources["df"])  # it may yet be a setting
        pooling.refuse_mixtures(sheet, unused, cells, cells, asked.paired)
    if compares:
        losses["replication"] = _replications(sheet, asked, keys, cells)
    if asked.own:  # as objects, the other columns reach the user's functions without becoming quantities
        passed = [name for name in others if name not in (*losses, *_TEXTS)]
        losses = losses.assign(**{name: pd.Series(sheet.frame[name].array, dtype=object) for name in passed})

    indices = [name for name in keys if names.is_size(name) and name not in over]
    groups = [name for name in keys if name not in (*indices, *over)]
    own = {name: _on_numbers(function) for name, function in (asked.own or {}).items()}
    try:
        return summarise(losses, indices, parameters=over, groups=groups, own=own, **asked.settings)
    except ParameterError as error:
        raise ParameterError(asked.key(error.key) if error.key.isidentifier() else error.key, error.problem) from None


def _listed(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(map(str, given))


def _on_numbers(function: OwnMeasure) -> OwnMeasure:
    """A measure of the user's own, which gets as numbers again the columns that were passed as objects."""
    if isinstance(function, Kolmogorov) or not callable(function):
        return function
    return lambda rows: function(rows.infer_objects())


def _sources(sheet: Sheet, asked: Tabulation, keys: Sequence[str]) -> dict[str, Any]:
    """Where each quantity comes from. A column with a quantity's own name need not be named."""
    sources = dict(asked.given)
    named = {source for source in sources.values() if isinstance(source, str)}
    for quantity in (*STANDARD, "df", "loss", "seconds"):
        found = [name for name in sheet.matching(quantity) if name not in named]
        if quantity not in sources and len(found) == 1 and (found[0] not in keys or quantity == "truth"):
            sources[quantity] = found[0]
    if "se" not in sources and "df" not in asked.given:  # it may be a setting, such as that of the noise
        sources.pop("df", None)
    for name in asked.quantities:
        require(name not in asked.given, asked.key("quantities"), f"cannot name {name} beside {asked.key(name)}.")
        sources[name] = sheet.find(name, asked.key("quantities"))
    if sheet.is_stored_run:
        stored = sheet.frame.loc[:, "replication":].select_dtypes("number").columns.drop("replication")
        sources = {name: name for name in stored} | sources
    require(
        set(sources) - {"truth", "se", "df", "seconds"},
        sheet.source,
        f"does not say which column holds the estimates. Name it with {asked.key('estimate')}, "
        f"or name other quantities with {asked.key('quantities')} ({sheet.listing}).",
    )
    require(("low" in sources) == ("high" in sources), asked.key("low"), f"and {asked.key('high')} go together.")
    has_use = any(name.startswith(("estimate", "low", "p_value")) for name in sources)
    require(has_use or "truth" not in asked.given, asked.key("truth"), f"needs {asked.key('estimate')}.")
    return sources


def _quantities(sheet: Sheet, asked: Tabulation, sources: Mapping[str, Any]) -> dict[str, Array | float]:
    """The values of each quantity, checked."""
    found = {name: _values(sheet, name, source, asked.key(name)) for name, source in sources.items()}
    for name in ("se", "p_value"):
        require(not np.any(found.get(name, 0) < 0), asked.key(name), "must not be negative.")
    require(not np.any(found.get("df", 1) <= 0), asked.key("df"), "must be positive.")
    require(not np.any(found.get("p_value", 0) > 1), asked.key("p_value"), "must not exceed 1.")
    require(not np.any(found.get("low", 0) > found.get("high", 0)), asked.key("low"), "exceeds its high.")
    return found


def _values(sheet: Sheet, quantity: str, given: Any, key: str) -> Array | float:
    if isinstance(given, str):
        number = columns.constant(given) if quantity in ("truth", "df") else None
        return columns.computed(sheet, given, key) if number is None else number
    try:
        values: Array = np.ma.filled(np.ma.asarray(given, float), np.nan)
    except (TypeError, ValueError):
        raise ParameterError(key, "must name a column, or hold numbers.") from None
    require(values.shape in ((), (len(sheet.frame),)), key, "must be one number, or have one for each row.")
    return values if values.ndim else float(values)


def _implied_keys(sheet: Sheet, used: set[str]) -> list[str]:
    """The columns that plainly name a model, an estimator or a sample size; in a stored run, all its keys."""
    header = [name for name in sheet.frame if name not in used]
    if sheet.is_stored_run:
        return header[: header.index("replication")]
    sizes = [name for name in header if names.is_size(name) and name.lower() != "size"]  # that may be a test's size
    whole = [name for name in sizes if (numbers.settings(sheet, name) % 1 == 0).all()]
    return [*(name for name in PAIR if name in header), *whole]


def _key_column(sheet: Sheet, name: str, from_file: bool) -> Any:
    """A column that makes groups. Text that spells settings becomes numbers, so that they sort and print as such."""
    cells = sheet.frame[name]
    if not names.is_size(name) and (numbers.is_typed(cells) or not from_file):
        return cells.array
    if not names.is_size(name):
        labels = numbers.labels(sheet, name)
        spelt = pd.to_numeric(labels.categories.drop("").str.replace(",", "."), errors="coerce")
        if spelt.hasnans or not spelt.is_unique or "" in labels:  # as with the versions 1.1 and 1.10
            return labels
    values = numbers.settings(sheet, name)
    if np.isnan(values).any():
        return numbers.labels(sheet, name)
    return values.astype(np.int64) if (values % 1 == 0).all() and values.max() < 2**63 else values


def _replications(sheet: Sheet, asked: Tabulation, keys: Sequence[str], cells: Array) -> Array:
    """What pairs the rows of a comparison: a column that names the replications, or else their order."""
    key = asked.key("paired")
    named = [name for name in sheet.frame if names.is_replication(name) and name not in keys]
    column = sheet.find(asked.paired, key) if asked.paired else next(iter(named), None)
    if column is None:
        counts = pd.Series(cells).value_counts()
        require(counts.nunique() == 1, key, "must name the replications' column, as the groups differ in length.")
        return pd.Series(cells).groupby(cells).cumcount().to_numpy()
    problem = f"must name a column that tells the rows of a group apart, which {column} does not."
    require(not pooling.repeats(cells, sheet.frame[[column]]), key, problem)
    return pd.factorize(sheet.frame[column], use_na_sentinel=False)[0]
