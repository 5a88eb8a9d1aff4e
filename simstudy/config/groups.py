"""What is shipped: the option groups under conf/, and the experiments. Looking them up needs no Hydra."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml

Config = dict[str, Any]

CONF = Path(str(files("simstudy.conf")))
EXPERIMENTS = Path(str(files("simstudy.experiments")))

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
PROCESSES = tuple(part for part, group in GROUPS.items() if group == "process")

# A study may have several models or estimators, as entries under these keys. An entry holds the parts nested in it.
PLURALS = {"models": "model", "estimators": "estimator"}
NESTED = {"model": PROCESSES, "estimator": ("bandwidth",)}

BY_ENTRY = ("truth", "expect")  # top-level keys that may map each entry's name to a value of its own

DEFAULT_MODEL = "fixed_design"
CUSTOM = "custom"  # the option that stands for a user's own function, class or bound
OBJECT = "<Python object>"  # stands, in stored files, for a function that was passed in directly
PROSE = ("label", "claim")  # keys whose values are text, whatever they look like


@cache
def _file(path: Path) -> dict[str, Any]:
    return yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def _keys(path: Path) -> dict[str, Any]:
    return {key: value for key, value in _file(path).items() if key not in ("defaults", "hydra")}


@cache
def top_level() -> Mapping[str, Any]:
    """The keys that belong to no part, with their defaults."""
    return _keys(CONF / "config.yaml")


@cache
def options(part: str) -> list[str]:
    """The names of a part's shipped options."""
    return sorted(path.stem for path in (CONF / GROUPS[part]).glob("*.yaml"))


@cache
def option(part: str, name: str) -> Mapping[str, Any]:
    """The keys of a shipped option, with their defaults."""
    return _keys(CONF / GROUPS[part] / f"{name}.yaml")


@cache
def parts_of(model: str) -> Mapping[str, str | None]:
    """The parts that a study of a model may have, each with its default option or None."""
    listed = [entry for entry in _file(CONF / "model" / f"{model}.yaml")["defaults"] if entry != "_self_"]
    return {"model": model} | {key.rpartition(".")[2]: name for entry in listed for key, name in entry.items()}


def part_of(group: str) -> str | None:
    """The part that a group stands for, in either spelling: `noise`, or Hydra's `process@noise`."""
    source, _, package = group.partition("@")
    part = package.removeprefix("_global_.") or source
    return part if part in GROUPS and source in (part, GROUPS[part]) else None


def model_options(config: Mapping[str, Any]) -> list[str]:
    """The option of each of a config's models."""
    models = config["models"].values() if "models" in config else [config["model"]]
    return [model["name"] for model in models]


def theories(config: Config) -> dict[str, Config]:
    """The `theory` of each model or estimator that has its own, by the entry's name."""
    entries = [entry for plural in PLURALS for entry in config.get(plural, {}).items()]
    return {name: values["theory"] for name, values in entries if "theory" in values}


def owners(part: str, key: str) -> list[str]:
    """The options of a part that have a key."""
    return [name for name in options(part) if key in option(part, name)]


def option_of(part: str, target: object) -> str | None:
    """The option whose class a `_target_` names, such as ar1 for simstudy.AR1."""
    if isinstance(target, str) and target.startswith("simstudy."):
        return next((name for name in options(part) if option(part, name).get("_target_") == target), None)
    return None


def experiments() -> list[str]:
    """The names of the shipped studies."""
    return sorted(path.stem for path in EXPERIMENTS.glob("*.yaml"))


def claim_of(experiment: str) -> str:
    """The sentence in which a shipped study states its claim, if it does."""
    return _file(EXPERIMENTS / f"{experiment}.yaml").get("claim") or ""
