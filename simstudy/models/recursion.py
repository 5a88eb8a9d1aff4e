"""Iterating formulas, one step at a time, in a compiled loop.

A formula becomes a list of instructions for a stack machine, so that one compiled loop serves every formula.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from simstudy.arrays import Array
from simstudy.compiled import strict
from simstudy.formula.tree import Node

_BINARY = ("+", "-", "*", "/", "^", "min", "max")
_UNARY: tuple[str, ...] = ("neg", "abs", "sign", "sqrt", "exp", "log", "sin", "cos", "tan")
_UNARY += ("asin", "acos", "atan", "sinh", "cosh", "floor", "ceil", "tanh")
_INSTRUCTIONS = ("number", "name", *_BINARY, *_UNARY)
_FIRST_BINARY = _INSTRUCTIONS.index(_BINARY[0])
_FIRST_UNARY = _INSTRUCTIONS.index(_UNARY[0])


class Program(NamedTuple):
    """A formula in postfix order: each instruction's code, and the number that it pushes, if any."""

    codes: Array
    numbers: Array

    @classmethod
    def of(cls, tree: Node) -> "Program":
        codes, numbers = zip(*_postfix(tree))
        return cls(np.array(codes), np.array(numbers))


def _postfix(node: Node) -> Iterator[tuple[int, float]]:
    for argument in node.args:
        yield from _postfix(argument)
    number = float(node.value) if node.op == "number" else 0.0
    for _ in range(max(len(node.args) - 1, 1)):  # min and max take any number of arguments
        yield _INSTRUCTIONS.index(node.op), number


@strict
def _binary(which: int, a: float, b: float) -> float:
    """The operation at the place `which` of _BINARY."""
    if which == 4:
        return a * a if b == 2 else a**b
    return (a + b, a - b, a * b, a / b, 0.0, min(a, b), max(a, b))[which]


@strict
def _unary(which: int, a: float) -> float:
    """The function at the place `which` of _UNARY."""
    if which == 0:
        return -a
    if which == 1:
        return abs(a)
    if which == 2:
        return np.sign(a)
    if which == 3:
        return np.sqrt(a)
    if which == 4:
        return np.exp(a)
    if which == 5:
        return np.log(a)
    if which == 6:
        return np.sin(a)
    if which == 7:
        return np.cos(a)
    if which == 8:
        return np.tan(a)
    if which == 9:
        return np.arcsin(a)
    if which == 10:
        return np.arccos(a)
    if which == 11:
        return np.arctan(a)
    if which == 12:
        return np.sinh(a)
    if which == 13:
        return np.cosh(a)
    if which == 14:
        return np.floor(a)
    if which == 15:
        return np.ceil(a)
    return np.tanh(a)


@strict
def _value(codes: Array, numbers: Array, x: float, stack: Array) -> float:
    top = -1
    for step in range(len(codes)):
        code = codes[step]
        if code < _FIRST_BINARY:
            top += 1
            stack[top] = x if code else numbers[step]
        elif code < _FIRST_UNARY:
            top -= 1
            stack[top] = _binary(code - _FIRST_BINARY, stack[top], stack[top + 1])
        else:
            stack[top] = _unary(code - _FIRST_UNARY, stack[top])
    return stack[0]


@strict
def _iterate(mean_codes: Array, mean_numbers: Array, scale_codes: Array, scale_numbers: Array, errors: Array) -> Array:
    path = np.empty(len(errors))
    stack = np.empty(len(mean_codes) + len(scale_codes))
    x = 0.0
    for t in range(len(errors)):
        x = _value(mean_codes, mean_numbers, x, stack) + _value(scale_codes, scale_numbers, x, stack) * errors[t]
        path[t] = x
    return path


def iterate(mean: Program, scale: Program, errors: Array) -> Array:
    """X_t = mean(X_(t-1)) + scale(X_(t-1)) errors_t, from X_0 = 0."""
    return _iterate(*mean, *scale, errors)
