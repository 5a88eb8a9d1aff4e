"""Building the `Study` that a config describes."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from simstudy.config import groups, theorems, user_code
from simstudy.config.groups import CUSTOM, PROCESSES, Config
from simstudy.config.normal import normalised, top_level_keys
from simstudy.config.parts import Builder, instantiate
from simstudy.config.resolution import targets
from simstudy.errors import require, require_used
from simstudy.estimators.bandwidth import Optimal
from simstudy.estimators.base import CurveEstimator
from simstudy.parallel import modules
from simstudy.study.parameters import Between
from simstudy.study.sizes import Sizes
from simstudy.study.study import Study


def build(config: Config) -> Study:
    """The study, with every check made. This imports the user's modules that the config names."""
    config = normalised(config)
    source = Path(config.get("source", "")).resolve()
    with modules.importable([modules.for_loading(source)] if targets(config) else []):
        return _study(config, Builder(source))


def _study(config: Config, builder: Builder) -> Study:
    given = {key: config[key] for key in top_level_keys() if key in config}
    given["sizes"] = _sizes(config["sizes"])
    given["truth"] = _truth(config.get("truth"), "truth", builder)

    models = _models(config, builder)
    builder = replace(builder, observed=_observed(models))
    estimators = _estimators(config, builder)
    given |= _as_given("model", models, config)
    given |= _as_given("estimator", estimators, config)
    if "reference" in config:
        given["reference"] = builder.part("reference", config["reference"], "reference")
    if "loss" in config:
        given["loss"] = _loss(config["loss"], models, builder)
    if config.get("over"):
        given["over"] = {name: _parameter(values) for name, values in config["over"].items()}
    by_entry = groups.theories(config)
    if by_entry:
        given["theory"] = {name: theory for name, values in by_entry.items() if (theory := theorems.theory_of(values))}
    else:
        given["theory"] = theorems.theory_of(config["theory"])

    study = Study(**given)
    theorems.require_params_used(list(by_entry.values()) or [config["theory"]], study)
    return study


def fingerprints(config: Config) -> dict[str, str]:
    """Hashes of the user's modules that the config names, and of those that they import."""
    found: dict[str, str] = {}
    for target in targets(config):
        found |= user_code.fingerprints(target, Path(config["source"]))
    return found


def _sizes(sizes: Config) -> Any:
    if sizes["values"] is None:
        return instantiate(Sizes, sizes, "sizes")
    return sizes["values"]


def _parameter(values: Any) -> Any:
    return Between(*values["between"]) if isinstance(values, Mapping) else values


def _truth(truth: Any, key: str, builder: Builder) -> Any:
    if not isinstance(truth, Mapping):
        return truth
    if "_target_" not in truth:
        return {name: _truth(each, f"{key}.{name}", builder) for name, each in truth.items()}
    require(len(truth) == 1, key, "takes a _target_ alone: a function of x, or a value that your module holds.")
    return builder.truth(truth["_target_"], key)


def _as_given(part: str, built: dict[str, Any], config: Config) -> dict[str, Any]:
    if f"{part}s" in config:
        return {f"{part}s": built}
    return {part: built.get(part)}


def _models(config: Config, builder: Builder) -> dict[str, Any]:
    def model(values: Config, holder: Config, key: str, prefix: str) -> Any:
        processes = {name: builder.part(name, holder[name], prefix + name) for name in PROCESSES if name in holder}
        return builder.part("model", values, key, **processes)

    if "models" not in config:
        return {"model": model(config["model"], config, "model", "")}
    return {name: model(each, each, f"models.{name}", f"models.{name}.") for name, each in config["models"].items()}


def _observed(models: Mapping[str, Any]) -> tuple[str, ...] | None:
    """The data that a curve estimator is given, if the models say."""
    kinds = next(iter(models.values())).data
    if not kinds:
        return None
    return ("x",) if "series" in kinds else ("x", "y")


def _estimators(config: Config, builder: Builder) -> dict[str, Any]:
    """Each estimator with its bandwidth. A rule that only reaches estimators without a bandwidth is refused."""
    places = {}
    if "estimator" in config:
        places["estimator"] = (config["estimator"], config["bandwidth"], "estimator", "bandwidth")
    for name, values in config.get("estimators", {}).items():
        places[name] = (values, values["bandwidth"], f"estimators.{name}", f"estimators.{name}.bandwidth")

    built = {}
    for name, (values, bandwidth, key, bandwidth_key) in places.items():
        rule = builder.part("bandwidth", bandwidth, bandwidth_key)
        built[name] = builder.part("estimator", values, key, bandwidth=rule)
    in_use = [places[name][1] for name in built if isinstance(built[name], CurveEstimator)]
    for _, bandwidth, _, key in places.values():
        if bandwidth["name"] == Optimal.option:
            key += ".scale"
        is_default = bandwidth["name"] == Optimal.option and instantiate(Optimal, bandwidth, key) == Optimal()
        require_used(is_default or bandwidth in in_use, key, "has no effect on an estimator that takes the data alone.")
    return built


def _loss(values: Config, models: Mapping[str, Any], builder: Builder) -> Any:
    """The study's loss, or None for the models' default, which an estimator of a number then need not share."""
    loss = builder.part("loss", values, "loss")
    usual = all(getattr(model, "default_loss", None) == values["name"] for model in models.values())
    if values["name"] != CUSTOM and usual and loss == type(loss)():
        return None
    return loss
