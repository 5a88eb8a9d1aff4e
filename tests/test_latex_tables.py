"""`simstudy fit` on tables as papers typeset them. Method A has the exponent 1/2, and method B 1/4."""

from pathlib import Path

import pytest

import simstudy as ss

pytestmark = pytest.mark.usefixtures("no_figures")

SIZES = [100, 400, 1600, 6400]
RISKS = {"A": [2 * n**-0.5 for n in SIZES], "B": [n**-0.25 for n in SIZES]}
HEADINGS = [r"$n=100$", r"$n = 400$", r"$n = 1{,}600$", r"$n=6\,400$"]


def fitted(cli, rows, *options):
    body = "".join(" & ".join(map(str, row)) + " \\\\\n" for row in rows)
    Path("table.tex").write_text(
        rf"\begin{{tabular}}{{@{{}}l*{{8}}{{c}}@{{}}}}\toprule {body}\bottomrule\end{{tabular}}"
    )
    call = cli("fit", "table.tex", "--json", *options)
    assert "results" in call.json, call.err
    return call.json["results"]


def exponents(fits):
    return [round(fit["exponent"], 2) for fit in fits]


def across(columns, text):
    return rf"\multicolumn{{{columns}}}{{c}}{{{text}}}"


@pytest.mark.parametrize(
    "form",
    [
        r"\textbf{V} (E)",
        r"{\bf V}$^{**}$ {\scriptsize (E)}",
        r"$\mathbf{V}_{\pm E}$",
        r"$V_{(E)}$",
        r"\cellcolor{gray!20}\textcolor{red}{V}\tnote{a} [E]",
        r"\best{V}$^\dagger${\tiny$\pm$E}",
        r"\makecell{V\\(E)}",
        r"\begin{tabular}[c]{@{}c@{}}V\\ (E)\end{tabular}",
        r"V & (E)",
    ],
)
def test_markup_leaves_a_value_and_its_error(cli, form):
    columns = 1 + form.count("&")
    rows = [["", across(4 * columns, "Sample size")], ["Method", *(across(columns, text) for text in HEADINGS)]]
    for method, risks in RISKS.items():
        cells = [form.replace("V", f"{risk:.5f}").replace("E", "0.001") for risk in risks]
        rows.append([rf"{method} \citep[p.~3]{{key99}}", *cells])
    fits = fitted(cli, rows)
    assert [fit["label"] for fit in fits] == ["Method=A", "Method=B"]
    assert fits[1]["sizes"] == SIZES
    assert fits[1]["risk"] == pytest.approx(RISKS["B"], abs=1e-5)
    assert fits[1]["risk_se"] == pytest.approx([0.001] * 4)


def test_a_trimmed_rule_is_no_part_of_a_name_and_a_heading_may_complete_one(cli):
    rows = [[across(2, " "), across(2, "OLS")], [r"\cmidrule(l{3pt}r{3pt}){3-4} n", "Noise", "Bias", "RMSE"]]
    rows += [[n, "t", 0.01, risk] for n, risk in zip(SIZES, RISKS["A"])]
    for name in ("OLS RMSE", "RMSE"):
        assert exponents(fitted(cli, rows, "--error", name)) == [0.5]


def test_steps_may_be_fractions(cli):
    steps = {r"$1/4$": 4, r"$\frac18$": 8, r"$2^{-4}$": 16, r"$\tfrac{1}{32}$": 32}
    (fit,) = fitted(cli, [["$h$", "Error"], *([text, count**-2] for text, count in steps.items())], "--rate", "h^2")
    assert fit["exponent"] == pytest.approx(2)


def test_measures_below_each_size(cli):
    rows = [["", *(across(2, text) for text in HEADINGS)], ["Method", *["Bias", "RMSE"] * 4]]
    rows += [[method, *(f"0.01 & {risk}" for risk in risks)] for method, risks in RISKS.items()]
    assert exponents(fitted(cli, rows, "--rate", "n^(-1/2)")) == [0.5, 0.25]


@pytest.mark.parametrize("headings", [SIZES, HEADINGS])
def test_sizes_below_each_method(cli, headings):
    rows = [
        ["", across(4, "A"), across(4, "B")],
        ["Design", *headings, *headings],
        ["Normal", *RISKS["A"], *RISKS["B"]],
    ]
    assert exponents(fitted(cli, rows, "--rate", "n^(-1/2)", "--error", "A", "--error", "B")) == [0.5, 0.25]


def test_a_panel_for_each_size(cli):
    rows = [["Method", "Bias", "RMSE"]]
    for at, heading in enumerate(HEADINGS):
        rows += [[across(3, heading)], *([method, 0.01, risks[at]] for method, risks in RISKS.items())]
    assert exponents(fitted(cli, rows, "--rate", "n^(-1/2)", "--by", "Method")) == [0.5, 0.25]


@pytest.mark.parametrize("panels", [("Normal", "Cauchy"), (r"$\rho = 0.5$", r"$\rho = 0.9$")])
def test_a_column_is_named_by_both_rows_of_its_header(cli, panels):
    rows = [["", across(2, "OLS"), across(2, "IV")], ["$n$", "Bias", "RMSE", "Bias", "RMSE"]]
    for panel, risks in zip(panels, RISKS.values()):
        rows += [[across(5, panel)], *([n, 0.1, 0.2, 0.1, risk] for n, risk in zip(SIZES, risks))]
    assert exponents(fitted(cli, rows, "--error", "IV RMSE", "--by", "block")) == [0.5, 0.25]


def test_our_own_table_reads_back(cli):
    models = {"Fast": lambda n, rng: rng.normal() * n**-0.5, "Slow": lambda n, rng: rng.normal() * n**-0.25}
    result = ss.Study(models=models, estimators={"Mean": float}, truth=0, sizes=SIZES).run()
    Path("own.tex").write_text(result.latex("rmse", digits=6, width=2))
    fits = cli("fit", "own.tex", "--json").json["results"]
    rmse = result.table().query("measure == 'rmse'")["value"]
    assert [risk for fit in fits for risk in fit["risk"]] == pytest.approx(list(rmse), abs=1e-6)


@pytest.mark.parametrize(
    "headings",
    [
        ["$n=100$", "$n=400$", "$n=1600$", r"$n=6.4\times 10^3$"],
        ["$n=100$", "$n=400$", "$n=1.6$k", "$n=6.4$k"],
        ["$10^2$", r"$4\times10^2$", "$40^2$", "6400"],
    ],
)
def test_every_size_of_a_header_is_read_below_the_columns_numbers(cli, headings):
    rows = [["", "(1)", "(2)", "(3)", "(4)"], [r"\diagbox{Method}{$n$}", *headings]]
    fits = fitted(cli, rows + [[method, *risks] for method, risks in RISKS.items()])
    assert [fit["sizes"] for fit in fits] == [SIZES, SIZES]


def test_a_size_that_cannot_be_read_is_not_left_out(cli):
    Path("table.tex").write_text(r"Method & $n=100$ & $n=400$ & $n=1600$ (est.) \\ A & 0.2 & 0.1 & 0.05 \\")
    assert "is not a size" in cli("fit", "table.tex").err


@pytest.mark.parametrize("labels", [(r"\multirow{2}{*}{N}", ""), ("", r"\multirow{-2}{*}{N}")])
def test_a_size_may_span_rows_downwards_or_upwards(cli, labels):
    rows = [["$n$", "Method", "RMSE"]]
    for at, n in enumerate(SIZES):
        rows += [[label.replace("N", str(n)), method, RISKS[method][at]] for label, method in zip(labels, RISKS)]
    assert exponents(fitted(cli, rows, "--by", "Method")) == [0.5, 0.25]
