"""Random streams. Each is keyed by what it is for, so no result depends on workers, order or chunks.

`stream` defines them. `Streams` gives the same ones in bulk, for a small part of the cost of seeding each alone.
"""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.random import SFC64, Generator, SeedSequence
from numpy.random.bit_generator import ISpawnableSeedSequence

from simstudy.arrays import Array

# What a stream is for.
REPLICATION = 0
PILOT = 1
ESTIMATOR = 2  # that of an estimator which is itself random
BATCH = 3  # that of a batched function, which is numbered by the batch
BATCH_ESTIMATOR = 4
GLOBAL_STATE = 9  # the global random states, from which a user's code may draw

WHOLE_PATH = 0  # in place of n, for the one path that nested sizes share

# SeedSequence's hash (O'Neill's seed_seq_fe), which numpy promises never to change.
_POOL = 4  # 32-bit words
_ABSORB = (0x43B0D7E5, 0x931E8875)  # the first multiplier, and the ratio of each to the one before
_EMIT = (0x8B51F9DD, 0x58F38DED)
_MIX_LEFT = 0xCA01F9DD
_MIX_RIGHT = 0x4973F715

_AT_ONCE = 4096  # streams, whose words then stay in cache
_WARM_UP = 12  # outputs that SFC64 discards after seeding
STATE_WORDS = 5  # numpy's sfc64_state: four words, and a fifth that holds an unused half of a draw


def stream(seed: int, n: int, replication: int, purpose: int = REPLICATION) -> Generator:
    """The generator that one replication of a study draws from.

    Args:
        seed: The study's seed.
        n: The sample size; 0 in a nested run.
        replication: The replication's number, from 0.
        purpose: Sets a pilot's streams apart from those of the replications.
    """
    return Generator(SFC64(_seed_sequence(seed, n, purpose, replication)))


def state_of(rng: Generator) -> Array:
    """A view of an SFC64 generator's state, valid while the generator lives. Writing to it sets the stream."""
    address = rng.bit_generator.ctypes.state_address
    return np.frombuffer(memoryview((ctypes.c_char * (8 * STATE_WORDS)).from_address(address)), np.uint64)


def _seed_sequence(seed: int, key: int, purpose: int, *last: int) -> SeedSequence:
    return SeedSequence(seed, spawn_key=(purpose, *divmod(key, 2**32), *last))


class Streams:
    """The streams of some replications at one point, each equal to `stream(seed, key, replication, purpose)`.

    Args:
        seed: The study's seed.
        key: The point's key, which for one whole index is the sample size.
        replications: Their numbers, each below 2^32.
        purpose: As for `stream`.

    Attributes:
        current: The number of the replication that iteration has reached.
        seed_globals: If set, it is called with a seed for the global random states.
        on_start: If set, it is called as each replication starts.
    """

    def __init__(self, seed: int, key: int, replications: Sequence[int] | Array, purpose: int = REPLICATION) -> None:
        self.seed = int(seed)
        self.key = int(key)
        self.replications: Array = np.asarray(replications, dtype=np.int64)
        self.purpose = purpose
        self.current = int(self.replications[0]) if len(self.replications) else 0
        self.seed_globals: Callable[[SeedSequence], None] | None = None
        self.on_start: Callable[[], None] | None = None

    def __len__(self) -> int:
        return len(self.replications)

    def __iter__(self) -> Iterator[Generator]:
        """One generator, set to each stream in turn. Finish with it before asking for the next."""
        if not len(self):
            return
        seeds = _CurrentSeeds(self)
        rng = Generator(SFC64(seeds))  # type: ignore[arg-type]
        seeds.in_use = True
        live_state = state_of(rng).data.cast("B")
        states = self.whole_states().view(f"V{8 * STATE_WORDS}").ravel().tolist()
        for replication, state in zip(self.replications.tolist(), states):
            live_state[:] = state
            self.current = replication
            if self.on_start:
                self.on_start()
            if self.seed_globals:
                self.restart_globals()
            yield rng

    def others(self, replications: Sequence[int] | Array, purpose: int = REPLICATION) -> "Streams":
        """Other streams at the same point, which treat the global random states as these do."""
        streams = Streams(self.seed, self.key, replications, purpose)
        streams.seed_globals = self.seed_globals
        streams.on_start = self.on_start
        return streams

    def of_estimator(self) -> Generator:
        """The stream of a randomised estimator, in the current replication or batch."""
        return stream(self.seed, self.key, self.current, BATCH_ESTIMATOR if self.purpose == BATCH else ESTIMATOR)

    def restart_globals(self, name: str = "") -> None:
        """Seed the global random states, such as numpy's, for the named part of the current replication.

        What one estimator then draws from them does not depend on the estimators that ran before it.
        """
        if self.seed_globals:
            part = int.from_bytes(name.encode(errors="backslashreplace"))
            self.seed_globals(_seed_sequence(self.seed, self.key, GLOBAL_STATE, self.purpose, self.current, part))

    def whole_states(self) -> Array:
        """The generator's state at the start of each stream: a row per replication, as `state_of` views it."""
        states = np.zeros((len(self), STATE_WORDS), np.uint64)
        constants = self.hash_constants()
        for start in range(0, len(self), _AT_ONCE):
            rows = slice(start, start + _AT_ONCE)
            for place, word in enumerate(starting_state(self.replications[rows].astype(np.uint64), *constants)):
                states[rows, place] = word
        return states

    def states(self) -> Array:
        """SFC64's four words (a, b, c, counter) at the start of each stream: a row of uint64 per replication."""
        return np.ascontiguousarray(self.whole_states()[:, :4])

    def hash_constants(self) -> tuple[Array, Array, Array]:
        """The arguments of `starting_state` that all these streams share.

        The replication is the last word that SeedSequence absorbs, so its pool before that is common to all.
        """
        common = _seed_sequence(self.seed, self.key, self.purpose)
        absorbed = max(_POOL, _word_count(self.seed)) + sum(map(_word_count, common.spawn_key))
        return common.pool.astype(np.uint64), _multipliers(_ABSORB, _POOL * absorbed, _POOL), _multipliers(_EMIT, 0, 6)


def starting_state(replication: Any, pool: Array, absorbing: Array, emitting: Array) -> tuple[Any, Any, Any, Any]:
    """SFC64's words (a, b, c, counter), as SeedSequence seeds them for a replication.

    numpy runs this on an array of replications, and numba on one. All numbers are uint64, masked where SeedSequence
    has 32 bits.
    """
    u = np.uint64

    def scrambled(word: Any) -> Any:
        word = word & u(0xFFFFFFFF)
        return word ^ (word >> u(16))

    def mixed(place: int) -> Any:
        absorbed = scrambled((replication ^ absorbing[place]) * absorbing[place + 1])
        return scrambled(u(_MIX_LEFT) * pool[place] - u(_MIX_RIGHT) * absorbed)

    def emitted(low: Any, high: Any, step: int) -> Any:
        low = scrambled((low ^ emitting[step]) * emitting[step + 1])
        high = scrambled((high ^ emitting[step + 1]) * emitting[step + 2])
        return low | (high << u(32))

    first, second = mixed(0), mixed(1)
    a, b, c = emitted(first, second, 0), emitted(mixed(2), mixed(3), 2), emitted(first, second, 4)
    for counter in range(1, _WARM_UP + 1):
        output = a + b + u(counter)
        a = b ^ (b >> u(11))
        b = c * u(9)
        c = ((c << u(24)) | (c >> u(40))) + output
    return a, b, c, u(_WARM_UP + 1)


def _word_count(number: int) -> int:
    return max(1, (number.bit_length() + 31) // 32)


@cache
def _multipliers(constants: tuple[int, int], first: int, count: int) -> Array:
    """The hash's multipliers for `count` steps from the `first`, and the one after."""
    start, ratio = constants
    return np.array([start * pow(ratio, step, 2**32) % 2**32 for step in range(first, first + count + 1)], np.uint64)


class _CurrentSeeds(ISpawnableSeedSequence):
    """Stands for the running replication's SeedSequence, which is made only if `rng.spawn` or a copy needs it."""

    def __init__(self, streams: Streams) -> None:
        self.in_use = False
        self._streams = streams
        self._made: SeedSequence | None = None

    def _current(self) -> SeedSequence:
        streams = self._streams
        replication = streams.current
        if self._made is None or self._made.spawn_key[-1] != replication:
            self._made = _seed_sequence(streams.seed, streams.key, streams.purpose, replication)
        return self._made

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Array:
        if not self.in_use:  # the generator is being built, and its state is about to be overwritten
            return np.zeros(n_words, dtype)
        return self._current().generate_state(n_words, dtype)

    def spawn(self, n_children: int) -> list[Any]:
        return self._current().spawn(n_children)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._current(), name)

    def __reduce__(self) -> Any:
        return self._current().__reduce__()
