"""The unit of work: some replications of one size, or of all sizes when they are nested."""

import pickle
import time
import traceback
import uuid
from collections.abc import Callable, Sequence
from typing import Any

import cloudpickle
import numpy as np

from simstudy.engine.store import COLUMNS, Table
from simstudy.study.base import Outcome, Study

Sizes = tuple[int, ...]
_built: dict[str, Study] = {}  # in a worker process: the study that it is working on


class Portable:
    """A study that can go to another process, which builds its own copy once from the recipe."""

    def __init__(self, study: Study, recipe: Callable[[], Study]) -> None:
        self._study: Study | None = study
        self._recipe: Any = recipe
        self._token = uuid.uuid4().hex

    def __getstate__(self) -> dict[str, Any]:
        if not isinstance(self._recipe, bytes):
            self._recipe = cloudpickle.dumps(self._recipe)
        return vars(self) | {"_study": None}

    def travels(self) -> bool:
        """Whether it can be pickled: a function may hold on to an open file or a lock."""
        try:
            return bool(self.__getstate__())
        except (TypeError, pickle.PicklingError):
            return False

    @property
    def study(self) -> Study:
        if self._study:
            return self._study
        if (study := _built.get(self._token)) is None:
            _built.clear()
            study = _built[self._token] = cloudpickle.loads(self._recipe)()
        return study


def replicate(portable: Portable, sizes: Sizes, replications: Sequence[int]) -> tuple[Sizes, Table, float]:
    """The outcomes, and the seconds that one replication took. A replication that raises is recorded."""
    study, rows = portable.study, []
    for n in sizes:
        study.prepare(n)
    start = time.perf_counter()
    with np.errstate(all="ignore"):
        for replication in replications:
            for n, outcome in zip(sizes, study.outcomes(sizes, int(replication))):
                try:
                    rows.append((n, replication, *outcome(), None))
                except MemoryError:
                    raise
                except (Exception, SystemExit):
                    rows.append((n, replication, *Outcome(), traceback.format_exc(limit=-8)[-4000:]))
    table = {name: np.array(values, kind) for (name, kind), values in zip(COLUMNS.items(), zip(*rows))}
    return sizes, table, (time.perf_counter() - start) / len(replications)
