"""The usual interval for a coefficient, after a t test has decided whether to keep a control variable.

`python pretest.py` judges its coverage as a measure of a `Study`. study.yaml does so through the function `miss`.
Every array has a leading axis of replications.
"""

import numpy as np

import simstudy as ss

EFFECT = 1.0
CORRELATION = 0.8  # of the regressor and the control
Z = 1.96


@ss.batched
def draw(n: int, beta: float, rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The regressors x and control, and y = EFFECT x + beta control + noise."""
    x, other, noise = rng.standard_normal((3, count, n))
    control = CORRELATION * x + (1 - CORRELATION**2) ** 0.5 * other
    return np.stack([x, control], axis=1), EFFECT * x + beta * control + noise


def least_squares(regressors: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients and their standard errors."""
    _, k, n = regressors.shape
    inverse = np.linalg.inv(np.einsum("rin,rjn->rij", regressors, regressors))
    products = np.einsum("rin,rn->ri", regressors, y)
    coefficients = np.einsum("rij,rj->ri", inverse, products)
    variance = (np.einsum("rn,rn->r", y, y) - np.einsum("ri,ri->r", coefficients, products)) / (n - k)
    return coefficients, np.sqrt(np.einsum("r,rii->ri", variance, inverse))


@ss.batched
def after_pretest(data: tuple[np.ndarray, np.ndarray]) -> dict[str, np.ndarray]:
    regressors, y = data
    long, long_se = least_squares(regressors, y)
    short, short_se = least_squares(regressors[:, :1], y)
    keep = np.abs(long[:, 1]) > Z * long_se[:, 1]
    return {"estimate": np.where(keep, long[:, 0], short[:, 0]), "se": np.where(keep, long_se[:, 0], short_se[:, 0])}


@ss.batched
def miss(n: int, beta: float, rng: np.random.Generator, count: int) -> np.ndarray:
    """Whether each interval misses, less the 5% that may. The mean of this is the coverage error."""
    found = after_pretest(draw(n, beta, rng, count))
    return (np.abs(found["estimate"] - EFFECT) > Z * found["se"]) - 0.05


study = ss.Study(
    label="An interval after a pretest",
    model=draw,
    estimator=after_pretest,
    truth=EFFECT,
    over={"beta": ss.Between(-1, 1)},
    sizes=[40, 120, 400, 1200],
    replications=400,
)

if __name__ == "__main__":
    print(*study.run().judge("n^(-1/2)", of="coverage"))
