"""Hydra's composition of options: the shipped ones of conf/, and a user's own from the folders of `--config-dir`."""

import json
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from simstudy.config import groups
from simstudy.config.groups import Config
from simstudy.errors import InputError, shorten

_shipped: dict[tuple[str, str], Config] = {}  # each part's options, as far as they have been composed
_one_at_a_time = threading.Lock()


def defaults(choices: Mapping[str, str]) -> Config:
    """Each part with the default keys of the shipped option chosen for it. Callers must not change them.

    A composition takes a tenth of a second, so there is one only when some option is met for the first time.
    """
    if not _shipped.keys() >= set(choices.items()):
        composed = _compose("config", [f"{part}={name}" for part, name in choices.items()])
        _shipped.update({(part, name): composed[part] for part, name in choices.items()})
    return {part: _shipped[part, name] for part, name in choices.items()}


def own_option(group: str, name: Any, folders: Sequence[Path]) -> Config:
    """The keys that an option from a user's folders sets. `group` may name a package, as in process@noise."""
    versions = tuple((file, file.stat().st_mtime_ns) for folder in folders for file in folder.rglob("*.yaml"))
    return _own_option(f"+{group}={name}", tuple(folders), versions)


@lru_cache(maxsize=256)
def _own_option(override: str, folders: tuple[Path, ...], versions: object) -> Config:
    search_path = json.dumps([f"file://{folder.as_posix()}" for folder in folders], ensure_ascii=False)
    return _compose("empty", [override, f"hydra.searchpath={search_path}"])


def _compose(primary: str, overrides: list[str]) -> Any:
    from hydra import compose
    from hydra.errors import HydraException
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException
    from yaml import YAMLError

    try:
        with _one_at_a_time, _our_hydra():
            return OmegaConf.to_container(compose(primary, overrides))
    except (HydraException, OmegaConfBaseException, YAMLError, ValueError, OSError, RecursionError) as error:
        raise InputError(f"{shorten(overrides[0])} cannot be composed: {shorten(error, 250)}") from None


@contextmanager
def _our_hydra() -> Iterator[None]:
    """Hydra's state is global. A calling application's is set aside for the duration, and then put back."""
    from hydra import initialize_config_dir
    from hydra.core.config_store import ConfigStore
    from hydra.core.global_hydra import GlobalHydra
    from hydra.core.plugins import Plugins
    from hydra.core.utils import JobRuntime
    from hydra.version import VersionBase

    Plugins.instance()  # which add their configs to the store, for the application too
    store = ConfigStore.instance()
    current = GlobalHydra.instance()
    version = VersionBase.instance()
    callers = (store.repo, current.hydra, version.version_base)
    try:
        store.repo = {"hydra": store.repo["hydra"]}  # a schema called `config` or `loss/mse` would apply to ours
        current.clear()
        initialize_config_dir(str(groups.CONF), job_name=JobRuntime().get("name"), version_base="1.3")
        yield
    finally:
        store.repo, current.hydra, version.version_base = callers
