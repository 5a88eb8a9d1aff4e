"""`simstudy fit` on files of the shapes that R, MATLAB, Julia, Python and spreadsheets write."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import rdata
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.io import savemat

import simstudy as ss
from simstudy.tables import grid, numbers

SIZES = np.repeat([1000, 10_000, 100_000, 1_000_000], 40)
ERRORS = (np.random.default_rng(0).lognormal(0, 0.1, len(SIZES)) * 30 * SIZES**-0.4).round(6)
FRAME = pd.DataFrame({"n": SIZES, "rep": np.tile(np.arange(1, 41), 4), "error": ERRORS})
LADDER = sorted(set(SIZES))
MEANS = list(FRAME.groupby("n")["error"].mean())
CLEAN = FRAME.to_csv(index=False)
EUROPEAN = FRAME.to_csv(index=False, sep=";", decimal=",")
COLUMNS = {name: values.to_numpy() for name, values in FRAME.items()}
WIDE = FRAME.pivot(index="rep", columns="n", values="error")


@pytest.fixture(autouse=True)
def no_report(monkeypatch):
    monkeypatch.setattr("simstudy.report.write", lambda *arguments, **options: None)


def save(content, name="table.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def exponents(call):
    assert "results" in call.json, call.err
    return {fit["label"]: round(fit["exponent"], 2) for fit in call.json["results"]}


def measured(call, measure):
    assert "measures" in call.json, call.err
    return [row["value"] for row in call.json["measures"] if row["measure"] == measure]


def assert_clean(call):
    assert "results" in call.json, call.err
    assert call.result["sizes"] == LADDER
    assert call.result["replications"] == [40] * 4
    assert call.result["risk"] == pytest.approx(MEANS, rel=1e-12)


def sizes_as(form, **options):
    return FRAME.assign(n=[form(n) for n in SIZES]).to_csv(index=False, **options)


TEXTS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " "),
    "aligned": FRAME.to_string(index=False, float_format="%.6e"),
    "bars": "| n | rep | error |\n|--|--:|---|\n" + FRAME.to_csv(index=False, header=False, sep="|"),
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
    "commented header": "# " + CLEAN.replace(",", " "),
    "footnote": CLEAN + "Source: our own runs,,\n",
    "concatenated": FRAME[:80].to_csv(index=False) + FRAME[80:].to_csv(index=False),
    "1e+05": sizes_as(lambda n: f"{n:.0e}"),
    "float sizes": sizes_as(lambda n: f"{n:.1f}"),
    "thousands commas": sizes_as(lambda n: f"{n:,}"),
    "thousands points": sizes_as(lambda n: f"{n:,}".replace(",", "."), sep=";", decimal=","),
    "thousands spaces": sizes_as(lambda n: f"{n:,}".replace(",", "\xa0"), sep=";"),
    "labels": sizes_as(lambda n: f"N = {n:,}").replace("n,rep", "Row,rep"),
    "powers": sizes_as(lambda n: f"10^{round(np.log10(n))}"),
    "superscripts": sizes_as(lambda n: "10" + "⁰¹²³⁴⁵⁶"[round(np.log10(n))]),
    "sizes given once": FRAME.assign(n=np.where(FRAME["rep"] == 1, SIZES.astype(str), "")).to_csv(index=False),
    "write.csv": FRAME.set_axis(range(1, 161)).to_csv(quoting=2),
    "write.table": FRAME.set_axis(range(1, 161)).to_csv(sep=" ", index_label=False),
    "no header": FRAME[["n", "error"]].to_csv(index=False, header=False),
    "savetxt": "".join(f"{n:.18e} {error:.18e}\n" for n, error in zip(SIZES, ERRORS)),
    "shuffled": FRAME.sample(frac=1, random_state=0).to_csv(index=False),
    "sizes across": WIDE.rename_axis("dataset").to_csv(),
    "labelled sizes across": WIDE.add_prefix("n=").to_csv(index=False),
    "a bare matrix": WIDE.to_csv(index=False),
    "boxed": "+---+---+\n" + "".join(f"| {line.replace(',', ' | ')} |\n+---+---+\n" for line in CLEAN.split()),
    "a row commented out": CLEAN.replace("\n10000,1,", "\n#5000,1,9\n10000,1,"),
    "a line of spaces": CLEAN.replace("\n10000,1,", "\n  \n10000,1,"),
    "metadata": "Author,Me,\nSeed,42,\n" + CLEAN,
    "a row of dashes": CLEAN.replace("error\n", "error\n-,-,-\n"),
    "a label that starts with #": FRAME.assign(method="#1")[["method", *FRAME]].to_csv(index=False),
    "a late quote": FRAME.assign(note=["x" * 200] * 159 + ['a, "b"']).to_csv(index=False),
    "a late accent": FRAME.assign(note=["x" * 2000] * 159 + ["café"]).to_csv(index=False).encode("cp1252"),
}


@pytest.mark.parametrize("form", TEXTS)
def test_every_form_of_text_gives_the_clean_result(cli, form):
    assert_clean(cli("fit", save(TEXTS[form]), "--json"))


WRITERS = {
    "lists.parquet": lambda path: FRAME.assign(weights=[[1, 2]] * 160).to_parquet(path),
    "indexed.parquet": lambda path: FRAME.set_index(["n", "rep"]).to_parquet(path),
    "table.feather": FRAME.to_feather,
    "table.dta": FRAME.to_stata,
    "table.xlsx": lambda path: FRAME.to_excel(path, index=False, startrow=2, startcol=1),
    "merged.xlsx": lambda path: FRAME.set_index(["n", "rep"]).to_excel(path),
    "table.csv.gz": lambda path: save(gzip.compress(CLEAN.encode()), path),
    "columns.json": FRAME.to_json,
    "split.json": lambda path: FRAME.to_json(path, orient="split"),
    "nested.json": lambda path: save(json.dumps({"seed": 1, "rows": FRAME.to_dict("records")}), path),
    "by_size.json": lambda path: save(json.dumps({str(n): list(errors) for n, errors in WIDE.items()}), path),
    "table.jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "matrix.npy": lambda path: np.save(path, FRAME[["n", "error"]]),
    "records.npy": lambda path: np.save(path, FRAME.to_records(index=False)),
    "vectors.npz": lambda path: np.savez(path, seed=1, **COLUMNS),
    "vectors.mat": lambda path: savemat(path, COLUMNS | {"title": "a run"}),
    "struct.mat": lambda path: savemat(path, {"results": COLUMNS}),
    "table.rds": lambda path: rdata.write_rds(path, FRAME),
    "table.rda": lambda path: rdata.write_rda(path, {"results": FRAME}),
    "table.md": lambda path: save("# Runs, 2 of them\n\nn|rep|error\n-|-|-\n" + CLEAN[12:].replace(",", "|"), path),
    "table.tex": lambda path: FRAME.set_index(["n", "rep"]).to_latex(path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_clean_result(cli, name):
    WRITERS[name](name)
    assert_clean(cli("fit", name, "--json"))


def test_an_r_file_names_its_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "rdata", None)
    assert "simstudy[r]" in cli("fit", save(b"", "table.rds")).err


def test_one_of_several_tables_must_be_chosen(cli):
    np.savez("both.npz", grid=np.arange(7), **COLUMNS)
    assert "(grid, n). Choose one with --sheet" in cli("fit", "both.npz").err
    assert_clean(cli("fit", "both.npz", "--sheet", "n", "--json"))


def test_a_workbooks_errors_are_failures_and_its_uncomputed_formulas_are_named(cli):
    book = openpyxl.Workbook()
    for row in [list(FRAME), *FRAME.to_numpy().tolist()]:
        book.active.append(row)
    book.active["C2"] = "#DIV/0!"
    book.create_sheet("Notes").append(["A sheet without numbers is no table."])
    book.save("table.xlsx")
    assert cli("fit", "table.xlsx", "--json").result["failed"] == [1, 0, 0, 0]
    book.active["C3"] = "=1/A3"
    book.save("table.xlsx")
    assert "cell C3: its formula has no stored value" in cli("fit", "table.xlsx").err


def test_a_journals_table_is_read_with_its_headings_and_bracketed_errors(cli):
    rows = "".join(
        rf"{size} & $\mathbf{{{10 / n:.7f}}}$ & ${1e3 / n**0.5:.3f} \times 10^{{-3}}$ \\"
        rf" & ({0.1 / n:.6f}) & (0.0001) \\"
        for size, n in [("100", 100), ("400", 400), ("1{,}600", 1600), (r"6\,400", 6400)]
    )
    head = r"\toprule & \multicolumn{1}{c}{New} & \multicolumn{1}{c}{Old} \\ \cmidrule(lr){2-3} $n$ & MSE & MSE \\"
    save(rf"\begin{{tabular}}{{@{{}}lrr@{{}}}} {head} \midrule {rows} \bottomrule \end{{tabular}} % 5 & 6", "table.tex")
    call = cli("fit", "table.tex", "--json")
    assert exponents(call) == {"New MSE": 1.0, "Old MSE": 0.5}
    assert call.result["risk_se"] == pytest.approx([0.1 / n for n in (100, 400, 1600, 6400)], abs=1e-6)


@pytest.mark.parametrize(
    ("content", "words", "expected"),
    [
        ("h,error\n0.25,0.32\n0.125,0.08\n0.0625,0.02\n", ["--rate", "h^2"], {"table": 2}),
        ("dx,err\n1/4,0.32\n1/8,0.08\n1/16,0.02\n", ["--n", "dx", "--rate", "h^2"], {"table": 2}),
        ("level,v\n0,9\n1,4\n2,2\n3,1\n", ["--n", "2^level", "--where", "level>=1"], {"table": 1}),
        ("n,error\n1.5,8\n3,4\n6,2\n", [], {"table": 1}),
        ("n,b,v\n10,3,7\n40,1.5,1.75\n", ["--error", "sqrt(b^2 + v)"], {"table": 0.5}),
        ('"mse" "bias"\n"10" 4 -2\n"40" 1 -1\n"160" 0.25 -0.5\n', [], {"mse": 1, "|bias|": 0.5}),
        ("kind,n=10,n=40\nnew,4,1\nold,4,2\n", [], {"kind=new": 1, "kind=old": 0.5}),
        ("n,10,40,160\nmse,4,1,0.25\ntime,1,4,16\n", [], {"mse": 1, "time": -1}),
        ("kind,n,mse\nnew,10,4\n,40,1\nold,10,4\n,40,2\n", ["--by", "kind"], {"kind=new": 1, "kind=old": 0.5}),
        (
            "n,mse\nPanel A,\n10,4\n40,1\nPanel B,\n10,4\n40,2\n",
            ["--by", "block"],
            {"block=Panel A": 1, "block=Panel B": 0.5},
        ),
        ("h    L2  rate  H1\n0.2  16        4\n0.1   4   2.0  2\n", ["--error", "H1"], {"table": 1}),
        ("n,mse\n# 5,99\n10,4\n40,1\n", [], {"table": 1}),
        ("5,\n10,4\n40,1\n", [], {"table": 1}),
        ("mse\n4\n1\n0.25\n", ["--sizes", "10,40,160"], {"table": 1}),
        ("4,1,0.25\n" * 5, ["--sizes", "10,40,160"], {"table": 1}),
        ("n;mse\n10;2.400\n40;600\n", ["--decimal", "comma"], {"table": 1}),
        ("Seed,42\nReps,100\npaths,rel\n10,4\n40,1\n", ["--n", "paths"], {"table": 1}),
        (",a,b,c\nx,10,20,40\ny,5,5,5\n", ["--sizes", "10,40", "--error", "b"], {"table": 1}),
        ("new,16,4,1\nold,8,4,2\n", ["--sizes", "10,40,160"], {"1=new": 1, "1=old": 0.5}),
        ("n;mse\n100;1,6\n400;0,4\n1.600;0,1\n", [], {"table": 1}),
        ("n;mse\nN = 1,000;0,4\nN = 4,000;0,1\n", ["--decimal", "point"], {"table": 1}),
        ("n,mse\n10,4 × 10^-3\n40,1 × 10^-3\n".encode("cp1252"), ["--encoding", "cp1252"], {"table": 1}),
        ("n,mse\n10,4\n40,1\nTotal,5\n", ["--where", "n!=Total"], {"table": 1}),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_tables_with_a_row_per_size(cli, content, words, expected):
    assert exponents(cli("fit", save(content), *words, "--json")) == expected


def test_names_in_the_rate_are_matched_with_columns(cli):
    grid = pd.MultiIndex.from_product([4 ** np.arange(1, 6), 4 ** np.arange(2, 7)], names=["units", "T"]).to_frame()
    risk = 1 / np.sqrt(grid["units"] * grid["T"]) + 2 / grid["T"]
    grid.assign(s=4, rmse=risk, se=risk / 100).to_csv("table.csv", index=False)
    words = ["fit", "table.csv", "--n", "N=units", "--json", "--rate"]
    assert cli(*words, "sqrt(s/(N*T)) + 1/T").result["verdict"] == "holds"
    assert cli(*words, "1/sqrt(N*T)").result["verdict"] == "violated"
    assert "the index p" in cli(*words, "p/sqrt(N*T)").err
    assert "--by units" in cli("fit", "table.csv", "--rate", "1/T").err


def test_it_echoes_what_it_read(cli):
    out = cli("fit", save(TEXTS["title row"])).out
    assert "160 rows" in out
    assert "1000, 10000, 100000, 1000000 from column n; errors from column error; set aside row 1." in out


def test_raw_estimates_with_the_size_in_the_file_name(cli):
    names = [f"beta_4_n_{n}.csv" for n in LADDER]
    for name, estimates in zip(names, np.split(-2 + np.resize([1, -1], len(SIZES)) * ERRORS, 4)):
        pd.DataFrame({"x": estimates}, index=range(1, 41)).to_csv(name, quoting=2)
    words = ["fit", *names, "--n-from-name", r"n_(\d+)", "--json"]
    assert_clean(cli(*words, "--truth", "-2"))
    assert_clean(cli("fit", *names, "--sizes", "1e3,1e4,1e5,1e6", "--truth", "-2", "--json"))
    assert "--loss" in cli(*words).err
    assert "--truth" in cli(*words, "--loss", "squared").err


def test_a_truth_for_each_row(cli):
    truth = np.random.default_rng(1).normal(size=len(SIZES))
    pd.DataFrame({"n": SIZES, "b": 2 * truth + ERRORS, "theta": truth}).to_csv("table.csv", index=False)
    assert_clean(cli("fit", "table.csv", "--truth", "2*theta", "--json"))
    assert cli("fit", "table.csv", "--truth", "2*theta", "--of", "bias", "--json").result["risk"] == pytest.approx(
        MEANS
    )
    assert ss.fit_rate(SIZES, truth + ERRORS, truth=truth).risk == pytest.approx(MEANS)


@pytest.mark.parametrize("name", ["value", "estimate", "noise", "relative_risk", "mse_hat"])
@pytest.mark.parametrize("chosen", [False, True])
def test_values_that_settle_get_no_verdict_until_they_are_said_to_be_errors(cli, name, chosen):
    pd.DataFrame({"n": SIZES, name: 20 + ERRORS}).to_csv("table.csv", index=False)
    words = ["fit", "table.csv", "--rate", "n^-0.4", *(["--error", name] if chosen else [])]
    assert "--truth VALUE" in cli(*words).err
    assert cli(*words, "--truth", "0").code == 1


def test_arrays_that_settle_are_not_called_violated():
    for values in (20 + ERRORS, 2 - ERRORS / 3, 0.5 + ERRORS):
        assert ss.fit_rate(SIZES, values, "n^-0.4").verdict == "inconclusive"
        assert ss.fit_rate(SIZES, values, "n^-0.4", truth=0).verdict == "violated"


def test_values_on_a_grid_settle_only_if_they_do_along_every_index():
    n, d = (np.repeat(each.ravel(), 50) for each in np.meshgrid(4.0 ** np.arange(3, 8), 4.0 ** np.arange(5)))
    noise = np.random.default_rng(0).normal(size=len(n))
    errors = np.sqrt(d / n) * np.exp(noise / np.sqrt(2 * d + 8))
    assert ss.fit_rate({"n": n, "d": d}, errors, "1/sqrt(n)").verdict == "violated"
    assert "truth=VALUE" in ss.fit_rate({"n": n, "d": d}, 2 + noise / np.sqrt(n), "1/sqrt(n)").reason


def test_errors_that_keep_their_spread_or_fall_slowly_are_judged():
    assert ss.fit_rate(SIZES, ERRORS * SIZES**0.4, "n^-0.4").verdict == "violated"
    assert ss.fit_rate(LADDER, np.array(LADDER) ** -0.1, "n^-0.4").verdict == "violated"


def test_a_claim_on_several_measures_asks_which(cli):
    save("paths,price,std_error\n" + "".join(f"{4**k},{7 + (-2.0) ** -k},{2.0**-k}\n" for k in range(3, 9)))
    words = ["fit", "table.csv", "--rate", "paths^(-1/2)", "--json"]
    assert "Name it with --error, which may be repeated. Their exponents are: price" in cli(*words).err
    fit = cli(*words, "--error", "std_error").result
    assert fit["verdict"] == "holds"
    assert fit["interval_from"] == "residuals"


def test_groups_are_fitted_apart_and_never_pooled_in_silence(cli):
    sizes = 250 * 2 ** np.arange(6)
    good = pd.DataFrame({"N": sizes, "method": "LL", "mse": 100 / sizes, "var": 1 / sizes})
    pd.concat([good, good.assign(method="GP", mse=2 + 100 / sizes)]).to_csv("table.csv", index=False)
    assert "--by method" in cli("fit", "table.csv").err
    call = cli("fit", "table.csv", "--by", "Method", "--rate", "1/n", "--json")
    assert {fit["label"]: fit["verdict"] for fit in call.json["results"]} == {
        "Method=LL": "holds",
        "Method=GP": "violated",
    }
    assert call.code == 1
    assert cli("fit", "table.csv", "--where", "method=LL", "--rate", "1/n").code == 0


def test_files_that_share_sizes_are_pooled_only_if_their_replications_differ(cli):
    FRAME.query("rep <= 20").to_csv("a.csv", index=False)
    FRAME.query("rep > 20").to_csv("b.csv", index=False)
    FRAME.query("rep <= 20").assign(error=lambda rows: rows["error"] ** 2).to_csv("c.csv", index=False)
    assert_clean(cli("fit", "a.csv", "b.csv", "--json"))
    assert "--by file" in cli("fit", "a.csv", "c.csv").err
    assert exponents(cli("fit", "a.csv", "c.csv", "--by", "file", "--json")) == pytest.approx(
        {"file=a": 0.4, "file=c": 0.8}, abs=0.02
    )
    assert cli("fit", "a.csv", "c.csv", "--pool", "--json").result["replications"] == [40] * 4


def test_missing_values_and_messages_are_failures(cli):
    cells = ["NA", "", "did not converge", "Error in optim(x): 2 bounds", *ERRORS[4:]]
    assert cli("fit", save(FRAME.assign(error=cells).to_csv(index=False)), "--json").result["failed"] == [4, 0, 0, 0]
    for n, errors in pd.Series(cells, name="error").groupby(SIZES):
        errors.to_csv(f"{n}.csv", index=False)
    call = cli("fit", *(f"{n}.csv" for n in LADDER), "--n-from-name", r"\d+", "--json")
    assert call.result["failed"] == [4, 0, 0, 0]
    assert ss.fit_rate(SIZES, np.ma.masked_array(ERRORS, np.arange(160) < 3)).failed == [3, 0, 0, 0]


def test_standard_errors_follow_a_squared_loss():
    fit = ss.fit_rate(LADDER, MEANS, se=np.array(MEANS) / 100, loss="squared")
    assert np.divide(fit.risk_se, fit.risk) == pytest.approx(0.02)


def test_a_stored_run_is_read_from_its_folder_or_its_table(cli):
    stored = ss.verify(lambda n, rng: rng.exponential() / n, "1/n", [10, 40, 160, 640], 100, jobs=1, out="run")
    assert cli("fit", "run", "--rate", "n^-2", "--json").result["verdict"] == "violated"
    assert cli("fit", "run/losses.parquet", "--json").result["risk"] == pytest.approx(stored.risk)
    assert cli("fit", "run/losses.parquet", "--where", "n>10", "--json").result["risk"] == pytest.approx(
        stored.risk[1:]
    )
    assert "--where is for tables" in cli("fit", "run", "--where", "n>10").err
    means = [row["value"] for row in cli("table", "run", "--json").json["measures"] if row["measure"] == "loss"]
    assert means == pytest.approx(stored.risk)


def test_a_second_size_is_not_pooled_as_replications(cli):
    points = [(50, m) for m in (10, 50, 250, 1250, 6250)] + [(n, m) for n in (10, 250, 1250) for m in (50, n)]
    save("n,m,rmse\n" + "".join(f"{n},{m},{n**-0.5 + m**-0.5}\n" for n, m in points))
    assert "column 'm' splits the rows" in cli("fit", "table.csv", "--rate", "n^(-1/2)").err
    assert len(cli("fit", "table.csv", "--rate", "n^(-1/2) + m^(-1/2)", "--json").result["risk"]) == len(points)


@pytest.mark.parametrize("labels", [["11", "22", "12"], ["11", "12", "22"]])
def test_labels_of_columns_are_not_taken_for_sizes(cli, labels):
    frame = pd.DataFrame([[1.5, 1.2, 90.5], [0.5, 0.3, 70.5]], columns=labels)
    rdata.write_rds("table.rds", frame)
    frame.set_axis(["a", "b"]).to_csv("table.csv")
    for name in ("table.rds", "table.csv"):
        assert "does not say which column holds the sample size" in cli("fit", name, "--rate", "1/n").err


def test_a_plus_minus_sign_as_windows_saves_it(cli):
    rows = "".join(f"{n},{n**-0.5:.4f} ± 0.0010\r\n" for n in (100, 400, 1600, 6400))
    fit = cli("fit", save(f"n,rmse\r\n{rows}".encode("cp1252")), "--json").result
    assert fit["risk"] == pytest.approx([0.1, 0.05, 0.025, 0.0125])
    assert fit["risk_se"] == pytest.approx([0.001] * 4)


def test_a_second_table_is_named_by_its_line_and_can_be_chosen(cli):
    save("level var\n1 8\n2 4\n3 2\n\neps cost counts\n0.1 50 9 3\n0.01 700 80 20 6\n", "log.txt")
    words = ["fit", "log.txt", "--n", "2^level", "--json"]
    assert "(row1, row6). A second table begins at line 6. Choose one with --sheet" in cli(*words).err
    assert exponents(cli(*words, "--sheet", "row1")) == {"log": 1}


def test_a_seed_for_each_scenario_is_not_a_repeated_replication(cli):
    effect = np.repeat([0, 1], 80)
    pd.DataFrame({"effect": effect, "seed": 70 + effect, "estimate": effect + ERRORS}).to_csv("table.csv", index=False)
    found = measured(cli("table", "table.csv", "--truth", "effect", "--by", "effect", "--json"), "bias")
    assert found == pytest.approx([ERRORS[:80].mean(), ERRORS[80:].mean()])


def test_a_users_column_may_have_any_of_our_names(cli):
    for name in ("error", "bias", "warning", "value", "failed"):
        FRAME.rename(columns={"error": name}).assign(method="a").to_csv("table.csv", index=False)
        call = cli("table", "table.csv", "--by", "method", "--quantities", name, "--json")
        assert measured(call, "mean(failed)" if name == "failed" else name) == pytest.approx(MEANS)
        assert not any(measured(call, "failed"))
    like_a_run = FRAME.rename(columns={"rep": "replication"}).assign(model="m", estimator="e")
    table = ss.table(like_a_run[["model", "estimator", "n", "replication", "error"]], quantities="error")
    assert list(table.query("measure == 'error'")["value"]) == pytest.approx(MEANS)
    by_noise = ss.table({"error": ["normal", "t"] * 2, "estimate": [1, 2, 3, 6]}, 0, by="error", measures="bias")
    assert list(by_noise["value"]) == [2, 4]


def test_power_is_not_marked_as_a_wrong_size(cli):
    estimates = np.random.default_rng(0).normal(0.4, 0.2, 300)
    p_values = 2 * stats.norm.sf(np.abs(estimates) / 0.2)
    pd.DataFrame({"estimate": estimates, "se": 0.2, "p_value": p_values}).to_csv("table.csv", index=False)
    for truth, marked in [("0.4", False), ("0", True)]:
        rows = cli("table", "table.csv", "--truth", truth, "--measures", "rejection", "--json").json["measures"]
        assert [(row["value"], row["flagged"]) for row in rows] == [(np.mean(p_values <= 0.05), marked)]


def test_the_name_of_a_series_does_not_change_its_verdict():
    verdicts = {ss.fit_rate(SIZES, pd.Series(20 + ERRORS, name=name), "n^-0.4").verdict for name in ("mse", "distance")}
    assert verdicts == {"inconclusive"}


def test_a_matrix_is_judged_as_paired(cli):
    rng = np.random.default_rng(0)
    matrix = rng.lognormal(0, 1, (50, 1)) * rng.lognormal(0, 0.01, (50, 4)) / np.sqrt(LADDER)
    fit = ss.fit_rate(LADDER, matrix, "n^(-1/2)")
    flat = (np.tile(LADDER, 50), matrix.ravel(), "n^(-1/2)")
    assert fit.risk == pytest.approx(matrix.mean(axis=0))
    assert fit.interval == pytest.approx(ss.fit_rate(*flat, paired=np.repeat(np.arange(50), 4)).interval)
    assert np.ptp(fit.interval) < np.ptp(ss.fit_rate(*flat).interval) / 2
    assert ss.fit_rate(LADDER, pd.DataFrame(matrix + LADDER), truth=LADDER).risk == pytest.approx(fit.risk)
    np.save("matrix.npy", matrix)
    call = cli("fit", "matrix.npy", "--sizes", "1e3,1e4,1e5,1e6", "--rate", "n^(-1/2)", "--json")
    assert call.result["interval"] == pytest.approx(fit.interval)
    with pytest.raises(ss.InputError, match="a row per replication and 4 columns"):
        ss.fit_rate(LADDER, matrix.T)


def test_a_claimed_constant_is_judged(cli):
    limit = 30 * np.exp(0.1**2 / 2)
    assert ss.fit_rate(SIZES, ERRORS, "n^-0.4", constant=2 * limit).verdict == "holds"
    assert ss.fit_rate(SIZES, ERRORS, "n^-0.4", constant=limit / 2).verdict == "violated"
    words = ["--rate", "n^-0.4", "--constant", limit / 2, "--json"]
    assert cli("fit", save(CLEAN), *words, "--out", "stored").result["verdict"] == "violated"
    assert cli("fit", "stored", *words).result["verdict"] == "violated"


def test_the_mean_of_a_signed_loss_is_judged(cli):
    sizes = np.repeat(LADDER, 2000)
    noise = np.random.default_rng(0).normal(size=len(sizes))
    regret = np.sqrt(sizes) * (1 + 2 * noise)
    means = regret.reshape(4, -1).mean(axis=1)
    fit = ss.fit_rate(sizes, regret, "sqrt(n)")
    assert (fit.verdict, fit.failed, fit.risk) == ("holds", [0] * 4, pytest.approx(means))
    pd.DataFrame({"n": sizes, "regret": regret, "gap": regret}).to_csv("table.csv", index=False)
    assert cli("fit", "table.csv", "--error", "regret", "--json").result["risk"] == pytest.approx(means)
    assert "--loss signed" in cli("fit", "table.csv", "--error", "gap").err
    assert cli("fit", "table.csv", "--error", "gap", "--loss", "signed", "--json").result["risk"] == pytest.approx(
        means
    )


def test_signed_errors_and_raw_estimates_are_not_taken_for_signed_losses():
    sizes = np.repeat(LADDER, 500)
    errors = np.random.default_rng(0).normal(size=len(sizes)) * 30 / np.sqrt(sizes)
    with pytest.raises(ss.InputError, match="loss='abs'"):
        ss.fit_rate(sizes, errors, "1/n")
    fit = ss.fit_rate(sizes, 0.5 + errors, "n^(-1/2)")
    assert fit.verdict == "inconclusive"
    assert "truth=VALUE" in fit.reason


def test_the_worst_parameter_is_judged(cli):
    theta = np.repeat([-1.0, 0.0], len(SIZES))
    sizes = np.tile(SIZES, 2)
    errors = np.r_[ERRORS, ERRORS * SIZES**0.2]
    fit = ss.fit_rate(sizes, errors, "n^-0.4", over={"theta": theta})
    assert (fit.verdict, fit.worst) == ("violated", {"theta": [0] * 4})
    assert ss.fit_rate(sizes, errors, "n^(-0.2 + 0.2*theta)", over={"theta": theta}).verdict != "violated"
    pd.DataFrame({"n": sizes, "theta": theta, "error": errors}).to_csv("table.csv", index=False)
    assert "--by theta (or --over" in cli("fit", "table.csv").err
    assert cli("fit", "table.csv", "--over", "theta", "--rate", "n^-0.4", "--json").result["worst"] == fit.worst
    rows = cli("table", "table.csv", "--over", "theta", "--quantities", "error", "--measures", "error", "--json")
    assert [(row["n"], row["theta"]) for row in rows.json["measures"]] == [(n, at) for n in LADDER for at in (-1, 0)]


def test_a_stored_run_keeps_its_parameters(cli):
    def error(n, theta, rng):
        return rng.lognormal(0, 0.1) * n ** (theta - 1)

    stored = ss.verify(error, "1/n", [10, 100, 1000, 10_000], 40, over={"theta": [0, 0.5]}, out="run")
    assert cli("fit", "run", "--rate", "1/n", "--json").result["worst"] == {"theta": [0.5] * 4}
    chosen = cli("fit", "run/losses.parquet", "--over", "theta", "--rate", "1/n", "--json", "--out", "again")
    assert chosen.result["risk"] == pytest.approx(stored.risk)
    for words in (["run"], ["again"], ["run/losses.parquet", "--where", "n>1"]):
        rows = cli("table", *words, "--measures", "loss", "--json").json["measures"]
        assert len({(row["n"], row["theta"]) for row in rows}) == len(rows) == 8


def test_a_small_fit_imports_no_pandas():
    code = "import sys, simstudy as ss; ss.fit_rate([1, 2, 4, 8], [[8, 4, 2, 1], [9, 4, 2, 1]], '1/n')\n"
    subprocess.run([sys.executable, "-c", code + "assert 'pandas' not in sys.modules"], check=True)


def test_measures_of_the_users_own_see_all_their_columns():
    frame = FRAME.assign(weight=np.arange(160.0))
    own = {"weighted": lambda rows: np.average(rows["estimate"], weights=np.sqrt(rows["weight"]))}
    table = ss.table(frame, 0, "error", own=own)
    expected = [np.average(rows["error"], weights=rows["weight"] ** 0.5) for _, rows in frame.groupby("n")]
    assert list(table.query("measure == 'weighted'")["value"]) == pytest.approx(expected)
    assert "weight" not in set(table["measure"])


def test_a_column_df_gives_students_intervals(cli):
    frame = pd.DataFrame({"estimate": np.random.default_rng(0).standard_t(3, 200), "se": 1, "df": 3})
    frame.to_csv("table.csv", index=False)
    length = pytest.approx([2 * stats.t(3).ppf(0.975)])
    assert list(ss.table(frame, 0, measures="length")["value"]) == length
    assert measured(cli("table", "table.csv", "--truth", "0", "--json"), "length") == length
    frame.assign(df=np.resize([3, 30], 200)).to_csv("table.csv", index=False)
    assert "--by df" in cli("table", "table.csv", "--truth", "0").err


def test_the_kolmogorov_distance_of_a_table_and_of_a_run(cli):
    def draw(n, rng):
        return 1 + rng.gamma(n) / n

    study = ss.Study(model=draw, estimator=lambda x: {"estimate": x, "se": 1.0}, truth=2, sizes=[1, 4, 16])
    rows = study.run(out="run").losses[["n", "estimate", "truth", "se"]]
    rows.to_csv("table.csv", index=False)
    distances = [stats.kstest(each["estimate"] - 2, "norm").statistic for _, each in rows.groupby("n")]
    assert measured(cli("table", "table.csv", "--measures", "kolmogorov", "--json"), "kolmogorov") == pytest.approx(
        distances
    )
    of_table = cli("fit", "table.csv", "--of", "kolmogorov", "--json").result["risk"]
    assert of_table == pytest.approx(distances, abs=0.05)  # a verdict takes off the distance's bias
    assert cli("fit", "run", "--of", "kolmogorov", "--json").result["risk"] == pytest.approx(of_table)


def test_files_must_have_the_same_columns(cli):
    FRAME[:80].to_csv("a.csv", index=False)
    FRAME[80:].rename(columns=str.upper).iloc[:, ::-1].to_csv("b.csv", index=False)
    assert_clean(cli("fit", "a.csv", "b.csv", "--json"))
    FRAME[80:].assign(method="other").to_csv("b.csv", index=False)
    assert "only one has method" in cli("fit", "a.csv", "b.csv").err


@settings(max_examples=60)
@given(
    st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=5),
    st.integers(0, 4),
    st.sampled_from([".", ","]),
    st.sampled_from(["", " ", "other"]),
)
def test_a_number_in_any_convention_is_read_rightly_or_not_at_all(digits, places, decimal, thousands):
    values = [whole / 10**places for whole in digits]
    marks = {".": decimal, ",": {".": ",", ",": "."}[decimal] if thousands == "other" else thousands}
    cells = [f"{value:,.{places}f}".translate(str.maketrans(marks)) for value in values]
    (rows,) = grid.tables([("n", "error"), *(("10", cell) for cell in cells)])
    sheet = grid.sheet_of("table", rows, ";")
    try:
        assert list(numbers.values(sheet, "error")) == values
    except ss.InputError as error:
        assert "--decimal" in str(error)
        sheet.decimal = decimal
        assert list(numbers.values(sheet, "error")) == values


@pytest.mark.parametrize(
    ("content", "words", "named"),
    [
        (CLEAN.replace(str(ERRORS[2]), "<0.001"), [], "row 4, column error: '<0.001'"),
        (CLEAN + "Total,,3\n", [], "row 162, column n: 'Total'"),
        (CLEAN + "1000,Mean,3\n", [], "row 162, column rep: 'Mean'"),
        (CLEAN + CLEAN[12:], [], "the same rep twice"),
        (FRAME.assign(rho=np.resize([0.1, 0.9], 160)).to_csv(index=False), [], "--by rho"),
        (FRAME.assign(kind=np.resize(["a"] * 7 + ["b"], 160)).to_csv(index=False), [], "--by kind"),
        ("n,mse\n10,1\n20,1\n10,2\n20,2\n", [], "few for replications"),
        ("n;error\n2,000;0,5\n4,000;0,25\n10,000;0,1\n", [], "row 2, column n: '2,000'"),
        ("n;error\n10;1,250\n20;1,125\n", [], "row 2, column error: '1,250'"),
        ("n;mse\n10;1.250\n20;625\n", [], "row 2, column mse: '1.250'"),
        ("n,error\n10,0,5\n20,0,25\n", [], "more cells than the header"),
        ("n mse\n10 0.5 0.01\n20 0.25 0.01\n", [], "more cells than the header"),
        ("n a b\n10 0.5 0.01\n200 0.25\n", [], "row 3 has fewer cells"),
        ("kind,n=10,n=40\nnew,4,1\nold,4,2\nTotal,8,3\n", [], "row 4, column kind: 'Total'"),
        ("n,mse\n10,0.125(4)\n20,0.063(2)\n", [], "whole number in brackets"),
        ('n;estimError;time\n"50";"-0.1";"1"\n"50";"0.2";"2"\n', [], "only one sample size"),
        ('n;error\n"50";"0.1"\n"50";"0.2"\n', [], "only one sample size"),
        ("N,T,mse\n5,10,1\n5,20,0.5\n", [], "--n"),
        ("points,t,mse\n5,10,1\n50,20,0.5\n", ["--rate", "1/T"], "which column holds the sample size"),
        ("h,error\n0.5,1\n0.25,0.5\n", ["--n", "h", "--rate", "1/n"], "needs its own name"),
        ("h,error\n0.5,1\n0.25,0.5\n", ["--rate", "1/h"], "grows as h tends to 0"),
        ("level,error\n0,1\n1,0.5\n", ["--n", "level"], "--n '2^level'"),
        ("1,2\n3,4\n", ["--sizes", "10,20"], "fits both ways"),
        (FRAME.rename(columns={"error": "a"}).assign(b=ERRORS).to_csv(index=False), [], "--error"),
        ('n,error\n10,0.5\n20,"0,25"\n', [], "row 3, column error: '0,25'"),
        ("kind,n=10,n=40\n,4,1\n,4,2\n", [], "few for replications"),
        (CLEAN, ["--constant", "2"], "--constant needs --rate"),
        (CLEAN, ["--rate", "1/n", "--constant", "-2"], "--constant"),
        (CLEAN, ["--encoding", "morse"], "unknown encoding"),
        (FRAME.assign(kind="a").to_csv(index=False), ["--over", "kind"], "Keep labels apart with --by"),
        (CLEAN, ["--error", "eror"], "Did you mean error?"),
        (CLEAN, ["--where", "n>1e9"], "matches no row"),
        (CLEAN, ["--n-from-name", "("], "regular expression"),
        (CLEAN, ["--n-from-name", r"(\d+)"], "finds no sample size in table.csv"),
        (CLEAN, ["--rate", "0.5"], "--rate"),
        (CLEAN, ["--quantile", "half"], "--quantile"),
        (CLEAN, ["--sheet", "runs"], "--sheet has no use"),
        (CLEAN, ["--expect", "violated"], "--expect needs --rate"),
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
