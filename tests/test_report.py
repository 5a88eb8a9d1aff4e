import csv
import json
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from simstudy.report import canvas, exports

LABEL = "=1+2 <script>alert(1)</script> 5% a_b $x^$ & \\input{x} [bold] ../../up"
SMALL = ["sizes.min=256", "sizes.max=4096", "replications=20", "expect=null"]
FILES = {
    "config.yaml",
    "versions.json",
    "losses.parquet",
    "summary.json",
    "summary.csv",
    "rate.png",
    "rate.pdf",
    "table.tex",
    "report.html",
}
FIELDS = """label verdict expected sharpness reason resolution terms assumptions exponent interval theory_exponent
    log_power sizes risk risk_se failed"""


def test_a_run_folder_and_its_summary(cli):
    call = cli("run", "lpr_ar1", *SMALL, "--json")
    (folder,) = Path("results/lpr_ar1").iterdir()
    assert {path.name for path in folder.iterdir()} >= FILES
    assert json.loads((folder / "summary.json").read_text()) == call.json
    assert (call.json["format"], set(call.result["terms"])) == (1, {"bias", "stochastic"})
    assert set(call.result) >= set(FIELDS.split())
    assert not re.search(r"(src|href)=\"(?!data:|#)", (folder / "report.html").read_text())
    assert cli(*call.result["command"].split()[1:], "--json").result["risk"] == call.result["risk"]


def test_a_label_stays_text_everywhere(cli):
    call = cli("run", "lpr_ar1", "-m", "noise.rho=0,0.5", f"label={LABEL}", *SMALL)
    (folder,) = Path("results").glob("*/*")
    assert [path.name for path in Path().iterdir()] == ["results"]
    assert LABEL in call.out
    for page in folder.glob("**/report.html"):
        assert "<script" not in page.read_text()
        assert "&lt;script&gt;" in page.read_text()
    with (folder / "summary.csv").open() as file:
        assert next(csv.DictReader(file))["label"].startswith(f"'{LABEL}")
    assert r"5\% a\_b \$x\textasciicircum{}\$ \& \textbackslash{}input\{x\}" in (folder / "table.tex").read_text()
    cli("check", "base.json", "--update", "--add", "lpr_ar1", f"label={LABEL}\x01", *SMALL, "--junit", "out.xml")
    assert ElementTree.parse("out.xml").find(".//testcase").get("name") == LABEL + "?"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_tables_compile(cli):
    cli("run", "lpr_ar1", f"label=[{LABEL} é ρ 漢", *SMALL, "--out", "run")
    body = r"\input{run/table.tex}\par\input{run/sizes.tex}\par\includegraphics{run/rate.pdf}"
    Path("paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}{body}\end{{document}}"
    )
    done = subprocess.run(["pdflatex", "-halt-on-error", "-interaction=batchmode", "paper.tex"], capture_output=True)
    assert done.returncode == 0, Path("paper.log").read_text(errors="replace")[-1500:]


def test_a_long_latex_table_is_cut_into_pages_and_loses_no_row():
    pages = exports.as_latex(["Row"], [[str(i)] for i in range(100)]).split(r"\toprule")[1:]
    found = [re.findall(r"^(\d+) ", page, re.MULTILINE) for page in pages]
    assert [int(row) for page in found for row in page] == list(range(100))
    assert max(map(len, found)) < 50


def test_report_rebuilds_everything_and_runs_no_user_code(cli):
    Path("mine.py").write_text("def error(n, rng):\n    return rng.random() / n\n")
    cli("run", "model._target_=mine.error", "theory.bound=1/n", "-m", "seed=1,2", *SMALL, "--out", "run")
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


def test_a_reproduction_has_its_exhibits_and_resumes(cli):
    call = cli("reproduce", "*_mise", "sizes.max=4000", "replications=30", "seed=3", "--out", "run", "--json")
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


def test_a_log_axis_of_any_range_has_labels_that_name_their_places():
    rng, (_, (axes,)) = np.random.default_rng(0), canvas.panels("", 1)
    for low, span in zip(rng.uniform(-30, 30, 300), 10 ** rng.uniform(-3, 2, 300)):
        axes.set_ylim(low, low + span)
        canvas.log_ticks(axes.yaxis)
        texts = [label.get_text() for label in axes.get_yticklabels()]
        plain = [re.sub("^e", "1e", re.sub("·?10(?=[⁻⁰¹²³⁴-⁹])", "e", text)) for text in texts]
        values = [float(text.translate(str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789"))) for text in plain]
        assert 2 <= len(values) <= 8
        np.testing.assert_allclose(np.log10(values), axes.get_yticks(), atol=1e-9)
