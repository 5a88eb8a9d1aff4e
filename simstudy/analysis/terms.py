"""The bias and the stochastic part, each against its own term of the bound, and what they say of the whole."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from simstudy.analysis.curve import Curve
from simstudy.analysis.verdict import ATTAINED, FASTER, HOLDS, VIOLATED, Judgement, judge
from simstudy.formula.order import Order

PARTS = ("bias", "stochastic")


def _far_exponent(record: Mapping[str, Any], claim: Order) -> float:
    """The bias's exponent far beyond the ladder; NaN if it is not known."""
    if not (far := record.get("far_bias")):
        return math.nan
    if min(far["risk"]) == 0:
        return math.inf
    return float(-np.diff(np.log(far["risk"]) - claim.logs(far["sizes"]))[0] / np.diff(np.log(far["sizes"]))[0])


def _term(part: str, curve: Curve, own: Order | None, record: Mapping[str, Any], tolerance: float) -> dict[str, Any]:
    if np.nanmax(curve.risk) <= record.get("rounding", 0):
        return {"verdict": own and HOLDS, "sharpness": own and FASTER, "exponent": None, "reason": "It is 0."}
    term = judge(curve, own, tolerance)
    if (
        own
        and part == "bias"
        and term.verdict != HOLDS
        and (far := _far_exponent(record, own)) >= own.exponent - tolerance
    ):
        term.verdict, term.sharpness = HOLDS, FASTER if far > own.exponent + tolerance else ATTAINED
        term.finding = f"{term.measured or term.finding}, and it reaches the claim at smaller bandwidths"
    return term.describe()


def judge_parts(curves: Mapping[str, Curve], total: Judgement, record: Mapping[str, Any]) -> dict[str, Any]:
    """The parts' results. `total` is amended where they explain a violation away, or reveal a hidden one."""
    tolerance = total.fields["tolerance"]
    orders = {key: Order.restored(each) for key, each in record.get("orders", {}).items()}
    terms = {part: _term(part, curve, orders.get(part), record, tolerance) for part, curve in curves.items()}
    if not (claim := orders.get("loss")):
        return terms
    floor = claim.exponent - tolerance
    alone = {part: judge(curves[part], claim, tolerance) for part, term in terms.items() if "risk" in term}
    too_slow = {part: each.fields["exponent"] for part, each in alone.items() if each.verdict == VIOLATED}
    if record.get("part") == "bias" and total.verdict == VIOLATED:
        too_slow["bias"] = total.fields["exponent"]
    if "bias" in too_slow and _far_exponent(record, claim) >= floor:
        del too_slow["bias"]
        if total.verdict == VIOLATED and not too_slow:
            total.withhold("the bias reaches the claimed rate at smaller bandwidths; larger n would settle it")
    if total.verdict == HOLDS and too_slow:
        part = min(too_slow, key=too_slow.__getitem__)
        total.withhold(f"the {part} part has the exponent {too_slow[part]:.3f}, so it takes over at larger n")
        if "stochastic" in too_slow or _far_exponent(record, claim) < floor:
            total.verdict = VIOLATED
    if total.verdict == VIOLATED:
        slowest, lag = min([total.fields["exponent"], *too_slow.values()]), record.get("lag", 0)
        if slowest < floor <= slowest + lag:
            total.withhold(f"this design is known to lag {lag:.2f} behind its limit here; larger n would settle it")
    elif own := [part for part, term in terms.items() if term["verdict"] == VIOLATED and part not in too_slow]:
        total.notes.append(f"The {own[0]} part violates its own term of the bound.")
    return terms
