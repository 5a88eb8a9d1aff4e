"""Figures that compare several fits."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simstudy.arrays import Array
from simstudy.rates.fit import EXACT_RISK, Fit
from simstudy.report import rows
from simstudy.report.figures import canvas, panels
from simstudy.report.figures.canvas import ACCENT, ink, shortened, stacked, wrapped
from simstudy.report.figures.labels import index_label, risk_label
from simstudy.report.figures.panels import Frame, Series
from simstudy.report.figures.scales import logarithmic, positive, with_intervals
from simstudy.report.figures.slopes import claimed_slope

_MOST_LABELS = 150  # rows of a forest plot that are named
_MOST_SERIES = 8
_MOST_CATEGORIES = 5
_MOST_CURVES = 10  # risk curves that a legend tells apart
_CLAIM_MARK: Any = {"linestyle": "none", "markeredgewidth": 1.2}


def _estimates(fits: Sequence[Fit]) -> tuple[Array, Array]:
    """Each fit's exponent, and the lengths of the two sides of its interval."""
    found = [rows.estimate(fit) for fit in fits]
    values = np.array([each.value for each in found], float)
    ends = np.array([each.interval or (None, None) for each in found], float).T
    return values, np.nan_to_num(np.abs(ends - values), posinf=0)


def _claims(fits: Sequence[Fit]) -> Array:
    return np.array([fit.theory_exponent for fit in fits], float)


def _title(fits: Sequence[Fit], claim_mark: str) -> str:
    kind = "Limit exponents" if any(fit.limit is not None for fit in fits) else "Exponents"
    claims = f"; {claim_mark} are claims" if np.isfinite(_claims(fits)).any() else ""
    return wrapped(f"{kind}, 95% intervals{claims}")


def _by_index(fit: Fit) -> list[Fit]:
    """A fit on a grid stands for one along each of its indices."""
    if not (fit.grid and fit.grid.along):
        return [fit]
    return [
        Fit(
            label=f"{fit.label}, in {name}",
            exponent=each.exponent,
            interval=each.interval,
            theory_exponent=each.claimed,
        )
        for name, each in fit.grid.along.items()
    ]


def forest(fits: Sequence[Fit]) -> Figure:
    """Each fit's exponent beside its claim."""
    fits = [row for fit in fits for row in _by_index(fit)]
    is_named = len(fits) <= _MOST_LABELS
    y = 1 + np.arange(len(fits))
    if is_named:
        (axes,) = stacked(_title(fits, "bars"), 0.3 + 0.115 * len(fits), left=1.55)
        axes.set_yticks(y, [shortened(fit.label, 29) for fit in fits], fontsize=7)
        axes.grid(axis="y", color="0.92", linewidth=0.5)
    else:
        (axes,) = stacked(_title(fits, "bars"), 3.0)
        axes.set_ylabel("Row of the table")
    values, sides = _estimates(fits)
    size = 2.6 if is_named else 1
    axes.errorbar(
        values, y, xerr=sides, linestyle="none", marker="o", markersize=size, color=ACCENT, elinewidth=size / 4
    )
    axes.plot(_claims(fits), y, marker="|", markersize=2.7 * size, color=ink(axes), zorder=3, **_CLAIM_MARK)
    axes.set(xlabel="Exponent", ylim=(len(fits) + 0.8, 0.2))
    axes.locator_params(axis="x", nbins=4)
    return canvas.figure_of(axes)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and bool(np.isfinite(value))


def exponents(fits: Sequence[Fit]) -> Figure:
    """The exponent against one swept key, with a series for each combination of the others; or else a forest plot."""
    settings = rows.varying(fits)
    shared = [key for key in settings[0] if all(each.get(key) is not None for each in settings)]
    if not shared or not fits[0].swept or any(fit.grid for fit in fits):
        return forest(fits)
    numeric = [key for key in shared if all(_is_number(each[key]) for each in settings)]
    key = max(numeric or shared, key=lambda key: len({str(each[key]) for each in settings}))
    categories = list(dict.fromkeys(str(each[key]) for each in settings))
    lines = defaultdict(list)
    for position, each in enumerate(settings):
        others = rows.assignments({name: value for name, value in each.items() if name != key}, fits[position])
        lines[shortened(others, 44)].append(position)
    if len(lines) > _MOST_SERIES or (not numeric and len(categories) > _MOST_CATEGORIES):
        return forest(fits)

    (axes,) = stacked(_title(fits, "dashes"), 2.0)
    if numeric:
        x = np.array([each[key] for each in settings], float)
    else:
        x = np.array([categories.index(str(each[key])) for each in settings], float)
        axes.set_xticks(range(len(categories)), [shortened(name, 42 // len(categories)) for name in categories])
        axes.set_xlim(-0.5, len(categories) - 0.5)
    step = min(0.02 * np.ptp(x), 0.5 * np.ptp(x) / len(categories) / len(lines))
    entries = {}
    for rank, ((label, members), look) in enumerate(zip(lines.items(), canvas.series(axes))):
        members.sort(key=x.__getitem__)
        own = [fits[position] for position in members]
        shifted = x[members] + step * (rank - (len(lines) - 1) / 2)  # so that intervals do not hide each other
        axes.plot(shifted, _claims(own), marker="_", markersize=11, color=look["color"], **_CLAIM_MARK)
        if not numeric:
            look["linestyle"] = "none"
        entries[label] = axes.errorbar(shifted, *_estimates(own), elinewidth=0.7, **look)
    axes.set(xlabel=canvas.literal(key), ylabel="Exponent")
    axes.margins(y=0.15)
    canvas.legend_below(canvas.figure_of(axes), entries if len(lines) > 1 else {})
    return canvas.figure_of(axes)


def risk_curves(fits: Sequence[Fit]) -> Figure:
    """Every fit's risk against the size, with its claimed slope. Of many, only the first and last are named."""

    def prepare(axes: Axes) -> dict[str, Any]:
        logarithmic(axes)
        for fit in fits[1:-1] if is_many else ():
            axes.plot(np.array(fit.sizes, float), positive(fit.risk), color="0.7", linewidth=0.4)
        return {}

    def curve(fit: Fit, axes: Axes, look: canvas.Look) -> Any:
        return with_intervals(axes, fit.sizes, fit.risk, fit.risk_se, **look)

    is_many = len(fits) > _MOST_CURVES
    series = [
        Series("", name, partial(curve, fit), partial(claimed_slope, fit, dict(zip(fit.sizes, fit.risk)), 1))
        for name, fit in zip(rows.short_names(fits), fits)
    ]
    losses = {risk_label(fit) for fit in fits}
    title = f"Risks of all {len(fits):,}" if is_many else "Risks with 95% intervals"
    frame = Frame(title, index_label(fits[0].axes[0].name), losses.pop() if len(losses) == 1 else "Risk", prepare)
    return panels.draw([series[0], series[-1]] if is_many else series, frame)


def exhibit(spec: dict[str, Any], fits: Sequence[Fit]) -> Figure:
    """Curves of theoretical exponents, with measured ones as solid markers and exact limits as open ones."""
    (axes,) = stacked(wrapped(spec["title"]), 2.2)
    for curve, look in zip(spec["curves"], canvas.series(axes)):
        del look["marker"]
        axes.plot(curve["x"], curve["y"], label=canvas.literal(curve["label"]), **look)
    measured = {fit.label: fit for fit in fits if fit.exponent is not None}
    for points, look in zip(spec["points"], canvas.series(axes)):
        present = [(x, measured[label]) for label, x in points["at"].items() if label in measured]
        if present:
            _measured(axes, present, look | {"linestyle": "none"}, canvas.literal(points["label"]))
    axes.set(xlabel=canvas.literal(spec["axis"]), ylabel="Exponent of the squared error")
    axes.legend(loc="lower right")
    return canvas.figure_of(axes)


def _measured(axes: Axes, present: list[tuple[float, Fit]], look: canvas.Look, label: str) -> None:
    places, fits = zip(*present)
    simulated = [replace(fit, limit=None) if fit.basis == EXACT_RISK else fit for fit in fits]
    axes.errorbar(places, *_estimates(simulated), label=label, elinewidth=0.7, **look)
    limits = np.array([fit.exact.exponent if fit.exact else None for fit in fits], float)
    look["markerfacecolor"] = "none"
    axes.plot(places, limits, markersize=6, **look)
