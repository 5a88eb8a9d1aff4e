"""Formulas as trees: parsing against a whitelist, writing back, and exact arithmetic on constants."""

import ast
import math
import operator
import re
import warnings
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any

from simstudy import limits
from simstudy.errors import ParameterError, quote, require, suggest

Exact = Fraction | float  # a float only for infinity

ELEMENTARY = ("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "exp", "log", "sqrt")
FUNCTIONS = (*ELEMENTARY, "abs", "sign", "floor", "ceil", "min", "max")
CONSTANTS = {"pi": math.pi, "inf": math.inf}

_ALIASES = {"ln": "log", "arcsin": "asin", "arccos": "acos", "arctan": "atan"}
_LOG_BASES = {"log2": 2, "log10": 10}
_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^"}
_COMPARISONS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "=="}
_TYPESET = str.maketrans({"−": "-", "–": "-", "×": "*", "·": "*", "π": "pi", "^": "**", "{": "(", "}": ")"})
_DIVIDED_POWER = re.compile(r"[^\d\s]\s*\*\*\s*(?P<exponent>-?\d{1,3})\s*/\s*(?P<divisor>\d{1,3})(?![\d.*])")
_LARGEST_NUMBER = 1e300

# How tightly each operator binds. Names, plain numbers and calls bind tightest.
_BINDING = {"or": 1, "and": 2, **dict.fromkeys(_COMPARISONS.values(), 3), "+": 4, "-": 4, "*": 5, "/": 5}
_BINDING |= {"neg": 6, "^": 7}
_TIGHTEST = 8


@dataclass(frozen=True)
class Node:
    """An operator or function `op` on `args`, or a leaf: "number" or "name", with its `value`."""

    op: str
    args: tuple["Node", ...] = ()
    value: Any = None

    def names(self) -> set[str]:
        """The variables in the formula."""
        if self.op == "name":
            return {self.value}
        return set().union(*(arg.names() for arg in self.args))

    def substitute(self, formulas: Mapping[str, "Node"]) -> "Node":
        """The formula with each variable in `formulas` replaced, all at once."""
        if self.op == "name":
            return formulas.get(self.value, self)
        return Node(self.op, tuple(arg.substitute(formulas) for arg in self.args), self.value)

    def as_base(self) -> str:
        """The formula's text, in brackets if it needs them to be raised to a power."""
        return self._within(_TIGHTEST)

    def _within(self, binding: int) -> str:
        own = _BINDING.get(self.op, _TIGHTEST)
        if self.op == "number" and not re.fullmatch(r"[\d.]+", str(self)):
            own = _BINDING["/"]
        if own < binding:
            return f"({self})"
        return str(self)

    def __str__(self) -> str:
        """Text that `parse` reads back as a formula of the same value."""
        if self.op == "name":
            return self.value
        if self.op == "number":
            return write_number(self.value)
        if self.op not in _BINDING:
            return f"{self.op}({', '.join(map(str, self.args))})"

        binding = _BINDING[self.op]
        first, *rest = self.args
        if self.op == "neg":
            return f"-{first._within(binding)}"
        if self.op == "^":
            return f"{first.as_base()}^{rest[0].as_base()}"
        operands = [first._within(binding), *(arg._within(binding + 1) for arg in rest)]
        if self.op == "/":
            return "/".join(operands)
        return f" {self.op} ".join(operands)


def number(value: float | Fraction) -> Node:
    return Node("number", value=exact(value))


def variable(name: str) -> Node:
    return Node("name", value=name)


@lru_cache(maxsize=4096, typed=True)
def exact(value: float | Fraction) -> Exact:
    """The simplest fraction that a float stands for: 0.2 is 1/5, and 2 * 0.6 - 1 is too."""
    if not isinstance(value, float):
        return Fraction(value)
    if math.isinf(value):
        return value
    simple = Fraction(value).limit_denominator(10**6)
    if abs(simple - value) <= 4e-15 * abs(value):  # a few roundings
        return simple
    return Fraction(value)


def write_number(value: Exact) -> str:
    """A number in its shorter form: 0.9 and not 9/10, but 1/3 and 1/32."""
    return min(str(value), repr(float(value)), key=len)


def parse(text: object, key: str, names: Collection[str] = (), condition: bool = False) -> Node:
    """Read a formula. Python's parser finds its structure, and nothing is executed.

    Args:
        text: The formula.
        key: The setting that it was given for, which errors name.
        names: The variables that it may use.
        condition: Whether it may also compare, and join comparisons with `and` and `or`.
    """
    reader = _Reader(text, key, names, condition)
    source = " ".join(str(text).translate(_TYPESET).split())
    require(len(source) <= limits.FORMULA_LENGTH, key, f"is longer than {limits.FORMULA_LENGTH} characters.")
    if stray := re.search(r"[^\w .,()+*/<>=-]", source):
        raise reader.refuse(f"the character {stray.group()!r} has no place in a formula.")

    try:
        with warnings.catch_warnings(action="ignore"):
            body = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise reader.refuse("it is not a formula. Check the brackets, and write each product with *.") from None
    return reader.convert(body, depth=0)


def refuse_bare_fractions(text: object, key: str) -> None:
    """Refuse n^-1/2 in a rate: it means (1/n)/2, and is surely meant as n^(-1/2). A term such as h^2/2 is let pass."""
    for found in _DIVIDED_POWER.finditer(str(text).translate(_TYPESET)):
        fraction = f"{found['exponent']}/{found['divisor']}"
        reducible = math.gcd(int(found["exponent"]), int(found["divisor"])) > 1
        advice = f"Write ^({fraction}) if that is the exponent, or else put the power in brackets."
        require(reducible, key, f"has ^{fraction}, which divides a power by {found['divisor']}. {advice}")


def names_in(text: object, key: str) -> list[str]:
    """The variables of a formula that may use any, in the order of their first appearance."""
    words = dict.fromkeys(re.findall(r"[^\W\d]\w*", str(text)))
    used = parse(text, key, words.keys() - CONSTANTS.keys()).names()
    return [word for word in words if word in used]


@dataclass(frozen=True)
class _Reader:
    """Turns Python's syntax tree into ours, and refuses whatever is not on the whitelist."""

    text: object
    key: str
    names: Collection[str]
    condition: bool

    def refuse(self, problem: str) -> ParameterError:
        return ParameterError(self.key, f"cannot be {quote(self.text)}: {problem}")

    def convert(self, node: ast.expr, depth: int) -> Node:
        def build(op: str, *children: ast.expr) -> Node:
            return Node(op, tuple(self.convert(child, depth + 1) for child in children))

        if depth > limits.FORMULA_DEPTH:
            raise self.refuse(f"it is nested more than {limits.FORMULA_DEPTH} deep.")

        match node:
            case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
                if abs(value) > _LARGEST_NUMBER:
                    raise self.refuse("a number in it is too large.")
                return number(value)
            case ast.Name(id=name):
                return self._name(name)
            case ast.UnaryOp(op=ast.UAdd()):
                return self.convert(node.operand, depth + 1)
            case ast.UnaryOp(op=ast.USub()):
                return build("neg", node.operand)
            case ast.BinOp() if type(node.op) in _OPERATORS:
                return build(_OPERATORS[type(node.op)], node.left, node.right)
            case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]) if name in _LOG_BASES:
                return Node("/", (build("log", argument), Node("log", (number(_LOG_BASES[name]),))))
            case ast.Call(func=ast.Name(id=name), keywords=[]):
                return build(self._function(name, len(node.args)), *node.args)
            case ast.Compare() if self.condition and all(type(op) in _COMPARISONS for op in node.ops):
                sides = [node.left, *node.comparators]
                steps = zip(node.ops, sides, sides[1:])
                return Node("and", tuple(build(_COMPARISONS[type(op)], left, right) for op, left, right in steps))
            case ast.BoolOp(op=ast.And()) if self.condition:
                return build("and", *node.values)
            case ast.BoolOp(op=ast.Or()) if self.condition:
                return build("or", *node.values)
        raise self.refuse("a formula holds only numbers, names, + - * / ^ and elementary functions.")

    def _name(self, name: str) -> Node:
        if name in self.names:
            return variable(name)
        if name in CONSTANTS:
            return number(CONSTANTS[name])
        if not self.names:
            raise self.refuse("it must be a number.")
        if name == "e":
            raise self.refuse("e is not known. For Euler's number, write exp(1).")
        if len(name) > 1 and set(name) <= set(self.names):
            raise self.refuse(f"{name} is not known. Did you mean {'*'.join(name[:10])}?")
        raise self.refuse(f"{name} is not known. {suggest(name, self.names)}")

    def _function(self, name: str, arguments: int) -> str:
        name = _ALIASES.get(name, name)
        if name not in FUNCTIONS:
            raise self.refuse(f"{name} is not a known function. {suggest(name, FUNCTIONS)}")
        if name in ("min", "max"):
            if arguments < 2:
                raise self.refuse(f"{name} takes two or more arguments.")
        elif arguments != 1:
            raise self.refuse(f"{name} takes one argument.")
        return name


def _product(left: Exact, right: Exact) -> Exact:
    """A product in which 0 times an infinite size is 0, as in the theorems."""
    if left == 0 or right == 0:
        return Fraction(0)
    return left * right


def _power(base: Exact, power: Exact) -> Exact:
    """Exact for whole powers, unless the result would have very many digits."""
    approximate = math.pow(base, power)
    whole = isinstance(power, Fraction) and power.denominator == 1 and abs(power) <= 64
    short = isinstance(base, Fraction) and (base.numerator * base.denominator).bit_length() <= 256
    if whole and short:
        return base**power
    return approximate


_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": _product,
    "/": operator.truediv,
    "^": _power,
    "neg": operator.neg,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "abs": abs,
    "floor": math.floor,
    "ceil": math.ceil,
    "min": min,
    "max": max,
    "sign": lambda value: math.copysign(1, value),
    **{name: getattr(math, name) for name in ELEMENTARY},
}


def constant(node: Node, values: Mapping[str, Exact], key: str) -> Exact:
    """The value of a formula whose names all have `values`; exact wherever it is rational.

    A condition is 1 or 0. Its clauses are taken in turn, so that one can guard the next.
    """
    operands = (constant(arg, values, key) for arg in node.args)
    match node.op:
        case "number":
            return node.value
        case "name":
            return values[node.value]
        case "and":
            return exact(all(operands))
        case "or":
            return exact(any(operands))

    arguments = list(operands)
    undefined = ParameterError(key, "holds a constant that is undefined or too large, such as 1/0.")
    try:
        result = _ARITHMETIC[node.op](*arguments)
        if not math.isfinite(result) and math.inf not in map(abs, arguments):
            raise undefined
        return exact(result)
    except (ArithmeticError, ValueError):
        raise undefined from None


def read_number(text: object, key: str) -> Exact:
    """A number typed as 0.2, 1/5, 1e6 or 2**20."""
    return constant(parse(text, key), {}, key)
