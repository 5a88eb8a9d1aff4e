"""The parameters of a study. Unlike an index, a parameter has no limit: a claim holds uniformly over its values."""

import itertools
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np

from simstudy import limits
from simstudy.errors import quote, require
from simstudy.formula.tree import read_number
from simstudy.ladder import Value, require_index_name

Values = tuple[tuple[str, Value], ...]  # each parameter with one value, as a `Point` holds them

TRIALS = 100  # replications of each value that a search tries
_MOST_SEARCHED = 3
_SPANNING = 9


@dataclass(frozen=True)
class Between:
    """Every value of a parameter from `low` to `high`. The study searches them for the worst at each size."""

    low: float
    high: float

    def __post_init__(self) -> None:
        for end in ("low", "high"):
            object.__setattr__(self, end, float(_read_value(getattr(self, end), "Between")))
        require(self.low < self.high, "Between", f"needs low < high, not {self.low:g} and {self.high:g}.")

    def evenly(self, count: int) -> tuple[float, ...]:
        """So many evenly spaced values, from one end to the other."""
        return tuple(np.linspace(self.low, self.high, count).tolist())


@dataclass(frozen=True)
class Parameters:
    """A study's `over`, read and checked. Make one with `of`.

    Attributes:
        given: Each parameter's values in increasing order, or its range, by its name.
    """

    given: Mapping[str, tuple[Value, ...] | Between]

    @classmethod
    def of(cls, over: Mapping[str, Any] | None, indices: Iterable[str]) -> "Parameters":
        """From a mapping of each name to a list or a `Between`. No name may be that of one of the `indices`."""
        require(isinstance(over, Mapping | None), "over", "must map each parameter to a list or to ss.Between.")
        for name in over or ():
            require(name not in indices, f"over.{name}", "is already an index of `sizes`.")
        parameters = cls({name: _read(name, given) for name, given in (over or {}).items()})
        require(len(parameters.searched) <= _MOST_SEARCHED, "over", f"can search at most {_MOST_SEARCHED} parameters.")
        count = math.prod(len(each) for each in parameters.given.values() if isinstance(each, tuple))
        require(
            count <= limits.SWEEP_CELLS, "over", f"gives {count:,} combinations; the most is {limits.SWEEP_CELLS:,}."
        )
        return parameters

    @property
    def names(self) -> tuple[str, ...]:
        """The parameters' names, in the order given."""
        return tuple(self.given)

    @property
    def searched(self) -> dict[str, Between]:
        """The range of each parameter that is searched."""
        return {name: each for name, each in self.given.items() if isinstance(each, Between)}

    @property
    def trials(self) -> int:
        """The first replications, which choose the worst value and so do not measure it; 0 without a search."""
        return TRIALS if self.searched else 0

    @property
    def spanning(self) -> dict[str, tuple[Value, ...]]:
        """Each parameter's listed values, or a few that span its range, at which a bound is read."""
        return {
            name: each.evenly(_SPANNING) if isinstance(each, Between) else each for name, each in self.given.items()
        }

    @cached_property
    def combinations(self) -> list[Values]:
        """Every combination of the listed values and of the ranges' ends. Without parameters there is one, ()."""
        choices = [(each.low, each.high) if isinstance(each, Between) else each for each in self.given.values()]
        return [tuple(zip(self.names, row)) for row in itertools.product(*choices)]


def _read(name: str, given: Any) -> tuple[Value, ...] | Between:
    key = f"over.{name}"
    if "." not in str(name):
        require_index_name(name, key)
    if isinstance(given, Between):
        return given
    is_list = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
    require(is_list, key, f"must be a list of numbers or ss.Between(low, high), not {quote(given)}.")
    values = [_read_value(each, key) for each in given]
    require(values, key, "is empty.")
    if not all(isinstance(each, int) for each in values):
        values = [float(each) for each in values]
    return tuple(sorted(set(values)))


def _read_value(given: Any, key: str) -> Value:
    if isinstance(given, str):
        given = read_number(given, key)
    require(isinstance(given, Real) and math.isfinite(given), key, f"must hold finite numbers, not {quote(given)}.")
    return int(given) if isinstance(given, Integral) else float(given) + 0.0  # the sum turns -0.0 into 0.0
