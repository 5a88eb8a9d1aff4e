"""The verdict on a grid, in words. A finding is a clause, a semicolon, and what would settle or sharpen it."""

from collections.abc import Mapping, Sequence

from simstudy.arrays import Array
from simstudy.ladder import Axis, show
from simstudy.rates.curve import RESIDUALS
from simstudy.rates.evidence import SHORTEST_SPAN
from simstudy.rates.grid_detail import Along
from simstudy.rates.grid_evidence import GridEvidence, Section
from simstudy.rates.grid_verdict import FEWEST_VALUES, Decision, short_indices

FINDINGS = {
    "too_slow": "{place}, {moves}; no constants can excuse that, so the bound lacks a term or is too fast in {index}",
    "limit_in_doubt": "{place}, {moves}, which may be a shortfall; {more} would settle it",
    "rests_on_log": "{place}, {term} needs its log factor, which the grid does not show; {wider} would settle it",
    "meets_claim": "the risk keeps pace with each term, least surely {place}, where {moves}; {more} would narrow that",
}


def listed(items: Sequence[str]) -> str:
    """The items as "a, b and c"."""
    if len(items) == 1:
        return items[0]
    return f"{', '.join(items[:-1])} and {items[-1]}"


def span(axis: Axis, values: Array) -> str:
    """An index's values from coarse to fine, and its limit: "N = 4 to 256 (tending to infinity)"."""
    ends = dict.fromkeys(sorted([values.min(), values.max()], key=axis.size))
    limit = f" (tending to {0 if axis.falls else 'infinity'})" if len(ends) > 1 else ""
    return f"{axis.name} = {' to '.join(map(show, ends))}{limit}"


def measured(along: Mapping[str, Along]) -> str:
    """The finding where no bound is judged."""
    if not along:
        return "the risk is known at too few points for a slope; add points"
    exponents = [f"{each.exponent:z.3f} in {name}" for name, each in along.items()]
    intervals = ["{:z.3f} to {:z.3f}".format(*each.interval) for each in along.values()]
    return f"the exponent is {listed(exponents)}, on average over the grid; the 95% intervals are {listed(intervals)}"


def finding(decision: Decision, grid: GridEvidence) -> str:
    """The finding of the rule that decided."""
    if decision.rule == "too_few_points":
        return "a verdict needs more points than these; add values of each index"
    if decision.section is None:
        needed = f"{FEWEST_VALUES} values of {listed(short_indices(grid))} that span a factor of {SHORTEST_SPAN}"
        return f"a verdict needs {needed}; add values"

    section = decision.section
    axis = grid.axes[section.index]
    size = f"(1/{axis.name})" if axis.falls else axis.name
    power, (low, high) = section.shortfall
    moves = f"the risk over {section.term} moves as {size}^{power:z.2f} (95% interval {low:z.2f} to {high:z.2f})"
    if len(section.evidence.used.sizes) < 2:
        moves = f"{section.term} matters at one value only"
    wider = f"a grid that goes further in {axis.name}"
    if len(grid.terms.names) > 1:
        wider += " where that term leads"
    more = wider if grid.surface.curve.source == RESIDUALS else f"more replications, or {wider},"
    words = {"place": _place(section, grid), "moves": moves, "wider": wider, "more": more}
    return FINDINGS[decision.rule].format(term=section.term, index=axis.name, **words)


def _place(section: Section, grid: GridEvidence) -> str:
    """Where a curve runs: "along N", "along N at T = 8" or "along N with T ~ N^0.5"."""
    leader = grid.axes[section.index]
    followers, fixed = [], []
    for axis, speed in zip(grid.axes, section.direction):
        if speed and axis != leader:
            power = speed if axis.falls == leader.falls else -speed
            followers.append(f"{axis.name} ~ {leader.name}^{power:g}".removesuffix("^1"))
        elif not speed and section.end is not None:
            fixed.append(f"{axis.name} = {show(grid.points[axis.name][section.end])}")
    details = [f"{word} {listed(items)}" for word, items in (("with", followers), ("at", fixed)) if items]
    return " ".join([f"along {leader.name}", *details])
