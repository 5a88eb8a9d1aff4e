"""Random designs: their marginal laws, and the window sums that an estimator has on average."""

import math
from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from simstudy.arrays import Array, product_points
from simstudy.errors import require
from simstudy.estimators.base import KernelEstimator
from simstudy.processes.laws import Law, from_formula
from simstudy.quadrature import graded, panels
from simstudy.windows.scan import Scan
from simstudy.windows.solve import derivative_rows, hankel
from simstudy.windows.windows import Windows

_MOST_NODES = 10**7


def chosen_law(formula: str | None, key: str, support: Sequence[float]) -> Law | None:
    require(len(support) == 2 and -math.inf < support[0] < support[1] < math.inf, "support", "must be [low, high].")
    return None if formula is None else from_formula(formula, key, *support)


def reshaped(values: Array, source: Law | None, target: Law | None) -> Array:
    """Give values the `target` law by an increasing map, which leaves mixing coefficients as they are."""
    if source is None or target is None or target.quantile is None:
        return values
    flat, out = values.ravel(), np.empty(values.size)
    for start in range(0, values.size, 2**14):
        out[start : start + 2**14] = target.quantile(source.cdf(flat[start : start + 2**14]))
    return out.reshape(values.shape)


def expected_sums(
    estimator: KernelEstimator, at: Array, bandwidth: float, law: Law, truth: Callable | None, kinks: Sequence[float]
) -> tuple[Array, Array] | None:
    """E K_h(Z - a) u^j and E truth(Z) K_h(Z - a) u^j, for coordinates that are independent with `law`.

    A quadrature rule on the windows' cells goes through the same sums as a sample does.
    None if that rule would be too large.
    """
    windows, degree = Windows(at, bandwidth, estimator.shape), estimator.local_degree
    breaks = []
    for axis in windows.axes:
        low, high = axis.edges[[0, -1]]
        coarse = np.linspace(low, high, 9) if len(axis.edges) < 9 else axis.edges
        near = graded((*kinks, *(law.kinks or ())), bandwidth / 4)
        breaks.append(np.unique(np.concatenate([axis.edges, coarse, near[(low < near) & (near < high)]])))
    order = min(10, int((_MOST_NODES / math.prod(len(each) for each in breaks)) ** (1 / len(breaks))))
    if order < 2:
        return None
    rules = [panels(each, order if len(breaks) == 1 else min(order, 5)) for each in breaks]
    nodes = product_points([points for points, _ in rules])
    mass = reduce(np.multiply.outer, [weights * law.pdf(points) / bandwidth for points, weights in rules]).ravel()
    scan = Scan(windows, nodes, degree=degree)
    design = scan.weighted(mass, 2 * degree + 1)
    return design, scan.weighted(np.where(mass > 0, mass * truth(nodes), 0), degree + 1) if truth else design


def local_fit(design: Array, response: Array, derivative: int, bandwidth: float) -> Array:
    return (derivative_rows(hankel(design, response.shape[1]), derivative, bandwidth) * response).sum(axis=1)
