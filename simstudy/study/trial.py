"""One size of a study: the work that its replications share, and the work of each."""

import math
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.random import Generator

from simstudy.arrays import Array, diagonal
from simstudy.errors import InputError
from simstudy.estimators.lpr import FLPR, GLPR
from simstudy.models.base import Sample
from simstudy.models.cell_sums import CellSums
from simstudy.models.fixed_design import FixedDesign
from simstudy.models.regression import lag_one
from simstudy.processes.arma import gaussian_rho
from simstudy.study.base import Outcome, checked
from simstudy.study.losses import Loss
from simstudy.study.parts import Parts
from simstudy.study.streams import PILOT, stream


class Scorer:
    """The loss at one bandwidth. `clean` is a fixed design with its noise-free responses."""

    def __init__(self, parts: Parts, n: int, bandwidth: float, clean: Sample | None, split: bool = True) -> None:
        model, estimator, loss = parts.model, parts.estimator, parts.loss
        assert isinstance(loss, Loss)
        if not 0 < bandwidth < math.inf:
            raise ValueError(f"The bandwidth is {bandwidth:g}; it must be positive and finite.")
        self.loss, self.bandwidth, self.grid = (loss, bandwidth, loss.grid(model, bandwidth, estimator.resolution))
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
            return model.smoothed(estimator, self.grid.points, self.bandwidth, n)  # type: ignore[arg-type]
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


class RhoScorer:
    """The error of FLPR's estimate of rho, at one bandwidth."""

    def __init__(self, parts: Parts, n: int, bandwidth: float, clean: Sample | None, split: bool = True) -> None:
        assert isinstance(parts.estimator, FLPR) and isinstance(parts.model, FixedDesign) and clean
        self.pilot, self.bandwidth = parts.estimator.pilot(bandwidth, clean.x), bandwidth
        self.rho = lag_one(parts.model.noise) or 0.0

    def __call__(self, sample: Sample) -> Outcome:
        return Outcome(abs(self.pilot.rho(np.asarray(sample.y)) - self.rho), bandwidth=self.bandwidth)


class Trial:
    def __init__(self, parts: Parts, n: int) -> None:
        self.parts, self.n, model, rule = parts, n, parts.model, parts.bandwidth
        self._kind = Scorer if isinstance(parts.loss, Loss) else RhoScorer
        self.context, self.clean = parts.context(n, self._risks), self._clean()
        self.scorer = self.additive = self.sums = None
        if not rule.random:
            bandwidth = parts.scheduled(n) if rule.scheduled else rule.value(self.context, *self._pilot(0))
            self.scorer = self._kind(parts, n, bandwidth, self.clean)
        if parts.linear and isinstance(self.scorer, Scorer) and self.scorer.centre is not None and self.clean:
            # The estimate is the centre plus the estimate from the errors alone, so the truth's values can go.
            self.additive, design, self.clean = self.scorer, self.clean.x, None
            if parts.sums and isinstance(model, FixedDesign):
                smoother = parts.linear.smoother(self.scorer.grid.points, bandwidth, design)
                if not len(smoother.scan.fragile):
                    noise = (gaussian_rho(model.noise) or 0.0, model.noise.sd)
                    self.sums = CellSums(smoother, parts.linear.derivative, parts.linear.whitening or 0.0, *noise)
                    del self.scorer.estimate, self.scorer.layout  # and so can the design

    def _clean(self) -> Sample | None:
        model = self.parts.model
        return Sample(x := model.design(self.n), model.truth(x)) if isinstance(model, FixedDesign) else None

    def _observed(self, drawn: Sample, clean: Sample | None) -> Sample:
        return Sample(clean.x, clean.y + drawn.x) if clean else drawn

    def _pilot(self, replication: int) -> Sample:
        return self._observed(
            self.parts.model.draw(self.n, stream(self.parts.seed, self.n, replication, PILOT)), self.clean
        )

    def _risks(self, bandwidths: Array, replications: int) -> Array:
        """Risks on shared pilot samples; infinite for a bandwidth that fails on any of them."""
        losses, scorers = np.full((len(bandwidths), replications), np.nan), {}
        for i, bandwidth in enumerate(bandwidths):
            with suppress(InputError):  # its grid would be too large
                scorers[i] = self._kind(self.parts, self.n, float(bandwidth), self.clean, split=False)
        for replication in range(replications):
            with suppress(Exception):  # a user's part; the study's own replications report such failures
                sample = self._pilot(replication)
                for i, scorer in scorers.items():
                    losses[i, replication] = scorer(sample).loss
        losses, quantile = (
            losses[:, np.isfinite(losses).any(axis=0) | ~np.isfinite(losses).any()],
            self.parts.loss.quantile,
        )
        return np.nan_to_num(
            np.quantile(losses, quantile, axis=1) if quantile else losses.mean(axis=1), nan=np.inf, posinf=np.inf
        )

    def run(self, rng: Generator) -> Outcome:
        if self.sums and self.additive:
            return self.additive.outcome(self.additive.centre + self.sums.draw(rng), self.additive.truth, "sums")
        return self.score(self.parts.model.draw(self.n, rng))

    def score(self, drawn: Sample) -> Outcome:
        if scorer := self.additive:
            return scorer.outcome(scorer.centre + scorer.estimate(drawn.x, drawn.x), scorer.truth)
        sample = self._observed(drawn, self.clean)
        return (self.scorer or self._kind(self.parts, self.n, self._bandwidth(sample), self.clean))(sample)

    def _bandwidth(self, sample: Sample) -> float:
        return self.scorer.bandwidth if self.scorer else self.parts.bandwidth.value(self.context, *sample)

    def example(self, rng: Generator) -> dict[str, Any]:
        """One sample with its estimate and the truth, for the report; along the diagonal if d > 1."""
        parts, model, clean = self.parts, self.parts.model, self._clean()
        assert isinstance(parts.loss, Loss)
        sample, (low, high) = self._observed(model.draw(self.n, rng), clean), parts.loss.region(model)
        ends = (low, high) if low < high else model.region if clean else (low - 2, high + 2)
        at, bandwidth = diagonal(np.linspace(*ends, 161), model.dimension), self._bandwidth(sample)
        estimate = parts.estimator.prepare(at, model.bandwidths(bandwidth, self.n), clean and clean.x)(*sample)
        x = sample.x.reshape(-1, model.dimension).mean(axis=1)
        shown = slice(None, None, len(x) // 400 + 1 if model.dimension == 1 and not parts.estimator.target else len(x))
        curves = {"at": np.linspace(*ends, 161), "estimate": estimate, "truth": model.truth(at, parts.estimator.target)}
        curves |= {"x": x[shown][1:]} | ({} if sample.y is None else {"y": sample.y.ravel()[shown][1:]})
        return {"n": self.n, "bandwidth": bandwidth} | {key: values.round(6).tolist() for key, values in curves.items()}
