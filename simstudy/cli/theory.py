"""simstudy theory"""

from argparse import ArgumentParser, Namespace

from simstudy.cli.arguments import add_study, target
from simstudy.cli.output import Output
from simstudy.config import text
from simstudy.errors import InputError
from simstudy.formula.order import CONSTANT, order_in_n
from simstudy.report import terminal
from simstudy.theory.theorem import Claim, Known, Theorem


def declare(parser: ArgumentParser) -> None:
    add_study(parser)
    parser.add_argument(
        "--bound", metavar="FORMULA", help="any bound in n, h and N; KEY=VALUE then sets its parameters, and N"
    )
    parser.add_argument("--bandwidth", metavar="FORMULA", help="h as a formula in n (default: the best one)")


def _of_formula(bound: str, bandwidth: str | None, values: dict) -> Claim:
    individuals = order_in_n(values.pop("N"), "N") if "N" in values else CONSTANT
    theorem = Theorem(bound=bound, params={key.removeprefix("theory.params."): value for key, value in values.items()})
    return theorem.apply(
        Known(), order_in_n(bandwidth, "--bandwidth", individuals) if bandwidth else None, individuals, key="--bound"
    )


def _of_study(study: str | None, overrides: dict, bound: str | None, bandwidth: str | None) -> Claim:
    from simstudy.config.build import build
    from simstudy.config.resolve import resolve

    overrides |= {"theory.bound": bound} if bound else {}
    overrides |= {"bandwidth": "formula", "bandwidth.formula": bandwidth} if bandwidth else {}
    if claim := build(resolve(study, overrides)).claim:
        return claim
    raise InputError("No shipped theorem covers this study. State your own with theory.bound.")


def execute(arguments: Namespace, output: Output) -> int:
    study, words = target(arguments.words)
    if arguments.bound is not None and not study:
        claim = _of_formula(arguments.bound, arguments.bandwidth, text.single(words))
    else:
        claim = _of_study(study, text.single(words), arguments.bound, arguments.bandwidth)
    described = claim.describe()
    output.set(described, lambda: terminal.theory(described))
    return 0
