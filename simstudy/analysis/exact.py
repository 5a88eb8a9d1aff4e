"""What an exact risk adds: a test of the simulation, and a verdict that overrules the fit."""

from typing import Any

import numpy as np

from simstudy.analysis.curve import REPLICATIONS, Curve, from_summary
from simstudy.analysis.slopes import Slope
from simstudy.analysis.verdict import ATTAINED, FASTER, HOLDS, INCONCLUSIVE, VIOLATED, Judgement, judge
from simstudy.arrays import Array
from simstudy.formula.order import CONSTANT, Order

_FALSE_ALARM = 1e-3  # that a correct simulation is said to disagree, at any of its sizes
_NUMERICAL = 1e-3  # relative error allowed to the exact risk itself


def _agreement(curve: Curve, exact: Array) -> tuple[list[float | None], bool]:
    """Each size's distance from the exact risk in standard errors, and whether all are within chance.

    A mean of skewed losses that falls short also understates its own error, so the ladder's typical
    error is used where that is larger.
    """
    se = np.sqrt(np.maximum(np.diag(curve.covariance), curve.typical) + _NUMERICAL**2)
    z = (curve.logs - np.log(exact)) / se
    level = 1 - _FALSE_ALARM / 2 / len(z)
    agrees = all(abs(score) < Slope(0, 1, dof).margin(level) for score, dof in zip(z, curve.dof) if np.isfinite(score))
    return [float(score) if np.isfinite(score) else None for score in z], agrees


def _far_curve(sizes: Array, risk: Array, claim: Order | None, tolerance: float) -> dict[str, Any]:
    local = -np.diff(np.log(risk) - (claim or CONSTANT).logs(sizes)) / np.diff(np.log(sizes))
    away = np.flatnonzero(np.abs(local - local[-1]) > tolerance)
    return {
        "far_sizes": sizes.tolist(),
        "far_risk": risk.tolist(),
        "local_exponents": local.tolist(),
        "exponent": float(local[-1]),
        "drift": float(local[-1] - local[-len(local) // 3]),
        "shows_from": float(sizes[away[-1] + 1 if len(away) else 0]),
    }


def overrule(
    judgement: Judgement, curve: Curve, exact: dict[str, Any], claim: Order | None, tolerance: float
) -> dict[str, Any]:
    """Amend the judgement in the light of the exact risks, and return what they show."""
    risk = np.array(exact["risk"], float)
    scores, agrees = _agreement(curve, risk) if curve.source == REPLICATIONS else ([None] * len(risk), True)
    found: dict[str, Any] = {"risk": exact["risk"], "z": scores, "agrees": agrees, "decides": False}
    if "far_risk" in exact:
        found |= _far_curve(np.array(exact["far_sizes"]), np.array(exact["far_risk"]), claim, tolerance)
    if not agrees:
        worst = int(np.nanargmax(np.abs(np.array(scores, float))))
        gap = f"{abs(scores[worst] or 0):.1f} standard errors at n = {int(curve.sizes[worst]):,}"
        judgement.withhold(
            f"the simulated risk misses the exact one by {gap}; if rare paths carry it, add replications"
        )
        return found
    if not any(scores):
        return found
    judgement.notes.append("The simulated risk agrees with the exact one.")
    if claim is None or curve.failed.any() or "fitted" not in judgement.fields or len(risk) < 3:
        return found
    verdict, sharpness, basis = _exact_verdict(found, curve, risk, claim, tolerance)
    if verdict and (verdict, sharpness) != (judgement.verdict, judgement.sharpness):
        measured, resolution = judgement.fields["exponent"], judgement.fields["resolution"]
        judgement.finding = (
            f"the simulated exponent is {measured:.3f} against the claimed {claim.exponent:.3f} (resolution "
            f"{resolution:.2f}), and the verdict rests on the exact risk, {basis}"
        )
        judgement.verdict, judgement.sharpness, found["decides"] = verdict, sharpness, True
    elif "far_risk" in found:
        judgement.notes.append(f"The verdict is also that of the exact risk, {basis}.")
    return found


def _exact_verdict(
    found: dict[str, Any], curve: Curve, risk: Array, claim: Order, tolerance: float
) -> tuple[str | None, str | None, str]:
    if "far_risk" not in found:
        if not np.isfinite(risk).all():
            return None, None, ""
        exact = judge(from_summary(curve.sizes, risk, risk * _NUMERICAL), claim, tolerance)
        basis = f"whose exponent on the same ladder is {exact.fields['exponent']:.3f}"
        return (
            exact.verdict,
            exact.sharpness,
            basis + " and leaves the question open" * (exact.verdict == INCONCLUSIVE),
        )
    gap, top = found["exponent"] - claim.exponent, found["far_sizes"][-1]
    basis = f"whose exponent is {found['exponent']:.3f} at n = {top:.0e}"
    basis += f" and within {tolerance:g} of that from n = {found['shows_from']:.0e}"
    if gap + min(found["drift"], 0) >= -tolerance:
        return HOLDS, FASTER if gap > tolerance + max(float(claim.log), 0) / np.log(top) else ATTAINED, basis
    if gap < -tolerance and gap + 3 * max(found["drift"], 0) < 0:
        return VIOLATED, None, basis
    return INCONCLUSIVE, None, basis + ", but is still moving"
