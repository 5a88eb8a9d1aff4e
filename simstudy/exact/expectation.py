"""A kernel estimator with each of its window sums replaced by that sum's expectation."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from simstudy.arrays import Array, product_points
from simstudy.estimators.base import KernelEstimator
from simstudy.estimators.local import LocalEstimator, Sums
from simstudy.models.base import CurveModel
from simstudy.models.density import Density
from simstudy.models.fixed_design import FixedDesign
from simstudy.models.regression import Regression
from simstudy.processes.laws import Law
from simstudy.quadrature import graded, panels
from simstudy.windows.scan import Scan
from simstudy.windows.windows import Windows

_MOST_NODES = 10**7
_ORDER = 10  # of the Gauss rule on each panel, on a line
_PRODUCT_ORDER = 5  # the same in several dimensions
_FEWEST_PANELS = 8


class Quadrature(NamedTuple):
    """Quadrature nodes on one axis, and their probabilities over h."""

    nodes: Array
    masses: Array


def _breaks(edges: Array, kinks: Sequence[float], bandwidth: float) -> Array:
    """The ends of panels that respect the cells' edges, and close in on each kink."""
    low, high = edges[[0, -1]]
    near = graded(tuple(kinks), bandwidth / 4)
    parts = [edges, near[(low < near) & (near < high)]]
    if len(edges) <= _FEWEST_PANELS:
        parts.append(np.linspace(low, high, _FEWEST_PANELS + 1))
    return np.unique(np.concatenate(parts))


def _rules(windows: Windows, bandwidth: float, law: Law, kinks: Sequence[float]) -> list[Quadrature] | None:
    """A rule for each axis, whose coordinates are independent with `law`; None if their product is too large."""
    breaks = [_breaks(axis.edges, [*kinks, *(law.kinks or ())], bandwidth) for axis in windows.axes]
    affordable = int((_MOST_NODES / math.prod(map(len, breaks))) ** (1 / len(breaks)))
    order = min(affordable, _ORDER if len(breaks) == 1 else _PRODUCT_ORDER)
    if order < 2:
        return None
    rules = [panels(each, order) for each in breaks]
    return [Quadrature(nodes, weights * law.pdf(nodes) / bandwidth) for nodes, weights in rules]


def _design_sums(windows: Windows, bandwidth: float, rules: list[Quadrature], degree: int) -> Array:
    """E K_h(Z - a) u^j. In several dimensions, where j is 0, it is the product of the axes' own."""
    if len(rules) == 1:
        return Scan(windows, rules[0].nodes, degree=degree).weighted(rules[0].masses, 2 * degree + 1)
    factors = []
    for axis, rule in zip(windows.axes, rules):
        factors.append(_design_sums(Windows(axis.at, bandwidth, windows.kernel), bandwidth, [rule], 0)[:, 0])
    return windows.pick(reduce(np.multiply.outer, factors).reshape(1, -1)).reshape(-1, 1)


def _response_sums(windows: Windows, rules: list[Quadrature], degree: int, model: CurveModel) -> Array:
    """E m(Z) K_h(Z - a) u^j. The truth need not be defined where the design has no mass."""
    nodes = product_points([rule.nodes for rule in rules])
    masses = reduce(np.multiply.outer, [rule.masses for rule in rules]).ravel()
    values = np.where(masses > 0, masses * model.truth(nodes), 0)
    return Scan(windows, nodes, degree=degree).weighted(values, degree + 1)


def _kinks(model: CurveModel) -> list[float]:
    """The truth's own kinks, which may be known even where those of the design's density are not."""
    if isinstance(model, Regression | FixedDesign):
        return list(model.mean.kinks() or ())
    return list(model.kinks(-math.inf, math.inf) or ())


def expected(model: CurveModel, estimator: KernelEstimator, at: Array, bandwidth: float, n: int) -> Array | None:
    """The estimate from E K_h(Z - a) u^j and E m(Z) K_h(Z - a) u^j, pooled over the model's populations.

    A quadrature rule on the windows' cells goes through the same sums as a sample does. The answer is None if
    a design's law is unknown, or if the rule would be too large.
    """
    assert isinstance(estimator, LocalEstimator)
    degree = estimator.local_degree
    kinks = _kinks(model)
    design = np.zeros((len(at), 2 * degree + 1))
    response = np.zeros((len(at), degree + 1))
    for share, law, multiple in model.populations(n):
        windows = Windows(at, multiple * bandwidth, estimator.shape)
        rules = _rules(windows, multiple * bandwidth, law, kinks) if law else None
        if rules is None:
            return None
        design += share * _design_sums(windows, multiple * bandwidth, rules, degree)
        if not isinstance(model, Density):
            response += share * _response_sums(windows, rules, degree, model)
    return estimator.from_sums(Sums(design, response, volume=1.0), bandwidth)
