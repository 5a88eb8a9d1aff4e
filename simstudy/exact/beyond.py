"""What is known, beyond the ladder, of how a study approaches its rate."""

import math
from collections.abc import Sequence

import numpy as np

from simstudy.arrays import Array, diagonal
from simstudy.errors import InputError
from simstudy.estimators.base import Estimator, KernelEstimator
from simstudy.exact import sticky
from simstudy.exact.cell_fit import LONGEST_PATH, NARROWEST, CellFit
from simstudy.exact.centres import has_centre
from simstudy.exact.expectation import expected
from simstudy.exact.pairs import Schedule, noise_free_form
from simstudy.exact.risk import sticky_at_median
from simstudy.losses.losses import MISE, Given, Grid, Loss, OverInterval
from simstudy.models.base import CurveModel, Model
from simstudy.models.fixed_design import FixedDesign
from simstudy.rates.record import FarBias

_LIMIT_SIZES = (10**22, 10**24)  # between which a variance has its limiting exponent
_SHRINKAGE = (16, 32)  # of the bandwidth: enough for the bias's leading term to show, and not to drown in rounding
_QUADRUPLINGS = 60  # of n, within which the bandwidth is waited for
_SYMMETRIC = 3e-7  # in a narrower window, the asymmetry that rounding makes can outweigh a bias of even order
_PROBES = 33  # points on a line at which the bias is followed
_PROBES_PER_LAYER = 9
_PROBES_PER_AXIS = 4  # in several dimensions
_QUADRATURE_ERROR = 1e-11  # of an expected sum, relative to the truth
_ROUNDING = 1e-10  # an error that never exceeds this share of the truth is only rounding
_FAR_ROUNDING = 1e-15  # the same beyond all paths, where a bias that is lost in rounding is given as 0


def lag(model: Model, estimator: Estimator, loss: Given, schedule: Schedule, sizes: Sequence[int]) -> float:
    """The known shortfall of the risk's exponent on this ladder from its limit.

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
    """The loss's bias part at two sizes far beyond `top`; None where its order cannot be told.

    A ladder shrinks h only a few times over, which can leave the bias far from its limiting order. The two
    sizes give that order, which can excuse a slow ladder or refute a claim.
    """
    if not has_centre(model, estimator) or not isinstance(loss, Loss) or not loss.power:
        return None
    assert isinstance(model, CurveModel) and isinstance(estimator, KernelEstimator)
    sizes = _far_sizes(schedule, top)
    risk = []
    for n in sizes:
        bandwidth = schedule(n)
        if isinstance(model, FixedDesign) and bandwidth < _SYMMETRIC:
            return None
        grid = probes(model, loss, bandwidth, estimator.shape.reach)
        bias = None if grid is None else probed_bias(model, estimator, grid.points, bandwidth, n, top)
        if grid is None or bias is None:
            return None
        risk.append(float(loss(bias, np.zeros(len(bias)), grid)))
    return FarBias([float(n) for n in sizes], risk)


def _far_sizes(schedule: Schedule, top: int) -> list[int]:
    """The first sizes at which h has shrunk enough. If it is too slow to, the last that are tried."""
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


def probed_bias(
    model: CurveModel, estimator: KernelEstimator, at: Array, bandwidth: float, n: int, populations_at: int
) -> Array | None:
    """The bias at the points `at`, with 0 where it is lost in rounding; None if it is not known.

    A panel keeps the mix of individuals that it has at the length `populations_at`.
    """
    if not NARROWEST <= bandwidth < 1 / NARROWEST:
        return None
    linear = noise_free_form(model, estimator)
    if isinstance(model, FixedDesign) and linear:
        try:
            bias = CellFit(model, linear, at, bandwidth, n).bias
        except InputError:  # the truth is too rough
            return None
    else:
        centre = expected(model, estimator, at, bandwidth, populations_at)
        if centre is None:
            return None
        bias = centre - model.truth(at, estimator.target)
        if np.abs(bias).max() <= _QUADRATURE_ERROR * np.abs(model.truth(at)).max() / bandwidth**estimator.target:
            bias[:] = 0.0
    return bias if np.isfinite(bias).all() else None


def probes(model: CurveModel, loss: Loss, bandwidth: float, reach: float) -> Grid | None:
    """A small grid on which the loss of the bias has its true order, however small h is; or else None.

    They are evenly spread, and close in on each end and kink, where the bias has a layer as wide as a window.
    """
    if not isinstance(loss, OverInterval):
        return loss.grid(model, bandwidth, 1)
    low, high = loss.region(model)
    kinks = model.kinks(low, high)
    if kinks is None:
        return None
    if model.dimension > 1:
        if kinks and isinstance(loss, MISE):  # a product of layers would be too large
            return None
        line = np.union1d(np.linspace(low, high, _PROBES_PER_AXIS), list(kinks))
    else:
        of_design = [point for _, law, _ in model.populations(0) if law for point in law.kinks or ()]
        spacing = (high - low) / (_PROBES - 1)
        layer = reach * bandwidth * np.linspace(0, 1, _PROBES_PER_LAYER)
        approach = spacing * 0.5 ** np.arange(max(math.log2(spacing / layer[-1]), 0))
        offsets = np.concatenate([layer, -layer, approach, -approach])
        near = np.add.outer([low, high, *kinks, *of_design], offsets).ravel()
        line = np.union1d(np.linspace(low, high, _PROBES), near[(low < near) & (near < high)])
    return Grid.over([line] * model.dimension)


def truth_scale(model: CurveModel, derivative: int = 0) -> float:
    """The size of the true curve, or of a derivative, to which rounding errors are relative."""
    values = np.abs(model.truth(diagonal(np.linspace(*model.region, 9), model.dimension), derivative))
    return float(values[np.isfinite(values)].max(initial=0))


def rounding(model: Model, estimator: Estimator, loss: Given, smallest: int) -> float:
    """The loss that a part of the error must exceed, at some size from `smallest` up, to be more than rounding."""
    if not has_centre(model, estimator) or not isinstance(loss, Loss):
        return 0.0
    assert isinstance(model, CurveModel)
    share = _FAR_ROUNDING if smallest > LONGEST_PATH else _ROUNDING
    return float((share * truth_scale(model)) ** (loss.power or 1))
