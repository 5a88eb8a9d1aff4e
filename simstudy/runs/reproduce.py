"""The papers' experiments as one collection."""

from collections.abc import Mapping
from fnmatch import fnmatch
from typing import Any

from simstudy.config import build, groups
from simstudy.config.resolve import resolve
from simstudy.config.text import load_file
from simstudy.errors import quote, require, suggest
from simstudy.runs import jobs, sweep

_FULL = {"sizes": 4, "replications": 2}  # how much further `--full` goes


def claims() -> list[str]:
    """The shipped experiments that name a claim."""
    return [name for name in groups.experiments() if "claim" in load_file(groups.EXPERIMENTS / f"{name}.yaml")]


def _longer(name: str) -> dict[str, Any]:
    settings = build.settings(resolve(name, {}))
    return {
        "sizes.max": settings.sizes.max * _FULL["sizes"],
        "replications": settings.replications * _FULL["replications"],
    }


def plan(pattern: str | None, full: bool, overrides: Mapping[str, Any], command: str) -> dict[str, Any]:
    """`pattern` is a glob, or a part of the experiments' names."""
    every = claims()
    names = [name for name in every if fnmatch(name, pattern or "*")] or [
        name for name in every if str(pattern) in name
    ]
    require(names, quote(pattern), f"matches no experiment. {suggest(pattern, every)}")
    members = sweep.manifests((name, name, (_longer(name) if full else {}) | dict(overrides), None) for name in names)
    exhibits = [load_file(path) for path in sorted(groups.EXPERIMENTS.glob("exhibits/*.yaml"))]
    return jobs.collection(
        "reproduction",
        "reproduce",
        command,
        members,
        exhibits=exhibits,
        title="Two papers' convergence rates, claim by claim",
    )
