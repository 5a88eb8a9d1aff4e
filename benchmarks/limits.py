"""The speed targets that are upper limits: overheads, start-up, memory, and the costliest parts. See peers.py."""

import tempfile
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from timing import Limit, Usage, command

# isort: split
import numpy as np
import pandas as pd
import wide

import simstudy as ss

_COSTLIEST = {  # each with the most normals that an observation may cost, if it has a limit
    "non-Gaussian MA(inf)": ("kde_ar1 process=ma_inf process.innovation=uniform", 25),
    "cross-validation of a density": ("kde_ar1 bandwidth=cv", 25),
    "cross-validation of a regression": ("lpr_ar1 bandwidth=cv", 25),
    "the sup loss in d = 3": ("kde_ar1 model.dimension=3 loss.interval=[-1,1]", 25),
    "the sticky chain": ("kde_ar1 process=sticky", 8),
    "the sticky chain, q = 0.5": ("kde_ar1 process=sticky process.q=0.5", 8),
    "the sticky chain, held errors": ("model=regression loss=sup process=sticky model.errors=held", None),
    "FLPR": ("lpr_ar1 estimator=flpr", 10),
}


def draws_for_three_estimators() -> float:
    """The samples that are drawn for each further replication."""
    draws = []

    def errors(n: int, rng: np.random.Generator) -> np.ndarray:
        draws.append(n)
        return rng.standard_normal(n)

    def count(replications: int) -> int:
        draws.clear()
        model = ss.FixedDesign(noise=ss.CustomProcess(function=errors))
        estimators = {"LPR": ss.LPR(), "FLPR": ss.FLPR(), "NW": ss.NadarayaWatson()}
        ss.Study(model=model, estimators=estimators, sizes=[500], replications=replications).run(jobs=1)
        return len(draws)

    return (count(200) - count(100)) / 100


def write_errors(path: Path, groups: int, replications: int) -> None:
    """A CSV file of errors that fall as 1/n, at five sizes."""
    group, n, _ = np.meshgrid(np.arange(groups), 100 * 2 ** np.arange(5), np.arange(replications), indexing="ij")
    error = np.random.default_rng(0).exponential(size=n.shape) / n
    table = pd.DataFrame({"group": group.ravel(), "n": n.ravel(), "error": error.ravel()})
    table.to_csv(path, index=False)


def fit(groups: int, replications: int) -> float:
    """The CPU seconds of `simstudy fit` on such a file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "errors.csv")
        write_errors(path, groups, replications)
        return command("fit", str(path), "--rate", "1/n", "--by", "group").cpu


def sweep() -> float:
    cells = ("noise.rho=range(0,0.8,0.04)", "seed=range(0,10)")
    return command("run", "lpr_ar1", "-m", *cells, "sizes.max=8192", "replications=20", "jobs=1").cpu


@cache
def far_ladder() -> Usage:
    return command("run", "lpr_ar1", "sizes.max=auto", "jobs=2")


def start(*words: str) -> float:
    return min(command(*words).wall for _ in range(3))


def first_run() -> float:
    with tempfile.TemporaryDirectory() as empty_cache:
        return command("run", "lpr_ar1", "sizes.max=2**20", NUMBA_CACHE_DIR=empty_cache).wall


def memory(name: str, sampling: str) -> float:
    return command("run", name, "sizes.min=781250", "sizes.max=1e8", "replications=4", f"sampling={sampling}").gigabytes


def limits() -> Iterator[Limit]:
    yield Limit("Overhead: three estimators on the same data", "draws a replication", draws_for_three_estimators, 1)
    for name, (case, most) in _COSTLIEST.items():
        yield Limit(f"At n = 1e7: {name}", "normals an observation", partial(wide.in_normals, case), most)

    wall = "s (wall)"
    tiny_run = ("run", "lpr_ar1", "sizes.max=4096", "replications=10")
    yield Limit("Start: `--help`", wall, partial(start, "--help"), 0.4)
    yield Limit("Start: `list`", wall, partial(start, "list"), 0.4)
    yield Limit("Start: `theory lpr_ar1`", wall, partial(start, "theory", "lpr_ar1"), 1.5)
    yield Limit("Start: a tiny run, with its report", wall, partial(start, *tiny_run), 4)
    yield Limit("Start: the first `run lpr_ar1` to 2^20, which compiles", wall, first_run, 7)

    yield Limit("Far: `lpr_ar1` past n = 1e24, on two cores", wall, lambda: far_ladder().wall, 20)
    yield Limit("Far: `lpr_ar1` past n = 1e24, on two cores", "GB", lambda: far_ladder().gigabytes, None)
    yield Limit("Many: a sweep of 200 small cells", "s", sweep, 15)
    yield Limit("Many: `fit` with 1,000 groups", "s", partial(fit, 1000, 50), 20)
    yield Limit("Many: `fit` on a CSV file of 1e6 rows", "s", partial(fit, 1, 200_000), None)
    for name, sampling in (("lpr_ar1", "auto"), ("lpr_ar1", "paths"), ("kde_ar1", "paths")):
        yield Limit(f"Memory: `{name}` to n = 1e8, sampling={sampling}", "GB", partial(memory, name, sampling), 4)
