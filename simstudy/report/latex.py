"""Tables for LaTeX. They need only booktabs, and fit the text width and height of the article class.

Widths are counted in characters, as in the terminal. A table that is too wide is set in smaller type, and its text
wraps. If that is not enough, `Table.fitted` rearranges it.
"""

import math
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from simstudy.errors import require_between
from simstudy.report import journal, prose
from simstudy.report.characters import latex_text
from simstudy.report.tables import MARK, Column, Table

if TYPE_CHECKING:
    import pandas as pd

_LINE = {"small": 72, "footnotesize": 82}  # characters, at 10, 11 and 12 points alike
_GAP = 2  # characters between columns
_EM = 0.47  # of one character
_NARROWEST_TEXT = 15  # text wraps, but not to fewer characters than these
_PAGE = 35  # lines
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
        width: The room, as a share of an article's text width.
    """
    require_between("width", width, 0, math.inf)
    if digits is not None:
        require_between("digits", digits, 0, 15, "[]")
    names = journal.principal(frame) if measures is None else journal.chosen(frame, measures, "measures")
    return tabulars(journal.table(frame, indices, names, se, digits), width)


def tabulars(table: Table, width: float = 1.0) -> str:
    """One tabular; or several, if the table cannot be fitted to the room or is longer than a page."""
    natural = sum(_width(column, math.inf) for column in table.columns) - _GAP
    size = "small" if natural <= width * _LINE["small"] else "footnotesize"
    room = width * _LINE[size] + _GAP
    wrap = _wrapping_width(table, room)
    parts = table.fitted(lambda column: _width(column, wrap), room)
    pieces = []
    for part in parts:
        wrap = _wrapping_width(part, room)
        pieces += [_tabular(part, rows, wrap) for rows in _pages(part, wrap)]

    lines = [rf"{{\{size}\setlength{{\tabcolsep}}{{0.4em}}"]
    if len(pieces) > 1:
        lines.append(f"% In {len(pieces)} pieces. Outside a float they can flow over pages; a float cuts them off.")
    lines += [line for piece in pieces for line in piece]
    if table.note:
        note = _breakable(table.note, room / 2)
        lines.append(rf"\noindent\parbox{{\linewidth}}{{\footnotesize\raggedright {note}}}\par\medskip")
    return "\n".join([*lines, "}", ""])


def _length(text: str) -> float:
    """The width of printed text in characters. Capitals, powers of ten and code points take more than they seem to."""
    capitals = sum(map(str.isupper, text))
    powers = len(re.findall(r"\de[-+\d]", text))
    return len(text) + 0.6 * capitals + 2 * powers + 7 * prose.words(text).latex.count("U+")


def _width(column: Column, wrap: float) -> float:
    """A column's width, with the gap that follows it."""
    cells = max(map(_length, column.cells), default=0)
    if not column.numeric and not column.is_typeset:
        return min(max(cells, _length(column.heading)), wrap) + _GAP
    if column.has_errors:
        cells += 1 + max(_length(column.error(row)) for row in range(len(column.cells)))
    return max(cells, min(_length(column.heading), _NARROWEST_TEXT)) + _GAP


def _wrapping_width(table: Table, room: float) -> float:
    """The width at which text wraps: an equal share of what the other columns leave."""
    texts = [column for column in table.stub if not column.numeric]
    others = sum(_width(column, math.inf) for column in table.columns if column not in texts)
    return max((room - others) / max(len(texts), 1) - _GAP, _NARROWEST_TEXT)


def _pages(table: Table, wrap: float) -> Iterator[range]:
    """The rows of each page. Whole panels go on one page where they can."""

    def lines(row: int) -> float:
        longest = max((_length(table.cell(column, row)) for column in table.stub if not column.numeric), default=0)
        wrapped = 1 if longest <= wrap else math.ceil(1.7 * longest / wrap)  # letters are wide, and lines not full
        return wrapped + 2 * table.opens_panel(row) + 0.25 * table.opens_group(row)

    heights = [lines(row) for row in table.rows]
    start = 0
    for row in table.rows:
        holds_errors = bool(table.stub) and not table.stub[-1].cells[row]  # of the row above, with which it stays
        if sum(heights[start:row]) >= _PAGE and not holds_errors:
            stop = max((each for each in range(start + 1, row + 1) if table.opens_panel(each)), default=row)
            yield range(start, stop)
            start = stop
    yield range(start, len(table.rows))


def _tabular(table: Table, rows: range, wrap: float) -> Iterator[str]:
    layout = "".join(map(_layout, table.columns))
    own_width = sum(_width(column, wrap) for column in table.columns) - _GAP
    yield rf"\noindent\begin{{tabular}}{{@{{}}{layout}@{{}}}}"
    yield r"\toprule"
    yield " & ".join(_heading(column, wrap) for column in table.columns) + r" \\"
    for row in rows:
        if row == rows.start or table.opens_panel(row):
            yield r"\midrule"
        elif table.opens_group(row):
            yield r"\addlinespace[0.25em]"
        if table.opens_panel(row, rows.start):
            heading = _text(table.panels[row], 0.9 * own_width)
            yield rf"\multicolumn{{{table.span}}}{{@{{}}l@{{}}}}{{\itshape {heading}}} \\"
        yield " & ".join(_cell(table, column, row, rows.start, wrap) for column in table.columns) + r" \\"
    yield r"\bottomrule"
    yield r"\end{tabular}\par\smallskip"


def _layout(column: Column) -> str:
    if column.has_errors:
        return r"r@{\hspace{0.25em}}l"
    return "r" if column.numeric else "l"


def _heading(column: Column, wrap: float) -> str:
    if column.is_formula:
        heading = prose.equation(column.heading).latex
    else:
        heading = _text(column.heading, _width(column, wrap) - _GAP)
    return rf"\multicolumn{{2}}{{c}}{{{heading}}}" if column.has_errors else heading


def _cell(table: Table, column: Column, row: int, first: int, wrap: float) -> str:
    text = table.cell(column, row, first)
    if column.is_typeset:
        return prose.formula(text).latex
    if not column.numeric:
        return _text(text, wrap)
    if column.has_errors:
        return f"{_numbers(text)} & {_numbers(column.error(row))}"
    return _numbers(text)


def _text(text: str, wrap: float) -> str:
    """Text, in a box of several lines if it is longer than `wrap`."""
    if _length(text) <= wrap:
        return latex_text(text)
    return rf"\parbox[t]{{{_EM * wrap:.1f}em}}{{\raggedright {_breakable(text, 0.8 * wrap)}\strut}}"


def _breakable(text: str, longest: float) -> str:
    """Text in which a word that is longer than `longest` may break between any two letters, if it must."""
    words = [re.findall(r".[\u0300-\u036f]*", word) if _length(word) > longest else [word] for word in text.split()]
    return " ".join(r"\penalty900{}".join(map(latex_text, pieces)) for pieces in words)


def _numbers(text: str) -> str:
    """Text that holds numbers, with real minus signs and powers of ten."""
    return _NUMBER.sub(_number, latex_text(text)).replace(latex_text(MARK), r"$^\dagger$")


def _number(found: re.Match[str]) -> str:
    sign, digits, exponent = found.groups()
    written = r"$\infty$" if digits == "inf" else digits
    if exponent:
        factor = "" if digits == "1" else rf"{digits}$\cdot$"
        written = rf"{factor}10\makebox[1.6em][l]{{$^{{{int(exponent)}}}$}}"
    return f"$-${written}" if sign else written
