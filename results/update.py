"""Rewrite papers.md and the figures beside it from a reproduction's folder: python results/update.py FOLDER"""

import shutil
import sys
import textwrap
from pathlib import Path

from simstudy.ladder import show
from simstudy.rates.fit import Fit
from simstudy.report import rows
from simstudy.report.tables import number
from simstudy.result import Result
from simstudy.runs.manifest import manifest_of
from simstudy.runs.publish import stored_summary

HERE = Path(__file__).parent
HEADINGS = ("Study", "Sizes", "Claimed", "Found", "Limit (95%)", "Verdict", "Rests on", "Expected")
FIGURES = {"rate.png": "*-lpr_ar1/rate.png", "figure1.png": "exhibit-1.png", "panel_growth.png": "exhibit-3.png"}
KEY = (
    "Each study is a file in [experiments](../experiments). *Found* is the most probable rate, with its probability; "
    "a grid has a slope for each index instead. *Limit* is the exponent as n grows without bound, with the claim's log "
    "factor divided out. [The findings](../docs/papers.md) discuss the results."
)


def as_text(formula: str) -> str:
    """A formula without the asterisks that Markdown would take for emphasis."""
    return formula.replace(" * ", " ").replace("*", " ")


def cells(fit: Fit) -> list[str]:
    """One result, under HEADINGS."""
    sizes = [f"{name} = {show(min(values))} to {show(max(values))}" for name, values in rows.points(fit).items()]
    slopes = [f"{number(slope)} in {name}" for name, slope in (fit.exponents or {}).items()]
    found = [f"{rate} ({chance})" for rate, chance in rows.candidates(fit)[:1]]
    limit = f"{number(fit.limit)} ({rows.span(fit.limit_interval)})" if fit.limit_interval else ""
    return [
        f"`{fit.label}`",
        ", ".join(sizes).removeprefix("n = "),
        as_text(fit.theory.rate if fit.theory else ""),
        as_text(", ".join(found or slopes)),
        limit,
        rows.verdict(fit),
        fit.basis,
        str(fit.expected),
    ]


def page(summary: Result) -> str:
    """The reproduction in Markdown."""
    fits = summary.fits
    versions = ", ".join(f"{package} {version}" for package, version in summary.versions.items())
    origin = f"The output of `simstudy reproduce` at seed {fits[0].seed}, with {versions}."
    paragraphs = [textwrap.fill(text, 120) for text in (origin, f"{rows.tally(fits)} {rows.bases(fits)}", KEY)]
    lines = [HEADINGS, ["---"] * len(HEADINGS), *map(cells, fits)]
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return "\n\n".join(["# The reproduction", *paragraphs, table]) + "\n"


def main(folder: Path) -> None:
    (HERE / "papers.md").write_text(page(stored_summary(folder, manifest_of(folder))), encoding="utf-8")
    for name, pattern in FIGURES.items():
        (figure,) = folder.glob(pattern)
        shutil.copyfile(figure, HERE / name)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
