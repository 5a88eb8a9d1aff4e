"""Normal values by Marsaglia and Tsang's ziggurat, fused with the AR(1) recursion.

Equal-area layers cover exp(-x^2/2). One 64-bit draw gives the layer, the sign and the position, and 98.5% of
positions lie in the part of their layer that is wholly under the curve. Stored results depend on every detail.
"""

import math

import numpy as np
from numpy.random import Generator

from simstudy.arrays import Array
from simstudy.compiled import fused, inlined
from simstudy.processes.bits import Source, State, borrow, hand_back, next_bits, next_uniform, rarely, source, state_of

_LAYERS = 256
_TAIL = 3.6541528853610088  # where the base layer ends, for 256 layers of equal area
_BLOCK = 256  # a call uses up a multiple of this many normals, which fixes what the Generator gives next


def _layer_ends() -> Array:
    """The right end of each layer, from the base up."""
    height = math.exp(-(_TAIL**2) / 2)
    area = _TAIL * height + math.sqrt(math.pi / 2) * math.erfc(_TAIL / math.sqrt(2))
    ends = [area / height, _TAIL]
    while len(ends) < _LAYERS:
        height += area / ends[-1]
        ends.append(math.sqrt(-2 * math.log(height)))
    return np.array([*ends, 0.0])


_WIDTHS = _layer_ends()
_HEIGHTS = np.exp(-(_WIDTHS**2) / 2)
_PER_BIT = _WIDTHS * 2.0**-55


@inlined
def _candidate(state: State) -> tuple[int, float, State]:
    """A layer, and a position within it."""
    bits, state = next_bits(state)
    layer = bits & (_LAYERS - 1)
    return layer, (bits >> 8) * _PER_BIT[layer], state


@inlined
def _outside_box(layer: int, x: float, state: State) -> tuple[float, State]:
    """The rare cases: a layer's wedge, which may reject and start again, and the tail."""
    while layer > 0:
        share, state = next_uniform(state)
        if _HEIGHTS[layer] + share * (_HEIGHTS[layer + 1] - _HEIGHTS[layer]) < math.exp(-x * x / 2):
            return x, state
        layer, x, state = _candidate(state)
        if abs(x) < _WIDTHS[layer + 1]:
            return x, state
    while True:  # rejection from an exponential law
        first, state = next_uniform(state)
        second, state = next_uniform(state)
        excess = -math.log(1 - first) / _TAIL
        if excess * excess < -2 * math.log(1 - second):
            return math.copysign(_TAIL + excess, x), state


@inlined
def next_normal(state: State) -> tuple[float, State]:
    """A standard normal value, for compiled loops. From a fresh stream, these are the values of `normals`."""
    layer, x, state = _candidate(state)
    if abs(x) < _WIDTHS[layer + 1]:
        return x, state
    rarely()
    return _outside_box(layer, x, state)


@inlined
def fill_ar1(state: State, path: Array, rho: float, sd: float) -> State:
    """Fill `path` with a stationary Gaussian AR(1) series, for compiled loops; rho = 0 gives independent values."""
    innovation_sd = sd * math.sqrt((1 - rho) * (1 + rho))
    scale = sd
    value = 0.0
    for t in range(len(path)):
        shock, state = next_normal(state)
        value = rho * value + scale * shock
        path[t] = value
        scale = innovation_sd
    return state


@fused
def _from_generator(origin: Source, paths: Array, rho: float, sd: float) -> None:
    state = borrow(origin)
    for row in range(len(paths)):
        if rho:
            state = fill_ar1(state, paths[row], rho, sd)
            continue
        for t in range(paths.shape[1]):  # without the recursion, no value has to outlive a call to the generator
            value, state = next_normal(state)
            paths[row, t] = sd * value
    for _ in range(-paths.size % _BLOCK):
        state = next_normal(state)[1]
    hand_back(origin, state)


@fused
def _from_states(states: Array, paths: Array, rho: float, sd: float) -> None:
    for stream in range(len(paths)):
        state = state_of(states[stream])
        for row in range(paths.shape[1]):
            state = fill_ar1(state, paths[stream, row], rho, sd)


def normals(rng: Generator, count: int, n: int, rho: float = 0.0, sd: float = 1.0) -> Array:
    """`count` stationary Gaussian AR(1) paths of length n, one a row; rho = 0 gives independent values."""
    paths = np.empty((count, n))
    _from_generator(source(rng), paths, float(rho), float(sd))
    return paths


def normals_of_streams(states: Array, count: int, n: int, rho: float = 0.0, sd: float = 1.0) -> Array:
    """What `normals` would first draw from each of the SFC64 `states` (R, 4), as an array (R, count, n)."""
    paths = np.empty((len(states), count, n))
    _from_states(states, paths, float(rho), float(sd))
    return paths
