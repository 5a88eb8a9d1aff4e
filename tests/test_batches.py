"""Stacks of small samples give what the samples give one at a time."""

import numpy as np
import pytest

import simstudy as ss
from simstudy.exact import batches
from simstudy.streams import Streams

PAIRS = [
    (ss.Density(), ss.KDE()),
    (ss.Density(process=ss.IID(sd=0.4)), ss.KDE(kernel="gaussian")),
    (ss.Density(process=ss.Sticky(), function="3 - abs(x)"), ss.KDE(kernel="triangular")),
    (ss.Regression(), ss.NadarayaWatson()),
    (ss.Regression(noise=ss.GARCH()), ss.LPR(derivative=1)),
    (ss.Volatility(), ss.LPR(kernel="gaussian")),
    (ss.FixedDesign(), ss.LPR()),
    (ss.FixedDesign(noise=ss.AR1(innovation="t"), density="1 + x"), ss.GLPR(rho=0.5)),
    (ss.FixedDesign(), ss.NadarayaWatson()),
]


@pytest.mark.parametrize(("model", "estimator"), PAIRS, ids=lambda part: part.option)
@pytest.mark.parametrize("n", [12, 3000])
def test_a_stack_equals_its_samples(model, estimator, n):
    """Small samples and the outer points leave many windows empty or fragile."""
    at = np.append(np.linspace(-3, 3, 25), [0.3, 0.1])
    replications = range(5, 50)
    estimate = estimator.prepare(at, 0.3, model.design(n))
    expected = [estimate(*model.draw(n, ss.stream(7, n, r)).data) for r in replications]
    stacked = batches.shortcut(model, estimator, at, 0.3, n)(Streams(7, n, replications))
    np.testing.assert_allclose(stacked, expected, rtol=1e-9, atol=1e-300)


def test_a_replication_does_not_depend_on_its_stack():
    estimates = batches.shortcut(ss.Density(), ss.KDE(), np.linspace(-2, 2, 30), 0.5, 2000)
    np.testing.assert_array_equal(estimates(Streams(0, 2000, range(40)))[33:34], estimates(Streams(0, 2000, [33])))


def test_a_users_process_is_not_stacked():
    model = ss.FixedDesign(noise=ss.CustomProcess(function=lambda n, rng: rng.normal(size=n)))
    assert batches.shortcut(model, ss.LPR(), np.zeros(1), 0.3, 100) is None


def test_responses_of_another_length_are_refused():
    with pytest.raises(ValueError, match="10 positions"):
        ss.LPR().prepare(np.zeros(1), 0.3)(np.zeros(10), np.zeros(9))
