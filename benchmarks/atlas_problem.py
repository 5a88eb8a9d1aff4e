"""A textbook problem whose rate is known, and the true and false claims that are tried on it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from numpy.random import Generator

Error = Callable[[int, Generator], float]

TRUE = "true"
JOURNAL = (50, 100, 200, 400, 800, 1600, 3200)  # the sizes of a typical simulation section


def doubling(low: int, high: int) -> tuple[int, ...]:
    """2^low, ..., 2^high."""
    return tuple(2**power for power in range(low, high + 1))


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

    @property
    def name(self) -> str:
        return self.error.__name__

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
        exponent = Fraction(self.exponent + faster_by).limit_denominator(1000)
        log = Fraction(self.log + extra_log).limit_denominator(1000)
        return f"n^({-exponent}) * log(n)^({log})"
