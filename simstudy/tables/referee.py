"""`simstudy fit` on files: read them, ask wherever they leave a doubt, and store the verdicts."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from simstudy.errors import InputError, require, shorten
from simstudy.plain import plain
from simstudy.rates.assess import assess
from simstudy.rates.record import Record, Table
from simstudy.report.summary import Summary
from simstudy.tables import names
from simstudy.tables.fit import Question, Referee
from simstudy.tables.gather import Gathered, gather
from simstudy.tables.observations import Observations
from simstudy.tables.request import Request

_LISTED = 12  # measures whose exponents a question shows


def _which_measure(gathered: Gathered, question: Question) -> InputError:
    """A claim is about one measure. Each one's exponent may help the user to say which."""
    referee = Referee(replace(question, rate=None))
    fits = [assess(*referee.prepare(found)) for found in gathered.series[:_LISTED]]
    exponents = ", ".join(f"{fit.label} {fit.exponent:.3f}" for fit in fits if fit.exponent is not None)
    account = gathered.accounts[0]
    hint = f" Their exponents are: {exponents}." if exponents else ""
    return InputError(
        f"{account.file} has several measures ({shorten(account.error_column, 200)}), and --rate is a claim about one. "
        f"Name it with --error, which may be repeated.{hint}"
    )


def _prepared(referee: Referee, found: Observations, overview: bool) -> tuple[Table, Record]:
    question = referee.question
    asks_truth = names.is_estimate(found.name or "") and found.truth is None and not question.of and not overview
    require(not asks_truth, found.source, "is named like raw estimates. Add --truth VALUE, or --truth 0 for errors.")
    table, record = referee.prepare(found)
    if not overview and (doubt := referee.doubt(found, table, record)):
        raise InputError(f"{found.source} settles at a constant, {doubt}")
    if question.rate and record.theory and record.theory.order and record.axes[0].falls:
        name = record.axes[0].name
        problem = f"grows as {name} tends to 0, which its values do. An error of order 2 is written {name}^2."
        require(record.theory.order.exponent >= 0 or not names.is_loss(found.name or ""), "--rate", problem)
    return table, record


def _use(gathered: Gathered, request: Request, record: Record) -> str:
    if gathered.overview:
        return "Each measure is fitted apart, by its size if it is signed. Judge one with --error and --rate."
    if record.loss == gathered.series[0].name:
        return "The values are losses as they stand."
    if gathered.series[0].truth is None:
        return f"The loss is the {record.loss}."
    return f"The loss is the {record.loss} about {request.truth or 'the truth'}."


def prepare_files(
    paths: Sequence[Path], request: Request, question: Question
) -> tuple[list[tuple[Table, Record]], Gathered]:
    """What `assess` takes, for each series in the files."""
    gathered = gather(paths, request)
    if gathered.overview and question.rate:
        raise _which_measure(gathered, question)
    referee = Referee(question)
    return [_prepared(referee, found, gathered.overview) for found in gathered.series], gathered


def fit_files(
    paths: Sequence[Path], request: Request, question: Question, command: str, out: str | Path | None
) -> tuple[Summary, Path]:
    """The verdicts, and the folder in which they were stored with their report."""
    from simstudy.runs.publish import store_fits

    fits, gathered = prepare_files(paths, request, question)
    read_as = [*(account.sentence for account in gathered.accounts), _use(gathered, request, fits[0][1])]
    label = paths[0].stem if len(paths) == 1 else gathered.accounts[0].error_column
    return store_fits(fits, label, command, plain(gathered.accounts), read_as, out)
