"""Logarithmic axes, and data with error bars on them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.container import ErrorbarContainer
from matplotlib.ticker import Formatter, LogLocator, MaxNLocator, NullLocator

from simstudy.arrays import Array
from simstudy.ladder import show
from simstudy.report import notation

Z = 1.96  # standard errors in half of a 95% interval
_MOST_TICKS = 6
_MULTIPLES = ((2.2, [1]), (1.5, [1, 3]), (0.7, [1, 2, 5]), (0.3, [1, 1.5, 2, 3, 5, 7]))  # by the span in decades
_DEEPEST = 20  # an interval that reaches 0 is drawn down to the value over this
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class RoundPlaces(LogLocator):
    """A few round values, over any span. matplotlib's own minor ticks take most of the time that a figure costs."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        low, high = sorted(np.log10([vmin, vmax]))
        multiples = next((each for least, each in _MULTIPLES if high - low > least), None)
        if multiples is None:
            unit = 10.0 ** math.floor(low)
            places = unit * np.array(
                MaxNLocator(4, steps=[1, 2, 5, 10], min_n_ticks=3).tick_values(*10 ** np.array([low, high]) / unit)
            )
        else:
            stride = math.ceil((high - low) / _MOST_TICKS)
            powers = range(stride * math.floor(low / stride), math.floor(high) + 1, stride)
            places = np.array([float(f"{multiple}e{power}") for power in powers for multiple in multiples])
        return places[(places >= min(vmin, vmax)) & (places <= max(vmin, vmax))]


class ShortLabels(Formatter):
    """Plain numbers where all are short, and otherwise powers of ten."""

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        if all(1e-4 <= value < 1e5 for value in values):
            return [show(float(f"{value:.6g}")) for value in values]
        return [self(value) for value in values]

    def __call__(self, x: float, pos: int | None = None) -> str:
        digits, power = f"{x:.5e}".split("e")
        factor = "" if float(digits) == 1 else f"{float(digits):g}·"
        return f"{factor}10{str(int(power)).translate(_SUPERSCRIPTS)}"


def logarithmic(axes: Axes, which: str = "xy") -> None:
    for name in which:
        axes.set(**{f"{name}scale": "log"})
        axis = getattr(axes, f"{name}axis")
        axis.set_major_locator(RoundPlaces())
        axis.set_major_formatter(ShortLabels())
        axis.set_minor_locator(NullLocator())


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


def index_label(name: str) -> str:
    """The label of an axis that holds an index."""
    written = f"${notation.symbol(name).tex}$"
    return f"Sample size {written}" if name == "n" else written
