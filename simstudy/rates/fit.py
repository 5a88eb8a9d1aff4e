"""One verdict with the numbers behind it: an entry of `results` in summary.json."""

from collections.abc import Iterable
from dataclasses import InitVar, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from simstudy.ladder import Axis
from simstudy.rates.grid_detail import GridDetail
from simstudy.rates.record import Table
from simstudy.theory.claim import Claim

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

HOLDS = "holds"
VIOLATED = "violated"
INCONCLUSIVE = "inconclusive"
FAILED = "failed"  # in place of a verdict, when the run itself failed

ATTAINED = "attained"
FASTER = "faster"
UNDECIDED = "undecided"

NOT_VIOLATED = "not_violated"
EXPECTATIONS = (HOLDS, ATTAINED, NOT_VIOLATED, VIOLATED)

SIMULATION = "simulation"
EXACT_RISK = "exact risk"
LOOSE_BOUND = "loose bound"

Interval = tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """A rate n^-exponent (log n)^log_power that the risk may have.

    Attributes:
        rate: The rate as a formula, which can be claimed as it is.
        exponent: Its exponent.
        log_power: Its power of log n.
        probability: Its posterior probability.
        simple: Whether the exponent is a simple fraction. The one candidate that is not stands for every other
            exponent, and has the most likely of them.
    """

    rate: str
    exponent: float
    log_power: float
    probability: float
    simple: bool = True


@dataclass(frozen=True, kw_only=True)
class Profile:
    """The risk over the bound, at every size and every value of the parameters that was run.

    Attributes:
        cells: A column for each index and parameter.
        ratio: Risk/bound in each cell.
        se: Its standard error.
    """

    cells: dict[str, list[float]]
    ratio: list[float]
    se: list[float]


@dataclass(frozen=True, kw_only=True)
class ExactCheck:
    """The simulation beside the exact risk.

    Attributes:
        risk: The exact risk at each size.
        z: The simulated risk's distance from it, in standard errors.
        agrees: Whether all those distances are within chance.
        decides: Whether the exact risk changed the verdict.
        far_sizes: Sizes far beyond the ladder, where the formula reaches them.
        far_risk: The exact risk at those.
        local_exponents: Its exponents between neighbouring far sizes.
        exponent: The last of them.
        drift: Their change over the last third of the far sizes.
        shows_from: The size from which they stay within the tolerance of the last.
    """

    risk: list[float]
    z: list[float | None]
    agrees: bool
    decides: bool = False
    far_sizes: list[float] = field(default_factory=list)
    far_risk: list[float] = field(default_factory=list)
    local_exponents: list[float] = field(default_factory=list)
    exponent: float | None = None
    drift: float | None = None
    shows_from: float | None = None


@dataclass(frozen=True, kw_only=True)
class Pathwise:
    """The power of n by which a path's largest ratio of error to bound grows, with some paths' `ratios`."""

    growth: float
    interval: Interval
    detected: bool
    finding: str
    ratios: list[list[float]]


@dataclass(frozen=True, kw_only=True)
class Bandwidths:
    """The median bandwidth at each size, and its exponent. It is `chosen` if it follows no schedule."""

    values: list[float]
    exponent: float | None
    interval: Interval | None
    chosen: bool | None = None


@dataclass(frozen=True, kw_only=True)
class Failure:
    """A replication that raised. `point` has the value of each free index, and `n` that of the first."""

    seed: int | None
    n: int | float
    replication: int
    traceback: str
    point: dict[str, int | float] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True, repr=False)
class Fit:
    """A verdict on a claimed rate. An exponent a means that the risk is of order n^-a, or h^a if h tends to 0.

    Every exponent but `plain_exponent` has the claim's log factor divided out.

    Attributes:
        label: The result's name.
        verdict: "holds", "violated" or "inconclusive"; None without a claim; "failed" if the run failed.
        sharpness: Where the claim holds, "attained", "faster" or "undecided".
        expected: The verdict that counts as success.
        reason: The verdict in words, with what would settle an open one.
        rule: The name of the rule that gave the verdict, along one index.
        basis: What the verdict rests on: "simulation", "exact risk", or a "loose bound" that the risk is far below.
        limit: The exponent as the size grows without bound.
        limit_interval: Its 95% interval, which allows for the approach to the limit.
        log_power_interval: The powers of log n that fit, given the claimed exponent.
        resolution: How far the limit's interval reaches below the claim, and at least the tolerance.
        tolerance: The shortfall that is forgiven.
        candidates: The rates that the risk may have, the most probable first, and enough of them to hold 90%.
        reference: The rate that `ratio` and `constant` refer to, as a formula: the claim, or else the first candidate.
        constant: The limit of risk/reference; None if the data show that it is 0 or infinite.
        constant_interval: Its 95% interval, which allows for the approach to the limit.
        claimed_constant: The bound that was claimed for it.
        worst: For each parameter, its value at which risk/bound is largest, at each of `sizes`.
        search: How much was searched for those values.
        profile: Risk/bound at all the values that were run.
        exponent: The slope over this ladder.
        interval: Its 95% interval, for Monte Carlo error alone.
        exponent_se: Its standard error.
        interval_from: The source of that error: "replications", "standard errors" or "residuals".
        plain_exponent: The slope with no log factor divided out.
        exponents: On a grid, the exponent of each index.
        grid: On a grid, the details of its fit.
        theory: The claim.
        theory_exponent: Its exponent.
        log_power: Its power of log n.
        assumptions: Each assumption of its theorem: "met", "not met" or "unknown".
        axes: The free indices.
        sizes: The values of the index, from coarse to fine.
        risk: At each size, the mean loss or its quantile.
        risk_se: Its standard error at each size.
        replications: Their number at each size.
        failed: How many of them failed.
        sizes_used: The sizes in the fit. The others have no risk, or one that is lost in rounding or noise.
        fitted: The fitted risk at those.
        claimed: The claimed rate at those, up to its constant.
        ratio: The risk over `reference` at those.
        ratio_se: Its standard error; 0 where none is known.
        local_exponents: The exponents between neighbours among those.
        local_se: Their standard errors.
        plateau: Whether the risk is flat or levelling off at the top of the ladder.
        heavy_tails: Whether a few replications dominate the mean.
        terms: The fits of the "bias" and the "stochastic" part. Under a claim, they have no candidates.
        exact: The comparison with the exact risk.
        pathwise: The diagnostic for almost-sure claims.
        bandwidth: The bandwidths that were used.
        bandwidth_exponent: Their exponent.
        first_failure: The first replication that raised.
        sampling: "paths", "sums", or both.
        rows: The table behind the fit, which `losses` shows. It is not stored with the fit.

    The other attributes repeat those of the study's `Record`.
    """

    label: str = ""
    verdict: str | None = None
    sharpness: str | None = None
    expected: str | None = None
    reason: str = ""
    rule: str | None = None
    basis: str = SIMULATION

    limit: float | None = None
    limit_interval: Interval | None = None
    log_power_interval: Interval | None = None
    resolution: float | None = None
    tolerance: float | None = None

    candidates: list[Candidate] = field(default_factory=list)
    reference: str | None = None
    constant: float | None = None
    constant_interval: Interval | None = None
    claimed_constant: float | None = None
    worst: dict[str, list[float]] | None = None
    search: str | None = None
    profile: Profile | None = None

    exponent: float | None = None
    interval: Interval | None = None
    exponent_se: float | None = None
    interval_from: str | None = None
    plain_exponent: float | None = None
    exponents: dict[str, float] | None = None
    grid: GridDetail | None = None

    theory: Claim | None = None
    theory_exponent: float | None = None
    log_power: float = 0.0
    assumptions: dict[str, str] = field(default_factory=dict)

    axes: tuple[Axis, ...] = (Axis(),)
    sizes: list[int | float] = field(default_factory=list)
    risk: list[float] = field(default_factory=list)
    risk_se: list[float | None] = field(default_factory=list)
    replications: list[int] = field(default_factory=list)
    failed: list[int] = field(default_factory=list)

    sizes_used: list[int | float] = field(default_factory=list)
    fitted: list[float] = field(default_factory=list)
    claimed: list[float] | None = None
    ratio: list[float] = field(default_factory=list)
    ratio_se: list[float] = field(default_factory=list)
    local_exponents: list[float] = field(default_factory=list)
    local_se: list[float] = field(default_factory=list)

    plateau: bool = False
    heavy_tails: bool = False
    terms: "dict[str, Fit]" = field(default_factory=dict)
    exact: ExactCheck | None = None
    pathwise: Pathwise | None = None
    bandwidth: Bandwidths | None = None
    bandwidth_exponent: float | None = None
    first_failure: Failure | None = None
    sampling: str | None = None

    model: str | None = None
    estimator: str | None = None
    claim: str | None = None
    command: str | None = None
    swept: dict[str, Any] | None = None
    seed: int | None = None
    loss: str | None = None
    quantile: float | None = None

    rows: InitVar[Table | None] = None

    def __post_init__(self, rows: Table | None) -> None:
        vars(self)["rows"] = rows  # as an attribute it survives `replace`; as it is no field, it is never stored

    @classmethod
    def failure(cls, label: str, reason: str, **fields: Any) -> "Fit":
        """The result of a run that failed. `fields` are any others, such as `expected` and `swept`."""
        return cls(label=label, verdict=FAILED, reason=reason, **fields)

    @cached_property
    def losses(self) -> "pd.DataFrame":
        """The rows behind this fit."""
        import pandas as pd

        return pd.DataFrame(vars(self)["rows"])

    def figure(
        self,
        ax: "Axes | None" = None,
        *,
        title: str | None = None,
        xlabel: str | None = None,
        ylabel: str | None = None,
    ) -> "Figure":
        """The risk against the size, on logarithmic axes.

        Args:
            ax: The axes to draw on. Without them, a new figure also shows the local exponents.
            title: In place of the usual title.
            xlabel: In place of the index's name.
            ylabel: In place of the loss's name.
        """
        from simstudy.report import figures

        return figures.rate(self, ax=ax, title=title, xlabel=xlabel, ylabel=ylabel)

    def __repr__(self) -> str:
        from simstudy.report import rows

        return rows.headline(self)

    def _repr_html_(self) -> str:
        from simstudy.report import page

        return page.inline(self)


def exit_code(fits: Iterable[Fit]) -> int:
    """0 if every verdict is the expected one; otherwise 4 for a failed run, 1 for a contradiction, 3 for a doubt."""
    codes = {_code(fit) for fit in fits}
    return next((code for code in (4, 1, 3) if code in codes), 0)


def _code(fit: Fit) -> int:
    if fit.verdict == FAILED:
        return 4
    if fit.expected in (None, fit.verdict):
        return 0
    if fit.expected == NOT_VIOLATED and fit.verdict != VIOLATED:
        return 0
    if fit.expected == ATTAINED and fit.verdict == HOLDS:
        return {ATTAINED: 0, FASTER: 1}.get(fit.sharpness or UNDECIDED, 3)
    if fit.verdict == INCONCLUSIVE:
        return 3
    return 1
