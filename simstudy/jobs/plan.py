"""A study that is checked and ready to run, and the manifest from which it can be taken up again."""

import math
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from simstudy.config import build, groups
from simstudy.config.layers import locate
from simstudy.config.resolve import Config, custom_parts, resolve
from simstudy.execution import backends, machine
from simstudy.execution.tasks import Portable
from simstudy.study.base import Study

OBJECT = "<Python object>"  # stands, in stored files, for a function that was passed in directly


def storable(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): storable(each) for key, each in value.items()}
    if isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0:
        return [storable(each) for each in value]
    value = value.item() if hasattr(value, "ndim") else value
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value if value is None or isinstance(value, bool | int | float | str) else OBJECT


def typed(key: str, value: Any) -> str:
    """An override as it would be typed."""

    def text(value: Any) -> str:
        if isinstance(value, list):
            return f"[{','.join(map(text, value))}]"
        if isinstance(value, dict):
            return "{" + ", ".join(f"{name}: {text(each)}" for name, each in value.items()) + "}"
        return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)

    return f"{key}={text(storable(value))}"


@dataclass
class Plan:
    config: Config
    study: Study
    manifest: dict[str, Any]

    @classmethod
    def of(cls, config: Config, manifest: dict[str, Any]) -> "Plan":
        """Every check that can be made before work starts."""
        config = build.normalised(config)
        study = build.build(config, manifest.get("code"))
        machine.workers(study)
        backends.check(study.settings)
        return cls(
            config,
            study,
            manifest | {"label": config["label"], "config": storable(config), "code": build.fingerprints(config)},
        )

    @classmethod
    def new(
        cls, study: str | Path | None, overrides: Mapping[str, Any], swept: Mapping[str, Any] | None = None
    ) -> "Plan":
        config = resolve(study, overrides)
        file = None if study is None else locate(study)
        source = file and (file.stem if file.parent == groups.EXPERIMENTS else str(file))
        words = [*([str(study)] if study else []), *(typed(key, value) for key, value in overrides.items())]
        command = None if OBJECT in "".join(words) else shlex.join(["simstudy", "run", *words])
        origin = {"study": source, "overrides": storable(overrides)}
        return cls.of(config, {"kind": "run", "command": command, "origin": origin, "swept": storable(swept)})

    @property
    def portable(self) -> Portable:
        objects = [self.config[part]["_target_"] for part in custom_parts(self.config)]
        return Portable(self.study, partial(build.build, self.config, self.manifest["code"]), objects)
