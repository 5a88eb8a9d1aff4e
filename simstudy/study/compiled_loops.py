"""Replications of a user's numba functions, in compiled loops that do not hold the GIL.

A loop has one generator, writes each replication's stream into its state, and calls the function through a pointer.
So the losses are those of `ss.stream`, and a loop is compiled for a signature and not for each function.
Whatever numba cannot type here is run from Python instead, and so is any stretch in which a replication raises.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from time import perf_counter
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import literal_unroll, types
from numba.extending import overload
from numba.typed import List
from numpy.random import SFC64, Generator

from simstudy import forms
from simstudy.arrays import Array
from simstudy.compiled import strict
from simstudy.forms import Call, Slot
from simstudy.models.base import Sample
from simstudy.streams import ESTIMATOR, Streams, state_of
from simstudy.study.collector import Collector
from simstudy.study.quantities import TRUTH, UNNAMED, Layout
from simstudy.study.trial import Trial

_STRETCH = 4096  # replications in one call of a loop, at most
_KEPT_VALUES = 2**18  # replications times n, at most, whose samples wait for the estimators


def _call(function: Any, arguments: tuple) -> Any:
    return function(*arguments)


def _values(function: Any, arguments: tuple, state: Array, states: Array, out: Array) -> None:
    for row in range(len(states)):
        for word in range(len(state)):
            state[word] = states[row, word]
        _write(function(*arguments), out, row)


def _no_samples(kind: Any) -> Any:
    return List.empty_list(kind)


def _draw(function: Any, arguments: tuple, state: Array, states: Array, samples: Any) -> None:
    for row in range(len(states)):
        for word in range(len(state)):
            state[word] = states[row, word]
        sample = function(*arguments)
        if row < len(samples):  # freeing an old sample for each new one lets the allocator reuse its memory
            samples[row] = sample
        else:
            samples.append(sample)


def _estimates(
    function: Any, arguments: tuple, state: Array, states: Array, samples: Any, keep: bool, out: Array
) -> None:
    for row in range(out.shape[1]):
        for word in range(len(state) if len(states) else 0):
            state[word] = states[row, word]
        data, out[-1, row] = _data_and_truth(samples[row])
        _write(function(*((_copied(data) if keep else data,) + arguments)), out, row)  # noqa: RUF005


def _write(value: Any, out: Array, row: int) -> None:
    """Write a number, or the numbers of a tuple, down one column of `out`."""


@overload(_write)
def _write_typed(value: Any, out: Any, row: Any) -> Any:
    def number(value: Any, out: Any, row: Any) -> None:
        out[0, row] = value

    def numbers(value: Any, out: Any, row: Any) -> None:
        place = 0
        for each in literal_unroll(value):
            out[place, row] = each
            place += 1  # noqa: SIM113, as numba cannot enumerate a mixed tuple

    return numbers if isinstance(value, types.BaseTuple) else number


def _data_and_truth(sample: Any) -> Any:
    """A sample's data, and its truth or else NaN."""


@overload(_data_and_truth, strict=False)
def _data_and_truth_typed(sample: Any) -> Any:
    if _is_sample(sample):
        return lambda sample: (sample[0], float(sample[1]))
    return lambda sample: (sample, np.nan)


def _copied(data: Any) -> Any:
    """A copy of a number, an array or a tuple of those, for an estimator that may write to it."""


@overload(_copied, strict=False)
def _copied_typed(data: Any) -> Any:
    if isinstance(data, types.Array):
        return lambda data: data.copy()
    if isinstance(data, types.BaseAnonymousTuple) and len(data):
        return lambda data: (_copied(data[0]),) + _copied(data[1:])  # noqa: RUF005
    if isinstance(data, types.BaseAnonymousTuple | types.Number | types.Boolean):
        return lambda data: data
    return None


def _is_sample(kind: Any) -> bool:
    return getattr(kind, "instance_class", None) is Sample


@cache
def _compiled(loop: Callable, kinds: tuple, is_lasting: bool) -> Callable:
    """A loop's machine code for arguments of these types. Only `is_lasting` types can be kept on disk."""
    return (strict(loop) if is_lasting else numba.njit(nogil=True)(loop)).compile(kinds)  # type: ignore[attr-defined]


class _Typed(NamedTuple):
    """A user's function, compiled for its arguments."""

    function: Any
    arguments: tuple  # as `Call` holds them, with slots
    signature: Any

    @classmethod
    def of(cls, call: Call, *changing: Any) -> "_Typed":
        """`changing` has the numba type of each slot."""
        arguments = call.arguments.args
        kinds = tuple(changing[each.position] if isinstance(each, Slot) else numba.typeof(each) for each in arguments)
        function: Any = call.function
        function.compile(kinds)
        return cls(function, arguments, next(each for each in function.nopython_signatures if each.args == kinds))

    def filled(self, *changing: Any) -> tuple:
        return forms.filled(self.arguments, changing)

    def loop(self, loop: Callable, *kinds: Any, skip: int = 0) -> Callable:
        """`loop(function, arguments, ...)`, compiled. The loop itself supplies the first `skip` arguments."""
        own = (types.FunctionType(self.signature), types.Tuple(self.signature.args[skip:]))
        # A named tuple's class belongs to the user's program, and would not be the same class in the next one.
        named = [each for each in (self.signature.return_type, *self.signature.args) if hasattr(each, "fields")]
        return _compiled(loop, (*own, *kinds), is_lasting=not named)

    @property
    def layout(self) -> Layout:
        """The quantities that it returns, if they are numbers."""
        returned = self.signature.return_type
        has_names = isinstance(returned, types.BaseNamedTuple)
        entries = returned if has_names else [returned]
        if not all(isinstance(each, types.Integer | types.Float | types.Boolean) for each in entries):
            raise TypeError(f"A loop cannot take {returned}.")
        if _is_sample(returned):
            return UNNAMED, TRUTH
        return tuple(returned.fields) if has_names else (UNNAMED,)


_RNG = numba.typeof(Generator(SFC64(0)))
_STATE = (types.uint64[::1], types.uint64[:, ::1])
_OUT = types.float64[:, ::1]


def without_the_gil(call: Call) -> Callable[..., Any]:
    """A compiled function of `rng`, and perhaps `count`, whose calls can run in several threads at once."""
    with suppress(Exception):
        typed = _Typed.of(call, _RNG, types.int64)
        released = typed.loop(_call)
        return lambda *changing: released(typed.function, typed.filled(*changing))
    return call.filling_slots()


def loop_of(model: Call, trials: Sequence[Trial]) -> "Loop | None":
    """The loop of a compiled model with these estimators; None if they cannot all be in one."""
    if all(trial.function is None or forms.unwrapped(trial.function).is_compiled for trial in trials):
        with suppress(Exception):
            return Loop(_Typed.of(model, _RNG), trials)
    return None


class Loop:
    """A compiled model that returns its loss, or whose samples go to compiled estimators."""

    def __init__(self, model: _Typed, trials: Sequence[Trial]) -> None:
        self._model = model
        self._estimators: list[tuple[_Typed, Layout, Callable]] = []
        if trials[0].function is None:
            self._stretch = _STRETCH
            self._layout = model.layout
            self._values = model.loop(_values, *_STATE, _OUT)
            return

        self._stretch = int(min(max(_KEPT_VALUES / trials[0].point.volume, 1), _STRETCH))
        self._kind = sample = model.signature.return_type
        self._no_samples = _compiled(_no_samples, (types.TypeRef(sample),), not hasattr(sample, "fields"))
        self._draw = model.loop(_draw, *_STATE, types.ListType(sample))
        for trial in trials:
            if trial.is_batched:
                raise TypeError("A batched estimator takes no single sample.")
            slots = {"": Slot(0), "rng": Slot(1)} if trial.is_random else {"": Slot(0)}
            estimator = _Typed.of(Call.of(trial.function, slots), sample[0] if _is_sample(sample) else sample, _RNG)
            if estimator.arguments[0] != Slot(0):
                raise TypeError("The data must come first.")
            layout = estimator.layout + ((TRUTH,) if _is_sample(sample) else ())
            loop = estimator.loop(_estimates, *_STATE, types.ListType(sample), types.boolean, _OUT, skip=1)
            self._estimators.append((estimator, layout, loop))

    def __call__(self, streams: Streams, collectors: list[Collector]) -> Streams:
        """Run the replications of `streams`, and return the streams of those that Python must run instead."""
        if streams.seed_globals:
            return streams
        rng = Generator(SFC64(0))
        states = streams.whole_states()
        is_random = any(collector.trial.is_random for collector in collectors)
        own_states = streams.others(streams.replications, ESTIMATOR).whole_states() if is_random else states[:0]
        samples = self._no_samples(self._kind) if self._estimators else None
        left = [streams.replications[:0]]
        for start in range(0, len(streams), self._stretch):
            stretch = slice(start, start + self._stretch)
            if streams.on_start:
                streams.on_start()
            try:
                found = self._run(rng, states[stretch], own_states[stretch], samples)
            except Exception:
                left.append(streams.replications[stretch])
                continue
            for collector, (layout, out, seconds) in zip(collectors, found):
                collector.add(
                    streams.replications[stretch], (layout, tuple(out[: len(layout)])), seconds / out.shape[1]
                )
        return streams.others(np.concatenate(left))

    def _run(self, rng: Generator, states: Array, own_states: Array, samples: Any) -> list[tuple[Layout, Array, float]]:
        """For each estimator, its quantities with a column per replication, and the seconds that it took."""
        model = self._model
        state = state_of(rng)
        if not self._estimators:
            out = np.empty((len(self._layout), len(states)))
            self._values(model.function, model.filled(rng), state, states, out)
            return [(self._layout, out, 0.0)]

        self._draw(model.function, model.filled(rng), state, states, samples)
        found = []
        for place, (estimator, layout, loop) in enumerate(self._estimators, start=1):
            out = np.empty((len(layout) + (TRUTH not in layout), len(states)))
            keep = place < len(self._estimators)
            start = perf_counter()
            loop(estimator.function, estimator.filled(None, rng)[1:], state, own_states, samples, keep, out)
            found.append((layout, out, perf_counter() - start))
        return found
