"""What a baseline keeps of a result, and which changes in it are more than Monte Carlo noise."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from scipy.special import ndtri

from simstudy.analysis.curve import RESIDUALS, Curve
from simstudy.analysis.result import Table, curve_of
from simstudy.analysis.slopes import Slope, contrast
from simstudy.analysis.terms import PARTS
from simstudy.analysis.verdict import HOLDS, VIOLATED

FALSE_ALARM = 0.002  # for one whole check of unchanged code
_EXACT = 1e-6  # relative change allowed to a quantity that has no Monte Carlo error
_TRACKED = {
    "loss": "the error",
    "bias": "the bias part",
    "stochastic": "the stochastic part",
    "bandwidth": "the bandwidth",
}


def _kept(curve: Curve) -> dict[str, Any]:
    """The log risks, with their covariance if the sizes share data and otherwise their variances."""
    spread = curve.covariance if curve.paired else np.diag(curve.covariance)
    kept = {"log_risk": curve.logs.round(9).tolist(), "dof": float(min(np.median(curve.dof), 1e6))}
    return (
        kept
        if curve.source == RESIDUALS
        else kept | {"covariance": spread.astype(np.float32).astype(str).astype(float).tolist()}
    )


def snapshot(table: Table, record: Mapping[str, Any], result: Mapping[str, Any]) -> dict[str, Any]:
    negligible = [part for part in PARTS if "risk" not in result["terms"].get(part, {})]
    if record.get("bandwidth_is_chosen") and curve_of(table, record, "bandwidth").source == RESIDUALS:
        negligible = [*PARTS, "bandwidth"]  # an oracle's choice varies with the seed, in a way no replication shows
    curves = {
        name: _kept(curve_of(table, record, name))
        for name in _TRACKED
        if name not in negligible and np.isfinite(table[name]).any()
    }
    keys = ("verdict", "exponent", "theory_exponent", "log_power", "sizes", "replications", "failed")
    return {key: result[key] for key in keys} | {"curves": curves}


def _covariance(curve: Mapping[str, Any]) -> Any:
    spread = np.array(curve.get("covariance", np.zeros(len(curve["log_risk"]))), float)
    return np.nan_to_num(np.diag(spread) if spread.ndim == 1 else spread)


def _shifts(name: str, sizes: list[int], old: Mapping[str, Any], new: Mapping[str, Any], level: float) -> Iterator[str]:
    """The level over the ladder and the exponent, or else the worst single size."""
    change = np.array(new["log_risk"], float) - np.array(old["log_risk"], float)
    covariance = _covariance(old) + _covariance(new)
    used = np.isfinite(change)
    if not used.any():
        return
    change, covariance, n = change[used], covariance[np.ix_(used, used)], np.array(sizes)[used]
    dof = min(old["dof"], new["dof"])

    def moved(row: Any) -> float | None:
        shift = Slope(
            float(row @ change), math.sqrt(max(row @ covariance @ row, 0)), 2 * dof * max(np.count_nonzero(row) / 2, 1)
        )
        return shift.value if abs(shift.value) > shift.margin(level) + _EXACT else None

    rows, found = contrast(np.log(n), np.ones(len(n))), []
    if shift := moved(rows[0]):
        found.append(f"The level of {name} moved by {math.expm1(shift):+.3%}.")
    if len(n) > 1 and (shift := moved(rows[1])):
        found.append(f"The exponent of {name} moved by {shift:+.4f}.")
    single = [
        (abs(shift), f"{name.capitalize()} at n = {size:,} moved by {math.expm1(shift):+.3%}.")
        for size, row in zip(n, np.eye(len(n)))
        if (shift := moved(row))
    ]
    yield from found or [text for _, text in sorted(single)[-1:]]


def tests_in(kept: Mapping[str, Any]) -> int:
    """How many comparisons of this study can go wrong by chance."""
    return 1 + sum(2 + len(kept["sizes"]) for curve in kept["curves"].values() if "covariance" in curve)


def changes(old: Mapping[str, Any], new: Mapping[str, Any], tests: int) -> list[str]:
    """What moved. `tests` counts the comparisons of the whole check, which share its false-alarm rate."""
    if old["sizes"] != new["sizes"]:
        return [f"The sizes changed from {old['sizes']} to {new['sizes']}."]
    level, found = 1 - FALSE_ALARM / tests / 2, []
    claims = [(each["theory_exponent"], each["log_power"]) for each in (old, new)]
    if claims[0] != claims[1]:
        found.append(f"The claimed exponent and log power changed from {claims[0]} to {claims[1]}.")
    (failed, total), (now, again) = ((sum(each["failed"]), sum(each["replications"])) for each in (old, new))
    gap = 2 * abs(
        math.asin(math.sqrt((now + 0.375) / (again + 0.75))) - math.asin(math.sqrt((failed + 0.375) / (total + 0.75)))
    )
    if gap > ndtri(level) * math.sqrt(1 / total + 1 / again):
        found.append(f"Failed replications went from {failed} of {total} to {now} of {again}.")
    for key, name in _TRACKED.items():
        if key in old["curves"] and key in new["curves"]:
            found += _shifts(name, old["sizes"], old["curves"][key], new["curves"][key], level)
        elif key in old["curves"] or key in new["curves"]:
            found.append(f"{name.capitalize()} {'is no longer' if key in old['curves'] else 'is now'} measured.")
    # Chance alone moves a study in and out of `inconclusive`, so that counts only beside another change.
    if old["verdict"] != new["verdict"] and (found or {old["verdict"], new["verdict"]} == {HOLDS, VIOLATED}):
        found.insert(0, f"The verdict changed from {old['verdict']} to {new['verdict']}.")
    return found
