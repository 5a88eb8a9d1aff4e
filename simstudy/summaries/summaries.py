"""A table of replications as a table of measures, and one measure as the input of a verdict."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import bdtr, bdtrc

from simstudy.arrays import Array
from simstudy.errors import ParameterError, quote, require, require_between, suggest
from simstudy.summaries.cell_statistics import Statistic
from simstudy.summaries.estimated_curves import Curves
from simstudy.summaries.limit_law import Kolmogorov
from simstudy.summaries.measures import Measure, mean_of, standard_measures
from simstudy.summaries.own import OwnMeasure, own_measure
from simstudy.summaries.replications import Replications

PAIR = ("model", "estimator")
LEVEL = 0.95
CHANCE = 0.01  # how often a right coverage or size is marked; a table has dozens, so 5% would mark some in most
KOLMOGOROV = "kolmogorov"  # the name under which `Kolmogorov()` can be asked for

_VALUES = ("measure", "value", "se")
_QUANTILE = re.compile(r".+_q(0\.\d+|\d(?:\.\d+)?e-\d+)", re.DOTALL)
_SURE = 0.9995  # a share that is printed as 1.000
_SAME_AS = {"loss": ("mae", "mse"), "relative_loss": ("relative_mse",)}  # what a loss may repeat


class AbsentMeasure(ParameterError):
    """A measure was asked for whose inputs the replications lack."""


def summarise(
    losses: pd.DataFrame,
    indices: Sequence[str],
    *,
    parameters: Sequence[str] = (),
    measures: str | Sequence[str] | None = None,
    own: Mapping[str, OwnMeasure] | None = None,
    level: float = LEVEL,
    relative_to: object = None,
    quantiles: Sequence[float] = (),
    curves: Sequence[Curves] = (),
    groups: Sequence[str] = PAIR,
) -> pd.DataFrame:
    """The measures of each cell, with their Monte Carlo standard errors.

    Args:
        losses: A row per replication, with the `groups`, the `indices`, the `parameters` and a column per quantity.
        indices: The columns that place a row on the ladder.
        parameters: The columns of the parameters.
        measures: The names of those that are wanted; `own` and any failures are added. By default it is every
            measure whose inputs exist and that says something.
        own: Further measures by name, each a function of one cell's rows.
        level: The confidence level of intervals. Tests reject at 1 - level.
        relative_to: The estimator that the others are compared with, replication by replication.
        quantiles: The levels of the quantiles that are wanted of each estimate, loss and named quantity.
        curves: Stored curves, which add their integrated squared bias and variance.
        groups: The columns that name what was run.

    Returns:
        The columns `groups`, `indices`, `parameters`, measure, value and se. Its `attrs` has "indices" and
        "parameters"; "own", the measures that the user named; "warning", the text of the first one; "nominal", the
        nominal coverage and size; and "flagged", the labels of the rows further from those than chance explains.
    """
    require_between("level", level, 0, 1)
    for each in np.atleast_1d(quantiles).tolist():
        require_between("quantiles", each, 0, 1)
    require(own is None or isinstance(own, Mapping), "own", "must map each measure's name to a function.")
    keys = [*groups, *indices, *parameters]
    for name in keys:
        require(name not in _VALUES, f"The name {quote(name)}", "is that of a column of the table. Choose another.")
    about = {"indices": list(indices), "parameters": list(parameters)}
    if losses.empty:
        table = pd.DataFrame(columns=[*keys, *_VALUES])
        table.attrs = about
        return table

    rows = Replications(losses, groups, indices, parameters, level)
    asked = [measures] if isinstance(measures, str) else list(measures or ())
    require(asked or measures is None, "measures", "must name a measure.")
    reference = None if relative_to is None else _reference(rows, relative_to)
    known = _known(rows, asked, own or {}, curves, reference, quantiles)
    if asked:
        found = {name: _found(rows, known, name, "measures") for name in dict.fromkeys([*asked, *(own or ())])}
        if rows.failed.any():
            found["failed"] = _computed(known["failed"])
    else:
        found = {name: _computed(measure) for name, measure in known.items()}
        for name in own or ():
            require(found[name].count.any() or rows.empty.all(), "own", _no_value(name, known[name]))
        found = _informative(rows, known, found)

    table = _long(rows, known, found)
    table.attrs |= about | {
        "own": [name for name in found if name in known and known[name].is_own and found[name].count.any()],
        "nominal": {"coverage": level, "rejection": round(1 - level, 12)},
    }
    if "warning" in rows.texts and len(warnings := losses["warning"].dropna()):
        table.attrs["warning"] = str(warnings.iloc[0])
    return table


def _known(
    rows: Replications,
    asked: Sequence[str],
    own: Mapping[str, OwnMeasure],
    curves: Sequence[Curves],
    reference: Array | None = None,
    quantiles: Sequence[float] = (),
) -> dict[str, Measure]:
    """The standard measures and the user's own. A quantile or the Kolmogorov distance is added if it is `asked` for."""
    matches = filter(None, (_QUANTILE.fullmatch(str(name)) for name in asked))
    levels = dict.fromkeys([*np.atleast_1d(quantiles).tolist(), *(float(match[1]) for match in matches)])
    known = standard_measures(rows, curves, reference, [each for each in levels if 0 < each < 1])
    for name in own:
        require(isinstance(name, str) and name, "own", f"must name each measure by text, not {quote(name)}.")
        require(name not in known, "own", f"cannot name a measure {quote(name)}, as the table has one already.")

    added = {name: own_measure(rows, name, function) for name, function in own.items()}
    if KOLMOGOROV in asked and KOLMOGOROV not in known | added:
        added[KOLMOGOROV] = own_measure(rows, KOLMOGOROV, Kolmogorov())
    last = {name: known.pop(name) for name in ("seconds", "warned", "failed") if name in known}
    return known | added | last


def _computed(measure: Measure, for_verdict: bool = False) -> Statistic:
    """A measure in every cell. An empty cell divides by 0, which is no cause for a warning."""
    with np.errstate(all="ignore"):
        return (measure.for_verdict if for_verdict and measure.for_verdict else measure.compute)()


def _found(rows: Replications, known: dict[str, Measure], name: str, key: str, for_verdict: bool = False) -> Statistic:
    """The measure that was asked for under `key`. If every replication failed, any name gives NaN throughout."""
    if name in known:
        found = _computed(known[name], for_verdict)
        if found.count.any() or rows.empty.all():
            return found
        if known[name].is_own:
            raise AbsentMeasure(key, _no_value(name, known[name]))
    if rows.empty.all():
        return _computed(_undefined(rows, name))
    available = [each.name for each in known.values() if each.is_own or _computed(each).count.any()]
    raise AbsentMeasure(key, f"cannot be {quote(name)} for these results. {suggest(name, [*available, KOLMOGOROV])}")


def _undefined(rows: Replications, name: str) -> Measure:
    """A measure that no replication gives."""
    return mean_of(rows, name, lambda: np.full(len(rows.frame), np.nan))


def _no_value(name: str, measure: Measure) -> str:
    """Why a measure of the user's own is absent."""
    needs = " It needs estimates, their truth, and standard errors or a scale." if measure.for_verdict else ""
    return f"asks for {quote(name)}, which is NaN in every cell.{needs}"


def _informative(rows: Replications, known: dict[str, Measure], found: dict[str, Statistic]) -> dict[str, Statistic]:
    """The measures without those that say nothing."""

    def is_silent(name: str, statistic: Statistic) -> bool:
        values = statistic.value[statistic.count > 0]
        kind, bracket, component = name.partition("[")
        if kind == "rejection":  # with no test, it only says that every interval leaves out 0
            return f"p_value{bracket}{component}" not in rows.quantities and bool((values >= _SURE).all())
        if name == "warned":
            return not values.any()
        others = [other for other in _SAME_AS.get(name, ()) if other in found and not known[other].is_own]
        return any(np.allclose(values, found[other].value[statistic.count > 0], 1e-9, 0) for other in others)

    return {name: each for name, each in found.items() if known[name].is_own or not is_silent(name, each)}


def _long(rows: Replications, known: dict[str, Measure], found: dict[str, Statistic]) -> pd.DataFrame:
    """A row for each cell and each measure that it has the inputs for."""
    order = rows.cells.order
    place, measure = np.nonzero(np.column_stack([each.count > 0 for each in found.values()])[order])
    cell = order[place]
    columns = {name: _plain(values).take(cell) for name, values in rows.cells.keys.items()}
    columns["measure"] = np.array(list(found), object)[measure]
    columns["value"] = np.array([each.value for each in found.values()])[measure, cell]
    columns["se"] = np.array([each.se for each in found.values()])[measure, cell]
    marked = np.array([_beyond_chance(each, known.get(name)) for name, each in found.items()])[measure, cell]
    table = pd.DataFrame(columns, copy=False)
    table.attrs["flagged"] = np.flatnonzero(marked).tolist()
    return table


def _plain(column: pd.Series) -> pd.api.extensions.ExtensionArray:
    """A column's values, with categories written out."""
    is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
    return pd.Series(column.to_numpy()).array if is_categorical else column.array


def _beyond_chance(share: Statistic, measure: Measure | None) -> Array:
    """Whether each cell is off its nominal level: the exact binomial test, with CHANCE shared between its tails."""
    if measure is None or measure.nominal is None:
        return np.zeros(len(share.value), bool)
    events = np.round(np.nan_to_num(share.value) * share.count)
    tail = np.minimum(bdtr(events, share.count, measure.nominal), bdtrc(events - 1, share.count, measure.nominal))
    return (tail < CHANCE / 2) & measure.is_null


def _reference(rows: Replications, name: object) -> Array:
    """The row that each row is compared with."""
    keys = rows.cells.keys
    searched = ["estimator"] if "estimator" in rows.groups else rows.groups
    columns = [column for column in searched if (keys[column].astype(str) == str(name)).any()]
    known = [str(value) for column in searched for value in keys[column].unique()]
    require(columns, "relative_to", f"cannot be {quote(name)}. {suggest(name, known)}")
    require(len(columns) == 1, "relative_to", f"names a group in each of the columns {', '.join(columns)}.")
    return rows.counterparts(columns[0], name)


def flagged(measures: pd.DataFrame) -> Array:
    """Whether each row of `summarise`'s table, or of a selection from it, is off its nominal level."""
    return measures.index.isin(measures.attrs.get("flagged", ()))


def side_by_side(tables: Mapping[str, pd.DataFrame], column: str) -> pd.DataFrame:
    """Several of `summarise`'s tables as one, in which a new first `column` has each one's name."""
    frames = [table.assign(**{column: name}) for name, table in tables.items()]
    keys = dict.fromkeys(key for table in tables.values() for key in table.columns[:-3])
    whole = pd.concat(frames, ignore_index=True)[[column, *keys, *_VALUES]]
    whole.attrs = {key: value for frame in reversed(frames) for key, value in frame.attrs.items()}
    for key in ("indices", "parameters", "own"):
        whole.attrs[key] = list(dict.fromkeys(name for frame in frames for name in frame.attrs.get(key, ())))
    whole.attrs["flagged"] = np.flatnonzero(np.concatenate([flagged(frame) for frame in frames])).tolist()
    return whole


def judged(
    losses: pd.DataFrame,
    indices: Sequence[str],
    of: str | OwnMeasure,
    curves: Sequence[Curves] = (),
    level: float = LEVEL,
    parameters: Sequence[str] = (),
) -> dict[str, Array]:
    """One measure of one model and estimator, as the table that `assess` takes.

    A mean of values that are never negative comes as a row per replication, so that the verdict sees its tails.
    With parameters so does any mean, less its nominal level, so that the worst can be chosen on some replications and
    measured on others. Any other measure comes as a row per cell, with `se`, `replications` and `failed`. It is then
    the size of the measure, or for coverage and a test's size, the distance from the nominal level.

    Args:
        losses: The replications of one model and estimator.
        indices: The columns that place a row on the ladder.
        of: The measure's name, as in `summarise`'s table, or a function of one cell's rows.
        curves: The stored curves of that model and estimator.
        level: The confidence level of intervals.
        parameters: The columns of the parameters.
    """
    require_between("level", level, 0, 1)
    require(isinstance(of, str) or callable(of), "of", "must be a measure's name, or a function of one cell's rows.")
    require(len(losses), "of", "has no replications to judge.")
    rows = Replications(losses, [name for name in PAIR if name in losses], indices, parameters, level)
    name = of if isinstance(of, str) else judged_name(of)
    known = _known(rows, [of], {}, curves) if isinstance(of, str) else {name: own_measure(rows, name, of)}
    found = _found(rows, known, name, "of", for_verdict=True)
    measure = _undefined(rows, name) if rows.empty.all() else known[name]

    if of_rows := measure.terms or (measure.deviations if parameters else None):
        with np.errstate(all="ignore"):
            terms = of_rows()
        if parameters or not (terms < 0).any():
            texts = [text for text in ("error", "sampling") if text in rows.texts]
            kept = [key for key in (*rows.coordinates, "replication", *texts) if key in losses]
            return {key: rows.cells.arranged(_values(losses[key])) for key in kept} | {"loss": terms}

    if measure.nominal is not None:  # a share of 0 or 1 has no spread, but is no more exact than 1 in R
        found = replace(found, se=np.maximum(found.se, 1 / np.maximum(found.count, 1)))
    lacking = rows.cells.sizes - found.count  # a replication that lacks only other quantities has not failed here
    table = {key: rows.cells.keys[key].to_numpy() for key in rows.coordinates} | {
        "loss": np.abs(found.value - (measure.nominal or 0)),
        "se": found.se,
        "replications": rows.cells.sizes,
        "failed": np.minimum(rows.cells.count(rows.failed), lacking),
    }
    return {key: values[rows.cells.order] for key, values in table.items()}


def _values(column: pd.Series) -> Array:
    """A column as `assess` takes it: missing text is None."""
    return column.to_numpy() if pd.api.types.is_numeric_dtype(column) else column.to_numpy(object, na_value=None)


def judged_name(of: str | OwnMeasure) -> str:
    """What `judged` gives for a measure, in words for a sentence or an axis."""
    if isinstance(of, Kolmogorov) or of == KOLMOGOROV:
        return "Kolmogorov distance"
    if not isinstance(of, str):
        name = getattr(of, "__name__", "")
        return name.replace("_", " ") if name.isidentifier() else "measure"
    name, bracket, component = of.partition("[")
    words = {"bias": "size of the bias", "coverage": "coverage error", "rejection": "size error"}
    return words.get(name, name) + bracket + component


def off_nominal(table: Mapping[str, Array], level: float = LEVEL) -> dict[str, Array]:
    """For each coverage and each test with p-values: every row's outcome, 0 or 1, less the nominal level.

    The `table` holds one estimator's quantities, and no column of an index or of a parameter.
    """
    rows = Replications(pd.DataFrame(table, copy=False), (), (), (), level)
    found = {}
    with np.errstate(all="ignore"):
        for name, measure in standard_measures(rows).items():
            is_untested = name.startswith("rejection") and name.replace("rejection", "p_value", 1) not in table
            if measure.deviations and measure.nominal is not None and not is_untested:
                found[name] = measure.deviations()
    return {name: deviations for name, deviations in found.items() if not np.isnan(deviations).all()}
