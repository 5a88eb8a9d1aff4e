"""A long table with a row per replication: its cells, its quantities and its failures."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from simstudy.arrays import Array
from simstudy.summaries.cell_statistics import Cells, numbered

PARTS = ("bias", "stochastic")  # of a shipped curve estimator's loss
_BOOKKEEPING = ("replication", "seconds")


class Replications:
    """A long table, read cell after cell.

    A numeric column is a quantity, whatever its name, unless it is a key, `replication` or `seconds`. Three text
    columns have a meaning: `error` holds tracebacks, `warning` holds warnings, and `sampling` is filled in the rows
    of shipped curve estimators.

    Args:
        frame: The table, which has a row at least.
        groups: The columns that name what was run, such as the model and the estimator.
        indices: The columns that place a row on the ladder.
        parameters: The columns of the parameters.
        level: The confidence level of intervals. Tests reject at 1 - level.
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        groups: Sequence[str],
        indices: Sequence[str],
        parameters: Sequence[str],
        level: float,
    ) -> None:
        self.frame = frame
        self.groups = list(groups)
        self.coordinates = [*indices, *parameters]
        self.keys = [*groups, *self.coordinates]
        self.level = level
        self.cells = Cells(frame, self.keys, ascending=parameters)

        kinds = {name: kind for name, kind in frame.dtypes.items() if name not in self.keys or name == "truth"}
        self.numbers = [name for name, kind in kinds.items() if pd.api.types.is_numeric_dtype(kind)]
        self.texts = [name for name in kinds if name not in self.numbers]
        self.quantities = [name for name in self.numbers if name not in _BOOKKEEPING]
        self._columns: dict[str, Array] = {}

    def __getitem__(self, name: str) -> Array:
        """A numeric column, cell after cell. One that the table lacks is NaN throughout."""
        if name not in self._columns:
            is_given = name in self.numbers
            self._columns[name] = self.cells.column(name) if is_given else np.broadcast_to(np.nan, len(self.frame))
        return self._columns[name]

    def has_text(self, name: str) -> Array:
        """Whether each row has any text in that column."""
        if name not in self.texts:
            return np.zeros(len(self.frame), bool)
        return self.cells.arranged(self.frame[name].notna().to_numpy())

    def present(self, values: Array) -> Array:
        """Whether each cell has any of these values."""
        return self.cells.count(np.isnan(values)) < self.cells.sizes

    @cached_property
    def of_curves(self) -> Array:
        """Whether each row is in the cell of a shipped curve estimator."""
        return self.cells.to_rows(self.cells.count(self.has_text("sampling")) > 0)

    @cached_property
    def empty(self) -> Array:
        """Whether each row raised an error or gave nothing."""
        empty = np.ones(len(self.frame), bool)
        for name in self.quantities:
            if name.partition("[")[0] != "truth":
                empty &= np.isnan(self[name])
        return empty | self.has_text("error")

    @cached_property
    def failed(self) -> Array:
        """Whether each row is `empty`, or lacks a quantity that others of its group have."""
        failed = self.empty.copy()
        for name in self.quantities:
            missing = np.isnan(self[name])
            if name in (*PARTS, "bandwidth"):  # a curve estimator gives these only where it can
                missing &= ~self.of_curves
            if missing.any():
                reporting = self._group[self.present(self[name])]
                failed |= missing & self.cells.to_rows(np.isin(self._group, reporting))
        return failed

    @cached_property
    def _group(self) -> Array:
        """A number for each cell's group."""
        return numbered(self.cells.keys, self.groups)

    def frames(self) -> Iterator[pd.DataFrame]:
        """The rows of each cell, without those that are `empty`."""
        places = self.cells.arranged(np.arange(len(self.frame)))
        for start, size in zip(self.cells.starts, self.cells.sizes):
            cell = slice(start, start + size)
            yield self.frame.take(places[cell][~self.empty[cell]]).reset_index(drop=True)

    def counterparts(self, column: str, name: object) -> Array:
        """For each row, the row of the same replication whose `column` is `name` and whose other keys are equal.

        It is -1 where there is no such row.
        """
        settings = numbered(self.cells.keys, [key for key in self.keys if key != column]).astype(np.int64)
        replications, labels = pd.factorize(self.frame["replication"], use_na_sentinel=False)
        places = self.cells.to_rows(settings * len(labels)) + self.cells.arranged(replications)
        rows = np.flatnonzero(self.cells.to_rows((self.cells.keys[column].astype(str) == str(name)).to_numpy(bool)))
        found = pd.Index(places[rows]).get_indexer(places)
        return np.where(found >= 0, rows[found], -1)
