"""The estimators' dense formulas, written independently of the package: the tests' oracle."""

from math import factorial

import numpy as np


def _compact(polynomial):
    return lambda u: np.where(np.abs(u) <= 1, polynomial(u), 0.0)


KERNELS = {
    "uniform": _compact(lambda u: 0.5 + 0 * u),
    "triangular": _compact(lambda u: 1 - np.abs(u)),
    "epanechnikov": _compact(lambda u: 0.75 * (1 - u**2)),
    "biweight": _compact(lambda u: 15 / 16 * (1 - u**2) ** 2),
    "triweight": _compact(lambda u: 35 / 32 * (1 - u**2) ** 3),
    "gaussian": lambda u: np.exp(-(u**2) / 2) / np.sqrt(2 * np.pi),
    "epanechnikov4": _compact(lambda u: 15 / 32 * (3 - 10 * u**2 + 7 * u**4)),
    "epanechnikov6": _compact(lambda u: 35 / 256 * (15 - 105 * u**2 + 189 * u**4 - 99 * u**6)),
}


def weights(z, at, h, kernel):
    z = np.reshape(z, (len(z), -1))
    at = np.reshape(at, (len(at), -1))
    return (KERNELS[kernel]((z[None] - at[:, None]) / h) / h).prod(axis=2)


def density(z, at, h, kernel="epanechnikov"):
    return weights(z, at, h, kernel).mean(axis=1)


def panel(z, y, at, widths, kernel="epanechnikov"):
    w = [weights(zi, at, h, kernel) for zi, h in zip(z, np.broadcast_to(widths, len(z)))]
    with np.errstate(invalid="ignore"):
        return sum(wi @ yi for wi, yi in zip(w, y)) / sum(wi.sum(axis=1) for wi in w)


def whitener(n, rho):
    matrix = np.eye(n) - rho * np.eye(n, k=-1)
    matrix[0, 0] = np.sqrt(1 - rho**2)
    return matrix


def smoother(x, at, h, degree=1, derivative=0, kernel="epanechnikov", rho=0.0):
    """The matrix that maps responses to estimates, and each local problem's condition number."""
    whiten = whitener(len(x), rho)
    rows = []
    conditions = []
    for point in at:
        u = (x - point) / h
        design = whiten @ np.vander(u, degree + 1, increasing=True)
        weighted = design.T * KERNELS[kernel](u)
        gram = weighted @ design
        conditions.append(np.linalg.cond(gram) if gram.any() else np.inf)
        row = np.linalg.pinv(gram)[derivative] @ weighted @ whiten
        rows.append(row * factorial(derivative) / h**derivative)
    return np.array(rows), np.array(conditions)


def residual_rho(x, y, h, degree, kernel):
    """A point whose local problem is singular has no residual."""
    matrix, conditions = smoother(x, x, h, degree, 0, kernel)
    residuals = np.where(conditions < 1e13, y - matrix @ y, 0)
    return residuals[1:] @ residuals[:-1] / (residuals @ residuals)
