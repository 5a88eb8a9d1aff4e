"""Bounds as sums of terms: their order, their dominant terms and their best bandwidth."""

import itertools
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce

from simstudy import limits
from simstudy.formula.order import CONSTANT, LARGEST_POWER, Growth, Leading, NoOrder, Order, leading, write_power
from simstudy.formula.tree import Exact, Node, constant, number, variable


@dataclass(frozen=True)
class Term:
    """A product of powers, up to a constant.

    Each factor is a symbol, or a piece that cannot be multiplied out, such as log(p/s), n - 21 or 0.9^n.
    """

    powers: tuple[tuple[Node, Exact], ...] = ()

    def power(self, name: str) -> Exact:
        """The power of one symbol."""
        return dict(self.powers).get(variable(name), Fraction(0))

    def order(self, growth: Growth) -> Order:
        product = CONSTANT
        for factor, power in self.powers:
            base = leading(factor, growth)
            if base.coefficient < 0 and power % 2 == 0:  # as in log(h)^2
                base = -base
            product *= base.positive_order() ** power
        return product

    def formula(self) -> Node:
        factors = (Node("^", (factor, number(power))) for factor, power in self.powers)
        return reduce(lambda left, right: Node("*", (left, right)), factors, number(1))

    def is_bias(self, bandwidth: str) -> bool:
        """Whether it is a positive power of the bandwidth alone, but for logs."""
        others = [factor for factor, _ in self.powers if factor != variable(bandwidth)]
        return self.power(bandwidth) > 0 and all(factor.op == "log" for factor in others)

    def __str__(self) -> str:
        return " * ".join(write_power(factor.as_base(), power) for factor, power in self.powers) or "1"


Sums = list[list[Term]]  # the smallest of several sums of terms


@dataclass(frozen=True)
class Bound:
    """A sum of terms, or the minimum of several such sums."""

    sums: Sums

    @property
    def terms(self) -> list[Term]:
        return list(dict.fromkeys(itertools.chain(*self.sums)))

    def formula(self) -> Node:
        """A formula that expands to this bound."""
        sums = [Node("max", (number(0), *(term.formula() for term in terms))) for terms in self.sums]
        return reduce(lambda left, right: Node("min", (left, right)), sums)

    def order(self, growth: Growth) -> Order:
        return self._ranked(growth)[0]

    def _ranked(self, growth: Growth) -> list[Order]:
        """The orders of the terms of the smallest sum, largest first."""
        return min(sorted((term.order(growth) for term in terms), reverse=True) for terms in self.sums)

    def dominant(self, growth: Growth) -> list[Term]:
        order = self.order(growth)
        return [term for term in self.terms if term.order(growth) == order]

    def only(self, wanted: Callable[[Term], bool]) -> "Bound":
        """The bound made of the `wanted` terms; or all of it, if a sum has none of them."""
        sums = [list(filter(wanted, terms)) for terms in self.sums]
        if all(sums):
            return Bound(sums)
        return self

    def best_bandwidth(self, name: str, growth: Growth) -> Order | None:
        """The order of the bandwidth `name` that minimises the bound, if there is one.

        It balances a term A h^a that rises with h against one, B h^-b, that falls: h = (B/A)^(1/(a + b)).
        Where a term free of h dominates, the bandwidth that minimises the other terms is chosen.
        """

        def at(bandwidth: Order) -> Growth:
            return {**growth, name: Leading.roughly(bandwidth)}

        candidates = []
        for rising, falling in itertools.product(self.terms, repeat=2):
            if rising.power(name) > 0 > falling.power(name):
                ratio = falling.order(at(CONSTANT)) / rising.order(at(CONSTANT))
                candidates.append(ratio ** (1 / (rising.power(name) - falling.power(name))))
        return min(candidates, key=lambda bandwidth: self._ranked(at(bandwidth)), default=None)

    def enough_individuals(self, bandwidth: str, growth: Growth) -> tuple[Exact, Order] | None:
        """The smallest kappa past which N = n^kappa no longer improves the best rate, and that rate."""
        pooled = [term for term in self.terms if term.power("N") < 0]
        rest = Bound([[term for term in self.terms if not term.power("N")]])
        if not pooled or len(self.sums) > 1:
            return None

        growth = {**growth, "N": Leading.roughly(CONSTANT)}
        best = rest.best_bandwidth(bandwidth, growth)
        if best is None:
            return None

        growth[bandwidth] = Leading.roughly(best)
        limit = rest.order(growth)
        needs = [(term.order(growth).power - limit.power) / -term.power("N") for term in pooled]
        return max(*needs, Fraction(0)), limit

    def __str__(self) -> str:
        sums = [" + ".join(map(str, terms)) for terms in self.sums]
        if len(sums) == 1:
            return sums[0]
        return f"min({', '.join(sums)})"


@dataclass(frozen=True)
class Expansion:
    """Multiplies a formula out, using (A + B)^p ~ A^p + B^p for p > 0, and max(A, B) ~ A + B.

    Attributes:
        symbols: The formula's variables, in the order in which a term lists them.
        falling: Those that tend to 0. The others grow.
        key: The setting that errors name.
        bandwidth: The symbol of a bandwidth, if there is one. It may only be raised to powers, or stand in a log.
        length: The symbol of the sample size that the bandwidth is a power of.
    """

    symbols: Sequence[str]
    falling: Collection[str]
    key: str
    bandwidth: str | None = None
    length: str = "n"

    def bound(self, formula: Node, power: Exact = Fraction(1)) -> Bound:
        """The `formula` raised to `power`. Raises `NoOrder` if it is not a sum of positive terms."""
        sums = self._nonzero_terms(formula, power)
        if not all(sums):
            raise NoOrder("it is 0")
        bound = Bound(sums)
        if not all(-LARGEST_POWER < power < LARGEST_POWER for term in bound.terms for _, power in term.powers):
            raise NoOrder("a power in it is infinite or absurdly large")
        return bound

    def is_zero(self, formula: Node) -> bool:
        """Whether the formula is 0 at every size, as one with a factor of 0 is."""
        return not all(self._nonzero_terms(formula, Fraction(1)))

    def _nonzero_terms(self, formula: Node, power: Exact) -> Sums:
        return [[term for term in terms if not self._vanishes(term)] for terms in self._expand(formula, power)]

    def _vanishes(self, term: Term) -> bool:
        """An infinite parameter turns its term into h^inf or n^-inf."""
        return any(self._towards_infinity(term, name) == -math.inf for name in self.symbols)

    def _towards_infinity(self, term: Term, name: str) -> Exact:
        """The term's power of the symbol, or of its reciprocal if it tends to 0."""
        if name in self.falling:
            return -term.power(name)
        return term.power(name)

    def _expand(self, node: Node, power: Exact) -> Sums:
        sums = [list(dict.fromkeys(terms)) for terms in self._raise(node, power)]
        if sum(map(len, sums)) > limits.BOUND_TERMS:
            raise NoOrder(f"it has more than {limits.BOUND_TERMS} terms")
        return sums

    def _raise(self, node: Node, power: Exact) -> Sums:
        if power == 0:
            return [[Term()]]
        if not node.names():
            return self._constant(constant(node, {}, self.key), power)

        match node:
            case Node("*", (left, right)):
                return self._multiply(self._expand(left, power), self._expand(right, power))
            case Node("/", (left, right)):
                return self._multiply(self._expand(left, power), self._expand(right, -power))
            case Node("sqrt", (base,)):
                return self._expand(base, power / 2)
            case Node("^", (base, exponent)) if not exponent.names():
                return self._expand(base, constant(exponent, {}, self.key) * power)
            case Node("+" | "max", operands) if power > 0:
                return self._add([self._expand(operand, power) for operand in operands])
            case Node("min", operands) if power < 0:
                return self._add([self._expand(operand, power) for operand in operands])
            case Node("min" | "max", operands):
                return [terms for operand in operands for terms in self._expand(operand, power)]
        return [[self._term({self._factor(node): power})]]

    def _constant(self, value: Exact, power: Exact) -> Sums:
        if value == 0 and power > 0:
            return [[]]
        if not 0 < value < math.inf:
            raise NoOrder("a term is negative or infinite")
        return [[Term()]]

    def _add(self, operands: list[Sums]) -> Sums:
        if math.prod(map(len, operands)) > limits.BOUND_TERMS:
            raise NoOrder(f"it has more than {limits.BOUND_TERMS} terms")
        return [list(itertools.chain(*choice)) for choice in itertools.product(*operands)]

    def _multiply(self, left: Sums, right: Sums) -> Sums:
        def times(first: Term, second: Term) -> Term:
            powers = dict(first.powers)
            for factor, power in second.powers:
                powers[factor] = powers.get(factor, 0) + power
            return self._term(powers)

        return [[times(a, b) for a in first for b in second] for first in left for second in right]

    def _term(self, powers: Mapping[Node, Exact]) -> Term:
        def place(factor: Node) -> tuple[int, int, str]:
            return min(map(self.symbols.index, factor.names())), len(str(factor)), str(factor)

        return Term(tuple((factor, powers[factor]) for factor in sorted(powers, key=place) if powers[factor]))

    def _factor(self, node: Node) -> Node:
        """A piece that cannot be multiplied out. The bandwidth is a power of n, so log(1/h) counts as log(n)."""
        if self.bandwidth not in node.names() or node.op == "name":
            return node
        if node.op != "log":
            raise NoOrder(f"the bandwidth {self.bandwidth} may only be raised to fixed powers, or stand in a log")

        length = variable(self.length)
        inside = Bound(self._expand(node.args[0], Fraction(1))).terms
        for term in inside:
            signs = {self._towards_infinity(term, name) > 0 for name in self.symbols if term.power(name)}
            if term.power(self.length) > 0 or signs == {True}:
                return Node("log", (length,))
        if any(dict(term.powers).get(Node("log", (length,)), 0) > 0 for term in inside):
            return Node("log", (Node("log", (length,)),))
        raise NoOrder("a log must be that of a growing power, as in log(n), log(1/h) or log(log(n))")
