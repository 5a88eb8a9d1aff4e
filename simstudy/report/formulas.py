"""A formula's parse tree in TeX, as a paper writes it: with the brackets that it needs and no others."""

import math

from simstudy.errors import InputError
from simstudy.formula.tree import Node, names_in, parse
from simstudy.report import notation

_FULL_NAMES = {"asin": "arcsin", "acos": "arccos", "atan": "arctan"}
_TEX_FUNCTIONS = ("sin", "cos", "tan", "arcsin", "arccos", "arctan", "sinh", "cosh", "tanh", "exp", "log", "min", "max")
_SUMS = ("+", "-", "neg")


def typeset(formula: object, small: bool = False) -> str | None:
    """A formula in TeX; None for text that is no formula. If `small`, quotients have slashes."""
    try:
        return _written(parse(formula, "formula", names_in(formula, "formula")), small)
    except InputError:
        return None


def _written(node: Node, small: bool) -> str:
    """A node in TeX. `small` says that it stands in an exponent, where a quotient has a slash."""
    match node.op, node.args:
        case "number", _:
            return "π" if node.value == math.pi else notation.number(float(node.value))
        case "name", _:
            return notation.symbol(node.value)
        case "+", (left, right):
            return f"{_written(left, small)} + {_summand(right, small)}"
        case "-", (left, right):
            return f"{_written(left, small)}-{_factor(right, small)}"
        case "neg", (inner,):
            return f"-{_factor(inner, small)}"
        case "*", (left, right):
            return _product(left, right, small)
        case "/", (top, bottom) if small:
            return f"{_leading(top, small)}/{_atom(bottom, small)}"
        case "/", (top, bottom):
            return rf"\frac{{{_written(top, small)}}}{{{_written(bottom, small)}}}"
        case "^", (base, power):
            return f"{_atom(base, small)}^{{{_written(power, small=True)}}}"
        case "sqrt", (inner,):
            return rf"\sqrt{{{_written(inner, small)}}}"
        case "abs", (inner,):
            return _bracketed(_written(inner, small), "|", "|")
        case "log", (inner,) if _is_bare_log(node):
            return rf"\log {_written(inner, small)}"
    name = _FULL_NAMES.get(node.op, node.op)
    function = f"\\{name}" if name in _TEX_FUNCTIONS else rf"\mathrm{{{name}}}"
    return function + _bracketed(", ".join(_written(argument, small) for argument in node.args))


def _bracketed(inside: str, left: str = "(", right: str = ")") -> str:
    """TeX in brackets, which stretch around a fraction."""
    return rf"\left{left} {inside} \right{right}" if r"\frac" in inside else f"{left}{inside}{right}"


def _is_bare_log(node: Node) -> bool:
    """log n and log log n are written without brackets."""
    return node.op == "log" and (node.args[0].op == "name" or _is_bare_log(node.args[0]))


def _first(node: Node) -> Node:
    """The node that is written first."""
    return _first(node.args[0]) if node.op in ("+", "-", "*", "/", "^") else node


def _summand(node: Node, small: bool) -> str:
    written = _written(node, small)
    return _bracketed(written) if _first(node).op == "neg" else written


def _factor(node: Node, small: bool) -> str:
    if node.op in _SUMS:
        return _bracketed(_written(node, small))
    return _summand(node, small)


def _leading(node: Node, small: bool) -> str:
    """A factor that another follows. It may start with a minus, and must not seem to take in what follows."""
    written = _written(node, small)
    if node.op in ("+", "-") or _is_bare_log(node) or (small and node.op == "/"):
        return _bracketed(written)
    if node.op == "neg" and _ends_open(node.args[0], small):
        return _bracketed(written)
    if node.op == "*" and _ends_open(node.args[1], small):
        return _product(node.args[0], node.args[1], small, closed=True)
    return written


def _ends_open(node: Node, small: bool) -> bool:
    """Whether a factor after this node could be read as part of its logarithm or its denominator."""
    if node.op == "*":
        return _ends_open(node.args[1], small)
    return _is_bare_log(node) or (small and node.op == "/")


def _product(left: Node, right: Node, small: bool, closed: bool = False) -> str:
    """Factors stand side by side; a dot comes before a number. `closed` puts the last in brackets."""
    last = _bracketed(_written(right, small)) if closed else _factor(right, small)
    first = _first(right)
    is_digit = first.op == "number" and first.value != math.pi
    between = "·" if is_digit else r"\,"
    return _leading(left, small) + between + last


def _atom(node: Node, small: bool) -> str:
    """The base of a power, or what follows a slash."""
    written = _written(node, small)
    is_plain_number = node.op == "number" and "^" not in written
    if is_plain_number or node.op in ("name", "abs"):
        return written
    return _bracketed(written)
