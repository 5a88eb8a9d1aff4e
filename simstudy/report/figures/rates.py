"""The figures of one fit."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simstudy.arrays import Array
from simstudy.errors import require
from simstudy.ladder import show
from simstudy.rates.fit import Fit
from simstudy.rates.record import Example
from simstudy.report import rows
from simstudy.report.figures import canvas, grids
from simstudy.report.figures.canvas import ACCENT, GREY, ink, stacked, wrapped
from simstudy.report.figures.labels import claimed_label, index_label, mathtext, risk_label, verdict_title
from simstudy.report.figures.parameters import profile
from simstudy.report.figures.scales import leave_headroom, logarithmic, mark_sizes, positive, with_intervals
from simstudy.report.tables import number

_BAND: Any = {"color": ACCENT, "alpha": 0.16, "linewidth": 0}  # of an interval
_LEAST_SPAN = 1.1  # of the axis of risk/rate, as a factor, so that a level line looks level
_WIDEST_BAND = 2.0  # that axis follows the constant's interval up to this factor beyond what else it shows


def rate(
    fit: Fit,
    ax: Axes | Sequence[Axes] | None = None,
    title: str | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
) -> Figure:
    """The risk with 95% intervals beside its rate, and below them risk/rate; on a grid, the risk against the bound.

    The rate is the claim, or else the most probable candidate. If it is right, risk/rate levels off at a constant.

    Args:
        fit: The result.
        ax: The axes to draw on: one for the risk, or a second for risk/rate too.
        title: In place of the label and the verdict.
        xlabel: In place of the index's name.
        ylabel: In place of the loss's name.
    """
    require(fit.risk, fit.label, f"has no risks to draw. {fit.reason}")
    title = verdict_title(fit) if title is None else title
    has_ratio = not fit.grid and np.isfinite(_ratio(fit)).any()
    with canvas.style(ax):
        if ax is None:
            panels = stacked(title, 1.6, 1.1) if has_ratio else stacked(title, 2.2)
        else:
            panels = canvas.given(ax, 2 if has_ratio else 1)
            panels[0].set_title(title)
        top = panels[0]
        if fit.grid:
            grids.collapse(top, fit)
        else:
            _risk_panel(top, fit)
            panels[-1].set_xlabel(index_label(fit.axes[0].name))
        if len(panels) > 1:
            _ratio_panel(panels[1], fit)
            if ax is None:
                _join(*panels)
        top.set_ylabel(risk_label(fit) if ylabel is None else ylabel)
        if xlabel is not None:
            panels[-1].set_xlabel(xlabel)
    return canvas.figure_of(top)


def _used(fit: Fit) -> Array:
    return np.array(fit.sizes_used, float)


def _ratio(fit: Fit) -> Array:
    """The size of risk/rate at the sizes that were used."""
    return positive(np.abs(rows.ratios(fit)[0]))


def _join(top: Axes, bottom: Axes) -> None:
    """Let two stacked panels share the lower one's horizontal axis."""
    bottom.sharex(top)
    top.tick_params(labelbottom=False)


def _risk_panel(axes: Axes, fit: Fit) -> None:
    logarithmic(axes)
    mark_sizes(axes, np.array(fit.sizes, float))
    entries = _risks(axes, fit)
    if np.isfinite(_ratio(fit)).any():
        label = claimed_label(fit) if fit.theory else _candidate_label(fit)
        entries[label] = _rate_line(axes, fit, color=ACCENT, linestyle="--")
    elif fit.fitted:
        (entries["fitted line"],) = axes.plot(_used(fit), positive(fit.fitted), color=ACCENT)
    if fit.exact:
        look: Any = {"color": GREY, "marker": "x", "markersize": 5, "linestyle": "none"}
        (entries["exact risk"],) = axes.plot(np.array(fit.sizes, float), positive(fit.exact.risk), **look)
    leave_headroom(axes)
    canvas.legend(axes, entries, title=rows.estimate_in_brief(fit) if fit.exponent is not None else None)


def _candidate_label(fit: Fit) -> str:
    chance = f" ({rows.chance(fit.candidates[0])})" if fit.candidates else ""
    return f"{mathtext(fit.reference) or 'rate'}{chance}"


def _risks(axes: Axes, fit: Fit) -> dict[str, Any]:
    """Draw the risks. Those left out of the fit have open markers, and those of 0 or infinity are on the edge."""
    sizes, risk, se = np.abs(np.array([fit.sizes, fit.risk, fit.risk_se], float))
    used = np.isin(sizes, _used(fit)) | (fit.exponent is None)
    look: Any = {"color": ink(axes), "marker": "o", "linestyle": "none"}
    name = "worst risk" if fit.worst else "risk"
    name = f"size of the {name}" if min(fit.risk) < 0 else name
    name += ", with 95% interval" if np.any(se > 0) else ""
    entries: dict[str, Any] = {name: with_intervals(axes, sizes[used], risk[used], se[used], **look)}
    if np.any(positive(risk[~used]) > 0):
        left_out = with_intervals(axes, sizes[~used], risk[~used], se[~used], markerfacecolor="none", **look)
        entries["left out of the fit"] = left_out
    for label, where, edge, marker in [("risk 0", risk == 0, 0, "v"), ("infinite risk", risk == np.inf, 1, "^")]:
        if where.any():
            at_edge = look | {"marker": marker, "transform": axes.get_xaxis_transform(), "clip_on": False}
            (entries[label],) = axes.plot(sizes[where], np.full(where.sum(), edge), **at_edge)
    return entries


def _rate_line(axes: Axes, fit: Fit, **look: Any) -> Any:
    """Draw the rate through the risk at the finest size, which is the nearest to the limit."""
    ratio = _ratio(fit)
    risk = np.abs(np.array(fit.risk, float))[np.isin(fit.sizes, fit.sizes_used)]
    return axes.plot(_used(fit), positive(risk / ratio * ratio[np.isfinite(ratio)][-1]), **look)[0]


def _ratio_panel(axes: Axes, fit: Fit) -> None:
    """Draw risk/rate, with the constant that it tends to and the claimed one."""
    logarithmic(axes)
    with_intervals(axes, _used(fit), _ratio(fit), rows.ratios(fit)[1], color=ink(axes), marker="o", linewidth=0.6)
    entries: dict[str, Any] = {}
    if fit.claimed_constant:
        entries[f"claimed {fit.claimed_constant:g}"] = axes.axhline(fit.claimed_constant, color=GREY, linestyle="--")
    line = axes.axhline(abs(fit.constant), color=ACCENT) if fit.constant else None
    low, high = axes.get_ylim()
    if fit.constant and fit.constant_interval:
        ends = np.sign(fit.constant) * np.array(fit.constant_interval)
        band = axes.axhspan(*np.clip(ends, low / 100, high * 100), **_BAND)
        entries[f"constant {fit.constant:.3g} ({rows.span(fit.constant_interval, '.3g')})"] = (band, line)
        low, high = np.clip([min(low, *ends), max(high, *ends)], low / _WIDEST_BAND, high * _WIDEST_BAND)
    padding = max((high / low) ** 0.04, (_LEAST_SPAN * low / high) ** 0.5)
    axes.set(ylim=(low / padding, high * padding), ylabel="Risk / rate")
    leave_headroom(axes, 0.22 * len(entries))
    canvas.legend(axes, entries, loc="upper right")


def parts(fit: Fit) -> Figure:
    """The bias and the stochastic part, each with its own term of the bound."""
    (axes,) = stacked("Bias and stochastic parts; lines are the bound's terms", 1.9)
    logarithmic(axes)
    entries: dict[str, Any] = {}
    for (name, term), look in zip(fit.terms.items(), canvas.series(axes)):
        if term.exponent is None:
            continue
        label = f"{name}: {number(rows.estimate(term).value)}"
        if term.claimed and np.isfinite(_ratio(term)).any():
            label += f" (claimed {number(term.theory_exponent)})"
            _rate_line(axes, term, color=look["color"], linestyle=look["linestyle"])
        entries[label] = with_intervals(axes, term.sizes, term.risk, term.risk_se, **look | {"linestyle": "none"})
    axes.set(xlabel=index_label(fit.axes[0].name), ylabel=risk_label(fit))
    canvas.legend(axes, entries)
    return canvas.figure_of(axes)


def exact(fit: Fit) -> Figure:
    """The exact risk with the simulated one, and below them its exponent between neighbouring sizes."""
    assert fit.exact
    top, bottom = stacked("The exact risk, far beyond the simulation", 1.2, 0.85)
    logarithmic(top)
    sizes = np.array(fit.exact.far_sizes, float)
    top.plot(sizes, positive(fit.exact.far_risk), color=ACCENT, label="exact")
    look: Any = {"color": ink(top), "marker": "o", "markersize": 2, "linestyle": "none"}
    with_intervals(top, fit.sizes, fit.risk, fit.risk_se, label="simulated", **look)
    top.set_ylabel("Risk")
    top.legend()
    logarithmic(bottom, "x")
    if fit.exact.local_exponents:
        bottom.plot(np.sqrt(sizes[1:] * sizes[:-1]), fit.exact.local_exponents, color=ACCENT)
    if fit.theory_exponent is not None:
        bottom.axhline(fit.theory_exponent, color=ink(bottom), linestyle="--")
    low, high = bottom.get_ylim()
    bottom.set(ylim=(low - 0.01, high + 0.01), xlabel=index_label(fit.axes[0].name), ylabel="Local exponent")
    bottom.locator_params(axis="y", nbins=4)
    _join(top, bottom)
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


def leading(fit: Fit) -> dict[str, Figure]:
    """The figures that stand beside a verdict, by the names of their files."""
    figures = {"rate": rate(fit)} if fit.risk else {}
    if fit.profile and fit.worst:
        figures["worst"] = profile(fit)
    return figures


def of_fit(fit: Fit, example: Example | None) -> dict[str, Figure]:
    """Every figure that applies, by the name of its file."""
    if not fit.risk:
        return {}
    figures = leading(fit)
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
