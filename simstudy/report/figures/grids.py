"""The figures of a fit on a grid of several indices."""

from collections import defaultdict
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simstudy.arrays import Array
from simstudy.ladder import Point
from simstudy.rates.fit import Fit
from simstudy.report.figures import canvas
from simstudy.report.figures.canvas import ACCENT, GREY
from simstudy.report.figures.labels import index_label, mathtext, risk_label
from simstudy.report.figures.scales import leave_headroom, logarithmic, positive, with_intervals
from simstudy.report.tables import number

_MOST_SERIES = 6  # that a legend tells apart
_MOST_LINES = 60


def _lines(axes: Axes, fit: Fit, moving: str, x: Array, scale: Array | float = 1.0) -> dict[str, Any]:
    """The risk over `scale` against x, with a line through the points that differ only in the index `moving`."""
    assert fit.grid
    others = [axis.name for axis in fit.axes if axis.name != moving]
    lines = defaultdict(list)
    for position in range(len(fit.risk)):
        place = Point(tuple((name, fit.grid.points[name][position]) for name in others))
        lines[str(place)].append(position)
    risk, se = np.array([fit.risk, fit.risk_se], float) / scale
    if len(lines) <= _MOST_SERIES:
        return {
            label: with_intervals(axes, x[own], risk[own], se[own], **look | {"linewidth": 0.6, "markersize": 2.6})
            for (label, own), look in zip(lines.items(), canvas.series(axes))
        }
    if len(lines) <= _MOST_LINES:
        for own in lines.values():
            axes.plot(x[own], positive(risk[own]), color=ACCENT, linewidth=0.4, alpha=0.5)
    with_intervals(axes, x, risk, se, color=ACCENT, marker="o", markersize=1.6, linestyle="none")
    return {}


def _column(fit: Fit, name: str) -> Array:
    assert fit.grid
    return np.array(fit.grid.points[name], float)


def collapse(axes: Axes, fit: Fit) -> None:
    """The risk against the bound. A right bound brings every line onto the diagonal.

    The lines move along the index in which the bound fails, if there is one. Without a bound, the first is the axis.
    """
    assert fit.grid
    logarithmic(axes)
    direction = fit.grid.direction or {}
    moving = max((axis.name for axis in fit.axes), key=lambda name: direction.get(name, 0))
    if fit.grid.bound is None:
        axes.set_xlabel(index_label(moving))
        canvas.legend(axes, _lines(axes, fit, moving, _column(fit, moving)))
        return
    bound = positive(fit.grid.bound)
    entries = _lines(axes, fit, moving, bound)
    ends = [np.nanmin(bound), np.nanmax(bound)]
    (entries["risk = bound"],) = axes.plot(ends, ends, color=GREY, linewidth=0.8, zorder=1)
    written = mathtext(fit.theory.rate if fit.theory else None)
    axes.set_xlabel(f"{written or 'The bound'}, with fitted constants")
    canvas.legend(axes, entries)


def along_each(fit: Fit) -> Figure:
    """A panel per index. Under a right bound every line is flat; without a bound, they show the risk."""
    assert fit.grid
    bound = fit.grid.bound
    names = [axis.name for axis in fit.axes]
    exponents = fit.exponents or {}
    titles = [f"Along {name}: exponent {number(exponents[name])}" if name in exponents else name for name in names]
    panels = canvas.side_by_side("", titles)
    for axes, name in zip(panels, names):
        logarithmic(axes)
        entries = _lines(axes, fit, name, _column(fit, name), 1.0 if bound is None else positive(bound))
        if bound is not None:
            axes.axhline(1, color=GREY, linewidth=0.6)
            low, high = axes.get_ylim()
            axes.set_ylim(min(low, 0.5), max(high, 2))  # so that noise around a right bound looks small
        axes.set_xlabel(index_label(name))
        leave_headroom(axes, 0.3)
        canvas.legend(axes, entries, ncols=2, fontsize=7, loc="upper center")
    panels[0].set_ylabel(risk_label(fit) if bound is None else "Risk over the bound")
    return canvas.figure_of(panels[0])
