"""The settings of Hydra's submitit launchers, read from the words `hydra/launcher=...` and `hydra.launcher.*=...`.

The keys and defaults are the plugin's. Values reach SLURM as typed: a comma is no sweep, and `${HOME}` is the shell's.
"""

import dataclasses
import importlib.util
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, get_args, get_origin

from simstudy.errors import quote, require, require_option, shorten, suggest

SLURM = "slurm"
LOCAL = "local"

_CHOICE = "hydra/launcher"
_PREFIX = "hydra.launcher."


@dataclass(frozen=True)
class Launcher:
    """Where a sweep's cells are sent.

    Attributes:
        cluster: "slurm" or "local".
        common: The settings that both clusters have.
        special: Those that only this one has.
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
    for key, text in given.items():
        _assign(settings, kinds, key, text)
    for name in ("nodes", "tasks_per_node"):
        require(settings[name] == 1, _PREFIX + name, "must be 1: a cell is one process. Use cpus_per_task for cores.")
    require(cluster == LOCAL or shutil.which("sbatch"), _CHOICE, f"= {option} needs SLURM, and sbatch is not on PATH.")

    common = {field.name: settings.pop(field.name) for field in dataclasses.fields(BaseQueueConf)}
    return Launcher(cluster, common, settings)


def amended(stored: Sequence[str], new: Sequence[str]) -> list[str]:
    """The words of a sweep that is resumed with new ones. Another launcher starts from its own defaults."""
    before = _by_key(stored).get(_CHOICE)
    if _by_key(new).get(_CHOICE, before) != before:
        return list(new)
    return [*stored, *new]


def _by_key(words: Sequence[str]) -> dict[str, str]:
    given: dict[str, str] = {}
    for word in words:
        key, _, text = word.lstrip("+").partition("=")
        key = key.strip()
        is_launchers = key == _CHOICE or key.startswith(_PREFIX)
        require(is_launchers, shorten(word), f"is not a launcher's setting: those are {_CHOICE} and {_PREFIX}*.")
        given.pop(key, None)
        given[key] = text
    return given


def _assign(settings: dict[str, Any], kinds: dict[str, Any], key: str, text: str) -> None:
    name, _, inner = key.removeprefix(_PREFIX).partition(".")
    require(name in kinds, key, f"is not a setting of this launcher. {suggest(name, kinds)}")
    kind = kinds[name]
    if type(None) in get_args(kind):
        if text == "null":
            settings[name] = None
            return
        kind = get_args(kind)[0]
    kind = get_origin(kind) or kind

    if inner:
        require(kind is dict, key, f"is not a setting: {name} has no keys.")
        settings[name][inner] = text == "true" or _unquoted(text)  # submitit writes True as a bare flag
    elif kind is dict:
        settings[name] |= _mapping(key, text)
    elif kind is list:
        settings[name] = _commands(key, text)
    elif kind is bool:
        require_option(key, text.lower(), ["true", "false"])
        settings[name] = text.lower() == "true"
    elif kind is int:
        require(text.isdecimal(), key, f"must be one whole number, not {quote(text)}.")
        settings[name] = int(text)
    else:
        settings[name] = _unquoted(text)


def _unquoted(text: str) -> str:
    """Text without the quotes that a Hydra user puts round commas and brackets."""
    quoted = re.fullmatch(r"""'([^']*)'|"([^"]*)\"""", text)
    return text[1:-1] if quoted else text


def _commands(key: str, text: str) -> list[str]:
    """A list of shell commands, or a single one. A comma within quotes or braces does not end a command."""
    if not (text.startswith("[") and text.endswith("]")):
        return [_unquoted(text)]
    return [_unquoted(item) for item in _items(key, text)]


def _mapping(key: str, text: str) -> dict[str, str | bool]:
    require(text.startswith("{") and text.endswith("}"), key, f"must look like {{mail-type: END}}, not {quote(text)}.")
    mapping: dict[str, str | bool] = {}
    for item in _items(key, text):
        name, colon, value = item.partition(":")
        require(colon, key, f"has no value for {quote(name)}. Put quotes round a value that holds a comma.")
        value = value.strip()
        mapping[_unquoted(name.strip())] = value == "true" or _unquoted(value)
    return mapping


def _items(key: str, text: str) -> list[str]:
    """What lies between the outer brackets, cut at the commas outside quotes and inner brackets."""
    inside = text[1:-1]
    items = re.findall(r"""(?:'[^']*'|"[^"]*"|\[[^\]]*\]|\{[^}]*\}|[^,'"])+""", inside)
    require(",".join(items) == inside, key, f"has an empty item or an unclosed quote: {quote(text)}.")
    return [item.strip() for item in items if item.strip()]
