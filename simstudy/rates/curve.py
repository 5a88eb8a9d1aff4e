"""The risk at each size, with the Monte Carlo covariance of its logarithm."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from simstudy.arrays import Array
from simstudy.rates.record import Record, Table
from simstudy.rates.rounding import lost_in_rounding

REPLICATIONS = "replications"
STANDARD_ERRORS = "standard errors"
RESIDUALS = "residuals"

_BORROWED = 4  # replications' worth of the pooled variance that each size borrows, so that no variance is 0 by luck
_FEW = 20  # replications; with more, a size's own variance is trusted when it is the smaller
_NO_SPREAD = 1e-20  # a relative variance that is only rounding
_HUGE = 1e300  # stands for an infinite loss among order statistics

_CLEAR = 4  # standard errors; noise alone reaches this once in 16,000 times
_RARE = 5  # a mean of zeros and fewer other losses than this has no usable logarithm


@dataclass(frozen=True, kw_only=True)
class Curve:
    """One entry per size, in increasing order. For an index that tends to 0, the size is its reciprocal.

    Attributes:
        sizes: The sizes.
        risk: The mean loss, or its quantile.
        se: Its standard error.
        logs: The log of its size, for it may be negative, less the bias that taking the log of a mean brings.
        covariance: Of `logs`; zero if `source` is RESIDUALS.
        typical: A smooth version of its diagonal, which sets a fit's weights.
        dof: The degrees of freedom behind each variance.
        counts: The replications that did not fail.
        failed: Those that did.
        ceiling: Where the risk cannot be told from 0, a bound on it; elsewhere NaN.
        dominated: Whether one replication carries a share of the mean that light tails do not explain.
        source: Where the errors come from: REPLICATIONS, STANDARD_ERRORS or, failing both, RESIDUALS.
        paired: Whether the sizes share data.
    """

    sizes: Array
    risk: Array
    se: Array
    logs: Array
    covariance: Array
    typical: Array
    dof: Array
    counts: Array
    failed: Array
    ceiling: Array
    dominated: Array
    source: str
    paired: bool = False

    @property
    def totals(self) -> Array:
        """The replications at each size, failed or not."""
        return self.counts + self.failed

    def only(self, keep: Array) -> "Curve":
        """The sizes for which `keep` is true."""
        arrays = {name: value[keep] for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        arrays["covariance"] = self.covariance[np.ix_(keep, keep)]
        return replace(self, **arrays)  # type: ignore[arg-type]

    def in_rounding(self, power: int = 1) -> Array:
        """Whether each size is lost in rounding error, if the loss is the error to this `power`."""
        return lost_in_rounding(self.sizes, self.logs, np.sqrt(np.diag(self.covariance)), power)

    def in_noise(self, power: int = 1) -> Array:
        """Whether each size's risk cannot be told from 0, and so is only bounded."""
        return ~np.isnan(self.ceiling) & ~self.in_rounding(power)

    def usable(self, power: int = 1) -> "Curve":
        """The sizes that have a risk, and one that is lost neither in rounding nor in noise."""
        return self.only(np.isfinite(self.logs) & np.isnan(self.ceiling) & ~self.in_rounding(power))


def curve_of(table: Table, record: Record, column: str = "loss") -> Curve:
    """The risk curve of one column of a table with one free index."""
    axis = record.axes[0]
    sizes = axis.size(np.asarray(table[axis.name], float))
    values = np.asarray(table[column], float)
    if "se" not in table:
        pairing = np.asarray(table["replication"]) if record.paired else None
        return from_replications(sizes, values, record.quantile, pairing)

    curve = from_summary(sizes, values, np.asarray(table["se"], float))
    if "replications" not in table:
        return curve
    order = np.argsort(sizes)
    totals = np.asarray(table["replications"])[order]
    failed = np.asarray(table.get("failed", np.zeros_like(totals)))[order]
    return replace(curve, counts=totals - failed, failed=failed)


def from_summary(sizes: Array, risk: Array, se: Array | None = None) -> Curve:
    """The curve of one risk per size, with its standard error if that is known."""
    order = np.argsort(sizes)
    risk = np.asarray(risk, float)[order]
    se = np.zeros(len(risk)) if se is None else np.nan_to_num(np.asarray(se, float)[order])
    with np.errstate(all="ignore"):
        logs = np.log(np.abs(risk))
        variance = np.nan_to_num((se / risk) ** 2, posinf=0)
    failed = np.isnan(risk).astype(int)
    return Curve(
        sizes=np.asarray(sizes, float)[order],
        risk=risk,
        se=se,
        logs=logs,
        covariance=np.diag(variance),
        typical=variance,
        dof=np.full(len(risk), np.inf),
        counts=1 - failed,
        failed=failed,
        ceiling=_summary_ceilings(np.abs(risk), se),
        dominated=np.zeros(len(risk), bool),
        source=STANDARD_ERRORS if se.any() else RESIDUALS,
    )


def _summary_ceilings(risk: Array, se: Array) -> Array:
    """Bounds on the risks that are within a few standard errors of 0, or are written as 0.

    A table is merely rough if its noise shrinks with the risk: no size is nearly 0, and none is far clearer of it.
    """
    ceiling = np.full(len(risk), np.nan)
    lost = risk < _CLEAR * se
    if (risk < _CLEAR / 2 * se).any() or ((risk > 3 * _CLEAR * se) & (se > 0)).any():
        ceiling[lost] = risk[lost] + _CLEAR * se[lost]
    zero = (risk == 0) & (se == 0)
    if zero.any():
        written = [np.format_float_positional(value) for value in risk[np.isfinite(risk)]]
        decimals = max(len(text.partition(".")[2]) for text in written)
        ceiling[zero] = 0.5 * 10.0**-decimals  # a table's 0.000 may have been rounded
    return ceiling


class _Risk(NamedTuple):
    """One size's risk, the bias in its logarithm, and each replication's influence on that logarithm."""

    value: float
    log_bias: float
    influences: Array


def _mean(losses: Array) -> _Risk:
    """The mean, with influences by the jackknife; or by the delta method, if losses of both signs may cancel."""
    count = len(losses)
    with np.errstate(over="ignore", invalid="ignore"):
        mean = float(losses.mean())
    if count < 2 or not 0 < abs(mean) < np.inf:
        return _Risk(mean, 0.0, np.zeros(count))
    if losses.min() < 0:
        return _Risk(mean, 0.0, losses / mean - 1)
    without = np.log1p(np.maximum((1 - losses / mean) / (count - 1), -0.99))
    bias = max((count - 1) * float(without.mean()), -1 / count**0.5)
    return _Risk(mean, bias, (count - 1) * (without.mean() - without))


def _quantile(losses: Array, level: float) -> _Risk:
    """A quantile, with influences by Bahadur's representation, and the density from the order statistics near it."""
    count = len(losses)
    reach = float(ndtri(0.975)) * (level * (1 - level) / count) ** 0.5
    levels = np.clip([level - reach, level, level + reach], 0.5 / count, 1 - 0.5 / count)
    low, middle, high = np.quantile(np.clip(losses, -_HUGE, _HUGE), levels, method="median_unbiased")
    if middle > losses[np.isfinite(losses)].max(initial=0):
        return _Risk(np.inf, 0.0, np.zeros(count))
    if middle < 0:
        mirrored = _quantile(-losses, 1 - level)
        return mirrored._replace(value=-mirrored.value)
    if count < 2 or middle == 0 or levels[2] <= levels[0]:
        return _Risk(float(middle), 0.0, np.zeros(count))
    sparsity = (np.log(high) - np.log(max(low, middle / 100))) / (levels[2] - levels[0])
    return _Risk(float(middle), 0.0, sparsity * (level - (losses < middle) - (losses == middle) / 2))


def _risk(losses: Array, quantile: float | None) -> _Risk:
    if not len(losses):
        return _Risk(np.nan, 0.0, losses)
    if quantile:
        return _quantile(losses, quantile)
    return _mean(losses)


def _variances(influences: list[Array], of_quantile: bool) -> tuple[Array, Array, Array]:
    """Each log risk's own variance, the ladder's typical one, and the degrees of freedom of the first.

    Sizes with few replications borrow from the others. Skewed losses have fewer degrees of freedom.
    """
    counts = np.array([len(each) for each in influences])
    squares = np.array([each @ each for each in influences])
    spare = np.maximum(counts - 1, 0)
    own = squares / np.maximum(spare, 1)
    pooled = squares.sum() / spare.sum()
    if spare.min() > _FEW:
        pooled = float(np.median(own[squares > 0]))  # which one size with an outlier does not move
    borrowed = np.where(spare > _FEW, np.minimum(pooled, own), pooled)
    variance = (squares + _BORROWED * borrowed) / (spare + _BORROWED)

    if of_quantile:
        dof = np.minimum(spare, 3 * counts**0.5)
    else:
        fourths = np.array([np.square(each) @ np.square(each) for each in influences])
        varying = squares > 0
        kurtosis = np.mean(counts[varying] * fourths[varying] / squares[varying] ** 2)
        dof = spare * min(1, 2 / max(kurtosis - 1, 1e-9))
    dof = np.maximum(dof + min(_BORROWED, dof.mean()), 0.2)
    return variance / np.maximum(counts, 1), pooled / np.maximum(counts, 1), dof


def _correlation(influences: list[Array], groups: list[Array], pairing: Array) -> Array:
    """The correlation of the influence values, which is what resampling whole replications converges to."""
    names, labels = np.unique(pairing, return_inverse=True)
    table = np.zeros((len(groups), len(names)))
    for row, rows, each in zip(table, groups, influences):
        row[labels[rows]] = each / (np.linalg.norm(each) or 1)
    correlation = table @ table.T
    np.fill_diagonal(correlation, 1)
    return correlation


def _dominated(losses: Array) -> bool:
    """Whether the largest loss's share of the sum is above a tenth, and beyond what squared normals give.

    Zeros do not count: a loss that is mostly 0 is rare, not heavy-tailed.
    """
    count = np.count_nonzero(losses)
    if count < 10 or np.isinf(losses).any():
        return False
    extreme = 2 * np.log(count) + 16
    return bool(losses.max() > losses.sum() * max(0.1, extreme / (count + extreme)))


def _rare_ceilings(samples: list[Array]) -> Array:
    """Bounds on the means of losses that are nearly all 0: a Poisson bound on their share, times their usual size."""
    ceiling = np.full(len(samples), np.nan)
    usual = np.inf
    for index, losses in enumerate(samples):
        events = np.count_nonzero(losses)
        if events:
            usual = losses.sum() / events
        if events < min(_RARE, len(losses)):
            ceiling[index] = usual * (events + 2 * events**0.5 + 3) / len(losses)
    return ceiling


def from_replications(sizes: Array, loss: Array, quantile: float | None = None, pairing: Array | None = None) -> Curve:
    """The curve of a table with one entry per replication.

    Args:
        sizes: Each replication's size.
        loss: Its loss. NaN is a failed replication; an infinite loss counts as infinite.
        quantile: The quantile that is the risk; None for the mean.
        pairing: Replications with one value of this come from the same data.
    """
    if (sizes[1:] < sizes[:-1]).any():
        order = np.argsort(sizes, kind="stable")
        sizes, loss, pairing = sizes[order], loss[order], None if pairing is None else pairing[order]
    starts = np.flatnonzero(np.append(True, sizes[1:] != sizes[:-1]))
    ladder, totals = sizes[starts], np.diff(starts, append=len(sizes))
    known = [~np.isnan(losses) for losses in np.split(loss, starts[1:])]
    samples = [losses if kept.all() else losses[kept] for losses, kept in zip(np.split(loss, starts[1:]), known)]
    counts = np.array([len(losses) for losses in samples])
    risks = [_risk(losses, quantile) for losses in samples]
    influences = [risk.influences for risk in risks]

    bare = from_summary(ladder, np.array([risk.value for risk in risks]))
    bare = replace(bare, counts=counts, failed=totals - counts)
    if sum(each @ each for each in influences) <= _NO_SPREAD * counts.sum():
        return bare

    variance, typical, dof = _variances(influences, of_quantile=bool(quantile))
    correlation = np.eye(len(ladder))
    if pairing is not None:
        groups = [start + np.flatnonzero(kept) for start, kept in zip(starts, known)]
        correlation = _correlation(influences, groups, pairing)
    curve = replace(
        bare,
        se=np.nan_to_num(np.abs(bare.risk), nan=np.nan, posinf=np.nan) * np.sqrt(variance),
        logs=bare.logs - [risk.log_bias for risk in risks],
        covariance=correlation * np.sqrt(np.outer(variance, variance)),
        typical=typical,
        dof=dof,
        source=REPLICATIONS,
        paired=pairing is not None,
    )
    if quantile:
        return curve
    is_signed = any((losses < 0).any() for losses in samples)
    ceiling = _summary_ceilings(np.abs(curve.risk), curve.se) if is_signed else _rare_ceilings(samples)
    return replace(curve, ceiling=ceiling, dominated=np.array([_dominated(np.abs(each)) for each in samples]))
