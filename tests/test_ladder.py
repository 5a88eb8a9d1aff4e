"""Ladders, paths and grids, and what a bound's letters mean on each."""

import json
import pickle
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simstudy import InputError
from simstudy.formula.order import CONSTANT, Order
from simstudy.ladder import Axis, Ladder, show
from simstudy.plain import plain, typed
from simstudy.theory.claim import Claim
from simstudy.theory.reading import stated
from simstudy.theory.theorem import Known, Theorem

SIZES = [100, 400, 1600]
STEPS = [0.1, 0.05, 0.025]


@pytest.mark.parametrize(
    ("values", "falls"),
    [
        (SIZES, False),
        (STEPS, True),
        ([1, 0.5, 0.25], True),
        ([2, 0.5, 0.125], True),
        ([0.5, 2, 8], False),
        ([1], False),
    ],
)
def test_an_index_tends_to_0_if_it_reaches_further_below_1_than_above(values, falls):
    assert Ladder.of({"x": values}).axes == (Axis("x", falls),)


def test_points_run_from_coarse_to_fine_with_the_last_axis_fastest():
    ladder = Ladder.of({"M": np.array([1e3, 10]), "dt": [0.1, 0.5], "d": 3, "steps": "1/dt"})
    assert [str(point) for point in ladder.points] == [
        "M = 10, dt = 0.5, d = 3, steps = 2",
        "M = 10, dt = 0.1, d = 3, steps = 10",
        "M = 1,000, dt = 0.5, d = 3, steps = 2",
        "M = 1,000, dt = 0.1, d = 3, steps = 10",
    ]
    assert [type(value) for value in ladder.points[0].values()] == [int, float, int, int]
    assert sorted(set(ladder.points)) == list(ladder.points)


def test_a_count_on_a_path_is_rounded_and_a_fraction_is_not():
    point = Ladder.of({"n": [10, 1000], "s": "sqrt(n)", "h": "1/n", "p": "n*n"}).points[-1]
    assert point == {"n": 1000, "s": 32, "h": 0.001, "p": 10**6}


def test_a_points_streams_depend_on_its_free_values_alone():
    path = Ladder.of({"n": SIZES, "p": "n^2"})
    assert [point.key for point in path.points] == SIZES

    grid = Ladder.of({"N": SIZES, "T": SIZES})
    assert len({point.key for point in grid.points}) == 9
    assert {point.key for point in grid.points} < {
        point.key for point in Ladder.of({"T": SIZES, "N": [5, *SIZES]}).points
    }


values = st.lists(st.integers(1, 10**30) | st.floats(1e-30, 1e30), min_size=1, max_size=4)


@given(st.dictionaries(st.sampled_from(["n", "N", "dt"]), values, min_size=1))
def test_a_ladder_survives_storage(sizes):
    ladder = Ladder.of(sizes)
    assert Ladder.of(json.loads(json.dumps(ladder.plain()))).points == ladder.points
    assert set(pickle.loads(pickle.dumps(ladder.points))) == set(ladder.points)
    assert all(float(value) == value for point in ladder.points for value in point.values())


def test_extending_a_path_derives_its_other_indices():
    assert Ladder.of({"n": SIZES, "p": "n^2"}).extended(10**12).points[-1] == {"n": 10**12, "p": 1e24}


@pytest.mark.parametrize(("value", "text"), [(1024, "1,024"), (1e24, "1e24"), (0.125, "0.125"), (2.5e-7, "2.5e-7")])
def test_values_are_shown_as_people_write_them(value, text):
    assert show(value) == text


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ([], "sizes is empty"),
        (100, "sizes must be a list"),
        (STEPS, "whole numbers"),
        ([0, 1], "positive"),
        ([float("nan")], "positive"),
        ([10**400], "positive"),
        ([True], "must hold numbers"),
        ([[1, 2]], "must hold numbers"),
        (range(1, 10**9), "more than 200"),
        ({}, "at least one index"),
        ({"p": "n^2"}, "at least one index"),
        ({"n": SIZES, "p": "m^2"}, "sizes.p .* m is not known"),
        ({"n": SIZES, "p": "n - 100"}, "sizes.p must be positive .* n = 100"),
        ({"n": SIZES, "p": "exp(n)"}, "sizes.p is undefined or too large at n = 1,600"),
        ({"lambda": SIZES}, "cannot name an index"),
        ({"loss": SIZES}, "another meaning"),
        ({"N": range(1, 101), "T": range(1, 101)}, "10,000 points"),
    ],
)
def test_a_bad_ladder_is_refused_by_its_cause(sizes, message):
    with pytest.raises(InputError, match=message):
        Ladder.of(sizes)


@pytest.mark.parametrize(
    ("bound", "sizes", "rate", "exponent"),
    [
        ("dt^(1/2) + dt", {"dt": STEPS}, "dt^(1/2)", 0.5),
        ("h^2 * log(1/h)", {"h": STEPS}, "h^2 * log(1/h)", 2),
        ("b * log(b)^2", {"b": STEPS}, "b * log(1/b)^2", 1),
        ("1/N", {"N": SIZES}, "N^-1", 1),
        ("1/sqrt(T)", {"T": SIZES}, "T^(-1/2)", 0.5),
        ("1/sqrt(T)", SIZES, "n^(-1/2)", 0.5),
        ("exp(-level/2)", {"level": [1, 2, 3]}, "exp(-1/2 * level)", 0),
        ("sqrt(log(p)/n)", {"n": SIZES, "p": "n^2"}, "n^(-1/2) * log(n)^(1/2)", 0.5),
        ("sqrt(log(p)/n)", {"n": SIZES, "p": "exp(sqrt(n))"}, "n^(-1/4)", 0.25),
        ("h^4 + 1/(n*h)", {"n": SIZES, "h": "n^(-1/2)"}, "n^(-1/2)", 0.5),
        ("n^(-4/(4 + d))", {"n": SIZES, "d": 4}, "n^(-1/2)", 0.5),
    ],
)
def test_a_bound_in_any_index(bound, sizes, rate, exponent):
    ladder = Ladder.of(sizes)
    known = Known({"p": 1, "d": 1})  # a theorem's own p and d give way to indices of those names
    for claim in (stated(bound, ladder), Theorem(bound=bound).apply(known, ladder=ladder)):
        assert claim.rate == rate
        assert claim.theory_exponent == exponent
        assert typed(json.loads(json.dumps(plain(claim))), Claim) == claim


@pytest.mark.parametrize(
    ("bound", "sizes", "message"),
    [
        ("1/sqrt(n*N)", SIZES, "N is not known"),
        ("1/sqrt(n)", {"dt": STEPS}, "n is not known"),
        ("h^2", {"dt": STEPS}, "h is not known"),
        ("1/sqrt(n)", {"N": SIZES, "T": SIZES}, "n is not known"),
        ("1/sqrt(NT)", {"N": SIZES, "T": SIZES}, r"Did you mean N\*T"),
        ("0.5", SIZES, "must be a formula in n"),
        ("h * log(h)", {"h": STEPS}, "not positive"),
        ("h^2", {"h": [64, 16, 4]}, "values lie below 1"),
        ("1/(n - 200)", SIZES, "at n = 100"),
        ("log(n)/n", [1, 2, 4], "at n = 1"),
        ("log(p/n)", {"n": SIZES, "p": SIZES}, "at n = 100, p = 100"),
    ],
)
def test_a_bound_that_does_not_suit_the_indices_is_refused(bound, sizes, message):
    ladder = Ladder.of(sizes)
    with pytest.raises(InputError, match=message):
        stated(bound, ladder)
    with pytest.raises(InputError, match=message):
        Theorem(bound=bound).apply(Known(), ladder=ladder)


def test_a_candidate_theorem_keeps_its_own_letters():
    theorem = Theorem(bound="h^(p + 1) + 1/sqrt(T*h)", when="1")
    claim = theorem.apply(Known({"p": 1}), ladder=Ladder.of({"n": SIZES, "p": "n", "h": "1/n"}))
    assert claim.order == Order(Fraction(-2, 5))


def test_a_grid_keeps_each_term_and_its_order_in_each_index():
    claim = stated("sqrt(1/(N*T) + 1/T^2)", Ladder.of({"N": SIZES, "T": SIZES}))
    assert claim.terms == (("N^(-1/2) * T^(-1/2)", "T^-1"),)
    assert claim.along == {"N": "1", "T": "T^(-1/2)"}
    assert claim.order is None


@pytest.mark.parametrize(
    ("bandwidth", "terms"),
    [
        (Order(Fraction(-1, 5)), ("T^(-4/5)", "N^-1 * T^(-4/5)")),
        ("(N*n)^(-1/5)", ("N^(-4/5) * T^(-4/5)",)),
    ],
)
def test_a_bound_on_a_grid_is_taken_at_the_scheduled_bandwidth(bandwidth, terms):
    theorem = Theorem(bound="b^4 + 1/(N*T*b)")
    claim = theorem.apply(Known(), bandwidth, ladder=Ladder.of({"N": SIZES, "T": SIZES}))
    assert claim.terms == (terms,)


def test_individuals_on_a_path_count_as_a_panels_own_do():
    theorem = Theorem(bound="b^4 + 1/(N*T*b)")
    on_a_path = theorem.apply(Known(), ladder=Ladder.of({"T": SIZES, "N": "sqrt(T)"}))
    assert on_a_path.order == Order(Fraction(-6, 5))
    assert theorem.apply(Known(), individuals=Order(Fraction(1, 2))).order == on_a_path.order
    assert theorem.apply(Known(), individuals=CONSTANT).order == Order(Fraction(-4, 5))
