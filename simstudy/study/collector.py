"""One estimator's replications within a chunk, gathered as they come and scored together at the end."""

import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from time import perf_counter
from typing import Any
from weakref import WeakSet

import numpy as np
from numpy.random import Generator

from simstudy import long_table
from simstudy.arrays import Array
from simstudy.errors import InputError
from simstudy.long_table import Table
from simstudy.parallel import warned
from simstudy.parallel.work import machine_failure
from simstudy.streams import Streams
from simstudy.study import quantities
from simstudy.study.pair import Pair
from simstudy.study.quantities import ALONE, Layout, Returned
from simstudy.study.scoring import CURVE
from simstudy.study.store import Block
from simstudy.study.trial import Trial

FAILURES = (Exception, SystemExit)  # what a replication may raise, and only fail

_TRACEBACK_FRAMES = 8
_TEXT_CHARACTERS = 4000
_WARNING_CHARACTERS = 300
_KEPT_VALUES = 2**19  # of the curves at one point of the ladder
_KEPT_CURVES = 5000

_have_run: WeakSet[Pair] = WeakSet()  # the pairs whose estimator has been called in this process


class WrongShape(InputError):
    """A function does not return what its form promises. That is no failure of one replication, and ends the run."""


class Collector:
    """Applies one trial to samples, and turns what it gave into blocks of the long table.

    Attributes:
        heard: The warnings that this thread has issued since the list was last emptied.
    """

    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self._name = trial.pair.names.estimator
        self.heard = warned.heard()
        self._rows: dict[Layout, list[Any]] = defaultdict(list)  # flat: a number, seconds and values, row after row
        self._batches: dict[Layout, list[tuple[Array, Array, tuple]]] = defaultdict(list)
        self._tracebacks: dict[int, str] = {}
        self._warnings: dict[int, str] = {}

    def replicate(self, data: Any, truth: Any, streams: Streams) -> None:
        """Estimate from one sample, and take down the quantities, the failure or the warning."""
        trial = self.trial
        if streams.seed_globals and trial.is_timed:
            streams.restart_globals(self._name)
        try:
            start = perf_counter()
            estimate = trial.estimate(data, streams)
            seconds = perf_counter() - start
            layout, values = trial.read(estimate, truth)
        except FAILURES as error:
            self.fail([streams.current], error)
        else:
            self._rows[layout] += streams.current, seconds, *values
        if self.heard:
            self.warn([streams.current], self.heard[0])
            self.heard.clear()

    def numbers_of(self, draw: Callable[[Generator], Any], streams: Streams) -> Iterator[Any]:
        """Run a model that has no estimator, and take down each float that it returns, which needs nothing more.

        Anything else that it returns is yielded, while `streams` still stand at that replication.
        """
        rows = self._rows[ALONE]
        heard = self.heard
        for rng in streams:
            try:
                returned = draw(rng)
            except FAILURES as error:
                self.fail([streams.current], error)
                heard.clear()
                continue
            if isinstance(returned, float) and not heard:
                rows += streams.current, 0.0, returned
            else:
                yield returned

    def add(self, replications: Array, returned: Returned, seconds: float) -> None:
        """Take the quantities of several replications, each of which took `seconds`."""
        layout, values = returned
        self._batches[layout].append((replications, np.full(len(replications), seconds), values))

    def fail(self, replications: Sequence[int], error: BaseException) -> None:
        """Take down the error that is being handled, unless it is no fault of these replications."""
        if isinstance(error, WrongShape) or machine_failure(error):
            raise error
        text = "".join(traceback.format_exception(error, limit=-_TRACEBACK_FRAMES))[-_TEXT_CHARACTERS:]
        self._tracebacks.update(dict.fromkeys(replications, _storable(text)))

    def warn(self, replications: Sequence[int], text: str) -> None:
        """Take down a warning, for those of the replications that have none yet."""
        for replication in replications:
            self._warnings.setdefault(replication, _storable(text[:_WARNING_CHARACTERS]))

    def blocks(self) -> list[Block]:
        """All that was taken down, scored."""
        for layout, rows in self._rows.items():
            if not rows:
                continue
            width = 2 + len(layout)
            arrays = tuple(np.array(rows[place::width], float) for place in range(2, width))
            self._batches[layout].append((np.array(rows[::width]), self._without_warm_up(rows[1::width]), arrays))

        tables: list[Table] = []
        with np.errstate(all="ignore"):
            for layout, batches in self._batches.items():
                replications, seconds, values = zip(*batches)
                columns = [_joined(column) for column in zip(*values)]
                tables += self._scored(_joined(replications), _joined(seconds), layout, columns)
        if failed := self._tracebacks:
            tables.append({"replication": np.array(list(failed)), "error": _objects(failed.values())})
        return [self.block(table) for table in tables]

    def _without_warm_up(self, seconds: Sequence[float]) -> Array:
        """An estimator's first call in a process may compile or import, so it is charged no more than its second."""
        times = np.array(seconds)
        if self.trial.pair not in _have_run:
            _have_run.add(self.trial.pair)
            times[0] = times[:2].min()
        return times

    def _scored(self, replications: Array, seconds: Array, layout: Layout, columns: list[Array]) -> Iterator[Table]:
        """Replications that cannot be scored together are halved, until those at fault stand alone."""
        try:
            table = self.trial.score(quantities.stacked(layout, columns), len(replications))
        except FAILURES as error:
            if len(replications) == 1:
                self.fail(replications.tolist(), error)
                return
        else:
            if self.trial.is_timed:
                table.setdefault("seconds", seconds)
            yield {"replication": replications} | table
            return
        middle = len(replications) // 2
        for half in (slice(middle), slice(middle, None)):
            yield from self._scored(replications[half], seconds[half], layout, [column[half] for column in columns])

    def block(self, table: Table) -> Block:
        """Scored replications, with their warnings and with their curves set apart."""
        replications = table["replication"]
        if self._warnings:
            table["warning"] = _objects(map(self._warnings.get, replications.tolist()))
        curves = self._kept_curves(replications, table.pop(CURVE)) if CURVE in table else None
        return Block(self.trial.pair.names, self.trial.point, table, curves)

    def _kept_curves(self, replications: Array, errors: Array) -> Table | None:
        """Curves are kept of the first replications only, so that they never outgrow the rest of a run."""
        kept = replications < min(_KEPT_CURVES, _KEPT_VALUES // errors.shape[1])
        if not kept.any():
            return None
        curves = {"replication": replications[kept], CURVE: _objects(errors[kept].astype(np.float32))}
        for name, values in self.trial.true_curve().items():
            curves[name] = np.full(long_table.size(curves), None)
            curves[name][0] = values.ravel()  # one row of each block is enough to say where its curves lie
        return curves


def _joined(arrays: Sequence[Array]) -> Array:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _objects(values: Any) -> Array:
    return np.fromiter(values, object)


def _storable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
