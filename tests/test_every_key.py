"""No key is accepted and ignored: changing any key of any option changes the result, or is refused."""

from functools import cache

import numpy as np
import pytest

import simstudy as ss
from simstudy.config import groups
from simstudy.config.parts import BASES
from simstudy.plain import plain

TINY = {"sizes": [48, 96], "replications": 4, "jobs": 1, "exact": False, "sampling": "paths"}


def own_model(n, rng, shift=0):
    return shift + rng.uniform()


def own_process(n, rng, shift=0):
    return shift + rng.normal(size=n)


def own_estimator(x, y, at, bandwidth, shift=0):
    return shift + bandwidth * y.mean() + 0 * at


def own_bandwidth(x, y, shift=0):
    return shift + 0.3


def own_loss(estimate, truth, shift=0):
    return shift + np.abs(estimate - truth).mean()


OWN = {
    "model": own_model,
    "process": own_process,
    "estimator": own_estimator,
    "bandwidth": own_bandwidth,
    "loss": own_loss,
}

# The study in which an option is tried, where the default one does not suit it.
HOMES = {
    ("estimator", "kde"): {"model": "density"},
    ("estimator", "panel_mean"): {"model": "panel"},
    ("loss", "given"): {"model": own_model},
    ("loss", "rho"): {"estimator": "flpr"},
}

# A value for each key that is not the default of any option that has it.
CHANGED = {
    "alpha": 0.05,
    "ar": [0.2],
    "at": 0.4,
    "beta": 0.5,
    "block": 12,
    "covariance_size": 0.5,
    "degree": 0,
    "delta": 0.8,
    "densities": ["exp(-abs(x))"],
    "density": "1 + x^2",
    "derivative": 1,
    "df": 9,
    "dimension": 2,
    "errors": "lead",
    "exponent": 0.3,
    "formula": "n^(-1/4)",
    "function": "exp(-x^2)/2",
    "hurst": 0.6,
    "individuals": 3,
    "innovation": "uniform",
    "interval": [0.3, 0.6],
    "joint": 0.5,
    "kernel": "uniform",
    "log": True,
    "ma": [0.7],
    "mixing_size": 0.5,
    "moments": 3,
    "multiples": [1.5],
    "noise_scale": "2",
    "noise_share": 0.2,
    "params": {"shift": 0.1},
    "part": "bias",
    "persistence": 0.2,
    "process_share": 0.2,
    "q": 1,
    "quantile": 0.5,
    "replications": 3,
    "response": "square",
    "rho": 0.2,
    "scale": 1.5,
    "scales": [2],
    "sd": 2,
    "shape": "uniform",
    "shifts": [0.5],
    "size": 0.5,
    "smoothness": 1,
    "strong_mixing": 0.5,
    "support": [-2, 2],
    "theta": 0.9,
}

# What a process of one's own declares has no effect but on the theory, which then can name it.
SYMBOLS = {"mixing_size": "v", "strong_mixing": "strong", "covariance_size": "u", "moments": "moments", "joint": "q_F"}


def study_with(group, option):
    part = "noise" if group == "process" else group
    choice = OWN[group] if option == "custom" else option
    return part, TINY | HOMES.get((group, option), {}) | {part: choice}


def outcome(overrides):
    result = ss.run(None, overrides)
    fit = result.fits[0]
    return repr((result.losses.loss.tolist(), fit.risk, plain(fit.theory)))


@cache
def unchanged(group, option):
    return outcome(study_with(group, option)[1])


KEYS = [
    (group, option, key)
    for group in BASES
    for option in groups.options(group)
    for key in groups.option(group, option)
    if key not in ("defaults", "name", "_target_", *SYMBOLS)
]


@pytest.mark.parametrize(("group", "option", "key"), KEYS)
def test_a_key_changes_the_result_or_is_refused(group, option, key):
    part, overrides = study_with(group, option)
    before = unchanged(group, option)
    try:
        after = outcome(overrides | {f"{part}.{key}": CHANGED[key]})
    except ss.InputError as error:
        assert key in str(error)
    else:
        assert after != before


@pytest.mark.parametrize(
    ("overrides", "key"),
    [
        ({"noise.innovation": "t"}, "noise.df"),
        ({"model": "panel", "common_process": "iid"}, "model.process_share"),
        ({"model": "panel", "common_noise": "iid"}, "model.noise_share"),
        ({"model": "density", "model.function": "1 + x^2"}, "model.support"),
        ({"model": "regression", "model.density": "1 + x^2"}, "model.support"),
    ],
)
def test_a_key_that_serves_another_changes_the_result_beside_it(overrides, key):
    assert outcome(TINY | overrides | {key: CHANGED[key.partition(".")[2]]}) != outcome(TINY | overrides)


@pytest.mark.parametrize(("key", "symbol"), SYMBOLS.items())
def test_what_a_users_process_declares_reaches_the_theory(key, symbol):
    process = {"_target_": own_process, key: CHANGED[key]}
    keys = {"model": "density", "model.function": "exp(-x^2/2)/sqrt(2*pi)", "process": process}
    if key == "moments":  # only those of errors matter
        keys = {"noise": process}
    study = ss.Study.load(None, keys | {"rate": f"n^(-{symbol}/10)"})
    assert [claim.theory_exponent for claim in study.claims().values()] == pytest.approx([CHANGED[key] / 10])


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("bound", "n^(-2*a)"),
        ("title", "Ours"),
        ("mode", "almost surely"),
        ("power", 2),
        ("params.a", 0.25),
        ("assumptions.short memory", "u > 1"),
    ],
)
def test_each_key_of_a_theorem_changes_its_claim(key, value):
    stated = {"theory.bound": "n^-a", "theory.params.a": 0.5}
    assert ss.Study.load(None, stated | {f"theory.{key}": value}).claims() != ss.Study.load(None, stated).claims()
