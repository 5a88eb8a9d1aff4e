"""The look of every figure: one column wide, and told apart by line and marker, so that it reads in grey."""

import io
import math
import textwrap
import warnings
from functools import cache
from itertools import cycle, product
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image

WIDTH = 3.4  # inches
INK, ACCENT, GREY = "#111111", "#1f5fa8", "#777777"
_WARM, _DPI = "#c2571a", 200
_STYLE = {
    "font.size": 7.5,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "lines.linewidth": 1.0,
    "lines.markersize": 3.2,
    "lines.markeredgewidth": 0.7,
    "legend.frameon": False,
    "legend.fontsize": 7,
    "text.parse_math": False,  # a label's $ is text
    "text.usetex": False,
    "pdf.fonttype": 42,
}
_TICKS: dict[float, list[float]] = {2: [1], 0.7: [1, 2, 5], 0.3: [1, 1.5, 2, 3, 4, 5, 6, 8]}  # by span in decades
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def style() -> Any:
    return rc_context(_STYLE)  # type: ignore[arg-type]


def series() -> Any:
    """Endless distinct styles for several series."""
    looks = list(zip([INK, ACCENT, _WARM, GREY], "os^D", ["-", "--", "-.", ":"]))
    return cycle(
        {"color": colour, "marker": marker, "linestyle": line, "markerfacecolor": fill or colour}
        for fill, (colour, marker, line) in product([None, "white"], looks)
    )


def panels(title: str, *heights: float, left: float = 0.72, bottom: float = 0.4) -> tuple[Figure, list[Axes]]:
    """Stacked axes of the given heights in inches. Fixed margins spare matplotlib a second layout pass."""
    lines = textwrap.wrap(title, 54, max_lines=3)
    top, gap = 0.1 + 0.14 * len(lines), 0.1
    total = top + sum(heights) + gap * (len(heights) - 1) + bottom
    figure, axes, y = Figure(figsize=(WIDTH, total)), [], total - top
    figure.text(0.5, 1 - 0.05 / total, "\n".join(lines), ha="center", va="top", fontsize=8)
    for height in heights:
        axes.append(figure.add_axes((left / WIDTH, (y - height) / total, (WIDTH - left - 0.1) / WIDTH, height / total)))
        y -= height + gap
    return figure, axes


def log10(values: Any) -> Any:
    """Data for an axis that `log_ticks` labels. Missing and non-positive values are not drawn."""
    array = np.array(values, float)
    return np.log10(np.where(array > 0, array, np.nan))


def log_ticks(axis: Any, labelled: bool = True) -> None:
    """Label an axis of base-10 logs. matplotlib's own log scale takes several times as long to draw."""
    low, high = axis.get_view_interval()
    span, first = high - low, math.floor(low)
    if steps := next((multiples for least, multiples in _TICKS.items() if span > least), None):
        ticks = list(product(range(first, math.ceil(high) + 1, math.ceil(span / 6)), steps))
    else:
        evenly = np.array(MaxNLocator(5).tick_values(10 ** (low - first), 10 ** (high - first))).tolist()
        ticks = [(first, m) if m < 10 else (first + 1, m / 10) for m in evenly]
    ticks = [(k, m) for k, m in ticks if low <= k + math.log10(m) <= high]
    ticks = ticks[:: len(ticks) // 8 + 1]

    def label(k: int, m: float) -> str:
        plain = span <= 2 and low > -4 and high < 4.7
        return f"{m * 10.0**k:g}" if plain else f"{m:g}·" * (m != 1) + f"10{str(k).translate(_SUPERSCRIPTS)}"

    axis.set_ticks([k + math.log10(m) for k, m in ticks], [label(k, m) if labelled else "" for k, m in ticks])


def render(figure: Figure, kind: str) -> bytes:
    out = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # a label may hold glyphs that the font lacks
        if kind == "pdf":
            figure.savefig(out, format="pdf", metadata={"CreationDate": None})
        else:  # a palette makes a report with hundreds of figures a third of the size
            figure.set_dpi(_DPI)
            (canvas := FigureCanvasAgg(figure)).draw()
            image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
            image.quantize(palette=_palette(), dither=Image.Dither.NONE).save(out, "png", dpi=(_DPI, _DPI))
    return out.getvalue()


@cache
def _palette() -> Image.Image:
    """Each of our colours, fading to white."""
    shades = np.linspace(0, 1, 20)[:, None, None]
    colours = 1 - shades * (1 - to_rgba_array(["black", ACCENT, _WARM])[:, :3])
    palette = Image.new("P", (1, 1))
    palette.putpalette((255 * colours).round().astype(np.uint8).tobytes())
    return palette
