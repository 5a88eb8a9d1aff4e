"""simstudy check"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from simstudy import files
from simstudy.cli.arguments import add_words, target
from simstudy.cli.output import Output
from simstudy.config import text
from simstudy.errors import require

if TYPE_CHECKING:
    from simstudy.runs.check import Checked


def declare(parser: ArgumentParser) -> None:
    add_words(parser, "BASELINE KEY=VALUE", "the file (default: results/baseline.json), then seed=S")
    parser.add_argument("--update", action="store_true", help="write the new results to the baseline")
    parser.add_argument(
        "--add", metavar="STUDY", action="append", default=[], help="with --update: add this study, with the given keys"
    )
    parser.add_argument("--junit", metavar="FILE", help="write JUnit XML")


def execute(arguments: Namespace, output: Output) -> int:
    from simstudy.cli.showing import announce_compilation
    from simstudy.plain import plain
    from simstudy.report import exports, terminal
    from simstudy.runs.check import check

    name, words = target(arguments.words)
    path = Path(name or "results/baseline.json")
    junit = Path(arguments.junit) if arguments.junit else None
    is_other_file = junit is None or not (junit.is_dir() or junit.resolve() == path.resolve())
    require(is_other_file, "--junit", "must name a file other than the baseline.")

    announce_compilation()
    results = check(path, arguments.update, arguments.add, text.single(words), terminal.Meter)
    if junit:
        junit.parent.mkdir(parents=True, exist_ok=True)
        files.write(junit, exports.junit([(result.fit.label, result.moved) for result in results]))

    passed = not any(result.moved for result in results)
    described = [plain(result.fit) | {"moved": result.moved} for result in results]
    value = {"format": files.FORMAT, "passed": passed, "updated": arguments.update, "results": described}
    output.set(value, lambda: _show(results, path if arguments.update else None))
    return 0 if passed or arguments.update else 1


def _show(results: "list[Checked]", updated: Path | None) -> None:
    from simstudy.report import tables, terminal

    body = []
    for result in results:
        fit = result.fit
        body.append([fit.label, tables.number(fit.exponent), fit.verdict or "", "MOVED" if result.moved else "ok"])
    terminal.table(["Study", "Exponent", "Verdict", "Against the baseline"], body)
    moved = [result for result in results if result.moved]
    for result in moved:
        terminal.say("\n  ".join([f"\n{result.fit.label}:", *result.moved]))
    terminal.say(f"\n{len(moved)} of {len(results)} studies moved by more than Monte Carlo noise allows.")
    if updated:
        terminal.say(f"Updated {updated}.")
