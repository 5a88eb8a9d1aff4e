"""A problem whose rate is a theorem, the true and false claims that are tried on it, and its simulated losses."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Error = Callable[[int, Generator], float]
Table = tuple[NDArray, NDArray]  # the size and the loss of each replication

TRUE = "true"
JOURNAL = (50, 100, 200, 400, 800, 1600, 3200)  # the sizes of a typical simulation section
ROUND = (100, 250, 500, 1000, 2500, 5000)
FIVE = (250, 500, 1000, 2000, 4000)
MEAN_ABSOLUTE = np.sqrt(2 / np.pi)  # of a standard normal


def doubling(low: int, high: int) -> tuple[int, ...]:
    """2^low, ..., 2^high."""
    return tuple(2**power for power in range(low, high + 1))


def generator(name: str, seed: int) -> Generator:
    """The random numbers of one problem and seed."""
    return np.random.default_rng([seed, zlib.crc32(name.encode())])


def remembered(folder: Path | None, key: str, compute: Callable[[], NDArray]) -> NDArray:
    """The array that `compute` gives, kept in `folder` if there is one. Empty the folder when a problem changes."""
    if folder is None:
        return compute()
    path = Path(folder) / f"{key}.npy"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, compute())
    return np.load(path)


@dataclass(frozen=True)
class Problem:
    """The risk of `error` is of the exact order n^-exponent (log n)^log."""

    error: Error
    exponent: float
    log: float = 0
    sizes: Sequence[int] = JOURNAL
    replications: int = 500
    quantile: float | None = None
    largest: int | None = None  # the largest n at which `error` still computes what it says
    constant: float | None = None  # the limit of risk/rate, where it has a closed form
    from_papers: bool = False
    held_out: bool = False

    @property
    def name(self) -> str:
        return self.error.__name__

    def losses(self, seed: int, times: int = 1, cache: Path | None = None) -> Table:
        """The sizes and losses on the problem's own ladder, with `times` its replications."""
        sizes = np.repeat(self.sizes, self.replications * times)
        rng = generator(self.name, seed)

        def simulate() -> NDArray:
            return np.array([self.error(int(n), rng) for n in sizes], float)

        return sizes, remembered(cache, f"{self.name}-seed{seed}-times{times}", simulate)

    def claims(self) -> dict[str, str]:
        """Each kind of claim, as a formula."""
        return {
            TRUE: self._rate(0),
            "0.05 too fast": self._rate(0.05),
            "0.10 too fast": self._rate(0.10),
            "0.05 too fast, times log n": self._rate(0.05, extra_log=1),
            "0.10 too slow": self._rate(-0.10),
        }

    def _rate(self, faster_by: float, extra_log: int = 0) -> str:
        exponent = Fraction(self.exponent + faster_by).limit_denominator(10_000)
        log = Fraction(self.log + extra_log).limit_denominator(10_000)
        return f"n^({-exponent}) * log(n)^({log})"


class Field(list[Problem]):
    """The problems that papers in one field have. Every third is held out, in the order in which they were written."""

    def add(
        self,
        exponent: float,
        log: float = 0,
        sizes: Sequence[int] = ROUND,
        replications: int = 500,
        quantile: float | None = None,
        largest: int | None = None,
        constant: float | None = None,
    ) -> Callable[[Error], Error]:
        """A decorator that makes a problem of a function."""

        def register(error: Error) -> Error:
            held_out = len(self) % 3 == 2
            self.append(Problem(error, exponent, log, sizes, replications, quantile, largest, constant, True, held_out))
            return error

        return register
