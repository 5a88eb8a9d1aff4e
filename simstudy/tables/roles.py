"""Which column of a long table holds what. The user's word comes first, then a usual name; otherwise we ask."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from simstudy.arrays import Array
from simstudy.errors import InputError, require, shorten
from simstudy.ladder import Point
from simstudy.tables import columns, indices, names, numbers, pooling
from simstudy.tables.request import Request
from simstudy.tables.sheet import Sheet

_SAMPLE = 1000  # rows in which a long table nearly always repeats a size


@dataclass(frozen=True, kw_only=True)
class Roles:
    """The column, or the formula in columns, that plays each part.

    Attributes:
        indices: That of each index.
        index_values: Each index in each row.
        groups: The label of each row in each column that makes groups.
        repeated: Whether a group has several rows at one point.
        measures: The errors or estimates; or several measures, where none was chosen.
        se: Their standard errors.
        truth: The truth, unless it is one number.
        paired: The replications' names.
        unused: The other columns.
    """

    indices: dict[str, str]
    index_values: dict[str, Array]
    groups: dict[str, pd.Categorical]
    repeated: bool
    measures: list[str]
    se: str | None
    truth: str | None
    paired: str | None
    unused: list[str]


def named(candidates: Collection[str], usual: Collection[str]) -> str | None:
    """The one candidate that has one of the usual names, if there is just one."""
    found = [name for name in candidates if names.simple(name) in usual]
    return found[0] if len(found) == 1 else None


def _measures(sheet: Sheet, request: Request, free: Sequence[str], repeated: bool) -> list[str]:
    """The columns to be judged; or, in a table with a row per size, every measure. Empty if the user must choose."""
    if request.errors:
        return [next(iter(columns.matching(sheet, text)), text) for text in request.errors]
    if request.truth is not None:
        estimates = [name for name in free if names.is_estimate(name)]
        chosen = named(free, names.ESTIMATES) or named(free, names.ERRORS)
        return [chosen] if chosen else _if_alone(estimates or free)
    usual = named(free, names.ERRORS)
    if usual and (repeated or request.indices or request.of_errors or request.se):
        return [usual]
    if repeated or request.of_errors or request.se:
        estimate = named(free, names.ESTIMATES)
        return [estimate] if estimate else _if_alone(free)
    varying = [name for name in free if sheet.frame[name].nunique() > 1] or list(free)
    if usual in varying:
        others = [name for name in varying if name != usual]
        return [usual] if len(others) == 1 and named(others, names.STANDARD_ERRORS) else [usual, *others]
    return varying


def _if_alone(candidates: Sequence[str]) -> list[str]:
    return list(candidates) if len(candidates) == 1 else []


def _standard_errors(measure: str, free: Sequence[str]) -> str | None:
    """A column that is named after the measure. A bare `se` beside other measures may belong to any, or be one."""
    others = [name for name in free if name != measure]
    own = [pattern.format(names.simple(measure)) for pattern in ("{}_se", "se_{}", "{}_mcse", "mcse_{}")]
    if len(others) == 1 and names.simple(measure) not in names.STANDARD_ERRORS:
        own += names.STANDARD_ERRORS
    return named(others, own)


def _grouping(sheet: Sheet, request: Request) -> dict[str, str]:
    """The groups' columns, under the user's spelling. A stored run's table is grouped by model and estimator."""
    by = {name: columns.find(sheet, name, "--by") for name in request.by}
    if names.is_stored_run(sheet.frame) and not request.pool:
        unnamed = [name for name in ("model", "estimator") if name not in by.values()]
        by |= {name: name for name in unnamed if sheet.frame[name].nunique() > 1}
    return by


def assign(sheet: Sheet, request: Request) -> Roles:
    located = indices.locate(sheet, request.indices, request.n)
    index_values = {name: indices.read(sheet, name, text) for name, text in located.items()}
    of_indices = {column for text in located.values() for column in columns.used_by(sheet, text, "--n").values()}
    by = _grouping(sheet, request)
    groups = {name: numbers.labels(sheet, column) for name, column in by.items()}
    keys = pd.DataFrame({f"by {name}": labels for name, labels in groups.items()} | index_values, copy=False)
    repeated = bool(keys.head(_SAMPLE).duplicated().any() or keys.duplicated().any())

    truth = request.truth if request.truth and columns.constant(request.truth) is None else None
    paired = request.paired and columns.find(sheet, request.paired, "--paired")
    taken = {*of_indices, *by.values(), paired}
    for option, text in {"--se": request.se, "--truth": truth}.items():
        if text:
            taken |= set(columns.used_by(sheet, text, option).values())
    free = [name for name in sheet.frame if name not in taken and not names.is_bookkeeping(name)]
    free = [name for name in free if name != pooling.FILE and numbers.is_numeric(sheet.frame[name])]
    if request.truth is None and not request.errors and not named(free, names.ERRORS) and named(free, names.ESTIMATES):
        truth = named(free, names.TRUTHS)
        request = replace(request, truth=truth)
        taken.add(truth)

    measures = _measures(sheet, request, [name for name in free if name != truth], repeated)
    if not measures:
        raise InputError(_which_error(sheet, free, index_values))
    of_measures = {column for text in measures for column in columns.used_by(sheet, text, "--error").values()}
    require(of_measures, "--error", "must name a column.")
    require(not set(measures) & of_indices, "--error", "names the column of sample sizes.")
    require(not (request.se and columns.matching(sheet, request.se) == measures), "--se", "names the column of errors.")
    se = request.se
    if se is None and len(measures) == 1 and not repeated and measures[0] in sheet.frame:
        se = _standard_errors(measures[0], [name for name in free if name != truth])
    return Roles(
        indices=located,
        index_values=index_values,
        groups=groups,
        repeated=repeated,
        measures=measures,
        se=se,
        truth=truth,
        paired=paired or None,
        unused=[name for name in sheet.frame if name not in taken | of_measures | {se}],
    )


def _which_error(sheet: Sheet, free: Sequence[str], index_values: dict[str, Array]) -> str:
    candidates = f"columns: {shorten(', '.join(free), 200)}" if free else columns.listed(sheet)
    message = f"{sheet.source} does not say which column holds the error. Name it with --error ({candidates})."
    if any(np.ptp(values) for values in index_values.values()) or pooling.FILE in sheet.frame:
        return message
    only = Point(tuple((name, values[0]) for name, values in index_values.items()))
    return f"{message} It also has only one sample size, {only}."
