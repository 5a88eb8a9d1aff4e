"""Everything that a results folder shows, made from stored results alone."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from simstudy import files
from simstudy.rates.fit import Fit
from simstudy.report import design, exports, journal, latex, rows
from simstudy.report.page import Page, Section
from simstudy.report.tables import Table
from simstudy.result import Result

if TYPE_CHECKING:
    import pandas as pd

_MOST_DRAWN = 12  # of more results than this, each one's own figures wait until they are asked for
_WORTH_PROCESSES = 24  # members whose figures are drawn in parallel
_SIZES_IN_BRIEF = 4  # of a sweep's risks in table.tex; sizes.tex has them all


def write(folder: Path, result: Result, figures: bool = True) -> Page:
    """Write the tables, the figures and the page of a run or of a collection.

    Args:
        folder: Where they go.
        result: What they show.
        figures: Whether to draw a run's figures, and to write the page that shows them.
    """
    page = _write_collection(folder, result) if result.members else _write_run(folder, result, figures)
    files.write(folder / "summary.csv", exports.summary_csv(result.fits))
    if page.design:
        files.write(folder / "design.tex", page.design.paragraph)
    if figures or result.members:
        files.write(folder / "report.html", page.html())
    else:
        (folder / "report.html").unlink(missing_ok=True)  # that of an earlier result
    return page


def _write_run(folder: Path, result: Result, figures: bool) -> Page:
    fits = result.fits
    measures = result.measures
    if measures is not None and not journal.available(measures):
        measures = None
    page = Page(
        result=result,
        sections=[Section(fit) for fit in fits],
        design=design.paragraph(result.config, design.extent(result), fits) if result.config else None,
        measures=[] if measures is None else _write_measures(folder, measures, fits),
    )
    leading = rows.overview(fits, brief=True) if page.is_about_rates else page.measures[0]
    files.write(folder / "table.tex", latex.tabulars(leading))
    if len(fits) == 1 and fits[0].risk:
        files.write(folder / "sizes.tex", latex.tabulars(rows.ladder(fits[0])))
    elif comparable := rows.comparable(fits):
        files.write(folder / "sizes.tex", latex.tabulars(rows.risks(comparable)))
    return _with_figures(folder, page, measures) if figures else page


def _write_measures(folder: Path, measures: "pd.DataFrame", fits: Sequence[Fit]) -> list[Table]:
    """Write the files of the measures, and give the table of the principal ones and that of any others."""
    principal = journal.principal(measures)
    others = [name for name in journal.available(measures) if name not in principal]
    shown = journal.at_worst(measures, fits)
    tables = [journal.table(shown, journal.indices_of(measures), names) for names in (principal, others) if names]
    files.write(folder / "measures.csv", exports.as_csv(list(measures), measures.itertuples(index=False)))
    files.write(folder / "measures.tex", latex.tabulars(tables[0]))
    return tables


def _with_figures(folder: Path, page: Page, measures: "pd.DataFrame | None") -> Page:
    from simstudy.report import drawing

    result = page.result
    fits = result.fits
    if len(fits) == 1:
        page = replace(page, sections=[Section(fits[0], drawing.of_fit(folder, fits[0], result.example))])
    elif page.is_about_rates:
        page = replace(page, images=drawing.of_several(folder, result, with_risks=measures is None))
        if len(fits) <= _MOST_DRAWN and measures is not None and not fits[0].worst:
            page = replace(page, sections=[Section(fit, drawing.unsaved(fit)) for fit in fits])
        elif len(fits) <= _MOST_DRAWN:
            images = (drawing.of_fit(folder, fit, suffix=f"-{number}") for number, fit in enumerate(fits, start=1))
            page = replace(page, sections=list(map(Section, fits, images)))
    if measures is None:
        return page
    with_risks = len(fits) != 1 or not page.is_about_rates
    return replace(page, images=page.images | drawing.of_section(folder, result, measures, with_risks))


def _write_collection(folder: Path, result: Result) -> Page:
    """Write the report of a sweep, a reproduction or a fit by groups, and that of each of its members.

    A reproduction's members always get their figures. Those of any other large collection wait for `write`.
    """
    from simstudy.report import drawing

    fits = result.fits
    is_reproduction = rows.is_reproduction(fits)
    pages = _write_members(folder, result.members, figures=is_reproduction or len(fits) <= _MOST_DRAWN)
    config = None if is_reproduction else design.common([member.config for member in result.members.values()])
    shared = design.paragraph(config, design.extent(result), fits) if config else None
    sections = [
        replace(section, design=None if shared or position else page.design, folder=name)
        for name, page in zip(result.members, pages)
        for position, section in enumerate(page.sections)
    ]

    table = latex.tabulars(rows.overview(fits, brief=True))
    comparable = [] if is_reproduction else rows.comparable(fits)
    risks = rows.risks(comparable) if comparable else None
    if risks:
        table += "\\medskip\n" + latex.tabulars(rows.risks(comparable, _SIZES_IN_BRIEF))
        files.write(folder / "sizes.tex", latex.tabulars(risks))
    files.write(folder / "table.tex", table)
    for number, spec in enumerate(result.exhibits, start=1):
        if "rows" in spec:
            exhibit = Table.of_rows(spec["headings"], spec["rows"])
            files.write(folder / f"exhibit-{number}.csv", exports.as_csv(spec["headings"], spec["rows"]))
            files.write(folder / f"exhibit-{number}.tex", latex.tabulars(exhibit))
    images = drawing.of_several(folder, result, with_risks=not is_reproduction)
    return Page(result=result, sections=sections, images=images, design=shared, risks=risks)


def _write_members(folder: Path, members: Mapping[str, Result], figures: bool) -> list[Page]:
    from joblib import Parallel, delayed

    calls = [delayed(_write_member)((folder / name).resolve(), member, figures) for name, member in members.items()]
    workers = -1 if figures and len(members) >= _WORTH_PROCESSES else 1
    return list(Parallel(workers, backend="loky")(calls))


def _write_member(folder: Path, member: Result, figures: bool) -> Page:
    """A member that failed or has not begun has nothing to show in a folder of its own."""
    if member.measures is None and not any(fit.risk for fit in member.fits):
        return Page(result=member, sections=[Section(fit) for fit in member.fits])
    return write(folder, member, figures)
