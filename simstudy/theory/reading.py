"""Reading a bound against a study's indices: what each letter stands for, and the orders that follow."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache
from typing import Any

from simstudy.errors import ParameterError, quote, require
from simstudy.formula.bound import Bound, Expansion
from simstudy.formula.order import CONSTANT, SIZE, Leading, NoOrder, Order, leading
from simstudy.formula.tree import Exact, Node, number, parse, refuse_bare_fractions, variable
from simstudy.ladder import Axis, Ladder
from simstudy.theory.claim import Claim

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
        """With the letters of a theorem on a sample: n or T, the bandwidth h or b, and N if there are `individuals`.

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
        """The same as the sample's length grows. If that is not a free index, all the others are fixed."""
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


@dataclass(frozen=True)
class Reading:
    """A bound whose parameters have their values, and whose other letters are `symbols`."""

    text: str
    key: str
    symbols: Symbols
    parameters: dict[str, Exact] = field(hash=False)
    formula: Node

    @classmethod
    def of(cls, text: str, symbols: Symbols, values: Mapping[str, Any], key: str) -> "Reading":
        """Read `text`. Any name in it that is neither a symbol nor among the `values` is an error."""
        written = parse(text, key, [*symbols.letters, *values])
        refuse_bare_fractions(text, key)
        if not written.names() and written != number(1):
            example = (SIZE**-1).written(symbols.axes[0].name, symbols.axes[0].falls)
            raise ParameterError(key, f"must be a formula in {' and '.join(symbols.indices)}, such as {example}.")

        meanings = {name: number(values[name]) for name in sorted(written.names() - symbols.letters.keys())}
        parameters = {name: meaning.value for name, meaning in meanings.items()}
        meanings |= {letter: variable(symbol) for letter, symbol in symbols.letters.items()}
        return cls(text, key, symbols, parameters, written.substitute(meanings))

    @lru_cache(maxsize=64)  # noqa: B019  (the cells of a sweep ask for the same few claims)
    def claim(self, bandwidth: Order | str | None = None, power: Exact = Fraction(1), part: str | None = None) -> Claim:
        """What the bound claims.

        Args:
            bandwidth: Its order in the sample's length, or a formula in the indices. None stands for the best one.
            power: The power to which the bound is raised, to bound the loss.
            part: "bias" or "stochastic", if the loss is only that part of the error.
        """
        with self._refusing():
            whole = self.symbols.expansion(self.key).bound(self.formula, power)
            best = self._best_bandwidth(whole)
            schedule = self._schedule(whole, bandwidth, best)
            bound = self._part(whole, part)
            scheduled = self._in_indices(bound, schedule)
            claim = Claim(
                formula=self.text,
                parameters={name: str(value) for name, value in self.parameters.items()},
                bound=str(bound),
                best_bandwidth_order=best,
                terms=tuple(tuple(map(str, terms)) for terms in scheduled.sums),
            )
            if len(self.symbols.axes) > 1:
                claim = self._on_a_grid(claim, scheduled, schedule)
            else:
                claim = self._on_a_ladder(claim, whole, bound, schedule)
                claim = self._with_best(claim, whole, best)

        if ladder := self.symbols.ladder:
            columns = {name: [point[name] for point in ladder.points] for name in ladder.names}
            claim.require_defined(columns, ladder.axes, self.key)
        return claim

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except NoOrder as cause:
            raise ParameterError(self.key, f"cannot be {quote(self.text)}: it is not a rate, as {cause}.") from None

    def _has_bandwidth(self, bound: Bound) -> bool:
        name = self.symbols.bandwidth
        return name is not None and any(term.power(name) for term in bound.terms)

    def _best_bandwidth(self, bound: Bound) -> Order | None:
        if self.symbols.bandwidth is None or not self._has_bandwidth(bound):
            return None
        return bound.best_bandwidth(self.symbols.bandwidth, self.symbols.growth_in_length())

    def _schedule(self, bound: Bound, bandwidth: Order | str | None, best: Order | None) -> Node | None:
        """The bandwidth as a formula in the indices, if the study or the bound has one."""
        if self.symbols.length is None:
            return None
        if isinstance(bandwidth, str):
            letters = dict.fromkeys(LENGTHS, self.symbols.length) | dict(self.symbols.letters)
            meanings = {name: variable(symbol) for name, symbol in letters.items() if symbol != self.symbols.bandwidth}
            return parse(bandwidth, "bandwidth.formula", meanings).substitute(meanings)
        if order := bandwidth or best:
            return self.symbols.in_length(order)
        require(
            not self._has_bandwidth(bound),
            self.key,
            f"has no best bandwidth, as no term that grows with {self.symbols.bandwidth} opposes one that falls. "
            "State the bandwidth, or list its values as an index.",
        )
        return None

    def _part(self, bound: Bound, part: str | None) -> Bound:
        """The bound's own terms for one part of the error, or else all of it."""
        name = self.symbols.bandwidth
        if part is None or name is None:
            return bound
        return bound.only(lambda term: term.is_bias(name) == (part == "bias"))

    def _in_indices(self, bound: Bound, schedule: Node | None) -> Bound:
        """The bound with the bandwidth, and a panel's N, written in the indices."""
        meanings = {}
        if self.symbols.bandwidth is not None and schedule is not None:
            meanings[self.symbols.bandwidth] = schedule
        formula = bound.formula().substitute(meanings)
        if self.symbols.individuals is not None:
            count = Node("*", (number(2), self.symbols.in_length(self.symbols.individuals)))  # so that log(N) > 0
            formula = formula.substitute({INDIVIDUALS: count})
        return self.symbols.expansion(self.key).bound(formula)

    def _growth(self, moving: str, schedule: Node | None) -> dict[str, Leading]:
        growth = self.symbols.growth(moving)
        if self.symbols.bandwidth is not None and schedule is not None:
            growth[self.symbols.bandwidth] = Leading.roughly(leading(schedule, growth).positive_order())
        return growth

    def _on_a_grid(self, claim: Claim, scheduled: Bound, schedule: Node | None) -> Claim:
        along = {}
        for axis in self.symbols.axes:
            with suppress(NoOrder):  # p/(n - p) has no order in p alone
                along[axis.name] = scheduled.order(self.symbols.growth(axis.name)).written(axis.name, axis.falls)
        claim = replace(claim, rate=str(scheduled), along=along)
        if schedule is None:
            return claim
        return replace(claim, bandwidth=str(self.symbols.expansion(self.key).bound(schedule)))

    def _on_a_ladder(self, claim: Claim, whole: Bound, bound: Bound, schedule: Node | None) -> Claim:
        (axis,) = self.symbols.axes
        growth = self._growth(axis.name, schedule)
        order = bound.order(growth)
        claim = replace(
            claim,
            rate=order.written(axis.name, axis.falls),
            theory_exponent=order.exponent,
            exact_exponent=str(-order.power),
            log_power=float(order.log),
            dominant=tuple(map(str, bound.dominant(growth))),
            order=order,
            bias_order=self._part(whole, "bias").order(growth),
            stochastic_order=self._part(whole, "stochastic").order(growth),
        )
        if self.symbols.bandwidth not in growth:
            return claim
        bandwidth = growth[self.symbols.bandwidth].order
        return replace(claim, bandwidth=bandwidth.written(axis.name, axis.falls), bandwidth_exponent=bandwidth.exponent)

    def _with_best(self, claim: Claim, whole: Bound, best: Order | None) -> Claim:
        """With what the best bandwidth, and enough individuals, would give as the sample's length grows."""
        length = self.symbols.axes[0].name
        if best is None or self.symbols.bandwidth is None or length != self.symbols.length:
            return claim

        growth = self._growth(length, self.symbols.in_length(best))
        order = whole.order(growth)
        claim = replace(
            claim,
            best_bandwidth=best.written(length),
            best_bandwidth_exponent=best.exponent,
            best_rate=order.written(length),
            best_exponent=order.exponent,
        )
        if enough := whole.enough_individuals(self.symbols.bandwidth, growth):
            kappa, limit = enough
            return replace(claim, smallest_kappa=str(kappa), exponent_at_smallest_kappa=str(-limit.power))
        return claim
