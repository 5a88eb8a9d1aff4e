"""What an exact risk adds: a test of the simulation, and a curve with no Monte Carlo error to judge in its place."""

from dataclasses import replace

import numpy as np

from simstudy.formula.order import Order
from simstudy.rates.curve import REPLICATIONS, Curve, from_summary
from simstudy.rates.fit import ExactCheck
from simstudy.rates.record import ExactRisks, FarBias
from simstudy.rates.slopes import Slope

_FALSE_ALARM = 1e-3  # that a correct simulation is said to disagree, at any of its sizes
_NUMERICAL = 1e-3  # the relative error allowed to the exact risk itself
_FAR_LEVEL = 0.5  # the standard deviation of the log level of a bias that is followed far
_SHOWN = 0.03  # a local exponent this near the last one shows the limit


def compare(curve: Curve, exact: ExactRisks, claim: Order) -> ExactCheck:
    """The simulated risks beside the exact ones, and how those go on beyond the ladder."""
    check = _agreement(curve, exact)
    if len(exact.far_risk) < 2:
        return check
    sizes = np.array(exact.far_sizes)
    local = -np.diff(np.log(exact.far_risk) - claim.logs(sizes)) / np.diff(np.log(sizes))
    away = np.flatnonzero(np.abs(local - local[-1]) > _SHOWN)
    return replace(
        check,
        far_sizes=exact.far_sizes,
        far_risk=exact.far_risk,
        local_exponents=local.tolist(),
        exponent=float(local[-1]),
        drift=float(local[-1] - local[-len(local) // 3]),
        shows_from=float(sizes[away.max(initial=-1) + 1]),
    )


def _agreement(curve: Curve, exact: ExactRisks) -> ExactCheck:
    """A t test at each size, with Bonferroni's correction.

    A mean of skewed losses that falls short also understates its own error, so the ladder's typical error is used
    where that is larger.
    """
    if curve.source != REPLICATIONS:
        return ExactCheck(risk=exact.risk, z=[None] * len(exact.risk), agrees=True)
    se = np.sqrt(np.maximum(np.diag(curve.covariance), curve.typical) + _NUMERICAL**2)
    with np.errstate(all="ignore"):
        scores = (curve.logs - np.log(exact.risk)) / se
    level = 1 - _FALSE_ALARM / 2 / len(scores)
    limits = np.array([Slope(0, 1, dof).margin(level) for dof in curve.dof])
    tested = np.isfinite(scores)
    z = [float(score) if known else None for score, known in zip(scores, tested)]
    return ExactCheck(risk=exact.risk, z=z, agrees=bool((np.abs(scores) < limits)[tested].all()))


def confirmed_curve(curve: Curve, check: ExactCheck) -> Curve | None:
    """The exact risks, if the simulation has confirmed them and they cover its ladder.

    Of risks that go far beyond it, the upper half: with no noise to average out, the rest only add transients.
    """
    tested = any(score is not None for score in check.z)
    if not (tested and check.agrees) or curve.failed.any():
        return None
    half = len(check.far_sizes) // 2
    sizes = np.array(check.far_sizes[half:] or curve.sizes)
    risk = np.array(check.far_risk[half:] or check.risk)
    if len(risk) < 3 or not np.isfinite(risk).all():
        return None
    return from_summary(sizes, risk, _NUMERICAL * risk)


def followed_far(bias: Curve, far: FarBias) -> Curve:
    """A bias on the ladder, continued by its known values beyond it. Where those are 0, they bound it.

    The far values are taken at fewer points of the curve. So their ratio is exact, but their level is not.
    """
    if far.sizes[0] <= bias.sizes[-1]:
        return bias
    sizes = np.append(bias.sizes, far.sizes)
    risk = np.append(bias.risk, far.risk)
    se = np.append(np.nan_to_num(bias.se), np.zeros(len(far.sizes)))
    curve = from_summary(sizes, risk, np.hypot(se, _NUMERICAL * risk))
    level = _FAR_LEVEL * (curve.sizes > bias.sizes[-1])
    return replace(curve, covariance=curve.covariance + np.outer(level, level))
