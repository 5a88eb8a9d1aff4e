"""The diagnostic for almost-sure claims, on nested paths."""

import numpy as np

from simstudy.formula.order import Order
from simstudy.ladder import Axis
from simstudy.rates.fit import Pathwise
from simstudy.rates.record import Table
from simstudy.rates.slopes import Slope

_SHOWN = 30  # paths kept for the figure
_FEWEST_PATHS = 10


def growth(table: Table, axis: Axis, claim: Order, tolerance: float) -> Pathwise | None:
    """The power of n by which a path's largest ratio of error to bound grows between the ladder's halves.

    Only paths with a positive loss at every size count. This cannot separate an almost-sure bound from one in
    probability. None if there are too few sizes or paths.
    """
    sizes, columns = np.unique(axis.size(np.asarray(table[axis.name], float)), return_inverse=True)
    paths, rows = np.unique(table["replication"], return_inverse=True)
    losses = np.full((len(paths), len(sizes)), np.nan)
    losses[rows, columns] = table["loss"]
    with np.errstate(all="ignore"):
        ratios = losses / claim.at(sizes)
    ratios = ratios[(np.isfinite(ratios) & (ratios > 0)).all(axis=1)]
    half = len(sizes) // 2
    if half < 2 or len(ratios) < _FEWEST_PATHS:
        return None

    distance = np.log(sizes[-half:] / sizes[:half]).mean()
    rates = np.log(ratios[:, -half:].max(axis=1) / ratios[:, :half].max(axis=1)) / distance
    slope = Slope(float(rates.mean()), float(rates.std(ddof=1)) / len(rates) ** 0.5, len(rates) - 1)
    detected = slope.above(tolerance)
    return Pathwise(
        growth=slope.value,
        interval=slope.interval,
        detected=detected,
        finding="pathwise growth detected" if detected else "no pathwise growth detected",
        ratios=ratios[:_SHOWN].tolist(),
    )
