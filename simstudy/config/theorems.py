"""The theorems of conf/theory, and a user's own."""

import copy
import re
from collections.abc import Mapping, Sequence
from typing import Any

from simstudy.config import groups
from simstudy.config.coerce import coerce, is_list
from simstudy.config.groups import CUSTOM
from simstudy.config.parts import instantiate
from simstudy.config.yaml_files import restored
from simstudy.errors import require, require_option, require_used
from simstudy.study.study import Study
from simstudy.theory.shipped import shipped, shipped_theorems
from simstudy.theory.theorem import Theorem

AUTO = "auto"  # the option that takes the first of its candidates to suit the study


def named() -> list[str]:
    """The options of `theory` that state a theorem."""
    return [name for name in groups.options("theory") if name not in (AUTO, CUSTOM)]


def theory_of(values: Mapping[str, Any]) -> Theorem | tuple[Theorem, ...] | None:
    """A study's `theory`: the stated theorem, the candidates, or None for the shipped candidates as they are."""
    if values["name"] != AUTO:
        require(values["bound"] is not None, "theory.bound", "must be given, as in theory.bound='h^2 + 1/sqrt(n*h)'.")
        return _with_params(values, values["params"], values["name"])
    candidates = values["candidates"]
    if is_list(candidates) and all(isinstance(candidate, Theorem) for candidate in candidates):
        require(not values["params"], "theory.params", "cannot be given with theorems that are already built.")
        return tuple(candidates)
    names = coerce(candidates, tuple[str, ...], "theory.candidates")
    if list(names) == groups.option("theory", AUTO)["candidates"] and not values["params"]:
        return None
    for name in names:
        require_option("theory.candidates", name, named())
    return tuple(_with_params(groups.option("theory", name), values["params"], name) for name in names)


def _with_params(values: Mapping[str, Any], given: Mapping[str, Any], name: str) -> Theorem:
    """The parameters that a user adds come first, as a theorem's own are formulas in them."""
    own = groups.option("theory", name)["params"]
    added = {key: value for key, value in given.items() if key not in own}
    return instantiate(Theorem, {**values, "params": restored({**added, **own, **given})}, "theory")


def require_params_used(stated: Sequence[Mapping[str, Any]], study: Study) -> None:
    """Refuse a parameter of the stated theories that no formula of the theorems applied to a study names."""
    params = [name for values in stated for name in values["params"]]
    if not params:
        return
    titles = {claim.theorem for claim in study.claims().values() if claim}
    formulas = []
    for theory in map(theory_of, stated):
        for theorem in theory if isinstance(theory, tuple) else [theory]:
            if theorem and theorem.title in titles:
                formulas += [theorem.bound, *theorem.params.values(), *theorem.assumptions.values()]
    names = set(re.findall(r"\w+", " ".join(map(str, formulas))))
    for name in params:
        require_used(name in names, f"theory.params.{name}", "appears in neither the bound nor its assumptions.")


def describe(theory: str | Theorem | tuple[Theorem, ...] | None) -> dict[str, Any]:
    """The keys of a study's `theory`: the inverse of `theory_of`."""
    if theory is None:
        return copy.deepcopy(dict(groups.option("theory", AUTO)))
    if isinstance(theory, str):
        theory = Theorem(bound=theory)
    if isinstance(theory, Theorem):
        name = _name_of(theory) or CUSTOM
        return {key: getattr(theory, key, name) for key in groups.option("theory", name)}

    return _describe_candidates(theory)


def _describe_candidates(theory: tuple[Theorem, ...]) -> dict[str, Any]:
    """The keys of `auto`. Shipped candidates with one set of further parameters are named; others stay objects."""
    names = [name for name in map(_name_of, theory) if name]
    if len(names) == len(theory):
        params: dict[str, Any] = {}
        for name, theorem in zip(names, theory):
            params |= {key: value for key, value in theorem.params.items() if shipped(name).params.get(key) != value}
        values = {"name": AUTO, "candidates": names, "params": params}
        if (theory_of(values) or shipped_theorems()) == tuple(theory):
            return values
    return {"name": AUTO, "candidates": list(theory), "params": {}}


def _name_of(theorem: Theorem) -> str | None:
    """The shipped theorem that it is, but for its parameters and wording."""
    for name in named():
        if (shipped(name).bound, shipped(name).when) == (theorem.bound, theorem.when):
            return name
    return None
