"""Everything that a results folder shows, rebuilt from its summary."""

import base64
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from simstudy import files
from simstudy.analysis.result import exit_code
from simstudy.report import exports, rows
from simstudy.report.rows import Result

Images = dict[str, bytes]  # PNG files by name


def _draw(folder: Path | None, drawn: Iterable[tuple[str, Any]]) -> Images:
    from simstudy.report import canvas

    images = {}
    with canvas.style():
        for name, figure in drawn:
            images[name] = canvas.render(figure, "png")
            if folder:
                files.write(folder / f"{name}.png", images[name])
                files.write(folder / f"{name}.pdf", canvas.render(figure, "pdf"))
    return images


@cache
def _templates() -> Any:
    from jinja2 import Environment, FileSystemLoader

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.globals |= {"rows": rows, "exit_code": exit_code}
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    return environment


def _write(folder: Path, summary: dict[str, Any], images: list[Images], overview: Images) -> None:
    files.write(folder / "summary.csv", exports.summary_csv(summary["results"]))
    files.write(folder / "table.tex", exports.summary_latex(summary["results"]))
    files.write(
        folder / "report.html",
        _templates().get_template("report.html.jinja").render(summary=summary, images=images, overview=overview),
    )


def write_single(folder: Path, summary: dict[str, Any], example: dict[str, Any] | None) -> Images:
    from simstudy.report import figures

    (result,) = summary["results"]
    images = _draw(folder, figures.of_result(result, example))
    if "sizes" in result:
        files.write(folder / "sizes.tex", exports.as_latex(*rows.ladder(result)))
    _write(folder, summary, [images], {})
    return images


def write_collection(folder: Path, summary: dict[str, Any], images: list[Images]) -> None:
    from simstudy.report import comparisons

    def drawn() -> Iterable[tuple[str, Any]]:
        yield "rate", comparisons.sweep(summary["results"])
        for index, spec in enumerate(summary.get("exhibits", ()), start=1):
            if "curves" in spec:
                yield f"exhibit-{index}", comparisons.exhibit(spec, summary["results"])
            else:
                files.write(folder / f"exhibit-{index}.csv", exports.as_csv(spec["headings"], spec["rows"]))
                files.write(folder / f"exhibit-{index}.tex", exports.as_latex(spec["headings"], spec["rows"]))

    _write(folder, summary, images, _draw(folder, drawn()))


def inline(result: Result) -> str:
    """A table and a figure, for notebooks."""
    from simstudy.report import figures

    images = _draw(None, ((name, figures.rate(result)) for name in ["rate"] if "sizes" in result))
    return str(_templates().get_template("result.html.jinja").module.brief(result, images))
