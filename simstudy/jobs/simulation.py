"""From a study to its outcomes."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from simstudy.analysis.curves import Curves
from simstudy.analysis.record import EstimatedBias
from simstudy.execution import Progress
from simstudy.jobs.filling import Counts, Filling, by_point, divided
from simstudy.jobs.rounds import fill_in_rounds
from simstudy.ladder import Ladder, Point
from simstudy.storage.long_table import Tables
from simstudy.storage.outcomes import Outcomes
from simstudy.storage.store import Store
from simstudy.study.pair import Pair
from simstudy.study.study import Study

_MANY = 20  # replications, beside which three more calls of an estimator at each size cost little


@dataclass(frozen=True)
class Simulation:
    """A study's outcomes, with the `counts` of replications that they hold and the stored rows that they do not."""

    outcomes: Outcomes
    counts: Counts
    spare_losses: Tables
    spare_curves: Tables


def simulate(
    study: Study,
    store: Store | None = None,
    progress: Progress | None = None,
    *,
    until_settled: bool = False,
    least: Mapping[Point, int] | None = None,
    about: Mapping[str, Any] | None = None,
) -> Simulation:
    """Run what the store lacks.

    Args:
        study: What is run.
        store: Holds any replications that are already done, and receives the others.
        progress: Is told how far the work is.
        until_settled: Whether to add replications while only their number keeps the verdict open.
        least: Replications that the outcomes must hold, however few the study needs.
        about: Further fields of each record, such as its command.
    """
    started = time.monotonic()
    store = store or Store(study.ladder.names)
    if not study.time:  # whatever can fail in the records does so before any replication has run
        planned(study, study.ladder.points)
    with Filling(study, store, progress) as filling:
        counts = fill_in_rounds(filling, until_settled, started)
        if least:
            counts = {point: max(count, least.get(point, 0)) for point, count in counts.items()}
            filling.fill(counts)

    losses, spare_losses = divided(store.losses.tables, store.indices, counts)
    curves, spare_curves = divided(store.curves.tables, store.indices, counts)
    losses = {pair.names: losses[pair.names] for pair in study.pairs}  # in the study's order, whatever came first
    outcomes = replace(planned(study, list(counts), about), losses=losses, curve_rows=curves)
    records = [
        replace(record, estimated_bias=_estimated_bias(pair, outcomes, counts))
        for pair, record in zip(study.pairs, outcomes.records)
    ]
    return Simulation(replace(outcomes, records=tuple(records)), counts, spare_losses, spare_curves)


def planned(study: Study, points: Sequence[Point], about: Mapping[str, Any] | None = None) -> Outcomes:
    """The outcomes before any replication: all that is known without simulating."""
    ladder = ladder_through(study.ladder, points)
    records = tuple(replace(pair.record(tuple(points)), **(about or {})) for pair in study.pairs)
    return Outcomes(indices=ladder.names, ladder=ladder, records=records, losses={})


def ladder_through(ladder: Ladder, points: Sequence[Point]) -> Ladder:
    """The ladder, extended to those of the points that a budget of time has added."""
    for point in points[len(ladder.points) :]:
        ladder = ladder.extended(point[ladder.axes[0].name])
    return ladder


def with_example(study: Study, outcomes: Outcomes) -> Outcomes:
    """With one sample for the report, if the study has a single pair."""
    if len(study.pairs) > 1:
        return outcomes
    example = study.pairs[0].example(study.ladder.points)
    return replace(outcomes, records=(replace(outcomes.records[0], example=example),))


def _estimated_bias(pair: Pair, outcomes: Outcomes, counts: Counts) -> EstimatedBias | None:
    """The bias part of the loss: exact for a linear estimator on a fixed design, or else from the replications.

    For a squared loss it is the integrated squared bias. For a loss of power 1 it is the root mean square bias,
    which that loss cannot fall below.
    """
    axes = pair.study.ladder.axes
    if pair.split_power is None or pair.loss.quantile or len(axes) > 1:
        return None
    points = sorted(counts)
    if min(counts.values()) >= _MANY and (biases := pair.linear_bias(points)):
        return EstimatedBias([point[axes[0].name] for point in points], biases, [0.0] * len(points))

    curves = list(outcomes.curves_of(pair.names)) or _of_numbers(pair, outcomes)
    if not curves:
        return None
    curves.sort(key=lambda each: axes[0].size(each.point[axes[0].name]))
    square, se = np.array([each.integrated_squared_bias for each in curves]).T
    sizes = [each.point[axes[0].name] for each in curves]
    if pair.split_power == 2:
        return EstimatedBias(sizes, square.tolist(), se.tolist())

    volume = np.array([each.weights.sum() for each in curves])
    root = np.sqrt(np.abs(square) / volume)
    root_se = np.sqrt((np.abs(square) + se) / volume) - root
    return EstimatedBias(sizes, (np.sign(square) * root).tolist(), root_se.tolist())


def _of_numbers(pair: Pair, outcomes: Outcomes) -> list[Curves]:
    """The errors of an estimate that is one number, as curves of one point."""
    table = outcomes.losses.get(pair.names, {})
    if not {"estimate", "truth", "loss"} <= table.keys():
        return []
    errors = table["estimate"] - table["truth"]
    if not np.allclose(table["loss"], np.abs(errors) ** (pair.split_power or 1), equal_nan=True, atol=0):
        return []  # the estimator gave a loss of its own
    one = np.ones(1)
    return [
        Curves(*pair.names, dict(zip(outcomes.indices, values)), one, one, 0 * one, errors[rows, None])
        for values, rows in by_point(table, outcomes.indices).items()
    ]
