"""The risk over the bound against each parameter, with a line for each size."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simstudy.arrays import Array
from simstudy.errors import require
from simstudy.rates.fit import Fit
from simstudy.rates.uniform_wording import drift_of
from simstudy.report.figures import canvas, panels
from simstudy.report.figures.canvas import Look
from simstudy.report.figures.labels import index_label, mathtext, place, risk_label, verdict_title
from simstudy.report.figures.panels import Frame, Series
from simstudy.report.figures.scales import logarithmic
from simstudy.report.tables import evenly

_MOST_LINES = 6
_WIDE = 20  # the factor between the sizes' peaks above which the scale is logarithmic
_DEPTH = 30  # the factor by which that scale reaches below the lowest peak
_NARROW = 50  # the range of a parameter, over its last worst value's distance from their limit, that is magnified
_MOST_DECADES = 3  # with a tick, on each side of that limit


def profile(
    fit: Fit,
    ax: Axes | Sequence[Axes] | None = None,
    *,
    title: str | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
) -> Figure:
    """Risk/bound against each parameter, at the worst values of any others. A marker is on each size's worst value.

    Under a uniform bound the lines stay below one ceiling. Of a long ladder, a few sizes are chosen evenly. Where the
    worst values close in on a point, the axis is magnified around it.

    Args:
        fit: A verdict over parameters.
        ax: The axes to draw on, one for each parameter.
        title, xlabel, ylabel: In place of the usual ones.
    """
    require(fit.profile and fit.worst, "This figure", "needs a study with parameters, in `over`.")
    assert fit.profile is not None and fit.worst is not None
    cells = {name: np.array(column, float) for name, column in fit.profile.cells.items()}
    ratio = np.array(fit.profile.ratio, float)
    ratio[np.isinf(ratio)] = np.nan
    indices = [axis.name for axis in fit.axes]
    points = list(dict.fromkeys(zip(*(cells[name].tolist() for name in indices))))
    names = [name for name in fit.worst if np.ptp(cells[name])] or list(fit.worst)[:1]

    series = []
    peaks = []
    for position in evenly(list(range(len(fit.worst[names[0]]))), _MOST_LINES):
        point = dict(zip(indices, points[position]))
        own = np.all([cells[name] == value for name, value in point.items()], axis=0)
        label = ", ".join(place(name, value) for name, value in point.items())
        peaks.append(np.fmax.reduce(ratio[own]))
        for name in names:
            others = [cells[other] == fit.worst[other][position] for other in fit.worst if other != name]
            on_line = np.all([own, *others], axis=0)
            line = partial(_line, cells[name][on_line], ratio[on_line], fit.worst[name][position])
            series.append(Series(f"Along {name}" if len(names) > 1 else "", label, line))

    usual = Frame(verdict_title(fit), index_label(names[0]), _ratio_label(fit), lambda axes: {})
    given = None if ax is None else canvas.given(ax, len(names))
    require(given is None or len(given) == len(names), "ax", f"must be {len(names)} axes, one for each parameter.")
    figure = panels.draw(series, usual.relabelled(title, xlabel, ylabel), ax)
    with canvas.style(ax):
        for axes, name in zip(given or figure.axes, names):
            axes.set_xlabel(index_label(name) if xlabel is None else xlabel)
            _vertical_scale(axes, np.array(peaks))
            axes.locator_params(axis="x", nbins=5)
            if found := drift_of(fit, name):
                _magnify(axes, cells[name], found.limit, abs(fit.worst[name][-1] - found.limit))
    return figure


def _line(values: Array, ratio: Array, worst: float, axes: Axes, look: Look) -> Any:
    order = np.argsort(values)
    marked = np.flatnonzero(values[order] == worst).tolist()
    return axes.plot(values[order], ratio[order], markevery=marked, **look)[0]


def _vertical_scale(axes: Axes, peaks: Array) -> None:
    """Linear from 0, unless the peaks differ too much for that."""
    peaks = peaks[peaks > 0]
    if len(peaks) and peaks.max() > _WIDE * peaks.min():
        logarithmic(axes, "y")
        axes.set_ylim(peaks.min() / _DEPTH, 2 * peaks.max())
    else:
        axes.set_ylim(bottom=0)


def _magnify(axes: Axes, values: Array, limit: float, nearest: float) -> None:
    """Spread the axis by an inverse hyperbolic sine around the `limit` of the worst values, if they come too near."""
    if np.ptp(values) < _NARROW * nearest:
        return
    axes.set_xscale(
        "function", functions=(lambda x: np.arcsinh((x - limit) / nearest), lambda y: limit + nearest * np.sinh(y))
    )
    axes.set_xlim(values.min(), values.max())
    powers = range(math.floor(math.log10(np.abs(values - limit).max())), math.floor(math.log10(nearest)), -1)
    distances = [10.0**power for power in powers[:: math.ceil(len(powers) / _MOST_DECADES)]]
    ticks = [limit, *(limit + sign * distance for distance in distances for sign in (-1, 1))]
    ticks = [tick for tick in ticks if values.min() <= tick <= values.max()]
    axes.set_xticks(ticks, [f"{tick:.12g}".replace("-", "−") for tick in ticks])


def _ratio_label(fit: Fit) -> str:
    if fit.theory is None:
        return risk_label(fit)
    bound = mathtext(fit.theory.formula if fit.theory.over else fit.theory.rate)
    return f"Risk over {bound or 'the bound'}"
