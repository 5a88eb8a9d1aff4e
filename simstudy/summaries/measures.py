"""The standard measures of a simulation study, as in Morris, White and Crowther's tutorial and in rsimsum."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from simstudy.arrays import Array
from simstudy.summaries.cell_statistics import Statistic
from simstudy.summaries.estimated_curves import Curves
from simstudy.summaries.replications import PARTS, Replications

STANDARD = ("estimate", "truth", "se", "low", "high", "p_value")
_STANDARD_COLUMN = re.compile(rf"({'|'.join(STANDARD)})(\[.*\]|)", re.DOTALL)
_OF_CURVES = ("integrated_squared_bias", "integrated_variance")


@dataclass(frozen=True)
class Measure:
    """One measure of every cell, computed when it is asked for.

    Attributes:
        name: Its name in a table.
        compute: Gives its value in each cell.
        terms: Gives the value in each row, if the measure is their mean.
        deviations: Gives each row's signed distance from `nominal`, or from 0, for a bias or a share.
        for_verdict: Gives what a verdict reads in place of the value, if the two differ.
        nominal: The value that it should have; for coverage and for a test's size.
        is_null: Whether that applies in each cell. Elsewhere a test's rejections are its power.
        is_own: Whether the user named it.
    """

    name: str
    compute: Callable[[], Statistic]
    terms: Callable[[], Array] | None = None
    deviations: Callable[[], Array] | None = None
    for_verdict: Callable[[], Statistic] | None = None
    nominal: float | None = None
    is_null: Array | bool = True
    is_own: bool = False


def mean_of(rows: Replications, name: str, terms: Callable[[], Array]) -> Measure:
    """The measure that is the mean of `terms` in each cell."""
    return Measure(name, lambda: rows.cells.mean(terms()), terms)


def standard_measures(
    rows: Replications, curves: Sequence[Curves] = (), reference: Array | None = None, levels: Sequence[float] = ()
) -> dict[str, Measure]:
    """Every measure that a table's columns allow, by name and in a table's order.

    The mean of a named quantity has the quantity's name, or is `mean(name)` if another measure has that name.

    Args:
        rows: The table.
        curves: Stored curves, which add their integrated squared bias and variance.
        reference: The row that each row is compared with, or -1.
        levels: Those of the quantiles that are wanted of each estimate, loss and named quantity.
    """
    estimands = _estimands(rows)
    first = [*_of_curves(rows, curves), *(each for estimand in estimands for each in estimand.measures(reference))]
    last = list(_of_the_run(rows))
    compared = []
    if reference is not None and "loss" in rows.quantities:
        compared.append(Measure("relative_loss", lambda: _relative(rows, rows["loss"], reference)))

    taken = {measure.name for measure in (*first, *compared, *last)}
    named = [
        replace(mean, name=f"mean({mean.name})") if mean.name in taken else mean for mean in _named(rows, estimands)
    ]
    estimates = [f"estimate{estimand.component}" for estimand in estimands if estimand.has("estimate")]
    means = [*(mean_of(rows, name, partial(rows.__getitem__, name)) for name in estimates), *named]
    quantiles = [each for mean in means for each in _quantiles(rows, mean, levels)]
    return {measure.name: measure for measure in (*first, *named, *compared, *quantiles, *last)}


def _estimands(rows: Replications) -> list["Estimand"]:
    """One for each component of the estimate."""
    matches = filter(None, map(_STANDARD_COLUMN.fullmatch, rows.quantities))
    components = dict.fromkeys(match[2] for match in matches if match[1] != "truth")
    return [Estimand(rows, component) for component in components]


def _named(rows: Replications, estimands: Sequence["Estimand"]) -> Iterator[Measure]:
    """The means of the loss, of its parts, and of the user's own quantities."""

    def where(name: str, of_curves: bool) -> Array:
        return np.where(rows.of_curves == of_curves, rows[name], np.nan)

    has_curves = "sampling" in rows.texts
    ours = ("loss", "bandwidth") if has_curves else ("loss",)
    degrees = {estimand.degrees_of_freedom for estimand in estimands}
    for name in rows.quantities:
        if _STANDARD_COLUMN.fullmatch(name) or name in degrees:
            continue
        if name in PARTS and has_curves:
            yield mean_of(rows, f"{name}_part", partial(where, name, True))
            yield replace(mean_of(rows, name, partial(where, name, False)), is_own=True)
        else:
            yield replace(mean_of(rows, name, partial(rows.__getitem__, name)), is_own=name not in ours)


def _quantiles(rows: Replications, mean: Measure, levels: Sequence[float]) -> Iterator[Measure]:
    """The quantiles of the values behind a mean, under names such as `estimate_q0.05`."""

    @cache
    def found() -> dict[float, Statistic]:
        assert mean.terms
        return dict(zip(levels, rows.cells.quantiles(mean.terms(), levels)))

    def at(level: float) -> Statistic:
        return found()[level]

    for level in levels:
        yield Measure(f"{mean.name}_q{level:g}", partial(at, level))


def _of_the_run(rows: Replications) -> Iterator[Measure]:
    """What the replications cost, and how they ended."""
    none_missing = np.zeros(len(rows.frame), bool)
    if "seconds" in rows.numbers:
        yield mean_of(rows, "seconds", lambda: rows["seconds"])
    if "warning" in rows.texts or "warned" not in rows.quantities:
        yield Measure("warned", lambda: rows.cells.share(rows.has_text("warning"), none_missing))
    yield Measure("failed", lambda: rows.cells.share(rows.failed, none_missing))


def _of_curves(rows: Replications, curves: Sequence[Curves]) -> list[Measure]:
    """The integrated squared bias and variance, in the cells whose curves are stored."""
    if not curves:
        return []

    def place(each: Curves) -> tuple:
        return (*(getattr(each, group) for group in rows.groups), *(each.point.get(name) for name in rows.coordinates))

    def compute(name: str) -> Statistic:
        value, se = np.array([getattr(each, name, (np.nan, np.nan)) for each in of_cells]).T
        return Statistic(value, se, np.isfinite(value).astype(int))

    stored = {place(each): each for each in curves}
    keys = rows.cells.keys.astype(object)
    places = keys.where(keys.notna(), None).itertuples(index=False, name=None)
    of_cells = [stored.get(each) for each in places] if rows.keys else [curves[0]]
    return [Measure(name, partial(compute, name)) for name in _OF_CURVES]


def _relative(rows: Replications, values: Array, reference: Array) -> Statistic:
    """The mean of `values` over their mean in the rows that `reference` pairs them with."""
    return rows.cells.ratio(values, np.where(reference >= 0, values[reference], np.nan))


@dataclass(frozen=True)
class Estimand:
    """One number that is estimated or tested. `component` is its suffix in the columns' names, such as "[const]"."""

    rows: Replications
    component: str

    def has(self, *quantities: str) -> bool:
        """Whether the table has a column for each of these quantities of the component."""
        return all(quantity + self.component in self.rows.quantities for quantity in quantities)

    def __getitem__(self, quantity: str) -> Array:
        return self.rows[quantity + self.component]

    def _column(self, quantity: str) -> str | None:
        """The name of the component's own column, or else of the one that all components share, if there is one."""
        return next((name for name in (quantity + self.component, quantity) if name in self.rows.quantities), None)

    def _own_or_shared(self, quantity: str) -> Array:
        return self._or_else(self[quantity], self.rows[quantity]) if self.component else self[quantity]

    @property
    def degrees_of_freedom(self) -> str | None:
        """The name of the column that gives its standard error a Student's law, if there is one."""
        return self._column("df") if self.has("estimate", "se") else None

    @cached_property
    def truth(self) -> Array:
        return self._own_or_shared("truth")

    @cached_property
    def errors(self) -> Array:
        return self["estimate"] - self.truth

    @cached_property
    def mse(self) -> Statistic:
        return self.rows.cells.mean(self.errors**2)

    @cached_property
    def interval(self) -> tuple[Array, Array]:
        """The estimator's own interval, or in cells that have none, estimate -+ (critical value) se."""
        if not self.has("estimate", "se"):
            return self["low"], self["high"]
        reach = self._critical_value() * self["se"]
        low = self._or_else(self["low"], self["estimate"] - reach)
        high = self._or_else(self["high"], self["estimate"] + reach)
        return low, high

    def _critical_value(self) -> Array | float:
        """The quantile of Student's law in cells that give `df`, and of the normal law in the others."""
        probability = (1 + self.rows.level) / 2
        if self.degrees_of_freedom is None:
            return float(ndtri(probability))
        degrees = self._or_else(self._own_or_shared("df"), np.broadcast_to(np.inf, len(self.rows.frame)))
        codes, distinct = pd.factorize(degrees, use_na_sentinel=False)  # the quantile function is slow
        return np.where(np.isposinf(distinct), ndtri(probability), stdtrit(distinct, probability))[codes]

    def _or_else(self, values: Array, fallback: Array) -> Array:
        """`values`, and `fallback` in the cells that have none of them."""
        present = self.rows.present(values)
        if present.all():
            return values
        if not present.any():
            return fallback
        return np.where(self.rows.cells.to_rows(present), values, fallback)

    def _sd(self) -> Statistic:
        """The standard deviation of the errors, or of the estimates where the truth is unknown."""
        return self.rows.cells.sd(self._or_else(self.errors, self["estimate"]))

    def _estimates_without_truth(self) -> Array:
        return np.where(self.rows.cells.to_rows(self.rows.present(self.truth)), np.nan, self["estimate"])

    def _covered(self) -> tuple[Array, Array]:
        """Whether each row's interval holds the truth, and whether either is missing."""
        low, high = self.interval
        missing = np.isnan(low) | np.isnan(high) | np.isnan(self.truth)
        return (low <= self.truth) & (self.truth <= high), missing

    def _rejected(self) -> tuple[Array, Array]:
        """Whether each row's p-value is small, and whether it is missing. Cells without any test 0 by the interval."""
        low, high = self.interval
        rejected = (low > 0) | (high < 0)
        missing = np.isnan(low) | np.isnan(high)
        if self.has("p_value"):
            tested = self.rows.cells.to_rows(self.rows.present(self["p_value"]))
            rejected = np.where(tested, self["p_value"] <= self._size, rejected)
            missing = np.where(tested, np.isnan(self["p_value"]), missing)
        return rejected, missing

    def _share(self, name: str, events: Callable[[], tuple[Array, Array]], nominal: float) -> Measure:
        """The share of rows in which an event happened. `events` gives those rows, and the ones that are missing."""

        def deviations() -> Array:
            happened, missing = events()
            return np.where(missing, np.nan, happened - nominal)

        return Measure(name, lambda: self.rows.cells.share(*events()), deviations=deviations, nominal=nominal)

    @property
    def _size(self) -> float:
        return round(1 - self.rows.level, 12)

    def _is_null(self) -> Array:
        """Whether the truth is 0 throughout each cell, so that rejections are a test's size."""
        nonzero = (self.truth > 0) | (self.truth < 0)
        return self.rows.present(self.truth) & (self.rows.cells.count(nonzero) == 0)

    def measures(self, reference: Array | None) -> Iterator[Measure]:
        """The measures that its columns allow. `reference` holds the row that each row is compared with, or -1."""
        rows = self.rows
        suffix = self.component
        has_truth = self._column("truth") is not None
        has_errors = has_truth and self.has("estimate")
        has_interval = self.has("low", "high") or self.has("estimate", "se")
        if self.has("estimate") and not rows.present(self.truth).all():
            yield mean_of(rows, f"estimate{suffix}", self._estimates_without_truth)
        if has_errors:
            yield Measure(f"bias{suffix}", lambda: rows.cells.mean(self.errors), deviations=lambda: self.errors)
        if self.has("estimate"):
            yield Measure(f"sd{suffix}", self._sd)
        if has_errors:
            yield Measure(f"mse{suffix}", lambda: self.mse, lambda: self.errors**2)
            yield Measure(f"rmse{suffix}", lambda: self.mse.root())
            yield mean_of(rows, f"mae{suffix}", lambda: np.abs(self.errors))
        if self.has("se"):
            yield Measure(f"mean_se{suffix}", lambda: rows.cells.mean(self["se"] ** 2).root())
        if has_interval and has_truth:
            yield self._share(f"coverage{suffix}", self._covered, rows.level)
        if has_interval:
            yield mean_of(rows, f"length{suffix}", lambda: self.interval[1] - self.interval[0])
        if has_interval or self.has("p_value"):
            yield replace(self._share(f"rejection{suffix}", self._rejected, self._size), is_null=self._is_null())
        if has_errors and reference is not None:
            yield Measure(f"relative_mse{suffix}", lambda: _relative(rows, self.errors**2, reference))
