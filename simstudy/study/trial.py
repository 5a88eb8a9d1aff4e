"""One size of a study: the work that its replications share, and the work of each."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.random import Generator

from simstudy.arrays import Array, diagonal
from simstudy.errors import InputError
from simstudy.measures.losses import Loss
from simstudy.models.base import Sample
from simstudy.models.fixed_design import FixedDesign
from simstudy.streams import PILOT, stream
from simstudy.study.base import Outcome
from simstudy.study.parts import Parts
from simstudy.study.scorers import LinearScorer, RhoScorer, Scorer

_CURVE, _DOTS = 161, 400  # points in the example's curves, and observations shown with them


class Trial:
    def __init__(self, parts: Parts, n: int) -> None:
        self.parts, self.n, rule = parts, n, parts.bandwidth
        self.context, self.clean = parts.context(n, self._risks), self._clean()
        self.scorer: Scorer | RhoScorer | None = None  # stays None if each sample has its own bandwidth
        if rule.random:
            return
        bandwidth = parts.scheduled(n) if rule.scheduled else rule.value(self.context, *self._pilot(0))
        if self.clean and parts.linear and parts.splits:
            self.scorer, self.clean = LinearScorer(parts, n, bandwidth, self.clean), None
        else:
            self.scorer = self._scorer(bandwidth)

    def run(self, rng: Generator) -> Outcome:
        if isinstance(self.scorer, LinearScorer) and self.scorer.sums:
            return self.scorer.from_noise(self.scorer.sums.draw(rng), "sums")
        return self.score(self.parts.model.draw(self.n, rng))

    def score(self, drawn: Sample) -> Outcome:
        sample = _observed(drawn, self.clean)
        return (self.scorer or self._scorer(self._bandwidth(sample)))(sample)

    def _scorer(self, bandwidth: float, split: bool = True) -> Scorer | RhoScorer:
        if isinstance(self.parts.loss, Loss):
            return Scorer(self.parts, self.n, bandwidth, self.clean, split)
        return RhoScorer(self.parts, bandwidth, self.clean)

    def _clean(self) -> Sample | None:
        """A fixed design with its noise-free responses."""
        model = self.parts.model
        return Sample(x := model.design(self.n), model.truth(x)) if isinstance(model, FixedDesign) else None

    def _bandwidth(self, sample: Sample) -> float:
        return self.scorer.bandwidth if self.scorer else self.parts.bandwidth.value(self.context, *sample)

    def _pilot(self, replication: int) -> Sample:
        return _observed(self.parts.model.draw(self.n, stream(self.parts.seed, self.n, replication, PILOT)), self.clean)

    def _risks(self, bandwidths: Array, replications: int) -> Array:
        """Risks on shared pilot samples; infinite for a bandwidth that fails where another does not."""
        losses, scorers = np.full((len(bandwidths), replications), np.nan), {}
        for i, bandwidth in enumerate(bandwidths):
            with suppress(InputError):  # its grid would be too large
                scorers[i] = self._scorer(float(bandwidth), split=False)
        for replication in range(replications):
            with suppress(Exception):  # a user's part; the study's own replications report such failures
                sample = self._pilot(replication)
                for i, scorer in scorers.items():
                    losses[i, replication] = scorer(sample).loss
        usable, quantile = np.isfinite(losses).any(axis=0), self.parts.loss.quantile
        losses = losses[:, usable] if usable.any() else losses
        risks = np.quantile(losses, quantile, axis=1) if quantile else losses.mean(axis=1)
        return np.where(np.isnan(risks), np.inf, risks)

    def example(self, rng: Generator) -> dict[str, Any]:
        """One sample with its estimate and the truth, for the report; along the diagonal if d > 1."""
        model = self.parts.model
        estimator = self.parts.estimator
        loss = self.parts.loss
        clean = self._clean()
        assert isinstance(loss, Loss)
        sample, (low, high) = _observed(model.draw(self.n, rng), clean), loss.region(model)
        line = np.linspace(*((low, high) if low < high else model.region if clean else (low - 2, high + 2)), _CURVE)
        at, bandwidth = diagonal(line, model.dimension), self._bandwidth(sample)
        estimate = estimator.prepare(at, model.bandwidths(bandwidth, self.n), clean and clean.x)(*sample)
        curves = {"at": line, "estimate": estimate, "truth": model.truth(at, estimator.target)}
        if model.dimension == 1 and not estimator.target:
            observed = {name: values for name, values in sample._asdict().items() if values is not None}
            curves |= {name: values.ravel()[:: values.size // _DOTS + 1] for name, values in observed.items()}
        return {"n": self.n, "bandwidth": bandwidth} | {key: values.tolist() for key, values in curves.items()}


def _observed(drawn: Sample, clean: Sample | None) -> Sample:
    return Sample(clean.x, clean.y + drawn.x) if clean else drawn
