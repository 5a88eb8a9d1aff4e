import numpy as np

WIDTH = 2


def error(n: int, rng: np.random.Generator) -> float:
    """The error of Chernoff's estimate of the mode: the middle of the window of fixed width that holds the most data.

    The data are standard normal, so the mode is 0. Of several such windows, one is picked at random.
    """
    x = np.sort(rng.standard_normal(n))
    ends = np.searchsorted(x, x + WIDTH, side="right")
    counts = ends - np.arange(n)
    start = rng.choice(np.flatnonzero(counts == counts.max()))
    return abs(x[start] + x[ends[start] - 1]) / 2
