"""Fit the verdict's prior, and write simstudy/rates/prior.json: python benchmarks/prior.py [--cache FOLDER].

Each problem's true rate is known, so each model of the approach to it has a likelihood, and the models' weights can be
chosen by maximum likelihood, with the EM algorithm. The smoothing was chosen by cross-validation. Problems that are
held out play no part.
"""

import argparse
import json
from collections.abc import Sequence
from dataclasses import asdict
from fractions import Fraction
from pathlib import Path

import numpy as np
from atlas import timed
from atlas_problems import PROBLEMS, Problem
from scipy.ndimage import gaussian_filter

from simstudy.rates import candidates, posterior
from simstudy.rates.curve import RESIDUALS, Curve, from_replications
from simstudy.rates.evidence import WIDEST_TOLERANCE
from simstudy.rates.posterior import Posterior, Prior

SEEDS = 3
SECONDS = 5
ROUNDS = 30
BLUR = 0.5  # in steps of the grid of corrections: each problem also speaks for its neighbours
IMAGINED = 20  # problems, spread over all models, so that no model is ruled out because the atlas happens to lack it
POOLED = 30  # problems' worth of the weights of all rates, to which those of rates with a log factor are shrunk


def likelihoods(problem: Problem, curve: Curve) -> np.ndarray:
    """Each model's likelihood, by wiggle and correction, as a share of the largest."""
    logs = Posterior(curve.usable()).log_likelihoods(problem.exponent, problem.log)
    return np.exp(logs - logs.max())


def plausible() -> np.ndarray:
    """The imagined problems' corrections. One is likelier, the less of its slope is left at 64 times the first size."""
    speed, _, size = posterior.CORRECTIONS.T
    term = size * np.exp(-np.maximum(speed, 0.1) * np.log(64))
    weights = np.where(size < 0, 0.3, 1) / (1 + (np.maximum(speed, 0.1) * term / (1 + term) / WIDEST_TOLERANCE) ** 2)
    return weights / weights.sum()


def smoothed(counts: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """The weights of the corrections, from the number of problems that each explains."""
    grid = counts.reshape(len(posterior.SPEEDS), len(posterior.SIGNS), len(posterior.SIZES))
    weights = allowed * (gaussian_filter(grid, (BLUR, 0, BLUR), mode="reflect").ravel() + IMAGINED * plausible())
    return weights / weights.sum()


def fit(problems: Sequence[Problem], curves: Sequence[Sequence[Curve]]) -> Prior:
    """The prior under which each problem's curves are most likely. Every problem counts once."""
    pairs = [(problem, curve) for problem, own in zip(problems, curves) for curve in own]
    tables = np.array([likelihoods(problem, curve) for problem, curve in pairs])
    shares = np.array([1 / len(own) for own in curves for _ in own])
    has_log = np.array([problem.log != 0 for problem, _ in pairs])
    has_errors = np.array([curve.source != RESIDUALS for _, curve in pairs])

    is_power = posterior.CORRECTIONS[:, 0] > 0  # a correction in 1/log n goes with a log factor
    plain, with_log = is_power / is_power.sum(), np.full(len(is_power), 1 / len(is_power))
    wiggles = even = np.full(len(posterior.WIGGLES), 1 / len(posterior.WIGGLES))
    for _ in range(ROUNDS):
        of_wiggle = np.where(has_errors[:, None], wiggles, even)
        of_correction = np.where(has_log[:, None], with_log, plain)
        explained = tables * of_wiggle[:, :, None] * of_correction[:, None]
        explained *= (shares / explained.sum(axis=(1, 2)))[:, None, None]

        plain = smoothed(explained[~has_log].sum(axis=(0, 1)), is_power)
        with_log = smoothed(explained[has_log].sum(axis=(0, 1)) + POOLED * plain, np.ones(len(plain)))
        wiggles = explained[has_errors].sum(axis=(0, 2)) + IMAGINED * even
        wiggles /= wiggles.sum()
    return Prior(plain, with_log, wiggles, denominators(problems), log_powers(problems))


def denominators(problems: Sequence[Problem]) -> np.ndarray:
    """The share of exponents with each denominator, and with none. Imagined ones weigh p/q by q^-2.5."""
    simple = np.array([len(candidates.numerators(each)) * each**-2.5 for each in candidates.DENOMINATORS])
    counts = np.append(2 * IMAGINED * simple / simple.sum(), 1)
    for problem in problems:
        fraction = Fraction(problem.exponent).limit_denominator(max(candidates.DENOMINATORS))
        counts[fraction.denominator - 1 if np.isclose(float(fraction), problem.exponent) else -1] += 1
    return counts / counts.sum()


def log_powers(problems: Sequence[Problem]) -> np.ndarray:
    """The share of rates with each power of log n. A power that is also the exponent counts half for each."""
    counts = np.full(len(candidates.LOG_POWERS) + 1, 0.5)
    for problem in problems:
        matches = np.isclose([*candidates.LOG_POWERS, problem.exponent or np.nan], problem.log)
        counts += matches / max(matches.sum(), 1)
    return counts / counts.sum()


def curves_of(problem: Problem, cache: Path | None) -> list[Curve]:
    """A problem's curves on its own ladder, and as many copies of one on the ladder that a budget of time buys.

    Only a long ladder tells a slow correction from a fast one. Its length depends on the machine, and so the last
    digits of the prior do.
    """
    tables = [*(problem.losses(seed, cache=cache) for seed in range(SEEDS)), timed(problem, SEEDS, SECONDS, cache)]
    *own, climbed = (from_replications(sizes.astype(float), loss, problem.quantile) for sizes, loss in tables)
    return own + SEEDS * [climbed]


def write(prior: Prior) -> None:
    rounded = {name: [float(f"{each:.3g}") for each in weights] for name, weights in asdict(prior).items()}
    lines = [f"  {json.dumps(name)}: {json.dumps(weights)}" for name, weights in rounded.items()]
    posterior.PRIOR_FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the simulated losses")
    cache = parser.parse_args().cache
    problems = [problem for problem in PROBLEMS if not problem.held_out]
    write(fit(problems, [curves_of(problem, cache) for problem in problems]))
    print(f"Fitted on {len(problems)} problems: {posterior.PRIOR_FILE}")


if __name__ == "__main__":
    main()
