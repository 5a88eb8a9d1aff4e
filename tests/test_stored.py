"""Runs and baselines of every released format must keep opening. The files under stored/ never change."""

import json
import shutil
from pathlib import Path

import pytest

FORMATS = sorted((Path(__file__).parent / "stored").iterdir())


@pytest.mark.parametrize("stored", FORMATS, ids=lambda path: path.name)
def test_a_stored_run_opens_whole(cli, stored):
    shutil.copytree(stored / "run", "run")
    summary = json.loads(Path("run/summary.json").read_text())
    assert cli("report", "run", "--json").json == summary
    assert {path.stem for path in Path("run").glob("*.png")} == {"rate", "parts", "exact", "sample"}
    Path("run/summary.json").unlink()
    assert cli("report", "run", "--json").result["risk"] == pytest.approx(summary["results"][0]["risk"])


@pytest.mark.parametrize("stored", FORMATS, ids=lambda path: path.name)
def test_a_stored_baseline_still_guards(cli, stored):
    assert cli("check", stored / "baseline.json", "seed=1").code == 0
    assert cli("check", stored / "baseline.json", "process.sd=1.1").code == 1
