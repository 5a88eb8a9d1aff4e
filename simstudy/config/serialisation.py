"""A `Study` as a config, and a config as the plain data that files can hold."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from simstudy.config import groups, theorems
from simstudy.config.coerce import keys_of
from simstudy.config.groups import CUSTOM, GROUPS, NESTED, OBJECT, PLURALS, Config
from simstudy.config.normal import normalised, top_level_keys
from simstudy.config.parts import BASES, WRAPPERS, NamedAs
from simstudy.config.yaml_files import PAIRS
from simstudy.errors import require
from simstudy.estimators.bandwidth import Optimal
from simstudy.estimators.base import CurveEstimator
from simstudy.estimators.custom import CustomStatistic
from simstudy.study.sizes import Sizes
from simstudy.study.study import Study


def serialise(study: Study) -> Config:
    """The config from which `build` makes this study.

    A shipped part stands by its option and fields. A user's function stands under `_target_`: by its name if a study
    file named it, and otherwise as the object itself.
    """
    config = {key: getattr(study, key) for key in top_level_keys()}
    config["sizes"] = _sizes(study.sizes)
    config["truth"] = _truth(study.truth)
    config |= _one_or_several("model", study.model, study.models)
    config |= _one_or_several("estimator", study.estimator, study.estimators)
    if study.reference is not None:
        config["reference"] = describe("reference", study.reference)
    if study.loss is not None:
        config["loss"] = describe("loss", study.loss)
    elif name := _default_loss(study, config):
        config["loss"] = dict(groups.option("loss", name))
    if isinstance(study.theory, Mapping):
        plural = "estimators" if study.theory.keys() <= config.get("estimators", {}).keys() else "models"
        require(plural in config, "theory", "can be stored by name only for `models` or `estimators`.")
        for name, entry in config[plural].items():
            entry["theory"] = theorems.describe(study.theory.get(name))
    else:
        config["theory"] = theorems.describe(study.theory)

    if sources := _sources(study):
        require(len(sources) == 1, "A study", "cannot take its functions from study files in several folders.")
        config["source"] = sources.pop()
    return normalised(config)


def describe(part: str, value: Any) -> Config:
    """One part's keys, with the parts that are nested in it."""
    if part == "theory":
        return theorems.describe(value)
    kind: type = type(value)
    values = _own(part, value)
    if kind.__module__.startswith("simstudy.") and (name := groups.option_of(part, f"simstudy.{kind.__name__}")):
        option = groups.option(part, name)
        values = {key: getattr(value, key) if key in keys_of(kind) else option[key] for key in option}
        for process in NESTED.get(part, ()):
            if getattr(value, process, None) is not None:
                values[process] = describe(process, getattr(value, process))
    elif part == "estimator" and isinstance(value, CurveEstimator):
        values["bandwidth"] = describe("bandwidth", value.rule)
    elif origin := NamedAs.of(value):
        values |= {name: describe(name, process) for name, process in origin.processes.items()}
    return values


def _own(part: str, value: Any) -> Config:
    """The keys of a user's function, class or object."""
    values = {**groups.option(part, CUSTOM), "_target_": value, "params": {}}
    kind: type = type(value)
    if kind in (WRAPPERS[GROUPS[part]], CustomStatistic):
        values |= {key: getattr(value, key) for key in values if key in keys_of(kind)}
        values["_target_"] = value.function
    if origin := NamedAs.of(value):
        values |= origin.values
    return values


def _one_or_several(part: str, one: Any, several: Mapping[str, Any] | None) -> Config:
    """Entries hold their nested parts. A single model's or estimator's stand beside it, as Hydra's groups do."""
    default = {"bandwidth": describe("bandwidth", Optimal())} if part == "estimator" else {}

    def whole(value: Any) -> Config:
        values = describe(part, value)
        return values | {name: values.get(name, default[name]) for name in default}

    if several is not None:
        return {f"{part}s": {name: whole(value) for name, value in several.items()}}
    if one is None:
        return {}
    values = whole(one)
    nested = {name: values.pop(name) for name in NESTED[part] if name in values}
    return {part: values, **nested}


def _sizes(sizes: Any) -> Config:
    if isinstance(sizes, Sizes):
        return {key: getattr(sizes, key) for key in keys_of(Sizes)}
    return vars(Sizes()) | {"values": sizes}


def _truth(truth: Any) -> Any:
    if isinstance(truth, Mapping):
        return {name: _truth(each) for name, each in truth.items()}
    if origin := NamedAs.of(truth):
        return dict(origin.values)
    return truth


def _default_loss(study: Study, config: Config) -> str | None:
    """The loss that resolving the config would fill in."""
    names = {groups.parts_of(model)["loss"] for model in groups.model_options(config)}
    has_estimators = study.estimator is not None or study.estimators is not None
    if len(names) > 1 or (has_estimators and names == {"given"}):
        return None
    return names.pop()


def _sources(value: Any) -> set[str]:
    """The folders of the study files that named a study's code."""
    if origin := NamedAs.of(value):
        return {str(origin.source)}
    if isinstance(value, Mapping):
        inner = list(value.values())
    elif isinstance(value, (Study, *BASES.values())):
        inner = [getattr(value, key, None) for key in (*GROUPS, *PLURALS, "truth")]
    else:
        inner = []
    return set().union(*map(_sources, inner))


def storable(config: Config) -> Config:
    """A config as it is stored and compared: in its fields' types, and with nothing that JSON cannot hold."""
    return json_safe(normalised(config))


def json_safe(value: Any) -> Any:
    """Any value as plain data. A shipped part becomes its keys, and any other object becomes `OBJECT`."""
    if isinstance(value, Mapping) and any(isinstance(key, Real | None) for key in value):
        return {PAIRS: [[json_safe(key), json_safe(each)] for key, each in value.items()]}
    if isinstance(value, Mapping):
        return {str(key): json_safe(each) for key, each in value.items()}
    if isinstance(value, list | tuple | range):
        return [json_safe(each) for each in value]
    if isinstance(value, np.ndarray | np.generic):
        return json_safe(value.tolist())
    if isinstance(value, float) and not math.isfinite(value):
        return str(value).replace("inf", ".inf").replace("nan", ".nan")
    if value is None or type(value) in (bool, int, float, str):
        return value
    for group, base in BASES.items():
        if isinstance(value, base) and type(value).__module__.startswith("simstudy."):
            return json_safe(describe(group, value))
    return OBJECT
