"""What is shipped: the option groups under conf/, and the experiments."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from simstudy.config.yaml_files import load_file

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

DEFAULT_MODEL = "fixed_design"
CUSTOM = "custom"  # the option that stands for a user's own function, class or bound
OBJECT = "<Python object>"  # stands, in stored files, for a function that was passed in directly


@cache
def top_level() -> dict[str, Any]:
    """The keys that belong to no part, with their defaults."""
    return {key: value for key, value in load_file(CONF / "config.yaml").items() if key not in ("defaults", "hydra")}


@cache
def options(part: str) -> list[str]:
    """The names of a part's shipped options."""
    return sorted(path.stem for path in (CONF / GROUPS[part]).glob("*.yaml"))


@cache
def option(part: str, name: str) -> Mapping[str, Any]:
    """One option's file, as it stands."""
    return load_file(CONF / GROUPS[part] / f"{name}.yaml")


def default_option(model: str, part: str) -> str | None:
    """The option that a model's defaults list names for a part."""
    key = f"/{part}@_global_.{part}"
    return next((entry[key] for entry in option("model", model)["defaults"] if key in entry), None)


def model_options(config: Mapping[str, Any]) -> list[str]:
    """The option of each of a config's models."""
    models = config["models"].values() if "models" in config else [config["model"]]
    return [model["name"] for model in models]


def owners(part: str, key: str) -> list[str]:
    """The options of a part that have a key."""
    return [name for name in options(part) if key in option(part, name)]


def option_of(part: str, target: object) -> str | None:
    """The option whose class a `_target_` names, by its public name or by any path within simstudy."""
    if isinstance(target, str) and target.startswith("simstudy."):
        public = f"simstudy.{target.rpartition('.')[2]}"
        for name in options(part):
            if option(part, name).get("_target_") == public:
                return name
    return None


def experiments() -> list[str]:
    """The names of the shipped studies."""
    return sorted(path.stem for path in EXPERIMENTS.glob("*.yaml"))
