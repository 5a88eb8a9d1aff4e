"""The sticky chain: a nonlinear process that meets the 2-mixing bounds."""

import math
from dataclasses import KW_ONLY, dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import erfinv

from simstudy.arrays import Array
from simstudy.compiled import fused
from simstudy.errors import require_between, require_option
from simstudy.processes.base import Facts, Process, white
from simstudy.processes.bits import Source, borrow, hand_back, next_uniform, source
from simstudy.processes.laws import NORMAL, UNIFORM, Law

_SHAPES = {"normal": NORMAL, "uniform": UNIFORM}
_LARGEST = 1 - 2.0**-53


@fused
def sticky_states(origin: Source, out: Array, size: float, power: float) -> None:
    """Fill each row with the sticky chain's hidden state, as S W^power with its sign S."""
    bits = borrow(origin)
    for row in out:
        rate, state = 1.0, 0.0
        for t in range(len(row)):
            u, bits = next_uniform(bits)
            if u < rate:
                u, bits = next_uniform(bits)
                signed = 2 * u - 1 + 2.0**-53
                log_w = math.log(abs(signed)) * (size / (size + 1) if t else 1.0)
                rate, state = math.exp(log_w / size), math.copysign(math.exp(log_w * power), signed)
            row[t] = state
    hand_back(origin, bits)


@dataclass(frozen=True)
class Sticky(Process):
    """A chain of 2-mixing size exactly `size`, which lingers near its median.

    A hidden W is uniform on (0, 1) at all times; at each step it is redrawn with probability W^(1/size).
    With q = 0 the chain shows U = S W, whose sign S is redrawn with W, so values repeat. With q > 0 it
    shows U = S ((1+q) Y - Y^(1+q)) / q, where Y = W^(1/(1+q)) V, and the uniform V and the sign are new
    at each step. U is uniform on (-1, 1), and is mapped to a marginal of the given `shape`.
    """

    size: float = 1.5
    q: float = 0.0
    _: KW_ONLY
    shape: str = "normal"

    option = "sticky"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("size", self.size, 0.01, 100, "[]")
        require_between("q", self.q, 0, 1, "[]")
        require_option("shape", self.shape, _SHAPES)

    def states(self, count: int, n: int, rng: Generator) -> Array:
        """Paths of the hidden state S W^(1/(1+q)). It changes exactly when W is redrawn."""
        out = np.empty((count, n))
        sticky_states(source(rng), out, float(self.size), 1 / (1 + self.q))
        return out

    def show(self, states: Array, rng: Generator) -> Array:
        """The observed values, given hidden states."""
        return self.value(states * rng.uniform(-1, 1, states.shape) if self.q else states)

    def value(self, y: Array) -> Array:
        """The observation that belongs to the signed Y, which is W itself when q = 0."""
        u = y * (1 + self.q - np.abs(y) ** self.q) / self.q if self.q else y
        return self.sd * (
            math.sqrt(3) * u if self.shape == "uniform" else math.sqrt(2) * erfinv(np.clip(u, -_LARGEST, _LARGEST))
        )

    def paths(self, count: int, n: int, rng: Generator) -> Array:
        return self.show(self.states(count, n, rng), rng)

    @property
    def facts(self) -> Facts:
        covariance = np.inf if self.q else 3 * self.size  # E[Z^2 (1 - W^(1/size))^t], with Z ~ W near 0
        return Facts(self.size, self.size, covariance, np.inf, self.q, linear=False, ar1=False)

    @property
    def marginal(self) -> Law:
        return _SHAPES[self.shape].moved(0, self.sd)

    def autocovariance(self, lags: Array) -> Array | None:
        return white(lags, self.sd) if self.q else None
