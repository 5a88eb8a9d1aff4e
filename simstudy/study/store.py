"""The replications that a run has so far, by model, estimator and point."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from simstudy import long_table
from simstudy.arrays import Array
from simstudy.ladder import Point, Value
from simstudy.long_table import Table, Tables
from simstudy.rates.record import Names

Coordinates = tuple[Value, ...]  # a point's values, in the order of the keys
Counts = dict[Point, int]  # the number of replications at each point


class Block(NamedTuple):
    """Some replications of one pair at one point: their quantities, and the curves that are kept of them."""

    names: Names
    point: Point
    losses: Table
    curves: Table | None = None


class Rows:
    """One long table, held in pieces. A piece has a column `replication`, and none for the `keys`."""

    def __init__(self, keys: Sequence[str]) -> None:
        self._keys = tuple(keys)
        self._pieces: dict[Names, dict[Coordinates, list[Table]]] = defaultdict(lambda: defaultdict(list))

    def add(self, names: Names, coordinates: Coordinates, table: Table) -> None:
        """Take a piece."""
        self._pieces[names][coordinates].append(table)

    def load(self, tables: Tables) -> None:
        """Take tables that have a column for each key, in any order."""
        for names, table in tables.items():
            rest = {name: column for name, column in table.items() if name not in self._keys}
            for coordinates, rows in long_table.stretches(table, self._keys):
                self.add(names, coordinates, long_table.take(rest, rows))

    @property
    def names(self) -> list[Names]:
        """The pairs that have rows."""
        return list(self._pieces)

    def places(self, names: Names) -> list[Coordinates]:
        """The points at which a pair has rows."""
        return list(self._pieces.get(names, ()))

    def rename(self, old: Names, new: Names) -> None:
        """Hold a pair's rows under other names."""
        for coordinates, pieces in self._pieces.pop(old, {}).items():
            self._pieces[new][coordinates] += pieces

    def pieces(self, names: Names, coordinates: Coordinates | None = None) -> list[Table]:
        """A pair's pieces at one point, or at all."""
        own = self._pieces.get(names, {})
        return [piece for each in own.values() for piece in each] if coordinates is None else own.get(coordinates, [])

    def replications(self, names: Names, coordinates: Coordinates) -> Array:
        """The numbers of a pair's replications at one point, in any order."""
        return np.concatenate([np.empty(0, int), *(piece["replication"] for piece in self.pieces(names, coordinates))])

    def at(self, names: Names, coordinates: Coordinates) -> Table:
        """A pair's rows at one point, in order, each replication once."""
        pieces = self.pieces(names, coordinates)
        if pieces:
            pieces[:] = [long_table.merged(pieces)]
        return pieces[0] if pieces else {}

    def tables(self, counts: Mapping[Coordinates, int] | None = None, beyond: bool = False) -> Tables:
        """Each pair's rows, ordered by the keys and then by replication.

        Args:
            counts: Keeps only this many replications at each point, and none at other points.
            beyond: Keeps the other rows instead.
        """
        tables = {}
        for names, own in self._pieces.items():
            ends = {}
            for place in sorted(own if counts is None or beyond else own.keys() & counts.keys()):
                replications = self.at(names, place)["replication"]
                end = len(replications) if counts is None else int(np.searchsorted(replications, counts.get(place, 0)))
                if end < len(replications) if beyond else end:
                    ends[place] = end
            if ends:
                tables[names] = self._joined(names, ends, beyond)
        return tables

    def _joined(self, names: Names, ends: Mapping[Coordinates, int], beyond: bool) -> Table:
        """The rows before, or else `beyond`, an end at each point. Whole pieces give way to views of the result."""
        own = self._pieces[names]
        parts = {
            place: long_table.take(own[place][0], slice(end, None) if beyond else slice(end))
            for place, end in ends.items()
        }
        table = long_table.stacked(list(parts.values()))
        start = 0
        for place, part in parts.items():
            rows = slice(start, start := start + long_table.size(part))
            if long_table.size(part) == long_table.size(own[place][0]):
                own[place][0] = {name: table[name][rows] for name in part}
        lengths = {place: long_table.size(part) for place, part in parts.items()}
        del parts, part
        return self._placed(lengths) | table

    def _placed(self, lengths: Mapping[Coordinates, int]) -> Table:
        """The columns of the keys, for so many rows at each point. An index beyond int64 is held exactly by a float."""
        columns = {}
        for key, values in zip(self._keys, zip(*lengths)):
            are_counts = all(isinstance(value, int) and abs(value) < 2**63 for value in values)
            columns[key] = np.repeat(np.array(values, int if are_counts else float), list(lengths.values()))
        return columns


class Store:
    """A run's quantities and curves, in memory. `keys` are the columns that place a row: indices, then parameters."""

    def __init__(self, keys: Sequence[str]) -> None:
        self.keys = tuple(keys)
        self.losses = Rows(keys)
        self.curves = Rows(keys)

    def add(self, blocks: Iterable[Block]) -> None:
        """Take some replications."""
        for names, point, losses, curves in blocks:
            self.losses.add(names, point.coordinates, losses)
            if curves:
                self.curves.add(names, point.coordinates, curves)

    def flush(self) -> None:
        """Save what has been added, if the store has a folder."""


def by_coordinates(counts: Mapping[Point, int]) -> dict[Coordinates, int]:
    """Counts as `Rows.tables` takes them."""
    return {point.coordinates: count for point, count in counts.items()}
