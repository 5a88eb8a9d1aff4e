"""The unit of work: some replications of one size, or of all sizes when they are nested."""

import inspect
import pickle
import site
import sysconfig
import time
import traceback
import uuid
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import Any

import cloudpickle
import numpy as np

from simstudy.arrays import Array
from simstudy.storage.store import COLUMNS, Table
from simstudy.study.base import Outcome, Study

Sizes = tuple[int, ...]
_built: dict[str, Study] = {}  # in a worker process: the study that it is working on


def _pickled(recipe: Callable[[], Study], objects: Iterable[Any]) -> bytes:
    """A user's own modules go along whole, as a worker may be unable to import them."""
    modules = {inspect.getmodule(getattr(each, "func", each)) for each in objects} - {None}
    own: list[Any] = [each for each in modules if _is_users(each)]
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(recipe))
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)


def _is_users(module: Any) -> bool:
    file = getattr(module, "__file__", None)
    installed = (sysconfig.get_path("stdlib"), *site.getsitepackages())
    return bool(file) and not str(file).startswith(installed) and not module.__name__.startswith("simstudy.")


class Portable:
    """A study that can go to another process, which builds its own copy once from the recipe."""

    def __init__(self, study: Study, recipe: Callable[[], Study], objects: Iterable[Any] = ()) -> None:
        self._study: Study | None = study
        self._recipe = cache(partial(_pickled, recipe, objects))
        self._token = uuid.uuid4().hex

    def __getstate__(self) -> dict[str, Any]:
        return {"_study": None, "_recipe": partial(bytes, self._recipe()), "_token": self._token}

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
            study = _built[self._token] = cloudpickle.loads(self._recipe())()
        return study


def replicate(portable: Portable, sizes: Sizes, replications: Sequence[int] | Array) -> tuple[Sizes, Table, float]:
    """The outcomes, and the seconds that one replication took. A replication that raises is recorded."""
    study = portable.study
    rows: list[tuple] = []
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
