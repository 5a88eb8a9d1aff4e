"""The processes' compiled loops. Every random number comes from the caller's numpy Generator."""

import ctypes
import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, njit, types
from numpy.random import Generator

from simstudy.arrays import FUSED, VECTORISED, Array

_intrinsic: Any = extending.intrinsic
_LAYERS = 256
_BLOCK = 256  # normals made at once; fixed, so that a shorter path is a prefix of a longer one
_TAIL = 3.6541528853610088  # where the base layer ends, for 256 layers of equal area


_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def source(rng: Generator) -> int:
    """The address of the Generator's `bitgen_t`. Passing the Generator itself costs 30 us a call."""
    return int(_capsule_pointer(rng.bit_generator.capsule, b"BitGenerator"))


@_intrinsic
def _bits(typing_context: Any, address: Any) -> Any:
    """The Generator's next 64 bits, through numpy's C interface: `bitgen_t` starts with (state, next_uint64)."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word = context.get_value_type(types.intp)
        fields = builder.inttoptr(arguments[0], word.as_pointer())
        state, function = (builder.load(builder.gep(fields, [word(index)])) for index in (0, 1))
        return builder.call(builder.inttoptr(function, ir.FunctionType(ir.IntType(64), [word]).as_pointer()), [state])

    return types.int64(types.intp), generate


@njit(inline="always")
def _uniform(rng: int) -> float:
    """As `Generator.random`."""
    return ((_bits(rng) >> 11) & (2**53 - 1)) * 2.0**-53


def _ziggurat() -> tuple[Array, Array]:
    """Right ends and heights of equal-area layers under exp(-x^2/2), from the base up."""
    height = math.exp(-(_TAIL**2) / 2)
    area = _TAIL * height + math.sqrt(math.pi / 2) * math.erfc(_TAIL / math.sqrt(2))
    ends = [area / height, _TAIL]
    while len(ends) < _LAYERS:
        height += area / ends[-1]
        ends.append(math.sqrt(-2 * math.log(height)))
    widths = np.array([*ends, 0.0])
    return widths, np.exp(-(widths**2) / 2)


_WIDTHS, _HEIGHTS = _ziggurat()
_PER_BIT = _WIDTHS * 2.0**-55


@njit(**FUSED)
def _outside_box(rng: int, layer: int, x: float) -> float:
    """The ziggurat's rare cases: the tail, and a layer's wedge, which may reject and start again."""
    while abs(x) >= _WIDTHS[layer + 1]:
        if layer == 0:
            while True:
                excess = -math.log(1 - _uniform(rng)) / _TAIL
                if excess * excess < -2 * math.log(1 - _uniform(rng)):
                    return math.copysign(_TAIL + excess, x)
        if _HEIGHTS[layer] + _uniform(rng) * (_HEIGHTS[layer + 1] - _HEIGHTS[layer]) < math.exp(-x * x / 2):
            break
        bits = _bits(rng)
        layer = bits & (_LAYERS - 1)
        x = (bits >> 8) * _PER_BIT[layer]
    return x


@njit(**FUSED)
def gaussian_ar1(rng: int, out: Array, rho: float, sd: float) -> None:
    """Fill each row with a stationary Gaussian AR(1) path; rho = 0 gives independent normals.

    The normals come from a ziggurat that takes its layer, sign and position from one draw. Its
    common case has no unpredictable branch, which makes it about twice as fast as numpy's.
    """
    block, used = np.empty(_BLOCK), _BLOCK
    shrink = math.sqrt((1 - rho) * (1 + rho))
    for row in out:
        done = 0
        while done < len(row):
            if used == _BLOCK:
                for i in range(_BLOCK):
                    bits = _bits(rng)
                    layer = bits & (_LAYERS - 1)
                    x = (bits >> 8) * _PER_BIT[layer]
                    block[i] = sd * shrink * (x if abs(x) < _WIDTHS[layer + 1] else _outside_box(rng, layer, x))
                used = 0
            if not done:
                row[0] = block[used] / shrink
                done, used = 1, used + 1
            shocks, target, value = block[used:], row[done : done + _BLOCK - used], row[done - 1]
            for pair in range(len(target) // 2):  # two steps at a time halve the chain of dependent operations
                first, second = shocks[2 * pair], shocks[2 * pair + 1]
                target[2 * pair] = rho * value + first
                value = target[2 * pair + 1] = rho * rho * value + (rho * first + second)
            if len(target) % 2:
                target[-1] = rho * value + shocks[len(target) - 1]
            done, used = done + len(target), used + len(target)


def normals(rng: Generator, count: int, n: int, rho: float = 0.0, sd: float = 1.0) -> Array:
    out = np.empty((count, n))
    gaussian_ar1(source(rng), out, float(rho), float(sd))
    return out


@njit(**FUSED)
def arma_filter(series: Array, states: Array, ar: Array, ma: Array) -> None:
    """Turn each row of innovations into an ARMA path, in place, continuing from its row of `states`."""
    last = len(ar) - 1
    for i in range(len(series)):
        row, state = series[i], states[i]
        for t in range(len(row)):
            shock, previous = row[t], state[0]
            for k in range(last):
                state[k] = ar[k] * previous + state[k + 1] + ma[k] * shock
            state[last] = ar[last] * previous + ma[last] * shock
            row[t] = state[0]


@njit(**VECTORISED)
def arch_filter(series: Array, decays: Array, weights: Array, volatility: bool) -> None:
    """Turn each row of innovations into an ARCH path of variance 1, or into its volatility, in place.

    The coefficient of lag j is sum(weights * decays^(j-1)). Squares before the start count at their mean.
    """
    for row in series:
        memory = np.zeros(len(decays))
        excess = 0.0
        for t in range(len(row)):
            variance = 1.0
            for k in range(len(decays)):
                memory[k] = decays[k] * memory[k] + weights[k] * excess
                variance += memory[k]
            shock = row[t]
            excess = variance * shock * shock - 1
            row[t] = math.sqrt(variance) * (1.0 if volatility else shock)


@njit(**FUSED)
def sticky_states(rng: int, out: Array, size: float, power: float) -> None:
    """Fill each row with the sticky chain's hidden state, as S W^power with its sign S."""
    for row in out:
        rate, state = 1.0, 0.0
        for t in range(len(row)):
            if _uniform(rng) < rate:
                signed = 2 * _uniform(rng) - 1 + 2.0**-53
                log_w = math.log(abs(signed)) * (size / (size + 1) if t else 1.0)
                rate, state = math.exp(log_w / size), math.copysign(math.exp(log_w * power), signed)
            row[t] = state
