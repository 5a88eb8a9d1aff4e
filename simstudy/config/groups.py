"""The Hydra groups under conf/, and their composition."""

import copy
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from simstudy.config.text import load_file

# Each part of a study, and the group from which it takes its options.
GROUPS = {
    "model": "model",
    "process": "process",
    "noise": "process",
    "common_process": "process",
    "common_noise": "process",
    "estimator": "estimator",
    "reference": "estimator",
    "bandwidth": "bandwidth",
    "loss": "loss",
    "theory": "theory",
}
CONF, EXPERIMENTS = (Path(str(files(f"simstudy.{name}"))) for name in ("conf", "experiments"))


@cache
def options(group: str) -> list[str]:
    return sorted(path.stem for path in (CONF / group).glob("*.yaml"))


@cache
def option(group: str, name: str) -> dict[str, Any]:
    """One option's file, as it stands."""
    return load_file(CONF / group / f"{name}.yaml")


def experiments() -> list[str]:
    return sorted(path.stem for path in EXPERIMENTS.glob("*.yaml"))


def default_choices(model: str) -> dict[str, str | None]:
    """The parts that a model uses, each with its default option."""
    entries = [next(iter(entry.items())) for entry in option("model", model)["defaults"]]
    return {"model": model} | {key.rpartition(".")[2]: name for key, name in entries}


@cache
def loader() -> Any:
    """Hydra's own loader. Unlike `hydra.initialize`, it leaves a calling Hydra application undisturbed."""
    from hydra import version
    from hydra._internal.config_loader_impl import ConfigLoaderImpl
    from hydra._internal.utils import create_config_search_path

    if version.getbase() is None or not version.base_at_least("1.2"):
        version.setbase("1.3")
    return ConfigLoaderImpl(create_config_search_path(f"file://{CONF}"))


@cache
def _composed(choices: tuple[tuple[str, str | None], ...]) -> dict[str, Any]:
    from hydra.types import RunMode
    from omegaconf import OmegaConf

    chosen = {part: name for part, name in choices if name}
    overrides = [
        f"{part if GROUPS[part] == part else f'{GROUPS[part]}@{part}'}={name}" for part, name in chosen.items()
    ]
    composed = loader().load_configuration("config", overrides, RunMode.RUN, from_shell=False)
    config: Any = OmegaConf.to_container(OmegaConf.masked_copy(composed, [key for key in composed if key != "hydra"]))
    settings = {key: value for key, value in config.items() if key not in chosen}
    return settings | {part: {"name": name, **config[part]} for part, name in chosen.items()}


def compose(choices: dict[str, str | None]) -> dict[str, Any]:
    """The defaults of the chosen options. Each part records its option as `name`."""
    return copy.deepcopy(_composed(tuple(choices.items())))
