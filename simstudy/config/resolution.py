"""A study and its overrides as one plain, complete config. Every key is checked, and no user code runs."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from simstudy.config import composition, groups, layers, references
from simstudy.config.completion import Completion, keys_of_parts
from simstudy.config.groups import CUSTOM, GROUPS, OBJECT, PLURALS, Config
from simstudy.config.layering import laid
from simstudy.config.layers import Layer
from simstudy.config.shorthands import REMOVED, expanded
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
    given: Config = {}
    older: set[tuple[str, str]] = set()  # the keys from before the last layer that has entries
    for source in stack:
        *removals, values = expanded(source.content, given)
        for layer in (*removals, *_own_options(values, folders), values):
            if PLURALS.keys() & layer.keys():
                older = set(keys_of_parts(given))
            older -= set(keys_of_parts(layer))
            given = laid(given, layer)

    config = Completion(given).config(older)
    _refuse_idle_removals(config, "~")
    if "model" in config and "label" not in given:
        config["label"] = config["model"]["name"]
    config = references.resolved(config, {part: given[part] for part in GROUPS if part in given})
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
        if isinstance(name, str) and not groups.part_of(key) and layers.is_own_group(key, folders):
            found.append(layers.of_group(key, changes.pop(key), folders, "The command line"))
    return [layer for layer in found if layer]


def _own_options(scope: Config, folders: Sequence[Path]) -> list[Config]:
    """Take out of a layer its choices of options from the folders of `--config-dir`, and give these as layers."""
    found = []
    for part in [part for part in GROUPS if scope.get(part, {}).get("name") not in (None, *groups.options(part))]:
        name = scope[part]["name"]
        for group in (part, GROUPS[part]):
            if any((folder / group / f"{name}.yaml").is_file() for folder in folders):
                found += expanded(composition.own_option(f"{group}@{part}", name, folders), {})
                del scope[part]["name"]
                break
    for plural in PLURALS:
        for name, entry in scope.get(plural, {}).items():
            for layer in _own_options(entry, folders):
                held = (PLURALS[plural], *groups.NESTED[PLURALS[plural]], *entry)
                found.append({plural: {name: {part: keys for part, keys in layer.items() if part in held}}})
    return found


def _refuse_idle_removals(values: Config, prefix: str) -> None:
    for key, value in values.items():
        require(value is not REMOVED, f"{prefix}{key}", "removes nothing.")
        if type(value) is dict:
            _refuse_idle_removals(value, f"{prefix}{key}.")


def _source(stack: list[Layer], modules: list[str], folders: Sequence[Path]) -> Path:
    """The folder of the user's modules: beside the last study file, or else beside one that it builds on."""
    homes = [home for layer in reversed(stack) for home in layer.homes] or [Path.cwd()]
    for home in [*homes, *folders]:
        if any((home / f"{module}.py").is_file() or (home / module).is_dir() for module in modules):
            return home
    return homes[0]
