"""Commands and study files: the forms that people type, and their mistakes."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hypothesis import given, settings
from hypothesis import strategies as st
from omegaconf import OmegaConf

import simstudy as ss
from simstudy import config as configs
from simstudy.config import groups, text, yaml_files

TINY = ["sizes.min=64", "sizes.max=128", "replications=3"]
STUDY = """\
defaults:
  - override /model: fixed_design
  - override /noise: ar1
  - override /bandwidth: power
model: {function: sin(2*pi*x)}
noise:
  rho: 0.5  # a comment
bandwidth: {scale: 3e-1, exponent: 1/5}
loss: {interval: [0.2, 0.8]}
theory: {bound: h^2 + sqrt(log(n)/(n*h))}
sizes: {min: 2**8, max: 1e4}
"""


def config(study=None, *words):
    return configs.storable(configs.resolve(study, text.single(words)))


@pytest.mark.parametrize(
    "content",
    [
        STUDY.encode("utf-8-sig"),
        STUDY.encode("utf-16"),
        STUDY.replace("\n", "\r\n").encode(),
        ("# @package _global_\n---\n" + STUDY + "...\n").encode(),
        STUDY.replace("override ", "").replace("  - /bandwidth: power", "  - /bandwidth: power\n  - _self_").encode(),
        STUDY.replace("noise:\n  rho:", "noise.rho:").replace("1e4", "10_000").replace("0.5 ", "'0.5' ").encode(),
        STUDY.replace("0.5 ", "1/2 ").encode(),
        json.dumps(yaml.safe_load(STUDY)).encode(),
    ],
    ids=range(8),
)
def test_study_files_as_people_save_them(tmp_path, content):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/study.yaml").write_text(STUDY)
    (tmp_path / "study.yaml").write_bytes(content)
    assert config(tmp_path / "study.yaml") == config(tmp_path / "a/study.yaml")


def test_values_need_no_hydra_quoting():
    found = config(
        "lpr_ar1",
        "sizes.max=1e6",
        "+sizes.min=2**8",
        "theory.bound=max(h^2, sqrt(log(n)/(n*h)))",
        "label=é, ${x}",
        "loss.interval=[0.1,0.9]",
    )
    assert found["sizes"]["max"] == 10**6
    assert found["sizes"]["min"] == 256
    assert found["loss"]["interval"] == [0.1, 0.9]
    assert found["theory"]["bound"] == "max(h^2, sqrt(log(n)/(n*h)))"
    assert found["label"] == "é, ${x}"


def test_the_last_value_of_a_key_counts():
    assert config("lpr_ar1", "seed=1", "seed=2")["seed"] == 2


def test_references_resolve():
    assert config("lpr_ar1", "estimator=glpr", "estimator.rho=${noise.rho}")["estimator"]["rho"] == 0.6


def test_switching_an_option_keeps_only_the_keys_that_it_shares():
    found = config("lpr_ar1", "noise=fgn", "bandwidth=optimal", "loss=mise")
    assert "rho" not in found["noise"]
    assert found["bandwidth"]["scale"] == 0.5
    assert found["loss"]["interval"] == [0, 1]
    assert config("lpr_ar1", "model=density")["estimator"]["name"] == "kde"


def test_a_stored_config_runs_again(cli):
    first = cli("run", "kde_ar1", *TINY, "--out", "first", "--json")
    assert cli("run", "first/config.yaml", "--json").result["risk"] == first.result["risk"]


@pytest.mark.parametrize("name", groups.experiments())
def test_shipped_experiments_state_a_claim_that_can_be_judged(name):
    study = ss.Study.load(name)
    assert study.expect in ("holds", "attained", "violated")
    assert study.tolerance is None
    assert all(study.claims().values())


@pytest.mark.parametrize(
    ("study", "word", "part", "key"),
    [
        ("lpr_student", "noise.innovation=normal", "noise", "df"),
        ("panel_growth_0", "common_noise=null", "model", "noise_share"),
        ("panel_growth_0", "~common_noise", "model", "noise_share"),
    ],
)
def test_an_inherited_key_lapses_with_what_it_served(study, word, part, key):
    found = config(study, word)[part]
    assert found[key] == groups.option(part, found["name"])[key]


@pytest.mark.parametrize(("typed", "seconds"), [("90", 90), ("90s", 90), ("10m", 600), ("2h", 7200), ("1h30m", 5400)])
def test_times_take_units(typed, seconds):
    assert config("lpr_ar1", f"time={typed}")["time"] == seconds


@pytest.mark.parametrize(
    ("words", "values"),
    [
        (["sizes=[2**6,1e3]"], [64, 1000]),
        (["sizes.dt=[2^-2,0.125]"], {"dt": [0.25, 0.125]}),
        (["sizes={N: [2,4], T: [8,16]}", "sizes.T=[8,32]"], {"N": [2, 4], "T": [8, 32]}),
        (["sizes=[10,20]", "sizes.p=n^2"], {"n": [10, 20], "p": "n^2"}),
    ],
)
def test_sizes_take_any_index(words, values):
    assert config("lpr_ar1", *words)["sizes"]["values"] == values


@pytest.mark.parametrize("word", ["rate=1/n", "theory=1/n", "theory.bound=1/n"])
def test_a_rate_is_the_bound_of_ones_own_theorem(word):
    assert config("lpr_ar1", word)["theory"] == {**groups.option("theory", "custom"), "bound": "1/n"}


@pytest.mark.parametrize(
    "written",
    [
        "no",
        "On",
        "none",
        "None",
        "null",
        "1e-3",
        "'1e-3'",
        "'no'",
        "10_000",
        "0x10",
        "-.inf",
        "[no, 'no']",
        "{1: 0.5, a.b: {2.5: [x]}}",
        "{<<: &shared {a: 1}, b: *shared}",
        "!!str 5",
        "'1/5'",
        "!!str 2**3",
        "{}",
    ],
)
def test_a_users_parameters_are_read_as_omegaconf_reads_them(tmp_path, written):
    source = f"model: {{_target_: mine.error, params: {{value: {written}}}}}"
    (tmp_path / "mine.py").write_text("def error(n, rng, value): ...")
    (tmp_path / "study.yaml").write_text(source)
    (tmp_path / "stored.yaml").write_text(configs.dump(config(tmp_path / "study.yaml")))
    expected = OmegaConf.to_container(OmegaConf.create(source))["model"]["params"]
    assert repr(ss.Study.load(tmp_path / "study.yaml").model.function.keywords) == repr(expected)
    assert repr(ss.Study.load(tmp_path / "stored.yaml").model.function.keywords) == repr(expected)
    from_manifest = json.loads(json.dumps(config(tmp_path / "study.yaml")))
    assert repr(configs.build(from_manifest).model.function.keywords) == repr(expected)


@pytest.mark.parametrize(
    "typed", ["{sd:100}", "{a:{1:[x,-inf]}}", "inf", r"a\,b", "no", "'1/5'", "1_000", "007", "50%25", "int(2.7)", "''"]
)
def test_a_users_parameters_are_read_as_hydra_reads_them(tmp_path, typed):
    (tmp_path / "mine.py").write_text("def error(n, rng, value): ...")
    word = f"model.params.value={typed}"
    study = ss.Study.load(None, text.single([word, "model._target_=mine.error"]) | {"source": tmp_path})
    assert repr(study.model.function.keywords["value"]) == repr(OverridesParser.create().parse_override(word).value())


def test_an_unquoted_fraction_or_power_is_a_number_for_a_users_function(tmp_path):
    (tmp_path / "study.yaml").write_text("model: {_target_: mine.error, params: {a: 1/5, b: [&big 2**10, *big]}}")
    found = config(tmp_path / "study.yaml", "model.params.c={d: [2^-1, '1/2']}")
    assert found["model"]["params"] == {"a": 0.2, "b": [1024, 1024], "c": {"d": [0.5, "1/2"]}}


def test_a_dotted_key_reaches_into_a_users_mapping(tmp_path):
    (tmp_path / "study.yaml").write_text("model: {_target_: mine.error, opts: {sd: 1, mean: 2, df: 3}}")
    found = config(tmp_path / "study.yaml", "model.params.opts.sd=100", "~model.opts.df")
    assert found["model"]["params"] == {"opts": {"sd": 100, "mean": 2}}


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("[max(h^2, 1/(n*h)), é]", ["max(h^2, 1/(n*h))", "é"]),
        ("{AR(0.5): {u >= 1: it's}, noise.rho: [0,1]}", {"AR(0.5)": {"u >= 1": "it's"}, "noise.rho": [0, 1]}),
        ("(log(n)/n)^(2/5)", "(log(n)/n)^(2/5)"),
        ("tcp://127.0.0.1:8786", "tcp://127.0.0.1:8786"),
        ("~/a (b).txt", "~/a (b).txt"),
        ("exp(${noise.rho}*x)", "exp(${noise.rho}*x)"),
    ],
)
def test_formulas_and_names_need_no_quotes_at_any_depth(typed, value):
    assert text.single([f"key={typed}"]) == {"key": value}


@pytest.mark.parametrize("label", ["1.10", "no", "${}^2$ ${x", "a: b # c"])
def test_a_label_is_text_whatever_it_looks_like(tmp_path, label):
    (tmp_path / "stored.yaml").write_text(configs.dump(config(None, f"label={label}")))
    assert config(tmp_path / "stored.yaml")["label"] == label


TEXTS = st.text(max_size=12) | st.sampled_from(
    ["none", "1e-3", "no", "1/5", "2**3", "${x}", "\\${x}", "a, b", "", "[1"]
)
SCALARS = st.none() | st.booleans() | st.integers(-(10**30), 10**30) | st.floats(allow_nan=False, allow_infinity=False)
PUNCTUATION = st.text("a1 ,:=()[]{}'\"\\%$^", max_size=6)
VALUES = st.recursive(SCALARS | TEXTS | PUNCTUATION, lambda inner: st.lists(inner, max_size=3), max_leaves=4)


@settings(max_examples=60)
@given(VALUES)
def test_a_stored_parameter_reads_back_as_written(value):
    stored = config(None, "model._target_=mine.error")
    stored["model"]["params"] = {"value": value}
    content = yaml_files.load(configs.dump(stored).encode(), "config.yaml")
    assert repr(configs.resolve(None, content)["model"]["params"]["value"]) == repr(value)


@given(VALUES | st.dictionaries(st.sampled_from(["a", "a.b", "AR(0.5)", "é, 1:2"]), VALUES, max_size=2))
def test_a_printed_command_reads_back_as_written(value):
    word = text.typed("model.params.value", value)
    assert repr(text.single([word])["model.params.value"]) == repr(value)


@pytest.mark.parametrize(
    "value", ["${oc.env:SECRET}", "x${ oc.env:SECRET,1}", "${${claim}:SECRET}", "${oc.select:a,${oc.env:SECRET}}"]
)
def test_the_environment_never_reaches_a_config(cli, monkeypatch, value):
    monkeypatch.setenv("SECRET", "hunter2")
    Path("study.yaml").write_text(f"claim: oc.env\nmodel: {{_target_: mine.error, params: {{key: ['{value}']}}}}")
    call = cli("run", "study.yaml", "--cfg", "job")
    assert call.code == 2
    assert "resolver" in call.err
    assert "hunter2" not in call.err


def test_a_reference_to_a_label_does_not_resolve_what_the_label_holds(monkeypatch):
    monkeypatch.setenv("SECRET", "hunter2")
    found = config(None, "label=${oc.env:SECRET}", "model._target_=mine.error", "model.params.name=${label}")
    assert found["model"]["params"]["name"] == "${oc.env:SECRET}"


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("run lpr_ar1 noise.rho=1", "noise.rho must lie in (-1, 1), not 1."),
        ("run lpr_ar1 noise.roh=0.5", "Did you mean noise.rho?"),
        ("run lpr_ar1 +noise.roh=0.5", "Did you mean noise.rho?"),
        ("run lpr_ar1 rho=0.5", "Did you mean noise.rho?"),
        ("run lpr_ar1 replicatons=5", "Did you mean replications?"),
        ("run lpr_ar1 process.rho=0.5", "process.rho is not used by model=fixed_design. Did you mean noise?"),
        ("run lpr_ar1 process=fgn", "process is not used by model=fixed_design"),
        ("run kde_ar1 noise=ar1", "noise is not used by model=density"),
        ("run lpr_ar1 noise.hurst=0.7", "It belongs to noise=fgn"),
        ("run lpr_ar1 model.individuals=3", "It belongs to model=panel"),
        ("run lpr_ar1 noise=ar2", "Did you mean ar1?"),
        ("run lpr_ar1 estimator.kernel=gauss", "Did you mean gaussian?"),
        ("run lpr_ar1 estimator.derivative=2", "estimator.derivative = 2 is above the degree"),
        ("run lpr_ar1 noise=ma_inf noise.theta=0.5", "noise.theta"),
        ("run lpr_ar1 noise.rho=high", "noise.rho cannot be 'high'"),
        ("run lpr_ar1 noise.rho=nan", "noise.rho"),
        ("run lpr_ar1 noise.rho=", "noise.rho needs a value"),
        ("run lpr_ar1 noise.rho=0,5", "Add -m"),
        ("run lpr_ar1 noise.rho 0.5", "KEY=VALUE"),
        ("run lpr_ar1 noise.rho=${nope}", "noise.rho"),
        ("run lpr_ar1 sizes.max=100", "sizes.min = 1,024 is above sizes.max"),
        ("run lpr_ar1 sizes=big", "sizes"),
        ("run lpr_ar1 sizes.max=1e40", "sizes.max"),
        ("run kde_ar1 sizes.max=1e12", "GB of memory"),
        ("run model=panel model.individuals=T^9", "GB of memory"),
        ("run lpr_ar1 replications=1e9", "replications"),
        ("run lpr_ar1 replications=2.5", "whole number"),
        ("run lpr_ar1 seed=-1", "seed"),
        ("run lpr_ar1 jobs=0", "jobs"),
        ("run lpr_ar1 nested=maybe", "true or false"),
        ("run lpr_ar1 expect=hold", "Did you mean holds?"),
        ("run lpr_ar1 backend=thread", "Did you mean threads?"),
        ("run lpr_ar1 loss.interval=[0,2]", "loss.interval"),
        ("run lpr_ar1 loss.quantile=1", "loss.quantile"),
        ("run lpr_ar1 bandwidth.scale=1e-9", "grid points"),
        ("run lpr_ar1 model.function=log(x)", "model.function is not finite at x = 0"),
        ("run lpr_ar1 model.function=sin(y)", "y is not known"),
        ("run lpr_ar1 model.function=sqrt(x) estimator.derivative=1", "no finite derivative"),
        ("run lpr_ar1 theory.bound=sin(n)", "theory.bound"),
        ("run lpr_ar1 loss=rho", "estimator=flpr"),
        ("run lpr_ar1 estimator=custom", "estimator._target_"),
        ("run lpr_ar1 estimator._target_=nowhere.f", "no nowhere.py"),
        ("run lpr_ar1 reference.rho=0.3", "needs an option for reference"),
        ("run kde_ar1 model.dimension=40", "model.dimension"),
        ("run model=density model.function=x", "model.function is not a density"),
        ("run model=density process=arch_inf theory=density_mixing", "theory.params"),
        ("run model=regression model.errors=held", "process=sticky"),
        ("run lpr_ar1 -m seed=range(100000)", "cells"),
        ("run lpr_ar1 -m noise.rho=0,0.5 hydra/launcher=nowhere", "hydra/launcher"),
        ("run lpr_ar1 noise.df=3", "noise.df"),
        ("run lpr_ar1 budget=100", "budget"),
        ("run lpr_ar1 time=soon", "such as 90s, 10m or 2h"),
        ("run lpr_ar1 sizes=[64,128] sizes.max=1e3", "sizes.max has no effect"),
        ("run lpr_ar1 sizes.mx=1e3", "Did you mean sizes.max?"),
        ("run lpr_ar1 theory.params.zeta=1", "theory.params.zeta appears in neither"),
        ("run lpr_ar1 estimator=lpr estimator._target_=mine.f", "not used by estimator=lpr"),
        ("run lpr_ar1 theory=panel theory.bound=1/n", "not used by theory=panel"),
        ("run lpr_ar1 rate=1/n theory.bound=1/n^2", "the same key"),
        ("run lpr_ar1 source=elsewhere", "source has no effect"),
        ("run lpr_ar1 ~theory.params.zeta", "removes nothing"),
        ("run lpr_ar1 ~noise.roh", "Did you mean noise.rho?"),
        ("run lpr_ar1 estimators.LRP.degree=2", "has no entry 'LRP'"),
        ("run lpr_ar1 estimators=[lpr,glpr]", "must map names to options"),
        ("run lpr_ar1 loss.interval=[0,1", "loss.interval=[0,1 cannot be read"),
        ("run lpr_ar1 format=9", "format 9"),
        ("run lpr_ar1 rate.OLS=1/n", "must name one model or estimator, not 'OLS'"),
        ("run lpr_ar2", "Did you mean lpr_ar1?"),
        ("run missing.yaml", "missing.yaml does not exist"),
        ("run lpr_ar1 --ot x", "Did you mean --out?"),
        ("rnu lpr_ar1", "Did you mean run?"),
        ("theory --bound h^2+1/n", "no best bandwidth"),
        ("theory --bound __import__(n)", "not a known function"),
        ("reproduce nothing_like_it", "matches no experiment"),
        ("resume nowhere", "nowhere does not exist"),
        ("resume", "missing"),
        ("report .", "holds no simstudy run"),
        ("check nowhere.json", "nowhere.json does not exist"),
        ("fit nowhere.csv", "nowhere.csv does not exist"),
    ],
)
def test_a_mistake_exits_2_with_a_short_message_and_leaves_nothing(cli, words, named):
    call = cli(*words.split())
    assert call.code == 2
    assert call.out == ""
    assert named in call.err
    assert len(call.err) < 400
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("", "must hold keys and values"),
        ("noise:\n\trho: 0.5\n", "line 2"),
        ("seed: 1\nseed: 2\n", "line 2: this is not valid YAML (found duplicate key seed)"),
        ("defaults:\n  - override /nosie: ar1\n", "Did you mean noise?"),
        ("defaults: [study.yaml]\n", "builds on itself"),
        ("noise: {rho: [1, 2]}\n", "noise.rho"),
        ("noise: 0.5\n", "noise cannot be"),
        ("estimators: {No: lpr}\n", "Put quotes round it"),
        ("format: 1\nnoise: ar1\n", "has format 1"),
        ("seed: !!python/object/apply:os.getcwd []\n", "line 1"),
        ("a: &a [*a]\n", "study.yaml"),
        (
            "a: &a [1,1,1,1,1,1,1,1]\n"
            + "".join(f"{b}: &{b} [{', '.join(['*' + a] * 9)}]\n" for a, b in zip("abcdefgh", "bcdefghi")),
            "too large",
        ),
        ("label: caf\xe9\n".encode("latin-1"), "UTF-8"),
    ],
    ids=range(13),
)
def test_a_bad_study_file_is_named(cli, content, named):
    Path("study.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    call = cli("run", "study.yaml")
    assert call.code == 2
    assert named in call.err


def test_under_json_an_error_is_one_object_too(cli):
    assert cli("run", "lpr_ar1", "noise.rho=1", "--json").json["exit_code"] == 2


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS")
def test_a_cap_on_memory_is_respected_before_work_starts(tmp_path):
    command = f"ulimit -v 3000000 -t 60; {sys.executable} -m simstudy run kde_ar1 sizes.max=2**29"
    done = subprocess.run(["bash", "-c", command], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2
    assert not list(tmp_path.iterdir())
    assert "GB of memory" in done.stderr


def test_python_writes_nothing_unless_asked(cli):
    result = ss.run("lpr_ar1", {"noise.rho": 0.9, "sizes": [64, 128], "replications": 3})
    assert result.losses[["n", "replication"]].to_numpy().tolist() == [[n, r] for n in (64, 128) for r in range(3)]
    assert not list(Path().iterdir())


def test_listing_the_studies_imports_nothing_heavy():
    code = "import sys, simstudy.cli; simstudy.cli.main(['list']); assert not {'numpy', 'hydra'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0
