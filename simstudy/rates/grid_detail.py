"""What a fit on a grid of several indices stores beside its verdict."""

from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Along:
    """How the risk moves with one index while the others are fixed, on average over the grid.

    Attributes:
        exponent: The a of N^-a, or of h^a if h tends to 0. No log factor is divided out.
        interval: Its 95% interval.
        se: Its standard error.
        claimed: The same exponent of the fitted bound.
        drift: The power by which the risk gains on the bound. Only fits stored in formats 1 and 2 have it.
        drift_interval: Its 95% interval.
    """

    exponent: float
    interval: tuple[float, float]
    se: float
    claimed: float | None = None
    drift: float | None = None
    drift_interval: tuple[float, float] | None = None


@dataclass(frozen=True, kw_only=True)
class GridDetail:
    """The details of a fit on a grid. Its lists, and the fit's own, have an entry for each point.

    Attributes:
        points: The value of each index, from coarse to fine. The last axis moves fastest.
        along: The exponents of each free index.
        bound: The claimed bound, with the constants that fit the risk best. A right bound equals the risk.
        constants: The constant of each of its terms.
        untested: The terms that are a small part of the risk everywhere on the grid.
        direction: Where the bound is violated, the power of a growing t that each moving index's size follows.
    """

    points: dict[str, list[int | float]]
    along: dict[str, Along] = field(default_factory=dict)
    bound: list[float] | None = None
    constants: dict[str, float] = field(default_factory=dict)
    untested: list[str] = field(default_factory=list)
    direction: dict[str, float] | None = None
