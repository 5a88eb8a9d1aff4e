"""A study and its overrides as one plain, complete config. Every key is checked; no user code runs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from simstudy.config import groups, layers
from simstudy.config.groups import GROUPS
from simstudy.config.layers import OPEN, TEXT, Layer
from simstudy.errors import InputError, quote, require, require_option, shorten, suggest

Config = dict[str, Any]
_SHARED_WITH_REFERENCE = ("degree", "derivative", "kernel")
_KEPT_BY_ANOTHER_MODEL = ("process", "noise", "bandwidth", "loss")


def resolve(study: str | Path | None, overrides: Mapping[str, Any]) -> Config:
    path = None if study is None else layers.locate(study)
    merged = Layer(groups.default_choices("fixed_design"))
    chosen: set[str] = set()  # the parts that some layer has named
    for layer in [*(layers.of_file(path) if path else []), Layer().read(overrides)]:
        _switch_model(merged, layer.choices.get("model", merged.choices["model"]), chosen)
        for part, name in layer.choices.items():
            _switch(merged, part, name)
        _switch_ladder(merged, layer)
        merged.values |= layer.values
        merged.source = layer.source or merged.source
        chosen |= layer.choices.keys()
    config = groups.compose(merged.choices)
    config["label"] = path.stem if path else merged.choices["model"]
    for key, value in merged.values.items():
        _assign(config, key, value)
    for key in _SHARED_WITH_REFERENCE:
        if (
            key in config.get("reference", {})
            and key in config["estimator"]
            and f"reference.{key}" not in merged.values
        ):
            config["reference"][key] = config["estimator"][key]
    if any(isinstance(config[part]["_target_"], str) for part in custom_parts(config)):
        config["source"] = str(merged.source or Path.cwd())
    return _interpolated(config)


def custom_parts(config: Config) -> list[str]:
    """The parts that are a user's own code."""
    return [part for part in GROUPS if part != "theory" and config.get(part, {}).get("name") == "custom"]


def _drop(merged: Layer, part: str, keeping: Any = ()) -> None:
    for key in list(merged.values):
        owner, name = [*key.split("."), ""][:2]
        if owner == part and name not in keeping:
            del merged.values[key]


def _switch_model(merged: Layer, model: Any, chosen: set[str]) -> None:
    """Another model keeps the processes, bandwidth and loss that were asked for, and starts the rest afresh."""
    require_option("model", model, groups.options("model"))
    if model == merged.choices["model"]:
        return
    before, merged.choices = merged.choices, groups.default_choices(model)
    for part in before:
        if part in _KEPT_BY_ANOTHER_MODEL and part in merged.choices and "custom" not in (model, before["model"]):
            _keep(merged, part, before[part] if part in chosen else merged.choices[part], before[part])
        else:
            _drop(merged, part)
    for key in ("loss.interval", "loss.at"):
        merged.values.pop(key, None)


def _keep(merged: Layer, part: str, name: str | None, previous: str | None) -> None:
    """Take an option, with those of the previous option's values that it has keys for."""
    if name != previous:
        shared = set(groups.option(GROUPS[part], name)) - {"_target_", "params"} if name else ()
        _drop(merged, part, keeping=["params"] if part == "theory" else shared)
    merged.choices[part] = name


def _switch(merged: Layer, part: str, name: str | None) -> None:
    model = str(merged.choices["model"])
    require(part in merged.choices, part, _unused(part, model))
    if name is not None or groups.default_choices(model)[part]:
        require_option(part, name, groups.options(GROUPS[part]))
    _keep(merged, part, name, merged.choices[part])


def _switch_ladder(merged: Layer, layer: Layer) -> None:
    """A later `sizes.max` turns a listed ladder back into a geometric one."""
    listed = merged.values.get("sizes.values")
    if isinstance(listed, list) and listed and any(key.startswith("sizes.") for key in layer.values):
        merged.values |= {"sizes.min": listed[0], "sizes.max": listed[-1], "sizes.values": None}


def _unused(part: str, model: str) -> str:
    others = [other for other in ("process", "noise") if other in groups.default_choices(model)]
    hint = f" Did you mean {others[0]}?" if others and GROUPS[part] == "process" else ""
    return f"is not used by model={model}.{hint}"


def _assign(config: Config, key: str, value: Any) -> None:
    part, _, rest = key.partition(".")
    name, _, inner = rest.partition(".")
    if part in GROUPS and part not in config:
        model, example = config["model"]["name"], groups.options(GROUPS[part])[1]
        require(part in groups.default_choices(model), key, _unused(part, model))
        raise InputError(f"{key} needs an option for {part} first, such as {part}={example}.")
    holder, leaf = (config.get(part), name) if rest else (config, part)
    if not isinstance(holder, dict) or leaf not in holder or (inner and leaf not in OPEN):
        raise InputError(_unknown(config, key))
    if inner:
        holder[leaf][inner] = value
    elif leaf in OPEN:
        require(value is None, key, "must hold keys and values.")
    else:
        holder[leaf] = value


def _unknown(config: Config, key: str) -> str:
    nested = [f"{part}.{name}" for part, values in config.items() if isinstance(values, dict) for name in values]
    keys = [each for each in (*config, *nested) if not each.endswith((".name", "._target_"))]
    part, _, name = key.rpartition(".")
    if part in GROUPS:
        owners = [each for each in groups.options(GROUPS[part]) if name in groups.option(GROUPS[part], each)]
        own = [each for each in keys if each.startswith(f"{part}.")]
        hint = f"It belongs to {part}={' or '.join(owners[:4])}." if owners else suggest(key, own)
        return f"{shorten(key)} is not a key of {part}={config[part]['name']}. {hint}"
    same = [each for each in keys if each.endswith(f".{key}")]
    return f"There is no key {quote(key)}. " + (f"Did you mean {same[0]}?" if same else suggest(key, keys))


def _interpolated(config: Config) -> Config:
    """Resolve references such as ${noise.rho}, as Hydra does."""
    plain = {part: values for part, values in config.items() if part not in (*TEXT, "source")}
    if "${" not in str(plain):
        return config
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    try:
        resolved: Any = OmegaConf.to_container(OmegaConf.create(plain, flags={"allow_objects": True}), resolve=True)
    except OmegaConfBaseException as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{error.full_key or 'A value'} has a reference that cannot be resolved: {cause}") from None
    return config | resolved
