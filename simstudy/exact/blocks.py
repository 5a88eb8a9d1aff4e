"""The law of a block's sums under Gaussian ARMA errors, at any length.

The block's vector holds its sums, and then the errors' state at its end. Given the state before the block,
that vector is normal. Once a block outlasts the errors' memory, its law is a polynomial in 1/m.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander

from simstudy.arrays import Array
from simstudy.exact.joins import halved, put, take
from simstudy.processes.arma import StateSpace

_FORGOTTEN = 1e-18  # the share of a state that is left when a block has outlasted the errors' memory


class Laws(NamedTuple):
    """The law of each block's sums and last state, given the state s before it: N(loading s, covariance)."""

    loading: Array  # (blocks, sums + order, order)
    covariance: Array  # (blocks, sums + order, sums + order)

    @property
    def order(self) -> int:
        return self.loading.shape[2]

    @property
    def sums(self) -> int:
        return self.loading.shape[1] - self.order

    def mixed(self, matrices: Array) -> "Laws":
        """The laws of other sums, each a row of `matrices` times the present ones."""
        blocks, sums, _ = matrices.shape
        whole = np.zeros((blocks, sums + self.order, self.sums + self.order))
        whole[:, :sums, : self.sums] = matrices
        whole[:, sums:, self.sums :] = np.eye(self.order)
        return Laws(whole @ self.loading, whole @ self.covariance @ whole.mT)

    def then(self, later: "Laws") -> "Laws":
        """Join each block to the one that follows it in time, adding their sums."""
        carry = np.zeros(self.covariance.shape)
        carry[:, : self.sums, : self.sums] = np.eye(self.sums)
        carry[:, :, self.sums :] = later.loading
        return Laws(carry @ self.loading, carry @ self.covariance @ carry.mT + later.covariance)


class Blocks:
    """The laws of blocks of any length.

    Args:
        space: The errors.
        whitening: The rho of w_t.
        sums: The number of powers of v.
    """

    def __init__(self, space: StateSpace, whitening: float, sums: int) -> None:
        self.space = space
        self.whitening = whitening
        self.sums = sums
        self.order = len(space.ar)
        self._step = np.eye(self.order, k=1)
        self._step[:, 0] = space.ar
        self._degree = 2 * sums  # of the law, as a polynomial in 1/m
        self._long = self._memory()

    def empty(self, blocks: int, sums: int) -> Laws:
        """Blocks with no points, which pass the state on."""
        size = sums + self.order
        loading = np.zeros((blocks, size, self.order))
        loading[:, sums:] = np.eye(self.order)
        return Laws(loading, np.zeros((blocks, size, size)))

    def point(self, own: float, previous: float) -> Laws:
        """The law of a single point, whose sums all equal own e_t + previous e_(t-1)."""
        loading = self.space.loading
        on_state = own * self._step[0] + previous * np.eye(self.order)[0]
        on_shock = np.append(np.full(self.sums, own * loading[0]), loading)
        return Laws(np.vstack([*[on_state] * self.sums, self._step])[None], np.outer(on_shock, on_shock)[None])

    def __call__(self, lengths: Array) -> Laws:
        """The laws of blocks of these whole, positive lengths, which are floats."""
        distinct, places = np.unique(lengths, return_inverse=True)
        short = distinct < self._long
        laws = self.empty(len(distinct), self.sums)
        if short.any():
            put(laws, short, self._joined(distinct[short]))
        if not short.all():
            put(laws, ~short, self._interpolated(distinct[~short]))
        return take(laws, places)

    def _memory(self) -> float:
        """A length from which the state is forgotten, and which leaves room for distinct nodes in 1/m."""
        length = 1.0
        step = self._step
        while length < self._degree**2 or np.abs(step).max() > _FORGOTTEN:
            step = step @ step
            length *= 2
        return 4 * length

    def _joined(self, lengths: Array) -> Laws:
        return halved(lengths, self.point(1.0, -self.whitening), self.sums)

    def _growth(self, lengths: Array) -> Array:
        """The covariances of the sums grow as m, and the others not at all."""
        growth = np.ones((len(lengths), self.sums + self.order, self.sums + self.order))
        growth[:, : self.sums, : self.sums] = lengths[:, None, None]
        return growth

    def _basis(self, lengths: Array) -> Array:
        return chebvander(2 * self._long / lengths - 1, self._degree)

    @cached_property
    def _series(self) -> Laws:
        """The Chebyshev coefficients, in 1/m, of a long block's law."""
        lengths = np.round(2 * self._long / (1 + chebpts1(self._degree + 1)))
        laws = self._joined(lengths)
        inverse = np.linalg.inv(self._basis(lengths))
        return Laws(
            np.tensordot(inverse, laws.loading, 1), np.tensordot(inverse, laws.covariance / self._growth(lengths), 1)
        )

    def _interpolated(self, lengths: Array) -> Laws:
        basis = self._basis(lengths)
        loading = np.tensordot(basis, self._series.loading, 1)
        return Laws(loading, np.tensordot(basis, self._series.covariance, 1) * self._growth(lengths))
