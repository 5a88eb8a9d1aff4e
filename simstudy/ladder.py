"""The points at which a study is run: a ladder in one index, a path of several, or a grid."""

import hashlib
import itertools
import keyword
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real
from typing import Any

from simstudy import limits
from simstudy.errors import ParameterError, quote, require, shorten
from simstudy.formula.tree import CONSTANTS, FUNCTIONS, Node, constant, exact, number, parse, read_number

Value = int | float

LARGEST = 1e30  # of an index, and of the reciprocal of one that tends to 0
MOST_POINTS = 2_000  # of a grid; a verdict holds the covariance of all their risks
_EXACT_IN_FLOAT = 2**53
_IN_FULL = 10**13  # whole numbers below this are shown with all their digits

# The stored table's other columns, and the other argument of a user's function.
_TAKEN = {"model", "estimator", "replication", "loss", "error", "estimate", "truth", "se", "low", "high", "p_value"}
_TAKEN |= {"bias", "stochastic", "bandwidth", "sampling", "seconds", "warning", "measure", "value", "rng"}


def show(value: Value) -> str:
    """An index's value as people write it: 1,024 or 1e24 or 0.125."""
    if float(value).is_integer() and abs(value) < _IN_FULL:
        return f"{int(value):,}"
    digits, _, power = f"{float(value):.6g}".partition("e")
    if power:
        return f"{digits}e{int(power)}"
    return digits


@dataclass(frozen=True)
class Axis:
    """A free index. It grows without bound, or else it `falls` to 0."""

    name: str = "n"
    falls: bool = False

    @classmethod
    def of(cls, name: str, values: Iterable[Value]) -> "Axis":
        """The index with these positive values. It tends to 0 if they reach further below 1 than above it."""
        values = list(values)
        return cls(name, falls=bool(float(min(values)) * float(max(values)) < 1))

    def size(self, value: Any) -> Any:
        """The growing size that a value (or an array of them) stands for. It is its own inverse."""
        if self.falls:
            return 1 / value
        return value


@dataclass(frozen=True, eq=False)
class Point(Mapping[str, Value]):
    """The value of every index at one point of a ladder. Points sort from coarse to fine.

    Attributes:
        indices: Each index with its value, free or derived.
        axes: The free ones.
        parameters: Each parameter with its value, in a study that has some. They are not among the mapping's keys.
    """

    indices: tuple[tuple[str, Value], ...]
    axes: tuple[Axis, ...] = (Axis(),)
    parameters: tuple[tuple[str, Value], ...] = ()

    @property
    def coordinates(self) -> tuple[Value, ...]:
        """The values of the indices and then of the parameters, which place its rows in the long table."""
        return tuple(value for _, value in (*self.indices, *self.parameters))

    @property
    def sizes(self) -> tuple[Value, ...]:
        """The growing size along each axis."""
        return tuple(axis.size(self[axis.name]) for axis in self.axes)

    @property
    def volume(self) -> float:
        """The product of those sizes, by which the cost of a replication can be ranked."""
        return math.prod(map(float, self.sizes))

    @cached_property
    def key(self) -> int:
        """What keys its random streams: the size if one whole index is free, and else a hash of the free values."""
        free = sorted((axis.name, float(self[axis.name])) for axis in self.axes)
        if len(free) == 1 and free[0][1].is_integer():
            return int(free[0][1])
        text = ",".join(f"{name}={value.hex()}" for name, value in free)
        return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=7).digest())

    def __getitem__(self, name: str) -> Value:
        return dict(self.indices)[name]

    def __iter__(self) -> Iterator[str]:
        return (name for name, _ in self.indices)

    def __len__(self) -> int:
        return len(self.indices)

    def __hash__(self) -> int:
        return hash((frozenset(self.indices), self.parameters))

    def __eq__(self, other: object) -> bool:
        return super().__eq__(other) is True and getattr(other, "parameters", ()) == self.parameters

    def __lt__(self, other: "Point") -> bool:
        return (self.sizes, self.parameters) < (other.sizes, other.parameters)

    def __str__(self) -> str:
        return ", ".join(f"{name} = {show(value)}" for name, value in (*self.indices, *self.parameters))


@dataclass(frozen=True)
class Ladder:
    """Every combination of the free indices' values, with the indices derived from them. Make one with `of`.

    Attributes:
        given: Each index with its values from coarse to fine, its one fixed value, or its formula.
    """

    given: tuple[tuple[str, tuple[Value, ...] | Value | str], ...]

    @classmethod
    def of(cls, sizes: Any, key: str = "sizes") -> "Ladder":
        """Read and check a ladder.

        Args:
            sizes: Whole values of n, or a mapping from each index's name to a list of values, one fixed value, or
                a formula in the listed indices. Several lists make a grid, and formulas make a path.
            key: The setting that errors name.
        """
        if isinstance(sizes, Ladder):
            return sizes
        if not isinstance(sizes, Mapping):
            values = _read_values("n", sizes, key)
            require(isinstance(values[0], int), key, 'must be whole numbers. Name any other index: {"h": [...]}.')
            return cls((("n", values),))

        ladder = cls(tuple((name, _read_index(name, given, f"{key}.{name}")) for name, given in sizes.items()))
        require(ladder._lists, key, "must list the values of at least one index.")
        count = math.prod(map(len, ladder._lists.values()))
        require(count <= MOST_POINTS, key, f"gives {count:,} points, and the most is {MOST_POINTS:,}.")
        ladder._columns(key)
        return ladder

    @property
    def names(self) -> tuple[str, ...]:
        """Of all indices, in the order given."""
        return tuple(name for name, _ in self.given)

    @property
    def _lists(self) -> dict[str, tuple[Value, ...]]:
        return {name: given for name, given in self.given if isinstance(given, tuple)}

    @cached_property
    def axes(self) -> tuple[Axis, ...]:
        """The free indices: those with several values or, if none has, the first that is listed."""
        free = [name for name, values in self._lists.items() if len(values) > 1]
        return tuple(Axis.of(name, self._lists[name]) for name in free or list(self._lists)[:1])

    @cached_property
    def formulas(self) -> dict[str, Node]:
        """Each other index as a formula in the free ones. That of a fixed index is a number."""
        return self._formulas("sizes")

    @cached_property
    def points(self) -> tuple[Point, ...]:
        """From coarse to fine. On a grid the last axis moves fastest."""
        columns = self._columns("sizes")
        rows = zip(*(columns[name] for name in self.names))
        return tuple(Point(tuple(zip(self.names, row)), self.axes) for row in rows)

    def plain(self) -> list[Value] | dict[str, Any]:
        """What `of` reads back."""
        lists = {name: list(values) for name, values in self._lists.items()}
        if self.names == ("n",) and isinstance(lists["n"][0], int):
            return lists["n"]
        return dict(self.given) | lists

    def extended(self, value: Value) -> "Ladder":
        """The ladder with one more `value` of its one free index."""
        (axis,) = self.axes
        return Ladder.of(dict(self.given) | {axis.name: [*self._lists[axis.name], value]})

    def _formulas(self, key: str) -> dict[str, Node]:
        free = [axis.name for axis in self.axes]
        formulas = {name: number(values[0]) for name, values in self._lists.items() if name not in free}
        formulas |= {name: number(given) for name, given in self.given if isinstance(given, int | float)}
        for name, given in self.given:
            if isinstance(given, str):
                formulas[name] = parse(given, f"{key}.{name}", [*free, *formulas]).substitute(formulas)
        return formulas

    def _columns(self, key: str) -> dict[str, list[Value]]:
        """Each index's value at every point."""
        free = [axis.name for axis in self.axes]
        rows = [dict(zip(free, row)) for row in itertools.product(*(self._lists[name] for name in free))]
        columns = {name: [row[name] for row in rows] for name in free}
        for name, formula in self._formulas(key).items():
            columns[name] = _derive(formula, rows, f"{key}.{name}")
        return columns


def _derive(formula: Node, rows: list[dict[str, Value]], key: str) -> list[Value]:
    """A derived index at each point. If it follows whole indices and is never below 1, it is rounded, as a count."""
    values = []
    for row in rows:
        where = Point(tuple(row.items()))
        try:
            value = constant(formula, {name: exact(each) for name, each in row.items()}, key)
        except ParameterError:
            raise ParameterError(key, f"is undefined or too large at {where}.") from None
        require(0 < value < math.inf, key, f"must be positive and finite, and is {float(value):g} at {where}.")
        values.append(value)

    follows_counts = bool(formula.names()) and all(isinstance(rows[0][name], int) for name in formula.names())
    if (follows_counts and min(values) >= 1) or all(value % 1 == 0 for value in values):
        return [_whole(round(value)) for value in values]
    return [float(value) for value in values]


def _whole(value: int) -> int:
    """The nearest whole number that a float, and so the stored table, holds exactly."""
    if value > _EXACT_IN_FLOAT:
        return int(float(value))
    return value


def require_index_name(name: Any, key: str) -> None:
    """Refuse a name that a formula, a function or the stored table could not use for an index."""
    usable = isinstance(name, str) and name.isidentifier() and not keyword.iskeyword(name)
    require(usable, key, "cannot name an index: a name is a word that could name a Python argument.")
    require(name not in (*_TAKEN, *FUNCTIONS, *CONSTANTS), key, f"cannot name an index, as {name} has another meaning.")


def require_in_order(sizes: Any) -> None:
    """Refuse sizes that a ladder would sort, when a list of replications is to be matched with them."""
    ladder = Ladder.of(sizes)
    if ladder is sizes:
        return
    given = sizes if isinstance(sizes, Mapping) else {"n": sizes}
    for name, values in ladder._lists.items():
        listed = [float(_read_value(each, "sizes")) for each in given[name]]
        problem = f"is a list, so the values of {name} must run from coarse to fine: {', '.join(map(show, values))}."
        require(listed == list(map(float, values)), "replications", problem)


def _read_index(name: Any, given: Any, key: str) -> tuple[Value, ...] | Value | str:
    require_index_name(name, key)
    if isinstance(given, str):
        return given
    if isinstance(given, Real):
        return _read_values(name, [given], key)[0]
    return _read_values(name, given, key)


def _read_values(name: str, given: Any, key: str) -> tuple[Value, ...]:
    """Distinct values from coarse to fine: ints if all are whole, and floats otherwise."""
    listed = isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)
    require(listed and getattr(given, "shape", None) != (), key, f"must be a list of values, not {quote(given)}.")
    numbers = [_read_value(each, key) for each in itertools.islice(given, MOST_POINTS)]
    require(numbers, key, "is empty.")

    values: set[Value] = {float(each) for each in numbers}
    if all(each % 1 == 0 for each in numbers):
        values = {_whole(int(each)) for each in numbers}
    require(len(values) <= limits.SIZES, key, f"gives more than {limits.SIZES} sizes.")
    return tuple(sorted(values, key=Axis.of(name, values).size))


def _read_value(given: Any, key: str) -> Any:
    if isinstance(given, str):
        given = read_number(given, key)
    require(isinstance(given, Real) and not isinstance(given, bool), key, f"must hold numbers, not {quote(given)}.")
    value = int(given) if isinstance(given, Integral) else float(given)
    require(
        1 / LARGEST <= value <= LARGEST,
        key,
        f"must hold positive numbers from {show(1 / LARGEST)} to {show(LARGEST)}, not {shorten(given)}.",
    )
    return value
