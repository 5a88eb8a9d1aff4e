"""Local polynomial regression: plain (LPR), whitened with a known rho (GLPR) or an estimated one (FLPR)."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from simstudy import limits
from simstudy.arrays import Array, readonly
from simstudy.errors import require, require_between, require_count, require_option
from simstudy.estimators import data
from simstudy.estimators.base import Estimate, KernelEstimator
from simstudy.windows.cells import increasing
from simstudy.windows.pilot import Pilot
from simstudy.windows.smoother import Smoother
from simstudy.windows.solve import row_products
from simstudy.windows.windows import Windows


@dataclass(frozen=True, kw_only=True)
class LPR(KernelEstimator):
    degree: int = 1
    derivative: int = 0

    models: ClassVar[tuple[str, ...]] = ("fixed_design", "regression", "volatility")

    def __post_init__(self) -> None:
        super().__post_init__()
        require_count("degree", self.degree, 0, limits.DEGREE)
        require_count("derivative", self.derivative, 0, limits.DEGREE)
        require(
            self.derivative <= self.degree, "derivative", f"= {self.derivative} is above the degree, {self.degree}."
        )

    @property
    def whitening(self) -> float | None:
        """The rho in P, or None if it depends on the data."""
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
        return Smoother(Windows(at, bandwidth, self.shape), x, self.degree)

    def prepare(self, at: Array, bandwidth: float | Array, design: Array | None = None) -> Estimate:
        if design is not None:
            smoother, rho = self.smoother(at, bandwidth, design), self.whitening or 0.0
            coefficients = smoother.coefficients(self.derivative, rho)
            return lambda x, y: smoother.apply(coefficients, np.asarray(y), rho)
        windows = Windows(at, bandwidth, self.shape)

        def estimate(x: Array, y: Array | None) -> Array:
            smoother = Smoother(windows, x, self.degree, y)
            return row_products(smoother.coefficients(self.derivative)[0], smoother.scan.response)

        return estimate


@dataclass(frozen=True, kw_only=True)
class GLPR(LPR):
    rho: float | None = None  # in a study, None takes the errors' own lag-one autocorrelation

    models = ("fixed_design",)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.rho is not None:
            require_between("rho", self.rho, -1, 1)

    @property
    def whitening(self) -> float | None:
        return float(self.rho or 0)

    @property
    def memory(self) -> int:
        return 16


@dataclass(frozen=True, kw_only=True)
class FLPR(LPR):
    models = ("fixed_design",)

    @property
    def whitening(self) -> float | None:
        return None

    @property
    def memory(self) -> int:
        return 120 + 8 * (self.degree + len(self.shape.right))

    def pilot(self, bandwidth: float | Array, design: Array) -> Pilot:
        return Pilot(design.ravel(), float(np.max(bandwidth)), self.degree, self.shape)

    def prepare(self, at: Array, bandwidth: float | Array, design: Array | None = None) -> Estimate:
        assert design is not None
        smoother, pilot = self.smoother(at, bandwidth, design), self.pilot(bandwidth, design)

        def estimate(x: Array, y: Any) -> Array:
            rho = pilot.rho(y)
            return smoother.apply(smoother.coefficients(self.derivative, rho), y, rho)

        return estimate


def local_polynomial(
    x: Any,
    y: Any,
    at: Any,
    bandwidth: float,
    degree: int = 1,
    derivative: int = 0,
    kernel: str = "epanechnikov",
    rho: float | str = 0.0,
) -> Array:
    """derivative! beta_derivative, where (X'P'WPX) beta = X'P'WPY around each point of `at`; in O(n + m).

    X holds the powers of x - a up to `degree`, W the kernel weights, and P whitens AR(1) errors.
    rho = 0 is LPR, another number is GLPR, and "estimate" is FLPR, whose rho is the lag-one
    autocorrelation of the residuals of LPR. With rho, rows are in time order and x must not decrease.
    A window with too few distinct points gives NaN.
    """
    settings: dict[str, Any] = {"degree": degree, "derivative": derivative, "kernel": kernel}
    if isinstance(rho, str):
        require_option("rho", rho, ["estimate"])
        estimator: LPR = FLPR(**settings)
    else:
        require_between("rho", rho, -1, 1)
        estimator = GLPR(**settings, rho=rho) if rho else LPR(**settings)
    x = data.positions("x", x)
    require(x.shape[1] == 1, "x", "must have one coordinate.")
    y, at, width = data.responses(y, x, "x"), data.points(at, 1), data.bandwidths(bandwidth, 1, "")
    require(
        not rho or increasing(readonly(x[:, 0]), False),
        "x",
        "must not decrease when rho is given: rows are in time order.",
    )
    if not len(at):
        return np.empty(0)
    far = abs(y[0] - y[-1]) + abs(y[0] - y[len(y) // 2]) < 1e-3 * abs(y[0]) and np.ptp(y) < 1e-3 * abs(y[0])
    level = y[0] if far else 0.0  # responses far from 0 would cost digits
    estimate = estimator.prepare(at, width, x if rho else None)(x, y - level if level else y)
    return estimate + level if level and not derivative else estimate
