"""From a sample to its loss, at one size and one bandwidth."""

import math

import numpy as np

from simstudy.arrays import Array
from simstudy.estimators.base import KernelEstimator
from simstudy.estimators.lpr import FLPR, GLPR
from simstudy.exact.cell_sums import CellSums
from simstudy.measures.losses import Loss
from simstudy.models.base import Sample
from simstudy.models.fixed_design import FixedDesign
from simstudy.models.regression import lag_one
from simstudy.processes.arma import gaussian_rho
from simstudy.study.base import Outcome, checked
from simstudy.study.parts import Parts


class Scorer:
    """The loss at one bandwidth. `clean` is a fixed design with its noise-free responses."""

    def __init__(self, parts: Parts, n: int, bandwidth: float, clean: Sample | None, split: bool = True) -> None:
        model, estimator, loss = parts.model, parts.estimator, parts.loss
        assert isinstance(loss, Loss)
        if not 0 < bandwidth < math.inf:
            raise ValueError(f"The bandwidth is {bandwidth:g}; it must be positive and finite.")
        self.loss, self.bandwidth = loss, bandwidth
        self.grid = loss.grid(model, bandwidth, estimator.resolution)
        self.layout = (self.grid.points, model.bandwidths(bandwidth, n), clean and clean.x)
        self.estimate = estimator.prepare(*self.layout)
        self.reference = parts.reference and parts.reference.prepare(*self.layout)
        self.truth = model.truth(self.grid.points, estimator.target)
        self.centre = self._centre(parts, n, clean) if parts.splits and (split or loss.part) else None
        self.bias = math.nan if self.centre is None else loss(self.centre, self.truth, self.grid)

    def _centre(self, parts: Parts, n: int, clean: Sample | None) -> Array | None:
        """The estimate without noise. FLPR's is that of GLPR with the true rho, which it tends to."""
        model, estimator = parts.model, parts.estimator
        if not clean:
            assert isinstance(estimator, KernelEstimator)
            return model.smoothed(estimator, self.grid.points, self.bandwidth, n)
        if isinstance(estimator, FLPR) and isinstance(model, FixedDesign):
            return GLPR(**vars(estimator), rho=lag_one(model.noise)).prepare(*self.layout)(*clean)
        return self.estimate(*clean)

    def __call__(self, sample: Sample) -> Outcome:
        return self.outcome(self.estimate(*sample), self.reference(*sample) if self.reference else self.truth)

    def outcome(self, estimate: Array, target: Array, sampling: str = "paths") -> Outcome:
        stochastic = math.nan if self.centre is None else self.loss(estimate, self.centre, self.grid)
        if self.loss.part:
            return Outcome(
                self.bias if self.loss.part == "bias" else stochastic, bandwidth=self.bandwidth, sampling=sampling
            )
        return Outcome(checked(self.loss(estimate, target, self.grid)), self.bias, stochastic, self.bandwidth, sampling)


class LinearScorer(Scorer):
    """On a fixed design, a linear estimate is its centre plus the estimate from the errors alone.

    It is called with the errors. If their cell sums can be drawn, even the design is not kept.
    """

    def __init__(self, parts: Parts, n: int, bandwidth: float, clean: Sample) -> None:
        super().__init__(parts, n, bandwidth, clean)
        self.sums, model, estimator = None, parts.model, parts.linear
        if parts.sums and estimator and isinstance(model, FixedDesign):
            smoother = estimator.smoother(self.grid.points, bandwidth, clean.x)
            if not len(smoother.scan.fragile):
                noise = (gaussian_rho(model.noise) or 0.0, model.noise.sd)
                self.sums = CellSums(smoother, estimator.derivative, estimator.whitening or 0.0, *noise)
                del self.estimate, self.layout

    def __call__(self, errors: Sample) -> Outcome:
        return self.from_noise(self.estimate(errors.x, errors.x))

    def from_noise(self, noise: Array, sampling: str = "paths") -> Outcome:
        return self.outcome(self.centre + noise, self.truth, sampling)


class RhoScorer:
    """The error of FLPR's estimate of rho, at one bandwidth."""

    def __init__(self, parts: Parts, bandwidth: float, clean: Sample | None) -> None:
        assert isinstance(parts.estimator, FLPR) and isinstance(parts.model, FixedDesign) and clean
        self.pilot, self.bandwidth = parts.estimator.pilot(bandwidth, clean.x), bandwidth
        self.rho = lag_one(parts.model.noise) or 0.0

    def __call__(self, sample: Sample) -> Outcome:
        return Outcome(abs(self.pilot.rho(np.asarray(sample.y)) - self.rho), bandwidth=self.bandwidth)
