"""The Euler-Maruyama scheme for dX = drift X dt + volatility X dW, from X_0 = 1 to time 1."""

import numpy as np


def _differences(dt: float, rng: np.random.Generator, drift: float, volatility: float, paths: int) -> np.ndarray:
    """The scheme's end point less the exact solution's, on the same Brownian paths."""
    increments = np.sqrt(dt) * rng.standard_normal((paths, round(1 / dt)))
    scheme = np.prod(1 + drift * dt + volatility * increments, axis=1)
    solution = np.exp(drift - volatility**2 / 2 + volatility * increments.sum(axis=1))
    return scheme - solution


def strong_error(dt: float, rng: np.random.Generator) -> float:
    """The distance between the two on one path. Its mean is of order dt^(1/2)."""
    return abs(_differences(dt, rng, drift=0.1, volatility=0.5, paths=1)[0])


def weak_error(dt: float, rng: np.random.Generator) -> float:
    """The distance between their means, which is of order dt. The paths are enough to make its noise small."""
    return abs(_differences(dt, rng, drift=1.5, volatility=0.2, paths=100).mean())
