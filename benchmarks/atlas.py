"""The verdicts' error rates on textbook problems: python benchmarks/atlas.py [--time SECONDS] [--design] [-v].

Each problem's losses are drawn once per seed, and judged against its true rate and against wrong ones. By default the
problems are those that played no part in choosing the verdict's constants, on ladders such as journals print.
"""

import argparse
import statistics
import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np
from atlas_problems import PROBLEMS, TRUE, Problem

import simstudy as ss

COLUMNS = ("holds", "inconclusive", "violated", "attained")


def draw(problem: Problem, seed: int, seconds: float | None) -> tuple[np.ndarray, np.ndarray]:
    """The sizes and losses: on the problem's own ladder, or on the one that `seconds` of one core buy."""
    if seconds:
        fit = ss.verify(problem.error, None, problem.sizes, seed=seed, time=seconds, largest=problem.largest, jobs=1)
        return fit.losses["n"].to_numpy(), fit.losses["loss"].to_numpy()
    rng = np.random.default_rng([seed, zlib.crc32(problem.name.encode())])
    sizes = np.repeat(problem.sizes, problem.replications)
    return sizes, np.array([problem.error(int(n), rng) for n in sizes], float)


@dataclass
class Score:
    """The answers to each kind of claim, and how the limit's interval did on the true ones."""

    answers: dict[str, Counter] = field(default_factory=lambda: defaultdict(Counter))
    covered: list[bool] = field(default_factory=list)
    half_widths: list[float] = field(default_factory=list)
    mistakes: Counter = field(default_factory=Counter)

    def add(self, problem: Problem, kind: str, fit: ss.Fit) -> None:
        self.answers[kind].update(["all", fit.verdict, fit.sharpness])
        wrong_verdict = "holds" if "too fast" in kind else "violated"
        if fit.verdict == wrong_verdict or (kind != TRUE and fit.sharpness == "attained"):
            self.mistakes[f"{problem.name}, {kind}: {fit.verdict}, {fit.sharpness}"] += 1
        if kind == TRUE and fit.limit_interval:
            low, high = fit.limit_interval
            self.covered.append(low <= problem.exponent <= high)
            self.half_widths.append((high - low) / 2)
            if not self.covered[-1]:
                self.mistakes[f"{problem.name}: the interval misses"] += 1

    def show(self) -> None:
        print(f"| Claim | {' | '.join(COLUMNS)} |")
        print("|---" * (len(COLUMNS) + 1) + "|")
        for kind, counts in self.answers.items():
            shares = (f"{counts[column] / counts['all']:.1%}" for column in COLUMNS)
            print(f"| {kind} | {' | '.join(shares)} |")
        coverage = f"{sum(self.covered)} of {len(self.covered)} ({statistics.mean(self.covered):.1%})"
        print(f"\nThe limit's interval covers in {coverage}.", end=" ")
        print(f"Its median half-width is {statistics.median(self.half_widths):.3f}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time", type=float, help="seconds for each problem, in place of its own ladder")
    parser.add_argument("--seeds", type=int, help="how many; 20 by default, or 2 with --time")
    parser.add_argument("--design", action="store_true", help="use the problems on which the constants were chosen")
    parser.add_argument("-v", action="store_true", help="name each mistake")
    arguments = parser.parse_args()
    problems = [problem for problem in PROBLEMS if problem.held_out != arguments.design]
    seeds = arguments.seeds or (2 if arguments.time else 20)

    score = Score()
    for problem in problems:
        for seed in range(seeds):
            sizes, losses = draw(problem, seed, arguments.time)
            for kind, claim in problem.claims().items():
                score.add(problem, kind, ss.fit_rate(sizes, losses, claim, quantile=problem.quantile, truth=0))
    print(f"{len(problems)} problems, {seeds} seeds\n")
    score.show()
    if arguments.v:
        for mistake, count in score.mistakes.items():
            print(f"{count} x {mistake}")


if __name__ == "__main__":
    main()
