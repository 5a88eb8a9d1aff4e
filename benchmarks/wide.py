"""Every part at several n: python benchmarks/wide.py [api|cli|growth] [PART OF A ROW'S NAME].

api and cli: a study's CPU nanoseconds per observation and replication, set-up included, and in brackets its
multiple of the cost of drawing a normal. growth: the time and the bytes of one replication, from n = 1e5 to 1e7.
"""

import argparse
import shlex
import tempfile
import tracemalloc
from contextlib import chdir
from functools import cache
from pathlib import Path

from timing import best, command, family_time, header, row

# isort: split
import numpy as np

import simstudy as ss
from simstudy.config import groups, text
from simstudy.windows.kernels import KERNELS

COMMON = "jobs=1 sampling=paths exact=false expect=null"
REPLICATIONS = {100: 500, 10**4: 200, 10**7: 4}
WARM_UP = 10**5  # a size that takes the compiled routes of the largest
INDIVIDUALS = 8  # of a panel, by default
CASES = [
    *(f"kde_ar1 process={name}" for name in groups.options("process") if name not in ("custom", "frozen")),
    "kde_ar1 process=sticky process.q=0.5",
    "kde_ar1 process.innovation=t",
    "kde_ar1 process=ma_inf process.innovation=uniform",
    "kde_ar1 model.function=3-abs(x)",
    *(f"kde_ar1 estimator.kernel={name}" for name in KERNELS),
    "kde_ar1 model.dimension=2",
    "kde_ar1 model.dimension=2 estimator.kernel=gaussian",
    "kde_ar1 model.dimension=3 loss.interval=[-1,1]",
    "kde_ar1 model.dimension=3 loss=mse",
    "kde_ar1 loss=mise",
    "kde_ar1 loss=mse",
    "kde_ar1 bandwidth=rule_of_thumb",
    "kde_ar1 bandwidth=cv",
    "kde_ar1 bandwidth=oracle bandwidth.replications=4",
    *(f"lpr_ar1 estimator={name}" for name in ("lpr", "glpr", "flpr", "nadaraya_watson")),
    "lpr_ar1 estimator.degree=3",
    "lpr_ar1 estimator.kernel=gaussian",
    "lpr_ar1 estimator=flpr estimator.kernel=gaussian",
    "lpr_ar1 bandwidth=cv",
    "lpr_ar1 estimator._target_=by_hand.window_mean",
    "model=regression loss=sup",
    "model=regression loss=sup estimator=lpr",
    "model=regression loss=sup bandwidth=cv",
    "model=regression loss=sup model.dimension=2",
    "model=regression loss=sup process=sticky model.errors=held",
    "model=volatility loss=sup",
    "model=panel loss=sup common_noise=ar1",
    "model=panel loss=sup model.individuals={tenth} sizes=[10]",
]
BY_HAND = """
def window_mean(x, y, at, bandwidth):
    ends = zip(x.searchsorted(at - bandwidth), x.searchsorted(at + bandwidth))
    return [y[low:high].mean() for low, high in ends]
"""


def words_of(case: str, n: int, replications: int) -> list[str]:
    """The case's command line, for n observations a replication."""
    words = shlex.split(f"{case.format(tenth=n // 10)} replications={replications} {COMMON}")
    if "sizes" in case:
        return words
    length = n // INDIVIDUALS if "panel" in case else n
    return [*words, f"sizes=[{length}]"]


def through_api(words: list[str]) -> float:
    """The CPU seconds of `ss.run`."""
    study = None if text.is_override(words[0]) else words[0]
    start = family_time()
    ss.run(study, text.single(filter(text.is_override, words)))
    return family_time() - start


def through_cli(words: list[str]) -> float:
    return command("run", *words, PYTHONPATH=str(Path.cwd())).cpu


@cache
def normal_seconds() -> float:
    """The cost of one normal, drawn by `ss.IID().sample` from numpy's default generator."""
    return best(lambda: ss.IID().sample(10**7, np.random.default_rng(0))) / 10**7


def in_normals(case: str, n: int = 10**7) -> float:
    """What an observation costs in the better of two runs, the first of which may compile."""
    seconds = min(through_api(words_of(case, n, REPLICATIONS[n])) for _ in range(2))
    return seconds / (n * REPLICATIONS[n]) / normal_seconds()


def costs(route: str, cases: list[str]) -> None:
    seconds_of = {"api": through_api, "cli": through_cli}[route]
    header("Study", *(f"n = {n:.0e}" for n in REPLICATIONS))
    for case in cases:
        for n in (min(REPLICATIONS), WARM_UP):
            through_api(words_of(case, n, 2))
        cells = []
        for n, replications in REPLICATIONS.items():
            each = seconds_of(words_of(case, n, replications)) / (n * replications)
            cells.append(f"{each * 1e9:,.0f} ({each / normal_seconds():,.0f})")
        row([f"`{case}`", *cells])


def growth(cases: list[str]) -> None:
    """Constant columns mean linear growth."""
    sizes = (10**5, 10**6, 10**7)
    header("Study", *(f"ns/obs, {n:.0e}" for n in sizes), *(f"bytes/obs, {n:.0e}" for n in sizes))
    for case in cases:
        through_api(words_of(case, WARM_UP, 1))
        times = [through_api(words_of(case, n, 1)) / n * 1e9 for n in sizes]
        peaks = []
        for n in sizes:
            tracemalloc.start()
            through_api(words_of(case, n, 1))
            peaks.append(tracemalloc.get_traced_memory()[1] / n)
            tracemalloc.stop()
        row([f"`{case}`", *(f"{value:,.0f}" for value in times + peaks)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("route", nargs="?", default="api", choices=["api", "cli", "growth"])
    parser.add_argument("name", nargs="?", default="", help="run only the rows whose name holds this")
    arguments = parser.parse_args()
    cases = [case for case in CASES if arguments.name in case]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("by_hand.py").write_text(BY_HAND)
        if arguments.route == "growth":
            growth(cases)
        else:
            costs(arguments.route, cases)


if __name__ == "__main__":
    main()
