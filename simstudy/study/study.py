"""The study: models, estimators, a ladder, a loss and a claim."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simstudy import limits
from simstudy.errors import require, require_between, require_count, require_option, require_used
from simstudy.estimators.base import Estimator
from simstudy.ladder import Ladder, Point, require_in_order
from simstudy.losses.losses import Given
from simstudy.models.base import Model
from simstudy.parallel import Placement
from simstudy.rates.fit import EXPECTATIONS, HOLDS
from simstudy.rates.record import check_settings
from simstudy.streams import WHOLE_PATH
from simstudy.study.pair import REPLICATIONS, Pair
from simstudy.study.sizes import Sizes
from simstudy.theory.claim import Claim
from simstudy.theory.theorem import Theorem

if TYPE_CHECKING:
    from simstudy.result import Result

_BUDGET = 10_000
_PATH_WORK = 2**20  # observations in the largest sample that sizes.max=auto draws by paths

Function = Callable[..., Any]


@dataclass(frozen=True, kw_only=True)
class Study:
    """A Monte Carlo study. Making one checks it; `run` simulates it; a study file is its serialisation.

    Args:
        model: A shipped model, or a function `(n, rng)` that returns any data, or a `Sample` of data and truth.
            In a study without estimators, the function returns the loss.
        models: Several of those, by display name.
        estimator: A shipped estimator; a function of the data that returns a number, an array or a mapping of
            named quantities; or a curve estimator `(x, y, at, bandwidth)`.
        estimators: Several of those, by display name. All see the same data in each replication.
        truth: What is estimated: a number, an array, or a curve as a formula in x or a function. It may also map
            each model's name to its own.
        reference: A curve estimator. The loss is then the distance from it, on the same data.
        loss: A shipped loss, or a function `(estimate, truth)`. The default suits the model.
        theory: The claimed rate of the risk, as a formula or a `Theorem`. Of several theorems the first that suits
            is taken; the default is the shipped ones.
        sizes: The values of n, a `Sizes`, or a mapping from each index to its values or its formula.
        replications: Their number at every point, or a list with one number a point, from coarse to fine. The
            default is 200, and fewer at the top of a far ladder. With `precision` or `time`, it is the least number.
        precision: Add replications until the exponent's interval has this half-width.
        budget: With `precision`, stop at the cost of this many replications at every size.
        time: Add replications and sizes for this many seconds.
        largest: With `time`, the size that the ladder may not pass.
        seed: Keys every random stream.
        nested: Whether each replication's samples are prefixes of one path.
        sampling: "auto" draws sums in place of paths where that has the same law; "paths" never does.
        exact: Whether to compute the exact risk, where there is one.
        expect: The verdict that counts as success; None only measures.
        tolerance: The shortfall in the exponent that is forgiven. By default the ladder sets it.
        failures: The share of a size's replications that may fail under a verdict of "holds".
        jobs: The number of workers. The default is every core, as far as memory allows.
        backend: "threads", "processes" or "dask". The default suits the work.
        scheduler: The address of a Dask scheduler.
        timeout: The seconds that one replication may take.
        label: The result's name.
        claim: A sentence about the study, for its report.
    """

    model: Model | Function | None = None
    models: Mapping[str, Model | Function] | None = None
    estimator: Estimator | Function | Any = None
    estimators: Mapping[str, Estimator | Function | Any] | None = None
    truth: Any = None
    reference: Estimator | Function | None = None
    loss: Given | Function | None = None
    theory: str | Theorem | tuple[Theorem, ...] | None = None

    sizes: Sizes | Iterable[int] | Mapping[str, Any] = Sizes()  # noqa: RUF009
    replications: int | Sequence[int] | None = None
    precision: float | None = None
    budget: int = _BUDGET
    time: float | None = None
    largest: float | None = None

    seed: int = 0
    nested: bool = False
    sampling: str = "auto"
    exact: bool = True

    expect: str | None = HOLDS
    tolerance: float | None = None
    failures: float = 0.0

    jobs: int | None = None
    backend: str | None = None
    scheduler: str | None = None
    timeout: float | None = None

    label: str = "study"
    claim: str | None = None

    def __post_init__(self) -> None:
        self._keep_own_copies()
        self._check_settings()
        self._check_replications()
        self._check_effort()
        for pair in self.pairs:
            pair.check(self.ladder.points)
        asks_for_nothing = self.expect in (None, HOLDS)  # `holds` is the default
        problem = "needs a claim, and no shipped theorem applies. Set theory.bound."
        require(asks_for_nothing or any(self.claims().values()), "expect", problem)

    @classmethod
    def load(cls, study: str | Path | None, overrides: Mapping[str, Any] | None = None) -> "Study":
        """Read a shipped study by its name, or a study file. `overrides` sets keys, as on the command line."""
        from simstudy import config

        return config.build(config.resolve(study, overrides or {}))

    def save(self, file: str | Path) -> None:
        """Write a study of shipped parts as a new study file, which `load` and `simstudy run` read."""
        from simstudy.runs.plan import save

        save(self, Path(file))

    def run(self, out: str | Path | None = None, jobs: int | None = None) -> "Result":
        """Simulate the study, and judge its claim if it has one.

        Args:
            out: A new folder, for the results and their report. Without it nothing is written.
            jobs: The number of workers, in place of the study's own.
        """
        from simstudy.api import run_study

        return run_study(self if jobs is None else replace(self, jobs=jobs), out)

    def claims(self) -> dict[tuple[str, str], Claim | None]:
        """What the theory claims of each model and estimator, by their names."""
        return {pair.names: pair.claim for pair in self.pairs}

    @cached_property
    def pairs(self) -> tuple[Pair, ...]:
        """Every model with every estimator, in the order given."""
        from simstudy.study.pairing import pairs_of

        return pairs_of(self)

    @cached_property
    def given_ladder(self) -> Ladder:
        """The ladder as far as `sizes` states it, which is enough to name its indices."""
        sizes = self.sizes
        if not isinstance(sizes, Sizes):
            return Ladder.of(sizes)
        if sizes.values is not None:
            return Ladder.of(sizes.values)
        if sizes.open_ended:
            return Ladder.of([sizes.min])
        return Ladder.of(sizes.up_to(int(sizes.max)))

    @property
    def open_sizes(self) -> Sizes | None:
        """`sizes`, if they leave it to the study where the ladder ends."""
        if isinstance(self.sizes, Sizes) and self.sizes.open_ended:
            return self.sizes
        return None

    @cached_property
    def _far_counts(self) -> Mapping[int, int] | None:
        """With sizes.max=auto and drawn sums: each size, with its replications."""
        if (sizes := self.open_sizes) is None:
            return None
        most = int(self.replications) if isinstance(self.replications, Integral) else None
        ladders = [pair.far_ladder(sizes, most) for pair in self.pairs]
        if not all(ladders):
            return None
        return min(filter(None, ladders), key=max)

    @cached_property
    def ladder(self) -> Ladder:
        """The points at which the study runs."""
        if (sizes := self.open_sizes) is None:
            return self.given_ladder
        if self._far_counts:
            return Ladder.of(list(self._far_counts))
        most = round(_PATH_WORK * sizes.work)
        affordable = [n for n in sizes.up_to(most) if all(pair.model.observations(n) <= most for pair in self.pairs)]
        return Ladder.of(affordable or [sizes.min])

    @cached_property
    def counts(self) -> dict[Point, int]:
        """The replications at each point, before `precision` or `time` adds any."""
        points = self.ladder.points
        if isinstance(self.replications, Sequence):
            return dict(zip(points, map(int, self.replications)))
        if self._far_counts:
            return dict(zip(points, self._far_counts.values()))
        return dict.fromkeys(points, int(self.replications or REPLICATIONS))

    @property
    def placement(self) -> Placement:
        """Where the replications run."""
        return Placement(jobs=self.jobs, backend=self.backend, scheduler=self.scheduler, timeout=self.timeout)

    @property
    def compares(self) -> bool:
        """Whether its models or estimators have names, as in a paper's simulation section."""
        return self.models is not None or self.estimators is not None

    @property
    def runs_user_code(self) -> bool:
        """Whether any of its parts is not ours."""
        return any(pair.runs_user_code for pair in self.pairs)

    def stream_key(self, point: Point) -> int:
        """What keys the streams at a point. Nested sizes share theirs."""
        return WHOLE_PATH if self.nested else point.key

    def drawn_together(self, points: Iterable[Point]) -> list[tuple[Point, ...]]:
        """The groups of these points that one replication serves: each alone, or all if they are nested."""
        if self.nested:
            return [tuple(points)]
        return [(point,) for point in points]

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def _keep_own_copies(self) -> None:
        """A later change to a list or mapping that was passed in must not change the study."""
        for key in ("models", "estimators", "truth"):
            if isinstance(given := getattr(self, key), Mapping):
                object.__setattr__(self, key, dict(given))
        for key in ("sizes", "replications"):
            object.__setattr__(self, key, _listed(getattr(self, key)))

    def _check_settings(self) -> None:
        require(isinstance(self.label, str) and 0 < len(self.label) <= 500, "label", "must have 1 to 500 characters.")
        require_count("seed", self.seed, 0, 2**63)
        require_option("sampling", self.sampling, ["auto", "paths"])
        if self.expect is not None:
            require_option("expect", self.expect, EXPECTATIONS)
        check_settings(self.tolerance, None, self.failures)
        require(not self.nested or len(self.given_ladder.axes) == 1, "nested", "needs a ladder in one index.")
        self.placement  # noqa: B018

    def _check_replications(self) -> None:
        if self.replications is None:
            return
        if not isinstance(self.replications, Sequence):
            require_count("replications", self.replications, 1, limits.REPLICATIONS)
            return

        counts = self.replications
        points = len(self.ladder.points)
        problem = f"must be one number, or a list with one for each of the {points} points."
        require(len(counts) == points and not isinstance(counts, str), "replications", problem)
        for count in counts:
            require_count("replications", count, 1, limits.REPLICATIONS)
        require(not self.nested or len(set(counts)) == 1, "replications", "must be equal at all sizes of a nested run.")
        listed = self.sizes.values if isinstance(self.sizes, Sizes) else self.sizes
        if listed is not None:
            require_in_order(listed)

    def _check_effort(self) -> None:
        require_count("budget", self.budget, 50, limits.REPLICATIONS)
        require_used(
            self.precision is not None or self.budget == _BUDGET, "budget", "limits `precision`. Set that too."
        )
        require_used(self.time is not None or self.largest is None, "largest", "limits `time`. Set that too.")
        require(self.time is None or self.precision is None, "time", "and precision exclude each other.")
        for key in ("precision", "time", "largest"):
            if getattr(self, key) is not None:
                require_between(key, getattr(self, key), 0, math.inf)
        require(self.precision is None or len(self.ladder.axes) == 1, "precision", "needs a ladder in one index.")

        problem = f"gives more than {limits.STORED_LOSSES:,} losses in all."
        most_of_a_pair = limits.STORED_LOSSES / len(self.pairs)
        require(not self.precision or self.budget * len(self.counts) <= most_of_a_pair, "budget", problem)
        require(sum(self.counts.values()) <= most_of_a_pair, "replications", problem)


def _listed(value: Any) -> Any:
    """A mapping as a dict of its own; any other collection, here or within it, as a list."""
    if isinstance(value, Mapping):
        return {key: _listed(each) for key, each in value.items()}
    is_number = getattr(value, "shape", None) == ()  # an array without axes
    if isinstance(value, Iterable) and not (is_number or isinstance(value, str | range)):
        return list(value)
    return value
