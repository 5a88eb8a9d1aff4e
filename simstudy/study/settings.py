"""What a user declares of a study, with the checks that need nothing else. `Study` documents each field."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from simstudy import forms, limits
from simstudy.errors import require, require_between, require_count, require_option, require_used
from simstudy.estimators.base import Estimator
from simstudy.ladder import Ladder
from simstudy.losses.losses import Given
from simstudy.models.base import Model
from simstudy.parallel import Placement
from simstudy.rates.fit import EXPECTATIONS, HOLDS
from simstudy.rates.record import check_settings
from simstudy.study.parameters import Between, Parameters
from simstudy.study.sizes import Sizes
from simstudy.theory.theorem import Theorem

_BUDGET = 10_000

Function = Callable[..., Any]
Theory = str | Theorem | tuple[Theorem, ...] | None


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The fields of a `Study`."""

    model: Model | Function | None = None
    models: Mapping[str, Model | Function] | None = None
    estimator: Estimator | Function | Any = None
    estimators: Mapping[str, Estimator | Function | Any] | None = None
    truth: Any = None
    reference: Estimator | Function | None = None
    loss: Given | Function | None = None
    theory: Theory | Mapping[str, Theory] = None
    constant: float | None = None

    sizes: Sizes | Iterable[int] | Mapping[str, Any] = Sizes()  # noqa: RUF009
    over: Mapping[str, Iterable[float] | Between] | None = None
    replications: int | Sequence[int] | None = None
    precision: float | None = None
    budget: int = _BUDGET
    time: float | None = None
    largest: float | None = None

    seed: int = 0
    nested: bool = False
    sampling: str = "auto"
    exact: bool = True

    expect: str | Mapping[str, str | None] | None = HOLDS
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
        self._check_judging()
        self._check_sampling()
        self._check_effort()
        self.placement  # noqa: B018

    def declared(self) -> dict[str, Any]:
        """Every field, by its name."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __getstate__(self) -> dict[str, Any]:
        return self.declared()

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
    def parameters(self) -> Parameters:
        """`over`, read and checked."""
        return Parameters.of(self.over, self.given_ladder.names)

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """The columns that tell the cells of one model and estimator apart: the indices, then the parameters."""
        return (*self.given_ladder.names, *self.parameters.names)

    @cached_property
    def is_nested(self) -> bool:
        """Whether one replication serves every size, because the study says so or its model is a trajectory."""
        return self.nested or any(form.trajectory for form in self._model_forms)

    @property
    def _model_forms(self) -> list[forms.Form]:
        models = self.models.values() if isinstance(self.models, Mapping) else [self.model]
        return [forms.unwrapped(model).form for model in models]

    @property
    def placement(self) -> Placement:
        """What the user has said of where the replications run."""
        return Placement(jobs=self.jobs, backend=self.backend, scheduler=self.scheduler, timeout=self.timeout)

    @property
    def compares(self) -> bool:
        """Whether the models or the estimators have names, as in a paper's simulation section."""
        return self.models is not None or self.estimators is not None

    def _keep_own_copies(self) -> None:
        """A later change to a list or mapping that was passed in must not change the study."""
        for key in ("models", "estimators", "truth", "theory", "expect"):
            if isinstance(given := getattr(self, key), Mapping):
                object.__setattr__(self, key, dict(given))
        for key in ("sizes", "over", "replications"):
            object.__setattr__(self, key, _listed(getattr(self, key)))

    def _check_judging(self) -> None:
        require(isinstance(self.label, str) and 0 < len(self.label) <= 500, "label", "must have 1 to 500 characters.")
        for expected in self.expect.values() if isinstance(self.expect, Mapping) else [self.expect]:
            if expected is not None:
                require_option("expect", expected, EXPECTATIONS)
        check_settings(self.tolerance, None, self.failures, self.constant)
        require(self.constant is None or len(self.given_ladder.axes) == 1, "constant", "needs a ladder in one index.")

    def _check_sampling(self) -> None:
        require_count("seed", self.seed, 0, 2**63)
        require_option("sampling", self.sampling, ["auto", "paths"])
        if not self.is_nested:
            return
        key = "nested" if self.nested else "A trajectory"
        require(len(self.given_ladder.axes) == 1, key, "needs a ladder in one index.")
        for form in self._model_forms:
            require(
                form.trajectory or not form.batched, key, "cannot cut a batch. Make the model an @ss.trajectory too."
            )

    def _check_effort(self) -> None:
        require_count("budget", self.budget, 50, limits.REPLICATIONS)
        has_use = self.precision is not None or self.budget == _BUDGET
        require_used(has_use, "budget", "limits `precision`. Set that too.")
        require_used(self.time is not None or self.largest is None, "largest", "limits `time`. Set that too.")
        require(self.time is None or self.precision is None, "time", "and precision exclude each other.")
        for key in ("precision", "time", "largest"):
            if getattr(self, key) is not None:
                require_between(key, getattr(self, key), 0, math.inf)
        require(self.precision is None or len(self.given_ladder.axes) == 1, "precision", "needs a ladder in one index.")


def _listed(value: Any) -> Any:
    """A mapping as a dict of its own; any other collection, here or within it, as a list."""
    if isinstance(value, Mapping):
        return {key: _listed(each) for key, each in value.items()}
    is_number = getattr(value, "shape", None) == ()  # an array without axes
    if isinstance(value, Iterable) and not (is_number or isinstance(value, str | range)):
        return list(value)
    return value
