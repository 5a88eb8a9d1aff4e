import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simstudy import InputError
from simstudy.formula.calculus import evaluate
from simstudy.formula.function import Function
from simstudy.formula.order import CONSTANT, Order, order_in_n
from simstudy.formula.tree import names_in, parse, read_number
from simstudy.ladder import Ladder
from simstudy.theory.reading import stated
from simstudy.theory.theorem import Known, Theorem

GRID = Ladder.of({"n": [4, 16], "h": [0.5, 0.1], "N": [2, 3], "x": "n*N"})


def claim_of(text):
    """A bound in n, h and a fixed N, at its best bandwidth."""
    return Theorem(bound=text).apply(Known(), individuals=CONSTANT)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1e6", 10**6),
        ("2**20", 2**20),
        ("2^20", 2**20),
        ("0.2", Fraction(1, 5)),
        ("−1/3", Fraction(-1, 3)),
        ("-2^2", -4),
        ("2^-1^2", Fraction(1, 2)),
    ],
)
def test_numbers_are_exact(text, value):
    assert read_number(text, "key") == value


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os').system('true')",
        "open(n)",
        "n.real",
        "(lambda: 1)()",
        "[n][0]",
        "n if h else 1",
        "n^-1 # and more",
        "exp(-n*h)",
        "exp(-n - sqrt(n))",
        "(n + 1) - n",
        "1 - n",
        "sin(n)",
        "h^n",
        "n^-1 - h",
        "1/(1 + n*h)",
        "log(h)",
        "-h^2",
        "0",
        "n^(1/0)",
        "n^9^9^9",
        "2n",
        "",
        "m^2",
        "(" * 400 + "n" + ")" * 400,
        "n+" * 600 + "n",
        "*".join(f"(n^{i} + h^{i * i})" for i in range(1, 30)),
    ],
)
def test_a_bound_that_is_not_a_sum_of_power_terms_is_refused_in_a_sentence(text):
    with pytest.raises(InputError, match=r"^theory\.bound .{10,250}\.?$"):
        claim_of(text)


TOKENS = [
    *"nhNTx0123+-*/^(),. e",
    "log(",
    "sqrt(",
    "min(",
    "max(",
    "abs(",
    "exp(",
    "1e300",
    "inf",
    "pi",
    "**",
    "1/3",
    "'",
    "\\",
    "é",
    "<",
]
expressions = st.recursive(
    st.sampled_from(["n", "h", "N", "x", "0", "1", "2.5", "inf", "1e300", "1e-300"]),
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from("+-*/^"), inner)
        | st.builds("{}({})".format, st.sampled_from(["log", "sqrt", "abs", "exp", "-", "sign", "asin"]), inner)
        | st.builds("{}({}, {})".format, st.sampled_from(["min", "max"]), inner, inner)
    ),
)


@settings(max_examples=700)
@given(st.lists(st.sampled_from(TOKENS), max_size=14).map("".join) | st.text(max_size=20) | expressions)
def test_any_text_is_read_or_refused(text):
    def as_bound():
        assert math.isfinite(claim_of(text).theory_exponent)

    def on_a_grid():
        assert stated(text, GRID).terms

    def on_a_path():
        ladder = Ladder.of({"n": [4, 16], "p": text})
        assert math.isfinite(stated("log(1 + p)/n", ladder).theory_exponent)

    def as_truth():
        function = Function(text.replace("n", "x") if "in" not in text else text, "key")
        assert function(np.linspace(0, 1, 3), derivative=2).shape == (3,)
        function.kinks(0, 1)

    for read in (as_bound, on_a_grid, on_a_path, as_truth, lambda: read_number(text, "key")):
        try:
            read()
        except InputError as error:
            assert len(str(error)) < 400


powers = st.fractions(0, 3, max_denominator=6)


@given(st.lists(st.tuples(powers, powers), min_size=1, max_size=3), powers.filter(bool))
def test_the_best_bandwidth_minimises_the_bound(terms, order):
    """Against a grid search, on the formula's floating-point values at a huge n."""
    text = f"h^({order}) + " + " + ".join(f"n^-({a + Fraction(1, 10)}) * h^-({b + Fraction(1, 10)})" for a, b in terms)
    n = 1e15
    values = evaluate(parse(text, "key", ["n", "h"]), {"n": n, "h": n ** -np.linspace(0, 12, 24001)})
    assert claim_of(text).best_exponent == pytest.approx(-np.log(np.nanmin(values)) / np.log(n), abs=0.045)


@pytest.mark.parametrize(
    ("text", "bandwidth", "rate"),
    [
        ("h^2 + sqrt(log(n)/(n*h))", "n^(-1/5) * log(n)^(1/5)", "n^(-2/5) * log(n)^(2/5)"),
        ("b^2 + sqrt(log(1/b)/(T*b))", "n^(-1/5) * log(n)^(1/5)", "n^(-2/5) * log(n)^(2/5)"),
        ("max(3*h, sqrt(log(log(n))/(n*h)))", "n^(-1/3) * log(log(n))^(1/3)", "n^(-1/3) * log(log(n))^(1/3)"),
        ("sqrt(h^4 + 1/(n*h) + n^-0.3)", "n^(-1/5)", "n^(-3/20)"),
        ("h^4 + min(1/(n*h^3), n^-0.9/h)", "n^(-9/50)", "n^(-18/25)"),
        ("h^2 + 1/((n + 1)*h)", "n^(-1/3)", "n^(-2/3)"),
    ],
)
def test_logs_maxima_and_minima(text, bandwidth, rate):
    claim = claim_of(text)
    assert claim.bandwidth == bandwidth
    assert claim.rate == rate


@pytest.mark.parametrize(
    ("text", "order"),
    [
        ("1", CONSTANT),
        ("20/(n - 21)", Order(Fraction(-1))),
        ("1/n - 1/n^2", Order(Fraction(-1))),
        ("log(n)^(-1/4)", Order(log=Fraction(-1, 4))),
        ("log2(n^3)/floor(sqrt(n))", Order(Fraction(-1, 2), Fraction(1))),
        ("exp(-2*log(n))", Order(Fraction(-2))),
        ("n*exp(-(n - 1)/32)", Order(Fraction(1), rate=Fraction(-1, 32), stretch=Fraction(1))),
        ("exp(-sqrt(n)) + exp(-n)", Order(rate=Fraction(-1), stretch=Fraction(1, 2))),
        ("exp(-n) + n^-50", Order(Fraction(-50))),
        ("exp(n) * exp(-n)", CONSTANT),
    ],
)
def test_orders(text, order):
    assert order_in_n(text, "key") == order
    assert stated(text).order == order


def test_a_geometric_rate_has_the_value_of_its_formula():
    sizes = np.array([1, 10, 500])
    np.testing.assert_allclose(stated("0.9^n").order.at(sizes), 0.9**sizes)


rates = st.recursive(
    st.sampled_from(["n", "(n - 3)", "log(n)", "2", "0.3"]),
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from("+*/"), inner)
        | st.builds("({})^({})".format, inner, st.sampled_from(["-1", "1/2", "-1/3"]))
        | st.builds("{}({}, {})".format, st.sampled_from(["min", "max"]), inner, inner)
    ),
    max_leaves=5,
).filter(lambda text: names_in(text, "key"))


@given(rates)
def test_an_order_is_the_slope_of_its_formula_at_huge_sizes(text):
    sizes = np.array([1e40, 1e50])
    order = stated(text).order
    ratio = evaluate(parse(text, "key", ["n"]), {"n": sizes}) / order.at(sizes)
    assert ratio[1] / ratio[0] == pytest.approx(1, abs=0.1)
    assert order == order_in_n(text, "key")


@given(expressions)
def test_a_formula_written_out_reads_back_with_the_same_value(text):
    values = {"n": 3.0, "h": 0.25, "N": 7.0, "x": 0.5}
    tree = parse(text, "key", values)
    np.testing.assert_allclose(evaluate(parse(tree, "key", values), values), evaluate(tree, values))


@pytest.mark.parametrize(
    "text",
    [
        "sin(2*pi*x)*exp(-x)",
        "x^x + 2^x",
        "tan(x)/(1 + x^2)",
        "sqrt(x)*log(x)",
        "abs(x - 0.55)^2.5",
        "asin(x) + acos(x/2) + atan(x)",
        "tanh(x) - cosh(x)*sinh(x)",
        "max(x, 1 - x, 0.2)^3",
    ],
)
@pytest.mark.parametrize("order", [1, 2, 3])
def test_derivatives_match_finite_differences(text, order):
    function = Function(text, "key")
    x = np.array([0.2, 0.4, 0.8])
    step = 1e-5
    difference = (function(x + step, order - 1) - function(x - step, order - 1)) / (2 * step)
    np.testing.assert_allclose(function(x, order), difference, rtol=1e-6, atol=1e-8)


@pytest.mark.parametrize(
    ("text", "kinks"),
    [
        ("sin(x) + x^3", {}),
        ("abs(x - 1/2)^2.25", {0.5: 2.25}),
        ("sqrt(abs(2*x - 1)) + abs(x - 0.1)", {0.5: 0.5, 0.1: 1}),
        ("abs(x - 1/2)^2 + abs(x - 3)", {}),
        ("max(x - 0.3, 0)^3", {0.3: 3}),
        ("sqrt(1 + x^2)", {}),
        ("abs(sin(9*x))", None),
        ("floor(4*x)", None),
    ],
)
def test_smoothness_is_read_from_the_formula(text, kinks):
    assert Function(text, "key").kinks(0, 1) == kinks
