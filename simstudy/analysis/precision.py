"""Where further replications narrow the exponent's interval most for their cost."""

import numpy as np

from simstudy.analysis.curve import RESIDUALS, Curve
from simstudy.analysis.slopes import Ladder, contrast
from simstudy.arrays import Array
from simstudy.formula.order import CONSTANT

FIRST_ROUND = 50
_GROWTH = 4  # the most by which one round multiplies a count, as early variances are rough


def half_width(curve: Curve) -> float | None:
    usable = curve.only(np.isfinite(curve.logs))
    return Ladder(usable, CONSTANT).exponent().margin() if len(usable.sizes) > 1 else None


def next_counts(curve: Curve, costs: Array, target: float, budget: float) -> Array | None:
    """Replications per size for the next round, or None at the target half-width or the budget.

    A size's share is |c| s / sqrt(cost), for its coefficient c in the unweighted slope and the spread s
    of its losses. The rule looks at the interval's width and never at the verdict, so stopping does not
    bias the verdict. `budget` is the cost of that many replications at every size.
    """
    counts, width = curve.counts + curve.failed, half_width(curve)
    room = budget * costs.sum() - counts @ costs
    if width is None or width <= target or room < costs.sum() or curve.source == RESIDUALS:
        return None
    if curve.paired:
        wanted = counts * (width / target) ** 2 * 1.1
    else:
        row = np.abs(contrast(np.log(curve.sizes), np.ones(len(counts)))[1])
        effect = np.maximum(row, row.mean() / 3) * np.sqrt(np.diag(curve.covariance) * np.maximum(curve.counts, 1))
        share = effect / np.sqrt(costs)
        wanted = share * (effect @ np.sqrt(costs)) * (2 / target) ** 2
        if (wanted < 1.1 * counts).all():
            wanted = counts * max((width / target) ** 2, 1.1)
    extra = np.clip(wanted, counts, _GROWTH * counts) - counts
    extra = np.floor(extra * min(1, room / (extra @ costs))).astype(int)
    return counts + extra if extra.any() else None
