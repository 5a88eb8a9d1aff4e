"""simstudy fit"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from simstudy.cli import table_options
from simstudy.cli.arguments import add_out
from simstudy.cli.output import Output
from simstudy.errors import require

if TYPE_CHECKING:
    from simstudy.tables.series import Question

_OF_A_JUDGEMENT = ("of", "constant", "quantile", "tolerance", "failures", "expect")


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("--rate", metavar="FORMULA", help="the claimed rate, such as '(log(n)/n)^(2/5)' or 'h^2'")
    parser.add_argument("--constant", metavar="C", help="the claimed bound on the limit of risk/rate")
    parser.add_argument("--of", metavar="MEASURE", help="judge a measure of the estimates: bias, rmse, kolmogorov...")
    parser.add_argument(
        "--n", metavar="COL", action="append", default=[], help="the sizes: a column or formula; NAME=... on a grid"
    )
    parser.add_argument("--sizes", metavar="100,200,400", help="sizes that the files lack: one per file, row or column")
    parser.add_argument(
        "--error",
        metavar="COL",
        action="append",
        default=[],
        help="a column or formula of errors, or of estimates with --truth; repeat it to judge several",
    )
    parser.add_argument("--se", metavar="COL", help="standard errors, when there is one row per size")
    parser.add_argument("--loss", metavar="abs|squared|signed", help="what to make of negative values or raw estimates")
    parser.add_argument("--paired", metavar="COL", help="rows with one value in this column come from the same data")
    table_options.add_tables(parser)
    parser.add_argument("--quantile", metavar="Q", help="judge this quantile of the losses, not their mean")
    parser.add_argument("--tolerance", metavar="T", help="the shortfall in the exponent that is let pass")
    parser.add_argument("--failures", metavar="SHARE", help="the share of a size's replications that may fail")
    parser.add_argument("--expect", metavar="VERDICT", help="holds (the default), attained, not_violated or violated")
    add_out(parser)


def _question(arguments: Namespace) -> "Question":
    from simstudy.tables.series import Question

    for name in ("tolerance", "failures", "expect"):
        require(arguments.rate or getattr(arguments, name) is None, f"--{name}", "needs --rate.")
    return Question(
        rate=arguments.rate,
        constant=table_options.number(arguments.constant, "--constant"),
        over=arguments.over,
        loss=arguments.loss,
        of=arguments.of,
        quantile=table_options.number(arguments.quantile, "--quantile"),
        tolerance=table_options.number(arguments.tolerance, "--tolerance"),
        failures=table_options.number(arguments.failures, "--failures") or 0.0,
        expect=arguments.expect or Question.expect,
        from_shell=True,
    )


def _judge_run(folder: Path, question: "Question", arguments: Namespace, output: Output) -> int:
    """Nothing is written: the run's folder keeps the verdict that it has."""
    from simstudy import load
    from simstudy.plain import plain
    from simstudy.rates.fit import exit_code
    from simstudy.report import terminal

    settings = {name: getattr(question, name) for name in _OF_A_JUDGEMENT if getattr(arguments, name) is not None}
    fits = load(folder).judge(question.rate, **settings)
    output.set({"results": plain(fits)}, lambda: terminal.results(fits))
    return exit_code(fits)


def execute(arguments: Namespace, output: Output) -> int:
    from simstudy.cli.showing import conclude
    from simstudy.tables.referee import fit_files
    from simstudy.tables.request import Request

    question = _question(arguments)
    if folders := table_options.run_folders(arguments, ("rate", *_OF_A_JUDGEMENT)):
        require(len(folders) == 1, "fit", "takes one run's folder at a time.")
        return _judge_run(folders[0], question, arguments, output)

    request = Request(
        indices=question.indices,
        n=arguments.n,
        n_from_name=arguments.n_from_name,
        sizes=table_options.numbers(arguments.sizes, "--sizes"),
        errors=arguments.error,
        truth=arguments.truth,
        se=arguments.se,
        paired=arguments.paired,
        by=arguments.by,
        over=arguments.over,
        where=arguments.where,
        pool=arguments.pool,
        of_errors=bool(arguments.loss or arguments.quantile),
        of_measure=bool(arguments.of),
        layout=table_options.layout(arguments),
    )
    result, folder = fit_files(table_options.paths(arguments), request, question, output.command, arguments.out)
    return conclude(output, result, folder)
