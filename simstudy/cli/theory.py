"""simstudy theory"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from simstudy.cli.arguments import add_study, target
from simstudy.cli.output import Output
from simstudy.errors import InputError, require

if TYPE_CHECKING:
    from simstudy.theory.claim import Claim


def declare(parser: ArgumentParser) -> None:
    add_study(parser)
    parser.add_argument(
        "--bound", metavar="FORMULA", help="any bound; KEY=VALUE then sets its parameters, or a path such as p=n^2"
    )
    parser.add_argument("--bandwidth", metavar="FORMULA", help="h as a formula in n (default: the best one)")
    parser.add_argument("--grows", metavar="N,T", default="", help="the bound's indices that grow (default: n)")
    parser.add_argument("--falls", metavar="DT,H", default="", help="those that tend to 0")


def execute(arguments: Namespace, output: Output) -> int:
    from simstudy.config import text
    from simstudy.plain import plain
    from simstudy.report import terminal

    study, words = target(arguments.words)
    values = text.single(words)
    if arguments.bound is not None and not study:
        claims = {("", ""): _of_formula(arguments, values)}
    else:
        claims = _of_study(study, values, arguments)

    first, *others = claims.values()
    if all(claim == first for claim in others):
        output.set(plain(first), lambda: terminal.theory(first))
        return 0

    def show() -> None:
        for names, claim in claims.items():
            terminal.say(f"\n{', '.join(filter(None, names))}")
            terminal.theory(claim)

    entries = [{"model": model, "estimator": estimator} | plain(claim) for (model, estimator), claim in claims.items()]
    output.set({"claims": entries}, show)
    return 0


def _of_formula(arguments: Namespace, values: dict[str, Any]) -> "Claim":
    from simstudy.ladder import Axis
    from simstudy.theory.alone import claim_alone

    axes = [Axis(name) for name in _names(arguments.grows)]
    axes += [Axis(name, falls=True) for name in _names(arguments.falls)]
    values = {key.removeprefix("theory.params."): value for key, value in values.items()}
    return claim_alone(arguments.bound, axes, values, arguments.bandwidth)


def _names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _of_study(study: str | None, overrides: dict[str, Any], arguments: Namespace) -> dict[tuple[str, str], "Claim"]:
    from simstudy.study.study import Study

    for option in ("grows", "falls"):
        require(not getattr(arguments, option), f"--{option}", "is for --bound alone. A study's indices are its sizes.")
    if arguments.bound:
        overrides["theory.bound"] = arguments.bound
    if arguments.bandwidth:
        overrides |= {"bandwidth": "formula", "bandwidth.formula": arguments.bandwidth}

    claims = {names: claim for names, claim in Study.load(study, overrides).claims().items() if claim}
    if not claims:
        raise InputError("No shipped theorem covers this study. State your own with theory.bound.")
    return claims
