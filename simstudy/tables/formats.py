"""A file as a table, by the reader that its suffix names."""

import json
import warnings
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from simstudy.errors import InputError, choose, require, shorten
from simstudy.tables import delimited, names, typeset
from simstudy.tables.sheet import Sheet, framed

T = TypeVar("T")

_DECIMAL_MARKS = {"point": ".", "comma": ","}
_REFUSED = {
    ".xls": "Save it as xlsx or CSV.",
    ".ods": "Save it as xlsx or CSV.",
    ".pkl": "Opening a pickle can run code. Save it as Parquet or CSV.",
    ".pickle": "Opening a pickle can run code. Save it as Parquet or CSV.",
    ".h5": "Save it as Parquet or CSV.",
    ".hdf5": "Save it as Parquet or CSV.",
    ".jld2": "Save it as Parquet or CSV.",
    ".pdf": "Copy the table into a text file.",
    ".zip": "Unpack it first.",
}


@dataclass(frozen=True, kw_only=True)
class Format:
    """What the user says of a file's layout.

    Attributes:
        sheet: The name or number of the table, in a file that holds several.
        separator: What stands between the cells of a delimited file.
        decimal: The decimal mark: "point" or "comma".
    """

    sheet: str | None = None
    separator: str | None = None
    decimal: str | None = None


def _json(path: Path) -> Any:
    text = delimited.decoded(path.read_bytes())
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


_CONTAINERS: dict[str, Callable[[Path], Any]] = {
    ".parquet": pd.read_parquet,
    ".pq": pd.read_parquet,
    ".feather": pd.read_feather,
    ".arrow": pd.read_feather,
    ".dta": pd.read_stata,
    ".json": _json,
    ".jsonl": _json,
    ".ndjson": _json,
    ".npy": np.load,
    ".npz": _npz,
    ".mat": _matlab,
    ".rds": _r,
    ".rda": _r,
    ".rdata": _r,
}


def _is_flat(values: Any) -> bool:
    return not any(isinstance(each, Mapping | list | np.ndarray | pd.DataFrame) for each in values)


def _vector(value: Any) -> Any:
    """The value as a column, or None if it is none."""
    if isinstance(value, list):
        return value if len(value) > 1 and _is_flat(value) else None
    if (
        hasattr(value, "shape")
        and not isinstance(value, pd.DataFrame)
        and max(value.shape, default=0) == value.size > 1
    ):
        return None if getattr(value.dtype, "names", None) else np.ravel(value)
    return None


def _tables(name: str, value: Any) -> Iterator[tuple[str, pd.DataFrame]]:
    """Every table in a nest of mappings: frames, lists of records, matrices, and vectors that have one length."""
    if isinstance(value, pd.DataFrame):
        yield name, value
    elif isinstance(value, Mapping):
        yield from _tables_of_mapping(name, value)
    elif isinstance(value, list) and value and all(isinstance(each, Mapping) for each in value):
        yield name, pd.json_normalize(value)
    elif hasattr(value, "to_pandas") and value.ndim == 2:  # an R matrix whose rows or columns have names
        yield name, value.to_pandas().rename_axis(index=None)
    elif isinstance(value, list | np.ndarray) and len(array := np.atleast_1d(value if len(value) else [])):
        require(array.ndim < 3, f"The array {name}", f"has {array.ndim} dimensions, and a table has two.")
        yield name, pd.DataFrame(array)


def _tables_of_mapping(name: str, parts: Mapping[str, Any]) -> Iterator[tuple[str, pd.DataFrame]]:
    if {"columns", "data"} <= set(parts):  # as pandas writes with orient="split"
        yield name, pd.DataFrame(parts["data"], columns=parts["columns"], index=parts.get("index"))
        return
    if len(parts) > 1 and all(isinstance(part, Mapping) and _is_flat(part.values()) for part in parts.values()):
        yield name, pd.DataFrame(parts)
        return
    by_length: dict[int, dict[str, Any]] = defaultdict(dict)
    for key, part in parts.items():
        if (vector := _vector(part)) is not None:
            by_length[len(vector)][key] = vector
        elif np.ndim(part) if isinstance(part, np.ndarray) else True:
            yield from _tables(f"{name}.{key}".lstrip("."), part)
    for vectors in by_length.values():
        yield f"{name}.{next(iter(vectors))}".lstrip("."), pd.DataFrame(vectors)


def _chosen(path: Path, tables: Mapping[str, T], name: str | None) -> T:
    require(tables, str(path), "holds no table.")
    if name is not None:
        return choose("--sheet", name, tables)
    several = f"has several tables ({shorten(', '.join(tables), 150)}). Choose one with --sheet."
    require(len(tables) == 1, str(path), several)
    return next(iter(tables.values()))


def _read(path: Path, wanted: Collection[str], layout: Format) -> Sheet:
    suffix = path.suffix.lower()
    decimal = choose("--decimal", layout.decimal, _DECIMAL_MARKS) if layout.decimal else None
    if suffix in _CONTAINERS:
        frame = _chosen(path, dict(_tables("", _CONTAINERS[suffix](path))), layout.sheet)
        has_header = not isinstance(frame.columns, pd.RangeIndex)
        sheet = Sheet.of(str(path), frame if has_header else frame.rename(columns=lambda at: at + 1), has_header)
    elif suffix in (".xlsx", ".xlsm"):
        sheet = framed(str(path), _chosen(path, typeset.workbook(path, layout.sheet), layout.sheet), wanted)
    elif suffix in (".md", ".markdown", ".tex"):
        pages = typeset.latex(path) if suffix == ".tex" else typeset.markdown(path)
        sheet = framed(str(path), _chosen(path, pages, layout.sheet), wanted)
    else:
        require(layout.sheet is None, "--sheet", f"has no use for {path}, which holds one table.")
        separator = choose("--separator", layout.separator, delimited.SEPARATORS) if layout.separator else None
        return delimited.read(path, wanted, separator, decimal)
    require(layout.separator is None, "--separator", f"has no use for {path}, which is not delimited text.")
    return replace(sheet, decimal=decimal)


def read(path: Path, asked: Collection[str], layout: Format) -> Sheet:
    """The table in a file. `asked` holds the names of columns that the user expects, which help to find its header."""
    require(path.is_file(), str(path), "is a folder, not a table." if path.is_dir() else "does not exist.")
    if advice := _REFUSED.get(path.suffix.lower()):
        raise InputError(f"{path} cannot be read. {advice}")
    wanted = {*map(names.simple, asked), *names.SIZES, *names.ERRORS, *names.ESTIMATES} - {""}
    try:
        with warnings.catch_warnings(action="ignore"):
            sheet = _read(path, wanted, layout)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each reader has errors of its own
        raise InputError(f"{path} cannot be read as a table: {shorten(error, 120) or type(error).__name__}.") from None
    require(len(sheet.frame), str(path), "holds no rows of numbers.")
    return sheet
