import numpy as np
from scipy.signal import lfilter


def error(N: int, T: int, rng: np.random.Generator, rho: float = 0.5) -> float:
    """The absolute error of the within estimator of rho in y_it = a_i + rho y_i,t-1 + e_it.

    Subtracting each individual's mean removes a_i, so it is drawn as 0. That leaves a bias near -(1 + rho)/T,
    however large N is.
    """
    shocks = rng.standard_normal((N, T + 1))
    shocks[:, 0] /= np.sqrt(1 - rho**2)  # the stationary law
    y = lfilter([1], [1, -rho], shocks)

    lagged = y[:, :-1] - y[:, :-1].mean(axis=1, keepdims=True)
    estimate = np.sum(lagged * y[:, 1:]) / np.sum(lagged**2)
    return abs(estimate - rho)
