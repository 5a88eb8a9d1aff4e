"""How often the verdict on a grid is wrong, on problems whose rates are known.

Usage: python benchmarks/grid_error_rates.py [--seeds 300] [--replications 400]

Each loss is drawn from its exact law, so that a seed costs milliseconds. Each false bound is 0.1 too fast in one
index: in its only term, in one of its terms, or in all of them.
"""

import argparse
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from simstudy.ladder import Ladder
from simstudy.rates.assess import assess
from simstudy.rates.effort import UntilSettled
from simstudy.rates.record import Record
from simstudy.theory.claim import stated


@dataclass(frozen=True)
class Problem:
    name: str
    losses: Callable[..., np.ndarray]  # of columns of indices, and a generator
    sizes: dict[str, list[float]]
    true: list[str]
    false: list[str]


def sparse_regression(n, s, rng):
    """The squared error of least squares on s Gaussian regressors: a ratio of chi-squares, of mean s/(n - s - 1)."""
    return rng.chisquare(s) / rng.chisquare(n - s + 1)


def clustered_mean(G, m, rng):
    """The absolute error of the mean of G clusters of m, with a cluster effect of standard deviation 0.15."""
    return np.abs(0.15 * rng.standard_normal(len(G)) / np.sqrt(G) + rng.standard_normal(len(G)) / np.sqrt(G * m))


def euler_monte_carlo(M, dt, rng):
    """The absolute error of the mean of M Euler paths of dX = -X dt + dW/2, from X_0 = 3 to time 1."""
    steps = 1 / dt
    bias = 3 * ((1 - dt) ** steps - np.exp(-1))
    variance = (1 - (1 - dt) ** (2 * steps)) / (2 - dt) / 4
    return np.abs(bias + np.sqrt(variance / M) * rng.standard_normal(len(M)))


PROBLEMS = [
    Problem(
        "Least squares",
        sparse_regression,
        {"n": [400, 1600, 6400, 25600], "s": [2, 4, 8, 16, 32]},
        true=["s/n", "s/sqrt(n)"],
        false=["s/n^1.1", "s^0.9/n"],
    ),
    Problem(
        "Clustered mean",
        clustered_mean,
        {"G": [4, 16, 64, 256, 1024], "m": [1, 4, 16, 64, 256, 1024, 4096]},
        true=["1/sqrt(G) + 1/sqrt(G*m)", "1/sqrt(G)"],
        false=["G^-0.6 + 1/sqrt(G*m)", "G^-0.6 * (1 + 1/sqrt(m))", "m^-0.1/sqrt(G) + 1/sqrt(G*m)"],
    ),
    Problem(
        "Euler with Monte Carlo",
        euler_monte_carlo,
        {"M": [16, 256, 4096, 65536, 2**20], "dt": [2.0**-k for k in (2, 4, 6, 8, 10)]},
        true=["dt + 1/sqrt(M)", "sqrt(dt) + 1/sqrt(M)"],
        false=["dt^1.1 + 1/sqrt(M)", "dt + M^-0.6", "dt^0.1 * (dt + 1/sqrt(M))", "M^-0.1 * (dt + 1/sqrt(M))"],
    ),
]


def verdicts(problem: Problem, seeds: int, replications: int) -> dict[str, Counter]:
    """The verdicts on each bound. With 0 `replications`, they are doubled as `verify` doubles them."""
    ladder = Ladder.of(problem.sizes)
    policy = UntilSettled()
    most = replications or policy.cap
    points = {name: np.tile([point[name] for point in ladder.points], most) for name in ladder.names}
    numbers = np.repeat(np.arange(most), len(ladder.points))
    bounds = problem.true + problem.false
    records = {bound: Record(label=bound, axes=ladder.axes, theory=stated(bound, ladder)) for bound in bounds}

    counts = {bound: Counter() for bound in bounds}
    for seed in range(seeds):
        rows = points | {"replication": numbers, "loss": problem.losses(**points, rng=np.random.default_rng(seed))}
        for bound, record in records.items():
            wanted = replications or policy.first
            while wanted:
                table = {name: column[: wanted * len(ladder.points)] for name, column in rows.items()}
                wanted = None if replications else policy.next(table, record)
            counts[bound][assess(table, record).verdict] += 1
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=300)
    parser.add_argument("--replications", type=int, default=400, help="at each point; 0 for as many as verify takes")
    arguments = parser.parse_args()

    print("| Problem | Bound | It is | Holds | Inconclusive | Violated |\n|---|---|---|---|---|---|")
    for problem in PROBLEMS:
        for bound, count in verdicts(problem, arguments.seeds, arguments.replications).items():
            truth = "true" if bound in problem.true else "false"
            shares = [f"{count[verdict] / arguments.seeds:.1%}" for verdict in ("holds", "inconclusive", "violated")]
            print(f"| {problem.name} | `{bound}` | {truth} | {' | '.join(shares)} |", flush=True)


if __name__ == "__main__":
    main()
