"""How often the verdict on a grid is wrong: python benchmarks/grid_error_rates.py [--design] [-v].

Each problem's losses are drawn once per seed, and judged against true bounds and false ones. By default the problems
are those that played no part in choosing the rules.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

from atlas_problems import GRIDS

import simstudy as ss

VERDICTS = ("holds", "inconclusive", "violated")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--times", type=int, default=1, help="multiplies each problem's replications")
    parser.add_argument("--design", action="store_true", help="use the problems on which the rules were chosen")
    parser.add_argument("--cache", type=Path, help="a folder in which to keep the losses")
    parser.add_argument("-v", action="store_true", help="also print each bound's verdicts")
    arguments = parser.parse_args()
    problems = [problem for problem in GRIDS if problem.held_out != arguments.design]

    by_kind, by_bound = defaultdict(Counter), defaultdict(Counter)
    for problem in problems:
        for seed in range(arguments.seeds):
            points, losses = problem.losses(seed, arguments.times, arguments.cache)
            for kind, bounds in problem.bounds().items():
                for bound in bounds:
                    verdict = ss.fit_rate(points, losses, bound).verdict
                    by_kind[kind][verdict] += 1
                    by_bound[f"{problem.name}, {kind}: {bound}"][verdict] += 1

    print(f"{len(problems)} grids, {arguments.seeds} seeds\n")
    print(f"| Bound | Verdicts | {' | '.join(VERDICTS)} |\n|---|---|---|---|---|")
    for name, counts in (by_kind | by_bound if arguments.v else by_kind).items():
        shares = (f"{counts[verdict] / counts.total():.1%}" for verdict in VERDICTS)
        print(f"| {name} | {counts.total()} | {' | '.join(shares)} |")


if __name__ == "__main__":
    main()
