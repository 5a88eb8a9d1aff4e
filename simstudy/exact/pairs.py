"""Which estimators suit which models, and what an estimator is once its model is known."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from simstudy.arrays import Array
from simstudy.errors import require
from simstudy.estimators.base import CurveEstimator, Estimator, KernelEstimator
from simstudy.estimators.lpr import FLPR, GLPR, LPR
from simstudy.exact.long_memory import Exponentials, exponentials
from simstudy.models.base import CurveModel, Model
from simstudy.models.fixed_design import FixedDesign
from simstudy.processes.arma import Recursion, StateSpace
from simstudy.processes.base import Process

Schedule = Callable[[int], float]  # the bandwidth at each n

_LEAST_LONG_RUN_SD = 1e-3  # in standard deviations; it is 0 where a moving average has a unit root


def is_shipped(*parts: object) -> bool:
    """Whether all are the package's own. A user's subclass may draw or estimate in a way that no formula here knows."""
    return all(type(part).__module__.startswith("simstudy.") for part in parts)


def _lag_one(model: Model) -> float | None:
    """The errors' lag-one autocorrelation, where they have a time order and it is known."""
    return model.noise.lag_one if isinstance(model, FixedDesign) else None


def suited(model: Model, estimator: CurveEstimator, key: str = "estimator") -> CurveEstimator:
    """The estimator with GLPR's rho filled in. A pair that cannot work is refused, under the name `key`."""
    if isinstance(estimator, LPR) and isinstance(model, CurveModel):
        require(model.dimension == 1, key, "is a local polynomial, which needs model.dimension=1.")
    if isinstance(estimator, GLPR) and estimator.rho is None:
        rho = _lag_one(model)
        require(rho is not None, f"{key}.rho", "must be set, as the errors' autocorrelation is not known.")
        return replace(estimator, rho=rho)
    return estimator


def linear_form(model: Model, estimator: Estimator) -> LPR | None:
    """The estimator as a local polynomial, if it is a fixed linear map of the model's responses."""
    if not (isinstance(model, FixedDesign) and isinstance(estimator, KernelEstimator) and is_shipped(model, estimator)):
        return None
    if isinstance(estimator, LPR):
        return None if estimator.whitening is None else estimator
    return LPR(degree=0, kernel=estimator.kernel) if estimator.ratio else None


def noise_free_form(model: Model, estimator: Estimator) -> LPR | None:
    """The linear estimator with the same bias part. FLPR's is that of GLPR with the true rho, which it tends to."""
    if isinstance(estimator, FLPR):
        estimator = GLPR(
            degree=estimator.degree, derivative=estimator.derivative, kernel=estimator.kernel, rho=_lag_one(model)
        )
    return linear_form(model, estimator)


def memory_of(noise: Process, n: int) -> StateSpace | Exponentials | None:
    """The form in which the covariances of n errors are carried from cell to cell; None if there is none.

    ARMA errors have a state, unless their sums cancel so nearly that rounding would swamp them.
    """
    if not isinstance(noise, Recursion):
        return exponentials(noise, n)
    ar, loading, _ = noise.state_space
    long_run_sd = abs(loading.sum() / (1 - ar.sum()))
    if noise.rho1 is None and long_run_sd < _LEAST_LONG_RUN_SD * noise.sd:
        return None
    return noise.state_space


def check_rho(model: Model, estimator: Estimator) -> None:
    """Refuse loss=rho for any pair but FLPR on errors whose autocorrelation is known."""
    require(isinstance(estimator, FLPR), "loss", "= rho needs estimator=flpr.")
    require(_lag_one(model) is not None, "loss", "= rho needs errors of known autocorrelation.")


def rho_error(model: Model, estimator: Estimator, bandwidth: float, n: int) -> Callable[[Array], float]:
    """The function that gives the absolute error of FLPR's rho from the responses. `check_rho` must accept the pair."""
    assert isinstance(estimator, FLPR) and isinstance(model, FixedDesign)
    pilot = estimator.pilot(bandwidth, model.design(n))
    rho = _lag_one(model) or 0.0
    return lambda y: abs(pilot.rho(np.asarray(y)) - rho)
