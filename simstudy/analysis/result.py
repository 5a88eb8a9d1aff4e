"""One study's result, from its stored losses and its record. No simulation and no user code runs here."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from simstudy.analysis import pathwise
from simstudy.analysis.curve import Curve, from_replications, from_summary
from simstudy.analysis.exact import overrule
from simstudy.analysis.precision import half_width
from simstudy.analysis.terms import PARTS, judge_parts
from simstudy.analysis.verdict import ATTAINED, FASTER, HOLDS, INCONCLUSIVE, TOLERANCE, VIOLATED, Judgement, judge
from simstudy.arrays import Array
from simstudy.formula.order import Order

EXPECTATIONS = (HOLDS, ATTAINED, "not_violated", VIOLATED)
FAILED = "failed"  # in place of a verdict, when the run itself failed
Table = Mapping[str, Array]


def curve_of(table: Table, record: Mapping[str, Any], column: str = "loss") -> Curve:
    if "se" in table:
        return from_summary(table["n"], table[column], table["se"])
    pairing = table["replication"] if record.get("paired") else None
    return from_replications(table["n"], table[column], record.get("quantile"), pairing)


def assess(table: Table, record: Mapping[str, Any]) -> dict[str, Any]:
    """An entry of `results` in summary.json. Only `label` is required of the record."""
    tolerance, orders = record.get("tolerance", TOLERANCE), record.get("orders", {})
    claim = Order.restored(orders["loss"]) if orders else None
    curve = curve_of(table, record)
    judgement = judge(curve, claim, tolerance)
    parts = {part: curve_of(table, record, part) for part in PARTS if np.isfinite(table.get(part, [])).any()}
    extras: dict[str, Any] = {"terms": judge_parts(parts, judgement, record)}
    if record.get("exact"):
        extras["exact"] = overrule(judgement, curve, record["exact"], claim, tolerance)
    if claim and record.get("nested") and (found := _pathwise(table, judgement, claim, record)):
        extras["pathwise"] = found
    if "bandwidth" in table and np.isfinite(table["bandwidth"]).any():
        chosen = judge(from_replications(table["n"], table["bandwidth"], 0.5), None).fields
        extras["bandwidth"] = {
            "values": chosen["risk"],
            "exponent": chosen["exponent"],
            "interval": chosen["interval"],
            "chosen": record.get("bandwidth_is_chosen"),
        }
        extras["bandwidth_exponent"] = chosen["exponent"]
    _remarks(judgement, curve, record, claim)
    if "error" in table and (tracebacks := [text for text in table["error"] if isinstance(text, str)]):
        first = list(table["error"]).index(tracebacks[0])
        place = {key: int(table[key][first]) for key in ("n", "replication")}
        extras["first_failure"] = {"seed": record.get("seed"), **place, "traceback": tracebacks[0]}
    if "sampling" in table:
        extras["sampling"] = "+".join(sorted(set(table["sampling"])))
    theory = record.get("theory") or {}
    kept = {key: record.get(key) for key in ("claim", "command", "quantile", "loss", "seed", "swept")}
    head = {"label": record["label"], "verdict": None, "expected": record.get("expect") if claim else None}
    return (
        head | judgement.describe() | extras | kept | {"assumptions": theory.get("assumptions", {}), "theory": theory}
    )


def _pathwise(table: Table, judgement: Judgement, claim: Order, record: Mapping[str, Any]) -> dict[str, Any] | None:
    sizes = np.unique(table["n"])
    losses = table["loss"][np.lexsort((table["n"], table["replication"]))].reshape(-1, len(sizes))
    if found := pathwise.growth(sizes, losses, claim, judgement.fields["tolerance"]):
        text = f"{found['finding']} (the error over the bound moves as n^{found['growth']:.2f})"
        if found["detected"] and judgement.verdict == HOLDS and record["theory"]["mode"] == "almost surely":
            judgement.withhold(text)
        else:
            judgement.notes.append(f"On nested paths, {text}.")
    return found


def _remarks(judgement: Judgement, curve: Curve, record: Mapping[str, Any], claim: Order | None) -> None:
    if record.get("truth_error", 0) > 0.1 * np.min(curve.risk[np.isfinite(curve.risk)], initial=np.inf) ** (
        1 / record.get("power", 1)
    ):
        judgement.withhold(
            f"the true density is known only to {record['truth_error']:.1e}, which is not small beside the loss; "
            "stop at smaller n"
        )
    if claim and claim.exponent <= 0:
        judgement.notes.append("The bound itself does not tend to 0, so it promises no convergence.")
    theory = record.get("theory") or {}
    if claim and (theory.get("best_exponent") or -np.inf) > claim.exponent + 1e-9:
        judgement.notes.append(
            f"The bandwidth is not the bound's best, which would give {theory['best_exponent']:.3f}."
        )
    unmet = [text for text, state in theory.get("assumptions", {}).items() if state == "not met"]
    if unmet:
        judgement.notes.append(f"The study lies outside the theorem's assumptions (not met: {'; '.join(unmet)}).")
    if (target := record.get("precision")) and (width := half_width(curve)) and width > target:
        judgement.notes.append(f"The budget ran out at a half-width of {width:.3g}, short of the precision {target:g}.")


def exit_code(results: list[dict[str, Any]]) -> int:
    """0 if every verdict is the expected one; otherwise 4 for a failed run, 1 for a contradiction, 3 for a doubt."""
    codes = {_code(result) for result in results}
    return next((code for code in (4, 1, 3) if code in codes), 0)


def _code(result: dict[str, Any]) -> int:
    verdict, expected = result["verdict"], result["expected"]
    if verdict == FAILED:
        return 4
    if expected is None or verdict == expected or (expected == "not_violated" and verdict != VIOLATED):
        return 0
    if expected == ATTAINED and verdict == HOLDS:
        return {ATTAINED: 0, FASTER: 1}.get(result["sharpness"], 3)
    return 3 if verdict == INCONCLUSIVE else 1
