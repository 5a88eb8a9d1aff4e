"""A folder's stored rows, and the proof that today's code still gives them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from simstudy.errors import InputError, require
from simstudy.jobs import designs
from simstudy.jobs.filling import Filling, by_point, values_of
from simstudy.jobs.plan import Plan
from simstudy.ladder import Point
from simstudy.storage import long_table
from simstudy.storage.long_table import Names, Table
from simstudy.storage.manifest import Manifest
from simstudy.storage.store import Store
from simstudy.study.study import Study
from simstudy.study.work import Unit

_SAME = 1e-7  # relative; another processor may round differently
_UNREPEATABLE = ("seconds",)


def stored_rows(plan: Plan, folder: Path) -> Store:
    """The folder's rows, under the names that the plan gives their pairs."""
    store = Store(plan.study.ladder.names, folder)
    current = [pair.names for pair in plan.study.pairs]
    renames = {names: _renamed(names, current, plan.manifest) for names in store.losses.tables if names not in current}
    if renames:
        store.losses.rename(renames)
        store.curves.rename(renames)
    return store


def _renamed(names: Names, current: Sequence[Names], manifest: Manifest) -> Names:
    """A single model or estimator gets another name when it becomes an entry, and had none in format 1."""
    model, estimator = (
        name if name in known else manifest.promoted.get(part, known[0])
        for part, name, known in zip(designs.PARTS, names, zip(*current))
    )
    return model, estimator


def confirmed_store(plan: Plan, folder: Path) -> Store:
    """Recompute stored replications: the first at every point, and the last at the coarser half of them."""
    study = plan.study
    store = stored_rows(plan, folder)
    stored = store.losses.tables
    for table in stored.values():
        by_sums = "sampling" in table and "sums" in table["sampling"]
        problem = "drew sums, which other estimators cannot share. Run it with sampling=paths to add them later."
        require(not (by_sums and study.estimators), str(folder), problem)

    trials: dict[Unit, np.ndarray] = {}
    points = study.ladder.points
    for names, table in stored.items():
        rows = by_point(table, store.indices)
        for rank, point in enumerate(points[-1:] if study.nested else points):
            if values_of(point) in rows:
                replications = table["replication"][rows[values_of(point)]]
                chosen = replications[[0, -1]] if rank <= len(points) // 2 else replications[:1]
                trials[Unit(names[0], points if study.nested else (point,), names[1:])] = np.unique(chosen)

    fresh = Store(store.indices)
    with Filling(study, fresh) as filling:
        filling.run(trials)
    for names, table in fresh.losses.tables.items():
        _require_equal(table, stored[names], study)
    return store


def _require_equal(fresh: Table, stored: Table, study: Study) -> None:
    indices = study.ladder.names
    stored_at = by_point(stored, indices)
    for values, rows in by_point(fresh, indices).items():
        now = long_table.take(fresh, rows)
        then = long_table.take(stored, stored_at[values])
        then = long_table.take(then, np.isin(then["replication"], now["replication"]))
        for name in _compared(then):
            again = now.get(name, np.full(len(then[name]), np.nan))
            same = np.isclose(again, then[name], rtol=_SAME, atol=_rounding(then, name), equal_nan=True)
            if same.all():
                continue
            row = int(np.argmin(same))
            is_users = any(pair.runs_user_code for pair in study.pairs)
            culprit = "your code" if is_users else "simstudy or one of its libraries"
            raise InputError(
                f"Replication {now['replication'][row]} at {Point(tuple(zip(indices, values)))} now gives "
                f"{name} = {again[row]:.8g}, not the stored {then[name][row]:.8g}: {culprit} has changed, or draws "
                "random numbers from outside `rng`. Restore the code, or start a new run."
            )


def _compared(rows: Table) -> list[str]:
    """Of a curve estimator the loss, whose parts may be mere rounding; of any other, every quantity."""
    if "sampling" in rows and any(rows["sampling"]):
        return ["loss"]
    return [name for name, column in rows.items() if column.dtype == float and name not in _UNREPEATABLE]


def _rounding(rows: Table, name: str) -> float:
    """A squared error that happens to be tiny has lost digits, so it is compared on the scale of its parts."""
    scales = [np.nanmax(rows[part], initial=0) for part in ("bias", "stochastic") if part in rows]
    return _SAME * max(scales, default=0) if name == "loss" and "sampling" in rows else 0.0
