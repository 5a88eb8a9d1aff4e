"""Kernels. The bandwidth is the half-width of the support, and the standard deviation for `gaussian`."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial import polynomial

from simstudy.arrays import Array
from simstudy.quadrature import panels

GAUSSIAN_REACH = 9.5  # standard deviations; the weight beyond is below 3e-20 of the peak
LOW, MIDDLE, HIGH = range(3)  # the places u = -1, 0 and 1 of a window


@dataclass(frozen=True)
class Kernel:
    """K(u) = (1 - u^2)^taper times a polynomial `factor` in |u|, on [-1, 1]; or the normal density.

    Its `order` is the first j > 0 for which the integral of u^j K(u) is not 0.
    """

    factor: tuple[float, ...]
    taper: int = 0
    order: int = 2
    gaussian: bool = False

    @property
    def reach(self) -> float:
        """The u beyond which it has no weight that counts."""
        return GAUSSIAN_REACH if self.gaussian else 1.0

    @cached_property
    def continuous(self) -> bool:
        """Whether it falls to 0 at the ends of its support."""
        return self.gaussian or self.taper > 0 or sum(self.factor) == 0

    @cached_property
    def parameters(self) -> tuple[Array, int, bool]:
        """The kernel in the form that the compiled loops take."""
        return np.array(self.factor), self.taper, self.gaussian

    @cached_property
    def split(self) -> bool:
        """Whether its two halves are different polynomials."""
        return any(self.factor[1::2])

    @cached_property
    def right(self) -> tuple[float, ...]:
        """Coefficients of K as a polynomial in u on [0, 1]."""
        taper = polynomial.polypow([1.0, 0.0, -1.0], self.taper)
        return tuple(polynomial.polymul(self.factor, taper).tolist())

    @cached_property
    def left(self) -> tuple[float, ...]:
        """The kernel's coefficients as a polynomial on [-1, 0]."""
        return tuple(value * (-1) ** power for power, value in enumerate(self.right))

    @cached_property
    def pieces(self) -> list[tuple[int, int, tuple[float, ...]]]:
        """Each stretch of a window on which it is one polynomial: where it starts and ends, and the coefficients."""
        if self.split:
            return [(LOW, MIDDLE, self.left), (MIDDLE, HIGH, self.right)]
        return [(LOW, HIGH, self.right)]

    def __call__(self, u: Array) -> Array:
        if self.gaussian:
            return self.factor[0] * np.exp(-u * u / 2)
        inside = (1 - u * u) ** self.taper * polynomial.polyval(np.abs(u), self.factor)
        return np.where(np.abs(u) <= 1, inside, 0.0)

    def integral(self, power: int = 0, squared: bool = False) -> float:
        """The integral of u^power K(u), or of u^power K(u)^2."""
        u, weights = panels(np.linspace(-self.reach, self.reach, 9), 16)
        heights = self(u) ** 2 if squared else self(u)
        return float(weights @ (u**power * heights))


KERNELS = {
    "uniform": Kernel((1 / 2,)),
    "triangular": Kernel((1.0, -1.0)),
    "epanechnikov": Kernel((3 / 4,), taper=1),
    "biweight": Kernel((15 / 16,), taper=2),
    "triweight": Kernel((35 / 32,), taper=3),
    "gaussian": Kernel((1 / math.sqrt(2 * math.pi),), gaussian=True),
    "epanechnikov4": Kernel((45 / 32, 0.0, -105 / 32), taper=1, order=4),
    "epanechnikov6": Kernel((525 / 256, 0.0, -3150 / 256, 0.0, 3465 / 256), taper=1, order=6),
}
