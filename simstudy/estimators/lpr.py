"""Local polynomial regression: plain (LPR), whitened with a known rho (GLPR) or an estimated one (FLPR)."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from simstudy import limits
from simstudy.arrays import Array, readonly
from simstudy.errors import require, require_between, require_count, require_option
from simstudy.estimators import data
from simstudy.estimators.base import Estimate
from simstudy.estimators.fitted import Fitted, chosen, fitted, warn_if_undefined
from simstudy.estimators.local import LocalEstimator, Sums
from simstudy.windows.cells import increasing
from simstudy.windows.pilot import Pilot
from simstudy.windows.smoother import Smoother
from simstudy.windows.solve import derivative_rows, row_products
from simstudy.windows.windows import Windows

_FLAT = 1e-3  # responses that vary by less than this share of their size are centred, which saves three digits


def _require_time_order(x: Array) -> None:
    ordered = increasing(readonly(x.ravel()), False)
    require(ordered, "x", "must not decrease when rho is given: rows are in time order.")


@dataclass(frozen=True, kw_only=True)
class LPR(LocalEstimator):
    """Local polynomial regression: j! beta_j, where (X'WX) beta = X'WY around each point a.

    X holds the powers of x_t - a, and W the kernel weights K((x_t - a) / h).

    Args:
        degree: The degree of the polynomial.
        derivative: j, the derivative of the regression function to estimate; at most `degree`.
        kernel: The name of K.
        bandwidth: The rule that gives h.
    """

    degree: int = 1
    derivative: int = 0

    option = "lpr"
    takes = ("pairs",)

    def __post_init__(self) -> None:
        require_count("degree", self.degree, 0, limits.DEGREE)
        require_count("derivative", self.derivative, 0, limits.DEGREE)
        problem = f"= {self.derivative} is above the degree, {self.degree}."
        require(self.derivative <= self.degree, "derivative", problem)
        super().__post_init__()

    @property
    def whitening(self) -> float | None:
        """The rho with which it whitens the errors, or None if that depends on the data."""
        return 0.0

    @property
    def target(self) -> int:
        return self.derivative

    @property
    def order(self) -> int:
        return self.degree + 1

    @property
    def local_degree(self) -> int:
        return self.degree

    @property
    def plain(self) -> "LPR":
        return LPR(degree=self.degree, kernel=self.kernel)

    def smoother(self, at: Array, bandwidth: float | Array, x: Array) -> Smoother:
        """The local problems of the design x."""
        return Smoother(Windows(at, bandwidth, self.shape), x, self.degree)

    def from_sums(self, sums: Sums, bandwidth: float | Array) -> Array:
        """The fit without whitening."""
        rows = derivative_rows(sums.design, self.derivative, np.asarray(bandwidth).item())
        return row_products(rows, sums.response)

    def prepare(self, at: Array, bandwidth: float | Array, design: Array | None = None) -> Estimate:
        if design is None:
            return super().prepare(at, bandwidth)
        return self._on_fixed_design(at, bandwidth, design)

    def _on_fixed_design(self, at: Array, bandwidth: float | Array, design: Array) -> Estimate:
        smoother = self.smoother(at, bandwidth, design)
        rho = self.whitening or 0.0
        coefficients = smoother.coefficients(self.derivative, rho)
        return lambda x, y: smoother.apply(coefficients, np.asarray(y), rho)


@dataclass(frozen=True, kw_only=True)
class _Whitened(LPR):
    """LPR after the Prais-Winsten transform P, which turns AR(1) errors into white noise."""

    takes = ("ordered pairs",)

    def symbols(self) -> dict[str, Any]:
        return super().symbols() | {"whitened": True}

    def prepare(self, at: Array, bandwidth: float | Array, design: Array | None = None) -> Estimate:
        if design is not None:
            return self._on_fixed_design(at, bandwidth, design)

        def estimate(x: Array, y: Array | None) -> Array:
            _require_time_order(x)
            return self._on_fixed_design(at, bandwidth, x)(x, y)

        return estimate


@dataclass(frozen=True, kw_only=True)
class GLPR(_Whitened):
    """Generalised LPR: j! beta_j, where (X'P'WPX) beta = X'P'WPY and P whitens AR(1) errors.

    Args:
        rho: The coefficient in P. In a study, None takes the errors' own lag-one autocorrelation.
        degree, derivative, kernel, bandwidth: As for `LPR`.
    """

    rho: float | None = None

    option = "glpr"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.rho is not None:
            require_between("rho", self.rho, -1, 1)

    @property
    def whitening(self) -> float | None:
        return float(self.rho or 0)


@dataclass(frozen=True, kw_only=True)
class FLPR(_Whitened):
    """Feasible GLPR, whose rho is the lag-one autocorrelation of the residuals of LPR.

    Args:
        degree, derivative, kernel, bandwidth: As for `LPR`.
    """

    option = "flpr"

    @property
    def whitening(self) -> float | None:
        return None

    def pilot(self, bandwidth: float | Array, design: Array) -> Pilot:
        """The first fit, whose residuals give rho."""
        return Pilot(design.ravel(), float(np.max(bandwidth)), self.degree, self.shape)

    def _on_fixed_design(self, at: Array, bandwidth: float | Array, design: Array) -> Estimate:
        smoother = self.smoother(at, bandwidth, design)
        coefficients = smoother.for_any_rho(self.derivative)
        pilot = self.pilot(bandwidth, design)

        def estimate(x: Array, y: Any) -> Array:
            rho = pilot.rho(y)
            return smoother.apply(coefficients(rho), y, rho)

        return estimate


def _level(y: Array) -> float:
    """A value to take from responses that lie far from 0, and otherwise 0. Three of them usually tell."""
    first = y.item(0)
    allowed = _FLAT * abs(first)
    if abs(first - y.item(-1)) + abs(first - y.item(len(y) // 2)) < allowed and np.ptp(y) < allowed:
        return first
    return 0.0


def local_polynomial(
    x: ArrayLike,
    y: ArrayLike,
    at: ArrayLike,
    bandwidth: float | str,
    degree: int = 1,
    derivative: int = 0,
    kernel: str = "epanechnikov",
    rho: float | str = 0.0,
) -> Fitted:
    """j! beta_j, where (X'P'WPX) beta = X'P'WPY around each point a; exactly, in O(n + m).

    X holds the powers of x_t - a, W the kernel weights K((x_t - a) / h), and P whitens AR(1) errors.

    Args:
        x: The n positions. With `rho` they are in time order, and must not decrease.
        y: The n responses.
        at: The m points a.
        bandwidth: h; or "cv" or "rule_of_thumb", to choose it from the data.
        degree: The degree of the polynomial.
        derivative: j, the derivative of the regression function to estimate; at most `degree`.
        kernel: The name of K.
        rho: The coefficient in P. 0 is LPR, and another number is GLPR. "estimate" is FLPR, whose rho is
            the lag-one autocorrelation of the residuals of LPR, wherever that fit is defined.

    Returns:
        An array of m estimates, with NaN where a window has too few distinct points. Its attributes
        `bandwidth` and `rho` are the values that were used.
    """
    estimator = LPR(degree=degree, derivative=derivative, kernel=kernel)
    if isinstance(rho, str):
        require_option("rho", rho, ["estimate"])
    else:
        require_between("rho", rho, -1, 1)
    x = data.positions("x", x)
    require(x.shape[1] == 1, "x", "must have one coordinate.")
    y = data.responses(y, x, "x")
    at = data.points(at, 1)
    if rho:
        _require_time_order(x)

    level = _level(y)
    if level:
        y = y - level
    width = data.bandwidths(chosen(bandwidth, estimator, x, y) if isinstance(bandwidth, str) else bandwidth)
    if isinstance(rho, str):
        rho = FLPR(degree=degree, kernel=kernel).pilot(width, x).rho(y)
    if not len(at) or math.isnan(rho):
        undefined = np.full(len(at), np.nan)
        warn_if_undefined(undefined, bandwidth)
        return fitted(undefined, width, rho)

    if rho:
        estimator = GLPR(degree=degree, derivative=derivative, kernel=kernel, rho=rho)
    estimate = estimator.prepare(at, width)(x, y)
    warn_if_undefined(estimate, bandwidth)
    if level and not derivative:
        estimate += level
    return fitted(estimate, width, float(rho))
