"""Random streams. Each is keyed by what it is for, so no result depends on workers, order or chunks."""

from numpy.random import SFC64, Generator, SeedSequence

REPLICATION, PILOT = 0, 1
WHOLE_PATH = 0  # in place of n, for the one path that nested sizes share


def stream(seed: int, n: int, replication: int, purpose: int = REPLICATION) -> Generator:
    return Generator(SFC64(SeedSequence(seed, spawn_key=(purpose, *divmod(n, 2**32), replication))))
