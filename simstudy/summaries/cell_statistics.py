"""Statistics of every cell of a long table at once, each with its Monte Carlo standard error.

A cell is the set of rows that share their keys. NaN is a missing value and is left out; an infinity is a value.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from simstudy.arrays import Array

# Published tables give a standard deviation the error that it has for normal values, and ours should agree with them
# wherever that is nearly right. An excess kurtosis is therefore ignored if it is within both of these:
_NEARLY_NORMAL = 0.6  # it moves the error by about 15% at most
_KURTOSIS_ERRORS = 4  # so many of its own standard errors, sqrt(24 / R), so that the error is right as R grows


@dataclass(frozen=True)
class Statistic:
    """A value for each cell, with its standard error and the number of rows behind it."""

    value: Array
    se: Array
    count: Array

    def root(self) -> "Statistic":
        """The square root, with its error by the delta method."""
        root = np.sqrt(self.value)
        return Statistic(root, np.where(self.se == 0, 0, self.se / (2 * root)), self.count)


def _ranks(column: pd.Series, ascending: bool) -> Array:
    """Each row's place among the distinct values: names as they first appear, numbers from coarse to fine."""
    if not pd.api.types.is_numeric_dtype(column):
        return pd.factorize(column, use_na_sentinel=False)[0]
    ranks, values = pd.factorize(column, sort=True, use_na_sentinel=False)
    tends_to_zero = not ascending and len(values) and values.min() > 0 and values.max() < 1
    return len(values) - 1 - ranks if tends_to_zero else ranks


def numbered(frame: pd.DataFrame, keys: Sequence[str], ascending: Sequence[str] = ()) -> Array:
    """A number for each row, which rises with its keys and is equal where they all are.

    Values that all lie between 0 and 1 are step sizes, of which the smaller come later, unless their key is among
    the `ascending` ones.
    """
    numbers = np.zeros(len(frame), np.int64)
    for key in keys:
        ranks = _ranks(frame[key], key in ascending)
        if numbers.max(initial=0) > len(frame):  # close the gaps, lest the product overflow
            numbers = pd.factorize(numbers, sort=True)[0]
        numbers *= ranks.max(initial=0) + 1
        numbers += ranks
    return numbers.astype(np.min_scalar_type(numbers.max(initial=0)))  # narrow integers sort in linear time


def _comparable(column: pd.Series) -> Array:
    """Numbers that differ wherever the column's values do."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.array.codes
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return column.to_numpy()
    return pd.factorize(column)[0]


def _run_starts(columns: Sequence[Array], length: int) -> Array:
    """The rows at which any of the columns changes, beginning with the first."""
    changes = np.zeros(length, bool)
    changes[0] = True
    for column in columns:
        changes[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(changes)


class Cells:
    """The cells of `frame`, which has a row at least. Methods take arrays in the order that `column` gives.

    Where each cell's rows are adjacent already, as a run's are, nothing is sorted or copied.

    Args:
        frame, keys, ascending: As for `numbered`.

    Attributes:
        keys: Each cell's keys.
        starts: The place of its first row.
        sizes: The number of its rows.
        order: The cells in the order of their keys.
    """

    def __init__(self, frame: pd.DataFrame, keys: Sequence[str], ascending: Sequence[str] = ()) -> None:
        self._frame = frame
        self._rows: Array | slice = slice(None)
        self.starts = _run_starts([_comparable(frame[key]) for key in keys], len(frame))
        self.keys = self._keys_at(self.starts, keys)
        numbers = numbered(self.keys, keys, ascending)
        if len(pd.unique(numbers)) < len(numbers):
            numbers = np.repeat(numbers, np.diff(self.starts, append=len(frame)))
            self._rows = np.argsort(numbers, kind="stable")
            self.starts = _run_starts([numbers[self._rows]], len(frame))
            self.keys = self._keys_at(self._rows[self.starts], keys)
            numbers = np.arange(len(self.starts))
        self.sizes = np.diff(self.starts, append=len(frame))
        self.order = np.argsort(numbers)

    def _keys_at(self, rows: Array, keys: Sequence[str]) -> pd.DataFrame:
        return pd.DataFrame({key: self._frame[key].array.take(rows) for key in keys}, pd.RangeIndex(len(rows)))

    def __len__(self) -> int:
        return len(self.starts)

    def arranged(self, values: Array) -> Array:
        """Values given in the frame's order, cell after cell."""
        return values[self._rows]

    def column(self, name: str) -> Array:
        """A numeric column as floats, cell after cell."""
        return self.arranged(self._frame[name].astype(float).to_numpy())

    def to_rows(self, of_cells: Array) -> Array:
        """Each cell's value, repeated for each of its rows."""
        return np.repeat(of_cells, self.sizes)

    def sum(self, values: Array) -> Array:
        return np.add.reduceat(values, self.starts)

    def count(self, chosen: Array) -> Array:
        """The number of true values."""
        if not chosen.any():
            return np.zeros(len(self), np.int64)
        return np.add.reduceat(chosen, self.starts, dtype=np.int64)

    def _centred(self, values: Array) -> tuple[Array, Array, Array]:
        """The counts, the means, and each row's squared deviation from its mean (0 where it is missing)."""
        missing = np.isnan(values)
        count = self.sizes - self.count(missing)
        if missing.any():
            values = np.where(missing, 0, values)
        mean = self.sum(values) / count
        squares = self.to_rows(mean)
        squares -= values
        squares *= squares
        squares[missing] = 0
        return count, mean, squares

    def mean(self, values: Array) -> Statistic:
        """The mean, with the error s / sqrt(R) for R values of standard deviation s."""
        count, mean, squares = self._centred(values)
        return Statistic(mean, np.sqrt(self.sum(squares) / (count - 1) / count), count)

    def share(self, events: Array, missing: Array) -> Statistic:
        """The share p of rows at which an event happened, with the binomial error sqrt(p (1 - p) / R)."""
        count = self.sizes - self.count(missing)
        share = self.count(events & ~missing) / count
        return Statistic(share, np.sqrt(share * (1 - share) / count), count)

    def sd(self, values: Array) -> Statistic:
        """The standard deviation s, with the error s sqrt(1 / (2 (R - 1)) + k / (4 R)) for an excess kurtosis k.

        Where k is close to 0 it is taken as 0, which gives the textbook error for normal values.
        """
        count, _, squares = self._centred(values)
        total = self.sum(squares)
        excess = np.nan_to_num(count * self.sum(squares * squares) / total**2 - 3)
        excess[np.abs(excess) <= np.minimum(_NEARLY_NORMAL, _KURTOSIS_ERRORS * np.sqrt(24 / count))] = 0
        sd = np.sqrt(total / (count - 1))
        return Statistic(sd, sd * np.sqrt(1 / (2 * (count - 1)) + excess / (4 * count)), count)

    def ratio(self, above: Array, below: Array) -> Statistic:
        """The ratio r of two means over the rows that have both, with the delta method's error.

        That is the error of the mean of (above - r below), over the mean of `below`.
        """
        missing = np.isnan(above) | np.isnan(below)
        count = self.sizes - self.count(missing)
        above = np.where(missing, 0, above)
        below = np.where(missing, 0, below)
        total = self.sum(below)
        ratio = self.sum(above) / total
        residuals = above - self.to_rows(ratio) * below
        return Statistic(ratio, np.sqrt(self.sum(residuals**2) * count / (count - 1)) / np.abs(total), count)

    def quantiles(self, values: Array, levels: Sequence[float]) -> list[Statistic]:
        """The quantile at each level p, with the error sqrt(p (1 - p) / R) / density.

        The density is Siddiqui's difference quotient of the order statistics, at the Hall-Sheather bandwidth.
        """
        count = self.sizes - self.count(np.isnan(values))
        ordered = np.concatenate([np.sort(cell) for cell in np.split(values, self.starts[1:])])  # NaN comes last

        def at(level: Array | float) -> Array:
            place = level * np.maximum(count - 1, 0)
            below = ordered[self.starts + np.floor(place).astype(int)]
            above = ordered[self.starts + np.ceil(place).astype(int)]
            weight = place % 1
            return np.where(below == above, below, (1 - weight) * below + weight * above)

        found = []
        for level in levels:
            reach = np.minimum(_hall_sheather(level, count), min(level, 1 - level))
            sparsity = (at(level + reach) - at(level - reach)) / (2 * reach)
            se = np.where(count > 1, sparsity * np.sqrt(level * (1 - level) / count), np.nan)
            found.append(Statistic(at(level), se, count))
        return found


def _hall_sheather(level: float, count: Array) -> Array:
    """The half-width, in probability, that makes a 95% interval for a quantile cover best."""
    score = ndtri(level)
    squared_density = np.exp(-(score**2)) / (2 * np.pi)
    return np.cbrt(1.5 * ndtri(0.975) ** 2 * squared_density / (2 * score**2 + 1) / count)
