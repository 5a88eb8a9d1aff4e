"""The standard measures of a simulation study, as in Morris, White and Crowther's tutorial and in rsimsum."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy.special import ndtri

from simstudy.arrays import Array
from simstudy.summaries.cell_statistics import Cells, Statistic, numbered

STANDARD = ("estimate", "truth", "se", "low", "high", "p_value")
_BOOKKEEPING = ("replication", "error", "sampling", "seconds")
_OF_CURVE_ESTIMATORS = {"bias": "bias_part", "stochastic": "stochastic_part", "bandwidth": "bandwidth"}
_OF_ESTIMATES = ("sd", "mse", "rmse", "mae", "mean_se", "coverage", "length", "rejection", "relative_mse", "failed")
_COMPONENT = re.compile(rf"(?:{'|'.join(STANDARD)})(\[.*\])?")


@dataclass(frozen=True)
class Measure:
    """One measure of every cell, computed when it is asked for.

    Attributes:
        name: Its name in a table.
        compute: Gives its value in each cell.
        terms: Gives the value in each row, if the measure is their mean.
        nominal: The value that it should have in each cell, or NaN; for coverage and for a test's size.
    """

    name: str
    compute: Callable[[], Statistic]
    terms: Callable[[], Array] | None = None
    nominal: Array | None = None


class Replications:
    """A long table, with a row per replication, and the measures that its columns allow.

    Args:
        frame: The table.
        groups: The columns that name what was run, such as the model and the estimator.
        indices: The columns that place a row on the ladder.
        level: The confidence level of intervals. Tests reject at 1 - level.
    """

    def __init__(self, frame: pd.DataFrame, groups: Sequence[str], indices: Sequence[str], level: float) -> None:
        self.frame = frame
        self.groups = list(groups)
        self.keys = [*groups, *indices]
        self.level = level
        self.cells = Cells(frame, self.keys)
        self.quantities = [
            name
            for name, kind in frame.dtypes.items()
            if name not in (*self.keys, *_BOOKKEEPING) and pd.api.types.is_numeric_dtype(kind)
        ]
        self._columns: dict[str, Array] = {}

    def __getitem__(self, name: str) -> Array:
        """A column, cell after cell. One that the table lacks is NaN throughout."""
        if name not in self.frame:
            return np.broadcast_to(np.nan, len(self.frame))
        if name not in self._columns:
            self._columns[name] = self.cells.column(name)
        return self._columns[name]

    def mean_of(self, name: str, terms: Callable[[], Array]) -> Measure:
        return Measure(name, lambda: self.cells.mean(terms()), terms)

    def estimands(self) -> list["Estimand"]:
        """One for each component of the estimate."""
        matches = (_COMPONENT.fullmatch(name) for name in self.quantities if not name.startswith("truth"))
        components = dict.fromkeys(match[1] or "" for match in matches if match)
        return [Estimand(self, component) for component in components]

    def named(self) -> dict[str, str]:
        """The losses and the user's own quantities, each with the name of its mean."""
        names = {}
        for name in self.quantities:
            if name.partition("[")[0] in _OF_ESTIMATES:
                names[name] = f"mean({name})"
            elif not _COMPONENT.fullmatch(name):
                names[name] = _OF_CURVE_ESTIMATORS.get(name, name)
        return names

    def measures(self, reference: Array | None = None) -> Iterator[Measure]:
        """Every measure, in a table's order. `reference` holds the row that each row is compared with, or -1."""
        for estimand in self.estimands():
            yield from estimand.measures(reference)
        for column, name in self.named().items():
            yield self.mean_of(name, partial(self.__getitem__, column))
        if reference is not None and "loss" in self.quantities:
            yield Measure("relative_loss", lambda: self.relative(self["loss"], reference))
        if "seconds" in self.frame:
            yield self.mean_of("seconds", lambda: self["seconds"])
        yield Measure("failed", lambda: self.cells.share(self.failed, np.zeros(len(self.frame), bool)))

    def quantiles(self, levels: Sequence[float]) -> Iterator[tuple[str, Statistic]]:
        """Of each estimate, loss and named quantity, under names such as `estimate_q0.05`."""
        estimates = {name: name for name in self.quantities if name.partition("[")[0] == "estimate"}
        for column, name in (estimates | self.named()).items():
            for level, found in zip(levels, self.cells.quantiles(self[column], levels)):
                yield f"{name}_q{level:g}", found

    def relative(self, values: Array, reference: Array) -> Statistic:
        return self.cells.ratio(values, np.where(reference >= 0, values[reference], np.nan))

    def counterparts(self, column: str, name: object) -> Array:
        """For each row, the row of the same replication whose `column` is `name` and whose other keys are equal."""
        settings = numbered(self.cells.keys, [key for key in self.keys if key != column]).astype(np.int64)
        replications, labels = pd.factorize(self.frame["replication"], use_na_sentinel=False)
        places = self.cells.to_rows(settings * len(labels)) + self.cells.arranged(replications)
        rows = np.flatnonzero(self.cells.to_rows((self.cells.keys[column].astype(str) == str(name)).to_numpy(bool)))
        found = pd.Index(places[rows]).get_indexer(places)
        return np.where(found >= 0, rows[found], -1)

    @cached_property
    def failed(self) -> Array:
        """Whether each row raised an error, gave nothing, or lacks a quantity that others of its group have."""
        group = numbered(self.cells.keys, self.groups)
        failed = np.zeros(len(self.frame), bool)
        empty = np.ones(len(self.frame), bool)
        for name in self.quantities:
            missing = np.isnan(self[name])
            if not name.startswith("truth"):
                empty &= missing
            if missing.any() and name not in _OF_CURVE_ESTIMATORS:
                reporting = group[self.cells.count(missing) < self.cells.sizes]
                failed |= missing & self.cells.to_rows(np.isin(group, reporting))
        if "error" in self.frame:
            failed |= self.cells.arranged(self.frame["error"].notna().to_numpy())
        return failed | empty


@dataclass(frozen=True)
class Estimand:
    """One number that is estimated or tested. `component` is its suffix in the columns' names, such as "[0]"."""

    rows: Replications
    component: str

    def _has(self, *quantities: str) -> bool:
        return all(quantity + self.component in self.rows.quantities for quantity in quantities)

    def __getitem__(self, quantity: str) -> Array:
        return self.rows[quantity + self.component]

    @cached_property
    def truth(self) -> Array:
        """The component's own truth, or else the one that all components share."""
        return self["truth"] if self._has("truth") else self.rows["truth"]

    @cached_property
    def errors(self) -> Array:
        return self["estimate"] - self.truth

    @cached_property
    def mse(self) -> Statistic:
        return self.rows.cells.mean(self.errors**2)

    @cached_property
    def interval(self) -> tuple[Array, Array]:
        """The estimator's own interval, or in cells that have none, the normal one: estimate -+ z se."""
        if not self._has("estimate", "se"):
            return self["low"], self["high"]
        reach = ndtri((1 + self.rows.level) / 2) * self["se"]
        return self._or_else(self["low"], self["estimate"] - reach), self._or_else(
            self["high"], self["estimate"] + reach
        )

    def _present(self, values: Array) -> Array:
        """Whether each cell has any of these values."""
        return self.rows.cells.count(~np.isnan(values)) > 0

    def _or_else(self, values: Array, fallback: Array) -> Array:
        """`values`, and `fallback` in the cells that have none of them."""
        present = self._present(values)
        if present.all():
            return values
        if not present.any():
            return fallback
        return np.where(self.rows.cells.to_rows(present), values, fallback)

    def _sd(self) -> Statistic:
        """That of the errors, which is that of the estimates wherever the truth is one number or unknown."""
        return self.rows.cells.sd(self._or_else(self.errors, self["estimate"]))

    def _estimates_without_truth(self) -> Array:
        return np.where(self.rows.cells.to_rows(self._present(self.truth)), np.nan, self["estimate"])

    def _coverage(self) -> Statistic:
        low, high = self.interval
        missing = np.isnan(low) | np.isnan(high) | np.isnan(self.truth)
        return self.rows.cells.share((low <= self.truth) & (self.truth <= high), missing)

    def _rejection(self) -> Statistic:
        """By the p-value, or in cells that have none, by whether the interval leaves out 0."""
        low, high = self.interval
        tested = self.rows.cells.to_rows(self._present(self["p_value"]))
        rejected = np.where(tested, self["p_value"] <= self._size, (low > 0) | (high < 0))
        missing = np.where(tested, np.isnan(self["p_value"]), np.isnan(low) | np.isnan(high))
        return self.rows.cells.share(rejected, missing)

    @property
    def _size(self) -> float:
        return round(1 - self.rows.level, 12)

    def _nominal_size(self) -> Array:
        """The test's size where the null hypothesis holds, and NaN where rejection is power.

        The null is a truth of 0. If no cell has that truth, a p-value's null is unknown, and is taken to hold.
        """
        null = self._present(self.truth) & (self.rows.cells.count(np.abs(self.truth) > 0) == 0)
        if not null.any():
            null = self._present(self["p_value"])
        return np.where(null, self._size, np.nan)

    def measures(self, reference: Array | None) -> Iterator[Measure]:
        rows = self.rows
        suffix = self.component
        has_interval = self._has("low", "high") or self._has("estimate", "se")
        if self._has("estimate"):
            if not self._present(self.truth).all():
                yield rows.mean_of(f"estimate{suffix}", self._estimates_without_truth)
            yield Measure(f"bias{suffix}", lambda: rows.cells.mean(self.errors))
            yield Measure(f"sd{suffix}", self._sd)
            yield Measure(f"mse{suffix}", lambda: self.mse, lambda: self.errors**2)
            yield Measure(f"rmse{suffix}", lambda: self.mse.root())
            yield rows.mean_of(f"mae{suffix}", lambda: np.abs(self.errors))
        if self._has("se"):
            yield Measure(f"mean_se{suffix}", lambda: rows.cells.mean(self["se"] ** 2).root())
        if has_interval:
            yield Measure(f"coverage{suffix}", self._coverage, nominal=np.full(len(rows.cells), rows.level))
            yield rows.mean_of(f"length{suffix}", lambda: self.interval[1] - self.interval[0])
        if has_interval or self._has("p_value"):
            yield Measure(f"rejection{suffix}", self._rejection, nominal=self._nominal_size())
        if self._has("estimate") and reference is not None:
            yield Measure(f"relative_mse{suffix}", lambda: rows.relative(self.errors**2, reference))
