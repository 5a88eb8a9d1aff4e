"""The papers' experiments as one collection."""

from collections.abc import Mapping
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from simstudy.config import groups
from simstudy.config.yaml_files import load_file
from simstudy.errors import InputError, quote, require, suggest
from simstudy.runs import collection
from simstudy.runs.plan import Plan
from simstudy.runs.sweep import Problems
from simstudy.study.sizes import Sizes
from simstudy.study.study import Study

_TITLE = "Two papers' convergence rates, claim by claim"
_FULL = 4  # the multiple of each ladder's top, or of an automatic ladder's work, under --full
_TOPICS = ("lpr_ar1", "lpr", "glpr", "flpr", "density", "figure1", "regression", "volatility", "panel")


def experiments() -> list[str]:
    """The shipped experiments that name a claim, in the papers' order."""
    names = [name for name in groups.experiments() if "claim" in load_file(groups.EXPERIMENTS / f"{name}.yaml")]
    return sorted(names, key=_topic)


def _topic(name: str) -> int:
    return next((rank for rank, topic in enumerate(_TOPICS) if name.startswith(topic)), len(_TOPICS))


def _matching(pattern: str | None) -> list[str]:
    """`pattern` is a glob, or else a part of the experiments' names."""
    every = experiments()
    names = [name for name in every if fnmatch(name, pattern or "*")]
    names = names or [name for name in every if str(pattern) in name]
    require(names, quote(pattern), f"matches no experiment. {suggest(pattern, every)}")
    return names


def _further(name: str) -> dict[str, Any]:
    """The keys that take an experiment further. A listed ladder or a grid gains replications."""
    study = Study.load(name)
    sizes = study.sizes
    if not isinstance(sizes, Sizes) or sizes.values is not None:
        return {"replications": _FULL * max(study.counts.values())}
    if sizes.open_ended:
        return {"sizes.work": _FULL * sizes.work}
    return {"sizes.max": _FULL * int(sizes.max)}


def begin(pattern: str | None, full: bool, overrides: Mapping[str, Any], command: str, out: str | None) -> Path:
    """Check every matching experiment, and create the folder that `collection.start` fills."""
    plans = []
    problems = Problems()
    for name in _matching(pattern):
        further = _further(name) if full and not any(key.startswith("sizes") for key in overrides) else {}
        try:
            plans.append(Plan.new(name, further | dict(overrides)))
        except InputError as error:
            problems.add(name, error)
    problems.refuse(len(plans))

    exhibits = [load_file(path) for path in sorted(groups.EXPERIMENTS.glob("exhibits/*.yaml"))]
    return collection.begin(
        plans, kind="reproduction", label="reproduce", title=_TITLE, command=command, exhibits=exhibits, out=out
    )
