"""A series of results from a file or from a caller's arrays, as the table and the record that a verdict takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from simstudy import limits
from simstudy.arrays import Array
from simstudy.errors import InputError, ParameterError, require, require_option
from simstudy.formula.tree import names_in
from simstudy.ladder import LARGEST, MOST_POINTS, Axis, show
from simstudy.rates.fit import EXPECTATIONS, HOLDS
from simstudy.rates.record import Record, Table, check_settings
from simstudy.theory.claim import Claim
from simstudy.theory.reading import stated

SIGNED = "signed"
_LOSSES = {"abs": "absolute error", "squared": "squared error", SIGNED: "signed loss"}
_ONE_EACH = "needs a row per replication, and there is one per size."
_MOST_SIZES = 10 * limits.SIZES  # of one index; more suggest that the column is not an index at all


@dataclass(frozen=True, kw_only=True)
class Series:
    """Results with an entry per replication, or per point of a ladder.

    Attributes:
        label: The series' name in a report.
        source: What messages call it.
        indices: The value of each index in each entry.
        values: Losses, signed errors or raw estimates. NaN is a failed replication.
        name: What the values are called.
        over: The value of each parameter in each entry.
        se: The values' standard errors.
        truth: What they estimate: one number, or one for each entry.
        pairing: Entries with one value of this come from the same data.
        beside: Further quantities of estimates, such as the ends of their intervals.
        levels: The value of each column that sets this series apart from others.
    """

    label: str
    source: str
    indices: Mapping[str, Array]
    values: Array
    name: str = "error"
    over: Mapping[str, Array] = field(default_factory=dict)
    se: Array | None = None
    truth: Array | float | None = None
    pairing: Array | None = None
    beside: Mapping[str, Array] = field(default_factory=dict)
    levels: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Question:
    """What is asked of some results. `fit_rate` describes the other fields.

    Attributes:
        of: A measure of raw estimates, such as "bias", which is judged in place of a loss.
        over: The names of the parameters.
        expect: The verdict that counts as success.
        from_shell: Whether messages spell a setting as an option of the command.
    """

    rate: str | None = None
    constant: float | None = None
    loss: str | None = None
    of: str | None = None
    over: Sequence[str] = ()
    quantile: float | None = None
    tolerance: float | None = None
    failures: float = 0.0
    expect: str = HOLDS
    from_shell: bool = False

    def __post_init__(self) -> None:
        try:
            check_settings(self.tolerance, self.quantile, self.failures, self.constant)
        except ParameterError as error:
            raise ParameterError(self.key(error.key), error.problem) from None
        require_option(self.key("expect"), self.expect, EXPECTATIONS)
        require(self.rate is not None or self.constant is None, self.key("constant"), f"needs {self.key('rate')}.")
        if self.loss is not None:
            require_option(self.key("loss"), self.loss, _LOSSES)
        require(not (self.of and self.loss), self.key("of"), f"and {self.key('loss')} exclude each other.")
        if self.rate is not None:
            require(self.indices, self.key("rate"), f"must be a formula in an index, such as n^(-{self.rate}).")

    @property
    def indices(self) -> list[str]:
        """The names of the indices in the rate. The claim that an error is bounded, 1, is one about n."""
        if self.rate is None:
            return []
        if str(self.rate).strip() == "1":
            return ["n"]
        return [name for name in names_in(self.rate, self.key("rate")) if name not in self.over]

    def key(self, name: str) -> str:
        """A setting's name as the user would type it."""
        return f"--{name}" if self.from_shell else name

    def setting(self, name: str, value: object) -> str:
        """A setting and its value as the user would type them."""
        return f"--{name} {value}" if self.from_shell else f"{name}={value!r}"

    @property
    def which_loss(self) -> str:
        """What to ask about negative values."""
        sizes = f"{self.setting('loss', 'abs')} or {self.setting('loss', 'squared')}"
        return (
            f"Add {sizes} for signed errors, {self.key('truth')} for raw estimates, "
            f"or {self.setting('loss', SIGNED)} for losses whose mean is to be judged, such as regret."
        )

    @property
    def which_truth(self) -> str:
        """What to ask about values that may be raw estimates."""
        truth = "--truth VALUE" if self.from_shell else "truth=VALUE"
        return f"Add {truth}, or {self.setting('truth', 0)} if the values are errors."


def prepare(series: Series, question: Question) -> tuple[Table, Record]:
    """What `assess` takes to answer a question about a series."""
    points = _points(series)
    axes = tuple(Axis.of(name, values) for name, values in points.items() if np.ptp(values))
    keys = {axis.name: _whole_if_possible(series.indices[axis.name]) for axis in axes} | dict(series.over)
    repeated = len(_distinct(list(keys.values()))) < len(series.values)
    if question.of:
        require(repeated, question.key("of"), _ONE_EACH)
        table, loss = _measure(series, question, keys, question.of)
    else:
        _check_entries(series, question, keys, repeated)
        table, loss = _losses(series, question, keys)
    require(not np.isnan(table["loss"]).all(), series.source, "holds no number.")
    record = Record(
        label=series.label,
        swept=series.levels,
        axes=axes,
        over=tuple(series.over),
        theory=_claim(question, points, axes, series.over),
        constant=question.constant,
        expect=question.expect,
        tolerance=question.tolerance,
        failures=question.failures,
        loss=loss,
        power=2 if question.loss == "squared" else 1,
        quantile=question.quantile,
        paired=series.pairing is not None and "replication" in table,
    )
    return table, record


def _distinct(columns: Sequence[Array]) -> Array:
    """The position of one entry for each distinct combination of the columns' values."""
    order = np.lexsort(columns)
    is_new = np.any([column[order][1:] != column[order][:-1] for column in columns], axis=0)
    return order[np.r_[True, is_new]]


def _points(series: Series) -> dict[str, Array]:
    """Each index at the distinct points, of which a rate needs several."""
    for name, values in series.indices.items():
        allowed = f"must hold positive numbers from {show(1 / LARGEST)} to {show(LARGEST)}."
        require(values.min() >= 1 / LARGEST and values.max() <= LARGEST, name, allowed)
    at = _distinct(list(series.indices.values()))
    if len(at) == 1:
        only = ", ".join(f"{name} = {show(values[0])}" for name, values in series.indices.items())
        raise InputError(f"{series.source} has only one sample size, {only}. A rate needs several.")
    most = _MOST_SIZES if len(series.indices) == 1 else MOST_POINTS
    too_many = f"has {len(at):,} different sizes; the limit is {most:,}. Are those the right sizes?"
    require(len(at) <= most, series.source, too_many)
    return {name: values[at] for name, values in series.indices.items()}


def _whole_if_possible(values: Array) -> Array:
    return values.astype(np.int64) if (values % 1 == 0).all() and values.max() < 2**63 else values


def _check_entries(series: Series, question: Question, keys: Mapping[str, Array], repeated: bool) -> None:
    key = question.key
    require(repeated or not question.quantile, key("quantile"), _ONE_EACH)
    if series.se is not None:
        require(not repeated, key("se"), f"needs one entry per size, and {series.source} has several.")
        require(not (series.se < 0).any(), key("se"), "must not be negative.")
        lacking = ~np.isfinite(series.se) & np.isfinite(series.values)
        require(not lacking.any(), key("se"), "is missing at a size that has an error.")
    if series.pairing is not None:
        require(repeated, key("paired"), _ONE_EACH)
        places = _distinct([*keys.values(), series.pairing])
        require(len(places) == len(series.values), key("paired"), "repeats a value within one size.")


def _losses(series: Series, question: Question, keys: dict[str, Array]) -> tuple[Table, str]:
    """The table of the loss that was asked for, and that loss's name."""
    loss = question.loss or (None if series.truth is None else "abs")
    losses = series.values if series.truth is None else series.values - series.truth
    se = series.se
    if loss is None:
        require(not (losses < 0).any(), series.source, f"has negative values. {question.which_loss}")
    elif loss != SIGNED:
        losses = np.abs(losses)
    if loss == "squared":
        with np.errstate(over="ignore", invalid="ignore"):
            if se is not None:  # the delta method, which fails where the error is lost in its noise
                se = se * np.maximum(2 * losses, se)
            losses = losses**2
    given = {"loss": losses, "se": se, "replication": series.pairing}
    table = keys | {name: values for name, values in given.items() if values is not None}
    return table, _LOSSES[loss] if loss else series.name


def _measure(series: Series, question: Question, keys: dict[str, Array], of: str) -> tuple[Table, str]:
    """The table of a measure of raw estimates, and that measure's name."""
    import pandas as pd

    from simstudy.summaries.summaries import judged, judged_name

    key = question.key
    require(series.truth is not None or of in ("sd", "mean_se"), f"{key('of')} {of}", f"needs {key('truth')}.")
    given = {"estimate": series.values, "truth": series.truth, "se": series.se, "replication": series.pairing}
    rows = pd.DataFrame(keys | {name: values for name, values in given.items() if values is not None})
    indices = [name for name in keys if name not in series.over]
    table = judged(rows.assign(**series.beside), indices, of, parameters=list(series.over))
    require("se" not in table or not question.quantile, key("quantile"), f"has no meaning for {of}.")
    return table, judged_name(of)


def _claim(
    question: Question, points: dict[str, Array], axes: tuple[Axis, ...], over: Mapping[str, Array]
) -> Claim | None:
    """The claimed rate, in which an index that does not vary is a constant."""
    if question.rate is None:
        return None
    key = question.key("rate")
    free = {axis.name: points[axis.name] for axis in axes}
    fixed = {name: float(points[name][0]) for name in question.indices if name in points and name not in free}
    claim = stated(
        question.rate, axes, key, fixed, over={name: np.unique(values).tolist() for name, values in over.items()}
    )
    claim.require_defined(free, axes, key)
    return claim
