"""Problems whose rates are theorems, on which the verdict's prior is fitted and its error rates are measured.

Each docstring says why the rate is what it is. The rates and constants are model-recalled or derived on the spot, and
no source was opened for them: check one before you cite it. Each problem and its ladder were fixed before any verdict
on it was seen. Where a statistic has a known law, it is drawn from that law.

A problem that is held out plays no part in any choice. One that has been used to make a choice must be replaced.
"""

from dataclasses import replace

from . import (
    causal,
    grids,
    grids_held_out,
    high_dimensions,
    learning,
    monte_carlo,
    resampling,
    shapes,
    smoothing,
    tails,
    textbook,
    textbook_held_out,
    time_series,
)
from .grid_problem import GridProblem
from .problem import TRUE, Problem

__all__ = ["GRIDS", "PROBLEMS", "TRUE", "GridProblem", "Problem"]

FIELDS = (causal, smoothing, shapes, time_series, learning, monte_carlo, high_dimensions, tails, resampling)
PROBLEMS: list[Problem] = [
    *textbook.PROBLEMS,
    *(replace(problem, held_out=True) for problem in textbook_held_out.PROBLEMS),
    *(problem for field in FIELDS for problem in field.PROBLEMS),
]
GRIDS: list[GridProblem] = [*grids.GRIDS, *grids_held_out.GRIDS]
