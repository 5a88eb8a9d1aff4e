"""Cells as numbers and as labels. A cell that could be read in two ways stops with a message; it is never guessed."""

import math
import re
import unicodedata

import numpy as np
import pandas as pd

from simstudy.arrays import Array
from simstudy.errors import InputError, quote
from simstudy.tables import names
from simstudy.tables.sheet import MISSING, Sheet

_SAMPLE = 500  # cells that show what a column holds
_SPACE = "[\\s'’\xa0\u202f\u2009]"  # between thousands
_NAME = r"^[A-Za-z_]+\s*[=:]?\s*([-+]?\.?\d)"  # before a size, as in N = 100
_BRACKETS = r"^(?P<value>[^(\[±]+?)\s*(?:[(\[]±?\s*(?P<round>[^()\[\]]+)[)\]]|(?:±|\+/?-)\s*(?P<signed>.+))$"
_POWER = re.compile(r"(?:(?P<factor>[^×x*·]+?)\s*[×x*·]\s*)?(?P<base>\d+)(?:\^|\*\*)\(?(?P<power>[-+]?[\d.]+)\)?")
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+")
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]?")
_WORD = re.compile(r"[^\W\d_]{2,}")
_MULTIPLES = {"k": 1e3, "K": 1e3, "M": 1e6}
_OTHER = {".": ",", ",": "."}


def _grouped(sign: str) -> str:
    """The form of a number whose thousands are set off by `sign`."""
    return rf"[-+]?[1-9]\d{{0,2}}(?:[{sign}]\d{{3}})+(?:[{_OTHER[sign]}]\d*)?"


def _text(cells: pd.Series) -> pd.Series:
    text = cells.astype("str").where(cells.notna(), "").str.replace("−", "-")
    while text.str.contains(rf"\d{_SPACE}\d{{3}}(?:\D|$)").any():
        text = text.str.replace(rf"(\d){_SPACE}(\d{{3}}(?:\D|$))", r"\1\2", regex=True)
    return text.str.strip()


def _sample(cells: pd.Series) -> pd.Series:
    return cells.iloc[:: len(cells) // _SAMPLE + 1]


def _is_typed(cells: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(cells) and not pd.api.types.is_complex_dtype(cells)


def stop(sheet: Sheet, column: str, bad: "Array | pd.Series", problem: str) -> None:
    """Name the first cell at which `bad` is true, if there is one."""
    if bad.any():
        at = int(np.argmax(bad))
        raise InputError(
            f"{sheet.place(sheet.frame.index[at], column)}: {quote(sheet.frame[column].iloc[at])} {problem}"
        )


def decimal_mark(sheet: Sheet) -> str | None:
    """The mark of cells such as 0,5 or 12.25, which cannot be thousands; None if there are none, or both kinds."""
    if sheet.decimal:
        return sheet.decimal
    cells = pd.concat([_text(_sample(column)) for _, column in sheet.frame.items()])
    marks = []
    for mark in ".,":
        fractional = cells.str.fullmatch(rf"[-+]?\d*[{mark}]\d+([eE][-+]?\d+)?(\s*[(\[±].*)?")
        if (fractional & ~cells.str.fullmatch(_grouped(mark) + r"(\s*[(\[±].*)?")).any():
            marks.append(mark)
    return marks[0] if len(marks) == 1 else None


def is_plain(cells: pd.Series, mark: str) -> bool:
    """Whether the cells are bare numbers with this decimal mark, some of which rule out thousands marks."""
    present = cells[~cells.isin(["", "NA", "NaN", "nan"])]
    marked = present[present.str.contains(mark, regex=False)]
    plain = present.str.fullmatch(rf"[-+]?(0|[1-9]\d*)([{mark}]\d*)?([eE][-+]?\d+)?").all()
    return bool(len(present) and plain and not (len(marked) and marked.str.fullmatch(_grouped(mark)).all()))


def is_numeric(cells: pd.Series) -> bool:
    """Whether most of the cells that are not missing look like numbers; or any, in a column named like a loss."""
    if _is_typed(cells):
        return bool(_sample(cells).notna().any() or cells.notna().any())
    text = _text(_sample(cells))
    present = text[~text.str.lower().isin(MISSING)]
    found = present.str.fullmatch(r"[-+]?[.,]?\d[\d.,eEdD+-]*\s*([(\[±×x*^%/+].*)?")
    return bool(found.any() and (found.mean() >= 0.5 or names.is_loss(str(cells.name))))


def _sets_off_thousands(sheet: Sheet, column: str, text: pd.Series, sign: str, is_index: bool) -> bool:
    """Whether `sign` is a thousands mark in this column, and not a decimal one."""
    marked = text.str.contains(rf"\d[{sign}]\d")
    if not marked.any():
        return False
    grouped = text.str.fullmatch(_grouped(sign))
    if sheet.decimal:
        return sign != sheet.decimal
    if not grouped[marked].all():
        return False
    mark = decimal_mark(sheet)
    if mark == _OTHER[sign] or (text[marked].str.count("[.,]") > 1).any():
        return True
    whole = text[text.str.fullmatch(r"[-+]?\d+")]
    if is_index and len(whole) and whole.str.len().min() > 1 and text[marked].str.endswith("0").any():
        return True  # nothing writes both 500 and 1.000 as decimals
    if is_index:
        doubtful = sign == "," or mark is None or len(whole) > 0
    else:
        doubtful = mark is None and (sign == "," or sheet.separator == ";" or len(whole) > 0)
    if doubtful:
        stop(sheet, column, marked, "could have a decimal mark or a thousands mark. Add --decimal point or comma.")
    return False


def _without_marks(sheet: Sheet, column: str, text: pd.Series, is_index: bool) -> pd.Series:
    """The cells with no thousands marks, and with decimal points."""
    decimal = []
    for sign in ",.":
        if _sets_off_thousands(sheet, column, text, sign, is_index):
            grouped = text.str.fullmatch(_grouped(sign))
            stray = text.str.contains(rf"\d[{sign}]\d") & ~grouped
            stop(sheet, column, stray, f"has {quote(sign)}, which is not the decimal mark.")
            text = text.where(~grouped, text.str.replace(sign, ""))
        elif text.str.contains(rf"\d[{sign}]\d").any():
            decimal.append(sign)
    if len(decimal) == 2:  # commas then set off thousands, as in 0.5 and 1,250, or points do, or else the file is mixed
        thousands = _OTHER[decimal_mark(sheet) or "."]
        grouped = text.str.fullmatch(_grouped(thousands))
        stray = text.str.contains(rf"\d[{thousands}]\d") & ~grouped
        stop(sheet, column, stray, "has another decimal mark than the rest of its column.")
        text = text.where(~grouped, text.str.replace(thousands, ""))
    return text.str.replace(",", ".")


def _number(cell: str) -> float | None:
    """A cell that is more than bare digits: 2^10, 1.5 × 10⁻³, 1/64, 1d-3, 16k or 95%. None if it is no number."""
    cell = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺]+", lambda power: "^" + power[0].translate(_SUPERSCRIPTS), cell).replace("∞", "inf")
    try:
        if power := _POWER.fullmatch(cell):
            return float(power["factor"] or 1) * float(power["base"]) ** float(power["power"])
        if re.fullmatch(r"\d+/\d+", cell):
            above, below = cell.split("/")
            return int(above) / int(below)
        if cell[-1:] in _MULTIPLES:
            return float(cell[:-1]) * _MULTIPLES[cell[-1]]
        if cell.endswith("%"):
            return float(cell[:-1]) / 100
        return None if "_" in cell else float(re.sub(r"(?<=\d)[dD](?=[-+]?\d)", "e", cell))
    except (ValueError, ArithmeticError):
        return None


def _is_failure(cell: str) -> bool:
    """Whether a cell is a message that stands in for a number, and not a number in a form that we cannot read."""
    return not re.search(r"\d", cell) or len(_WORD.findall(cell)) > 2 or bool(_SPREADSHEET_ERROR.fullmatch(cell))


def _parsed(sheet: Sheet, column: str, text: pd.Series, is_index: bool = False) -> Array:
    text = _without_marks(sheet, column, text, is_index)
    bare = text.str.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?").to_numpy(bool)
    numbers = np.full(len(text), np.nan)
    numbers[bare] = text[bare].astype("float64[pyarrow]").to_numpy(float)
    read = {cell: math.nan if cell.lower() in MISSING else _number(cell) for cell in text[~bare].unique()}
    unread = [cell for cell, number in read.items() if number is None]
    stop(sheet, column, text.isin([cell for cell in unread if not _is_failure(cell)]), "is not a number.")
    numbers[~bare] = text[~bare].map(read).to_numpy(float, na_value=np.nan)
    if unread and not is_index:
        example = quote(sheet.frame[column][text == unread[0]].iloc[0])
        sheet.remark(f"text in {text.isin(unread).sum():,} of its cells, such as {example}, counts as failed")
    return numbers


def with_errors(sheet: Sheet, column: str) -> tuple[Array, Array | None]:
    """A column's numbers, and the standard errors of cells such as `0.125 (0.004)` or `0.125 ± 0.004`.

    A cell that is marked as missing, or that holds a message, is NaN.
    """
    cells = sheet.frame[column]
    if _is_typed(cells):
        return cells.to_numpy(float, na_value=np.nan), None
    text = _text(cells)
    if not text.str.contains(r"\d\s*(?:[(\[±]|\+/?-)").any():
        return _parsed(sheet, column, text), None
    parts = text.str.extract(_BRACKETS)
    is_pair = parts["value"].str.fullmatch(r"[-+]?[.,]?\d.*").fillna(False).astype(bool)
    errors = parts["round"].fillna(parts["signed"]).where(is_pair, "")
    values = parts["value"].where(is_pair, text)
    last_digits = errors.str.fullmatch(r"[1-9]\d*|[-+]\d+") & values.str.contains(r"[.,]\d")
    stop(
        sheet,
        column,
        last_digits,
        "has a whole number in brackets. Write the standard error, or the power of ten, in full.",
    )
    return _parsed(sheet, column, values), _parsed(sheet, column, errors)


def values(sheet: Sheet, column: str) -> Array:
    return with_errors(sheet, column)[0]


def _filled_down(sheet: Sheet, column: str) -> pd.Series:
    """A column in which each value stands once, above a run of blanks, as merged cells do when they are exported."""
    cells = sheet.frame[column]
    if sheet.is_typed or _is_typed(cells) or cells.iloc[:2].isin([""]).tolist() != [False, True]:
        return cells
    filled = (cells != "").to_numpy()
    if (filled[1:] & filled[:-1]).any() or filled[-1] or cells[filled].nunique() < 2:
        return cells
    sheet.remark(f"blank cells of column {column} repeat the one above")
    return cells.where(filled).ffill()


def index_values(sheet: Sheet, column: str) -> Array:
    """A column of sizes or settings, which may be labelled as in `N = 10,000`. Words are NaN."""
    cells = _filled_down(sheet, column)
    if _is_typed(cells):
        return cells.to_numpy(float, na_value=np.nan)
    return _parsed(sheet, column, _text(_text(cells).str.replace(_NAME, r"\1", regex=True)), is_index=True)


def labels(sheet: Sheet, column: str) -> pd.Categorical:
    """A column that names groups, as text in the order of first appearance."""
    cells = _filled_down(sheet, column)
    codes, distinct = pd.factorize(cells if _is_typed(cells) else cells.astype("str").where(cells.notna(), ""))
    texts = pd.Series([*map(_label, distinct), ""], dtype=object)  # the last is for missing numbers, whose code is -1
    merged, categories = pd.factorize(texts)
    return pd.Categorical.from_codes(merged[codes], categories)


def _label(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"
    return unicodedata.normalize("NFC", str(cell).strip())
