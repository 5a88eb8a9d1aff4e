import numpy as np


def switching(n: int, rng: np.random.Generator, stay: float) -> np.ndarray:
    """Normal errors whose standard deviation follows a two-state Markov chain, started in its stationary law."""
    state = (rng.integers(2) + np.cumsum(rng.random(n) > stay)) % 2
    return np.where(state, 1.3, 0.55) * rng.standard_normal(n)
