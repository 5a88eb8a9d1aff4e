"""One measure against the size, for every estimator, in a panel per model."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simstudy.errors import require
from simstudy.ladder import show
from simstudy.report import journal
from simstudy.report.figures import canvas, panels
from simstudy.report.figures.canvas import GREY, Look
from simstudy.report.figures.panels import Frame, Series
from simstudy.report.figures.scales import index_label, logarithmic, mark_sizes, with_intervals

if TYPE_CHECKING:
    import pandas as pd

_ON_LINEAR_AXES = ("estimate", "bias", "coverage", "rejection", "failed")
_NAMELESS = "lambda"  # the name that a model gets from a function without one
_REFERENCES = {"bias": 0.0, "relative_mse": 1.0, "relative_loss": 1.0}


def risks(
    frame: "pd.DataFrame",
    indices: Sequence[str],
    of: str | None = None,
    ax: Axes | Sequence[Axes] | None = None,
    title: str | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
) -> Figure:
    """A measure with its 95% intervals. Both axes are logarithmic, unless it is a share or has a sign.

    Args:
        frame: The long table of measures.
        indices: Its columns that hold the sizes. On a grid, the last is on the axis and the others name the series.
        of: The measure; by default the RMSE, the loss, or else the first.
        ax: The axes to draw on: one for each model, or one for all.
        title: The figure's title.
        xlabel: In place of the index's name.
        ylabel: In place of the measure's name.
    """
    require(indices, "A figure", "needs a column of sizes.")
    (measure,) = journal.chosen(frame, journal.headline_measure(frame) if of is None else of, "of")
    kind = journal.kind(measure)
    reference = (_REFERENCES | frame.attrs.get("nominal", {})).get(kind)
    rows = frame[frame["measure"] == measure].copy()
    rows.attrs = {}  # pandas would copy them at every step
    *beside, along = journal.free_indices(rows, indices)
    is_logarithmic = kind not in _ON_LINEAR_AXES and (rows["value"] > 0).any() and not (rows["value"] < 0).any()

    def prepare(axes: Axes) -> dict[str, Any]:
        logarithmic(axes, "xy" if is_logarithmic else "x")
        mark_sizes(axes, rows[along].to_numpy(float))
        if reference is not None:
            axes.axhline(reference, color=GREY, linewidth=0.6)
        return {}

    def curve(own: "pd.DataFrame", axes: Axes, look: Look) -> Any:
        own = own.sort_values(along)
        return with_intervals(axes, own[along], own["value"], own["se"], **look)

    keys = [*journal.groups_of(frame, indices), *beside]
    series = []
    for values, own in rows.groupby(keys, sort=False, dropna=False) if keys else [((), rows)]:
        named = dict(zip(keys, values))
        model = named.pop("model", "")
        name = ", ".join(f"{key} = {show(value)}" if key in beside else str(value) for key, value in named.items())
        panel = "" if model == _NAMELESS else str(model)
        series.append(Series(panel, name, partial(curve, own)))
    usual = Frame("", index_label(along), canvas.literal(journal.measure_name(measure, frame)), prepare)
    return panels.draw(series, usual.relabelled(title, xlabel, ylabel), ax)
