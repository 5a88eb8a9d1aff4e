"""The figures of one fit."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from simstudy.arrays import Array
from simstudy.errors import require
from simstudy.ladder import show
from simstudy.rates.fit import Fit
from simstudy.rates.record import Example
from simstudy.report import rows
from simstudy.report.figures import canvas, grids
from simstudy.report.figures.canvas import ACCENT, GREY, ink, stacked, wrapped
from simstudy.report.figures.labels import claimed_label, risk_label, verdict_title
from simstudy.report.figures.scales import index_label, leave_headroom, logarithmic, positive, with_intervals
from simstudy.report.tables import number

_BAND: Any = {"color": ACCENT, "alpha": 0.16, "linewidth": 0}  # of the limit's interval


def rate(
    fit: Fit, ax: Axes | None = None, title: str | None = None, xlabel: str | None = None, ylabel: str | None = None
) -> Figure:
    """The risk with 95% intervals, its fit and the claim; on a grid, the risk against the bound.

    Args:
        fit: The result.
        ax: The axes to draw on. Without them, a new figure also shows the exponents between neighbouring sizes.
        title: In place of the label and the verdict.
        xlabel: In place of the index's name.
        ylabel: In place of the loss's name.
    """
    require(fit.risk, fit.label, f"has no risks to draw. {fit.reason}")
    title = verdict_title(fit) if title is None else title
    with canvas.style(ax):
        if ax is not None:
            panels = canvas.given(ax, 1)
            panels[0].set_title(title)
        elif fit.local_exponents:
            panels = stacked(title, 1.8, 0.85)
        else:
            panels = stacked(title, 2.2)
        top = panels[0]
        if fit.grid:
            grids.collapse(top, fit)
        else:
            _ladder(panels, fit)
        top.set_ylabel(risk_label(fit) if ylabel is None else ylabel)
        if xlabel is not None:
            panels[-1].set_xlabel(xlabel)
    return canvas.figure_of(top)


def _ladder(panels: list[Axes], fit: Fit) -> None:
    top = panels[0]
    logarithmic(top)
    entries: dict[str, Any] = {}
    if fit.limit is not None:
        entries[rows.estimate_in_brief(fit)] = Patch(visible=len(panels) > 1, **_BAND)
    if fit.fitted:
        slope = rows.estimate_in_brief(fit) if fit.limit is None else f"slope {number(fit.exponent)}"
        (entries[slope],) = top.plot(_used(fit), positive(fit.fitted), color=ACCENT)
    if fit.fitted and fit.claimed:
        entries[claimed_label(fit)] = _claimed(top, fit, color=ink(top), linestyle="--")
    entries |= _risks(top, fit)
    if fit.exact:
        look: Any = {"color": GREY, "marker": "x", "markersize": 5, "linestyle": "none"}
        (entries["exact risk"],) = top.plot(np.array(fit.sizes, float), positive(fit.exact.risk), **look)
    if len(panels) > 1:
        with_intervals(
            panels[1], _midpoints(fit.sizes_used), fit.local_exponents, fit.local_se, color=ACCENT, marker="o"
        )
        _exponent_panel(top, panels[1], fit)
        leave_headroom(top)
    panels[-1].set_xlabel(index_label(fit.axes[0].name))
    canvas.legend(top, entries)


def _used(fit: Fit) -> Array:
    return np.array(fit.sizes_used, float)


def _midpoints(sizes: list[Any]) -> Array:
    values = np.array(sizes, float)
    return np.sqrt(values[1:] * values[:-1])


def _risks(axes: Axes, fit: Fit) -> dict[str, Any]:
    """Sizes that the fit left out have open markers. A risk that a logarithmic axis cannot hold is on its edge."""
    sizes, risk, se = np.array([fit.sizes, fit.risk, fit.risk_se], float)
    used = np.isin(sizes, _used(fit)) | (not fit.fitted)
    look: Any = {"color": ink(axes), "marker": "o", "linestyle": "none"}
    name = "risk, with 95% interval" if np.any(se > 0) else "risk"
    entries: dict[str, Any] = {name: with_intervals(axes, sizes[used], risk[used], se[used], **look)}
    if np.any(positive(risk[~used]) > 0):
        left_out = with_intervals(axes, sizes[~used], risk[~used], se[~used], markerfacecolor="none", **look)
        entries["left out of the fit"] = left_out
    for label, where, edge, marker in [("risk 0", risk == 0, 0, "v"), ("infinite risk", risk == np.inf, 1, "^")]:
        if where.any():
            at_edge = look | {"marker": marker, "transform": axes.get_xaxis_transform(), "clip_on": False}
            (entries[label],) = axes.plot(sizes[where], np.full(where.sum(), edge), **at_edge)
    return entries


def _claimed(axes: Axes, fit: Fit, **look: Any) -> Any:
    """The claimed rate, through the fit at the coarsest size."""
    claimed = positive(fit.claimed)
    return axes.plot(_used(fit), positive(claimed / claimed[0] * fit.fitted[0]), **look)[0]


def _exponent_panel(top: Axes, axes: Axes, fit: Fit) -> None:
    """Exponents between neighbouring sizes, against the claimed one and the limit's interval."""
    if fit.limit_interval and np.isfinite(fit.limit_interval).all():
        axes.axhspan(*fit.limit_interval, **_BAND)
    if fit.theory_exponent is not None:
        axes.axhline(fit.theory_exponent, color=ink(axes), linestyle="--")
    low, high = axes.get_ylim()
    padding = max(0.01 - (high - low) / 2, 0.08 * (high - low))  # never so close that rounding fills the panel
    axes.set(ylim=(low - padding, high + padding), ylabel="Local exponent")
    axes.locator_params(axis="y", nbins=4)
    logarithmic(axes, "x")
    axes.sharex(top)
    top.tick_params(labelbottom=False)


def parts(fit: Fit) -> Figure:
    """The bias and the stochastic part, each with its own term of the bound."""
    (axes,) = stacked("Bias and stochastic parts; lines are the bound's terms", 1.9)
    logarithmic(axes)
    entries: dict[str, Any] = {}
    for (name, term), look in zip(fit.terms.items(), canvas.series(axes)):
        if term.exponent is None:
            continue
        label = f"{name}: {number(rows.estimate(term).value)}"
        if term.claimed:
            label += f" (claimed {number(term.theory_exponent)})"
            _claimed(axes, term, color=look["color"], linestyle=look["linestyle"])
        entries[label] = with_intervals(axes, term.sizes, term.risk, term.risk_se, **look | {"linestyle": "none"})
    axes.set(xlabel=index_label(fit.axes[0].name), ylabel=risk_label(fit))
    canvas.legend(axes, entries)
    return canvas.figure_of(axes)


def exact(fit: Fit) -> Figure:
    assert fit.exact
    top, bottom = stacked("The exact risk, far beyond the simulation", 1.2, 0.85)
    logarithmic(top)
    top.plot(fit.exact.far_sizes, positive(fit.exact.far_risk), color=ACCENT, label="exact")
    look: Any = {"color": ink(top), "marker": "o", "markersize": 2, "linestyle": "none"}
    with_intervals(top, fit.sizes, fit.risk, fit.risk_se, label="simulated", **look)
    top.set_ylabel("Risk")
    top.legend()
    if fit.exact.local_exponents:
        bottom.plot(_midpoints(fit.exact.far_sizes), fit.exact.local_exponents, color=ACCENT)
    _exponent_panel(top, bottom, fit)
    bottom.set_xlabel(index_label(fit.axes[0].name))
    return canvas.figure_of(top)


def paths(fit: Fit) -> Figure:
    """The error over the bound, along some of the nested paths."""
    assert fit.pathwise
    (axes,) = stacked(f"Nested paths: {fit.pathwise.finding}", 1.9)
    logarithmic(axes)
    sizes = np.array(fit.sizes, float)
    ratios = positive(fit.pathwise.ratios)
    axes.plot(sizes, ratios.T, color=GREY, linewidth=0.4)
    label = f"median of the {len(ratios)} paths shown"
    axes.plot(sizes, np.median(ratios, axis=0), color=ACCENT, linewidth=1.6, label=label)
    axes.set(xlabel=index_label(fit.axes[0].name), ylabel="Error over the bound")
    leave_headroom(axes)
    axes.legend(loc="upper right")
    return canvas.figure_of(axes)


def sample(example: Example) -> Figure:
    """One sample, with the estimate and the truth. A density's sample is a rug."""
    (axes,) = stacked(wrapped(f"One sample: n = {show(example.n)}, h = {example.bandwidth:.3g}"), 1.9)
    curves = np.array([example.truth, example.estimate], float)
    in_view = curves[np.isfinite(curves)]
    if example.y:
        axes.plot(example.x, example.y, linestyle="none", marker=".", markersize=2, color="0.68")
        in_view = np.append(in_view, np.nanquantile(example.y, [0.02, 0.98]))
    elif example.x:
        axes.plot(example.x, np.zeros(len(example.x)), linestyle="none", marker="|", markersize=5, color="0.68")
        in_view = np.append(in_view, 0)
    if len(in_view):
        height = np.ptp(in_view) or abs(in_view[0]) or 1.0
        axes.set_ylim(in_view.min() - 0.05 * height, in_view.max() + 0.25 * height)  # with room for the legend
    axes.plot(example.at, curves[0], color=ink(axes), linestyle="--", label="truth")
    axes.plot(example.at, curves[1], color=ACCENT, linewidth=1.3, label="estimate")
    axes.set(xlim=(example.at[0], example.at[-1]), xlabel="x")
    axes.locator_params(axis="x", nbins=5)
    axes.legend(ncols=2, loc="upper right")
    return canvas.figure_of(axes)


def of_fit(fit: Fit, example: Example | None) -> dict[str, Figure]:
    """Every figure that applies, by the name of its file."""
    if not fit.risk:
        return {}
    figures = {"rate": rate(fit)}
    if fit.grid:
        figures["indices"] = grids.along_each(fit)
    elif any(term.exponent is not None for term in fit.terms.values()):
        figures["parts"] = parts(fit)
    if fit.exact and fit.exact.far_risk:
        figures["exact"] = exact(fit)
    if fit.pathwise:
        figures["paths"] = paths(fit)
    if example:
        figures["sample"] = sample(example)
    return figures
