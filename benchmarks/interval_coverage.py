"""How often the slope's interval covers an exponent that is known: python benchmarks/interval_coverage.py [SEEDS].

The study is the squared error of the mean of an AR(1) path. Its risk has a closed form, whose slope on the ladder is
within 0.001 of 1.
"""

import sys
from typing import Any

from numpy.random import Generator

import simstudy as ss

SIZES = [512, 1024, 2048, 4096, 8192]
DESIGNS: dict[str, dict[str, Any]] = {
    "independent samples": {"replications": 200},
    "nested paths": {"replications": 200, "nested": True},
    "precision=0.05": {"precision": 0.05},
}
PROCESS = ss.AR1(0.5)


def error(n: int, rng: Generator) -> float:
    return PROCESS.sample(n, rng).mean() ** 2


def covers(seed: int, settings: dict[str, Any]) -> bool:
    low, high = ss.verify(error, "1/n", SIZES, seed=seed, backend="threads", jobs=1, **settings).interval
    return low <= 1 <= high


def main(seeds: int = 300) -> None:
    for name, settings in DESIGNS.items():
        covered = sum(covers(seed, settings) for seed in range(seeds))
        print(f"{name}: {covered} of {seeds} ({covered / seeds:.1%})")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
