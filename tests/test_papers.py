"""The shipped experiments: that they are complete and documented, and that the headline ones show what they claim."""

import re
from fnmatch import fnmatch
from pathlib import Path

import pytest

import simstudy as ss
from simstudy.config import build, groups
from simstudy.config.yaml_files import load_file
from simstudy.papers import reproduce
from simstudy.runs import exhibits
from simstudy.runs.manifest import manifest_of

ROOT = Path(__file__).parent.parent
EXPERIMENTS = reproduce.experiments()
EXHIBITS = {path.stem: load_file(path) for path in groups.EXPERIMENTS.glob("exhibits/*.yaml")}


def quoted_names(page):
    """The names and globs that a page has in backticks."""
    return re.findall(r"`([a-z*][\w*]*)`", (ROOT / page).read_text(encoding="utf-8"))


def curves_of(name):
    spec = EXHIBITS[name] | {"range": [0.5, 3]}
    (exhibit,) = exhibits.evaluate([spec], dict.fromkeys(EXPERIMENTS, Path()))
    return [dict(zip(curve["x"], curve["y"])) for curve in exhibit["curves"]]


def test_every_experiment_says_why_it_expects_its_verdict():
    texts = {name: (groups.EXPERIMENTS / f"{name}.yaml").read_text(encoding="utf-8") for name in EXPERIMENTS}
    assert [name for name, text in texts.items() if not re.search(r"^expect: \w+  # \S", text, re.MULTILINE)] == []


def test_the_controls_and_no_others_expect_a_violation():
    files = {name: load_file(groups.EXPERIMENTS / f"{name}.yaml") for name in EXPERIMENTS}
    controls = {name for name, keys in files.items() if keys["claim"].startswith("Control")}
    assert controls == {name for name, keys in files.items() if keys["expect"] == "violated"}


def test_the_manual_accounts_for_every_experiment():
    cited = quoted_names("docs/papers.md")
    assert [name for name in EXPERIMENTS if not any(fnmatch(name, glob) for glob in cited)] == []


def test_the_published_results_have_a_row_for_each_experiment():
    assert quoted_names("results/papers.md") == EXPERIMENTS


def test_exhibits_name_only_experiments_that_exist():
    plotted = {name for spec in EXHIBITS.values() for points in spec.get("points", ()) for name in points["at"]}
    divided = {name for spec in EXHIBITS.values() for pair in spec.get("ratios", {}).values() for name in pair}
    assert plotted | divided <= set(EXPERIMENTS)


@pytest.mark.parametrize(("size", "exponent"), [(0.5, 1 / 4), (1, 1 / 2), (1.5, 4 / 7), (2, 2 / 3), (3, 2 / 3)])
def test_the_mixing_curve_of_figure_1_balances_the_terms_of_theorem_3_2(size, exponent):
    mixing, _ = curves_of("figure1_r1")
    assert mixing[size] == pytest.approx(exponent)


def test_the_linear_curve_of_figure_1_is_the_lesser_of_the_size_and_the_usual_rate():
    _, linear = curves_of("figure1_r5")
    assert list(linear.values()) == pytest.approx([min(size, 10 / 11) for size in linear])


def test_the_headline_study_measures_its_exponent_and_its_log_factor():
    (fit,) = ss.run("lpr_ar1", {"jobs": 1}).fits
    low, high = fit.limit_interval
    assert fit.sizes[-1] >= 1e24
    assert low < 2 / 5 < high
    assert high - low <= 0.01
    assert 0 < fit.log_power_interval[0] < 2 / 5 < fit.log_power_interval[1]


@pytest.mark.parametrize("name", ["lpr_control_too_fast", "lpr_control_no_log_inside"])
def test_a_near_miss_is_violated(name):
    assert ss.run(name, {"jobs": 1}).fits[0].verdict == "violated"


@pytest.mark.parametrize(
    "overrides",
    [{"estimator": "flpr"}, {"noise": "arch_inf"}, {"noise.innovation": "t"}, {"nested": True}, {"sampling": "paths"}],
)
def test_an_override_that_needs_paths_gets_a_ladder_that_paths_can_reach(overrides):
    assert ss.Study.load("lpr_ar1", overrides).ladder.points[-1]["n"] == 2**20


def test_a_later_top_takes_the_place_of_an_experiments_work():
    assert ss.Study.load("lpr_noise", {"sizes.max": 4096}).ladder.plain() == [1024, 2048, 4096]


@pytest.mark.parametrize(
    ("name", "effort"),
    [
        ("lpr_noise", lambda study: study.sizes.work),
        ("lpr_student", lambda study: study.sizes.max),
        ("panel_grid", lambda study: study.replications),
    ],
)
def test_a_full_reproduction_spends_four_times_the_work(name, effort, tmp_path):
    folder = reproduce.begin(name, True, {}, "simstudy reproduce --full", str(tmp_path / "full"))
    (member,) = manifest_of(folder).members.values()
    assert effort(build(member.config)) == 4 * effort(ss.Study.load(name))
