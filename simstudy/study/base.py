"""What the engine needs of a study, and the simplest kind: a user's `error(n, rng)`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from numpy.random import Generator

from simstudy.errors import require
from simstudy.measures.losses import Given
from simstudy.models.custom import CustomModel
from simstudy.streams import WHOLE_PATH, stream
from simstudy.study.settings import Settings
from simstudy.theory.theorem import Claim, Known, Theorem


class Outcome(NamedTuple):
    """One replication at one size. NaN is undefined."""

    loss: float = math.nan
    bias: float = math.nan
    stochastic: float = math.nan
    bandwidth: float = math.nan
    sampling: str = "paths"


def checked(loss: Any) -> float:
    if (value := float(loss)) < 0:
        raise ValueError(
            f"A loss cannot be negative, and this one is {value:g}. Return its absolute value or its square."
        )
    return value


class Study(ABC):
    settings: Settings
    loss: Given
    claim: Claim | None
    runs_user_code = True

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.settings.sizes.ladder

    def rng(self, n: int, replication: int) -> Generator:
        return stream(self.settings.seed, WHOLE_PATH if self.settings.nested else n, replication)

    @abstractmethod
    def outcomes(self, sizes: Sequence[int], replication: int) -> Iterator[Callable[[], Outcome]]:
        """One replication, as a call per size, so that a failure at one size leaves the others."""

    def prepare(self, n: int) -> None:  # noqa: B027
        """Do, once, the work that all replications at this size share."""

    def cost(self, n: int) -> float:
        """Of one replication, in observations. It is fixed, not timed, so that `precision` is reproducible."""
        return n + 2e4

    def memory(self) -> tuple[int, int]:
        """Bytes that a process holds throughout, and bytes for each replication in progress."""
        return 0, 0

    def record(self) -> dict[str, Any]:
        """Everything beside the losses that a verdict and a report need."""
        settings, claim = self.settings, self.claim
        record = {
            key: getattr(settings, key)
            for key in ("label", "claim", "seed", "expect", "tolerance", "nested", "precision")
        }
        record |= {"quantile": self.loss.quantile, "paired": settings.nested, "loss": "error"}
        if claim:
            parts = {"loss": claim.order, "bias": claim.term("bias"), "stochastic": claim.term("stochastic")}
            record |= {"theory": claim.describe(), "orders": {key: order.stored() for key, order in parts.items()}}
        return record


class ErrorStudy(Study):
    """With `nested`, every size gets the same stream, so a function that draws in time order sees prefixes."""

    def __init__(self, settings: Settings, model: CustomModel, loss: Given, theorems: Sequence[Theorem]) -> None:
        self.settings, self.model, self.loss = settings, model, loss
        require(
            type(loss) is Given, "loss", "must be left as it is with model=custom, whose function returns the loss."
        )
        self.claim = theorems[0].apply(Known(), None) if len(theorems) == 1 else None
        if self.claim:
            self.claim.order.require_defined(self.sizes[0], "sizes.min")

    def _outcome(self, n: int, replication: int) -> Outcome:
        return Outcome(checked(self.model.function(n, self.rng(n, replication))))

    def outcomes(self, sizes: Sequence[int], replication: int) -> Iterator[Callable[[], Outcome]]:
        return (partial(self._outcome, n, replication) for n in sizes)
