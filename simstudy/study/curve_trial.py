"""A curve estimator at one point of the ladder: from a sample to its bandwidth, its curve and its loss."""

import math
from abc import abstractmethod
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from simstudy import exact
from simstudy.arrays import Array, diagonal
from simstudy.errors import InputError
from simstudy.estimators.base import CurveEstimator, Estimate
from simstudy.ladder import Point
from simstudy.long_table import Table
from simstudy.losses.losses import Grid, Loss
from simstudy.models.base import Observed, length
from simstudy.models.custom import curve_values
from simstudy.rates.record import Example
from simstudy.streams import PILOT, WHOLE_PATH, Streams, stream
from simstudy.study.curve_pair import CurvePair
from simstudy.study.quantities import Returned
from simstudy.study.scoring import CURVE, Named
from simstudy.study.trial import Trial
from simstudy.study.users_code import within

Quantities = dict[str, Any]  # of one replication or of several, by name

_EXAMPLE_POINTS = 161
_EXAMPLE_DOTS = 400  # observations shown beside the example's curves
_LINEAR = 1e-8  # the relative error up to which an estimator's response to noise counts as linear
_BATCH_VALUES = 2**19  # of the curves that a shortcut returns at once, so that they stay in cache


class Smoothing:
    """The estimator and the loss at one bandwidth. Each piece is computed when it is first needed."""

    def __init__(self, trial: "CurveTrial", bandwidth: float) -> None:
        if not 0 < bandwidth < math.inf:
            raise ValueError(f"The bandwidth is {bandwidth:g}; it must be positive and finite.")
        self._trial = trial
        self._pair = trial.pair
        self.bandwidth = bandwidth
        self.grid = trial.loss.grid(trial.model, bandwidth, self._pair.estimator.resolution)

    @cached_property
    def fit(self) -> Estimate:
        """From the data to the estimate on the grid."""
        return self._trial.prepared(self._pair.estimator, self.grid.points, self.bandwidth)

    @cached_property
    def _fit_reference(self) -> Estimate | None:
        if self._pair.reference is None:
            return None
        return self._trial.prepared(self._pair.reference, self.grid.points, self.bandwidth)

    @cached_property
    def truth(self) -> Array:
        """The model's, on the grid."""
        return self._trial.model.truth(self.grid.points, self._pair.estimator.target)

    @cached_property
    def centre(self) -> Array | None:
        """The estimate without noise, where that is known."""
        if not self._pair.has_centre:
            return None
        return exact.centre(self._trial.model, self._pair.estimator, self.grid.points, self.bandwidth, self._trial.n)

    @cached_property
    def bias(self) -> float:
        """The bias part of the loss, which is the loss of the centre."""
        if self.centre is None:
            return math.nan
        return float(self._trial.loss(self.centre, self.truth, self.grid))

    def _stochastic(self, estimates: Array) -> Array | float:
        """The stochastic part of the loss, which is the distance from the centre."""
        if self.centre is None:
            return math.nan
        return self._trial.loss(estimates, self.centre, self.grid)

    def target(self, data: Observed, own_truth: Any = None) -> Array:
        """What the estimate is compared with: the reference's estimate, the sample's own truth, or the model's."""
        if self._fit_reference:
            return self._fit_reference(*data)
        if own_truth is not None:
            return curve_values(own_truth, self.grid.points, self._pair.estimator.target)
        return self.truth

    def losses(self, estimates: Array, target: Array) -> Quantities:
        """The loss of one curve, or of each row of several, with its bias part and its stochastic part."""
        loss = self._trial.loss
        parts = {"bias": self.bias, "stochastic": self._stochastic(estimates)}
        if loss.part:
            return {"loss": parts[loss.part], "bias": math.nan, "stochastic": math.nan, "bandwidth": self.bandwidth}
        quantities = {"loss": loss(estimates, target, self.grid), **parts, "bandwidth": self.bandwidth}
        if len(target) == 1 and not self._pair.reference:
            quantities |= {"estimate": estimates[..., 0], "truth": target[0]}
        return quantities


class Smoothed(NamedTuple):
    """An estimated curve, with what it was made by and from."""

    smoothing: Smoothing
    curve: Array
    data: Observed


class _BandwidthTrial(Trial):
    """What any trial of a curve estimator needs to choose its bandwidth."""

    pair: CurvePair

    def __init__(self, pair: CurvePair, point: Point) -> None:
        super().__init__(pair, point)
        self.is_timed = pair.study.estimators is not None or any(within(pair.estimator))
        self.model = pair.model.at(point)
        self.n = length(point)
        self._context = pair.context(point, self._risks)

    def read_truth(self, truth: Any) -> Any:
        return truth  # a formula or a function

    def score(self, named: Named, count: int) -> Table:
        return {name: each.values for name, each in named.items()} | {"sampling": np.full(count, "paths", object)}

    @cached_property
    def _sampler(self) -> Callable[[Generator], Any]:
        return self.model.sampler(self.point)

    def _pilot(self, replication: int) -> Observed:
        """A sample that no replication uses."""
        return self._sampler(stream(self.pair.study.seed, self.point.key, replication, PILOT)).data

    @cached_property
    def _usual_bandwidth(self) -> float:
        """That of every sample, or under a random rule that of a pilot sample."""
        if self.pair.rule.scheduled:
            return self.pair.scheduled(self.point)
        return self.pair.rule.value(self._context, *self._pilot(0))

    def _bandwidth(self, data: Observed) -> float:
        if self.pair.rule.random:
            return self.pair.rule.value(self._context, *data)
        return self._usual_bandwidth

    @abstractmethod
    def _loss_at(self, bandwidth: float) -> Callable[[Observed], float]:
        """A sample's loss at this bandwidth."""

    def _risks(self, bandwidths: Array, replications: int) -> Array:
        """Risks on shared pilot samples; infinite for a bandwidth that fails where another does not."""
        scorers = {}
        for row, bandwidth in enumerate(bandwidths):
            with suppress(InputError):  # its grid would be too large
                scorers[row] = self._loss_at(float(bandwidth))

        losses = np.full((len(bandwidths), replications), np.nan)
        for replication in range(replications):
            with suppress(Exception):  # a user's part; the study's own replications report such failures
                data = self._pilot(replication)
                for row, scorer in scorers.items():
                    losses[row, replication] = scorer(data)

        usable = np.isfinite(losses).any(axis=0)
        if usable.any():
            losses = losses[:, usable]
        quantile = self.pair.loss.quantile
        risks = np.quantile(losses, quantile, axis=1) if quantile else losses.mean(axis=1)
        return np.where(np.isnan(risks), np.inf, risks)


class CurveTrial(_BandwidthTrial):
    """The loss of an estimated curve, with its parts."""

    def __init__(self, pair: CurvePair, point: Point, loss: Loss) -> None:
        super().__init__(pair, point)
        self.loss = loss
        self._keeps_curves = (pair.study.compares or pair.runs_user_code) and not pair.reference

    @cached_property
    def _usual(self) -> Smoothing:
        return Smoothing(self, self._usual_bandwidth)

    @cached_property
    def _design(self) -> Array | None:
        return self.model.design(self.n)

    def prepared(self, estimator: CurveEstimator, at: Array, bandwidth: float) -> Estimate:
        """The estimator as a function of the data."""
        return estimator.prepare(at, self.model.bandwidths(bandwidth, self.n), self._design)

    def estimate(self, data: Observed, streams: Streams) -> Smoothed:
        smoothing = Smoothing(self, self._bandwidth(data)) if self.pair.rule.random else self._usual
        return Smoothed(smoothing, smoothing.fit(*data), data)

    def read(self, estimate: Smoothed, truth: Any) -> Returned:
        smoothing, curve, data = estimate
        with np.errstate(all="ignore"):
            target = smoothing.target(data, truth)
            quantities = smoothing.losses(curve, target)
            if (kept := self._kept_grid) is not None:
                error = curve - target
                quantities[CURVE] = error if smoothing.grid is kept else error[smoothing.grid.nearest(kept)]
        return tuple(quantities), tuple(quantities.values())

    @cached_property
    def _kept_grid(self) -> Grid | None:
        """Under a random bandwidth each sample has its own grid, from which the nearest points to these are kept."""
        if self._keeps_curves:
            with suppress(Exception):  # a user's part failed on the pilot sample
                return self._usual.grid
        return None

    def true_curve(self) -> dict[str, Array]:
        if (grid := self._kept_grid) is None:
            return {}
        return {"at": grid.points, "weights": grid.weights, "truth": self._usual.truth}

    def shortcut(self) -> Callable[[Streams], Table] | None:
        pair = self.pair
        if not pair.runs_alone or (self._keeps_curves and not pair.draws_sums):
            return None
        smoothing = self._usual
        at = smoothing.grid.points
        found = exact.shortcut(self.model, pair.estimator, at, smoothing.bandwidth, self.n, pair.draws_sums)
        if found is None:
            return None
        smoothing.centre = found.centre
        step = max(1, _BATCH_VALUES // len(at))

        def replicate(streams: Streams) -> Table:
            batches = []
            for start in range(0, len(streams), step):
                some = streams.others(streams.replications[start : start + step])
                streams.current = some.current
                batches.append(smoothing.losses(found.estimates(some), smoothing.truth))
            return _concatenated(batches, len(streams)) | {"sampling": np.full(len(streams), found.sampling, object)}

        return replicate

    def _loss_at(self, bandwidth: float) -> Callable[[Observed], float]:
        smoothing = Smoothing(self, bandwidth)
        if not self.loss.part:
            smoothing.centre = None  # only the whole loss is needed
        return lambda data: smoothing.losses(smoothing.fit(*data), smoothing.target(data))["loss"]

    def linear_bias(self) -> float | None:
        """The bias part of the loss, if the design is fixed and the estimator is linear in the responses.

        Its mean is then its value on data without noise. Antithetic errors test the linearity.
        """
        if self._design is None:
            return None
        smoothing = self._usual
        x, y = self._pilot(0)
        signal = self.model.truth(x)
        centre = smoothing.fit(x, signal)
        noise = smoothing.fit(x, y) - centre
        mirrored = smoothing.fit(x, 2 * signal - y) - centre
        if not np.abs(noise + mirrored).max() <= _LINEAR * np.abs(noise).max():
            return None
        return float(self.loss(centre, smoothing.truth, smoothing.grid))

    def example(self) -> Example:
        """The first replication's sample, with its estimate and the truth; along the diagonal if d > 1."""
        model = self.model
        estimator = self.pair.estimator
        study = self.pair.study
        data, own_truth = self._sampler(stream(study.seed, WHOLE_PATH if study.is_nested else self.point.key, 0))

        low, high = self.loss.region(model)
        if low == high and model.bounded:
            low, high = model.region
        elif low == high:
            low -= 2 * model.spread
            high += 2 * model.spread
        line = np.linspace(low, high, _EXAMPLE_POINTS)
        at = diagonal(line, model.dimension)
        bandwidth = self._bandwidth(data)
        if own_truth is None:
            truth = model.truth(at, estimator.target)
        else:
            truth = curve_values(own_truth, at, estimator.target)

        dots = {}
        if model.dimension == 1 and not estimator.target:
            every = data.x.size // _EXAMPLE_DOTS + 1
            dots = {name: values.ravel()[::every].tolist() for name, values in zip("xy", data) if values is not None}
        return Example(
            n=self.n,
            bandwidth=bandwidth,
            at=line.tolist(),
            estimate=self.prepared(estimator, at, bandwidth)(*data).tolist(),
            truth=truth.tolist(),
            **dots,
        )


def _concatenated(batches: list[Quantities], count: int) -> Table:
    """The columns of `count` replications. A quantity that is one number is the same in all of them."""
    columns = {}
    for name, first in batches[0].items():
        if np.ndim(first):
            columns[name] = np.concatenate([batch[name] for batch in batches])
        else:
            columns[name] = np.full(count, first)
    return columns


class RhoTrial(_BandwidthTrial):
    """The error of an estimator's estimate of the errors' autocorrelation."""

    def _loss_at(self, bandwidth: float) -> Callable[[Observed], float]:
        error = exact.rho_error(self.model, self.pair.estimator, bandwidth, self.n)
        return lambda data: error(np.asarray(data.y))

    @cached_property
    def _usual(self) -> Callable[[Observed], float]:
        return self._loss_at(self._usual_bandwidth)

    def estimate(self, data: Observed, streams: Streams) -> tuple[float, float]:
        bandwidth = self._bandwidth(data)
        loss = self._loss_at(bandwidth) if self.pair.rule.random else self._usual
        return loss(data), bandwidth

    def read(self, estimate: tuple[float, float], truth: Any) -> Returned:
        return ("loss", "bandwidth", "bias", "stochastic"), (*estimate, math.nan, math.nan)


def trial_of(pair: CurvePair, point: Point) -> Trial:
    """The trial that suits a pair's loss."""
    return CurveTrial(pair, point, pair.loss) if isinstance(pair.loss, Loss) else RhoTrial(pair, point)
