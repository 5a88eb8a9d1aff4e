"""Formulas as trees: parsing against a whitelist, and exact arithmetic on constants."""

import ast
import math
import operator
import re
import warnings
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from simstudy import limits
from simstudy.errors import ParameterError, quote, require, suggest

Exact = Fraction | float  # a float only for infinity


@dataclass(frozen=True)
class Node:
    """An operator or function `op` on `args`, or a leaf: "number" or "name", with its `value`."""

    op: str
    args: tuple["Node", ...] = ()
    value: Any = None

    def names(self) -> set[str]:
        return {self.value} if self.op == "name" else set().union(*(arg.names() for arg in self.args))


ELEMENTARY = ("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "exp", "log", "sqrt")
FUNCTIONS = (*ELEMENTARY, "abs", "sign", "min", "max")
_ALIASES = {"ln": "log", "arcsin": "asin", "arccos": "acos", "arctan": "atan"}
_CONSTANTS = {"pi": math.pi, "inf": math.inf}
_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^"}
_COMPARISONS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "=="}
_TYPESET = str.maketrans({"−": "-", "–": "-", "×": "*", "·": "*", "π": "pi", "^": "**"})
_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": lambda a, b: a and b and a * b,  # 0 times an infinite size is 0
    "/": operator.truediv,
    "neg": operator.neg,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "abs": abs,
    "min": min,
    "max": max,
    "sign": lambda value: math.copysign(1, value),
    **{name: getattr(math, name) for name in ELEMENTARY},
}


def number(value: float | Fraction) -> Node:
    return Node("number", value=exact(value))


def exact(value: float | Fraction) -> Exact:
    """The simplest fraction that a float stands for: 0.2 is 1/5, and 2 * 0.6 - 1 is too."""
    if not isinstance(value, float):
        return Fraction(value)
    if math.isinf(value):
        return value
    simple = Fraction(value).limit_denominator(10**6)
    return simple if abs(simple - value) <= 4e-15 * abs(value) else Fraction(value)


def parse(text: object, key: str, names: Collection[str] = (), condition: bool = False) -> Node:
    """Read the formula given for `key`, in the variables `names`. A `condition` may also compare."""
    source = " ".join(str(text).translate(_TYPESET).split())

    def refuse(problem: str) -> ParameterError:
        return ParameterError(key, f"cannot be {quote(text)}: {problem}")

    def convert(node: ast.expr, depth: int) -> Node:
        def build(op: str, *children: ast.expr) -> Node:
            return Node(op, tuple(convert(child, depth + 1) for child in children))

        if depth > limits.FORMULA_DEPTH:
            raise refuse(f"it is nested more than {limits.FORMULA_DEPTH} deep.")
        match node:
            case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
                if abs(value) > 1e300:
                    raise refuse("a number in it is too large.")
                return number(value)
            case ast.Name(id=name) if name in names:
                return Node("name", value=name)
            case ast.Name(id=name) if name in _CONSTANTS:
                return number(_CONSTANTS[name])
            case ast.Name(id=name):
                raise refuse(f"{name} is not known. {suggest(name, names)}" if names else "it must be a number.")
            case ast.UnaryOp(op=ast.UAdd()):
                return convert(node.operand, depth + 1)
            case ast.UnaryOp(op=ast.USub()):
                return build("neg", node.operand)
            case ast.BinOp() if type(node.op) in _OPERATORS:
                return build(_OPERATORS[type(node.op)], node.left, node.right)
            case ast.Call(func=ast.Name(id=name), keywords=[]):
                name = _ALIASES.get(name, name)
                if name not in FUNCTIONS:
                    raise refuse(f"{name} is not a known function. {suggest(name, FUNCTIONS)}")
                several = name in ("min", "max")
                if len(node.args) < 2 if several else len(node.args) != 1:
                    raise refuse(f"{name} takes {'two or more arguments' if several else 'one argument'}.")
                return build(name, *node.args)
            case ast.Compare() if condition and all(type(op) in _COMPARISONS for op in node.ops):
                sides = [node.left, *node.comparators]
                steps = zip(node.ops, sides, sides[1:])
                return Node("and", tuple(build(_COMPARISONS[type(op)], a, b) for op, a, b in steps))
            case ast.BoolOp() if condition:
                return build("and" if isinstance(node.op, ast.And) else "or", *node.values)
        raise refuse("a formula holds only numbers, names, + - * / ^ and elementary functions.")

    require(len(source) <= limits.FORMULA_LENGTH, key, f"is longer than {limits.FORMULA_LENGTH} characters.")
    if stray := re.search(r"[^\w .,()+*/<>=-]", source):
        raise refuse(f"the character {stray.group()!r} has no place in a formula.")
    try:
        with warnings.catch_warnings(action="ignore"):
            body = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise refuse("it is not a formula. Check the brackets, and write each product with *.") from None
    return convert(body, 0)


def constant(node: Node, values: Mapping[str, Exact], key: str) -> Exact:
    """The value of a formula whose names all have `values`; exact wherever it is rational."""
    if node.op in ("number", "name"):
        return node.value if node.op == "number" else values[node.value]
    if node.op in ("and", "or"):  # lazily, so that a clause can guard the next
        return exact((all if node.op == "and" else any)(constant(arg, values, key) for arg in node.args))
    args = [constant(arg, values, key) for arg in node.args]
    try:
        result = _power(*args) if node.op == "^" else _ARITHMETIC[node.op](*args)
        return exact(result if math.isfinite(result) or math.inf in map(abs, args) else math.nan)
    except (ArithmeticError, ValueError):
        raise ParameterError(key, "holds a constant that is undefined or too large, such as 1/0.") from None


def _power(base: Exact, power: Exact) -> Exact:
    approximate = math.pow(base, power)
    whole = isinstance(power, Fraction) and power.denominator == 1 and abs(power) <= 64
    short = isinstance(base, Fraction) and (base.numerator * base.denominator).bit_length() <= 256
    return base**power if whole and short else approximate


def read_number(text: object, key: str) -> Exact:
    """A number typed as 0.2, 1/5, 1e6 or 2**20."""
    return constant(parse(text, key), {}, key)
