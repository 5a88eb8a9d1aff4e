"""Parameters, a constant and a claim for each estimator: in study files, overrides, sweeps and baselines."""

from pathlib import Path

import pytest

import simstudy as ss
from simstudy import config
from simstudy.config import text
from simstudy.runs.sweep import Sweep

pytestmark = pytest.mark.usefixtures("no_figures")

MINE = """
def draw(n, rng):
    return rng.normal(size=n)


def first(x):
    return x[0]


def error(n, theta, rng):
    return %s * (1 + theta**2) * rng.exponential() / n
"""
COMPARISON = """
model: {_target_: mine.draw}
truth: 0
sizes: [10, 20]
estimators:
  Mean: {_target_: numpy.mean%s}
  x(0.5): {_target_: mine.first%s}
"""
PLAIN = COMPARISON % ("", "")


@pytest.fixture
def load(cli):
    Path("mine.py").write_text(MINE % "1")

    def from_text(content, *words):
        Path("study.yaml").write_text(content)
        return ss.Study.load("study.yaml", text.single(words))

    return from_text


def exponents(study):
    return {names.estimator: claim and claim.theory_exponent for names, claim in study.claims().items()}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (COMPARISON % (", theory: 1/n", ", theory: {bound: n^-a, params: {a: 1/2}}, expect: violated"), []),
        (PLAIN + "theory: {Mean: 1/n, x(0.5): n^(-1/2)}\nexpect: {Mean: holds, x(0.5): violated}", []),
        (PLAIN + "rate: 1/n", ["rate.x(0.5)=n^(-1/2)", "expect.x(0.5)=violated"]),
        (PLAIN + "rate: 1/n", ["estimators.x(0.5).theory=n^(-1/2)", "estimators.x(0.5).expect=violated"]),
    ],
    ids=range(4),
)
def test_each_estimator_has_its_own_claim_and_keeps_it_in_a_saved_file(load, content, words):
    study = load(content, *words)
    study.save("saved.yaml")
    for each in (study, ss.Study.load("saved.yaml")):
        assert exponents(each) == {"Mean": 1, "x(0.5)": 0.5}
        assert each.expect == {"Mean": "holds", "x(0.5)": "violated"}


def test_an_estimator_without_a_claim_is_only_measured(load):
    assert exponents(load(PLAIN, "rate.Mean=1/n")) == {"Mean": 1, "x(0.5)": None}


def test_an_expectation_for_all_stays_that_of_the_others(load):
    study = load(PLAIN + "rate: 1/n\nexpect: null", "expect.Mean=attained")
    assert study.expect == {"Mean": "attained", "x(0.5)": None}


def test_a_rate_that_every_estimator_replaces_is_refused(load):
    with pytest.raises(ss.InputError, match="used by none of the estimators"):
        load(COMPARISON % (", theory: 1/n", ", theory: 1/n"), "rate=1/n^2")


def test_parameters_a_constant_and_jobs_are_read_and_saved(load):
    content = "defaults: [lpr_ar1]\nsizes: [64, 128]\nover: {noise.rho: [0, 1/2]}\nconstant: 0.8\njobs: -1"
    study = load(content, "over.noise.sd={between: [1, 2]}")
    study.save("saved.yaml")
    for each in (study, ss.Study.load("saved.yaml")):
        assert each.over == {"noise.rho": [0, 0.5], "noise.sd": ss.Between(1, 2)}
        assert (each.constant, each.jobs) == (0.8, -1)
    assert load(content, "over.noise.rho=[-0.5,0]").over == {"noise.rho": [-0.5, 0]}
    assert load(content, "~over.noise.rho").over is None


def test_a_range_may_be_given_as_an_object(load):
    given = {"model._target_": "mine.error", "over": {"theta": ss.Between(-1, 1)}}
    assert config.storable(config.resolve(None, given))["over"] == {"theta": {"between": [-1, 1]}}


@pytest.mark.parametrize(
    ("word", "named"),
    [
        ("over.noise.rho={between: [0]}", "must be a list of values, or {between"),
        ("over.noise.rho=[low]", "over.noise.rho"),
        ("over=[0,1]", "must map each parameter"),
        ("noise.rho=0.3", "`over` gives its values"),
        ("~over.theta", "removes nothing"),
    ],
)
def test_a_bad_parameter_is_refused(load, word, named):
    with pytest.raises(ss.InputError, match=named):
        load("defaults: [lpr_ar1]\nsizes: [64, 128]\nover: {noise.rho: [0, 0.5]}", word)


def test_a_stored_run_with_parameters_and_claims_is_extended(cli, load):
    load(COMPARISON % (", theory: 1/n, expect: null", "") + "replications: 5\njobs: 1")
    assert cli("run", "study.yaml", "--out", "claims").code == 0
    assert cli("resume", "claims", "replications=8", "--json").result["replications"] == [8, 8]

    keys = {"over": {"theta": [0, 1]}, "expect": None, "out": "parameters"}
    error = lambda n, theta, rng: (1 + theta) * rng.random() / n  # noqa: E731
    ss.verify(error, "1/n", [10, 20], 5, **keys)
    assert len(ss.resume("parameters", {"model": error, "replications": 8}).losses) == 2 * 2 * 8


def test_a_sweep_takes_lists_of_parameters_and_constants(load):
    words = ["model._target_=mine.error", "rate=1/n", "over.theta=[0,1],[2]", "constant=1,2"]
    studies = [plan.study for plan in Sweep(None, text.arguments(words, sweep=True)).plans()]
    assert [(each.over["theta"], each.constant) for each in studies] == [([0, 1], 1), ([0, 1], 2), ([2], 1), ([2], 2)]


@pytest.mark.parametrize(
    ("values", "factor", "moved"),
    [
        ("[0, 1]", "(1 + (theta == 0) / 10)", "the error with theta = 0 moved by +10"),
        ("{between: [0, 1]}", "1.1", "the error with theta = 1 moved by +10"),
    ],
)
def test_a_baseline_compares_each_value_of_a_parameter(cli, load, values, factor, moved):
    load(f"model: {{_target_: mine.error}}\nrate: 1/n\nsizes: [10, 100, 1000]\nover: {{theta: {values}}}\njobs: 1")
    assert cli("check", "rates.json", "--update", "--add", "study.yaml").code == 0
    assert cli("check", "rates.json", "seed=1").code == 0
    Path("mine.py").write_text(MINE % factor)
    call = cli("check", "rates.json")
    assert call.code == 1
    assert moved in call.out
