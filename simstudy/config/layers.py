"""What each study file, and then the command line, asks for: options of parts, and values of keys."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from simstudy.config import groups
from simstudy.config.groups import GROUPS
from simstudy.config.text import load_file
from simstudy.errors import InputError, quote, require, require_option, shorten, suggest

OPEN = ("params", "assumptions")  # mappings whose keys are the user's own
TEXT = ("label", "claim")  # neither inherited nor interpolated


@dataclass
class Layer:
    choices: dict[str, str | None] = field(default_factory=dict)
    values: dict[str, Any] = field(default_factory=dict)  # by dotted key
    source: Path | None = None  # the folder in which its own modules are

    def read(self, content: Mapping[str, Any]) -> "Layer":
        """Take in nested or dotted keys. A function or a bound of one's own makes its part `custom`."""
        for key, value in content.items():
            self._add(str(key).lstrip("+"), value)
        for part, group in GROUPS.items():
            key, named = "bound" if part == "theory" else "_target_", self.choices.get(part)
            if (value := self.values.get(f"{part}.{key}")) is not None:
                shipped = groups.option(group, named).get(key) if named in groups.options(group) else None
                self.choices[part] = named if isinstance(value, str) and value == shipped else "custom"
        return self

    def _add(self, key: str, value: Any) -> None:
        part, *path = key.split(".")
        if isinstance(value, Mapping) and part not in TEXT and not set(path[:-1]) & set(OPEN):
            for inner, each in value.items():
                self._add(f"{key}.{inner}", each)
        elif part in GROUPS and path in ([], ["name"]) and (value is None or isinstance(value, str)):
            self.choices[part] = value
        elif part in GROUPS and not path:
            hint = suggest(value, groups.options(GROUPS[part]))
            require(not isinstance(value, int | float | list), part, f"cannot be {quote(value)}. {hint}")
            self.values[f"{part}._target_"] = value
        else:
            self.values["sizes.values" if key == "sizes" else key] = value


def locate(study: str | Path, beside: Path = Path()) -> Path:
    """A study's file: a shipped experiment's name, or a path."""
    if str(study) in groups.experiments():
        return groups.EXPERIMENTS / f"{study}.yaml"
    path = beside / Path(study).expanduser()
    for candidate in (path, Path(f"{path}.yaml")):
        if len(path.name) < 250 and candidate.is_file():
            return candidate.resolve()
    if path.suffix or len(Path(study).parts) > 1:
        hint = suggest(path.name, [other.name for other in path.parent.glob("*.y*ml")])
        raise InputError(f"The study file {shorten(study, 200)} does not exist. {hint}")
    hint = suggest(study, groups.experiments())
    hint = hint if hint.startswith("Did") else "`simstudy list` shows them."
    raise InputError(f"There is no study called {quote(study)}. {hint}")


def of_file(path: Path, depth: int = 0) -> Iterator[Layer]:
    """The layers of the studies that a file builds on, and then its own."""
    require(depth < 10, str(path), "builds on itself through `defaults`.")
    content, layer = load_file(path), Layer()
    entries = content.pop("defaults", None) or []
    require(isinstance(entries, list), f"{path}: defaults", "must be a list, such as `- override /noise: ar1`.")
    for entry in entries:
        for key, name in entry.items() if isinstance(entry, dict) else [("experiment", entry)]:
            part = key.removeprefix("override").strip().strip("/")
            if part != "experiment":
                require_option(f"{path}: a group in defaults", part, GROUPS)
                layer.choices[part] = name
            elif name != "_self_":
                yield from of_file(locate(str(name), path.parent), depth + 1)
    if path.parent != groups.EXPERIMENTS:
        layer.source = path.parent / str(content.pop("source", ""))
    yield layer.read({key: value for key, value in content.items() if not (depth and key in TEXT)})
