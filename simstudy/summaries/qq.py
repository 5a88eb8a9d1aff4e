"""What a QQ plot shows: the scaled errors of each model and estimator, at the finest point of the ladder."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
import pandas as pd

from simstudy.arrays import Array
from simstudy.ladder import Axis, Point
from simstudy.summaries.cell_statistics import numbered
from simstudy.summaries.limit_law import Kolmogorov, plain_errors

_MOST_COMPONENTS = 4
_MOST_SETTINGS = 6


def scaled_errors(
    losses: pd.DataFrame, indices: Sequence[str], parameters: Sequence[str], limit: Kolmogorov
) -> tuple[dict[tuple[str, str], Array], str]:
    """The errors by their panel and their name in the legend, and in words the point at which they were drawn.

    Args:
        losses: A row per replication.
        indices: Its columns that hold the sizes.
        parameters: Its columns of parameters. A few of their values, chosen evenly, have a panel for each model.
        limit: Says how the errors are scaled.
    """
    points = losses[list(indices)].drop_duplicates().to_dict("records")
    axes = tuple(Axis.of(name, [point[name] for point in points]) for name in indices)
    finest = max(Point(tuple(point.items()), axes) for point in points)
    rows = losses[np.all([losses[name] == value for name, value in finest.items()], axis=0)]
    if parameters:
        settings = numbered(rows, parameters, ascending=parameters)
        distinct = np.unique(settings)
        chosen = np.linspace(0, len(distinct) - 1, _MOST_SETTINGS).round().astype(int)
        rows = rows[np.isin(settings, distinct[chosen])]

    found = {}
    cells = rows.groupby(["model", "estimator", *parameters], sort=False, observed=True, dropna=False)
    several_models = rows["model"].nunique() > 1
    for (model, estimator, *values), cell in cells:
        setting = str(Point(tuple(zip(parameters, values))))
        panel = ", ".join(filter(None, [model if several_models else "", setting]))
        for suffix, errors in islice(_of_cell(cell, limit).items(), _MOST_COMPONENTS):
            found[panel, f"{estimator}{suffix}"] = errors
    return found, str(finest)


def _of_cell(cell: pd.DataFrame, limit: Kolmogorov) -> dict[str, Array]:
    """Each component's scaled errors. Without a scale or a standard error, their own standard deviation serves."""
    scaled = limit.errors(cell)
    found = {}
    for suffix, errors in plain_errors(cell).items():
        finite = errors[np.isfinite(errors)]
        if not np.isnan(scaled[suffix]).all():
            found[suffix] = scaled[suffix]
        elif len(finite) > 1 and finite.std() > 0:
            found[f"{suffix} (over its simulated SD)"] = errors / finite.std(ddof=1)
    return found
