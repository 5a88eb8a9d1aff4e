"""A study together with the manifest from which it can be taken up again."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from simstudy import config as configs
from simstudy import files
from simstudy.config import Config, groups
from simstudy.config.groups import OBJECT
from simstudy.config.layers import locate
from simstudy.config.resolution import SEARCH_PATH
from simstudy.config.serialisation import json_safe
from simstudy.config.text import typed
from simstudy.errors import require
from simstudy.runs import function_hashes
from simstudy.runs.manifest import RUN, Manifest, Origin
from simstudy.study.memory import require_room
from simstudy.study.study import Study


@dataclass(frozen=True)
class Plan:
    """A checked study.

    Attributes:
        study: What is run.
        config: Its config, which may hold Python objects.
        manifest: What is stored of both.
    """

    study: Study
    config: Config
    manifest: Manifest

    @classmethod
    def of(cls, config: Config, manifest: Manifest, study: Study | None = None) -> "Plan":
        """The plan of a config, with the rest of its manifest as in `manifest`."""
        study = study or configs.build(config)
        code = configs.fingerprints(config) | function_hashes.of(study) | manifest.code
        return cls(study, config, replace(manifest, label=study.label, config=configs.storable(config), code=code))

    @classmethod
    def of_study(cls, study: Study) -> "Plan":
        """The plan of a study that was made in Python, which no command repeats."""
        return cls.of(configs.serialise(study), Manifest(kind=RUN, label=study.label), study)

    @classmethod
    def new(
        cls, study: str | Path | None, overrides: Mapping[str, Any], swept: Mapping[str, Any] | None = None
    ) -> "Plan":
        """The plan of a shipped study or a study file. `swept` are those of the `overrides` that a sweep has set."""
        config = configs.resolve(study, overrides)
        stored = json_safe(overrides)
        words = [typed(key, value) for key, value in stored.items()]
        if study:
            words.insert(0, str(study))
        manifest = Manifest(kind=RUN, label="", swept=json_safe(swept))
        if OBJECT not in "".join(words):
            command = shlex.join(["simstudy", "run", *words])
            manifest = replace(manifest, command=command, origin=Origin(_lasting_name(study, overrides), stored))
        return cls.of(config, manifest)

    def check_machine(self) -> None:
        """Refuse, before any work, what this machine cannot hold or reach."""
        require_room(self.study, self.study.counts)
        self.study.placement.check()

    def amended(self, overrides: Mapping[str, Any]) -> "Plan":
        """The plan with further keys set, also in the command that would make it again."""
        manifest = replace(self.manifest, command=amended_command(self.manifest.command, overrides))
        return Plan.of(configs.resolve(self.config, overrides), manifest)


def amended_command(command: str | None, overrides: Mapping[str, Any]) -> str | None:
    """A command with further keys, which replace earlier values of the same keys."""
    if command is None:
        return None
    replaced = set(overrides)
    if "sizes" in replaced:
        replaced |= {"sizes.min", "sizes.max", "sizes.factor", "sizes.work"}
    kept = [word for word in shlex.split(command) if word.partition("=")[0] not in replaced]
    added = [typed(key, json_safe(value)) for key, value in overrides.items()]
    if OBJECT in "".join(added):
        return None
    return shlex.join(kept + added)


def _lasting_name(study: str | Path | None, overrides: Mapping[str, Any]) -> str | None:
    """A shipped study's name, or a file's absolute path."""
    if study is None:
        return None
    if SEARCH_PATH in overrides:
        return str(study)
    file = locate(study)
    return file.stem if file.parent == groups.EXPERIMENTS else str(file)


def save(study: Study, file: Path) -> None:
    """Write a study file."""
    stored = configs.storable(configs.serialise(study))
    problem = "holds a Python function, which no file can. Put it in a module, and name it under _target_."
    require(OBJECT not in str(stored), "The study", problem)
    require(not file.exists(), str(file), "already exists.")
    files.write(file, configs.dump(stored))
