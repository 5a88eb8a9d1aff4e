"""The ladder of sizes.max=auto where sums are drawn: as far as a fixed amount of work reaches.

Work is counted from the numbers of windows and moments, and never timed, so every machine gets the same ladder.
A step is roughly a nanosecond of one core.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from simstudy import limits
from simstudy.errors import require_between
from simstudy.estimators.base import Estimator
from simstudy.estimators.lpr import LPR
from simstudy.exact.beyond import probed_bias, probes, truth_scale
from simstudy.exact.cell_fit import LONGEST_PATH, NARROWEST, CellFit
from simstudy.exact.long_memory import exponential_count
from simstudy.exact.pairs import Schedule, linear_form
from simstudy.exact.shortcuts import draws_sums
from simstudy.losses.losses import MISE, Given, Loss, OverInterval
from simstudy.models.base import Model
from simstudy.models.fixed_design import FixedDesign
from simstudy.processes.arma import Recursion

FEWEST = 25  # replications: enough to estimate the spread of a loss that is the maximum or sum of many errors

_STEPS = 8e9  # in one unit of work
_BYTES = 6e8  # that the set-ups of a ladder may keep
_RUNGS = 16  # at most, so that the ladder's table can be read
_SHORTEST_REACH = 1000  # the least ratio of the top to the bottom, whatever it costs
_RESOLVED = 1e-12  # of the truth: added to it, an error of this size still keeps four digits
_SPARSE = 1e-3  # where the design density is below this, its quantiles are too coarse for narrower windows
_DENSITY_PROBES = 1025
_KINDS = 10  # of cell, on a uniform design
_AFFORDABLE_PATH = 2**20


class Cost(NamedTuple):
    """The steps of one size's set-up and of one replication, and the bytes that the size keeps."""

    setup: float
    replication: float
    memory: float


def far_ladder(
    model: Model,
    estimator: Estimator,
    loss: Given,
    schedule: Schedule,
    smallest: int,
    replications: int,
    fewest: int = FEWEST,
    work: float = 1.0,
) -> Mapping[int, int] | None:
    """Each size of the ladder, with its replications; None where sums are not drawn.

    Args:
        model, estimator, loss: The study's parts.
        schedule: The bandwidth at each n.
        smallest: The first size. The others are powers of ten.
        replications: The most that a size gets.
        fewest: The least that a size gets. Far out, a loss over many windows varies little.
        work: A multiple of the usual amount of work, which is some seconds of one core.
    """
    require_between("sizes.work", work, 0, math.inf)
    linear = linear_form(model, estimator)
    if not (draws_sums(model, estimator) and isinstance(loss, Loss)):
        return None
    assert isinstance(model, FixedDesign) and linear
    study = _Study(model, linear, loss, schedule)
    fewest = min(fewest, replications)
    budget = work * _STEPS

    sizes = [smallest]
    for decade in range(_decade_above(smallest), round(math.log10(limits.SIZE)) + 1):
        longer = _rungs(smallest, decade)
        if not study.has_grid(longer[-1]):
            break
        long_enough = sizes[-1] >= _SHORTEST_REACH * smallest
        if long_enough and not (study.affords(longer, fewest, budget) and study.resolves(longer[-1], smallest)):
            break
        sizes = longer
    sizes = [n for n in sizes if n == smallest or study.avoids_long_paths(n)]
    counts = _allocated([study.cost(n) for n in sizes], budget, fewest, replications)
    return dict(zip(sizes, counts))


def sums_memory(model: Model, estimator: Estimator, loss: Given, schedule: Schedule, n: int) -> int:
    """The bytes that drawing sums at one size keeps, for a pair that `draws_sums` accepts."""
    linear = linear_form(model, estimator)
    assert isinstance(model, FixedDesign) and linear and isinstance(loss, Loss)
    return round(_Study(model, linear, loss, schedule).cost(n).memory)


def _decade_above(size: int) -> int:
    """The exponent of the first power of ten that is at least twice `size`."""
    return math.ceil(math.log10(2 * size))


def _rungs(smallest: int, top_decade: int) -> list[int]:
    """`smallest`, then powers of ten at equal ratios up to the top; on a short ladder, with 3 times each between."""
    lowest = _decade_above(smallest)
    stride = math.ceil((top_decade - lowest + 1) / (_RUNGS - 1))
    sizes = [10**decade for decade in range(top_decade, lowest - 1, -stride)]
    if 2 * len(sizes) < _RUNGS:
        sizes += [3 * n // 10 for n in sizes if 3 * n >= 20 * smallest]
    return [smallest, *sorted(int(float(n)) for n in sizes)]


def _allocated(costs: list[Cost], budget: float, fewest: int, most: int) -> list[int]:
    """The replications that the budget buys, in proportion to 1/sqrt(cost) (Neyman's allocation) within the limits."""
    each = np.array([cost.replication for cost in costs])
    left = budget - sum(cost.setup for cost in costs)
    counts = np.full(len(each), fewest)
    for at_dearest in np.geomspace(1, most, 200):
        wanted = np.clip(np.round(at_dearest * np.sqrt(each.max() / each)), fewest, most).astype(int)
        if wanted @ each > left:
            break
        counts = wanted
    return counts.tolist()


class _Study(NamedTuple):
    """What the ladder has to know of a study whose sums are drawn."""

    model: FixedDesign
    estimator: LPR
    loss: Loss
    schedule: Schedule

    def points(self, n: int) -> float:
        """About how many points the loss looks at."""
        if not isinstance(self.loss, OverInterval):
            return 1.0
        low, high = self.loss.region(self.model)
        wide = (high - low) / 2
        per_bandwidth = (len(self.loss.axes(self.model, wide, self.estimator.resolution)[0]) - 1) / 2
        return per_bandwidth * max((high - low) / self.schedule(n), 2)

    def cost(self, n: int) -> Cost:
        """The constants are measured, to within a factor of two."""
        kernel = self.estimator.shape
        size = self.estimator.degree + 1
        points = self.points(n)
        lags = size if self.estimator.whitening else 1
        noise = self.model.noise
        order = len(noise.state_space.ar) if isinstance(noise, Recursion) else 0
        if kernel.gaussian:
            cells = points / 4 + 40
            terms = size + 15
            combining = 80 * size * points
        else:
            cells = points + 2
            terms = size + len(kernel.right) - 1
            combining = terms**2 * points
        normals = lags * terms + order
        replication = 2000 + cells * normals * (2 + normals / 4) + lags * combining + 6 * points

        setup = 3e6 + lags * (cells * (800 + 20 * terms**2) + 5 * combining)
        memory = points * (80 + 8 * size * (lags + 1)) + 80 * cells
        if self.model.density is not None:  # each cell then has a law of its own
            setup += cells * (8000 + 250 * normals**2)
            memory += 16 * cells * normals**2
        if not isinstance(noise, Recursion):  # long memory, whose law is factored cell by cell
            carried = normals * exponential_count(n)
            own_laws = cells if self.model.density else _KINDS
            setup += cells * (40_000 + 100 * carried) + own_laws * math.log2(n) * 50 * carried
            replication += cells * carried / 2
            memory += 8 * carried * (cells + 2 * own_laws)
        if isinstance(self.loss, MISE):  # its exact risk
            setup = 2 * setup + points * 150 * normals**2
        return Cost(setup, replication, memory)

    def affords(self, sizes: list[int], replications: int, budget: float) -> bool:
        costs = [self.cost(n) for n in sizes]
        steps = sum(cost.setup + replications * cost.replication for cost in costs)
        return steps <= budget and sum(cost.memory for cost in costs) <= _BYTES

    def has_grid(self, n: int) -> bool:
        return self.schedule(n) >= NARROWEST and self.points(n) <= limits.GRID_POINTS

    def resolves(self, n: int, smallest: int) -> bool:
        """Whether floating point can place the design at n, and tell each part of the error from the truth."""
        bandwidth = self.schedule(n)
        line = np.linspace(*self.loss.region(self.model), _DENSITY_PROBES)
        if bandwidth < _SPARSE and self.model.law.pdf(line).min() < _SPARSE:
            return False
        derivative = self.estimator.derivative
        floor = _RESOLVED * truth_scale(self.model, derivative)
        noise = self.model.noise.sd / math.sqrt(n * min(bandwidth, 1)) / bandwidth**derivative
        if noise < floor and self.loss.part != "bias":
            return False
        if self.loss.part == "stochastic":
            return True
        return not self._bias(n) < floor < self._bias(smallest)

    def _bias(self, n: int) -> float:
        """The largest at a few points; NaN if it is not known."""
        bandwidth = self.schedule(n)
        grid = probes(self.model, self.loss, bandwidth, self.estimator.shape.reach)
        bias = None if grid is None else probed_bias(self.model, self.estimator, grid.points, bandwidth, n, n)
        return math.nan if bias is None else float(np.abs(bias).max())

    def avoids_long_paths(self, n: int) -> bool:
        """False for a size whose thin windows would call for paths, if those would be long."""
        if not _AFFORDABLE_PATH < n <= LONGEST_PATH:
            return True
        bandwidth = self.schedule(n)
        grid = self.loss.grid(self.model, bandwidth, self.estimator.resolution)
        return CellFit(self.model, self.estimator, grid.points, bandwidth, n).usable
