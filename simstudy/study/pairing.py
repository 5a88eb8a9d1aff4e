"""From a study's models and estimators, as they were given, to its pairs."""

from collections.abc import Mapping
from typing import Any

from simstudy import forms, limits
from simstudy.errors import InputError, ParameterError, quote, require, require_used, shorten
from simstudy.estimators.base import CurveEstimator, Estimator, PlainEstimator
from simstudy.estimators.custom import adopt
from simstudy.losses.losses import MISE, MSE, CustomLoss, Given, Sup
from simstudy.models.base import CurveModel, Model
from simstudy.models.custom import CustomCurve, CustomModel, pilot_sample
from simstudy.parallel.global_state import seeded_once
from simstudy.rates.record import Names
from simstudy.study.pair import Pair
from simstudy.study.settings import Settings

NO_ESTIMATOR = ""  # its name, where the model's function returns the loss
_LOSSES = {loss.option: loss for loss in (Sup, MISE, MSE)}


def name_of(part: Any) -> str:
    """A part's name where none is given: its option, or else that of its function or its class."""
    if getattr(part, "option", "custom") != "custom":
        return str(part.option)
    function = forms.unwrapped(part).function
    return str(getattr(function, "__name__", type(part).__name__)).strip("<>")


def pairs_of(study: Settings) -> tuple[Pair, ...]:
    """Every model with every estimator."""
    models = {name: _model(part) for name, part in _named(study.model, study.models, "model").items()}
    require(models, "model", "is missing: give a shipped model, or a function of (n, rng).")
    estimators = _named(study.estimator, study.estimators, "estimator")
    require(len(models) * len(estimators) <= limits.SWEEP_CELLS, "estimators", "and models give too many pairs.")
    truths = _truths(study.truth, models)

    pairs: list[Pair] = []
    for name, model in models.items():
        pairs += _pairs_of_model(study, name, model, estimators, truths[name])
    has_curves = any(pair.of_curves for pair in pairs)
    require_used(study.reference is None or has_curves, "reference", "needs a curve estimator to compare it with.")
    return tuple(pairs)


def _pairs_of_model(study: Settings, name: str, model: Model, given: Mapping[str, Any], truth: Any) -> list[Pair]:
    loss = _loss(study.loss)
    if not given:
        require(not isinstance(model, CurveModel), "estimator", f"is missing, and model={model.option} needs one.")
        return [Pair(study, Names(name, NO_ESTIMATOR), model, None, loss or Given(), truth)]

    estimators = {label: adopt(part) for label, part in given.items()}
    of_curves = [isinstance(estimator, CurveEstimator) for estimator in estimators.values()]
    curve_model = model
    if any(of_curves) and not isinstance(model, CurveModel) and not model.data:
        curve_model = _with_curve(study, model, truth)
        truth = None
    require_used(truth is None or not all(of_curves), "truth", f"is already stated by model={model.option}.")

    pairs: list[Pair] = []
    for label, estimator in estimators.items():
        names = Names(name, label)
        if isinstance(estimator, CurveEstimator):
            pairs.append(_curve_pair(study, names, curve_model, estimator, loss))
        elif isinstance(estimator, PlainEstimator):
            if not _takes_data_of(estimator, model):
                raise _unsuited(study, names, model, estimator)
            pairs.append(Pair(study, names, model, estimator, loss or Given(), truth))
        else:
            problem = "must derive from ss.PlainEstimator or ss.CurveEstimator."
            raise ParameterError(f"The estimator {quote(label)}", problem)
    return pairs


def _with_curve(study: Settings, model: Model, truth: Any) -> CustomCurve:
    """A user's model as one of a curve. One draw shows where its x lie."""
    is_plain = forms.unwrapped(model).form == forms.Form()
    require(is_plain, "model", "cannot be batched or a trajectory beside an estimator of a curve.")
    with seeded_once(0, 0):
        return CustomCurve.of(model, truth, pilot_sample(model, study.given_ladder.points[0]))


def _curve_pair(study: Settings, names: Names, model: Model, estimator: CurveEstimator, loss: Given | None) -> Pair:
    from simstudy.study.curve_pair import CurvePair  # it brings in the compiled loops

    if not (isinstance(model, CurveModel) and _takes_data_of(estimator, model)):
        raise _unsuited(study, names, model, estimator)
    is_batched = forms.unwrapped(estimator).form.batched
    require(not is_batched, "A batched estimator", "takes the data as its one argument.")
    return CurvePair(study, names, model, estimator, loss or _LOSSES[model.default_loss]())


def _takes_data_of(estimator: Estimator, model: Model) -> bool:
    """Whether it takes one of the kinds of data that the model offers, as far as both say."""
    if not (estimator.takes and model.data):
        return True
    return not set(estimator.takes).isdisjoint(model.data)


def _unsuited(study: Settings, names: Names, model: Model, estimator: Estimator) -> InputError:
    which = f"The estimator {quote(names.estimator)}" if study.estimators else "This estimator"
    takes = " or ".join(estimator.takes) or "a curve's data"
    return InputError(f"{which} does not suit model={names.model}: it takes {takes}, not {model.data[0]}.")


def _named(one: Any, several: Mapping[str, Any] | None, key: str) -> dict[str, Any]:
    """The models or the estimators by name, from the field for one or from that for several."""
    if several is None:
        return {} if one is None else {name_of(one): one}
    require(one is None, key, f"and {key}s exclude each other.")
    require(isinstance(several, Mapping) and several, f"{key}s", f"must map a name to each {key}.")
    for name in several:
        require(isinstance(name, str) and name.strip(), f"{key}s", f"needs names that are text, not {quote(name)}.")
    return dict(several)


def _is_function(part: Any) -> bool:
    return callable(part) and not isinstance(part, type)


def _model(part: Any) -> Model:
    if isinstance(part, Model):
        return part
    require(_is_function(part), "model", f"must be a model or a function of (n, rng), not {shorten(repr(part))}.")
    return CustomModel(function=part)


def _loss(part: Any) -> Given | None:
    if part is None or isinstance(part, Given):
        return part
    require(_is_function(part), "loss", f"must be a loss, such as ss.MISE(), or a function, not {shorten(repr(part))}.")
    return CustomLoss(function=part)


def _truths(truth: Any, models: Mapping[str, Model]) -> dict[str, Any]:
    """Each model's truth, by its name."""
    if not isinstance(truth, Mapping):
        return dict.fromkeys(models, truth)
    for name in truth:
        require(name in models, "truth", f"names {quote(name)}, which is not one of the models: {', '.join(models)}.")
    for name, model in models.items():
        problem = f"has no entry for {quote(name)}. Give None if its function returns an ss.Sample."
        require(name in truth or not isinstance(model, CustomModel), "truth", problem)
    return {name: truth.get(name) for name in models}
