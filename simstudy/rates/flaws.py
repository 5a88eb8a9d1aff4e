"""What is wrong with the replications themselves, whatever the claim: failures, infinities and heavy tails."""

import math
from dataclasses import dataclass

import numpy as np

from simstudy.arrays import Array
from simstudy.rates.curve import RESIDUALS, Curve
from simstudy.rates.record import Record

_MOST_FAILED = 0.02  # of one size's replications; beyond this the rest may not be typical of anything
_ROUGH_TRUTH = 0.1  # of the smallest error; a truth that is less exact than this bends the curve


@dataclass(frozen=True)
class Flaws:
    """The flaws of one curve.

    Attributes:
        curve: The risks.
        record: Their study.
        upper: Whether each point is among the larger ones, on which a limit rests.
    """

    curve: Curve
    record: Record
    upper: Array

    @classmethod
    def of_ladder(cls, curve: Curve, record: Record) -> "Flaws":
        """The flaws along one index, where the larger points are the ladder's upper half."""
        count = len(curve.sizes)
        return cls(curve, record, np.arange(count) >= count // 2)

    @property
    def infinite(self) -> Array:
        """Whether each risk is infinite."""
        return np.isinf(self.curve.risk)

    @property
    def failed_shares(self) -> Array:
        return self.curve.failed / np.maximum(self.curve.totals, 1)

    @property
    def too_many_failed(self) -> bool:
        return bool(self.failed_shares.max() > max(_MOST_FAILED, self.record.failures))

    @property
    def failures_hide_mean(self) -> bool:
        """Whether more failed at a large size than the user allows. Their losses could be of any size.

        A few large losses do not move a quantile.
        """
        return not self.record.quantile and bool(self.failed_shares[self.upper].max() > self.record.failures)

    @property
    def heavy_tails(self) -> bool:
        """Whether single replications dominate the mean at two sizes, or at one of a short ladder."""
        return bool(self.curve.dominated.sum() >= min(2, math.ceil(len(self.curve.sizes) / 6)))

    @property
    def rough_truth(self) -> bool:
        """Whether the truth's own error is not small beside the estimator's."""
        least = np.nanmin(np.append(np.abs(self.curve.risk), np.inf))
        return bool(self.record.truth_error > _ROUGH_TRUTH * least ** (1 / self.record.power))

    @property
    def all_equal(self) -> bool:
        """Whether there are replications, and they do not differ. Those of a bias never do."""
        repeated = self.curve.source == RESIDUALS and self.curve.counts.max() > 1
        return repeated and self.record.part != "bias" and not self.infinite.all()

    @property
    def withholds(self) -> bool:
        """Whether the curve supports no verdict at all."""
        return bool(self.infinite.any()) or self.rough_truth or self.too_many_failed or self.heavy_tails

    @property
    def bars_holds(self) -> bool:
        """Whether the curve cannot support `holds`."""
        return self.withholds or self.failures_hide_mean
