"""The global random states of numpy, `random` and numba.

Left alone, they would make results depend on the order of replications, and workers would repeat each other's draws.
So a state from which a user's code draws is seeded for each replication, and put back afterwards. Seeding costs over
10 us, so the first few replications have every state seeded, and show which of them need it.
"""

import pickle
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.random import SeedSequence

from simstudy.arrays import Array
from simstudy.streams import Streams

_WORDS = 4  # of 32 bits, in each state's seed
_TRIALS = 32  # seedings of every state, which show those that need it


class State(NamedTuple):
    """One global state, and how to read, write and seed it. Its `number` selects its seed."""

    number: int
    name: str
    get: Callable[[], Any]
    put: Callable[[Any], None]
    seed: Callable[[Array], None]

    def mark(self) -> bytes:
        """A value that changes with every draw."""
        return pickle.dumps(self.get())


def _seed_python(words: Array) -> None:
    random.seed(words.tobytes())


def of_process() -> list[State]:
    """The states that all threads share."""
    get_numpy = partial(np.random.get_state, legacy=False)
    return [
        State(0, "numpy's global random state", get_numpy, np.random.set_state, np.random.seed),
        State(1, "the global state of `random`", random.getstate, random.setstate, _seed_python),
    ]


def of_thread() -> list[State]:
    """The states behind `np.random` and `random` in compiled code. numba has no public way to read or restore them."""
    helper = sys.modules.get("numba._helperlib")
    if helper is None:
        return []

    def state(number: int, address: int) -> State:
        get = partial(helper.rnd_get_state, address)
        put = partial(helper.rnd_set_state, address)
        return State(number, "numba's random state", get, put, lambda words: helper.rnd_seed(address, words.tobytes()))

    return [state(2, helper.rnd_get_np_state_ptr()), state(3, helper.rnd_get_py_state_ptr())]


class Seeder:
    """Seeds the global states for one study's replications.

    Attributes:
        drawn: The numbers of the states from which the study's code has been seen to draw.
    """

    def __init__(self) -> None:
        self.drawn: set[int] = set()
        self._trials = _TRIALS

    @contextmanager
    def seeding(self, streams: Streams, seedable: list[State], watched: list[State]) -> Iterator[list[State]]:
        """Have `streams` seed the states that need it, and restore them all afterwards.

        Args:
            streams: Those of the replications that run within the block.
            seedable: The states that no other thread uses.
            watched: Further states, which are never seeded.

        Yields:
            A list that, after the block, holds the states which were drawn from without having been seeded.
        """
        is_trial = len(streams) <= self._trials
        seeded = [state for state in seedable if is_trial or state.number in self.drawn]
        unseeded = {state: state.mark() for state in (*seedable, *watched) if state not in seeded}
        saved = {state: state.get() for state in seedable}
        on_trial = {state: state.mark() for state in seeded if state.number not in self.drawn}

        def note_draws() -> None:
            for state in [state for state, mark in on_trial.items() if state.mark() != mark]:
                self.drawn.add(state.number)
                del on_trial[state]

        def seed(seeds: SeedSequence) -> None:
            self._trials -= 1
            note_draws()
            words = seeds.generate_state(_WORDS * (seeded[-1].number + 1)).reshape(-1, _WORDS)
            for state in seeded:
                state.seed(words[state.number])
            on_trial.update({state: state.mark() for state in on_trial})

        streams.seed_globals = seed if seeded else None
        missed: list[State] = []
        try:
            yield missed
        finally:
            if not is_trial:
                self._trials = 0
            note_draws()
            missed += [state for state, mark in unseeded.items() if state.mark() != mark]
            self.drawn.update(state.number for state in missed)
            for state in seedable:
                if state in seeded or state in missed:
                    state.put(saved[state])


@contextmanager
def seeded_once(seed: int, key: int) -> Iterator[None]:
    """Seed every global state as for a first replication, for a call of a user's code outside a run."""
    streams = Streams(seed, key, [0])
    with Seeder().seeding(streams, of_process() + of_thread(), []):
        streams.restart_globals()
        yield
