"""One result, from its stored losses and its record. No simulation and no user code runs here."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from simstudy.rates import pathwise, uniform, verdict, wording
from simstudy.rates.curve import Curve, curve_of, from_summary
from simstudy.rates.evidence import WIDEST_TOLERANCE, Evidence
from simstudy.rates.fit import FAILED, FASTER, HOLDS, VIOLATED, Bandwidths, Failure, Fit
from simstudy.rates.judge import fit_of, measure, whole
from simstudy.rates.record import PARTS, Record, Table
from simstudy.theory.claim import NOT_MET

_NEGLIGIBLE = 1e-4  # of the smallest error: a bias below this comes from an estimator's arithmetic, not its method


def assess(table: Table, record: Record) -> Fit:
    """Judge the losses in `table` against the claim in `record`."""
    fit = uniform.judged(table, record, _judged) if record.over else _judged(table, record)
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


def _judged(table: Table, record: Record) -> Fit:
    """The verdict on a table without parameters, before what the record adds to it."""
    if len(record.axes) > 1:
        from simstudy.rates.grid import assess_grid

        return assess_grid(table, record)

    evidence = evidence_of(table, record)
    fit = fit_of(evidence)
    if fit.exact is not None and evidence.exact is not None and evidence.rate is not None:
        without = evidence_of(table, replace(record, exact=None))
        answer = verdict.decide(without).verdict
        decides = answer != fit.verdict or (answer == HOLDS and verdict.sharpness(without) != fit.sharpness)
        fit = replace(fit, exact=replace(fit.exact, decides=decides))
    bandwidths = _bandwidths(table, record)
    return replace(
        fit,
        terms={part: _term(table, evidence, part) for part in PARTS if _has(table, part)},
        bandwidth=bandwidths,
        bandwidth_exponent=bandwidths.exponent if bandwidths else None,
    )


def evidence_of(table: Table, record: Record) -> Evidence:
    """Gather what bears on the claim, for a table with one free index."""
    claim = record.theory.order if record.theory else None
    evidence = Evidence(curve_of(table, record), claim, record)
    if claim is None:
        return evidence
    if record.nested and "replication" in table:
        paths = pathwise.growth(table, record.axes[0], claim, record.tolerance or WIDEST_TOLERANCE)
        evidence = replace(evidence, pathwise=paths)
    if record.part or evidence.goes_further:  # an exact risk that goes far leaves no part hidden
        return evidence
    curves = {part: _part_curve(table, record, part) for part in PARTS}
    if not _has(table, "bias"):
        curves["bias"] = _estimated_bias(evidence)
    parts = {part: Evidence(curve, claim, _part_record(record, part)) for part, curve in curves.items() if curve}
    return replace(evidence, parts=parts)


def _has(table: Table, column: str) -> bool:
    return column in table and bool(np.isfinite(np.asarray(table[column], float)).any())


def _part_curve(table: Table, record: Record, part: str) -> Curve | None:
    """The risk of one part of the error; None if it is not known, or is only rounding."""
    if not _has(table, part):
        return None
    curve = curve_of(table, record, part)
    return curve if np.nanmax(curve.risk) > record.rounding else None


def _part_record(record: Record, part: str) -> Record:
    return replace(record, part=part, exact=None, constant=None, lag=0 if part == "bias" else record.lag)


def _estimated_bias(evidence: Evidence) -> Curve | None:
    """The bias that running the estimator has shown, if there is any to speak of."""
    record = evidence.record
    known = record.estimated_bias
    negligible = _NEGLIGIBLE**record.power * np.abs(evidence.used.risk).min(initial=np.inf)
    if known is None or not (np.array(known.risk) > negligible).any():
        return None
    return from_summary(record.axes[0].size(np.array(known.sizes, float)), np.array(known.risk), np.array(known.se))


def _term(table: Table, evidence: Evidence, part: str) -> Fit:
    """One part of the error, against its own terms of the bound."""
    record, theory = evidence.record, evidence.record.theory
    claim = None
    if theory is not None:
        claim = (theory.bias_order if part == "bias" else theory.stochastic_order) or theory.order
    if part in evidence.parts and claim == evidence.rate:
        return replace(fit_of(evidence.parts[part], named=False), label=part)
    if curve := _part_curve(table, record, part):
        return replace(fit_of(Evidence(curve, claim, _part_record(record, part)), named=False), label=part)
    if claim is None:
        return Fit(label=part, reason="It is 0.")
    return Fit(label=part, verdict=HOLDS, sharpness=FASTER, reason="It is 0.")


def _bandwidths(table: Table, record: Record) -> Bandwidths | None:
    if not _has(table, "bandwidth"):
        return None
    medians = curve_of(table, replace(record, quantile=0.5, paired=False), "bandwidth")
    fit = measure(medians, None, replace(record, power=1))
    return Bandwidths(values=fit.risk, exponent=fit.exponent, interval=fit.interval, chosen=record.bandwidth_is_chosen)


def _first_failure(table: Table, record: Record) -> Failure | None:
    if "error" not in table:
        return None
    undefined = np.flatnonzero(np.isnan(np.asarray(table["loss"], float)))
    row = next((row for row in undefined if isinstance(table["error"][row], str)), None)
    if row is None:
        return None
    point = {name: whole(table[name][row]) for name in (*(axis.name for axis in record.axes), *record.over)}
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
