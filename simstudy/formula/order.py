"""Exact algebra on orders of magnitude: a bound's exponent, its dominant term and its best bandwidth."""

import itertools
import math
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from simstudy import limits
from simstudy.errors import ParameterError, quote, require
from simstudy.formula.tree import Exact, Node, constant, parse

VARIABLES = {"n": "n", "T": "n", "h": "h", "b": "h", "N": "N"}


def _show(powers: Iterable[tuple[str, Exact]]) -> str:
    def one(name: str, power: Exact) -> str:
        if power.is_integer() if isinstance(power, float) else power.denominator == 1:
            return name if power == 1 else f"{name}^{power}"
        return f"{name}^({power})" if Fraction(power).denominator < 1000 else f"{name}^{float(power):.4g}"

    return " * ".join(one(name, power) for name, power in powers if power) or "1"


class Order(NamedTuple):
    """n^power (log n)^log (log log n)^loglog. Orders compare as tuples do."""

    power: Exact = Fraction(0)
    log: Exact = Fraction(0)
    loglog: Exact = Fraction(0)

    @property
    def exponent(self) -> float:
        return float(-self.power)

    def logs(self, n: Any) -> Any:
        """The logarithm of the log factors at n."""
        nested, total = np.log(np.asarray(n, float)), np.zeros(np.shape(n))
        for depth, power in enumerate(self[1:], start=1):
            if any(self[depth:]):
                nested = np.log(nested)
                total += float(power) * nested
        return total

    def require_defined(self, n: float, key: str) -> None:
        smallest = 3 if self.loglog else 2 if self.log else 1
        require(n >= smallest, key, f"must be at least {smallest}, where the rate's log factor is defined.")

    def at(self, n: Any) -> Any:
        return np.asarray(n, float) ** float(self.power) * np.exp(self.logs(n))

    def stored(self) -> list[str]:
        return [str(power) for power in self]

    @classmethod
    def restored(cls, powers: list[str]) -> "Order":
        return cls(*map(Fraction, powers))

    def __str__(self) -> str:
        return _show(zip(("n", "log(n)", "log(log(n))"), self))


CONSTANT = Order()


class Term(NamedTuple):
    """A product of powers of n, log n, log log n, h and N."""

    n: Exact = Fraction(0)
    log: Exact = Fraction(0)
    loglog: Exact = Fraction(0)
    h: Exact = Fraction(0)
    N: Exact = Fraction(0)

    def order(self, bandwidth: Order, individuals: Order) -> Order:
        return Order(*(own + self.h * h + self.N * count for own, h, count in zip(self, bandwidth, individuals)))

    @property
    def is_bias(self) -> bool:
        """A bias term is a power of the bandwidth alone."""
        return self.h > 0 and self.n == self.N == 0

    def __str__(self) -> str:
        return _show(zip(("n", "log(n)", "log(log(n))", "h", "N"), self))


Sums = list[list[Term]]  # the smallest of several sums of terms


class Bound:
    """A sum of power terms, or the minimum of several, up to constants."""

    def __init__(self, sums: Sums) -> None:
        self.sums = sums
        self.terms = list(dict.fromkeys(itertools.chain(*sums)))

    @classmethod
    def read(
        cls, text: object, key: str, values: Mapping[str, Exact] | None = None, power: Exact = Fraction(1)
    ) -> "Bound":
        """Read a formula in n (or T), h (or b), N and the named `values`, and raise it to `power`."""
        tree = parse(text, key, [*VARIABLES, *(values or {})])
        sums = _Expansion(text, key, values or {}).expand(Node("^", (tree, Node("number", value=power))))
        # An infinite size turns its term into h^inf or n^-inf, which is 0.
        sums = [[term for term in terms if term.h != math.inf and term.n != -math.inf] for terms in sums]
        finite = all(terms and all(-1e6 < each < 1e6 for term in terms for each in term) for terms in sums)
        require(finite, key, f"cannot be {quote(text)}: it is 0, or a power in it is infinite or absurdly large.")
        return cls(sums)

    def order(self, bandwidth: Order = CONSTANT, individuals: Order = CONSTANT) -> Order:
        return self._ranked(bandwidth, individuals)[0]

    def _ranked(self, bandwidth: Order, individuals: Order) -> list[Order]:
        return min(sorted((term.order(bandwidth, individuals) for term in terms), reverse=True) for terms in self.sums)

    def dominant(self, bandwidth: Order, individuals: Order = CONSTANT) -> list[Term]:
        order = self.order(bandwidth, individuals)
        return [term for term in self.terms if term.order(bandwidth, individuals) == order]

    def part(self, bias: bool) -> "Bound | None":
        """The bias terms, or all the others."""
        sums = [[term for term in terms if term.is_bias == bias] for terms in self.sums]
        return Bound(sums) if all(sums) else None

    def best_bandwidth(self, individuals: Order = CONSTANT) -> Order | None:
        """The order of h that minimises the bound: it balances a term that grows with h against one that falls.

        Where a term free of h dominates, the bandwidth that minimises the other terms is chosen.
        """
        candidates = []
        for rising, falling in itertools.product(self.terms, repeat=2):
            if rising.h > 0 > falling.h:
                gaps = zip(falling.order(CONSTANT, individuals), rising.order(CONSTANT, individuals))
                candidates.append(Order(*((a - b) / (rising.h - falling.h) for a, b in gaps)))
        return min(candidates, key=lambda order: self._ranked(order, individuals), default=None)

    def enough_individuals(self) -> tuple[Exact, Order] | None:
        """The smallest kappa past which N = n^kappa no longer improves the best rate, and that rate."""
        pooled = [term for term in self.terms if term.N < 0]
        rest = Bound([[term for term in self.terms if not term.N]])
        if not pooled or len(self.sums) > 1 or (bandwidth := rest.best_bandwidth()) is None:
            return None
        limit = rest.order(bandwidth)
        kappa = max((term.order(bandwidth, CONSTANT).power - limit.power) / -term.N for term in pooled)
        return max(kappa, Fraction(0)), limit

    def __str__(self) -> str:
        sums = [" + ".join(map(str, terms)) for terms in self.sums]
        return sums[0] if len(sums) == 1 else f"min({', '.join(sums)})"


def order_in_n(text: object, key: str, individuals: Order | None = None) -> Order:
    """The order of a formula in n alone, or also in N if the order of that is given."""
    bound = Bound.read(text, key)
    free = not any(term.h or (term.N and individuals is None) for term in bound.terms)
    require(free, key, f"cannot be {quote(text)}: it must be a formula in n.")
    return bound.order(CONSTANT, individuals or CONSTANT)


class _Expansion:
    """Multiplies a formula out, using (A + B)^p ~ A^p + B^p for p > 0 and max(A, B) ~ A + B."""

    def __init__(self, text: object, key: str, values: Mapping[str, Exact]) -> None:
        self.text, self.key, self.values = text, key, values

    def refuse(self, because: str) -> ParameterError:
        return ParameterError(self.key, f"cannot be {quote(self.text)}: it is not a sum of power terms, as {because}.")

    def fixed(self, node: Node) -> Exact | None:
        return None if node.names() & VARIABLES.keys() else constant(node, self.values, self.key)

    def expand(self, node: Node) -> Sums:
        sums = [list(dict.fromkeys(terms)) for terms in self._expand(node)]
        require(sum(map(len, sums)) <= limits.BOUND_TERMS, self.key, f"has more than {limits.BOUND_TERMS} terms.")
        return sums

    def _expand(self, node: Node) -> Sums:
        if (value := self.fixed(node)) is not None:
            if not 0 <= value < math.inf:
                raise self.refuse("a term is negative or infinite")
            return [[Term()] if value else []]
        if node.op == "name":
            return [[Term(**{VARIABLES[node.value]: Fraction(1)})]]
        first, *rest = node.args
        if node.op in ("+", "max", "min"):
            left = self.expand(first)
            right = self.expand(rest[0] if len(rest) == 1 else Node(node.op, tuple(rest)))
            return left + right if node.op == "min" else [a + b for a in left for b in right]
        if node.op in ("*", "/"):
            left = self.expand(first)
            right = self.expand(rest[0]) if node.op == "*" else self._raise(rest[0], Fraction(-1))
            return [[Term(*map(sum, zip(s, t))) for s in a for t in b] for a in left for b in right]
        if node.op in ("^", "sqrt"):
            if (power := self.fixed(rest[0]) if rest else Fraction(1, 2)) is None:
                raise self.refuse("an exponent depends on n, h or N")
            return self._raise(first, power)
        if node.op == "log":
            return [[self._log(self._single(first))]]
        raise self.refuse("it subtracts" if node.op in ("-", "neg") else f"it takes {node.op} of n, h or N")

    def _raise(self, base: Node, power: Exact) -> Sums:
        sums = self.expand(base) if power > 0 else [[self._single(base)]]
        return [[Term(*(own and own * power for own in term)) for term in terms] for terms in sums]

    def _single(self, node: Node) -> Term:
        sums = self.expand(node)
        terms = list(itertools.chain(*sums))
        if not all(sums) or len({(term.h, term.N) for term in terms}) > 1:
            raise self.refuse("it divides by 0, or divides by or takes the log of a sum in h or N")
        return min(map(max, sums))

    def _log(self, term: Term) -> Term:
        """h falls, and N grows, as a power of n, so their logs count as log n."""
        growth = [power for power in (term.n, -term.h, term.N) if power]
        if growth and (term.n > 0 or min(growth) > 0):
            return Term(log=Fraction(1))
        if not growth and term.log > 0:
            return Term(loglog=Fraction(1))
        raise self.refuse("a log must be that of a growing power, as in log(n), log(1/h) or log(log(n))")
