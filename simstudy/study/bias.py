"""The bias part of a loss, where no formula gives it."""

import math

import numpy as np

from simstudy import long_table
from simstudy.arrays import Array
from simstudy.outcomes import Outcomes
from simstudy.rates.record import EstimatedBias
from simstudy.study.pair import Pair
from simstudy.study.scoring import CURVE
from simstudy.study.store import Counts
from simstudy.summaries.estimated_curves import Curves

_KEPT_PRECISION = 1e-4  # relative, of a loss that is computed again from an error kept in single precision
_MANY = 20  # replications, beside which three more calls of an estimator at each size cost little


def estimated_bias(pair: Pair, outcomes: Outcomes, counts: Counts) -> EstimatedBias | None:
    """The bias part: exact for a linear estimator on a fixed design, and otherwise from the replications.

    For a squared loss it is the integrated squared bias. For a loss of power 1 it is the root mean square bias,
    which that loss cannot fall below.
    """
    axes = pair.study.given_ladder.axes
    if pair.split_power is None or pair.loss.quantile or len(axes) > 1 or outcomes.parameters:
        return None
    (axis,) = axes
    points = sorted(counts)
    if pair.of_curves and min(counts.values()) >= _MANY:
        from simstudy.study.extra_samples import linear_bias  # it brings in the compiled loops

        if biases := linear_bias(pair, points):  # type: ignore[arg-type]
            return EstimatedBias([point[axis.name] for point in points], biases, [0.0] * len(points))

    curves = _of_arrays(pair, outcomes) or _of_numbers(pair, outcomes)
    if not curves:
        return None
    curves.sort(key=lambda each: axis.size(each.point[axis.name]))
    sizes = [each.point[axis.name] for each in curves]
    square, se = np.array([each.integrated_squared_bias for each in curves]).T
    if pair.split_power == 2:
        return EstimatedBias(sizes, square.tolist(), se.tolist())

    volume = np.array([each.weights.sum() for each in curves])
    root = np.sqrt(np.abs(square) / volume)
    root_se = np.sqrt((np.abs(square) + se) / volume) - root
    return EstimatedBias(sizes, (np.sign(square) * root).tolist(), root_se.tolist())


def _of_arrays(pair: Pair, outcomes: Outcomes) -> list[Curves]:
    """The kept curves, unless the estimator gave a loss of its own, of which their bias says nothing."""
    kept = outcomes.curve_rows.get(pair.names, {})
    table = outcomes.losses[pair.names]
    rows_at = long_table.grouped(table, outcomes.indices)
    for values, rows in long_table.grouped(kept, outcomes.indices).items():
        replication = kept["replication"][rows.start]
        loss = table["loss"][rows_at[values]][replication]
        if np.isfinite(loss) and not pair.of_curves and not _is_loss_of(pair, kept[CURVE][rows.start], loss):
            return []
    return list(outcomes.curves_of(pair.names))


def _is_loss_of(pair: Pair, error: Array, loss: float) -> bool:
    """Whether a replication's loss is the study's own measure of its error, and not one of the estimator's."""
    (measured,) = pair.loss.of_parameters(error[None].astype(float), np.zeros(1))
    return math.isclose(measured, loss, rel_tol=_KEPT_PRECISION)


def _of_numbers(pair: Pair, outcomes: Outcomes) -> list[Curves]:
    """The same for an estimate that is one number: its errors, as curves of one point."""
    table = outcomes.losses[pair.names]
    if not {"estimate", "truth", "loss"} <= table.keys():
        return []
    errors = table["estimate"] - table["truth"]
    if not np.allclose(table["loss"], np.abs(errors) ** (pair.split_power or 1), equal_nan=True, atol=0):
        return []
    curves = []
    for values, rows in long_table.grouped(table, outcomes.indices).items():
        point = dict(zip(outcomes.indices, values))
        curves.append(
            Curves(
                *pair.names, point, at=np.ones(1), weights=np.ones(1), truth=np.zeros(1), estimates=errors[rows, None]
            )
        )
    return curves
