"""The reproduction's comparisons across experiments. Their curves come from the theorems' algebra.

An exhibit is declared in experiments/exhibits, and is stored in summary.json, as plain data.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from simstudy import long_table
from simstudy.arrays import Array
from simstudy.config import groups
from simstudy.formula.order import Order, order_in_n
from simstudy.ladder import show
from simstudy.runs.folders import LOSSES
from simstudy.theory.theorem import Known, Theorem

Exhibit = dict[str, Any]

_CURVE_POINTS = 101


def evaluate(specs: Sequence[Exhibit], places: Mapping[str, Path]) -> list[Exhibit]:
    """Those exhibits for which there are results. `places` has each result's folder, by its label."""
    found = []
    for spec in specs:
        content = _table(spec["ratios"], places) if "ratios" in spec else _figure(spec, places)
        if content:
            found.append({"title": spec["title"], "caption": spec["caption"], **content})
    return found


def _figure(spec: Exhibit, places: Mapping[str, Path]) -> Exhibit | None:
    if not any(label in places for points in spec["points"] for label in points["at"]):
        return None
    curves = [_curve(curve, *spec["range"]) for curve in spec["curves"]]
    return {"axis": spec["axis"], "points": spec["points"], "curves": curves}


def _curve(spec: Exhibit, low: float, high: float) -> Exhibit:
    """The exponent of a theorem, as the parameter `vary` moves. The parameter kappa stands for N = n^kappa."""
    stated = spec["theory"]
    keys = groups.option("theory", stated) if isinstance(stated, str) else stated
    theorem = Theorem(bound=keys["bound"], params=dict(keys.get("params", {})))
    bandwidth = order_in_n(spec["bandwidth"], "bandwidth") if "bandwidth" in spec else None

    x = np.linspace(low, high, _CURVE_POINTS).round(6).tolist()
    y = []
    for value in x:
        known = Known(spec.get("params", {}) | {spec["vary"]: value})
        individuals = Order(Fraction(str(value))) if spec["vary"] == "kappa" else None
        y.append(theorem.apply(known, bandwidth, individuals).theory_exponent)
    return {"label": spec["label"], "x": x, "y": y}


def _table(pairs: Mapping[str, list[str]], places: Mapping[str, Path]) -> Exhibit | None:
    """A column for each pair of experiments, with the ratio of their risks at each size."""
    columns = {}
    for heading, labels in pairs.items():
        if all(label in places for label in labels):
            top, bottom = (_losses_by_size(places[label]) for label in labels)
            sizes = [n for n in top if len(top[n]) == len(bottom.get(n, ())) > 1]
            columns[heading] = {n: _ratio(top[n], bottom[n]) for n in sizes}
    sizes = sorted(set().union(*columns.values()))
    if not sizes:
        return None
    rows = [[show(n), *(column.get(n, "") for column in columns.values())] for n in sizes]
    return {"headings": ["n", *columns], "rows": rows}


def _losses_by_size(folder: Path) -> dict[int, Array]:
    (table,) = long_table.read(folder / LOSSES).values()
    return {n: table["loss"][rows] for (n,), rows in long_table.grouped(table, ["n"]).items()}


def _ratio(top: Array, bottom: Array) -> str:
    """A ratio of paired means, with its standard error by the delta method."""
    ratio = top.mean() / bottom.mean()
    se = np.std(top - ratio * bottom, ddof=1) / bottom.mean() / np.sqrt(len(top))
    return f"{ratio:.3f} ({se:.3f})"
