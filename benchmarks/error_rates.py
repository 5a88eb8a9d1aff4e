"""The verdicts' error rates over synthetic tables: python benchmarks/error_rates.py [TABLES] [SEED]."""

import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

import simstudy as ss

NOISE = {  # each has mean 1, or median 1 where a quantile is judged
    "sup-like": lambda rng, size: rng.lognormal(-(0.25**2) / 2, 0.25, size),
    "MSE-like": lambda rng, size: rng.normal(size=size) ** 2,
    "exponential": lambda rng, size: rng.exponential(size=size),
    "half-normal": lambda rng, size: np.abs(rng.normal(size=size)),
    "Cauchy, median": lambda rng, size: np.abs(rng.standard_cauchy(size)),
}
COVERS = (92, 98)


def doubling(low: int, high: int) -> np.ndarray:
    return 2 ** np.arange(low, high + 1)


@dataclass
class Family:
    truth: str
    risk: Callable
    claim: str
    noise: str
    replications: int | tuple[int, int]  # a pair falls geometrically from the smallest n to the largest
    must: dict[str, tuple[float, float]]  # percentages
    exponent: float | None = None
    sizes: np.ndarray = field(default_factory=lambda: doubling(10, 20))
    looks: int = 1  # double the replications until a verdict appears, at most this often

    def fit(self, rng: np.random.Generator) -> ss.Fit:
        counts = np.geomspace(*np.broadcast_to(self.replications, 2), len(self.sizes)).round().astype(int)
        n, noise = np.empty(0), np.empty(0)
        for look in range(self.looks):
            more = np.repeat(self.sizes, counts * 2 ** max(look - 1, 0))
            n, noise = np.append(n, more), np.append(noise, NOISE[self.noise](rng, len(more)))
            fit = ss.fit_rate(n, self.risk(n) * noise, self.claim, quantile=0.5 if "median" in self.noise else None)
            if fit.verdict != "inconclusive":
                break
        return fit

    def rates(self, tables: int, rng: np.random.Generator) -> dict[str, float]:
        seen: Counter = Counter()
        for _ in range(tables):
            fit = self.fit(rng)
            seen[fit.verdict] += 1
            seen["covers"] += self.exponent is not None and fit.interval[0] <= self.exponent <= fit.interval[1]
        return {key: 100 * seen[key] / tables for key in ("holds", "violated", "covers")}


TRUE = {"holds": (98, 100), "covers": COVERS}
NOISY_TRUE = {"holds": (95, 100), "covers": COVERS}
FALSE = {"violated": (95, 100), "holds": (0, 1)}
FAMILIES = [
    Family("n^-0.4", lambda n: n**-0.4, "n^-0.4", "sup-like", 200, TRUE, 0.4),
    Family("(log n/n)^0.4", lambda n: (np.log(n) / n) ** 0.4, "(log(n)/n)^0.4", "sup-like", 200, TRUE, 0.4),
    Family("n^-0.8", lambda n: n**-0.8, "n^-0.8", "MSE-like", 1000, NOISY_TRUE, 0.8),
    Family(
        "n^-0.4 (1 - 2 n^-0.2)", lambda n: n**-0.4 * (1 - 2 * n**-0.2), "n^-0.4", "sup-like", 200, {"violated": (0, 2)}
    ),
    Family(
        "n^-0.8 (1 - 2 n^-0.2)", lambda n: n**-0.8 * (1 - 2 * n**-0.2), "n^-0.8", "MSE-like", 1000, {"violated": (0, 5)}
    ),
    Family("n^-0.35", lambda n: n**-0.35, "n^-0.4", "sup-like", 200, FALSE),
    Family("n^(-2/3)", lambda n: n ** (-2 / 3), "n^-0.8", "MSE-like", 1000, FALSE),
    Family("n^-0.4 + 0.004", lambda n: n**-0.4 + 0.004, "n^-0.4", "sup-like", 200, {"violated": (95, 100)}),
    Family("n^-0.6 + 0.0005", lambda n: n**-0.6 + 0.0005, "n^-0.4", "sup-like", 200, {"holds": (0, 2)}),
    # Other ladders, counts and noise laws.
    Family("n^-0.5", lambda n: n**-0.5, "n^-0.5", "half-normal", 500, NOISY_TRUE, 0.5, 10 ** np.arange(2, 6)),
    Family("n^-1", lambda n: 1 / n, "n^-1", "MSE-like", (4000, 200), NOISY_TRUE, 1.0),
    Family("n^(-1/3)", lambda n: n ** (-1 / 3), "n^(-1/3)", "Cauchy, median", 1000, NOISY_TRUE, 1 / 3, doubling(6, 18)),
    Family(
        "n^-1", lambda n: 1 / n, "n^-1", "MSE-like", 20, {"violated": (0, 1), "covers": COVERS}, 1.0, doubling(5, 10)
    ),
    Family("n^-0.5", lambda n: n**-0.5, "n^-0.5", "sup-like", 1, {"violated": (0, 1), "covers": COVERS}, 0.5),
    Family(
        "n^-0.5 (1 - 1.5 n^-0.1)",
        lambda n: n**-0.5 * (1 - 1.5 * n**-0.1),
        "n^-0.5",
        "sup-like",
        200,
        {"violated": (0, 2)},
    ),
    Family(
        "n^-1 (1 - n^-0.2)",
        lambda n: (1 - n**-0.2) / n,
        "n^-1",
        "exponential",
        400,
        {"violated": (0, 5)},
        None,
        doubling(6, 14),
    ),
    Family("n^-0.25", lambda n: n**-0.25, "n^-0.5", "exponential", (2000, 300), FALSE, None, 100 * 3 ** np.arange(7)),
    Family(
        "n^-1 + 3e-5", lambda n: 1 / n + 3e-5, "n^-0.8", "exponential", 500, {"holds": (0, 2)}, None, doubling(6, 16)
    ),
    Family("n^-0.35", lambda n: n**-0.35, "n^-0.4", "sup-like", 25, FALSE, looks=6),
    Family(
        "n^-0.4 (1 - 2 n^-0.2)",
        lambda n: n**-0.4 * (1 - 2 * n**-0.2),
        "n^-0.4",
        "sup-like",
        25,
        {"violated": (0, 2)},
        looks=6,
    ),
]


def main(tables: int = 1000, seed: int = 0) -> int:
    print("| Truth | Claim | Noise | Sizes | Replications | holds | violated | covers | Required |")
    print("|---|---|---|---|---|---|---|---|---|")
    missed = False
    for index, family in enumerate(FAMILIES):
        rates = family.rates(tables, np.random.default_rng([seed, index]))
        met = all(low <= rates[key] <= high for key, (low, high) in family.must.items())
        missed |= not met
        counts = " to ".join(map(str, np.atleast_1d(family.replications))) + ", doubled until decided" * (
            family.looks > 1
        )
        cells = [
            family.truth,
            family.claim,
            family.noise,
            f"{len(family.sizes)}: {family.sizes[0]} to {family.sizes[-1]}",
            counts,
        ]
        cells += [
            f"{rates['holds']:.1f}%",
            f"{rates['violated']:.1f}%",
            f"{rates['covers']:.1f}%" if family.exponent else "",
        ]
        cells.append(
            ", ".join(f"{key} {low}-{high}%" for key, (low, high) in family.must.items()) + " MISSED" * (not met)
        )
        print("| " + " | ".join(cells) + " |", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
