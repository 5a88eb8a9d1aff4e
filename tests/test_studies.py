"""Whole studies: every model with every part that suits it."""

from pathlib import Path

import dense
import numpy as np
import pytest
from scipy import integrate, stats

import simstudy as ss
from simstudy import exact
from simstudy.config import groups

pytestmark = pytest.mark.usefixtures("no_figures")

PROCESSES = [name for name in groups.options("process") if name != "custom"]
SUITED = {
    "fixed_design": ["lpr", "glpr", "flpr", "nadaraya_watson"],
    "density": ["kde"],
    "regression": ["nadaraya_watson", "lpr"],
    "volatility": ["nadaraya_watson", "lpr"],
    "panel": ["panel_mean"],
}
SMALL = {"sizes": [256, 1024], "replications": 4, "exact": False}


def study(overrides, name=None):
    return ss.Study.load(name, overrides)


def test_the_main_study_holds_and_a_mistuned_one_is_violated(cli):
    main = cli("run", "lpr_ar1", "sizes.max=2**20", "--json")
    assert (main.code, main.result["verdict"]) == (0, "holds")
    assert main.result["exponent"] == pytest.approx(0.4, abs=0.04)
    mistuned = cli("run", "lpr_ar1", "bandwidth.exponent=1/2", "theory.bound=(log(n)/n)^(2/5)", "sizes.max=2**17")
    assert mistuned.code == 1
    assert "violated" in mistuned.out


@pytest.mark.parametrize("model", SUITED)
@pytest.mark.parametrize("process", PROCESSES)
def test_every_model_runs_with_every_process_and_suitable_estimator(model, process):
    roles = [role for role in groups.PROCESSES if hasattr(study({"model": model}).model, role)]
    for estimator in SUITED[model]:
        for role in roles:
            overrides = {"model": model, role: process, "estimator": estimator, "bandwidth": "power"}
            if estimator == "glpr" and process in ("sticky", "frozen"):
                overrides["estimator.rho"] = 0.3
            losses = ss.run(None, overrides | SMALL).losses
            assert losses["error"].isna().all()
            assert losses["loss"].notna().all() or (role, process) == ("process", "frozen")


@pytest.mark.parametrize("model", SUITED)
def test_unsuitable_estimators_are_refused_with_the_reason(cli, model):
    for estimator in set(groups.options("estimator")) - {"custom", *SUITED[model]}:
        call = cli("run", f"model={model}", f"estimator={estimator}")
        assert call.code == 2
        assert f"does not suit model={model}" in call.err


@pytest.mark.parametrize("estimator", ["lpr", "glpr", "flpr"])
def test_a_stored_loss_is_the_dense_estimate_on_the_keyed_stream(estimator):
    n, h = 200, 0.5 * (np.log(200) / 200) ** 0.2
    overrides = {"estimator": estimator, "sizes": [n], "replications": 3, "seed": 5, "sampling": "paths"}
    x, at = np.linspace(0, 1, n), np.linspace(0, 1, 2001)
    y = np.sin(2 * np.pi * x) + ss.AR1(0.6).sample(n, ss.stream(5, n, 2))
    rho = {"lpr": 0, "glpr": 0.6, "flpr": dense.residual_rho(x, y, h, 1, "epanechnikov")}[estimator]
    supremum = np.abs(dense.smoother(x, at, h, rho=rho)[0] @ y - np.sin(2 * np.pi * at)).max()
    assert ss.run("lpr_ar1", overrides).losses["loss"][2] == pytest.approx(supremum, rel=0.01)


@pytest.mark.parametrize("kernel", ["epanechnikov", "uniform", "triangular", "gaussian", "epanechnikov6"])
def test_the_grid_finds_the_supremum_within_one_percent(kernel):
    n, at = 2**14, np.linspace(-2, 2, 100_001)
    losses = ss.run(
        "kde_ar1", {"estimator.kernel": kernel, "bandwidth.scale": 0.5, "sizes": [n], "replications": 20}
    ).losses
    fine = [
        np.abs(
            ss.kernel_density(ss.AR1(0.6).sample(n, ss.stream(0, n, r)), at, losses["bandwidth"][0], kernel)
            - stats.norm.pdf(at)
        ).max()
        for r in range(20)
    ]
    assert losses["loss"].mean() == pytest.approx(np.mean(fine), rel=0.01)


@pytest.mark.parametrize(
    "overrides",
    [
        {"model": "density", "process.innovation": "exponential"},
        {"model": "density", "process": "arch_inf"},
        {"model": "density", "model.function": "3 - abs(x)", "process": "sticky", "process.size": 4, "process.q": 1},
        {"model": "density", "model.dimension": 2, "loss.at": [0.3, -0.5]},
        {"model": "regression", "model.errors": "lead", "model.noise_scale": "1 + x^2", "loss.at": 0.2},
        {"model": "regression", "model.errors": "held", "process": "sticky", "process.size": 4, "estimator": "lpr"},
        {
            "model": "regression",
            "model.dimension": 2,
            "model.function": "x1*exp(x2)",
            "model.density": "4 - x",
            "loss.at": 0.5,
        },
        {"model": "volatility", "noise.sd": 2},
        {
            "model": "panel",
            "common_process": "ar1",
            "common_process.sd": 2,
            "model.shifts": [0, 1],
            "model.multiples": [1, 2, 0.5],
        },
        {
            "model": "panel",
            "common_process": "iid",
            "common_process.innovation": "uniform",
            "model.densities": ["1", "4 + x"],
            "loss.at": 1,
        },
    ],
    ids=str,
)
def test_estimates_centre_on_the_bias_that_the_model_derives(overrides):
    """This checks each model's draws, truth and marginal law against each other."""
    built = study(overrides | {"bandwidth": "power", "bandwidth.scale": 6, "sizes": [4000], "replications": 300})
    losses = built.run().losses
    at = built.pairs[0].loss.grid(built.model, 1.0, 1).points
    (centre,) = exact.centre(built.model, built.estimator, at, losses["bandwidth"][0], 4000)
    margin = 4.5 * losses["estimate"].sem()
    assert abs(losses["estimate"].mean() - centre) < margin
    assert abs(losses["truth"][0] - centre) > margin


def test_the_bias_at_a_kink_is_the_integral():
    fit = ss.run(
        None, {"model": "density", "model.function": "2 - sqrt(abs(x))", "sizes": [1000], "replications": 2}
    ).fits[0]
    h, total = fit.bandwidth.values[0], 2 * (6 - 2 * 3**0.5)
    bias = 2 * integrate.quad(lambda u: 0.75 * (1 - u * u) * np.sqrt(h * u), 0, 1)[0] / total
    assert h == pytest.approx(1000**-0.5)
    assert fit.terms["bias"].risk == pytest.approx([bias**2], rel=1e-6)


def test_a_design_density_places_the_points_at_its_quantiles():
    x = study({"model.density": "1/2 + x"}).model.design(1000)
    np.testing.assert_allclose(x / 2 + x**2 / 2, np.linspace(0, 1, 1000), atol=1e-13)


def test_panels_have_the_stated_dependence_and_growth():
    overrides = {"model": "panel", "model.function": "0", "model.individuals": "2*T^0.5", "model.noise_share": 0.3}
    model = study(overrides | {"common_process": "iid", "common_noise": "ar1", "noise": "iid"}).model
    z, y = model.draw(10_000, np.random.default_rng(0)).data
    assert z.shape == (200, 10_000)
    assert [np.mean(z[0] * z[1]), np.mean(y[::2] * y[1::2]), np.mean(y[:, 1:] * y[:, :-1])] == pytest.approx(
        [0.5, 0.3, 0.18], abs=0.04
    )


def test_nested_samples_are_prefixes_of_one_path():
    seen = []

    def spy(x, at, bandwidth):
        seen.append(x)
        return np.zeros(len(at))

    ss.run("kde_ar1", {"estimator": spy, "process": "fgn", "nested": True, "sizes": [50, 100], "replications": 1})
    assert np.array_equal(seen[0], seen[1][:50])


def test_estimators_see_the_same_data_and_a_reference_measures_their_distance():
    shared = {"sampling": "paths", "loss": "mse", "loss.at": 0.0, "model.function": "0", **SMALL}
    lpr, glpr = (ss.run("lpr_ar1", shared | {"estimator": name}).losses["loss"] ** 0.5 for name in ("lpr", "glpr"))
    distance = ss.run("lpr_ar1", shared | {"reference": "glpr"}).losses["loss"] ** 0.5
    assert np.all(np.isclose(distance, abs(lpr - glpr)) | np.isclose(distance, lpr + glpr))


@pytest.mark.parametrize("dimension", [1, 2])
def test_the_rule_of_thumb_is_the_normal_reference_and_follows_the_scale(dimension):
    overrides = {
        "model": "density",
        "model.dimension": dimension,
        "estimator.kernel": "gaussian",
        "bandwidth": "rule_of_thumb",
    }
    widths = ss.run(None, overrides | {"process.sd": 50, "sizes": [20_000], "replications": 5}).losses["bandwidth"]
    assert widths.mean() == pytest.approx(50 * (4 / (dimension + 2) / 20_000) ** (1 / (dimension + 4)), rel=0.02)


def test_cross_validation_is_not_fooled_by_dependent_errors():
    overrides = {"bandwidth": "cv", "loss": "mise", "noise.rho": 0.7, "sizes": [8192], "replications": 30}
    blocked, naive = (
        ss.run("lpr_ar1", overrides | {"bandwidth.block": block}).losses["bandwidth"].median() for block in (None, 0)
    )
    best = (15 * 1.7 / 0.3 / (8 * np.pi**4 * 8192)) ** 0.2  # minimises the asymptotic MISE
    assert blocked == pytest.approx(best, rel=0.3)
    assert naive < best / 4


@pytest.mark.parametrize("model", ["density", "regression", "panel"])
def test_cross_validation_comes_near_the_oracle(model):
    overrides = {"model": model, "loss": "mise", "loss.interval": [-2, 2], "sizes": [4096], "replications": 40}
    chosen, oracle = (ss.run(None, overrides | {"bandwidth": rule}).fits[0] for rule in ("cv", "oracle"))
    assert chosen.risk[0] < 2 * oracle.risk[0]


def test_the_oracle_finds_the_best_bandwidth_and_its_exponent():
    overrides = {
        "bandwidth": "oracle",
        "loss": "mise",
        "loss.interval": [0.25, 0.75],
        "noise": "iid",
        "sizes.max": 2**16,
    }
    fit = ss.run("lpr_ar1", overrides).fits[0]
    assert fit.bandwidth.values[-1] == pytest.approx((15 / (8 * np.pi**4 * 2**16)) ** 0.2, rel=0.07)
    assert fit.bandwidth_exponent == pytest.approx(0.2, abs=0.025)


def test_an_uncertain_truth_withholds_the_verdict():
    overrides = {
        "process": "arch_inf",
        "process.innovation": "uniform",
        "loss.interval": [-0.5, 0.5],
        "sizes.max": 2**18,
        "replications": 60,
    }
    fit = ss.run("kde_ar1", overrides).fits[0]
    assert fit.verdict == "inconclusive"
    assert "known only to" in fit.reason


@pytest.mark.parametrize(
    "function", ["x/2", "max(-1, min(x, 1/2, 2)) - sign(x)*sqrt(abs(x))/3", "tanh(x)^3 + atan(x)*cos(x) - exp(-x^2)"]
)
def test_an_autoregression_follows_its_recursion(function):
    model = ss.Autoregression(function=function, noise_scale="sqrt(1/2 + x^2/4)")
    x, y = model.draw(500, np.random.default_rng(0)).data
    errors = (y - model.truth(x)) / np.sqrt(1 / 2 + x**2 / 4)
    drawn = ss.IID().sample(5000, np.random.default_rng(0))
    first = np.abs(drawn - errors[0]).argmin()
    np.testing.assert_allclose(errors, drawn[first : first + 500], atol=1e-12)
    np.testing.assert_array_equal(x[1:], y[:-1])


def test_an_autoregression_starts_in_its_stationary_law():
    rng = np.random.default_rng(0)
    starts = [ss.Autoregression(function="0.99*x").draw(4, rng).data.x[0] for _ in range(400)]
    assert stats.kstest(starts, "norm", args=(0, (1 - 0.99**2) ** -0.5)).pvalue > 0.001


def test_the_square_of_an_autoregression_has_the_stated_conditional_mean():
    model = ss.Autoregression(function="x/2", noise_scale="1 + cos(x)/2", noise=ss.IID(sd=0.7), response="square")
    x, y = model.draw(200_000, np.random.default_rng(0)).data
    assert np.mean((y - model.truth(x)) * (abs(x) < 0.5)) == pytest.approx(0, abs=0.01)
    assert np.mean(y - model.truth(x)) == pytest.approx(0, abs=0.015)


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"function": "x"}, "not stationary"),
        ({"noise": ss.AR1(0.5)}, "uncorrelated"),
        ({"noise": ss.GARCH(), "response": "square"}, "constant variance"),
    ],
)
def test_an_autoregression_whose_truth_would_be_wrong_is_refused(keys, named):
    with pytest.raises(ss.InputError, match=named):
        ss.Autoregression(**keys)


def test_a_study_that_memory_cannot_hold_is_refused_by_what_it_measures(cli, monkeypatch):
    monkeypatch.setattr("simstudy.parallel.machine.available_memory", lambda: 10**8)
    assert cli("run", "kde_ar1", "sizes=[1e6]", "replications=2", "expect=null").code == 0
    refused = cli("run", "lpr_ar1", "estimator=flpr", "sizes=[5e6]", "replications=2", "--out", "big")
    assert refused.code == 2
    assert "GB of memory" in refused.err
    assert not Path("big").exists()


def test_plan_foretells_the_cost_the_memory_and_the_power(cli):
    Path("mine.py").write_text(
        "import time\nimport numpy as np\n\ndef error(n, rng):\n    time.sleep(n * 1e-5)\n"
        "    return rng.exponential() / np.ones(1000 * n).sum()\n"
    )
    words = ["plan", "model._target_=mine.error", "theory.bound=1/n", "sizes=[100,400,1600,6400]", "--json"]
    few = cli(*words, "replications=50").json
    assert few["core_seconds"] > 50 * 8500e-5
    assert few["memory"] > 250 * 2**20 + 8 * 1000 * 6400
    assert few["detectable"]["custom"] > cli(*words, "replications=5000").json["detectable"]["custom"]
    assert not Path("results").exists()
