"""What one risk curve says about one claim: the measurements, and the tests on them that the rules combine."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import logsumexp

from simstudy.arrays import Array
from simstudy.formula.order import CONSTANT, Order
from simstudy.rates.approach import Approach
from simstudy.rates.belief import Belief
from simstudy.rates.curve import RESIDUALS, Curve
from simstudy.rates.rounding import lost_in_rounding
from simstudy.rates.slopes import LogLog, Slope

WIDEST_TOLERANCE = 0.03  # about what sizes up to a few thousand can resolve
TIGHTEST_TOLERANCE = 0.005  # just above the floor of the limit's interval
_FORGIVEN_DRIFT = 0.1  # an error that gains 10% on its bound over the whole ladder is never held against it

SHORTEST_SPAN = 4  # the largest size over the smallest
_WIDEST_MARGIN = 0.02  # between the claim and an interval that refutes it; narrow intervals and long ladders need less
_MARGIN_DRIFT = 0.12  # the margin is at most this over the log of the ladder's span
_DOUBT = 0.12  # the most probability of a shortfall beyond the tolerance that `holds` allows
_MOST_HIDDEN = 0.12  # the furthest that its interval may reach beyond the tolerance
_TOP_LEVEL = 0.995  # one-sided; several stretches of the top are tested
_TOP_LEVEL_OF_RESIDUALS = 0.95  # lower, as a bend at the top also inflates the residuals that it is tested against
_BEND_LEVEL = 0.999  # one-sided, for a bend that gathers pace
_DRIFT_LEVEL = 0.99  # one-sided, for a change of the exponent from the foot of the ladder to its top
_PLAUSIBLE = 0.002  # the posterior probability from which the slowest approach alone can save a rising exponent
_UNSLOWED = 0.9  # a bend that keeps this share of the one before it is not dying out

_LOG_SEEN = 20  # the Bayes factor by which a log factor must beat a smaller one to count as measured
_LOG_DOUBTED = 8  # the Bayes factor by which a smaller one must beat it to discredit it
_MOST_LOG_SHARE = 0.25  # of the exponent: no more than this is ever taken on trust
_LOG_MARGIN = 0.1  # the tolerance for a power of log n
_LONG_SPAN = 1e7  # over a shorter ladder, a missing log factor is too like a slow approach to refute a claim

_ZEROS_MARGIN = 1.2  # zeros count once the bound gives them a probability below e^(-3 * 1.2), or 3%

_FLAT = 0.1  # an exponent below this, at the top of the ladder, can be a plateau
_LEVELLING = 0.75  # of the exponent at the foot; less than this at the top is levelling off


@dataclass(frozen=True)
class Evidence:
    """A curve beside a claim. Everything is worked out when it is first asked for.

    Attributes:
        curve: The risk at every size.
        claim: The claimed order; CONSTANT to measure only.
        stated_tolerance: The user's tolerance, if there is one.
        caution: A factor on the Monte Carlo variances behind the limit.
        power: The loss is the error to this power.
    """

    curve: Curve
    claim: Order = CONSTANT
    stated_tolerance: float | None = None
    caution: float = 1.0
    power: int = 1

    # The sizes that can be used

    @cached_property
    def in_rounding(self) -> Array:
        """Whether each size is lost in rounding error."""
        return lost_in_rounding(self.curve, self.power)

    @cached_property
    def in_noise(self) -> Array:
        """Whether each size's risk cannot be told from 0, and so is only bounded."""
        return ~np.isnan(self.curve.ceiling) & ~self.in_rounding

    @cached_property
    def used(self) -> Curve:
        return self.curve.only(np.isfinite(self.curve.logs) & ~self.in_rounding & ~self.in_noise)

    @property
    def has_slope(self) -> bool:
        return len(self.used.sizes) >= 2

    @property
    def has_enough_sizes(self) -> bool:
        """Three with standard errors, which can show a bend; or four without, as the residuals take one more."""
        return len(self.used.sizes) >= (4 if self.curve.source == RESIDUALS else 3)

    @property
    def span(self) -> float:
        return float(self.used.sizes[-1] / self.used.sizes[0])

    @property
    def is_long(self) -> bool:
        return self.has_limit and self.span >= _LONG_SPAN

    @property
    def has_limit(self) -> bool:
        return self.has_enough_sizes and self.span >= SHORTEST_SPAN

    # Measurements

    @cached_property
    def line(self) -> LogLog:
        return LogLog(self.used, self.claim)

    @cached_property
    def approach(self) -> Approach:
        return Approach(self.used, self.claim, self.caution)

    @cached_property
    def limit(self) -> Belief:
        return self.approach.exponent()

    @cached_property
    def _tops(self) -> list[Slope]:
        return self.line.tops()

    @property
    def _upper_half(self) -> int:
        """The position at which it starts."""
        return (len(self.used.sizes) - 1) // 2

    @cached_property
    def tolerance(self) -> float:
        """The user's; or else the width of the limit's interval, within bounds, and at most half of the claim."""
        if self.stated_tolerance is not None:
            return self.stated_tolerance
        if not self.has_limit:
            return WIDEST_TOLERANCE
        width = self.limit.high - self.limit.low - 2 * self.limit.floor
        supported = max(width, _FORGIVEN_DRIFT / math.log(self.span), TIGHTEST_TOLERANCE)
        return min(supported, WIDEST_TOLERANCE, self._claimed_fall / 2)

    @property
    def _claimed_fall(self) -> float:
        """The exponent of a claim that tends to 0, or that of its log factors at the top if it has no power."""
        if not self.claim.vanishes:
            return math.inf
        if self.claim.exponent > 0:
            return self.claim.exponent
        return abs(self.line.share(-2))

    @property
    def forgiven(self) -> float:
        """The least exponent that the tolerance forgives."""
        return self.claim.exponent - self.tolerance

    @property
    def violation_margin(self) -> float:
        """How far below the claim the limit's whole interval must lie to refute it."""
        return min((self.limit.high - self.limit.low) / 2, _WIDEST_MARGIN, _MARGIN_DRIFT / math.log(self.span))

    @property
    def doubt(self) -> float:
        """The probability that the limit falls short by more than the tolerance."""
        return self.limit.below(self.forgiven)

    @property
    def resolution(self) -> float:
        """The shortfall that could be hidden, also behind a log factor that the ladder does not confirm."""
        lowest = min(belief.low for belief in [self.limit, *self._rival_logs])
        return max(self.claim.exponent - lowest, self.tolerance)

    # Against the claim

    @property
    def falls_short(self) -> bool:
        """Whether the limit is short by more than the tolerance, and its whole interval by a margin."""
        if not self.has_limit or self.limit.value >= self.forgiven:
            return False
        return self.limit.high < self.claim.exponent - self.violation_margin

    @cached_property
    def lacks_log(self) -> bool:
        """Whether the claimed exponent needs a higher power of log n than the claim has."""
        power = self.approach.log_power if self.has_limit else None
        if power is None or power.low <= self.claim.log + _LOG_MARGIN:
            return False
        top = self.line.over(self._upper_half)
        return top.below(self.claim.exponent - (self.stated_tolerance or 0), _TOP_LEVEL)

    @cached_property
    def is_refuted(self) -> bool:
        """Whether the curve is too slow, by a power or by a log factor, and shows no sign of catching up."""
        too_slow = self.falls_short or (self.lacks_log and self.is_long)
        return too_slow and not self.catches_up

    @property
    def catches_up(self) -> bool:
        """Whether the exponent rises towards the claim, or a risk lost in noise lies below the ladder's trend."""
        reached = self.forgiven if self.falls_short else self.claim.exponent
        if any(top.above(reached, _TOP_LEVEL) for top in self._tops) or self.gathering_bend > 0:
            return True
        if self.falls_short and self.drift > 0:
            slowest = self.approach.slowest_exponent()
            plausible = slowest.log_evidence > self.limit.log_evidence + math.log(_PLAUSIBLE)
            if plausible and slowest.high >= self.claim.exponent:
                return True
        beyond = self.in_noise & (self.curve.sizes > self.used.sizes[-1])
        sizes = self.curve.sizes[beyond]
        line = self.line.y[-1] - self.limit.value * (np.log(sizes) - self.line.x[-1]) + self.claim.logs(sizes)
        return bool((np.log(self.curve.ceiling[beyond]) < line).any())

    @cached_property
    def drift(self) -> int:
        """1 if the exponent is clearly higher at the top of the ladder than at its foot, -1 if lower, or else 0."""
        foot, top, _ = self.ends
        change = top - foot
        if abs(change.value) > max(change.margin(_DRIFT_LEVEL), TIGHTEST_TOLERANCE):
            return int(np.sign(change.value))
        return 0

    @cached_property
    def gathering_bend(self) -> int:
        """1 if the exponent rises along the ladder with no sign of slowing, -1 if it so falls, and otherwise 0."""
        if len(self.used.sizes) < 4:
            return 0
        early, late = self.line.bends()
        clear = abs(late.value) > max(late.margin(_BEND_LEVEL), WIDEST_TOLERANCE)
        if clear and abs(late.value) > _UNSLOWED * abs(early.value):
            return int(np.sign(late.value))
        return 0

    @property
    def slower_top(self) -> float | None:
        """The least exponent of a stretch at the top that is clearly too slow for the claim, if there is one."""
        level = _TOP_LEVEL_OF_RESIDUALS if self.curve.source == RESIDUALS else _TOP_LEVEL
        least = self.claim.exponent - max(self.tolerance, WIDEST_TOLERANCE)
        return min((top.value for top in self._tops if top.below(least, level)), default=None)

    @property
    def fails_to_fall(self) -> bool:
        """Whether the bound falls over the ladder and tends to 0, while the risk is not seen to fall."""
        share = self.line.share()
        return self.claim.vanishes and self.claim.exponent > share and not self.line.over(0).above(share)

    # For the claim

    @property
    def reaches(self) -> bool:
        """Whether the limit's interval reaches the claim; or, if the user set a tolerance, comes within it."""
        return self.limit.high >= self.claim.exponent - (self.stated_tolerance or 0)

    @property
    def clears(self) -> bool:
        """Whether a shortfall beyond the tolerance is improbable, and a gross one is outside the interval."""
        if not (self.has_limit and self.reaches):
            return False
        return self.doubt <= _DOUBT and self.limit.low >= self.forgiven - _MOST_HIDDEN

    @cached_property
    def lower_logs(self) -> list[Belief]:
        """The limit under smaller log factors: one power less, and none; or, for a negative power, twice that."""
        power = float(self.claim.log)
        lower = {max(power - 1, 0), 0} if power > 0 else {min(power - 1, 2 * power)}
        return [self.approach.exponent(each / power) for each in lower if power]

    @cached_property
    def _rival_logs(self) -> list[Belief]:
        """Those of `lower_logs` that the data do not reject."""
        rejected = self.limit.log_evidence - math.log(_LOG_SEEN)
        return [belief for belief in self.lower_logs if belief.log_evidence > rejected]

    @cached_property
    def leans_on_log(self) -> bool:
        """Whether the claim would not clear under a smaller log factor that the data allow."""
        return any(belief.below(self.forgiven) > _DOUBT for belief in self._rival_logs)

    @property
    def follows_log(self) -> bool:
        """Whether the risk runs parallel to the bound, log factor and all, which a spare factor seldom does."""
        if self.approach.log_share <= WIDEST_TOLERANCE and self.limit.low <= self.claim.exponent:
            return True  # all that rests on the factor is less than a short ladder forgives
        best_rival = max(belief.log_evidence for belief in self.lower_logs)
        if best_rival - self.limit.log_evidence > math.log(_LOG_DOUBTED):
            return False
        if self.approach.log_share > _MOST_LOG_SHARE:
            return False
        top = self.line.over(self._upper_half)
        return top.value - top.se <= self.claim.exponent + WIDEST_TOLERANCE

    @cached_property
    def is_confirmed(self) -> bool:
        """Whether the claim clears, and nothing on the ladder speaks against that."""
        if not self.clears or self.fails_to_fall or self.lacks_log:
            return False
        if self.slower_top is not None or self.gathering_bend < 0:
            return False
        return not self.leans_on_log or self.follows_log

    @property
    def vanishes(self) -> bool:
        """Whether the risk ends in zeros that it would hardly have if it fell only as fast as the bound.

        A zero's ceiling is the risk that would leave all replications at 0 with probability e^-3. So under the bound,
        drawn through the lowest of the earlier risks, the zeros have the probability e^(-3 sum(bound / ceiling)).
        """
        curve = self.curve
        seen = np.isfinite(curve.logs)
        if curve.risk[-1] != 0 or not self.in_noise[-1] or not seen.any():
            return False
        earlier = self.used if len(self.used.sizes) else curve.only(seen)
        level = (earlier.logs - self._log_bound(earlier.sizes)).min()
        zeros = self.in_noise & (curve.sizes > curve.sizes[seen][-1])
        log_ratios = level + self._log_bound(curve.sizes[zeros]) - np.log(curve.ceiling[zeros])
        return bool(logsumexp(log_ratios) > math.log(_ZEROS_MARGIN))

    def _log_bound(self, sizes: Array) -> Array:
        return self.claim.logs(sizes) - self.claim.exponent * np.log(sizes)

    # Descriptions

    @property
    def is_noisy(self) -> bool:
        """Whether Monte Carlo error outweighs any scatter, so that more replications would reduce the doubt."""
        return self.curve.source != RESIDUALS and (not self.has_slope or self.line.is_smooth)

    @cached_property
    def ends(self) -> tuple[Slope, Slope, float]:
        """The exponents at the foot and at the top of the ladder, and the latter with nothing divided out."""
        count = max(2, min(4, (len(self.used.sizes) + 1) // 2))
        top = self.line.over(-count)
        return self.line.over(0, count), top, top.value - self.line.share(-count)

    @property
    def is_flat(self) -> bool:
        """Whether the risk has stopped falling at the top of the ladder."""
        _, top, plain = self.ends
        return abs(plain) < _FLAT and top.margin() < 2 * _FLAT and plain + top.margin() > -_FLAT / 2

    @property
    def is_levelling(self) -> bool:
        """Whether its exponent has dropped by much from the foot to the top."""
        foot, top, _ = self.ends
        return (foot - top).above(0, _TOP_LEVEL) and -_FLAT < top.value < _LEVELLING * foot.value
