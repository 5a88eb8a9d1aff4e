"""A folder's stored rows, and the proof that today's code still gives them."""

import time
from pathlib import Path

import numpy as np

from simstudy import long_table
from simstudy.arrays import Array
from simstudy.errors import InputError, capitalised, require
from simstudy.ladder import Point
from simstudy.runs.plan import Plan
from simstudy.runs.stored_rows import FolderStore
from simstudy.study.cell import Cell, Key
from simstudy.study.comparing import difference
from simstudy.study.run import Run
from simstudy.study.store import Store
from simstudy.study.study import Study

_FEW = 3  # replications of each cell that are always recomputed
_SECONDS = 1.0  # for which further replications of a user's code are


def stored_rows(plan: Plan, folder: Path) -> FolderStore:
    """The folder's rows, under the names that the plan gives their pairs."""
    store = FolderStore(plan.study.keys, folder)
    store.adopt_names([pair.names for pair in plan.study.pairs], plan.manifest.promoted)
    return store


def confirmed_store(plan: Plan, folder: Path) -> FolderStore:
    """`stored_rows`, once some replications of every cell have been recomputed and found equal."""
    study = plan.study
    store = stored_rows(plan, folder)
    for names in store.losses.names:
        by_sums = any("sums" in piece.get("sampling", ()) for piece in store.losses.pieces(names))
        problem = "drew sums, which other estimators cannot share. Run it with sampling=paths to add them later."
        require(not (by_sums and study.estimators), str(folder), problem)

    stored = _stored_cells(study, store)
    with Run(study) as run:
        run.replicate({cell: numbers[:_FEW] for cell, numbers in stored.items()})
        _require_equal(study, run.store, store, list(stored))
        if study.runs_user_code:
            rest = {cell: numbers[_FEW:] for cell, numbers in stored.items() if len(numbers) > _FEW}
            run.replicate(rest, deadline=time.monotonic() + _SECONDS)
            _require_equal(study, run.store, store, list(stored))
    return store


def stored_points(study: Study, store: Store) -> list[Point]:
    """The points of the study's ladder that have rows, with the values of the parameters there."""
    count = len(study.ladder.names)
    ladder = {point.coordinates: point for point in study.ladder.points}
    places = dict.fromkeys(place for names in store.losses.names for place in store.losses.places(names))
    return [
        Point(point.indices, point.axes, tuple(zip(study.parameters.names, place[count:])))
        for place in sorted(places)
        if (point := ladder.get(place[:count]))
    ]


def _stored_cells(study: Study, store: Store) -> dict[Cell, Array]:
    """The cells that have rows, with the replications that each has."""
    cells = {}
    for points in study.drawn_together(stored_points(study, store)):
        alike: dict[tuple[str, bytes], list[str]] = {}
        for pair in study.pairs:
            numbers = np.unique(store.losses.replications(pair.names, points[-1].coordinates))
            alike.setdefault((pair.names.model, numbers.tobytes()), []).append(pair.names.estimator)
        for (model, numbers_bytes), estimators in alike.items():
            if numbers_bytes:
                cells[study.cell(Key(model, points, tuple(estimators)))] = np.frombuffer(numbers_bytes, np.int64)
    return cells


def _require_equal(study: Study, fresh: Store, stored: Store, cells: list[Cell]) -> None:
    for point in dict.fromkeys(point for cell in cells for point in cell.key.points):
        for names in fresh.losses.names:
            now = fresh.losses.at(names, point.coordinates)
            then = stored.losses.at(names, point.coordinates)
            if not (now and then):
                continue
            now = long_table.take(now, np.isin(now["replication"], then["replication"]))
            then = long_table.take(then, np.isin(then["replication"], now["replication"]))
            if found := difference(now, then, names, point):
                culprit = "your code or its data" if study.runs_user_code else "simstudy or one of its libraries"
                raise InputError(
                    f"{capitalised(found.place)} now gives {found.first}, and the folder has {found.second}: {culprit} "
                    "has changed, or draws random numbers from outside `rng`. Restore it, or start a new run."
                )
