"""What is known, beyond the ladder, of how slowly a study approaches its rate."""

import math
from collections.abc import Sequence

import numpy as np

from simstudy.arrays import product_points
from simstudy.estimators.base import KernelEstimator
from simstudy.exact import sticky
from simstudy.measures.losses import Loss, OverInterval
from simstudy.processes.sticky import Sticky
from simstudy.study.parts import Parts

_FAR = 10**24


def sticky_lag(parts: Parts, sizes: Sequence[int]) -> float:
    """By how much a sticky design lags on this ladder, in the exponent of a squared error.

    Its long stays reach a window only slowly. The measure is the exact variance of the density estimate
    at the median, whose exponent on the ladder is compared with its limit.
    """
    chain, estimator = getattr(parts.model, "process", None), parts.estimator
    if not isinstance(chain, Sticky) or not isinstance(estimator, KernelEstimator) or not parts.bandwidth.scheduled:
        return 0.0

    def exponent(low: int, high: int) -> float:
        ends = [sticky.variance(chain, float(n), parts.scheduled(n), estimator.shape) for n in (low, high)]
        return math.log(ends[0] / ends[1]) / math.log(high / low) if min(ends) > 0 else math.nan

    low = max(sizes[0], sticky.SMALLEST)
    return max(0.0, exponent(_FAR // 100, _FAR) - exponent(low, max(sizes[-1], 2 * low)))


def far_bias(parts: Parts, top: int) -> dict[str, list[float]] | None:
    """The largest bias at a few fixed points, at the sizes where h is 16 and 32 times smaller than at `top`.

    A ladder shrinks h only a few times over, which can leave the bias far from its limiting order.
    A bias that is lost in rounding is given as 0.
    """
    model, estimator, loss = parts.model, parts.estimator, parts.loss
    if not (parts.splits and parts.bandwidth.scheduled and isinstance(loss, Loss) and loss.power):
        return None
    assert isinstance(estimator, KernelEstimator)
    ladder, last = [top * 4**k for k in range(1, 60)], parts.scheduled(top)
    sizes = [next((n for n in ladder if parts.scheduled(n) <= last / factor), 0) for factor in (16, 32)]
    if not sizes[1]:
        return None
    sizes[1], (low, high) = max(sizes[1], 4 * sizes[0]), loss.region(model)
    line = np.union1d(np.linspace(low, high, 33 if model.dimension == 1 else 4), list(model.kinks(low, high) or ()))
    at = product_points([line] * model.dimension if isinstance(loss, OverInterval) else loss.axes(model, last, 1))
    biases, truth = [], model.truth(at, estimator.target)
    for n in sizes:
        if (centre := model.smoothed(estimator, at, h := parts.scheduled(n), top)) is None:
            return None
        bias = np.abs(centre - truth).max()
        rounding = 1e-11 * np.abs(model.truth(at)).max() / h**estimator.target
        biases.append(float(bias * (bias > rounding)) ** loss.power)
    return {"sizes": [float(n) for n in sizes], "risk": biases} if np.isfinite(biases).all() else None
