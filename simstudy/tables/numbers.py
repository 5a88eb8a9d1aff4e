"""Cells as numbers and as labels. A cell that can be read in two ways stops with a question."""

import math
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api.types import is_complex_dtype, is_numeric_dtype

from simstudy.arrays import Array
from simstudy.errors import quote
from simstudy.tables import names
from simstudy.tables.sheet import Sheet, tidy

MISSING = ("", "na", "nan", "n/a", "null", "none", "missing", "nothing", "<na>", "-", "--", "–", "—", ".")

_SAMPLE = 500  # cells that show what a column holds
_THOUSANDS = {".": ",", ",": "."}  # the mark of thousands that goes with each decimal mark
_NUMERAL = r"[-+]?[.,]?[0-9]"  # the start of a number
_BARE = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"
_SPACED = "([0-9])[ '’\xa0\u202f\u2009]((?:[0-9]{3})+(?:[^0-9]|$))"  # thousands, as in 10 000
_LABELLED = r"^[A-Za-z_]+\s*[=:]?\s*([-+]?\.?[0-9])"  # as in N = 100
_WITH_ERROR = r"^([-+]?[.,]?[0-9][^(\[±]*?)\s*(?:[(\[]±?\s*([^()\[\]]+)[)\]]|(?:±|\+/?-)\s*(.+))$"
_POWER = re.compile(r"(?:(?P<factor>[^×x*·]+?)\s*[×x*·]\s*)?(?P<base>\d+)(?:\^|\*\*)\(?(?P<power>[-+]?[\d.]+)\)?")
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+")
_MULTIPLES = {"k": 1e3, "K": 1e3, "M": 1e6}


def is_typed(cells: pd.Series) -> bool:
    """Whether a column holds real numbers, and not text that spells them."""
    return is_numeric_dtype(cells) and not is_complex_dtype(cells)


def is_numeric(cells: pd.Series) -> bool:
    """Whether most of the cells that are not missing look like numbers; or any, in a column named like a loss."""
    if is_typed(cells):
        return bool(cells.notna().any())
    text = _text(_sample(cells))
    found = text[~text.str.lower().isin(MISSING)].str.fullmatch(rf"{_NUMERAL}[0-9.,eEdD+-]*\s*([^\sA-Za-wyz].*)?")
    return bool(found.any() and (found.mean() >= 0.5 or names.is_loss(str(cells.name))))


def is_ladder(sizes: Sequence[float]) -> bool:
    """Whether bare numbers can be taken for sizes: they are in order, and no two are neighbours, as labels are."""
    steps = np.diff(sizes)
    in_order = (steps > 0).all() or (steps < 0).all()
    return bool(len(steps) and in_order and min(sizes) > 0 and (np.abs(steps) != 1).all())


def with_errors(sheet: Sheet, column: str) -> tuple[Array, Array | None]:
    """A column's numbers, and the standard errors of cells such as `0.125 (0.004)` or `0.125 ± 0.004`.

    A cell that is marked as missing, or that holds a message, is NaN.
    """
    cells = sheet.frame[column]
    if is_typed(cells):
        return cells.to_numpy(float, na_value=np.nan), None
    text = _text(cells)
    if not text.str.contains(r"[0-9]\s*(?:[(\[±]|\+/?-)").any():
        return _parsed(sheet, column, text), None
    parts = text.str.extract(_WITH_ERROR)
    numbers = parts[0].fillna(text)
    errors = parts[1].fillna(parts[2]).fillna("")
    last_digits = errors.str.fullmatch(r"[1-9][0-9]*|[-+][0-9]+") & numbers.str.contains(r"[.,][0-9]")
    advice = "Write the standard error, or the power of ten, in full."
    sheet.refuse(column, last_digits, f"has a whole number in brackets. {advice}")
    return _parsed(sheet, column, numbers), _parsed(sheet, column, errors)


def values(sheet: Sheet, column: str) -> Array:
    """A column of results, without their standard errors."""
    return with_errors(sheet, column)[0]


def settings(sheet: Sheet, column: str) -> Array:
    """A column of sizes or other settings, which may be labelled as in `N = 10,000`. Words are NaN."""
    cells = _filled_down(sheet, column)
    if is_typed(cells):
        return cells.to_numpy(float, na_value=np.nan)
    return _parsed(sheet, column, _text(cells).str.replace(_LABELLED, r"\1", regex=True), are_settings=True)


def labels(sheet: Sheet, column: str) -> pd.Categorical:
    """A column that names groups, as text in the order of first appearance."""
    cells = _filled_down(sheet, column)
    codes, found = pd.factorize(cells if is_typed(cells) else cells.astype("str").where(cells.notna(), ""))
    texts = [f"{cell:.15g}" if isinstance(cell, float) else tidy(str(cell)) for cell in found]
    merged, categories = pd.factorize(np.array([*texts, ""], object))  # a missing number has the code -1
    return pd.Categorical.from_codes(merged[codes], categories)


def decimal_mark(sheet: Sheet) -> str | None:
    """The decimal mark that the user gave, or else that of the columns which only one mark fits, if they agree."""
    if sheet.decimal:
        return sheet.decimal
    shown = set()
    for _, cells in sheet.frame.items():
        fitting = [] if is_typed(cells) else _fitting_marks(_text(_sample(cells)))
        if len(fitting) == 1:
            shown.update(fitting)
    return shown.pop() if len(shown) == 1 else None


def _sample(cells: pd.Series) -> pd.Series:
    return cells.iloc[:: len(cells) // _SAMPLE + 1]


def _text(cells: pd.Series) -> pd.Series:
    """Cells as text, with plain minus signs and no spaces between thousands."""
    text = cells.astype("str").where(cells.notna(), "").str.replace("−", "-").str.strip()
    while not text.equals(closed := text.str.replace(_SPACED, r"\1\2", regex=True)):
        text = closed
    return text


def _misfits(text: pd.Series, mark: str) -> pd.Series:
    """Whether each cell starts with a number that cannot have been written with this decimal mark."""
    fraction = rf"(?:[{mark}][0-9]*)?"
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{_THOUSANDS[mark]}][0-9]{{3}})+{fraction}(?:[^0-9.,eE]|$)"
    plain = rf"(?:[0-9]+{fraction}|[{mark}][0-9]+)(?:[^0-9.,]|$)"
    return text.str.match(_NUMERAL) & ~text.str.match(rf"[-+]?(?:{grouped}|{plain})")


def _fitting_marks(text: pd.Series) -> list[str]:
    return [mark for mark in _THOUSANDS if not _misfits(text, mark).any()]


def _column_mark(sheet: Sheet, column: str, text: pd.Series, are_settings: bool) -> str:
    """The decimal mark that fits every cell of a column. Both fit 1,250 and 2.025: the other columns then decide."""
    marked = text.str.match(r"[-+]?[0-9]*[.,][0-9]")
    if not marked.any():
        return "."
    fitting = _fitting_marks(text)
    if len(fitting) == 1:
        return fitting[0]
    mark = decimal_mark(sheet)
    if not fitting:
        sheet.refuse(column, _misfits(text, mark or "."), "is no number, or has another decimal mark than its column.")

    sign = "," if text[marked].str.contains(",").any() else "."
    has_whole = (text.str.match(_NUMERAL) & ~marked).any()
    if sheet.decimal or (mark and not (are_settings and mark == sign)):  # a size of 10,000 is never taken for 10
        return mark or "."
    if are_settings and has_whole and text[marked].str.endswith("0").any():  # nothing writes 500 and 1.000 as decimals
        return _THOUSANDS[sign]
    fixed_point = sign == "." and not has_whole  # as %.3f writes numbers
    if not (fixed_point and (mark == "." or not (are_settings or sheet.separator == ";"))):
        options = {".": "--decimal point", ",": "--decimal comma"}
        advice = f"Add {options[sign]} if it marks decimals, or {options[_THOUSANDS[sign]]} if it sets off thousands."
        sheet.refuse(column, marked, f"has a {sign!r} that can be read in two ways. {advice}")
    return "."


def _parsed(sheet: Sheet, column: str, text: pd.Series, are_settings: bool = False) -> Array:
    """The number in each cell. Bare numbers are converted at once, and each other distinct cell by itself."""
    mark = _column_mark(sheet, column, text, are_settings)
    text = text.where(~text.str.match(_NUMERAL), text.str.replace(_THOUSANDS[mark], "").str.replace(mark, "."))
    bare = text.str.fullmatch(_BARE).to_numpy(bool)
    read = {cell: math.nan if cell.lower() in MISSING else number(cell) for cell in text[~bare].unique()}
    unread = [cell for cell, found in read.items() if found is None]
    if doubtful := [cell for cell in unread if not _is_message(cell)]:
        advice = "" if doubtful[0].isascii() else " If it is garbled, give --encoding, such as cp1252."
        sheet.refuse(column, text.isin(doubtful), f"is not a number.{advice}")
    if unread and not are_settings:
        sheet.remark(f"text in {text.isin(unread).sum():,} cells, such as {quote(unread[0])}, counts as failed")
    numbers = np.empty(len(text))
    numbers[bare] = text[bare].astype("float64[pyarrow]").to_numpy(float)
    numbers[~bare] = text[~bare].map(read).to_numpy(float, na_value=np.nan)
    return numbers


def number(cell: str) -> float | None:
    """The value of a cell such as 2^10, 1.5 × 10⁻³, 1/64, 1d-3, 16k or 95%. None if it is no number."""
    cell = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺]+", lambda power: "^" + power[0].translate(_SUPERSCRIPTS), cell).replace("∞", "inf")
    try:
        if power := _POWER.fullmatch(cell):
            return float(power["factor"] or 1) * float(power["base"]) ** float(power["power"])
        if fraction := re.fullmatch(r"(\d+)/(\d+)", cell):
            return int(fraction[1]) / int(fraction[2])
        if cell[-1:] in _MULTIPLES:
            return float(cell[:-1]) * _MULTIPLES[cell[-1]]
        if cell.endswith("%"):
            return float(cell[:-1]) / 100
        return None if "_" in cell else float(re.sub(r"(?<=\d)[dD](?=[-+]?\d)", "e", cell))
    except (ValueError, ArithmeticError):
        return None


def _is_message(cell: str) -> bool:
    """Whether a cell stands in for a number, as a sentence or #DIV/0! does, and is not one that we cannot read."""
    is_sentence = len(re.findall(r"[^\W\d_]{2,}", cell)) > 2
    return is_sentence or not re.search(r"\d", cell) or bool(re.fullmatch(r"#[A-Z/0]+[!?]?", cell))


def _filled_down(sheet: Sheet, column: str) -> pd.Series:
    """A column with its blanks filled in, if each value stands once above a run of them, as merged cells leave it."""
    cells = sheet.frame[column]
    if is_typed(cells) or cells.iloc[:2].isin([""]).tolist() != [False, True]:
        return cells
    filled = (cells != "").to_numpy()
    if (filled[1:] & filled[:-1]).any() or filled[-1] or cells[filled].nunique() < 2:
        return cells
    sheet.remark(f"blank cells of column {column} repeat the one above")
    return cells.where(filled).ffill()
