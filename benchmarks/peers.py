"""Every speed target beside its peer, in one run: python benchmarks/peers.py [PART OF A ROW'S NAME]."""

import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module as peer

from timing import best, command, header, row

# isort: split
import numpy as np
import rivals

import simstudy as ss

Seconds = Callable[[], float]
Row = tuple[str, str, float, Seconds, Seconds, float]  # work, peer, observations, ours, theirs, target ratio
LADDER = [2**k for k in range(10, 21)]
LONG_LADDER = [2**k for k in range(10, 25)]
GRID = np.linspace(0, 1, 401)
RNG = np.random.Generator(np.random.SFC64(0))


def timed(work: Callable, *args: object, **options: object) -> Seconds:
    return lambda: best(lambda: work(*args, **options))


def study(name: str, **overrides: object) -> Seconds:
    """The whole of `ss.run`: config, set-up, replications and verdict."""
    return timed(ss.run, name, {"jobs": 1, "backend": "threads", "sampling": "paths", "replications": 40} | overrides)


def studies() -> Iterator[Row]:
    total = 40 * sum(LADDER)
    yield (
        "`lpr_ar1`, paths",
        "SFC64, lfilter, reduceat",
        total,
        study("lpr_ar1"),
        timed(rivals.lpr_study, LADDER, 40),
        2,
    )
    yield (
        "`lpr_ar1`, paths",
        "R: filter, KernSmooth",
        total,
        study("lpr_ar1"),
        partial(rivals.r_study_seconds, 40),
        10,
    )
    yield (
        "`kde_ar1`",
        "SFC64, lfilter, fast-histogram",
        total,
        study("kde_ar1"),
        timed(rivals.kde_study, LADDER, 40),
        2,
    )

    def extrapolated() -> float:  # 1,000 of its replications would take ten minutes
        one, five = (best(partial(rivals.lpr_study, LONG_LADDER, count)) for count in (1, 5))
        return one + 999 * (five - one) / 4

    sums = study("lpr_ar1", sampling="auto", replications=1000, sizes=LONG_LADDER)
    yield ("`lpr_ar1`, auto, to 2^24", "SFC64, lfilter, reduceat", 1000 * sum(LONG_LADDER), sums, extrapolated, 100)
    full = partial(study, "lpr_ar1", replications=200)
    yield "FLPR study", "our LPR study, paths", 5 * total, full(estimator="flpr"), full(), 1 / 4
    long = partial(study, "lpr_ar1", replications=1000)
    yield "`lpr_ar1`, paths, two cores", "the same on one core", 25 * total, long(jobs=2), long(), 1.8


def calls(n: int) -> Iterator[Row]:
    x, y, z, h, at = RNG.random(n), RNG.normal(size=n), RNG.normal(size=(n, 2)), 0.0517, 6 * GRID - 3
    one = z[:, 0].copy()
    plane = np.stack(np.meshgrid(*[np.linspace(-3, 3, 51)] * 2), axis=-1).reshape(-1, 2)
    size, target = f", n = 1e{round(np.log10(n))}", 1 / 2 if n > 1000 else 2
    kde, lpr = timed(ss.kernel_density, one, at, 4 * h), timed(ss.local_polynomial, x, y, GRID, h)

    def theirs(module: str, call: Callable) -> Seconds:
        return lambda: best(partial(call, peer(module)))

    binned = partial(theirs, "r2py_kernsmooth")
    yield (
        "Density" + size,
        "bkde (binned)",
        n,
        kde,
        binned(lambda m: m.bkde(one, "epanech", bandwidth=4 * h, range_x=at[[0, -1]])),
        target,
    )
    yield (
        "Density" + size,
        "KDEpy (binned)",
        n,
        kde,
        theirs("KDEpy", lambda m: m.FFTKDE("epa", 4 * h / 5**0.5).fit(one).evaluate(401)),
        target,
    )
    yield (
        "Local linear" + size,
        "locpoly (binned)",
        n,
        lpr,
        binned(lambda m: m.locpoly(x, y, degree=1, bandwidth=h / 5**0.5, range_x=GRID[[0, -1]])),
        target,
    )
    in_plane = binned(lambda m: m.bkde2D(z, np.array([0.15, 0.15]), range_x=[(-3, 3)] * 2))
    yield (
        "Density, d = 2" + size,
        "bkde2D (binned)",
        n,
        timed(ss.kernel_density, z, plane, 0.15 * 5**0.5),
        in_plane,
        target,
    )
    if n > 1000:
        tree = theirs(
            "sklearn.neighbors",
            lambda m: (
                m.KernelDensity(bandwidth=4 * h, kernel="epanechnikov").fit(one[:, None]).score_samples(at[:, None])
            ),
        )
        yield "Density" + size, "scikit-learn (exact)", n, kde, tree, 500
        dense = theirs("statsmodels.nonparametric.api", lambda m: m.KernelReg(y, x, "c", bw=[h / 2]).fit(GRID))
        yield (
            "Local linear, Gaussian" + size,
            "statsmodels (exact)",
            n,
            timed(ss.local_polynomial, x, y, GRID, h / 2, kernel="gaussian"),
            dense,
            500,
        )
        yield (
            "Local linear" + size,
            "nprobust-pkg (exact)",
            n,
            lpr,
            theirs("nprobust", lambda m: m.lprobust(y, x, eval=GRID, h=h, p=1, vce="hc0", bwcheck=None)),
            500,
        )


def paths() -> Iterator[Row]:
    n = 10**6
    yield (
        "Fractional noise, n = 1e6",
        "stochastic-rs",
        n,
        timed(ss.FGN(0.8).sample, n, RNG),
        lambda: best(peer("stochastic_rs").PyFgn(0.8, n).sample),
        2,
    )

    def figarch() -> float:
        return best(
            lambda: (
                peer("arch.univariate").FIGARCH(truncation=1000).simulate([0.1, 0.2, 0.4, 0.3], n, RNG.standard_normal)
            )
        )

    yield (
        "ARCH(inf), n = 1e6",
        "arch's FIGARCH, 1,000 lags",
        n,
        timed(ss.ARCHInfinity(0.5).sample, n, RNG),
        figarch,
        50,
    )


def limits() -> Iterator[tuple[str, Callable[[], float], str, float]]:
    def warm(*words: str) -> Callable[[], float]:
        return lambda: min(command(*words)[0] for _ in range(4))

    def cold() -> float:
        with tempfile.TemporaryDirectory() as cache:
            return command("run", "lpr_ar1", NUMBA_CACHE_DIR=cache)[0]

    yield "Start: `--help`", warm("--help"), "s", 0.4
    yield "Start: `list`", warm("list"), "s", 0.4
    yield "Start: `theory lpr_ar1`", warm("theory", "lpr_ar1"), "s", 1.5
    yield ("Start: a tiny run, with its report", warm("run", "lpr_ar1", "sizes.max=4096", "replications=10"), "s", 4)
    yield "Start: `run lpr_ar1`, compiling", cold, "s", 20
    for name, sampling in (("lpr_ar1", "auto"), ("lpr_ar1", "paths"), ("kde_ar1", "paths")):
        words = ("run", name, "sizes.min=781250", "sizes.max=1e8", "replications=4", f"sampling={sampling}")
        yield f"Memory: `{name}` to n = 1e8, {sampling}", lambda words=words: command(*words)[1], "GB", 4


def main(pattern: str = "") -> int:
    warnings.simplefilter("ignore")
    missed = False
    header("Work", "Peer", "Ours, ns/obs", "Peer, ns/obs", "Times as fast", "Target")
    for work, name, count, ours, theirs, target in (*studies(), *calls(10**6), *calls(1000), *paths()):
        if pattern in work:
            own = ours()
            try:
                other = theirs()
            except ImportError:
                row([work, name, f"{own / count * 1e9:.3g}", "missing", "", f"{target:g}"])
                continue
            missed |= other / own < target
            row(
                [
                    work,
                    name,
                    f"{own / count * 1e9:.3g}",
                    f"{other / count * 1e9:,.4g}",
                    f"{other / own:,.4g}",
                    f"{target:g}" + " MISSED" * (other / own < target),
                ]
            )
    header("Work", "Measured", "Limit")
    for work, measure, unit, limit in limits():
        if pattern in work:
            value = measure()
            missed |= value > limit
            row([work, f"{value:.2f} {unit}", f"{limit:g} {unit}" + " MISSED" * (value > limit)])
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
