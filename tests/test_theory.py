"""The algebra against the papers' corollaries, which are typed in here and nowhere else."""

from dataclasses import replace
from fractions import Fraction as F
from itertools import product

import numpy as np
import pytest

import simstudy as ss
from simstudy.formula.order import Order
from simstudy.plain import plain, typed
from simstudy.theory.claim import Claim, uniformly
from simstudy.theory.reading import stated
from simstudy.theory.shipped import shipped
from simstudy.theory.theorem import Known

SIZES = [F(1, 5), F(1, 2), F(1), F(5, 4), F(3, 2), F(2), F(3), F(7)]
INDICES = [F(1, 3), F(1, 2), F(1)]


def claim(name, kappa=F(0), bandwidth=None, **values):
    theorem = replace(shipped(name), assumptions={})
    return theorem.apply(Known(values), bandwidth, Order(kappa))


def slowing(size, r, d, q, joint):
    """The factor by which dependence of a given mixing size slows the classical exponent."""
    if q * size > 1 + q / joint:
        return 1
    e = 1 + q + joint * (1 - max(q * size, 1))
    return min(q * size, 1) * (2 * r + d) / (2 * r + d * e)


def assert_rate(found, r, d, gamma):
    assert found.order == Order(-F(2 * r, 2 * r + d) * gamma)
    assert found.best_bandwidth_order == Order(-gamma / F(2 * r + d))


@pytest.mark.parametrize(("p", "j"), [(p, j) for p in range(6) for j in range(p + 1)])
def test_corollaries_1_and_2(p, j):
    found = claim("local_polynomial", r=p + 1, j=j)
    rate = F(p + 1 - j, 2 * p + 3)
    phi = F(1, 2 * p + 3)
    assert found.order == Order(-rate, rate)
    assert found.best_bandwidth_order == Order(-phi, phi)


def test_corollary_3_3():
    for s, v, q in product([1, 2, 5], SIZES, INDICES):
        gamma = 1 if v > 1 + 1 / q else min(v, 1) * F(2 * s + 1) / (2 * s + 2 + q * (1 - max(v, 1)))
        assert_rate(claim("density_mixing", r=s, d=1, v=v, q_F=q), s, 1, gamma)


def test_figure_1():
    curve = [-claim("density_mixing", r=1, d=1, v=v, q_F=1).order.power for v in (0.5, 1, 1.5, 2)]
    assert curve == [F(1, 4), F(1, 2), F(4, 7), F(2, 3)]


def test_corollaries_4_2_and_4_4():
    for r, d, v, q, joint in product([1, 2, 4], [1, 3], SIZES, INDICES, INDICES):
        shared = {"r": r, "d": d, "v": v, "q": q, "q_FG": joint}
        gamma = slowing(v, r, d, q, joint)
        assert_rate(claim("regression_joint", **shared), r, d, gamma)
        for u in (F(3, 10), F(2)):
            assert_rate(claim("regression_independent", u=u, **shared), r, d, min(u, gamma))


def test_corollaries_5_2_to_5_4():
    for d, v, u, q, joint in product([1, 2], SIZES[::2], SIZES[1::2], INDICES[1:], INDICES[1:]):
        shared = {"r": 2, "d": d, "v": v, "u": u, "q": q, "q_FG": joint}
        within = slowing(v, 2, d, q, joint)
        between = slowing(u, 2, d, q, joint)
        fixed = claim("panel", **shared)
        assert_rate(fixed, 2, d, min(within, between))
        kappa = max(min(q * v, 1) * (F(between) / within - 1), 0)
        assert F(fixed.smallest_kappa) == kappa
        assert_rate(claim("panel", F(kappa), **shared), 2, d, between)
        if kappa:
            assert claim("panel", kappa * F(99, 100), **shared).order > claim("panel", kappa, **shared).order


@pytest.mark.parametrize(
    "row",
    [
        "1 1/2 1/2 1 6 4/11 3/5 4/5",
        "1 1/2 1/2 1 3 4/11 23/42 16/21",
        "1 1 1 2/5 4/5 4/15 2/5 8/15",
        "2 3/4 1/2 2/3 4 4/15 3/4 2/3",
    ],
)
def test_panel_table_from_the_command_line(cli, row):
    *given, fixed, kappa, there = row.split()
    params = [f"theory.params.{name}={value}" for name, value in zip(["d", "q", "q_FG", "v", "u"], given)]
    found = cli("theory", "model=panel", *params, "--json").json
    assert found["exact_exponent"] == fixed
    assert found["smallest_kappa"] == kappa
    assert found["exponent_at_smallest_kappa"] == there


def test_a_users_bound_is_treated_like_ours(cli):
    ours = cli("theory", "lpr_ar1", "--json").json
    for words in (
        ["lpr_ar1", "theory.bound=h^r + sqrt(log(n)/(n*h))"],
        ["--bound", "h^2 + sqrt(log(n)/(n*h))"],
        ["--bound", "b^s + (log(T)/(T*b))^0.5", "s=2"],
    ):
        theirs = cli("theory", *words, "--json").json
        assert theirs["theory_exponent"] == 0.4
        assert theirs["log_power"] == 0.4
        assert theirs["bandwidth_exponent"] == 0.2
        assert theirs["dominant"] == ours["dominant"]


def test_a_mistuned_bandwidth_is_shown_beside_the_best(cli):
    mistuned = cli("theory", "--bound", "h^4 + 1/(n*h)", "--bandwidth", "n^(-1/2)", "--json").json
    assert mistuned["theory_exponent"] == 0.5
    assert mistuned["best_exponent"] == 0.8
    assert mistuned["dominant"] == ["n^-1 * h^-1"]


@pytest.mark.parametrize(
    ("words", "rate"),
    [
        (["dt^(1/2) + dt"], "dt^(1/2)"),
        (["h^2*log(1/h)"], "h^2 * log(1/h)"),
        (["1/sqrt(M)"], "M^(-1/2)"),
        (["sqrt(s*log(p)/n)", "p=n^2", "s=n^a", "a=1/2"], "n^(-1/4) * log(n)^(1/2)"),
        (["h^4 + 1/(N*T*h)", "N=T^(1/4)"], "n^-1"),
        (["dt + 1/sqrt(M)", "--grows", "M", "--falls", "dt"], "dt + M^(-1/2)"),
    ],
)
def test_a_bound_alone_in_any_index(cli, words, rate):
    assert cli("theory", "--bound", *words, "--json").json["rate"] == rate


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--bound", "h^r + 1/(n*h)"], "r is not known"),
        (["--bound", "1/N + 1/T", "--grows", "N"], "T is not known"),
        (["--bound", "dt", "--falls", "dt", "--bandwidth", "dt"], "--bandwidth needs"),
        (["lpr_ar1", "--grows", "N"], "--grows is for --bound alone"),
    ],
)
def test_a_bound_alone_is_refused_by_its_cause(cli, words, message):
    call = cli("theory", *words)
    assert call.code == 2
    assert message in call.err


@pytest.mark.parametrize(
    ("words", "assumption", "state"),
    [
        (["estimator.kernel=gaussian"], "A.1", "not met"),
        (["estimator.kernel=uniform"], "A.1", "not met"),
        (["estimator.kernel=epanechnikov4"], "A.1", "not met"),
        (["model.function=abs(x - 0.5)"], "A.4", "not met"),
        (["model.function=abs(sin(9*x))"], "A.4", "unknown"),
        (["noise.innovation=t", "noise.df=2.2"], "phi", "not met"),
        (["noise=fgn"], "A.6", "not met"),
        (["noise=ma_inf"], "A.6", "unknown"),
        (["noise=ma_inf", "noise.theta=9"], "A.6", "met"),
        (["noise=sticky", "noise.size=7.4"], "A.6", "not met"),
        (["noise=sticky", "noise.size=7.6"], "A.6", "met"),
        (["noise=arch_inf"], "A.6", "unknown"),
        (["noise=arma", "estimator=flpr"], "AR(1)", "not met"),
    ],
)
def test_assumptions_are_checked_from_the_config(cli, words, assumption, state):
    states = cli("theory", "lpr_ar1", *words, "--json").json["assumptions"]
    assert [found for text, found in states.items() if assumption in text] == [state]


@pytest.mark.parametrize(
    ("words", "exponent"),
    [
        ("model=density estimator.kernel=epanechnikov4", "8/9"),
        ("model=density model.dimension=3", "4/7"),
        ("model=density model.function=3-abs(x)", "2/3"),
        ("model=density process=ma_inf process.theta=0.65", "3/10"),
        ("model=density process=sticky process.size=1.5", "12/17"),
        ("model=density process=sticky process.size=1.5 process.q=0.5", "16/23"),
        ("model=regression noise=fgn noise.hurst=0.8", "8/25"),
        ("model=panel noise=fgn noise.hurst=0.9 model.individuals=T^0.4", "2/5"),
        ("estimator.degree=3 estimator.derivative=1", "1/3"),
    ],
)
def test_parameters_come_from_the_process_the_kernel_and_the_truth(cli, words, exponent):
    assert cli("theory", *words.split(), "--json").json["exact_exponent"] == exponent


@pytest.mark.parametrize(
    ("bound", "exponent", "value"),
    [
        ("theta*(1-theta)/n", 1, lambda n, theta: theta * (1 - theta) / n),
        ("(1+theta)/(1-theta)/n", 1, lambda n, theta: (1 + theta) / (1 - theta) / n),
        ("sqrt(theta^2/T) + 3*c/n", 1 / 2, lambda n, theta: abs(theta) / n**0.5 + 6 / n),
        ("min(theta^2, 1/n)", 1, lambda n, theta: np.minimum(theta**2, 1 / n)),
        ("1/(n - 1/theta^2)", 1, lambda n, theta: 1 / (n - 1 / theta**2)),
    ],
)
def test_a_bound_may_name_varying_parameters(bound, exponent, value):
    claim = typed(plain(stated(bound, params={"c": 2}, over={"theta": [0.25, 0.9], "unused": [0]})), Claim)
    assert (claim.theory_exponent, claim.over) == (exponent, ("theta",))
    n, theta = np.meshgrid([100, 4000], [-0.5, 0.25, 0.9])
    np.testing.assert_allclose(claim.at({"n": n, "theta": theta}), value(n, theta))


def test_a_bound_in_a_parameter_is_taken_at_the_bandwidth_and_to_the_power_of_the_loss():
    theorem = ss.Theorem(bound="h^2 + sqrt((1+b)/(n*h))", power=1)
    claim = theorem.apply(Known({"b": None}), loss_power=2, over={"b": [0, 3]})
    assert claim.exact_exponent == "4/5"
    assert claim.at({"n": 1e5, "b": 3}) == pytest.approx((0.01 + 0.02) ** 2)


def test_a_bound_that_names_no_parameter_has_one_value_for_all():
    claim = stated("min(5/n, n^(-1/2) + 1/n)", over={"theta": [0, 1]})
    np.testing.assert_allclose(claim.at({"n": 100, "theta": [0, 1]}), [0.01, 0.01])


def test_the_order_is_the_slowest_at_which_the_bound_is_not_zero():
    claim = stated("(1 - rho)*n^(-2*a/(2*a+1))", over={"a": [2, 1, 3], "noise.rho": [1, 0.5]})
    assert claim.exact_exponent == "2/3"
    np.testing.assert_allclose(claim.at({"n": 1e5, "a": 2, "noise.rho": [1, 0.5]}), [0, 0.5e-4])


@pytest.mark.parametrize(
    ("bound", "problem"), [("a/n", "a = -1"), ("1/(a^2*n)", "a = 0"), ("a*(1+a)/n", "every value")]
)
def test_a_bound_that_is_no_rate_at_a_value_is_refused(bound, problem):
    with pytest.raises(ss.InputError, match=problem):
        stated(bound, over={"a": [0, -1]})


def test_a_theorem_makes_its_claim_of_the_model_at_each_value():
    theorem = ss.Theorem(bound="n^-min(u, 1)", assumptions={"short memory": "u > 1"})
    claims = [({"noise.hurst": hurst}, theorem.apply(Known({"u": 2 - 2 * hurst}))) for hurst in (0.25, 0.5, 0.75)]
    same = uniformly(claims[:2], listed=False)
    assert (same.over, same.assumptions) == ((), {"short memory": "not met"})

    claim = typed(plain(uniformly(claims)), Claim)
    assert claim.theory_exponent == 0.5
    np.testing.assert_allclose(claim.at({"n": 100, "noise.hurst": [0.75, 0.25, 0.6]}), [0.1, 0.01, np.nan])
    with pytest.raises(ss.InputError, match="changes with noise"):
        uniformly(claims, listed=False)
