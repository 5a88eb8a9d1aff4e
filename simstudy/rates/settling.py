"""Whether values behave like raw estimates, which settle at a constant, and so cannot be taken for losses unasked."""

import numpy as np
import pandas as pd

from simstudy.arrays import Array

# These only decide whether the user is asked. A needless question costs less than a false verdict.
_FLAT = 0.05  # an exponent that is as good as 0
_SLOW = 0.2  # above this exponent, at the top of the ladder, values have plainly not settled
_STEADY = 0.7  # a slow power law keeps at least this share of its exponent from the ladder's lower half to its upper
_CONCENTRATED = 0.8  # estimates that converge lose at least a fifth of their relative spread along a ladder


def settles(sizes: Array, values: Array) -> bool:
    """Whether the values close in on a constant other than 0 as the size grows.

    Replications that keep their spread do not: their error fails to shrink, whatever the truth may be.
    """
    by_size = pd.Series(np.where(np.isfinite(values), values, np.nan)).groupby(sizes)
    medians = by_size.median().dropna()
    if len(medians) < 2 or (medians <= 0).any():
        return False
    spread = (by_size.std() / medians).dropna()
    if len(spread) > 1 and spread.iloc[-1] > _CONCENTRATED * spread.iloc[0] > 0:
        return False

    x = np.log(medians.index.to_numpy(float))
    y = np.log(medians.to_numpy())
    middle = (len(x) - 1) // 2
    upper = abs(y[-1] - y[middle]) / (x[-1] - x[middle])
    lower = abs(y[len(x) // 2] - y[0]) / (x[len(x) // 2] - x[0])
    monotone = medians.is_monotonic_decreasing or medians.is_monotonic_increasing
    steady = monotone and upper > max(_FLAT, _STEADY * lower)
    return bool(upper < _SLOW and not steady)
