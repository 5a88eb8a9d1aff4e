"""From a study to its outcomes."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from simstudy import long_table
from simstudy.errors import say
from simstudy.ladder import Point
from simstudy.outcomes import Outcomes
from simstudy.parallel import Progress, modules
from simstudy.study import effort
from simstudy.study.bias import estimated_bias
from simstudy.study.run import Run
from simstudy.study.scoring import LONGEST
from simstudy.study.store import Store, by_coordinates
from simstudy.study.study import Study


def simulate(
    study: Study,
    store: Store | None = None,
    progress: Progress | None = None,
    *,
    until_settled: bool = False,
    least: Mapping[Point, int] | None = None,
) -> Outcomes:
    """Run what the store lacks.

    Args:
        study: What is run.
        store: Holds any replications that are already done, and receives the others.
        progress: Is told how far the work is.
        until_settled: Whether to add replications while only their number keeps the verdict open.
        least: Replications that the outcomes must hold, however few the study needs.
    """
    started = time.monotonic()
    if not study.time:  # whatever can fail in the records does so before any replication has run
        planned(study, study.ladder.points)
    with modules.importable(study.modules), Run(study, store, progress) as run:
        counts = effort.spend(run, until_settled, started)
        if least:
            counts = {point: max(count, least.get(point, 0)) for point, count in counts.items()}
            run.fill(counts)
        kept = by_coordinates(run.with_parameters(counts))

        losses = run.store.losses.tables(kept)
        losses = {pair.names: losses[pair.names] for pair in study.pairs}  # in the study's order, whatever came first
        for table in losses.values():
            if "error" in table and all(table["error"]):  # no replication has named its quantities
                table.setdefault("loss", np.full(long_table.size(table), np.nan))
        outcomes = replace(planned(study, list(counts)), losses=losses, curve_rows=run.store.curves.tables(kept))
        records = [
            replace(record, estimated_bias=estimated_bias(pair, outcomes, counts))
            for pair, record in zip(study.pairs, outcomes.records)
        ]
    _mention_long_estimates(study, outcomes)
    return replace(outcomes, records=tuple(records))


def planned(study: Study, points: Sequence[Point]) -> Outcomes:
    """The outcomes before any replication, at the study's points and any that a budget of time has added."""
    ladder = study.ladder
    added = [point[ladder.axes[0].name] for point in points[len(ladder.points) :]]
    for value in added:
        ladder = ladder.extended(value)
    records = study.records(tuple(points))
    if added:
        records = [replace(record, added_from=added[0]) for record in records]
    return Outcomes(
        indices=ladder.names, parameters=study.parameters.names, ladder=ladder, records=tuple(records), losses={}
    )


def _mention_long_estimates(study: Study, outcomes: Outcomes) -> None:
    for pair in study.pairs:
        errors = outcomes.curve_rows.get(pair.names, {}).get("curve", ())
        if not pair.of_curves and (longest := max(map(len, errors), default=0)) > LONGEST:
            say(
                f"An estimate of {pair.names.estimator or pair.names.model} has {longest:,} entries, and above "
                f"{LONGEST} they get no measures of their own. Its loss, squared bias and variance are kept."
            )
