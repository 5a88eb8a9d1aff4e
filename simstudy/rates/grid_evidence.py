"""What a grid says about a bound, as curves in one size that are judged as ladders are.

A *profile* is the risk along one index where one term leads, pooled over the other indices. It has the power to show
that a bound holds, but rests on fitted constants. A *ray* is the risk along one line through the grid, beside the term
that falls most slowly there. No constants can excuse a gain on that term, so a ray can show that a bound is violated.
"""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from simstudy.arrays import Array
from simstudy.formula.order import Order
from simstudy.ladder import Axis
from simstudy.rates.evidence import RISK, Evidence
from simstudy.rates.grid_bound import LOG_Q_SD, FittedBound, Terms, order_of
from simstudy.rates.grid_surface import Surface
from simstudy.rates.record import Record
from simstudy.rates.slopes import Slope

VISIBLE = 0.3  # a term is tested if it is this share of the risk somewhere
_FAINT = 0.02  # a profile leaves out the levels at which its term is nowhere this share
_VAGUE = 3.0  # the prior standard deviation of a log constant or a power that is left to the data
_FIXED = 1e-3  # and of a power that is held to the claim
_CORRECTION_SD = 0.15  # of a term's first correction, which is its own square, as a share of the term at its largest
_SMOOTHNESS = 0.01  # the error that a profile has at each level, beyond that of its points
_GROWS = 0.02  # a term with a greater power than this grows
_RAYS = 2  # that are judged in each direction: those along which risk/bound rises most clearly


@dataclass(frozen=True)
class Section:
    """A profile or a ray.

    Attributes:
        evidence: Its curve in the size of the index that moves fastest, beside the term's order along it.
        term: That term.
        direction: The power of that size which each index's size follows.
        end: The position of a ray's finest point; None for a profile.
    """

    evidence: Evidence
    term: str
    direction: Array
    end: int | None = None

    @property
    def index(self) -> int:
        return int(self.direction.argmax())

    @cached_property
    def gain(self) -> Slope:
        """The power by which the risk gains on the term over the grid's own sizes, by generalised least squares."""
        curve = self.evidence.used
        count = len(curve.sizes)
        if count < 2:
            return Slope(0, math.inf, 1)
        whitening = np.linalg.inv(np.linalg.cholesky(curve.covariance + _SMOOTHNESS**2 * np.eye(count)))
        design = whitening @ np.vander(np.log(curve.sizes), 2)
        rows, values = np.linalg.pinv(design), whitening @ self.evidence.log_ratio
        # A lone index has no others across which to see the points' scatter, so it is taken from the line itself.
        scatter = np.sum((values - design @ rows @ values) ** 2) / max(count - 2, 1) if len(self.direction) == 1 else 1
        return Slope(
            rows[0] @ values, math.sqrt(max(scatter, 1) * rows[0] @ rows[0]), float(curve.dof.sum().clip(max=1e6))
        )

    @cached_property
    def shortfall(self) -> tuple[float, tuple[float, float]]:
        """The same power in the limit, with its 95% interval; or the gain itself, if the curve is too short."""
        if not self.evidence.has_limit:
            return self.gain.value, self.gain.interval
        claimed, limit = self.evidence.claim.exponent, self.evidence.limit
        return claimed - limit.median, (claimed - limit.high, claimed - limit.low)

    def chance_of(self, shortfall: float) -> float:
        """The posterior probability that the limit falls short by more than this; 0 if there is no limit to judge."""
        evidence = self.evidence
        return evidence.limit.below(evidence.claim.exponent - shortfall) if evidence.has_limit else 0.0


@dataclass(frozen=True)
class GridEvidence:
    """A grid beside a bound.

    Attributes:
        surface: The risks.
        terms: The bound's terms.
        axes: The indices that move apart from each other, one for each column of the surface.
        points: Each index's value at the surface's points.
        tolerance: The user's tolerance, if there is one.
    """

    surface: Surface
    terms: Terms
    axes: Sequence[Axis]
    points: Mapping[str, Array]
    tolerance: float | None

    @cached_property
    def bound(self) -> FittedBound:
        """The bound as it was claimed, with the constants that fit best."""
        return FittedBound.of(self.surface, self.terms)

    @cached_property
    def description(self) -> FittedBound:
        """The same with slack, which also describes a risk that falls faster than its bound."""
        return self.bound.loosened(self.surface, self.terms)

    @cached_property
    def slopes(self) -> Array:
        """The power of each index's size, in a row, that each term shows on the grid."""
        return np.linalg.lstsq(self.surface.centred, self.terms.logs)[0]

    @cached_property
    def visible(self) -> Array:
        """Whether each term makes up enough of the risk somewhere to be tested."""
        return self.description.shares.max(axis=0) >= VISIBLE

    @cached_property
    def orders(self) -> list[list[Order]]:
        """Each term's order in each index."""
        return [
            [order_of(term, axis, self.points, slope) for axis, slope in zip(self.axes, slopes)]
            for term, slopes in zip(self.terms.names, self.slopes.T)
        ]

    def _evidence(self, levels: Array, log_ratio: Array, covariance: Array, order: Order, among: int = 1) -> Evidence:
        """A curve that was picked from `among` others has its noise widened, by Bonferroni's rule."""
        curve = self.surface.ladder(levels, log_ratio, covariance, order)
        caution = float(ndtri(RISK / max(among, 1)) / ndtri(RISK)) ** 2
        return Evidence(curve, order, Record(label="", tolerance=self.tolerance), caution=caution)

    @cached_property
    def profiles(self) -> list[Section]:
        """One for each visible term and each index."""
        pairs = itertools.product(np.flatnonzero(self.visible).tolist(), range(len(self.axes)))
        return [self._profile(term, index) for term, index in pairs]

    def _profile(self, term: int, index: int) -> Section:
        """Refit the description, to first order, with a constant of the term's own at each level of the index."""
        surface, fitted = self.surface, self.description
        share, x, levels = fitted.shares[:, term], surface.x[:, index], surface.levels[index]
        levels = levels[(_hats(x, levels) * share[:, None]).max(axis=0) >= _FAINT * _hats(x, levels).max(axis=0)]

        is_free = (fitted.slack > 0) | (len(self.terms.names) == 1)
        is_free[term, index] = False
        squares = fitted.shares * np.exp(self.terms.logs - self.terms.logs.max(axis=0))
        blocks: list[tuple[Array, Array | float]] = [
            (share[:, None] * _hats(x, levels), _VAGUE),
            (np.delete(fitted.shares, term, axis=1), _VAGUE),
            (fitted.by_log_q[:, None], LOG_Q_SD),
            (fitted.tilts(surface), np.where(is_free, _VAGUE, _FIXED).ravel()),
            (squares, _CORRECTION_SD),
        ]
        columns = np.hstack([block for block, _ in blocks])
        prior_sd = np.hstack([np.broadcast_to(sd, block.shape[1]) for block, sd in blocks])
        coefficients, covariance = surface.regress(surface.y - fitted.logs, columns, prior_sd)

        own = slice(len(levels))
        log_ratio = coefficients[own] - fitted.slack[term, index] * levels
        evidence = self._evidence(levels, log_ratio, covariance[own, own], self.orders[term][index])
        return Section(evidence, self.terms.names[term], np.eye(len(self.axes))[index])

    def _directions(self) -> Array:
        """Each index alone, all together, and each ridge: a direction in two indices in which two terms keep pace."""
        axes = np.eye(len(self.axes))
        found = [*axes, axes.sum(axis=0)]
        for one, other in itertools.combinations(self.slopes.T, 2):
            for first, second in itertools.combinations(axes, 2):
                ridge = ((one - other) @ second) * first - ((one - other) @ first) * second
                largest = ridge[np.abs(ridge).argmax()]
                if abs(largest) > 1e-6:
                    found.append(np.round(ridge / largest, 2) + 0.0)  # no -0
        return np.array(sorted({tuple(each) for each in found if each.min() >= 0}, key=np.count_nonzero))

    def _heights(self, direction: Array) -> Array:
        """By how many standard errors risk/bound at each point stands above all of its values at coarser points.

        Those are the points that are no finer in any index, and lie in the coarser half of the direction.
        """
        surface = self.surface
        log_ratio = surface.y - self.bound.logs
        progress = surface.x @ direction
        is_coarse = progress <= (progress.min() + progress.max()) / 2 + 1e-9
        before = np.all(surface.x[is_coarse] <= surface.x[:, None] + 1e-9, axis=2)
        highest = np.where(before, log_ratio[is_coarse], -np.inf).max(axis=1)
        return np.where(before.any(axis=1) & ~is_coarse, (log_ratio - highest) * np.sqrt(surface.weights), -np.inf)

    @cached_property
    def rays(self) -> list[Section]:
        """The rays to points on the grid's fine edge at which risk/bound is higher than before, simple ones first.

        A term that grows, as k/n does with k, is often claimed only while it is small. So in a direction in which the
        bound grows, a ray must end in the grid's finest corner, where the other indices keep such a term smallest.
        """
        surface, rays = self.surface, list[Section]()
        for direction in self._directions():
            heights = self._heights(direction)
            if (direction @ self.slopes).max() > _GROWS:
                heights[surface.centred.sum(axis=1) < surface.centred.sum(axis=1).max()] = -np.inf
            high = np.argsort(-heights)[: np.count_nonzero(heights > 1)]
            step = direction / (direction / surface.steps).max()
            ends = (end for end in high.tolist() if not surface.surrounds(surface.x[[end]] + step / 2)[0])
            for end in itertools.islice(ends, _RAYS):
                rays += self._ray(direction, end)
        return rays

    def _ray(self, direction: Array, end: int) -> Iterator[Section]:
        """A whole ray, and its part from the lowest risk/term on, as faster terms bend what comes before that."""
        surface = self.surface
        pacer = int((direction / surface.steps).argmax())
        own = surface.levels[pacer]
        back = (own - own[np.abs(own - surface.x[end, pacer]).argmin()]) / direction[pacer]
        targets = surface.x[end] + np.outer(back, direction)
        targets = targets[(back <= 0) & surface.surrounds(targets)]
        if len(targets) < 3:
            return
        rows = surface.interpolation(targets)
        terms = rows @ self.terms.logs
        # Of a minimum of sums, the one that is the least at the ray's end counts, if it clearly is.
        in_play = next((each for each in self.terms.sums if self.bound.shares[end, each].sum() > 0.9), None)
        term = max(in_play or range(terms.shape[1]), key=lambda each: terms[-1, each] - terms[-2, each])
        log_ratio = rows @ surface.y - terms[:, term]
        covariance = rows @ surface.covariance_of(surface.y - self.bound.logs) @ rows.T

        order = Order(power=Fraction(float(direction @ self.slopes[:, term])).limit_denominator(1000))
        if np.count_nonzero(direction) == 1:
            order = self.orders[term][pacer]
        levels = targets[:, direction.argmax()]
        among = len(surface.x) // len(own)
        for start in sorted({0, min(int(log_ratio.argmin()), len(levels) - 3)}):
            evidence = self._evidence(levels[start:], log_ratio[start:], covariance[start:, start:], order, among)
            yield Section(evidence, self.terms.names[term], direction, end)


def _hats(x: Array, levels: Array) -> Array:
    """The weights, with a column for each level, that interpolate linearly between levels."""
    return np.column_stack([np.interp(x, levels, unit) for unit in np.eye(len(levels))])
