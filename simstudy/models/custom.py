"""A user's function as a whole model."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class CustomModel:
    """`function(n, rng)` draws a sample of size n, estimates, and returns the loss."""

    function: Callable[..., float]
