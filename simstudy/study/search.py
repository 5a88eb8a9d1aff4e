"""The search for the parameters at which risk/bound is largest, at each size.

It tries even values and the places where the coarser size was worst, and then halves the gaps around the highest
peaks. It is counted and never timed, and it reads only its own trials, so a seed repeats it and a resumed run follows
it from the store. It ends with a few finalists, among which `rates.uniform` chooses as among listed values.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from operator import le

import numpy as np

from simstudy.ladder import Point
from simstudy.long_table import Table, Tables
from simstudy.rates.record import Names, Record
from simstudy.rates.uniform import cells_of
from simstudy.study.landscape import Landscape, Space, Values
from simstudy.study.parameters import TRIALS, Between
from simstudy.study.study import Study

_ROUNDS = (3, 3, 2, 1, 1, 1, 1, 1)  # of halving, each with the number of peaks that it attends to
_FINALISTS = 6

Counts = Mapping[Point, int]
Aim = tuple[Names, str]  # a model and estimator, with the measure whose worst case is sought
Scores = dict[Aim, dict[Values, float]]


class Search:
    """Finds where each estimator is worst: in its loss, in the coverage of its intervals, and in its tests' size.

    Args:
        study: One with a `Between` among its parameters.
        fill: Runs whatever the store lacks of the first so many replications, at each point with its parameters.
        tables: Gives each pair's rows of such replications.
    """

    def __init__(self, study: Study, fill: Callable[[Counts], None], tables: Callable[[Counts], Tables]) -> None:
        given = list(study.parameters.given.values())
        self._space = Space(
            given=tuple((each.low, each.high) if isinstance(each, Between) else each for each in given),
            searched=tuple(position for position, each in enumerate(given) if isinstance(each, Between)),
        )
        self._study = study
        self._fill = fill
        self._tables = tables
        self._records = {record.names: record for record in study.records(study.ladder.points)}
        self._points: list[Point] = []
        self._tried: dict[Point, list[Values]] = {}
        self._starts: dict[Point, list[Values]] = {}  # what each point suggests to finer ones
        self._finalists: dict[Point, list[Values]] = {}

    def cells(self, counts: Counts) -> dict[Point, int]:
        """The replications of each value at each point, if `counts` are to measure the worst case there.

        Points that have not been searched yet are searched now. Every value has its trials, and the finalists have
        `counts` more.
        """
        self._points = sorted(counts)
        trials: dict[Point, int] = {}
        finals: dict[Point, int] = {}
        for point in self._points:
            if point not in self._finalists:
                self._search(point)
            trials |= self._at(self._drawn_with(point), self._tried[point], TRIALS)
            finals |= self._at(self._drawn_with(point), self._finalists[point], TRIALS + counts[point])
        return trials | finals

    def _search(self, point: Point) -> None:
        coarser = [other for other in self._starts if all(map(le, other.sizes, point.sizes))]
        start = self._starts[max(coarser)] if coarser else self._space.cold_start()
        self._tried[point] = []
        scores: Scores = defaultdict(dict)

        def landscapes() -> list[Landscape]:
            return [Landscape(self._space, each) for each in scores.values()]

        self._try(point, [*self._space.even(), *start], scores)
        for peaks in _ROUNDS:
            self._try(point, [values for each in landscapes() for values in each.halved(peaks)], scores)
        found = landscapes()
        self._starts[point] = [values for each in found for values in each.warm_start()]
        self._finalists[point] = [values for each in found for values in each.finalists(_FINALISTS)]

    def _try(self, point: Point, wanted: Iterable[Values], scores: Scores) -> None:
        """Run the trials of those values that are new, in one round, and add their scores for every aim."""
        tried = set(self._tried[point])
        new = [values for values in dict.fromkeys(wanted) if values not in tried]
        if not new:
            return
        self._tried[point] += new
        self._fill(self._at(self._drawn_with(point), new, TRIALS))
        for names, rows in self._tables(self._at([point], new, TRIALS)).items():
            for measure, table, record in self._measures(rows, self._records[names]):
                found = {cell.values: cell.ratio.assured for cell in cells_of(table, record)}
                own = scores[names, measure.partition("[")[0]]  # the components of a measure are one aim
                own |= {values: max(found[values], own.get(values, 0.0)) for values in new}

    def _measures(self, rows: Table, record: Record) -> Iterator[tuple[str, Table, Record]]:
        """Each measure whose worst case is sought: its name, and its values as a table of losses with a record."""
        keys = {name: rows[name] for name in self._study.keys}
        quantities = {name: column for name, column in rows.items() if name not in keys}
        deviations = {}
        if any(name.partition("[")[0] in ("se", "low", "high", "p_value") for name in quantities):
            from simstudy.summaries.summaries import off_nominal  # which needs pandas

            deviations = off_nominal(quantities)
        for name, column in deviations.items():
            yield name, keys | {"loss": column}, replace(record, theory=None, quantile=None)
        if "loss" in rows or not deviations:  # with nothing to seek, all values are alike, and some are still run
            yield "loss", keys | {"loss": rows.get("loss", np.zeros(len(rows["replication"])))}, record

    def _drawn_with(self, point: Point) -> list[Point]:
        """The points that one replication serves. A path's draws may depend on its sizes, so it always gets all."""
        return self._points if self._study.is_nested else [point]

    def _at(self, points: Iterable[Point], places: Sequence[Values], count: int) -> dict[Point, int]:
        names = self._study.parameters.names
        return {replace(point, parameters=tuple(zip(names, values))): count for point in points for values in places}
