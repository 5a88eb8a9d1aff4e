"""The look of every figure. Series differ in line and marker as well as in colour, so that they read in grey."""

import io
import math
import re
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cache
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib import style as styles
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from PIL import Image

from simstudy.errors import quote, require

ACCENT = "#1f5fa8"
GREY = "#777777"
_COLOURS = ("#c2571a", "#2a7f4f", "#8a3f9e", "#9a7b00")  # of the third and later series
_DPI = 200

# Lengths are in inches.
_COLUMN = 3.4
_PAGE = 6.5
_LEFT = 0.68
_RIGHT = 0.18
_BOTTOM = 0.45
_LINE = 0.135  # of text
_LETTER = 0.06

_TEXT: Any = {"text.usetex": False, "text.parse_math": True}
_STYLE = _TEXT | {
    "font.family": ["STIXGeneral", "DejaVu Sans"],  # both come with matplotlib, and the first is quicker to embed
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.formatter.useoffset": False,
    "lines.linewidth": 1.0,
    "lines.markersize": 3.2,
    "lines.markeredgewidth": 0.7,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "legend.title_fontsize": 7.5,
    "legend.handlelength": 1.8,
    "legend.borderaxespad": 0.2,
    "mathtext.fontset": "stix",
    "mathtext.default": "regular",  # each further font costs a PDF as much as all its drawing
    "savefig.dpi": _DPI,
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "ps.fonttype": 42,
}

Look = dict[str, Any]


def style(ax: object = None) -> AbstractContextManager[None]:
    """Our whole style, whatever the caller's is. On the caller's own axes, theirs stays."""
    if ax is not None:
        return rc_context(_TEXT)
    return styles.context(["default", _STYLE])


class StyledFigure(Figure):
    """A figure that is saved in its own style, whichever is in force by then."""

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with style():
            super().savefig(*args, **kwargs)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        with style():
            return png(self), {"width": shown_width(self)}


def shown_width(figure: Figure) -> int:
    """A figure's width in a browser's pixels."""
    return round(figure.get_figwidth() * _DPI * 0.6)


def literal(text: str) -> str:
    """Users' text, in which a dollar sign starts no formula."""
    return " ".join(text.split()).replace("$", r"\$")


def wrapped(text: str, inches: float = _COLUMN, lines: int = 3) -> str:
    """Users' text, in lines that fit."""
    return "\n".join(map(literal, textwrap.wrap(text, int(inches / _LETTER), max_lines=lines, placeholder="…")))


def shortened(text: str, letters: int) -> str:
    """Users' text, without its middle if it is too long."""
    if len(text) > letters:
        text = f"{text[: letters // 3]}…{text[letters // 3 - letters + 1 :]}"
    return literal(text)


def ink(axes: Axes) -> Any:
    """The colour of the axes' own labels, which shows on their background."""
    return axes.xaxis.label.get_color()


def series(axes: Axes) -> Iterator[Look]:
    """Endless distinct looks."""
    colours = cycle([ink(axes), ACCENT, *_COLOURS])
    lines = cycle(["-", "--", "-.", ":"])
    for position, marker in enumerate(cycle("os^Dv<P")):
        colour = next(colours)
        fill = "none" if position // 6 % 2 else colour
        yield {"color": colour, "marker": marker, "linestyle": next(lines), "markerfacecolor": fill}


def fine(count: int) -> Look:
    """The change of look that keeps a line of many points from being all markers."""
    return {"markersize": 2.0} if count > 8 else {}


def figure_of(axes: Axes) -> Figure:
    """The whole figure, also for axes in a subfigure."""
    return axes.figure.figure  # type: ignore[union-attr]


def stacked(title: str, *heights: float, left: float = _LEFT, bottom: float = _BOTTOM) -> list[Axes]:
    """Axes of these heights in a figure one column wide. Fixed margins spare matplotlib a second pass."""
    gap = 0.1
    top = 0.12 + _LINE * len(title.splitlines())
    total = top + sum(heights) + gap * (len(heights) - 1) + bottom
    width = _COLUMN - left - _RIGHT
    figure = StyledFigure(figsize=(_COLUMN, total))
    for height in heights:
        top += height
        figure.add_axes((left / _COLUMN, 1 - top / total, width / _COLUMN, height / total))
        top += gap
    figure.axes[0].set_title(title, x=(_COLUMN / 2 - left) / width, y=1)
    return figure.axes


def side_by_side(title: str, names: Sequence[str], across: int = 0) -> list[Axes]:
    """A panel for each name, `across` to a row, in a figure one page wide. A single panel is one column wide."""
    if len(names) == 1:
        return stacked(title or wrapped(names[0]), 2.0)
    across = across or (2 if len(names) in (2, 4) else 3)
    down = math.ceil(len(names) / across)
    width = _PAGE / across - 0.5 - 0.18 / across - _RIGHT / 2
    headings = [wrapped(name, width + 0.3, lines=2) for name in names]
    above = 0.12 + _LINE * max(len(heading.splitlines()) for heading in headings)
    height = min(1.9, 0.95 * width)
    top = 1.5 * _LINE * len(title.splitlines())
    pitch = above + height + _BOTTOM
    total = top + down * pitch
    figure = StyledFigure(figsize=(_PAGE, total))
    for position, heading in enumerate(headings):
        row, column = divmod(position, across)
        x = _LEFT + column * (_PAGE - 0.18) / across
        y = total - top - row * pitch - above - height
        figure.add_axes((x / _PAGE, y / total, width / _PAGE, height / total)).set_title(heading, y=1)
    if title:
        figure.suptitle(title, y=0.995, fontsize=10)
    return figure.axes


def given(ax: Axes | Sequence[Axes], count: int) -> list[Axes]:
    """The caller's axes: one for everything, or one for each of `count` panels."""
    axes = list(np.ravel(np.array(ax, object)))
    require(all(isinstance(each, Axes) for each in axes), "ax", f"must be matplotlib axes, not {quote(ax)}.")
    wanted = "one axes" if count == 1 else f"one axes, or {count} of them"
    require(len(axes) in (1, count), "ax", f"must be {wanted}, not {len(axes)}.")
    return axes


def legend_below(figure: Figure, entries: dict[str, Any]) -> None:
    """Lengthen a figure by a legend at its foot. `entries` has the artist of each label."""
    if not entries:
        return
    width, height = figure.get_size_inches()
    widest = 0.5 + _LETTER * max(len(re.sub(r"\\[a-z]+|[\\${}^]", "", label)) for label in entries)
    lines = math.ceil(len(entries) / max(1, int(width / widest)))
    added = 0.04 + 1.22 * _LINE * lines
    figure.set_figheight(height + added)
    kept = height / (height + added)
    for axes in figure.axes:
        left, bottom, across, down = axes.get_position().bounds
        axes.set_position((left, 1 - (1 - bottom) * kept, across, down * kept))
    columns = math.ceil(len(entries) / lines)
    figure.legend(entries.values(), entries, loc="lower center", ncols=columns, handlelength=2.6, columnspacing=1.4)


def legend(axes: Axes, entries: dict[str, Any], **options: Any) -> None:
    """Add entries to what the axes' legend already lists."""
    handles, labels = axes.get_legend_handles_labels()
    earlier = {label: handle for label, handle in zip(labels, handles) if label not in entries}
    if everything := earlier | entries:
        axes.legend(everything.values(), everything, alignment="left", **options)


def pdf(figure: Figure) -> bytes:
    out = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # a label may hold glyphs that the font lacks
        Figure.savefig(figure, out, format="pdf", metadata={"CreationDate": None})
    return out.getvalue()


def png(figure: Figure) -> bytes:
    """A figure as a PNG file with a palette, which makes a report with hundreds of figures a third of the size."""
    figure.set_dpi(_DPI)
    canvas = FigureCanvasAgg(figure)
    with warnings.catch_warnings(action="ignore"):
        canvas.draw()
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    out = io.BytesIO()
    image.quantize(palette=_palette(), dither=Image.Dither.NONE).save(out, "png", dpi=(_DPI, _DPI))
    return out.getvalue()


@cache
def _palette() -> Image.Image:
    """Each of our colours, fading to white."""
    shades = np.linspace(0, 1, 20)[:, None, None]
    colours = 1 - shades * (1 - to_rgba_array(["black", ACCENT, *_COLOURS])[:, :3])
    palette = Image.new("P", (1, 1))
    palette.putpalette((255 * colours).round().astype(np.uint8).tobytes())
    return palette
