"""Columns by name, formulas in columns, and conditions on rows."""

import operator
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from simstudy.arrays import Array
from simstudy.errors import InputError, ParameterError, quote, require, shorten, suggest
from simstudy.formula.calculus import evaluate
from simstudy.formula.tree import names_in, parse, read_number
from simstudy.tables import names, numbers
from simstudy.tables.sheet import Sheet

Reader = Callable[[Sheet, str], Array]

_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "==": operator.eq,
    "!=": operator.ne,
}
_CONDITION = re.compile(r"(.+?)(<=|>=|==|!=|=|<|>)(.*)", re.DOTALL)


def matching(sheet: Sheet, name: str) -> list[str]:
    """The column of exactly that name, or else those that differ from it only in letter case and punctuation."""
    if name in sheet.frame:
        return [name]
    if re.search(r"[-+*/^(]", name):  # it may be a formula, which must not be taken for the column that it names
        return [column for column in sheet.frame if column.lower() == name.strip().lower()]
    return [column for column in sheet.frame if names.simple(column) == names.simple(name)]


def find(sheet: Sheet, name: str, option: str) -> str:
    """The one column that an option names."""
    found = matching(sheet, name)
    require(len(found) < 2, f"{option}:", f"{sheet.source} has several columns called {quote(name)}.")
    require(found, f"{option}:", f"{sheet.source} has no column {quote(name)}. {suggest(name, sheet.frame)}")
    return found[0]


def listed(sheet: Sheet) -> str:
    return f"columns: {shorten(', '.join(sheet.frame), 200)}"


def used_by(sheet: Sheet, text: str, option: str) -> dict[str, str]:
    """The column of that name, or else the column behind each name of that formula."""
    if matching(sheet, text) or not re.search(r"[-+*/^(]", text):
        return {text: find(sheet, text, option)}
    return {name: find(sheet, name, option) for name in names_in(text, option)}


def computed(sheet: Sheet, text: str, option: str, read: Reader = numbers.values) -> Array:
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


def chosen_rows(sheet: Sheet, condition: str) -> Array:
    """Whether each row meets a condition such as `method=new`, `n!=Total` or `level>=2`."""
    parts = _CONDITION.fullmatch(condition)
    if not parts:
        raise InputError(
            f"--where must compare a column with a value, as in method=new or 'n>=100': {quote(condition)}."
        )
    left, sign, right = (part.strip() for part in parts.groups())
    compare = _COMPARISONS[sign]
    if sign in ("=", "==", "!=") and matching(sheet, left):
        return compare(_equal(sheet, find(sheet, left, "--where"), right), True)
    require(not re.search(r"[<>=]", right), "--where", "takes one comparison. Repeat the option for each.")
    bound = constant(right)
    return compare(
        computed(sheet, left, "--where", numbers.index_values),
        computed(sheet, right, "--where", numbers.index_values) if bound is None else bound,
    )


def _equal(sheet: Sheet, column: str, value: str) -> Array:
    """Whether each cell is this text, or the same number in another spelling."""
    cells = numbers.labels(sheet, column)
    texts = pd.Series(cells.categories)
    same = texts.isin([value, value.strip("'\"")]).to_numpy()
    if (number := constant(value)) is not None:
        is_whole = texts.str.fullmatch(r"\D*[1-9]\d{0,2}(,\d{3})+") & (numbers.decimal_mark(sheet) != ",")
        plain = texts.str.replace(",", ".").where(~is_whole, texts.str.replace(",", ""))
        spelt = pd.to_numeric(plain.str.replace(r"^\w+\s*=|\s", "", regex=True), errors="coerce")
        same = same | np.isclose(spelt.to_numpy(float), number, rtol=1e-12, atol=0)
    return same[cells.codes]
