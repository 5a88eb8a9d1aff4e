"""The fastest versions of our studies that other packages allow. They bin, so they are approximate."""

import shutil
import subprocess

import numpy as np
from scipy.signal import lfilter
from scipy.stats import norm

RHO, BINS = 0.6, 401


def _ar1(n: int, rng: np.random.Generator) -> np.ndarray:
    return lfilter([np.sqrt(1 - RHO**2)], [1, -RHO], rng.standard_normal(n))


def lpr_study(sizes: list[int], replications: int) -> list[float]:
    """The smoother's matrix and the binned truth are built once per size."""
    rng, risks, grid = np.random.Generator(np.random.SFC64(0)), [], np.linspace(0, 1, BINS)
    for n in sizes:
        x, h = np.linspace(0, 1, n), 0.5 * (np.log(n) / n) ** 0.2
        starts = np.arange(BINS) * n // BINS
        counts = np.diff(starts, append=n)
        u = (np.add.reduceat(x, starts) / counts - grid[:, None]) / h
        weights = np.maximum(1 - u * u, 0)
        s0, s1, s2 = ((weights * counts * u**k).sum(axis=1, keepdims=True) for k in range(3))
        smoother = weights * (s2 - s1 * u) / (s0 * s2 - s1 * s1)
        bias = smoother @ np.add.reduceat(np.sin(2 * np.pi * x), starts) - np.sin(2 * np.pi * grid)
        risks.append(
            np.mean(
                [np.abs(bias + smoother @ np.add.reduceat(_ar1(n, rng), starts)).max() for _ in range(replications)]
            )
        )
    return risks


def kde_study(sizes: list[int], replications: int) -> list[float]:
    from fast_histogram import histogram1d

    rng, risks, step = np.random.Generator(np.random.SFC64(0)), [], 4 / (BINS - 1)
    truth = norm.pdf(np.linspace(-2, 2, BINS))
    for n in sizes:
        h = 2 * (np.log(n) / n) ** 0.2
        reach = int(h / step)
        kernel = 0.75 * (1 - (np.arange(-reach, reach + 1) * step / h) ** 2) / (n * h)
        end = 2 + (reach + 0.5) * step
        histograms = (histogram1d(_ar1(n, rng), BINS + 2 * reach, (-end, end)) for _ in range(replications))
        risks.append(np.mean([np.abs(np.convolve(counts, kernel, "valid") - truth).max() for counts in histograms]))
    return risks


_R_STUDY = """
suppressMessages(library(KernSmooth))
seconds <- system.time(for (n in 2^(10:20)) {
  x <- seq(0, 1, length.out = n); m <- sin(2 * pi * x); h <- 0.5 * (log(n) / n)^0.2 / sqrt(5)
  for (r in 1:%d) {
    y <- m + as.numeric(filter(rnorm(n, sd = 0.8), 0.6, "recursive"))
    fit <- locpoly(x, y, degree = 1, bandwidth = h, range.x = c(0, 1))
    max(abs(fit$y - sin(2 * pi * fit$x)))
  }
})
cat(seconds[["elapsed"]])
"""


def r_study_seconds(replications: int) -> float:
    """R's own clock, so that its start-up does not count."""
    done = shutil.which("Rscript") and subprocess.run(
        ["Rscript", "-e", _R_STUDY % replications], capture_output=True, text=True
    )
    if not done or done.returncode:
        raise ImportError("R with KernSmooth")
    return float(done.stdout)
