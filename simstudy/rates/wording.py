"""A verdict in words. A reason is two sentences: the answer with its interval, and what would settle or sharpen it.

Anything unusual about the study, such as failed replications or rounding error, follows in a sentence of its own.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from simstudy.errors import capitalised
from simstudy.ladder import LARGEST, show
from simstudy.rates import verdict
from simstudy.rates.curve import RESIDUALS
from simstudy.rates.evidence import SHORTEST_SPAN, WIDEST_TOLERANCE, Evidence
from simstudy.rates.fit import ATTAINED, FASTER, HOLDS, INCONCLUSIVE, VIOLATED, Fit, Interval
from simstudy.rates.flaws import failures_clause, flaw_clauses, places

OPENINGS = {
    HOLDS: "The rate holds",
    VIOLATED: "The rate is violated",
    INCONCLUSIVE: "The study is inconclusive",
    None: "No rate was claimed",
}

# What each rule adds to the measurement, and the second sentence. `w` is a `_Words`.
FINDINGS = {
    "infinite": (", but {w.flaw}", "{w.mend}"),
    "flawed": (", but {w.flaw}", "{w.mend}"),
    "part_too_slow": (", and that is the {w.part} part's, which takes over at {w.further}", "{w.instead}"),
    "known_to_lag": (", but {w.lag}", "{w.further} would settle it"),
    "too_slow": (", {w.growth}", "{w.instead}"),
    "constant_too_large": (", but {w.constant}", "risk/bound is already {w.last_ratio} at {w.top}"),
    "may_hide_more": (", but {w.flaw}", "{w.mend}"),
    "falls_to_zero": (", and the risk then falls to 0", "that is far below the bound"),
    "too_few_sizes": (", {w.lack}", "{w.add_sizes}"),
    "limit_in_doubt": (", {w.doubt}", "{w.settle}{w.if_exact}"),
    "not_seen": (", but {w.unseen}", "{w.settle}{w.if_exact}"),
    "rests_on_log": (", but only with the log factor, which this ladder does not show", "{w.settle}{w.if_exact}"),
    "constant_in_doubt": (", but {w.constant}", "{w.more} would settle it"),
    "meets_claim": ("{w.up_to_log}{w.and_constant}", "{w.sharpen}"),
}


def sentence(clause: str) -> str:
    return f"{capitalised(clause)}."


def reason(fit: Fit, evidence: Evidence, deciding: Evidence) -> str:
    """The reason for a fit that has all its numbers. `deciding` is the evidence that its limit comes from."""
    words = _Words(fit, evidence, deciding)
    if fit.rule is None:
        first, second = words.naming()
    else:
        finding, second = (text.format(w=words) for text in FINDINGS[fit.rule])
        first = f"{OPENINGS[fit.verdict]} for {words.ladder}: {words.measurement}{finding}"
    remarks = [clause for clause in words.remarks() if clause.partition("; ")[0] not in first]
    return " ".join(map(sentence, [first, second, *remarks]))


def settling_size(evidence: Evidence, half_width: float) -> float:
    """The power of ten up to which a ladder must go, for the limit's interval to have this half-width.

    The half-width falls about as the span in log n to the power -3/2, as that of a slope does when sizes are added. The
    posterior's long tails go first, so the present half-width is taken from its quartiles, as for a normal law.
    """
    present = 1.5 * (evidence.limit.quantile(0.75) - evidence.limit.quantile(0.25))
    excess = max(present / half_width, 1)
    log_top = math.log(evidence.used.sizes[0]) + math.log(evidence.span) * excess ** (2 / 3)
    log_top = max(log_top, math.log(SHORTEST_SPAN * evidence.curve.sizes[-1]))
    return 10.0 ** min(math.ceil(log_top / math.log(10)), 300)


def _significant(value: float) -> str:
    """A number to three digits, such as 0.798 or 1,230 or 4.83e13."""
    digits, _, power = f"{value:.3g}".partition("e")
    return f"{digits}e{int(power)}" if power and int(power) > 6 else show(float(f"{value:.3g}"))


def _with_interval(value: float, interval: Interval, written: Callable[[float], str], source: str = "") -> str:
    return f"{written(value)} (95% interval {written(interval[0])} to {written(interval[1])}{source})"


def _percent(probability: float) -> str:
    return f"{min(max(probability, 0.01), 0.99):.0%}"


@dataclass(frozen=True)
class _Words:
    """The phrases that the sentences about one fit are made of."""

    fit: Fit
    evidence: Evidence
    deciding: Evidence

    # Places

    def at(self, size: float) -> str:
        axis = self.fit.axes[0]
        return f"{axis.name} = {show(axis.size(size))}"

    def place(self, position: int) -> str:
        return self.at(self.evidence.simulated.sizes[position])

    @property
    def top(self) -> str:
        return self.at(self.evidence.used.sizes[-1])

    @property
    def ladder(self) -> str:
        sizes = self.fit.sizes_used if len(self.fit.sizes_used) > 1 else self.fit.sizes
        return f"{self.fit.axes[0].name} = {' to '.join(dict.fromkeys([show(sizes[0]), show(sizes[-1])]))}"

    @property
    def further(self) -> str:
        axis = self.fit.axes[0]
        return f"{'smaller' if axis.falls else 'larger'} {axis.name}"

    # Measurements

    @property
    def measurement(self) -> str:
        fit, deciding = self.fit, self.deciding
        if fit.limit is not None and fit.limit_interval is not None:
            subject = "the limit exponent"
            if deciding.exact is not None:
                subject += f" of the exact risk, up to {self.at(deciding.used.sizes[-1])},"
            source = ", from the residuals" if deciding.curve.source == RESIDUALS else ""
            text = f"{subject} is {_with_interval(fit.limit, fit.limit_interval, '{:z.3f}'.format, source)}"
        elif fit.exponent is not None:
            text = f"the exponent on this ladder is {fit.exponent:z.3f}"
        else:
            return "there is no slope to measure"
        if self.evidence.rate is None:
            return text
        text = f"{text} against the claimed {deciding.claim.exponent:z.3f}"
        return f"{text} (beside its exponential factor)" if deciding.claim.rate else text

    @property
    def constant(self) -> str:
        fit = self.fit
        assert fit.constant is not None and fit.constant_interval is not None
        low, high = map(_significant, fit.constant_interval)
        text = f"the constant is {_significant(fit.constant)} ({low} to {high})"
        return f"{text} against the claimed {fit.claimed_constant:g}" if fit.claimed_constant else text

    @property
    def and_constant(self) -> str:
        return "" if self.fit.constant is None else f", and {self.constant}"

    @property
    def if_exact(self) -> str:
        return "" if self.fit.constant is None else f"; if the rate is as claimed, {self.constant}"

    @property
    def last_ratio(self) -> str:
        return _significant(math.exp(self.evidence.log_ratio[-1]))

    # Naming the rate

    @property
    def likeliest(self) -> str:
        """The first candidate, or the first few if none is probable."""
        if not self.fit.candidates:
            return f"one of exponent about {self.fit.limit:z.2f}"
        first = self.fit.candidates[0]
        if not first.simple:
            return f"about {first.rate}, as no simple fraction stands out"
        if first.probability > 0.5:
            meaning = "" if first.exponent or first.log_power else ", which is no convergence"
            return f"probably {first.rate} ({_percent(first.probability)}){meaning}"
        listed = [f"{each.rate} ({_percent(each.probability)})" for each in self.fit.candidates[:3] if each.simple]
        return f"perhaps {' or '.join(listed)}, though no simple fraction stands out"

    @property
    def instead(self) -> str:
        return f"the data suggest that the rate is {self.likeliest}"

    def naming(self) -> tuple[str, str]:
        """The two sentences of a fit without a claim."""
        if not self.fit.candidates:
            return f"no rate can be named for {self.ladder}: {self.measurement}, {self.lack}", self.add_sizes
        constant = self.constant if self.fit.candidates[0].probability > 0.5 else f"with the first, {self.constant}"
        first = f"the rate is {self.likeliest}: for {self.ladder} {self.measurement}, and {constant}"
        if self.fit.candidates[0].probability > 0.9:
            return first, "to test that rate, claim it and run fresh seeds"
        return first, self._reaching(WIDEST_TOLERANCE, "tell the candidates apart")

    # Findings

    @property
    def growth(self) -> str:
        evidence = self.evidence
        if not evidence.falls_short:
            return f"but {self.log_needed}"
        with np.errstate(over="ignore"):
            factor = np.exp(evidence.log_ratio[-1] - evidence.log_ratio[0])
        return f"and risk/bound grows by a factor of {_significant(factor)}"

    @property
    def log_needed(self) -> str:
        assert self.fit.log_power_interval is not None
        needed = "{:z.2f} to {:z.2f}".format(*self.fit.log_power_interval)
        return f"the claimed exponent needs a log factor of power {needed}, and the claim has {self.fit.log_power:g}"

    @property
    def part(self) -> str | None:
        return verdict.slow_part(self.evidence)

    @property
    def lag(self) -> str:
        if lag := self.evidence.record.lag:
            return f"this design is known to lag {lag:.2f} behind its limit here"
        return "the error is mostly a bias that is still on its way to its rate"

    @property
    def doubt(self) -> str:
        evidence = self.evidence
        if evidence.reaches:
            return "so the risk is not shown to fall at all"
        if evidence.falls_short:
            return "but risk/bound is not seen to grow up to the fine end"
        if evidence.limit.high < evidence.claim.exponent:
            return "which is short of it, but too near to refute it"
        chance = _percent(evidence.doubt)
        return f"so a shortfall beyond the tolerance of {evidence.tolerance:.2g} has a probability of {chance}"

    @property
    def unseen(self) -> str:
        if self.evidence.lacks_log:
            return f"on this ladder {self.log_needed}"
        foot, top = self.evidence.line.ends
        if self.evidence.is_passing:
            return f"the exponent has risen from {foot.value:z.2f} to {top.value:z.2f}, and is not seen to settle"
        slowest = min(each.value for each in self.evidence.line.tops)
        return f"the top of the ladder, where the exponent slows to {slowest:z.3f}, does not bear that out"

    @property
    def up_to_log(self) -> str:
        return ", up to the log factor" if self.evidence.leans_on_log else ""

    @property
    def lack(self) -> str:
        if self.evidence.curve.in_noise(self.evidence.record.power).any():
            return f"{'as' if self.fit.exponent is None else 'but'} too few sizes have a risk that can be told from 0"
        if self.evidence.has_enough_sizes:
            return f"but a limit needs sizes that span a factor of {SHORTEST_SPAN}"
        return "but a limit needs three sizes with standard errors, or four without"

    # Flaws. Each clause is a finding, and after a semicolon its remedy.

    @property
    def _objection(self) -> str:
        evidence = self.evidence
        check = evidence.exact_check
        if self.fit.rule == "may_hide_more":
            if evidence.flaws.failures_hide_mean:
                return failures_clause(evidence.flaws, self.place)
            if verdict.paths_outgrow(evidence):
                return f"{self._paths}; {self.further} would settle it"
            part = str(verdict.lagging_part(evidence))
            slope = evidence.parts[part].upper_half.value
            return f"the {part} part, of exponent {slope:z.3f}, may take over; {self.further} would settle it"
        if check is None or check.agrees or evidence.flaws.infinite.any():
            return flaw_clauses(evidence.flaws, self.place)[0]
        gaps = np.abs(np.array(check.z, float))
        worst = int(np.nanargmax(gaps))
        miss = f"the simulated risk misses the exact one by {gaps[worst]:.1f} standard errors at {self.place(worst)}"
        return f"{miss}; if rare paths carry it, add replications"

    @property
    def flaw(self) -> str:
        return self._objection.partition("; ")[0]

    @property
    def mend(self) -> str:
        return self._objection.partition("; ")[2]

    @property
    def _paths(self) -> str:
        found = self.evidence.pathwise
        assert found is not None
        return f"on nested paths, {found.finding} (the error over the bound has the power {found.growth:z.2f})"

    # What would settle or sharpen the answer

    @property
    def _is_noisy(self) -> bool:
        """Whether more replications would help much: Monte Carlo error makes up a good part of the interval."""
        evidence = self.evidence
        if evidence.curve.source == RESIDUALS or evidence.exact is not None or not evidence.line.is_smooth:
            return False
        return evidence.line.exponent().margin() > (evidence.limit.high - evidence.limit.low) / 4

    @property
    def more(self) -> str:
        return f"more replications, or {self.further}," if self._is_noisy else self.further

    def _reaching(self, half_width: float, aim: str) -> str:
        size = settling_size(self.evidence, half_width)
        axis = self.fit.axes[0]
        ladder = f"a ladder to about {axis.name} = {_significant(axis.size(size))}"
        ladder = ladder if size <= LARGEST else "only a far longer ladder"
        return f"{ladder} should {aim}" + (", and more replications would help" if self._is_noisy else "")

    @property
    def settle(self) -> str:
        evidence = self.evidence
        gap = abs(evidence.limit.median - evidence.claim.exponent)
        return self._reaching(max(gap / 2, evidence.tolerance), "settle it")

    @property
    def sharpen(self) -> str:
        fit, evidence = self.fit, self.evidence
        if fit.sharpness == FASTER:
            return f"the risk falls faster than the bound: its rate is {self.likeliest}"
        if evidence.limit.low > evidence.claim.exponent + evidence.tolerance:
            return f"the bound may well not be sharp: {self.instead}"
        if evidence.limit.low < evidence.forgiven:
            return self._reaching(evidence.tolerance, f"bring the interval within the tolerance of {fit.tolerance:.2g}")
        if fit.sharpness == ATTAINED:
            return f"the bound is attained, within the tolerance of {fit.tolerance:.2g}"
        if fit.claimed_constant and fit.constant_interval and fit.constant_interval[1] < fit.claimed_constant:
            return "the claimed constant is larger than it need be"
        return self._reaching(evidence.tolerance / 2, "show whether the bound is sharp")

    @property
    def add_sizes(self) -> str:
        curve = self.evidence.curve
        if not curve.in_noise(self.evidence.record.power).any():
            return f"add {self.further}"
        return "add sizes at which it is not 0" if curve.source == RESIDUALS else "more replications would settle it"

    # Remarks

    def remarks(self) -> Iterator[str]:
        """A clause for each unusual thing that a reader should also know."""
        fit, evidence = self.fit, self.evidence
        curve, record = evidence.simulated, evidence.record
        if fit.plateau:
            yield self._plateau
        if evidence.has_limit and evidence.speeds_up:
            yield "the exponent rises ever faster along the ladder, so the risk may fall faster than this suggests"
        if evidence.rate is not None and not evidence.rate.vanishes:
            yield "the bound itself does not tend to 0, so it promises no convergence"
        if (negative := curve.usable(record.power).risk < 0).any():
            yield f"the risk is negative at {negative.sum()} of the sizes, where its absolute value is judged"
        if (rounded := curve.in_rounding(record.power)).any():
            yield f"rounding error takes over at {places(rounded, self.place)}, which the fit leaves out"
        bounded = curve.in_noise(record.power)
        if (zero := bounded & (curve.risk == 0)).any():
            yield f"the risk is 0 at {places(zero, self.place)}, where it has no logarithm and bounds the error only"
        if (faint := bounded & ~zero).any():
            yield f"the risk is lost in its own noise at {places(faint, self.place)}, where it bounds the error only"
        yield from flaw_clauses(evidence.flaws, self.place)
        if evidence.pathwise is not None:
            yield self._paths

    @property
    def _plateau(self) -> str:
        axis, added_from = self.fit.axes[0], self.evidence.record.added_from
        local = self.fit.local_exponents
        if added_from and not self.evidence.levels_off(below=axis.size(added_from)):
            added = f"the fall stops at sizes that the budget of time added, from {axis.name} = {show(added_from)}"
            return f"{added}; if the function cannot go so far, set `largest`"
        return f"the risk levels off, towards a plateau or a slower rate: its last exponent is {local[-1]:z.2f}"
