"""The verdicts' error rates on problems whose rates are theorems: python benchmarks/atlas.py [options].

Each problem's losses are drawn once per seed, and judged against its true rate, against wrong ones, and with no claim.
By default the problems are those that the prior was not fitted on, at their own ladders and replications.
"""

import argparse
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from atlas_problems import PROBLEMS, TRUE, Problem
from atlas_problems.problem import Table, remembered

import simstudy as ss

SURE = 0.9
PROBABILITIES = (0, 0.1, 0.3, 0.5, 0.7, SURE, 1)  # the edges of the calibration table's rows


@dataclass(frozen=True)
class Trial:
    """One seed of one problem, with the fit for each kind of claim, and that for no claim."""

    problem: Problem
    fits: dict[str, ss.Fit]
    unclaimed: ss.Fit

    @classmethod
    def of(cls, problem: Problem, table: Table) -> "Trial":
        def fit(claim: str | None) -> ss.Fit:
            return ss.fit_rate(*table, claim, quantile=problem.quantile)

        return cls(problem, {kind: fit(claim) for kind, claim in problem.claims().items()}, fit(None))

    @property
    def covers(self) -> bool:
        return within(self.problem.exponent, self.fits[TRUE].limit_interval)

    def candidates(self) -> list[tuple[float, bool]]:
        """Each candidate's probability, and whether it is right.

        The candidate for "no simple fraction" is right if the true exponent is none, and the log power is the true one.
        """
        problem = self.problem
        is_simple = any(abs(problem.exponent * q - round(problem.exponent * q)) < 1e-9 for q in range(1, 11))
        return [
            (
                each.probability,
                abs(each.log_power - problem.log) < 1e-6
                and (abs(each.exponent - problem.exponent) < 1e-6 if each.simple else not is_simple),
            )
            for each in self.unclaimed.candidates
        ]

    def mistakes(self) -> Iterable[str]:
        for kind, fit in self.fits.items():
            if fit.verdict == ("holds" if "too fast" in kind else "violated"):
                yield f"{kind}: {fit.verdict}"
            elif fit.sharpness == ("faster" if kind == TRUE else "attained"):
                yield f"{kind}: {fit.sharpness}"
        if not self.covers:
            yield "the interval misses"


def within(value: float, interval: tuple[float, float] | None) -> bool:
    return interval is not None and interval[0] <= value <= interval[1]


def timed(problem: Problem, seed: int, seconds: float, cache: Path | None) -> Table:
    """The sizes and losses that `seconds` of one core buy."""

    def simulate() -> np.ndarray:
        settings = {"time": seconds, "largest": problem.largest, "quantile": problem.quantile, "seed": seed, "jobs": 1}
        losses = ss.verify(problem.error, problem.claims()[TRUE], problem.sizes, **settings).losses
        return losses[["n", "loss"]].to_numpy(float).T

    sizes, losses = remembered(cache, f"{problem.name}-seed{seed}-{seconds:g}s", simulate)
    return sizes, losses


def share(events: Iterable[bool]) -> str:
    """Such as "94.4% of 108"."""
    seen = [bool(event) for event in events]
    return f"{statistics.mean(seen):.1%} of {len(seen)}" if seen else "none"


def verdict_rows(trials: Sequence[Trial]) -> dict[str, str]:
    rows = {}
    for kind in trials[0].fits:
        for verdict in ("holds", "violated"):
            rows[f"{kind}: {verdict}"] = share(trial.fits[kind].verdict == verdict for trial in trials)
    true = [trial.fits[TRUE] for trial in trials]
    half_widths = [np.ptp(fit.limit_interval) / 2 for fit in true if fit.limit_interval]
    reached = np.quantile([max(fit.sizes) for fit in true], [0.1, 0.5, 0.9], method="nearest")
    return rows | {
        "true: called faster": share(fit.sharpness == "faster" for fit in true),
        "intervals that cover the true exponent": share(trial.covers for trial in trials),
        "their median half-width": f"{statistics.median(half_widths):.3f}",
        "largest n: 10%, median, 90%": ", ".join(f"{size:.2g}" for size in reached),
    }


def naming_rows(trials: Sequence[Trial]) -> dict[str, str]:
    lists = [trial.candidates() for trial in trials]
    everyone = [candidate for candidates in lists for candidate in candidates]
    return {
        "first candidate right": share(bool(candidates) and candidates[0][1] for candidates in lists),
        "the truth is among the candidates": share(any(right for _, right in candidates) for candidates in lists),
        "a candidate above 90% is right": share(right for probability, right in everyone if probability > SURE),
    }


def calibration_rows(trials: Sequence[Trial]) -> dict[str, str]:
    everyone = [candidate for trial in trials for candidate in trial.candidates()]
    return {
        f"{low:.0%} to {high:.0%}": share(right for probability, right in everyone if low < probability <= high)
        for low, high in pairwise(PROBABILITIES)
    }


def constant_rows(trials: Sequence[Trial]) -> dict[str, str]:
    known = [(trial.problem.constant, trial.fits[TRUE].constant_interval) for trial in trials if trial.problem.constant]
    given = [(constant, interval) for constant, interval in known if interval]
    ratios = [high / low for _, (low, high) in given]
    return {
        "known constants that get an interval": share(interval is not None for _, interval in known),
        "intervals that cover": share(within(constant, interval) for constant, interval in given),
        "median ratio of their ends": f"{statistics.median(ratios):.2f}" if ratios else "none",
    }


TABLES = {
    "Verdicts": verdict_rows,
    "Naming the rate": naming_rows,
    "Candidates that are right, by their probability": calibration_rows,
    "The constant": constant_rows,
}


def show(groups: dict[str, list[Trial]]) -> None:
    """Each table, with a column for each group of problems."""
    for title, rows_of in TABLES.items():
        columns = [rows_of(trials) for trials in groups.values()]
        print(f"\n| {title} | {' | '.join(groups)} |\n{'|---' * (len(groups) + 1)}|")
        for row in columns[0]:
            print(f"| {row} | {' | '.join(column[row] for column in columns)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time", type=float, help="seconds for each problem, in place of its own ladder")
    parser.add_argument("--times", type=int, default=1, help="multiplies each problem's replications")
    parser.add_argument("--seeds", type=int, help="how many; 3 by default, or 1 with --time or --times")
    parser.add_argument("--design", action="store_true", help="use the problems on which the prior was fitted")
    parser.add_argument("--cache", type=Path, help="a folder in which to keep the losses")
    parser.add_argument("-v", action="store_true", help="name each mistake")
    arguments = parser.parse_args()
    problems = [problem for problem in PROBLEMS if problem.held_out != arguments.design]
    seeds = arguments.seeds or (1 if arguments.time or arguments.times > 1 else 3)

    groups, mistakes = defaultdict(list), Counter()
    for problem in reversed(problems):
        for seed in range(seeds):
            if arguments.time:
                trial = Trial.of(problem, timed(problem, seed, arguments.time, arguments.cache))
            else:
                trial = Trial.of(problem, problem.losses(seed, arguments.times, arguments.cache))
            groups["From papers" if problem.from_papers else "Textbook"].append(trial)
            mistakes.update(f"{problem.name}, {mistake}" for mistake in trial.mistakes())

    print(f"{len(problems)} problems, {seeds} seeds")
    show(groups)
    if arguments.v:
        print("", *(f"{count} x {mistake}" for mistake, count in mistakes.items()), sep="\n")


if __name__ == "__main__":
    main()
