"""A table of replications as a table of measures, and one measure as the input of a verdict."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import bdtr, bdtrc

from simstudy.arrays import Array
from simstudy.errors import quote, require, require_between, require_option, suggest
from simstudy.summaries.cell_statistics import Statistic
from simstudy.summaries.estimated_curves import Curves
from simstudy.summaries.measures import Measure, Replications

PAIR = ("model", "estimator")
LEVEL = 0.95
CHANCE = 0.01  # how often a right coverage or size is marked; a table has dozens, so 5% would mark some in most
_OF_CURVES = ("integrated_squared_bias", "integrated_variance")
_QUANTILE = re.compile(r".+_q(0\.\d+)")


def summarise(
    losses: pd.DataFrame,
    indices: Sequence[str],
    *,
    level: float = LEVEL,
    relative_to: object = None,
    quantiles: Sequence[float] = (),
    curves: Sequence[Curves] = (),
    groups: Sequence[str] = PAIR,
) -> pd.DataFrame:
    """Each measure whose inputs exist, with its Monte Carlo standard error.

    Args:
        losses: A row per replication, with the `groups`, the `indices` and a column per quantity.
        indices: The columns that place a row on the ladder.
        level: The confidence level of intervals. Tests reject at 1 - level.
        relative_to: The estimator that the others are compared with, replication by replication.
        quantiles: The levels of the quantiles that are wanted of each estimate, loss and named quantity.
        curves: Stored curves, which add their integrated squared bias and variance.
        groups: The columns that name what was run.

    Returns:
        The columns `groups`, `indices`, measure, value and se. `attrs["nominal"]` has the nominal coverage and
        size, and `attrs["flagged"]` the labels of the rows that are further from it than chance explains.
    """
    require_between("level", level, 0, 1)
    levels = list(dict.fromkeys(np.atleast_1d(quantiles).tolist()))
    for each in levels:
        require_between("quantiles", each, 0, 1)
    if losses.empty:
        empty = pd.DataFrame(columns=[*groups, *indices, "measure", "value", "se"])
        empty.attrs["indices"] = list(indices)
        return empty

    rows = Replications(losses, groups, indices, level)
    reference = None if relative_to is None else _reference(rows, relative_to)
    found: dict[str, Statistic] = {}
    marks: dict[str, Array] = {}
    with np.errstate(all="ignore"):
        for measure in [*_of_curves(rows, curves), *rows.measures(reference)]:
            found[measure.name] = measure.compute()
            if measure.nominal is not None:
                marks[measure.name] = _beyond_chance(found[measure.name], measure.nominal)
        if levels:
            found.update(rows.quantiles(levels))
    for last in ("seconds", "failed"):
        if last in found:
            found[last] = found.pop(last)

    frame = _long(rows.cells.keys, found, marks)
    frame.attrs["indices"] = list(indices)
    frame.attrs["nominal"] = {"coverage": level, "rejection": round(1 - level, 12)}
    return frame


def flagged(measures: pd.DataFrame) -> Array:
    """Whether each row of `summarise`'s table, or of a selection from it, is off its nominal level."""
    return measures.index.isin(measures.attrs.get("flagged", ()))


def side_by_side(tables: Mapping[str, pd.DataFrame], column: str) -> pd.DataFrame:
    """Several of `summarise`'s tables as one, in which a new first `column` has each one's name."""
    frames = [table.assign(**{column: name}) for name, table in tables.items()]
    keys = dict.fromkeys(key for table in tables.values() for key in table.columns[:-3])
    whole = pd.concat(frames, ignore_index=True)[[column, *keys, "measure", "value", "se"]]
    marked = np.flatnonzero(np.concatenate([flagged(frame) for frame in frames]))
    whole.attrs = frames[0].attrs | {"flagged": marked.tolist()}
    return whole


def _long(keys: pd.DataFrame, found: dict[str, Statistic], marks: dict[str, Array]) -> pd.DataFrame:
    """A row for each cell and each measure that it has the inputs for."""
    cell, measure = np.nonzero(np.column_stack([each.count > 0 for each in found.values()]))
    frame = keys.iloc[cell].reset_index(drop=True)
    frame = frame.astype({name: frame[name].cat.categories.dtype for name in frame.select_dtypes("category")})
    frame["measure"] = np.array(list(found), object)[measure]
    frame["value"] = np.array([each.value for each in found.values()])[measure, cell]
    frame["se"] = np.array([each.se for each in found.values()])[measure, cell]
    marked = np.array([marks.get(name, np.zeros(len(keys), bool)) for name in found])[measure, cell]
    frame.attrs["flagged"] = np.flatnonzero(marked).tolist()
    return frame


def _beyond_chance(share: Statistic, nominal: Array) -> Array:
    """The exact binomial test, with CHANCE shared between its two tails."""
    events = np.round(np.nan_to_num(share.value) * share.count)
    tail = np.minimum(bdtr(events, share.count, nominal), bdtrc(events - 1, share.count, nominal))
    return tail < CHANCE / 2


def _reference(rows: Replications, name: object) -> Array:
    """The row that each row is compared with."""
    keys = rows.cells.keys
    searched = ["estimator"] if "estimator" in rows.groups else rows.groups
    columns = [column for column in searched if (keys[column].astype(str) == str(name)).any()]
    known = [str(value) for column in searched for value in keys[column].unique()]
    require(columns, "relative_to", f"cannot be {quote(name)}. {suggest(name, known)}")
    require(len(columns) == 1, "relative_to", f"names a group in each of the columns {', '.join(columns)}.")
    return rows.counterparts(columns[0], name)


def _of_curves(rows: Replications, curves: Sequence[Curves]) -> list[Measure]:
    if not curves:
        return []
    indices = rows.keys[len(rows.groups) :]
    stored = {}
    for each in curves:
        place = [getattr(each, group) for group in rows.groups] + [float(each.point[name]) for name in indices]
        stored[tuple(place)] = each
    places = rows.cells.keys.astype(dict.fromkeys(indices, float)).itertuples(index=False, name=None)
    of_cells = [stored.get(place) for place in places] if rows.keys else [curves[0]]

    def measure(name: str) -> Measure:
        def compute() -> Statistic:
            value, se = np.array([getattr(each, name, (np.nan, np.nan)) for each in of_cells]).T
            return Statistic(value, se, np.isfinite(value).astype(int))

        return Measure(name, compute)

    return [measure(name) for name in _OF_CURVES]


def judged(
    losses: pd.DataFrame, indices: Sequence[str], of: str, curves: Sequence[Curves] = (), level: float = LEVEL
) -> dict[str, Array]:
    """One measure of one model and estimator, as the table that `assess` takes.

    A mean of values that are never negative comes as a row per replication, so that the verdict sees its tails.
    Any other measure comes as a row per point, with `se`, `replications` and `failed`. It is then the size of
    the measure, or for coverage and a test's size, the distance from the nominal level.

    Args:
        losses: The replications of one model and estimator.
        indices: The columns that place a row on the ladder.
        of: The measure's name, as in `summarise`'s table.
        curves: The stored curves of that model and estimator.
        level: The confidence level of intervals.
    """
    require_between("level", level, 0, 1)
    require(len(losses), "of", "has no replications to judge.")
    rows = Replications(losses, [name for name in PAIR if name in losses], indices, level)
    with np.errstate(all="ignore"):
        measure = _chosen(rows, of, curves)
        if measure.terms and not ((terms := measure.terms()) < 0).any():
            kept = [name for name in (*indices, "replication", "error", "sampling") if name in losses]
            return {name: rows.cells.arranged(losses[name].to_numpy()) for name in kept} | {"loss": terms}
        found = measure.compute()
    target = 0 if measure.nominal is None else np.nan_to_num(measure.nominal)
    se = found.se
    if measure.nominal is not None:  # a share of 0 or 1 has no spread, but is no more exact than 1 in R
        se = np.maximum(se, 1 / np.maximum(found.count, 1))
    points = {name: rows.cells.keys[name].to_numpy() for name in indices}
    lacking = rows.cells.sizes - found.count  # a replication that lacks only other quantities has not failed here
    counts = {"replications": rows.cells.sizes, "failed": np.minimum(rows.cells.count(rows.failed), lacking)}
    return points | {"loss": np.abs(found.value - target), "se": se} | counts


def judged_name(of: str) -> str:
    """What `judged` gives for a measure, in words for a sentence or an axis."""
    name, bracket, component = of.partition("[")
    words = {"bias": "size of the bias", "coverage": "coverage error", "rejection": "size error"}
    return words.get(name, name) + bracket + component


def _chosen(rows: Replications, of: str, curves: Sequence[Curves]) -> Measure:
    """The measure of that name. If every replication failed, any name gives a measure that is NaN throughout."""
    if asked := _QUANTILE.fullmatch(str(of)):
        found = dict(rows.quantiles([float(asked[1])]))
        require_option("of", of, found)
        return Measure(of, lambda: found[of])
    measures = {measure.name: measure for measure in [*_of_curves(rows, curves), *rows.measures()]}
    if rows.failed.all() and of not in measures:
        return rows.mean_of(of, lambda: np.full(len(rows.frame), np.nan))
    if of not in measures or not measures[of].compute().count.any():
        available = [name for name, measure in measures.items() if measure.compute().count.any()]
        require(rows.failed.all(), "of", f"cannot be {quote(of)} for these results. {suggest(of, available)}")
    return measures[of]
