"""A sweep: every combination of the listed values, all checked before any runs."""

import itertools
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from simstudy import limits
from simstudy.config.resolution import SEARCH_PATH, label_of
from simstudy.config.serialisation import json_safe
from simstudy.config.text import typed
from simstudy.errors import InputError, UnusedError, require
from simstudy.runs.plan import Plan

_COMPARED = ("estimator", "estimators", "reference", "bandwidth")  # cells that differ in these share their data
_SHOWN_CELLS = 6
_SHOWN_PROBLEMS = 20


@dataclass
class Problems:
    """What is wrong with the runs of a collection, so that one error can name them all."""

    names: dict[str, list[str]] = field(default_factory=dict)  # by message

    def add(self, name: str, error: InputError) -> None:
        self.names.setdefault(str(error), []).append(name)

    def refuse(self, sound: int) -> None:
        """Raise if any run has a problem, given how many have none."""
        if len(self.names) == 1 and not sound:
            raise InputError(next(iter(self.names)))
        if self.names:
            count = sum(map(len, self.names.values()))
            lines = [f"  {_listed(names)}: {problem}" for problem, names in self.names.items()]
            head = f"{count} of {count + sound} cells cannot run, so none was started:"
            raise InputError("\n".join([head, *lines[:_SHOWN_PROBLEMS]]))


def _listed(names: list[str]) -> str:
    return "; ".join(names if len(names) <= _SHOWN_CELLS else [*names[:_SHOWN_CELLS], "..."])


@dataclass
class Sweep:
    """A study, with one or more values for each of some keys.

    A key need only matter in some cells. The others leave it out, and count once: `noise=iid,ar1 noise.rho=0.5,0.9`
    has three cells. A value that matters in none is refused, and so are two cells that are the same study.
    """

    study: str | Path | None
    values: Mapping[str, list[Any]]

    @property
    def axes(self) -> list[str]:
        """The keys with several values."""
        return [key for key, values in self.values.items() if len(values) > 1]

    @property
    def label(self) -> str:
        naming = [key for key in ("label", "experiment", SEARCH_PATH) if len(self.values.get(key, ())) == 1]
        return label_of(self.study, {key: self.values[key][0] for key in naming}) or "sweep"

    def plans(self) -> list[Plan]:
        """The checked plan of each cell."""
        count = math.prod(map(len, self.values.values()))
        most = limits.SWEEP_CELLS
        require(0 < count <= most, "The sweep", f"has {count:,} cells; it must have from 1 to {most:,}.")

        label = self.label
        problems = Problems()
        cells: dict[tuple[tuple[str, int], ...], Plan] = {}  # by the position of each value that the cell uses
        idle: dict[tuple[str, int], UnusedError] = {}
        for positions in itertools.product(*(range(len(values)) for values in self.values.values())):
            picks = dict(zip(self.values, positions))
            try:
                plan, unused = self._cell(label, picks)
            except InputError as error:
                problems.add(self._name(picks), error)
                continue
            idle |= {(key, picks[key]): error for key, error in unused.items()}
            cells.setdefault(tuple(pick for pick in picks.items() if pick[0] not in unused), plan)
        problems.refuse(len(cells))

        used = set(itertools.chain(*cells))
        for pick, reason in idle.items():
            if pick not in used:
                raise reason
        _refuse_repeats((self._name(dict(picks)), plan) for picks, plan in cells.items())
        return list(cells.values())

    def _name(self, picks: Mapping[str, int]) -> str:
        return " ".join(typed(key, json_safe(self.values[key][picks[key]])) for key in self.axes if key in picks)

    def _cell(self, label: str, picks: Mapping[str, int]) -> tuple[Plan, dict[str, UnusedError]]:
        """A cell's plan, and the keys that it had no use for."""
        shared = {}
        if "sampling" not in picks and any(key.partition(".")[0] in _COMPARED for key in self.axes):
            shared["sampling"] = "paths"
        unused: dict[str, UnusedError] = {}
        while True:
            kept = {key: position for key, position in picks.items() if key not in unused}
            overrides = {key: self.values[key][position] for key, position in kept.items()} | shared
            swept = {key: overrides.get(key) for key in self.axes}
            try:
                return Plan.new(self.study, overrides | {"label": f"{label} {self._name(kept)}".strip()}, swept), unused
            except UnusedError as error:
                key = next((key for key in overrides if _is_about(error, key)), None)
                if key is None:
                    raise
                if not shared.pop(key, None):
                    unused[key] = error


def _is_about(error: UnusedError, key: str) -> bool:
    """Whether an error refuses an override, under any of its spellings or as the default of an entry."""

    def plain(dotted: str) -> str:
        return "." + dotted.replace(".params.", ".").removesuffix(".name").replace("theory.bound", "rate")

    if error.key.endswith(".params"):  # the option takes no arguments at all
        key = "".join(key.partition(".params")[:2])
    if error.key.startswith(("models.", "estimators.")):
        return plain(error.key).endswith(plain(key))
    return plain(error.key) == plain(key)


def _refuse_repeats(cells: Iterable[tuple[str, Plan]]) -> None:
    seen: dict[str, str] = {}
    for name, plan in cells:
        study = repr(plan.manifest.config | {"label": None})
        if study in seen:
            raise InputError(f"The cells {seen[study]} and {name} are the same study. Leave one out.")
        seen[study] = name
