import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn.neighbors import KernelDensity, KNeighborsRegressor

import simstudy as ss

SMALL = {"sizes": [200, 400], "replications": 3, "sampling": "paths"}


def loss(study, overrides):
    return ss.run(study, SMALL | overrides).losses["loss"].to_numpy()


def test_functions_stand_in_for_every_shipped_part():
    own = {
        "noise": lambda n, rng: ss.AR1(0.6).sample(n, rng),
        "estimator": lambda x, y, at, bandwidth, degree: ss.local_polynomial(x, y, at, bandwidth, degree),
        "estimator.params.degree": 1,
        "bandwidth": lambda x, y: 0.5 * (np.log(len(x)) / len(x)) ** 0.2,
        "loss": lambda estimate, truth: np.abs(estimate - truth).max(),
    }
    np.testing.assert_allclose(loss("lpr_ar1", own), loss("lpr_ar1", {}), rtol=1e-9)


def test_the_stated_density_of_a_custom_process_is_the_truth_as_it_stands():
    own = {"process": lambda n, rng: ss.AR1(0.6).sample(n, rng), "model.function": "exp(-x^2/2)/sqrt(2*pi)"}
    own["bandwidth"] = lambda x: 2 * (np.log(len(x)) / len(x)) ** 0.2
    np.testing.assert_allclose(loss("kde_ar1", own), loss("kde_ar1", {}), rtol=1e-9)
    with pytest.raises(ValueError, match=r"model\.function integrates to 2\.5066"):
        loss("kde_ar1", own | {"model.function": "exp(-x^2/2)"})


def test_scikit_learn_classes_objects_and_factories_agree():
    by_class = loss(
        "lpr_ar1", {"estimator._target_": "sklearn.neighbors.KNeighborsRegressor", "estimator.params.n_neighbors": 30}
    )
    assert list(loss("lpr_ar1", {"estimator": KNeighborsRegressor(30)})) == list(by_class)
    assert list(loss("lpr_ar1", {"estimator": lambda n, bandwidth: KNeighborsRegressor(30)})) == list(by_class)
    theirs = loss(
        "kde_ar1", {"estimator": lambda n, bandwidth: KernelDensity(bandwidth=bandwidth, kernel="epanechnikov")}
    )
    np.testing.assert_allclose(theirs, loss("kde_ar1", {}), rtol=1e-9)


def test_a_module_beside_the_study_may_use_numba_and_its_own_imports(tmp_path):
    for folder, factor in (("a", 1), ("b", 2)):  # both call their module `mine`
        (tmp_path / folder).mkdir()
        (tmp_path / folder / f"helper_{folder}.py").write_text(f"FACTOR = {factor}\n")
        (tmp_path / folder / "mine.py").write_text(
            f"import numba\nfrom helper_{folder} import FACTOR\n\n"
            "@numba.njit\ndef error(n, rng, power):\n    return FACTOR * rng.random() / n**power\n"
        )
        (tmp_path / folder / "study.yaml").write_text("model: {_target_: mine.error, params: {power: 1/2}}\n")
    first = loss(tmp_path / "a/study.yaml", {})
    assert first[0] == ss.stream(0, 200, 0).random() / 200**0.5
    assert list(loss(tmp_path / "b/study.yaml", {"backend": "processes", "jobs": 2})) == list(2 * first)


def test_an_estimator_that_overwrites_its_arguments_harms_nothing():
    def careless(x, y, at, bandwidth):
        estimate = ss.local_polynomial(x, y, at, bandwidth)
        x[:], y[:], at[:] = 0, 0, 0
        return estimate

    np.testing.assert_allclose(loss("lpr_ar1", {"estimator": careless}), loss("lpr_ar1", {}), rtol=1e-9)


@pytest.mark.parametrize(
    ("source", "named"),
    [
        ("def g(x, y, at, bandwidth): ...", "mine has no f"),
        ("def f(x, y): ...", "(x, y, at, bandwidth)"),
        ("f = 3", "must be a function"),
        ("\n1/0", "line 2 of mine.py with ZeroDivisionError"),
        ("def f(:", "SyntaxError"),
    ],
)
def test_a_bad_module_is_named_before_work_starts(cli, source, named):
    Path("mine.py").write_text(source)
    call = cli("run", "lpr_ar1", "estimator._target_=mine.f")
    assert (call.code, named in call.err, Path("results").exists()) == (2, True, False)


def test_verify_takes_lambdas_on_any_back_end_and_displays_in_a_notebook():
    scale = 3.0
    fits = [
        ss.verify(lambda n, rng: scale * rng.random() / n, "1/n", [10, 100, 1000, 10**4], jobs=2, backend=backend)
        for backend in ("threads", "processes")
    ]
    assert fits[0].risk == fits[1].risk == pickle.loads(pickle.dumps(fits[0])).risk
    assert "<table" in fits[0]._repr_html_()
    assert "data:image/png" in fits[0]._repr_html_()


def test_assert_rate():
    def error(n, rng):
        return rng.random() / n**0.5

    sizes = [10**k for k in range(2, 7)]
    assert ss.assert_rate(error, "n^(-1/2)", sizes).sharpness == "attained"
    assert ss.assert_rate(error, "1/n", sizes, expect="violated").verdict == "violated"
    with pytest.raises(AssertionError, match="violated"):
        ss.assert_rate(error, "1/n", sizes)
    with pytest.raises(AssertionError, match="inconclusive"):
        ss.assert_rate(error, "n^(-1/2)", sizes[:2])
    with pytest.raises(AssertionError, match="ZeroDivisionError"):
        ss.assert_rate(lambda n, rng: 1 / 0, "n^(-1/2)", sizes)
    with pytest.raises(ValueError, match=r"^error is called with \(n, rng\)"):
        ss.assert_rate(lambda n: 1 / n, "1/n", sizes)


def test_a_function_stands_for_a_process_in_a_typed_model():
    def laplace(n, rng):
        return rng.laplace(size=n)

    assert ss.FixedDesign(noise=laplace) == ss.FixedDesign(noise=ss.CustomProcess(function=laplace))


@pytest.mark.parametrize(
    ("keys", "named"),
    [({"noise": "ar1"}, "must be a process"), ({"noise": ss.AR1}, "must be a process"), ({"function": abs}, "formula")],
)
def test_a_part_of_the_wrong_kind_is_refused(keys, named):
    with pytest.raises(ss.InputError, match=named):
        ss.FixedDesign(**keys)


def line_of_random_slope(n, rng):
    slope = rng.normal()
    x = rng.uniform(size=n)
    return ss.Sample([x, slope * x], f"{slope}*x")


def test_a_true_curve_is_refused_if_it_is_stated_twice_or_takes_no_array():
    with pytest.raises(ss.InputError, match="already stated"):
        ss.Study(model=line_of_random_slope, estimator=ss.LPR(), truth="x", sizes=[200])
    with pytest.raises(ss.InputError, match="must take an array"):
        ss.Study(model=lambda n, rng: line_of_random_slope(n, rng).data, estimator=ss.LPR(), truth=float, sizes=[200])


@pytest.mark.parametrize("derivative", [0, 1])
def test_each_sample_is_scored_against_its_own_curve(derivative, tmp_path, no_figures):
    estimator = ss.LPR(derivative=derivative)
    result = ss.Study(model=line_of_random_slope, estimator=estimator, sizes=[200], replications=5).run(tmp_path)
    assert result.losses["loss"].to_numpy() == pytest.approx(0, abs=1e-16)
    (outcomes,) = result.runs.values()
    example = outcomes.records[0].example
    assert example.estimate == pytest.approx(example.truth)
