import math

import numpy as np

NOISE = 0.1


def error(n: int, width: float, rng: np.random.Generator) -> float:
    """The squared error at 0 of the average over [-h, h], with the minimax bandwidth n^(-1/3) for Lipschitz functions.

    The truth is the bump width * exp(-(x/width)^2), whose slope is below 1. It is seen in white noise of level
    NOISE/sqrt(n), the limit of regression on n points.
    """
    h = n ** (-1 / 3)
    signal = width**2 * math.sqrt(math.pi) * math.erf(h / width) / (2 * h)
    average = rng.normal(signal, NOISE / math.sqrt(2 * n * h))
    return (average - width) ** 2
