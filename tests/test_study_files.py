"""A study file is the serialisation of a Study, both ways."""

import dataclasses
import json
from pathlib import Path

import numpy as np
import pytest

import simstudy as ss
from simstudy import config
from simstudy.config import defaults, groups, text
from simstudy.config.parts import BASES

STORED = Path(__file__).parent / "stored/format-1/run"

MINE = """
from dataclasses import dataclass

import numpy as np
import simstudy as ss


def walk(n, rng, rho):
    return rho + rng.normal(size=n)


def mean(data):
    return data.mean()


def flat(x, y, at, bandwidth):
    return 0 * at


def pairs(n, rng):
    x = rng.uniform(size=n)
    return x, curve(x) + rng.normal(size=n)


def curve(x):
    return x**2


@dataclass(frozen=True, kw_only=True)
class Shifted(ss.Model):
    noise: ss.Process = ss.IID()
    shift: float = 0.0

    def draw(self, n, rng):
        return ss.Sample(self.shift + self.noise.sample(n, rng), self.shift)


@dataclass(frozen=True, kw_only=True)
class Quantile(ss.PlainEstimator):
    level: float = 0.5

    def __call__(self, data):
        return np.quantile(data, self.level)


@dataclass(frozen=True, kw_only=True)
class Signs(ss.Process):
    def paths(self, count, n, rng):
        return self.sd * rng.choice([-1.0, 1.0], (count, n))
"""

SEVERAL = """
defaults: [lpr_ar1]
bandwidth: {scale: 0.4}
noise: {sd: 2}
estimator: {degree: 2}
models:
  AR(0.5): {noise: {rho: 0.5}}
  ρ = 0.9 [long]: {function: x^2, noise: fgn}
estimators:
  LPR: lpr
  loc.lin v1.5: {name: flpr, degree: 1, bandwidth: cv}
  NW: nadaraya_watson
"""

OWN = """
models:
  Low: {_target_: mine.walk, params: {rho: 1/2}}
  Class: {_target_: mine.Shifted, shift: 3^(1/2), noise: {_target_: mine.Signs, sd: 2}}
estimators:
  Mean: {_target_: mine.mean}
  Upper: {_target_: mine.Quantile, level: 0.75}
truth: {Low: 1/2}
rate: n^(-1/2)
sizes: [10, 20]
replications: [3, 2]
"""


@pytest.fixture
def load(tmp_path):
    (tmp_path / "mine.py").write_text(MINE)

    def from_text(content, *words):
        (tmp_path / "study.yaml").write_text(content, encoding="utf-8")
        return ss.Study.load(tmp_path / "study.yaml", text.single(words))

    return from_text


def written(study):
    return config.dump(config.storable(config.serialise(study)))


@pytest.mark.parametrize("group", BASES)
def test_every_option_is_an_exported_class_whose_fields_are_its_keys(group):
    for name in set(groups.options(group)) - {"custom"}:
        option = groups.option(group, name)
        kind = getattr(ss, option["_target_"].removeprefix("simstudy."))
        fields = {field.name for field in dataclasses.fields(kind) if field.init} - set(groups.GROUPS)
        assert kind.option == name
        assert fields == set(option) - {"name", "_target_", "defaults"}


def test_the_option_files_are_those_that_make_conf_writes():
    assert {path: path.read_text() for path in defaults.files()} == defaults.files()


@pytest.mark.parametrize("name", groups.experiments())
def test_a_shipped_study_is_written_as_it_was_read(name):
    resolved = config.resolve(name)
    assert config.storable(config.serialise(config.build(resolved))) == config.storable(resolved)


@pytest.mark.parametrize(
    "keys",
    [
        {"model": ss.FixedDesign(noise=ss.ARMA(ar=[0.5])), "estimator": ss.LPR(bandwidth=0.2), "loss": ss.MISE()},
        {
            "models": {"A.1": ss.Regression(noise=ss.GARCH()), "β": ss.Autoregression()},
            "estimators": {"no": ss.NadarayaWatson(), "1e-3": ss.LPR(bandwidth="cv")},
            "time": 90.0,
            "largest": 1e6,
        },
        {"model": ss.Panel(), "estimator": ss.PanelMean(), "sizes": {"N": [2, 4], "T": [32, 64]}},
        {"model": ss.Density(), "estimator": ss.KDE(), "sizes": ss.Sizes(64, "auto"), "timeout": 5.0, "failures": 0.1},
    ],
    ids=range(4),
)
def test_a_study_of_shipped_parts_reads_back_equal(load, keys):
    study = ss.Study(**keys)
    assert config.serialise(load(written(study))) == config.serialise(study)
    assert config.OBJECT not in written(study)


def test_a_shipped_object_among_the_overrides_is_stored_by_its_keys():
    by_object = config.resolve("lpr_ar1", {"noise": ss.AR1(0.9)})
    assert config.storable(by_object) == config.storable(config.resolve("lpr_ar1", {"noise.rho": 0.9}))


def test_top_level_parts_are_the_defaults_of_entries(load):
    study = load(SEVERAL)
    power = ss.Power(scale=0.4, log=True)
    assert study.models == {
        "AR(0.5)": ss.FixedDesign(noise=ss.AR1(0.5, sd=2)),
        "ρ = 0.9 [long]": ss.FixedDesign(function="x^2", noise=ss.FGN(sd=2)),
    }
    assert study.estimators == {
        "LPR": ss.LPR(degree=2, bandwidth=power),
        "loc.lin v1.5": ss.FLPR(degree=1, bandwidth="cv"),
        "NW": ss.NadarayaWatson(bandwidth=power),
    }


def test_an_entrys_key_goes_back_to_that_of_the_top_level(load):
    assert load(SEVERAL, "~estimators.loc.lin v1.5.degree").estimators["loc.lin v1.5"].degree == 2


def test_the_candidates_of_the_default_theory_can_be_set(load):
    assert [each.when for each in load("theory: {candidates: [classical_sup]}").theory] == ["sup_loss"]


def test_sizes_may_be_an_array():
    assert ss.Study.load("lpr_ar1", {"sizes": np.array([64, 128])}).sizes == [64, 128]


def test_overrides_reach_entries_by_their_display_names(load):
    words = ["estimators.loc.lin v1.5.degree=3", "models.'ρ = 0.9 [long]'.noise.hurst=0.6", "~estimators.NW"]
    study = load(SEVERAL, *words, "estimators.New=glpr")
    assert study.estimators["loc.lin v1.5"].degree == 3
    assert study.models["ρ = 0.9 [long]"].noise.hurst == 0.6
    assert list(study.estimators) == ["LPR", "loc.lin v1.5", "New"]


@pytest.mark.parametrize(
    ("content", "word", "named"),
    [
        (SEVERAL, "noise.rho=0.1", "noise.rho is used by none of the models"),
        (SEVERAL, "estimator=glpr", "estimator is used by none of the estimators"),
        (SEVERAL, "estimators.NW.degree=2", "estimators.NW.degree is not a key of estimator=nadaraya_watson"),
        (SEVERAL, "estimators.LPR.degre=2", "Did you mean estimators.LPR.degree?"),
        (SEVERAL, "models.AR(0.5).noise.rho=1", "models.AR(0.5).noise.rho must lie in"),
        (SEVERAL, "models.AR(0.5).process=iid", "is not used by model=fixed_design"),
        (OWN, "bandwidth.scale=2", "has no effect on an estimator that takes the data alone"),
        (OWN, "estimators.Mean.derivative=1", "estimators.Mean.derivative has no effect"),
        (OWN, "estimators.Upper.levle=0.9", "Did you mean level?"),
        (OWN, "models.Low.noise=ar1", "noise is not an argument of walk"),
        (OWN, "truth.High=1", "names 'High'"),
    ],
    ids=range(11),
)
def test_a_key_that_no_entry_uses_is_refused(load, content, word, named):
    with pytest.raises(ss.InputError) as caught:
        load(content, word)
    assert named in str(caught.value)


def test_a_users_functions_and_subclasses_run_from_a_file(load):
    losses = load(OWN).run(jobs=1).losses
    upper = losses[(losses.model == "Class") & (losses.estimator == "Upper") & (losses.n == 20)]
    assert upper.estimate.tolist() == pytest.approx([np.sqrt(3) + 2] * 2)
    assert len(losses) == 2 * 2 * (3 + 2)


@pytest.mark.parametrize(
    "content",
    [OWN, "model: {_target_: mine.pairs}\nestimator: {_target_: mine.flat}\ntruth: {_target_: mine.curve}"],
    ids=["numbers", "curves"],
)
def test_a_users_code_is_written_back_by_its_name(load, tmp_path, content):
    study = load(content)
    assert config.storable(config.serialise(study)) == config.storable(config.resolve(tmp_path / "study.yaml"))


def test_a_config_of_format_1_runs_again_with_the_same_losses():
    import pandas as pd

    stored = pd.read_parquet(STORED / "losses.parquet")
    assert ss.run(STORED / "config.yaml", {"jobs": 1}).losses.loss.tolist() == pytest.approx(stored.loss, rel=1e-7)


def test_a_config_of_format_1_away_from_its_folder_must_state_its_format(load):
    content = (STORED / "config.yaml").read_text()
    with pytest.raises(ss.InputError, match="add the line `format: 1`"):
        load(content)
    assert load("format: 1\n" + content) == ss.Study.load(STORED / "config.yaml")


def test_a_printed_config_states_its_format_and_no_line_of_it_changes_that(cli, load):
    printed = cli("run", "model=regression", "process.sd=3", "--cfg", "job").out
    assert printed.startswith("format: 3\n")
    for dropped in (("failures:",), ("failures:", "format:")):
        shorter = "".join(line for line in printed.splitlines(keepends=True) if not line.startswith(dropped))
        assert load(shorter).estimator.bandwidth == ss.Optimal(scale=1)
        assert load(shorter) == load(printed)


@pytest.fixture
def format_1():
    return json.loads((STORED / "run.json").read_text())["config"]


def test_migration_drops_what_format_1_ignored(format_1):
    migrated = config.migrate(format_1 | {"budget": 77})
    assert migrated["process"]["df"] is None
    assert config.build(migrated).budget == ss.Study.budget


def test_migration_keeps_the_bandwidth_that_optimal_gave(format_1):
    format_1["process"]["sd"] = 4.0
    format_1["bandwidth"] = {"name": "optimal", "_target_": "simstudy.estimators.bandwidth.Optimal", "scale": 2.0}
    losses = config.build(config.migrate(format_1)).run(jobs=1).losses
    assert losses.bandwidth.tolist() == pytest.approx(2 * losses.n ** (-1 / 5))
