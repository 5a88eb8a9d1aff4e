"""Orders of magnitude as a size grows, and the order of a formula. The arithmetic is exact."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import total_ordering
from typing import Any

import numpy as np

from simstudy.errors import ParameterError, quote
from simstudy.formula.tree import Exact, Node, constant, number, parse, refuse_bare_fractions, write_number

LARGEST_POWER = 10**6


class NoOrder(ArithmeticError):
    """A formula has no order that can be worked out. The message completes "..., as"."""


def write_power(base: str, power: Exact) -> str:
    """A power as text, such as n, n^-1, n^(2/5) or n^0.3183."""
    denominator = Fraction(power).denominator
    if power == 1:
        return base
    if denominator == 1:
        return f"{base}^{power}"
    if denominator < 1000:
        return f"{base}^({power})"
    return f"{base}^{float(power):.4g}"


@total_ordering
@dataclass(frozen=True)
class Order:
    """n^power (log n)^log (log log n)^loglog exp(rate n^stretch), as the size n grows.

    The greater of two orders is the one that is larger in the end. Without an exponential factor, `rate` and
    `stretch` are both 0.
    """

    power: Fraction = Fraction(0)
    log: Fraction = Fraction(0)
    loglog: Fraction = Fraction(0)
    rate: Fraction = Fraction(0)
    stretch: Fraction = Fraction(0)

    @property
    def exponent(self) -> float:
        """The a of n^-a."""
        return float(-self.power)

    @property
    def vanishes(self) -> bool:
        """Whether it tends to 0."""
        return self < CONSTANT

    def logs(self, n: Any) -> Any:
        """The logarithm, at the sizes `n`, of every factor but the power."""
        n = np.asarray(n, float)
        total = np.zeros(n.shape)
        if self.log:
            total += float(self.log) * np.log(np.log(n))
        if self.loglog:
            total += float(self.loglog) * np.log(np.log(np.log(n)))
        if self.rate:
            total += float(self.rate) * n ** float(self.stretch)
        return total

    def at(self, n: Any) -> Any:
        """The order's value at the sizes `n`."""
        return np.asarray(n, float) ** float(self.power) * np.exp(self.logs(n))

    def defined_at(self, n: Any) -> Any:
        """Whether its log factors are positive at the sizes `n`."""
        if self.loglog:
            return n > math.e
        if self.log:
            return n > 1
        return n > 0

    def written(self, name: str = "n", falls: bool = False) -> str:
        """The order as a formula in the index `name`. If that `falls` to 0, the size is its reciprocal."""
        size = f"1/{name}" if falls else name
        sign = -1 if falls else 1
        powers = {name: sign * self.power, f"log({size})": self.log, f"log(log({size}))": self.loglog}
        factors = [write_power(base, power) for base, power in powers.items() if power]
        if self.rate:
            rate = min(write_number(self.rate), f"{float(self.rate):.6g}", key=len)
            factors.append(f"exp({rate} * {write_power(name, sign * self.stretch)})")
        return " * ".join(factors) or "1"

    def __str__(self) -> str:
        return self.written()

    def _rank(self) -> tuple[Fraction, ...]:
        signed_stretch = self.stretch if self.rate > 0 else -self.stretch
        return signed_stretch, self.rate, self.power, self.log, self.loglog

    def __lt__(self, other: "Order") -> bool:
        return self._rank() < other._rank()

    def __mul__(self, other: "Order") -> "Order":
        if other is CONSTANT:
            return self
        if self is CONSTANT:
            return other
        if self.rate and other.rate and self.stretch != other.stretch:
            raise NoOrder("it multiplies exponentials of different powers")
        product = Order(self.power + other.power, self.log + other.log, self.loglog + other.loglog)
        if rate := self.rate + other.rate:
            return replace(product, rate=rate, stretch=max(self.stretch, other.stretch))
        return product

    def __truediv__(self, other: "Order") -> "Order":
        return self * other**-1

    def __pow__(self, power: Exact | int) -> "Order":
        if not power or self == CONSTANT:
            return CONSTANT
        times = Fraction(power)
        return Order(self.power * times, self.log * times, self.loglog * times, self.rate * times, self.stretch)


CONSTANT = Order()
SIZE = Order(power=Fraction(1))
_LOG = Order(log=Fraction(1))
_LOGLOG = Order(loglog=Fraction(1))


def _largest(*orders: Order | None) -> Order | None:
    return max((order for order in orders if order is not None), default=None)


def _apply(op: str, *values: Exact) -> Fraction:
    """An operation on coefficients, whose result must be finite."""
    try:
        return Fraction(constant(Node(op, tuple(map(number, values))), {}, op))
    except (ParameterError, OverflowError):
        raise NoOrder("a part of it is undefined or too large") from None


@dataclass(frozen=True)
class Leading:
    """The leading term of a quantity: it is coefficient * order + O(remainder).

    An order alone would not do, since exp(-n) and exp(-2n) differ, and n - 21 must be known to be positive.
    The `remainder` is None where the leading term is all there is.
    """

    coefficient: Fraction
    order: Order = CONSTANT
    remainder: Order | None = None

    @classmethod
    def roughly(cls, order: Order) -> "Leading":
        """A quantity of which only the order is known. The coefficient stands for any above 1."""
        return cls(Fraction(2), order, remainder=order)

    def __neg__(self) -> "Leading":
        return replace(self, coefficient=-self.coefficient)

    def __add__(self, other: "Leading") -> "Leading":
        small, large = sorted((self, other), key=lambda each: (each.coefficient != 0, each.order))
        if not small.coefficient:
            return large
        if small.order < large.order:
            return replace(large, remainder=_largest(large.remainder, small.order))

        total = self.coefficient + other.coefficient
        remainder = _largest(self.remainder, other.remainder)
        unsure = remainder == self.order and self.coefficient * other.coefficient < 0
        if unsure or (total == 0 and remainder is not None):
            raise NoOrder("its leading terms may cancel")
        return Leading(total, self.order, remainder)

    def __mul__(self, other: "Leading") -> "Leading":
        pairs = ((self.remainder, other.order), (other.remainder, self.order))
        remainder = _largest(*(own * order for own, order in pairs if own is not None))
        return Leading(self.coefficient * other.coefficient, self.order * other.order, remainder)

    def __pow__(self, power: Exact | int) -> "Leading":
        if not -LARGEST_POWER <= power <= LARGEST_POWER:
            raise NoOrder("a power in it is infinite or absurdly large")
        raised = Leading(_apply("^", self.coefficient, power), self.order**power)
        if self.remainder is None:
            return raised
        return replace(raised, remainder=raised.order * self.remainder / self.order)

    def log(self) -> "Leading":
        """log(c n^a (log n)^b exp(r n^s)) = r n^s + a log n + b log log n + log c."""
        order = self.order
        if order.loglog and not (order.rate or order.power or order.log):
            raise NoOrder("it nests more than two logs")
        total = Leading(order.rate, SIZE**order.stretch) + Leading(order.power, _LOG) + Leading(order.log, _LOGLOG)
        total += Leading(_apply("log", self.coefficient))
        if order.loglog:
            return replace(total, remainder=_largest(total.remainder, _LOGLOG))
        if self.remainder is None:
            return total
        if not total.coefficient:
            raise NoOrder("it takes the log of a quantity that tends to 1")
        return replace(total, remainder=_largest(total.remainder, self.remainder / order))

    def exp(self) -> "Leading":
        """The inverse of `log`. It needs the exponent to within a constant."""
        if self.order < CONSTANT or not self.coefficient:
            return Leading(Fraction(1), remainder=self.order)
        if self.order == CONSTANT:
            return Leading(_apply("exp", self.coefficient), remainder=self.remainder)
        if self.remainder is not None and self.remainder > CONSTANT:
            raise NoOrder("an exponent in it is not one power of the index")

        if self.order == _LOG:
            order = Order(power=self.coefficient)
        elif self.order == _LOGLOG:
            order = Order(log=self.coefficient)
        elif self.order == SIZE**self.order.power:
            order = Order(rate=self.coefficient, stretch=self.order.power)
        else:
            raise NoOrder("an exponent in it is not one power of the index")
        if self.remainder is None:
            return Leading(Fraction(1), order)
        return Leading.roughly(order)

    def rounded(self) -> "Leading":
        """The leading term after `floor` or `ceil`, which move a quantity by less than 1."""
        if self.order <= CONSTANT:
            raise NoOrder("it rounds a quantity that does not grow")
        return replace(self, remainder=_largest(self.remainder, CONSTANT))

    def _rank(self) -> tuple[int, Order, Fraction]:
        sign = (self.coefficient > 0) - (self.coefficient < 0)
        return sign, self.order**sign, self.coefficient

    def __lt__(self, other: "Leading") -> bool:
        return self._rank() < other._rank()

    def positive_order(self) -> Order:
        """The order of a quantity that must be positive in the end."""
        if self.coefficient <= 0:
            raise NoOrder("it is not positive in the limit")
        if any(abs(power) > LARGEST_POWER for power in self.order._rank() if power):
            raise NoOrder("a power in it is infinite or absurdly large")
        return self.order


Growth = Mapping[str, Leading]  # how each variable moves with the size


def leading(node: Node, growth: Growth) -> Leading:
    """The leading term of a formula, from those of its variables. Raises `NoOrder` if there is none."""
    if node.op == "name":
        return growth[node.value]
    if node.op == "number":
        return Leading(_apply("+", node.value, 0))

    operands = [leading(arg, growth) for arg in node.args]
    if all(each.order == CONSTANT and each.remainder is None for each in operands):
        return Leading(_apply(node.op, *(each.coefficient for each in operands)))

    first = operands[0]
    last = operands[-1]
    match node.op:
        case "+":
            return first + last
        case "-":
            return first + -last
        case "neg":
            return -first
        case "*":
            return first * last
        case "/":
            return first * last**-1
        case "sqrt":
            return first ** Fraction(1, 2)
        case "^" if last.order == CONSTANT and last.remainder is None:
            return first**last.coefficient
        case "^":
            return (last * first.log()).exp()
        case "log":
            return first.log()
        case "exp":
            return first.exp()
        case "abs":
            return replace(first, coefficient=abs(first.coefficient))
        case "floor" | "ceil":
            return first.rounded()
        case "min":
            return min(operands)
        case "max":
            return max(operands)
    raise NoOrder(f"it takes {node.op} of an index")


def order_in_n(text: object, key: str, individuals: Order | None = None) -> Order:
    """The order of a formula in n (or T) alone, or also in N if the order of those `individuals` is given."""
    refuse_bare_fractions(text, key)
    growth = dict.fromkeys(("n", "T"), Leading(Fraction(1), SIZE))
    if individuals is not None:
        growth["N"] = Leading.roughly(individuals)
    try:
        return leading(parse(text, key, growth), growth).positive_order()
    except NoOrder as cause:
        raise ParameterError(key, f"cannot be {quote(text)}: it has no order in n, as {cause}.") from None
