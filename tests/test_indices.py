"""Studies in any index, through the public interface."""

from pathlib import Path

import numpy as np
import pytest

import simstudy as ss

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize(
    ("study", "too_fast", "words"),
    [
        ("dynamic_panel/study.yaml", "1/sqrt(N*T)", "along N"),
        ("soft_thresholding/study.yaml", "sqrt(log(p)/n)", "along s"),
        ("euler/study.yaml", "dt", "dt = 0.0625 to"),
        ("euler/weak.yaml", "dt^2", "dt = 0.0625 to"),
    ],
)
def test_an_examples_bound_holds_and_a_faster_one_is_violated(study, too_fast, words):
    result = ss.run(EXAMPLES / study)
    assert result.fits[0].verdict == "holds"

    (fit,) = result.judge(too_fast)
    assert fit.verdict == "violated"
    assert words in fit.reason


def test_a_path_gives_the_function_its_indices_by_name():
    def largest_mean(p, n, rng):
        return np.abs(rng.standard_normal(p)).max() / np.sqrt(n)

    sizes = {"n": [16, 64, 256, 1024, 4096], "p": "n"}
    assert ss.verify(largest_mean, "sqrt(log(p)/n)", sizes=sizes, replications=200).verdict == "holds"
    assert ss.verify(largest_mean, "sqrt(log(p))/n", sizes=sizes, replications=200).verdict == "violated"


def test_a_bound_in_an_index_that_the_study_lacks_is_refused():
    with pytest.raises(ss.InputError, match="N is not known"):
        ss.verify(lambda n, rng: rng.random() / n, "1/(n*N)", sizes=[10, 100, 1000])


def test_a_table_in_a_mesh_width():
    h = 2.0 ** -np.arange(2, 9)
    error = np.abs((np.exp(h) - np.exp(-h)) / (2 * h) - 1)  # a central difference, of order h^2
    assert ss.fit_rate({"h": h}, error, "h^2").verdict == "holds"
    assert ss.fit_rate({"h": h}, error, "h^3").verdict == "violated"


def test_the_panel_theorem_is_judged_on_a_grid():
    """At h = T^(-1/5), noise that all individuals share adds 1/T to the variance 1/(N T h), whatever N is."""
    model = ss.Panel(function="0", common_noise=ss.IID(), noise_share=0.8)
    sizes = {"N": [1, 4, 16, 64], "T": [32, 128, 512]}
    study = ss.Study(model=model, sizes=sizes, replications=1000, estimator=ss.PanelMean(), loss=ss.MSE(quantile=0.5))
    result = study.run()
    assert "Theorem 5.1" in result.fits[0].theory.theorem
    assert result.fits[0].verdict == "holds"

    (pooled,) = result.judge("1/(N*T^(4/5))")
    assert pooled.verdict == "violated"
    assert pooled.grid.direction == {"N": 1}


@pytest.mark.parametrize("rate", ["n^-1/2", "n**-2/5", "(log(n)/n)^2/5", "1/n^1/2", "1/2"])
def test_a_rate_that_lost_its_brackets_or_its_index_is_refused(rate):
    with pytest.raises(ss.InputError, match=r"Write|must be a formula"):
        ss.verify(lambda n, rng: rng.random(), rate, sizes=[10, 100, 1000])


@pytest.mark.parametrize(("rate", "exponent"), [("h^{1/2}", 0.5), ("h^2/2", 2), ("(h^2)/3", 2), ("2^3/5*h", 1)])
def test_a_rate_with_braces_or_a_constant_divisor_is_read(rate, exponent):
    steps = [0.1, 0.01, 0.001, 0.0001]
    assert ss.fit_rate({"h": steps}, steps, rate).theory_exponent == exponent
