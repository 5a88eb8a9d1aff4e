"""Whole batches of estimates, with no Python between replications and, where sums are drawn, no data."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from simstudy.arrays import Array
from simstudy.estimators.base import CurveEstimator, Estimator
from simstudy.exact import batches
from simstudy.exact.cell_fit import CellFit, estimates_from
from simstudy.exact.cell_law import CellLaw
from simstudy.exact.centres import centre
from simstudy.exact.long_memory import Exponentials, LongCellLaw
from simstudy.exact.pairs import is_shipped, linear_form, memory_of
from simstudy.exact.small_grids import SmallGridNoise, is_small
from simstudy.models.base import CurveModel, Model
from simstudy.models.fixed_design import FixedDesign
from simstudy.processes.arma import StateSpace
from simstudy.streams import Streams
from simstudy.windows.windows import Axis

SUMS = "sums"
PATHS = "paths"

_SHORT_PATH = 2**14  # up to this length, paths of long memory cost little more than the law of their sums
_CACHED_NORMALS = 2**15  # drawn at once, so that they stay in cache


@dataclass(frozen=True)
class Shortcut:
    """The replications of one model and estimator, at one size.

    Attributes:
        centre: The estimate without noise, at each of the m points; None if it is not known.
        estimates: From the streams of R replications to their estimates, (R, m).
        sampling: What is drawn: "sums" or "paths".
    """

    centre: Array | None
    estimates: Callable[[Streams], Array]
    sampling: str


def draws_sums(model: Model, estimator: Estimator) -> bool:
    """Whether the estimator's cell sums have a known law, so that no data need be drawn."""
    if not isinstance(model, FixedDesign) or not linear_form(model, estimator):
        return False
    noise = model.noise
    return is_shipped(noise) and noise.gaussian and memory_of(noise, _SHORT_PATH) is not None


def shortcut(
    model: CurveModel, estimator: CurveEstimator, at: Array, bandwidth: float, n: int, sums: bool
) -> Shortcut | None:
    """The quickest way to draw the estimates at the increasing points `at`; None if that is one sample at a time.

    Args:
        model, estimator: The pair, which `suited` has accepted.
        at: The evaluation points.
        bandwidth: The bandwidth, which all replications share.
        n: The sample size.
        sums: Whether sums may be drawn. Paths must be, if anything else is to see the same data.
    """
    if sums and draws_sums(model, estimator) and (drawn := _by_sums(model, estimator, at, bandwidth, n)):
        return drawn
    compiled = batches.shortcut(model, estimator, at, bandwidth, n)
    if compiled is None:
        return None
    return Shortcut(centre(model, estimator, at, bandwidth, n), compiled, PATHS)


def _by_sums(model: Model, estimator: Estimator, at: Array, bandwidth: float, n: int) -> Shortcut | None:
    """A linear estimate is its centre plus the estimate from the errors alone."""
    linear = linear_form(model, estimator)
    assert isinstance(model, FixedDesign) and linear
    memory = memory_of(model.noise, n)
    if memory is None or (isinstance(memory, Exponentials) and n <= _SHORT_PATH):
        return None
    fit = CellFit(model, linear, at, bandwidth, n)
    if not fit.usable:
        return None
    middle = fit.truth + fit.bias
    noise = _noise(fit, memory)

    def estimates(streams: Streams) -> Array:
        drawn = noise(streams.states())
        drawn += middle
        return drawn

    return Shortcut(middle, estimates, SUMS)


def _noise(fit: CellFit, memory: StateSpace | Exponentials) -> Callable[[Array], Array]:
    """The function from generator states to the noise in each estimate. It keeps no more of the fit than it needs."""
    if isinstance(memory, Exponentials):
        return partial(_through_moments, LongCellLaw(fit, memory), fit.axis, fit.coefficients)
    law = CellLaw.of(fit, memory)
    if is_small(fit, law):
        return SmallGridNoise(fit, law)
    return partial(_through_moments, law, fit.axis, fit.coefficients)


def _through_moments(law: CellLaw | LongCellLaw, axis: Axis, coefficients: Array, streams: Array) -> Array:
    noise = np.empty((len(streams), len(axis.at)))
    step = _CACHED_NORMALS // law.normals + 1
    for start in range(0, len(streams), step):
        batch = slice(start, start + step)
        noise[batch] = estimates_from(law.moments(streams[batch]), axis, coefficients)
    return noise
