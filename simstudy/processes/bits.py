"""Random bits for compiled loops, exactly as a numpy Generator would give them.

A loop holds its generator as a `State`, a tuple that stays in registers, and each draw returns the next state.
SFC64 (Doty-Humphrey's small fast chaotic generator), which all our streams use, is stepped in line. Any other
bit generator is called through numpy's C interface.
"""

import ctypes
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numpy.random import SFC64, Generator

from simstudy.arrays import Array
from simstudy.compiled import inlined

State = tuple[Any, Any, Any, Any, Any]  # SFC64's four words, and the address of any other generator, or 0
Source = tuple[int, int]  # the address of a generator's state, and of its `bitgen_t` unless it is an SFC64

_intrinsic: Any = extending.intrinsic
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def source(rng: Generator) -> Source:
    """The addresses at which a compiled loop finds a Generator, which itself costs over 10 us a call to pass."""
    bitgen = _capsule_pointer(rng.bit_generator.capsule, b"BitGenerator")
    if type(rng.bit_generator) is SFC64:
        return ctypes.c_size_t.from_address(bitgen).value, 0
    return 0, bitgen


@_intrinsic
def _words_at(typing_context: Any, address: Any) -> Any:
    """An address as a pointer to 64-bit words."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], ir.IntType(64).as_pointer())

    return types.CPointer(types.uint64)(types.intp), generate


@_intrinsic
def _call(typing_context: Any, bitgen: Any) -> Any:
    """The next 64 bits of a `bitgen_t`, whose first two fields are the state and the function `next_uint64`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word = context.get_value_type(types.intp)
        fields = builder.inttoptr(arguments[0], word.as_pointer())
        state = builder.load(fields)
        function = builder.load(builder.gep(fields, [word(1)]))
        pointer = ir.FunctionType(ir.IntType(64), [word]).as_pointer()
        return builder.call(builder.inttoptr(function, pointer), [state])

    return types.int64(types.intp), generate


@_intrinsic
def rarely(typing_context: Any) -> Any:
    """Mark a branch as rare, so that it pays for saving registers round its calls and the common one does not."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.VoidType(), [])
        marker = ir.Function(builder.module, kind, builder.module.get_unique_name("rarely"))
        marker.linkage = "internal"
        marker.attributes.add("cold")
        marker.attributes.add("noinline")
        body = ir.IRBuilder(marker.append_basic_block())
        body.asm(kind, "", "", [], side_effect=True)  # or the call would be dropped
        body.ret_void()
        builder.call(marker, [])

    return types.void(), generate


@inlined
def state_of(words: Array) -> State:
    """The state of an SFC64 stream, from its row of `Streams.states()`."""
    return words[0], words[1], words[2], words[3], np.intp(0)


@inlined
def borrow(origin: Source) -> State:
    """A Generator's state. The loop must `hand_back` what it has become."""
    address, bitgen = origin
    if bitgen:
        zero = np.uint64(0)
        return zero, zero, zero, zero, bitgen
    words = _words_at(address)
    return words[0], words[1], words[2], words[3], bitgen


@inlined
def hand_back(origin: Source, state: State) -> None:
    """Move the Generator on to where the loop has got."""
    address, bitgen = origin
    if not bitgen:
        words = _words_at(address)
        words[0], words[1], words[2], words[3], _ = state


@inlined
def next_bits(state: State) -> tuple[Any, State]:
    """64 random bits, as a signed integer."""
    a, b, c, counter, bitgen = state
    if bitgen:
        return _call(bitgen), state
    bits = a + b + counter
    a = b ^ (b >> np.uint64(11))
    b = c + (c << np.uint64(3))
    c = ((c << np.uint64(24)) | (c >> np.uint64(40))) + bits
    return np.int64(bits), (a, b, c, counter + np.uint64(1), bitgen)


@inlined
def next_uniform(state: State) -> tuple[float, State]:
    """A uniform value in [0, 1), as `Generator.random` gives it."""
    bits, state = next_bits(state)
    return ((bits >> 11) & (2**53 - 1)) * 2.0**-53, state
