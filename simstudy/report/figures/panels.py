"""A figure of several series in several panels, such as each estimator under each model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simstudy.report.figures import canvas
from simstudy.report.figures.canvas import Look

_LONGEST_NAME = 44


class Series(NamedTuple):
    """`draw` takes axes and a look, and returns the artist that stands for the series in the legend."""

    panel: str
    name: str
    draw: Callable[[Axes, Look], Any]


@dataclass(frozen=True)
class Frame:
    """What every panel has. `prepare` sets the scales and draws any reference, whose legend entries it returns."""

    title: str
    xlabel: str
    ylabel: str
    prepare: Callable[[Axes], dict[str, Any]]
    references: Sequence[str] = ()  # the labels of those entries

    def relabelled(self, title: str | None, xlabel: str | None, ylabel: str | None) -> "Frame":
        return Frame(
            self.title if title is None else title,
            self.xlabel if xlabel is None else xlabel,
            self.ylabel if ylabel is None else ylabel,
            self.prepare,
            self.references,
        )


def draw(series: Sequence[Series], frame: Frame, ax: Axes | Sequence[Axes] | None, across: int = 0) -> Figure:
    """On a new figure; or on the caller's axes, which are one for each panel, or one for all."""
    panels = list(dict.fromkeys(each.panel for each in series))
    with canvas.style(ax):
        if ax is None:
            names = dict.fromkeys([*(_label(each.name) for each in series if each.name), *frame.references])
            axes = canvas.side_by_side(frame.title, panels, list(names), across)
        else:
            axes = canvas.given(ax, len(panels))
        if len(axes) < len(panels):
            series = [Series("", ", ".join(filter(None, each[:2])), each.draw) for each in series]
            panels = [""]

        looks = dict(zip(dict.fromkeys(each.name for each in series), canvas.series(axes[0])))
        entries: dict[str, Any] = {}
        references: dict[str, Any] = {}
        for panel, own in zip(panels, axes):
            references |= frame.prepare(own)
            for each in series:
                if each.panel == panel:
                    entries[_label(each.name)] = each.draw(own, looks[each.name])
            own.set_xlabel(frame.xlabel)
            if ax is not None or own.get_position().x0 == axes[0].get_position().x0:
                own.set_ylabel(frame.ylabel)
        entries.pop("", None)

        figure = canvas.figure_of(axes[0])
        if ax is None:
            canvas.legend_below(figure, entries | references)
        else:
            _title_given(axes, panels, frame.title)
            canvas.legend(axes[0], entries | references)
    return figure


def _label(name: str) -> str:
    return canvas.shortened(name, _LONGEST_NAME)


def _title_given(axes: list[Axes], panels: list[str], title: str) -> None:
    if len(axes) == 1:
        axes[0].set_title(title or canvas.literal(panels[0]))
        return
    for own, panel in zip(axes, panels):
        own.set_title(canvas.literal(panel))
    if title:
        canvas.figure_of(axes[0]).suptitle(title)
