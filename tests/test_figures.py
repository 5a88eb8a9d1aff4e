"""What the figures show, and that drawing them neither depends on the host nor changes it."""

import io
import os
import re
import subprocess
import sys
from dataclasses import replace

import matplotlib
import matplotlib.style
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from paper import needs_pdftotext, printed
from PIL import Image
from scipy.stats import expon, norm

import simstudy as ss
from simstudy.report import figures
from simstudy.report.figures.scales import RoundPlaces, ShortLabels
from simstudy.summaries.estimated_curves import Curves
from simstudy.summaries.summaries import summarise

SIZES = [100, 200, 400, 800, 1600]


def fit_of(label="mean"):
    n = np.repeat(SIZES, 50)
    return ss.fit_rate(n, np.random.default_rng(0).chisquare(9, len(n)) / np.sqrt(n), "n^(-1/2)", label=label)


@pytest.fixture
def losses():
    index = pd.MultiIndex.from_product([["M1", "M2"], ["A", "B"], SIZES, range(99)])
    frame = index.to_frame(index=False, name=["model", "estimator", "n", "replication"])
    se = 1 / np.sqrt(frame["n"])
    return frame.assign(estimate=1 + se * np.random.default_rng(0).normal(size=len(se)), se=se, truth=1.0)


def test_a_log_axis_of_any_range_has_labels_that_name_their_places():
    rng = np.random.default_rng(0)
    for low, span in zip(rng.uniform(-30, 30, 500), 10 ** rng.uniform(-3, 2, 500)):
        places = RoundPlaces().tick_values(10**low, 10 ** (low + span))
        labels = ShortLabels().format_ticks(places)
        named = [float(re.sub(r"\$10\^\{(.*)\}\$", r"1e\1", label).replace("×1", "")) for label in labels]
        assert 3 <= len(places) <= 7
        np.testing.assert_allclose(named, places, rtol=1e-9)


def test_a_fit_is_drawn_in_its_own_units_on_the_callers_axes():
    fit = fit_of()
    figure = Figure()
    axes = figure.subplots()
    assert fit.figure(ax=axes, title="T", xlabel="X", ylabel="Y") is figure
    assert (axes.get_xscale(), axes.get_yscale()) == ("log", "log")
    assert (axes.get_title(), axes.get_xlabel(), axes.get_ylabel()) == ("T", "X", "Y")
    np.testing.assert_allclose(axes.containers[0].lines[0].get_xydata().astype(float).T, [SIZES, fit.risk])
    assert f"{fit.limit:.3f}" in axes.get_legend().get_title().get_text()


def test_the_claim_passes_through_the_finest_risk_and_their_ratio_is_below():
    fit = replace(fit_of(), constant=9.0, constant_interval=(8.5, 9.4))
    top, bottom = fit.figure().axes
    (claim,) = (line for line in top.lines if line.get_linestyle() == "--")
    (band,) = bottom.patches
    np.testing.assert_allclose(claim.get_ydata(), fit.risk[-1] * np.sqrt(1600 / np.array(SIZES)))
    np.testing.assert_allclose(bottom.containers[0].lines[0].get_ydata().astype(float), fit.risk * np.sqrt(SIZES))
    np.testing.assert_allclose(band.get_patch_transform().transform(band.get_path().vertices)[:, 1].max(), 9.4)
    assert bottom.get_legend().get_texts()[0].get_text() == "constant 9 (8.5 to 9.4)"


def test_an_axis_has_the_name_of_its_index():
    steps = 2.0 ** -np.arange(2, 9)
    assert "dt" in ss.fit_rate({"dt": steps}, steps**2, "dt^2").figure().axes[-1].get_xlabel()


def test_a_grid_is_drawn_against_its_bound(tmp_path):
    N, T = (np.repeat(each.ravel(), 50) for each in np.meshgrid([4, 16, 64, 256], [8, 32, 128, 512]))
    errors = (2 / np.sqrt(N * T) + 5 / T) * np.random.default_rng(0).chisquare(50, len(N)) / 50
    (axes,) = ss.fit_rate({"N": N, "T": T}, errors, "1/sqrt(N*T) + 1/T", out=tmp_path / "run").figure().axes
    bound, risk = np.concatenate([each.lines[0].get_xydata().astype(float) for each in axes.containers]).T
    assert (tmp_path / "run/indices.pdf").exists()
    assert len(risk) == 16
    np.testing.assert_allclose(risk, bound, rtol=0.15)


def test_risks_have_a_panel_per_model_and_a_curve_per_estimator(losses):
    first, second = figures.risks(summarise(losses, ["n"]), ["n"]).axes
    own = losses.query("model == 'M2' and estimator == 'B'")
    rmse = np.sqrt(((own["estimate"] - 1) ** 2).groupby(own["n"]).mean())
    assert [first.get_title(), second.get_title()] == ["M1", "M2"]
    assert second.get_yscale() == "log"
    np.testing.assert_allclose(second.containers[1].lines[0].get_ydata().astype(float), rmse)


def test_one_axes_takes_every_panel_and_a_wrong_number_is_refused(losses):
    frame = summarise(losses, ["n"])
    axes = Figure().subplots()
    figures.risks(frame, ["n"], "bias", ax=axes)
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["M1, A", "M1, B", "M2, A", "M2, B"]
    with pytest.raises(ss.InputError, match="or 2 of them"):
        figures.risks(frame, ["n"], ax=Figure().subplots(3))


@pytest.mark.parametrize("law", [None, expon()])
def test_a_qq_plot_sets_each_value_against_its_quantile_of_the_law(law):
    values = np.random.default_rng(0).exponential(size=999)
    axes = figures.quantiles({("M", "A"): np.append(values, np.nan)}, law).axes[0]
    quantiles, drawn = axes.lines[1].get_data()
    ranks = np.round((law or norm).cdf(quantiles) * len(values) - 0.5).astype(int)
    assert (ranks[0], ranks[-1]) == (0, len(values) - 1)
    np.testing.assert_allclose(drawn, np.sort(values)[ranks])


def legend_of(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def power_table(models, estimators, thetas, sizes):
    index = pd.MultiIndex.from_product([models, estimators, thetas, sizes, range(400)])
    rows = index.to_frame(index=False, name=["model", "estimator", "theta", "n", "replication"])
    z = rows["theta"] * np.sqrt(rows["n"]) + np.random.default_rng(0).normal(size=len(rows))
    return summarise(rows.assign(p_value=norm.sf(z)), ["n"], parameters=["theta"])


def test_power_curves_have_a_line_for_each_size_and_a_panel_for_each_pair():
    thetas = np.array([-0.1, 0, 0.1, 0.3])
    figure = figures.risks(power_table(["M1", "M2"], ["A", "B"], thetas, [25, 100]), ["n"], "rejection", x="theta")
    x, power = figure.axes[3].containers[1].lines[0].get_xydata().astype(float).T
    assert [axes.get_title() for axes in figure.axes] == ["M1, A", "M1, B", "M2, A", "M2, B"]
    assert legend_of(figure) == ["n = 25", "n = 100", "nominal 5%"]
    assert len({axes.get_ylim() for axes in figure.axes}) == 1
    np.testing.assert_array_equal(x, thetas)
    np.testing.assert_allclose(power, norm.cdf(10 * thetas - norm.isf(0.05)), atol=0.07)


def test_power_curves_of_one_size_compare_the_estimators():
    figure = figures.risks(power_table(["M"], ["A", "B"], [0, 0.1], [25]), ["n"])
    assert [axes.get_xlabel() for axes in figure.axes] == ["θ"]
    assert legend_of(figure)[:2] == ["A", "B"]


def test_a_figure_against_the_size_shows_a_few_of_many_values():
    figure = figures.risks(power_table(["M"], ["A", "B"], range(-9, 10), [25, 100]), ["n"])
    assert [axes.get_title() for axes in figure.axes] == ["θ = −9", "θ = −5", "θ = −2", "θ = 2", "θ = 5", "θ = 9"]


def test_each_estimator_has_its_own_claimed_slope(losses):
    table = summarise(losses.query("model == 'M1'"), ["n"])
    table.attrs["loss"] = "squared error"
    sizes = np.array(SIZES)
    claims = {"A": "1/n", "B": "n^-2"}
    fits = [replace(ss.fit_rate(sizes, 1 / sizes, claims[name]), model="M1", estimator=name) for name in claims]
    (axes,) = figures.risks(table, ["n"], "rmse", fits=fits).axes
    stripes = [line.get_ydata() for line in axes.lines if line.get_alpha()]
    finest = table.query("measure == 'rmse' and n == 1600")["value"]
    for stripe, end, exponent in zip(stripes, finest, [0.5, 1], strict=True):
        np.testing.assert_allclose(stripe, end * (sizes / 1600) ** -exponent)


def test_curves_are_drawn_as_their_median_within_an_envelope():
    at = np.linspace(0, 1, 9)
    estimates = np.random.default_rng(0).exponential(size=(101, 9))
    stored = [Curves("M", "A", {"n": n}, at, at, at, estimates / n) for n in (20, 10)]
    (axes,) = figures.curves(stored).axes
    envelope = axes.collections[0].get_paths()[0].vertices[:, 1]
    np.testing.assert_allclose(axes.lines[1].get_ydata(), np.median(estimates, axis=0) / 20)
    assert envelope.max() == pytest.approx(np.quantile(estimates, 0.95, axis=0).max() / 20)


def pixels(figure):
    out = io.BytesIO()
    figure.savefig(out, format="png")
    return np.asarray(Image.open(out))


def test_the_callers_style_changes_nothing_and_is_left_alone():
    usual = pixels(fit_of().figure())
    with matplotlib.style.context(["dark_background", {"font.size": 30, "axes.grid": True, "text.usetex": True}]):
        before = dict(matplotlib.rcParams.copy())
        np.testing.assert_array_equal(pixels(fit_of().figure()), usual)
        assert dict(matplotlib.rcParams.copy()) == before


def test_points_show_on_the_callers_dark_axes():
    with matplotlib.style.context("dark_background"):
        axes = Figure().subplots()
    fit_of().figure(ax=axes)
    assert axes.containers[0].lines[0].get_color() == "white"


@needs_pdftotext
def test_a_saved_figure_keeps_its_label_and_has_no_type_3_font(tmp_path):
    fit_of("Erdős ρ $x^$").figure().savefig(tmp_path / "x.pdf")
    assert b"/Type3" not in (tmp_path / "x.pdf").read_bytes()
    assert "Erdős ρ $x^$" in printed(tmp_path / "x.pdf")


SCRIPT = """
import os, sys
import simstudy as ss
ss.fit_rate([1, 2, 4, 8], [8, 4, 2, 1], "1/n", out="run")
print(os.environ["MPLBACKEND"], "matplotlib.pyplot" in sys.modules, sys.modules["matplotlib"].get_backend())
"""


def draw_in_a_new_process(folder, **variables):
    command = [sys.executable, "-c", SCRIPT]
    done = subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True, text=True)
    assert (folder / "run" / "rate.pdf").exists(), done.stderr
    return done.stdout.split()


def test_figures_are_drawn_under_jupyters_back_end_and_with_no_home(tmp_path):
    (tmp_path / "file").touch()  # nobody can make a folder within a file
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"], str(tmp_path / "file"))
    draw_in_a_new_process(tmp_path, MPLBACKEND="module://matplotlib_inline.backend_inline", **homes)


def test_the_hosts_back_end_is_kept(tmp_path):
    assert draw_in_a_new_process(tmp_path, MPLBACKEND="svg") == ["svg", "False", "svg"]
