"""The risk at each size, with the Monte Carlo covariance of its logarithm."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from simstudy.arrays import Array

REPLICATIONS, STANDARD_ERRORS, RESIDUALS = "replications", "standard errors", "residuals"
_PRIOR = 4  # replications' worth of the pooled variance that each size borrows


@dataclass(frozen=True)
class Curve:
    sizes: Array
    risk: Array
    logs: Array  # log risk, less the bias that taking the log of a mean brings
    covariance: Array  # of `logs`; zero if `source` is RESIDUALS
    typical: Array  # a smooth version of its diagonal, which sets the fit's weights
    dof: Array  # behind each variance
    counts: Array  # usable replications
    failed: Array
    dominated: Array  # whether one replication carries a share of the mean that light tails do not explain
    source: str
    paired: bool = False

    @property
    def se(self) -> Array:
        return self.risk * np.sqrt(np.diag(self.covariance))

    def only(self, keep: Array) -> "Curve":
        arrays = {key: value[keep] for key, value in vars(self).items() if isinstance(value, np.ndarray)}
        return replace(self, **{**arrays, "covariance": self.covariance[np.ix_(keep, keep)]})


def from_summary(sizes: Array, risk: Array, se: Array | None = None) -> Curve:
    """From one row per size."""
    order = np.argsort(sizes)
    sizes, risk = np.asarray(sizes, float)[order], np.asarray(risk, float)[order]
    with np.errstate(all="ignore"):
        logs, variance = np.log(risk), np.zeros(len(sizes)) if se is None else (se[order] / risk) ** 2
    usable, variance = np.isfinite(risk), np.where(np.isfinite(variance), variance, 0)
    source = STANDARD_ERRORS if variance.any() else RESIDUALS
    dof, calm = np.full(len(sizes), np.inf), np.zeros(len(sizes), bool)
    return Curve(sizes, risk, logs, np.diag(variance), variance, dof, 1 * usable, 1 * ~usable, calm, source)


def _mean(values: Array) -> tuple[float, float, Array]:
    """The mean, the jackknife's estimate of the bias in its log, and each value's influence on that log."""
    count, mean = len(values), float(values.mean())
    if count < 2 or mean <= 0:
        return mean, 0.0, np.zeros(count)
    without = np.log1p(np.maximum((1 - values / mean) / (count - 1), -0.99))
    return (mean, max((count - 1) * float(without.mean()), -1 / count**0.5), (count - 1) * (without.mean() - without))


def _quantile(values: Array, level: float) -> tuple[float, float, Array]:
    """As `_mean`. The density at the quantile comes from the order statistics around it."""
    count = len(values)
    reach = float(ndtri(0.975)) * (level * (1 - level) / count) ** 0.5
    levels = np.clip([level - reach, level, level + reach], 0.5 / count, 1 - 0.5 / count)
    low, middle, high = np.quantile(values, levels, method="median_unbiased")
    if count < 2 or middle <= 0 or levels[2] <= levels[0]:
        return float(middle), 0.0, np.zeros(count)
    sparsity = np.log(high / max(low, middle / 100)) / (levels[2] - levels[0])
    return float(middle), 0.0, sparsity * (level - (values < middle) - (values == middle) / 2)


def from_replications(n: Array, loss: Array, quantile: float | None = None, pairing: Array | None = None) -> Curve:
    """From one entry per replication. Losses that are not finite count as failed.

    Entries with one value of `pairing` come from the same data. Their covariance across sizes is that
    of their influence values, which is what resampling whole replications converges to.
    """
    order = np.argsort(n, kind="stable")
    sizes, starts, totals = np.unique(n[order], return_index=True, return_counts=True)
    groups = [rows[np.isfinite(loss[rows])] for rows in np.split(order, starts[1:])]
    counts = np.array([len(rows) for rows in groups])
    fits = [
        (np.nan, 0.0, np.zeros(0))
        if not len(rows)
        else _quantile(loss[rows], quantile)
        if quantile
        else _mean(loss[rows])
        for rows in groups
    ]
    risk, influences = np.array([fit[0] for fit in fits]), [fit[2] for fit in fits]
    squares, spare = np.array([each @ each for each in influences]), np.maximum(counts - 1, 0)
    summary = replace(from_summary(sizes, risk), counts=counts, failed=totals - counts)
    if squares.sum() <= 1e-20 * spare.sum():
        return summary

    pooled = (
        float(np.median((squares / np.maximum(spare, 1))[squares > 0]))
        if spare.min() > 20
        else squares.sum() / spare.sum()
    )
    variance = (squares + _PRIOR * np.minimum(pooled, np.where(spare > 20, squares / np.maximum(spare, 1), np.inf))) / (
        spare + _PRIOR
    )
    variance /= np.maximum(counts, 1)
    kurtosis = np.mean([len(each) * (each**4).sum() / (each @ each) ** 2 for each in influences if each.any()])
    effective = spare * min(1, 2 / max(kurtosis - 1, 1e-9)) if not quantile else np.minimum(spare, 3 * counts**0.5)
    dof = np.maximum(effective + np.minimum(_PRIOR, effective.sum() / len(sizes)), 0.2)
    correlation = np.eye(len(sizes))
    if pairing is not None:
        labels, table = (np.unique(pairing, return_inverse=True)[1], np.zeros((len(sizes), len(np.unique(pairing)))))
        for row, rows, each, total in zip(table, groups, influences, squares):
            row[labels[rows]] = each / (total**0.5 or 1)
        correlation = table @ table.T
        np.fill_diagonal(correlation, 1)

    largest = np.array([loss[rows].max() / (loss[rows].sum() or 1) if len(rows) else 0 for rows in groups])
    extreme = 2 * np.log(np.maximum(counts, 1)) + 16  # a squared normal's maximum stays below this
    return replace(
        summary,
        logs=summary.logs - np.array([fit[1] for fit in fits]),
        covariance=correlation * np.sqrt(np.outer(variance, variance)),
        typical=pooled / np.maximum(counts, 1),
        dof=dof,
        dominated=(largest > np.maximum(0.1, extreme / (counts + extreme))) & (counts >= 10) & (not quantile),
        source=REPLICATIONS,
        paired=pairing is not None,
    )
