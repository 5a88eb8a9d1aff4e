"""One result, from its stored losses and its record. No simulation and no user code runs here."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from simstudy.arrays import Array
from simstudy.formula.order import Order
from simstudy.ladder import Axis
from simstudy.rates import pathwise, wording
from simstudy.rates.case import Case
from simstudy.rates.curve import RESIDUALS, curve_of
from simstudy.rates.evidence import WIDEST_TOLERANCE, Evidence
from simstudy.rates.fit import (
    EXACT_RISK,
    FAILED,
    FASTER,
    HOLDS,
    LOOSE_BOUND,
    SIMULATION,
    VIOLATED,
    Bandwidths,
    ExactCheck,
    Failure,
    Fit,
)
from simstudy.rates.record import PARTS, Record, Table
from simstudy.rates.ruling import Ruling
from simstudy.theory.claim import NOT_MET

_LOOSE = 0.1  # a limit this far above its claim would also have met a bound that is badly wrong


def assess(table: Table, record: Record) -> Fit:
    """Judge the losses in `table` against the claim in `record`."""
    if len(record.axes) > 1:
        from simstudy.rates.grid import assess_grid

        fit = assess_grid(table, record)
    else:
        fit = _assess_ladder(table, record)

    failure = _first_failure(table, record)
    if failure is not None and np.isnan(np.asarray(table["loss"], float)).all():
        fit = replace(fit, verdict=FAILED, sharpness=None, reason="Every replication failed.")
    remarks = map(wording.sentence, _remarks(fit, record, failure))
    return replace(
        fit,
        label=record.label,
        expected=record.expect if record.theory else None,
        reason=" ".join([fit.reason, *remarks]),
        theory=record.theory,
        assumptions=record.theory.assumptions if record.theory else {},
        claimed_constant=record.constant,
        search=record.search,
        axes=record.axes,
        first_failure=failure,
        sampling="+".join(sorted(filter(None, set(table.get("sampling", ()))))) or None,
        model=record.model,
        estimator=record.estimator,
        claim=record.claim,
        command=record.command,
        swept=record.swept,
        seed=record.seed,
        loss=record.loss,
        quantile=record.quantile,
        rows=table,
    )


def case_of(table: Table, record: Record) -> Case:
    """Gather what bears on the claim, for a table with one free index."""
    claim = record.theory.order if record.theory else None
    parts = {part: curve_of(table, record, part) for part in PARTS if _has(table, part)}
    paths = None
    if claim is not None and record.nested and "replication" in table:
        paths = pathwise.growth(table, record.axes[0], claim, record.tolerance or WIDEST_TOLERANCE)
    nonzero = {part: curve for part, curve in parts.items() if np.nanmax(curve.risk) > record.rounding}
    return Case(curve_of(table, record), record, claim, nonzero, paths)


def _has(table: Table, column: str) -> bool:
    return column in table and bool(np.isfinite(np.asarray(table[column], float)).any())


def _assess_ladder(table: Table, record: Record) -> Fit:
    case = case_of(table, record)
    ruling = Ruling.on(case)
    bandwidths = _bandwidths(table, record)
    return replace(
        _describe(ruling),
        terms={part: _term(case, part) for part in PARTS if _has(table, part)},
        exact=_exact_check(ruling),
        pathwise=case.pathwise,
        bandwidth=bandwidths,
        bandwidth_exponent=bandwidths.exponent if bandwidths else None,
    )


def _describe(ruling: Ruling) -> Fit:
    """The ruling's verdict and numbers."""
    case = ruling.case
    evidence = ruling.evidence
    limit = ruling.limit
    log_power = evidence.approach.log_power if evidence.has_limit and case.claim is not None else None
    return replace(
        _measure(case.simulated, case.record.axes[0], case.claim),
        verdict=ruling.verdict,
        sharpness=ruling.sharpness,
        reason=wording.reason(ruling),
        basis=_basis(ruling),
        limit=limit.value if limit else None,
        limit_interval=limit.interval if limit else None,
        log_power_interval=log_power.interval if log_power else None,
        resolution=ruling.resolution,
        tolerance=evidence.tolerance,
        plateau=wording.plateau_clause(ruling) is not None,
        heavy_tails=case.flaws.heavy_tails,
    )


def _measure(evidence: Evidence, axis: Axis, claim: Order | None) -> Fit:
    """The risks, and the line through them."""
    curve = evidence.curve
    fit = Fit(
        axes=(axis,),
        sizes=_values(curve.sizes, axis),
        sizes_used=_values(evidence.used.sizes, axis),
        risk=curve.risk.tolist(),
        risk_se=[None] * len(curve.sizes) if curve.source == RESIDUALS else curve.se.tolist(),
        replications=curve.totals.tolist(),
        failed=curve.failed.tolist(),
        interval_from=curve.source,
    )
    if claim is not None:
        with np.errstate(over="ignore"):
            claimed = claim.at(evidence.used.sizes).tolist()
        fit = replace(fit, theory_exponent=claim.exponent, log_power=float(claim.log), claimed=claimed)
        with np.errstate(all="ignore"):
            ratio, ratio_se = (evidence.used.risk / claimed).tolist(), (evidence.used.se / claimed).tolist()
        fit = replace(fit, reference=claim.written(axis.name, axis.falls), ratio=ratio, ratio_se=ratio_se)
    if not evidence.has_slope:
        return fit

    line = evidence.line
    exponent = line.exponent()
    has_error = curve.source != RESIDUALS or len(evidence.used.sizes) > 2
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


def _values(sizes: Array, axis: Axis) -> list[int | float]:
    """The index's own values. Taking a reciprocal twice can change a last digit, so that is rounded away."""
    values = sizes.tolist()
    if axis.falls:
        values = [float(f"{axis.size(size):.15g}") for size in values]
    return [_whole(value) for value in values]


def _whole(value: float) -> int | float:
    return int(value) if float(value).is_integer() else float(value)


def _basis(ruling: Ruling) -> str:
    evidence = ruling.evidence
    limit = ruling.limit
    if ruling.verdict == HOLDS and limit is not None and limit.value > evidence.claim.exponent + _LOOSE:
        return LOOSE_BOUND
    return EXACT_RISK if evidence is ruling.case.exact else SIMULATION


def _exact_check(ruling: Ruling) -> ExactCheck | None:
    case = ruling.case
    if case.exact is None or case.exact_check is None:
        return case.exact_check
    without = Ruling.on(replace(case, record=replace(case.record, exact=None)))
    return replace(case.exact_check, decides=(without.verdict, without.sharpness) != (ruling.verdict, ruling.sharpness))


def _term(case: Case, part: str) -> Fit:
    """One part of the error, against its own terms of the bound."""
    theory = case.record.theory
    claim = None
    if theory is not None:
        claim = (theory.bias_order if part == "bias" else theory.stochastic_order) or theory.order
    if part in case.parts:
        record = replace(case.record, part=part, exact=None, lag=0 if part == "bias" else case.record.lag)
        return replace(_describe(Ruling.on(Case(case.parts[part], record, claim))), label=part)
    if claim is None:
        return Fit(label=part, reason="It is 0.")
    return Fit(label=part, verdict=HOLDS, sharpness=FASTER, reason="It is 0.")


def _bandwidths(table: Table, record: Record) -> Bandwidths | None:
    if not _has(table, "bandwidth"):
        return None
    medians = curve_of(table, replace(record, quantile=0.5, paired=False), "bandwidth")
    fit = _measure(Evidence(medians), record.axes[0], None)
    return Bandwidths(values=fit.risk, exponent=fit.exponent, interval=fit.interval, chosen=record.bandwidth_is_chosen)


def _first_failure(table: Table, record: Record) -> Failure | None:
    if "error" not in table:
        return None
    undefined = np.flatnonzero(np.isnan(np.asarray(table["loss"], float)))
    row = next((row for row in undefined if isinstance(table["error"][row], str)), None)
    if row is None:
        return None
    point = {axis.name: _whole(table[axis.name][row]) for axis in record.axes}
    return Failure(
        seed=record.seed,
        n=point[record.axes[0].name],
        replication=int(table["replication"][row]),
        traceback=table["error"][row],
        point=point,
    )


def _remarks(fit: Fit, record: Record, failure: Failure | None) -> Iterator[str]:
    """Clauses on the study, which do not change its verdict."""
    if fit.verdict != VIOLATED:
        for part, term in fit.terms.items():
            if term.verdict == VIOLATED:
                yield f"the {part} part violates its own term of the bound"
    if theory := record.theory:
        best = theory.best_exponent
        if best is not None and theory.theory_exponent is not None and best > theory.theory_exponent + 1e-9:
            yield f"the bandwidth is not the bound's best, which would give {best:.3f}"
        if unmet := [text for text, state in theory.assumptions.items() if state == NOT_MET]:
            yield f"the study lies outside the theorem's assumptions (not met: {'; '.join(unmet)})"
    if record.precision and fit.interval and (width := (fit.interval[1] - fit.interval[0]) / 2) > record.precision:
        yield f"the budget ran out at a half-width of {width:.3g}, short of the precision {record.precision:g}"
    if failure is not None:
        last_line = failure.traceback.strip().rpartition("\n")[2]
        yield f"the first failure was {last_line[:200].rstrip('.')}"
