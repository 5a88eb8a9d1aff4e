"""Sums over a block of m successive points, built from those over its halves in O(log m) joins.

Within a block, v_t = 2t/m - 1 for t = 1, ..., m, and w_t = e_t - rho e_(t-1) is the whitened error. The block's
sums are those of v_t^k w_t. A half's v is linear in the whole's, so its sums enter by a binomial shift.
"""

from collections.abc import Iterator
from functools import cache
from typing import Protocol, Self, TypeVar

import numpy as np
from scipy.special import comb

from simstudy.arrays import Array


class Joinable(Protocol):
    """The laws of several blocks' sums: a tuple of arrays, each with a row per block."""

    def __iter__(self) -> Iterator[Array]: ...

    def mixed(self, matrices: Array) -> Self:
        """The laws of other sums, each a row of `matrices` times the present ones."""

    def then(self, later: Self) -> Self:
        """Join each block to the one that follows it in time, adding their sums."""


J = TypeVar("J", bound=Joinable)
J_co = TypeVar("J_co", bound=Joinable, covariant=True)


class BlockLaws(Protocol[J_co]):
    """The laws of blocks under one error process."""

    def empty(self, blocks: int, sums: int) -> J_co:
        """Blocks with no points."""

    def point(self, own: float, previous: float) -> J_co:
        """One block of a single point, whose sums all equal own e_t + previous e_(t-1)."""

    def __call__(self, lengths: Array) -> J_co:
        """Blocks of these whole, positive lengths, which are floats."""


def take(laws: J, blocks: Array) -> J:
    return type(laws)(*(values[blocks] for values in laws))


def put(laws: J, blocks: Array, new: J) -> None:
    for values, new_values in zip(laws, new):
        values[blocks] = new_values


@cache
def _binomials(size: int) -> tuple[Array, Array]:
    """The coefficients (k choose j), and the differences k - j where they are not negative."""
    k, j = np.ogrid[:size, :size]
    return comb(k, j), np.maximum(k - j, 0)


def substitution(scale: Array, shift: Array, size: int) -> Array:
    """[i, k, j]: the coefficient of v^j in (scale_i v + shift_i)^k."""
    binomials, differences = _binomials(size)
    shifts = np.vander(shift, size, increasing=True)
    scales = np.vander(scale, size, increasing=True)
    return binomials * shifts[:, differences] * scales[:, None, :]


def halved(lengths: Array, point: J, sums: int) -> J:
    """The laws of blocks of these lengths, given that of a single point."""
    distinct, places = np.unique(lengths, return_inverse=True)
    several = distinct > 1
    if not several.any():
        return take(point, places)

    wholes = distinct[several]
    halves = np.concatenate([wholes // 2, wholes - wholes // 2])
    shares = halves / np.tile(wholes, 2)
    shifts = (1 - shares) * np.repeat([-1, 1], len(wholes))
    parts = halved(halves, point, sums).mixed(substitution(shares, shifts, sums))
    earlier = np.arange(len(wholes))
    laws = take(point, np.zeros(len(distinct), int))
    put(laws, several, take(parts, earlier).then(take(parts, earlier + len(wholes))))
    return take(laws, places)


def joined_by_cell(laws: J, cells: Array) -> tuple[J, Array]:
    """Join the blocks of each cell, neighbours in pairs, until each cell is one block. Return those cells too."""
    while (cells[1:] == cells[:-1]).any():
        ranks = np.arange(len(cells)) - cells.searchsorted(cells)
        kept = ranks % 2 == 0
        later = np.flatnonzero(~kept)
        put(laws, later - 1, take(laws, later - 1).then(take(laws, later)))
        laws = take(laws, kept)
        cells = cells[kept]
    return laws, cells
