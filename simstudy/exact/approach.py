"""What is known, beyond the ladder, of how a study approaches its rate."""

import math
from collections.abc import Sequence

import numpy as np

from simstudy.analysis.record import FarBias
from simstudy.arrays import Array, diagonal, product_points
from simstudy.estimators.base import Estimator, KernelEstimator
from simstudy.exact import sticky
from simstudy.exact.cell_fit import NARROWEST, CellFit
from simstudy.exact.centres import has_centre
from simstudy.exact.expectation import expected
from simstudy.exact.pairs import Schedule, noise_free_form
from simstudy.exact.risk import sticky_at_median
from simstudy.measures.losses import Given, Loss, OverInterval
from simstudy.models.base import CurveModel, Model
from simstudy.models.fixed_design import FixedDesign

_LIMIT_SIZES = (10**22, 10**24)  # between which a variance has its limiting exponent
_SHRINKAGE = (16, 32)  # of the bandwidth: enough for the bias's leading term to show, and not to drown in rounding
_QUADRUPLINGS = 60  # of n, within which the bandwidth is waited for
_PROBES = 33  # points on a line at which the bias is followed
_PROBES_PER_AXIS = 4  # the same in several dimensions
_QUADRATURE_ERROR = 1e-11  # of an expected sum, relative to the truth
_ROUNDING = 1e-10  # an error that never exceeds this share of the truth is only rounding


def lag(model: Model, estimator: Estimator, loss: Given, schedule: Schedule, sizes: Sequence[int]) -> float:
    """By how much the risk's exponent on this ladder is known to fall short of its limit.

    That is known for one study: the density estimate at the median of a sticky chain, whose long stays reach
    a window only slowly. The exponent of its exact variance on the ladder is compared with the limit.
    """
    chain = sticky_at_median(model, estimator, loss)
    if chain is None:
        return 0.0
    assert isinstance(estimator, KernelEstimator) and isinstance(loss, Loss)
    if loss.part == "bias":
        return 0.0

    def exponent(low: int, high: int) -> float:
        first, last = (sticky.variance(chain, float(n), schedule(n), estimator.shape) for n in (low, high))
        if min(first, last) <= 0:
            return math.nan
        return math.log(first / last) / math.log(high / low)

    low = max(sizes[0], sticky.SMALLEST)
    return max(0.0, exponent(*_LIMIT_SIZES) - exponent(low, max(sizes[-1], 2 * low)))


def far_bias(model: Model, estimator: Estimator, loss: Given, schedule: Schedule, top: int) -> FarBias | None:
    """The largest bias at a few fixed points, at two sizes far beyond `top`; None where it is not known.

    A ladder shrinks h only a few times over, which can leave the bias far from its limiting order. The two
    sizes give that order, which can excuse a slow ladder or refute a claim.
    """
    if not has_centre(model, estimator) or not isinstance(loss, Loss) or not loss.power:
        return None
    assert isinstance(model, CurveModel) and isinstance(estimator, KernelEstimator)
    sizes = _far_sizes(schedule, top)
    biases = [largest_bias(model, estimator, loss, schedule(n), n, top) for n in sizes]
    if not np.isfinite(biases).all():
        return None
    return FarBias([float(n) for n in sizes], [bias**loss.power for bias in biases])


def _far_sizes(schedule: Schedule, top: int) -> list[int]:
    """The first sizes at which h has shrunk enough. If it shrinks too slowly, or not at all, the last that are tried."""
    last_bandwidth = schedule(top)
    sizes = []
    n = top
    for shrinkage in _SHRINKAGE:
        for _ in range(_QUADRUPLINGS):
            n *= 4
            if schedule(n) <= last_bandwidth / shrinkage:
                break
        sizes.append(n)
    return sizes


def largest_bias(
    model: CurveModel, estimator: KernelEstimator, loss: Loss, bandwidth: float, n: int, populations_at: int
) -> float:
    """The largest bias at a few points of the loss's region: 0 if it is lost in rounding, NaN if it is not known.

    A panel keeps the mix of individuals that it has at the length `populations_at`.
    """
    if not NARROWEST <= bandwidth < 1 / NARROWEST:
        return math.nan
    at = _probes(model, loss, bandwidth)
    linear = noise_free_form(model, estimator)
    if isinstance(model, FixedDesign) and linear:
        fit = CellFit(model, linear, at, bandwidth, n)
        return float(np.abs(fit.bias).max())
    centre = expected(model, estimator, at, bandwidth, populations_at)
    if centre is None:
        return math.nan
    bias = float(np.abs(centre - model.truth(at, estimator.target)).max())
    lost = _QUADRATURE_ERROR * np.abs(model.truth(at)).max() / bandwidth**estimator.target
    return 0.0 if bias <= lost else bias


def _probes(model: CurveModel, loss: Loss, bandwidth: float) -> Array:
    if not isinstance(loss, OverInterval):
        return product_points(loss.axes(model, bandwidth, 1))
    low, high = loss.region(model)
    count = _PROBES if model.dimension == 1 else _PROBES_PER_AXIS
    line = np.union1d(np.linspace(low, high, count), list(model.kinks(low, high) or ()))
    return product_points([line] * model.dimension)


def truth_scale(model: CurveModel, derivative: int = 0) -> float:
    """The size of the true curve, or of a derivative, to which rounding errors are relative."""
    values = np.abs(model.truth(diagonal(np.linspace(*model.region, 9), model.dimension), derivative))
    return float(values[np.isfinite(values)].max(initial=0))


def rounding(model: Model, estimator: Estimator, loss: Given) -> float:
    """The loss that a part of the error must exceed, at some size, to be more than rounding."""
    if not has_centre(model, estimator) or not isinstance(loss, Loss):
        return 0.0
    assert isinstance(model, CurveModel)
    return float((_ROUNDING * truth_scale(model)) ** (loss.power or 1))
