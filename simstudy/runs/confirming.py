"""A folder's stored rows, and the proof that today's code still gives them."""

from pathlib import Path

import numpy as np

from simstudy import long_table
from simstudy.arrays import Array
from simstudy.errors import InputError, require
from simstudy.ladder import Point
from simstudy.long_table import Table, Tables
from simstudy.rates.record import PARTS
from simstudy.runs.plan import Plan
from simstudy.study.filling import Filling, values_of
from simstudy.study.store import Store
from simstudy.study.study import Study
from simstudy.study.work import Unit

_SAME = 1e-7  # relative; another processor may round differently
_STANDARD = ("loss", "estimate", "truth", "se", "low", "high", "p_value")
_UNREPEATABLE = ("seconds",)


def stored_rows(plan: Plan, folder: Path) -> Store:
    """The folder's rows, under the names that the plan gives their pairs."""
    store = Store(plan.study.ladder.names, folder)
    store.adopt_names([pair.names for pair in plan.study.pairs], plan.manifest.promoted)
    return store


def confirmed_store(plan: Plan, folder: Path) -> Store:
    """`stored_rows`, once some of them have been recomputed and found equal."""
    study = plan.study
    store = stored_rows(plan, folder)
    stored = store.losses.tables
    for table in stored.values():
        by_sums = "sampling" in table and "sums" in table["sampling"]
        problem = "drew sums, which other estimators cannot share. Run it with sampling=paths to add them later."
        require(not (by_sums and study.estimators), str(folder), problem)

    fresh = Store(store.indices)
    with Filling(study, fresh) as filling:
        filling.run(_spot_checks(study, stored))
    for names, table in fresh.losses.tables.items():
        _require_equal(table, stored[names], study)
    return store


def _spot_checks(study: Study, stored: Tables) -> dict[Unit, Array]:
    """Each pair's first stored replication at every point, and its last at the coarser half of them."""
    groups = study.drawn_together(study.ladder.points)
    checks = {}
    for names, table in stored.items():
        rows_at = long_table.grouped(table, study.ladder.names)
        for rank, points in enumerate(groups):
            if rows := rows_at.get(values_of(points[-1])):
                ends = [0, -1] if rank <= len(groups) // 2 else [0]
                checks[Unit.of_pair(names, points)] = np.unique(table["replication"][rows][ends])
    return checks


def _require_equal(fresh: Table, stored: Table, study: Study) -> None:
    indices = study.ladder.names
    stored_at = long_table.grouped(stored, indices)
    for values, rows in long_table.grouped(fresh, indices).items():
        now = long_table.take(fresh, rows)
        then = long_table.take(stored, stored_at[values])
        then = long_table.take(then, np.isin(then["replication"], now["replication"]))
        for name in _compared(then):
            again = now.get(name, np.full(len(then[name]), np.nan))
            same = np.isclose(again, then[name], rtol=_SAME, atol=_rounding(then, name), equal_nan=True)
            if same.all():
                continue
            row = int(np.argmin(same))
            culprit = "your code" if study.runs_user_code else "simstudy or one of its libraries"
            raise InputError(
                f"Replication {now['replication'][row]} at {Point(tuple(zip(indices, values)))} now gives "
                f"{name} = {again[row]:.8g}, not the stored {then[name][row]:.8g}: {culprit} has changed, or draws "
                "random numbers from outside `rng`. Restore the code, or start a new run."
            )


def _compared(rows: Table) -> list[str]:
    """The quantities with a standard meaning, or else all. Beside the first, a user may also return a timing."""
    if "sampling" in rows and any(rows["sampling"]):
        return ["loss"]  # a curve's parts may be mere rounding
    quantities = [name for name, column in rows.items() if column.dtype == float and name not in _UNREPEATABLE]
    standard = [name for name in quantities if name.partition("[")[0] in _STANDARD and np.isfinite(rows[name]).any()]
    return standard or quantities


def _rounding(rows: Table, name: str) -> float:
    """A squared error that happens to be tiny has lost digits, so it is compared on the scale of its parts."""
    if name != "loss" or "sampling" not in rows:
        return 0.0
    scales = [np.nanmax(rows[part], initial=0) for part in PARTS if part in rows]
    return _SAME * max(scales, default=0)
