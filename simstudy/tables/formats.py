"""A file as a sheet, by the library that reads its format."""

import json
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from simstudy.errors import InputError, choose, require, shorten
from simstudy.tables import delimited, grid, latex
from simstudy.tables.grid import Cells
from simstudy.tables.sheet import Sheet

T = TypeVar("T")

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252", "cp1251", "cp932", "cp949", "gb18030")
_DECIMAL_MARKS = {"point": ".", "comma": ","}
_REFUSED = {
    (".xls", ".ods"): "Save it as xlsx or CSV.",
    (".pkl", ".pickle"): "Opening a pickle can run code. Save it as Parquet or CSV.",
    (".h5", ".hdf5", ".jld2"): "Save it as Parquet or CSV.",
    (".pdf",): "Copy the table into a text file.",
    (".zip",): "Unpack it first.",
}


@dataclass(frozen=True, kw_only=True)
class Format:
    """What the user says of a file's layout.

    Attributes:
        sheet: The name or number of the table, in a file that holds several.
        separator: What stands between the cells of a delimited file.
        decimal: The decimal mark: "point" or "comma".
        encoding: The encoding of a text file.
    """

    sheet: str | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None


def read(path: Path, layout: Format, expected: Collection[str]) -> Sheet:
    """The table in a file. The simple names of columns that the user `expected` help to find its header."""
    require(path.is_file(), str(path), "is a folder, not a table." if path.is_dir() else "does not exist.")
    for suffixes, advice in _REFUSED.items():
        require(path.suffix.lower() not in suffixes, str(path), f"cannot be read. {advice}")
    try:
        with warnings.catch_warnings(action="ignore"):
            sheet = _read(path, layout, expected)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each reader has errors of its own
        raise InputError(f"{path} cannot be read as a table: {shorten(error, 120) or type(error).__name__}.") from None
    require(len(sheet.frame), str(path), "holds no rows of numbers.")
    require(sheet.separator or not layout.separator, "--separator", f"has no use for {path}: it is not delimited text.")
    sheet.decimal = layout.decimal and choose("--decimal", layout.decimal, _DECIMAL_MARKS)
    return sheet


def _read(path: Path, layout: Format, expected: Collection[str]) -> Sheet:
    suffix = path.suffix.lower()
    if suffix in _CONTAINERS:
        return Sheet.of(str(path), _chosen(path, dict(_frames("", _CONTAINERS[suffix](path))), layout.sheet))
    separator = None
    if suffix in (".xlsx", ".xlsm"):
        grids = _worksheets(path, layout.sheet)
    elif suffix in (".md", ".markdown", ".tex"):
        reader = latex.grids if suffix == ".tex" else _pipe_tables
        grids = {str(number): cells for number, cells in enumerate(reader(_text(path, layout.encoding)), 1)}
    else:
        text = _text(path, layout.encoding)
        given = layout.separator and choose("--separator", layout.separator, delimited.SEPARATORS)
        separator = given or delimited.separator_of(text)
        grids = {"": delimited.grid_of(text, separator)}

    tables = {}
    for name, cells in grids.items():
        parts = grid.tables(cells)
        for rows in parts:
            tables[name if len(parts) == 1 else f"{name}:row{rows[0].number}".lstrip(":")] = rows
    return grid.sheet_of(str(path), _chosen(path, tables, layout.sheet), separator, expected)


def _chosen(path: Path, tables: Mapping[str, T], name: str | None) -> T:
    """The table that --sheet names, or the only one."""
    require(tables, str(path), "holds no rows of numbers.")
    if name is not None:
        require(list(tables) != [""], "--sheet", f"has no use for {path}, which holds one table.")
        return choose("--sheet", name, tables)
    first, *others = tables
    begins = re.search(r"(?:^|:)row(\d+)$", others[0]) if others else None
    second = f" A second table begins at line {begins[1]}." if begins else ""
    several = f"has several tables ({shorten(', '.join(tables), 150)}).{second} Choose one with --sheet."
    require(not others, str(path), several)
    return tables[first]


def _text(path: Path, encoding: str | None = None) -> str:
    """The text of a file that may be compressed, with Unix line ends and without the NULs that pad some exports."""
    import chardet

    with pa.input_stream(path) as stream:
        data = stream.read()
    encoding = encoding or chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)["encoding"]
    return re.sub(r"\r\n?", "\n", data.decode(encoding or "utf-8")).replace("\0", "")


def _pipe_tables(source: str) -> list[list[Cells]]:
    """The grid of each table in a Markdown document."""
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    def text(cell: SyntaxTreeNode) -> str:
        plain = "".join(node.content for node in cell.walk() if node.type in ("text", "code_inline"))
        return latex.plain(plain) if "$" in plain else plain.strip()

    document = SyntaxTreeNode(MarkdownIt().enable("table").parse(source))
    tables = [node for node in document.walk() if node.type == "table"]
    return [[tuple(map(text, row.children)) for row in table.walk() if row.type == "tr"] for table in tables]


def _worksheets(path: Path, chosen: str | None) -> dict[str, list[Cells]]:
    """The grid of each worksheet that has cells. A merged cell is repeated in all that it covers."""
    from openpyxl import load_workbook

    def text(value: object) -> str:
        if isinstance(value, float) and re.fullmatch(r"-?[1-9]\d*\.\d{3}", str(value)):
            return f"{value}0"  # lest its point be taken for a thousands mark
        return "" if value is None else str(value).strip()

    book = load_workbook(path, data_only=True)
    grids = {}
    for page, formulas in zip(book.worksheets, load_workbook(path).worksheets):
        if chosen in book.sheetnames and page.title != chosen:
            continue
        for formula in (cell for row in formulas.iter_rows() for cell in row if cell.data_type == "f"):
            stored = page[formula.coordinate]
            problem = "its formula has no stored value. Open the workbook in a spreadsheet program, and save it."
            place = f"{path}, sheet {page.title}, cell {formula.coordinate}:"
            require(stored.value is not None or stored.data_type != "n", place, problem)
        cells = [list(map(text, row)) for row in page.iter_rows(values_only=True)]
        for span in page.merged_cells.ranges:
            for row, column in span.cells:
                cells[row - 1][column - 1] = cells[span.min_row - 1][span.min_col - 1]
        if any(map(any, cells)):
            grids[page.title] = list(map(tuple, cells))
    return grids


def _json(path: Path) -> Any:
    """One JSON value, or the list of those that stand one on each line."""
    text = _text(path)
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise
        return [json.loads(line) for line in text.split("\n") if line.strip()]


def _npz(path: Path) -> Any:
    with np.load(path) as arrays:
        return dict(arrays)


def _matlab(path: Path) -> Any:
    from scipy.io import loadmat

    return {name: value for name, value in loadmat(path, simplify_cells=True).items() if not name.startswith("__")}


def _r(path: Path) -> Any:
    try:
        import rdata
    except ImportError:
        raise InputError(f"{path} is an R file. To read it: pip install 'simstudy[r]'") from None
    return rdata.read_rds(path) if path.suffix.lower() == ".rds" else rdata.read_rda(path)


# Formats that name their own columns, and tell numbers from text.
_CONTAINERS: dict[str, Callable[[Path], Any]] = {
    **dict.fromkeys([".parquet", ".pq"], pd.read_parquet),
    **dict.fromkeys([".feather", ".arrow"], pd.read_feather),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], _json),
    **dict.fromkeys([".rds", ".rda", ".rdata"], _r),
    ".dta": pd.read_stata,
    ".npy": np.load,
    ".npz": _npz,
    ".mat": _matlab,
}


def _frames(name: str, value: Any) -> Iterator[tuple[str, pd.DataFrame]]:
    """Every table in a nest of mappings: frames, lists of records, matrices, and vectors that have one length."""
    if isinstance(value, pd.DataFrame):
        yield name, value
    elif isinstance(value, Mapping):
        yield from _frames_of_mapping(name, value)
    elif isinstance(value, list) and value and all(isinstance(each, Mapping) for each in value):
        yield name, pd.json_normalize(value)
    elif hasattr(value, "to_pandas") and value.ndim == 2:  # an R matrix whose rows or columns have names
        yield name, value.to_pandas().rename_axis(index=None)
    elif isinstance(value, list | np.ndarray) and (array := np.asarray(value)).size > 1:
        require(array.ndim < 3, f"The array {name}", f"has {array.ndim} dimensions, and a table has two.")
        yield name, pd.DataFrame(array)


def _frames_of_mapping(name: str, parts: Mapping[str, Any]) -> Iterator[tuple[str, pd.DataFrame]]:
    if {"columns", "data"} <= set(parts):  # as pandas writes with orient="split"
        yield name, pd.DataFrame(parts["data"], columns=parts["columns"], index=parts.get("index"))
    elif len(parts) > 1 and all(isinstance(part, Mapping) and _is_flat(part.values()) for part in parts.values()):
        yield name, pd.DataFrame(parts)
    else:
        by_length: dict[int, dict[str, Any]] = defaultdict(dict)
        for key, part in parts.items():
            if _is_vector(part):
                vector = part if isinstance(part, list) else np.ravel(part)
                by_length[len(vector)][key] = vector
            else:
                yield from _frames(f"{name}.{key}".lstrip("."), part)
        for vectors in by_length.values():
            yield f"{name}.{next(iter(vectors))}".lstrip("."), pd.DataFrame(vectors)


def _is_flat(values: Any) -> bool:
    return not any(isinstance(each, Mapping | list | np.ndarray | pd.DataFrame) for each in values)


def _is_vector(value: Any) -> bool:
    """Whether a value could be one column: a flat list, or an array that is long in one direction only."""
    if isinstance(value, list):
        return len(value) > 1 and _is_flat(value)
    is_array = hasattr(value, "dtype") and not getattr(value.dtype, "names", None)
    return is_array and max(value.shape, default=0) == value.size > 1
