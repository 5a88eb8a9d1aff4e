"""How verdicts over parameters behave, on problems whose worst risk is known in closed form.

For bounds that are uniform it gives the verdicts, the measured worst risk over the true supremum, the same for the
largest mean that was seen, and how often 1.96 standard errors reach the supremum. For bounds that are not, each seed
hides the bad spot at another place.

Usage: uniform.py [SEEDS [PROBLEM ...]]
"""

import math
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, stats

import simstudy as ss

SIZES = [100, 1000, 10_000, 100_000]
FAR = [10**power for power in range(2, 9)]
BATCH = 100  # the functions draw sufficient statistics, so a batch is small at any n
THRESHOLD = 2.0  # of soft thresholding, in standard errors
CORRELATION = 0.8  # of the two coefficients' estimates, in the pretest


class Uniform(NamedTuple):
    """A bound that holds uniformly, with the supremum of risk/bound, which is the same at every size."""

    error: Callable[..., Any]
    bound: str
    over: dict[str, Any]
    supremum: float


@ss.batched(size=BATCH)
def proportion(n, p, rng, count):
    return (rng.binomial(n, p, count) / n - p) ** 2


@ss.batched(size=BATCH)
def unrelated(n, theta, rng, count):
    """Every value is as bad as any other, and none shares its draws: the case in which choosing misleads most."""
    own = np.random.default_rng([rng.integers(2**62), abs(hash(float(theta)))])
    return own.standard_normal(count) ** 2 / n


@ss.batched(size=BATCH)
def soft_threshold(n, theta, rng, count):
    mean = rng.normal(theta, n**-0.5, count)
    return (np.sign(mean) * np.maximum(np.abs(mean) - THRESHOLD * n**-0.5, 0) - theta) ** 2


@ss.batched(size=BATCH)
def bump(n, width, rng, count):
    """A local average over [-h, h] of a Gaussian bump in white noise, with h = n^(-1/3)."""
    h = n ** (-1 / 3)
    return (h * bump_bias(width / h) + rng.normal(0, 0.3 * h, count)) ** 2


def bump_bias(width):
    """In units of the bandwidth."""
    return width * (1 - width * np.pi**0.5 * math.erf(1 / width) / 2)


LARGEST_BIAS = -optimize.minimize_scalar(lambda width: -bump_bias(width), bounds=(0.1, 2)).fun
TENTHS = (np.arange(11) / 10).tolist()

UNIFORM = {
    "proportion, 11 values": Uniform(proportion, "1/n", {"p": TENTHS}, 0.25),
    "proportion, searched": Uniform(proportion, "1/n", {"p": ss.Between(0, 1)}, 0.25),
    "proportion, p(1-p)/n": Uniform(proportion, "p*(1-p)/n", {"p": ss.Between(0, 1)}, 1),
    "all alike, 11 values": Uniform(unrelated, "1/n", {"theta": TENTHS}, 1),
    "all alike, searched": Uniform(unrelated, "1/n", {"theta": ss.Between(0, 1)}, 1),
    "soft threshold": Uniform(soft_threshold, "1/n", {"theta": ss.Between(-1, 1)}, 1 + THRESHOLD**2),
    "moving bump": Uniform(bump, "n^(-2/3)", {"width": ss.Between(0.001, 1)}, LARGEST_BIAS**2 + 0.3**2),
}


def hodges(centre):
    @ss.batched(size=BATCH)
    def error(n, theta, rng, count):
        mean = rng.normal(theta, n**-0.5, count)
        return (np.where(np.abs(mean - centre) > n**-0.25, mean, centre) - theta) ** 2

    return error


def pretest(centre):
    @ss.batched(size=BATCH)
    def miss(n, theta, rng, count):
        """Whether the interval misses, less 5%. The estimates are in units of their standard errors."""
        noise, other = rng.standard_normal((2, count))
        control = (theta - centre) * n**0.5 + noise
        short_sd = (1 - CORRELATION**2) ** 0.5
        long = CORRELATION * noise + short_sd * other
        short = (long - CORRELATION * control) / short_sd
        return (np.abs(np.where(np.abs(control) > 1.96, long, short)) > 1.96) - 0.05

    return miss


NOT_UNIFORM = {"Hodges": (hodges, "1/n", FAR, "n^(-1/4)"), "pretest": (pretest, "n^(-1/2)", SIZES, "n^(-1/2)")}


def verified(error, bound, sizes, over, seed):
    """With the default effort. The rows are dropped, as those of 200 searches would fill the memory."""
    return replace(ss.verify(error, bound, sizes, seed=seed, over=over), rows=None)


def report_uniform(name: str, problem: Uniform, seeds: range) -> None:
    fits = [verified(problem.error, problem.bound, SIZES, problem.over, seed) for seed in seeds]
    verdicts = Counter(fit.verdict for fit in fits)
    measured = np.concatenate([fit.ratio for fit in fits]) / problem.supremum
    se = np.concatenate([fit.ratio_se for fit in fits]) / problem.supremum
    largest = [
        max(ratio for n, ratio in zip(fit.profile.cells["n"], fit.profile.ratio) if n == size) / problem.supremum
        for fit in fits
        for size in SIZES
    ]
    print(
        f"{name:24}{verdicts['holds']:6}{verdicts['violated']:10}"
        f"{measured.mean():10.3f} ({stats.sem(measured):.3f}){np.mean(largest):9.2f}"
        f"{np.mean(np.abs(measured - 1) < 1.96 * se):9.0%}",
        flush=True,
    )


def report_not_uniform(name: str, seeds: range) -> None:
    make, bound, sizes, order = NOT_UNIFORM[name]
    fits = []
    for seed in seeds:
        centre = round(np.random.default_rng(seed).uniform(-0.9, 0.9), 2)
        fits.append(verified(make(centre), bound, sizes, {"theta": ss.Between(-1, 1)}, seed))
    verdicts = Counter(fit.verdict for fit in fits)
    named = sum(order in fit.reason.partition("worst at")[2].partition(". ")[0] for fit in fits)
    print(f"{name:24}{verdicts['holds']:6}{verdicts['violated']:10}{named:13}", flush=True)


def main(count: str = "200", *names: str) -> None:
    seeds = range(int(count))
    print(f"{f'Uniform, {count} seeds':24} holds  violated  measured/supremum  largest  covered")
    for name, problem in UNIFORM.items():
        if name in names or not names:
            report_uniform(name, problem, seeds)
    print(f"\n{'Not uniform':24} holds  violated  order named")
    for name in NOT_UNIFORM:
        if name in names or not names:
            report_not_uniform(name, seeds)


if __name__ == "__main__":
    main(*sys.argv[1:])
