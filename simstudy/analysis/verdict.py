"""The verdict on a claimed rate. docs/verdicts.md explains each rule and gives its error rates."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from simstudy.analysis.curve import RESIDUALS, Curve
from simstudy.analysis.slopes import Ladder, Slope
from simstudy.errors import require_between
from simstudy.formula.order import CONSTANT, Order

HOLDS, VIOLATED, INCONCLUSIVE = "holds", "violated", "inconclusive"
ATTAINED, FASTER, UNDECIDED = "attained", "faster", "undecided"
TOLERANCE = 0.03

_MOST_FAILED = 0.02  # share of one size's replications
_SHORTEST_SPAN = 4  # largest n over smallest
_SLOW, _SLOWER = 1 / 5, 1 / 10  # speeds of approach that a true rate is allowed
_LIMIT_LEVEL = 0.96  # one-sided, for the fits that allow a slow approach
_BEND_LEVEL = 0.99  # one-sided, for a curve that bends
_TOP_LEVEL = 0.995  # one-sided; several stretches of the top are tested
_FLAT = 0.1  # an exponent below this, at the top of the ladder, can be a plateau


@dataclass
class Judgement:
    verdict: str | None
    finding: str  # completes "holds for n = ...:"
    sharpness: str | None = None
    notes: list[str] = field(default_factory=list)
    fields: dict[str, Any] = field(default_factory=dict)  # the numbers behind it
    measured: str = ""  # the finding's opening clause, until a reason to withhold has taken its place

    def withhold(self, because: str) -> None:
        """Give no verdict, for a reason that the fit cannot see."""
        if self.verdict and self.measured:
            self.verdict = INCONCLUSIVE
            self.sharpness = None
            self.finding = f"{self.measured}, but {because}"
            self.measured = ""
        else:
            self.verdict, self.sharpness = self.verdict and INCONCLUSIVE, None
            self.notes.append(_sentence(because))

    def describe(self) -> dict[str, Any]:
        sizes = self.fields["sizes_used"] or self.fields["sizes"]
        span = f"n = {sizes[0]:,}" + f" to {sizes[-1]:,}" * (len(sizes) > 1)
        opening = {HOLDS: "The rate holds", VIOLATED: "The rate is violated", INCONCLUSIVE: "The study is inconclusive"}
        reason = f"{opening.get(self.verdict or '', 'No rate was claimed')} for {span}: {self.finding}."
        summary = {"verdict": self.verdict, "sharpness": self.sharpness, "reason": " ".join([reason, *self.notes])}
        return summary | self.fields


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def check_settings(tolerance: float, quantile: float | None) -> None:
    require_between("tolerance", tolerance, 0, 1)
    if quantile is not None:
        require_between("quantile", quantile, 0, 1)


def judge(curve: Curve, claim: Order | None, tolerance: float = TOLERANCE) -> Judgement:
    """Fit the curve, and judge it against `claim` if there is one."""
    usable = curve.only(np.isfinite(curve.logs))
    fields = _table(curve, usable, claim, tolerance)
    if len(usable.sizes) < 2:
        cause = "there is only one size" if len(curve.sizes) < 2 else "the risk is 0 or undefined at nearly every size"
        judgement = Judgement(claim and INCONCLUSIVE, f"{cause}, so there is no slope", fields=fields)
    else:
        ladder = Ladder(usable, claim or CONSTANT)
        fields |= _measurements(ladder, tolerance)
        judgement = _decide(ladder, claim, tolerance, fields)
        judgement.fields, judgement.measured = fields, _measured(fields)
        if plateau := _plateau(ladder, claim, tolerance):
            fields["plateau"] = True
            judgement.notes.append(plateau)
    _qualify(judgement, curve)
    return judgement


def _table(curve: Curve, usable: Curve, claim: Order | None, tolerance: float) -> dict[str, Any]:
    measured = curve.source != RESIDUALS
    return {
        "exponent": None,
        "interval": None,
        "theory_exponent": claim and claim.exponent,
        "log_power": float(claim.log) if claim else 0.0,
        "resolution": None,
        "tolerance": tolerance,
        "plateau": False,
        "heavy_tails": False,
        "sizes": [int(n) for n in curve.sizes],
        "sizes_used": [int(n) for n in usable.sizes],
        "risk": curve.risk.tolist(),
        "risk_se": curve.se.tolist() if measured else [None] * len(curve.sizes),
        "replications": (curve.counts + curve.failed).tolist(),
        "failed": curve.failed.tolist(),
        "interval_from": curve.source,
        "claimed": claim and claim.at(usable.sizes).tolist(),
    }


def _measurements(ladder: Ladder, tolerance: float) -> dict[str, Any]:
    exponent, steps, curve = ladder.exponent(), np.diff(ladder.x), ladder.curve
    variances = np.diag(curve.covariance)[1:] + np.diag(curve.covariance)[:-1] - 2 * np.diag(curve.covariance, 1)
    return {
        "exponent": exponent.value,
        "interval": exponent.interval if curve.source != RESIDUALS or len(steps) > 1 else None,
        "exponent_se": exponent.se,
        "plain_exponent": exponent.value - ladder.log_share(),
        "resolution": tolerance + abs(ladder.log_share()),
        "fitted": ladder.fitted().tolist(),
        "local_exponents": (-np.diff(ladder.y) / steps).tolist(),
        "local_se": (np.sqrt(np.maximum(variances, 0)) / steps).tolist(),
    }


def _beyond(ladder: Ladder, limit: float, side: int) -> bool:
    """Whether the exponent stays below (side -1) or above (+1) `limit` when a slow approach is allowed.

    If the curve visibly bends towards the limit, the speed of approach is in doubt and a slower one is tried too.
    """

    def stays(slope: Slope) -> bool:
        return (slope.above if side > 0 else slope.below)(limit, _LIMIT_LEVEL)

    exponent, correction = ladder.limit(_SLOW)
    bends = (correction.above if side > 0 else correction.below)(0, _BEND_LEVEL)
    return stays(exponent) and (not bends or stays(ladder.limit(_SLOWER)[0]))


def _measured(fields: dict[str, Any]) -> str:
    text = f"the exponent is {fields['exponent']:.3f}"
    if interval := fields["interval"]:
        text += f" (95% interval {interval[0]:.3f} to {interval[1]:.3f})"
    return text if fields["theory_exponent"] is None else f"{text} against the claimed {fields['theory_exponent']:.3f}"


def _decide(ladder: Ladder, claim: Order | None, tolerance: float, fields: dict[str, Any]) -> Judgement:
    sizes, exponent, measured = ladder.curve.sizes, ladder.cautious(), _measured(fields)
    if claim is None:
        return Judgement(None, measured)

    def inconclusive(because: str) -> Judgement:
        return Judgement(INCONCLUSIVE, f"{measured}, but {because}")

    if len(sizes) < (4 if ladder.curve.source == RESIDUALS else 3):
        return inconclusive("a verdict needs three sizes with standard errors or four without; add sizes")
    if sizes[-1] < _SHORTEST_SPAN * sizes[0]:
        return inconclusive(f"a verdict needs sizes that span a factor of {_SHORTEST_SPAN}; add larger n")
    floor, tops = claim.exponent - tolerance, ladder.tops()
    if exponent.above(floor):
        level = 0.95 if ladder.curve.source == RESIDUALS else _TOP_LEVEL
        if slower := [top.value for top in tops if top.below(floor, level)]:
            return inconclusive(f"it slows to {min(slower):.3f} at the top of the ladder; larger n would settle it")
        finding = f"{measured}, and this ladder could hide a shortfall of {fields['resolution']:.2f}"
        return Judgement(HOLDS, finding, _sharpness(ladder, claim, tolerance))
    if not exponent.below(floor):
        factor = (exponent.margin() / max(abs(exponent.value - floor), tolerance)) ** 2
        more = f"about {max(2, float(f'{2 * factor:.1g}')):,.0f} times the replications, or larger n, may settle it"
        return inconclusive(f"the data can neither exclude nor establish a shortfall of {tolerance:g}; {more}")
    if _beyond(ladder, claim.exponent, -1) and not any(top.above(floor, _TOP_LEVEL) for top in tops):
        return Judgement(
            VIOLATED,
            f"{measured}, and a slow approach does not explain the shortfall (resolution {fields['resolution']:.2f})",
        )
    return inconclusive(
        "the claimed rate may be true and approached slowly; larger n or more replications would settle it"
    )


def _sharpness(ladder: Ladder, claim: Order, tolerance: float) -> str:
    """Any log power from 0 to the bound's counts as attaining it."""
    ceiling, exponent = claim.exponent + max(ladder.log_share(), 0), ladder.cautious()
    if exponent.below(ceiling + tolerance):
        return UNDECIDED if any(top.above(ceiling + tolerance, _TOP_LEVEL) for top in ladder.tops()) else ATTAINED
    lasting = _beyond(ladder, ceiling + tolerance, +1) and ladder.tops()[-1].above(ceiling + tolerance)
    return FASTER if exponent.above(ceiling + tolerance) and lasting else UNDECIDED


def _plateau(ladder: Ladder, claim: Order | None, tolerance: float) -> str | None:
    count = len(ladder.x)
    if count < 3:
        return None
    span = max(2, min(4, (count + 1) // 2))
    top, bottom = ladder.over(-span), ladder.over(0, span)
    plain = top.value + (ladder.logs[-span] - ladder.logs[-1]) / (ladder.x[-1] - ladder.x[-span])
    slow = claim is None or top.below(claim.exponent - tolerance) or claim.exponent <= 0
    drop = Slope(bottom.value - top.value, math.hypot(top.se, bottom.se), min(top.dof, bottom.dof))
    if slow and abs(plain) < _FLAT and top.margin() < 2 * _FLAT and plain + top.margin() > -_FLAT / 2:
        return f"The risk reaches a plateau: its exponent at the top of the ladder is {plain:.2f}."
    if slow and drop.above(0, _TOP_LEVEL) and -_FLAT < top.value < 0.75 * bottom.value:
        fall = f"its exponent falls from {bottom.value:.2f} to {top.value:.2f}"
        return f"The risk is levelling off, towards a plateau or a slower rate: {fall}."
    return None


def _qualify(judgement: Judgement, curve: Curve) -> None:
    """Failures, zero risks and heavy tails are always reported, and enough of them withhold the verdict."""
    totals = curve.counts + curve.failed
    if curve.failed.any():
        worst = int(np.argmax(curve.failed / totals))
        where = f"{curve.failed[worst]:,} of {totals[worst]:,} at n = {int(curve.sizes[worst]):,}"
        text = f"{curve.failed.sum():,} replications failed or were undefined ({where})"
        if curve.failed[worst] > _MOST_FAILED * totals[worst]:
            judgement.withhold(f"{text}, and the rest may not be typical; mend the cause or start at larger n")
        else:
            judgement.notes.append(_sentence(f"{text} and are left out"))
    if (curve.risk == 0).any():
        judgement.withhold(
            f"the risk is exactly 0 at n = {int(curve.sizes[curve.risk == 0][0]):,}, where it has no logarithm"
        )
    if curve.dominated.sum() >= min(2, math.ceil(len(totals) / 6)):
        judgement.fields["heavy_tails"] = True
        sizes = ", ".join(f"{int(n):,}" for n in curve.sizes[curve.dominated][:3])
        judgement.withhold(
            f"a few replications dominate the mean (heavy tails, at n = {sizes}); judge a quantile instead"
        )
    if curve.source == RESIDUALS and judgement.fields["interval"]:
        judgement.notes.append("The interval comes from the residuals, as there are no standard errors.")
