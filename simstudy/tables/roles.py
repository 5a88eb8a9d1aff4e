"""Which column of a long table holds what. The user's word comes first, then a usual name; otherwise we ask."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from simstudy.arrays import Array
from simstudy.errors import InputError, require, shorten
from simstudy.ladder import LARGEST, show
from simstudy.summaries.cell_statistics import numbered
from simstudy.tables import columns, names, numbers, pooling
from simstudy.tables.request import Request
from simstudy.tables.sheet import FILE, Sheet

_LENGTHS = ("n", "N", "T")  # the usual names of a sample size in a bound
_BESIDE_ESTIMATES = ("low", "high", "p_value", "df")


@dataclass(frozen=True, kw_only=True)
class Roles:
    """The column, or the formula in columns, that plays each part.

    Attributes:
        indices: That of each index.
        sizes: Each index in each row.
        over: Each parameter in each row.
        groups: Each row's label in each column that makes groups.
        series: A number for each row's group.
        repeated: Whether a group has several rows at one point.
        measures: The errors or estimates; or several measures, where none was chosen.
        se: Their standard errors.
        truth: The truth, unless it is one number.
        paired: The replications' names.
        beside: That of each further quantity that a measure of estimates may need.
    """

    indices: dict[str, str]
    sizes: dict[str, Array]
    over: dict[str, Array]
    groups: dict[str, pd.Categorical]
    series: Array
    repeated: bool
    measures: list[str]
    se: str | None
    truth: str | None
    paired: str | None
    beside: dict[str, str]


def assign(sheet: Sheet, request: Request) -> Roles:
    """Give the columns their parts, and ask about any other column that divides the replications."""
    indices = _indices(sheet, request)
    sizes = {name: _sizes(sheet, name, text) for name, text in indices.items()}
    over = {name: _parameter(sheet, name) for name in request.over}
    by = _grouping(sheet, request)
    groups = {name: numbers.labels(sheet, column) for name, column in by.items()}
    keys = pd.DataFrame(dict(enumerate([*groups.values(), *sizes.values(), *over.values()])), copy=False)
    series = numbered(keys, list(keys)[: len(groups)])
    cells = numbered(keys, list(keys))
    repeated = len(pd.unique(cells)) < len(cells)

    truth = request.truth if request.truth and columns.constant(request.truth) is None else None
    paired = sheet.find(request.paired, "--paired") if request.paired else None
    of_indices = _columns_of(sheet, indices.values(), "--n")
    taken = {*of_indices, *by.values(), paired} | _columns_of(sheet, request.over, "--over")
    taken |= _columns_of(sheet, [request.se], "--se") | _columns_of(sheet, [truth], "--truth")
    free = [name for name in numeric_columns(sheet) if name not in taken]
    has_estimates = _named(free, names.ESTIMATES) and not (request.errors or _named(free, names.ERRORS))
    if not request.truth and (has_estimates or request.of_measure):
        truth = _named(free, names.TRUTHS)
        free = [name for name in free if name != truth]

    measures = _measures(sheet, request, free, repeated, has_truth=bool(truth or request.truth or request.of_measure))
    if not measures:
        raise _which_error(sheet, free, sizes)
    of_measures = _columns_of(sheet, measures, "--error")
    require(of_measures, "--error", "must name a column.")
    require(not set(measures) & of_indices, "--error", "names the column of sample sizes.")
    require(not (request.se and sheet.matching(request.se) == measures), "--se", "names the column of errors.")
    se = request.se or (None if repeated else _standard_errors(measures, free))
    beside = {}
    if request.of_measure:
        beside = {name: column for name in _BESIDE_ESTIMATES if (column := _named(free, [name]))}
        se = se or _named(free, names.STANDARD_ERRORS)

    if not request.pool and any(np.ptp(values) for values in sizes.values()):
        unused = [name for name in sheet.frame if name not in {*taken, *of_measures, se, truth}]
        pooling.refuse_mixtures(sheet, unused, series, cells, paired)
    return Roles(
        indices=indices,
        sizes=sizes,
        over=over,
        groups=groups,
        series=series,
        repeated=repeated,
        measures=measures,
        se=se,
        truth=truth,
        paired=paired,
        beside=beside,
    )


def numeric_columns(sheet: Sheet) -> list[str]:
    """The columns of numbers, but for those that count rows or replications."""
    found = [name for name, cells in sheet.frame.items() if numbers.is_numeric(cells)]
    return [name for name in found if name != FILE and not names.is_bookkeeping(name)]


def size_columns(sheet: Sheet) -> list[str]:
    """The columns that hold sample sizes, by their names or else by their look."""
    if not sheet.has_header and len(sheet.frame.columns.drop(FILE, errors="ignore")) == 2:
        return ["1"]
    named = [column for column in sheet.frame if names.is_size(column)]
    return named or [column for column in sheet.frame if _lists_sizes(sheet, column)]


def _lists_sizes(sheet: Sheet, column: str) -> bool:
    """Whether a column has labels such as `N = 100`, or is row names that grow by factors, as row numbers do not."""
    cells = sheet.frame[column].head(50).astype("str")
    if cells.str.fullmatch(r"[nNT]\s*=\s*\d.*").mean() > 0.5:
        return True
    if column != "(unnamed 1)" or not cells.str.fullmatch(r"[1-9]\d*").all():
        return False
    sizes = np.unique(cells.astype(float))
    return len(sizes) > 2 and numbers.is_ladder(sizes.tolist()) and bool((sizes[1:] > 1.1 * sizes[:-1]).all())


def _columns_of(sheet: Sheet, texts: Collection[str | None], option: str) -> set[str]:
    return {column for text in texts if text for column in columns.used_by(sheet, text, option).values()}


def _named(candidates: Collection[str], usual: Collection[str]) -> str | None:
    """The one candidate that has one of the usual names, if there is just one."""
    found = [name for name in candidates if names.simple(name) in usual]
    return found[0] if len(found) == 1 else None


def _indices(sheet: Sheet, request: Request) -> dict[str, str]:
    """Each index, with the column or the formula in columns that gives it."""
    wanted = request.indices
    found = {name: name for name in sheet.origins if name in wanted or not wanted}
    for text in request.n:
        name, equals, formula = (part.strip() for part in text.partition("="))
        if equals and name.isidentifier() and not sheet.matching(text):
            text = formula
        elif wanted:
            name = _index_given_by(sheet, text, [each for each in wanted if each not in found])
        else:
            is_own_name = text.isidentifier() and text not in names.RESERVED
            name = text if is_own_name and (len(request.n) > 1 or not names.is_size(text)) else "n"
        require(name not in found, "--n", f"gives the index {name} twice.")
        require(name in wanted or not wanted, "--n", f"gives {name}, which is not in the rate.")
        found[name] = text

    if not wanted and not found:
        steps = [column for column in sheet.frame if column.lower() in names.STEPS]
        column = _only(sheet, size_columns(sheet) or steps, "n")
        return {column if column in steps else "n": column}
    for name in wanted:
        if name not in found:
            others = [column for column in size_columns(sheet) if column not in (*wanted, *found.values())]
            may_be_size = name in _LENGTHS or not sheet.has_header
            found[name] = _only(sheet, _own_column(sheet, name) or (others if may_be_size else []), name)
    require(len(set(found.values())) == len(found), "--rate", "has two indices for one column. Name each with --n.")
    for name in found:
        require(name not in names.RESERVED, name, f"cannot name an index. Write --n NAME={found[name]}.")
    return found


def _own_column(sheet: Sheet, name: str) -> list[str]:
    """The column that a name in the rate stands for. T does not stand for t, which is as often a running time."""
    return [column for column in sheet.matching(name) if (name, column) != ("T", "t")]


def _index_given_by(sheet: Sheet, text: str, left: Sequence[str]) -> str:
    """The one of the rate's remaining indices that a bare `--n COLUMN` gives."""
    require(left, "--n", "is given more often than the rate has indices.")
    fitting = [name for name in left if text in (name, *_own_column(sheet, name))]
    fitting = fitting or [name for name in left if not _own_column(sheet, name)]
    fitting = fitting or [name for name in left if name in _LENGTHS or len(left) == 1]
    problem = f"does not say which of {', '.join(left)} it gives. Write --n {left[-1]}={shorten(text)}."
    require(len(fitting) == 1, f"--n {shorten(text)}", problem)
    return fitting[0]


def _only(sheet: Sheet, found: Sequence[str], name: str) -> str:
    what = "the sample size" if name in _LENGTHS else f"the index {name}"
    advice = f"Name it with --n, or give it with --n-from-name or --sizes ({sheet.listing})."
    require(len(found) == 1, sheet.source, f"does not say which column holds {what}. {advice}")
    return found[0]


def _sizes(sheet: Sheet, name: str, text: str) -> Array:
    """The index `name` in each row, from a column or a formula in columns."""
    values = columns.computed(sheet, text, "--n", numbers.settings)
    used = list(columns.used_by(sheet, text, "--n").values())
    require(used, "--n", "must name a column. Give sizes that the file lacks with --sizes.")
    sheet.refuse(used[0], np.isnan(values), "is not a size. A row that is no result can be left out with --where.")
    if name in _LENGTHS:
        advice = f"An index that tends to 0 needs its own name, as in --n {used[0]} --rate 'h^2'."
        sheet.refuse(used[0], (values > 0) & (values < 1), f"is too small for a sample size. {advice}")
    advice = f"An index must be positive: use --where, or a formula such as --n '2^{used[0]}'."
    sheet.refuse(used[0], (values < 1 / LARGEST) | (values > LARGEST), f"gives no usable {name}. {advice}")
    return values


def _parameter(sheet: Sheet, name: str) -> Array:
    column = sheet.find(name, "--over")
    values = numbers.settings(sheet, column)
    sheet.refuse(column, ~np.isfinite(values), "is not a number, as a parameter is. Keep labels apart with --by.")
    return values


def _grouping(sheet: Sheet, request: Request) -> dict[str, str]:
    """The groups' columns, under the user's spelling. A stored run's table is grouped by model and estimator."""
    by = {name: sheet.find(name, "--by") for name in request.by}
    if sheet.is_stored_run and not request.pool:
        unnamed = [name for name in ("model", "estimator") if name not in by.values()]
        by |= {name: name for name in unnamed if sheet.frame[name].nunique() > 1}
    return by


def _measures(sheet: Sheet, request: Request, free: Sequence[str], repeated: bool, has_truth: bool) -> list[str]:
    """The columns to be judged; or, in a table with a row per size, every measure. Empty if the user must choose."""
    if request.errors:
        return [next(iter(sheet.matching(text)), text) for text in request.errors]
    error, estimate = _named(free, names.ERRORS), _named(free, names.ESTIMATES)
    if has_truth or repeated or request.of_errors or request.se:  # then only one column can be meant
        usual = (estimate or error) if has_truth else (error or estimate)
        candidates = [usual] if usual else [name for name in free if has_truth and names.is_estimate(name)] or free
        return list(candidates) if len(candidates) == 1 else []
    if error and request.indices:
        return [error]
    varying = [name for name in free if sheet.frame[name].nunique() > 1] or list(free)
    if error not in varying:
        return varying
    others = [name for name in varying if name != error]
    return [error] if len(others) == 1 and _named(others, names.STANDARD_ERRORS) else [error, *others]


def _standard_errors(measures: Sequence[str], free: Sequence[str]) -> str | None:
    """The column that is named after the only measure. A bare `se` beside other measures may belong to any."""
    if len(measures) > 1 or measures[0] not in free:
        return None
    others = [name for name in free if name != measures[0]]
    measure = names.simple(measures[0])
    own = [f"{measure}_se", f"se_{measure}", f"{measure}_mcse", f"mcse_{measure}"]
    if len(others) == 1 and measure not in names.STANDARD_ERRORS:
        own += names.STANDARD_ERRORS
    return _named(others, own)


def _which_error(sheet: Sheet, free: Sequence[str], sizes: dict[str, Array]) -> InputError:
    candidates = f"columns: {shorten(', '.join(free), 200)}" if free else sheet.listing
    message = f"{sheet.source} does not say which column holds the error. Name it with --error ({candidates})."
    if not any(np.ptp(values) for values in sizes.values()):
        only = ", ".join(f"{name} = {show(values[0])}" for name, values in sizes.items())
        message += f" It also has only one sample size, {only}."
    return InputError(message)
