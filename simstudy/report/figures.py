"""The figures of one result."""

import textwrap
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simstudy.report.canvas import ACCENT, GREY, INK, log10, log_ticks, panels, series
from simstudy.report.rows import Result, rests_on_exact


def _risk_name(result: Result) -> str:
    quantile = result.get("quantile")
    kind = "Mean" if not quantile else "Median" if quantile == 0.5 else f"{quantile:g}-quantile of the"
    return textwrap.fill(f"{kind} {(result.get('loss') or 'error').split(' part of the ')[-1]}", 34, max_lines=2)


def _points(axes: Axes, result: Result, label: str, **look: Any) -> None:
    risk, se = np.array(result["risk"], float), np.nan_to_num(np.array(result["risk_se"], float))
    spread = 1.96 * se / np.where(risk > 0, risk, np.nan) / np.log(10)
    look["linestyle"] = "none"
    axes.errorbar(log10(result["sizes"]), log10(risk), spread, label=label, elinewidth=0.7, **look)


def _claimed(axes: Axes, result: Result, **look: Any) -> None:
    """The claimed rate, through the fit at the smallest size."""
    if result.get("claimed"):
        claimed = log10(result["claimed"])
        axes.plot(log10(result["sizes_used"]), claimed - claimed[0] + np.log10(result["fitted"][0]), **look)


def _finish(top: Axes, bottom: Axes) -> None:
    bottom.set_xlim(top.get_xlim())
    bottom.set_xlabel("Sample size n")
    log_ticks(top.xaxis, labelled=False)
    log_ticks(bottom.xaxis)
    log_ticks(top.yaxis)
    top.legend()


def _band(axes: Axes, result: Result) -> None:
    if (claim := result["theory_exponent"]) is not None:
        axes.axhspan(claim - result["tolerance"], claim + result["tolerance"], color="0.9", linewidth=0)
        axes.axhline(claim, color=INK, linestyle="--")
    axes.set_ylabel("Local exponent")


def rate(result: Result) -> Figure:
    """The risk with 95% bars, the fit and the claim, above the exponents between neighbouring sizes."""
    verdict = f": {result['verdict']}" + ", by the exact risk" * rests_on_exact(result) if result["verdict"] else ""
    figure, (top, bottom) = panels(result["label"] + verdict, 1.8, 0.85)
    _points(top, result, "risk, 95% interval", color=INK, marker="o")
    if "fitted" in result:
        x = log10(result["sizes_used"])
        logs = f", log power {result['log_power']:.2g}" if result["log_power"] else ""
        top.plot(x, log10(result["fitted"]), color=ACCENT, label=f"fit: {result['exponent']:.3f}")
        _claimed(top, result, color=INK, linestyle="--", label=f"theory: {result['theory_exponent'] or 0:.3f}{logs}")
        bottom.errorbar(
            (x[1:] + x[:-1]) / 2,
            result["local_exponents"],
            1.96 * np.array(result["local_se"]),
            color=ACCENT,
            marker="o",
            elinewidth=0.7,
        )
    if exact := result.get("exact"):
        top.plot(
            log10(result["sizes"]),
            log10(exact["risk"]),
            color=GREY,
            marker="x",
            markersize=5,
            linestyle="none",
            label="exact risk",
        )
    top.set_ylabel(_risk_name(result))
    _band(bottom, result)
    _finish(top, bottom)
    return figure


def parts(result: Result) -> Figure:
    figure, (axes,) = panels("Bias and stochastic parts; lines are the bound's terms", 1.9)
    for (name, term), look in zip(result["terms"].items(), series()):
        if term["exponent"] is not None:
            against = f" (theory {term['theory_exponent']:.3f})" if term["verdict"] else ""
            _points(axes, term, f"{name}: {term['exponent']:.3f}{against}", **look)
            _claimed(axes, term, color=look["color"], linestyle=look["linestyle"])
    axes.set_ylabel(_risk_name(result))
    _finish(axes, axes)
    return figure


def exact(result: Result) -> Figure:
    found = result["exact"]
    figure, (top, bottom) = panels("The exact risk, far beyond the simulation", 1.2, 0.85)
    x = log10(found["far_sizes"])
    top.plot(x, log10(found["far_risk"]), color=ACCENT, label="exact")
    _points(top, result, "simulated", color=INK, marker="o", markersize=2)
    bottom.plot((x[1:] + x[:-1]) / 2, found["local_exponents"], color=ACCENT)
    top.set_ylabel("Risk")
    _band(bottom, result)
    _finish(top, bottom)
    return figure


def paths(result: Result) -> Figure:
    figure, (axes,) = panels(f"Nested paths: {result['pathwise']['finding']}", 1.9)
    ratios, x = log10(result["pathwise"]["ratios"]), log10(result["sizes"])
    axes.plot(x, ratios.T, color=GREY, linewidth=0.4)
    axes.plot(
        x, np.median(ratios, axis=0), color=ACCENT, linewidth=1.6, label=f"median of the {len(ratios)} paths shown"
    )
    axes.set_ylabel("Error over the bound")
    _finish(axes, axes)
    return figure


def sample(example: dict[str, Any]) -> Figure:
    figure, (axes,) = panels(f"One sample: n = {example['n']:,}, h = {example['bandwidth']:.3g}", 1.9)
    at, x = np.array(example["at"]), np.array(example.get("x", ()), float)
    curves = np.array([example["truth"], example["estimate"]], float)
    shown = curves[np.isfinite(curves)]
    if len(x):
        y = np.array(example.get("y", np.zeros(len(x))), float)
        axes.plot(
            x,
            y,
            linestyle="none",
            marker="." if "y" in example else "|",
            markersize=2 if "y" in example else 5,
            color="0.68",
        )
        shown = np.append(shown, np.nanquantile(y, [0.02, 0.98]))
    if len(shown):  # with room for the legend
        height = np.ptp(shown) or abs(shown[0]) or 1.0
        axes.set_ylim(shown.min() - 0.05 * height, shown.max() + 0.25 * height)
    axes.plot(at, curves[0], color=INK, linestyle="--", label="truth")
    axes.plot(at, curves[1], color=ACCENT, linewidth=1.3, label="estimate")
    axes.set(xlim=(at[0], at[-1]), xlabel="x")
    axes.locator_params(axis="x", nbins=5)
    axes.legend(ncols=2, loc="upper right")
    return figure


def of_result(result: Result, example: dict[str, Any] | None) -> Iterator[tuple[str, Figure]]:
    if "sizes" not in result:
        return
    yield "rate", rate(result)
    if any(term["exponent"] is not None for term in result["terms"].values()):
        yield "parts", parts(result)
    if "far_risk" in (result.get("exact") or {}):
        yield "exact", exact(result)
    if result.get("pathwise"):
        yield "paths", paths(result)
    if example:
        yield "sample", sample(example)
