"""`fit_rate`: a verdict on a caller's arrays."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from simstudy.arrays import Array
from simstudy.errors import ParameterError, require
from simstudy.rates.assess import assess
from simstudy.rates.fit import INCONCLUSIVE, VIOLATED, Fit
from simstudy.tables import names
from simstudy.tables.series import SIGNED, Question, Series, prepare
from simstudy.tables.settling import by_size, settles

_CLEARLY = 3  # standard errors by which the mean of signed losses exceeds 0, as that of centred errors does not


def fit_rate(
    n: ArrayLike | Mapping[str, ArrayLike],
    error: ArrayLike,
    rate: str | None = None,
    *,
    constant: float | None = None,
    over: Mapping[str, ArrayLike] | None = None,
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
    """Judge a rate on results that you already have: an entry per replication, an entry per size, or a matrix.

    Values that settle at a constant may be raw estimates. They are never called violated unless `truth` or
    `loss="signed"` is given; `truth=0` says that they are errors.

    Args:
        n: The sample size of each entry, or a mapping from each index's name to its values, such as {"h": h}.
        error: The loss of each entry; or a matrix with a row per replication and a column per size, whose columns
            are judged as paired. NaN and masked entries are failed replications.
        rate: The claimed bound, as a formula in the indices. Without it the exponent is only measured.
        constant: The claimed bound on the limit of risk/rate.
        over: The value of each parameter at each entry of `n`. The claim is then uniform over the parameters.
        quantile: Judge this quantile of the losses, and not their mean.
        tolerance: The shortfall in the exponent that is forgiven. By default the ladder sets it.
        failures: The share of a size's replications that may fail under a verdict of holds.
        se: The standard error of each entry of `error`, where there is one entry per size.
        paired: The replication that each entry comes from, if one replication's data serve several sizes.
        truth: What `error` estimates, if it holds raw estimates: one number, or one for each entry.
        loss: "abs" or "squared", for signed errors or raw estimates; with `truth` the default is "abs". "signed"
            judges the mean of losses that may be negative. That is the default where the mean is clearly positive.
        label: The result's name.
        out: A new folder for the report. Nothing is written without it.
    """
    series = _series(n, error, {} if over is None else over, se, paired, truth, label)
    question = Question(
        rate=rate,
        constant=constant,
        over=list(series.over),
        loss=loss or (SIGNED if truth is None and _are_signed_losses(series) else None),
        quantile=quantile,
        tolerance=tolerance,
        failures=failures,
    )
    table, record = prepare(series, question)
    fit = assess(table, record)
    if fit.verdict == VIOLATED and truth is None and loss != SIGNED and settles(table, record):
        doubt = f"like raw estimates. {question.which_truth}"
        require(out is None, "error", f"settles at a constant, {doubt}")
        return replace(fit, verdict=INCONCLUSIVE, reason=f"The values reach a plateau, {doubt}")
    if question.loss != loss:
        remark = "The values are signed, and their mean is judged: for the size of errors, add loss='abs'."
        fit = replace(fit, reason=f"{fit.reason} {remark}")
    if out is not None:
        from simstudy.runs.publish import store_fits

        store_fits([(table, record)], label, None, None, [], out)
    return fit


def _are_signed_losses(series: Series) -> bool:
    """Whether some values are negative, but their mean is clearly positive at most sizes, as a risk is."""
    if not (series.values < 0).any():
        return False
    if series.se is not None:
        return bool(np.mean(series.values > _CLEARLY * series.se) > 0.5)
    groups = by_size(np.prod(list(series.indices.values()), axis=0), series.values).values()
    clear = [len(each) > 1 and each.mean() > _CLEARLY * each.std(ddof=1) / np.sqrt(len(each)) for each in groups]
    return 2 * sum(clear) > len(clear)


def _series(
    n: Any, error: Any, over: Any, se: ArrayLike | None, paired: ArrayLike | None, truth: ArrayLike | None, label: str
) -> Series:
    """The arguments of `fit_rate`, checked, and with a matrix laid out row after row."""
    is_named = hasattr(n, "items") and getattr(n, "ndim", 2) == 2  # a mapping or a frame, but no pandas Series
    indices = _columns("n", n) if is_named else {"n": _numbers("n", n)}
    require(indices, "n", "must name at least one index.")
    sizes = next(iter(indices.values()))
    require(sizes.ndim == 1 and len(sizes), "n", f"must be a flat, non-empty list, not of shape {sizes.shape}.")
    advice = 'Name an index that tends to 0: {"h": [...]}.'
    require(is_named or sizes.min() >= 1, "n", f"must hold finite sample sizes of at least 1. {advice}")

    values = _numbers("error", error)
    if values.ndim == 2:
        problem = f"has the shape {values.shape}. A matrix needs a row per replication and {len(sizes)} columns."
        require(len(values) and values.shape[1] == len(sizes), "error", problem)
        require(paired is None, "paired", "has no use with a matrix, whose rows are its replications.")
        paired = np.repeat(np.arange(len(values)), len(sizes)) if len(values) > 1 else None
    shape = values.shape if values.ndim == 2 else sizes.shape

    def entries(key: str, given: Array) -> Array:
        problem = f"has the shape {given.shape} and n has {len(sizes)} entries: their lengths must be equal."
        require(given.shape in (sizes.shape, shape) or (key == "truth" and not given.ndim), key, problem)
        return np.broadcast_to(given, shape).ravel()

    require(hasattr(over, "items"), "over", 'must map each parameter to its values, as in {"theta": theta}.')
    parameters = {name: entries(name, column) for name, column in _columns("over", over).items()}
    require(not set(parameters) & set(indices), "over", "cannot name an index.")
    truths = None if truth is None else entries("truth", _numbers("truth", truth))
    for key, column in (parameters | {"truth": truths}).items():
        require(column is None or np.isfinite(column).all(), key, "must be finite.")
    name = getattr(error, "name", None)
    return Series(
        label=label,
        source="error",
        indices={name: entries(name, column) for name, column in indices.items()},
        values=entries("error", values),
        name=name if isinstance(name, str) else "error",
        over=parameters,
        se=None if se is None else entries("se", _numbers("se", se)),
        truth=truths,
        pairing=None if paired is None else _pairing(paired, values.size),
    )


def _numbers(key: str, given: Any) -> Array:
    """An array of floats, in which whatever was masked or missing is NaN."""
    try:
        require(np.asarray(given).dtype.kind not in "cmM", key, "must hold real numbers.")
        if hasattr(given, "isna"):  # from pandas
            return np.asarray(given.to_numpy(float, na_value=np.nan))
        return np.ma.filled(np.ma.asarray(given, float), np.nan) if np.ma.isMA(given) else np.asarray(given, float)
    except ParameterError:
        raise
    except (TypeError, ValueError, OverflowError):
        raise ParameterError(key, "must hold numbers.") from None


def _columns(key: str, given: Any) -> dict[str, Array]:
    """The indices or the parameters, by their names."""
    for name in given:
        usable = isinstance(name, str) and name.isidentifier() and name not in names.RESERVED
        require(usable, key, f"cannot have the name {name!r}.")
    return {name: _numbers(name, values) for name, values in given.items()}


def _pairing(paired: ArrayLike, length: int) -> Array:
    """A number for the replication of each entry, whatever it was labelled with."""
    labels = np.asarray(paired)
    require(labels.shape == (length,), "paired", "must be a flat list, with the replication of each entry.")
    labels = labels.astype(str) if labels.dtype.kind == "O" else labels
    distinct, codes = np.unique(labels, return_inverse=True)
    require(not {"nan", "None", "<NA>"} & set(map(str, distinct)), "paired", "has a missing value.")
    return codes.astype(np.int64)
