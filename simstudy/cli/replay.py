"""simstudy replay"""

import traceback
from argparse import ArgumentParser, Namespace
from pathlib import Path

from simstudy.cli.arguments import add_words
from simstudy.cli.output import Output
from simstudy.config.coerce import coerce
from simstudy.errors import require, require_option
from simstudy.jobs.plan import OBJECT, Plan
from simstudy.report import terminal
from simstudy.storage import folders
from simstudy.storage.store import Store


def declare(parser: ArgumentParser) -> None:
    add_words(parser, "DIR", "the run's folder")
    parser.add_argument("--n", metavar="N", help="its size (default: the first failed replication's)")
    parser.add_argument("--replication", metavar="R", help="its number, from 0")


def execute(arguments: Namespace, output: Output) -> int:
    """The code may have changed since the run: trying a fix on one replication is what this is for."""
    require(len(arguments.words) == 1, "simstudy replay", "takes one run's folder.")
    manifest = folders.manifest_of(folder := Path(arguments.words[0]))
    require(manifest["kind"] == "run", str(folder), "is not a single run. Name one of the folders inside it.")
    require(
        OBJECT not in str(manifest["config"]),
        str(folder),
        "was run from Python. Call your function with ss.stream(seed, n, replication).",
    )
    study, table = Plan.of(manifest["config"], {}).study, Store(folder).table
    if arguments.n is None and arguments.replication is None:
        failed = [row for row, error in enumerate(table["error"]) if error]
        require(failed, str(folder), "has no failed replication. Choose one with --n and --replication.")
        n, replication = int(table["n"][failed[0]]), int(table["replication"][failed[0]])
    else:
        n = coerce(arguments.n, int, "--n")
        replication = coerce(arguments.replication, int, "--replication")
    require_option("--n", str(n), map(str, study.sizes))
    require(replication >= 0, "--replication", "cannot be negative.")
    stored = table["loss"][(table["n"] == n) & (table["replication"] == replication)]
    found = {
        "seed": study.settings.seed,
        "n": n,
        "replication": replication,
        "stored": stored[0] if len(stored) else None,
    }
    try:
        found["loss"] = next(study.outcomes([n], replication))().loss
    except Exception:
        found["traceback"] = traceback.format_exc()
    output.set(found, lambda: terminal.say("\n".join(f"{key}: {value}" for key, value in found.items())))
    return 4 if "traceback" in found else 0
