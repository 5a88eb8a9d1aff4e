"""Coefficients that fall as a power of the lag, as a sum of exponentials, so that a filter costs O(log n) a step."""

import math
from functools import lru_cache

import numpy as np
from scipy.special import gammaln

from simstudy.arrays import Array

_VECTOR = 16  # exponentials come in multiples of this, which fill whole vector registers


@lru_cache(maxsize=64)
def exponentials(power: float, horizon: int, digits: int) -> tuple[Array, Array]:
    """Decays and weights with sum(weights * decays^(j-1)) = j^-power for j <= horizon, to about so many digits.

    This is the trapezoid rule, in log s, for the integral of s^(power-1) exp(-s j) / Gamma(power).
    Its step and its upper end were measured for nine digits; the error is exponential in both.
    """
    effort = digits / 9
    step = 0.41 / math.sqrt(1 + max(power - 1, 0) / 3) / effort
    highest = (24 + 3 * power) * effort
    log_lowest = (gammaln(1 + power) - digits * math.log(10)) / power - math.log(horizon)
    count = _VECTOR * math.ceil((math.log(highest) - log_lowest) / step / _VECTOR)
    rates = highest * np.exp(-step * np.arange(count))
    weights = step * np.exp(power * np.log(rates) - rates - gammaln(power))
    return np.exp(-rates), weights
