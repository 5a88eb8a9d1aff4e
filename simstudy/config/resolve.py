"""A study and its overrides as one plain, complete config. Every key is checked; no user code runs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from simstudy.config import groups
from simstudy.config.groups import GROUPS
from simstudy.config.text import load_file
from simstudy.errors import InputError, quote, require, require_option, shorten, suggest

Config = dict[str, Any]
_OPEN = ("params", "assumptions")  # mappings whose keys are the user's own
_TEXT = ("label", "claim")  # never interpolated
_SHARED_WITH_REFERENCE = ("degree", "derivative", "kernel")


@dataclass
class _Layer:
    """What one study file, or the command line, asks for."""

    choices: dict[str, str | None] = field(default_factory=dict)
    values: dict[str, Any] = field(default_factory=dict)
    source: Path | None = None  # the folder in which its own modules are

    def add(self, key: str, value: Any) -> None:
        part, _, rest = key.partition(".")
        if (
            isinstance(value, Mapping)
            and key.rpartition(".")[2] not in ("_target_", *_TEXT)
            and not set(key.split(".")[:-1]) & set(_OPEN)
        ):
            for inner, each in value.items():
                self.add(f"{key}.{inner}", each)
        elif part in GROUPS and rest in ("", "name") and (value is None or isinstance(value, str)):
            self.choices[part] = value
        elif part in GROUPS and not rest:
            require(
                not isinstance(value, bool | int | float | list),
                part,
                f"cannot be {quote(value)}. {suggest(value, groups.options(GROUPS[part]))}",
            )
            self.add(f"{part}._target_", value)
        elif key == "sizes":
            self.values["sizes.values"] = value
        else:
            self.values[key] = value

    def settle(self) -> "_Layer":
        """A function or a bound of one's own makes the part `custom`, unless the layer says otherwise."""
        for key, value in self.values.items():
            part, _, rest = key.partition(".")
            if part in GROUPS and value is not None and (rest == "_target_" or key == "theory.bound"):
                named = self.choices.get(part)
                shipped = (
                    groups.option(GROUPS[part], named).get(rest)
                    if named in groups.options(GROUPS[part])
                    else None
                )
                self.choices[part] = (
                    named if named and isinstance(value, str) and value == shipped else "custom"
                )
        return self


def locate(study: str | Path, beside: Path = Path()) -> Path:
    """A study's file: a shipped experiment's name, or a path."""
    path = beside / Path(study).expanduser()
    if str(study) in groups.experiments():
        return groups.EXPERIMENTS / f"{study}.yaml"
    for candidate in (path, Path(f"{path}.yaml")):
        if len(path.name) < 250 and candidate.is_file():
            return candidate.resolve()
    if path.suffix or len(Path(study).parts) > 1:
        raise InputError(
            f"The study file {shorten(study, 200)} does not exist. {suggest(path.name, [p.name for p in path.parent.glob('*.y*ml')])}"
        )
    hint = suggest(study, groups.experiments())
    raise InputError(
        f"There is no study called {quote(study)}. {hint if hint.startswith('Did') else '`simstudy list` shows them.'}"
    )


def _layers(path: Path, depth: int = 0) -> Iterator[_Layer]:
    """The layers of the studies that a file builds on, and then its own."""
    require(depth < 10, str(path), "builds on itself through `defaults`.")
    content, layer = (
        load_file(path),
        _Layer(source=None if path.parent == groups.EXPERIMENTS else path.parent),
    )
    entries = content.pop("defaults", None) or []
    require(
        isinstance(entries, list), f"{path}: defaults", "must be a list, such as `- override /noise: ar1`."
    )
    for entry in entries:
        for key, name in entry.items() if isinstance(entry, dict) else [("experiment", entry)]:
            part = key.removeprefix("override").strip().strip("/")
            if part != "experiment":
                require_option(f"{path}: a group in defaults", part, GROUPS)
                layer.choices[part] = name
            elif name != "_self_":
                for inherited in _layers(locate(str(name), path.parent), depth + 1):
                    inherited.values = {
                        key: value for key, value in inherited.values.items() if key not in _TEXT
                    }
                    yield inherited
    if source := content.pop("source", None):
        layer.source = path.parent / str(source)
    for key, value in content.items():
        layer.add(key, value)
    yield layer.settle()


def resolve(study: str | Path | None, overrides: Mapping[str, Any]) -> Config:
    """When a later layer switches an option, earlier values that the new option lacks are dropped."""
    path = None if study is None else locate(study)
    last = _Layer()
    for key, value in overrides.items():
        last.add(str(key).lstrip("+"), value)
    layers = [*(_layers(path) if path else []), last.settle()]
    choices = _choices(layers)
    config = groups.compose(choices) | {"label": path.stem if path else str(choices["model"])}
    given = set()
    for index, layer in enumerate(layers):
        before = _choices(layers[: index + 1])
        for key, value in layer.values.items():
            part = key.partition(".")[0]
            if (
                part in GROUPS
                and before.get(part) != choices.get(part)
                and part in before
                and not _carries_over(key, config)
            ):
                continue
            if part in GROUPS and before["model"] != choices["model"] and key in ("loss.interval", "loss.at"):
                continue
            if (
                key in ("sizes.min", "sizes.max", "sizes.factor")
                and config["sizes"]["values"]
                and "sizes.values" not in layer.values
            ):
                listed = config["sizes"]["values"]
                require(isinstance(listed, list), "sizes", "must be a list, or have the keys min and max.")
                config["sizes"] |= {"min": listed[0], "max": listed[-1], "values": None}
            _assign(config, key, value)
            given.add(key)
    for key in _SHARED_WITH_REFERENCE:
        if (
            key in config.get("reference", {})
            and key in config["estimator"]
            and f"reference.{key}" not in given
        ):
            config["reference"][key] = config["estimator"][key]
    if any(
        part.get("name") == "custom" and isinstance(part.get("_target_"), str)
        for part in config.values()
        if isinstance(part, dict)
    ):
        config["source"] = str(next((layer.source for layer in reversed(layers) if layer.source), Path.cwd()))
    return _interpolated(config)


def _choices(layers: list[_Layer]) -> dict[str, str | None]:
    model = next(
        (layer.choices["model"] for layer in reversed(layers) if "model" in layer.choices), "fixed_design"
    )
    require_option("model", model, groups.options("model"))
    choices = groups.default_choices(str(model))
    optional, current = {part for part, name in choices.items() if name is None}, "fixed_design"
    for layer in layers:
        current = layer.choices.get("model") or current
        for part, name in layer.choices.items():
            if part not in choices:
                require(
                    current != model, part, f"is not used by model={model}. {_instead(part, choices)}".strip()
                )
            elif (
                current == model
                or (part not in ("estimator", "theory", "reference") and model != "custom")
                or name == "custom"
            ):
                if name is not None or part not in optional:
                    require_option(part, name, groups.options(GROUPS[part]))
                choices[part] = name
    return choices


def _instead(part: str, used: Mapping[str, Any]) -> str:
    others = [other for other in ("process", "noise") if other in used and GROUPS[part] == "process"]
    return f"Did you mean {others[0]}?" if others else ""


def _carries_over(key: str, config: Config) -> bool:
    part, name = [*key.split("."), ""][:2]
    return (
        part not in ("model", "theory")
        and name in config.get(part, {})
        and name not in ("_target_", "params")
    )


def _assign(config: Config, key: str, value: Any) -> None:
    part, _, rest = key.partition(".")
    name, _, inner = rest.partition(".")
    if part in GROUPS and part not in config:
        model = config["model"]["name"]
        if part in groups.default_choices(model):
            raise InputError(
                f"{key} needs an option for {part} first, such as {part}={groups.options(GROUPS[part])[0]}."
            )
        raise InputError(f"{key} is not used by model={model}. {_instead(part, config)}".strip())
    if part == "theory" and name == "params" and "candidates" in config[part]:
        config[part].setdefault("params", {})
    holder, leaf = (config.get(part), name) if rest else (config, part)
    if not isinstance(holder, dict) or leaf not in holder or (inner and leaf not in _OPEN):
        raise InputError(_unknown(config, key))
    if inner:
        holder[leaf][inner] = value
    elif leaf in _OPEN or (part == "sizes" and not rest):
        require(value is None, key, "must hold keys and values.")
    else:
        holder[leaf] = value


def _unknown(config: Config, key: str) -> str:
    keys = [name for name, value in config.items() if name != "source"]
    keys += [
        f"{part}.{name}"
        for part, value in config.items()
        if isinstance(value, dict)
        for name in value
        if name != "name"
    ]
    part, _, name = key.rpartition(".")
    if same := [each for each in keys if each.endswith(f".{name}") and not part]:
        return f"There is no key {quote(key)}. Did you mean {same[0]}?"
    if part in GROUPS and part in config:
        owners = [each for each in groups.options(GROUPS[part]) if name in groups.option(GROUPS[part], each)]
        own = [each for each in keys if each.startswith(f"{part}.") and not each.endswith("_target_")]
        hint = f"It belongs to {part}={' or '.join(owners[:4])}." if owners else suggest(key, own)
        return f"{shorten(key)} is not a key of {part}={config[part]['name']}. {hint}".strip()
    return f"There is no key {quote(key)}. {suggest(key, keys)}"


def _interpolated(config: Config) -> Config:
    """Resolve references such as ${noise.rho}, as Hydra does."""
    plain = {part: values for part, values in config.items() if part not in (*_TEXT, "source")}
    if "${" not in str(plain):
        return config
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    try:
        resolved: Any = OmegaConf.to_container(
            OmegaConf.create(plain, flags={"allow_objects": True}), resolve=True
        )
    except OmegaConfBaseException as error:
        raise InputError(
            f"{error.full_key or 'A value'} has a reference that cannot be resolved: {str(error).splitlines()[0]}"
        ) from None
    return config | resolved
