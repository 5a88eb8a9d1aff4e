"""LaTeX tables as grids of plain text."""

import re

from simstudy.tables.grid import Cells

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
    rf"\*?(?:\[[^\]]*\]|\([^()]*\))*{_GROUP}"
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


def plain(cell: str) -> str:
    """LaTeX's markup taken off a cell: `$1.2 \\times 10^{-3}$` is `1.2 × 10^-3`, and `$\\rho$` is `rho`."""
    cell = _STYLES.sub("", _CORNER.sub(r"\1", cell))
    cell = _FRACTION.sub(lambda found: "/".join(filter(None, found.groups())), cell)
    cell = _TOKEN.sub(lambda token: _SYMBOLS.get(token[0], token[0]), cell)
    cell = re.sub(r"\\['`\"^]|[${}\\]", "", _HIGHLIGHT.sub("", cell))
    cell = _LOWERED_ERROR.sub(" ", _FOOTNOTE_MARK.sub("", cell))
    return " ".join(cell.split())


def grids(source: str) -> list[list[Cells]]:
    """Each tabular environment, or the whole file if it holds only the rows of one."""
    text = re.sub(r"(?<!\\)%.*", "", source)
    for lines in (_INNER_TABULAR, _STACK):
        text = lines.sub(lambda cell: _NEW_ROW.sub(" ", cell[1]), text)
    bodies = [match["body"] for match in _TABULAR.finditer(text)] or [text]
    return [_grid(body) for body in bodies]


def _grid(body: str) -> list[Cells]:
    """The cells of one tabular. One that spans columns, or rows below or above it, is repeated in each."""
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
                spanning |= {(at + step, len(row)): plain(down[3]) for step in range(0, count, -1 if count < 0 else 1)}
                cell = down[3]
            row += [plain(cell)] * width
        rows.append(row)

    for at, row in enumerate(rows):
        is_errors = any(row) and all(cell.startswith(("(", "[")) for cell in row if cell)
        if not is_errors:
            row[:] = [cell or spanning.get((at, column), "") for column, cell in enumerate(row)]
    return list(map(tuple, rows))
