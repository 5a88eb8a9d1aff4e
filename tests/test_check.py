"""`simstudy check` on the shipped baseline, with planted faults, and on a user's own."""

import json
import shutil
import threading
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import simstudy as ss
from simstudy.config import groups, resolve
from simstudy.estimators import bandwidth
from simstudy.plain import plain
from simstudy.runs import baselines
from simstudy.runs.check import check
from simstudy.runs.running import unwatched
from simstudy.windows import kernels, windows

BASELINE = json.loads((Path(__file__).parents[1] / "results/baseline.json").read_text())


def wrong_exponent(patch):
    value = bandwidth.Power.value
    patch.setattr(
        bandwidth.Power, "value", lambda self, *args: value(replace(self, exponent=self.exponent + 0.05), *args)
    )


def heavy_kernel(patch):
    patch.setitem(kernels.KERNELS, "epanechnikov", kernels.Kernel((0.75 * 1.01,), taper=1))


def shifted_grid(patch):
    init = windows.Windows.__init__
    patch.setattr(
        windows.Windows, "__init__", lambda self, at, h, *rest, **more: init(self, at + h / 10, h, *rest, **more)
    )


def short_memory(patch):
    """Only the draws are wrong: the process still declares its true autocovariance."""

    def paths(self, count, n, rng):
        weights = np.arange(1.0, 101) ** -self.theta
        return np.array(
            [np.convolve(rng.normal(size=n + 99), weights / np.linalg.norm(weights), "valid") for _ in range(count)]
        )

    patch.setattr(ss.MAInfinity, "paths", paths)


def larger_errors(patch):
    paths = ss.AR1.paths
    patch.setattr(ss.AR1, "paths", lambda *args: 1.2 * paths(*args))


def only(label):
    studies = [study for study in BASELINE["studies"] if study["overrides"]["label"] == label]
    Path("baseline.json").write_text(json.dumps(BASELINE | {"studies": studies}))
    return "baseline.json"


def test_the_baseline_covers_every_estimator_and_process():
    configs = [resolve(study["study"], study["overrides"]) for study in BASELINE["studies"]]
    for group in ("model", "estimator", "process"):
        used = {config[part]["name"] for config in configs for part in config if groups.GROUPS.get(part) == group}
        assert used == set(groups.options(group)) - {"custom"}


@pytest.mark.parametrize(
    ("plant", "label", "moved"),
    [
        (wrong_exponent, "lpr", "exponent of the bandwidth moved by +0.04"),
        (heavy_kernel, "kde", "bias part"),
        (shifted_grid, "lpr", "bias part"),
        (short_memory, "kde_ma_inf", "exponent of the error"),
        (larger_errors, "flpr", "level of the error"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_planted_faults_are_caught(cli, monkeypatch, plant, label, moved):
    words = ["check", only(label), "seed=77", "backend=threads", "--junit", "out.xml"]
    assert cli(*words).code == 0
    before = Path("baseline.json").read_bytes()
    plant(monkeypatch)
    call = cli(*words)
    assert (call.code, moved in call.out, Path("baseline.json").read_bytes()) == (1, True, before)
    assert moved in ElementTree.parse("out.xml").find(".//failure").text


def test_a_users_baseline_guards_a_study_that_is_only_inconclusive(cli):
    Path("ci").mkdir()
    Path("mine.py").write_text("def error(n, rng):\n    return rng.exponential() / n\n")
    Path("study.yaml").write_text(
        "model: {_target_: mine.error}\ntheory: {bound: 1/n}\nsizes: [10, 100]\nreplications: 500\njobs: 1"
    )
    assert cli("check", "ci/rates.json", "--add", "study.yaml").code == 2
    assert (
        cli("check", "ci/rates.json", "--update", "--add", "study.yaml", "--json").result["verdict"] == "inconclusive"
    )
    assert json.loads(Path("ci/rates.json").read_text())["studies"][0]["study"] == "../study.yaml"
    assert [cli("check", "ci/rates.json", f"seed={seed}").code for seed in range(1, 31)].count(0) >= 29
    Path("mine.py").write_text("def error(n, rng):\n    return 1.3 * rng.exponential() / n\n")
    assert cli("check", "ci/rates.json").code == 1
    assert cli("check", "ci/rates.json", "--update").code == 0
    assert cli("check", "ci/rates.json", "seed=5").code == 0


def guarded(cli, name, expression, *words):
    Path(f"{name}.py").write_text(f"def error(n, rng):\n    return {expression}\n")
    Path(f"{name}.yaml").write_text(
        f"model: {{_target_: {name}.error}}\nsizes: [10, 100, 1000]\nreplications: 40\njobs: 1"
    )
    return cli("check", "rates.json", *words)


@pytest.mark.parametrize(
    ("expression", "code"),
    [
        ("rng.normal() ** 2 / n", 0),
        ("rng.normal(size=2)[1] ** 2 / n", 0),
        ("1.05 * rng.normal() ** 2 / n", 1),
        ("(1 + (n == 1000) / 20) * rng.normal() ** 2 / n", 1),
        ("rng.normal() ** 2 / n**0.99", 1),
        ("rng.normal() ** 2 / n * rng.uniform(1, 1.1)", 1),
    ],
)
def test_shared_streams_are_compared_in_pairs(cli, expression, code):
    guarded(cli, "mine", "rng.normal() ** 2 / n", "--update", "--add", "mine.yaml")
    assert guarded(cli, "mine", expression).code == code


def test_adding_a_study_leaves_a_regression_in_another_to_be_found(cli):
    guarded(cli, "old", "rng.random() / n", "--update", "--add", "old.yaml")
    guarded(cli, "old", "3 * rng.random() / n")
    assert guarded(cli, "new", "rng.random() / n", "--update", "--add", "new.yaml").code == 0
    assert [bool(each["moved"]) for each in cli("check", "rates.json", "--json").json["results"]] == [True, False]


def test_two_updates_at_once_are_both_kept(cli, monkeypatch):
    both_have_read = threading.Barrier(2, timeout=60)
    update = baselines.update
    monkeypatch.setattr(baselines, "update", lambda *arguments: (both_have_read.wait(), update(*arguments)))

    def add(seed):
        check(Path("rates.json"), True, ["lpr_ar1"], {"sizes": [64, 128], "seed": seed}, unwatched)

    threads = [threading.Thread(target=add, args=[seed]) for seed in (1, 2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(entry.overrides["seed"] for entry in baselines.read(Path("rates.json"))) == [1, 2]


def test_every_quantity_of_every_pair_is_guarded_on_a_grid(cli):
    source = "def draw(N, T, rng):\n    return rng.normal(size=N * T)\n\n"
    source += "def mean(x):\n    return {'estimate': x.mean(), 'se': %s}\n"
    Path("mine.py").write_text(source % "x.std() / len(x) ** 0.5")
    Path("study.yaml").write_text(
        "model: {_target_: mine.draw}\nestimators: {Mean: {_target_: mine.mean}, Median: {_target_: numpy.median}}\n"
        "truth: 0\nsizes: {N: [2, 4], T: [8, 16]}\njobs: 1"
    )
    assert cli("check", "rates.json", "--update", "--add", "study.yaml").code == 0
    assert cli("check", "rates.json", "seed=4").code == 0
    Path("mine.py").write_text(source % "x.std(ddof=1) / len(x) ** 0.5")
    results = cli("check", "rates.json", "--json").json["results"]
    assert "the quantity se" in results[0]["moved"][0]
    assert not results[1]["moved"]


def test_losses_that_become_infinite_are_a_regression(cli):
    guarded(cli, "mine", "rng.random() / n", "--update", "--add", "mine.yaml")
    call = guarded(cli, "mine", "rng.random() / n if n < 1000 else float('inf')")
    assert call.code == 1
    assert "Infinite losses went from 0 of 120 to 40 of 120" in call.out


def test_a_comparisons_baseline_of_format_2_opens_whole_and_still_guards(cli):
    shutil.copytree(Path(__file__).parent / "baseline_format_2", ".", dirs_exist_ok=True)
    (stored,) = json.loads(Path("rates.json").read_text())["studies"]
    (entry,) = baselines.read(Path("rates.json"))
    assert [plain(each) for each in entry.results] == [each | {"at": {}} for each in stored["results"]]
    assert cli("check", "rates.json").code == 0
    results = cli("check", "rates.json", "estimators.Mean.scale=1.01", "--json").json["results"]
    assert [bool(each["moved"]) for each in results] == [True, False]
