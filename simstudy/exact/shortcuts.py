"""Whole batches of estimates, with no Python between replications and, where sums are drawn, no data."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from simstudy.arrays import Array
from simstudy.estimators.base import Estimator
from simstudy.exact import batches
from simstudy.exact.cell_fit import CellFit
from simstudy.exact.cell_law import CellLaw
from simstudy.exact.centres import centre
from simstudy.exact.long_memory import LongCellLaw, exponentials
from simstudy.exact.pairs import linear_form, short_memory
from simstudy.models.base import Model
from simstudy.models.fixed_design import FixedDesign
from simstudy.processes.normals import normals_of_streams
from simstudy.streams import Streams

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
    return noise.gaussian and bool(short_memory(noise) or exponentials(noise, _SHORT_PATH))


def shortcut(model: Model, estimator: Estimator, at: Array, bandwidth: float, n: int, sums: bool) -> Shortcut | None:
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
    linear = linear_form(model, estimator)
    assert isinstance(model, FixedDesign) and linear
    space = short_memory(model.noise)
    series = None if space or n <= _SHORT_PATH else exponentials(model.noise, n)
    if not (space or series):
        return None
    fit = CellFit(model, linear, at, bandwidth, n)
    if not fit.usable:
        return None
    law: CellLaw | LongCellLaw
    if space:
        law = CellLaw.of(fit, space)
    else:
        assert series
        law = LongCellLaw(fit, series)
    middle = fit.truth + fit.bias
    return Shortcut(middle, partial(_estimates, fit, law, middle), SUMS)


def _estimates(fit: CellFit, law: CellLaw | LongCellLaw, middle: Array, streams: Streams) -> Array:
    """A linear estimate is its centre plus the estimate from the errors alone."""
    states = streams.states()
    estimates = np.empty((len(states), len(middle)))
    step = _CACHED_NORMALS // law.normals + 1
    for start in range(0, len(states), step):
        batch = slice(start, start + step)
        moments = law.moments(normals_of_streams(states[batch], 1, law.normals))
        np.add(fit.estimates(moments), middle, out=estimates[batch])
    return estimates
