"""How many replications a run makes: a fixed count, enough for a precision or for a verdict, or a budget of time."""

import math
from collections.abc import Callable

import numpy as np

from simstudy.arrays import Array
from simstudy.outcomes import evidence
from simstudy.rates.effort import Precision, UntilSettled
from simstudy.rates.record import Record, Table
from simstudy.rates.uniform import at_worst
from simstudy.study.budget import PROBE, Budget
from simstudy.study.pair import Pair
from simstudy.study.run import Run
from simstudy.study.store import Counts

_OVERHEAD = 20_000  # a replication's fixed cost, in observations

Policy = Callable[[Pair, Table, Record], Array | int | None]  # the total wanted at each point, or at all


def spend(run: Run, until_settled: bool, started: float) -> Counts:
    """Fill the store in rounds, and return the replications that the result is to hold.

    Args:
        run: Does the replications.
        until_settled: Whether to add replications while only their number keeps the verdict open.
        started: The `time.monotonic()` from which a budget of time counts.
    """
    study = run.study
    if study.time:
        return Budget(run, started).spend()
    if probe := _hopeless(run):
        return probe
    if study.precision:
        precise = Precision(study.precision, study.budget)
        costs = {pair: _costs(run, pair) for pair in study.pairs}
        return _while_wanted(run, precise.first, lambda pair, table, record: precise.next(table, record, costs[pair]))
    if until_settled:
        settled = UntilSettled()
        return _while_wanted(run, settled.first, lambda pair, table, record: settled.next(table, record))
    run.fill(study.counts)
    return study.counts


def _hopeless(run: Run) -> Counts | None:
    """If the first dozen replications raise, and so do a few at every other point, those are all that is run."""
    study = run.study
    if not study.runs_user_code:
        return None
    first = study.cells()[0]
    count = study.counts[study.ladder.points[0]]
    if not run.store.losses.names:
        run.replicate({first: np.arange(min(first.batch_end(PROBE - 1), count))})
    if not run.all_raised():
        return None
    each = math.ceil(PROBE / len(study.counts))
    probe = {point: min(count, each) for point, count in study.counts.items()}
    run.fill(probe)
    return probe if run.all_raised() else None


def _costs(run: Run, pair: Pair) -> Array:
    """The cost of a replication at each point. It is counted and not timed, so that a run can be repeated."""
    costs = []
    for point in run.study.ladder.points:
        observations = pair.observations(point)
        costs.append(_OVERHEAD + (point.volume if observations is None else observations))
    return np.array(costs, float)


def _while_wanted(run: Run, first: int, policy: Policy) -> Counts:
    """Each round sees only its own rows, so that a resumed run decides as the first did."""
    study = run.study
    points = study.ladder.points
    counts = study.counts if study.replications else dict.fromkeys(points, first)
    while True:
        run.fill(counts)
        tables = run.tables(counts)
        wanted = np.array(list(counts.values()))
        for pair, record in zip(study.pairs, study.records(points)):
            own = policy(pair, *at_worst(evidence(tables[pair.names], study.keys), record))
            if own is not None:
                wanted = np.maximum(wanted, own)
        if wanted.sum() == sum(counts.values()):
            return counts
        if study.is_nested:
            wanted[:] = wanted.max()
        counts = dict(zip(points, wanted.tolist()))
