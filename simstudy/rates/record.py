"""What a verdict rests on: a table of losses, and a record of the study that made them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from simstudy.arrays import Array
from simstudy.errors import require_between
from simstudy.ladder import Axis
from simstudy.theory.claim import Claim

Table = Mapping[str, Array]
"""The rows of one model and estimator: a column per index, and `loss`, in which NaN is a failed replication.

Optional columns are `replication`, `se` (with a row per point), `bias`, `stochastic`, `bandwidth`, `sampling` and
`error`, which holds a traceback or None.
"""

PARTS = ("bias", "stochastic")


class Names(NamedTuple):
    """The display names of a model and an estimator, under which their rows are stored."""

    model: str
    estimator: str


@dataclass(frozen=True)
class ExactRisks:
    """The risk from a formula.

    Attributes:
        risk: At each size of the ladder; NaN where it is out of reach.
        far_sizes: Sizes that go far beyond the ladder, if the formula can follow.
        far_risk: The risk at those.
    """

    risk: list[float]
    far_sizes: list[float] = field(default_factory=list)
    far_risk: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class FarBias:
    """The bias part of the loss at two sizes far beyond the ladder. It is 0 where it is lost in rounding."""

    sizes: list[float]
    risk: list[float]


@dataclass(frozen=True)
class EstimatedBias:
    """The bias part of the loss, estimated by running the estimator where no formula gives it.

    Attributes:
        sizes: The values of the index.
        risk: An unbiased estimate at each, which may be negative, or lost in its noise.
        se: Its standard errors; 0 where it is exact.
    """

    sizes: list[float]
    risk: list[float]
    se: list[float]


@dataclass(frozen=True)
class Example:
    """One sample of size `n`, with the `estimate` and the `truth` at the points `at`, for the report."""

    n: int
    bandwidth: float
    at: list[float]
    estimate: list[float]
    truth: list[float]
    x: list[float] = field(default_factory=list)
    y: list[float] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Record:
    """All that a verdict and a report need beside the table. It is stored as record.json.

    Attributes:
        label: The result's name.
        model: The model's display name.
        estimator: The estimator's display name.
        claim: A sentence about the study, for the report.
        command: The command that made the study.
        swept: The keys that a sweep set, with their values here.
        seed: The study's seed.
        axes: The free indices. Several make a grid.
        over: The table's columns that are parameters, over which the claim is to hold uniformly.
        search: How much was searched for the worst parameters, as a phrase: "41 values of theta at each size".
        trials: The replications that a search spent on each value that it tried. They choose the worst value, and
            never measure it.
        added_from: The index's first value that a budget of time added to the given ones, if it added any.
        theory: The claimed rate; None to measure only.
        constant: The claimed bound on the limit of risk/rate; None to claim the order alone.
        expect: The verdict that counts as success.
        tolerance: The shortfall in the exponent that is forgiven; None lets the ladder set it.
        failures: The share of one size's replications that may fail under a verdict of `holds`.
        precision: The half-width of the exponent's interval that the run aimed at.
        loss: The loss's name.
        power: 2 if the loss is a squared error, and otherwise 1.
        quantile: The quantile of the loss that is the risk; None for its mean.
        part: "bias" or "stochastic", if the loss is only that part of the error.
        paired: Whether rows with one replication number come from the same data.
        nested: Whether those data are prefixes of one path.
        bandwidth_is_chosen: Whether the bandwidth follows the data or an oracle, and no schedule.
        lag: By how much the exponent on this ladder is known to fall short of its limit.
        truth_error: The error with which the truth itself is known.
        rounding: The loss below which a part of the error is only rounding.
        exact: The exact risks, where there is a formula.
        far_bias: The bias far beyond the ladder, where there is a formula.
        estimated_bias: The bias on the ladder, where there is none.
        example: One sample and its estimate.
    """

    label: str
    model: str | None = None
    estimator: str | None = None
    claim: str | None = None
    command: str | None = None
    swept: dict[str, Any] | None = None
    seed: int | None = None
    axes: tuple[Axis, ...] = (Axis(),)
    over: tuple[str, ...] = ()
    search: str | None = None
    trials: int = 0
    added_from: int | float | None = None

    theory: Claim | None = None
    constant: float | None = None
    expect: str | None = None
    tolerance: float | None = None
    failures: float = 0.0
    precision: float | None = None

    loss: str = "error"
    power: int = 1
    quantile: float | None = None
    part: str | None = None
    paired: bool = False
    nested: bool = False
    bandwidth_is_chosen: bool = False

    lag: float = 0.0
    truth_error: float = 0.0
    rounding: float = 0.0
    exact: ExactRisks | None = None
    far_bias: FarBias | None = None
    estimated_bias: EstimatedBias | None = None
    example: Example | None = None

    def __post_init__(self) -> None:
        check_settings(self.tolerance, self.quantile, self.failures, self.constant)

    @property
    def names(self) -> Names:
        """The names under which the study's rows are stored."""
        return Names(self.model or "", self.estimator or "")


def check_settings(
    tolerance: float | None, quantile: float | None = None, failures: float = 0.0, constant: float | None = None
) -> None:
    """Refuse a tolerance, a quantile, a share of failures or a claimed constant that is out of range."""
    if constant is not None:
        require_between("constant", constant, 0, math.inf)
    if tolerance is not None:
        require_between("tolerance", tolerance, 0, 1)
    if quantile is not None:
        require_between("quantile", quantile, 0, 1)
    require_between("failures", failures, 0, 1, "[)")
