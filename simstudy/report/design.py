"""The design of a study as a paragraph for a paper. It reads the stored config, and so runs no code of the user's."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from simstudy.formula.calculus import evaluate
from simstudy.formula.tree import exact, names_in, parse
from simstudy.rates.fit import Fit
from simstudy.report import journal, prose, rows
from simstudy.report.formulas import typeset
from simstudy.report.prose import Prose
from simstudy.report.wording import phrase
from simstudy.result import Result

Config = Mapping[str, Any]
Values = Sequence[int | float]

_PROCESSES = ("process", "noise", "common_process", "common_noise")
_DESIGNS = {"fixed_design": "fixed", "custom": "custom"}  # each has its own default region; all others are random
_MOST_LISTED = 7  # sizes; a longer ladder is given by its ends
_EVEN = 1.02  # steps whose factors agree this closely make a geometric progression, rounding apart
_SIMPLE = 20  # a fraction with a smaller denominator is written as one
_NOT_DESIGN = ("label", "claim", "theory", "expect", "tolerance", "jobs", "backend", "scheduler", "timeout")


@dataclass(frozen=True)
class Extent:
    """What was simulated, which a budget or an interruption can set apart from the config.

    Attributes:
        axes: The values of each free index, from coarse to fine.
        replications: The counts that occur.
    """

    axes: Mapping[str, Values]
    replications: Sequence[int]


def extent(result: Result) -> Extent:
    """What a result simulated, read from its fits; or in a run that has none, from its tables."""
    if measured := [fit for fit in result.fits if fit.risk]:
        axes = {
            axis.name: sorted({value for fit in measured for value in rows.points(fit)[axis.name]}, key=axis.size)
            for axis in measured[0].axes
        }
        return Extent(axes, [count for fit in measured for count in fit.replications])
    if (measures := result.measures) is None:
        return Extent({}, [])
    indices = journal.indices_of(measures)
    free = journal.varying(measures, indices) or indices[:1]
    keys = ["model", "estimator", *indices, *journal.parameters_of(measures)]
    counts = result.losses.groupby(keys, observed=True).size().tolist()
    return Extent({name: measures[name].unique().tolist() for name in free}, counts)


def paragraph(config: Config, extent: Extent, fits: Sequence[Fit] = ()) -> Prose:
    """The models, the truth, the estimators, the loss, the sizes, the replications and the seed."""
    models = config.get("models") or {"": _with_parts(config, "model", _PROCESSES)}
    estimators = config.get("estimators") or {}
    if config.get("estimator"):
        estimators = {"": _with_parts(config, "estimator", ["bandwidth"])}
    context = {"design": _design(models), "indexed_by_N": "N" in extent.axes}

    def model_words(name: str) -> Prose:
        return _model(models[name], context)

    def estimator_words(name: str) -> Prose:
        own = [fit for fit in fits if not name or fit.estimator == name]
        estimator = estimators[name]
        if estimator.get("name") == "custom" and not any(fit.bandwidth for fit in own):
            estimator = {**estimator, "bandwidth": None}  # a function of the data alone has no use for the stored rule
        return _estimator(estimator, context | _schedule(own))

    return prose.joined(
        [
            *_introduced("model", {name: model_words(name) for name in models}),
            *_truths(config.get("truth")),
            *_introduced("estimator", {name: estimator_words(name) for name in estimators}),
            _loss(config, context | {"stored_name": _loss_name(fits)}),
            _ladder(config, extent),
            *_parameters(config.get("over") or {}),
            *_sampling(config, fits),
        ]
    )


def common(configs: Sequence[Config]) -> Config | None:
    """One config for all cells of a sweep, with a list for each number that varies. None if more than numbers do."""
    designs = [{key: value for key, value in config.items() if key not in _NOT_DESIGN} for config in configs]
    if not all(designs) or any(each.get("sizes") != designs[0].get("sizes") for each in designs):
        return None
    try:
        return dict(_merged(designs))
    except ValueError:
        return None


def _merged(values: list[Any]) -> Any:
    first = values[0]
    if all(value == first for value in values):
        return first
    if all(isinstance(value, dict) and value.keys() == first.keys() for value in values):
        return {key: _merged([value[key] for value in values]) for key in first}
    if all(type(value) in (int, float) for value in values):
        return prose.Alternatives(dict.fromkeys(values))
    raise ValueError("They differ in more than numbers.")


def _with_parts(config: Config, key: str, parts: Sequence[str]) -> Config:
    """A single model or estimator has its parts beside it, and one of several has them within."""
    return {part: config.get(part) for part in parts} | dict(config.get(key) or {})


def _design(models: Mapping[str, Config]) -> str:
    kinds = {_DESIGNS.get(model.get("name", "custom"), "random") for model in models.values()}
    return kinds.pop() if len(kinds) == 1 else "mixed"


def _sentence(name: str, **values: Any) -> Prose:
    return phrase("study", name, values)


def _introduced(kind: str, entries: Mapping[str, Prose]) -> Iterator[Prose]:
    """The sentences on the models or the estimators. A user's own function has no words, and is at most named."""

    def names(chosen: Iterable[str]) -> Prose:
        return prose.listed([prose.words(f"“{name}”") for name in chosen])

    described = [words for words in dict.fromkeys(entries.values()) if words]
    if len(entries) == 1:
        yield from (phrase("study", kind, {kind: words}) for words in described)
    elif entries:
        yield _sentence(f"{kind}s", count=len(entries), names=None if all(entries.values()) else names(entries))
        for words in described:
            alike = [name for name in entries if entries[name] == words]
            yield _sentence(f"one_{kind}" if len(alike) == 1 else "alike", names=names(alike), words=words)


def _option(group: str, part: Config | None, context: Config) -> Prose:
    """The words for a part. `context` holds what its own keys do not say."""
    if not part:
        return Prose()
    params = [prose.words(f"{name} = {value}") for name, value in (part.get("params") or {}).items()]
    return phrase(group, part.get("name", "custom"), {**part, "params": prose.joined(params, ", "), **context})


def _model(model: Config, context: Config) -> Prose:
    processes = {key: _process(model.get(key)) for key in _PROCESSES}
    name = (model.get("process") or {}).get("name")
    return _option("model", model, {**context, **processes, "process.name": name})


def _process(process: Config | None) -> Prose:
    if not process:
        return Prose()
    innovation = phrase("innovation", process.get("innovation", "normal"), process)
    return _option("process", process, {"innovation": innovation})


def _estimator(estimator: Config | None, context: Config) -> Prose:
    if not estimator:
        return Prose()
    rule = estimator.get("bandwidth") or {}
    bandwidth = _option(
        "bandwidth",
        rule,
        {**context, "factor": _factor(rule.get("scale")), "power": _as_fraction(rule.get("exponent"))},
    )
    kernel = phrase("kernel", estimator.get("kernel", ""), {})
    return _option("estimator", estimator, {"kernel": kernel, "bandwidth": bandwidth})


def _as_fraction(value: Any) -> Any:
    """1/5 for 0.2, as an exponent is written."""
    if isinstance(value, float) and Fraction(exact(value)).denominator < _SIMPLE:
        return str(exact(value))
    return value


def _schedule(fits: Sequence[Fit]) -> dict[str, Any]:
    """The order and the constant of the bandwidths that these fits used, if their claims share an order."""
    used = [(fit, fit.bandwidth) for fit in fits if fit.bandwidth and fit.bandwidth.values and not fit.grid]
    used = [(fit, bandwidths) for fit, bandwidths in used if np.isfinite(bandwidths.values[0])]
    orders = {fit.theory and fit.theory.bandwidth for fit, _ in used}
    if len(orders) != 1 or not (order := orders.pop()):
        return {}
    names = names_in(order, "bandwidth")
    tree = parse(order, "bandwidth", names)
    constants = []
    for fit, bandwidths in used:
        constant = bandwidths.values[0] / evaluate(tree, dict.fromkeys(names, float(fit.sizes[0])))
        constants.append(float(f"{constant:.3g}"))
    if len(set(constants)) > 1:
        return {"order": order, "constants": prose.Alternatives(constants)}
    return {"order": order, "constant": _factor(constants[0])}


def _factor(constant: Any) -> Any:
    return "" if constant == 1 else constant


def _truths(truth: Any) -> Iterator[Prose]:
    """A sentence on each truth that is a number, a short vector or a formula."""
    by_model = truth if isinstance(truth, dict) and "_target_" not in truth else {"": truth}
    for model, value in by_model.items():
        values = np.ravel(np.array(value, object)).tolist()
        if value is not None and 0 < len(values) <= _MOST_LISTED and all(map(typeset, values)):
            yield _sentence("truth", truth=value, model=model or None, is_vector=isinstance(value, list))


def _loss_name(fits: Sequence[Fit]) -> str | None:
    """The name that the fits share, unless the loss is whatever a user's function returned."""
    names = {fit.loss for fit in fits if fit.risk and np.isfinite(fit.risk).any()} - {"error"}
    return names.pop() if len(names) == 1 else None


def _loss(config: Config, context: Config) -> Prose:
    loss = config.get("loss") or {"name": "given"}
    reference = config.get("reference")
    if reference:
        reference = _estimator({"bandwidth": config.get("bandwidth")} | reference, context)
    words = _option("loss", loss, context)
    return _sentence("loss", loss=words, reference=reference, part=loss.get("part"), quantile=loss.get("quantile"))


def _ladder(config: Config, extent: Extent) -> Prose:
    axes = [_axis(name, values) for name, values in extent.axes.items()]
    sizes = _sentence("grid", axes=prose.joined(axes, " by ")) if len(axes) > 1 else prose.joined(axes)
    if not sizes:
        return Prose()
    given = config.get("sizes")
    derived = []
    if isinstance(given, dict) and extent.axes.keys() <= given.keys():
        others = {name: value for name, value in given.items() if name not in extent.axes}
        derived = [_sentence("derived", index=name, formula=value) for name, value in others.items()]
    counts: dict[str, int] = {}
    if len(set(extent.replications)) == 1:
        counts = {"replications": extent.replications[0]}
    elif extent.replications:
        counts = {"fewest": min(extent.replications), "most": max(extent.replications)}
    return _sentence("ladder", sizes=sizes, derived=prose.listed(derived), seed=config.get("seed"), **counts)


def _parameters(over: Config) -> Iterator[Prose]:
    """A sentence on the values of each parameter, or on the range in which the worst was searched for."""
    for key, given in over.items():
        name = key.rpartition(".")[2]
        if isinstance(given, dict):
            yield _sentence("searched", parameter=name, range=given["between"])
        else:
            yield _sentence("parameter", values=_axis(name, given))


def _axis(name: str, values: Values) -> Prose:
    if len(values) <= _MOST_LISTED:
        return _sentence("listed", index=name, values=prose.Alternatives(values))
    kind = "spread"
    if min(values) > 0:
        factors = np.array(values[1:], float) / np.array(values[:-1], float)
        kind = "geometric" if factors.max() < _EVEN * factors.min() and np.ptp(np.diff(values)) > 1e-9 else kind
    return _sentence(kind, index=name, count=len(values), first=values[0], last=values[-1])


def _sampling(config: Config, fits: Sequence[Fit]) -> Iterator[Prose]:
    if config.get("nested"):
        yield _sentence("nested")
    methods = {method for fit in fits for method in (fit.sampling or "").split("+") if method}
    if "sums" in methods:
        yield _sentence("sums" if len(methods) == 1 else "some_sums")
