"""Where on a grid, and in which direction, the risk gains on its bound."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from simstudy.arrays import Array
from simstudy.rates.grid_shapes import Shape, Terms
from simstudy.rates.grid_surface import Surface
from simstudy.rates.slopes import Slope

_SLOW = 1 / 5  # a true rate may be approached as slowly as 1 - c t^-_SLOW
_USUAL = 1 / 2  # the usual speed of approach, that of the first term of an Edgeworth expansion
_CORRECTION_SD = 0.3  # that term's usual share of the risk at the coarsest size
_MOST_CONFINED = 2  # indices that a region confines at once, beside the one that moves
_VISIBLE = 0.5  # a term shows on the grid if it is this share of the bound somewhere
_NEGLIGIBLE = 0.1  # and shapes no part of it if it is nowhere this share
_LOOSE = 0.05  # a fitted slack above this is refitted when a term's drift is measured


@dataclass(frozen=True)
class Gain:
    """The power of t by which the risk gains on the bound, as each index's size moves as t^direction.

    Attributes:
        slope: That power, with its error.
        direction: The power for each index. The largest is 1.
        where: The points that it was measured on.
        term: The term that it concerns, if it is only one.
    """

    slope: Slope
    direction: Array
    where: Array
    term: str | None = None

    def z(self, tolerance: float) -> float:
        """The standard errors by which it exceeds the tolerance."""
        return (self.slope.value - tolerance) / self.slope.se


def _drift(surface: Surface, shape: Shape, column: Array, others: Array, values: Array) -> Slope | None:
    """The coefficient of `column` in `values`, beside `others` and a refit of the shape's constants."""
    columns = np.column_stack([column, others, shape.freedom])
    prior_sd = np.concatenate([np.full(1 + others.shape[1], np.inf), shape.freedom_sd])
    rows = surface.contrasts(columns, surface.everywhere, prior_sd)
    if rows is None:
        return None
    return surface.slope(rows[0], surface.everywhere, values)


def allowing_approach(surface: Surface, shape: Shape) -> Shape:
    """The shape, free to take a correction c size^-_USUAL in each index while a drift is measured."""
    corrections = np.exp(-_USUAL * (surface.x - surface.x.min(axis=0)))
    return replace(
        shape,
        freedom=np.column_stack([shape.freedom, corrections]),
        freedom_sd=np.append(shape.freedom_sd, np.full(corrections.shape[1], _CORRECTION_SD)),
    )


def _split(surface: Surface, index: int, top: bool) -> tuple[Array, Array]:
    """An index's log size as a column, and no other; or, for the `top`, its finer half and then its coarser half."""
    column = surface.centred[:, index]
    knot = column[surface.upper(index)].min()
    if top and knot > column.min():
        return np.maximum(column, knot), np.minimum(column, knot)[:, None]
    return column, np.zeros((len(column), 0))


def index_drift(surface: Surface, shape: Shape, index: int, top: bool = False) -> Slope | None:
    """The gain along one index over the whole grid, or over the `top` half of that index."""
    column, coarse = _split(surface, index, top)
    others = np.column_stack([coarse, np.delete(surface.centred, index, axis=1)])
    return _drift(surface, shape, column, others, surface.y - shape.logs)


def visible(shape: Shape) -> Array:
    """Whether each term makes up much of the shape somewhere on the grid."""
    return shape.shares.max(axis=0) >= _VISIBLE


def diluted_gains(surface: Surface, shape: Shape, terms: Terms) -> Iterator[tuple[Gain, Slope | None]]:
    """Gains that `index_drift` would dilute, each with the same over the finer half of its direction.

    In a sum, a wrong power in one term is diluted by the other terms, so each visible term is measured along each
    index. A product's weights can spread one gain over all indices, so it is measured along all at once.
    """
    if len(terms.names) == 1:
        return
    ratio = surface.y - shape.logs
    if shape.is_product:
        diagonal = np.ones(surface.x.shape[1])
        if (row := _row(surface, surface.everywhere, diagonal)) is not None:
            yield Gain(surface.slope(row, surface.everywhere, ratio), diagonal, surface.everywhere), None
        return

    loose = shape.slack > _LOOSE
    for term, index in itertools.product(np.flatnonzero(visible(shape)), np.flatnonzero(~loose).tolist()):
        share = shape.shares[:, term]
        slopes = []
        for top in (False, True):
            column, coarse = _split(surface, index, top)
            centre = np.average(column, weights=share)
            others = np.column_stack([surface.centred[:, loose], share[:, None] * coarse])
            slopes.append(_drift(surface, shape, share * (column - centre), others, ratio))
        whole, upper = slopes
        if whole:
            yield Gain(whole, np.eye(len(loose))[index], surface.everywhere, terms.names[term]), upper


def _directions(indices: int) -> Iterator[Array]:
    """Each index alone; each pair, at equal speeds or one twice as fast; and all at once."""
    axes = np.eye(indices)
    yield from axes
    for first, second in itertools.combinations(axes, 2):
        yield from (first + second, first + second / 2, first / 2 + second)
    if indices > 2:
        yield np.ones(indices)


def _ties(surface: Surface, terms: Terms, shape: Shape) -> Iterator[Array]:
    """The directions in two indices along which two terms fall equally fast. A sum claims the most along these."""
    slopes = (surface.plane @ terms.logs).T[shape.shares.max(axis=0) > _NEGLIGIBLE]
    axes = np.eye(surface.x.shape[1])
    for one, other in itertools.combinations(slopes, 2):
        for first, second in itertools.combinations(axes, 2):
            direction = ((one - other) @ second) * first - ((one - other) @ first) * second
            largest = direction[np.abs(direction).argmax()]
            if abs(largest) > 1e-6 and (direction / largest).min() >= 0:
                yield np.round(direction / largest, 2) + 0.0  # no -0


def _regions(surface: Surface, direction: Array) -> Iterator[Array]:
    """Whether each point is in a region: the indices that stay fixed are left free, or confined to a half or an end."""
    choices = []
    for index in np.flatnonzero(direction == 0):
        column = surface.x[:, index]
        levels = surface.levels[index]
        middle = np.median(levels)
        choices.append([column == levels[0], column == levels[-1]])
        if len(levels) > 3:
            choices[-1] += [column < middle, column > middle]

    most = _MOST_CONFINED + 1 - int(np.count_nonzero(direction))
    for count in range(max(most, 0) + 1):
        for confined in itertools.combinations(choices, count):
            for masks in itertools.product(*confined):
                yield np.all([np.ones(len(surface.x), bool), *masks], axis=0)


def _row(surface: Surface, where: Array, direction: Array, correction: Array | None = None) -> Array | None:
    """The contrast for the slope of a plane through the points `where`, in a direction that they can see."""
    if len(where) < 2:
        return None
    varies = np.ptp(surface.x[where], axis=0) > 0
    if not varies[direction > 0].all():
        return None
    columns = surface.x[:, varies]
    if correction is not None:
        columns = np.column_stack([columns, correction])
    rows = surface.contrasts(columns, where)
    if rows is None:
        return None
    return direction[varies] @ rows[: varies.sum()]


def _finer(surface: Surface, direction: Array) -> Array:
    return np.all([surface.upper(index) for index in np.flatnonzero(direction).tolist()], axis=0)


def local_gains(surface: Surface, shape: Shape) -> list[Gain]:
    """The gain on the fitted shape at the fine end of each direction, in each region."""
    ratio = surface.y - shape.logs
    gains = []
    for direction in _directions(surface.x.shape[1]):
        moving = np.flatnonzero(direction)
        last_step = np.all([surface.x[:, index] >= surface.levels[index][-2] for index in moving], axis=0)
        for region, end in itertools.product(_regions(surface, direction), (_finer(surface, direction), last_step)):
            where = np.flatnonzero(region & end)
            row = _row(surface, where, direction)
            if row is not None:
                gains.append(Gain(surface.slope(row, where, ratio), direction, where))
    return gains


def _excess(surface: Surface, terms: Terms, shape: Shape, row: Array, where: Array) -> Slope:
    """The slope of the log risk less that of the term that falls most slowly.

    No constants can excuse this, since a sum falls at least as fast as its slowest term. Of a minimum of sums, only
    those count that are the least somewhere in the region. The fitted shape counts too, since a plane through a bent
    surface can be flatter than any part of it.
    """
    in_play = [columns for columns in terms.sums if shape.shares[where][:, columns].sum(axis=1).max() > 1 - _VISIBLE]
    columns = list(itertools.chain(*(in_play or terms.sums)))
    rivals = np.column_stack([terms.logs[:, columns], shape.logs])
    slowest = rivals[:, np.argmax(row @ rivals[where])]
    return surface.slope(row, where, surface.y - slowest)


def excesses(surface: Surface, terms: Terms, shape: Shape) -> list[Gain]:
    """The gain on every term at once, over the whole of each direction and over its finer half, in each region."""
    candidates = [*_directions(surface.x.shape[1]), *_ties(surface, terms, shape)]
    gains = []
    for direction in np.unique(candidates, axis=0):
        finer = _finer(surface, direction)
        for region in _regions(surface, direction):
            for mask in [region] if finer.all() else [region, region & finer]:
                where = np.flatnonzero(mask)
                row = _row(surface, where, direction)
                if row is not None:
                    gains.append(Gain(_excess(surface, terms, shape, row, where), direction, where))
    return gains


def limiting_excess(surface: Surface, terms: Terms, shape: Shape, gain: Gain) -> Slope | None:
    """An excess refitted with a correction c t^-_SLOW for each moving index. None if there are too few values."""
    moving = np.flatnonzero(gain.direction)
    correction = np.exp(-_SLOW * surface.centred[:, moving])
    row = _row(surface, gain.where, gain.direction, correction)
    if row is None:
        return None
    return _excess(surface, terms, shape, row, gain.where)


def reaches_new_heights(surface: Surface, shape: Shape, gain: Gain) -> bool:
    """Whether the gain takes the ratio of risk to bound above all that it was in the coarser half of its direction.

    A risk that is capped, as by the size of a signal, gains on a true bound until it meets it, and no further.
    """
    ratio = surface.y - shape.logs
    error = surface.weights**-0.5
    t = surface.x @ gain.direction
    coarse = t <= (t.min() + t.max()) / 2
    fine = gain.where[~coarse[gain.where]]
    return bool(np.max((ratio - error)[fine], initial=-np.inf) > np.max(ratio[coarse]))
