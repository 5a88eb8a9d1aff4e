"""Hydra's composition of options, from conf/ and from the folders of `--config-dir`.

`hydra.compose` needs Hydra's global state, which a calling application may hold, and spends a tenth of a second on
Hydra's own settings. So its defaults list is asked for directly, on a repository that holds our files alone.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from simstudy.config import groups
from simstudy.errors import InputError, shorten

EMPTY = "empty"


@dataclass(frozen=True)
class Composed:
    """What a defaults list comes to.

    Attributes:
        content: The merged keys and values, with references left as they are.
        choices: The option taken for each part, or None for a part that may be added.
    """

    content: Mapping[str, Any]
    choices: Mapping[str, str | None]


@contextmanager
def version_base() -> Iterator[None]:
    """Hydra 1.3's behaviour, for the duration. A calling application then gets its own back."""
    from hydra.version import VersionBase, setbase

    host = VersionBase.instance().version_base
    setbase("1.3")
    try:
        yield
    finally:
        VersionBase.instance().version_base = host


def compose(primary: str, overrides: Sequence[str], folders: Sequence[Path] = ()) -> Composed:
    """Follow Hydra's defaults list, and merge the files that it names.

    Args:
        primary: The config to start from: "config", or `EMPTY`.
        overrides: Choices of options, in Hydra's grammar.
        folders: Where to look after conf/.
    """
    from hydra._internal.config_repository import ConfigRepository
    from hydra._internal.config_search_path_impl import ConfigSearchPathImpl
    from hydra._internal.core_plugins.file_config_source import FileConfigSource
    from hydra._internal.defaults_list import create_defaults_list
    from hydra.core.override_parser.overrides_parser import OverridesParser
    from hydra.errors import HydraException
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException
    from yaml import YAMLError

    repository = ConfigRepository(ConfigSearchPathImpl())
    repository.sources = [FileConfigSource("simstudy", str(folder)) for folder in (groups.CONF, *folders)]
    merged = OmegaConf.create()
    try:
        with version_base():
            parsed = OverridesParser.create().parse_overrides(list(overrides))
            found = create_defaults_list(repository, primary, parsed, prepend_hydra=False, skip_missing=False)
            for default in found.defaults:
                file: Any = repository.load_config(str(default.config_path))
                if default.package:
                    OmegaConf.update(merged, default.package, file.config, merge=True)
                else:
                    merged.merge_with(file.config)
    except (HydraException, OmegaConfBaseException, YAMLError, ValueError, OSError, RecursionError) as error:
        raise InputError(f"{shorten(' '.join(overrides))} cannot be composed: {shorten(error, 250)}") from None
    content: Any = OmegaConf.to_container(merged)
    choices = {key.rpartition("@")[2]: name for key, name in found.overrides.known_choices.items()}
    return Composed(content, choices)


@cache
def for_model(model: str) -> Composed:
    """The defaults of a study of a shipped model: the top-level keys, and the parts that the model uses."""
    return compose("config", [f"model={model}"])


@cache
def defaults(part: str, name: str) -> Mapping[str, Any]:
    """The keys of a shipped option, with their default values."""
    return compose(EMPTY, [choice(part, name)]).content[part]


def choice(part: str, name: str) -> str:
    """The override with which Hydra takes one option for a part."""
    return f"+{groups.GROUPS[part]}@{part}={name}"
