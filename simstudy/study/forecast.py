"""What a study will cost and what it could detect, from a short pilot."""

import math
import time
from dataclasses import dataclass, replace

import numpy as np

from simstudy import long_table
from simstudy.ladder import Point
from simstudy.long_table import Tables
from simstudy.outcomes import evidence
from simstudy.parallel import machine
from simstudy.rates.effort import detectable
from simstudy.study.memory import measured_memory
from simstudy.study.run import Run
from simstudy.study.store import Counts
from simstudy.study.study import Study

_PILOT_SECONDS = 3.0
_PILOT_REPLICATIONS = 100


@dataclass(frozen=True)
class Step:
    """One point of the ladder. `seconds` is that of one replication; beyond the pilot's reach it is extrapolated."""

    point: dict[str, int | float]
    replications: int
    seconds: float
    measured: bool


@dataclass(frozen=True, kw_only=True)
class Forecast:
    """A study before it is run.

    Attributes:
        label: The study's.
        steps: Its ladder.
        core_seconds: The work, on one core.
        workers: How many cores it would use.
        seconds: The time that it would take on those.
        memory: Its bytes at the peak.
        detectable: For each pair, the shortfall in the exponent that it could detect; None if it could detect none.
        failed: The share of the pilot's replications that raised.
        open_ended: Whether `precision` or `time` will change the effort.
    """

    label: str
    steps: list[Step]
    core_seconds: float
    workers: int
    seconds: float
    memory: int
    detectable: dict[str, float | None]
    failed: float
    open_ended: bool


def forecast(study: Study) -> Forecast:
    """Time a pilot. It runs on one core and a seed of its own, so it says nothing of the verdict to come."""
    pilot = replace(study, seed=(study.seed + 2**62) % 2**63, jobs=1, backend=None, scheduler=None)
    with Run(pilot) as run:
        reached = _climb(run)
        pace = _extrapolated(run.pace(), reached, study)

    steps = [Step(dict(point), count, pace[point], point in reached) for point, count in study.counts.items()]
    core_seconds = sum(step.replications * step.seconds for step in steps)
    workers = study.placement.limit or machine.cores()
    memory = measured_memory(pilot, list(reached))
    tables = run.store.losses.tables()
    raised = sum(np.count_nonzero(table.get("error", ())) for table in tables.values())
    return Forecast(
        label=study.label,
        steps=steps,
        core_seconds=core_seconds,
        workers=workers,
        seconds=study.time or core_seconds / workers,
        memory=memory.shared + workers * memory.each,
        detectable=_detectable(study, tables),
        failed=raised / sum(map(long_table.size, tables.values())),
        open_ended=bool(study.time or study.precision),
    )


def _climb(run: Run) -> Counts:
    """Two replications at each point while time lasts, and then more of those that are cheap."""
    study = run.study
    points = sorted(study.counts, key=lambda point: point.volume)
    rungs = study.drawn_together(points)
    reached = dict.fromkeys(rungs[0], 2)
    run.fill(reached)  # it pays for compiling, so the clock starts after it
    started = time.monotonic()
    for rung in rungs[1:]:
        if time.monotonic() - started > _PILOT_SECONDS / 4 and len(reached) > 2:
            break
        reached |= dict.fromkeys(rung, 2)
        run.fill(reached)

    pace = run.pace()
    each = _PILOT_SECONDS / 2 / len(reached)
    affordable = {point: each / (pace[point] or pace[points[-1]] or 1e-9) for point in reached}
    reached = {point: int(np.clip(count, 3, _PILOT_REPLICATIONS)) for point, count in affordable.items()}
    run.fill(reached, deadline=started + 2 * _PILOT_SECONDS)
    return reached


def _extrapolated(pace: dict[Point, float], reached: Counts, study: Study) -> dict[Point, float]:
    """Beyond the pilot, the cost goes on as the power of the size that it had over the last three points."""
    last = list(reached)[-3:]
    if len(reached) == len(study.counts):
        return pace
    logs = [math.log(point.volume) for point in last]
    power = max(np.polyfit(logs, np.log([pace[point] for point in last]), 1)[0], 0) if np.ptp(logs) else 1
    for point in study.counts.keys() - reached.keys():
        pace[point] = pace[last[-1]] * math.exp(power * (math.log(point.volume) - logs[-1]))
    return pace


def _detectable(study: Study, tables: Tables) -> dict[str, float | None]:
    """The shortfall that each pair could detect. On a grid or over parameters it depends on where it lies."""
    if len(study.ladder.axes) > 1 or study.over:
        return {}
    counts = {point[study.ladder.axes[0].name]: count for point, count in study.counts.items()}
    found: dict[str, float | None] = {}
    for pair in study.pairs:
        table = evidence(tables[pair.names], study.keys)
        if np.isfinite(table["loss"]).any():
            record = pair.record(study.ladder.points)
            shortfall = detectable(table, record, counts)
            found[record.label] = shortfall if math.isfinite(shortfall) else None
    return found
