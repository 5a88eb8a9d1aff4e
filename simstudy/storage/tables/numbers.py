"""Cells as numbers. A cell that could be read in two ways stops with a message; it is never guessed."""

import numpy as np
import pandas as pd

from simstudy import limits
from simstudy.arrays import Array
from simstudy.errors import InputError, quote
from simstudy.storage.tables.sheet import Sheet

_SPREADSHEET_ERRORS = ["#n/a", "#num!", "#div/0!", "#value!"]
MISSING = ["", "na", "nan", "n/a", "null", "none", "missing", "nothing", "<na>", "-", ".", *_SPREADSHEET_ERRORS]
_SPACE = "[\\s'\xa0\u202f\u2009]"  # between thousands
_GROUPED = r"[1-9]\d{0,2}(?:%s\d{3})+"


def _text(cells: pd.Series) -> pd.Series:
    text = cells.astype("str").fillna("").str.replace("−", "-")
    spaced = text.str.contains(_SPACE).any()  # searching is many times faster than replacing
    return text.str.replace(rf"(\d){_SPACE}(\d{{3}})", r"\1\2", regex=True) if spaced else text


def _floats(text: pd.Series) -> Array:
    """NaN where a cell is not a number."""
    try:
        return text.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)
    except ValueError:
        return pd.to_numeric(text.str.replace(r"(\d)[dD]([-+]?\d)", r"\1e\2", regex=True), errors="coerce").to_numpy(
            float, na_value=np.nan
        )


def _stop(sheet: Sheet, column: str, bad: "Array | pd.Series", problem: str) -> None:
    if bad.any():
        row = sheet.frame.index[np.argmax(bad)]
        raise InputError(f"{sheet.place(row, column)}: {quote(sheet.frame.at[row, column])} {problem}")


def decimal_mark(sheet: Sheet) -> str | None:
    """The mark of cells such as 0,5 or 12.25, which cannot be thousands; None if there are none, or both kinds."""
    cells = pd.concat(
        [_text(column) for _, column in sheet.frame.iloc[:: len(sheet.frame) // 500 + 1].items()]
    ).str.lstrip("+-")
    marks = [
        mark
        for mark in ".,"
        if (cells.str.fullmatch(rf"\d*[{mark}]\d+([eE][-+]?\d+)?") & ~cells.str.fullmatch(_GROUPED % f"[{mark}]")).any()
    ]
    return marks[0] if len(marks) == 1 else None


def is_numeric(cells: pd.Series) -> bool:
    text = _text(cells.iloc[:: len(cells) // 500 + 1])
    present = text[~text.str.lower().isin(MISSING)]
    return bool(len(present)) and np.isfinite(_floats(present.str.replace(",", "."))).mean() > 0.5


def values(sheet: Sheet, column: str) -> Array:
    """NaN for a cell that is marked as missing."""
    cells = sheet.frame[column]
    if pd.api.types.is_numeric_dtype(cells):
        return cells.to_numpy(float, na_value=np.nan)
    text = _text(cells)
    if (commas := text.str.contains(",", regex=False)).any():
        mark, grouped = decimal_mark(sheet), text.str.fullmatch(r"[-+]?" + _GROUPED % "," + r"(\.\d*)?")
        if mark == "." or (text[commas].str.contains(".", regex=False) & grouped[commas]).any():
            text = text.where(~grouped, text.str.replace(",", ""))
        else:
            _stop(
                sheet,
                column,
                commas & (mark is None) & grouped[commas].all(),
                "could have a decimal comma or a thousands comma. Save the numbers without either.",
            )
            _stop(
                sheet,
                column,
                ~commas & text.str.contains(r"\d\.\d"),
                "has a point, where other cells have a decimal comma.",
            )
            text = text.where(~commas, text.str.replace(".", "").str.replace(",", "."))
    numbers = _floats(text)
    unread = np.isnan(numbers)
    unread[unread] = ~text[unread].str.lower().isin(MISSING)
    _stop(sheet, column, unread, "is not a number.")
    return numbers


def sizes(sheet: Sheet, column: str) -> Array:
    """Whole numbers, also from labels such as `N = 10,000` and from 2^10."""
    cells = sheet.frame[column]
    if pd.api.types.is_numeric_dtype(cells):
        numbers = cells.to_numpy(float, na_value=np.nan)
    else:
        codes, labels = pd.factorize(cells, use_na_sentinel=False)
        text = _text(_text(pd.Series(labels))).str.replace(r"^[A-Za-z_]+\s*[=:]?\s*(?=\d)", "", regex=True)
        mark = decimal_mark(sheet)
        for sign in ",.":
            marked = text.str.contains(sign, regex=False)
            grouped = text.str.fullmatch(_GROUPED % f"[{sign}]")
            if marked.any() and grouped[marked].all():
                whole = text[marked].str.fullmatch(rf"\d+[{sign}]000").all() and marked.all()
                doubt = whole and (mark == sign or mark is None) and not (sign == "." and mark == ".")
                _stop(
                    sheet,
                    column,
                    (marked & doubt).to_numpy()[codes],
                    "could have a decimal mark or a thousands mark. Save the sizes as plain digits.",
                )
                text = text if whole and mark == sign else text.str.replace(sign, "")
        powers = text.str.extract(r"^(\d{1,2})(?:\^|\*\*)(\d{1,2})$").astype(float)
        numbers = np.where(powers[0].notna(), powers[0] ** powers[1], _floats(text.str.replace(",", ".")))[codes]
    fine = (numbers >= 2) & (numbers <= limits.SIZE) & (np.abs(numbers - np.round(numbers)) <= 1e-9 * numbers)
    _stop(sheet, column, ~fine, "is not a sample size: it must be a whole number of at least 2.")
    return np.round(numbers)
