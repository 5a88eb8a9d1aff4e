"""What every estimator offers to a study."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from simstudy.arrays import Array
from simstudy.errors import ParameterError, choose, quote, require_between, require_option
from simstudy.estimators.bandwidth import Bandwidth, CustomBandwidth, Optimal, Power, RuleOfThumb
from simstudy.estimators.cross_validation import CrossValidation
from simstudy.estimators.folds import Folds
from simstudy.windows.kernels import KERNELS, Kernel

Estimate = Callable[[Array, Array | None], Array]  # (x, y) -> one value per evaluation point
BandwidthLike = Bandwidth | float | str | Callable[..., float]

NAMED_RULES: Mapping[str, Bandwidth] = {"cv": CrossValidation(), "rule_of_thumb": RuleOfThumb()}


def as_rule(bandwidth: BandwidthLike) -> Bandwidth:
    """The rule that a user means by a number, a name or a function."""
    if isinstance(bandwidth, Bandwidth):
        return bandwidth
    if isinstance(bandwidth, str):
        return choose("bandwidth", bandwidth, {**NAMED_RULES, "optimal": Optimal()})
    if isinstance(bandwidth, type):
        raise ParameterError("bandwidth", f"is the class {quote(bandwidth.__name__)}. Call it to make a rule.")
    if callable(bandwidth):
        return CustomBandwidth(function=bandwidth)
    require_between("bandwidth", bandwidth, 0, float("inf"))
    return Power(scale=float(bandwidth), exponent=0.0)


@dataclass(frozen=True, kw_only=True)
class Estimator:
    """Anything that turns a sample into an estimate. Derive from `PlainEstimator` or `CurveEstimator`."""

    option: ClassVar[str]  # its name in study files
    takes: ClassVar[tuple[str, ...]] = ()  # the kinds of data that it suits; empty for any

    def symbols(self) -> dict[str, Any]:
        """What theorems may ask about it. None is unknown."""
        return {
            "p": None,
            "j": 0,
            "order": None,
            "kernel_order": None,
            "kernel_compact": None,
            "kernel_continuous": None,
            "whitened": False,
        }


@dataclass(frozen=True, kw_only=True)
class PlainEstimator(Estimator, ABC):
    """An estimator that has no bandwidth: a function of the data."""

    @property
    def random(self) -> bool:
        """Whether it draws random numbers, as a bootstrap does. A study then also passes it a Generator, `rng`."""
        return False

    @abstractmethod
    def __call__(self, data: Any) -> Any:
        """A number, an array, or a mapping of named quantities."""


@dataclass(frozen=True, kw_only=True)
class CurveEstimator(Estimator, ABC):
    """An estimator of a function, at given points and with a bandwidth.

    Args:
        bandwidth: A rule such as `Power(scale=0.5)`; a number, which holds at every n; "cv" or
            "rule_of_thumb"; or a function of the data. It is kept as a rule.
    """

    bandwidth: BandwidthLike = Optimal()  # noqa: RUF009

    def __post_init__(self) -> None:
        rule = as_rule(self.bandwidth)
        object.__setattr__(self, "bandwidth", rule)
        rule.check(self)

    @abstractmethod
    def prepare(self, at: Array, bandwidth: float | Array, design: Array | None = None) -> Estimate:
        """Do the work that all replications share. `design` is their x, if that is fixed."""

    def left_out_fits(self, at: Array, bandwidth: float | Array, folds: Folds) -> list[Array]:
        """For cross-validation: for each fold, the estimate from all the others."""
        estimate = self.prepare(at, bandwidth)
        return [estimate(*rest) for rest in folds.rests]

    @property
    def rule(self) -> Bandwidth:
        """The field `bandwidth`, with its precise type."""
        return as_rule(self.bandwidth)

    @property
    def target(self) -> int:
        """The derivative of the truth that it estimates."""
        return 0

    @property
    def order(self) -> int:
        """The bias is O(h^order) on a smooth truth."""
        return 2

    @property
    def boundary_order(self) -> int:
        """The same, at an end of a fixed design."""
        return self.order

    @property
    def shape(self) -> Kernel:
        """The kernel for which its bandwidth is meant."""
        return KERNELS["epanechnikov"]

    @property
    def resolution(self) -> int:
        """Grid points per bandwidth that find the supremum of its error to within 1%."""
        return 16

    @property
    def plain(self) -> "CurveEstimator":
        """Its simplest relative that predicts the data, which cross-validation scores."""
        return self

    def symbols(self) -> dict[str, Any]:
        return super().symbols() | {"j": self.target}


@dataclass(frozen=True, kw_only=True)
class KernelEstimator(CurveEstimator):
    """A curve estimator that weights observations by a kernel.

    Args:
        kernel: A name in `windows.kernels.KERNELS`.
    """

    kernel: str = "epanechnikov"

    ratio: ClassVar[bool] = False  # whether it is a weighted mean of the responses

    def __post_init__(self) -> None:
        require_option("kernel", self.kernel, KERNELS)
        super().__post_init__()

    @property
    def shape(self) -> Kernel:
        return KERNELS[self.kernel]

    @property
    def order(self) -> int:
        return self.shape.order

    @property
    def boundary_order(self) -> int:
        return self.local_degree + 1

    @property
    def local_degree(self) -> int:
        """The degree of the polynomial that it fits in each window."""
        return 0

    @property
    def resolution(self) -> int:
        if not self.shape.continuous:  # the error is then as rough as Brownian motion
            return 1024
        if self.shape.gaussian:
            return 8
        if self.order > 2:
            return 32
        return 16

    def symbols(self) -> dict[str, Any]:
        return super().symbols() | {
            "p": self.local_degree,
            "order": self.order,
            "kernel_order": self.shape.order,
            "kernel_compact": not self.shape.gaussian,
            "kernel_continuous": self.shape.continuous,
        }
