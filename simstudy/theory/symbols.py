"""What each letter of a bound stands for, and how it moves as a study's size grows."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

from simstudy.formula.bound import Expansion
from simstudy.formula.order import CONSTANT, SIZE, Leading, Order, leading
from simstudy.formula.tree import Node, number, variable
from simstudy.ladder import Axis, Ladder

LENGTHS = ("n", "T")  # the names of a sample's length
BANDWIDTHS = ("h", "b")
INDIVIDUALS = "N"

_BANDWIDTH = "bandwidth"  # its symbol where h and b both name indices; no index can be called this


@dataclass(frozen=True)
class Symbols:
    """The letters that vary in a bound.

    Attributes:
        axes: The free indices.
        derived: Each other index, as a formula in those.
        letters: Each letter that the bound may use, and the symbol that it stands for.
        bandwidth: The symbol of the bandwidth, if the bound may have one.
        individuals: The order of a panel's N in its length, if N is not an index.
        ladder: The points, if they are known.
    """

    axes: tuple[Axis, ...]
    derived: Mapping[str, Node] = field(default_factory=dict, hash=False)
    letters: Mapping[str, str] = field(default_factory=dict, hash=False)
    bandwidth: str | None = None
    individuals: Order | None = None
    ladder: Ladder | None = None

    @classmethod
    def of(cls, indices: Ladder | Sequence[Axis]) -> "Symbols":
        """The indices, each under its own name. If n is the only one, it may also be written T."""
        if isinstance(indices, Ladder):
            symbols = cls(indices.axes, indices.formulas, ladder=indices)
        else:
            symbols = cls(tuple(indices))
        letters = {name: name for name in symbols.indices}
        if symbols.indices == ["n"]:
            letters["T"] = "n"
        return replace(symbols, letters=letters)

    @property
    def indices(self) -> list[str]:
        return [*(axis.name for axis in self.axes), *self.derived]

    @property
    def length(self) -> str | None:
        """The index that is the sample's length, of which a bandwidth is a power."""
        return next((name for name in LENGTHS if name in self.indices), None)

    def of_a_sample(self, individuals: Order | None, others: bool) -> "Symbols":
        """Add the symbols of a theorem on a sample: n or T, the bandwidth h or b, and N for `individuals`.

        The `others` among the indices keep their own letters, which then outrank the theorem's; or else they are
        hidden from it.
        """
        if self.length is None:
            return self
        letters = {name: symbol for name, symbol in self.letters.items() if others or name in (*LENGTHS, INDIVIDUALS)}
        if not others or self.indices == [self.length]:
            letters = dict.fromkeys(LENGTHS, self.length) | letters

        bandwidth = next(name for name in (*BANDWIDTHS, _BANDWIDTH) if name not in self.indices)
        letters = dict.fromkeys(BANDWIDTHS, bandwidth) | letters
        if individuals is None or INDIVIDUALS in self.indices:
            return replace(self, letters=letters, bandwidth=bandwidth)
        letters[INDIVIDUALS] = INDIVIDUALS
        return replace(self, letters=letters, bandwidth=bandwidth, individuals=individuals)

    def without(self, names: Collection[str]) -> "Symbols":
        """Drop the letters `names`, to which a study gives a meaning of its own."""
        letters = {letter: symbol for letter, symbol in self.letters.items() if letter not in names}
        if self.bandwidth in names:
            letters = {letter: _BANDWIDTH if symbol == self.bandwidth else symbol for letter, symbol in letters.items()}
            return replace(self, letters=letters, bandwidth=_BANDWIDTH)
        return replace(self, letters=letters, individuals=None if INDIVIDUALS in names else self.individuals)

    def in_length(self, order: Order) -> Node:
        """An order in the sample's length, as a formula."""
        assert self.length is not None
        length = variable(self.length)
        log = Node("log", (length,))
        stretched = Node("^", (length, number(order.stretch)))
        powers = {length: order.power, log: order.log, Node("log", (log,)): order.loglog}
        powers[Node("exp", (stretched,))] = order.rate

        formula = number(1)
        for factor, power in powers.items():
            if power:
                formula = Node("*", (formula, Node("^", (factor, number(power)))))
        return formula

    def growth(self, moving: str) -> dict[str, Leading]:
        """How every symbol but the bandwidth moves with the size of the free index `moving`, the others being fixed."""
        growth = {axis.name: Leading.roughly(CONSTANT) for axis in self.axes}
        (axis,) = (axis for axis in self.axes if axis.name == moving)
        growth[moving] = Leading(Fraction(1), SIZE**-1 if axis.falls else SIZE)
        for name, formula in self.derived.items():
            growth[name] = leading(formula, growth)
        if self.individuals is not None:
            growth[INDIVIDUALS] = Leading.roughly(leading(self.in_length(self.individuals), growth).order)
        return growth

    def growth_in_length(self) -> dict[str, Leading]:
        """How the symbols move as the sample's length grows. If that is a derived index, all others are fixed."""
        assert self.length is not None
        if self.length not in self.derived:
            return self.growth(self.length)
        free = tuple(Axis(name) for name in self.indices)
        return replace(self, axes=free, derived={}).growth(self.length)

    def expansion(self, key: str) -> Expansion:
        falling = [axis.name for axis in self.axes if axis.falls]
        if self.bandwidth is None or self.length is None:
            return Expansion(self.indices, falling, key)
        symbols = [*self.indices, self.bandwidth, INDIVIDUALS]
        return Expansion(symbols, [*falling, self.bandwidth], key, self.bandwidth, self.length)
