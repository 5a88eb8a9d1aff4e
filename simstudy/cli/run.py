"""simstudy run"""

import re
import sys
from argparse import ArgumentParser, Namespace
from datetime import datetime
from typing import Any

from simstudy import config, files
from simstudy.cli.arguments import add_out, add_study, launcher_words, target
from simstudy.cli.output import Output
from simstudy.config import references, text, yaml_files
from simstudy.errors import InputError, require, require_option

_RUN_FOLDER = "hydra.run.dir"
_SWEEP_FOLDER = "hydra.sweep.dir"


def declare(parser: ArgumentParser) -> None:
    add_study(parser)
    add_out(parser)
    parser.add_argument("-m", "--multirun", action="store_true", help="sweep over values that are separated by commas")
    parser.add_argument("--cfg", "-c", metavar="job", help="print the study's config, with every key, and run nothing")
    parser.add_argument("--package", "-p", metavar="KEY", help="with --cfg: print only this key, such as noise")
    parser.add_argument("--resolve", action="store_true", help="with --cfg: resolve references, as is always done")


def execute(arguments: Namespace, output: Output) -> int:
    study, words = target(arguments.words)
    launcher = launcher_words(words)
    values = text.arguments([word for word in words if word not in launcher], sweep=arguments.multirun)
    require(arguments.multirun or not launcher, "A Hydra launcher", "runs sweeps only. Add -m.")
    out = _take_folder(values, arguments)

    if arguments.cfg is not None:
        return _show_config(study, values, arguments, output)
    require(not (arguments.package or arguments.resolve), "--package and --resolve", "belong to --cfg job.")
    if arguments.multirun:
        return _sweep(study, values, launcher, out, output)
    return _single(study, {key: each[0] for key, each in values.items()}, out, output)


def _take_folder(values: dict[str, list[Any]], arguments: Namespace) -> str | None:
    """The folder for the results, from --out or from Hydra's key for it, which is taken out of the overrides."""
    if arguments.multirun:
        key = _SWEEP_FOLDER
        require(_RUN_FOLDER not in values, _RUN_FOLDER, f"has no effect with -m. Use {key}.")
    else:
        key = _RUN_FOLDER
        require(_SWEEP_FOLDER not in values, _SWEEP_FOLDER, f"has no effect without -m. Use {key}.")
    if key not in values:
        return arguments.out
    folders = values.pop(key)
    require(len(folders) == 1 and folders[0] is not None, key, "must be one folder.")
    require(arguments.out is None, key, "and --out name the same thing. Give one.")
    now = datetime.now()
    folder = re.sub(r"\$\{now:([^}]*)\}", lambda match: now.strftime(match[1]), str(folders[0]))
    if "${" not in folder:
        return folder
    study, _ = target(arguments.words)
    fixed = {name: each[0] for name, each in values.items() if len(each) == 1}
    return str(references.resolved({key: folder}, config.storable(config.resolve(study, fixed)))[key])


def _show_config(study: str | None, values: dict[str, list[Any]], arguments: Namespace, output: Output) -> int:
    if arguments.cfg != "job":
        raise InputError(f"--cfg {arguments.cfg} is not supported. Only --cfg job is: Hydra's own config is not used.")
    require(all(len(each) == 1 for each in values.values()), "--cfg job", "shows one study, not a sweep.")
    require(arguments.out is None, "--out", "has no effect with --cfg job, which writes nothing.")
    shown = config.storable(config.resolve(study, {key: each[0] for key, each in values.items()}))
    shown = {"format": files.FORMAT} | shown
    if arguments.package:
        require_option("--package", arguments.package, shown)
        shown = {arguments.package: shown[arguments.package]}

    def show() -> None:
        """YAML is UTF-8, whatever the terminal's encoding."""
        sys.stdout.buffer.write(yaml_files.write(yaml_files.as_study(shown)).encode())

    output.set(shown, show)
    return 0


def _single(study: str | None, overrides: dict[str, Any], out: str | None, output: Output) -> int:
    from simstudy.cli.showing import announce_compilation, conclude
    from simstudy.report.terminal import Meter
    from simstudy.runs import running
    from simstudy.runs.plan import Plan

    announce_compilation()
    plan = Plan.new(study, overrides)
    folder = running.begin(plan, out)
    output.resumable = folder
    return conclude(output, running.start(plan, folder, Meter), folder)


def _sweep(
    study: str | None, values: dict[str, list[Any]], launcher: list[str], out: str | None, output: Output
) -> int:
    from simstudy.cli.showing import announce_compilation, conclude
    from simstudy.config.launcher import check
    from simstudy.report.terminal import Meter
    from simstudy.runs import collection
    from simstudy.runs.sweep import Sweep

    announce_compilation()
    if launcher:
        check(launcher)
    sweep = Sweep(study, values)
    plans = sweep.plans()
    folder = collection.begin(
        plans, kind="sweep", label=sweep.label, command=output.command, out=out, launcher=launcher
    )
    output.resumable = folder
    return conclude(output, collection.start(folder, Meter, plans), folder)
