"""From a study to its outcomes."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from simstudy.ladder import Ladder, Point
from simstudy.long_table import Tables
from simstudy.parallel import Progress
from simstudy.runs.outcomes import Outcomes
from simstudy.study.bias import estimated_bias
from simstudy.study.filling import Counts, Filling, divided
from simstudy.study.rounds import fill_in_rounds
from simstudy.study.store import Store
from simstudy.study.study import Study


@dataclass(frozen=True)
class Simulation:
    """A study's outcomes, with the `counts` of replications that they hold and the stored rows that they do not."""

    outcomes: Outcomes
    ladder: Ladder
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
) -> Simulation:
    """Run what the store lacks.

    Args:
        study: What is run.
        store: Holds any replications that are already done, and receives the others.
        progress: Is told how far the work is.
        until_settled: Whether to add replications while only their number keeps the verdict open.
        least: Replications that the outcomes must hold, however few the study needs.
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
    for table in losses.values():
        if all(table["error"]):  # no replication has named its quantities
            table.setdefault("loss", np.full(len(table["error"]), np.nan))
    outcomes = replace(planned(study, list(counts)), losses=losses, curve_rows=curves)
    records = [
        replace(record, estimated_bias=estimated_bias(pair, outcomes, counts))
        for pair, record in zip(study.pairs, outcomes.records)
    ]
    ladder = _ladder_through(study.ladder, list(counts))
    return Simulation(replace(outcomes, records=tuple(records)), ladder, counts, spare_losses, spare_curves)


def planned(study: Study, points: Sequence[Point]) -> Outcomes:
    """The outcomes before any replication: all that is known without simulating."""
    ladder = _ladder_through(study.ladder, points)
    records = tuple(pair.record(tuple(points)) for pair in study.pairs)
    return Outcomes(indices=ladder.names, ladder=ladder, records=records, losses={})


def _ladder_through(ladder: Ladder, points: Sequence[Point]) -> Ladder:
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
