"""Which figures a folder gets, and their files. Importing this module imports matplotlib."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simstudy import files
from simstudy.errors import InputError
from simstudy.rates.fit import Fit
from simstudy.rates.record import Example
from simstudy.report import journal, rows
from simstudy.report.figures import canvas, comparisons, estimates, rates
from simstudy.report.figures.measures import risks
from simstudy.report.page import Image, Images
from simstudy.summaries.estimated_curves import Curves

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_MOST_PANELS = 24  # of median curves


def _image(figure: "Figure") -> Image:
    return Image(canvas.png(figure), canvas.shown_width(figure))


def _saved(folder: Path, figures: Mapping[str, "Figure"], suffix: str = "") -> Images:
    images = {}
    for name, figure in figures.items():
        images[name] = _image(figure)
        files.write(folder / f"{name}{suffix}.png", images[name].png)
        files.write(folder / f"{name}{suffix}.pdf", canvas.pdf(figure))
    return images


def rate_alone(fit: Fit) -> Images:
    """With no file."""
    with canvas.style():
        return {"rate": _image(rates.rate(fit))} if fit.risk else {}


def of_fit(folder: Path, fit: Fit, example: Example | None = None, suffix: str = "") -> Images:
    """`suffix` ends the files' names, where a folder holds several fits."""
    with canvas.style():
        return _saved(folder, rates.of_fit(fit, example), suffix)


def of_several(folder: Path, fits: Sequence[Fit], with_risks: bool, exhibits: Sequence[dict[str, Any]] = ()) -> Images:
    """The exponents side by side, the risks, and a reproduction's exhibits."""
    with canvas.style():
        figures = {"rate": comparisons.exponents(fits)}
        if with_risks and (comparable := rows.comparable(fits)):
            figures["risks"] = comparisons.risk_curves(comparable)
        for number, spec in enumerate(exhibits, start=1):
            if "curves" in spec:
                figures[f"exhibit-{number}"] = comparisons.exhibit(spec, fits)
        return _saved(folder, figures)


def of_section(
    folder: Path, measures: "pd.DataFrame", losses: "pd.DataFrame | None", curves: Sequence[Curves], with_risks: bool
) -> Images:
    """The figures of a simulation section, as far as its results allow each."""
    indices = journal.indices_of(measures)
    figures = {}
    with canvas.style():
        if with_risks and len(measures[indices].drop_duplicates()) > 1:
            figures["risks"] = risks(measures, indices)
        is_vector = "rmse[0]" in journal.available(measures)
        if not is_vector and 0 < len(estimates.drawable(curves)) <= _MOST_PANELS:
            figures["curves"] = estimates.curves(curves)
        if losses is not None and any(name.partition("[")[0] == "se" for name in losses.columns):
            with suppress(InputError):  # no truth, or no replication that succeeded
                figures["qq"] = estimates.qq(losses, indices)
        return _saved(folder, figures)
