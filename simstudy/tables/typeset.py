"""Tables that were laid out for the eye: Markdown, LaTeX and workbooks. Each reader gives rows of cells by name."""

import re
from pathlib import Path

from simstudy.errors import InputError
from simstudy.tables.delimited import decoded
from simstudy.tables.sheet import Row

Pages = dict[str, list[Row]]

_GROUP = r"\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}"  # braces, nested up to three deep
_TABULAR = re.compile(
    rf"\\begin\{{(?:tabular[*xy]\}}\s*{_GROUP}|(?:tabular|longtable|array)\}})\s*(?:\[\w\])?\s*{_GROUP}"
    r"(?P<body>.*?)\\end\{(?:tabular[*xy]?|longtable|array)\}",
    re.DOTALL,
)
_STACK = re.compile(rf"\\(?:makecell|shortstack|thead)(?:\[\w*\])?{_GROUP}")  # a cell of several lines
_INNER_TABULAR = re.compile(r"\\begin\{tabular\}(?:\[\w\])?\{@\{\}[lcr]@\{\}\}([^&]*?)\\end\{tabular\}")  # likewise
_NEW_ROW = re.compile(r"\\\\\*?(?:\[[^\]]*\])?|\\tabularnewline")
_RULES = re.compile(
    r"\\(?:(?:top|mid|bottom)rule|hline|hdashline|addlinespace|end(?:first|last)?(?:head|foot))(?:\[[^\]]*\])?"
    rf"|\\specialrule{_GROUP}{_GROUP}{_GROUP}|\\rule(?:\[[^\]]*\])?{_GROUP}{_GROUP}"
)
# Commands whose first argument is no part of the cell's text.
_SETTINGS = re.compile(
    r"\\(?:cmidrule|cline|hhline|cdashline|noalign|(?:row|cell|text)?color(?:box)?|[hv]?phantom|[hv]space|label|caption"
    r"|(?:rotate|raise|scale|par)box|cite\w*|(?:eq)?ref|footnote|tnote|textsuperscript)"
    rf"\*?(?:\[[^\]]*\]|\(\w*\))*{_GROUP}"
)
_STYLES = re.compile(
    r"\\(?:text\w*|math\w+|emph|underline|uline|boldsymbol|boldmath|bm|\w\wseries|\w\wshape|bf|it|em|rm|sc|num|left|right"
    r"|ensuremath|operatorname|mbox|makebox|q?quad|tiny|small|large|(?:script|footnote|normal)size|\w+style|centering)"
    r"(?![a-zA-Z])(?:\[[^\]]*\])*"
)
_SYMBOLS = {
    r"\pm": "±",
    r"\times": "×",
    r"\cdot": "×",
    r"\infty": "inf",
    r"\sqrt": "√",
    r"\dagger": "†",
    r"\ddagger": "‡",
    r"\dag": "†",
    r"\ast": "*",
    r"\star": "*",
    r"\,": " ",
    r"\;": " ",
    r"\:": " ",
    "\\ ": " ",
    r"\!": "",
    "~": " ",
}
_CORNER = re.compile(rf"\\(?:diagbox|backslashbox)(?:\[[^\]]*\])?{_GROUP}{_GROUP}")  # names the rows, then the columns
_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|~")
_FRACTION = re.compile(rf"\\(?:[dts]|nice)?frac\s*(?:{_GROUP}|(\d))\s*(?:{_GROUP}|(\d))")
_HIGHLIGHT = re.compile(r"\\[a-zA-Z]+(?=\{[-$ ]*\d*\.\d)")  # an author's own macro round a decimal, as in \best{0.12}
_FOOTNOTE_MARK = re.compile(r"(?<=[\d)\]])\s*(?:\^?[*†‡]+|\^[a-z])(?=\s|[(\[±]|$)")
_LOWERED_ERROR = re.compile(r"(?<=\d)\s*[_^]\s*(?=±|\(\d*\.\d)")


def _plain(cell: str) -> str:
    """LaTeX's markup taken off a cell: `$1.2 \\times 10^{-3}$` is `1.2 × 10^-3`, and `$\\rho$` is `rho`."""
    cell = _STYLES.sub("", _CORNER.sub(r"\1", cell))
    cell = _FRACTION.sub(lambda found: "/".join(filter(None, found.groups())), cell)
    cell = _TOKEN.sub(lambda token: _SYMBOLS.get(token[0], token[0]), cell)
    cell = re.sub(r"\\['`\"^]|[${}\\]", "", _HIGHLIGHT.sub("", cell))
    cell = _LOWERED_ERROR.sub(" ", _FOOTNOTE_MARK.sub("", cell))
    return " ".join(cell.split())


def latex(path: Path) -> Pages:
    """Each tabular environment, or the whole file if it holds only the rows of one."""
    text = re.sub(r"(?<!\\)%.*", "", decoded(path.read_bytes()))
    for lines in (_INNER_TABULAR, _STACK):
        text = lines.sub(lambda cell: _NEW_ROW.sub(" ", cell[1]), text)
    bodies = [match["body"] for match in _TABULAR.finditer(text)] or [text]
    return {str(number): _latex_rows(body) for number, body in enumerate(bodies, 1)}


def _latex_rows(body: str) -> list[Row]:
    """A cell that spans columns or rows is repeated in each. A negative count of rows spans those above."""
    rows: list[list[str]] = []
    spanning: dict[tuple[int, int], str] = {}
    for at, line in enumerate(_NEW_ROW.split(_SETTINGS.sub("", _RULES.sub("", body)))):
        row: list[str] = []
        for cell in re.split(r"(?<!\\)&", line):
            width = 1
            if across := re.search(rf"\\multicolumn\{{(\d{{1,2}})\}}\s*{_GROUP}\s*{_GROUP}", cell):
                width = int(across[1])
                cell = across[3]
            if down := re.search(rf"\\multirow(?:\[\w\])?\{{(-?\d{{1,3}})\}}\s*(?:\*|{_GROUP})\s*{_GROUP}", cell):
                count = int(down[1])
                spanning |= {(at + step, len(row)): _plain(down[3]) for step in range(0, count, -1 if count < 0 else 1)}
                cell = down[3]
            row += [_plain(cell)] * width
        rows.append(row)

    for at, row in enumerate(rows):
        is_errors = any(row) and all(cell.startswith(("(", "[")) for cell in row if cell)
        if not is_errors:
            row[:] = [cell or spanning.get((at, column), "") for column, cell in enumerate(row)]
    return list(map(tuple, rows))


def markdown(path: Path) -> Pages:
    """Each pipe table."""
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    def text(cell: SyntaxTreeNode) -> str:
        plain = "".join(node.content for node in cell.walk() if node.type in ("text", "code_inline"))
        return _plain(plain) if "$" in plain else plain

    document = SyntaxTreeNode(MarkdownIt().enable("table").parse(decoded(path.read_bytes())))
    tables = [node for node in document.walk() if node.type == "table"]
    return {
        str(number): [tuple(map(text, row.children)) for row in table.walk() if row.type == "tr"]
        for number, table in enumerate(tables, 1)
    }


def workbook(path: Path, chosen: str | None) -> Pages:
    """Each worksheet that has cells, or only the `chosen` one. A merged cell is repeated in all that it covers."""
    from openpyxl import load_workbook

    book = load_workbook(path, data_only=True)
    formulas = load_workbook(path, read_only=True)
    pages = {}
    for page in book.worksheets:
        if chosen in book.sheetnames and page.title != chosen:
            continue
        cells = [list(row) for row in page.iter_rows(values_only=True)]
        if any(None in row for row in cells):
            for cell in (cell for row in formulas[page.title].iter_rows() for cell in row if cell.data_type == "f"):
                stored = page[cell.coordinate]
                if stored.value is None and stored.data_type == "n":
                    raise InputError(
                        f"{path}, sheet {page.title}, cell {cell.coordinate}: its formula has no stored value. "
                        "Open the workbook in a spreadsheet program and save it, which computes the formulas."
                    )
        for span in page.merged_cells.ranges:
            for row, column in span.cells:
                cells[row - 1][column - 1] = cells[span.min_row - 1][span.min_col - 1]
        rows = [tuple(map(_text, row)) for row in cells]
        if any(map(any, rows)):
            pages[page.title] = rows
    formulas.close()
    return pages


def _text(value: object) -> str:
    """A number is written with an exponent, so that its point cannot be taken for a thousands mark."""
    if isinstance(value, float) and re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", str(value)):
        return f"{value}e0"
    return "" if value is None else str(value)
