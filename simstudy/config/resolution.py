"""A study and its overrides as one plain, complete config. Every key is checked, and no user code runs."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from simstudy.config import composition, groups, layering, layers, references, settings
from simstudy.config.completion import Completion
from simstudy.config.groups import CUSTOM, GROUPS, NESTED, OBJECT, PLURALS, Config
from simstudy.config.layers import Layer
from simstudy.config.settings import REMOVED, Setting
from simstudy.config.yaml_files import as_study
from simstudy.errors import require, require_used

SEARCH_PATH = "hydra.searchpath"  # the override for which `--config-dir` stands


def resolve(study: str | Path | Config | None, overrides: Mapping[str, Any] | None = None) -> Config:
    """The config of a study.

    Args:
        study: A shipped study's name, a study file, a config that was resolved before, or None for the defaults.
        overrides: Keys to change, dotted or nested. A part may be given as an option's name, as a shipped object or
            as a user's function.
    """
    stack, folders = _stack(study, overrides or {})
    standing: list[Setting] = []
    for number, layer in enumerate(stack):
        found = settings.read(layer.content, 2 * number + 1, layering.entries(standing))
        own = {choice: keys for choice in found if (keys := _own_option(choice, folders))}
        if own:
            standing = layering.laid(standing, [setting for keys in own.values() for setting in keys])
        standing = layering.laid(standing, [setting for setting in found if setting not in own])

    config = Completion(standing).config()
    if "model" in config and not any(setting.key == ("label",) for setting in standing):
        config["label"] = config["model"]["name"]
    config = references.resolved(config, _top_level_parts(standing))
    if modules := [target.replace(":", ".").partition(".")[0] for target in targets(config)]:
        config["source"] = str(_source(stack, modules, folders))
    else:
        require_used("source" not in (overrides or {}), "source", "has no effect, as no _target_ names a module.")
    return config


def label_of(study: str | Path | None, overrides: Mapping[str, Any]) -> str | None:
    """A study's label, even if only a sweep's values complete it."""
    stack, _ = _stack(study, overrides)
    labels = [str(layer.content["label"]) for layer in stack if "label" in layer.content]
    return labels[-1] if labels else None


def _stack(study: str | Path | Config | None, overrides: Mapping[str, Any]) -> tuple[list[Layer], list[Path]]:
    """The layers, lowest first, and the folders of `--config-dir`."""
    from omegaconf import OmegaConf

    changes: dict[str, Any] = {}
    for key, value in overrides.items():  # which may be a config that Hydra has composed
        changes[str(key).lstrip("+")] = (
            OmegaConf.to_container(value, resolve=True) if OmegaConf.is_config(value) else value
        )
    folders = _folders(changes.pop(SEARCH_PATH, []))
    stack: list[Layer] = []
    for source in (study, changes.pop("experiment", None)):
        if isinstance(source, Mapping):
            stack.append(_layer(as_study(source)))
        elif source is not None:
            path = layers.locate(str(source), folders=folders)
            stack += [Layer({"label": path.stem}), *layers.of_file(path, folders)]
    stack += _own_groups(changes, folders)
    stack.append(_layer(changes))
    return stack, folders


def _layer(content: dict[str, Any]) -> Layer:
    content = layers.in_todays_format(content, "The config")
    source = content.pop("source", None)
    return Layer(content, (Path(str(source)).resolve(),) if source else ())


def targets(config: Config) -> list[str]:
    """The names of the user's functions and classes in a config."""

    def within(values: Any) -> Iterator[str]:
        if isinstance(values, Mapping):
            target = values.get("_target_")
            if isinstance(target, str) and target != OBJECT and values.get("name", CUSTOM) == CUSTOM:
                yield target
            for key, each in values.items():
                if key != "params" or "_target_" not in values:
                    yield from within(each)

    return list(within(config))


def _folders(given: Any) -> list[Path]:
    folders = []
    for each in given if isinstance(given, list | tuple) else [given]:
        folder = Path(str(each).removeprefix("file://")).expanduser()
        require("://" not in str(each).removeprefix("file://"), SEARCH_PATH, f"takes folders only, not {each}.")
        require(folder.is_dir(), f"The config folder {folder}", "does not exist.")
        folders.append(folder.resolve())
    return folders


def _own_groups(changes: dict[str, Any], folders: Sequence[Path]) -> list[Layer]:
    """Take out of the overrides those that choose from a user's own group, such as `+sizes=long`."""
    found = []
    for key, name in list(changes.items()):
        if isinstance(name, str) and not settings.part_of(key) and layers.is_own_group(key, folders):
            found.append(layers.of_group(key, changes.pop(key), folders, "The command line"))
    return [layer for layer in found if layer]


def _own_option(choice: Setting, folders: Sequence[Path]) -> list[Setting]:
    """If a setting chooses an option from a folder of `--config-dir`: its keys, as a layer just below that setting."""
    if not choice.chooses or choice.value in groups.options(part := choice.key[0]):
        return []
    for group in (part, GROUPS[part]):
        if any((folder / group / f"{choice.value}.yaml").is_file() for folder in folders):
            content = composition.own_option(f"{group}@{part}", choice.value, folders)
            if choice.entry:
                owner = PLURALS[choice.entry.plural]
                nested = {name: content[name] for name in (*NESTED[owner], part) if name in content and name != owner}
                content = {choice.entry.plural: {choice.entry.name: content.get(owner, {}) | nested}}
            return settings.read(content, choice.layer - 1, ())
    return []


def _top_level_parts(standing: list[Setting]) -> Config:
    """The keys that the top level gives as defaults for entries, so that a reference can name them."""
    parts: Config = {}
    for setting in layering.within(standing, None):
        if setting.part and len(setting.key) == 2 and setting.value is not REMOVED:
            parts.setdefault(setting.part, {})[setting.key[1]] = setting.value
    return parts


def _source(stack: list[Layer], modules: list[str], folders: Sequence[Path]) -> Path:
    """The folder of the user's modules: beside the last study file, or else beside one that it builds on."""
    homes = [home for layer in reversed(stack) for home in layer.homes] or [Path.cwd()]
    for home in [*homes, *folders]:
        if any((home / f"{module}.py").is_file() or (home / module).is_dir() for module in modules):
            return home
    return homes[0]
