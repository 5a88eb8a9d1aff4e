"""What one risk curve says about one claim: the measurements on which the rules in verdict.py decide."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.special import logsumexp

from simstudy.arrays import Array
from simstudy.formula.order import CONSTANT, Order
from simstudy.rates import exact
from simstudy.rates.curve import RESIDUALS, Curve
from simstudy.rates.fit import ExactCheck, Pathwise
from simstudy.rates.flaws import Flaws
from simstudy.rates.posterior import Mixture, Posterior
from simstudy.rates.record import Record
from simstudy.rates.rounding import FLAT
from simstudy.rates.slopes import LogLog, Slope

# The thresholds. The doubts and RISK were chosen by cross-validation, on the problems that the prior is fitted to.
WIDEST_TOLERANCE = 0.03  # in the exponent: about what sizes up to a few thousand can resolve
EXCESS = 0.1  # the share by which a risk may exceed its bound, or gain on it, before that counts
DOUBT = 0.25  # the most probability of a shortfall beyond the tolerance that `holds` allows
DOUBT_SCALE = 0.85  # a vague limit is allowed less: see `allowed_doubt`
RISK = 0.04  # the most probability that the claim is met, or nearly, that `violated` allows
CLEARLY = 0.995  # the one-sided level of a test on the ladder itself, where several are made
SHORTEST_SPAN = 4  # the largest size over the smallest, for any verdict
LONG_SPAN = 1e7  # the same, for a missing log factor to be told from a slow approach
LOG_ODDS = 20  # the Bayes factor at which one log factor is taken to beat another
LOG_TOLERANCE = 0.1  # in the power of log n
MOST_LOG_SHARE = 0.25  # of the exponent: no more than this may rest on a log factor that is not measured


@dataclass(frozen=True)
class Evidence:
    """A curve beside a claim. Each measurement is made when it is first asked for.

    Attributes:
        simulated: The risk at every size.
        rate: The claimed order; None to measure only.
        record: The study, with its settings and what is known of it by formula.
        parts: The evidence of the error's "bias" and "stochastic" part on the same claim, where they are known.
        pathwise: The diagnostic on nested paths.
        caution: A factor on the Monte Carlo variances behind the limit.
    """

    simulated: Curve
    rate: Order | None = None
    record: Record = field(default_factory=lambda: Record(label=""))
    parts: Mapping[str, "Evidence"] = field(default_factory=dict)
    pathwise: Pathwise | None = None
    caution: float = 1.0

    @property
    def claim(self) -> Order:
        """The claimed order. Without one, nothing is divided out of the risk."""
        return self.rate or CONSTANT

    # The curve that is judged

    @cached_property
    def flaws(self) -> Flaws:
        return Flaws.of_ladder(self.simulated, self.record)

    @cached_property
    def exact_check(self) -> ExactCheck | None:
        return None if self.record.exact is None else exact.compare(self.simulated, self.record.exact, self.claim)

    @cached_property
    def exact(self) -> Curve | None:
        """The exact risk, if the simulation agrees with it."""
        return None if self.exact_check is None else exact.confirmed_curve(self.simulated, self.exact_check)

    @cached_property
    def curve(self) -> Curve:
        """The best that is known of the risk: the exact one, or a bias followed far, or else the simulated one."""
        if self.exact is not None:
            return self.exact
        if self.record.part == "bias" and self.record.far_bias is not None and not self.is_long:
            return exact.followed_far(self.simulated, self.record.far_bias)
        return self.simulated

    @property
    def is_long(self) -> bool:
        """Whether the simulated ladder is so long that it speaks for itself."""
        return bool(self.simulated.sizes[-1] >= LONG_SPAN * self.simulated.sizes[0])

    @property
    def goes_further(self) -> bool:
        """Whether the risk is known at sizes beyond those that were simulated."""
        return bool(self.curve.sizes[-1] > self.simulated.sizes[-1])

    @cached_property
    def used(self) -> Curve:
        return self.curve.usable(self.record.power)

    @property
    def span(self) -> float:
        return float(self.used.sizes[-1] / self.used.sizes[0])

    @property
    def has_enough_sizes(self) -> bool:
        """Whether there are three with standard errors, or four without, as the residuals take one more."""
        return len(self.used.sizes) >= (4 if self.curve.source == RESIDUALS else 3)

    @property
    def has_limit(self) -> bool:
        return self.has_enough_sizes and self.span >= SHORTEST_SPAN

    # The limit. All that follows needs `has_limit`.

    @cached_property
    def posterior(self) -> Posterior:
        return Posterior(self.used, replace(self.claim, power=CONSTANT.power, log=CONSTANT.log), self.caution)

    @cached_property
    def limit(self) -> Mixture:
        """The limit exponent, if the risk has the claim's log factor."""
        return self.posterior.exponent(float(self.claim.log))

    @cached_property
    def log_power(self) -> Mixture | None:
        """The power of log n, if the risk has the claim's exponent."""
        return self.posterior.log_power(self.claim.exponent) if self.posterior.has_logs else None

    @cached_property
    def log_constant(self) -> Mixture:
        """The log of the limit of risk/bound, if the risk has the claim's order."""
        return self.posterior.log_constant(self.claim.exponent, float(self.claim.log))

    @cached_property
    def tolerance(self) -> float:
        """The shortfall that is forgiven: the user's, or else the width of the limit's interval, up to a cap."""
        if self.record.tolerance is not None:
            return self.record.tolerance
        return min(self.limit.high - self.limit.low, WIDEST_TOLERANCE) if self.has_limit else WIDEST_TOLERANCE

    @property
    def forgiven(self) -> float:
        """The least exponent that the tolerance forgives."""
        return self.claim.exponent - self.tolerance

    @property
    def margin(self) -> float:
        """The shortfall that a violation must exceed: the user's tolerance, or else from half to all of the ladder's.

        Within that range, it is the shortfall by which the risk gains a tenth on its bound along the ladder. If the
        risk sinks into its noise, only the coarsest and the luckiest sizes are left, so it is a third of the claim.
        """
        gain = math.log1p(EXCESS) / math.log(self.span)
        margin = self.record.tolerance or min(max(gain, self.tolerance / 2), self.tolerance)
        sinks = self.curve.in_noise(self.record.power) & (self.curve.sizes > self.used.sizes[0])
        return max(margin, abs(self.claim.exponent) / 3) if sinks.any() else margin

    @property
    def falls_short(self) -> bool:
        """Whether the limit is almost surely short of the claim by the margin."""
        return self.limit.below(self.claim.exponent - self.margin) > 1 - RISK

    @property
    def reaches(self) -> bool:
        """Whether the limit's interval reaches the claim, and a shortfall beyond the tolerance is improbable."""
        near_enough = self.limit.high >= self.claim.exponent - (self.record.tolerance or 0)
        return near_enough and self.doubt <= self.allowed_doubt

    @property
    def doubt(self) -> float:
        """The probability of a shortfall beyond the tolerance."""
        return self.limit.below(self.forgiven)

    @cached_property
    def allowed_doubt(self) -> float:
        """The most doubt that `holds` allows.

        A vague limit passes a false claim almost as readily as a true one. So it is allowed less doubt: in proportion
        to the cube of the probability that it lies within the widest tolerance of its own estimate.
        """
        limit = self.limit
        sharp = limit.below(limit.median + WIDEST_TOLERANCE) - limit.below(limit.median - WIDEST_TOLERANCE)
        return float(np.clip(DOUBT_SCALE * sharp**3, 1 - CLEARLY, DOUBT))

    # The ladder itself

    @cached_property
    def line(self) -> LogLog:
        return LogLog(self.used, self.claim)

    @cached_property
    def upper_half(self) -> Slope:
        """The exponent over the upper half of the ladder."""
        return self.line.over((len(self.used.sizes) - 1) // 2)

    @cached_property
    def outgrows_bound(self) -> bool:
        """Whether risk/bound is seen to grow: at the fine end it stands above the coarse end, and is still rising.

        A dip and a recovery are no growth, and neither is a rise that the last sizes have stopped or are stopping.
        """
        line, claimed = self.line, self.claim.exponent
        if not (line.from_coarse_end().below(claimed) and self.upper_half.below(claimed)) or self.speeds_up:
            return False
        if any(slope.above(claimed, CLEARLY) for slope in line.to_fine_end()):
            return False
        if any(top.above(self.forgiven if self.falls_short else claimed, CLEARLY) for top in line.tops):
            return False
        beyond = self.curve.in_noise(self.record.power) & (self.curve.sizes > self.used.sizes[-1])
        ceilings = np.log(self.curve.ceiling[beyond]) - self.log_bound(self.curve.sizes[beyond])
        return not (ceilings < self.log_ratio[-1]).any()

    @property
    def speeds_up(self) -> bool:
        """Whether the exponent rises ever faster, and three more such rises would double it or meet the claim."""
        _, top = self.line.ends
        gap = self.claim.exponent - top.value
        return 3 * self.line.acceleration(CLEARLY) > min(abs(top.value), gap if gap > 0 else math.inf)

    @property
    def is_passing(self) -> bool:
        """Whether the exponent has risen past the claim from below, and is not seen to settle: it may turn back.

        One that has left the claim behind by half a power is taken not to, as when convergence is geometric.
        """
        (foot, top), rise, (_, late) = self.line.ends, self.line.rise, self.line.bends
        has_passed = foot.value < self.forgiven and self.tolerance / 2 < top.value - self.claim.exponent < 1 / 2
        return has_passed and rise.above(0, CLEARLY) and abs(late.value) + late.margin() > rise.value / 2

    @property
    def slows(self) -> bool:
        """Whether a stretch at the top is clearly too slow, or would be after three more of its quickening falls."""
        least = self.claim.exponent - max(self.tolerance, WIDEST_TOLERANCE)
        _, top = self.line.ends
        bend = self.line.acceleration(CLEARLY)
        is_heading_down = bend < 0 and top.value + 3 * bend < least
        return is_heading_down or any(each.below(least, CLEARLY) for each in self.line.tops)

    @property
    def converges(self) -> bool:
        """Whether the risk is shown to fall, if the bound falls and tends to 0."""
        if not self.claim.vanishes or self.claim.exponent <= self.line.share():
            return True
        is_power = self.claim.exponent > 0 and not self.claim.rate
        return self.line.over(0).above(self.line.share()) and (self.limit.low > 0 or not is_power)

    def log_bound(self, sizes: Array) -> Array:
        return self.claim.logs(sizes) - self.claim.exponent * np.log(sizes)

    @cached_property
    def log_ratio(self) -> Array:
        """The log of risk/bound, at the sizes that are used."""
        return self.used.logs - self.log_bound(self.used.sizes)

    @property
    def falls_to_zero(self) -> bool:
        """Whether the risk ends in zeros that it would hardly have if it fell only as fast as the bound.

        A zero's ceiling is the risk that would leave all replications at 0 with probability e^-3. So under the bound,
        drawn through the lowest of the earlier risks, the zeros have the probability e^(-3 sum(bound / ceiling)).
        """
        curve = self.curve
        seen = np.isfinite(curve.logs)
        bounded = curve.in_noise(self.record.power)
        if curve.risk[-1] != 0 or not bounded[-1] or not seen.any():
            return False
        earlier = self.used if len(self.used.sizes) else curve.only(seen)
        level = (earlier.logs - self.log_bound(earlier.sizes)).min()
        zeros = bounded & (curve.sizes > curve.sizes[seen][-1])
        log_ratios = level + self.log_bound(curve.sizes[zeros]) - np.log(curve.ceiling[zeros])
        return bool(logsumexp(log_ratios) > math.log(-math.log(RISK) / 3))

    def levels_off(self, below: float = math.inf) -> bool:
        """Whether the simulated risk, at the sizes `below` this one, ends flat or has lost much of its exponent."""
        curve = self.simulated.usable(self.record.power)
        curve = curve.only(curve.sizes < below)
        if len(curve.sizes) < 3:
            return False
        line = self.line if len(curve.sizes) == len(self.used.sizes) and not self.exact else LogLog(curve, self.claim)
        foot, top = line.ends
        if self.claim.vanishes and not top.below(self.forgiven):
            return False
        is_flat = abs(top.value - line.share(-line.few)) < FLAT and top.margin() < 2 * FLAT
        return is_flat or (line.rise.below(0, CLEARLY) and -FLAT < top.value < 0.75 * foot.value)

    # Log factors

    @property
    def lacks_log(self) -> bool:
        """Whether the claimed exponent needs a higher power of log n than the claim has."""
        if self.log_power is None or self.log_power.low <= self.claim.log + LOG_TOLERANCE:
            return False
        return self.upper_half.below(self.claim.exponent - (self.record.tolerance or 0), CLEARLY)

    @cached_property
    def lower_logs(self) -> list[Mixture]:
        """The limit under smaller log factors: one power less, and none; or, for a negative power, twice that."""
        power = float(self.claim.log)
        lower = {max(power - 1, 0), 0} if power > 0 else {min(power - 1, 2 * power)}
        return [self.posterior.exponent(each) for each in lower if power]

    @cached_property
    def rival_logs(self) -> list[Mixture]:
        """The limits under those smaller log factors that the data do not reject."""
        return [each for each in self.lower_logs if each.log_evidence > self.limit.log_evidence - math.log(LOG_ODDS)]

    @property
    def leans_on_log(self) -> bool:
        """Whether the claim would not be reached under a smaller log factor that the data allow."""
        return any(rival.below(self.forgiven) > self.allowed_doubt for rival in self.rival_logs)

    @property
    def follows_log(self) -> bool:
        """Whether the risk runs parallel to the bound, log factor and all, which a spare factor seldom does."""
        share = self.line.share((len(self.used.sizes) - 1) // 2)
        if share <= WIDEST_TOLERANCE and self.limit.low <= self.claim.exponent:
            return True  # all that rests on the factor is less than a short ladder forgives
        if max(each.log_evidence for each in self.lower_logs) > self.limit.log_evidence + math.log(LOG_ODDS):
            return False
        top = self.upper_half
        parallel = self.claim.exponent + WIDEST_TOLERANCE
        return share <= MOST_LOG_SHARE and min(top.value - top.se, self.limit.high) <= parallel

    # A claimed constant

    @property
    def exceeds_constant(self) -> bool:
        """Whether risk/bound is above the claimed constant, both at the fine end and almost surely in the limit."""
        if self.record.constant is None or self.limit.low > self.claim.exponent:
            return False
        claimed = math.log(self.record.constant)
        seen = Slope(self.log_ratio[-1], self.used.covariance[-1, -1] ** 0.5, self.used.dof[-1]).above(claimed)
        return seen and self.log_constant.below(claimed + self._constant_tolerance / 2) < RISK

    @property
    def meets_constant(self) -> bool:
        """Whether the constant's interval reaches the claimed one, and an excess beyond its tolerance is improbable."""
        if self.record.constant is None:
            return True
        claimed = math.log(self.record.constant)
        within = self.log_constant.below(claimed + self._constant_tolerance) >= 1 - DOUBT / 2
        return within and self.log_constant.low <= claimed

    @property
    def _constant_tolerance(self) -> float:
        return min(self.log_constant.high - self.log_constant.low, math.log1p(EXCESS))
