"""The long table of measures, arranged as a journal prints it."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from simstudy.errors import require, require_option
from simstudy.ladder import show
from simstudy.rates.fit import Fit
from simstudy.report.rows import points
from simstudy.report.tables import MARK, Column, Table, aligned, index_cells, warranted

if TYPE_CHECKING:
    import pandas as pd

_NAMES = {
    "estimate": "Estimate",
    "bias": "Bias",
    "sd": "SD",
    "mse": "MSE",
    "rmse": "RMSE",
    "mae": "MAE",
    "mean_se": "Mean SE",
    "coverage": "Coverage",
    "length": "Length",
    "rejection": "Rejection",
    "relative_mse": "Relative MSE",
    "loss": "Loss",
    "relative_loss": "Relative loss",
    "integrated_squared_bias": "Int. squared bias",
    "integrated_variance": "Int. variance",
    "bias_part": "Bias part",
    "stochastic_part": "Stochastic part",
    "bandwidth": "Bandwidth",
    "seconds": "Seconds",
    "warned": "Warned",
    "failed": "Failed",
}
_RISKS = {"integrated squared error": "MISE", "squared error": "MSE", "sup error": "Sup error"}  # by the loss's name
# Left out of a journal's table unless they are asked for: most follow from the others.
_SECONDARY = ("mse", "mae", "mean_se", "length", "bias_part", "stochastic_part", "bandwidth", "seconds")
_SHARES = ("coverage", "rejection", "warned")
_LONGEST_WARNING = 300  # characters
_SHARE_DECIMALS = 3
_VALUES = ("measure", "value", "se")


def measure_name(measure: str, frame: "pd.DataFrame") -> str:
    """A heading for a measure. One of the user's own keeps its name."""
    if measure in frame.attrs.get("own", ()):
        return measure
    if measure in ("loss", "relative_loss") and (risk := _RISKS.get(frame.attrs.get("loss"))):
        return risk if measure == "loss" else f"Relative {risk.replace('Sup', 'sup')}"
    if quantile := re.fullmatch(r"(.+)_q(0\.\d+|\de-\d+)", measure):
        return f"{measure_name(quantile[1], frame)}, {100 * float(quantile[2]):g}%"
    name, bracket, component = measure.partition("[")
    return _NAMES.get(name, name) + bracket + component


def kind(measure: str, frame: "pd.DataFrame") -> str:
    """A standard measure's name without its component, such as [0]. The user's own measures are of no kind."""
    return "" if measure in frame.attrs.get("own", ()) else measure.partition("[")[0]


def parameters_of(frame: "pd.DataFrame") -> list[str]:
    """The columns of a table that hold its parameters."""
    return list(frame.attrs.get("parameters", ()))


def indices_of(frame: "pd.DataFrame") -> list[str]:
    """The columns of a run's table that hold its indices."""
    return list(frame.attrs["indices"])


def varying(frame: "pd.DataFrame", names: Sequence[str]) -> list[str]:
    """The columns, among `names`, that tell apart rows which the earlier ones do not."""
    counts = [1] + [len(frame[list(names[: stop + 1])].drop_duplicates()) for stop in range(len(names))]
    return [name for name, before, after in zip(names, counts, counts[1:]) if after > before]


def is_searched(frame: "pd.DataFrame") -> bool:
    """Whether the parameters' values differ from size to size, as those of a search do."""
    if not (parameters := parameters_of(frame)):
        return False
    indices = indices_of(frame)
    sizes, values, cells = (
        len(frame[names].drop_duplicates()) for names in (indices, parameters, indices + parameters)
    )
    return cells < sizes * values


def at_worst(frame: "pd.DataFrame", fits: Sequence[Fit]) -> "pd.DataFrame":
    """A search's table, with only each pair's worst values at each size. Any other table stays whole."""
    if not (is_searched(frame) and fits and all(fit.worst for fit in fits)):
        return frame
    keys = [*(axis.name for axis in fits[0].axes), *(fits[0].worst or ())]
    worst = {
        (fit.model or "", fit.estimator or "", *place)
        for fit in fits
        for place in zip(*({**points(fit), **(fit.worst or {})}[key] for key in keys))
    }
    return frame[frame.set_index(["model", "estimator", *keys]).index.isin(worst)]


def groups_of(frame: "pd.DataFrame", indices: Sequence[str]) -> list[str]:
    """The columns that name what was run: the model and the estimator, or those of a table made elsewhere."""
    return [name for name in frame.columns if name not in (*indices, *parameters_of(frame), *_VALUES)]


def available(frame: "pd.DataFrame") -> list[str]:
    """Every measure, with the share of failures last and only if there are any."""
    names = [name for name in frame["measure"].unique() if name != "failed"]
    if frame["value"][frame["measure"] == "failed"].any():
        names.append("failed")
    return names


def principal(frame: "pd.DataFrame") -> list[str]:
    """The measures that a journal's table shows by default."""
    names = available(frame)
    kinds = {name: kind(name, frame) for name in names}
    secondary = set(_SECONDARY)
    if "rmse" in kinds.values():  # it says these already
        secondary |= {"integrated_squared_bias", "integrated_variance"}
        if frame.attrs.get("loss") in ("absolute error", "squared error"):
            secondary |= {"loss", "relative_loss"}
    rejection, coverage = (frame["value"][frame["measure"].map(kinds) == each] for each in ("rejection", "coverage"))
    is_complement = len(rejection) == len(coverage) and np.allclose(rejection.to_numpy() + coverage.to_numpy(), 1)
    if len(coverage) and (is_complement or (rejection >= 0.5).all()):  # the intervals say it already
        secondary.add("rejection")
    return [name for name in names if kinds[name] not in secondary] or names or ["failed"]


def headline_measure(frame: "pd.DataFrame") -> str:
    """The measure that a figure shows by default: the RMSE, the loss, or else the first."""
    names = available(frame) or ["failed"]
    return next((name for name in ("rmse", "loss") if name in names), names[0])


def chosen(frame: "pd.DataFrame", measures: str | Sequence[str], key: str) -> list[str]:
    """The measures that a user has named, checked."""
    names = [measures] if isinstance(measures, str) else list(measures)
    require(names, key, "must name a measure.")
    for name in names:
        require_option(key, name, list(frame["measure"].unique()))
    return names


def table(
    frame: "pd.DataFrame", indices: Sequence[str], measures: Sequence[str], se: bool = True, digits: int | None = None
) -> Table:
    """A panel per model, a row per estimator, size and parameter, and a column per measure.

    A single measure has its sizes across instead. What all rows share gets no column.
    `se` and `digits` are those of `latex.measures`.
    """
    from simstudy.summaries.summaries import flagged

    shown = frame.assign(marked=flagged(frame))
    shown.attrs = {}  # pandas would copy them at every step
    shown = shown[shown["measure"].isin(measures)]
    parameters = parameters_of(frame)
    groups = groups_of(frame, indices)
    every = [*groups, *indices, *parameters]
    keys = [name for name in every if shown[name].nunique(dropna=False) > 1] or every[-1:]
    fixed = [f"{name} = {show(shown[name].iloc[0])}." for name in every[len(groups) :] if name not in keys]
    sizes = [name for name in keys if name in indices]
    is_across = len(measures) == 1 and len(keys) > 1 and not is_searched(frame)
    is_across = is_across and len(sizes) > 0 and sizes == varying(shown, sizes)  # no index follows from another
    across = sizes[-1] if is_across else "measure"
    keys = [key for key in keys if key != across]

    def column(cells: "pd.DataFrame", measure: str, heading: str) -> Column:
        values, errors = cells["value"].tolist(), cells["se"].tolist()
        decimals = digits
        if decimals is None and kind(measure, frame) in _SHARES:
            decimals = _SHARE_DECIMALS
        elif decimals is None and is_across:
            decimals = warranted(shown["value"].tolist(), shown["se"].tolist())
        found = aligned(heading, values, errors, decimals)
        marked = cells["marked"].eq(True).tolist()
        return replace(found, marked=marked, errors=found.errors if se else (), is_formula=is_across)

    row = shown.groupby(keys, sort=False, dropna=False).ngroup().to_numpy() if keys else np.zeros(len(shown), int)
    places = shown.iloc[np.unique(row, return_index=True)[1]]
    body = []
    headings: Sequence[Any] = shown[across].unique() if is_across else measures
    for name in headings:
        own = (shown[across] == name).to_numpy()
        cells = shown[own].set_index(row[own]).reindex(range(len(places)))
        heading = f"{across} = {show(name)}" if is_across else measure_name(name, frame)
        body.append(column(cells, measures[0] if is_across else name, heading))

    panels = []
    if "model" in keys and len(keys) > 1:
        keys.remove("model")
        panels = [str(model) for model in places["model"]]
    stub = [_stub(places[key], is_number=key not in groups, is_last=key == keys[-1]) for key in keys]
    subject = [f"{measure_name(measures[0], frame)}."] if is_across else []
    return Table(stub, body, panels, " ".join([*subject, *fixed, *_notes(frame, measures, body)]))


def _stub(values: "pd.Series", is_number: bool, is_last: bool) -> Column:
    name = str(values.name)
    if is_number:
        return Column(name, index_cells(values.tolist()), is_formula=True, is_group=not is_last)
    heading = name.capitalize() if name in ("model", "estimator") else name
    return Column(heading, [str(value) for value in values], numeric=False, is_group=not is_last)


def _notes(frame: "pd.DataFrame", measures: Sequence[str], body: list[Column]) -> Iterator[str]:
    if any(any(column.errors) for column in body):
        yield "Monte Carlo standard errors are in brackets."
    if any(any(column.marked) for column in body):
        level = frame.attrs["nominal"]["coverage"]
        levels = f"{100 * level:g}% for coverage, {100 * (1 - level):g}% for a test"
        yield f"{MARK} Further from the nominal level ({levels}) than chance explains."
    if "warned" in measures and (warning := frame.attrs.get("warning")):
        yield f"The first warning was: {textwrap.shorten(warning, _LONGEST_WARNING)}"
