"""A study as a stack of layers: the files that it builds on, its own file, and then its overrides."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from simstudy import files
from simstudy.config import composition, groups
from simstudy.config.groups import GROUPS, PROSE
from simstudy.config.migration import migrate
from simstudy.config.yaml_files import as_study, load_file
from simstudy.errors import InputError, quote, require, shorten, suggest

_DEEPEST = 20  # studies that build on one another; more can only be a circle
_LONGEST_NAME = 250  # the file system raises at a longer one


@dataclass(frozen=True)
class Layer:
    """Keys and values, which outrank those of the layers before.

    Attributes:
        content: Its keys, nested or dotted.
        homes: The folders in which the modules that it names may be.
    """

    content: Mapping[str, Any]
    homes: tuple[Path, ...] = ()


def locate(study: str | Path, beside: Path = Path(), folders: Sequence[Path] = ()) -> Path:
    """A study's file.

    Args:
        study: A shipped experiment's name, a path, or the name of a study in one of `folders`.
        beside: The folder from which a relative path starts.
        folders: Those of `--config-dir`, which hold studies at the top or under experiment/.
    """
    path = Path(study).expanduser()
    if len(path.name) < _LONGEST_NAME:
        candidates = [beside / path, beside / f"{path}.yaml"]
        if str(study) == path.name:
            candidates.insert(0, groups.EXPERIMENTS / f"{study}.yaml")
        for folder in folders:
            candidates += [folder / "experiment" / f"{study}.yaml", folder / f"{study}.yaml"]
        for candidate in candidates:
            if candidate.is_file():
                return candidate if candidate.parent == groups.EXPERIMENTS else candidate.resolve()

    if path.suffix or len(path.parts) > 1:
        hint = suggest(path.name, [other.name for other in (beside / path).parent.glob("*.y*ml")])
        raise InputError(f"The study file {shorten(study, 200)} does not exist. {hint}")
    own = [file.stem for folder in folders for file in folder.glob("experiment/*.yaml")]
    hint = suggest(study, [*groups.experiments(), *own])
    if not hint.startswith("Did"):
        hint = "`simstudy list` shows them."
    raise InputError(f"There is no study called {quote(study)}. {hint}")


def of_file(path: Path, folders: Sequence[Path], depth: int = 0) -> Iterator[Layer]:
    """The layers that a file's defaults list names, and then its own, wherever `_self_` stands.

    A label and a claim are not inherited.
    """
    require(depth < _DEEPEST, str(path), "builds on itself through `defaults`.")
    content = dict(load_file(path))
    entries = content.pop("defaults", None) or []
    require(isinstance(entries, list), f"{path}: defaults", "must be a list, such as `- override /noise: ar1`.")
    content = in_todays_format(content, str(path), _format_of_folder(path))
    if depth > 0:
        content = {key: value for key, value in content.items() if key not in PROSE}
    homes = _homes(path, content.pop("source", None), folders)

    choices: dict[str, Any] = {}
    for group, name in (pair for entry in entries if entry != "_self_" for pair in _pairs(entry)):
        if part := groups.part_of(group):
            choices[part] = name
        elif group == "experiment":
            yield from of_file(locate(name, path.parent, folders), folders, depth + 1)
        elif layer := of_group(group, name, folders, f"{path}: defaults"):
            yield layer
    yield Layer(choices)
    yield Layer(content, homes)


def in_todays_format(content: Mapping[str, Any], name: str, unstated: int = files.FORMAT) -> dict[str, Any]:
    """The keys of a study, without the `format` that a stored config states. One of format 2 needs no change."""
    content = dict(content)
    stated = content.pop("format", unstated)
    problem = f"has format {shorten(stated)}, and this simstudy reads formats 1 to {files.FORMAT}."
    require(stated in range(1, files.FORMAT + 1), name, problem)
    if stated > 1:
        return content
    try:
        return as_study(migrate(content))
    except (KeyError, TypeError, AttributeError):
        raise InputError(f"{name} has format 1, but lacks keys that such a config holds. Restore them.") from None


def _format_of_folder(path: Path) -> int:
    """Before format 3 a run's config.yaml did not state its format, and the run.json beside it did."""
    manifest = path.with_name("run.json")
    return files.read_json(manifest)["format"] if path.name == "config.yaml" and manifest.is_file() else files.FORMAT


def _pairs(entry: Any) -> list[tuple[str, Any]]:
    """An entry of a defaults list as (group, option). A bare name is a study to build on."""
    if not isinstance(entry, dict):
        entry = {"experiment": entry}
    pairs = []
    for key, name in entry.items():
        group = re.sub(r"^(override\s+)?/?", "", key.strip())
        if group == "experiment":
            name = re.sub(r"^/experiment/|@(_global_|_here_)$", "", str(name))
            require("@" not in name or Path(name).suffix, quote(name), "cannot be put in a package with Hydra's @.")
        pairs.append((group, name))
    return pairs


def is_own_group(group: str, folders: Sequence[Path]) -> bool:
    """Whether a user keeps options for this group, such as sizes/long.yaml, in a folder of `--config-dir`."""
    name = group.partition("@")[0]
    return bool(re.fullmatch(r"[\w/]{1,100}", name)) and any((folder / name).is_dir() for folder in folders)


def of_group(group: str, name: Any, folders: Sequence[Path], place: str) -> Layer | None:
    """An option of a user's own group, as Hydra composes it."""
    require(not group.startswith("optional "), place, "cannot hold Hydra's `optional`. Name an option that exists.")
    require(not group.startswith("hydra/"), place, f"cannot choose {group}. Give a launcher on the command line.")
    require(is_own_group(group, folders), place, f"has no group {quote(group)}. {suggest(group, GROUPS)}")
    if name is None:
        return None
    return Layer(composition.own_option(group, name, folders), (*folders, Path.cwd()))


def _homes(path: Path, source: Any, folders: Sequence[Path]) -> tuple[Path, ...]:
    if source is not None:
        return (path.parent / str(source),)
    if path.parent == groups.EXPERIMENTS:
        return ()
    if any(path.is_relative_to(folder) for folder in folders):
        return (path.parent, *folders, Path.cwd())
    return (path.parent,)
