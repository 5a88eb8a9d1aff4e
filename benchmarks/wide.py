"""Every part at several n: python benchmarks/wide.py [api|cli|growth] [PART OF A ROW'S NAME].

api and cli: a study's nanoseconds per observation and replication, set-up included, and in brackets its
multiple of the floor, which is drawing as many normals. growth: seconds and bytes from n = 1e5 to 1e7.
"""

import os
import shlex
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

from timing import best, command, header, row

# isort: split
import numpy as np

import simstudy as ss
from simstudy.config import groups, text
from simstudy.jobs.plan import Plan

COMMON = "jobs=1 backend=threads sampling=paths exact=false expect=null"
CASES = [
    *(f"kde_ar1 process={name}" for name in groups.options("process") if name not in ("custom", "frozen")),
    "kde_ar1 process=sticky process.q=0.5",
    "kde_ar1 process.innovation=t",
    "kde_ar1 process=ma_inf process.innovation=uniform",
    "kde_ar1 model.function=3-abs(x)",
    *(
        f"kde_ar1 estimator.kernel={name}"
        for name in ("uniform", "triangular", "biweight", "triweight", "gaussian", "epanechnikov4", "epanechnikov6")
    ),
    *(
        f"kde_ar1 {words}"
        for words in (
            "model.dimension=2",
            "model.dimension=3 loss.interval=[-1,1]",
            "model.dimension=2 estimator.kernel=gaussian",
            "model.dimension=3 loss=mse",
        )
    ),
    *(
        f"kde_ar1 {words}"
        for words in (
            "loss=mise",
            "loss=mse",
            "bandwidth=rule_of_thumb",
            "bandwidth=cv",
            "bandwidth=oracle bandwidth.replications=4",
        )
    ),
    *(f"lpr_ar1 estimator={name}" for name in ("lpr", "glpr", "flpr", "nadaraya_watson")),
    *(
        f"lpr_ar1 {words}"
        for words in (
            "estimator.degree=3",
            "estimator.kernel=gaussian",
            "estimator=flpr estimator.kernel=gaussian",
            "bandwidth=cv",
        )
    ),
    "lpr_ar1 estimator._target_=plain.window_mean",
    *(
        f"model=regression loss=sup {words}".strip()
        for words in ("", "estimator=lpr", "model.dimension=2", "process=sticky model.errors=held")
    ),
    "model=volatility loss=sup",
    "model=panel loss=sup common_noise=ar1",
    "model=panel loss=sup model.individuals={tenth} sizes=[10]",
]


def sized(case: str, n: int, replications: int) -> list[str]:
    """The case's words, for n observations a replication."""
    size = "" if "sizes" in case else f"sizes=[{n // 8 if 'panel' in case else n}]"
    return shlex.split(f"{case.format(tenth=n // 10)} {size} replications={replications} {COMMON}")


def recipe(words: list[str]) -> tuple[str | None, dict]:
    return (None if "=" in words[0] else words[0]), text.single(word for word in words if "=" in word)


def costs(route: str, cases: list[str]) -> None:
    efforts = {100: 500, 10**4: 200, 10**7: 4}
    floor = best(lambda: ss.IID().sample(10**7, np.random.default_rng(0))) / 1e7
    header("Study", *(f"n = {n:.0e}" for n in efforts))
    for case in cases:
        ss.run(*recipe(sized(case, 10**4, 2)))
        cells = []
        for n, replications in efforts.items():
            words, start = sized(case, n, replications), time.perf_counter()
            if route == "api":
                ss.run(*recipe(words))
            else:
                command("run", *words, PYTHONPATH=os.getcwd())
            each = (time.perf_counter() - start) / n / replications
            cells.append(f"{each * 1e9:,.0f} ({each / floor:,.0f})")
        row([f"`{case}`", *cells])


def growth(cases: list[str]) -> None:
    sizes = (10**5, 10**6, 10**7)
    header("Study", *(f"ns/obs, {n:.0e}" for n in sizes), *(f"bytes/obs, {n:.0e}" for n in sizes))
    for case in cases:
        times, peaks = [], []
        for n in (sizes[0], *sizes):  # the first is a warm-up
            study = Plan.new(*recipe(sized(case, n, 1))).study
            tracemalloc.start()
            start = time.perf_counter()
            next(study.outcomes(study.sizes, 0))()
            times.append(f"{(time.perf_counter() - start) / n * 1e9:,.0f}")
            peaks.append(f"{tracemalloc.get_traced_memory()[1] / n:,.0f}")
            tracemalloc.stop()
        row([f"`{case}`", *times[1:], *peaks[1:]])


def fit_a_million_rows() -> None:
    n = np.repeat(2 ** np.arange(10, 20), 10**5)
    error = np.random.default_rng(0).exponential(size=len(n)) / n
    np.savetxt("table.csv", np.column_stack([n, error]), ["%d", "%.9g"], ",", header="n,error", comments="")
    seconds = (
        best(lambda: ss.fit_rate(n, error, "1/n")),
        command("fit", str(Path("table.csv").resolve()), "--rate", "1/n")[0],
    )
    print("\nA million rows: {:.2f} s through fit_rate, {:.1f} s through simstudy fit.".format(*seconds))


def main(route: str = "api", pattern: str = "") -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("plain.py").write_text(
            "def window_mean(x, y, at, bandwidth):\n"
            "    ends = zip(x.searchsorted(at - bandwidth), x.searchsorted(at + bandwidth))\n"
            "    return [y[low:high].mean() for low, high in ends]\n"
        )
        cases = [case for case in CASES if pattern in case]
        growth(cases) if route == "growth" else costs(route, cases)
        if route == "cli":
            fit_a_million_rows()


if __name__ == "__main__":
    main(*sys.argv[1:])
