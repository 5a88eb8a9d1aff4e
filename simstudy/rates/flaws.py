"""What is wrong with the replications themselves, whatever the claim: failures, infinities and heavy tails."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from simstudy.arrays import Array
from simstudy.rates.curve import RESIDUALS, Curve
from simstudy.rates.record import Record

Place = Callable[[int], str]  # names a position of a curve, as in "n = 200"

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


def places(where: Array, place: Place) -> str:
    """Such as "n = 200", or "3 sizes, from n = 200"."""
    positions = np.flatnonzero(where)
    if len(positions) == 1:
        return place(positions[0])
    return f"{len(positions)} sizes, from {place(positions[0])}"


def failures_clause(flaws: Flaws, place: Place) -> str:
    """How many replications failed and where, and after a semicolon any remedy."""
    curve = flaws.curve
    shares = flaws.failed_shares
    if flaws.failures_hide_mean and not flaws.too_many_failed:
        shares = np.where(flaws.upper, shares, 0)
    worst = int(shares.argmax())
    where = f"{curve.failed[worst]:,} of {curve.totals[worst]:,} at {place(worst)}"
    clause = f"{curve.failed.sum():,} of the replications failed or were undefined ({where})"
    if flaws.too_many_failed:
        return f"{clause}, and the rest may not be typical; mend the cause, or leave out those sizes"
    if flaws.failures_hide_mean:
        allowed = np.ceil(100 * shares[worst]) / 100
        advice = f"mend the cause, or allow them with failures={allowed:g}"
        return f"{clause}, and their losses could carry the mean; {advice}"
    return f"{clause} and are left out"


def flaw_clauses(flaws: Flaws, place: Place) -> list[str]:
    """A clause for each flaw of the replications, the gravest first."""
    clauses = []
    if flaws.infinite.any():
        clause = f"the risk is infinite at {places(flaws.infinite, place)}"
        quantile = "a lower quantile" if flaws.record.quantile else "a quantile"
        clauses.append(f"{clause}; {quantile} may be finite, though that is a weaker claim")
    if flaws.rough_truth:
        known = f"the true density is known only to {flaws.record.truth_error:.1e}"
        clauses.append(f"{known}, which is not small beside the loss; stop at smaller sizes")
    if flaws.too_many_failed:
        clauses.append(failures_clause(flaws, place))
    if flaws.heavy_tails:
        clauses.append(
            f"a few replications dominate the mean (heavy tails, at {places(flaws.curve.dominated, place)}); more "
            "replications clear this if the tails are only long; otherwise judge a quantile instead, though that is a "
            "weaker claim: a rate in probability, and not in mean"
        )
    if flaws.curve.failed.any() and not flaws.too_many_failed:
        clauses.append(failures_clause(flaws, place))
    if flaws.all_equal:
        clauses.append(
            "all replications are equal at each size: the error is deterministic, or else the function seeds its own "
            "generator and should draw from the one that it is given"
        )
    return clauses
