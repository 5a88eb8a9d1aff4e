"""Configs of format 1, as today's configs that give the same losses. No user code runs."""

import copy
from collections.abc import Mapping
from typing import Any

from simstudy.config import groups
from simstudy.config.groups import CUSTOM, GROUPS, PROCESSES, Config
from simstudy.config.yaml_files import arithmetic
from simstudy.errors import InputError

_FORMER_TOLERANCE = 0.03  # it was the default, so it was seldom a choice
_FORMERLY_BY_SUMS = ("iid", "ar1")  # the errors of a fixed design whose sums were drawn


def migrate(old: Mapping[str, Any]) -> Config:
    """Today's config for one of format 1. Parts are known by their `name`, as their modules have moved."""
    config = copy.deepcopy({**groups.top_level(), **old})
    for part in GROUPS:
        if part in config and config[part]["name"] in groups.options(part):
            config[part] = _part(part, config[part])
    _drop_ignored_effort(config)
    _drop_ignored_model_keys(config)
    if config["tolerance"] == _FORMER_TOLERANCE:
        config["tolerance"] = None
    if config["model"]["name"] == "fixed_design" and config.get("noise", {}).get("name") not in _FORMERLY_BY_SUMS:
        config["sampling"] = "paths"
    if config.get("bandwidth", {}).get("name") == "optimal":
        _keep_bandwidth(config)
    return config


def _part(part: str, old: Config) -> Config:
    option = groups.option(part, old["name"])
    values = copy.deepcopy(dict(option)) | old
    if old["name"] == CUSTOM and part != "theory":
        values["params"] = {name: arithmetic(value) for name, value in values["params"].items()}
    elif "_target_" in option:
        values["_target_"] = option["_target_"]
    if "df" in values and values.get("innovation") != "t":
        values["df"] = None
    return values


def _drop_ignored_effort(config: Config) -> None:
    defaults = groups.top_level()
    idle = "budget" if config["precision"] is None else "replications"
    config[idle] = defaults[idle]
    if isinstance(config["sizes"], dict):
        listed = config["sizes"].get("values")
        config["sizes"] = defaults["sizes"] | (config["sizes"] if listed is None else {"values": listed})


def _drop_ignored_model_keys(config: Config) -> None:
    model = config["model"]
    if model["name"] == CUSTOM or model["name"] not in groups.options("model"):
        return
    idle = [f"{part}_share" for part in ("process", "noise") if f"common_{part}" not in config]
    density = model.get("function") if model["name"] == "density" else model.get("density") or model.get("densities")
    if not density:
        idle.append("support")
    for key in idle:
        if key in model:
            model[key] = copy.copy(groups.option("model", model["name"])[key])


def _keep_bandwidth(config: Config) -> None:
    """`optimal` now multiplies by the design's spread, so the scale is divided by it."""
    from simstudy.config.coerce import coerce
    from simstudy.config.parts import class_of, instantiate

    if config["model"]["name"] == CUSTOM:
        return
    processes = {}
    try:
        for part in PROCESSES:
            if part in config:
                name = config[part]["name"]
                unloaded = {"function": None} if name == CUSTOM else {}
                processes[part] = instantiate(class_of(part, name), config[part], part, **unloaded)
        model = instantiate(class_of("model", config["model"]["name"]), config["model"], "model", **processes)
        config["bandwidth"]["scale"] = coerce(config["bandwidth"]["scale"], float, "bandwidth.scale") / model.spread
    except InputError:
        return  # a file that was edited by hand; building it will say what is wrong
