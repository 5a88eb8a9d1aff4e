"""The distribution of the estimates themselves, at the finest point of the ladder."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtri

from simstudy.arrays import Array
from simstudy.errors import require
from simstudy.ladder import Axis, Point
from simstudy.report.figures import canvas, panels
from simstudy.report.figures.canvas import ACCENT, GREY, Look
from simstudy.report.figures.panels import Frame, Series
from simstudy.summaries.estimated_curves import Curves

_ENVELOPE = 0.9  # the share of the estimates that it holds at each place
_MOST_ACROSS = 4
_MOST_QUANTILES = 200  # that are drawn of one estimator
_TRUTH = "truth"
_MEDIAN = f"median, and {_ENVELOPE:.0%} of the estimates"


def _finest(stored: Sequence[Curves]) -> list[Curves]:
    """The curves in one variable at the finest of their points."""
    lines = [each for each in stored if np.size(each.at) == len(each.at) > 1]
    require(lines, "These results", "hold no curves in one variable.")
    axes = tuple(Axis.of(name, [each.point[name] for each in lines]) for name in lines[0].point)
    finest = max(Point(tuple(each.point.items()), axes) for each in lines)
    return [each for each in lines if dict(each.point) == dict(finest)]


def curves(
    stored: Sequence[Curves],
    ax: Axes | Sequence[Axes] | None = None,
    title: str | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
) -> Figure:
    """The pointwise median of the estimated curves, within the envelope of their 5% and 95% quantiles.

    Args:
        stored: The curves of some models and estimators. Each pair has a panel, at the finest of their points.
        ax: The axes to draw on: one for each pair, or one for all.
        title: In place of the sample size.
        xlabel: In place of x.
        ylabel: In place of "Estimate".
    """
    shown = _finest(stored)
    models = {each.model for each in shown}
    estimators = {each.estimator for each in shown}
    is_overlaid = isinstance(ax, Axes) and len(shown) > 1

    levels = [(1 - _ENVELOPE) / 2, 0.5, (1 + _ENVELOPE) / 2]
    envelopes = {each: each.truth + np.quantile(each.errors, levels, axis=0) for each in shown}
    extremes = {}  # a model's panels share a scale
    for model in models:
        values = np.concatenate([np.append(envelopes[each], each.truth) for each in shown if each.model == model])
        extremes[model] = (np.nanmin(values), np.nanmax(values))

    def prepare(axes: Axes) -> dict[str, Any]:
        axes.locator_params(nbins=5)
        return {_TRUTH: axes.plot([], [], color=canvas.ink(axes), linestyle="--")[0]}

    def band(each: Curves, axes: Axes, look: Look) -> Any:
        colour = look["color"] if is_overlaid else ACCENT
        at = np.ravel(each.at)
        low, median, high = envelopes[each]
        envelope = axes.fill_between(at, low, high, color=colour, alpha=0.2, linewidth=0)
        (line,) = axes.plot(at, median, color=colour)
        axes.plot(at, each.truth, color=canvas.ink(axes), linestyle="--", linewidth=0.8)
        axes.update_datalim([(at[0], extreme) for extreme in extremes[each.model]])
        return envelope, line

    series = []
    for each in shown:
        panel = f"{each.model}: {each.estimator}" if len(models) > 1 else each.estimator
        series.append(Series(panel, "" if is_overlaid else _MEDIAN, partial(band, each)))
    where = str(Point(tuple(shown[0].point.items())))
    heading = f"{shown[0].estimator}, {where}" if len(shown) == 1 else where
    usual = Frame(canvas.wrapped(heading), "x", "Estimate", prepare)
    across = len(estimators) if 1 < len(estimators) <= _MOST_ACROSS else 0
    return panels.draw(series, usual.relabelled(title, xlabel, ylabel), ax, across)


def quantiles(
    errors: Mapping[tuple[str, str], Array],
    law: Any = None,
    quantity: str = "Studentised estimate",
    where: str = "",
    ax: Axes | Sequence[Axes] | None = None,
    title: str | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
) -> Figure:
    """A QQ plot: the quantiles of scaled errors against those of their supposed limit law.

    Args:
        errors: The scaled errors, by their panel and their name in the legend.
        law: Anything with a quantile function `ppf`. The default is N(0, 1).
        quantity: What the errors are, in words.
        where: The point of the ladder at which they were drawn, in words.
        ax: The axes to draw on: one for each panel, or one for all.
        title: In place of `where`.
        xlabel: In place of the law's name.
        ylabel: In place of `quantity`.
    """

    def prepare(axes: Axes) -> dict[str, Any]:
        centre = float(quantile(0.5))
        axes.axline((centre, centre), slope=1, color=GREY, linewidth=0.6)
        return {}

    def points(values: Array, axes: Axes, look: Look) -> Any:
        """Draw the values that lie evenly on the normal scale, which thins the middle and keeps the tails."""
        values = np.sort(values[~np.isnan(values)])
        levels = (np.arange(len(values)) + 0.5) / len(values)
        normal = ndtri(levels)
        kept = np.unique(np.searchsorted(normal, np.linspace(normal[0], normal[-1], _MOST_QUANTILES)))
        thin: Look = look | {"linestyle": "none", "markersize": 1.8, "markeredgewidth": 0.3}
        return axes.plot(quantile(levels[kept]), values[kept], **thin)[0]

    quantile = ndtri if law is None else law.ppf
    series = [Series(*names, partial(points, values)) for names, values in errors.items() if np.isfinite(values).any()]
    require(series, "A QQ plot", "needs estimates and their truth.")
    of_law = "Normal quantile" if law is None else "Quantile of the limit law"
    usual = Frame(canvas.wrapped(where), of_law, canvas.literal(quantity), prepare)
    return panels.draw(series, usual.relabelled(title, xlabel, ylabel), ax)
