"""Window sums from cell moments for the normal density, by Greengard and Strain's fast Gauss transform.

The axis is a row of boxes one bandwidth wide, and each box is two cells. Over a box the sum of y K(u) is one
Taylor series in the evaluation point. Its coefficients are a fixed matrix times the moments of the 40 cells
around the box, and its derivatives give the sums of y K(u) u^j. Both series reach rounding error.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial.hermite_e import hermevander

from simstudy.arrays import Array, readonly
from simstudy.compiled import Terms, fused, strict, vectorised
from simstudy.windows.cells import extent, fill_centres
from simstudy.windows.combine import recentre
from simstudy.windows.intrinsics import CACHE_LINE, stack
from simstudy.windows.kernels import GAUSSIAN_REACH

CELL_TERMS = 14  # of the Taylor series on a cell: exact to 2e-14
_BOX_TERMS = 20  # of the series on a box, which is twice as wide: exact to 1e-15
_ROOM = 40  # for the longest series, that of the highest power at the highest degree
_SIDE = round(2 * GAUSSIAN_REACH)  # cells in reach on each side of a box
_NEAR = 2 * _SIDE + 2  # cells that a box's series draws on
_FOLDED = _NEAR // 2 * _ROOM
_SPARE = 1  # further cell on each side, in case rounding moves a window's end
_DRIFT = 1e-13  # a centre that is this few bandwidths from its ideal place needs no correction


class Boxes(NamedTuple):
    """The boxes that hold evaluation points."""

    first_cells: Array  # where each one's near cells begin
    starts: Array  # where each one's evaluation points begin, and where the last one's end
    offsets: Array  # of each point from the middle of its box, in bandwidths
    drifts: Array  # of each cell's centre from its ideal place, by rounding, in bandwidths


@strict
def _cut(at: Array, bandwidth: float) -> tuple:
    """Edge number s is at[0] + s bandwidth / 2, and is kept if a window can reach it.

    Ideal places are measured from the start of each unbroken run of cells, which keeps their digits.
    """
    most = int(min((_NEAR + 2 * _SPARE + 1) * len(at), 2 * (at[-1] - at[0]) / bandwidth + 2 * _NEAR))
    edges = np.empty(most)
    ideal = np.zeros(most + 1)
    origins = np.zeros(most + 1)
    first_cells = np.empty(len(at), np.int64)
    starts = np.empty(len(at) + 1, np.int64)
    offsets = np.empty(len(at))

    count = boxes = 0
    step = origin_step = box = -math.inf
    origin = 0.0
    for i in range(len(at)):
        own = np.floor((at[i] - at[0]) / bandwidth)
        if own != box:
            box = own
            if step < 2 * box - _SIDE - _SPARE:
                step = origin_step = 2 * box - _SIDE - _SPARE
                origin = at[0] + step * bandwidth / 2
            while step <= 2 * box + 2 + _SIDE + _SPARE:
                edges[count] = at[0] + step * bandwidth / 2
                origins[count] = origin
                ideal[count] = (step - 0.5 - origin_step) / 2
                count += 1
                step += 1
            first_cells[boxes] = count - _NEAR - _SPARE
            starts[boxes] = i
            boxes += 1
        offsets[i] = (at[i] - origin) / bandwidth - (2 * box + 1 - origin_step) / 2
    starts[boxes] = len(at)

    centres = np.empty(count + 1)
    fill_centres(edges, count, centres)
    drifts = np.zeros(count + 1)
    for cell in range(count):
        if ideal[cell] > 0:  # else it is the gap before a run
            drifts[cell] = (centres[cell] - origins[cell]) / bandwidth - ideal[cell]

    bounds = np.empty((3, len(at)), np.int64)
    for row in range(3):
        cell = 0
        for i in range(len(at)):
            while cell < count and edges[cell] <= at[i] + (row - 1) * GAUSSIAN_REACH * bandwidth:
                cell += 1
            bounds[row, i] = cell
    return edges[:count], bounds, centres, first_cells[:boxes], starts[: boxes + 1], offsets, drifts


def cut(at: Array, bandwidth: float) -> tuple[Array, Array, Array, Boxes]:
    """The edges, bounds and centres, as `cells.cut` gives them, and the boxes."""
    edges, bounds, centres, *boxes = _cut(at, bandwidth)
    return edges, bounds, centres, Boxes(*boxes)


@cache
def _translation(terms: int, powers: int) -> Array:
    """[l, (c, k)]: the coefficient of s^l t^k in K(d + t - s), where d runs from a box's middle to near cell c's.

    It is (-1)^k He_(k+l)(d) K(d) / (k! l!), for the Hermite polynomials He. Only the cells on the left are
    listed, as a cell's mirror image has the same coefficients times (-1)^(k+l).
    """
    length = 4 * math.ceil((_BOX_TERMS + powers - 2) / 4)
    distances = (np.arange(_NEAR // 2) - (_NEAR - 1) / 2) / 2
    density = np.exp(-(distances**2) / 2) / math.sqrt(2 * math.pi)
    derivatives = hermevander(distances, length + terms) * density[:, None]
    factorials = np.cumprod(np.maximum(np.arange(float(max(length, terms))), 1))
    of_s, cell, of_t = np.ogrid[:length, : _NEAR // 2, :terms]
    table = (-1.0) ** of_t * derivatives[cell, of_s + of_t] / (factorials[of_t] * factorials[of_s])
    return _aligned(table.reshape(length, -1))


def _aligned(table: Array) -> Array:
    """A copy that starts on a line of the processor's cache, so that no vector load has to span two."""
    room = np.empty(table.size + CACHE_LINE)
    start = -room.ctypes.data % CACHE_LINE // room.itemsize
    copy = room[start : start + table.size].reshape(table.shape)
    copy[:] = table
    return readonly(copy)


@fused
def _to_ideal_centres(moments: Array, drifts: Array) -> None:
    for r in range(len(moments)):
        for cell in range(len(drifts)):
            recentre(moments[r, cell], drifts[cell], moments.shape[2])


@vectorised
def _box_series(moments: Array, first_cells: Array, translation: Array, series: Array, terms: Terms) -> None:
    """series[r, box] is the translation of the box's near moments. Mirror cells are added first, which halves it."""
    count = len(terms)
    for_even = stack(_FOLDED, 0.0)
    for_odd = stack(_FOLDED, 0.0)
    for r in range(len(moments)):
        for box in range(len(first_cells)):
            near = moments[r, first_cells[box] :]
            for cell in range(_NEAR // 2):
                for k in range(count):
                    mirror = near[_NEAR - 1 - cell, k] * (1 - 2 * (k % 2))
                    for_even[cell * count + k] = near[cell, k] + mirror
                    for_odd[cell * count + k] = near[cell, k] - mirror
            for row in range(0, len(translation), 4):  # four rows share each load
                s0 = s1 = s2 = s3 = 0.0
                for i in range(translation.shape[1]):
                    s0 += translation[row, i] * for_even[i]
                    s1 += translation[row + 1, i] * for_odd[i]
                    s2 += translation[row + 2, i] * for_even[i]
                    s3 += translation[row + 3, i] * for_odd[i]
                series[r, box, row] = s0
                series[r, box, row + 1] = s1
                series[r, box, row + 2] = s2
                series[r, box, row + 3] = s3


@fused
def _evaluate(series: Array, starts: Array, offsets: Array, out: Array) -> None:
    """out[r, i, j] = G_j(offsets[i]), where G_0 is the box's series and G_(j+1) = G_j' + j G_(j-1)."""
    length = series.shape[2]
    current = stack(_ROOM, 0.0)
    previous = stack(_ROOM, 0.0)
    for r in range(len(series)):
        for box in range(len(starts) - 1):
            for k in range(length):
                current[k] = series[r, box, k]
                previous[k] = 0.0
            current[length] = 0.0
            for j in range(out.shape[2]):
                for i in range(starts[box], starts[box + 1]):
                    s = offsets[i]
                    fourth = (s * s) * (s * s)
                    p0 = p1 = p2 = p3 = 0.0
                    for k in range(length - 4, -1, -4):  # Horner's rule, in four independent chains
                        p0 = p0 * fourth + current[k]
                        p1 = p1 * fourth + current[k + 1]
                        p2 = p2 * fourth + current[k + 2]
                        p3 = p3 * fourth + current[k + 3]
                    out[r, i, j] = p0 + s * p1 + s * s * (p2 + s * p3)
                for k in range(length):
                    following = (k + 1) * current[k + 1] + j * previous[k]
                    previous[k] = current[k]
                    current[k] = following


def gaussian_windows(moments: Array, boxes: Boxes, drifted: bool, powers: int) -> Array:
    """[r, i, j]: the sum of y K(u) u^j over window i, from the cell moments moments[r]."""
    rest, _, terms = moments.shape
    if drifted:
        moments = moments.copy()
        _to_ideal_centres(moments, boxes.drifts)
    translation = _translation(terms, powers)
    series = np.empty((rest, len(boxes.first_cells), len(translation)))
    _box_series(moments, boxes.first_cells, translation, series, (0,) * terms)
    sums = np.empty((rest, len(boxes.offsets), powers))
    _evaluate(series, boxes.starts, boxes.offsets, sums)
    return sums


def has_drift(at: Array, bandwidth: float) -> bool:
    """Whether floats near these points are so coarse that the cells' centres need correcting."""
    return math.ulp(extent(at)) > _DRIFT * bandwidth
