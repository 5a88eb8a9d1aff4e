"""The sticky chain: a nonlinear process that meets the 2-mixing bounds."""

import math
from dataclasses import KW_ONLY, dataclass
from functools import cache, lru_cache

import numpy as np
from numpy.random import Generator
from scipy.special import erfcinv

from simstudy.arrays import Array
from simstudy.compiled import fused
from simstudy.errors import require_between, require_option
from simstudy.processes.base import Facts, Process, white
from simstudy.processes.bits import Source, borrow, hand_back, next_uniform, source
from simstudy.processes.laws import NORMAL, ROOT3, UNIFORM, Law
from simstudy.processes.octaves import SMALLEST, look_up, tabulate

_SHAPES = {"normal": NORMAL, "uniform": UNIFORM}


@lru_cache(maxsize=64)
def _powers(exponent: float) -> Array:
    return tabulate(lambda x: x**exponent)


@cache
def _stretches(shape: str) -> Array:
    """The table of z / u as a function of 1 - |u|, where z is the shape's quantile at (1 + u) / 2."""
    if shape == "uniform":
        return tabulate(lambda tail: np.full(tail.shape, ROOT3))
    return tabulate(lambda tail: math.sqrt(2) * erfcinv(tail) / (1 - tail))


@fused
def _fill_states(origin: Source, out: Array, size: float, q: float, rates: Array, heights: Array) -> None:
    """Fill each row with a path of S W^(1/(1+q)).

    One uniform draw on (-1, 1) gives the sign S and the V from which W is made. W starts as V, and is redrawn
    as V^(size/(size+1)). `rates` and `heights` take such a V to W^(1/size) and to W^(1/(1+q)).
    """
    state = borrow(origin)
    for row in range(len(out)):
        rate = 1.0
        hidden = 0.0
        for t in range(out.shape[1]):
            chance, state = next_uniform(state)
            if chance < rate:
                draw, state = next_uniform(state)
                signed = 2 * draw - 1 + SMALLEST
                v = abs(signed)
                if t == 0:
                    rate = v ** (1 / size)
                    hidden = math.copysign(v ** (1 / (1 + q)), signed)
                else:
                    rate = look_up(rates, v)
                    hidden = math.copysign(look_up(heights, v), signed)
            out[row, t] = hidden
    hand_back(origin, state)


@fused
def _observe(values: Array, q: float, sd: float, powers: Array, stretches: Array) -> None:
    """Replace each signed Y by its observation. `powers` is the table of y^q."""
    if q:
        for t in range(len(values)):
            y = abs(values[t])
            power = look_up(powers, y) if y >= SMALLEST else y**q
            values[t] *= (1 + q - power) / q
    for t in range(len(values)):
        values[t] *= sd * look_up(stretches, 1 - abs(values[t]))


@fused
def held(noise: Array, states: Array) -> Array:
    """Make errors (individuals, n) move on only when a hidden state (individuals, d, n) is redrawn; in place.

    After k redraws the error is noise[k], so going backwards nothing is overwritten before it is read.
    """
    for row in range(len(noise)):
        redrawn = np.zeros(noise.shape[1], np.bool_)
        for path in states[row]:
            for t in range(1, len(path)):
                redrawn[t] |= path[t] != path[t - 1]
        redraws = redrawn.sum()
        for t in range(noise.shape[1] - 1, -1, -1):
            noise[row, t] = noise[row, redraws]
            redraws -= redrawn[t]
    return noise


@dataclass(frozen=True)
class Sticky(Process):
    """A chain of 2-mixing size exactly `size`, which lingers near its median.

    A hidden W is uniform on (0, 1) at all times; at each step it is redrawn with probability W^(1/size).
    With q = 0 the chain shows U = S W, whose sign S is redrawn with W, so values repeat. With q > 0 it
    shows U = S ((1+q) Y - Y^(1+q)) / q, where Y = W^(1/(1+q)) V, and the uniform V and the sign are new
    at each step. U is uniform on (-1, 1), and is mapped to a marginal of the given `shape`.

    Args:
        size: Its 2-mixing coefficients fall as t^-size.
        q: From 0 to 1. Joint densities lie in L^p for p < 2/(1 - q); with q = 0 there are none.
        shape: The marginal law, "normal" or "uniform".
        sd: Its standard deviation.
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
        rates = _powers(1 / (self.size + 1))
        heights = _powers(self.size / (self.size + 1) / (1 + self.q))
        states = np.empty((count, n))
        _fill_states(source(rng), states, float(self.size), float(self.q), rates, heights)
        return states

    def show(self, states: Array, rng: Generator) -> Array:
        """The observed values, given hidden states."""
        if not self.q:
            return self.value(states)
        y = rng.uniform(-1, 1, states.shape)
        y *= states
        return self._observed(y)

    def value(self, y: Array) -> Array:
        """The observation that belongs to the signed Y, which is W itself when q = 0."""
        return self._observed(np.array(y, float, order="C"))

    def _observed(self, y: Array) -> Array:
        """Overwrite the hidden states with what is observed of them, which is their `value`."""
        _observe(y.reshape(-1), float(self.q), float(self.sd), _powers(self.q), _stretches(self.shape))
        return y

    def paths(self, count: int, n: int, rng: Generator) -> Array:
        states = self.states(count, n, rng)
        if self.q:
            return self.show(states, rng)
        return self._observed(states)

    @property
    def facts(self) -> Facts:
        return Facts(
            mixing_size=self.size,
            strong_mixing=self.size,
            covariance_size=math.inf if self.q else 3 * self.size,  # E[Z^2 (1 - W^(1/size))^t], with Z ~ W near 0
            moments=math.inf,
            joint=self.q,
            linear=False,
            ar1=False,
        )

    @property
    def marginal(self) -> Law:
        return _SHAPES[self.shape].moved(0, self.sd)

    def autocovariance(self, lags: Array) -> Array | None:
        if self.q:  # its signs are independent
            return white(lags, self.sd)
        return None
