"""A run's folder, as the public interface writes it."""

import csv
import json
import re
import runpy
import shutil
import sys
import warnings
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from paper import compile_article, needs_latex
from scipy.stats import norm

import simstudy as ss
from simstudy import report
from simstudy.rates.fit import Candidate, Fit
from simstudy.report import journal, terminal

ROOT = Path(__file__).parents[1]
LABEL = "=1+2 <script>alert(1)</script> 5% a_b $x^$ & \\input{x} [bold] ../../up"
SMALL = ["sizes.min=256", "sizes.max=4096", "replications=20", "expect=null", "jobs=1"]
FILES = """config.yaml versions.json losses.parquet summary.json summary.csv rate.png rate.pdf parts.pdf sample.pdf
    table.tex sizes.tex design.tex report.html"""
FIELDS = """label verdict expected sharpness reason resolution terms assumptions exponent interval theory_exponent
    log_power sizes risk risk_se failed limit limit_interval"""


def uniform_error(n, rng):
    return rng.random() / n


def normals(n, rng):
    return rng.standard_normal(n)


@pytest.fixture
def own(cli):
    """The words for a small study of a user's function, which has a single figure."""
    Path("mine.py").write_text("def error(n, rng):\n    return rng.random() / n\n")
    return ["model._target_=mine.error", "theory.bound=1/n", *SMALL]


def test_a_run_folder_opens_with_its_answer(cli):
    call = cli("run", "lpr_ar1", *SMALL, "--json")
    (folder,) = Path("results/lpr_ar1").iterdir()
    page = (folder / "report.html").read_text()
    assert {path.name for path in folder.iterdir()} >= set(FILES.split())
    assert json.loads((folder / "summary.json").read_text()) == call.json
    assert set(call.result) >= set(FIELDS.split())
    assert page.index(f"{call.result['limit']:.3f}") < page.index("<img") < page.index("We simulate")
    assert "n^(" not in page
    assert not re.search(r"(src|href)=\"(?!data:|#)", page)
    assert cli(*call.result["command"].split()[1:], "--json").result["risk"] == call.result["risk"]


def test_a_label_stays_text_everywhere(cli, own):
    call = cli("run", *own, "-m", "seed=1,2", f"label={LABEL}")
    (folder,) = Path("results").glob("*/*")
    assert {path.name for path in Path().iterdir()} <= {"results", "mine.py", "__pycache__"}
    assert LABEL in call.out
    for page in folder.glob("**/report.html"):
        assert "<script" not in page.read_text()
        assert "&lt;script&gt;" in page.read_text()
    with (folder / "summary.csv").open() as file:
        assert next(csv.DictReader(file))["label"].startswith(f"'{LABEL}")
    assert r"5\% a\_b \$x\textasciicircum{}\$ \& \textbackslash{}input\{x\}" in (folder / "table.tex").read_text()
    cli("check", "base.json", "--update", "--add", "lpr_ar1", f"label={LABEL}\x01", *SMALL, "--junit", "out.xml")
    assert ElementTree.parse("out.xml").find(".//testcase").get("name") == LABEL + "?"


@needs_latex
def test_a_runs_latex_compiles_and_fits(cli, own):
    cli("run", *own, f"label=[{LABEL} é ρ 漢", "--out", "run")
    body = r"\input{run/design}\par\input{run/table}\input{run/sizes}\includegraphics{run/rate.pdf}"
    assert compile_article(".", body, packages="booktabs,graphicx") == []


def test_report_rebuilds_everything_and_runs_no_user_code(cli, own):
    cli("run", *own, "-m", "seed=1,2", "--out", "run")
    made = {
        path: path.read_bytes()
        for path in Path("run").glob("**/*")
        if path.suffix in (".html", ".png", ".pdf", ".tex", ".csv") or path.name == "summary.json"
    }
    for path in made:
        path.unlink()
    Path("mine.py").write_text("open('ran', 'w')\n")
    assert cli("report", "run").code == 0
    assert [path for path, content in made.items() if path.read_bytes() != content] == []
    assert not Path("ran").exists()


def test_a_large_sweep_shows_its_risks_and_leaves_its_cells_figures_for_later(cli, own):
    call = cli("run", *own, "-m", "seed=range(0,13)", "--out", "run", "--json")
    cell = min(path for path in Path("run").iterdir() if path.is_dir())
    printed = re.search(r"^seed=0 & ([\d.]+) ", Path("run/sizes.tex").read_text(), re.MULTILINE)[1]
    assert float(printed) == pytest.approx(call.result["risk"][0], rel=0.02)
    assert printed in Path("run/table.tex").read_text()
    assert sorted(str(path) for path in Path("run").glob("**/*.pdf")) == ["run/rate.pdf", "run/risks.pdf"]
    assert f"simstudy report {cell.name}" in Path("run/report.html").read_text()
    cli("report", cell)
    assert (cell / "rate.pdf").exists()


def test_a_run_of_the_first_format_gets_its_design(cli):
    shutil.copytree(ROOT / "tests/stored/format-1/run", "run")
    assert cli("report", "run").code == 0
    text = " ".join(Path("run/design.tex").read_text().split())
    assert "kernel density estimator, with the Gaussian kernel" in text
    assert "holds, attained{*}" in Path("run/table.tex").read_text()
    assert "64, 256 and 1024, with 12 replications" in text


def test_a_section_without_a_claim_leads_with_its_measures(tmp_path):
    def mean(data):
        return {"estimate": data.mean(), "se": data.std(ddof=1) / np.sqrt(len(data))}

    estimators = {"Mean": mean, "Médiane": np.median}
    study = ss.Study(model=normals, estimators=estimators, truth=0, sizes=[20, 80], replications=30)
    result = study.run(out=tmp_path / "run", jobs=1)
    rmse = result.table().query("measure == 'rmse'")["value"]
    table = (tmp_path / "run/table.tex").read_text()
    design = " ".join((tmp_path / "run/design.tex").read_text().split())
    assert {path.stem for path in (tmp_path / "run").glob("*.pdf")} >= {"risks", "qq"}
    assert [value for value in rmse if f"{value:.3f}" not in table] == []
    assert r"M\'{e}diane" in table
    assert "The truth is 0." in design
    assert "bandwidth" not in design
    assert "RMSE" in result._repr_html_()


def page_of(folder, *fits, **fields):
    return report.write(folder, ss.Result(list(fits), **fields), figures=False).html()


def test_a_fit_shows_in_a_notebook():
    fit = ss.verify(uniform_error, "1/n", [10, 40, 160], 20, jobs=1)
    assert f"{fit.limit:.3f}" in fit._repr_html_()
    assert "<img" in fit._repr_html_()


def test_an_unfinished_run_says_so(tmp_path):
    fit = ss.verify(uniform_error, "1/n", [10, 40, 160], 20, jobs=1)
    assert "unfinished" not in page_of(tmp_path, fit).split("</style>")[1]
    assert "This run is unfinished" in page_of(tmp_path, fit, unfinished=True)


def test_the_rate_found_stands_beside_the_claim(tmp_path, capsys):
    fit = ss.verify(uniform_error, "1/n", [10, 40, 160], 20, jobs=1)
    found = [Candidate(rate="n^(-2/3)", exponent=2 / 3, log_power=0, probability=0.94)]
    fits = [replace(fit, label=label, claim=label, candidates=found) for label in "AB"]
    terminal.results(fits)
    terminal.results(fits[:1])
    printed = capsys.readouterr().out
    row = re.search(r'<a href="#result-2">.*?</tr>', page_of(tmp_path, *fits), re.DOTALL)[0]
    assert re.search(r"^B +n\^-1 +n\^\(-2/3\) +94%", printed, re.MULTILINE)
    assert "Rates that fit: n^(-2/3) (94%)." in printed
    assert re.search(rf"160 .* {160 * fit.risk[-1]:.3f} ", printed)
    assert re.sub(r"<.*?>|\s", "", row).startswith("BBn−1n−2/394%")


def test_four_measures_stay_in_one_piece_in_a_narrow_terminal(monkeypatch, capsys):
    models = {"First model": normals, "Second model": normals}
    study = ss.Study(models=models, estimators={"Mean": np.mean, "Median": np.median}, truth=0, sizes=[100, 900])
    table = study.run(jobs=1).table(measures=["bias", "sd", "rmse", "mae"])
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "80")
    terminal.measures(table)
    printed = capsys.readouterr().out
    assert printed.count("Estimator") == 1
    assert len(re.findall(r"\d\.\d{3}", printed)) == 2 * 4 * 8


def shifted(n, theta, rng):
    return theta + rng.standard_normal(n)


def z_test(data):
    if data[0] > 1:
        warnings.warn("A <large> first value", stacklevel=1)
    return {"estimate": data.mean(), "p_value": norm.sf(data.sum() / np.sqrt(len(data)))}


@pytest.mark.filterwarnings("ignore:A <large>")
def test_a_folder_with_a_parameter_has_power_curves_and_one_warning(tmp_path):
    study = ss.Study(model=shifted, estimator=z_test, truth="theta", over={"theta": [0, 0.5]}, sizes=[10, 40])
    result = replace(study, replications=30).run(out=tmp_path / "run")
    page = (tmp_path / "run/report.html").read_text()
    assert (tmp_path / "run/rejection-theta.pdf").exists()
    assert page.count("A &lt;large&gt; first value") == 1
    assert "Warned" in page
    assert r"$\theta$ & \multicolumn{2}{c}{$n = 10$}" in result.latex("rejection")


def test_a_search_is_tabulated_and_drawn_at_its_worst_values():
    def shrunk(data):
        return data.mean() * (abs(data.mean()) > len(data) ** -0.25)

    study = ss.Study(model=shifted, estimator=shrunk, truth="theta", over={"theta": ss.Between(0, 1)}, sizes=[9, 99])
    result = replace(study, replications=20).run()
    worst = journal.at_worst(result.table(), result.fits).query("measure == 'mae'")
    (axes,) = result.figure("mae").axes
    assert worst["theta"].tolist() == result.fits[0].worst["theta"]
    np.testing.assert_allclose(axes.containers[0].lines[0].get_ydata().astype(float), worst["value"])


def test_a_page_counts_what_its_verdicts_rest_on(tmp_path):
    bases = ["simulation"] * 3 + ["exact risk"] * 2 + ["loose bound"]
    page = page_of(tmp_path, *(Fit(verdict="holds", basis=basis) for basis in bases), Fit.failure("x", "It broke."))
    assert "Of 7 results, 6 hold and 1 failed." in page
    assert re.search("3 rest on simulation, 2 on an exact risk .* and 1 on a bound too loose", page)


@pytest.mark.parametrize("value", [0.0, np.inf])
def test_risks_that_no_log_axis_holds_still_get_a_report(tmp_path, value):
    errors = [1.0, 2.0, 0.5, 0.7, 0.2, 0.3, value, value]
    fit = ss.fit_rate(np.repeat([10, 20, 40, 80], 2), errors, "1/n", out=tmp_path / "run")
    assert fit.verdict in (tmp_path / "run/report.html").read_text()
    assert (tmp_path / "run/rate.png").exists()


def example(path, monkeypatch):
    file = ROOT / "examples" / path
    monkeypatch.syspath_prepend(file.parent)
    return runpy.run_path(file)["study"]


@needs_latex
def test_the_shipped_section_fits_an_article(tmp_path, monkeypatch):
    study = example("simulation_section/section.py", monkeypatch)
    result = replace(study, replications=20).run(out=tmp_path / "section", jobs=1)
    body = "".join(rf"\input{{section/{name}}}\par" for name in ("design", "measures", "table", "sizes"))
    body += "".join(
        rf"\noindent\includegraphics[width=\linewidth]{{section/{name}}}\par" for name in ("risks", "curves")
    )
    body += result.latex(["loss", "relative_loss"], relative_to="Local linear")
    assert compile_article(tmp_path, body, packages="booktabs,graphicx") == []
    assert len((ROOT / "examples/simulation_section/section.py").read_text().splitlines()) <= 25


def measured(table, measure):
    return table[table["measure"] == measure][["value", "se"]].to_numpy().T


def test_the_published_errors_of_local_linear_regression(monkeypatch):
    """Calonico, Cattaneo and Farrell's Table 2 has 5,000 replications of its own, and three decimals."""
    table = replace(example("published_tables/local_linear.py", monkeypatch), replications=1250).run(jobs=1).table()
    bias, sd, mse = (measured(table, name) for name in ("bias", "sd", "mse"))
    published = [
        (np.abs(bias), [0.164, 0.116, 0.178, 0.095, 0.238]),
        ((sd[0] ** 2, 2 * sd[0] * sd[1]), [0.026, 0.005, 0.007, 0.005, 0.020]),
        (mse, [0.053, 0.018, 0.039, 0.014, 0.076]),
    ]
    for (value, se), expected in published:
        np.testing.assert_array_less(np.abs(value - expected), 3 * se * np.sqrt(1 + 1250 / 5000) + 0.0005)


def test_the_published_dickey_fuller_quantiles(monkeypatch):
    """Fuller's Table 8.5.2 has two decimals."""
    table = example("published_tables/dickey_fuller.py", monkeypatch).run(jobs=1).table(quantiles=[0.01, 0.05])
    for measure, expected in {"t_q0.01": [-2.66, -2.62, -2.60, -2.58, -2.58], "t_q0.05": -1.95}.items():
        value, se = measured(table, measure)
        np.testing.assert_array_less(np.abs(value - expected), 3 * se + 0.005)


def test_a_reproduction_has_its_exhibits_and_resumes(cli):
    call = cli("reproduce", "*lpr_mise", "sizes.max=4000", "replications=30", "seed=3", "--out", "run", "--json")
    assert [each["label"] for each in call.json["results"]] == ["lpr_mise", "glpr_mise", "flpr_mise"]
    (exhibit,) = call.json["exhibits"]
    lpr, _, flpr = (each["risk"][0] for each in call.json["results"])
    assert exhibit["rows"][0][1].startswith(f"{flpr / lpr:.3f}")
    shutil.rmtree("run/2-glpr_mise")
    assert cli("resume", "run", "--json").json == call.json


def test_exhibit_curves_come_from_the_algebra(cli):
    (exhibit,) = cli("reproduce", "panel_growth_0", "sizes.max=256", "replications=10", "--json").json["exhibits"]
    sharp, theorem = exhibit["curves"]
    assert sharp["y"] == pytest.approx([min(0.8, 0.6, 0.2 + kappa) for kappa in sharp["x"]])
    assert theorem["y"] == pytest.approx([2 / 3 * y for y in sharp["y"]])
