"""A formula's parse tree in the notation of a paper, with the brackets that it needs and no others."""

import math

from simstudy.errors import InputError
from simstudy.formula.tree import Node, names_in, parse
from simstudy.report import notation
from simstudy.report.notation import SPACE, Math, bracketed, operator, row

_FULL_NAMES = {"asin": "arcsin", "acos": "arccos", "atan": "arctan"}
_SUMS = ("+", "-", "neg")


def typeset(formula: object, small: bool = False) -> Math | None:
    """None for text that is no formula, as a stored file may hold. If `small`, quotients have slashes."""
    try:
        return _written(parse(formula, "formula", names_in(formula, "formula")), small)
    except InputError:
        return None


def _written(node: Node, small: bool) -> Math:
    """`small` says that the node stands in an exponent, where a quotient has a slash."""
    match node.op, node.args:
        case "number", _:
            return notation.symbol("pi") if node.value == math.pi else notation.number(float(node.value))
        case "name", _:
            return notation.symbol(node.value)
        case "+", (left, right):
            return row(_written(left, small), operator("+"), _summand(right, small))
        case "-", (left, right):
            return row(_written(left, small), operator("-"), _factor(right, small))
        case "neg", (inner,):
            return row(operator("-"), _factor(inner, small))
        case "*", (left, right):
            return _product(left, right, small)
        case "/", (top, bottom) if small:
            return row(_leading(top, small), operator("/"), _atom(bottom, small))
        case "/", (top, bottom):
            return notation.fraction(_written(top, small), _written(bottom, small))
        case "^", (base, power):
            return notation.scripts(_atom(base, small), above=_written(power, small=True))
        case "sqrt", (inner,):
            return notation.root(_written(inner, small))
        case "abs", (inner,):
            return bracketed(_written(inner, small), "|", "|")
        case "log", (inner,) if _is_bare_log(node):
            return row(notation.upright("log"), notation.AFTER_FUNCTION, _written(inner, small))
    arguments = notation.separated([_written(argument, small) for argument in node.args])
    return row(notation.upright(_FULL_NAMES.get(node.op, node.op)), bracketed(arguments))


def _is_bare_log(node: Node) -> bool:
    """log n and log log n are written without brackets."""
    return node.op == "log" and (node.args[0].op == "name" or _is_bare_log(node.args[0]))


def _first(node: Node) -> Node:
    """The node that is written first."""
    return _first(node.args[0]) if node.op in ("+", "-", "*", "/", "^") else node


def _summand(node: Node, small: bool) -> Math:
    written = _written(node, small)
    return bracketed(written) if _first(node).op == "neg" else written


def _factor(node: Node, small: bool) -> Math:
    if node.op in _SUMS:
        return bracketed(_written(node, small))
    return _summand(node, small)


def _leading(node: Node, small: bool) -> Math:
    """A factor that another follows. It may start with a minus, and must not seem to take in what follows."""
    written = _written(node, small)
    if node.op in ("+", "-") or _is_bare_log(node) or (small and node.op == "/"):
        return bracketed(written)
    if node.op == "neg" and _ends_open(node.args[0], small):
        return bracketed(written)
    if node.op == "*" and _ends_open(node.args[1], small):
        return _product(node.args[0], node.args[1], small, closed=True)
    return written


def _ends_open(node: Node, small: bool) -> bool:
    """Whether a factor after this node could be read as part of its logarithm or its denominator."""
    if node.op == "*":
        return _ends_open(node.args[1], small)
    return _is_bare_log(node) or (small and node.op == "/")


def _product(left: Node, right: Node, small: bool, closed: bool = False) -> Math:
    """Factors stand side by side; a dot comes before a number. `closed` puts the last in brackets."""
    last = bracketed(_written(right, small)) if closed else _factor(right, small)
    first = _first(right)
    is_digit = first.op == "number" and first.value != math.pi
    between = operator("·") if is_digit else SPACE
    return row(_leading(left, small), between, last)


def _atom(node: Node, small: bool) -> Math:
    """The base of a power, or what follows a slash."""
    written = _written(node, small)
    is_plain_number = node.op == "number" and "^" not in written.tex
    if is_plain_number or node.op in ("name", "abs"):
        return written
    return bracketed(written)
