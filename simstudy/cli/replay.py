"""simstudy replay"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from simstudy.cli.arguments import add_words, target
from simstudy.cli.output import Output
from simstudy.config import text


def declare(parser: ArgumentParser) -> None:
    add_words(parser, "DIR INDEX=VALUE", "the run's folder; on a grid, then the value of each index")
    parser.add_argument("--n", metavar="N", help="its size (default: that of the crash, or of the first failure)")
    parser.add_argument("--replication", metavar="R", help="its number, from 0")
    parser.add_argument("--model", metavar="NAME", help="only this model")
    parser.add_argument("--estimator", metavar="NAME", help="only this estimator")


def execute(arguments: Namespace, output: Output) -> int:
    from simstudy.config.coerce import coerce
    from simstudy.report import terminal
    from simstudy.runs.replay import Selection, replay

    folder, words = target(arguments.words, required="The run's folder")
    indices = {name: coerce(value, float, name) for name, value in text.single(words).items()}
    if arguments.n is not None:
        indices["n"] = coerce(arguments.n, float, "--n")
    replication = coerce(arguments.replication, int | None, "--replication")
    found = replay(Path(str(folder)), Selection(indices, replication, arguments.model, arguments.estimator))

    def show() -> None:
        terminal.say("\n\n".join("\n".join(f"{key}: {value}" for key, value in pair.items()) for pair in found))

    output.set(found[0] if len(found) == 1 else {"results": found}, show)
    return 4 if any("traceback" in pair for pair in found) else 0
