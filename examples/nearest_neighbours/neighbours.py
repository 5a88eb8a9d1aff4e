from sklearn.neighbors import KNeighborsRegressor


def regressor(n: int, bandwidth: float) -> KNeighborsRegressor:
    """A function of (n, bandwidth) may return anything with `fit` and `predict`."""
    return KNeighborsRegressor(n_neighbors=round(n * bandwidth))
