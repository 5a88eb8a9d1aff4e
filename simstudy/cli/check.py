"""simstudy check"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from simstudy import files
from simstudy.cli.arguments import add_words, target
from simstudy.cli.output import Output
from simstudy.cli.showing import announce_compilation
from simstudy.config import text
from simstudy.errors import require
from simstudy.jobs.check import check
from simstudy.report import exports, rows, terminal


def declare(parser: ArgumentParser) -> None:
    add_words(parser, "BASELINE KEY=VALUE", "the file (default: results/baseline.json), then seed=S")
    parser.add_argument("--update", action="store_true", help="write the new results to the baseline")
    parser.add_argument(
        "--add", metavar="STUDY", action="append", default=[], help="with --update: add this study, with the given keys"
    )
    parser.add_argument("--junit", metavar="FILE", help="write JUnit XML")


def execute(arguments: Namespace, output: Output) -> int:
    name, words = target(arguments.words)
    path, junit = Path(name or "results/baseline.json"), arguments.junit and Path(arguments.junit)
    require(
        not junit or not (junit.is_dir() or junit.resolve() == path.resolve()),
        "--junit",
        "must name a file other than the baseline.",
    )
    announce_compilation()
    results = check(path, arguments.update, arguments.add, text.single(words), terminal.Meter)
    moved = [result for result in results if result["moved"]]
    if junit:
        junit.parent.mkdir(parents=True, exist_ok=True)
        files.write(junit, exports.junit([(result["label"], result["moved"]) for result in results]))

    def show() -> None:
        body = [
            [each["label"], rows.number(each["exponent"]), each["verdict"] or "", "MOVED" if each["moved"] else "ok"]
            for each in results
        ]
        terminal.table(["Study", "Exponent", "Verdict", "Against the baseline"], body)
        for result in moved:
            terminal.say(f"\n{result['label']}:\n  " + "\n  ".join(result["moved"]))
        terminal.say(
            f"\n{len(moved)} of {len(results)} studies moved by more than Monte Carlo noise allows."
            + f" Updated {path}." * arguments.update
        )

    output.set({"format": files.FORMAT, "passed": not moved, "updated": arguments.update, "results": results}, show)
    return 1 if moved and not arguments.update else 0
