"""Formulas, users' text, tables and the design paragraph, in MathML and LaTeX."""

import math
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.mathtext import MathTextParser
from paper import compile_article, needs_latex, needs_pdftotext, printed

from simstudy import config
from simstudy.errors import InputError
from simstudy.report import design, journal, latex, prose, wording
from simstudy.report.characters import latex_text
from simstudy.report.formulas import typeset
from simstudy.report.tables import Column, Table, aligned
from simstudy.summaries.summaries import summarise

CONF = Path(__file__).parents[1] / "conf"
VALUES = {"n": 7.0, "h": 1.3}
FUNCTIONS = {"log": math.log, "sqrt": math.sqrt, "sin": math.sin, "abs": abs, "max": max}
EXTENT = design.Extent({"n": [100, 200]}, [50, 50])

FORMULAS = st.recursive(
    st.sampled_from(["n", "h", "2", "0.5", "pi", "log(n)", "1e12"]),
    lambda inner: st.one_of(
        st.builds("({}) {} ({})".format, inner, st.sampled_from("+-*/^"), inner),
        st.builds("{}({})".format, st.sampled_from(["-", "log", "sqrt", "sin"]), inner),
        st.builds("max({}, {})".format, inner, inner),
    ),
    max_leaves=7,
)


def tokens_of(element):
    """MathML as a flat list, in which only what the eye sees groups anything: brackets, scripts, bars and roots."""
    inner = [tokens_of(child) for child in element]
    match element.tag:
        case "math" | "mrow":
            return [token for tokens in inner for token in tokens]
        case "msup":
            return [*inner[0], "^", "(", *inner[1], ")"]
        case "mfrac":
            return ["(", "(", *inner[0], ")", "/", "(", *inner[1], ")", ")"]
        case "msqrt":
            return ["sqrt", "(", *inner[0], ")"]
    return [element.text] if element.text else []


class Reader:
    """Reads as a wary mathematician would: a slash and a bare log take in every factor that follows them."""

    def __init__(self, mathml):
        self.tokens = [*tokens_of(ElementTree.fromstring(mathml)), ")"]

    def sum(self):
        total = 0 if self.tokens[0] == "−" else self.product()
        while self.tokens[0] in "+−":
            sign = 1 if self.tokens.pop(0) == "+" else -1
            total += sign * self.product()
        return total

    def product(self):
        total = self.power()
        while self.tokens[0] not in "+−),":
            if self.tokens[0] == "/":
                self.tokens.pop(0)
                return total / self.product()
            if self.tokens[0] in "·×":
                self.tokens.pop(0)
            total *= self.power()
        return total

    def power(self):
        value = self.atom()
        if self.tokens[0] == "^":
            self.tokens.pop(0)
            return math.pow(value, self.atom())
        return value

    def atom(self):
        token = self.tokens.pop(0)
        if token == "(":
            return self.arguments()[0]
        if token in FUNCTIONS and self.tokens[0] == "(":
            self.tokens.pop(0)
            return FUNCTIONS[token](*self.arguments())
        if token in FUNCTIONS:
            return FUNCTIONS[token](self.product())
        return (VALUES | {"π": math.pi}).get(token) or float(token)

    def arguments(self):
        found = [self.sum()]
        while self.tokens.pop(0) == ",":
            found.append(self.sum())
        return found


@given(FORMULAS)
@settings(max_examples=400)
def test_a_typeset_formula_reads_as_the_same_number(formula):
    python = re.sub(r"\b2\b", "2.0", formula).replace("^", "**")
    try:
        value = eval(python, {"pi": math.pi, **VALUES, **FUNCTIONS})
        found = Reader(prose.formula(formula).html).sum()
    except (ArithmeticError, ValueError, TypeError):
        return
    if "1e12" not in formula or "sin" not in formula:  # the sine of a huge number is all rounding
        assert found == pytest.approx(value, rel=1e-6, abs=1e-9)


@pytest.mark.parametrize(
    ("formula", "tex"),
    [
        ("n^(-1/2) * log(n)^(1/2) * h^(-1/2)", r"n^{-1/2}\,(\log n)^{1/2}\,h^{-1/2}"),
        ("sqrt(s*log(p)/n)", r"\sqrt{\frac{s\,\log p}{n}}"),
        ("T^-min(v, 1) * b^-(d*q_F)", r"T^{-\min(v, 1)}\,b^{-d\,q_{F}}"),
        ("abs(x1 - 0.5)^1.5", "|x_{1}-0.5|^{1.5}"),
        ("eps^2 * dt", r"\varepsilon^{2}\,\mathit{dt}"),
    ],
)
def test_formulas_are_written_as_in_a_paper(formula, tex):
    assert prose.formula(formula).latex == f"${tex}$"


def test_text_that_is_no_formula_stays_text():
    assert prose.formula("<b>$").html == "&lt;b&gt;$"


def test_a_power_in_a_sentence_is_raised_and_the_rest_is_escaped():
    html = prose.sentence("<b> (log n/n)^(2/5), n^-0.4. T^-min(u, 1) 2^(<i>)").html
    assert html == "&lt;b&gt; (log n/n)<sup>2/5</sup>, n<sup>-0.4</sup>. T^-min(u, 1) 2<sup>&lt;i&gt;</sup>"


@given(FORMULAS)
@settings(max_examples=25)
def test_matplotlib_reads_the_same_tex(formula):
    assert MathTextParser("path").parse(f"${typeset(formula)}$").width > 0


@needs_latex
def test_every_character_compiles(tmp_path):
    codes = [*range(1, 0x250), *range(0x2B0, 0x400), *range(0x1E00, 0x2300), 0x6F22, 0xD800, 0x1F600]
    body = "\n\n".join(latex_text(f"a{chr(code)}") for code in codes)
    formulas = "\n\n".join(prose.formula(each).latex for each in ["é^2 * αβ / σ_é", "_a * b__c", "größe^-1"])
    assert compile_article(tmp_path, f"{body}\n\n{formulas}") == []


@needs_latex
@needs_pdftotext
def test_greek_and_accents_are_printed(tmp_path):
    words = ["Müller", "Erdős", "Čech", "Lévy", "Σ", "ρ", "λ", "5%", "a&b"]
    compile_article(tmp_path, latex_text(" ".join(words)))
    assert printed(tmp_path / "paper.pdf").split()[:-1] == words


def test_a_hat_on_a_greek_letter_is_an_accent():
    assert latex_text("θ̂") == r"$\hat{\theta}$"


def test_a_column_has_the_decimals_that_its_errors_warrant():
    column = aligned("", [0.016766, -0.0011908, None], [0.004778, 0.004251, None])
    assert column.cells == ["0.0168", "-0.0012", ""]
    assert column.errors == ["0.0048", "0.0043", ""]


@given(st.lists(st.tuples(st.floats(-30, 30), st.floats(-3, 0)), min_size=1, max_size=5))
def test_no_number_is_rounded_by_more_than_its_error(powers):
    values = [10**size for size, _ in powers]
    errors = [10 ** (size + share) for size, share in powers]
    for cell, value, error in zip(aligned("", values, errors).cells, values, errors):
        assert abs(float(cell) - value) <= max(error, 0.005 * value)


def measures_of(models, estimators, sizes, scale=1.0, spread=1.0):
    rng = np.random.default_rng(0)
    index = pd.MultiIndex.from_product([models, estimators, sizes, range(200)])
    losses = index.to_frame(index=False, name=["model", "estimator", "n", "replication"])
    se = scale / np.sqrt(losses["n"].astype(float))
    return summarise(losses.assign(estimate=spread * se * rng.normal(size=len(se)), se=se, truth=0.0), ["n"])


def test_a_journal_table_has_every_value_and_marks_coverage():
    frame = measures_of(["M"], ["A", "B"], [100, 400], spread=2)
    lines = [line for line in latex.measures(frame, ["n"], ["bias", "coverage"]).splitlines() if "(0." in line]
    biases = [float(line.split(" & ")[2].replace("$-$", "-")) for line in lines]
    assert biases == pytest.approx(frame.query("measure == 'bias'")["value"].tolist(), abs=1e-3)
    assert all(line.count(r"\dagger") == 1 for line in lines)


def test_an_unknown_measure_is_refused():
    with pytest.raises(InputError, match="Did you mean rmse"):
        latex.measures(measures_of(["M"], ["A"], [100]), ["n"], "rsme")


@needs_latex
@pytest.mark.parametrize("options", ["10pt", "11pt", "12pt"])
def test_tables_of_any_shape_fit_the_page(tmp_path, options):
    long_names = ["WWW MMM " * 9, "a_very_long_name_without_any_space_in_it=0.5,0.25", "Μ" * 70, "漢字" * 9]
    frames = [
        measures_of(["AR(0.5)", "GARCH", "θ̂ é"], ["OLS", "Corrected", "Jackknife"], [100, 200, 500, 1000, 2000]),
        measures_of(long_names, long_names, [100, 10**12]),
        measures_of(["M"], ["A"], [10.0**power for power in range(3, 29, 2)], scale=1e-9),
        measures_of(["M"], [f"Estimator {number}" for number in range(50)], [10], scale=1e5),
    ]
    tables = [
        latex.measures(frame, ["n"], measures)
        for frame in frames
        for measures in (None, "rmse", list(frame["measure"].unique()))
    ]
    assert compile_article(tmp_path, "\n".join(tables), options) == []


@needs_latex
def test_a_table_fits_one_of_two_columns(tmp_path):
    frame = measures_of(["AR(0.5)", "GARCH"], ["OLS", "Corrected"], [100, 2000])
    assert compile_article(tmp_path, latex.measures(frame, ["n"], width=0.65), "twocolumn") == []


@needs_latex
@pytest.mark.parametrize("name", ["Corrected", "Bias-corrected least squares"])
@pytest.mark.parametrize("scale", [1, 1e-8])
def test_four_measures_stay_in_one_piece_within_a_float(tmp_path, name, scale):
    frame = measures_of(["AR(0.5)"], ["OLS", name], [25, 100, 1600], scale, spread=2)
    table = latex.measures(frame, ["n"], ["bias", "sd", "rmse", "coverage"])
    body = rf"\begin{{table}}\caption{{A}}{table}\end{{table}}"
    assert table.count(r"\begin{tabular}") == 1
    assert compile_article(tmp_path, body, "12pt") == []


@given(st.lists(st.integers(1, 12), min_size=1, max_size=9), st.integers(30, 80))
def test_a_fitted_table_keeps_every_number_and_fits(digits, room):
    def width(column):
        return max(len(cell) + len(column.error(row)) for row, cell in enumerate(column.cells))

    body = [Column(str(place), ["1" * count], errors=["2" * count]) for place, count in enumerate(digits)]
    parts = Table([Column("n", ["10"])], body).fitted(width, room)
    kept = ["".join(column.cells) + column.error(0) for part in parts for column in part.body]
    assert kept == [f"{'1' * count}({'2' * count})" for count in digits]
    assert all(sum(map(width, part.columns)) <= room for part in parts)


def test_what_all_rows_share_gets_no_column():
    table = journal.table(measures_of(["M"], ["A", "B"], [100]), ["n"], ["bias", "rmse"])
    assert [column.heading for column in table.columns] == ["Estimator", "Bias", "RMSE"]
    assert table.note.startswith("n = 100.")


def test_a_long_table_is_cut_into_pages_and_loses_no_row():
    pages = latex.tabulars(Table.of_rows(["Row"], [[str(row)] for row in range(100)])).split(r"\toprule")[1:]
    found = [re.findall(r"^(\d+) ", page, re.MULTILINE) for page in pages]
    assert [int(row) for page in found for row in page] == list(range(100))
    assert max(map(len, found)) < 50


@pytest.mark.parametrize("group", ["model", "process", "estimator", "bandwidth", "loss"])
def test_every_key_of_every_option_has_words(group):
    said_elsewhere = {"defaults", "name", "_target_", "quantile", "part", "df", "exponent", "log", "dimension"}
    only_for_theory = {"smoothness", "mixing_size", "strong_mixing", "covariance_size", "moments", "joint"}
    for file in (CONF / group).glob("*.yaml"):
        clauses = str(wording.vocabulary()[group][file.stem])
        keys = yaml.safe_load(file.read_text()).keys() - said_elsewhere - only_for_theory
        assert [key for key in keys if not re.search(rf"[{{']{key}[}}']", clauses)] == [], file


def described(study, overrides):
    return design.paragraph(config.storable(config.resolve(study, overrides)), EXTENT)


def test_the_design_says_what_was_simulated():
    overrides = {"noise.rho": 0.35, "noise.innovation": "t", "noise.df": 7, "estimator.kernel": "biweight", "seed": 41}
    text = described("lpr_ar1", overrides | {"estimator.degree": 3, "loss.interval": [0.1, 0.9]}).latex
    wanted = [r"\sin(2\,\pi\,x)", "AR(1)", "0.35", "$t_{7}$", "degree 3", "biweight", "^{1/5}", "[0.1, 0.9]"]
    wanted += ["100 and 200", "50 replications", "seed 41"]
    assert [each for each in wanted if each not in text] == []


def test_the_design_gives_the_parameters_and_only_names_a_users_functions():
    own = {"name": "custom", "_target_": "<Python object>", "params": {}}
    over = {"theta": [-1, 0, 0.5], "noise.rho": {"between": [0, 0.9]}}
    text = design.paragraph({"model": own, "estimators": {"A": own, "B": own}, "over": over}, EXTENT).latex
    assert text.startswith("We compare 2 estimators on the same data: ``A'' and ``B''. We use")
    assert r"$\theta =$ $-1$, 0 and 0.5" in text
    assert r"the worst $\rho$ in $[0, 0.9]$" in text


def test_a_sweep_over_numbers_has_one_paragraph():
    configs = [config.storable(config.resolve("lpr_ar1", {"noise.rho": rho})) for rho in (0, 0.5, 0.9)]
    assert "0, 0.5 and 0.9" in design.paragraph(design.common(configs), EXTENT).latex
    assert design.common([*configs, config.storable(config.resolve("lpr_ar1", {"noise": "iid"}))]) is None


@needs_latex
def test_the_design_of_every_model_and_process_compiles(tmp_path):
    options = [
        {group: file.stem}
        for group, folder in {"model": "model", "noise": "process", "bandwidth": "bandwidth"}.items()
        for file in sorted((CONF / folder).glob("*.yaml"))
        if file.stem != "custom"
    ]
    paragraphs = [described(None, each) for each in options]
    for each in paragraphs:
        ElementTree.fromstring(f"<p>{each.html}</p>")
    assert [each.latex for each in paragraphs if "?" in each.latex or "None" in each.latex] == []
    assert compile_article(tmp_path, "\n".join(each.paragraph for each in paragraphs)) == []
