"""The fastest short scripts that do the work of our studies.

Those for large n bin the data, so they are approximate. Those for a journal's sizes are exact, on our grid.
"""

import os
import shutil
import subprocess
from collections.abc import Callable

from timing import Missing

# isort: split
import numpy as np
from numba import njit
from numpy.random import SFC64, Generator
from scipy.signal import lfilter
from scipy.stats import norm

RHO = 0.6
BINS = 401
PER_BANDWIDTH = 16  # points of the sup loss's grid
STACK = 200  # paths in one matrix product


def _rate(n: int) -> float:
    return (np.log(n) / n) ** 0.2


def _grid(low: float, high: float, h: float) -> np.ndarray:
    return np.append(np.arange(low, high, h / PER_BANDWIDTH), high)


def numpy_ar1(rng: Generator, count: int, n: int) -> np.ndarray:
    return lfilter([np.sqrt(1 - RHO**2)], [1, -RHO], rng.standard_normal((count, n)))


@njit(fastmath=True)
def numba_ar1(rng: Generator, count: int, n: int) -> np.ndarray:
    paths = np.empty((count, n))
    for row in range(count):
        value = rng.standard_normal()
        for t in range(n):
            value = RHO * value + np.sqrt(1 - RHO**2) * rng.standard_normal()
            paths[row, t] = value
    return paths


def _local_linear(x: np.ndarray, counts: np.ndarray | int, grid: np.ndarray, h: float) -> np.ndarray:
    """The matrix from the sums of y at the positions x to the fits on the grid."""
    u = (x - grid[:, None]) / h
    weights = np.maximum(1 - u * u, 0)
    s0, s1, s2 = ((weights * counts * u**k).sum(axis=1, keepdims=True) for k in range(3))
    return weights * (s2 - s1 * u) / (s0 * s2 - s1 * s1)


def binned_lpr_study(sizes: list[int], replications: int) -> list[float]:
    """The smoother's matrix and the binned truth are built once per size."""
    rng = Generator(SFC64(0))
    grid = np.linspace(0, 1, BINS)
    risks = []
    for n in sizes:
        x = np.linspace(0, 1, n)
        starts = np.arange(BINS) * n // BINS
        counts = np.diff(starts, append=n)
        smoother = _local_linear(np.add.reduceat(x, starts) / counts, counts, grid, 0.5 * _rate(n))
        bias = smoother @ np.add.reduceat(np.sin(2 * np.pi * x), starts) - np.sin(2 * np.pi * grid)
        sums = (np.add.reduceat(numpy_ar1(rng, 1, n)[0], starts) for _ in range(replications))
        risks.append(np.mean([np.abs(bias + smoother @ each).max() for each in sums]))
    return risks


def binned_kde_study(sizes: list[int], replications: int) -> list[float]:
    from fast_histogram import histogram1d

    rng = Generator(SFC64(0))
    step = 4 / (BINS - 1)
    truth = norm.pdf(np.linspace(-2, 2, BINS))
    risks = []
    for n in sizes:
        h = 2 * _rate(n)
        reach = int(h / step)
        kernel = 0.75 * (1 - (np.arange(-reach, reach + 1) * step / h) ** 2) / (n * h)
        end = 2 + (reach + 0.5) * step
        paths = (numpy_ar1(rng, 1, n)[0] for _ in range(replications))
        histograms = (histogram1d(path, BINS + 2 * reach, (-end, end)) for path in paths)
        risks.append(np.mean([np.abs(np.convolve(counts, kernel, "valid") - truth).max() for counts in histograms]))
    return risks


def matrix_lpr_study(sizes: list[int], replications: int, ar1: Callable) -> list[float]:
    """One matrix product for each stack of paths."""
    rng = Generator(SFC64(0))
    risks = []
    for n in sizes:
        x = np.linspace(0, 1, n)
        h = 0.5 * _rate(n)
        grid = _grid(0, 1, h)
        smoother = _local_linear(x, 1, grid, h)
        bias = smoother @ np.sin(2 * np.pi * x) - np.sin(2 * np.pi * grid)
        errors = (ar1(rng, STACK, n) @ smoother.T + bias for _ in range(replications // STACK))
        risks.append(np.mean([np.abs(each).max(axis=1) for each in errors]))
    return risks


@njit(fastmath=True)
def _kde_risk(rng: Generator, n: int, replications: int, h: float, grid: np.ndarray, truth: np.ndarray) -> float:
    total = 0.0
    for _ in range(replications):
        estimate = np.zeros(len(grid))
        for z in numba_ar1(rng, 1, n)[0]:
            first = max(int((z - h - grid[0]) * PER_BANDWIDTH / h), 0)
            near = slice(first, first + 2 * PER_BANDWIDTH + 2)
            points = grid[near]
            sums = estimate[near]
            for i in range(len(points)):
                sums[i] += max(1 - ((z - points[i]) / h) ** 2, 0.0)
        total += np.abs(estimate * (0.75 / (n * h)) - truth).max()
    return total / replications


def direct_kde_study(sizes: list[int], replications: int) -> list[float]:
    """Each observation adds its weight to the grid points within its reach."""
    rng = Generator(SFC64(0))
    risks = []
    for n in sizes:
        h = 2 * _rate(n)
        grid = _grid(-2, 2, h)
        risks.append(_kde_risk(rng, n, replications, h, grid, norm.pdf(grid)))
    return risks


_KERNSMOOTH = """
for (n in sizes) {
  x <- seq(0, 1, length.out = n)
  m <- sin(2 * pi * x)
  h <- 0.5 * (log(n) / n)^0.2 / sqrt(5)
  for (r in 1:replications) {
    y <- m + as.numeric(filter(rnorm(n, sd = 0.8), 0.6, "recursive"))
    fit <- locpoly(x, y, degree = 1, bandwidth = h, range.x = c(0, 1))
    max(abs(fit$y - sin(2 * pi * fit$x)))
  }
}
"""

_SIMDESIGN = """
runSimulation(
  createDesign(n = sizes), replications,
  generate = function(condition, fixed_objects) rnorm(condition$n),
  analyse = function(condition, dat, fixed_objects)
    c(mean = mean(dat), median = median(dat), midrange = (min(dat) + max(dat)) / 2),
  summarise = function(condition, results, fixed_objects)
    c(bias = bias(results, parameter = 0), rmse = RMSE(results, parameter = 0)),
  verbose = FALSE, save = FALSE)
"""


def _r_seconds(package: str, script: str, sizes: list[int], replications: int) -> float:
    """The CPU time on R's own clock, so that its start-up does not count. RSCRIPT may name the R to use."""
    rscript = shutil.which(os.environ.get("RSCRIPT", "Rscript"))
    if not rscript or subprocess.run([rscript, "-e", f"library({package})"], capture_output=True).returncode:
        raise Missing(f"needs R with {package} (conda-forge: r-{package.lower()})")
    program = f"""
        library({package})
        sizes <- c({", ".join(map(str, sizes))})
        replications <- {replications}
        seconds <- system.time({{ {script} }})
        cat("\\n", seconds[["user.self"]] + seconds[["sys.self"]])
    """
    done = subprocess.run([rscript, "-"], input=program, capture_output=True, text=True, check=True)
    return float(done.stdout.split()[-1])


def kernsmooth_seconds(sizes: list[int], replications: int) -> float:
    """`lpr_ar1` in R."""
    return _r_seconds("KernSmooth", _KERNSMOOTH, sizes, replications)


def simdesign_seconds(sizes: list[int], replications: int) -> float:
    """The bias and RMSE of the mean, the median and the midrange of normal samples."""
    return _r_seconds("SimDesign", _SIMDESIGN, sizes, replications)
