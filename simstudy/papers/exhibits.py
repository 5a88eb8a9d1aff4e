"""The reproduction's comparisons across experiments. Their curves come from the theorems' algebra."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from simstudy.config import build
from simstudy.config.resolve import resolve
from simstudy.formula.order import Order, order_in_n
from simstudy.formula.tree import exact
from simstudy.storage.store import LOSSES, read_table
from simstudy.theory.theorem import Known


def _curve(spec: dict[str, Any], ends: list[float]) -> dict[str, Any]:
    """The exponent of a theorem, with the parameter `vary` (or N = n^kappa) along the axis."""
    (theorem,) = build.theorems(resolve(None, {"theory": spec["theory"]})["theory"])
    bandwidth = order_in_n(spec["bandwidth"], "bandwidth") if "bandwidth" in spec else None
    x, y = np.linspace(ends[0], ends[1], 101).round(6).tolist(), []
    for value in x:
        known = Known(spec.get("params", {}) | {spec["vary"]: value})
        unchecked = replace(theorem, assumptions={})
        y.append(
            unchecked.apply(
                known, bandwidth, Order(exact(value)) if spec["vary"] == "kappa" else Order()
            ).order.exponent
        )
    return {"label": spec["label"], "x": x, "y": y}


def _ratios(pairs: dict[str, list[str]], places: Mapping[str, Path]) -> dict[str, Any] | None:
    """Ratios of risks on the same data, with the standard errors of paired replications."""
    columns: dict[str, dict[int, str]] = {}
    for heading, labels in pairs.items():
        if all(label in places for label in labels):
            top, bottom = (read_table(places[label] / LOSSES) for label in labels)
            columns[heading] = {}
            for n in np.unique(top["n"]):
                a, b = top["loss"][top["n"] == n], bottom["loss"][bottom["n"] == n]
                if len(a) == len(b) > 1:
                    ratio = a.mean() / b.mean()
                    columns[heading][n] = (
                        f"{ratio:.3f} ({np.std(a - ratio * b, ddof=1) / b.mean() / len(a) ** 0.5:.3f})"
                    )
    sizes = sorted(set().union(*columns.values()))
    return (
        {
            "headings": ["n", *columns],
            "rows": [[f"{n:,}", *(column.get(n, "") for column in columns.values())] for n in sizes],
        }
        if sizes
        else None
    )


def evaluate(specs: list[dict[str, Any]], places: Mapping[str, Path]) -> list[dict[str, Any]]:
    """Those exhibits for which there are results; `places` has each result's folder, by label."""
    found = []
    for spec in specs:
        text = {key: spec[key] for key in ("title", "caption")}
        if "ratios" in spec:
            found += [text | table] if (table := _ratios(spec["ratios"], places)) else []
        elif any(label in places for points in spec["points"] for label in points["at"]):
            found.append(
                text
                | {
                    "axis": spec["axis"],
                    "points": spec["points"],
                    "curves": [_curve(curve, spec["range"]) for curve in spec["curves"]],
                }
            )
    return found
