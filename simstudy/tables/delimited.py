"""CSV files and their kin, as grids: cells that are separated by commas, semicolons, tabs, bars or spaces."""

import csv
import io
import re

from simstudy.tables.grid import Cells

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}
_SAMPLE = 100  # lines that show the separator
_WORD = re.compile(r"\S+")


def separator_of(text: str) -> str:
    """The separator that CleverCSV finds, among those that most lines hold."""
    import clevercsv

    lines = [re.sub(" +", " ", line.strip(" ")) for line in text.split("\n", 2 * _SAMPLE)[: 2 * _SAMPLE]]
    sample = [line for line in lines if re.search(r"\w", line) and not line.startswith(("# ", "% "))][:_SAMPLE]
    common = [mark for mark in SEPARATORS.values() if 2 * sum(mark in line for line in sample) > len(sample)]
    dialect = clevercsv.Detector().detect("\n".join(sample), delimiters=common) if len(common) > 1 else None
    return (dialect and dialect.delimiter) or next(iter(common), ",")


def grid_of(text: str, separator: str) -> list[Cells]:
    """A row of cells for each record."""
    if separator == " ":
        text = text.expandtabs()
    edges = {" ": r"^ +| +$", "|": r"^ *\||\| *$"}  # separators at the ends of a line, which separate nothing
    trimmed = re.sub(edges[separator], "", text, flags=re.MULTILINE) if separator in edges else text
    records = csv.reader(io.StringIO(trimmed), delimiter=separator, skipinitialspace=True)
    grid = [tuple(map(str.strip, record)) for record in records]
    return _aligned(grid, text.split("\n")) if separator == " " else grid


def _aligned(grid: list[Cells], lines: list[str]) -> list[Cells]:
    """The grid with blank cells in each short row whose words all start or end where those of a full row do."""
    full = max(reversed(range(len(grid))), key=lambda at: sum(cell[-1:].isdigit() for cell in grid[at]), default=0)
    for at, cells in enumerate(grid):
        if 0 < len(cells) < len(grid[full]) and cells[-1][-1:].isdigit():
            columns = [word.span() for word in _WORD.finditer(lines[full])]
            words = list(_WORD.finditer(lines[at]))
            placed = [
                next((word[0] for word in words if word.start() == start or word.end() == end), "")
                for start, end in columns
            ]
            if tuple(filter(None, placed)) == cells:
                grid[at] = tuple(placed)
    return grid
