"""Replications of a user's numba functions, in compiled loops that do not hold the GIL.

A loop has one generator, writes each replication's stream into its state, and calls the function through a pointer.
So the losses are those of `ss.stream`, and a loop is compiled for a signature and not for each function.
Whatever numba cannot type here is run from Python instead, and so is any stretch in which a replication raises.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from time import perf_counter
from typing import Any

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
from simstudy.streams import ESTIMATOR, STATE_WORDS, Streams, starting_state, state_of
from simstudy.study.collector import Collector
from simstudy.study.quantities import TRUTH, UNNAMED, Layout
from simstudy.study.trial import Trial

_STRETCH = 8192  # replications in one call of a loop, at most
_KEPT_VALUES = 2**17  # replications times n, at most, whose samples wait for the estimators


_starting_state = numba.njit(starting_state)


@strict
def _states(replications: Array, pool: Array, absorbing: Array, emitting: Array) -> Array:
    """`Streams.whole_states`, without the GIL."""
    states = np.zeros((len(replications), STATE_WORDS), np.uint64)
    for row in range(len(replications)):
        for place, word in enumerate(_starting_state(np.uint64(replications[row]), pool, absorbing, emitting)):
            states[row, place] = word
    return states


def _held(function: Any) -> Any:
    """A function's pointer in a list of one. Python passes that to a loop a hundred times faster than the function."""
    held = List()
    held.append(function)
    return held


def _call(held: Any, arguments: tuple) -> Any:
    return held[0](*arguments)


def _values(held: Any, arguments: tuple, state: Array, states: Array, out: Array) -> None:
    function = held[0]
    for row in range(len(states)):
        for word in range(len(state)):
            state[word] = states[row, word]
        _write(function(*arguments), out, row)


def _no_samples(kind: Any) -> Any:
    return List.empty_list(kind)


def _draw(held: Any, arguments: tuple, state: Array, states: Array, samples: Any) -> None:
    function = held[0]
    for row in range(len(states)):
        for word in range(len(state)):
            state[word] = states[row, word]
        sample = function(*arguments)
        if row < len(samples):  # freeing an old sample for each new one lets the allocator reuse its memory
            samples[row] = sample
        else:
            samples.append(sample)


def _estimates(held: Any, arguments: tuple, state: Array, states: Array, samples: Any, keep: bool, out: Array) -> None:
    function = held[0]
    for row in range(out.shape[1]):
        for word in range(len(state)):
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
    """A loop's machine code for arguments of these types. It is kept on disk if they are `is_lasting`."""
    return (strict(loop) if is_lasting else numba.njit(nogil=True)(loop)).compile(kinds)  # type: ignore[attr-defined]


def _is_lasting(*kinds: Any) -> bool:
    """A named tuple's class belongs to the user's program, and would not be the same class in the next one."""
    return not any(isinstance(kind, types.BaseNamedTuple) for kind in kinds)


class _Typed:
    """A user's function, compiled for its arguments. `changing` has the numba type of each of the call's slots."""

    def __init__(self, call: Call, *changing: Any) -> None:
        function: Any = call.function
        self.arguments = call.arguments.args
        kinds = forms.filled(
            [each if isinstance(each, Slot) else numba.typeof(each) for each in self.arguments], changing
        )
        function.compile(kinds)
        self.signature = next(each for each in function.nopython_signatures if each.args == kinds)
        self._pointer = types.FunctionType(self.signature)
        self._is_lasting = _is_lasting(self.signature.return_type, *kinds)
        self._held = _compiled(_held, (self._pointer,), self._is_lasting)(function)

    def loop(self, loop: Callable, *kinds: Any, skip: int = 0) -> Callable:
        """`loop`, as a function of `changing` and its other arguments. It supplies the first `skip` slots itself."""
        own = (types.ListType(self._pointer), types.Tuple(self.signature.args[skip:]))
        compiled = _compiled(loop, (*own, *kinds), self._is_lasting)
        return lambda changing, *rest: compiled(self._held, forms.filled(self.arguments[skip:], changing), *rest)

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
        released = _Typed(call, _RNG, types.int64).loop(_call)
        return lambda *changing: released(changing)
    return call.filling_slots()


def loop_of(model: Call, trials: Sequence[Trial]) -> "Loop | None":
    """The loop of a compiled model with these estimators; None if they cannot all be in one."""
    if all(trial.function is None or forms.unwrapped(trial.function).is_compiled for trial in trials):
        with suppress(Exception):
            return Loop(_Typed(model, _RNG), trials)
    return None


class Loop:
    """A compiled model that returns its loss, or whose samples go to compiled estimators."""

    def __init__(self, model: _Typed, trials: Sequence[Trial]) -> None:
        self._estimators: list[tuple[Layout, Callable]] = []
        if trials[0].function is None:
            self._stretch = _STRETCH
            self._layout = model.layout
            self._values = model.loop(_values, *_STATE, _OUT)
            return

        self._stretch = int(min(max(_KEPT_VALUES / trials[0].point.volume, 1), _STRETCH))
        self._kind = sample = model.signature.return_type
        self._no_samples = _compiled(_no_samples, (types.TypeRef(sample),), _is_lasting(sample))
        self._draw = model.loop(_draw, *_STATE, types.ListType(sample))
        for trial in trials:
            if trial.is_batched:
                raise TypeError("A batched estimator takes no single sample.")
            slots = {"": Slot(0), "rng": Slot(1)} if trial.is_random else {"": Slot(0)}
            estimator = _Typed(Call.of(trial.function, slots), sample[0] if _is_sample(sample) else sample, _RNG)
            if estimator.arguments[0] != Slot(0):
                raise TypeError("The data must come first.")
            layout = estimator.layout + ((TRUTH,) if _is_sample(sample) else ())
            loop = estimator.loop(_estimates, *_STATE, types.ListType(sample), types.boolean, _OUT, skip=1)
            self._estimators.append((layout, loop))

    def __call__(self, streams: Streams, collectors: list[Collector]) -> Streams:
        """Run the replications of `streams`, and return the streams of those that Python must run instead."""
        if streams.seed_globals:
            return streams
        rng = Generator(SFC64(0))
        constants = streams.hash_constants()
        is_random = any(collector.trial.is_random for collector in collectors)
        own_constants = streams.others([], ESTIMATOR).hash_constants()
        samples = self._no_samples(self._kind) if self._estimators else None
        left = [streams.replications[:0]]
        for start in range(0, len(streams), self._stretch):
            replications = streams.replications[start : start + self._stretch]
            if streams.on_start:
                streams.on_start()
            states = _states(replications, *constants)
            try:
                found = self._run(rng, states, _states(replications, *own_constants) if is_random else states, samples)
            except Exception:
                left.append(replications)
                continue
            for collector, (layout, out, seconds) in zip(collectors, found):
                collector.add(replications, (layout, tuple(out[: len(layout)])), seconds / len(replications))
        return streams.others(np.concatenate(left))

    def _run(self, rng: Generator, states: Array, own_states: Array, samples: Any) -> list[tuple[Layout, Array, float]]:
        """For each estimator, its quantities with a column per replication, and the seconds that it took."""
        state = state_of(rng)
        if not self._estimators:
            out = np.empty((len(self._layout), len(states)))
            self._values((rng,), state, states, out)
            return [(self._layout, out, 0.0)]

        self._draw((rng,), state, states, samples)
        found = []
        for place, (layout, loop) in enumerate(self._estimators, start=1):
            out = np.empty((len(layout) + (TRUTH not in layout), len(states)))
            keep = place < len(self._estimators)
            start = perf_counter()
            loop((None, rng), state, own_states, samples, keep, out)
            found.append((layout, out, perf_counter() - start))
        return found
