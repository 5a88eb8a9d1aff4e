"""Whether values behave like raw estimates, which settle at a constant, and so cannot be taken for losses unasked."""

import numpy as np

from simstudy.arrays import Array
from simstudy.rates.record import Record, Table

# These only decide whether the user is asked. A needless question costs less than a false verdict.
_FLAT = 0.05  # an exponent that is as good as 0
_SLOW = 0.2  # above this exponent, at the top of the ladder, values have plainly not settled
_STEADY = 0.7  # a slow power law keeps at least this share of its exponent from the ladder's lower half to its upper
_CONCENTRATED = 0.8  # estimates that converge lose at least a fifth of their relative spread along a ladder


def by_size(sizes: Array, values: Array) -> dict[float, Array]:
    """The finite values at each size that has some, from the least size to the greatest."""
    finite = np.isfinite(values)
    order = np.argsort(sizes[finite], kind="stable")
    distinct, starts = np.unique(sizes[finite][order], return_index=True)
    return dict(zip(distinct, np.split(values[finite][order], starts[1:])))


def settles(table: Table, record: Record) -> bool:
    """Whether the losses level off at a constant other than 0 along every index, and close in on it along some.

    Replications that keep their spread do not: their error fails to shrink, whatever the truth may be.
    """
    losses = np.abs(table["loss"])
    ladders = [by_size(axis.size(np.asarray(table[axis.name], float)), losses) for axis in record.axes]
    return all(map(_levels_off, ladders)) and any(map(_concentrates, ladders))


def _levels_off(ladder: dict[float, Array]) -> bool:
    """Whether the medians flatten towards the top of the ladder, as those of a slow power law do not."""
    medians = np.array([np.median(values) for values in ladder.values()])
    if len(medians) < 2 or (medians <= 0).any():
        return False
    x = np.log(list(ladder))
    y = np.log(medians)
    middle = (len(x) - 1) // 2
    upper = abs(y[-1] - y[middle]) / (x[-1] - x[middle])
    lower = abs(y[len(x) // 2] - y[0]) / (x[len(x) // 2] - x[0])
    monotone = (np.diff(y) <= 0).all() or (np.diff(y) >= 0).all()
    steady = monotone and upper > max(_FLAT, _STEADY * lower)
    return bool(upper < _SLOW and not steady)


def _concentrates(ladder: dict[float, Array]) -> bool:
    """Whether the values lose relative spread along the ladder, or have none to lose."""
    spread = [values.std(ddof=1) / np.median(values) for values in ladder.values() if len(values) > 1]
    return not (len(spread) > 1 and spread[-1] > _CONCENTRATED * spread[0] > 0)
