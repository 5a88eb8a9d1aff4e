"""Where a table's sizes are: in columns, across its header, in its file's name, or given by the user."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from simstudy.arrays import Array
from simstudy.errors import InputError, quote, require, shorten
from simstudy.ladder import LARGEST
from simstudy.tables import columns, names, numbers
from simstudy.tables.sheet import Sheet

VALUE = "value"  # the column that a table with its sizes across is stacked into
_SIZE = r"(?:(?P<name>[^\W\d]\w*)\s*=\s*|[nNT]_?)?(?P<size>\d[\d.,\s]*(?:[×x*·]\s*10)?(?:[e^/][-+]?\d+|[kKM])?)"
_MEASURE = r"(?P<measure>[^\W\d].*?)(?<![=\s])"
_HEADINGS = [re.compile(form) for form in (_SIZE, f"{_SIZE} {_MEASURE}", f"{_MEASURE} {_SIZE}")]
_LENGTHS = ("n", "N", "T")  # the usual names of a sample size in a bound


def from_name(path: Path, pattern: str) -> float:
    """The size that a regular expression finds in a file's name, or else in its path."""
    try:
        match = re.search(pattern, path.name) or re.search(pattern, path.as_posix())
    except re.error as error:
        raise InputError(f"--n-from-name is not a valid regular expression: {error}.") from None
    text = match[min(match.re.groups, 1)] if match else None
    found = re.findall(r"\d+(?:\.\d+)?(?:e[-+]?\d+)?", text or "")
    problem = f"{quote(pattern)} finds no sample size in {path.name}. Put it in brackets, as in 'n_(\\d+)'."
    require(len(found) == 1 and float(found[0]), "--n-from-name", problem)
    return float(found[0])


def with_sizes(sheet: Sheet, name: str, sizes: Array | float) -> Sheet:
    """The sheet with a column of sizes that its file lacks. One that has the same name is renamed."""
    frame = sheet.frame.rename(columns={name: f"{name} (in the file)"})
    return replace(sheet, frame=frame.assign(**{name: sizes}))


@dataclass(frozen=True)
class Across:
    """A header that lists sizes.

    Attributes:
        name: The index.
        sizes: Its values.
        columns: For each measure, its column at each of those values. The only measure of a plain list is VALUE.
    """

    name: str
    sizes: list[float]
    columns: dict[str, list[str]]

    @property
    def listed(self) -> list[str]:
        return [column for own in self.columns.values() for column in own]


def stacked(sheet: Sheet, header: Across) -> Sheet:
    """A table that has its sizes across, as one with a column of sizes and a column for each measure."""
    others = sheet.frame.drop(columns=[*header.listed, header.name, *header.columns], errors="ignore")
    parts = [
        others.assign(**{header.name: size}, **{name: sheet.frame[own[at]] for name, own in header.columns.items()})
        for at, size in enumerate(header.sizes)
    ]
    frame = pd.concat(parts).sort_index(kind="stable")
    return replace(sheet, frame=frame, has_header=True)


def _headings(sheet: Sheet) -> dict[str, dict[str, re.Match[str]]]:
    """For each measure, its columns with the sizes in their names: `n = 100`, `n = 100 MSE` or `MSE n = 100`."""
    for form in _HEADINGS:
        found: dict[str, dict[str, re.Match[str]]] = defaultdict(dict)
        for column in sheet.frame:
            if match := form.fullmatch(column):
                found[match.groupdict().get("measure", VALUE)][column] = match
        ladders = {tuple(match["size"] for match in own.values()) for own in found.values()}
        is_named = all(match["name"] for own in found.values() for match in own.values())
        if len(ladders) == 1 and len(ladders.pop()) > 1 and (VALUE in found or len(found) > 1 or is_named):
            return found
    return {}


def across(sheet: Sheet) -> Across | None:
    """What the header lists, if it lists sizes."""
    headings = _headings(sheet)
    matches = list(next(iter(headings.values()), {}).values())
    named = {match["name"] or "n" for match in matches}
    if not sheet.has_header or len(named) != 1:
        return None
    row = Sheet(f"{sheet.source}, header", pd.DataFrame({"sizes": [match["size"] for match in matches]}))
    sizes = numbers.index_values(replace(row, decimal=numbers.decimal_mark(sheet)), "sizes")
    if sizes.min() <= 1 and (np.diff(sizes) == 1).all():  # they only number the columns
        return None
    header = Across(named.pop(), sizes.tolist(), {measure: list(own) for measure, own in headings.items()})
    for column in sheet.frame:
        is_unread = column not in header.listed and re.match(rf"{header.name}\s*=\s*\d[^=]*$", column)
        require(
            not is_unread, f"{sheet.source}, header:", f"{quote(column)} is not a size, as the others are. Edit it."
        )
    return header


def transposed(sheet: Sheet, header: Across) -> Sheet:
    """A table whose header is its row of sizes, and whose other rows are measures, with those as columns."""
    corner = sheet.frame.columns[0]
    frame = sheet.frame.set_index(corner)[header.listed].T.set_axis(pd.Index(header.sizes, name=corner))
    return replace(Sheet.of(f"{sheet.source}, transposed", frame), separator=sheet.separator, decimal=sheet.decimal)


def _lists_sizes(sheet: Sheet, column: str) -> bool:
    """Whether a column without a usual name has labels such as `N = 100`, or is row names that grow by factors."""
    cells = sheet.frame[column].head(50).astype("str")
    if cells.str.fullmatch(r"[nNT]\s*=\s*\d.*").all():
        return True
    if column != "(unnamed 1)" or not cells.str.fullmatch(r"[1-9]\d*").all():
        return False
    sizes = np.unique(cells.astype(float))
    return bool(len(sizes) > 2 and (np.diff(sizes) > 1).all() and (sizes[1:] > 1.1 * sizes[:-1]).all())


def candidates(sheet: Sheet) -> list[str]:
    """The columns that hold sample sizes, by their name or else by their look."""
    if not sheet.has_header and len(sheet.frame.columns) == 2:
        return ["1"]
    named = [column for column in sheet.frame if names.is_size(column)]
    return named or [column for column in sheet.frame if _lists_sizes(sheet, column)]


def _only_size(sheet: Sheet, found: Sequence[str], name: str) -> str:
    if len(found) != 1:
        what = "the sample size" if name in _LENGTHS else f"the index {name}"
        raise InputError(
            f"{sheet.source} does not say which column holds {what}. "
            f"Name it with --n, or give it with --n-from-name or --sizes ({columns.listed(sheet)})."
        )
    return found[0]


def _own_column(sheet: Sheet, name: str) -> list[str]:
    """The column that a name in the rate stands for. T does not stand for t, which is as often a running time."""
    return [column for column in columns.matching(sheet, name) if (name, column) != ("T", "t")]


def _name_for(sheet: Sheet, text: str, open_names: Sequence[str]) -> str:
    """The index that a bare --n gives."""
    if not open_names:
        usable = text.isidentifier() and not names.is_size(text) and text not in names.RESERVED
        return text if usable else "n"
    if text in open_names:
        return text
    unmatched = [name for name in open_names if not _own_column(sheet, name)]
    fitting = unmatched or [name for name in open_names if name in _LENGTHS or text in _own_column(sheet, name)]
    problem = f"does not say which of {', '.join(open_names)} it gives. Write --n {open_names[-1]}={shorten(text)}."
    require(len(fitting) == 1, f"--n {shorten(text)}", problem)
    return fitting[0]


def locate(sheet: Sheet, wanted: Sequence[str], given: Sequence[str]) -> dict[str, str]:
    """Each index, with the column or the formula in columns that gives it.

    Args:
        sheet: The table.
        wanted: The names in the rate, if there is one.
        given: The values of --n, each a column or a formula, with or without `NAME=` before it.
    """
    found: dict[str, str] = {}
    for text in given:
        name, equals, formula = (part.strip() for part in text.partition("="))
        if equals and name.isidentifier() and not columns.matching(sheet, text):
            text = formula
        else:
            open_names = [each for each in wanted if each not in found]
            require(open_names or not wanted, "--n", "is given more often than the rate has indices.")
            name = text if len(given) > 1 and not wanted and text.isidentifier() else _name_for(sheet, text, open_names)
        require(name not in found, "--n", f"gives the index {name} twice.")
        require(name in wanted or not wanted, "--n", f"gives {name}, which is not in the rate.")
        found[name] = text

    if not wanted and not found:
        steps = [column for column in sheet.frame if column in names.STEPS]
        column = _only_size(sheet, candidates(sheet) or steps, "n")
        return {column if column in steps else "n": column}
    for name in wanted:
        if name not in found:
            others = [column for column in candidates(sheet) if column not in (*wanted, *found.values())]
            may_be_size = name in _LENGTHS or not sheet.has_header
            found[name] = _only_size(sheet, _own_column(sheet, name) or (others if may_be_size else []), name)
    require(len(set(found.values())) == len(found), "--rate", "has two indices for one column. Name each with --n.")
    for name in found:
        require(name not in names.RESERVED, name, f"cannot name an index. Write --n NAME={found[name]}.")
    return found


def read(sheet: Sheet, name: str, text: str) -> Array:
    """The index `name` in each row, from a column or a formula in columns."""
    values = columns.computed(sheet, text, "--n", numbers.index_values)
    used = list(columns.used_by(sheet, text, "--n").values())
    require(used, "--n", "must name a column. Give sizes that the file lacks with --sizes.")
    least = 1 if name in _LENGTHS else 1 / LARGEST
    if not (values.min() >= least and values.max() <= LARGEST):
        unread = np.isnan(values)
        numbers.stop(sheet, used[0], unread, "is not a size. A row that is no result can be left out with --where.")
        advice = f"An index that tends to 0 needs its own name, as in --n {used[0]} --rate 'h^2'."
        numbers.stop(sheet, used[0], (values > 0) & (values < least), f"is too small for a sample size. {advice}")
        advice = f"An index must be positive: use --where, or a formula such as --n '2^{used[0]}'."
        numbers.stop(sheet, used[0], ~((values > 0) & (values <= LARGEST)), f"gives no usable {name}. {advice}")
    return values
