"""The estimate without noise, which splits an error into its bias part and its stochastic part."""

from simstudy.arrays import Array
from simstudy.estimators.base import Estimator, KernelEstimator
from simstudy.exact.cell_fit import CellFit
from simstudy.exact.expectation import expected
from simstudy.exact.pairs import is_shipped, noise_free_form
from simstudy.models.base import CurveModel, Model
from simstudy.models.fixed_design import FixedDesign

_SHORT_DESIGN = 2**16  # points, up to which it is quicker to sum them all


def has_centre(model: Model, estimator: Estimator) -> bool:
    """Whether the error has a known bias part. That takes a shipped estimator and a design of known law."""
    if not isinstance(estimator, KernelEstimator) or not is_shipped(estimator):
        return False
    return isinstance(model, CurveModel) and model.law_is_known


def centre(model: Model, estimator: Estimator, at: Array, bandwidth: float, n: int) -> Array | None:
    """The estimate at the points `at`, without noise; None where it is not known.

    On a fixed design it is the estimate from noise-free responses. On a random one, each of the estimator's
    sums is replaced by its expectation.
    """
    if not has_centre(model, estimator):
        return None
    assert isinstance(model, CurveModel) and isinstance(estimator, KernelEstimator)
    linear = noise_free_form(model, estimator)
    if isinstance(model, FixedDesign) and linear and n > _SHORT_DESIGN:
        fit = CellFit(model, linear, at, bandwidth, n)
        if fit.usable:
            return fit.truth + fit.bias
    x = model.design(n)
    if x is None:
        return expected(model, estimator, at, bandwidth, n)
    return (linear or estimator).prepare(at, bandwidth, x)(x, model.truth(x))
