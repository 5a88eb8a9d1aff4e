"""Logarithmic axes, and data with error bars on them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.container import ErrorbarContainer
from matplotlib.ticker import FixedLocator, Formatter, LogLocator, MaxNLocator, NullLocator

from simstudy.arrays import Array

Z = 1.96  # standard errors in half of a 95% interval
_MOST_TICKS = 6
_FEWEST_TICKS = 3
_MULTIPLES = ([1], [1, 3], [1, 2, 5], [1, 2, 3, 5])  # of each power of ten; the first that gives enough ticks is taken
_SHORT = 4  # characters of a size that can label a tick in a small panel
_DEEPEST = 20  # an interval that reaches 0 is drawn down to the value over this


class RoundPlaces(LogLocator):
    """A few round values, over any span. matplotlib's own minor ticks take most of the time that a figure costs."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        low, high = sorted([vmin, vmax])
        first = math.floor(math.log10(low))
        last = math.floor(math.log10(high))
        stride = math.ceil((math.log10(high) - math.log10(low)) / _MOST_TICKS) or 1
        powers = range(stride * (first // stride), last + 1, stride)
        for multiples in _MULTIPLES:
            places = np.array([float(f"{multiple}e{power}") for power in powers for multiple in multiples])
            places = places[(places >= low) & (places <= high)]
            if len(places) >= _FEWEST_TICKS:
                return places
        unit = 10.0**first
        even = MaxNLocator(4, steps=[1, 2, 5, 10], min_n_ticks=_FEWEST_TICKS).tick_values(low / unit, high / unit)
        places = unit * np.array(even)
        return places[(places >= low) & (places <= high)]


class ShortLabels(Formatter):
    """Plain numbers where all are short, and otherwise powers of ten."""

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        if all(1e-4 <= value < 1e5 for value in values):
            return [f"{value:g}" for value in values]
        return [self(value) for value in values]

    def __call__(self, x: float, pos: int | None = None) -> str:
        digits, power = f"{x:.5e}".split("e")
        factor = "" if float(digits) == 1 else f"{float(digits):g}×"
        return f"{factor}$10^{{{int(power)}}}$"


def logarithmic(axes: Axes, which: str = "xy") -> None:
    for name in which:
        axes.set(**{f"{name}scale": "log"})
        axis = getattr(axes, f"{name}axis")
        axis.set_major_locator(RoundPlaces())
        axis.set_major_formatter(ShortLabels())
        axis.set_minor_locator(NullLocator())


def mark_sizes(axes: Axes, sizes: Array) -> None:
    """Puts the ticks of a logarithmic x axis at the sizes themselves, if those are few, short and well apart."""
    places = np.unique(sizes)
    steps = np.diff(np.log(places))
    is_short = all(len(f"{place:g}") <= _SHORT for place in places)
    if is_short and np.all(steps >= steps.sum() / (_MOST_TICKS - 1)):
        axes.xaxis.set_major_locator(FixedLocator(places.tolist()))


def leave_headroom(axes: Axes, share: float = 0.2) -> None:
    """Lengthens a logarithmic y axis by a share of its span, for a legend."""
    low, high = axes.get_ylim()
    axes.set_ylim(low, high * (high**share / low**share))


def positive(values: Any) -> Array:
    """Values for a logarithmic axis. The others become NaN, and are not drawn."""
    array = np.array(values, float)
    return np.where((array > 0) & np.isfinite(array), array, np.nan)


def with_intervals(axes: Axes, x: Any, y: Any, se: Any, **look: Any) -> ErrorbarContainer:
    """Values with their 95% intervals."""
    reach = Z * np.nan_to_num(np.array(se, float), posinf=0)
    if axes.get_yscale() == "log":
        y = positive(y)
        bars = [np.minimum(reach, y * (1 - 1 / _DEEPEST)), reach]
    else:
        y = np.where(np.isfinite(y), y, np.nan)
        bars = [reach, reach]
    return axes.errorbar(np.array(x, float), y, bars, elinewidth=0.7, **look)
