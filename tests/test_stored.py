"""Whatever a released version has stored must keep opening. The files under stored/ never change."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import simstudy as ss
from simstudy import config
from simstudy.runs import publish
from simstudy.runs.manifest import Manifest

STORED = Path(__file__).parent / "stored"
EXPERIMENTS = json.loads((STORED / "format-1/experiments.json").read_text())
FINISHED = {
    1: ["run", "precise", "sweep", "fit", "fits", "reproduction"],
    2: ["run", "comparison", "curves", "grid", "sweep", "fit", "fits", "reproduction"],
}


@pytest.fixture(params=[1, 2], ids="format {}".format)
def version(cli, request):
    """Copies the folders that were stored in that format into the working directory, which stands for /project."""
    shutil.copytree(STORED / f"format-{request.param}", ".", dirs_exist_ok=True)
    for path in [*Path().glob("*/run.json"), *Path().glob("*/config.yaml")]:
        path.write_text(path.read_text().replace("/project", Path.cwd().as_posix()))
    return request.param


def only(version):
    return pytest.mark.parametrize("version", [version], indirect=True)


def assert_holds_all_of(new, old, where="summary"):
    """Every stored value is still there. Null and an empty mapping both mean that there is none."""
    if isinstance(old, dict) and old:
        for key in old.keys() - {"format"}:
            assert_holds_all_of(new[key], old[key], f"{where}.{key}")
    elif isinstance(old, list):
        assert len(new) == len(old), where
        for position, each in enumerate(old):
            assert_holds_all_of(new[position], each, f"{where}[{position}]")
    else:
        assert new == old or (old in (None, {}) and not new), where


def stored_losses(folder):
    files = sorted(file for file in Path(folder).glob("**/*.parquet") if "curves.parquet" not in file.name)
    return np.concatenate([pd.read_parquet(file)["loss"] for file in files])


@pytest.mark.parametrize(
    ("version", "folder"), [(version, name) for version in FINISHED for name in FINISHED[version]], indirect=["version"]
)
def test_a_stored_folder_opens_whole_with_the_verdicts_that_it_had(cli, no_figures, version, folder):
    before = {path: path.read_bytes() for path in Path(folder).glob("**/*.*") if path.suffix in (".json", ".parquet")}
    assert_holds_all_of(cli("report", folder, "--json").json, json.loads(Path(folder, "summary.json").read_text()))
    np.testing.assert_array_equal(ss.load(folder).losses["loss"], stored_losses(folder))
    assert {path: path.read_bytes() for path in before} == before


@only(2)
def test_a_stored_comparison_keeps_its_vectors_and_its_failure(version):
    result = ss.load("comparison")
    stored = pd.read_parquet("comparison/losses.parquet")
    assert result.losses["error"].dropna().tolist() == stored["error"].dropna().tolist() != []
    table = result.table().query("estimator == 'Fragile' and n == 320").set_index("measure")["value"]
    rows = stored.query("estimator == 'Fragile' and n == 320")
    assert table["bias[1]"] == pytest.approx(rows["estimate[1]"].mean() + 1)
    assert table["failed"] == pytest.approx(1 / 12)


@only(2)
def test_stored_curves_keep_their_parts(version):
    measures = set(ss.load("curves").table()["measure"])
    assert measures >= {"bias_part", "stochastic_part", "integrated_squared_bias", "integrated_variance"}


def test_pandas_reads_a_summary_whose_sizes_go_beyond_64_bits(tmp_path):
    sizes = [10**5, 2**70, int(1e25)]
    publish.write_summary(tmp_path, ss.Result([ss.Fit(sizes=sizes)]))
    summary = pd.read_json(tmp_path / "summary.json", typ="series", precise_float=True)
    assert summary["format"] == 3
    assert summary["results"][0]["sizes"] == sizes
    restored = publish.stored_summary(tmp_path, Manifest(kind="fit", label="")).fits[0].sizes
    assert repr(restored) == repr(sizes)


def test_a_stored_run_gets_its_figures_and_can_be_judged_anew(cli, version):
    old = json.loads(Path("run/summary.json").read_text())["results"][0]
    Path("run/summary.json").unlink()
    new = cli("report", "run", "--json").result
    assert new["risk"] == pytest.approx(old["risk"])
    assert new["exponent"] == pytest.approx(old["exponent"], abs=0.01)
    assert {path.stem for path in Path("run").glob("*.png")} == {"rate", "parts", "exact", "sample"}
    assert ss.load("run").judge("n^-3")[0].verdict != "holds"


@pytest.mark.parametrize(
    ("version", "folder", "replications"),
    [
        *[(1, "run", 15), (1, "sweep", 9), (1, "reproduction", 12), (1, "interrupted", 20), (1, "precise", 60)],
        *[(2, "run", 15), (2, "sweep", 9), (2, "comparison", 15), (2, "curves", 6), (2, "grid", 10)],
    ],
    indirect=["version"],
)
def test_a_stored_run_resumes_with_every_loss_that_it_had(cli, no_figures, version, folder, replications):
    before = stored_losses(folder)
    call = cli("resume", folder, f"replications={replications}", "--json")
    assert call.code in (0, 3), call.err
    assert all(min(result["replications"]) >= replications for result in call.json["results"])
    assert set(before[~np.isnan(before)]) <= set(ss.load(folder).losses["loss"])


def test_an_interrupted_run_opens_and_ends_as_a_fresh_one_does(cli, no_figures, version):
    unfinished = ss.load("interrupted")
    assert unfinished.unfinished
    assert len(unfinished.losses) == len(stored_losses("interrupted"))
    expected = [ss.stream(0, n, r).exponential() / n for n in (100, 200, 400) for r in range(20)]
    assert ss.resume("interrupted").losses["loss"].tolist() == expected


def test_a_stored_replication_replays(cli, version):
    found = cli("replay", "run", "--n", 256, "--replication", 3, "--json").json
    assert found["loss"] == pytest.approx(found["stored"], rel=1e-7)


def test_a_stored_baseline_still_guards(cli, version):
    assert cli("check", "baseline.json").code == 0
    assert cli("check", "baseline.json", "seed=1").code == 0
    assert cli("check", "baseline.json", "process.sd=1.1").code == 1


@only(1)
def test_adding_to_a_stored_baseline_keeps_its_entries(cli, version):
    (old,) = json.loads(Path("baseline.json").read_text())["studies"]
    cli("check", "baseline.json", "--update", "--add", "lpr_ar1", "sizes=[64,256]", "replications=9")
    assert_holds_all_of(json.loads(Path("baseline.json").read_text())["studies"][0]["results"][0], old["result"])


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_the_released_experiments_give_the_losses_that_they_gave(name):
    study = config.build(config.migrate(EXPERIMENTS[name]["config"]))
    np.testing.assert_allclose(study.run().losses["loss"], EXPERIMENTS[name]["loss"], rtol=1e-7)


def test_a_run_that_is_interrupted_again_shows_the_rows_of_both_formats(cli, version, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("simstudy.runs.running._finish", interrupt)
    assert cli("resume", "interrupted").code == 130
    assert len(ss.load("interrupted").losses) == 60
