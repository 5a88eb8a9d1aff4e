"""Whatever a released version has stored must keep opening. The files under stored/ never change."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import simstudy as ss
from simstudy import config

FORMAT_1 = Path(__file__).parent / "stored/format-1"
EXPERIMENTS = json.loads((FORMAT_1 / "experiments.json").read_text())


@pytest.fixture(autouse=True)
def copies(cli):
    shutil.copytree(FORMAT_1, ".", dirs_exist_ok=True)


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
    files = sorted(Path(folder).glob("**/*.parquet"))
    return np.concatenate([pd.read_parquet(file)["loss"] for file in files])


@pytest.mark.parametrize("folder", ["run", "precise", "sweep", "fit", "fits", "reproduction"])
def test_a_stored_folder_opens_whole(cli, no_figures, folder):
    before = {path: path.read_bytes() for path in Path(folder).glob("**/*.*") if path.suffix in (".json", ".parquet")}
    assert_holds_all_of(cli("report", folder, "--json").json, json.loads(Path(folder, "summary.json").read_text()))
    np.testing.assert_array_equal(ss.load(folder).losses["loss"], stored_losses(folder))
    assert {path: path.read_bytes() for path in before} == before


def test_a_stored_run_gets_its_figures_and_can_be_judged_anew(cli):
    old = json.loads(Path("run/summary.json").read_text())["results"][0]
    Path("run/summary.json").unlink()
    new = cli("report", "run", "--json").result
    assert new["risk"] == pytest.approx(old["risk"])
    assert new["exponent"] == pytest.approx(old["exponent"], abs=0.01)
    assert {path.stem for path in Path("run").glob("*.png")} == {"rate", "parts", "exact", "sample"}
    assert ss.load("run").judge("n^-3")[0].verdict != "holds"


@pytest.mark.parametrize(
    ("folder", "replications"), [("run", 15), ("sweep", 9), ("reproduction", 12), ("interrupted", 20), ("precise", 60)]
)
def test_a_stored_run_resumes_with_every_loss_that_it_had(cli, no_figures, folder, replications):
    before = stored_losses(folder)
    call = cli("resume", folder, f"replications={replications}", "--json")
    assert call.code in (0, 3), call.err
    assert all(min(result["replications"]) >= replications for result in call.json["results"])
    assert set(before) <= set(ss.load(folder).losses["loss"])


def test_an_interrupted_run_opens_and_ends_as_a_fresh_one_does(cli, no_figures):
    unfinished = ss.load("interrupted")
    assert unfinished.unfinished
    assert len(unfinished.losses) == len(stored_losses("interrupted"))
    expected = [ss.stream(0, n, r).exponential() / n for n in (100, 200, 400) for r in range(20)]
    assert ss.resume("interrupted").losses["loss"].tolist() == expected


def test_a_stored_replication_replays(cli):
    found = cli("replay", "run", "--n", 256, "--replication", 3, "--json").json
    assert found["loss"] == pytest.approx(found["stored"], rel=1e-7)


def test_a_stored_baseline_still_guards(cli):
    assert cli("check", "baseline.json").code == 0
    assert cli("check", "baseline.json", "seed=1").code == 0
    assert cli("check", "baseline.json", "process.sd=1.1").code == 1


def test_adding_to_a_stored_baseline_keeps_its_entries(cli):
    (old,) = json.loads(Path("baseline.json").read_text())["studies"]
    cli("check", "baseline.json", "--update", "--add", "lpr_ar1", "sizes=[64,256]", "replications=9")
    assert_holds_all_of(json.loads(Path("baseline.json").read_text())["studies"][0]["results"][0], old["result"])


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_the_released_experiments_give_the_losses_that_they_gave(name):
    study = config.build(config.migrate(EXPERIMENTS[name]["config"]))
    np.testing.assert_allclose(study.run().losses["loss"], EXPERIMENTS[name]["loss"], rtol=1e-7)


def test_a_run_that_is_interrupted_again_shows_the_rows_of_both_formats(cli, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("simstudy.runs.running._finish", interrupt)
    assert cli("resume", "interrupted").code == 130
    assert len(ss.load("interrupted").losses) == 60
