"""The theorems that ship as data, in conf/theory."""

from functools import cache
from importlib.resources import files
from typing import Any

import yaml

from simstudy.theory.theorem import Theorem


@cache
def shipped_theorems() -> tuple[Theorem, ...]:
    """The candidates of `theory=auto`, in the order in which they are tried."""
    return tuple(shipped(name) for name in _keys("auto")["candidates"])


@cache
def shipped(name: str) -> Theorem:
    """The theorem of conf/theory/NAME.yaml."""
    return Theorem(**{key: value for key, value in _keys(name).items() if key != "name"})


def _keys(name: str) -> dict[str, Any]:
    file = files("simstudy.conf") / "theory" / f"{name}.yaml"
    return yaml.load(file.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
