"""The config of a resumed run: the stored one, with whatever the user has added since."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from simstudy import config as configs
from simstudy.config import Config
from simstudy.config.groups import OBJECT
from simstudy.config.serialisation import json_safe
from simstudy.errors import InputError
from simstudy.runs import designs, folders
from simstudy.runs.manifest import Manifest, Origin
from simstudy.runs.outcomes import read_records
from simstudy.runs.plan import amended_command

_OF_ENTRIES = ("models", "estimators", "truth")


def extended(folder: Path, manifest: Manifest, overrides: Mapping[str, Any]) -> Config:
    """The stored config, with the entries that the study file has gained, config.yaml's edits, and the overrides."""
    config = manifest.config
    if (file := folder / folders.CONFIG).exists():
        config = _checked_against(config, configs.resolve(file), str(file))

    of_entries = {key: value for key, value in overrides.items() if _names_entries(key)}
    if (origin := manifest.origin) and _is_worth_resolving(origin, config, of_entries):
        whole = configs.resolve(origin.study, origin.overrides | of_entries)
        config = _with_new_entries(config, _checked_against(config, whole, origin.study or "This command"))
    for part in designs.PARTS:
        if any(key.startswith(f"{part}s") for key in of_entries):
            config = designs.with_entries(config, part, _stored_name(folder, manifest, part))
    return configs.resolve(config, overrides)


def _is_worth_resolving(origin: Origin, config: Config, of_entries: Mapping[str, Any]) -> bool:
    """A user's file may have been edited. Any other origin only knows the defaults that a new entry takes."""
    if origin.study and Path(origin.study).is_absolute():
        return Path(origin.study).is_file()
    return bool(of_entries) and _has_entries_for(config, of_entries)


def _top_key(key: str) -> str:
    return key.lstrip("+").partition(".")[0]


def _names_entries(key: str) -> bool:
    return _top_key(key) in _OF_ENTRIES


def _has_entries_for(config: Config, overrides: Mapping[str, Any]) -> bool:
    return all(_top_key(key) in config for key in overrides)


def _checked_against(stored: Config, other: Config, where: str) -> Config:
    designs.require_extension(configs.storable(stored), configs.storable(other), where)
    return other


def _with_new_entries(config: Config, whole: Config) -> Config:
    """The config `whole`, which may have more models or estimators, with the free keys as `config` has them."""
    return whole | {key: config[key] for key in designs.FREE if key in config}


def _stored_name(folder: Path, manifest: Manifest, part: str) -> str:
    """The name under which the rows of a single model or estimator are stored."""
    if not folders.has_begun(folder):
        return str(manifest.config.get(part, {}).get("name"))
    return str(getattr(read_records(folder, manifest).records[0], part))


def require_objects(config: Config) -> None:
    """Refuse a config in which a Python object has not been passed again."""
    for key, value in designs.flat(config):
        if isinstance(value, str) and value == OBJECT:
            again = "ss.resume(folder, study)"
            if key.count(".") == 1:
                again = f"ss.resume(folder, {{'{key.removesuffix('._target_')}': ...}})"
            raise InputError(f"{key} was a Python object, so resume from Python and pass it again: {again}.")


def noting(manifest: Manifest, overrides: Mapping[str, Any]) -> Manifest:
    """The manifest, with the overrides that extend the run or change its verdict added to its command and origin."""
    noted = (*_OF_ENTRIES, *designs.EXTENT, *designs.JUDGING)
    lasting = {key: value for key, value in overrides.items() if _top_key(key) in noted}
    of_entries = {key: json_safe(value) for key, value in lasting.items() if _names_entries(key)}
    if not _has_entries_for(manifest.config, of_entries) or OBJECT in str(of_entries):
        return replace(manifest, command=None, origin=None)  # only config.yaml still describes the run
    if origin := manifest.origin:
        origin = Origin(origin.study, origin.overrides | of_entries)
    return replace(manifest, command=amended_command(manifest.command, lasting), origin=origin)
