import numpy as np


def error(n: int, theta: float, rng: np.random.Generator) -> float:
    """The squared error of Hodges' estimator: the mean of n draws from N(theta, 1), or 0 if that is below n^(-1/4)."""
    mean = rng.normal(theta, n**-0.5)
    estimate = mean if abs(mean) > n**-0.25 else 0.0
    return (estimate - theta) ** 2
