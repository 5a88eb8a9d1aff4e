import numpy as np


def draw(n, rng):
    x = np.column_stack([np.ones(n), rng.standard_normal(n)])
    return x, x @ [1.0, -1.0] + rng.standard_normal(n)


def ols(data):
    x, y = data
    inverse = np.linalg.inv(x.T @ x)
    return {"estimate": inverse @ x.T @ y, "se": np.sqrt(np.diag(inverse)), "rows": len(y)}


def fragile(data):
    if data[0][0, 1] > 1:
        raise ArithmeticError("the first regressor is too large")
    return 0.9 * ols(data)["estimate"]


def two_sizes(n, T, rng):
    return rng.exponential() / (n * T)
