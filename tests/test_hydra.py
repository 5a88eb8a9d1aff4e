"""Stock Hydra composes our files, a Hydra user's habits work, and a calling Hydra application is left alone."""

import subprocess
import sys
from datetime import date
from pathlib import Path

import hydra
import pytest
import yaml
from omegaconf import OmegaConf

from simstudy import config
from simstudy.config import composition, groups
from simstudy.runs.sweep import Sweep

TINY = ["sizes=[64,128]", "replications=3"]


def stock(*overrides):
    with hydra.initialize_config_dir(str(groups.CONF), version_base="1.3"):
        return OmegaConf.to_container(hydra.compose("config", list(overrides)), resolve=True)


@pytest.fixture
def shown(cli):
    def show(*words):
        call = cli("run", *words, "--cfg", "job")
        assert call.code == 0, call.err
        return yaml.safe_load(call.out)

    return show


@pytest.mark.parametrize("name", groups.experiments())
def test_a_shipped_study_composes_under_stock_hydra(name):
    assert stock(f"+experiment={name}", f"label={name}") == config.resolve(name)


def test_stock_hydra_takes_the_same_overrides():
    composed = stock("+experiment=lpr_ar1", "label=lpr_ar1", "noise=garch", "estimator.degree=2", "seed=3")
    assert composed == config.resolve("lpr_ar1", {"noise": "garch", "estimator.degree": 2, "seed": 3})


def test_what_stock_hydra_composed_can_be_run():
    composed = OmegaConf.create(stock("+experiment=kde_ar1", "label=kde_ar1"))
    assert config.build(config.resolve(None, composed)) == config.build(config.resolve("kde_ar1"))


def test_cfg_job_prints_a_study_file_and_runs_nothing(cli, shown):
    printed = cli("run", "lpr_ar1", "noise.rho=1/4", "--cfg", "job", "--resolve").out
    assert not list(Path().iterdir())
    Path("printed.yaml").write_text(printed)
    assert shown("printed.yaml") == yaml.safe_load(printed)
    assert shown("printed.yaml", "-p", "noise")["noise"]["rho"] == 0.25


def test_an_experiment_may_be_added_as_a_group(shown):
    assert shown("+experiment=kde_ar1", "seed=1") == shown("kde_ar1", "seed=1")


def test_a_tilde_takes_a_key_back_to_its_default(shown):
    assert shown("lpr_ar1", "~bandwidth.log")["bandwidth"]["log"] is False
    assert shown("lpr_ar1", "~bandwidth")["bandwidth"] == shown()["bandwidth"]
    assert "reference" not in shown("flpr_distance", "~reference")


def test_a_files_own_keys_count_wherever_self_stands(shown):
    Path("study.yaml").write_text("defaults: [_self_, lpr_ar1]\nreplications: 7\n")
    assert shown("study.yaml")["replications"] == 7


@pytest.fixture
def own_folder(cli):
    files = {
        "experiment/mine.yaml": "# @package _global_\ndefaults: [/sizes: short, override /noise: strong]\nseed: 9",
        "noise/strong.yaml": "defaults: [ar1]\nrho: 0.95",
        "estimator/ours.yaml": "_target_: mine.flat\nlevel: 2",
        "sizes/short.yaml": "min: 32\nmax: 64",
        "sizes/long.yaml": "min: 32\nmax: 4096",
    }
    for name, content in files.items():
        Path("own", name).parent.mkdir(parents=True, exist_ok=True)
        Path("own", name).write_text(content)
    return "own"


def test_a_config_dir_adds_studies_options_and_groups(shown, own_folder):
    found = shown("--config-dir", own_folder, "+experiment=mine")
    assert found["seed"] == 9
    assert found["noise"] == shown("noise.rho=0.95")["noise"]
    assert found["sizes"]["max"] == 64
    assert shown("-cd", own_folder, "-cn", "mine", "+sizes=long")["sizes"]["max"] == 4096


def test_an_option_of_ones_own_may_name_code_in_the_working_folder(shown, own_folder):
    found = shown("lpr_ar1", "--config-dir", own_folder, "estimators={A: lpr, B: ours}")
    assert found["estimators"]["B"]["params"] == {"level": 2}
    assert found["source"] == str(Path.cwd())


def test_an_edit_of_ones_own_option_is_seen(shown, own_folder):
    assert shown("-cd", own_folder, "noise=strong")["noise"]["rho"] == 0.95
    Path(own_folder, "noise/strong.yaml").write_text("defaults: [ar1]\nrho: 0.99")
    assert shown("-cd", own_folder, "noise=strong")["noise"]["rho"] == 0.99


def test_a_sweep_composes_once_for_each_choice_of_options(monkeypatch):
    calls = []
    compose = hydra.compose
    monkeypatch.setattr(hydra, "compose", lambda *arguments: calls.append(arguments) or compose(*arguments))
    monkeypatch.setattr(composition, "_shipped", {})
    values = {"noise": ["iid", "ar1"], "seed": [0, 1, 2], "sizes": [[64, 128]]}
    assert len(Sweep("lpr_ar1", values).plans()) == 6
    assert len(calls) == 2


def test_a_study_made_in_python_is_stored_without_hydra():
    code = "import sys, simstudy as ss; from simstudy import config; "
    code += "config.dump(config.storable(config.serialise(ss.Study(model=ss.Density(), estimator=ss.KDE())))); "
    code += "assert not {'hydra', 'omegaconf'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_conf_holds_no_link():
    assert not [path for path in groups.CONF.rglob("*") if path.is_symlink()]


def test_hydra_run_dir_names_the_folder(cli):
    cli("run", "kde_ar1", *TINY, "hydra.run.dir=out/${now:%Y}/${process.rho}")
    assert Path(f"out/{date.today().year}/0.6/summary.json").exists()


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("--cfg hydra", "--cfg hydra"),
        ("--info", "--info"),
        ("--config-path conf", "--config-path"),
        ("--hydra-help", "--hydra-help"),
        ("--config-dir nowhere", "nowhere does not exist"),
        ("hydra.job.chdir=true", "hydra.job.chdir"),
        ("hydra/sweeper=optuna -m", "hydra/sweeper"),
        ("hydra.sweep.dir=out", "hydra.sweep.dir"),
        ("hydra.run.dir=a --out b", "hydra.run.dir"),
        ("-m noise=glob(*)", "glob()"),
        ("-m noise.rho=interval(0,1)", "interval()"),
        ("~seed=0", "~key=value"),
        ("seed=???", "???"),
        ("estimator._target_=mine.f estimator._partial_=true", "_partial_"),
    ],
)
def test_any_other_feature_is_refused_by_its_name(cli, words, named):
    call = cli("run", "lpr_ar1", *words.split())
    assert call.code == 2
    assert named in call.err


HOST = """
from dataclasses import dataclass

import hydra
from hydra import version
from hydra.core.config_store import ConfigStore
from hydra.core.utils import JobRuntime

import simstudy as ss


@dataclass
class Settings:
    seed: int = 4


ConfigStore.instance().store(name="config", node=Settings)
ConfigStore.instance().store(group="loss", name="mse", node=Settings)


@hydra.main(version_base="1.1", config_path=None, config_name="config")
def main(settings):
    study = ss.Study.load(None, {"model": "density", "loss": "mse", "seed": settings.seed})
    fit = ss.verify(lambda n, rng: rng.uniform() / n, "1/n", [10, 100, 1000], 20, jobs=1)
    print(study.seed, fit.sizes, version.getbase(), hydra.compose("config"), JobRuntime().get("name"))


main()
"""


def test_a_calling_application_keeps_its_schemas_and_its_version_base(tmp_path):
    (tmp_path / "host.py").write_text(HOST)
    done = subprocess.run([sys.executable, "host.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.strip() == "4 [10, 100, 1000] 1.1 {'seed': 4} host", done.stderr
