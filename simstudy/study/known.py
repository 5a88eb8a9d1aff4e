"""The quantities that a model, a curve estimator and a loss together offer to theorems."""

import math

from simstudy.estimators.base import CurveEstimator
from simstudy.losses.losses import Given, Loss
from simstudy.models.base import CurveModel
from simstudy.models.symbols import KINDS, QUANTITIES, AtLeast, Symbols
from simstudy.theory.theorem import Known

_FALSE_UNLESS_DECLARED = (*KINDS, "sup_loss", "squared_loss", "rho_loss")


def known(model: CurveModel, estimator: CurveEstimator, loss: Given) -> Known:
    """Each part declares its own symbols. Only the smoothness s and the bias's order r need several parts."""
    values: Symbols = dict.fromkeys(_FALSE_UNLESS_DECLARED, False) | dict.fromkeys(QUANTITIES)
    values |= model.symbols() | estimator.symbols() | loss.symbols()

    low, high = loss.region(model) if isinstance(loss, Loss) else model.region
    smoothness = model.smoothness
    if smoothness is None and (kinks := model.kinks(low, high)) is not None:
        smoothness = min(kinks.values(), default=math.inf)

    order = values.pop("order")
    at_boundary = model.bounded and (low <= model.region[0] or high >= model.region[1])
    if order is not None and at_boundary:
        order = estimator.boundary_order
    if order is not None:
        order = min(order, smoothness or math.inf)

    values |= {"d": model.dimension, "s": smoothness, "r": order}
    return Known(values, [name for name, value in values.items() if isinstance(value, AtLeast)])
