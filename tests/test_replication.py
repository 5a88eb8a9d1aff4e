"""What one replication computes, whatever an estimator does or returns."""

import time
from dataclasses import dataclass

import numpy as np
import pytest

import simstudy as ss


def normals(n, rng):
    return rng.normal(size=n)


def run(estimator, **settings):
    usual = {"model": normals, "truth": 0, "sizes": [10], "replications": 3, "jobs": 1}
    return ss.Study(estimator=estimator, **(usual | settings)).run()


def test_a_slow_estimator_that_writes_to_its_data_is_scored_on_what_was_drawn():
    def doubling(x):
        time.sleep(0.03)
        x *= 2
        return x.mean()

    expected = [2 * normals(10, ss.stream(0, 10, replication)).mean() for replication in range(3)]
    assert run(doubling).losses["estimate"].tolist() == expected


def test_an_estimator_may_report_its_own_seconds():
    losses = run(lambda x: {"estimate": x.mean(), "seconds": 7}).losses
    assert losses["seconds"].tolist() == [7, 7, 7]


def test_an_empty_estimate_is_a_failure():
    losses = run(lambda x: x[x > 100]).losses
    assert losses["error"].str.contains("is empty").all()


@pytest.mark.parametrize("own", [True, False])
def test_an_estimates_bias_counts_only_against_the_loss_that_measures_it(own):
    def shifted(x):
        quantities = {"estimate": np.full(2, x.mean() + len(x) ** -0.25)}
        if own:
            quantities["loss"] = x.mean() ** 2
        return quantities

    result = run(shifted, theory="1/n", sizes=[2**power for power in range(4, 13)], replications=300)
    assert (result.fits[0].verdict == "violated") is not own


def test_a_nested_sample_keeps_its_own_truth():
    @dataclass(frozen=True, kw_only=True)
    class RandomLevel(ss.CurveModel):
        def draw(self, n, rng):
            level = rng.normal()
            return ss.Sample(ss.Observed(rng.normal(size=n), np.full(n, level)), lambda at: np.full(len(at), level))

        def truth(self, at, derivative=0):
            return np.zeros(len(at))

    def level(x, y, at, bandwidth):
        return np.full(len(at), y[0])

    losses = run(level, model=RandomLevel(), truth=None, sizes=[10, 20], nested=True).losses
    assert losses["loss"].tolist() == [0] * 6


@pytest.mark.parametrize("sizes", [[200, 100], {"dt": [0.01, 0.1]}])
def test_a_list_of_replications_is_never_matched_with_sizes_in_another_order(sizes):
    with pytest.raises(ss.InputError, match="coarse to fine"):
        ss.Study(model=normals, sizes=sizes, replications=[5, 50])
    with pytest.raises(ss.InputError, match="coarse to fine"):
        ss.Study.load(None, {"model": normals, "sizes": sizes, "replications": [5, 50]})
