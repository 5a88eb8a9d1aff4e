"""A formula's value in floating point, and its exact derivative."""

from collections.abc import Callable, Mapping
from functools import cache, reduce
from typing import Any

import numpy as np

from simstudy.formula.tree import ELEMENTARY, Node, constant, number, parse

ZERO = number(0)
_ONE = number(1)
_MINUS_ONE = number(-1)

_UFUNCS: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "neg": np.negative,
    "side": lambda value: np.copysign(1.0, value),  # the slope of abs, from the right at 0
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
    **{name: getattr(np, name) for name in (*ELEMENTARY, "abs", "sign", "floor", "ceil")},
}

_DERIVATIVES = {
    "sin": "cos(u)",
    "cos": "-sin(u)",
    "tan": "cos(u)^-2",
    "asin": "(1 - u^2)^(-1/2)",
    "acos": "-(1 - u^2)^(-1/2)",
    "atan": "(1 + u^2)^-1",
    "sinh": "cosh(u)",
    "cosh": "sinh(u)",
    "tanh": "1 - tanh(u)^2",
    "exp": "exp(u)",
    "log": "u^-1",
    "sqrt": "u^(-1/2) / 2",
}
_STEPS = ("sign", "side", "floor", "ceil")  # flat between their jumps


def evaluate(node: Node, values: Mapping[str, Any]) -> Any:
    """The formula's value in floating point, where `values` may be arrays. What is undefined is NaN or infinite."""

    def walk(node: Node) -> Any:
        if node.op == "number":
            return float(node.value)
        if node.op == "name":
            return values[node.value]
        return _UFUNCS[node.op](*map(walk, node.args))

    with np.errstate(all="ignore"):
        return walk(node)


def _sum(left: Node, right: Node) -> Node:
    if left == ZERO:
        return right
    if right == ZERO:
        return left
    return Node("+", (left, right))


def _product(left: Node, right: Node) -> Node:
    if ZERO in (left, right):
        return ZERO
    if left == _ONE:
        return right
    if right == _ONE:
        return left
    return Node("*", (left, right))


@cache
def differentiate(node: Node) -> Node:
    """The derivative of a formula in one variable."""
    if not node.names() or node.op in _STEPS:
        return ZERO

    match node:
        case Node("name"):
            return _ONE
        case Node("neg", (u,)):
            return _product(_MINUS_ONE, differentiate(u))
        case Node("+", (u, v)):
            return _sum(differentiate(u), differentiate(v))
        case Node("-", (u, v)):
            return _sum(differentiate(u), _product(_MINUS_ONE, differentiate(v)))
        case Node("*", (u, v)):
            return _sum(_product(differentiate(u), v), _product(u, differentiate(v)))
        case Node("/", (u, v)):
            return differentiate(_product(u, Node("^", (v, _MINUS_ONE))))
        case Node("^", (u, v)) if not v.names():
            power = constant(v, {}, "function")
            outer = _product(number(power), Node("^", (u, number(power - 1))))
            return _product(outer, differentiate(u))
        case Node("^", (u, v)):  # exp(v log u)
            return _product(node, differentiate(_product(v, Node("log", (u,)))))
        case Node("abs", (u,)):
            return _product(Node("side", (u,)), differentiate(u))
        case Node("min" | "max"):
            return _product(number(0.5), differentiate(_twice_extreme(node)))

    (u,) = node.args
    outer = parse(_DERIVATIVES[node.op], "function", ["u"]).substitute({"u": u})
    return _product(outer, differentiate(u))


def _twice_extreme(node: Node) -> Node:
    """2 min(u, v) = u + v - |u - v|, and 2 max(u, v) = u + v + |u - v|."""
    u, *rest = node.args
    v = rest[0] if len(rest) == 1 else Node(node.op, tuple(rest))
    gap = Node("abs", (Node("-", (u, v)),))
    sign = {"min": "-", "max": "+"}[node.op]
    return Node(sign, (_sum(u, v), gap))
