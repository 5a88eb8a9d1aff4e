"""One curve's verdict, with all the numbers behind it."""

from dataclasses import replace

import numpy as np

from simstudy.arrays import Array
from simstudy.formula.order import CONSTANT, Order
from simstudy.ladder import Axis
from simstudy.rates import verdict, wording
from simstudy.rates.candidates import candidates
from simstudy.rates.curve import RESIDUALS, Curve
from simstudy.rates.evidence import Evidence
from simstudy.rates.fit import EXACT_RISK, FASTER, HOLDS, LOOSE_BOUND, SIMULATION, Fit
from simstudy.rates.posterior import Mixture, Posterior
from simstudy.rates.record import Record
from simstudy.rates.slopes import LogLog

_LOOSE = 0.1  # a limit this far above its claim would also have met a bound that is badly wrong


def judge(curve: Curve, rate: Order | None, record: Record | None = None) -> Fit:
    """Judge a risk curve against a claimed rate, under the settings in `record`. Without a claim, name its rate."""
    return fit_of(Evidence(curve, rate, record or Record(label="")))


def fit_of(evidence: Evidence, named: bool = True) -> Fit:
    """The verdict on some evidence, which may include the error's parts. Candidates are left out unless `named`."""
    record = evidence.record
    fit = measure(evidence.simulated, evidence.rate, record)
    deciding = evidence
    if evidence.rate is not None:
        rule = verdict.decide(evidence)
        sharpness = verdict.sharpness(evidence) if rule.verdict == HOLDS else None
        fit = replace(fit, verdict=rule.verdict, rule=rule.name, sharpness=sharpness, claimed_constant=record.constant)
        if rule.applies is verdict.part_too_slow:  # a sum has the limit of its slowest part
            deciding = evidence.parts[str(verdict.slow_part(evidence))]

    reference = evidence.rate
    if deciding.has_limit:
        fit, reference = _with_limit(fit, deciding, named or evidence.rate is None)
    if reference is not None:
        fit = _with_ratio(fit, evidence.simulated.usable(record.power), reference)
    is_loose = fit.sharpness == FASTER and (fit.limit is None or fit.limit > evidence.claim.exponent + _LOOSE)
    fit = replace(
        fit,
        basis=LOOSE_BOUND if is_loose else SIMULATION if deciding.exact is None else EXACT_RISK,
        tolerance=deciding.tolerance,
        plateau=fit.verdict != HOLDS and evidence.levels_off(),
        heavy_tails=evidence.flaws.heavy_tails,
        exact=evidence.exact_check,
        pathwise=evidence.pathwise,
    )
    return replace(fit, reason=wording.reason(fit, evidence, deciding))


def measure(curve: Curve, rate: Order | None, record: Record) -> Fit:
    """The risks, and the line through them once the log factor of `rate` is divided out."""
    axis = record.axes[0]
    used = curve.usable(record.power)
    fit = Fit(
        axes=(axis,),
        sizes=_values(curve.sizes, axis),
        sizes_used=_values(used.sizes, axis),
        risk=curve.risk.tolist(),
        risk_se=[None] * len(curve.sizes) if curve.source == RESIDUALS else curve.se.tolist(),
        replications=curve.totals.tolist(),
        failed=curve.failed.tolist(),
        interval_from=curve.source,
    )
    if rate is not None:
        with np.errstate(over="ignore"):
            claimed = rate.at(used.sizes).tolist()
        fit = replace(fit, theory_exponent=rate.exponent, log_power=float(rate.log), claimed=claimed)
    if len(used.sizes) < 2:
        return fit

    line = LogLog(used, rate or CONSTANT)
    exponent = line.exponent()
    has_error = curve.source != RESIDUALS or len(used.sizes) > 2
    return replace(
        fit,
        exponent=exponent.value,
        interval=exponent.interval if has_error else None,
        exponent_se=exponent.se,
        plain_exponent=exponent.value - line.share(),
        fitted=line.fitted().tolist(),
        local_exponents=line.local_exponents().tolist(),
        local_se=line.local_errors().tolist(),
    )


def _with_limit(fit: Fit, evidence: Evidence, named: bool) -> tuple[Fit, Order]:
    """Add the limit, the candidates and the constant. Also return the order that the constant belongs to."""
    limit, claim = evidence.limit, evidence.rate
    is_plain = claim is None or not (claim.loglog or claim.rate)
    ranked = candidates(evidence.posterior if is_plain else Posterior(evidence.used), fit.axes[0]) if named else []
    fit = replace(fit, limit=limit.median, limit_interval=limit.interval, candidates=[each for _, each in ranked])
    if claim is None:
        order, first = ranked[0]
        fit = replace(fit, resolution=limit.median - limit.low, reference=first.rate)
        return _with_constant(fit, evidence.posterior.log_constant(first.exponent, first.log_power)), order

    lowest = min(each.low for each in [limit, *evidence.rival_logs])
    fit = replace(
        fit,
        resolution=max(claim.exponent - lowest, evidence.tolerance),
        log_power_interval=evidence.log_power.interval if evidence.log_power else None,
    )
    may_be_exact = limit.low - evidence.tolerance <= claim.exponent <= limit.high + evidence.tolerance
    has_no_limit = fit.sharpness == FASTER or fit.rule in ("too_slow", "part_too_slow")
    if not has_no_limit and (may_be_exact or fit.claimed_constant):
        fit = _with_constant(fit, evidence.log_constant)
    return fit, claim


def _with_constant(fit: Fit, log_constant: Mixture) -> Fit:
    with np.errstate(over="ignore"):
        low, constant, high = np.exp([log_constant.low, log_constant.median, log_constant.high]).tolist()
    return replace(fit, constant=constant, constant_interval=(low, high))


def _with_ratio(fit: Fit, used: Curve, reference: Order) -> Fit:
    """Add risk/reference. It is worked out in logarithms, as an exponential rate may underflow."""
    axis = fit.axes[0]
    with np.errstate(all="ignore"):
        log_rate = reference.logs(used.sizes) - reference.exponent * np.log(used.sizes)
        ratio = np.sign(used.risk) * np.exp(np.log(np.abs(used.risk)) - log_rate)
        ratio_se = np.nan_to_num(ratio * used.se / used.risk)
    written = fit.reference or reference.written(axis.name, axis.falls)
    return replace(fit, reference=written, ratio=ratio.tolist(), ratio_se=ratio_se.tolist())


def _values(sizes: Array, axis: Axis) -> list[int | float]:
    """The index's own values. Taking a reciprocal twice can change a last digit, so that is rounded away."""
    values = sizes.tolist()
    if axis.falls:
        values = [float(f"{axis.size(size):.15g}") for size in values]
    return [whole(value) for value in values]


def whole(value: float) -> int | float:
    """A number as an int, if it is one."""
    return int(value) if float(value).is_integer() else float(value)
