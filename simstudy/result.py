"""Results in Python: their verdicts, their replications, and the tables and figures of a simulation section."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from simstudy import long_table
from simstudy.errors import RunError, require, require_option
from simstudy.ladder import Point
from simstudy.outcomes import Outcomes, frame, origin
from simstudy.rates.fit import EXPECTATIONS, FAILED, HOLDS, Fit
from simstudy.rates.record import Example, Names, Record
from simstudy.summaries.estimated_curves import Curves

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from simstudy.summaries.own import OwnMeasure

T = TypeVar("T")

# The figures that are not of a measure, with their own options.
_OPTIONS: dict[str | None, tuple[str, ...]] = {"curves": (), "qq": ("law", "scale"), "worst": ()}


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """What one run, or several side by side, have produced.

    Attributes:
        fits: The verdict on the study's own claim, for each model and estimator.
        folder: Where it is stored, if anywhere.
        unfinished: Whether replications are still missing.
        runs: Each run's outcomes, by its label.
        members: The runs of a sweep or a reproduction, by the name of their folders.
        title: The heading of its report.
        command: The command that made it.
        config: The stored config of a single run.
        versions: The version of each package that took part.
        read: For a table made elsewhere, the columns that were taken from it.
        read_as: The same in sentences.
        exhibits: A reproduction's comparisons across its experiments.
    """

    fits: list[Fit]
    folder: Path | None = None
    unfinished: bool = False
    runs: dict[str, Outcomes] = field(default_factory=dict)
    members: "dict[str, Result]" = field(default_factory=dict)

    title: str = ""
    command: str | None = None
    config: dict[str, Any] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    read: Any = None
    read_as: list[str] = field(default_factory=list)
    exhibits: list[dict[str, Any]] = field(default_factory=list)

    @property
    def example(self) -> Example | None:
        """One sample and its estimate, which a run of one shipped model and estimator keeps for its report."""
        return self._first.records[0].example if len(self.runs) == 1 else None

    @cached_property
    def measures(self) -> "pd.DataFrame | None":
        """The table that a single run's report shows; None if there is only the risk of one estimator."""
        if self.members or len(self.runs) != 1 or not self._first.has_measures:
            return None
        return self._summarised(self._beyond_trials)

    @cached_property
    def losses(self) -> "pd.DataFrame":
        """A row per replication: model, estimator, each index and parameter, each quantity, and any `error`.

        Several runs add their `label`.
        """
        losses = self._rows.copy(deep=False)
        if "error" not in losses and any(outcomes.simulated for outcomes in self.runs.values()):
            losses["error"] = None
        if len(self.runs) > 1:
            counts = [sum(map(long_table.size, outcomes.losses.values())) for outcomes in self.runs.values()]
            losses["label"] = np.repeat(np.array(list(self.runs), object), counts)
        return losses

    @property
    def curves(self) -> list[Curves]:
        """The estimated curves of each pair at each size. `pointwise()` gives their squared bias and variance."""
        return [curves for outcomes in self.runs.values() for curves in outcomes.curves]

    def table(
        self,
        relative_to: str | None = None,
        *,
        measures: str | Sequence[str] | None = None,
        own: "Mapping[str, OwnMeasure] | None" = None,
        level: float = 0.95,
        quantiles: Sequence[float] = (),
    ) -> "pd.DataFrame":
        """The measures, in the columns model, estimator, each index and parameter, measure, value and se.

        Args:
            relative_to: An estimator's name. The others' risks are also given as ratios to its own, on the same data.
            measures: The names of those that are wanted. The default is every standard one that says something.
            own: Further measures by name. Each is a function that takes one cell's rows as a DataFrame, and returns
                a number. Its Monte Carlo error comes from resampling the rows.
            level: The level of the intervals whose coverage is counted.
            quantiles: Adds these quantiles of each quantity.
        """
        self._require_success()
        options = {"relative_to": relative_to, "own": own, "level": level, "quantiles": quantiles}
        return self._summarised(self._rows, measures=measures, **options)

    def judge(
        self,
        rate: str | Mapping[str, str] | None,
        of: "str | OwnMeasure" = "loss",
        *,
        constant: float | Mapping[str, float] | None = None,
        quantile: float | None = None,
        tolerance: float | None = None,
        failures: float | None = None,
        expect: str | Mapping[str, str] = HOLDS,
        level: float = 0.95,
    ) -> list[Fit]:
        """Judge a rate on what is stored: a fit for each model and estimator. Nothing is drawn.

        With parameters, the verdict is on their worst value at each size. `rate`, `constant` and `expect` may each
        map the names of estimators, or of models, to their own.

        Args:
            rate: The claim, as a formula in the indices and the parameters. None only measures the exponent.
            of: A measure of `table`, or a function as its `own` takes them. What is judged is the measure's size, and
                for "coverage" and "rejection" the distance from the nominal level. An estimator that lacks the
                measure, where others have it, gets the verdict "failed".
            constant: The claimed bound on the limit of the measure over the rate.
            quantile: Judge this quantile of the loss. The default is the study's own risk.
            tolerance: The shortfall in the exponent that is forgiven. The default is the study's own.
            failures: The share of failed replications that is allowed. The default is the study's own.
            expect: The verdict that counts as success.
            level: The nominal level of intervals.
        """
        from simstudy.summaries.summaries import AbsentMeasure, judged_name

        require(quantile is None or of == "loss", "quantile", f"is for the loss. Judge of='{of}_q{quantile}' instead.")
        pairs = [(outcomes, record) for outcomes in self.runs.values() for record in outcomes.records]
        rates = _for_each(self._records, "rate", rate, None)
        constants = _for_each(self._records, "constant", constant, None)
        expected = _for_each(self._records, "expect", expect, HOLDS)
        require(constant is None or rate is not None, "constant", "needs a rate.")

        fits = []
        refusals = []
        for (outcomes, stored), formula, bound, verdict in zip(pairs, rates, constants, expected):
            require_option("expect", verdict, EXPECTATIONS)
            claim = None if formula is None else outcomes.claim(formula, stored)
            record = replace(stored, theory=claim, constant=bound if claim else None, expect=verdict)
            if tolerance is not None:
                record = replace(record, tolerance=tolerance)
            if failures is not None:
                record = replace(record, failures=failures)
            if quantile not in (None, stored.quantile):
                record = replace(record, quantile=quantile, exact=None, estimated_bias=None)
            try:
                fits.append(outcomes.fit_of(of, record, level))
            except AbsentMeasure as refusal:
                refusals.append(refusal)
                reason = f"It has no {judged_name(of)}, so nothing can be judged."
                fit = Fit.failure(record.label, reason) if claim else Fit(label=record.label, reason=reason)
                fits.append(replace(fit, **origin(record)))
        if refusals and len(refusals) == len(fits):
            raise refusals[0]
        return fits

    def latex(
        self,
        measures: str | Sequence[str] | None = None,
        *,
        relative_to: str | None = None,
        own: "Mapping[str, OwnMeasure] | None" = None,
        level: float = 0.95,
        quantiles: Sequence[float] = (),
        se: bool = True,
        digits: int | None = None,
        width: float = 1.0,
    ) -> str:
        """`table` for a journal, as a booktabs tabular that fits the text width.

        Of a search for the worst parameters, it shows only the worst at each size.

        Args:
            measures: Those to show, beside `own`. The default is the principal ones.
            relative_to, own, level, quantiles: As for `table`.
            se: Whether to show Monte Carlo errors in brackets.
            digits: The decimals. The default is as many as those errors warrant.
            width: The share of the line's width that it may take.
        """
        from simstudy.report import journal, latex

        self._require_success()
        options = {"relative_to": relative_to, "own": own, "level": level, "quantiles": quantiles}
        table = self._summarised(self._beyond_trials, measures=measures, **options)
        if measures is not None:
            measures = list(dict.fromkeys([*np.atleast_1d(measures).tolist(), *(own or ())]))
        return latex.measures(
            journal.at_worst(table, self.fits), self._indices, measures, se=se, digits=digits, width=width
        )

    def figure(
        self,
        of: str | None = None,
        ax: "Axes | Sequence[Axes] | None" = None,
        *,
        x: str | None = None,
        title: str | None = None,
        xlabel: str | None = None,
        ylabel: str | None = None,
        **options: Any,
    ) -> "Figure":
        """A measure against the size or a parameter, for every model and estimator.

        Args:
            of: A measure of `table`; "curves" for median curves with an envelope; "qq" for a QQ plot of the scaled
                errors; or "worst" for risk/bound against the parameters. The default is the first measure of `own`,
                or else the risk.
            ax: The axes to draw on, one for each panel.
            x: The index or the parameter on a measure's horizontal axis.
            title, xlabel, ylabel: In place of the usual ones.
            options: A model, an estimator, or a value of an index or a parameter, such as n=500, keeps only those
                rows. Curves and QQ plots are of the finest point that is left, and "worst" is of the first pair.
                A measure also takes the arguments of `table`, and a QQ plot the `law` and `scale` of `Kolmogorov`.
        """
        from simstudy.report import figures

        require(of is None or isinstance(of, str), "of", "must be a measure's name. Give a function as own={name: f}.")
        require(x is None or of not in _OPTIONS, "x", "is for the figure of a measure.")
        keys = (*Names._fields, *self._indices, *self._parameters)
        usual = _OPTIONS.get(of, ("relative_to", "level", "quantiles", "own"))
        for name in options:
            require_option("An option", name, (*usual, *keys))
        place = {name: options.pop(name) for name in keys if name in options and name not in usual}
        is_survey = of not in _OPTIONS or place.keys() & set(self._parameters)  # which a search's trials serve too
        rows = _selected(self._rows if is_survey else self._beyond_trials, place)

        labels: dict[str, Any] = {"ax": ax, "title": title, "xlabel": xlabel, "ylabel": ylabel}
        if of == "worst":
            from simstudy.report.figures.parameters import profile

            require(place.keys() <= set(Names._fields), '"worst"', "shows every size and parameter.")
            fits = [fit for fit in self.fits if all(getattr(fit, part) == name for part, name in place.items())]
            return profile(next(iter(fits), Fit()), **labels)
        if of == "curves":
            return figures.curves(self._curves_among(rows), **labels)
        if of == "qq":
            from simstudy.summaries.limit_law import Kolmogorov
            from simstudy.summaries.qq import scaled_errors

            limit = Kolmogorov(**options)
            require(limit.law is None or hasattr(limit.law, "ppf"), "law", "needs a method ppf for a QQ plot.")
            errors, where = scaled_errors(rows, self._indices, self._parameters, limit)
            return figures.quantiles(errors, limit.law, limit.quantity, where, **labels)

        self._require_success()
        table = self._summarised(rows, measures=of, **options)
        of = of or next(iter(options.get("own") or ()), None)
        return figures.risks(table, self._indices, of, x=x, fits=self.fits, **labels)

    def _curves_among(self, rows: "pd.DataFrame") -> list[Curves]:
        """The curves in the cells of these rows. Each value of the parameters counts as a model of its own."""
        cells = rows[[*Names._fields, *self._indices, *self._parameters]].drop_duplicates().to_dict("records")
        found = []
        for each in self.curves:
            place = {"model": each.model, "estimator": each.estimator, **each.point}
            if any(place.items() <= cell.items() for cell in cells):
                setting = Point(tuple((name, value) for name, value in each.point.items() if name in self._parameters))
                model = f"{each.model}, {setting}" if setting else each.model
                found.append(replace(each, model=model, point={name: each.point[name] for name in self._indices}))
        return found

    def _require_success(self) -> None:
        """Refuse to measure a study whose every replication raised an error."""
        has_failed = self.fits and all(fit.verdict == FAILED for fit in self.fits)
        if has_failed and "error" in self._rows and self._rows["error"].notna().all():
            raise RunError(f"There is nothing to measure. {self.fits[0].reason}")

    def _summarised(self, rows: "pd.DataFrame", **options: Any) -> "pd.DataFrame":
        """The table of some of the rows. Its `attrs["loss"]` says what the loss is, if all pairs agree on that."""
        from simstudy.summaries.summaries import summarise

        table = summarise(rows, self._indices, parameters=self._parameters, curves=self.curves, **options)
        if len(losses := {record.loss for record in self._records}) == 1:
            table.attrs["loss"] = losses.pop()
        return table

    @cached_property
    def _rows(self) -> "pd.DataFrame":
        """Every run's replications, in the studies' order."""
        return frame((names, run.losses.get(names, {})) for run in self.runs.values() for names in run.names)

    @property
    def _beyond_trials(self) -> "pd.DataFrame":
        """The replications without a search's trials, which are many and only serve to choose."""
        trials = max((record.trials for record in self._records), default=0)
        return self._rows[self._rows["replication"] >= trials] if trials else self._rows

    @property
    def _records(self) -> list[Record]:
        return [record for outcomes in self.runs.values() for record in outcomes.records]

    @property
    def _first(self) -> Outcomes:
        require(self.runs, "This result", "holds no replications.")
        return next(iter(self.runs.values()))

    @property
    def _indices(self) -> tuple[str, ...]:
        same = all(outcomes.indices == self._first.indices for outcomes in self.runs.values())
        require(same, "These runs", "have different indices, so they do not fit in one table.")
        return self._first.indices

    @property
    def _parameters(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for outcomes in self.runs.values() for name in outcomes.parameters))

    def __repr__(self) -> str:
        return "\n".join(map(repr, self.fits))

    def _repr_html_(self) -> str:
        if len(self.fits) > 1 and not any(fit.verdict for fit in self.fits):
            from simstudy.report import journal, page

            return page.inline_measures(journal.at_worst(self.table(), self.fits), self._indices)
        return "".join(fit._repr_html_() for fit in self.fits)


def _for_each(records: Sequence[Record], key: str, given: T | Mapping[str, T], default: T) -> list[T]:
    """A setting for each pair. A mapping names estimators, or else models; a pair that it omits has the default."""
    if not isinstance(given, Mapping):
        return [given] * len(records)
    estimators = [record.names.estimator for record in records]
    models = [record.names.model for record in records]
    names = models if given.keys() & set(models) and not given.keys() <= set(estimators) else estimators
    for name in given:
        require_option(f"A name in {key}", name, filter(None, names) if any(names) else models)
    return [given.get(name, default) for name in names]


def _selected(rows: "pd.DataFrame", place: Mapping[str, Any]) -> "pd.DataFrame":
    """The rows that have each value of `place` in the column of that name. Numbers need agree only to rounding."""
    for name, value in place.items():
        if name in Names._fields:
            require_option(name, value, rows[name].unique())
            rows = rows[rows[name] == value]
            continue
        require(isinstance(value, Real), name, "must be one number.")
        values = rows[name].to_numpy(float)
        rounding = 1e-12 * (abs(value) or np.nanmax(np.abs(values)))
        rows = rows[np.abs(values - value) <= rounding]
        require(len(rows), name, f"= {value} is not among its values.")
    return rows
