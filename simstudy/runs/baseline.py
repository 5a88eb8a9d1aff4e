"""What a baseline keeps of a result, and which changes in it are more than Monte Carlo noise."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit

from simstudy.arrays import Array
from simstudy.errors import capitalised
from simstudy.ladder import Point
from simstudy.rates.curve import RESIDUALS, from_replications
from simstudy.rates.fit import HOLDS, VIOLATED, Fit
from simstudy.rates.record import PARTS, Record, Table

FALSE_ALARM = 0.002  # for one whole check of unchanged code
_EXACT = 1e-6  # the relative change that is allowed to a quantity with no Monte Carlo error
_SINGLES = 24  # replications of each point whose own values are kept
_SINGLES_IN_ALL = 192  # the least, over the whole ladder
_DIGITS = 7  # to which those are kept
_ROUNDED = 1e-5  # a relative change that their rounding cannot make
_NO_QUANTITIES = ("replication", "error", "sampling", "seconds")
_RISKS = {
    "loss": "the error",
    "bias": "the bias part",
    "stochastic": "the stochastic part",
    "bandwidth": "the bandwidth",
}


@dataclass(frozen=True)
class LogRisks:
    """A positive quantity along the ladder.

    Attributes:
        log_risk: The log of its mean or quantile at each point.
        dof: The degrees of freedom behind each variance.
        covariance: Their variances, or their covariance if the points share data. None without Monte Carlo error.
    """

    log_risk: list[float]
    dof: float
    covariance: Any = None

    @property
    def matrix(self) -> Array:
        """The covariance in full."""
        spread = np.nan_to_num(np.array(self.covariance or np.zeros(len(self.log_risk)), float))
        return np.diag(spread) if spread.ndim == 1 else spread


@dataclass(frozen=True)
class Means:
    """A signed quantity's mean at each point, with its standard error."""

    value: list[float]
    se: list[float]


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    """One model and estimator, as a baseline keeps them.

    Attributes:
        at: The value of each parameter. A study with parameters has a snapshot for each combination.
        sizes: The value of the free index at each point; on a grid, a list of values.
        infinite: How many losses were infinite, over all points; None if that was not kept.
        curves: The loss, its parts and the bandwidth.
        means: Every other quantity.
        singles: Each quantity's first values at each point, which a run on the same streams can be paired with.

    The others are those of the `Fit`.
    """

    label: str | None = None
    at: dict[str, float] = field(default_factory=dict)
    seed: int | None = None
    verdict: str | None
    exponent: float | None
    theory_exponent: float | None
    log_power: float
    rate: str | None = None
    sizes: list[Any]
    replications: list[int]
    failed: list[int]
    infinite: int | None = None
    curves: dict[str, LogRisks]
    means: dict[str, Means] = field(default_factory=dict)
    singles: dict[str, list[list[float]]] = field(default_factory=dict)

    @property
    def where(self) -> str:
        """The parameters' values, as words that can follow a quantity's name."""
        return f" with {', '.join(f'{name} = {value:g}' for name, value in self.at.items())}" if self.at else ""

    @property
    def tests(self) -> int:
        """How many of its comparisons can go wrong by chance."""
        random = sum(curve.covariance is not None for curve in self.curves.values())
        return 1 + (3 + len(self.sizes)) * (random + len(self.means) + len(self.singles))


def snapshots(rows: Table, points: Sequence[Point], record: Record, fit: Fit) -> list[Snapshot]:
    """What is kept of a pair's rows, which lie at `points`: a snapshot for each combination of its parameters."""
    if not record.over:
        return [_snapshot(rows, points, record, fit)]
    values = np.column_stack([rows[name] for name in record.over])
    found = []
    for combination in np.unique(values, axis=0):
        chosen = (values == combination).all(axis=1)
        own = {name: column[chosen] for name, column in rows.items() if name not in record.over}
        found.append(replace(_snapshot(own, points, record, fit), at=dict(zip(record.over, combination.tolist()))))
    return found


def _snapshot(rows: Table, points: Sequence[Point], record: Record, fit: Fit) -> Snapshot:
    place = _positions(rows, points)
    groups = [np.flatnonzero(place == position) for position in range(len(points))]
    numbers = [name for name in rows if name not in (*points[0], *_NO_QUANTITIES) and rows[name].dtype != object]
    quantities = [name for name in numbers if np.isfinite(rows[name]).any()]
    risks = [name for name in quantities if name == "loss" or (name in _RISKS and "sampling" in rows)]
    risks = [name for name in risks if not (rows[name] < 0).any()]  # a signed loss has no logarithm
    curves = {name: _log_risks(place, rows, name, record) for name in risks}
    for name in _negligible(curves, record, fit):
        curves.pop(name, None)

    signed = [name for name in quantities if name not in risks]
    paired = [name for name in quantities if name == "loss" or name in signed]
    count = max(_SINGLES, _SINGLES_IN_ALL // len(points))
    has_failed = np.isnan(rows["loss"]) if "loss" in quantities else rows["error"].astype(bool)
    return Snapshot(
        label=fit.label,
        seed=record.seed,
        verdict=fit.verdict,
        exponent=fit.exponent,
        theory_exponent=fit.theory_exponent,
        log_power=fit.log_power,
        rate=record.theory.rate if record.theory and len(record.axes) > 1 else None,
        sizes=[point[record.axes[0].name] if len(point) == 1 else list(point.values()) for point in points],
        replications=[len(group) for group in groups],
        failed=[int(has_failed[group].sum()) for group in groups],
        infinite=int(np.isinf(rows.get("loss", ())).sum()),
        curves=curves,
        means={name: _means([rows[name][group] for group in groups]) for name in signed},
        singles={name: [_rounded(rows[name][group[:count]]) for group in groups] for name in paired},
    )


def _positions(rows: Table, points: Sequence[Point]) -> Array:
    """Each row's position on the ladder."""
    place = np.zeros(len(rows["replication"]), int)
    for position, point in enumerate(points):
        place[np.all([rows[axis.name] == float(point[axis.name]) for axis in point.axes], axis=0)] = position
    return place


def _rounded(values: Any) -> Any:
    return np.vectorize(lambda value: float(f"{value:.{_DIGITS}g}"), otypes=[float])(values).tolist()


def _log_risks(place: Array, rows: Table, name: str, record: Record) -> LogRisks:
    pairing = rows["replication"] if record.paired else None
    curve = from_replications(place + 1, rows[name], record.quantile, pairing)
    spread = curve.covariance if curve.paired else np.diag(curve.covariance)
    dof = float(min(np.median(curve.dof), 1e6))
    return LogRisks(curve.logs.round(9).tolist(), dof, None if curve.source == RESIDUALS else _rounded(spread))


def _negligible(curves: dict[str, LogRisks], record: Record, fit: Fit) -> list[str]:
    """Parts that are only rounding; and an oracle's choices, which vary with the seed as no replication shows."""
    if record.bandwidth_is_chosen and "bandwidth" in curves and curves["bandwidth"].covariance is None:
        return [*PARTS, "bandwidth"]
    return [part for part in PARTS if part not in fit.terms or not fit.terms[part].risk]


def _means(groups: Sequence[Array]) -> Means:
    value, se = zip(*(_mean_with_se(values[np.isfinite(values)]) for values in groups))
    return Means(list(value), list(se))


def _mean_with_se(values: Array) -> tuple[float, float]:
    """The mean and its standard error, both of which are NaN for fewer than two values."""
    if len(values) < 2:
        return math.nan, math.nan
    return float(values.mean()), float(values.std(ddof=1) / math.sqrt(len(values)))


def changes(old: Snapshot, new: Snapshot, points: Sequence[Point], tests: int) -> list[str]:
    """What moved. `tests` counts the comparisons of the whole check, which share its false alarms by Bonferroni."""
    if old.sizes != new.sizes:
        return [f"The sizes changed from {old.sizes} to {new.sizes}."]
    level = 1 - FALSE_ALARM / tests / 2
    found = [*_claim_changes(old, new), *_failure_changes(old, new, level)]

    for key in [*(old.curves | new.curves), *old.means]:  # a further quantity is no regression
        found += _quantity_changes(key, old, new, points, level)

    # Chance alone moves a study in and out of `inconclusive`, so that counts only beside another change.
    if old.verdict != new.verdict and (found or {old.verdict, new.verdict} == {HOLDS, VIOLATED}):
        found.insert(0, f"The verdict changed from {old.verdict} to {new.verdict}.")
    return found


def _quantity_changes(key: str, old: Snapshot, new: Snapshot, points: Sequence[Point], level: float) -> list[str]:
    """How a quantity moved, by its risks or its means; and, if those have not, replication by replication."""
    name = _RISKS[key] if key in old.curves | new.curves else f"the quantity {key}"
    name += new.where
    if key in old.curves and key in new.curves:
        moved = _risk_shifts(name, points, old.curves[key], new.curves[key], level)
    elif key in old.means and key in new.means:
        moved = _mean_shifts(name, points, old, new, key, level)
    elif key in old.curves or key in old.means:
        moved = [f"{capitalised(name)} is no longer measured."]
    else:
        moved = [f"{capitalised(name)} is now measured."]
    if not moved and old.seed == new.seed and key in old.singles and key in new.singles:
        return _paired_shifts(name, points, old.singles[key], new.singles[key], level)
    return moved


def _claim_changes(old: Snapshot, new: Snapshot) -> Iterator[str]:
    before = (old.theory_exponent, old.log_power)
    after = (new.theory_exponent, new.log_power)
    if before != after:
        yield f"The claimed exponent and log power changed from {before} to {after}."
    if old.rate != new.rate:
        yield f"The claimed bound changed from {old.rate} to {new.rate}."


def _failure_changes(old: Snapshot, new: Snapshot, level: float) -> Iterator[str]:
    """Changes in the share of replications that failed, and in the share whose loss was infinite."""
    shares = {"Failed replications": (sum(old.failed), sum(new.failed))}
    if old.infinite is not None and new.infinite is not None:
        shares["Infinite losses"] = (old.infinite, new.infinite)
    old_total = sum(old.replications)
    new_total = sum(new.replications)
    se = math.sqrt(1 / old_total + 1 / new_total)
    for name, (before, after) in shares.items():
        if abs(_anscombe(after, new_total) - _anscombe(before, old_total)) > ndtri(level) * se:
            yield f"{name}{new.where} went from {before} of {old_total} to {after} of {new_total}."


def _anscombe(count: int, total: int) -> float:
    """A binomial share on Anscombe's scale, where its variance is about 1 / total."""
    return 2 * math.asin(math.sqrt((count + 3 / 8) / (total + 3 / 4)))


def _beyond_noise(shift: float, se: float, dof: float, level: float, floor: float = _EXACT) -> bool:
    return bool(abs(shift) > stdtrit(max(dof, 1), level) * se + floor)


def _mean_is_off(values: Array, level: float, floor: float) -> bool:
    """Student's one-sample test."""
    mean, se = _mean_with_se(values)
    return _beyond_noise(mean, se, len(values) - 1, level, floor)


def _risk_shifts(name: str, points: Sequence[Point], old: LogRisks, new: LogRisks, level: float) -> list[str]:
    """Changes in a risk's level over the ladder and in its exponent, or else at the worst single point."""
    change = np.array(new.log_risk, float) - np.array(old.log_risk, float)
    used = np.isfinite(change)
    if not used.any():
        return []
    change = change[used]
    covariance = (old.matrix + new.matrix)[np.ix_(used, used)]
    points = [point for point, keep in zip(points, used) if keep]

    def has_moved(row: Array) -> bool:
        dof = min(old.dof, new.dof) * max(int(np.count_nonzero(row)), 2)
        return _beyond_noise(row @ change, math.sqrt(max(row @ covariance @ row, 0)), dof, level)

    logs = np.log([[float(size) for size in point.sizes] for point in points])
    mean_row, *slope_rows = np.linalg.pinv(np.column_stack([np.ones(len(points)), logs.mean(axis=0) - logs]))
    found = []
    # A change that is alike at every point shows without their Monte Carlo errors, which shared streams overstate.
    if has_moved(mean_row) or (len(change) > 2 and _mean_is_off(change, level, _EXACT)):
        found.append(f"The level of {name} moved by {math.expm1(mean_row @ change):+.3%}.")
    for axis, row in zip(points[0].axes, slope_rows):
        if len(points) > 1 and has_moved(row):
            index = f" in {axis.name}" if len(slope_rows) > 1 else ""
            found.append(f"The exponent of {name}{index} moved by {row @ change:+.4f}.")
    singles = [position for position, row in enumerate(np.eye(len(points))) if has_moved(row)]
    if found or not singles:
        return found
    worst = max(singles, key=lambda position: abs(change[position]))
    return [f"{capitalised(name)} at {points[worst]} moved by {math.expm1(change[worst]):+.3%}."]


def _mean_shifts(name: str, points: Sequence[Point], old: Snapshot, new: Snapshot, key: str, level: float) -> list[str]:
    """The first point at which the mean has moved."""
    before = old.means[key]
    after = new.means[key]
    for position, point in enumerate(points):
        was = before.value[position]
        now = after.value[position]
        se = math.hypot(before.se[position], after.se[position])
        dof = min(old.replications[position], new.replications[position]) / 2  # halved, for skewed quantities
        if _beyond_noise(now - was, se, dof, level, _EXACT * abs(was)):
            return [f"The mean of {name} at {point} moved from {was:.4g} to {now:.4g}."]
    return []


def _paired_shifts(
    name: str, points: Sequence[Point], old: list[list[float]], new: list[list[float]], level: float
) -> list[str]:
    """Replications on the same streams, compared one by one.

    The relative change 2 (new - old) / (|new| + |old|) is bounded, and has mean 0 whenever old and new are
    exchangeable. So it lets a new order of the draws pass, and has no noise at all if every value is scaled.
    """
    relative = []
    for before, after in zip(old, new):
        pairs = np.array(list(zip(before, after)), float)
        pairs = pairs[np.isfinite(pairs).all(axis=1)]
        scale = np.abs(pairs).mean(axis=1)
        relative.append((pairs[:, 1] - pairs[:, 0]) / np.where(scale > 0, scale, 1))

    stretches = {"": np.concatenate(relative)} | {f" at {point}": each for point, each in zip(points, relative)}
    for where, values in stretches.items():
        if _mean_is_off(values, level, _ROUNDED):
            factor = (2 + values.mean()) / max(2 - values.mean(), 1e-9)
            return [f"On the same streams, {name}{where} moved by {factor - 1:+.3%}."]
    return []
