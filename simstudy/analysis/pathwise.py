"""The diagnostic for almost-sure claims, on nested paths."""

from typing import Any

import numpy as np

from simstudy.analysis.slopes import Slope
from simstudy.arrays import Array
from simstudy.formula.order import Order

_SHOWN = 30  # paths kept for the figure


def growth(sizes: Array, losses: Array, claim: Order, tolerance: float) -> dict[str, Any] | None:
    """The power of n by which a path's largest error-to-bound ratio grows between the ladder's halves.

    `losses` has a row per path. This cannot separate an almost-sure bound from one in probability.
    """
    ratios, half = losses / claim.at(sizes), len(sizes) // 2
    ratios = ratios[(np.isfinite(ratios) & (ratios > 0)).all(axis=1)]
    if half < 2 or len(ratios) < 10:
        return None
    distance = np.log(sizes[-half:] / sizes[:half]).mean()
    rates = np.log(ratios[:, -half:].max(axis=1) / ratios[:, :half].max(axis=1)) / distance
    slope = Slope(float(rates.mean()), float(rates.std(ddof=1)) / len(rates) ** 0.5, len(rates) - 1)
    detected = slope.above(tolerance)
    return {
        "growth": slope.value,
        "interval": slope.interval,
        "detected": detected,
        "finding": "pathwise growth detected" if detected else "no pathwise growth detected",
        "ratios": ratios[:_SHOWN].tolist(),
    }
