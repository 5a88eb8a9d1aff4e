import numpy as np


def error(n: int, p: float, rng: np.random.Generator) -> float:
    """The squared error of the share of successes in n trials."""
    return (rng.binomial(n, p) / n - p) ** 2
