"""The long table of measures, arranged as a journal prints it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from simstudy.errors import require, require_option
from simstudy.ladder import show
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
    "failed": "Failed",
}
_RISKS = {"integrated squared error": "MISE", "squared error": "MSE", "sup error": "Sup error"}  # by the loss's name
# Left out of a journal's table unless they are asked for: most follow from the others.
_SECONDARY = ("mse", "mae", "mean_se", "length", "bias_part", "stochastic_part", "bandwidth", "seconds")
_SHARES = ("coverage", "rejection")
_SHARE_DECIMALS = 3
_VALUES = ("measure", "value", "se")


def measure_name(measure: str, frame: "pd.DataFrame") -> str:
    """A heading for a measure. A user's own quantity keeps its name."""
    if measure in ("loss", "relative_loss") and (risk := _RISKS.get(frame.attrs.get("loss"))):
        return risk if measure == "loss" else f"Relative {risk.replace('Sup', 'sup')}"
    if quantile := re.fullmatch(r"(.+)_q(0\.\d+|\de-\d+)", measure):
        return f"{_usual_name(quantile[1])}, {100 * float(quantile[2]):g}%"
    return _usual_name(measure)


def _usual_name(measure: str) -> str:
    name, bracket, component = measure.partition("[")
    return _NAMES.get(name, name) + bracket + component


def kind(measure: str) -> str:
    """The measure's name without its component, such as [0]."""
    return measure.partition("[")[0]


def indices_of(frame: "pd.DataFrame") -> list[str]:
    """The columns of a run's table that hold its indices."""
    return [name for name in frame.select_dtypes("number") if name not in ("model", "estimator", *_VALUES)]


def free_indices(frame: "pd.DataFrame", indices: Sequence[str]) -> list[str]:
    """Those that vary and do not follow from earlier ones; or else the first."""
    free: list[str] = []
    points = 1
    for name in indices:
        count = len(frame[[*free, name]].drop_duplicates())
        if count > points:
            free.append(name)
            points = count
    return free or list(indices[:1])


def groups_of(frame: "pd.DataFrame", indices: Sequence[str]) -> list[str]:
    """The columns that name what was run: the model and the estimator, or those of a table made elsewhere."""
    return [name for name in frame.columns if name not in (*indices, *_VALUES)]


def available(frame: "pd.DataFrame") -> list[str]:
    """Every measure, with the share of failures last and only if there are any."""
    names = [name for name in frame["measure"].unique() if name != "failed"]
    if frame["value"][frame["measure"] == "failed"].any():
        names.append("failed")
    return names


def principal(frame: "pd.DataFrame") -> list[str]:
    """The measures that a journal's table shows by default."""
    names = available(frame)
    secondary = set(_SECONDARY)
    if "rmse" in map(kind, names) and frame.attrs.get("loss") in ("absolute error", "squared error"):
        secondary |= {"loss", "relative_loss"}
    if "rmse" in map(kind, names):  # a vector's components say it in full
        secondary |= {"integrated_squared_bias", "integrated_variance"}
    if "coverage" in map(kind, names) and not _is_size(frame):
        secondary.add("rejection")
    return [name for name in names if kind(name) not in secondary] or names or ["failed"]


def _is_size(frame: "pd.DataFrame") -> bool:
    """Whether any rate of rejection says more than that an interval leaves out 0 ever more surely."""
    rejections = frame["value"][frame["measure"].map(kind) == "rejection"]
    return bool((rejections < 0.5).any())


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
    """A panel per model, a row per estimator and size, and a column per measure.

    A single measure has its sizes across instead. `se` and `digits` are those of `latex.measures`.
    """
    from simstudy.summaries.summaries import flagged

    shown = frame.assign(marked=flagged(frame))
    shown.attrs = {}  # pandas would copy them at every step
    shown = shown[shown["measure"].isin(measures)]
    groups = [name for name in groups_of(frame, indices) if (shown[name] != "").any()]  # a study may have no estimator
    keys = [*groups, *indices]
    is_across = len(measures) == 1 and len(indices) > 0 and len(keys) > 1
    across = keys.pop() if is_across else "measure"

    if is_across and digits is None and kind(measures[0]) not in _SHARES:
        digits = warranted(shown["value"].tolist(), shown["se"].tolist())

    row = shown.groupby(keys, sort=False, dropna=False).ngroup().to_numpy() if keys else np.zeros(len(shown), int)
    places = shown.iloc[np.unique(row, return_index=True)[1]]
    body = []
    headings: Sequence[Any] = shown[across].unique() if is_across else measures
    for name in headings:
        own = (shown[across] == name).to_numpy()
        cells = shown[own].set_index(row[own]).reindex(range(len(places)))
        if is_across:
            column = _column(cells, measures[0], se, digits)
            body.append(replace(column, heading=f"{across} = {show(name)}", is_formula=True))
        else:
            body.append(replace(_column(cells, name, se, digits), heading=measure_name(name, frame)))

    panels = []
    if "model" in keys and len(keys) > 1:
        keys.remove("model")
        if places["model"].nunique() > 1:
            panels = [str(model) for model in places["model"]]
    stub = [_stub(places[key], is_index=key in indices, is_last=key == keys[-1]) for key in keys]
    subject = f"{measure_name(measures[0], frame)}. " if is_across else ""
    return Table(stub, body, panels, (subject + _note(frame, body)).strip())


def _column(cells: "pd.DataFrame", measure: str, se: bool, digits: int | None) -> Column:
    if digits is None and kind(measure) in _SHARES:
        digits = _SHARE_DECIMALS
    column = aligned(measure, cells["value"].tolist(), cells["se"].tolist(), digits)
    return replace(column, marked=cells["marked"].eq(True).tolist(), errors=column.errors if se else ())


def _stub(values: "pd.Series", is_index: bool, is_last: bool) -> Column:
    name = str(values.name)
    if is_index:
        return Column(name, index_cells(values.tolist()), is_formula=True, is_group=not is_last)
    heading = name.capitalize() if name in ("model", "estimator") else name
    return Column(heading, [str(value) for value in values], numeric=False, is_group=not is_last)


def _note(frame: "pd.DataFrame", body: list[Column]) -> str:
    sentences = []
    if any(any(column.errors) for column in body):
        sentences.append("Monte Carlo standard errors are in brackets.")
    if any(any(column.marked) for column in body):
        level = frame.attrs["nominal"]["coverage"]
        levels = f"{100 * level:g}% for coverage, {100 * (1 - level):g}% for a test"
        sentences.append(f"{MARK} Further from the nominal level ({levels}) than chance explains.")
    return " ".join(sentences)
