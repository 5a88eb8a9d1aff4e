"""One measure against the size or a parameter, for every model and estimator."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simstudy.errors import require, require_option
from simstudy.rates.fit import Fit
from simstudy.report import journal
from simstudy.report.figures import canvas, panels
from simstudy.report.figures.canvas import GREY, Look
from simstudy.report.figures.labels import index_label, place
from simstudy.report.figures.panels import Frame, Series
from simstudy.report.figures.scales import logarithmic, mark_sizes, with_intervals
from simstudy.report.figures.slopes import claimed_slope
from simstudy.report.tables import evenly

if TYPE_CHECKING:
    import pandas as pd

_ON_LINEAR_AXES = ("estimate", "bias", "coverage", "rejection", "warned", "failed")
_REFERENCES = {"bias": 0.0, "relative_mse": 1.0, "relative_loss": 1.0}
_MOST_LINES = 9  # for the values of one index or parameter
_MOST_PANELS = 6
_MOST_ACROSS = 4

# The power of each loss that a measure of the same error goes as.
_POWERS: dict[str, dict[str, float]] = {
    "absolute error": {"mae": 1, "rmse": 1, "mse": 2},
    "squared error": {"mae": 0.5, "rmse": 0.5, "mse": 1},
}


def risks(
    frame: "pd.DataFrame",
    indices: Sequence[str],
    of: str | None = None,
    ax: Axes | Sequence[Axes] | None = None,
    title: str | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
    *,
    x: str | None = None,
    fits: Sequence[Fit] = (),
) -> Figure:
    """A measure with its 95% intervals, and its nominal level if it has one.

    Against a size there is a line for each estimator, and against a parameter a line for each size. Whatever else
    varies makes the panels. Of a long list of sizes or of a parameter's values, a few are chosen evenly.
    Against a size, a parameter that was searched is at its worst values.

    Args:
        frame: The long table of measures.
        indices: Its columns that hold the sizes.
        of: The measure; by default the RMSE, the loss, or else the first.
        ax: The axes to draw on: one for each panel, or one for all.
        title: The figure's title.
        xlabel: In place of the name of x.
        ylabel: In place of the measure's name.
        x: The index or parameter on the horizontal axis; by default the last that varies, and an index if one does.
        fits: The verdicts, whose claimed slopes are drawn behind a measure of the loss.
    """
    require(indices, "A figure", "needs a column of sizes.")
    (measure,) = journal.chosen(frame, journal.headline_measure(frame) if of is None else of, "of")
    kind = journal.kind(measure, frame)
    groups = journal.groups_of(frame, indices)
    parameters = journal.parameters_of(frame)
    if x not in parameters:
        frame = journal.at_worst(frame, fits)
    rows = frame[frame["measure"] == measure].copy()
    rows.attrs = {}  # pandas would copy them at every step
    if x is None:
        x = (journal.varying(rows, indices) or journal.varying(rows, parameters)[:1] or indices[:1])[-1]
    require_option("x", x, [*indices, *parameters])
    is_by_size = x in indices

    line_keys, panel_keys = _layout(rows, x, groups, indices, parameters)
    keys = [*panel_keys, *line_keys]
    for name in keys:
        if name in parameters or (name in indices and not is_by_size):
            most = _MOST_LINES if name in line_keys else _MOST_PANELS if len(panel_keys) == 1 else _MOST_ACROSS
            rows = rows[rows[name].isin(evenly(sorted(rows[name].unique()), most))]

    nominal = frame.attrs.get("nominal", {}).get(kind)
    power = (_POWERS.get(frame.attrs.get("loss", ""), {}) | {"loss": 1}).get(kind)
    is_logarithmic = is_by_size and kind not in _ON_LINEAR_AXES and rows["value"].min() >= 0 < rows["value"].max()

    def prepare(axes: Axes) -> dict[str, Any]:
        if is_by_size:
            logarithmic(axes, "xy" if is_logarithmic else "x")
            mark_sizes(axes, rows[x].to_numpy(float))
        else:
            axes.locator_params(nbins=5)
        if kind in _REFERENCES:
            axes.axhline(_REFERENCES[kind], color=GREY, linewidth=0.6)
        if nominal is None:
            return {}
        return {f"nominal {100 * nominal:g}%": axes.axhline(nominal, color=GREY, linewidth=0.8, linestyle=(0, (5, 2)))}

    def curve(own: "pd.DataFrame", axes: Axes, look: Look) -> Any:
        own = own.sort_values(x)
        return with_intervals(axes, own[x], own["value"], own["se"], **look | canvas.fine(len(own)))

    def named(values: Mapping[str, Any], names: Sequence[str]) -> str:
        return ", ".join(str(values[name]) if name in groups else place(name, values[name]) for name in names)

    series = []
    for _, own in rows.groupby(keys, sort=False, dropna=False) if keys else [((), rows)]:
        values = own.iloc[0].to_dict()
        behind = None
        if is_logarithmic and power:
            pair = (values.get("model"), values.get("estimator"))
            fit = next((fit for fit in fits if (fit.model or "", fit.estimator or "") == pair), Fit())
            behind = partial(claimed_slope, fit, dict(zip(own[x], own["value"])), power)
        series.append(Series(named(values, panel_keys), named(values, line_keys), partial(curve, own), behind))
    across = rows[panel_keys[-1]].nunique() if len(panel_keys) > 1 else 0
    usual = Frame("", index_label(x), canvas.literal(journal.measure_name(measure, frame)), prepare)
    figure = panels.draw(series, usual.relabelled(title, xlabel, ylabel), ax, across if across <= _MOST_ACROSS else 0)
    if ax is None and (nominal is not None or not is_by_size):
        panels.share_scale(figure.axes)
    return figure


def _layout(
    rows: "pd.DataFrame", x: str, groups: Sequence[str], indices: Sequence[str], parameters: Sequence[str]
) -> tuple[list[str], list[str]]:
    """The columns that tell lines apart, and those that tell panels apart. A model always has a panel."""
    if x in indices:
        keys = [name for name in journal.varying(rows, [x, *groups, *indices, *parameters]) if name != x]
        lines = [name for name in keys if name not in ("model", *parameters)]
    else:
        keys = journal.varying(rows, [*groups, *(name for name in parameters if name != x), *indices])
        lines = [name for name in keys if name in indices]
    lines = lines or [name for name in keys if name != "model"][:1]
    return lines, [name for name in keys if name not in lines]
