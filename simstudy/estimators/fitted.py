"""What the public estimators return, and how they choose a bandwidth from a user's arrays."""

import warnings
from typing import Any

import numpy as np

from simstudy.arrays import Array
from simstudy.errors import choose
from simstudy.estimators.bandwidth import Context
from simstudy.estimators.base import NAMED_RULES, CurveEstimator
from simstudy.estimators.spread import spreads


class Fitted(np.ndarray):
    """An array of estimates that also says how it was made. Arithmetic on it gives plain arrays.

    Attributes:
        bandwidth: The bandwidth, as given or as chosen: a number, or one per coordinate or individual.
        rho: For `local_polynomial`, the rho that whitened the errors, as given or as estimated.
    """

    bandwidth: float | Array | None = None
    rho: float | None = None

    def __array_finalize__(self, original: Any) -> None:
        if isinstance(original, Fitted):
            self.__dict__.update(original.__dict__)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        plain = np.asarray(array)
        return plain[()] if return_scalar else plain

    def __reduce__(self) -> tuple:
        return fitted, (np.asarray(self), self.bandwidth, self.rho)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def fitted(values: Array, bandwidth: Any, rho: float | None = None) -> Fitted:
    """`values`, labelled with the bandwidths and the rho that gave them."""
    widths = np.asarray(bandwidth)
    result = values.view(Fitted)
    result.bandwidth = widths.item() if widths.size == 1 else widths.copy()
    result.rho = rho
    return result


def warn_if_undefined(estimate: Array, bandwidth: Any) -> None:
    """Say so if `bandwidth` names a rule, and the bandwidth that it chose gives no estimate at any point."""
    if isinstance(bandwidth, str) and len(estimate) and np.isnan(estimate).all():
        cause = "no window holds enough distinct values of the regressor"
        warnings.warn(f"Every estimate is NaN: under bandwidth={bandwidth!r} {cause}.", RuntimeWarning, stacklevel=3)


def chosen(name: str, estimator: CurveEstimator, x: Array, y: Array | None) -> Array:
    """The bandwidth that the rule of this name picks for x, which is (n, d) or a panel (N, T, d).

    Outside a panel each coordinate gets its own, in proportion to its spread, as their units may differ.
    """
    rule = choose("bandwidth", name, NAMED_RULES)
    *_, n, dimension = x.shape
    context = Context(n, x.size // (n * dimension), dimension, estimator)
    if dimension == 1:
        return np.array([rule.value(context, x[..., 0], y)])
    units = spreads(x) if x.ndim == 2 else np.ones(1)
    return units * rule.value(context, x / np.where(units > 0, units, 1), y)
