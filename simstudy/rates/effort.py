"""How many replications a study needs. A policy is asked between rounds; timed.py has that for a budget of time."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from simstudy.arrays import Array
from simstudy.rates.assess import assess, evidence_of
from simstudy.rates.curve import RESIDUALS, Curve, curve_of, from_summary
from simstudy.rates.evidence import RISK, Evidence
from simstudy.rates.fit import ATTAINED, HOLDS, INCONCLUSIVE, UNDECIDED
from simstudy.rates.record import Record, Table
from simstudy.rates.slopes import contrast
from simstudy.rates.timed import neyman
from simstudy.rates.verdict import decide, known_to_lag, meets_claim, sharpness

_GROWTH = 4  # the most by which one round of `Precision` multiplies a count, as early variances are rough
_OVERSHOOT = 1.1  # the least by which it does, so that the last rounds do not creep up on the target
_EARLY_CAUTION = 2  # to stop before the cap, a verdict must survive Monte Carlo variances this many times larger
_POWER = 0.8  # the chance of `violated` at a shortfall that is called detectable
_TRIALS = 100  # imagined studies, from which that shortfall is read


@dataclass(frozen=True)
class Precision:
    """Adds replications where they narrow the exponent's interval most for their cost.

    It looks at the interval's width and never at the verdict, so stopping does not bias the verdict.

    Attributes:
        target: The half-width at which to stop.
        budget: It also stops at the cost of this many replications at every size.
    """

    first: ClassVar[int] = 50

    target: float
    budget: float

    def next(self, table: Table, record: Record, costs: Array) -> Array | None:
        """The total of replications that each size should have after the next round; None to stop.

        `costs` is that of one replication at each size. Both run from coarse to fine.
        """
        curve = curve_of(table, record)
        evidence = Evidence(curve)
        counts = curve.totals
        room = self.budget * costs.sum() - counts @ costs
        if len(evidence.used.sizes) < 2 or curve.source == RESIDUALS or room < costs.sum():
            return None
        width = evidence.line.exponent().margin()
        if width <= self.target:
            return None

        wanted = counts * (width / self.target) ** 2 * _OVERSHOOT
        if not curve.paired:
            allocated = self._allocation(curve, costs)
            if (allocated >= _OVERSHOOT * counts).any():
                wanted = allocated
        extra = np.clip(wanted, counts, _GROWTH * counts) - counts
        extra = np.floor(extra * min(1, room / (extra @ costs))).astype(int)
        return counts + extra if extra.any() else None

    def _allocation(self, curve: Curve, costs: Array) -> Array:
        """The cheapest counts that reach the target. A size's effect is its weight in the slope times its spread."""
        coefficients = np.abs(contrast(np.log(curve.sizes), np.ones(len(costs)))[1])
        # The middle sizes do not move the slope, but they show whether the curve bends.
        coefficients = np.maximum(coefficients, coefficients.mean() / 3)
        effects = coefficients * np.sqrt(np.diag(curve.covariance) * np.maximum(curve.counts, 1))
        shares = neyman(effects, costs)
        variance = np.sum(effects**2 / np.where(shares > 0, shares, 1))
        return shares * variance * (2 / self.target) ** 2


@dataclass(frozen=True)
class UntilSettled:
    """Doubles the replications while only their number keeps the verdict open.

    Looking again and again would raise the chance of a wrong verdict. So an early look stops only for a verdict that
    survives larger errors, and for `holds` only if it then leaves half the doubt that is allowed. The last look is
    the usual one, as in the Haybittle-Peto design, so the verdict follows from the stored rows alone.

    Attributes:
        first: The replications per size in the first round.
        cap: The most that there will be.
    """

    first: int = 200
    cap: int = 3200

    def next(self, table: Table, record: Record) -> int | None:
        """The total of replications that every point should have after the next round; None to stop."""
        done = int(np.max(table["replication"])) + 1
        if done >= self.cap or record.theory is None:
            return None
        is_open = _grid_is_open if len(record.axes) > 1 else _ladder_is_open
        return min(2 * done, self.cap) if is_open(table, record) else None


def _ladder_is_open(table: Table, record: Record) -> bool:
    """Whether more replications could change the verdict, or the sharpness that is expected."""
    evidence = evidence_of(table, record)
    curve, flaws = evidence.simulated, evidence.flaws
    if evidence.exact is not None or curve.source == RESIDUALS or flaws.too_many_failed or flaws.infinite.any():
        return False
    rule = decide(evidence)
    if flaws.heavy_tails:
        return True
    if not evidence.has_limit:
        return rule.verdict == INCONCLUSIVE and bool(curve.in_noise(record.power).any())
    if rule.verdict == INCONCLUSIVE:
        return not (flaws.failures_hide_mean or rule.applies is known_to_lag)
    if rule.verdict == HOLDS and record.expect == ATTAINED and sharpness(evidence) == UNDECIDED:
        return True
    cautious = replace(evidence, caution=_EARLY_CAUTION)
    if decide(cautious).verdict != rule.verdict:
        return True
    return rule.applies is meets_claim and cautious.doubt > cautious.allowed_doubt / 2


def _grid_is_open(table: Table, record: Record) -> bool:
    fit = assess(table, record)
    is_random = fit.interval_from != RESIDUALS
    return fit.verdict == INCONCLUSIVE and is_random and not any(fit.failed)


def detectable(table: Table, record: Record, counts: Mapping[int | float, int]) -> float:
    """The least shortfall of the exponent that a study would call `violated` four times in five.

    That is for a risk that follows a power of n; a slow approach would hide more. It is infinite if the ladder is too
    short for any verdict.

    Args:
        table: A pilot's losses, at some of the sizes or all.
        record: The study.
        counts: The planned replications, by the value of the index.
    """
    pilot = curve_of(table, record)
    sizes = record.axes[0].size(np.array(list(counts), float))
    measured = np.isfinite(pilot.logs)
    if not measured.any():
        return math.inf
    spreads = (np.diag(pilot.covariance) * pilot.counts)[measured]
    variances = np.interp(np.log(sizes), np.log(pilot.sizes[measured]), spreads) / list(counts.values())

    needed = []
    for noise in np.random.default_rng(0).standard_normal((_TRIALS, len(sizes))):
        risk = np.exp(np.sqrt(variances) * noise)
        curve = replace(from_summary(sizes, risk, np.sqrt(variances) * risk), ceiling=np.full(len(sizes), np.nan))
        flat = Evidence(curve, record=Record(label=record.label, tolerance=record.tolerance))
        if not flat.has_limit:
            return math.inf
        needed.append(flat.limit.quantile(1 - RISK) + flat.margin)
    return float(np.quantile(needed, _POWER))
