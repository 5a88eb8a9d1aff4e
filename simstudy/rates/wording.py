"""A ruling in words: the numbers that decide, why they do, and what would settle an open case."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from simstudy.arrays import Array
from simstudy.errors import capitalised
from simstudy.ladder import show
from simstudy.rates import rules
from simstudy.rates.curve import RESIDUALS
from simstudy.rates.evidence import SHORTEST_SPAN, Evidence
from simstudy.rates.fit import HOLDS, INCONCLUSIVE, UNDECIDED, VIOLATED, Interval
from simstudy.rates.flaws import Flaws
from simstudy.rates.ruling import Ruling

Place = Callable[[int], str]  # names a position of a curve, as in "n = 200"

_MODEST_LOG = 2  # few bounds miss more powers of log n than this

OPENINGS = {
    HOLDS: "The rate holds",
    VIOLATED: "The rate is violated",
    INCONCLUSIVE: "The study is inconclusive",
    None: "No rate was claimed",
}

# What each rule adds to the measurement. `w` is a `_Words`.
FINDINGS: dict[Callable, str] = {
    rules.bias_is_too_slow: "and that is the bias's known order, which takes over at {w.further}",
    rules.risk_is_infinite: "but {w.flaw}",
    rules.risk_is_sometimes_infinite: "but {w.flaw}",
    rules.truth_is_rough: "but {w.flaw}",
    rules.misses_exact_risk: "but {w.disagreement}",
    rules.too_many_failed: "but {w.flaw}",
    rules.tails_are_heavy: "but {w.flaw}",
    rules.bias_arrives_later: "and the bias is known to reach the claim at smaller bandwidths",
    rules.design_lags: "but this design is known to lag {w.lag:.2f} behind its limit here; {w.go_further}",
    rules.bias_lags: "but the bias is known to reach the claimed rate at smaller bandwidths; {w.go_further}",
    rules.bias_may_lag: "but the error is mostly a bias whose exponent is still rising; {w.go_further}",
    rules.falls_short: "and that interval allows for a slow approach",
    rules.lacks_a_log_factor: "but {w.log_needed}",
    rules.noise_is_too_slow: "and that is the stochastic part's, which takes over at {w.further}",
    rules.estimated_bias_is_too_slow: "and that is the bias part's, which takes over at {w.further}",
    rules.failures_hide_the_mean: "but {w.failures}",
    rules.paths_outgrow_the_bound: "but {w.paths}",
    rules.bias_seems_too_slow: "but the bias part, of exponent {w.bias:.3f}, may take over; {w.go_further}",
    rules.reaches_zero: "and the risk then falls to 0, far below the bound",
    rules.is_lost_in_noise: "but too few sizes have a risk that can be told from 0; {w.sharpen}",
    rules.has_too_few_sizes: "but a verdict needs three sizes with standard errors or four without; add sizes",
    rules.is_too_narrow: f"but a verdict needs sizes that span a factor of {SHORTEST_SPAN}; add {{w.further}}",
    rules.is_confirmed: "and this ladder could hide a shortfall of {w.resolution}",
    rules.both_parts_hold: "for the slower of the bias and the stochastic part, which both meet it",
    rules.may_catch_up: "but the exponent is rising, so the rate may be approached slowly; {w.go_further}",
    rules.slows_at_the_top: "but it slows to {w.slower_top:.3f} at the top of the ladder; {w.go_further}",
    rules.keeps_slowing: "but the exponent falls ever faster, so a slower term may take over; {w.go_further}",
    rules.seems_to_lack_a_log_factor: "but on this ladder {w.log_needed}; {w.go_further}",
    rules.is_not_seen_to_fall: "but the bound tends to 0 and the risk is not seen to fall; {w.advice}",
    rules.leans_on_its_log_factor: (
        "but only if the risk really has the claimed log factor, which this ladder cannot tell: without it the "
        "shortfall could be {w.resolution}; {w.go_further}"
    ),
    rules.is_slightly_short: "which is short of it, but too near to refute it ({w.needed}); {w.advice}",
    rules.is_open: "so it may be the claimed one, or short of it by up to {w.resolution}; {w.advice}",
}


def sentence(clause: str) -> str:
    return f"{capitalised(clause)}."


def _with_interval(value: float, interval: Interval | None) -> str:
    if interval is None:
        return f"{value:z.3f}"
    return f"{value:z.3f} (95% interval {interval[0]:z.3f} to {interval[1]:z.3f})"


def _places(where: Array, place: Place) -> str:
    positions = np.flatnonzero(where)
    if len(positions) == 1:
        return place(positions[0])
    return f"{len(positions)} sizes, from {place(positions[0])}"


def _failures(flaws: Flaws, place: Place) -> str:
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
        clause = f"the risk is infinite at {_places(flaws.infinite, place)}"
        if not flaws.record.quantile:
            clause += "; a quantile may be finite, though that is a weaker claim"
        clauses.append(clause)
    if flaws.rough_truth:
        known = f"the true density is known only to {flaws.record.truth_error:.1e}"
        clauses.append(f"{known}, which is not small beside the loss; stop at smaller sizes")
    if flaws.too_many_failed:
        clauses.append(_failures(flaws, place))
    if flaws.heavy_tails:
        clauses.append(
            f"a few replications dominate the mean (heavy tails, at {_places(flaws.curve.dominated, place)}); more "
            "replications clear this if the tails are only long; otherwise judge a quantile instead, though that is a "
            "weaker claim: a rate in probability, and not in mean"
        )
    if flaws.curve.failed.any() and not flaws.too_many_failed:
        clauses.append(_failures(flaws, place))
    if flaws.all_equal:
        clauses.append(
            "all replications are equal at each size: the error is deterministic, or else the function seeds its own "
            "generator and should draw from the one that it is given"
        )
    return clauses


@dataclass(frozen=True)
class _Words:
    """The phrases and numbers that sentences about one ruling are made of."""

    ruling: Ruling

    def _value(self, size: float) -> str:
        return show(self.ruling.case.record.axes[0].size(size))

    @property
    def index(self) -> str:
        return self.ruling.case.record.axes[0].name

    def place(self, position: int) -> str:
        return f"{self.index} = {self._value(self.ruling.case.curve.sizes[position])}"

    def range_of(self, evidence: Evidence) -> str:
        sizes = evidence.used.sizes if evidence.has_slope else evidence.curve.sizes
        ends = dict.fromkeys([self._value(sizes[0]), self._value(sizes[-1])])
        return f"{self.index} = {' to '.join(ends)}"

    @property
    def measurement(self) -> str:
        limit = self.ruling.limit
        evidence = self.ruling.evidence
        if limit is not None:
            text = f"the limit exponent is {_with_interval(limit.value, limit.interval)}"
        elif evidence.has_slope:
            text = f"the exponent on this ladder is {evidence.line.exponent().value:z.3f}"
        else:
            return "there is no slope to measure"
        claim = self.ruling.case.claim
        if claim is None:
            return text
        text = f"{text} against the claimed {claim.exponent:z.3f}"
        return f"{text} (beside its exponential factor)" if claim.rate else text

    @property
    def further(self) -> str:
        falls = self.ruling.case.record.axes[0].falls
        return f"{'smaller' if falls else 'larger'} {self.index}"

    @property
    def go_further(self) -> str:
        return f"{self.further} would settle it"

    @property
    def sharpen(self) -> str:
        if self.ruling.case.curve.source == RESIDUALS:
            return "add sizes at which it is not 0"
        return "more replications would settle it"

    @property
    def advice(self) -> str:
        """More replications are offered only where Monte Carlo error is the doubt."""
        case = self.ruling.case
        if case.exact is None and case.simulated.is_noisy and not case.simulated.drift:
            return f"more replications, or {self.further}, would settle it"
        return self.go_further

    @property
    def resolution(self) -> str:
        """Rounded up, so that it promises no more than was found."""
        hidden = self.ruling.resolution or 0
        return f"{np.ceil(1000 * hidden - 1e-9) / 1000:.3f}"

    @property
    def needed(self) -> str:
        evidence = self.ruling.evidence
        highest = evidence.claim.exponent - evidence.violation_margin
        return f"that takes an estimate below {evidence.forgiven:z.3f} and an interval below {highest:z.3f}"

    @property
    def lag(self) -> float:
        return self.ruling.case.record.lag

    @property
    def slower_top(self) -> float | None:
        return self.ruling.evidence.slower_top

    @property
    def bias(self) -> float:
        bias = self.ruling.case.bias
        assert bias is not None
        return bias.line.exponent().value

    @property
    def needs_modest_log(self) -> bool:
        evidence = self.ruling.evidence
        power = evidence.approach.log_power
        return power is not None and power.value < evidence.claim.log + _MODEST_LOG

    @property
    def log_needed(self) -> str:
        evidence = self.ruling.evidence
        power = evidence.approach.log_power
        assert power is not None
        needed = f"{power.low:z.2f} to {power.high:z.2f}"
        claimed = float(evidence.claim.log)
        return f"the claimed exponent needs a log factor of power {needed}, and the claim has {claimed:g}"

    @property
    def flaws(self) -> list[str]:
        return flaw_clauses(self.ruling.case.flaws, self.place)

    @property
    def flaw(self) -> str:
        return self.flaws[0]

    @property
    def failures(self) -> str:
        return _failures(self.ruling.case.flaws, self.place)

    @property
    def disagreement(self) -> str:
        check = self.ruling.case.exact_check
        assert check is not None
        gaps = np.abs(np.array(check.z, float))
        worst = int(np.nanargmax(gaps))
        miss = f"the simulated risk misses the exact one by {gaps[worst]:.1f} standard errors at {self.place(worst)}"
        return f"{miss}; if rare paths carry it, add replications"

    @property
    def paths(self) -> str:
        found = self.ruling.case.pathwise
        assert found is not None
        return f"on nested paths, {found.finding} (the error over the bound has the power {found.growth:z.2f})"


def reason(ruling: Ruling) -> str:
    """The verdict's sentence, and then a sentence for each thing that a reader should also know."""
    words = _Words(ruling)
    finding = words.measurement
    if ruling.rule is not None:
        finding = f"{finding}, {FINDINGS[ruling.rule.applies].format(w=words)}"
    opening = f"{OPENINGS[ruling.verdict]} for {words.range_of(ruling.case.simulated)}: {finding}."
    remarks = [*_on_verdict(words), *_on_sizes(words), *words.flaws, *_on_checks(words)]
    return " ".join([opening, *(sentence(clause) for clause in remarks if clause not in finding)])


def _on_verdict(words: _Words) -> Iterator[str]:
    ruling = words.ruling
    evidence = ruling.evidence
    simulated = ruling.case.simulated
    if ruling.is_by(rules.is_confirmed) and evidence.limit.low < evidence.forgiven:
        chance = f"{max(evidence.doubt, 0.01):.0%}"
        yield f"the probability of a shortfall beyond the tolerance of {evidence.tolerance:.2g} is only {chance}"
    if ruling.is_by(rules.is_confirmed) and evidence.leans_on_log:
        yield "it holds up to the log factor, which fits but which this ladder cannot confirm"
    if ruling.is_by(rules.falls_short) and evidence.is_long and evidence.lacks_log and words.needs_modest_log:
        yield f"the shortfall may be a missing log factor: {words.log_needed}"
    if ruling.sharpness == UNDECIDED:
        yield "whether the bound is sharp is left open"
    if evidence.has_limit and evidence.gathering_bend > 0:
        yield "the exponent rises ever faster along the ladder, so the limit may lie above this interval"
    if (evidence is not simulated or ruling.rests_on_far_bias) and simulated.has_slope:
        yield f"the simulated risk has the exponent {simulated.line.exponent().value:z.3f} on this ladder"
    if plateau := plateau_clause(ruling):
        yield plateau
    if ruling.case.claim is not None and not ruling.case.claim.vanishes:
        yield "the bound itself does not tend to 0, so it promises no convergence"


def plateau_clause(ruling: Ruling) -> str | None:
    """If the risk is flat or levelling off at the top of the ladder, where the claim would have it fall."""
    evidence = ruling.case.simulated
    claim = ruling.case.claim
    if len(evidence.used.sizes) < 3:
        return None
    foot, top, plain = evidence.ends
    if claim is not None and claim.vanishes and (ruling.verdict == HOLDS or not top.below(evidence.forgiven)):
        return None
    if evidence.is_flat:
        return f"the risk reaches a plateau: its exponent at the top of the ladder is {plain:z.2f}"
    if evidence.is_levelling:
        fall = f"its exponent falls from {foot.value:z.2f} to {top.value:z.2f}"
        return f"the risk is levelling off, towards a plateau or a slower rate: {fall}"
    return None


def _on_sizes(words: _Words) -> Iterator[str]:
    evidence = words.ruling.case.simulated
    curve = evidence.curve
    if evidence.in_rounding.any():
        yield f"rounding error takes over at {_places(evidence.in_rounding, words.place)}, which the fit leaves out"
    zero = evidence.in_noise & (curve.risk == 0)
    if zero.any():
        yield f"the risk is 0 at {_places(zero, words.place)}, where it has no logarithm and bounds the error only"
    if (faint := evidence.in_noise & ~zero).any():
        yield f"the risk is lost in its own noise at {_places(faint, words.place)}, where it bounds the error only"
    if curve.source == RESIDUALS and evidence.has_limit and curve.counts.max() == 1:
        yield "the interval comes from the residuals, as there are no standard errors"


def _on_checks(words: _Words) -> Iterator[str]:
    case = words.ruling.case
    check = case.exact_check
    if check is not None and not check.agrees:
        yield words.disagreement
    elif case.exact is not None and words.ruling.evidence is case.exact and not words.ruling.rests_on_far_bias:
        followed = words.range_of(case.exact)
        yield f"the simulated risk agrees with the exact one, and the limit is that of the exact risk, for {followed}"
    elif check is not None and any(score is not None for score in check.z):
        yield "the simulated risk agrees with the exact one"
    if case.pathwise is not None:
        yield words.paths
