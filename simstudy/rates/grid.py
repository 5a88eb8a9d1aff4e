"""One result on a grid of several indices, from its stored losses and its record."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from simstudy.arrays import Array
from simstudy.formula.tree import names_in
from simstudy.ladder import Axis, Point
from simstudy.rates import grid_verdict, grid_wording, wording
from simstudy.rates.curve import RESIDUALS, Curve, curve_of
from simstudy.rates.evidence import WIDEST_TOLERANCE
from simstudy.rates.fit import FASTER, HOLDS, INCONCLUSIVE, LOOSE_BOUND, SIMULATION, VIOLATED, Fit
from simstudy.rates.flaws import Flaws
from simstudy.rates.grid_bound import Terms
from simstudy.rates.grid_detail import Along, GridDetail
from simstudy.rates.grid_evidence import GridEvidence
from simstudy.rates.grid_surface import Surface
from simstudy.rates.record import PARTS, Record, Table

_FIXED = 1e-3  # an index whose log size moves less than this is taken to be fixed
_TIED = 0.1  # one that the others predict to within this share of its spread cannot be told apart from them
_ROUNDING = 1e-13  # a deterministic error that falls below this may be rounding error
_CLEAR_OF_ROUNDING = 1e-10  # unless none is above this, and the problem's own scale is that small


def assess_grid(table: Table, record: Record) -> Fit:
    """Judge the losses in `table` against a claim in several indices. `assess` adds what the record says."""
    risks = _Risks.of(table, record)
    fit = risks.measure()
    if record.theory is not None:
        fit = _judge(risks, fit) if risks.axes else replace(fit, verdict=INCONCLUSIVE)

    terms = {}
    for part in PARTS:
        if np.isfinite(np.asarray(table.get(part, []), float)).any():
            terms[part] = _part(table, record, part)
    return replace(fit, reason=risks.reason(fit), terms=terms)


def _part(table: Table, record: Record, part: str) -> Fit:
    """One part of the error, which is measured and not judged."""
    risks = _Risks.of(table, replace(record, theory=None), part)
    if np.nanmax(risks.curve.risk) <= record.rounding:
        return Fit(label=part, axes=record.axes, reason="It is 0.")
    fit = risks.measure()
    return replace(fit, label=part, reason=risks.reason(fit))


@dataclass(frozen=True)
class _Risks:
    """The risk at each point of a grid.

    Attributes:
        record: The study.
        points: A column of values for each free index, and for any other that the claim uses.
        curve: The risks, whose sizes only number the points.
    """

    record: Record
    points: dict[str, Array]
    curve: Curve

    @classmethod
    def of(cls, table: Table, record: Record, column: str = "loss") -> "_Risks":
        position = np.zeros(len(table[column]), int)
        for axis in record.axes:
            sizes, ranks = np.unique(axis.size(np.asarray(table[axis.name], float)), return_inverse=True)
            _, first, position = np.unique(position * len(sizes) + ranks, return_index=True, return_inverse=True)

        names = [axis.name for axis in record.axes]
        if record.theory is not None:
            names += [name for terms in record.theory.terms for term in terms for name in names_in(term, "rate")]
        points = {name: np.asarray(table[name], float)[first] for name in names}

        numbering = Axis("point number")
        curve = curve_of({**table, numbering.name: position + 1}, replace(record, axes=(numbering,)), column)
        return cls(record, points, curve)

    def place(self, position: int) -> str:
        return str(Point(tuple((axis.name, self.points[axis.name][position]) for axis in self.record.axes)))

    def _log_size(self, axis: Axis) -> Array:
        return np.log(axis.size(self.points[axis.name]))

    @cached_property
    def faint(self) -> Array:
        """Whether each risk is 0, or is lost in its noise or in rounding."""
        risk = self.curve.risk
        faint = (risk == 0) | ~np.isnan(self.curve.ceiling)
        if self.curve.source == RESIDUALS and (risk > _CLEAR_OF_ROUNDING).any():
            return faint | (risk < _ROUNDING)
        return faint

    @cached_property
    def usable(self) -> Array:
        return np.isfinite(self.curve.logs) & ~self.faint

    @cached_property
    def axes(self) -> list[Axis]:
        """The indices that move apart from each other on the usable points. A table may hold a path, and not a grid."""
        free: dict[Axis, Array] = {}
        for axis in self.record.axes:
            x = self._log_size(axis)[self.usable]
            if len(x) and np.ptp(x) > _FIXED and not _follows(x, list(free.values())):
                free[axis] = x
        return list(free)

    @cached_property
    def surface(self) -> Surface:
        x = np.column_stack([self._log_size(axis) for axis in self.axes])
        return Surface(self.curve.only(self.usable), x[self.usable])

    @cached_property
    def flaws(self) -> Flaws:
        """A limit rests on the points that are in the finer half of any index."""
        sizes = [self._log_size(axis) for axis in self.record.axes]
        finer = [x > np.median(np.unique(x)) for x in sizes]
        upper = np.any(finer, axis=0)
        upper[-1] = True
        return Flaws(self.curve, self.record, upper)

    def measure(self) -> Fit:
        """The risks, and the exponent of each index."""
        curve = self.curve
        points = {name: _values(column) for name, column in self.points.items()}
        slopes = self.surface.exponents(self.surface.y) if self.axes else []
        along = {
            axis.name: Along(exponent=slope.value, interval=slope.interval, se=slope.se)
            for axis, slope in zip(self.axes, slopes)
        }
        return Fit(
            axes=self.record.axes,
            sizes=points[self.record.axes[0].name],
            risk=curve.risk.tolist(),
            risk_se=[None] * len(curve.risk) if curve.source == RESIDUALS else curve.se.tolist(),
            replications=curve.totals.tolist(),
            failed=curve.failed.tolist(),
            interval_from=curve.source,
            heavy_tails=self.flaws.heavy_tails,
            exponents={name: each.exponent for name, each in along.items()},
            grid=GridDetail(points=points, along=along),
        )

    def reason(self, fit: Fit) -> str:
        """The whole reason, of which the fit's own is so far the finding, a semicolon, and what would settle it."""
        assert fit.grid is not None
        finding, _, advice = (fit.reason or grid_wording.measured(fit.grid.along)).partition("; ")
        spans = grid_wording.listed([grid_wording.span(axis, self.points[axis.name]) for axis in self.record.axes])
        flaws = [clause for clause in wording.flaw_clauses(self.flaws, self.place) if clause != fit.reason]
        clauses = [f"{wording.OPENINGS[fit.verdict]} for {spans}: {finding}", advice, *flaws, *self._remarks(fit)]
        return " ".join(map(wording.sentence, filter(None, clauses)))

    def _remarks(self, fit: Fit) -> Iterator[str]:
        """A clause for each unusual thing that a reader should also know."""
        assert fit.grid is not None
        if fit.verdict == HOLDS and fit.grid.untested:
            yield f"nowhere on this grid is the risk led by {' or by '.join(fit.grid.untested)}, which is not tested"
        if self.faint.any():
            yield (
                f"the risk cannot be told from 0 at {self.faint.sum():,} of the points, from "
                f"{self.place(int(self.faint.argmax()))}; they are left out"
            )
        if self.axes and (tied := [axis.name for axis in self.record.axes if axis not in self.axes]):
            free = grid_wording.listed([axis.name for axis in self.axes])
            yield f"these points do not move {grid_wording.listed(tied)} apart from {free}, so they test only that path"


def _follows(x: Array, others: list[Array]) -> bool:
    """Whether a log size is nearly linear in the `others`, or moves only in step with one of them."""
    basis = np.column_stack([np.ones(len(x)), *others])
    residuals = x - basis @ np.linalg.lstsq(basis, x)[0]
    if residuals.std() < _TIED * x.std():
        return True
    for other in others:
        steps = np.diff(x[np.argsort(other)])
        one_each = len(np.unique(other)) == len(x)
        if one_each and ((steps >= 0).all() or (steps <= 0).all()):
            return True
    return False


def _values(column: Array) -> list[int | float]:
    if (column % 1 == 0).all():
        return [int(value) for value in column]
    return column.tolist()


def _judge(risks: _Risks, fit: Fit) -> Fit:
    """Add the fitted bound and the verdict, with its finding as the reason."""
    claim, usable, flaws = risks.record.theory, risks.usable, risks.flaws
    assert claim is not None and fit.grid is not None
    terms = Terms.of(claim, risks.points)
    points = {name: column[usable] for name, column in risks.points.items()}
    tolerance = risks.record.tolerance
    evidence = GridEvidence(risks.surface, replace(terms, logs=terms.logs[usable]), risks.axes, points, tolerance)
    bound = evidence.bound
    claimed = risks.surface.exponents(bound.logs)
    with np.errstate(over="ignore"):
        grid = replace(
            fit.grid,
            along={
                name: replace(each, claimed=own.value) for (name, each), own in zip(fit.grid.along.items(), claimed)
            },
            bound=np.exp(terms.combine(terms.logs + bound.log_constants, bound.q)[0]).tolist(),
            constants=dict(zip(terms.names, np.exp(bound.log_constants).tolist())),
            untested=[name for name, is_visible in zip(terms.names, evidence.visible) if not is_visible],
        )
    fit = replace(fit, grid=grid, tolerance=tolerance or WIDEST_TOLERANCE)

    decision = grid_verdict.decide(evidence)
    if flaws.withholds or (flaws.bars_holds and decision.verdict == HOLDS):
        return replace(fit, verdict=INCONCLUSIVE, rule="flawed", reason=wording.flaw_clauses(flaws, risks.place)[0])
    fit = replace(fit, verdict=decision.verdict, rule=decision.rule, reason=grid_wording.finding(decision, evidence))
    if decision.verdict == VIOLATED and decision.section:
        speeds = zip(risks.axes, decision.section.direction.tolist())
        return replace(fit, grid=replace(grid, direction={axis.name: speed for axis, speed in speeds if speed}))
    if decision.verdict == HOLDS and decision.section:
        sharpness = grid_verdict.sharpness(evidence)
        basis = LOOSE_BOUND if sharpness == FASTER else SIMULATION
        resolution = max(decision.section.shortfall[1][1], tolerance or WIDEST_TOLERANCE)
        return replace(fit, sharpness=sharpness, basis=basis, resolution=resolution)
    return fit
