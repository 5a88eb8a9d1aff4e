"""The verdicts' error rates over synthetic tables: python benchmarks/error_rates.py [TABLES] [SEED].

A table's losses are a known risk times independent noise. The script fails if a family misses a required rate.
"""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from simstudy.formula.calculus import evaluate
from simstudy.formula.tree import parse
from simstudy.ladder import show
from simstudy.rates.assess import assess
from simstudy.rates.effort import UntilSettled
from simstudy.rates.fit import Fit
from simstudy.rates.record import Record, Table
from simstudy.theory.claim import stated

NOISE = {
    "sup-like": lambda rng, size: rng.lognormal(0, 0.25, size),
    "MSE-like": lambda rng, size: rng.normal(size=size) ** 2,
    "exponential": lambda rng, size: rng.exponential(size=size),
    "half-normal": lambda rng, size: np.abs(rng.normal(size=size)),
    "Cauchy, median": lambda rng, size: np.abs(rng.standard_cauchy(size)),
}
OUTCOMES = ("holds", "violated", "attained", "faster")
SETTLED = "until settled"


def doubling(low: int, high: int) -> list[int]:
    return [2**power for power in range(low, high + 1)]


LONG = doubling(10, 20)
JOURNAL = [50, 100, 200, 400, 800, 1600, 3200]


@dataclass(frozen=True)
class Family:
    """Tables whose risk is `truth`, judged against `claim`.

    Attributes:
        replications: A number; a pair, between which it falls geometrically along the ladder; or SETTLED.
        least: The percentage of tables that each outcome must reach.
        most: The percentage that it must not pass.
        slope: The exponent on the ladder, where `interval` should cover it 95 times in 100.
    """

    truth: str
    claim: str
    noise: str
    replications: int | tuple[int, int] | str
    least: Mapping[str, float]
    most: Mapping[str, float]
    sizes: Sequence[int] = tuple(LONG)
    slope: float | None = None

    @cached_property
    def _record(self) -> Record:
        return Record(label=self.truth, theory=stated(self.claim), quantile=0.5 if "median" in self.noise else None)

    def _draw(self, counts: np.ndarray | int, rng: Generator) -> Table:
        n = np.repeat(np.array(self.sizes, float), counts)
        risk = evaluate(parse(self.truth, "truth", ["n"]), {"n": n})
        return {"n": n, "loss": risk * NOISE[self.noise](rng, len(n))}

    def fit(self, rng: Generator) -> Fit:
        if self.replications != SETTLED:
            counts = np.geomspace(*np.broadcast_to(self.replications, 2), len(self.sizes))
            return assess(self._draw(counts.round().astype(int), rng), self._record)
        policy = UntilSettled()
        whole = {**self._draw(policy.cap, rng), "replication": np.tile(np.arange(policy.cap), len(self.sizes))}
        count = policy.first
        while count:
            table = {name: column[whole["replication"] < count] for name, column in whole.items()}
            count = policy.next(table, self._record)
        return assess(table, self._record)

    def counts(self, tables: int, rng: Generator) -> Counter:
        """How many of the tables have each outcome."""
        seen: Counter = Counter()
        for _ in range(tables):
            fit = self.fit(rng)
            seen.update([fit.verdict, fit.sharpness])
            if self.slope is not None:
                seen["covers"] += fit.interval[0] <= self.slope <= fit.interval[1]
        return seen

    @property
    def required(self) -> dict[str, tuple[float, float]]:
        """The range of percentages that each outcome must lie in."""
        ranges = {name: (self.least.get(name, 0), self.most.get(name, 100)) for name in {**self.least, **self.most}}
        if self.slope is not None:
            ranges["covers"] = (92, 98)
        return ranges


def true(truth: str, noise: str, replications, holds: float, slope: float | None = None, **more) -> Family:
    """The claim is the truth itself."""
    return Family(
        truth, truth, noise, replications, {"holds": holds}, {"violated": 1, "faster": 1}, slope=slope, **more
    )


def false(truth: str, claim: str, noise: str, replications, violated: float, **more) -> Family:
    """The claim is too fast, and the ladder can show it."""
    return Family(truth, claim, noise, replications, {"violated": violated}, {"holds": 1}, **more)


def guarded(truth: str, claim: str, noise: str, replications, most: Mapping[str, float], **more) -> Family:
    """The ladder misleads, so all that is asked is that the wrong answer be rare."""
    return Family(truth, claim, noise, replications, {}, most, **more)


GROUPS = {
    "True claims": [
        true("n^-0.4", "sup-like", 200, holds=98, slope=0.4),
        true("(log(n)/n)^0.4", "sup-like", 200, holds=96, slope=0.4),
        true("n^-0.8", "MSE-like", 1000, holds=85, slope=0.8),
        true("n^-0.5", "half-normal", 500, holds=85, slope=0.5, sizes=[100, 1000, 10**4, 10**5]),
        true("n^-1", "MSE-like", (4000, 200), holds=80, slope=1),
        true("n^(-1/3)", "Cauchy, median", 1000, holds=85, slope=1 / 3, sizes=doubling(6, 18)),
        true("n^-1", "MSE-like", 20, holds=0, slope=1, sizes=doubling(5, 10)),
        true("n^-0.5", "sup-like", 1, holds=0, slope=0.5),
        true("n^-0.5", "half-normal", SETTLED, holds=90, sizes=JOURNAL),
    ],
    "True claims, approached from below": [
        guarded("n^-0.4 * (1 - 2*n^-0.2)", "n^-0.4", "sup-like", 200, {"violated": 2}),
        guarded("n^-0.8 * (1 - 2*n^-0.2)", "n^-0.8", "MSE-like", 1000, {"violated": 5}),
        guarded("n^-0.5 * (1 - 1.5*n^-0.1)", "n^-0.5", "sup-like", 200, {"violated": 2}),
        guarded("n^-1 * (1 - n^-0.2)", "n^-1", "exponential", 400, {"violated": 5}, sizes=doubling(6, 14)),
        guarded("n^-0.4 * (1 - 2*n^-0.2)", "n^-0.4", "sup-like", SETTLED, {"violated": 2}),
    ],
    "False claims": [
        false("n^-0.35", "n^-0.4", "sup-like", 200, violated=80),
        false("n^(-2/3)", "n^-0.8", "MSE-like", 1000, violated=95),
        false("n^-0.4 + 0.004", "n^-0.4", "sup-like", 200, violated=95),
        false("n^-0.25", "n^-0.5", "exponential", (2000, 300), violated=95, sizes=[100 * 3**k for k in range(7)]),
        false("n^-0.35", "n^-0.4", "sup-like", SETTLED, violated=95),
        guarded("n^-0.45", "n^-0.5", "half-normal", SETTLED, {"holds": 5}, sizes=JOURNAL),
    ],
    "False claims, approached from above": [
        guarded("n^-0.35 * (1 + 2*n^-0.2)", "n^-0.4", "sup-like", 200, {"holds": 35}),
        guarded("n^-0.35 * (1 + 2*n^-0.2)", "n^-0.4", "sup-like", 2000, {"holds": 5}),
        guarded("n^-0.35 * (1 + 2*n^-0.2)", "n^-0.4", "sup-like", SETTLED, {"holds": 10}),
        guarded("n^-0.7 * (1 + 2*n^-0.2)", "n^-0.8", "MSE-like", 1000, {"holds": 2}),
        guarded("n^-0.4 * (1 + 1.5*n^-0.1)", "n^-0.5", "sup-like", 200, {"holds": 2}),
        guarded("n^-0.9 * (1 + n^-0.2)", "n^-1", "exponential", 400, {"holds": 2}, sizes=doubling(6, 14)),
        guarded("n^-0.6 + 0.0005", "n^-0.4", "sup-like", 200, {"holds": 2}),
        guarded("n^-1 + 3e-5", "n^-0.8", "exponential", 500, {"holds": 2}, sizes=doubling(6, 16)),
    ],
    "Sharpness": [
        Family("n^-0.4", "n^-0.4", "sup-like", 1000, {"attained": 95}, {"faster": 1}),
        Family("n^-0.5", "n^-0.4", "sup-like", 200, {"faster": 80}, {"attained": 1}),
        guarded("n^-0.45", "n^-0.4", "MSE-like", 1000, {"attained": 2}),
        guarded("n^-0.4", "(log(n)/n)^0.4", "sup-like", 1000, {"attained": 5, "faster": 1}),
        guarded("n^-0.4 * (1 + 10*n^-0.2)", "n^-0.4", "sup-like", 200, {"faster": 10}),
        guarded("n^-0.4 + 30*n^-0.8", "n^-0.4", "sup-like", 200, {"faster": 5}),
    ],
}
FAMILIES = [family for group in GROUPS.values() for family in group]


def row(family: Family, shares: Mapping[str, float]) -> str:
    counts = " to ".join(map(str, np.atleast_1d(family.replications)))
    ladder = f"{len(family.sizes)}: {show(family.sizes[0])} to {show(family.sizes[-1])}"
    outcomes = [f"{shares[name]:.1f}" for name in OUTCOMES]
    return f"| {' | '.join([f'`{family.truth}`', f'`{family.claim}`', family.noise, ladder, counts, *outcomes])} |"


def main(tables: int = 500, seed: int = 0) -> int:
    headings = ["Risk", "Claim", "Noise", "Sizes", "Replications", *OUTCOMES]
    print(f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    misses = []
    coverages = []
    for title, families in GROUPS.items():
        print(f"| **{title}** {'| ' * (len(headings) - 1)}|")
        for family in families:
            counts = family.counts(tables, np.random.default_rng([seed, FAMILIES.index(family)]))
            shares = {name: 100 * counts[name] / tables for name in (*OUTCOMES, "covers")}
            print(row(family, shares), flush=True)
            if family.slope is not None:
                coverages.append(shares["covers"])
            for name, (low, high) in family.required.items():
                if not low <= shares[name] <= high:
                    misses.append(f"{family.truth} against {family.claim}: {name} must be {low}% to {high}%.")
    print(f"\nThe slope's interval covers in {min(coverages):.1f}% to {max(coverages):.1f}%.")
    print("\n".join(misses))
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
