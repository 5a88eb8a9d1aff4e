"""Which figures a folder gets, and their files. Importing this module imports matplotlib."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from simstudy import files
from simstudy.errors import InputError
from simstudy.rates.fit import Fit
from simstudy.rates.record import Example
from simstudy.report import journal, rows
from simstudy.report.figures import canvas, comparisons, rates
from simstudy.report.figures.measures import risks
from simstudy.result import Result

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_MOST_PANELS = 24  # of median curves, or of QQ plots


class Image(NamedTuple):
    png: bytes
    width: int  # in pixels


def _image(figure: "Figure") -> Image:
    return Image(canvas.png(figure), canvas.shown_width(figure))


def _saved(folder: Path, figures: Mapping[str, "Figure"], suffix: str = "") -> dict[str, Image]:
    images = {}
    for name, figure in figures.items():
        images[name] = _image(figure)
        files.write(folder / f"{name}{suffix}.png", images[name].png)
        files.write(folder / f"{name}{suffix}.pdf", canvas.pdf(figure))
    return images


def unsaved(fit: Fit) -> dict[str, Image]:
    """A fit's leading figures, with no files."""
    with canvas.style():
        return {name: _image(figure) for name, figure in rates.leading(fit).items()}


def of_fit(folder: Path, fit: Fit, example: Example | None = None, suffix: str = "") -> dict[str, Image]:
    """Every figure of one fit. `suffix` ends the files' names, where a folder holds several fits."""
    with canvas.style():
        return _saved(folder, rates.of_fit(fit, example), suffix)


def of_several(folder: Path, result: Result, with_risks: bool) -> dict[str, Image]:
    """The exponents side by side, the risks, and a reproduction's exhibits."""
    fits = result.fits
    figures = {}
    with canvas.style():
        if with_risks and (comparable := rows.comparable(fits)):
            figures["risks"] = comparisons.risk_curves(comparable)
        if any(fit.exponent is not None or fit.exponents or fit.theory for fit in fits):
            figures["rate"] = comparisons.exponents(fits)
        for number, spec in enumerate(result.exhibits, start=1):
            if "curves" in spec:
                figures[f"exhibit-{number}"] = comparisons.exhibit(spec, fits)
        return _saved(folder, figures)


def of_section(folder: Path, result: Result, measures: "pd.DataFrame", with_risks: bool) -> dict[str, Image]:
    """The figures of a simulation section, as far as its results allow each."""
    indices = journal.indices_of(measures)
    names = journal.available(measures)
    with canvas.style():
        figures = {} if journal.is_searched(measures) else dict(_by_parameter(measures, indices))
        if with_risks and journal.varying(measures, indices):
            figures["risks"] = risks(measures, indices, fits=result.fits)
        is_vector = any(name.startswith("rmse[") for name in names)
        curves_each = len(result.curves) / len(measures[indices].drop_duplicates())
        if not is_vector and 0 < curves_each <= _MOST_PANELS:
            with suppress(InputError):  # they are surfaces
                figures["curves"] = result.figure("curves")
        settings = len(measures[["model", *journal.parameters_of(measures)]].drop_duplicates())
        if settings <= _MOST_PANELS and any(journal.kind(name, measures) == "mean_se" for name in names):
            with suppress(InputError):  # no truth, or no replication that succeeded
                figures["qq"] = result.figure("qq")
        return _saved(folder, figures)


def _by_parameter(measures: "pd.DataFrame", indices: Sequence[str]) -> Iterator[tuple[str, "Figure"]]:
    """The power, the coverage and the risk against each parameter."""
    shown: dict[str, str] = {}
    for kind in ("rejection", "coverage"):
        for name in journal.principal(measures):
            if journal.kind(name, measures) == kind:
                shown.setdefault(kind, name)
    if (risk := journal.headline_measure(measures)) not in shown.values():
        shown["risks"] = risk
    for parameter in journal.parameters_of(measures):
        if measures[parameter].nunique() > 1:
            for stem, name in shown.items():
                yield f"{stem}-{parameter}", risks(measures, indices, name, x=parameter)
