"""Verdicts on results that were simulated elsewhere. `simstudy fit` and `fit_rate` share every step from here on."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from simstudy import limits
from simstudy.arrays import Array
from simstudy.errors import InputError, ParameterError, require, require_option
from simstudy.formula.tree import names_in
from simstudy.ladder import LARGEST, MOST_POINTS, Axis, Point, show
from simstudy.rates.assess import assess
from simstudy.rates.fit import EXPECTATIONS, HOLDS, INCONCLUSIVE, VIOLATED, Fit
from simstudy.rates.record import Record, Table, check_settings
from simstudy.rates.settling import settles
from simstudy.summaries.summaries import judged, judged_name
from simstudy.tables import names
from simstudy.tables.observations import Observations
from simstudy.theory.claim import Claim, stated

_LOSSES = {"abs": "absolute error", "squared": "squared error"}
_ONE_EACH = "needs a row per replication, and there is one per size."
_MOST_SIZES = 10 * limits.SIZES  # of one index; more suggest that the column is not an index at all


@dataclass(frozen=True, kw_only=True)
class Question:
    """What is asked of some results. `fit_rate` describes the fields.

    Attributes:
        of: A measure of raw estimates, such as "bias", which is judged in place of a loss.
        expect: The verdict that counts as success.
        from_shell: Whether messages spell a setting as an option of the command.
    """

    rate: str | None = None
    loss: str | None = None
    of: str | None = None
    quantile: float | None = None
    tolerance: float | None = None
    failures: float = 0.0
    expect: str = HOLDS
    from_shell: bool = False

    def __post_init__(self) -> None:
        try:
            check_settings(self.tolerance, self.quantile, self.failures)
        except ParameterError as error:
            raise ParameterError(self.key(error.key), error.problem) from None
        require_option(self.key("expect"), self.expect, EXPECTATIONS)
        if self.loss is not None:
            require_option(self.key("loss"), self.loss, _LOSSES)
        require(not (self.of and self.loss), self.key("of"), f"and {self.key('loss')} exclude each other.")
        if self.rate is not None:
            require(self.indices, self.key("rate"), f"must be a formula in an index, such as n^(-{self.rate}).")

    @property
    def indices(self) -> list[str]:
        """The names in the rate. The claim that an error is bounded, 1, is one about n."""
        if self.rate is None:
            return []
        if str(self.rate).strip() == "1":
            return ["n"]
        return names_in(self.rate, self.key("rate"))

    def key(self, name: str) -> str:
        return f"--{name}" if self.from_shell else name

    def setting(self, name: str, value: object) -> str:
        """A setting as the user would type it."""
        return f"--{name} {value}" if self.from_shell else f"{name}={value!r}"


class Referee:
    """Turns series of results into what `assess` takes. Series on the same ladder share one claim."""

    def __init__(self, question: Question) -> None:
        self.question = question
        self._claims: dict[object, Claim] = {}

    def prepare(self, found: Observations) -> tuple[Table, Record]:
        question = self.question
        points = _points(found)
        axes = tuple(Axis.of(name, points[name]) for name in points if np.ptp(points[name]))
        table = {axis.name: _whole_if_possible(found.indices[axis.name], points[axis.name]) for axis in axes}
        repeated = _count(points) < len(found.values)
        if question.of:
            require(repeated, question.key("of"), _ONE_EACH)
            table = self._measure(found, table, question.of)
        else:
            self._check_rows(found, repeated)
            table |= self._losses(found)
        require(not np.isnan(table["loss"]).all(), found.source, "holds no number.")
        record = Record(
            label=found.label,
            swept=found.levels,
            axes=axes,
            theory=self._claim(points, axes),
            expect=question.expect,
            tolerance=question.tolerance,
            failures=question.failures,
            loss=self._loss_name(found),
            power=2 if question.loss == "squared" else 1,
            quantile=question.quantile,
            paired=found.pairing is not None and "replication" in table,
        )
        return table, record

    def doubt(self, found: Observations, table: Table, record: Record) -> str | None:
        """A question for the user, if the values may be raw estimates that were taken for losses."""
        if found.truth is not None or self.question.of or names.is_loss(found.name or ""):
            return None
        sizes = np.prod([axis.size(np.asarray(table[axis.name], float)) for axis in record.axes], axis=0)
        if not settles(sizes, table["loss"]):
            return None
        truth = "--truth VALUE" if self.question.from_shell else "truth=VALUE"
        return f"like raw estimates. Add {truth}, or {self.question.setting('truth', 0)} if it holds errors."

    def _losses(self, found: Observations) -> dict[str, Array]:
        """The columns loss, se and replication. Signed errors are ambiguous until a loss is chosen."""
        question = self.question
        errors = found.values
        if question.loss is None and found.truth is None:
            choice = f"{question.setting('loss', 'abs')} or {question.setting('loss', 'squared')}"
            advice = f"Add {choice} for signed errors, and {question.key('truth')} for raw estimates."
            require(not (errors < 0).any(), found.source, f"has negative values. {advice}")
        else:
            errors = np.abs(errors - (0 if found.truth is None else found.truth))

        columns = {"loss": errors}
        if found.se is not None:
            columns["se"] = found.se
        if question.loss == "squared":
            with np.errstate(over="ignore", invalid="ignore"):
                columns["loss"] = errors**2
                if found.se is not None:  # the delta method, which fails where the error is lost in its noise
                    columns["se"] = found.se * np.maximum(2 * errors, found.se)
        if found.pairing is not None:
            columns["replication"] = found.pairing
        return columns

    def _measure(self, found: Observations, indices: dict[str, Array], of: str) -> dict[str, Array]:
        key = self.question.key
        require(found.truth is not None or of in ("sd", "mean_se"), f"{key('of')} {of}", f"needs {key('truth')}.")
        given = {"estimate": found.values, "truth": found.truth, "se": found.se, "replication": found.pairing}
        losses = pd.DataFrame(indices | {name: values for name, values in given.items() if values is not None})
        table = judged(losses, list(indices), of)
        require("se" not in table or not self.question.quantile, key("quantile"), f"has no meaning for {of}.")
        return table

    def _check_rows(self, found: Observations, repeated: bool) -> None:
        key = self.question.key
        require(repeated or not self.question.quantile, key("quantile"), _ONE_EACH)
        if found.se is not None:
            require(not repeated, key("se"), f"needs one entry per size, and {found.source} has several.")
            require(not (found.se < 0).any(), key("se"), "must not be negative.")
            lacking = ~np.isfinite(found.se) & np.isfinite(found.values)
            require(not lacking.any(), key("se"), "is missing at a size that has an error.")
        if found.pairing is not None:
            require(repeated, key("paired"), _ONE_EACH)
            places = pd.DataFrame({**found.indices, "replication": found.pairing}, copy=False)
            require(not places.duplicated().any(), key("paired"), "repeats a value within one size.")

    def _loss_name(self, found: Observations) -> str:
        if self.question.of:
            return judged_name(self.question.of)
        if self.question.loss or found.truth is not None:
            return _LOSSES[self.question.loss or "abs"]
        return found.name or "error"

    def _claim(self, points: dict[str, Array], axes: tuple[Axis, ...]) -> Claim | None:
        """An index that does not vary enters the bound as a constant."""
        if self.question.rate is None:
            return None
        ladder = tuple((name, values.tobytes()) for name, values in points.items())
        if ladder not in self._claims:
            key = self.question.key("rate")
            free = {axis.name: points[axis.name] for axis in axes}
            fixed = {name: float(points[name][0]) for name in self.question.indices if name in set(points) - set(free)}
            self._claims[ladder] = stated(self.question.rate, axes, key, fixed)
            self._claims[ladder].require_defined(free, axes, key)
        return self._claims[ladder]


def _points(found: Observations) -> dict[str, Array]:
    """Each index at the distinct points, of which a rate needs several."""
    if len(found.indices) == 1:
        points = {name: pd.unique(values) for name, values in found.indices.items()}
    else:
        distinct = pd.DataFrame(found.indices, copy=False).drop_duplicates()
        points = {name: distinct[name].to_numpy() for name in found.indices}
    for name, values in points.items():
        allowed = f"must hold positive numbers from {show(1 / LARGEST)} to {show(LARGEST)}."
        require(values.min() >= 1 / LARGEST and values.max() <= LARGEST, name, allowed)
    count = _count(points)
    if count == 1:
        only = Point(tuple((name, values[0]) for name, values in points.items()))
        raise InputError(f"{found.source} has only one sample size, {only}. A rate needs several.")
    most = _MOST_SIZES if len(points) == 1 else MOST_POINTS
    too_many = f"has {count:,} different sizes; the limit is {most:,}. Are those the right sizes?"
    require(count <= most, found.source, too_many)
    return points


def _count(columns: Mapping[str, Array]) -> int:
    return len(next(iter(columns.values())))


def _whole_if_possible(values: Array, distinct: Array) -> Array:
    whole = (distinct % 1 == 0).all() and distinct.max() < 2**63
    return values.astype(np.int64, copy=False) if whole else values


def _numbers(key: str, given: ArrayLike, length: int | None = None) -> Array:
    """A flat array of floats, in which whatever was masked or missing is NaN."""
    try:
        if isinstance(given, pd.Series | pd.Index):
            given = given.to_numpy(float, na_value=np.nan)
        elif isinstance(given, np.ma.MaskedArray):
            given = np.ma.filled(given.astype(float), np.nan)
        numbers = np.asarray(given)
        require(numbers.dtype.kind not in "cmM", key, "must hold real numbers.")
        numbers = np.asarray(numbers, float)
    except (TypeError, ValueError, OverflowError):
        raise ParameterError(key, "must hold numbers.") from None
    require(numbers.ndim == 1 and len(numbers), key, f"must be a flat, non-empty list, not of shape {numbers.shape}.")
    if length is not None and len(numbers) != length:
        raise ParameterError(key, f"has {len(numbers)} entries and n has {length}: their lengths must be equal.")
    return numbers


def _indices(n: ArrayLike | Mapping[str, ArrayLike]) -> dict[str, Array]:
    if not isinstance(n, Mapping | pd.DataFrame):
        sizes = _numbers("n", n)
        advice = 'Name an index that tends to 0: {"h": [...]}.'
        require(sizes.min() >= 1, "n", f"must hold finite sample sizes of at least 1. {advice}")
        return {"n": sizes}
    indices: dict[str, Array] = {}
    length = None
    for name, values in n.items():
        usable = isinstance(name, str) and name.isidentifier() and name not in names.RESERVED
        require(usable, "n", f"cannot have an index called {name!r}.")
        indices[name] = _numbers(name, values, length)
        length = len(indices[name])
    require(indices, "n", "must name at least one index.")
    return indices


def _truth(truth: ArrayLike | None, length: int) -> Array | None:
    if truth is None:
        return None
    values = _numbers("truth", np.full(length, truth) if np.ndim(truth) == 0 else truth, length)
    require(np.isfinite(values).all(), "truth", "must be finite.")
    return values


def _pairing(paired: ArrayLike | None, length: int) -> Array | None:
    if paired is None:
        return None
    require(np.ndim(paired) == 1, "paired", "must be a flat list, with the replication that each entry comes from.")
    codes = _numbers("paired", pd.factorize(pd.Series(paired), sort=True)[0], length)
    require((codes >= 0).all(), "paired", "has a missing value.")
    return codes.astype(np.int64)


def fit_rate(
    n: ArrayLike | Mapping[str, ArrayLike],
    error: ArrayLike,
    rate: str | None = None,
    *,
    quantile: float | None = None,
    tolerance: float | None = None,
    failures: float = 0.0,
    se: ArrayLike | None = None,
    paired: ArrayLike | None = None,
    truth: ArrayLike | None = None,
    loss: str | None = None,
    label: str = "fit",
    out: str | Path | None = None,
) -> Fit:
    """Judge a rate on results that you already have: an entry per replication, or one per size.

    Values that settle at a constant may be raw estimates. They are never called violated unless `truth` is given;
    `truth=0` says that they are errors.

    Args:
        n: The sample size of each entry, or a mapping from each index's name to its values, such as {"h": h}.
        error: The loss of each entry. NaN and masked entries are failed replications.
        rate: The claimed bound, as a formula in the indices. Without it the exponent is only measured.
        quantile: Judge this quantile of the losses, and not their mean.
        tolerance: The shortfall in the exponent that is forgiven. By default the ladder sets it.
        failures: The share of a size's replications that may fail under a verdict of holds.
        se: The standard error of each entry of `error`, where there is one entry per size.
        paired: The replication that each entry comes from, if one replication's data serve several sizes.
        truth: What `error` estimates, if it holds raw estimates: one number, or one for each entry.
        loss: "abs" or "squared", for signed errors or raw estimates. With `truth` the default is "abs".
        label: The result's name.
        out: A new folder for the report. Nothing is written without it.
    """
    referee = Referee(Question(rate=rate, loss=loss, quantile=quantile, tolerance=tolerance, failures=failures))
    indices = _indices(n)
    length = _count(indices)
    name = getattr(error, "name", None)
    found = Observations(
        label=label,
        source="error",
        indices=indices,
        values=_numbers("error", error, length),
        name=name if isinstance(name, str) else None,
        se=None if se is None else _numbers("se", se, length),
        truth=_truth(truth, length),
        pairing=_pairing(paired, length),
    )
    table, record = referee.prepare(found)
    fit = assess(table, record)
    if fit.verdict == VIOLATED and (doubt := referee.doubt(found, table, record)):
        require(out is None, "error", f"settles at a constant, {doubt}")
        return replace(fit, verdict=INCONCLUSIVE, reason=f"The values reach a plateau, {doubt}")
    if out is not None:
        from simstudy.runs.publish import store_fits

        store_fits([(table, record)], label, None, None, [], out)
    return fit
