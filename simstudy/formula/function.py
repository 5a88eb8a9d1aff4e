"""Formulas as numerical functions: values, exact derivatives, and smoothness."""

import math
from collections.abc import Callable, Mapping
from functools import cache, reduce
from typing import Any

import numpy as np

from simstudy.arrays import Array
from simstudy.errors import require
from simstudy.formula.tree import ELEMENTARY, Node, constant, number, parse

_UFUNCS: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "neg": np.negative,
    "abs": np.abs,
    "sign": np.sign,
    "floor": np.floor,
    "ceil": np.ceil,
    "side": lambda value: np.copysign(1.0, value),  # the slope of abs, from the right at 0
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
    **{name: getattr(np, name) for name in ELEMENTARY},
}
_SLOPES = {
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
_ZERO, _ONE = number(0), number(1)
_BLOCK = 2**14  # points evaluated at once: temporaries stay in cache


def evaluate(node: Node, values: Mapping[str, Any]) -> Any:
    """The formula's value in floating point, where `values` may be arrays."""

    def walk(node: Node) -> Any:
        if node.op in ("number", "name"):
            return float(node.value) if node.op == "number" else values[node.value]
        return _UFUNCS[node.op](*map(walk, node.args))

    with np.errstate(all="ignore"):
        return walk(node)


def _sum(a: Node, b: Node) -> Node:
    return b if a == _ZERO else a if b == _ZERO else Node("+", (a, b))


def _product(a: Node, b: Node) -> Node:
    return _ZERO if _ZERO in (a, b) else b if a == _ONE else a if b == _ONE else Node("*", (a, b))


def _substitute(node: Node, inner: Node) -> Node:
    if node.op == "name":
        return inner
    return Node(node.op, tuple(_substitute(arg, inner) for arg in node.args), node.value)


@cache
def differentiate(node: Node) -> Node:
    """The derivative of a formula in one variable."""
    if not node.names() or node.op in ("sign", "side", "floor", "ceil"):
        return _ZERO
    if node.op == "name":
        return _ONE
    a, b = node.args[0], node.args[-1]
    da, minus = differentiate(a), number(-1)
    match node.op:
        case "neg":
            return _product(minus, da)
        case "+" | "-":
            return _sum(da, _product(_ONE if node.op == "+" else minus, differentiate(b)))
        case "*":
            return _sum(_product(da, b), _product(a, differentiate(b)))
        case "/":
            return differentiate(_product(a, Node("^", (b, minus))))
        case "^" if not b.names():
            power = constant(b, {}, "function")
            return _product(_product(number(power), Node("^", (a, number(power - 1)))), da)
        case "^":
            return _product(node, differentiate(_product(b, Node("log", (a,)))))
        case "abs":
            return _product(Node("side", (a,)), da)
        case "min" | "max":  # (a + b -+ |a - b|) / 2
            rest = b if len(node.args) == 2 else Node(node.op, node.args[1:])
            gap = Node("abs", (Node("-", (a, rest)),))
            twice = Node("-" if node.op == "min" else "+", (_sum(a, rest), gap))
            return _product(number(0.5), differentiate(twice))
    return _product(_substitute(parse(_SLOPES[node.op], "function", ["u"]), a), da)


class Function:
    """A function typed as a formula in x.

    In d > 1 dimensions the coordinates are x1, ..., xd, and x is their mean.
    """

    def __init__(self, text: str, key: str, dimension: int = 1) -> None:
        self.key = key
        self.coordinates = [f"x{axis + 1}" for axis in range(dimension)] if dimension > 1 else []
        self.tree = parse(text, key, ["x", *self.coordinates])

    def __call__(self, x: Array, derivative: int = 0) -> Array:
        tree = self.tree
        for _ in range(derivative):
            tree = differentiate(tree)
        points = x.reshape(-1, len(self.coordinates)) if self.coordinates else x.reshape(-1)
        out = np.empty(len(points))
        for start in range(0, len(out), _BLOCK):
            block = points[start : start + _BLOCK]
            values = dict(zip(self.coordinates, block.T))
            values["x"] = sum(values.values()) / len(values) if values else block
            out[start : start + _BLOCK] = evaluate(tree, values)
        return out.reshape(x.shape[:-1] if self.coordinates else x.shape)

    def require_finite(self, x: Array, derivative: int = 0) -> None:
        bad = ~np.isfinite(self(x, derivative))
        what = f"has no finite derivative of order {derivative}" if derivative else "is not finite"
        require(not bad.any(), self.key, f"{what} at x = {np.round(x[bad.argmax()], 6)}.")

    def kinks(self, low: float = -math.inf, high: float = math.inf) -> dict[float, float] | None:
        """Each point of [low, high] where the formula is not smooth, with its Hölder smoothness there.

        It recognises |a x + b|^s, (a x + b)^s and sign(a x + b). None means that it cannot tell.
        """
        found: dict[float, float] = {}

        def note(inner: Node, smoothness: float) -> bool:
            slope = differentiate(inner)
            if len(inner.names()) > 1 or slope.names() or slope == _ZERO:  # no single root to name
                x = np.linspace(max(low, -50), min(high, 50), 4097)
                values = evaluate(inner, dict.fromkeys(inner.names(), x))
                return bool(np.all(values > 0) or np.all(values < 0)) and walk(inner)
            root = float(-evaluate(Node("/", (inner, slope)), dict.fromkeys(inner.names(), 0.0)))
            if low <= root <= high:
                found[root] = min(smoothness, found.get(root, math.inf))
            return True

        def walk(node: Node, power: float = 1.0) -> bool:
            if not node.names():
                return True
            if node.op == "sqrt" or (node.op == "^" and not node.args[1].names()):
                exponent = 0.5 if node.op == "sqrt" else float(evaluate(node.args[1], {}))
                if exponent % 1 == 0 or node.args[0].op in ("abs", "max"):
                    return walk(node.args[0], power * exponent)
                return note(node.args[0], power * exponent)
            if node.op == "abs":
                return walk(node.args[0]) if power % 2 == 0 else note(node.args[0], power)
            if node.op in ("floor", "ceil"):
                return False
            if node.op == "sign":
                return note(node.args[0], 0.0)
            if node.op in ("min", "max"):
                return len(node.args) == 2 and note(Node("-", node.args), power if _ZERO in node.args else 1)
            return all(map(walk, node.args))

        return found if walk(self.tree) else None

    def smoothness(self, low: float = -math.inf, high: float = math.inf) -> float | None:
        kinks = self.kinks(low, high)
        if kinks is None or min(kinks.values(), default=1) <= 0:  # a jump may be multiplied away
            return None
        return min(kinks.values(), default=math.inf)
