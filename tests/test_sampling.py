"""Drawing cell sums must give the law that drawing paths gives."""

import dense
import numpy as np
import pytest
from scipy import stats

import simstudy as ss
from simstudy.estimators.lpr import GLPR
from simstudy.models import cell_sums


@pytest.mark.parametrize("rho", [0.0, 0.6, 0.9999, -0.9999])
@pytest.mark.parametrize(
    ("degree", "whitening", "kernel"), [(1, 0.0, "epanechnikov"), (2, 0.5, "triangular"), (0, -0.8, "gaussian")]
)
@pytest.mark.parametrize("n", [20, 900])
def test_the_draws_have_exactly_the_dense_covariance(monkeypatch, rho, degree, whitening, kernel, n):
    """The draws are linear in their normals, so unit vectors reveal their covariance."""
    x, at = np.linspace(0, 1, n) ** 1.2, np.array([0, 0.3, 0.45, 0.9])
    sums = cell_sums.CellSums(
        GLPR(degree=degree, kernel=kernel).smoother(at, 0.25, x), degree // 2, whitening, rho, 2.0
    )
    shape = (len(sums.roots) + 1, sums.roots.shape[1])
    units = iter(np.eye(np.prod(shape)))
    monkeypatch.setattr(cell_sums, "normals", lambda *_: next(units).reshape(shape))
    columns = np.array([sums.draw(None) for _ in range(np.prod(shape))])
    weights = dense.smoother(x, at, 0.25, degree, degree // 2, kernel, whitening)[0]
    expected = 4 * weights @ rho ** np.abs(np.subtract.outer(np.arange(n), np.arange(n))) @ weights.T
    np.testing.assert_allclose(columns.T @ columns, expected, atol=1e-7 * expected.max())


@pytest.mark.parametrize(
    "overrides",
    [{}, {"noise.rho": 0.999}, {"noise.rho": -0.999}, {"estimator": "glpr"}, {"noise": "iid", "loss": "mise"}],
    ids=str,
)
def test_losses_have_the_distribution_of_paths(overrides):
    drawn = {
        sampling: ss.run("lpr_ar1", overrides | {"sampling": sampling, "sizes": [32, 2048], "replications": 1500})
        for sampling in ("auto", "paths")
    }
    assert [result.fits[0].sampling for result in drawn.values()] == ["sums", "paths"]
    for n in (32, 2048):
        assert stats.ks_2samp(*(result.losses.query(f"n == {n}")["loss"] for result in drawn.values())).pvalue > 1e-4


@pytest.mark.parametrize(
    "overrides",
    [
        {"nested": True},
        {"reference": "glpr"},
        {"estimator": "flpr"},
        {"noise.innovation": "uniform"},
        {"bandwidth": "oracle"},
    ],
    ids=str,
)
def test_paths_are_drawn_whenever_data_are_shared_or_the_law_is_unknown(overrides):
    assert ss.run("lpr_ar1", overrides | {"sizes": [64, 128], "replications": 2}).fits[0].sampling == "paths"
