"""The risk at each size, with the Monte Carlo covariance of its logarithm."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from simstudy.arrays import Array

REPLICATIONS, STANDARD_ERRORS, RESIDUALS = "replications", "standard errors", "residuals"
_PRIOR = 4  # replications' worth of the pooled variance that each size borrows
_FEW = 20  # replications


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
    return mean, max((count - 1) * float(without.mean()), -1 / count**0.5), (count - 1) * (without.mean() - without)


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


def _risk(values: Array, quantile: float | None) -> tuple[float, float, Array]:
    if not len(values):
        return np.nan, 0.0, values
    return _quantile(values, quantile) if quantile else _mean(values)


def _variances(influences: list[Array], quantile: bool) -> tuple[Array, Array, Array]:
    """Of each log risk: its own variance, the ladder's typical one, and the degrees of freedom of the first.

    Sizes with few replications borrow from the others. Skewed losses have fewer degrees of freedom.
    """
    counts = np.array([len(each) for each in influences])
    squares = np.array([each @ each for each in influences])
    spare = np.maximum(counts - 1, 0)
    own = squares / np.maximum(spare, 1)
    pooled = float(np.median(own[squares > 0])) if spare.min() > _FEW else squares.sum() / spare.sum()
    borrowed = np.where(spare > _FEW, np.minimum(pooled, own), pooled)
    kurtosis = np.mean([len(each) * (each**4).sum() / (each @ each) ** 2 for each in influences if each.any()])
    dof = np.minimum(spare, 3 * counts**0.5) if quantile else spare * min(1, 2 / max(kurtosis - 1, 1e-9))
    dof = np.maximum(dof + min(_PRIOR, dof.mean()), 0.2)
    return (squares + _PRIOR * borrowed) / (spare + _PRIOR) / np.maximum(counts, 1), pooled / np.maximum(counts, 1), dof


def _correlation(influences: list[Array], groups: list[Array], pairing: Array) -> Array:
    """That of the influence values, which is what resampling whole replications converges to."""
    names, labels = np.unique(pairing, return_inverse=True)
    table = np.zeros((len(groups), len(names)))
    for row, rows, each in zip(table, groups, influences):
        row[labels[rows]] = each / (np.linalg.norm(each) or 1)
    correlation = table @ table.T
    np.fill_diagonal(correlation, 1)
    return correlation


def _dominated(values: Array) -> bool:
    """Whether the largest value's share of the sum is above a tenth, and beyond what squared normals give."""
    extreme = 2 * np.log(max(len(values), 1)) + 16
    return len(values) >= 10 and values.max() > values.sum() * max(0.1, extreme / (len(values) + extreme))


def from_replications(n: Array, loss: Array, quantile: float | None = None, pairing: Array | None = None) -> Curve:
    """From one entry per replication. Entries with one value of `pairing` come from the same data.

    Losses that are not finite count as failed.
    """
    order = np.argsort(n, kind="stable")
    sizes, starts, totals = np.unique(n[order], return_index=True, return_counts=True)
    groups = [rows[np.isfinite(loss[rows])] for rows in np.split(order, starts[1:])]
    counts = np.array([len(rows) for rows in groups])
    risk, biases, influences = map(list, zip(*(_risk(loss[rows], quantile) for rows in groups)))
    summary = replace(from_summary(sizes, np.array(risk)), counts=counts, failed=totals - counts)
    if sum(each @ each for each in influences) <= 1e-20 * counts.sum():
        return summary
    variance, typical, dof = _variances(influences, bool(quantile))
    correlation = np.eye(len(sizes)) if pairing is None else _correlation(influences, groups, pairing)
    return replace(
        summary,
        logs=summary.logs - biases,
        covariance=correlation * np.sqrt(np.outer(variance, variance)),
        typical=typical,
        dof=dof,
        dominated=np.array([not quantile and _dominated(loss[rows]) for rows in groups]),
        source=REPLICATIONS,
        paired=pairing is not None,
    )
