"""Results in Python: their verdicts, their replications, and the tables and figures of a simulation section."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simstudy import long_table
from simstudy.errors import ParameterError, RunError, require, require_option
from simstudy.outcomes import Outcomes, with_loss_name
from simstudy.rates.assess import assess
from simstudy.rates.fit import EXPECTATIONS, FAILED, HOLDS, Fit
from simstudy.rates.record import Example, Record
from simstudy.summaries.estimated_curves import Curves
from simstudy.theory.claim import stated

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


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
    def results(self) -> list[Fit]:
        """The former name of `fits`."""
        return self.fits

    @property
    def example(self) -> Example | None:
        """One sample and its estimate, which a run of one shipped model and estimator keeps for its report."""
        return self._first.records[0].example if len(self.runs) == 1 else None

    @cached_property
    def measures(self) -> "pd.DataFrame | None":
        """The table that a single run's report shows; None if there is only the risk of one estimator."""
        if self.members or len(self.runs) != 1 or not self._first.has_measures:
            return None
        return self._first.measures()

    @cached_property
    def losses(self) -> "pd.DataFrame":
        """A row per replication: model, estimator, each index, and each quantity. Several runs add their `label`."""
        import pandas as pd

        if len(self.runs) == 1:
            return self._first.frame()
        frames = [outcomes.frame().assign(label=label) for label, outcomes in self.runs.items()]
        return pd.concat(frames or [pd.DataFrame()], ignore_index=True)

    @property
    def curves(self) -> list[Curves]:
        """The estimated curves of each pair at each size. `pointwise()` gives their squared bias and variance."""
        return [curves for outcomes in self.runs.values() for curves in outcomes.curves]

    def table(
        self, relative_to: str | None = None, *, level: float = 0.95, quantiles: Sequence[float] = ()
    ) -> "pd.DataFrame":
        """The standard measures, in the columns model, estimator, each index, measure, value and se.

        Args:
            relative_to: An estimator's name. The others' risks are also given as ratios to its own, on the same data.
            level: The level of the intervals whose coverage is counted.
            quantiles: Adds these quantiles of each quantity.
        """
        from simstudy.summaries.summaries import summarise

        if self.fits and all(fit.verdict == FAILED for fit in self.fits) and self.losses["error"].notna().all():
            raise RunError(f"There is nothing to measure. {self.fits[0].reason}")
        losses = self.losses.drop(columns="label") if len(self.runs) > 1 else self.losses
        measures = summarise(
            losses, self._indices, level=level, relative_to=relative_to, quantiles=quantiles, curves=self.curves
        )
        return with_loss_name(measures, [record for outcomes in self.runs.values() for record in outcomes.records])

    def judge(
        self,
        rate: str | None,
        of: str = "loss",
        *,
        quantile: float | None = None,
        tolerance: float | None = None,
        failures: float | None = None,
        expect: str = HOLDS,
        level: float = 0.95,
    ) -> list[Fit]:
        """Judge a rate on what is stored: a fit for each model and estimator. Nothing is drawn.

        Args:
            rate: The claim, as a formula in the indices. None only measures the exponent.
            of: A measure of `table`. For "bias" it is the size of the mean error, and for "coverage" the distance
                from the nominal level. An estimator that lacks it, where others have it, gets the verdict "failed".
            quantile: Judge this quantile of the loss. The default is the study's own risk.
            tolerance: The shortfall in the exponent that is forgiven. The default is the study's own.
            failures: The share of failed replications that is allowed. The default is the study's own.
            expect: The verdict that counts as success.
            level: The nominal level of intervals.
        """
        require(quantile is None or of == "loss", "quantile", f"is for the loss. Judge of='{of}_q{quantile}' instead.")
        require_option("expect", expect, EXPECTATIONS)
        fits = []
        refusals = []
        for outcomes in self.runs.values():
            for stored in outcomes.records:
                claim = None if rate is None else stated(rate, outcomes.ladder or stored.axes)
                record = replace(stored, theory=claim, expect=expect)
                if tolerance is not None:
                    record = replace(record, tolerance=tolerance)
                if failures is not None:
                    record = replace(record, failures=failures)
                if quantile not in (None, stored.quantile):
                    record = replace(record, quantile=quantile, exact=None, estimated_bias=None)
                try:
                    fits.append(_judged(outcomes, record, of, level))
                except ParameterError as refusal:
                    refusals.append(refusal)
                    about = {key: getattr(record, key) for key in ("label", "model", "estimator", "axes", "swept")}
                    fits.append(Fit.failure(reason=f"It has no {of}, so nothing can be judged.", **about))
        if refusals and len(refusals) == len(fits):
            raise refusals[0]
        return fits

    def latex(
        self,
        measures: str | Sequence[str] | None = None,
        *,
        relative_to: str | None = None,
        level: float = 0.95,
        quantiles: Sequence[float] = (),
        se: bool = True,
        digits: int | None = None,
        width: float = 1.0,
    ) -> str:
        """`table` for a journal, as a booktabs tabular that fits the text width.

        Args:
            measures: Those to show. The default is the principal ones.
            relative_to, level, quantiles: As for `table`.
            se: Whether to show Monte Carlo errors in brackets.
            digits: The decimals. The default is as many as those errors warrant.
            width: The share of the line's width that it may take.
        """
        from simstudy.report import latex

        frame = self.table(relative_to, level=level, quantiles=quantiles)
        return latex.measures(frame, self._indices, measures, se=se, digits=digits, width=width)

    def figure(
        self,
        of: str | None = None,
        ax: "Axes | Sequence[Axes] | None" = None,
        *,
        title: str | None = None,
        xlabel: str | None = None,
        ylabel: str | None = None,
        **options: Any,
    ) -> "Figure":
        """A measure against the size, with every estimator in a panel per model.

        Args:
            of: A measure of `table`; "curves" for median curves with an envelope; or "qq" for a normal QQ plot of
                the studentised estimates. The default is the risk.
            ax: The axes to draw on, one for each model.
            title, xlabel, ylabel: In place of the usual ones.
            options: For a measure, those of `table`. For curves and QQ plots, a point such as n=500; the default is
                the finest.
        """
        from simstudy.report import figures

        labels: dict[str, Any] = {"ax": ax, "title": title, "xlabel": xlabel, "ylabel": ylabel}
        if of not in ("curves", "qq"):
            return figures.risks(self.table(**options), self._indices, of, **labels)

        losses = self.losses
        for name, value in options.items():
            require_option("An index", name, self._indices)
            require(value in losses[name].to_numpy(), name, f"= {value} is not on the ladder.")
            losses = losses[losses[name] == value]
        if of == "qq":
            return figures.qq(losses, self._indices, **labels)
        return figures.curves([each for each in self.curves if options.items() <= each.point.items()], **labels)

    @property
    def _first(self) -> Outcomes:
        require(self.runs, "This result", "holds no replications.")
        return next(iter(self.runs.values()))

    @property
    def _indices(self) -> tuple[str, ...]:
        same = all(outcomes.indices == self._first.indices for outcomes in self.runs.values())
        require(same, "These runs", "have different indices, so they do not fit in one table.")
        return self._first.indices

    def __repr__(self) -> str:
        return "\n".join(map(repr, self.fits))

    def _repr_html_(self) -> str:
        if len(self.fits) > 1 and not any(fit.verdict for fit in self.fits):
            from simstudy.report import page

            return page.inline_measures(self.table(), self._indices)
        return "".join(fit._repr_html_() for fit in self.fits)


def _judged(outcomes: Outcomes, record: Record, of: str, level: float) -> Fit:
    """The fit of a measure. Nothing that is known of the loss applies to any other."""
    if of == "loss":
        return outcomes.fit(record)

    import pandas as pd

    from simstudy.summaries.summaries import judged, judged_name

    rows = outcomes.rows(record.names)
    about = ("label", "model", "estimator", "command", "swept", "seed", "axes", "theory", "expect", "tolerance")
    frame = pd.DataFrame(long_table.joined({record.names: rows}))
    table = judged(frame, outcomes.indices, of, list(outcomes.curves_of(record.names)), level)
    paired = record.paired and "replication" in table
    bare = Record(
        loss=judged_name(of), failures=record.failures, paired=paired, **{key: getattr(record, key) for key in about}
    )
    return assess(table, bare)
