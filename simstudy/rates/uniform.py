"""A bound that is claimed uniformly over parameters: the largest risk/bound at each size, measured without bias.

The largest of several noisy means overstates the largest expectation. So each replication is measured at a value of
the parameters that other replications chose. That leaves one loss for each size and replication, which is judged
like any other.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from simstudy.arrays import Array
from simstudy.ladder import Point
from simstudy.rates import uniform_wording
from simstudy.rates.curve import from_replications
from simstudy.rates.fit import HOLDS, INCONCLUSIVE, Fit, Profile
from simstudy.rates.record import PARTS, Record, Table
from simstudy.rates.verdict import flawed

_FOLDS = 9  # odd, so that of any two folds exactly one helps to choose for the other
_CLEAR = 5  # standard errors by which a risk must exceed a bound of 0
_ROUNDING = 1e-12  # a risk below this share of the claimed rate is 0
_CHOOSES = "chooses the worst"  # the column that `in_halves` adds; no index or parameter can have this name

Values = tuple[float, ...]


class Ratio(NamedTuple):
    """An estimate of risk/bound, with its standard error. It is negative where a signed loss has a negative mean."""

    value: float
    se: float

    @property
    def assured(self) -> float:
        """Its size, times exp(-(2 se/size)^2), by which values of the parameters are ranked.

        The factor is near 1 for a mean that is well measured. It is 0.02 for one that rests on a single lucky
        replication, which would otherwise be taken for the worst. Being positive, it keeps any risk above one of 0.
        """
        size = abs(self.value)
        if math.isnan(size):
            return -math.inf
        if not 0 < size < math.inf:
            return size
        noise = 2 * self.se / size
        return size * math.exp(-noise * noise)


@dataclass(frozen=True)
class Cell:
    """One point of the ladder at one value of the parameters.

    Attributes:
        point: The value of each free index.
        values: The value of each parameter.
        rows: Its rows in the table.
        weight: What turns its losses into losses under the claimed rate, which names no parameter: rate/bound.
        ratio: Its risk, times that weight.
    """

    point: Values
    values: Values
    rows: Array
    weight: float
    ratio: Ratio


class Choice(NamedTuple):
    """The worst case at one point: the `rows` that measure it, the `weights` of their losses, and the worst `cell`."""

    rows: Array
    weights: Array
    cell: Cell


def judged(table: Table, record: Record, judge: Callable[[Table, Record], Fit]) -> Fit:
    """The verdict on the largest risk/bound over the parameters. `judge` gives that on a table without any."""
    cells = cells_of(table, record)
    choices = list(_choices(table, record, cells))
    if not choices:
        return Fit(axes=record.axes, reason="The search for the worst parameters has not finished at any size.")

    fit = judge(_measured(table, record, choices), _without_parameters(record))
    fit = replace(
        fit,
        worst=_columns(record.over, [choice.cell.values for choice in choices]),
        profile=_profile(table, record, cells),
        search=uniform_wording.extent(len(cells) / len({cell.point for cell in cells}), record),
    )
    failing = max(cells, key=lambda cell: _failed_share(table, cell))
    share = _failed_share(table, failing)
    if fit.verdict == HOLDS and share > record.failures:
        reason = uniform_wording.failing(share, _place(failing, record))
        return replace(fit, verdict=INCONCLUSIVE, rule=flawed.__name__, sharpness=None, reason=reason)
    if np.isinf(choices[-1].cell.weight):
        return replace(fit, reason=uniform_wording.unbounded(fit, _place(choices[-1].cell, record)))
    if not any(choice.cell.ratio.assured > 0 for choice in choices):  # so that no value is worse than another
        return fit
    return replace(fit, reason=uniform_wording.reason(fit, record))


def at_worst(table: Table, record: Record) -> tuple[Table, Record]:
    """The losses at the worst parameters, with their record, as if the study had no parameters."""
    if not record.over:
        return table, record
    choices = list(_choices(table, record, cells_of(table, record)))
    return _measured(table, record, choices), _without_parameters(record)


def in_halves(rows: Table, record: Record, summarise: Callable[[Table], Table]) -> Table:
    """The table by which a measure that is no mean is judged: some replications choose, and the others measure.

    Args:
        rows: A row per replication.
        record: The study.
        summarise: Gives a row per cell of such rows, with the measure as `loss`, and its `se`.
    """
    chooses = (rows["replication"] < record.trials) | (rows["replication"] % 2 == 0)
    if chooses.all():
        return summarise(rows)
    first, second = (summarise({name: column[half] for name, column in rows.items()}) for half in (chooses, ~chooses))
    table = {name: np.concatenate([first[name], second[name]]) for name in first}
    return table | {_CHOOSES: np.arange(len(table["loss"])) < len(first["loss"])}


def cells_of(table: Table, record: Record) -> list[Cell]:
    """The table's cells, from coarse to fine."""
    keys = [np.asarray(table[name], float) for name in _keys(record)]
    sizes = [axis.size(key) for axis, key in zip(record.axes, keys)]
    order = np.lexsort([*sizes, *keys[len(sizes) :]][::-1])
    groups = np.split(order, 1 + np.flatnonzero(np.any([np.diff(key[order]) != 0 for key in keys], axis=0)))
    places = np.array([[key[rows[0]] for key in keys] for rows in groups])

    rates = _rate(places, record)
    cells = []
    for place, rows, rate, weight in zip(places.tolist(), groups, rates, _weights(places, rates, record).tolist()):
        risk = _risk(table, rows, record.quantile)
        if np.isinf(weight) and not abs(risk.value) > _CLEAR * risk.se + _ROUNDING * rate:
            weight = 0.0  # a risk of 0 meets a bound of 0
        point, values = tuple(place[: len(sizes)]), tuple(place[len(sizes) :])
        cells.append(Cell(point, values, rows, weight, _weighted(risk, weight)))
    return cells


def _keys(record: Record) -> list[str]:
    return [*(axis.name for axis in record.axes), *record.over]


def _place(cell: Cell, record: Record) -> Point:
    return Point(tuple(zip(_keys(record), cell.point + cell.values)))


def _columns(names: Sequence[str], rows: Sequence[Values]) -> dict[str, list[float]]:
    return dict(zip(names, map(list, zip(*rows))))


def _without_parameters(record: Record) -> Record:
    """What is known exactly of one value of the parameters says nothing of the worst."""
    return replace(record, over=(), trials=0, exact=None, far_bias=None, estimated_bias=None)


def _rate(places: Array, record: Record) -> Array:
    """The claimed rate at each place, which is a row of the indices' and the parameters' values. Without one, 1."""
    claim = record.theory
    if claim is None:
        return np.ones(len(places))
    if claim.order is not None:
        return claim.order.at(record.axes[0].size(places[:, 0]))
    terms = claim.term_values({axis.name: column for axis, column in zip(record.axes, places.T)})
    return np.min([np.sum([terms[term] for term in each], axis=0) for each in claim.terms], axis=0)


def _weights(places: Array, rates: Array, record: Record) -> Array:
    """The rate over the bound at each place. It is infinite where the bound is 0."""
    if record.theory is None or not record.theory.over:
        return np.ones(len(places))
    bound = record.theory.at(dict(zip(_keys(record), places.T)))
    return np.divide(rates, bound, out=np.full(len(places), np.inf), where=bound > 0)


def _risk(table: Table, rows: Array, quantile: float | None) -> Ratio:
    """The risk that some rows of one cell give. Of a summarised cell's two halves, it is that of the first."""
    losses = np.asarray(table["loss"][rows], float)
    if "se" in table:
        return Ratio(float(losses[0]), float(np.nan_to_num(table["se"][rows[0]])))
    losses = losses[~np.isnan(losses)]
    if not len(losses):
        return Ratio(np.nan, 0.0)
    if quantile:
        curve = from_replications(np.ones(len(losses)), losses, quantile)
        return Ratio(float(curve.risk[0]), float(curve.se[0]))
    with np.errstate(over="ignore", invalid="ignore"):
        return Ratio(float(losses.mean()), float(losses.std() / np.sqrt(max(len(losses) - 1, 1))))


def _weighted(risk: Ratio, weight: float) -> Ratio:
    if np.isinf(weight):
        return Ratio(np.inf, 0.0)
    return Ratio(risk.value * weight, risk.se * weight)


def _choices(table: Table, record: Record, cells: Sequence[Cell]) -> Iterator[Choice]:
    """The worst case at each point that has been measured."""
    rivals: dict[Values, list[Cell]] = {}
    for cell in cells:
        if _is_measured(table, record, cell):
            rivals.setdefault(cell.point, []).append(cell)
    for of_point in rivals.values():
        worst = max(of_point, key=lambda cell: cell.ratio.assured)
        if "se" in table:
            yield Choice(worst.rows[-1:], np.array([worst.weight]), worst)
        else:
            yield Choice(*_cross_fitted(table, record, of_point), worst)


def _is_measured(table: Table, record: Record, cell: Cell) -> bool:
    """Whether a cell has replications beyond a search's trials."""
    if _CHOOSES in table:
        return not table[_CHOOSES][cell.rows].all()
    return "replication" not in table or not record.trials or table["replication"][cell.rows].max() >= record.trials


def _cross_fitted(table: Table, record: Record, rivals: Sequence[Cell]) -> tuple[Array, Array]:
    """For each replication at one point: its row at the value that other replications find worst, and its weight.

    The folds stand in a circle, and each is measured where the half that follows it points. No two folds choose for
    each other, so their errors are uncorrelated, and the usual standard error of a mean is right. A search's trials
    help to choose for every fold, and are never measured. A signed loss takes its sign from the same choice.
    """
    labels = [table["replication"][cell.rows] if "replication" in table else range(len(cell.rows)) for cell in rivals]
    replications = np.unique(np.concatenate(labels))
    count = len(replications) - record.trials
    folds = max(1, min(_FOLDS, count - 1 + count % 2))
    positions = [np.searchsorted(replications, each) - record.trials for each in labels]

    rows = []
    weights = []
    for fold in range(folds):
        ratios = []
        for cell, position in zip(rivals, positions):
            ahead = (position - fold) % folds
            chooses = (position < 0) | ((ahead > 0) & (ahead <= folds // 2))
            alone = not chooses.any()  # as a function without randomness is, with its one replication
            ratios.append(_weighted(_risk(table, cell.rows[chooses | alone], record.quantile), cell.weight))
        worst = int(np.argmax([ratio.assured for ratio in ratios]))
        measured = rivals[worst].rows[(positions[worst] >= 0) & (positions[worst] % folds == fold)]
        sign = -1 if ratios[worst].value < 0 else 1
        rows.append(measured)
        weights.append(np.full(len(measured), sign * rivals[worst].weight))
    return np.concatenate(rows), np.concatenate(weights)


def _measured(table: Table, record: Record, choices: Sequence[Choice]) -> Table:
    """The rows that measure the worst case at each point, with their losses weighted."""
    rows = np.concatenate([choice.rows for choice in choices])
    weights = np.concatenate([choice.weights for choice in choices])
    measured = {name: column[rows] for name, column in table.items() if name not in (*record.over, _CHOOSES)}
    unbounded = np.isinf(weights)
    finite = np.where(unbounded, 0, weights)
    for name in {*PARTS, "se"} & measured.keys():
        measured[name] = measured[name] * np.abs(finite)
    measured["loss"] = np.where(unbounded, np.inf, measured["loss"] * finite)
    return measured


def _failed_share(table: Table, cell: Cell) -> float:
    if "failed" in table and "replications" in table:
        return float(table["failed"][cell.rows].sum() / table["replications"][cell.rows].sum())
    return float(np.isnan(np.asarray(table["loss"][cell.rows], float)).mean())


def _profile(table: Table, record: Record, cells: Sequence[Cell]) -> Profile:
    """Under a search it rests on the trials alone, so that all values share their random numbers and compare well."""
    if record.trials and "replication" in table:
        trials = table["replication"] < record.trials
        cells = cells_of({name: table[name][trials] for name in (*_keys(record), "loss")}, record)
    places = [cell.point + cell.values for cell in cells]
    with np.errstate(all="ignore"):
        ratio, se = np.abs([cell.ratio for cell in cells]).T / _rate(np.array(places), record)
    return Profile(cells=_columns(_keys(record), places), ratio=ratio.tolist(), se=se.tolist())
