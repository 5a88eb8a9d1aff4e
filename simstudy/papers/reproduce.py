"""The papers' experiments as one collection."""

from collections.abc import Mapping
from fnmatch import fnmatch
from typing import Any

from simstudy.config import build, groups
from simstudy.config.resolve import resolve
from simstudy.config.text import load_file
from simstudy.errors import quote, require, suggest
from simstudy.jobs import sweep
from simstudy.storage import folders

_FULL = 4  # how many times further `--full` takes each ladder
_TOPICS = ("lpr_ar1", "lpr", "glpr", "flpr", "density", "figure1", "regression", "volatility", "panel")


def claims() -> list[str]:
    """The shipped experiments that name a claim, in the papers' order."""
    names = [name for name in groups.experiments() if "claim" in load_file(groups.EXPERIMENTS / f"{name}.yaml")]
    return sorted(names, key=lambda name: next((i for i, topic in enumerate(_TOPICS) if name.startswith(topic)), 99))


def _longer(name: str) -> dict[str, Any]:
    return {"sizes.max": _FULL * build.settings(resolve(name, {})).sizes.max}


def plan(pattern: str | None, full: bool, overrides: Mapping[str, Any], command: str) -> dict[str, Any]:
    """`pattern` is a glob, or a part of the experiments' names."""
    every = claims()
    names = [name for name in every if fnmatch(name, pattern or "*")] or [
        name for name in every if str(pattern) in name
    ]
    require(names, quote(pattern), f"matches no experiment. {suggest(pattern, every)}")
    members = sweep.manifests((name, name, (_longer(name) if full else {}) | dict(overrides), None) for name in names)
    exhibits = [load_file(path) for path in sorted(groups.EXPERIMENTS.glob("exhibits/*.yaml"))]
    return folders.collection(
        "reproduction",
        "reproduce",
        command,
        members,
        exhibits=exhibits,
        title="Two papers' convergence rates, claim by claim",
    )
