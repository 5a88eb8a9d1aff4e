"""Everything that a results folder shows, made from stored results alone."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from simstudy import files
from simstudy.rates.fit import Fit
from simstudy.rates.record import Example
from simstudy.report import design, exports, journal, latex, rows
from simstudy.report.page import Images, Page, Section
from simstudy.report.prose import Prose
from simstudy.report.tables import Table
from simstudy.result import Result
from simstudy.summaries.estimated_curves import Curves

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
    if result.members:
        return _write_collection(folder, result)

    fits = result.fits
    measures = result.measures
    losses = None if measures is None else result.losses
    if measures is not None and not journal.available(measures):
        measures = None
    page = Page(summary=result, sections=[Section(fit) for fit in fits])
    if config := result.config:
        page = replace(page, design=design.paragraph(config, design.extent(fits, measures, losses), fits))
    if measures is not None:
        page = replace(page, measures=_write_measures(folder, measures))
    if len(fits) == 1 and fits[0].risk:
        files.write(folder / "sizes.tex", latex.tabulars(rows.ladder(fits[0])))
    elif comparable := rows.comparable(fits):
        files.write(folder / "sizes.tex", latex.tabulars(rows.risks(comparable)))
    if figures:
        page = _with_figures(folder, page, result.example, measures, losses, result.curves)
    if measures is None or page.is_about_rates:
        table = latex.tabulars(rows.overview(fits, brief=True))
    else:
        table = latex.measures(measures, journal.indices_of(measures))
    _write_tables(folder, page, table)
    if figures:
        files.write(folder / "report.html", page.html())
    else:
        (folder / "report.html").unlink(missing_ok=True)  # that of an earlier result
    return page


def _write_measures(folder: Path, measures: "pd.DataFrame") -> list[Table]:
    """Returns the page's tables: that of the principal measures, and that of any others."""
    indices = journal.indices_of(measures)
    files.write(folder / "measures.csv", exports.as_csv(list(measures), measures.itertuples(index=False)))
    files.write(folder / "measures.tex", latex.measures(measures, indices))
    principal = journal.principal(measures)
    others = [name for name in journal.available(measures) if name not in principal]
    return [journal.table(measures, indices, names) for names in (principal, others) if names]


def _with_figures(
    folder: Path,
    page: Page,
    example: Example | None,
    measures: "pd.DataFrame | None",
    losses: "pd.DataFrame | None",
    curves: Sequence[Curves],
) -> Page:
    from simstudy.report import drawing

    fits = page.summary.fits
    images: Images = {}
    sections = page.sections
    if len(fits) == 1:
        sections = [Section(fits[0], drawing.of_fit(folder, fits[0], example))]
    elif any(fit.exponent is not None or fit.exponents or fit.theory for fit in fits):
        images = drawing.of_several(folder, fits, with_risks=measures is None)
        if page.is_about_rates and len(fits) <= _MOST_DRAWN and measures is not None:
            sections = [Section(fit, drawing.rate_alone(fit)) for fit in fits]
        elif page.is_about_rates and len(fits) <= _MOST_DRAWN:
            numbered = enumerate(fits, start=1)
            sections = [Section(fit, drawing.of_fit(folder, fit, suffix=f"-{number}")) for number, fit in numbered]
    if measures is not None:
        images |= drawing.of_section(
            folder, measures, losses, curves, with_risks=len(fits) != 1 or not page.is_about_rates
        )
    return replace(page, sections=sections, images=images)


def _write_tables(folder: Path, page: Page, table: str) -> None:
    files.write(folder / "summary.csv", exports.summary_csv(page.summary.fits))
    files.write(folder / "table.tex", table)
    if page.design:
        files.write(folder / "design.tex", page.design.paragraph)


def _write_collection(folder: Path, summary: Result) -> Page:
    """Write the report of a sweep, a reproduction or a fit by groups, and that of each of its members.

    A reproduction's members always get their figures. Those of any other large collection wait for `write`.
    """
    from simstudy.report import drawing

    fits = summary.fits
    is_reproduction = rows.is_reproduction(fits)
    pages = _write_members(folder, summary.members, figures=is_reproduction or len(fits) <= _MOST_DRAWN)
    shared = None if is_reproduction else _common_design(list(summary.members.values()), fits)
    sections = [
        replace(section, design=None if shared or position else page.design, folder=name)
        for name, page in zip(summary.members, pages)
        for position, section in enumerate(page.sections)
    ]

    table = latex.tabulars(rows.overview(fits, brief=True))
    comparable = [] if is_reproduction else rows.comparable(fits)
    risks = rows.risks(comparable) if comparable else None
    if risks:
        table += "\\medskip\n" + latex.tabulars(rows.risks(comparable, _SIZES_IN_BRIEF))
        files.write(folder / "sizes.tex", latex.tabulars(risks))
    for number, spec in enumerate(summary.exhibits, start=1):
        if "rows" in spec:
            exhibit = Table.of_rows(spec["headings"], spec["rows"])
            files.write(folder / f"exhibit-{number}.csv", exports.as_csv(spec["headings"], spec["rows"]))
            files.write(folder / f"exhibit-{number}.tex", latex.tabulars(exhibit))
    images = drawing.of_several(folder, fits, not is_reproduction, summary.exhibits) if fits else {}
    page = Page(summary=summary, sections=sections, images=images, design=shared, risks=risks)
    _write_tables(folder, page, table)
    files.write(folder / "report.html", page.html())
    return page


def _write_members(folder: Path, members: Mapping[str, Result], figures: bool) -> list[Page]:
    from joblib import Parallel, delayed

    calls = [delayed(_write_member)((folder / name).resolve(), member, figures) for name, member in members.items()]
    workers = -1 if figures and len(members) >= _WORTH_PROCESSES else 1
    return list(Parallel(workers, backend="loky")(calls))


def _write_member(folder: Path, member: Result, figures: bool) -> Page:
    """A member that failed or has not begun has nothing to show in a folder of its own."""
    if member.measures is None and not any(fit.risk for fit in member.fits):
        return Page(summary=member, sections=[Section(fit) for fit in member.fits])
    return write(folder, member, figures)


def _common_design(members: Sequence[Result], fits: Sequence[Fit]) -> Prose | None:
    """One paragraph for a sweep over numbers."""
    configs = [member.config for member in members if member.config]
    shared = design.common(configs) if configs and len(configs) == len(members) else None
    return design.paragraph(shared, design.extent(fits), fits) if shared else None
