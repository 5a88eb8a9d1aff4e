"""Estimated curves, and the split of their error into squared bias and variance."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from simstudy.arrays import Array

if TYPE_CHECKING:
    import pandas as pd


class Measured(NamedTuple):
    """A value with its Monte Carlo standard error."""

    value: float
    se: float


@dataclass(frozen=True, eq=False)
class Curves:
    """One estimator's curves in R replications of one model, at one point of the ladder.

    A replication whose curve is not finite everywhere has failed, and enters no average.

    Attributes:
        model: The model's display name.
        estimator: The estimator's display name.
        point: The value of each index.
        at: The m places at which the curves were evaluated.
        weights: Their quadrature weights, of shape (m,).
        truth: The true curve, of shape (m,).
        estimates: The estimated curves, of shape (R, m).
    """

    model: str
    estimator: str
    point: Mapping[str, int | float]
    at: Array
    weights: Array
    truth: Array
    estimates: Array

    @cached_property
    def errors(self) -> Array:
        """Estimate less truth, in the replications that did not fail. Fewer than two give two rows of NaN."""
        errors = np.asarray(self.estimates, float) - self.truth
        errors = errors[np.isfinite(errors).all(axis=1)]
        return errors if len(errors) > 1 else np.full((2, len(self.weights)), np.nan)

    @cached_property
    def bias(self) -> Array:
        """The mean error at each place."""
        return self.errors.mean(axis=0)

    @cached_property
    def variance(self) -> Array:
        """The estimates' variance at each place."""
        return self.errors.var(axis=0, ddof=1)

    @property
    def squared_bias(self) -> Array:
        """bias^2 - variance / R at each place. It is unbiased, and so can be negative where the bias is small."""
        return self.bias**2 - self.variance / len(self.errors)

    @cached_property
    def integrated_variance(self) -> Measured:
        count = len(self.errors)
        each = (self.errors - self.bias) ** 2 @ self.weights * count / (count - 1)
        return Measured(float(each.mean()), float(each.std(ddof=1) / np.sqrt(count)))

    @cached_property
    def integrated_squared_bias(self) -> Measured:
        """A U-statistic, whose variance is 4 b'Sb / R + 2 tr(S^2) / (R (R - 1)) by Hoeffding's decomposition.

        b is the bias and S the curves' covariance, both under the quadrature weights. The first term, at the
        estimated b, is the jackknife's variance and already allows for the second, which only serves as a floor.
        """
        count = len(self.errors)
        noise = self.errors - self.bias
        trace = np.mean(((noise[1:] * noise[:-1]) @ self.weights) ** 2)
        along_bias = np.var(noise @ (self.bias * self.weights), ddof=1)
        spread = np.maximum(4 * along_bias / count, 2 * trace / (count * (count - 1)))
        return Measured(float(self.squared_bias @ self.weights), float(np.sqrt(spread)))

    def pointwise(self) -> "pd.DataFrame":
        """The bias, squared bias, variance and MSE at each place, in the columns x, measure, value and se.

        In several dimensions the places are the columns x1, x2, ...
        """
        import pandas as pd

        count = len(self.errors)
        bias_variance = self.variance / count
        squared_bias_variance = np.maximum(4 * self.bias**2 * bias_variance, 2 * bias_variance**2)
        squares = self.errors**2
        measures = {
            "bias": (self.bias, np.sqrt(bias_variance)),
            "squared_bias": (self.squared_bias, np.sqrt(squared_bias_variance)),
            "variance": (self.variance, ((self.errors - self.bias) ** 2).std(axis=0, ddof=1) / np.sqrt(count)),
            "mse": (squares.mean(axis=0), squares.std(axis=0, ddof=1) / np.sqrt(count)),
        }
        places = pd.DataFrame({"x": self.at}) if self.at.ndim == 1 else pd.DataFrame(self.at)
        if self.at.ndim > 1:
            places.columns = [f"x{axis + 1}" for axis in places.columns]
        frames = [places.assign(measure=name, value=value, se=se) for name, (value, se) in measures.items()]
        return pd.concat(frames, ignore_index=True)
