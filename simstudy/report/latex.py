"""Tables for LaTeX. They need only booktabs, and fit the text width and height of the article class."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

from simstudy.errors import require_between
from simstudy.report import journal, prose
from simstudy.report.characters import latex_text
from simstudy.report.tables import MARK, Column, Table

if TYPE_CHECKING:
    import pandas as pd

# Lengths are in ems. The text width is the least that the article class gives at 10, 11 or 12 points.
_TEXT_WIDTH = {"small": 35.4, "footnotesize": 38.6}
_GAP = 0.7  # between columns, at the least
_WIDEST_GAP = 1.5
_ERROR_GAP = 0.25  # between a number and its standard error
_EXPONENT = 1.6  # the box of a power of ten's exponent
_NARROWEST_TEXT = 7.0  # a column of text wraps, but not to less than this
_PAGE = 36  # lines

# Upper bounds on the widths of Computer Modern's characters.
_WIDTHS = {
    **dict.fromkeys("0123456789acegosz/*$†", 0.5),
    **dict.fromkeys(" .,:;!'ijlf[]", 0.34),
    **dict.fromkeys("()rtI_", 0.4),
    **dict.fromkeys("bdhknpquvxyS", 0.56),
    **dict.fromkeys("mMW%—", 1.03),
}
_USUAL_WIDTH = 0.8
_NUMBER = re.compile(r"(-?)(inf|[\d.,]+)(?:e([-+]?\d+))?")


def measures(
    frame: "pd.DataFrame",
    indices: Sequence[str],
    measures: str | Sequence[str] | None = None,
    *,
    se: bool = True,
    digits: int | None = None,
    width: float = 1.0,
) -> str:
    """The table of a simulation section: a panel per model, a row per estimator and size, a column per measure.

    Args:
        frame: The long table of measures.
        indices: Its columns that hold the sizes.
        measures: The measures to show; by default the principal ones. A single one has its sizes across.
        se: Whether each number is followed by its Monte Carlo standard error.
        digits: The number of decimals; by default, as many as the standard errors warrant.
        width: The room, as a share of an article's text width. A wider table is cut into several.
    """
    require_between("width", width, 0, math.inf)
    if digits is not None:
        require_between("digits", digits, 0, 15, "[]")
    names = journal.principal(frame) if measures is None else journal.chosen(frame, measures, "measures")
    return tabulars(journal.table(frame, indices, names, se, digits), width)


def tabulars(table: Table, width: float = 1.0) -> str:
    """One tabular; or several, if the table is wider than the room or longer than a page."""
    natural = sum(_column_width(column, math.inf) for column in table.columns) - _GAP
    size = "small" if natural <= width * _TEXT_WIDTH["small"] else "footnotesize"
    room = width * _TEXT_WIDTH[size] + _GAP
    wrap = _wrapping_width(table, room)
    spare = max(room - _GAP - natural, 0) / len(table.columns)
    gap = min(_GAP + spare, _WIDEST_GAP)
    lines = [rf"{{\{size}\setlength{{\tabcolsep}}{{{math.floor(50 * gap) / 100}em}}"]
    parts = table.split(lambda column: _column_width(column, wrap), room)
    pieces = [(part, rows) for part in parts for rows in _pages(part, wrap)]
    if len(pieces) > 1:
        lines.append(f"% In {len(pieces)} pieces. Outside a float they can flow over pages; a float cuts them off.")
    for part, rows in pieces:
        lines += _tabular(part, rows, wrap, room - _GAP)
    if table.note:
        lines.append(
            rf"\noindent\parbox{{\linewidth}}{{\footnotesize\raggedright {latex_text(table.note)}}}\par\medskip"
        )
    return "\n".join([*lines, "}", ""])


def _wrapping_width(table: Table, room: float) -> float:
    """The width at which text wraps: what the rest leaves, or if the table must be cut anyway, a third of the room."""
    texts = [column for column in table.stub if not column.numeric]
    others = sum(_column_width(column, math.inf) for column in table.columns if column not in texts)
    left = (room - others) / max(len(texts), 1) - _GAP
    return left if left >= _NARROWEST_TEXT else room / 3 / max(len(texts), 1)


@cache
def _character_width(character: str) -> float:
    written = latex_text(character)
    if written.startswith("U+"):
        return _USUAL_WIDTH * len(written)
    return _WIDTHS.get(unicodedata.normalize("NFD", character)[0], _USUAL_WIDTH)


def _width(text: str) -> float:
    return sum(map(_character_width, text))


def _number_width(text: str) -> float:
    scientific = re.sub(r"e[-+]?\d+", ".10", text)
    exponents = scientific.count(".10") - text.count(".10")
    return _width(scientific) - 0.06 * text.count(".") + _EXPONENT * exponents


def _column_width(column: Column, wrap: float) -> float:
    """With the gap that follows it."""
    heading = _width(column.heading)
    if not column.numeric:
        return min(max([heading, *map(_width, set(column.cells))]), wrap) + _GAP
    cells = max(map(_number_width, column.cells), default=0)
    if column.has_errors:
        cells += _ERROR_GAP + max(_number_width(column.error(row)) for row in range(len(column.cells)))
    return max(cells, min(heading, _widest_heading(column))) + _GAP


def _widest_heading(column: Column) -> float:
    return math.inf if column.is_formula else _NARROWEST_TEXT + 1


def _pages(table: Table, wrap: float) -> Iterator[range]:
    """Whole panels go on one page where they can."""

    def lines(row: int) -> int:
        widest = max((_width(column.cells[row]) for column in table.columns if not column.numeric), default=0)
        return 1 if widest <= wrap else math.ceil(1.3 * widest / wrap)  # ragged lines are not full

    start = 0
    while True:
        used = 0.0
        stop = start
        while stop < len(table.rows) and (used < _PAGE or stop == start):
            used += lines(stop)
            if table.opens_panel(stop, start):
                used += 2  # its rule and its heading
            elif table.opens_group(stop):
                used += 0.25
            stop += 1
        if stop == len(table.rows):
            yield range(start, stop)
            return
        stop = max((row for row in range(start + 1, stop + 1) if table.opens_panel(row)), default=stop)
        yield range(start, stop)
        start = stop


def _tabular(table: Table, rows: range, wrap: float, room: float) -> Iterator[str]:
    layout = "".join(map(_layout, table.columns))
    own_width = sum(_column_width(column, wrap) for column in table.columns) - _GAP
    yield rf"\noindent\begin{{tabular}}{{@{{}}{layout}@{{}}}}"
    yield r"\toprule"
    yield " & ".join(_heading(column, wrap) for column in table.columns) + r" \\"
    for row in rows:
        if row == rows.start or table.opens_panel(row):
            yield r"\midrule"
        elif table.opens_group(row):
            yield r"\addlinespace[0.25em]"
        if table.opens_panel(row, rows.start):
            heading = _text(table.panels[row], min(own_width, room) / 1.1)  # italic capitals are wider
            yield rf"\multicolumn{{{table.span}}}{{@{{}}l@{{}}}}{{\itshape {heading}}} \\"
        yield " & ".join(_cell(table, column, row, rows.start, wrap) for column in table.columns) + r" \\"
    yield r"\bottomrule"
    yield r"\end{tabular}\par\smallskip"


def _layout(column: Column) -> str:
    if column.has_errors:
        return rf"r@{{\hspace{{{_ERROR_GAP}em}}}}l"
    return "r" if column.numeric else "l"


def _heading(column: Column, wrap: float) -> str:
    if column.is_formula:
        heading = prose.equation(column.heading).latex
    else:
        heading = _text(column.heading, _widest_heading(column) if column.numeric else wrap)
    return rf"\multicolumn{{2}}{{c}}{{{heading}}}" if column.has_errors else heading


def _cell(table: Table, column: Column, row: int, first: int, wrap: float) -> str:
    text = table.cell(column, row, first)
    if not column.numeric:
        return _text(text, wrap)
    if column.has_errors:
        return f"{_numbers(text)} & {_numbers(column.error(row))}"
    return _numbers(text)


def _text(text: str, wrap: float) -> str:
    """Text that is wider than `wrap` goes in a box of several lines."""
    if _width(text) <= wrap:
        return latex_text(text)
    words = " ".join(r"\allowbreak{}".join(map(latex_text, _pieces(word, wrap))) for word in text.split())
    return rf"\parbox[t]{{{wrap:.1f}em}}{{\raggedright {words}\strut}}"


def _pieces(word: str, wrap: float) -> list[str]:
    """A word that is too long for a line may break after its punctuation, and if need be anywhere."""
    if _width(word) <= wrap:
        return [word]
    parts = re.split(r"(?<=[_,=/])", word)
    letters = r".[\u0300-\u036f]*"
    return [piece for part in parts for piece in ([part] if _width(part) <= wrap else re.findall(letters, part))]


def _numbers(text: str) -> str:
    """Text that holds numbers, with real minus signs and powers of ten."""
    pieces = []
    position = 0
    for found in _NUMBER.finditer(text):
        pieces += [_between(text[position : found.start()]), _number(*found.groups())]
        position = found.end()
    return "".join([*pieces, _between(text[position:])])


def _between(text: str) -> str:
    return prose.words(text).latex.replace(latex_text(MARK), r"$^\dagger$")


def _number(sign: str, digits: str, exponent: str | None) -> str:
    written = r"$\infty$" if digits == "inf" else digits
    if exponent:
        factor = "" if digits == "1" else rf"{digits}$\cdot$"
        written = rf"{factor}10\makebox[{_EXPONENT}em][l]{{$^{{{int(exponent)}}}$}}"
    return f"$-${written}" if sign else written
