"""Random state that a user's code shares between replications: numpy's, Python's and numba's, and its own generators.

Left alone, it would make results depend on the order of replications, and workers would repeat each other's draws.
Whichever state the code is seen to draw from is therefore seeded for each replication, and put back afterwards.
"""

import pickle
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.random import BitGenerator, RandomState, SeedSequence

from simstudy.arrays import Array

_WORDS = 4  # of 32 bits, in each source's seed
_FIRST_OWN = 4  # the user's own generators are numbered after the global states

_NUMPY: Any = np.random.random.__self__  # type: ignore[attr-defined]
_PYTHON: Any = random.random.__self__  # type: ignore[attr-defined]


@dataclass(frozen=True)
class Source:
    """One random state, and how to read, write and seed it."""

    name: str
    get: Callable[[], Any]
    put: Callable[[Any], None]
    seed: Callable[[Array], None]

    def mark(self) -> bytes:
        return pickle.dumps(self.get())


def _source(name: str, generator: Any) -> Source:
    if isinstance(generator, RandomState):
        seed = np.random.seed if generator is _NUMPY else generator.seed
        return Source(name, partial(generator.get_state, legacy=False), generator.set_state, seed)
    if isinstance(generator, BitGenerator):
        put = partial(setattr, generator, "state")
        return Source(name, lambda: generator.state, put, lambda words: put(type(generator)(words).state))
    return Source(name, generator.getstate, generator.setstate, lambda words: generator.seed(words.tobytes()))


def _numba_sources() -> dict[int, Source]:
    """The two states that `np.random` and `random` stand for in compiled code. Each thread has its own."""
    helper = sys.modules.get("numba._helperlib")
    if helper is None:
        return {}

    def source(address: int) -> Source:
        get = partial(helper.rnd_get_state, address)
        put = partial(helper.rnd_set_state, address)
        return Source("numba's global random state", get, put, lambda words: helper.rnd_seed(address, words.tobytes()))

    return {2: source(helper.rnd_get_np_state_ptr()), 3: source(helper.rnd_get_py_state_ptr())}


class SharedState:
    """The states that a study's code can draw from, each with a number that selects its seed.

    Attributes:
        drawn: The names of those that it has been seen to draw from, by number.
    """

    def __init__(self, generators: list[Any]) -> None:
        self._fixed = {
            0: _source("numpy's global random state", _NUMPY),
            1: _source("the global state of `random`", _PYTHON),
        }
        own = [each for each in generators if each not in (_NUMPY, _PYTHON)]
        for number, generator in enumerate(own, start=_FIRST_OWN):
            if not isinstance(generator, random.SystemRandom):  # which has no state
                self._fixed[number] = _source("a generator that it keeps between calls", generator)
        self.drawn: dict[int, str] = {}

    @contextmanager
    def lent(self, seed_all: bool) -> Iterator[Callable[[SeedSequence], None] | None]:
        """Lend the states to some replications: note which they draw from, and restore all afterwards.

        It yields the function that seeds them, or None if none needs it. Seeding one costs over 10 us.

        Args:
            seed_all: Whether to seed every state, and not only those in `drawn`.
        """
        sources = self._fixed | _numba_sources()
        saved = {number: source.get() for number, source in sources.items()}
        marks = {number: pickle.dumps(state) for number, state in saved.items() if number not in self.drawn}
        seeded = [number for number in sources if seed_all or number in self.drawn]

        def note_draws(number: int) -> None:
            if number in marks and sources[number].mark() != marks[number]:
                self.drawn[number] = sources[number].name
                del marks[number]

        def seed(seeds: SeedSequence) -> None:
            words = seeds.generate_state(_WORDS * (max(seeded) + 1)).reshape(-1, _WORDS)
            for number in seeded:
                note_draws(number)
                sources[number].seed(words[number])
                if number in marks:
                    marks[number] = sources[number].mark()

        try:
            yield seed if seeded else None
        finally:
            for number, source in sources.items():
                note_draws(number)
                if number in seeded or number in self.drawn:
                    source.put(saved[number])
