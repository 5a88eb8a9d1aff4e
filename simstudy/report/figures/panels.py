"""A figure of several series in several panels, such as each estimator under each model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simstudy.report.figures import canvas
from simstudy.report.figures.canvas import Look

_LONGEST_NAME = 44


class Series(NamedTuple):
    """One line of one panel.

    Attributes:
        panel: The panel's heading.
        name: The line's label. Lines of one name have one look.
        draw: Draws it on some axes in a look, and returns the artist that stands for it in the legend.
        behind: Likewise draws what it is compared with, and returns any further entries of the legend.
    """

    panel: str
    name: str
    draw: Callable[[Axes, Look], Any]
    behind: Callable[[Axes, Look], dict[str, Any]] | None = None


@dataclass(frozen=True)
class Frame:
    """What every panel has. `prepare` sets the scales and draws any reference, whose legend entries it returns."""

    title: str
    xlabel: str
    ylabel: str
    prepare: Callable[[Axes], dict[str, Any]]

    def relabelled(self, title: str | None, xlabel: str | None, ylabel: str | None) -> "Frame":
        given = {"title": title, "xlabel": xlabel, "ylabel": ylabel}
        labels: dict[str, Any] = {name: text for name, text in given.items() if text is not None}
        return replace(self, **labels)


def draw(series: Sequence[Series], frame: Frame, ax: Axes | Sequence[Axes] | None = None, across: int = 0) -> Figure:
    """Draw the series on a new figure; or on the caller's axes, which are one for each panel, or one for all."""
    panels = list(dict.fromkeys(each.panel for each in series))
    with canvas.style(ax):
        axes = canvas.side_by_side(frame.title, panels, across) if ax is None else canvas.given(ax, len(panels))
        if len(axes) < len(panels):
            series = [each._replace(panel="", name=", ".join(filter(None, each[:2]))) for each in series]
            panels = [""]

        looks = dict(zip(dict.fromkeys(each.name for each in series), canvas.series(axes[0])))
        entries: dict[str, Any] = {}
        references: dict[str, Any] = {}
        for panel, own in zip(panels, axes):
            references |= frame.prepare(own)
            for each in series:
                if each.panel == panel:
                    entries[each.name] = each.draw(own, looks[each.name])
                    for label, artist in each.behind(own, looks[each.name]).items() if each.behind else ():
                        references.setdefault(label, artist)
            own.set_xlabel(frame.xlabel)
            if ax is not None or own.get_position().x0 == axes[0].get_position().x0:
                own.set_ylabel(frame.ylabel)
        entries = {canvas.shortened(name, _LONGEST_NAME): entries[name] for name in looks if name} | references

        figure = canvas.figure_of(axes[0])
        if ax is None:
            canvas.legend_below(figure, entries)
        else:
            _title_given(axes, panels, frame.title)
            canvas.legend(axes[0], entries)
    return figure


def share_scale(panels: Sequence[Axes]) -> None:
    """Give the panels one vertical range, so that they can be compared."""
    lows, highs = zip(*(axes.get_ylim() for axes in panels))
    for axes in panels:
        axes.set_ylim(min(lows), max(highs))


def _title_given(axes: list[Axes], panels: list[str], title: str) -> None:
    if len(axes) == 1:
        axes[0].set_title(title or canvas.literal(panels[0]))
        return
    for own, panel in zip(axes, panels):
        own.set_title(canvas.literal(panel))
    if title:
        canvas.figure_of(axes[0]).suptitle(title)
