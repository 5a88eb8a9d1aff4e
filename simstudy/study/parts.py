"""The parts of an estimation study, and what follows from their combination."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from simstudy.arrays import Array
from simstudy.estimators.bandwidth import Bandwidth, Context
from simstudy.estimators.base import Estimator, KernelEstimator
from simstudy.estimators.lpr import LPR
from simstudy.formula.order import Order
from simstudy.measures.losses import Given, Loss
from simstudy.models.base import Model
from simstudy.models.fixed_design import FixedDesign

_NOTHING = np.empty(0)


@dataclass(frozen=True)
class Parts:
    model: Model
    estimator: Estimator
    reference: Estimator | None  # if given, the loss is the distance from this estimator, on the same data
    bandwidth: Bandwidth
    loss: Given
    seed: int
    best: Order | None = None  # the bandwidth that minimises the bound
    sums: bool = False  # whether cell sums may be drawn in place of paths

    @property
    def linear(self) -> LPR | None:
        """The estimator as a local polynomial, if it is a fixed linear map of the responses."""
        estimator = self.estimator
        if not isinstance(self.model, FixedDesign) or not isinstance(estimator, KernelEstimator):
            return None
        if isinstance(estimator, LPR):
            return None if estimator.whitening is None else estimator
        return LPR(degree=0, kernel=estimator.kernel) if estimator.ratio else None

    @property
    def splits(self) -> bool:
        """Whether the error has a known bias part."""
        shipped = isinstance(self.estimator, KernelEstimator) and isinstance(self.loss, Loss)
        return shipped and not self.reference and self.model.law_is_known

    def context(self, n: int, risks: Callable[[Array, int], Array] = lambda widths, count: widths) -> Context:
        model = self.model
        return Context(
            n, model.observations(n) // n, model.dimension, self.estimator, self.best, model.bandwidths, risks
        )

    def scheduled(self, n: int) -> float:
        return self.bandwidth.value(self.context(n), _NOTHING, None)
