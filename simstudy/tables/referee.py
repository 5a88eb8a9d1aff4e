"""`simstudy fit` on files: a series for each group and measure, and an account of what was read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from simstudy import limits
from simstudy.arrays import Array
from simstudy.errors import InputError, require, shorten
from simstudy.ladder import show
from simstudy.plain import plain
from simstudy.rates.assess import assess
from simstudy.rates.record import Record, Table
from simstudy.result import Result
from simstudy.runs import publish
from simstudy.tables import columns, names, numbers, shapes
from simstudy.tables.request import Request
from simstudy.tables.roles import Roles, assign
from simstudy.tables.series import SIGNED, Question, Series, prepare
from simstudy.tables.settling import settles
from simstudy.tables.sheet import ROW, Sheet

_LISTED = 12  # sizes or measures that a sentence lists


@dataclass(frozen=True)
class Account:
    """What was taken from the files, as summary.json holds it."""

    file: str
    rows: int
    sizes: list[int | float]
    size_column: str | None
    error_column: str
    se_column: str | None
    sentence: str


def fit_files(
    paths: Sequence[Path], request: Request, question: Question, command: str, out: str | Path | None
) -> tuple[Result, Path]:
    """The verdicts, and the folder in which they were stored with their report.

    Where a table has several measures and none was chosen, each one's exponent is measured, as an overview.
    """
    sheet, request = shapes.long_table(paths, request)
    roles = assign(sheet, request)
    label = paths[0].stem if len(paths) == 1 else ", ".join(roles.measures)
    overview = len(roles.measures) > 1 and not request.errors
    found = list(_series(sheet, roles, request, label, overview))
    if overview and question.rate:
        raise _which_measure(sheet, roles, found, question)
    fits = [prepare(series, question) if overview else _prepared(series, question) for series in found]

    loss = fits[0][1].loss
    if overview:
        use = "Each measure is fitted apart, by its size if it is signed. Judge one with --error and --rate."
    elif loss == found[0].name:
        use = "The values are losses as they stand."
    elif not question.of and (fits[0][0]["loss"] < 0).any():
        use = "Negative values are losses too."
    else:
        about = "" if found[0].truth is None or question.of else f" about {request.truth or 'the truth'}"
        use = f"The loss is the {loss}{about}."
    account = _account(sheet, roles)
    return publish.store_fits(fits, label, command, plain([account]), [account.sentence, use], out)


def _series(sheet: Sheet, roles: Roles, request: Request, label: str, overview: bool) -> Iterator[Series]:
    """A series for each group and measure."""
    measures = {text: _measure(sheet, text, roles) for text in roles.measures}
    truth = _truth(sheet, roles, request, measures[roles.measures[0]][0])
    pairing = None if roles.paired is None else numbers.labels(sheet, roles.paired).codes.astype(np.int64)
    beside = {name: numbers.values(sheet, column) for name, column in roles.beside.items()}
    groups = pd.Series(roles.series).groupby(roles.series).indices
    require(len(groups) <= limits.SWEEP_CELLS, "--by", f"gives more than {limits.SWEEP_CELLS} groups.")
    for rows in groups.values():
        levels = {name: str(labels[rows[0]]) for name, labels in roles.groups.items()}
        group = " ".join(f"{name}={level}" for name, level in levels.items())
        for name, (values, se) in measures.items():
            if overview and np.isnan(values[rows]).all():
                continue
            by_its_size = overview and (values < 0).any()
            shown = f"|{name}|" if by_its_size else name
            yield Series(
                label=f"{group} {shown}".strip() if len(measures) > 1 else group or label,
                source=f"Column {name} of {sheet.source}" + (f", for {group}," if group else ""),
                indices={index: sizes[rows] for index, sizes in roles.sizes.items()},
                values=np.abs(values[rows]) if by_its_size else values[rows],
                name=shown,
                over={parameter: column[rows] for parameter, column in roles.over.items()},
                se=None if se is None else se[rows],
                truth=truth[rows] if isinstance(truth, np.ndarray) else truth,
                pairing=None if pairing is None else pairing[rows],
                beside={quantity: column[rows] for quantity, column in beside.items()},
                levels=levels,
            )


def _measure(sheet: Sheet, text: str, roles: Roles) -> tuple[Array, Array | None]:
    """The values of a column or a formula, and their standard errors."""
    if text in sheet.frame:
        values, bracketed = numbers.with_errors(sheet, text)
    else:
        values, bracketed = columns.computed(sheet, text, "--error"), None
    if roles.se:
        return values, columns.computed(sheet, roles.se, "--se")
    if bracketed is None or roles.repeated:
        return values, None
    sheet.remark("the numbers in brackets, or after ±, are taken as standard errors")
    return values, bracketed


def _truth(sheet: Sheet, roles: Roles, request: Request, estimates: Array) -> Array | float | None:
    if roles.truth is None:
        return None if request.truth is None else columns.constant(request.truth)
    truth = columns.computed(sheet, roles.truth, "--truth")
    column = next(iter(columns.used_by(sheet, roles.truth, "--truth").values()))
    sheet.refuse(column, ~np.isfinite(truth) & ~np.isnan(estimates), "gives no number for --truth.")
    return truth


def _prepared(series: Series, question: Question) -> tuple[Table, Record]:
    """What `assess` takes, unless the values may be raw estimates. A column's name can spare a question here."""
    is_explained = series.truth is not None or bool(question.of) or question.loss == SIGNED
    if not is_explained:
        problem = f"is named like raw estimates. {question.which_truth}"
        require(not names.is_estimate(series.name), series.source, problem)
        if not question.loss and names.is_signed_loss(series.name) and (series.values < 0).any():
            question = replace(question, loss=SIGNED)
    table, record = prepare(series, question)
    if not (is_explained or names.is_loss(series.name)) and settles(table, record):
        raise InputError(f"{series.source} settles at a constant, like raw estimates. {question.which_truth}")
    if record.theory and record.theory.order and record.axes[0].falls:
        name = record.axes[0].name
        problem = f"grows as {name} tends to 0, which its values do. An error of order 2 is written {name}^2."
        require(record.theory.order.exponent >= 0 or not names.is_loss(series.name), "--rate", problem)
    return table, record


def _which_measure(sheet: Sheet, roles: Roles, found: Sequence[Series], question: Question) -> InputError:
    """The question which measure a claim is about. Each one's exponent may help the user to say."""
    fits = [assess(*prepare(series, replace(question, rate=None, constant=None))) for series in found[:_LISTED]]
    exponents = ", ".join(f"{fit.label} {fit.exponent:.3f}" for fit in fits if fit.exponent is not None)
    hint = f" Their exponents are: {exponents}." if exponents else ""
    return InputError(
        f"{sheet.source} has several measures ({shorten(', '.join(roles.measures), 200)}), and --rate is a claim "
        f"about one. Name it with --error, which may be repeated.{hint}"
    )


def _account(sheet: Sheet, roles: Roles) -> Account:
    said = []
    ladders = {name: np.unique(sizes).tolist() for name, sizes in roles.sizes.items()}
    for name, text in roles.indices.items():
        shown = [show(size).replace(",", "") for size in ladders[name]]
        if len(shown) > _LISTED:
            shown[_LISTED - 2 : -1] = ["..."]
        said.append(f"{name} = {', '.join(shown)} from {sheet.origins.get(text, f'column {text}')}")
    errors = ", ".join(roles.measures)
    said.append(
        f"{'measures from columns' if len(roles.measures) > 1 else 'errors from column'} {shorten(errors, 200)}"
    )
    others = {"standard errors": roles.se, "the truth": roles.truth} | roles.beside
    said += [f"{role} from column {column}" for role, column in others.items() if column]
    if roles.paired == ROW:
        said.append("each row is one replication at every size")
    index, column = next(iter(roles.indices.items()))
    return Account(
        file=sheet.source,
        rows=len(sheet.frame),
        sizes=[int(size) if size % 1 == 0 else size for size in ladders[index]],
        size_column=None if column in sheet.origins else column,
        error_column=errors,
        se_column=roles.se,
        sentence=f"Read {len(sheet.frame):,} rows of {sheet.source}: {'; '.join([*said, *sheet.remarks])}.",
    )
