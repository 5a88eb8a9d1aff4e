"""`simstudy fit` on files of the shapes that R, MATLAB, Julia and Excel write."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import simstudy as ss

SIZES = np.repeat([1000, 10_000, 100_000, 1_000_000], 40)
ERRORS = (np.random.default_rng(0).lognormal(0, 0.1, len(SIZES)) * 30 * SIZES**-0.4).round(6)
FRAME = pd.DataFrame({"n": SIZES, "rep": np.tile(np.arange(1, 41), 4), "error": ERRORS})
CLEAN = FRAME.to_csv(index=False)
EUROPEAN = FRAME.to_csv(index=False, sep=";", decimal=",")
EXPECTED = ss.fit_rate(SIZES, ERRORS, "n^-0.4")


def sizes_as(form, **options):
    return FRAME.assign(n=[form(n) for n in SIZES]).to_csv(index=False, **options)


FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " "),
    "padded": CLEAN.replace(",", ", "),
    "decimal commas": EUROPEAN,
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "all quoted": FRAME.to_csv(index=False, quoting=1),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "latin-1": ("Résultats de l'étude\n" + EUROPEAN).encode("latin-1"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "upper case": CLEAN.upper(),
    "blank rows": "\n" + CLEAN.replace("\n10000,1,", "\n\n,,\n10000,1,") + ",,\n\n",
    "title row": "Simulation results, 2024\n\n" + CLEAN,
    "padded title row": "Simulation results;;\n;;\n" + EUROPEAN,
    "comments": "# seed 1, n = 5\n" + CLEAN + "# done\n",
    "footnote": CLEAN + "Source: our own runs,,\n",
    "concatenated": FRAME[:80].to_csv(index=False) + FRAME[80:].to_csv(index=False),
    "1e+05": sizes_as(lambda n: f"{n:.0e}"),
    "float sizes": sizes_as(lambda n: f"{n:.1f}"),
    "thousands commas": sizes_as(lambda n: f"{n:,}"),
    "thousands points": sizes_as(lambda n: f"{n:,}".replace(",", "."), sep=";", decimal=","),
    "thousands spaces": sizes_as(lambda n: f"{n:,}".replace(",", "\xa0"), sep=";"),
    "labels": sizes_as(lambda n: f"N = {n:,}").replace("n,rep", "Row,rep"),
    "powers": sizes_as(lambda n: f"10^{round(np.log10(n))}"),
    "write.csv": FRAME.set_axis(range(1, 161)).to_csv(quoting=2),
    "write.table": FRAME.set_axis(range(1, 161)).to_csv(sep=" ", index_label=False),
    "no header": FRAME[["n", "error"]].to_csv(index=False, header=False),
    "shuffled": FRAME.sample(frac=1, random_state=0).to_csv(index=False),
}


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr("simstudy.report.folder._draw", lambda folder, drawn: {})


def save(content, name="table.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_result(cli, form):
    call = cli("fit", save(FORMS[form]), "--rate", "n^-0.4", "--json")
    assert (call.code, call.result["sizes"], call.result["failed"]) == (0, EXPECTED.sizes, [0] * 4)
    assert call.result["exponent"] == pytest.approx(EXPECTED.exponent, abs=1e-12)


def test_parquet_and_xlsx(cli):
    FRAME.to_parquet("table.parquet")
    with pd.ExcelWriter("table.xlsx") as writer:
        FRAME.to_excel(writer, index=False, startrow=2, startcol=1, sheet_name="runs")
        writer.sheets["runs"]["A1"] = "Results"
    for name in ("table.parquet", "table.xlsx"):
        assert cli("fit", name, "--json").result["exponent"] == pytest.approx(EXPECTED.exponent, abs=1e-12)


def test_it_echoes_what_it_read(cli):
    out = cli("fit", save(FORMS["title row"])).out
    assert "160 rows" in out
    assert "1000, 10000, 100000, 1000000 from column n; errors from column error; set aside row 1." in out


def test_raw_estimates_with_the_size_in_the_file_name(cli):
    signs = np.resize([1, -1], len(SIZES))
    names = [f"beta_4_n_{n}.csv" for n in np.unique(SIZES)]
    for name, estimates in zip(names, np.split(-2 + signs * ERRORS, 4)):
        pd.DataFrame({"x": estimates}, index=range(1, 41)).to_csv(name, quoting=2)
    words = ["fit", *names, "--n-from-name", r"n_(\d+)", "--json"]
    assert cli(*words, "--truth", "-2", "--loss", "squared").result["exponent"] == pytest.approx(
        ss.fit_rate(SIZES, ERRORS**2).exponent
    )
    assert "--loss" in cli(*words).json["error"]


@pytest.mark.parametrize("name, words", [("value", []), ("estimate", []), ("theta_hat", ["--error", "theta_hat"])])
def test_raw_estimates_without_their_truth_get_no_verdict(cli, name, words):
    pd.DataFrame({"n": SIZES, name: 20 + ERRORS}).to_csv("table.csv", index=False)
    words = ["fit", "table.csv", "--rate", "n^-0.4", *words]
    refused = cli(*words)
    assert (refused.code, "--truth VALUE" in refused.err) == (2, True)
    assert (cli(*words, "--truth", "20").code, cli(*words, "--truth", "0").code) == (0, 1)


def test_errors_that_do_not_fall_are_judged(cli):
    pd.DataFrame({"n": SIZES, "abs_err": 20 + ERRORS}).to_csv("table.csv", index=False)
    assert cli("fit", "table.csv", "--rate", "n^-0.4").code == 1


def test_groups_are_fitted_apart_and_never_pooled_in_silence(cli):
    sizes = np.array([250, 500, 1000, 2000, 5000])
    good, bad = (
        {"N": sizes, "method": name, "mse": risk, "var": 1 / sizes}
        for name, risk in (("LL", 100 / sizes), ("GP", 2 + 100 / sizes))
    )
    pd.concat(map(pd.DataFrame, (good, bad))).to_csv("table.csv", index=False)
    assert "--by method" in cli("fit", "table.csv").err
    call = cli("fit", "table.csv", "--by", "Method", "--rate", "1/n", "--json")
    assert [(each["label"], each["verdict"], each["plateau"]) for each in call.json["results"]] == [
        ("Method=LL", "holds", False),
        ("Method=GP", "violated", True),
    ]
    assert call.code == 1
    assert cli("fit", "table.csv", "--where", "method=LL", "--rate", "1/n").code == 0


def test_summary_rows_use_their_standard_errors(cli):
    save("n,rmse,s\n100,0.1,0.001\n1000,0.0316,0.0003\n10000,0.01,0.0001\n")
    assert cli("fit", "table.csv", "--rate", "n^-0.5", "--se", "s").code == 0
    assert cli("fit", "table.csv", "--rate", "n^-0.5").code == 3


def test_missing_values_are_failures(cli):
    text = CLEAN.replace(str(ERRORS[0]), "NA").replace(str(ERRORS[1]), "").replace(str(ERRORS[2]), "Inf")
    assert cli("fit", save(text), "--json").result["failed"] == [3, 0, 0, 0]


@pytest.mark.parametrize(
    ("content", "words", "named"),
    [
        (CLEAN.replace(str(ERRORS[2]), "oops"), [], "row 4, column error: 'oops'"),
        (CLEAN + "Total,,3\n", [], "row 162, column n: 'Total'"),
        ("n;error\n2,000;0,5\n4,000;0,25\n10,000;0,1\n", [], "row 2, column n: '2,000'"),
        ("n;error\n10;1,250\n20;1,125\n", [], "row 2, column error: '1,250'"),
        ("n,error\n10,0,5\n20,0,25\n", [], "more cells than the header"),
        ('n;estimError;time\n"50";"-0.1";"1"\n"50";"0.2";"2"\n', [], "only one sample size"),
        ('n;error\n"50";"0.1"\n"50";"0.2"\n', [], "only one sample size"),
        ("N,T,mse\n5,10,1\n5,20,0.5\n", [], "--n"),
        ("n,a,b\n10,1,2\n20,1,2\n", [], "--error"),
        (CLEAN, ["--error", "eror"], "Did you mean error?"),
        (CLEAN, ["--n-from-name", "("], "regular expression"),
        (CLEAN, ["--n-from-name", r"(\d+)"], "finds no sample size in table.csv"),
        (CLEAN, ["--rate", "exp(-n)"], "--rate"),
        (CLEAN, ["--quantile", "half"], "--quantile"),
        (CLEAN, ["table.csv"], "named twice"),
        ("", [], "no rows of numbers"),
        ("n,error\n", [], "no rows of numbers"),
        (bytes(range(256)) * 9, [], "table.csv"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_a_bad_or_ambiguous_table_is_named_and_leaves_nothing(cli, content, words, named):
    call = cli("fit", save(content), *words)
    assert call.code == 2
    assert named in call.err
    assert [path.name for path in Path().iterdir()] == ["table.csv"]
