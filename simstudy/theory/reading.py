"""Reading a bound against a study's indices: the orders that follow from it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache
from itertools import product
from typing import Any

from simstudy.errors import ParameterError, quote, require
from simstudy.formula.bound import Bound
from simstudy.formula.order import SIZE, Leading, NoOrder, Order, leading
from simstudy.formula.tree import Exact, Node, number, parse, refuse_bare_fractions, variable
from simstudy.ladder import Axis, Ladder
from simstudy.theory.claim import Claim, Over, short_name
from simstudy.theory.symbols import INDIVIDUALS, LENGTHS, Symbols


@dataclass(frozen=True)
class ParsedBound:
    """A bound in which every name has its meaning.

    Attributes:
        text: The bound as it was written.
        key: The setting that errors name.
        symbols: The indices and the bandwidth.
        parameters: The value of each fixed parameter that it names.
        formula: The bound with those values.
        over: Each varying parameter that it names, with its values.
    """

    text: str
    key: str
    symbols: Symbols
    parameters: dict[str, Exact] = field(hash=False)
    formula: Node
    over: tuple[tuple[str, tuple[float, ...]], ...] = ()

    @classmethod
    def of(
        cls, text: str, symbols: Symbols, values: Mapping[str, Any], key: str, over: Over | None = None
    ) -> "ParsedBound":
        """Read `text`, whose names must be varying parameters (`over`), symbols or `values`, in that precedence."""
        over = over or {}
        written = parse(text, key, [*symbols.letters, *values, *map(short_name, over)])
        refuse_bare_fractions(text, key)
        if not written.names() and written != number(1):
            example = (SIZE**-1).written(symbols.axes[0].name, symbols.axes[0].falls)
            raise ParameterError(key, f"must be a formula in {' and '.join(symbols.indices)}, such as {example}.")

        varying = tuple((name, tuple(map(float, over[name]))) for name in over if short_name(name) in written.names())
        letters = {short_name(name) for name, _ in varying}
        require(len(letters) == len(varying), key, "names two parameters at once, whose keys end in the same word.")
        symbols = symbols.without(letters)
        fixed = written.names().difference(letters, symbols.letters)
        meanings = {name: number(values[name]) for name in sorted(fixed)}
        parameters = {name: meaning.value for name, meaning in meanings.items()}
        meanings |= {letter: variable(symbol) for letter, symbol in symbols.letters.items()}
        return cls(text, key, symbols, parameters, written.substitute(meanings), varying)

    @lru_cache(maxsize=64)  # noqa: B019  (the cells of a sweep ask for the same few claims)
    def claim(self, bandwidth: Order | str | None = None, power: Exact = Fraction(1), part: str | None = None) -> Claim:
        """What the bound claims.

        Args:
            bandwidth: Its order in the sample's length, or a formula in the indices. None stands for the best one.
            power: The power to which the bound is raised, to bound the loss.
            part: "bias" or "stochastic", if the loss is only that part of the error.
        """
        if self.over:
            return self._uniform_claim(bandwidth, power, part)
        with self._refusing():
            whole = self.symbols.expansion(self.key).bound(self.formula, power)
            best = self._best_bandwidth(whole)
            schedule = self._schedule(whole, bandwidth, best)
            bound = self._part(whole, part)
            scheduled = self.symbols.expansion(self.key).bound(self._substituted(bound.formula(), schedule))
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

    def _uniform_claim(self, bandwidth: Order | str | None, power: Exact, part: str | None) -> Claim:
        """The slowest claim over all values of the varying parameters, but for those at which the bound is 0."""
        names = [short_name(name) for name, _ in self.over]
        cases = []
        for values in product(*(values for _, values in self.over)):
            formula = self.formula.substitute(dict(zip(names, map(number, values))))
            fixed = replace(self, formula=formula, over=())
            try:
                if not fixed._is_zero():
                    cases.append((fixed, fixed.claim(bandwidth, power, part)))
            except ParameterError as error:
                where = ", ".join(f"{name} = {value:g}" for name, value in zip(names, values))
                raise ParameterError(self.key, f"{error.problem} That is at {where}.") from None
        require(cases, self.key, f"cannot be {quote(self.text)}: it is 0 at every value of {' and '.join(names)}.")

        fixed, claim = max(cases, key=lambda case: case[1].slowness)
        whole = self.symbols.expansion(self.key).bound(fixed.formula, power)
        formula = self._substituted(self.formula, self._schedule(whole, bandwidth, claim.best_bandwidth_order))
        if power != 1:
            formula = Node("^", (formula, number(power)))
        return replace(claim, over=tuple(name for name, _ in self.over), in_full=str(formula))

    def _is_zero(self) -> bool:
        with self._refusing():
            return self.symbols.expansion(self.key).is_zero(self.formula)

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

    def _substituted(self, formula: Node, schedule: Node | None) -> Node:
        """A formula with the bandwidth, and a panel's N, written in the indices."""
        meanings = {}
        if self.symbols.bandwidth is not None and schedule is not None:
            meanings[self.symbols.bandwidth] = schedule
        formula = formula.substitute(meanings)
        if self.symbols.individuals is not None:
            doubled = Node("*", (number(2), self.symbols.in_length(self.symbols.individuals)))  # so that log(N) > 0
            formula = formula.substitute({INDIVIDUALS: doubled})
        return formula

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
        """The claim, with what the best bandwidth, and enough individuals, would give as the sample's length grows."""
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


def stated(
    formula: str,
    ladder_or_axes: Ladder | Sequence[Axis] | None = None,
    key: str = "rate",
    params: Mapping[str, Any] | None = None,
    over: Over | None = None,
) -> Claim:
    """The claim of a bound that has no bandwidth.

    Args:
        formula: The bound, such as "sqrt(s*log(p)/n)".
        ladder_or_axes: The indices; n by default. With a ladder, the bound is also checked at each of its points.
        key: The setting that errors name.
        params: The values of any other names in the formula.
        over: The values of each parameter that varies in the study. The bound may name these too.
    """
    require(isinstance(formula, str | int | float), key, f"must be a formula, not {quote(formula)}.")
    return ParsedBound.of(str(formula), Symbols.of(ladder_or_axes or [Axis()]), params or {}, key, over).claim()
