"""The study: models, estimators, a ladder, a loss and a claim."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simstudy import limits
from simstudy.errors import quote, require, require_count, require_used
from simstudy.ladder import Ladder, Point, require_in_order
from simstudy.parallel import Code, modules
from simstudy.parallel.modules import Modules
from simstudy.rates.fit import HOLDS
from simstudy.rates.record import Record
from simstudy.study.cell import Cell, Key
from simstudy.study.pair import REPLICATIONS, Pair
from simstudy.study.pairing import pairs_of
from simstudy.study.parameters import Values
from simstudy.study.settings import Settings
from simstudy.study.sizes import Sizes
from simstudy.study.users_code import users_parts
from simstudy.study.variation import varied
from simstudy.theory.claim import Claim, uniformly

if TYPE_CHECKING:
    from simstudy.result import Result

_PATH_WORK = 2**20  # observations in the largest sample that sizes.max=auto draws by paths


@dataclass(frozen=True, kw_only=True)
class Study(Settings):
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
            is taken; the default is the shipped ones. A mapping gives a claim for each estimator or each model.
        constant: The claimed bound on the limit of risk/rate.
        sizes: The values of n, a `Sizes`, or a mapping from each index to its values or its formula.
        over: Parameters over which the claim holds uniformly: a list of values or a `Between` for each name. A plain
            name is an argument of the model, and a dotted one, such as "noise.rho", a key of a part.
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
        expect: The verdict that counts as success; None only measures. It may be a mapping, as `theory` may.
        tolerance: The shortfall in the exponent that is forgiven. By default the ladder sets it.
        failures: The share of a size's replications that may fail under a verdict of "holds".
        jobs: The number of workers; -1 is one for each core. By default Python functions that are passed in run in
            the calling thread, and everything else on every core.
        backend: "threads", "processes" or "dask".
        scheduler: The address of a Dask scheduler.
        timeout: The seconds that one replication may take.
        label: The result's name.
        claim: A sentence about the study, for its report.
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_replications()
        self._check_rows()
        for values in self.parameters.combinations:
            for pair in self.pairs_at(values):
                pair.check(self.ladder.points)
        self._check_claims()

    @classmethod
    def load(cls, study: str | Path | None, overrides: Mapping[str, Any] | None = None) -> "Study":
        """Read a shipped study by its name, or a study file. `overrides` sets keys, as on the command line."""
        from simstudy import config

        modules.expire()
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
        return {pair.names: claim for pair, claim in zip(self.pairs, self._claims)}

    @cached_property
    def _claims(self) -> list[Claim | None]:
        """Each pair's claim, uniformly over the parameters."""
        combinations = self.parameters.combinations
        found: list[Claim | None] = []
        for same_pair in zip(*map(self.pairs_at, combinations)):
            claims = [(dict(values), pair.claim) for values, pair in zip(combinations, same_pair) if pair.claim]
            is_claimed = len(claims) == len(combinations)
            found.append(uniformly(claims, listed=not self.parameters.searched) if is_claimed else None)
        return found

    def records(self, points: tuple[Point, ...]) -> list[Record]:
        """For each pair, all that a verdict on these points needs beside the losses. No replication runs."""
        records = [pair.record(points) for pair in self.pairs]
        if not self.over:
            return records
        return [replace(record, theory=claim) for record, claim in zip(records, self._claims)]

    @property
    def pairs(self) -> tuple[Pair, ...]:
        """Every model with every estimator, in the order given, at the parameters' first values."""
        return self.pairs_at(self.parameters.combinations[0])

    def pairs_at(self, values: Values) -> tuple[Pair, ...]:
        """The pairs at one value of each parameter."""
        if values not in self._pairs:
            with modules.importable(self.modules):  # a user's curve model is tried once
                self._pairs[values] = pairs_of(varied(self, values) if values else self)
        return self._pairs[values]

    @cached_property
    def _pairs(self) -> dict[Values, tuple[Pair, ...]]:
        return {}

    def cells(self) -> list[Cell]:
        """Each model at each point and listed value of the parameters, with all the estimators."""
        combinations = self.parameters.combinations
        points = [replace(point, parameters=values) for point in self.ladder.points for values in combinations]
        models = dict.fromkeys(pair.names.model for pair in self.pairs)
        estimators = tuple(dict.fromkeys(pair.names.estimator for pair in self.pairs))
        return [self.cell(Key(model, own, estimators)) for own in self.drawn_together(points) for model in models]

    def cell(self, key: Key) -> Cell:
        """The cell of one model, at some points, with some of the estimators."""
        wanted = {(key.model, estimator) for estimator in key.estimators}
        return Cell([pair for pair in self.pairs_at(key.points[0].parameters) if pair.names in wanted], key.points)

    def drawn_together(self, points: Iterable[Point]) -> list[tuple[Point, ...]]:
        """The groups of these points that one replication serves: each alone, or all sizes if they are nested."""
        if not self.is_nested:
            return [(point,) for point in points]
        groups = defaultdict(list)
        for point in points:
            groups[point.parameters].append(point)
        return [tuple(sorted(group)) for group in groups.values()]

    @cached_property
    def code(self) -> Code:
        """The kind of code that the replications call, which decides where they run."""
        return max((part.code for part in users_parts(self)), default=Code.SHIPPED)

    @property
    def runs_user_code(self) -> bool:
        """Whether any of its parts is not ours."""
        return self.code > Code.SHIPPED

    @cached_property
    def modules(self) -> list[Modules]:
        """The modules of the study files that named its code."""
        folders = dict.fromkeys(part.source for part in users_parts(self))
        return [modules.of(folder) for folder in folders if folder]

    @cached_property
    def _far_counts(self) -> Mapping[int, int] | None:
        """With sizes.max=auto and drawn sums: each size, with its replications."""
        if (sizes := self.open_sizes) is None:
            return None
        most = int(self.replications) if isinstance(self.replications, Integral) else None
        pairs = [pair for values in self.parameters.combinations for pair in self.pairs_at(values)]
        ladders = [pair.far_ladder(sizes, most) for pair in pairs]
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
        are_equal = len(set(counts)) == 1
        require(are_equal or not self.is_nested, "replications", "must be equal at all sizes of a nested run.")
        listed = self.sizes.values if isinstance(self.sizes, Sizes) else self.sizes
        if listed is not None:
            require_in_order(listed)

    def _check_rows(self) -> None:
        problem = f"gives more than {limits.STORED_LOSSES:,} losses in all."
        most_of_a_pair = limits.STORED_LOSSES / len(self.pairs) / len(self.parameters.combinations)
        require(not self.precision or self.budget * len(self.counts) <= most_of_a_pair, "budget", problem)
        require(sum(self.counts.values()) <= most_of_a_pair, "replications", problem)

    def _check_claims(self) -> None:
        has_any = any(self._claims)
        names = dict.fromkeys(name for pair in self.pairs for name in pair.names if name)
        for key in ("theory", "expect"):
            for name in getattr(self, key) if isinstance(getattr(self, key), Mapping) else ():
                require(name in names, key, f"names {quote(name)}, which is none of: {', '.join(names)}.")
        for pair in self.pairs:
            asks_for_nothing = pair.expect in (None, HOLDS)  # `holds` is the default
            has_claim = pair.claim or (not isinstance(self.expect, Mapping) and has_any)
            problem = "needs a claim, and no shipped theorem applies. Set theory.bound."
            require(asks_for_nothing or has_claim, "expect", problem)
        require_used(self.constant is None or has_any, "constant", "needs a claimed rate.")
