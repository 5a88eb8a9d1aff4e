"""Many small samples at once, for shipped estimators on shipped models in one dimension.

At a journal's sizes, Python between the compiled loops costs more than the loops. So samples are stacked, and
each loop runs once for the stack. They are the very paths that `model.draw` gives for the same streams.
"""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from simstudy.arrays import Array
from simstudy.estimators.base import CurveEstimator, Estimate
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

Stacks = Callable[[Streams, int], Iterator[tuple[Array, Array | None]]]  # (streams, height) -> x and y of each stack

_STACK = 2**17  # observations in a stack, which then stays in the processor's cache
_LARGEST = 2**14  # n; beyond it a replication's own work dwarfs Python's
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


def _compiled_paths(process: Process, n: int) -> Callable[[Streams, int], Iterator[Array]] | None:
    """Stacks of the first path that each stream gives, where no Python is needed to draw them."""
    rho = gaussian_rho(process)
    if rho is None:
        return None

    def paths(streams: Streams, height: int) -> Iterator[Array]:
        states = streams.states()
        for start in range(0, len(states), height):
            yield normals_of_streams(states[start : start + height], 1, n, rho, process.sd)[:, 0]

    return paths


def _stacks(model: CurveModel, n: int) -> Stacks:
    if isinstance(model, Density) and not model.function and (paths := _compiled_paths(model.process, n)):
        return lambda streams, height: ((z, None) for z in paths(streams, height))
    if isinstance(model, FixedDesign) and (errors := _compiled_paths(model.noise, n)):
        x = model.design(n)
        signal = model.truth(x)
        return lambda streams, height: ((x, np.add(e, signal, out=e)) for e in errors(streams, height))
    draw = model.sampler({"n": n})

    def one_by_one(streams: Streams, height: int) -> Iterator[tuple[Array, Array | None]]:
        samples = (draw(rng).data for rng in streams)
        while stack := list(islice(samples, height)):
            xs, ys = zip(*stack)
            yield np.array(xs), None if ys[0] is None else np.array(ys)

    return one_by_one


def _on_stacks(estimator: LocalEstimator, at: Array, h: float, design: Array | None) -> Estimate:
    if design is not None:
        return estimator.prepare(at, h, design)
    sums = estimator.summing(at, h, stacked=True)
    return lambda x, y: estimator.from_sums(sums(x, y), h).reshape(len(x), -1)


def shortcut(
    model: CurveModel, estimator: CurveEstimator, at: Array, h: float, n: int
) -> Callable[[Streams], Array] | None:
    """The function from R streams to their estimates (R, m) at the points `at`; None where it does not apply."""
    if type(estimator) not in _ESTIMATORS.get(type(model), ()) or model.dimension > 1:
        return None
    if n > _LARGEST or _runs_user_code(model):
        return None
    assert isinstance(estimator, LocalEstimator)
    stacks = _stacks(model, n)
    estimate = _on_stacks(estimator, at, h, model.design(n))
    height = max(1, _STACK // (n + _PER_POINT * len(at)))
    return lambda streams: np.concatenate([estimate(x, y) for x, y in stacks(streams, height)])
