"""The sizes at which an error has stopped falling because of floating-point arithmetic."""

import numpy as np

from simstudy.arrays import Array
from simstudy.rates.curve import Curve

_LAST_DIGITS = 1e-13  # a few hundred roundings of a number near 1: any floor this low is rounding
_CANCELLED = 1e-6  # differences of nearby numbers keep half their digits or fewer, so their floor can be this high
_FALL = 1e3  # the least by which the error has fallen before it meets a floor; so tiny units alone are not one
_STALLED = 0.5  # of the earlier exponent: what is left of it once rounding has taken over
_STILL_FALLING = 0.1  # an exponent: a long tail that falls faster than this has a slower rate, and no floor
_ERRATIC = 0.2  # a rise in the log risk, beyond chance; a true plateau is smooth, and rounding is not
_CLEARANCE = 30  # times the floor; nearer to it, rounding bends the curve


def lost_in_rounding(curve: Curve, power: int = 1) -> Array:
    """Whether each size lies on a floor of rounding error, or close above it.

    A floor begins where an error that has fallen a long way stalls for good. It must be within the last digits of a
    double, or else be small and erratic or rising, as cancellation is. The loss is the error to this `power`.
    """
    lost = np.zeros(len(curve.sizes), bool)
    positive = np.flatnonzero(np.isfinite(curve.logs))
    if len(positive) < 3 or curve.risk[positive].min() > _CANCELLED**power:
        return lost

    seen = curve.only(np.isfinite(curve.logs))
    stall = _stall(seen, power)
    if stall is not None:
        floor = seen.risk[stall : stall + 2].min()
        clear = np.flatnonzero(seen.risk[: stall + 1] > _CLEARANCE * floor)
        lost[positive[clear[-1]] + 1 :] = True
    elif seen.risk[-1] < _LAST_DIGITS**power:
        lost[positive[-1] + 1 :] = curve.risk[positive[-1] + 1 :] == 0
    return lost


def _stall(curve: Curve, power: int) -> int | None:
    """The last size before the floor, if there is one."""
    x = np.log(curve.sizes)
    y = curve.logs
    chance = 3 * np.sqrt(np.diag(curve.covariance))
    for last in range(1, len(x) - 1):
        peak = int(y[:last].argmax())
        fall = y[peak] - y[last]
        if fall < np.log(_FALL):
            continue
        pace = _STALLED * fall / (x[last] - x[peak])
        stalled = y[last] - y[last + 1 :] + chance[last + 1 :] < pace * (x[last + 1 :] - x[last])
        if not (stalled[0] and stalled[-1]):
            continue
        level = curve.risk[last : last + 2].min() ** (1 / power)
        falls_on = len(x) - last > 3 and y[last + 1] - y[-1] - chance[-1] > _STILL_FALLING * (x[-1] - x[last + 1])
        rises = np.diff(y[last:]) > _ERRATIC + chance[last + 1 :]
        if (level < _LAST_DIGITS and not falls_on) or (level < _CANCELLED and rises.any()):
            return last
    return None
