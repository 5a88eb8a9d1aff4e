"""What a run has produced: its replications, and the records that its verdicts rest on. No user's code is needed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from simstudy import long_table
from simstudy.arrays import Array
from simstudy.ladder import Ladder
from simstudy.long_table import Table, Tables
from simstudy.rates import uniform
from simstudy.rates.assess import assess
from simstudy.rates.fit import HOLDS, Fit
from simstudy.rates.record import PARTS, Names, Record
from simstudy.summaries.estimated_curves import Curves
from simstudy.theory.claim import Claim
from simstudy.theory.reading import stated

if TYPE_CHECKING:
    import pandas as pd

    from simstudy.summaries.own import OwnMeasure

_BOOKKEEPING = ("replication", "error", "warning", "sampling", "seconds", "truth")
_OF_THE_CLAIM = ("theory", "constant", "expect", "tolerance", "failures", "over", "trials", "added_from")
_SEARCHED = ("coverage", "rejection")  # beside the loss
_ORIGIN = ("model", "estimator", "command", "swept", "seed", "axes")  # what a fit repeats of its record


@dataclass(frozen=True, kw_only=True)
class Outcomes:
    """One run's results.

    Attributes:
        indices: The columns that place a row on the ladder.
        parameters: The columns of the parameters, over which a claim holds uniformly.
        ladder: The ladder, with the formulas of its derived indices; None for a table made elsewhere.
        records: One for each model and estimator, in the study's order.
        losses: Each pair's rows, ordered by `keys` and then by replication.
        curve_rows: Each pair's kept curves, as errors.
        simulated: Whether the rows are our replications. Otherwise they are as `assess` takes them.
    """

    indices: tuple[str, ...]
    parameters: tuple[str, ...] = ()
    ladder: Ladder | None = None
    records: tuple[Record, ...]
    losses: Tables
    curve_rows: Tables = field(default_factory=dict)
    simulated: bool = True

    def renamed(self, new_names: Mapping[Names, Names]) -> "Outcomes":
        """A copy in which the pairs have other names."""
        records = []
        for record in self.records:
            model, estimator = new_names[record.names]
            records.append(replace(record, model=model, estimator=estimator))
        return replace(
            self,
            records=tuple(records),
            losses={new_names[names]: table for names, table in self.losses.items()},
            curve_rows={new_names[names]: table for names, table in self.curve_rows.items()},
        )

    @property
    def keys(self) -> tuple[str, ...]:
        """The columns that tell a pair's cells apart."""
        return (*self.indices, *self.parameters)

    @property
    def names(self) -> list[Names]:
        """The names of each pair, in the study's order."""
        return [record.names for record in self.records]

    def claim(self, formula: str, record: Record) -> Claim:
        """The claim of a bound in the indices, and in the parameters at the values that a pair has."""
        rows = self.losses.get(record.names, {})
        over = {name: np.unique(rows[name]).tolist() for name in self.parameters if name in rows}
        if record.trials:  # a search has tried hundreds
            over = {name: np.quantile(values, np.linspace(0, 1, 9)).tolist() for name, values in over.items()}
        return stated(formula, self.ladder or record.axes, over=over)

    def fits(self) -> list[Fit]:
        """The verdict on each pair's own claim."""
        return [self.fit(record) for record in self.records]

    def fit(self, record: Record) -> Fit:
        """The verdict on a pair's loss, under the claim in `record`."""
        rows = self.rows(record.names)
        about = origin(record)
        if not long_table.size(rows):
            return Fit(label=record.label, reason="No replication has finished yet.", **about)
        if self.simulated and self._has_no_loss(rows):
            reason = "There is no loss, as the study has no truth and the estimator returns none."
            if record.theory:
                return Fit.failure(record.label, f"The claim cannot be judged. {reason}", rows=rows, **about)
            return Fit(label=record.label, reason=reason, rows=rows, **about)
        if record.exact and len(record.exact.risk) != len(long_table.grouped(rows, self.indices)):
            record = replace(record, exact=None)  # an unfinished run has not reached every size
        table = evidence(rows, self.keys) if self.simulated else rows
        return replace(assess(table, record), rows=rows)

    def fit_of(self, measure: "str | OwnMeasure", record: Record, level: float) -> Fit:
        """The verdict on a pair's measure, under the claim in `record`. `level` is that of its intervals."""
        rows = self.losses.get(record.names, {})
        if measure == "loss" or not long_table.size(rows):
            return self.fit(record)

        from simstudy.summaries.summaries import judged, judged_name

        # A measure sees the same columns as in a table, where other pairs may have more.
        blank = np.broadcast_to(np.nan, long_table.size(rows))
        others = {name: blank for table in self.losses.values() for name in table if name not in rows}
        curves = list(self.curves_of(record.names))

        def summarised(part: Mapping[str, Array]) -> Mapping[str, Array]:
            return judged(frame([(record.names, part)]), self.indices, measure, curves, level, self.parameters)

        table = None if record.over and callable(measure) else summarised(rows | others)
        if table is None or (record.over and "se" in table):  # some rows choose the worst cell, and others measure it
            table = uniform.in_halves(rows | others, record, summarised)
        bare = Record(  # nothing that is known of the loss applies to another measure
            **origin(record),
            **{key: getattr(record, key) for key in _OF_THE_CLAIM},
            label=record.label,
            loss=judged_name(measure),
            paired=record.paired and "replication" in table,
        )
        fit = assess(table, bare)
        if record.trials and fit.verdict == HOLDS and str(measure).partition("[")[0] not in _SEARCHED:
            return replace(fit, reason=f"{fit.reason} The search did not look for this measure's own worst value.")
        return fit

    def rows(self, names: Names) -> Table:
        """A pair's rows, without the columns that only other pairs fill."""
        table = self.losses.get(names, {})
        if len(self.records) == 1:
            return table
        return {name: column for name, column in table.items() if name in ("loss", "error") or _is_filled(column)}

    def _has_no_loss(self, rows: Table) -> bool:
        """Whether the estimator gave numbers, but no loss."""
        if "loss" in rows and _is_filled(rows["loss"]):
            return False
        ours = (*self.keys, *_BOOKKEEPING, *_of_a_curve(rows))
        return any(_is_filled(column) for name, column in rows.items() if name not in ours)

    @property
    def has_measures(self) -> bool:
        """Whether there is more to tabulate than the risk of one estimator."""
        if not self.simulated or not self.losses:
            return False
        usual = {*self.keys, *_BOOKKEEPING, "loss"}
        others = [set(table) - usual for table in self.losses.values() if "sampling" not in table]
        return len(self.records) > 1 or any(others)

    @cached_property
    def curves(self) -> list[Curves]:
        """The kept curves of each pair at each point."""
        return [curves for names in self.names for curves in self.curves_of(names)]

    def curves_of(self, names: Names) -> Iterator[Curves]:
        """A pair's kept curves at each point. An estimate whose length varies has none."""
        table = self.curve_rows.get(names, {})
        for values, rows in long_table.grouped(table, self.keys).items():
            kept = long_table.take(table, rows)
            count = len(kept["curve"][0])
            if any(len(error) != count for error in kept["curve"]):
                continue
            at = _first_given(kept, "at", default=np.arange(float(count)))
            if len(at) > count:
                at = at.reshape(count, -1)
            weights = _first_given(kept, "weights", default=np.ones(count))
            truth = _first_given(kept, "truth", default=np.zeros(count))
            estimates = truth + np.stack(list(kept["curve"]))
            yield Curves(*names, dict(zip(self.keys, values)), at, weights, truth, estimates)


def origin(record: Record) -> dict[str, Any]:
    """The fields that a fit repeats of its record."""
    return {key: getattr(record, key) for key in _ORIGIN}


def frame(tables: Iterable[tuple[Names, Mapping[str, Array]]]) -> "pd.DataFrame":
    """Some pairs' rows as one table, which names them in categorical columns. A single pair's rows are not copied."""
    import pandas as pd

    pairs = [(names, table) for names, table in tables if table]
    sizes = [long_table.size(table) for _, table in pairs]
    columns: dict[str, Any] = {}
    for part in Names._fields:
        names = [getattr(names, part) for names, _ in pairs]
        columns[part] = pd.Categorical(names, categories=list(dict.fromkeys(names))).repeat(sizes)
    rows = pairs[0][1] if len(pairs) == 1 else long_table.stacked([table for _, table in pairs])
    return pd.DataFrame({**columns, **rows}, copy=False)


def _first_given(table: Table, name: str, default: Array) -> Array:
    """The first value in a column that only some rows fill, and that the table may lack."""
    return next((value for value in table.get(name, ()) if value is not None), default)


def _of_a_curve(rows: Table) -> tuple[str, ...]:
    """The columns that a curve estimator's rows have beside the loss; none if they are another's rows."""
    if "sampling" in rows:
        return (*PARTS, "bandwidth", "sampling")
    return ()


def evidence(rows: Table, keys: Sequence[str]) -> Table:
    """The columns that a verdict reads. A user's own `se` or `bias` is another thing than the verdict's."""
    wanted = (*keys, "replication", "loss", "error", *_of_a_curve(rows))
    blank = {"loss": np.full(long_table.size(rows), np.nan)}
    return blank | {name: rows[name] for name in wanted if name in rows}


def _is_filled(column: Array) -> bool:
    """Whether a column has any value."""
    if column.dtype == object:
        return any(value is not None for value in column)
    return not np.isnan(column).all()
