"""CSV files and their kin: cells that are separated by commas, semicolons, tabs, bars or spaces."""

import csv
import io
from collections.abc import Collection
from dataclasses import replace
from functools import reduce
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from simstudy.errors import require
from simstudy.tables import numbers
from simstudy.tables.sheet import HEAD, Row, Sheet, framed

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}
LONG = 2**20  # bytes; what follows them is left to a compiled reader if it can be
_SAMPLE = 100  # lines that show the separator


def decoded(data: bytes) -> str:
    """Text that is not UTF-8 is in the encoding that chardet finds, where the first such byte stands."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        import chardet

        encoding = chardet.detect(data[max(error.start - 1000, 0) :][:100_000])["encoding"]
        text = data.decode(encoding or "utf-8", errors="backslashreplace")
    return io.StringIO(text.replace("\0", ""), newline=None).read()


def _separator(text: str) -> str:
    import clevercsv

    lines = [" ".join(filter(None, line.split(" "))) for line in text.split("\n", HEAD)[:HEAD]]
    sample = [line for line in lines if line.strip() and not line.startswith(("# ", "% "))][:_SAMPLE]
    common = [mark for mark in SEPARATORS.values() if 2 * sum(mark in line for line in sample) > len(sample)]
    dialect = clevercsv.Detector().detect("\n".join(sample), delimiters=common) if common else None
    return (dialect and dialect.delimiter) or next(iter(common), ",")


def _rows(text: str, separator: str) -> list[Row]:
    lines = io.StringIO(text)
    if separator == " ":
        lines = io.StringIO("\n".join(line.replace("\t", " ").strip() for line in lines))
    if separator == "|":
        lines = io.StringIO("\n".join(line.strip().removeprefix("|").removesuffix("|") for line in lines))
    return list(map(tuple, csv.reader(lines, delimiter=separator, skipinitialspace=True)))


def _aligned(text: str, ragged: Sheet, wanted: Collection[str]) -> Sheet:
    """Where a row has fewer words than the header, only the alignment shows which of its cells are blank."""
    lines = text.expandtabs().split("\n")
    numbered = {number: line for number, line in enumerate(lines, 1) if line.strip() and number not in ragged.skipped}
    table = io.StringIO("\n".join(numbered.values()))
    cells = pd.read_fwf(table, header=None, dtype=str, na_filter=False, infer_nrows=len(numbered))
    rows = dict(zip(numbered, cells.itertuples(index=False, name=None)))
    short = (ragged.frame == "").any(axis=1).idxmax()
    require(
        all([cell for cell in rows[number] if cell] == numbered[number].split() for number in ragged.frame.index),
        f"{ragged.source}, row {short}",
        "has fewer cells than the table has columns, and the spaces do not show which are blank. Write NA in them.",
    )
    sheet = framed(ragged.source, [rows.get(number, ()) for number in range(1, len(lines) + 1)], wanted, " ")
    return replace(sheet, skipped=ragged.skipped)


def read(path: Path, wanted: Collection[str], separator: str | None, decimal: str | None) -> Sheet:
    """A file that may be compressed. `wanted` holds simple names that mark a row as the header."""

    def parse(data: bytes, separator: str | None) -> Sheet:
        text = decoded(data)
        separator = separator or _separator(text)
        sheet = framed(str(path), _rows(text, separator), wanted, separator)
        if separator == " " and (sheet.frame == "").any(axis=None):
            sheet = _aligned(text, sheet, wanted)
        return replace(sheet, decimal=decimal)

    with pa.input_stream(path) as stream:
        start = stream.read(LONG)
        if len(start) == LONG and b"\0" not in start:
            head = parse(b"\n".join(start.split(b"\n")[:-1][:HEAD]) or start, separator)
            if whole := _continued(path, head):
                return whole
        return parse(start + stream.read(), separator)


def _continued(path: Path, head: Sheet) -> Sheet | None:
    """The whole file, if it goes on as its head began: with rows of one length, and numbers where numbers stood."""
    rows = head.frame.index
    mark = numbers.decimal_mark(head)
    numeric = [name for name, cells in head.frame.items() if mark and numbers.is_plain(cells, mark)]
    if not numeric or rows[-1] - rows[0] + 1 != len(rows):
        return None
    kinds = {name: pa.float64() if name in numeric else pa.string() for name in head.frame}
    floats = {name: bytearray() for name in numeric}  # these grow in place, so that no column is held twice
    texts: dict[str, list[pa.Array]] = {name: [] for name in kinds if name not in numeric}
    try:
        with pyarrow.csv.open_csv(
            path,
            pyarrow.csv.ReadOptions(column_names=list(kinds), skip_rows=rows[0] - 1, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=head.separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(column_types=kinds, decimal_point=mark),
        ) as batches:
            for batch in batches:
                for name in floats:
                    floats[name] += batch[name].to_numpy(zero_copy_only=False).data
                for name in texts:
                    texts[name].append(batch[name])
    except pa.ArrowInvalid:
        return None

    columns = {name: np.frombuffer(cells) for name, cells in floats.items()}
    if reduce(np.logical_and, map(np.isnan, columns.values())).any() and len(kinds) > 1:  # a blank row, or a note
        return None
    columns |= {name: pa.chunked_array(cells).to_pandas().str.strip() for name, cells in texts.items()}
    frame = pd.DataFrame({name: columns[name] for name in kinds}, copy=False)
    frame.index += rows[0]
    return replace(head, frame=frame, decimal=mark)
