"""How often value -+ 1.96 se covers each measure's exact value, over many repetitions of a whole simulation.

Usage: measure_coverage.py [REPETITIONS [REPLICATIONS [SEED]]]
"""

import sys

import numpy as np
import pandas as pd
from scipy import stats

import simstudy as ss
from simstudy.summaries.estimated_curves import Curves
from simstudy.summaries.summaries import summarise

Z = stats.norm.ppf(0.975)
QUANTILES = (0.05, 0.5)
FAILING = 0.1  # the share of replications in which the estimator under study fails
RESAMPLING_COST = 4  # measures that are resampled get so many times fewer repetitions


def normal(rng, count):
    """The mean of 8 normals, biased by 0.1, with its sample standard error. Its rival takes only 4 of them."""
    x = rng.normal(0.6, 1, (count, 8))
    law = stats.norm(0.6, 8**-0.5)
    mean_sd = stats.chi(7).mean() / 7**0.5

    def outside(value):
        statistic = stats.nct(7, (0.6 - value) * 8**0.5)
        return statistic.cdf(-Z) + statistic.sf(Z)

    exact = {
        "mean_se": 8**-0.5,
        "coverage": 1 - outside(0.5),
        "length": 2 * Z * mean_sd * 8**-0.5,
        "rejection": outside(0),
        "relative_mse": (1 / 8 + 0.01) / (1 / 4 + 0.01),
    }
    return 0.5, law, x.mean(axis=1), x.std(axis=1, ddof=1) * 8**-0.5, x[:, :4].mean(axis=1), exact


def gamma(rng, count, size):
    """The mean of `size` exponentials, with the Wald standard error. Its rival takes half of them."""
    halves = rng.gamma(size / 2, 2 / size, (2, count))
    estimate = halves.mean(axis=0)
    law = stats.gamma(size, scale=1 / size)
    reach = Z / size**0.5
    exact = {
        "mean_se": np.sqrt(law.moment(2) / size),
        "coverage": law.cdf(1 / (1 - reach)) - law.cdf(1 / (1 + reach)),
        "length": 2 * reach,
        "relative_mse": 0.5,
    }
    return 1.0, law, estimate, estimate / size**0.5, halves[0], exact


PROBLEMS = {
    "normal": normal,
    "kurtosis 3.5": lambda rng, count: gamma(rng, count, 12),
    "kurtosis 4.5": lambda rng, count: gamma(rng, count, 4),
}


def of_estimates(problem, rng, repetitions, replications):
    count = repetitions * replications
    truth, law, estimate, se, rival, exact = problem(rng, count)
    mse = law.var() + (law.mean() - truth) ** 2
    exact |= {"bias": law.mean() - truth, "sd": law.std(), "mse": mse, "rmse": mse**0.5, "failed": FAILING}
    exact |= {"mae": law.expect(lambda x: abs(x - truth))}
    exact |= {f"estimate_q{level}": law.ppf(level) for level in QUANTILES}
    fails = rng.random(count) < FAILING
    rows = pd.DataFrame(
        {
            "repetition": np.tile(np.repeat(np.arange(repetitions), replications), 2),
            "method": np.repeat(["ours", "rival"], count),
            "estimate": np.r_[np.where(fails, np.nan, estimate), rival],
            "se": np.r_[np.where(fails, np.nan, se), se],
        }
    )
    table = ss.table(rows, truth, by=["repetition", "method"], relative_to="rival", quantiles=QUANTILES)
    ours = table[(table["method"] == "ours") & table["measure"].isin(exact)]
    covers = (ours["value"] - ours["measure"].map(exact)).abs() <= Z * ours["se"]
    return covers.groupby(ours["measure"], sort=False).mean().to_dict()


def of_curves(noise, rng, repetitions, replications):
    """A curve's error is 0.3 sin(2 pi x) + a + b x, for independent a and b of variance 1."""
    at = (np.arange(20) + 0.5) / 20
    weights = np.full(20, 1 / 20)
    bias = 0.3 * np.sin(2 * np.pi * at)
    exact = {"integrated_squared_bias": bias**2 @ weights, "integrated_variance": (1 + at**2) @ weights}
    covered = dict.fromkeys(exact, 0)
    for _ in range(repetitions):
        a, b = noise.rvs((2, replications, 1), random_state=rng) - noise.mean()
        curves = Curves("", "", {}, at, weights, np.zeros(20), bias + (a + b * at) / noise.std())
        for name, value in exact.items():
            found = getattr(curves, name)
            covered[name] += abs(found.value - value) <= Z * found.se
    return {name: count / repetitions for name, count in covered.items()}


def of_own_measures(noise, rng, repetitions, replications):
    """A trimmed mean, and the Kolmogorov distance of a law that is shifted by 0.3 standard deviations."""
    grid = np.linspace(-4, 4, 8001)
    low, high = noise.ppf([0.1, 0.9])
    trimmed = (noise.expect(lb=low, ub=high, conditional=True) - noise.mean()) / noise.std() + 0.3
    distance = np.abs(noise.cdf((grid - 0.3) * noise.std() + noise.mean()) - stats.norm.cdf(grid)).max()

    def trimmed_mean(rows):
        return np.sort(rows["estimate"].to_numpy())[replications // 10 : -(replications // 10)].mean()

    own = {"trimmed mean": trimmed_mean, "distance": ss.Kolmogorov()}

    estimates = (noise.rvs(repetitions * replications, random_state=rng) - noise.mean()) / noise.std() + 0.3
    rows = pd.DataFrame({"repetition": np.repeat(np.arange(repetitions), replications), "estimate": estimates})
    table = summarise(rows.assign(truth=0.0, se=1.0), [], groups=["repetition"], own=own)
    table = table[table["measure"].isin(list(own))]
    exact = table["measure"].map({"trimmed mean": trimmed, "distance": distance})
    return ((table["value"] - exact).abs() <= Z * table["se"]).groupby(table["measure"], sort=False).mean().to_dict()


def main(repetitions=1000, replications=1000, seed=0):
    rng = np.random.default_rng(seed)
    noises = {"normal": stats.norm(), "kurtosis 3.5": stats.gamma(12), "kurtosis 4.5": stats.gamma(4)}
    shares = {
        name: of_estimates(problem, rng, repetitions, replications)
        | of_curves(noises[name], rng, repetitions, replications)
        | of_own_measures(noises[name], np.random.default_rng([seed, 1]), repetitions // RESAMPLING_COST, replications)
        for name, problem in PROBLEMS.items()
    }
    print(f"Coverage in %, over {repetitions:,} repetitions of {replications:,} replications\n")
    print((100 * pd.DataFrame(shares)).to_string(float_format="%.1f", na_rep=""))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
