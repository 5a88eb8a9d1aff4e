"""What every estimator offers to a study."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from simstudy.arrays import Array
from simstudy.windows.kernels import Kernel, kernel_named

Estimate = Callable[[Array, Array | None], Array]  # (x, y) -> one value per evaluation point


@dataclass(frozen=True, kw_only=True)
class Estimator(ABC):
    models: ClassVar[tuple[str, ...]]  # the kinds of model that it suits

    @abstractmethod
    def prepare(self, at: Array, bandwidth: float | Array, design: Array | None = None) -> Estimate:
        """Do the work that all replications share. `design` is their x, if that is fixed."""

    @property
    def target(self) -> int:
        """The derivative of the truth that it estimates."""
        return 0

    @property
    def order(self) -> int:
        """The bias is O(h^order) on a smooth truth."""
        return 2

    @property
    def resolution(self) -> int:
        """Grid points per bandwidth that find the supremum of its error to within 1%."""
        return 16

    @property
    def memory(self) -> int:
        """Bytes per observation that it keeps or needs beside the data."""
        return 0

    @property
    def plain(self) -> "Estimator":
        """Its simplest relative that predicts the data, which cross-validation scores."""
        return self


@dataclass(frozen=True, kw_only=True)
class KernelEstimator(Estimator):
    kernel: str = "epanechnikov"

    ratio: ClassVar[bool] = False  # whether it is a weighted mean of the responses

    def __post_init__(self) -> None:
        kernel_named(self.kernel)

    @property
    def shape(self) -> Kernel:
        return kernel_named(self.kernel)

    @property
    def order(self) -> int:
        return self.shape.order

    @property
    def local_degree(self) -> int:
        """The degree of the polynomial that it fits in each window."""
        return 0

    @property
    def resolution(self) -> int:
        if not self.shape.continuous:  # the error is then as rough as Brownian motion
            return 1024
        return 8 if self.shape.gaussian else 16 if self.order <= 2 else 32
