"""Figures and tables that compare several results."""

import textwrap
from collections import defaultdict
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simstudy.report.canvas import ACCENT, INK, panels, series
from simstudy.report.rows import Result


def _bars(results: list[Result]) -> tuple[Any, Any]:
    exponents = np.array([result.get("exponent") for result in results], float)
    return exponents, np.array([np.ptp(result.get("interval") or [0]) / 2 for result in results])


def _theory(results: list[Result]) -> Any:
    return np.array([result.get("theory_exponent") for result in results], float)


def forest(results: list[Result]) -> Figure:
    """Each result's exponent beside its theory."""
    figure, (axes,) = panels(
        "Measured exponents with 95% intervals (dots) and theory (bars)",
        0.3 + 0.115 * min(len(results), 150),
        left=1.55,
    )
    (exponents, spread), y = _bars(results), -np.arange(len(results))
    axes.plot(_theory(results), y, linestyle="none", marker="|", markersize=7, markeredgewidth=1.2, color=INK)
    axes.errorbar(exponents, y, xerr=spread, linestyle="none", marker="o", markersize=2.6, color=ACCENT, elinewidth=0.7)
    labels = [label if len(label := result["label"]) <= 31 else "…" + label[-30:] for result in results]
    axes.set_yticks(y[:: len(y) // 151 + 1], labels[:: len(y) // 151 + 1], fontsize=6)
    axes.set(xlabel="Exponent", ylim=(y[-1] - 0.8, 0.8))
    axes.grid(axis="y", color="0.92", linewidth=0.5)
    return figure


def sweep(results: list[Result]) -> Figure:
    """The exponent against one swept key, with a series for each combination of the others."""
    swept = [result.get("swept") or {} for result in results]
    numeric = [
        key for key in swept[0] if all(type(each[key]) in (int, float) and np.isfinite(each[key]) for each in swept)
    ]
    if not swept[0]:
        return forest(results)
    key = max(numeric or swept[0], key=lambda key: len({str(each[key]) for each in swept}))
    lines = defaultdict(list)
    for result, values in zip(results, swept):
        lines[", ".join(f"{name}={value}" for name, value in values.items() if name != key)].append(result)
    names = list(dict.fromkeys(str(each[key]) for each in swept))
    if len(lines) > 8 or (not numeric and len(names) > 5):
        return forest(results)
    figure, (axes,) = panels("Exponents with 95% intervals; dashes are theory", 2.1, bottom=0.4 + 0.12 * (not numeric))
    span = np.ptp([each[key] for each in swept]) if numeric else len(names)
    for index, ((label, members), look) in enumerate(zip(lines.items(), series())):
        x = np.array(
            [each["swept"][key] if numeric else names.index(str(each["swept"][key])) for each in members], float
        )
        x, order = x + 0.02 * span * (index - (len(lines) - 1) / 2), np.argsort(x)
        exponents, spread = _bars(members)
        axes.plot(
            x, _theory(members), linestyle="none", marker="_", markersize=11, markeredgewidth=1.2, color=look["color"]
        )
        axes.errorbar(
            x[order],
            exponents[order],
            spread[order],
            label=textwrap.shorten(label, 45) or None,
            elinewidth=0.7,
            **look | ({} if numeric else {"linestyle": "none"}),
        )
    if not numeric:
        axes.set_xticks(range(len(names)), [textwrap.fill(name, 50 // len(names), max_lines=2) for name in names])
        axes.set_xlim(-0.5, len(names) - 0.5)
    axes.set(xlabel=key, ylabel="Exponent")
    axes.margins(y=0.15)
    if len(lines) > 1:
        axes.legend(axes.containers, [str(bars.get_label()) for bars in axes.containers])
    return figure


def _measured(axes: Axes, points: dict[str, Any], by_label: dict[str, Result], look: dict[str, Any]) -> None:
    present = {label: x for label, x in points["at"].items() if by_label.get(label, {}).get("exponent") is not None}
    results, look = [by_label[label] for label in present], look | {"linestyle": "none"}
    if results:
        axes.errorbar(list(present.values()), *_bars(results), label=points["label"], elinewidth=0.7, **look)
    far = {
        x: result["exact"]["exponent"]
        for x, result in zip(present.values(), results)
        if "exponent" in (result.get("exact") or {})
    }
    look["markerfacecolor"] = "none"
    axes.plot(list(far), list(far.values()), markersize=6, **look)


def exhibit(spec: dict[str, Any], results: list[Result]) -> Figure:
    """Curves of theoretical exponents, with measured ones as solid markers and exact limits as open ones."""
    figure, (axes,) = panels(spec["title"], 2.2)
    for curve, look in zip(spec["curves"], series()):
        axes.plot(curve["x"], curve["y"], label=curve["label"], **look | {"marker": ""})
    for points, look in zip(spec["points"], series()):
        _measured(axes, points, {result["label"]: result for result in results}, look)
    axes.set(xlabel=spec["axis"], ylabel="Exponent of the squared error")
    axes.legend(loc="lower right")
    return figure
