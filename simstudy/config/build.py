"""From a resolved config to a study whose parts are all checked."""

import inspect
import pkgutil
import typing
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

from simstudy.config import groups, user_code
from simstudy.config.coerce import coerce, parameter
from simstudy.config.groups import GROUPS
from simstudy.config.resolve import Config, custom_parts
from simstudy.errors import InputError, ParameterError, require, require_option, shorten
from simstudy.estimators.bandwidth import Bandwidth, CustomBandwidth, takes_y
from simstudy.estimators.base import Estimator
from simstudy.estimators.custom import CustomEstimator, builds, fits
from simstudy.measures.losses import CustomLoss, Loss
from simstudy.models.base import Model
from simstudy.models.custom import CustomModel
from simstudy.processes.base import Process
from simstudy.processes.custom import CustomProcess
from simstudy.study.base import ErrorStudy, Study
from simstudy.study.estimation import EstimationStudy
from simstudy.study.settings import Settings, Sizes
from simstudy.theory.theorem import Theorem

# For each group: the class that wraps a user's function, the base class of its parts, and the function's arguments.
_CUSTOM: dict[str, tuple[type, type, list[str]]] = {
    "model": (CustomModel, Model, ["n", "rng"]),
    "process": (CustomProcess, Process, ["n", "rng"]),
    "estimator": (CustomEstimator, Estimator, ["x", "y", "at", "bandwidth"]),
    "bandwidth": (CustomBandwidth, Bandwidth, ["x", "y"]),
    "loss": (CustomLoss, Loss, ["estimate", "truth"]),
}
_hints = cache(typing.get_type_hints)


@contextmanager
def _within(part: str) -> Iterator[None]:
    """Name a bad parameter by its full key."""
    try:
        yield
    except ParameterError as error:
        raise ParameterError(
            f"{part}.{error.key}" if part and "." not in error.key.replace("params.", "") else error.key, error.problem
        ) from None


def _typed(kind: type, values: dict[str, Any], part: str) -> dict[str, Any]:
    with _within(part):
        fields = [key for key in values if key in _hints(kind) and key not in ("name", "sizes")]
        return {key: coerce(values[key], _hints(kind)[key], key) for key in fields}


def _instantiate(kind: type, values: dict[str, Any], part: str, **ready: Any) -> Any:
    typed = _typed(kind, values, part)
    with _within(part):
        return kind(**typed, **ready)


def _class_of(part: str, name: str) -> type:
    group = GROUPS[part]
    require_option(part, name, groups.options(group))
    if group == "theory":
        return Theorem
    return _CUSTOM[group][0] if name == "custom" else pkgutil.resolve_name(groups.option(group, name)["_target_"])


def normalised(config: Config) -> Config:
    """The config with each value in its field's type, as it is stored and compared. No user code runs."""
    parts = {
        part: values | _typed(_class_of(part, values["name"]), values, part)
        for part, values in config.items()
        if part in GROUPS
    }
    return config | _typed(Settings, config, "") | parts | {"sizes": _typed(Sizes, config["sizes"], "sizes")}


def _part(config: Config, part: str, **ready: Any) -> Any:
    values = config[part]
    if values["name"] != "custom":
        return _instantiate(_class_of(part, values["name"]), values, part, **ready)
    (wrapper, base, arguments), key, target = _CUSTOM[GROUPS[part]], f"{part}._target_", values["_target_"]
    require(target is not None, key, "must name your function, as in mine.my_function.")
    if isinstance(target, str):
        target = user_code.load(target, Path(config["source"]), key)
    params = {name: parameter(value) for name, value in values["params"].items()}
    learner = wrapper is CustomEstimator and fits(target)
    if (learner and not inspect.isclass(target)) or isinstance(target, base):
        require(not params, f"{part}.params", "cannot be given with an object that is already built.")
        return _instantiate(wrapper, values, part, function=target) if learner else target
    require(callable(target), key, f"must be a function, not {shorten(repr(target))}.")
    if inspect.isclass(target) and issubclass(target, base):
        user_code.require_signature(target, [], params, key)
        with _within(f"{part}.params"):
            return target(**params)
    if wrapper is CustomEstimator:
        arguments = [] if learner else ["n", "bandwidth"] if builds(target) else arguments
    if config["model"]["name"] == "density" and not (wrapper is CustomBandwidth and takes_y(partial(target, **params))):
        arguments = [name for name in arguments if name != "y"]
    user_code.require_signature(target, arguments, params, key)
    return _instantiate(wrapper, values, part, function=partial(target, **params))


def theorems(values: dict[str, Any]) -> list[Theorem]:
    """The stated theorem, or the candidates of `theory=auto`."""
    if values["name"] != "auto":
        require(values["bound"] is not None, "theory.bound", "must be given, as in theory.bound='h^2 + 1/sqrt(n*h)'.")
        shipped = groups.option("theory", values["name"])["params"]
        added = {key: value for key, value in values["params"].items() if key not in shipped}
        return [_instantiate(Theorem, values | {"params": _ahead(added, values["params"])}, "theory")]
    candidates = []
    for name in coerce(values["candidates"], tuple[str, ...], "theory.candidates"):
        require_option("theory.candidates", name, set(groups.options("theory")) - {"auto", "custom"})
        shipped = groups.option("theory", name)
        candidates.append(
            _instantiate(Theorem, shipped | {"params": _ahead(values["params"], shipped["params"])}, "theory")
        )
    return candidates


def _ahead(given: dict[str, Any], shipped: dict[str, Any]) -> dict[str, Any]:
    """The user's parameters come first, as the theorem's own are formulas in them."""
    return given | {name: value for name, value in shipped.items() if name not in given}


def settings(config: Config) -> Settings:
    return _instantiate(Settings, config, "", sizes=_instantiate(Sizes, config["sizes"], "sizes"))


def build(config: Config, code: dict[str, str] | None = None) -> Study:
    """`code` holds the fingerprints that the user's modules had when the run began."""
    study, now = _assemble(config), fingerprints(config) if code else {}
    for name, digest in (code or {}).items():
        problem = f"has changed since this run began, and a run never mixes versions of {describe_own(config)}."
        require(now.get(name) == digest, name, f"{problem} Restore it, or start a new run.")
    measures = study.settings.expect in (None, "holds")  # `holds` is the default, so it asks for nothing
    require(study.claim or measures, "expect", "needs a claim, and no shipped theorem applies. Set theory.bound.")
    return study


def _assemble(config: Config) -> Study:
    chosen, claims = settings(config), theorems(config["theory"])
    processes = {part: _part(config, part) for part in config if GROUPS.get(part) == "process"}
    model, loss = _part(config, "model", **processes), _part(config, "loss")
    if isinstance(model, CustomModel):
        return ErrorStudy(chosen, model, loss, claims)
    if "estimator" not in config:
        raise InputError("model._target_ must be a function of (n, rng) that returns the loss.")
    reference = _part(config, "reference") if "reference" in config else None
    study = EstimationStudy(
        chosen, model, _part(config, "estimator"), reference, _part(config, "bandwidth"), loss, claims
    )
    study.runs_user_code = bool(custom_parts(config))
    return study


def fingerprints(config: Config) -> dict[str, str]:
    """Hashes of the user's modules that the config names."""
    found: dict[str, str] = {}
    for part in custom_parts(config):
        if isinstance(target := config[part]["_target_"], str):
            found |= user_code.fingerprints(target, Path(config["source"]))
    return found


def describe_own(config: Config) -> str:
    return " or ".join(f"your {part}" for part in custom_parts(config))
