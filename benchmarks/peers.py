"""Every speed target beside its peer, in one run: python benchmarks/peers.py [--list] [PART OF A ROW'S NAME ...].

Times are CPU time on one thread, except where a row says "wall". It exits with 1 if a target is missed.
"""

import sys
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from importlib import import_module
from types import ModuleType

from timing import Race, Seconds, best, family_time, main

# isort: split
import numpy as np
import own
import pandas as pd
import rivals
from limits import limits

import simstudy as ss

JOURNAL = [75, 150, 300, 750, 1500]
LADDER = [2**k for k in range(10, 21)]
LONG_LADDER = [2**k for k in range(10, 25)]
GRID = np.linspace(0, 1, 401)
RNG = np.random.Generator(np.random.SFC64(0))


def timed(work: Callable, *args: object, **options: object) -> Seconds:
    return cache(lambda: best(lambda: work(*args, **options)))


def in_package(name: str, call: Callable[[ModuleType], object], least: int = 2) -> Seconds:
    """The time of a call to a package that may be missing. A slow one needs no second call."""
    return lambda: best(partial(call, import_module(name)), least)


def run(name: str, **overrides: object) -> None:
    """The whole of `ss.run`: config, set-up, replications and verdict."""
    ss.run(name, {"jobs": 1} | overrides)


def journal_studies() -> Iterator[Race]:
    lpr = timed(run, "lpr_ar1", sizes=JOURNAL, replications=4000)
    kde = timed(run, "kde_ar1", sizes=JOURNAL, replications=4000)
    by_matrix = partial(timed, rivals.matrix_lpr_study, JOURNAL, 4000)
    yield Race("Journal sizes: `lpr_ar1`", "numba and a matrix product", lpr, by_matrix(rivals.numba_ar1), 2)
    yield Race("Journal sizes: `lpr_ar1`", "numpy and a matrix product", lpr, by_matrix(rivals.numpy_ar1), 2)
    longer = timed(run, "lpr_ar1", sizes=JOURNAL, replications=40_000)
    theirs = timed(rivals.matrix_lpr_study, JOURNAL, 40_000, rivals.numba_ar1)
    yield Race("Journal sizes: `lpr_ar1`, ten times the replications", "numba and a matrix product", longer, theirs, 2)
    yield Race("Journal sizes: `kde_ar1`", "a numba loop", kde, timed(rivals.direct_kde_study, JOURNAL, 4000), 2)

    def compare() -> None:
        estimators = {"mean": np.mean, "median": np.median, "midrange": lambda x: (x.min() + x.max()) / 2}
        study = ss.Study(
            model=lambda n, rng: rng.standard_normal(n),
            estimators=estimators,
            truth=0,
            sizes=JOURNAL,
            replications=2000,
        )
        study.run(jobs=1).table()

    ours = partial(best, compare, clock=family_time)
    simdesign = partial(rivals.simdesign_seconds, JOURNAL, 2000)
    yield Race("Journal sizes: a table of three estimators", "R: SimDesign", ours, simdesign, 1)


def long_studies() -> Iterator[Race]:
    by_paths = partial(timed, run, sampling="paths", sizes=LADDER)
    lpr = by_paths("lpr_ar1", replications=40)
    kde = by_paths("kde_ar1", replications=40)
    binning = "numpy and scipy (binned)"
    yield Race("To 2^20: `lpr_ar1`, paths", binning, lpr, timed(rivals.binned_lpr_study, LADDER, 40), 2)
    yield Race("To 2^20: `lpr_ar1`, paths", "R: KernSmooth", lpr, partial(rivals.kernsmooth_seconds, LADDER, 40), 10)
    yield Race("To 2^20: `kde_ar1`", "fast-histogram (binned)", kde, timed(rivals.binned_kde_study, LADDER, 40), 2)

    flpr = by_paths("lpr_ar1", replications=200, estimator="flpr")
    yield Race("To 2^20: FLPR", "our LPR, paths", flpr, by_paths("lpr_ar1", replications=200), None)

    def on_cores(jobs: int) -> Seconds:
        work = partial(run, "lpr_ar1", sampling="paths", sizes=LADDER, replications=500, jobs=jobs)
        return partial(best, work, clock=time.perf_counter)

    yield Race("To 2^20: `lpr_ar1`, paths, two cores (wall)", "the same on one core", on_cores(2), on_cores(1), 1.8)

    def extrapolated() -> float:
        """1,000 of its replications would take ten minutes."""
        one, five = (best(partial(rivals.binned_lpr_study, LONG_LADDER, count), least=1) for count in (1, 5))
        return one + 999 * (five - one) / 4

    by_sums = timed(run, "lpr_ar1", sizes=LONG_LADDER, replications=1000)
    yield Race("To 2^24: `lpr_ar1`, sums", binning, by_sums, extrapolated, 100)


def calls(n: int) -> Iterator[Race]:
    """One estimate at 401 points, or at 51 × 51 in the plane. Gaussian kernels get the same standard deviation."""
    x = RNG.random(n)
    y = RNG.normal(size=n)
    z = RNG.normal(size=(n, 2))
    line = 6 * GRID - 3
    plane = np.stack(np.meshgrid(*[np.linspace(-3, 3, 51)] * 2), axis=-1).reshape(-1, 2)
    h = 0.0517
    sd = h / 5**0.5

    density = timed(ss.kernel_density, y, line, 4 * h)
    linear = timed(ss.local_polynomial, x, y, GRID, h)
    in_plane = timed(ss.kernel_density, z, plane, 0.15 * 5**0.5)
    normal_density = timed(ss.kernel_density, y, line, 4 * sd, "gaussian")
    normal_linear = timed(ss.local_polynomial, x, y, GRID, sd, kernel="gaussian")

    kernsmooth = partial(in_package, "r2py_kernsmooth")
    locpoly = cache(kernsmooth(lambda m: m.locpoly(x, y, degree=1, bandwidth=sd, range_x=GRID[[0, -1]])))
    bkde2d = kernsmooth(lambda m: m.bkde2D(z, np.array([0.15, 0.15]), range_x=[(-3, 3)] * 2))

    def bkde(kernel: str, bandwidth: float) -> Seconds:
        return kernsmooth(lambda m: m.bkde(y, kernel, bandwidth=bandwidth, range_x=line[[0, -1]]))

    def kdepy(kernel: str) -> Seconds:
        return in_package("KDEpy", lambda m: m.FFTKDE(kernel, 4 * sd).fit(y).evaluate(401))

    call = f"One call, n = 1e{round(np.log10(n))}:"
    target = 1 / 2 if n > 1000 else 2
    yield Race(f"{call} density", "bkde (binned)", density, bkde("epanech", 4 * h), target)
    yield Race(f"{call} density", "KDEpy (binned)", density, kdepy("epa"), target)
    yield Race(f"{call} local linear", "locpoly (binned)", linear, locpoly, target if n > 1000 else None)
    yield Race(f"{call} density, d = 2", "bkde2D (binned)", in_plane, bkde2d, target)
    if n <= 1000:
        yield Race(f"{call} Gaussian density", "bkde (binned)", normal_density, bkde("normal", 4 * sd), 1)
        yield Race(f"{call} Gaussian density", "KDEpy (binned)", normal_density, kdepy("gaussian"), 1)
        yield Race(f"{call} Gaussian local linear", "locpoly (binned)", normal_linear, locpoly, 1)
        return

    def tree(module: ModuleType) -> object:
        return module.KernelDensity(bandwidth=4 * h, kernel="epanechnikov").fit(y[:, None]).score_samples(line[:, None])

    slow = partial(in_package, least=1)
    dense = slow("statsmodels.nonparametric.api", lambda m: m.KernelReg(y, x, "c", bw=[sd]).fit(GRID))
    robust = slow("nprobust", lambda m: m.lprobust(y, x, eval=GRID, h=h, p=1, vce="hc0", bwcheck=None))
    yield Race(f"{call} density", "scikit-learn (exact)", density, slow("sklearn.neighbors", tree), 500)
    yield Race(f"{call} Gaussian local linear", "statsmodels (exact)", normal_linear, dense, 500)
    yield Race(f"{call} local linear", "nprobust-pkg (exact)", linear, robust, 500)


def paths(n: int) -> Iterator[Race]:
    def fractional() -> float:
        return best(import_module("stochastic_rs").PyFgn(0.8, n).sample)

    def figarch(module: ModuleType) -> object:
        return module.FIGARCH(truncation=1000).simulate([0.1, 0.2, 0.4, 0.3], n, RNG.standard_normal)

    path = f"One path, n = 1e{round(np.log10(n))}:"
    yield Race(f"{path} fractional noise", "stochastic-rs", timed(ss.FGN(0.8).sample, n, RNG), fractional, 2)
    ours = timed(ss.ARCHInfinity(0.5).sample, n, RNG)
    yield Race(f"{path} ARCH(inf)", "arch's FIGARCH, 1,000 lags", ours, in_package("arch.univariate", figarch, 1), 50)


def tables() -> Iterator[Race]:
    @cache
    def frame() -> pd.DataFrame:
        names = list("abcdefghij")
        levels = {"model": names, "estimator": names, "n": JOURNAL, "replication": range(20_000)}
        rows = pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)
        return rows.assign(estimate=RNG.normal(size=len(rows)), se=RNG.uniform(0.9, 1.1, len(rows)))

    ours = timed(lambda: ss.table(frame(), truth=0))
    theirs = timed(lambda: frame().groupby(["model", "estimator", "n"])["estimate"].agg(["mean", "std"]))
    yield Race("Many: `ss.table` on 1e7 rows, ten measures", "pandas, a mean and an SD", ours, theirs, None)


if __name__ == "__main__":
    peers = (*journal_studies(), *long_studies(), *calls(1000), *calls(10**6), *paths(10**6), *tables())
    sys.exit(main(__doc__, (*own.races(), *peers), (*own.limits(), *limits())))
