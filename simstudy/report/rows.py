"""Fits as lines and tables of text, which the terminal, LaTeX and the page share."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from simstudy.ladder import Point, show
from simstudy.rates.fit import (
    EXACT_RISK,
    FAILED,
    HOLDS,
    INCONCLUSIVE,
    LOOSE_BOUND,
    SIMULATION,
    UNDECIDED,
    VIOLATED,
    Candidate,
    Fit,
    Interval,
    exit_code,
)
from simstudy.report.tables import Column, Table, aligned, evenly, filled, index_cells, number

_STAR = "*"
_BASES = {
    SIMULATION: "on simulation",
    EXACT_RISK: "on an exact risk that the simulation agrees with",
    LOOSE_BOUND: "on a bound too loose to test",
}
_OUTCOMES = {
    HOLDS: ("holds", "hold"),
    VIOLATED: ("is violated", "are violated"),
    INCONCLUSIVE: ("is inconclusive", "are inconclusive"),
    FAILED: ("failed", "failed"),
    None: ("has no claim", "have no claim"),
}
_MOST_CANDIDATES = 5


class Estimate(NamedTuple):
    """The exponent that a report leads with."""

    name: str
    value: float | None
    interval: Interval | None


def estimate(fit: Fit) -> Estimate:
    """The limit; or the ladder's slope, where the ladder is too short for one or the result was stored without it."""
    if fit.limit is None:
        return Estimate("slope", fit.exponent, fit.interval)
    return Estimate("limit", fit.limit, fit.limit_interval)


def span(interval: Interval | None, form: str = ".3f") -> str:
    """An interval in words. A stored one has NaN where it had no end."""
    if interval is None:
        return ""
    low, high = interval
    return f"{number(low, form) or '-inf'} to {number(high, form) or 'inf'}"


def estimate_in_brief(fit: Fit) -> str:
    name, value, interval = estimate(fit)
    return f"{name} {number(value)} ({span(interval)})" if interval else f"{name} {number(value)}"


def verdict(fit: Fit) -> str:
    """The verdict, with its sharpness if that is known."""
    if fit.sharpness in (None, UNDECIDED):
        return fit.verdict or "measured"
    return f"{fit.verdict}, {fit.sharpness}"


def headline(fit: Fit) -> str:
    return f"{fit.label}: {verdict(fit)}. {fit.reason}"


def key_numbers(fit: Fit) -> dict[str, str]:
    """The numbers behind a verdict, the deciding one first."""

    def with_interval(value: float | None, interval: Interval | None, form: str = ".3f") -> str:
        return f"{number(value, form)} (95% interval {span(interval, form)})" if interval else number(value, form)

    found = {
        "Limit exponent": with_interval(fit.limit, fit.limit_interval),
        "Claimed exponent": number(fit.theory_exponent),
        "Constant of the claim" if fit.theory else "Constant of the first": with_interval(
            fit.constant, fit.constant_interval, ".3g"
        ),
        "Claimed constant": number(fit.claimed_constant, "g"),
        "The worst of": fit.search or "",
        "Slope on this ladder": with_interval(fit.exponent, fit.interval),
    }
    if fit.verdict not in (None, FAILED):
        found["Tolerance"] = number(fit.tolerance)
        found["The verdict rests"] = "" if fit.basis == SIMULATION else _BASES[fit.basis]
    return {name: text for name, text in found.items() if text}


def candidates(fit: Fit) -> list[tuple[str, str]]:
    """The most probable rates, each with its probability in words."""
    return [
        (_compact(each.rate), chance(each) if each.simple else f"{chance(each)}, no simple fraction")
        for each in fit.candidates[:_MOST_CANDIDATES]
    ]


def chance(candidate: Candidate) -> str:
    """A rate's probability, which is never rounded to a certainty."""
    return f"{min(candidate.probability, 0.99):.0%}"


def _compact(rate: str) -> str:
    return rate.replace(" * ", "*")


def ratios(fit: Fit) -> tuple[list[float], list[float]]:
    """Risk over rate at the sizes that the fit used, with its standard errors. The rate is `fit.reference`."""
    if fit.ratio or not fit.claimed:
        return fit.ratio, fit.ratio_se
    used = np.isin(fit.sizes, fit.sizes_used)  # a fit of format 1 or 2 stores only the claimed rate
    with np.errstate(all="ignore"):
        ratio, se = np.array([fit.risk, fit.risk_se], float)[:, used] / fit.claimed
    return ratio.tolist(), se.tolist()


def varying(fits: Sequence[Fit]) -> list[dict[str, Any]]:
    """Each fit's swept keys; and its model and estimator, where one cell has several."""
    cells = Counter(str(fit.swept) for fit in fits)
    keys = []
    if max(cells.values()) > 1:
        keys = [key for key in ("model", "estimator") if len({getattr(fit, key) for fit in fits}) > 1]
    return [{key: getattr(fit, key) for key in keys} | (fit.swept or {}) for fit in fits]


def short_names(fits: Sequence[Fit]) -> list[str]:
    """The labels; or in a sweep, only what varies."""
    if not all(fit.swept for fit in fits):
        return [fit.label for fit in fits]
    return [assignments(settings, fit) for settings, fit in zip(varying(fits), fits)]


def assignments(settings: Mapping[str, Any], fit: Fit) -> str:
    """Settings as key=value. A key that the fit's cell has no use for is None, and is missing from its label."""
    used = {key: value for key, value in settings.items() if value is not None or f"{key}=" in fit.label}
    return ", ".join(f"{key}={_as_typed(value)}" for key, value in used.items())


def _as_typed(value: object) -> str:
    return json.dumps(value) if value is None or isinstance(value, bool) else str(value)


def is_reproduction(fits: Sequence[Fit]) -> bool:
    """Whether these are separate studies, each with a statement of its own."""
    statements = [fit.claim for fit in fits if fit.claim and not fit.swept]
    return len(set(statements)) > 1 or 0 < len(statements) == len(fits) == 1


def tally(fits: Sequence[Fit]) -> str:
    """How many results have each verdict, and how many are not as expected."""
    counts = Counter(fit.verdict for fit in fits)
    outcomes = [_counted(counts[key], *forms) for key, forms in _OUTCOMES.items() if counts[key]]
    sentence = f"Of {len(fits):,} results, {_listed(outcomes)}."
    if unexpected := sum(exit_code([fit]) != 0 for fit in fits):
        return f"{sentence} {_counted(unexpected, 'is', 'are')} not as expected."
    if any(fit.expected for fit in fits):
        return f"{sentence} Every verdict is the expected one."
    return sentence


def bases(fits: Sequence[Fit]) -> str:
    """How many verdicts rest on each kind of evidence; nothing if all rest on simulation."""
    counts = Counter(fit.basis for fit in fits if fit.verdict not in (None, FAILED))
    if counts.keys() <= {SIMULATION}:
        return ""
    (count, words), *others = ((counts[basis], words) for basis, words in _BASES.items() if counts[basis])
    first = f"{_counted(count, 'rests', 'rest')} {words}"
    return _listed([first, *(f"{count:,} {words}" for count, words in others)]) + "."


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _counted(count: int, singular: str, plural: str) -> str:
    return f"{count:,} {singular if count == 1 else plural}"


def overview(fits: Sequence[Fit], brief: bool = False) -> Table:
    """A row per fit; one on a grid has a further row for each index.

    `brief` keeps what a paper would print, and gives a claim by its exponent.
    """
    lines = [line for fit in fits for line in _overview_lines(fit, brief)]

    def column(heading: str, **options: Any) -> Column:
        return Column(heading, [line.get(heading, "") for line in lines], **options)

    body = [
        column("Claimed", numeric=brief, is_typeset=not brief),
        column("Found", numeric=False, is_typeset=True),
        *map(column, ["Prob.", "Limit", "Slope", "95% interval"]),
        column("Verdict", numeric=False),
    ]
    notes = []
    if len(lines) > 1 and len(set(body[0].cells)) == 1 and body[0].cells[0] and not (brief or is_reproduction(fits)):
        notes.append(f"The claimed rate is {body.pop(0).cells[0]}.")
    if not brief and len({fit.expected for fit in fits}) > 1:
        body.append(column("Expected", numeric=False))
    elif not brief and fits and fits[0].expected and exit_code(fits):
        notes.append(f"The expected verdict is {fits[0].expected}.")
    if any(fit.basis == EXACT_RISK for fit in fits):
        notes.append(f"{_STAR} The verdict rests on the exact risk, with which the simulation agrees.")
    return Table([column("Study", numeric=False)], filled(body), note=" ".join(notes))


def overview_owners(fits: Sequence[Fit]) -> list[int]:
    """The position of the fit that each row of the overview belongs to."""
    return [position for position, fit in enumerate(fits) for _ in _overview_lines(fit, brief=True)]


def _overview_lines(fit: Fit, brief: bool) -> list[dict[str, str]]:
    def measured(found: Estimate) -> dict[str, str]:
        return {found.name.capitalize(): number(found.value), "95% interval": span(found.interval)}

    star = _STAR if fit.basis == EXACT_RISK else ""
    line = {
        "Study": fit.label,
        "Claimed": number(fit.theory_exponent),
        "Verdict": verdict(fit) + star if fit.verdict else "",
        "Expected": fit.expected or "",
        **measured(estimate(fit)),
    }
    if fit.theory and not fit.grid and not brief:
        line["Claimed"] = _compact(fit.theory.rate) or line["Claimed"]
    if fit.candidates and not (brief and fit.theory):
        line |= {"Found": _compact(fit.candidates[0].rate), "Prob.": chance(fit.candidates[0])}
    along = fit.grid.along if fit.grid else {}
    return [line] + [
        {"Study": f"along {name}", "Claimed": number(each.claimed)}
        | measured(Estimate("slope", each.exponent, each.interval))
        for name, each in along.items()
    ]


def points(fit: Fit) -> dict[str, list[int | float]]:
    """The value of each index, in step with the fit's risks."""
    return fit.grid.points if fit.grid else {fit.axes[0].name: fit.sizes}


def ladder(fit: Fit) -> Table:
    """One fit's numbers at each point, without the columns that would be empty."""

    def column(heading: str, values: Sequence[float | None] | None, digits: int = 3) -> Column:
        return Column(heading, _significant(values or [], digits))

    local = dict(zip(fit.sizes_used[1:], fit.local_exponents))
    ratio = dict(zip(fit.sizes_used, ratios(fit)[0]))
    indices = points(fit)
    counts = [f"{count:,}" for count in fit.replications]
    bandwidths = fit.bandwidth.values if fit.bandwidth else []
    body = [
        *(Column(f"Worst {name}", [number(each, ".3g") for each in own]) for name, own in (fit.worst or {}).items()),
        Column("Reps", counts if len(set(counts)) > 1 else []),
        Column("Failed", [f"{count:,}" for count in fit.failed] if any(fit.failed) else []),
        column("Risk", fit.risk, digits=4),
        column("s.e.", fit.risk_se if any(fit.risk_se) else [], digits=2),
        column("Risk/rate", [ratio.get(size) for size in fit.sizes]),
        column("Exact", fit.exact.risk if fit.exact else None, digits=4),
        column("Bound", fit.grid.bound if fit.grid else None),
        *(column(name.capitalize(), _at_sizes(term, fit)) for name, term in fit.terms.items()),
        column("Bandwidth" if "h" in indices else "h", [] if bandwidths == indices.get("h") else bandwidths),
        Column("Local", [number(local.get(size), ".2f") for size in fit.sizes]),
    ]
    stub = [Column(name, index_cells(values), is_formula=True) for name, values in indices.items()]
    note = f"{counts[0]} replications each." if len(set(counts)) == 1 and counts[0] != "1" else ""
    return Table(stub, filled(body), note=note)


def _at_sizes(term: Fit, fit: Fit) -> Sequence[float | None]:
    if fit.grid:
        return term.risk if len(term.risk) == len(fit.risk) else []
    risks = dict(zip(term.sizes, term.risk))
    return [risks.get(size) for size in fit.sizes]


def _significant(values: Sequence[float | None], digits: int) -> list[str]:
    """Numbers with aligned decimals and at least this many digits; or powers of ten, if that would be too long."""
    sizes = [abs(value) for value in values if value and np.isfinite(value)]
    decimals = max(0, digits - 1 - int(np.floor(np.log10(min(sizes, default=1)))))
    is_wide = decimals > 7 or max(sizes, default=0) >= 1e6
    return [number(value, f".{digits - 1}e" if is_wide else f".{decimals}f") for value in values]


def along(fit: Fit) -> Table | None:
    """The exponent of each index of a grid."""
    if not (fit.grid and fit.grid.along):
        return None
    each = fit.grid.along.values()
    body = [
        Column("Exponent", [number(one.exponent) for one in each]),
        Column("95% interval", [span(one.interval) for one in each]),
        Column("The bound's", [number(one.claimed) for one in each]),
    ]
    return Table([Column("Along", list(fit.grid.along), numeric=False)], filled(body))


def comparable(fits: Sequence[Fit]) -> list[Fit]:
    """The fits that have risks along one index, if it is the same for all."""
    found = [fit for fit in fits if fit.risk and not fit.grid]
    return found if len({fit.axes for fit in found}) == 1 else []


def risks(fits: Sequence[Fit], most: int | None = None) -> Table:
    """A row for each of the `comparable` fits, with its risk at each size, or at `most` evenly chosen ones."""
    axis = fits[0].axes[0]
    sizes = sorted({size for fit in fits for size in fit.sizes}, key=axis.size)
    sizes = evenly(sizes, most or len(sizes))
    by_size = [dict(zip(fit.sizes, zip(fit.risk, fit.risk_se))) for fit in fits]
    body = []
    for size in sizes:
        values, errors = zip(*(each.get(size, (None, None)) for each in by_size))
        body.append(replace(aligned(f"{axis.name} = {show(size)}", values, errors), is_formula=True))
    note = "The risk at each size."
    if any(column.has_errors for column in body):
        note = "The risk at each size, with its standard error in brackets."
    return Table([Column("Study", short_names(fits), numeric=False)], body, note=note)


def parts(fit: Fit) -> list[str]:
    """A line each for the bias, the stochastic part and a chosen bandwidth."""
    lines = []
    for name, term in fit.terms.items():
        opening = f"{name.capitalize()} part:"
        if term.exponents:
            exponents = ", ".join(f"{number(value)} in {index}" for index, value in term.exponents.items())
            lines.append(f"{opening} exponents {exponents}.")
        elif term.exponent is not None and term.verdict:
            claimed = number(term.theory_exponent)
            lines.append(f"{opening} {estimate_in_brief(term)} against {claimed}: {verdict(term)}.")
        elif term.exponent is not None:
            lines.append(f"{opening} {estimate_in_brief(term)}.")
        elif not term.sizes:
            lines.append(f"{opening} 0, up to rounding.")
    if fit.bandwidth and fit.bandwidth.chosen and fit.bandwidth_exponent is not None:
        lines.append(f"Bandwidth: exponent {number(fit.bandwidth_exponent)}.")
    return lines


def first_failure(fit: Fit) -> str:
    """The line above the traceback."""
    failure = fit.first_failure
    assert failure
    place = Point(tuple((failure.point or {fit.axes[0].name: failure.n}).items()))
    seed = "" if failure.seed is None else f"seed {failure.seed}, "
    return f"First failure, at {seed}{place}, replication {failure.replication}:"
