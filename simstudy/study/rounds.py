"""How far a run goes: a fixed count, a precision, a budget of time, or until its verdict is settled.

Each way fills the store in rounds, and returns the replications that the result is to hold.
"""

import math
from collections.abc import Callable

import numpy as np

from simstudy.arrays import Array
from simstudy.long_table import Table
from simstudy.rates.effort import Precision, UntilSettled
from simstudy.rates.record import Record
from simstudy.runs.outcomes import evidence
from simstudy.study.budget import Budget
from simstudy.study.filling import PROBE, Counts, Filling, divided
from simstudy.study.pair import Pair

_OVERHEAD = 20_000  # a replication's fixed cost, in observations

NextCounts = Callable[[Pair, Table, Record], Array | int | None]  # the total wanted at each point, or at all


def fill_in_rounds(filling: Filling, until_settled: bool, started: float) -> Counts:
    """`started` is the `time.monotonic()` from which a budget of time counts."""
    study = filling.study
    if study.time:
        return Budget(filling, started).spend()
    if probe := _hopeless(filling):
        return probe
    if study.precision:
        policy = Precision(study.precision, study.budget)
        return _while_wanted(
            filling, policy.first, lambda pair, table, record: policy.next(table, record, _costs(pair))
        )
    if until_settled:
        settled = UntilSettled()
        return _while_wanted(filling, settled.first, lambda pair, table, record: settled.next(table, record))
    filling.fill(study.counts)
    return study.counts


def _hopeless(filling: Filling) -> Counts | None:
    """Try a few replications at every point. If all raise, as after a typo, those are all that is run."""
    study = filling.study
    if not study.runs_user_code:
        return None
    each = math.ceil(PROBE / len(study.counts))
    probe = {point: min(count, each) for point, count in study.counts.items()}
    step = 1 if study.nested else math.ceil(len(probe) / PROBE)
    few = dict(list(probe.items())[::step])  # on a large grid, these usually settle it
    for counts in (few, probe):
        filling.fill(counts)
        if not filling.all_raised():
            return None
    return probe


def _costs(pair: Pair) -> Array:
    """Of a replication at each point. They are counted and not timed, so that a run can be repeated."""
    costs = []
    for point in pair.study.ladder.points:
        observations = pair.observations(point)
        if observations is None:
            costs.append(_OVERHEAD + point.volume)
        else:
            costs.append(_OVERHEAD + observations)
    return np.array(costs, float)


def _while_wanted(filling: Filling, first: int, next_counts: NextCounts) -> Counts:
    """Each round sees only its own rows, so that a resumed run decides as the first did."""
    study = filling.study
    points = study.ladder.points
    records = {pair: pair.record(points) for pair in study.pairs}
    counts = study.counts if study.replications else dict.fromkeys(points, first)
    while True:
        filling.fill(counts)
        tables, _ = divided(filling.store.losses.tables, filling.store.indices, counts)
        wanted = np.array(list(counts.values()))
        for pair, record in records.items():
            own = next_counts(pair, evidence(tables[pair.names], filling.store.indices), record)
            if own is not None:
                wanted = np.maximum(wanted, own)
        if wanted.sum() == sum(counts.values()):
            return counts
        if study.nested:
            wanted[:] = wanted.max()
        counts = dict(zip(points, wanted.tolist()))
