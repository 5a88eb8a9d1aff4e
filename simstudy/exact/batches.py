"""Many small samples at once, for shipped estimators on shipped models in one dimension.

At a journal's sizes, Python between the compiled loops costs more than the loops. So samples are stacked, and
each loop runs once for the stack. They are the very paths that `model.draw` gives for the same streams.
"""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from simstudy.arrays import Array
from simstudy.estimators.base import CurveEstimator
from simstudy.estimators.kde import KDE
from simstudy.estimators.local import LocalEstimator
from simstudy.estimators.lpr import GLPR, LPR
from simstudy.estimators.nadaraya_watson import NadarayaWatson
from simstudy.models.base import CurveModel
from simstudy.models.density import Density
from simstudy.models.fixed_design import FixedDesign
from simstudy.models.regression import Regression, Volatility
from simstudy.processes.arma import gaussian_rho
from simstudy.processes.base import Process
from simstudy.processes.custom import CustomProcess
from simstudy.processes.normals import normals_of_streams
from simstudy.streams import Streams

Stacks = Callable[[Streams, int], Iterator[Array]]  # (streams, height) -> an array for each stack, a stream a row

_STACK = 2**17  # observations in a stack, which then stays in the processor's cache
_LARGEST = 2**14  # n of a random design; beyond it a replication's own work dwarfs Python's
_PER_POINT = 4  # observations that take as much room as one evaluation point's cells
_ESTIMATORS = {  # exact types: a subclass may do anything
    Density: (KDE,),
    Regression: (LPR, NadarayaWatson),
    Volatility: (LPR, NadarayaWatson),
    FixedDesign: (LPR, GLPR, NadarayaWatson),
}


def _runs_user_code(model: CurveModel) -> bool:
    """A user's process may raise, and that must fail one replication, not a stack."""
    processes = [part for part in vars(model).values() if isinstance(part, Process)]
    return any(
        isinstance(each, CustomProcess) or not type(each).__module__.startswith("simstudy.") for each in processes
    )


def _rows(arrays: list[Array]) -> Array:
    """A stack. A single row may be long, so it is not copied."""
    return arrays[0][None] if len(arrays) == 1 else np.array(arrays)


def _paths(process: Process, n: int) -> Stacks:
    """The first path that each stream gives. A Gaussian AR(1) process needs no Python between streams."""
    rho = gaussian_rho(process)

    def paths(streams: Streams, height: int) -> Iterator[Array]:
        starts = range(0, len(streams), height)
        if rho is None:
            rngs = iter(streams)
            return (_rows([process.paths(1, n, rng)[0] for rng in islice(rngs, height)]) for _ in starts)
        states = streams.states()
        return (normals_of_streams(states[start : start + height], 1, n, rho, process.sd)[:, 0] for start in starts)

    return paths


def _on_fixed_design(model: FixedDesign, estimator: LocalEstimator, at: Array, h: float, n: int) -> Stacks:
    """The estimate is linear in y, so it is that of the truth plus that of the errors. Only the design is kept."""
    x = model.design(n)
    estimate = estimator.prepare(at, h, x)
    without_noise = estimate(x, model.truth(x))
    errors = _paths(model.noise, n)

    def with_noise(stack: Array) -> Array:
        return without_noise + estimate(x, stack)

    return lambda streams, height: map(with_noise, errors(streams, height))  # a loop would hold two stacks at once


def _on_random_design(model: CurveModel, estimator: LocalEstimator, at: Array, h: float, n: int) -> Stacks:
    sums = estimator.summing(at, h, stacked=True)

    def estimate(x: Array, y: Array | None) -> Array:
        return estimator.from_sums(sums(x, y), h).reshape(len(x), -1)

    if isinstance(model, Density) and not model.function:
        paths = _paths(model.process, n)
        return lambda streams, height: (estimate(z, None) for z in paths(streams, height))

    def estimates(streams: Streams, height: int) -> Iterator[Array]:
        samples = (model.draw(n, rng).data for rng in streams)
        while stack := list(islice(samples, height)):
            xs, ys = zip(*stack)
            yield estimate(np.array(xs), None if ys[0] is None else np.array(ys))

    return estimates


def shortcut(
    model: CurveModel, estimator: CurveEstimator, at: Array, h: float, n: int
) -> Callable[[Streams], Array] | None:
    """The function from R streams to their estimates (R, m) at the points `at`; None where it does not apply."""
    if type(estimator) not in _ESTIMATORS.get(type(model), ()) or model.dimension > 1 or _runs_user_code(model):
        return None
    assert isinstance(estimator, LocalEstimator)
    if isinstance(model, FixedDesign):
        stacks = _on_fixed_design(model, estimator, at, h, n)
    elif n <= _LARGEST:
        stacks = _on_random_design(model, estimator, at, h, n)
    else:
        return None
    height = max(1, _STACK // (n + _PER_POINT * len(at)))
    return lambda streams: np.concatenate(list(stacks(streams, height)))
