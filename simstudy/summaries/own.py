"""Measures of the user's own: any function of a cell's rows, with its Monte Carlo error by resampling them."""

from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from simstudy.errors import ParameterError, quote, require
from simstudy.summaries.cell_statistics import Statistic
from simstudy.summaries.limit_law import Kolmogorov
from simstudy.summaries.measures import Measure
from simstudy.summaries.replications import Replications

if TYPE_CHECKING:
    import pandas as pd

OwnMeasure = Callable[["pd.DataFrame"], Any]

# B resamples give a standard error to within 1/sqrt(2B) of itself: 5% for the most, and 10% for the fewest.
_MOST_RESAMPLES = 200
_FEWEST_RESAMPLES = 50
_RESAMPLED_ROWS = 10**7  # in all the resamples of a cell, within those limits


def own_measure(rows: Replications, name: str, function: OwnMeasure) -> Measure:
    """The measure that applies `function` to each cell. A cell for which it gives NaN does not have the measure."""
    require(callable(function), f"The measure {quote(name)}", "must be a function of one cell's rows.")
    if isinstance(function, Kolmogorov):
        distances = partial(_distances, rows, function)
        return Measure(name, distances, for_verdict=partial(distances, corrected=True), is_own=True)

    def compute() -> Statistic:
        return _statistic([_bootstrap(name, function, cell) for cell in rows.frames()])

    return Measure(name, compute, is_own=True)


def _generator() -> np.random.Generator:
    """The same for every cell, so that a cell's error depends on its own rows alone."""
    return np.random.default_rng(0)


def _statistic(cells: list[tuple[float, float, int]]) -> Statistic:
    """From each cell's value, standard error and number of rows."""
    value, se, count = np.array(cells).T
    return Statistic(value, se, np.where(np.isnan(value), 0, count).astype(int))


def _bootstrap(name: str, function: OwnMeasure, cell: "pd.DataFrame") -> tuple[float, float, int]:
    """The function's value, its standard deviation over resamples of the rows, and their number."""
    count = len(cell)
    value = _number(name, function, cell.copy()) if count else np.nan
    if count < 2 or not np.isfinite(value):
        return value, np.nan, count

    rng = _generator()
    values = np.empty(np.clip(_RESAMPLED_ROWS // count, _FEWEST_RESAMPLES, _MOST_RESAMPLES))
    for number in range(len(values)):
        resample = cell.take(rng.integers(count, size=count))
        resample.index = cell.index
        values[number] = _number(name, function, resample)
    values = values[~np.isnan(values)]
    if len(values) < 2 or np.isinf(values).any():
        return value, np.nan, count
    return value, float(values.std(ddof=1)), count


def _number(name: str, function: OwnMeasure, cell: "pd.DataFrame") -> float:
    """Call the function, and check that it gives one number."""
    try:
        value = function(cell)
    except Exception as error:
        error.add_note(f"It was raised by the measure {quote(name)}, on the columns {', '.join(cell.columns)}.")
        raise
    if isinstance(value, np.ndarray | np.generic) and not value.ndim:
        value = value.item()
    if not isinstance(value, Real):
        raise ParameterError(f"The measure {quote(name)}", f"must return one number, not a {type(value).__name__}.")
    return float(value)


def _distances(rows: Replications, measure: Kolmogorov, corrected: bool = False) -> Statistic:
    """Each cell's Kolmogorov distance.

    For a verdict it is `corrected`: it loses its upward bias, and if it is under the noise floor its error is made as
    large as itself, so that it only bounds the true distance.
    """
    cells = []
    for cell in rows.frames():
        value, se, bias, floor = measure.measured(cell, _generator())
        if corrected and value < floor:
            se = max(se, value)
        elif corrected:
            value -= bias
        cells.append((value, se, len(cell)))
    return _statistic(cells)
