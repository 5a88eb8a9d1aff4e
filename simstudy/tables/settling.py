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
    """Whether the losses close in on a constant other than 0 as the size grows.

    Replications that keep their spread do not: their error fails to shrink, whatever the truth may be.
    """
    sizes = np.prod([axis.size(np.asarray(table[axis.name], float)) for axis in record.axes], axis=0)
    groups = by_size(sizes, np.abs(table["loss"]))
    medians = np.array([np.median(values) for values in groups.values()])
    if len(medians) < 2 or (medians <= 0).any():
        return False
    spread = [values.std(ddof=1) / median for values, median in zip(groups.values(), medians) if len(values) > 1]
    if len(spread) > 1 and spread[-1] > _CONCENTRATED * spread[0] > 0:
        return False

    x = np.log(list(groups))
    y = np.log(medians)
    middle = (len(x) - 1) // 2
    upper = abs(y[-1] - y[middle]) / (x[-1] - x[middle])
    lower = abs(y[len(x) // 2] - y[0]) / (x[len(x) // 2] - x[0])
    monotone = (np.diff(y) <= 0).all() or (np.diff(y) >= 0).all()
    steady = monotone and upper > max(_FLAT, _STEADY * lower)
    return bool(upper < _SLOW and not steady)
