"""Sending a sweep's cells through one of Hydra's launchers, such as submitit for SLURM."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from hydra._internal.hydra import Hydra
from hydra.errors import HydraException
from hydra.types import RunMode

from simstudy.config import groups
from simstudy.errors import InputError, require, shorten

_QUIET = [
    "hydra/job_logging=disabled",
    "hydra/hydra_logging=disabled",
    "hydra.output_subdir=null",
    "hydra.job.name=simstudy",
]


def check(overrides: list[str]) -> None:
    for override in overrides:
        require(
            override.startswith(("hydra/launcher=", "hydra.launcher.")),
            override,
            "is not supported: of Hydra's own keys, only hydra/launcher and hydra.launcher.* are.",
        )
    try:
        groups.loader().load_configuration("launch", overrides, RunMode.MULTIRUN, from_shell=False)
    except HydraException as error:
        cause = str(error.__cause__ or error).partition("Config search path")[0]
        hint = (
            " The submitit launchers need the extra `slurm`."
            if "Could not find" in cause and "submitit_slurm" not in cause
            else ""
        )
        raise InputError(f"{shorten(' '.join(overrides), 120)}: {shorten(cause, 250)}{hint}") from None


def launch(overrides: list[str], folder: Path, cells: int, work: Callable[[int], Any]) -> str | None:
    """Call `work` with each cell's number, and wait. Returns what went wrong with the launcher, if anything."""

    def task(config: Any) -> None:
        work(config.cell)

    logs = str(folder.resolve() / "launcher").replace("'", "\\'")
    arguments = [*overrides, *_QUIET, f"hydra.sweep.dir='{logs}'", f"cell=range({cells})"]
    try:
        Hydra("simstudy", groups.loader()).multirun("launch", task, arguments, with_log_configuration=False)
    except Exception as error:  # a job that the cluster lost; the other cells' results are on disk
        return f"{type(error).__name__}: {shorten(error, 300)}"
    return None
