"""Writes the option files of conf/ from the classes that they stand for: `python -m simstudy.config.defaults`.

A key and its default are stated once, as a dataclass field. The files let Hydra, and a reader, see them.
"""

import dataclasses
from collections.abc import Collection
from pathlib import Path
from typing import Any

import simstudy
from simstudy.config import groups
from simstudy.config.groups import CUSTOM, DEFAULT_MODEL, GROUPS, PROCESSES, PROSE
from simstudy.config.normal import top_level_keys
from simstudy.config.parts import BASES, WRAPPERS
from simstudy.config.serialisation import json_safe
from simstudy.config.yaml_files import write
from simstudy.study.study import Study

# A study file that names only a model gets this estimator; Nadaraya-Watson if the model is not listed.
_ESTIMATORS = {"fixed_design": "lpr", "density": "kde", "panel": "panel_mean", CUSTOM: None}

# ss.ARMA(ar=[0.5]) has no moving average, but the bare option `arma` should show one.
_EXAMPLES = {"arma": {"ar": [0.5], "ma": [0.3]}}

_POINTER = "# Written by `make conf`.\ndefaults: [/{}@_here_]\n"


def shipped_classes(group: str) -> dict[str, type]:
    """The exported classes of a group, by their options."""
    exported = [getattr(simstudy, name) for name in dir(simstudy) if name[0].isupper()]
    classes = [each for each in exported if isinstance(each, type) and issubclass(each, BASES[group])]
    return {vars(each)["option"]: each for each in classes if vars(each).get("option", CUSTOM) != CUSTOM}


def files() -> dict[Path, str]:
    """The text of each file that follows from a class."""
    defaults = _defaults(Study)
    top_level = {key: defaults[key] for key in (*PROSE, *top_level_keys())}
    top_level["sizes"] = vars(top_level["sizes"])
    top_level["hydra"] = {"searchpath": ["pkg://simstudy.experiments"]}
    found = {groups.CONF / "config.yaml": _text(Study, [{"model": DEFAULT_MODEL}, "_self_"], top_level)}
    for group in BASES:
        for name, kind in (shipped_classes(group) | {CUSTOM: WRAPPERS[group]}).items():
            parts = _parts_of(name, kind) if group == "model" else []
            found[groups.CONF / group / f"{name}.yaml"] = _text(kind, parts, _keys(name, kind))
    return found | _pointers(found)


def _pointers(options: Collection[Path]) -> dict[Path, str]:
    """Hydra looks for `noise=fgn` in conf/noise, and for `+experiment=` in conf/experiment. These files lead on."""
    found = {}
    for part, group in GROUPS.items():
        for name in [path.stem for path in options if path.parent.name == group != part]:
            found[groups.CONF / part / f"{name}.yaml"] = _POINTER.format(f"{group}/{name}")
    for name in groups.experiments():
        found[groups.CONF / "experiment" / f"{name}.yaml"] = "# @package _global_\n" + _POINTER.format(name)
    return found


def _defaults(kind: type) -> dict[str, Any]:
    found = {}
    for field in dataclasses.fields(kind):
        if field.default_factory is not dataclasses.MISSING:
            found[field.name] = field.default_factory()
        elif field.init and field.default is not dataclasses.MISSING:
            found[field.name] = field.default
    return found


def _keys(name: str, kind: type) -> dict[str, Any]:
    keys: dict[str, Any] = {"name": name, "_target_": f"simstudy.{kind.__name__}"}
    if name == CUSTOM:
        keys |= {"_target_": None, "params": {}}
    keys |= {key: value for key, value in _defaults(kind).items() if key not in GROUPS}
    return keys | _EXAMPLES.get(name, {})


def _parts_of(model: str, kind: type) -> list[Any]:
    """A model's defaults list: the parts that it uses, each with its default option."""
    defaults = dict.fromkeys(PROCESSES) if model == CUSTOM else _defaults(kind)
    choices = {part: getattr(defaults[part], "option", None) for part in PROCESSES if part in defaults}
    choices["estimator"] = _ESTIMATORS.get(model, "nadaraya_watson")
    choices["reference"] = None
    choices["bandwidth"] = _defaults(WRAPPERS["estimator"])["bandwidth"].option
    choices["loss"] = getattr(kind, "default_loss", "given")
    choices["theory"] = "auto"
    return [*({f"/{part}@_global_.{part}": name} for part, name in choices.items()), "_self_"]


def _text(kind: type, defaults: list[Any], keys: dict[str, Any]) -> str:
    lines = [f"# Written by `make conf` from {kind.__module__}.{kind.__name__}."]
    if defaults:
        lines.append("defaults:")
    for entry in defaults:
        lines.append(f"  - {entry if isinstance(entry, str) else write(entry).strip()}")
    return "\n".join([*lines, write(json_safe(keys))])


if __name__ == "__main__":
    for path, text in files().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
