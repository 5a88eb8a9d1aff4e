"""The sizes at which an error has stopped falling because of floating-point arithmetic."""

import numpy as np

from simstudy.arrays import Array

FLAT = 0.1  # a risk whose exponent is below this has all but stopped falling
_LAST_DIGITS = 1e-13  # a few hundred roundings of a number near 1: any floor this low is rounding
_CANCELLED = 1e-6  # differences of nearby numbers keep half their digits or fewer, so their floor can be this high
_FALL = 1e3  # the least by which the error has fallen before it meets a floor; so tiny units alone are not one
_ERRATIC = 0.2  # a rise in the log risk, beyond chance; a true plateau is smooth, and rounding is not


def lost_in_rounding(sizes: Array, logs: Array, log_se: Array, power: int = 1) -> Array:
    """Whether each size lies on a floor of rounding error, or close above it.

    A floor begins where an error that has fallen a long way stalls for good. It must be within the last digits of a
    double, or else be small and not seen to be smooth over two steps, as a true plateau is and cancellation is not.

    Args:
        sizes: The ladder.
        logs: The log risk at each size.
        log_se: Its standard error.
        power: The loss is the error to this power.
    """
    lost = np.zeros(len(sizes), bool)
    positive = np.flatnonzero(np.isfinite(logs))
    y = logs[positive]
    if len(y) < 3 or y.min() > power * np.log(_CANCELLED):
        return lost

    stall = _stall(np.log(sizes[positive]), y, 3 * log_se[positive], power)
    if stall is not None:
        floor = y[stall : stall + 2].min()
        clear = np.flatnonzero(y[: stall + 1] > floor + np.log(_FALL) / 2)  # nearer to it, rounding bends the curve
        lost[positive[clear[-1]] + 1 :] = True
    elif y[-1] < power * np.log(_LAST_DIGITS):
        lost[positive[-1] + 1 :] = logs[positive[-1] + 1 :] == -np.inf
    return lost


def _stall(x: Array, y: Array, chance: Array, power: int) -> int | None:
    """The last size before a floor: from there on, the risk falls at less than half of its earlier exponent."""
    stalled_before = False
    for last in range(1, len(x) - 1):
        peak = int(y[:last].argmax())
        fall = y[peak] - y[last]
        if fall < np.log(_FALL):
            continue
        pace = fall / (x[last] - x[peak]) / 2
        stalled = y[last] - y[last + 1 :] + chance[last + 1 :] < pace * (x[last + 1 :] - x[last])
        if not (stalled[0] and stalled[-1]):
            continue
        level = np.exp(y[last : last + 2].min() / power)
        falls_on = len(x) - last > 3 and y[last + 1] - y[-1] - chance[-1] > FLAT * (x[-1] - x[last + 1])
        rises = np.diff(y[last:]) > _ERRATIC + chance[last + 1 :]
        is_smooth = (stalled_before or len(rises) > 1) and not rises.any()
        if (level < _LAST_DIGITS and not falls_on) or (level < _CANCELLED and not is_smooth):
            return last
        stalled_before = True
    return None
