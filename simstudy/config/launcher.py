"""The settings of Hydra's submitit launchers, read from the words `hydra/launcher=...` and `hydra.launcher.*=...`.

The keys and defaults are the plugin's. Text reaches SLURM as typed: a comma is no sweep, and `${HOME}` is the shell's.
"""

import dataclasses
import importlib.util
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from simstudy.config import text
from simstudy.config.coerce import coerce
from simstudy.errors import quote, require, require_option, shorten, suggest

SLURM = "slurm"
LOCAL = "local"

_CHOICE = "hydra/launcher"
_PREFIX = "hydra.launcher."
_COMMANDS = ("setup", "srun_args")  # the settings that are lists


@dataclass(frozen=True)
class Launcher:
    """Where a sweep's cells are sent.

    Attributes:
        cluster: "slurm" or "local".
        common: The settings that both clusters have.
        special: The settings that only this cluster has.
    """

    cluster: str
    common: dict[str, Any]
    special: dict[str, Any]


def check(words: Sequence[str]) -> Launcher:
    """The launcher that some words describe, if it can be used here. Of two words for one key, the later counts."""
    given = _by_key(words)
    require(_CHOICE in given, next(iter(given), _CHOICE), f"needs {_CHOICE}=submitit_slurm or submitit_local.")
    option = given.pop(_CHOICE)
    require_option(_CHOICE, option, [f"submitit_{SLURM}", f"submitit_{LOCAL}"])
    cluster = option.removeprefix("submitit_")
    require(importlib.util.find_spec("submitit"), _CHOICE, f"= {option} needs the extra `slurm`.")

    from hydra_plugins.hydra_submitit_launcher.config import BaseQueueConf, SlurmQueueConf

    schema = SlurmQueueConf if cluster == SLURM else BaseQueueConf
    kinds = {field.name: field.type for field in dataclasses.fields(schema) if field.name != "_target_"}
    settings = {name: value for name, value in dataclasses.asdict(schema(name="simstudy")).items() if name in kinds}
    for key, typed in given.items():
        _assign(settings, kinds, key, typed)
    for name in ("nodes", "tasks_per_node"):
        require(settings[name] == 1, _PREFIX + name, "must be 1: a cell is one process. Use cpus_per_task for cores.")
    require(cluster == LOCAL or shutil.which("sbatch"), _CHOICE, f"= {option} needs SLURM, and sbatch is not on PATH.")

    common = {field.name: settings.pop(field.name) for field in dataclasses.fields(BaseQueueConf)}
    return Launcher(cluster, common, settings)


def amended(stored: Sequence[str], new: Sequence[str]) -> list[str]:
    """The words of a sweep that is resumed with new ones. Another launcher starts from its own defaults."""
    before = _by_key(stored).get(_CHOICE)
    return [*stored, *new] if _by_key(new).get(_CHOICE, before) == before else list(new)


def _by_key(words: Sequence[str]) -> dict[str, str]:
    given = {key: typed or "" for key, typed in map(text.split, words)}
    for key in given:
        is_launchers = key == _CHOICE or key.startswith(_PREFIX)
        require(is_launchers, shorten(key), f"is not a launcher's setting: those are {_CHOICE} and {_PREFIX}*.")
    return given


def _assign(settings: dict[str, Any], kinds: dict[str, Any], key: str, typed: str) -> None:
    """Hydra's grammar reads a list, a mapping, a quoted text and its own words. Anything else is taken whole."""
    name, _, inner = key.removeprefix(_PREFIX).partition(".")
    require(name in kinds, key, f"is not a setting of this launcher. {suggest(name, kinds)}")
    value: Any = typed
    if re.fullmatch(r"""\[.*\]|\{.*\}|'.*'|".*"|null|true|false""", typed, re.DOTALL):
        value, *others = text.values(key, typed)
        require(not others, key, "cannot be swept.")

    if isinstance(settings[name], dict):  # submitit writes True as a bare flag
        require(inner or isinstance(value, dict), key, f"must look like {{mail-type: END}}, not {quote(typed)}.")
        settings[name] |= {inner: value} if inner else value
        return
    require(not inner, key, f"is not a setting: {name} has no keys.")
    if name in _COMMANDS and value is not None:
        settings[name] = list(coerce(value, tuple[str, ...], key))
    else:
        settings[name] = coerce(value, kinds[name], key)
