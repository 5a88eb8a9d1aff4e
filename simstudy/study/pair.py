"""One model with one estimator: what is claimed of them, and how a replication is scored."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from numpy.random import Generator

from simstudy.arrays import Array
from simstudy.ladder import Point
from simstudy.losses.losses import Given
from simstudy.models.base import Model
from simstudy.rates.record import Example, Names, Record
from simstudy.streams import Streams
from simstudy.study.sizes import Sizes
from simstudy.theory.claim import Claim
from simstudy.theory.theorem import Theorem

if TYPE_CHECKING:
    from simstudy.study.study import Study

Quantities = dict[str, Any]  # of one replication, by name
Columns = dict[str, Array]  # the same, of several
OwnStream = Callable[[], Generator] | None  # makes the stream of a randomised estimator

REPLICATIONS = 200  # at each point, unless a study says otherwise
CURVE = "curve"  # the quantity that holds a whole curve's error


class TrueCurve(NamedTuple):
    """Where the kept curves were evaluated, with the quadrature weights and the truth there."""

    at: Array
    weights: Array
    truth: Array


def checked(loss: Any) -> float:
    """A loss as a float. NaN is a failed replication."""
    if (value := float(loss)) < 0:
        raise ValueError(
            f"A loss cannot be negative, and this one is {value:g}. Return its absolute value or square. "
            'For the size of a mean error, as in a weak order, give a Study the truth and judge of="bias".'
        )
    return value


class Trial(ABC):
    """One estimator at one point of the ladder. Work that its replications share is done once."""

    @abstractmethod
    def estimate(self, data: Any, own_stream: OwnStream) -> Any:
        """Apply the estimator. If it is itself random, it draws from `own_stream()`."""

    @abstractmethod
    def measure(self, estimate: Any, truth: Any) -> Quantities:
        """The estimate's named quantities. `truth` is the sample's own, if it has one."""

    def shortcut(self) -> Callable[[Streams], Columns] | None:
        """A way to draw, estimate and measure many replications at once, with the same law, if there is one."""
        return None

    def loss_function(self) -> Callable[[Generator], Any] | None:
        """The user's function of a stream, if it is the whole replication and returns the loss."""
        return None

    def true_curve(self) -> TrueCurve | None:
        """What the errors that it gives as `CURVE` are measured from, if that is the same in every sample."""
        return None


class Pair(ABC):
    """One model with one estimator, within a study.

    Attributes:
        claim: What the theory claims of them, if anything.
        runs_user_code: Whether any of their parts is not ours.
        timed: Whether the estimator's seconds are a quantity.
        has_run: Whether the estimator has been called in this process.
    """

    claim: Claim | None
    runs_user_code = True
    timed = True
    has_run = False

    def __init__(self, study: "Study", names: Names, model: Model, loss: Given) -> None:
        self.study = study
        self.names = names
        self.model = model
        self.loss = loss
        self._records: dict[tuple[Point, ...], Record] = {}

    @abstractmethod
    def trial(self, point: Point) -> Trial:
        """The estimator and its measure at one point."""

    def check(self, points: Sequence[Point]) -> None:
        """Refuse, before any work, points at which the pair cannot run."""
        for point in points:
            self.model.at(point)

    def far_ladder(self, sizes: Sizes, replications: int | None) -> Mapping[int, int] | None:
        """Each size with its replications, if a replication's cost does not grow as its size."""
        return None

    def sums_memory(self, point: Point) -> int:
        """The bytes that a point keeps where sums are drawn in place of observations."""
        return 0

    def observations(self, point: Point) -> int | None:
        """How many values a replication draws, where that is known."""
        return None

    def example(self, points: Sequence[Point]) -> Example | None:
        """One sample with its estimate, for the report."""
        return None

    @property
    def split_power(self) -> int | None:
        """If the bias is to be estimated from the replications: the power of the error that the loss is."""
        return None

    def is_loss_of(self, error: Array, loss: float) -> bool:
        """Whether a replication's loss is the study's own measure of its error, and not one of the estimator's."""
        return True

    def linear_bias(self, points: Sequence[Point]) -> list[float] | None:
        """The bias part of the loss at each point, if a few more calls of the estimator can give it exactly."""
        return None

    def record(self, points: tuple[Point, ...]) -> Record:
        """All that a verdict on these points needs beside the losses. No replication runs."""
        if points not in self._records:
            self._records[points] = self._record(points)
        return self._records[points]

    def _record(self, points: Sequence[Point]) -> Record:
        study = self.study
        return Record(
            label=self._label,
            model=self.names.model,
            estimator=self.names.estimator,
            claim=study.claim,
            seed=study.seed,
            axes=study.given_ladder.axes,
            theory=self.claim,
            expect=study.expect,
            tolerance=study.tolerance,
            failures=study.failures,
            precision=study.precision,
            loss=self.loss.name,
            quantile=self.loss.quantile,
            paired=study.nested,
            nested=study.nested,
        )

    @property
    def _label(self) -> str:
        """Those of its names that the user gave, or else the study's label."""
        given = []
        if self.study.models:
            given.append(self.names.model)
        if self.study.estimators:
            given.append(self.names.estimator)
        return ", ".join(given) or self.study.label

    @property
    def _stated_theorem(self) -> Theorem | None:
        """The theorem, if the study states one and offers no choice."""
        theory = self.study.theory
        if theory is None or isinstance(theory, tuple | list):
            return None
        if isinstance(theory, Theorem):
            return theory
        return Theorem(bound=str(theory))
