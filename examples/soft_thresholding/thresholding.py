import numpy as np


def error(n: int, p: int, s: int, rng: np.random.Generator) -> float:
    """The Euclidean error of soft thresholding at sqrt(2 log(p)/n).

    It sees the mean of n standard normal vectors in p dimensions. Their true mean is 1 in s coordinates, and else 0.
    """
    truth = np.zeros(p)
    truth[:s] = 1
    mean = truth + rng.standard_normal(p) / np.sqrt(n)

    threshold = np.sqrt(2 * np.log(p) / n)
    estimate = np.sign(mean) * np.maximum(np.abs(mean) - threshold, 0)
    return float(np.linalg.norm(estimate - truth))
