"""The figures. Importing this package imports matplotlib, so the rest of the report does it only to draw."""

from simstudy.report.figures import backend

backend.import_matplotlib()

from simstudy.report.figures.estimates import curves, quantiles  # noqa: E402
from simstudy.report.figures.measures import risks  # noqa: E402
from simstudy.report.figures.parameters import profile  # noqa: E402
from simstudy.report.figures.rates import rate  # noqa: E402

__all__ = ["curves", "profile", "quantiles", "rate", "risks"]
