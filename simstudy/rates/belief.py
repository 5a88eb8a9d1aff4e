"""What the data leave open about one number."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from simstudy.arrays import Array

# The interval's tails. Real approaches stray further than their models, so these sum to less than the 5% that is
# promised and measured. The upper one is the smaller, as it stands between a true claim and `violated`.
_LOWER_TAIL = 0.02
_UPPER_TAIL = 0.015

_NEGLIGIBLE = 1e-5  # a weight that cannot move either tail
_BISECTIONS = 17  # which find a quantile to 1e-5 of the widest model's range


@dataclass(frozen=True)
class Belief:
    """A posterior law that is a mixture of normals, one for each model of the data.

    Attributes:
        weights: Each model's posterior probability.
        means: The number's mean under it.
        sds: Its standard deviation.
        floor: An error that no amount of data removes. It widens the interval at both ends.
        log_evidence: The log of the data's probability under all the models together, up to a constant.
    """

    weights: Array
    means: Array
    sds: Array
    floor: float = 0.0
    log_evidence: float = 0.0

    @classmethod
    def averaged(cls, log_weights: Array, means: Array, sds: Array, floor: float) -> "Belief":
        """By Bayesian model averaging. `log_weights` is each model's log prior plus its log marginal likelihood."""
        best = log_weights.max()
        weights = np.exp(log_weights - best)
        total = weights.sum()
        kept = weights > _NEGLIGIBLE * total
        return cls(weights[kept] / weights[kept].sum(), means[kept], sds[kept], floor, float(best + np.log(total)))

    @classmethod
    def around(cls, value: float, sd: float) -> "Belief":
        """A single normal."""
        return cls(np.ones(1), np.array([value]), np.array([sd]))

    def below(self, value: float) -> float:
        """The probability that the number is below `value`."""
        return float(ndtr((value - self.means) / self.sds) @ self.weights)

    def _quantile(self, level: float) -> float:
        low = (self.means - 4 * self.sds).min()
        high = (self.means + 4 * self.sds).max()
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            if self.below(middle) < level:
                low = middle
            else:
                high = middle
        return float(low + high) / 2

    @cached_property
    def value(self) -> float:
        """The median."""
        return self._quantile(0.5)

    @cached_property
    def low(self) -> float:
        return self._quantile(_LOWER_TAIL) - self.floor

    @cached_property
    def high(self) -> float:
        return self._quantile(1 - _UPPER_TAIL) + self.floor

    @property
    def interval(self) -> tuple[float, float]:
        return self.low, self.high
