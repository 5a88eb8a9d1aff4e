"""The quantities that a study offers to theorems, under the names that their formulas use."""

import math

from simstudy.estimators.base import KernelEstimator
from simstudy.estimators.lpr import FLPR, GLPR, LPR
from simstudy.measures.losses import Loss, Rho, Sup
from simstudy.study.parts import Parts
from simstudy.theory.theorem import Known

_MODELS = ("fixed_design", "density", "regression", "volatility", "panel")
_OF_MODELS = ("v", "u", "q", "q_F", "q_FG", "moments", "strong", "linear", "ar1", "independent", "positive_density")


def known(parts: Parts) -> Known:
    """docs/reference.md lists them."""
    model, estimator, loss = parts.model, parts.estimator, parts.loss
    low, high = loss.region(model) if isinstance(loss, Loss) else model.region
    kinks = model.kinks(low, high)
    smoothness = model.smoothness or (None if kinks is None else min(kinks.values(), default=math.inf))
    kernel = estimator.shape if isinstance(estimator, KernelEstimator) else None
    order = estimator.order
    if model.kind == "fixed_design" and kernel and not isinstance(estimator, LPR) and (low <= 0 or high >= 1):
        order = 1  # a local constant, at the boundary
    facts = model.facts()
    values = dict.fromkeys(_OF_MODELS) | {name.rstrip("+"): value for name, value in facts.items()}
    values |= {kind: model.kind == kind for kind in _MODELS} | {
        "d": model.dimension,
        "p": estimator.local_degree if isinstance(estimator, KernelEstimator) else None,
        "j": estimator.target,
        "s": smoothness,
        "r": min(order, smoothness or math.inf) if kernel else None,
        "kernel_order": kernel and kernel.order,
        "kernel_compact": kernel and not kernel.gaussian,
        "kernel_continuous": kernel and kernel.continuous,
        "whitened": isinstance(estimator, GLPR | FLPR),
        "sup_loss": isinstance(loss, Sup),
        "squared_loss": isinstance(loss, Loss) and loss.power == 2,
        "rho_loss": isinstance(loss, Rho),
    }
    return Known(values, [name[:-1] for name in facts if name.endswith("+")])
