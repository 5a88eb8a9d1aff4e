"""The report as one HTML file that works offline, and a fit's display in a notebook."""

import base64
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from simstudy.rates.fit import Fit, exit_code
from simstudy.report import claims, journal, prose, rows
from simstudy.report.prose import Prose
from simstudy.report.tables import Table
from simstudy.result import Result

if TYPE_CHECKING:
    import pandas as pd
    from jinja2 import Environment

    from simstudy.report.drawing import Image

Images = dict[str, "Image"]  # by the name of the figure


@dataclass(frozen=True)
class Section:
    """One fit with what is shown beside it. `folder` is its own, within a collection."""

    fit: Fit
    images: Images = field(default_factory=dict)
    design: Prose | None = None
    folder: str | None = None


@dataclass(frozen=True, kw_only=True)
class Page:
    """What a report shows.

    Attributes:
        result: The results.
        sections: One for each of them.
        images: The figures that belong to no single result.
        design: The paragraph that describes them all.
        measures: The table of the principal measures, and that of the others.
        risks: The table of several results' risks.
    """

    result: Result
    sections: Sequence[Section]
    images: Images = field(default_factory=dict)
    design: Prose | None = None
    measures: Sequence[Table] = ()
    risks: Table | None = None

    @property
    def is_about_rates(self) -> bool:
        """Whether the page leads with rates. A simulation section with no claim leads with its measures."""
        return not self.measures or any(fit.theory for fit in self.result.fits)

    def html(self) -> str:
        leading = [name for name in self.images if not name.startswith(("curves", "qq", "exhibit"))]
        template = _templates().get_template("page.html.jinja")
        return template.render(vars(self), is_about_rates=self.is_about_rates, leading=leading)


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
    )
    environment.globals |= {"rows": rows, "prose": prose, "claims": claims, "Table": Table, "exit_code": exit_code}
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    environment.filters["minus"] = lambda text: re.sub(r"-(?=\d|inf)", "−", text)
    return environment


def inline(fit: Fit) -> str:
    """The verdict, its figure and its table."""
    from simstudy.report import drawing

    return _part("brief", fit, drawing.unsaved(fit))


def inline_measures(frame: "pd.DataFrame", indices: Sequence[str]) -> str:
    """The principal measures of a long table."""
    return _part("table", journal.table(frame, indices, journal.principal(frame)))


def _part(macro: str, *arguments: object) -> str:
    return str(getattr(_templates().get_template("parts.html.jinja").module, macro)(*arguments))
