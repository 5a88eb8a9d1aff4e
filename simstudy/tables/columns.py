"""Formulas in a sheet's columns, and conditions on its rows."""

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from simstudy.arrays import Array
from simstudy.errors import InputError, ParameterError, quote, require, shorten
from simstudy.formula.calculus import evaluate
from simstudy.formula.tree import names_in, parse, read_number
from simstudy.tables import numbers
from simstudy.tables.sheet import OPERATOR, Sheet

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "!=": operator.ne}
_CONDITION = re.compile(r"(.+?)(<=|>=|==|!=|=|<|>)(.*)", re.DOTALL)


def used_by(sheet: Sheet, text: str, option: str) -> dict[str, str]:
    """The column that `text` names, or else the column behind each name in that formula."""
    if sheet.matching(text) or not OPERATOR.search(text):
        return {text: sheet.find(text, option)}
    return {name: sheet.find(name, option) for name in names_in(text, option)}


def computed(sheet: Sheet, text: str, option: str, read: Callable[[Sheet, str], Array] = numbers.values) -> Array:
    """The numbers of a column, or of a formula in columns."""
    variables = {name: read(sheet, column) for name, column in used_by(sheet, text, option).items()}
    if text in variables:
        return variables[text]
    return np.broadcast_to(evaluate(parse(text, option, variables), variables), len(sheet.frame))


def constant(text: str) -> float | None:
    """The value of a number or of a formula without names, such as -1/3; otherwise None."""
    try:
        return float(read_number(text, ""))
    except ParameterError:
        return None


def selected(sheet: Sheet, conditions: Sequence[str]) -> Sheet:
    """The sheet with only the rows that meet every condition, such as `method=new`, `n!=Total` or `level>=2`."""
    before = len(sheet.frame)
    for condition in conditions:
        parts = _CONDITION.fullmatch(condition)
        if not parts:
            raise InputError(f"--where must be a comparison, such as method=new or 'n>=100': {quote(condition)}.")
        left, sign, right = (part.strip() for part in parts.groups())
        chosen = _meets(sheet, left, sign, right)
        if not chosen.any():
            found = [", ".join(numbers.labels(sheet, column).unique()[:8]) for column in sheet.matching(left)]
            has = f" It has: {shorten(found[0])}." if found else ""
            raise InputError(f"--where {quote(condition)} matches no row of {sheet.source}.{has}")
        sheet = replace(sheet, frame=sheet.frame[chosen])
    if before > len(sheet.frame):
        sheet.remark(f"--where left out {before - len(sheet.frame):,} more")
    return sheet


def _meets(sheet: Sheet, left: str, sign: str, right: str) -> Array:
    """Whether each row meets one comparison. A cell equals a value if it is that text, or that number."""
    bound = constant(right)
    if sign in ("=", "==", "!=") and sheet.matching(left):
        column = sheet.find(left, "--where")
        labels = numbers.labels(sheet, column)
        equal = labels.isin([right, right.strip("'\"")])
        if bound is not None and pd.Series(labels.categories).str.fullmatch(r"\D*|(\w+ ?= ?)?[-+\d., eE^/k]+").all():
            equal |= np.isclose(numbers.settings(sheet, column), bound, rtol=1e-12, atol=0)
        return equal != (sign == "!=")
    require(not re.search(r"[<>=]", right), "--where", "takes one comparison. Repeat the option for each.")
    other = computed(sheet, right, "--where", numbers.settings) if bound is None else bound
    return _ORDERS.get(sign, operator.eq)(computed(sheet, left, "--where", numbers.settings), other)
