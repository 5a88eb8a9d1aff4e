"""Finding the points at which a formula is not smooth."""

import math
from dataclasses import dataclass, field

import numpy as np

from simstudy.formula.calculus import ZERO, differentiate, evaluate
from simstudy.formula.tree import Node

# Whether a nonlinear expression keeps its sign is checked at this many points, no further than this from 0.
_PROBES = 4097
_REACH = 50


@dataclass
class Kinks:
    """A search of [low, high] for the roots at which |u|^s, u^s or sign(u) is not smooth.

    Attributes:
        found: Each root so far, with the Hölder smoothness there.
    """

    low: float
    high: float
    found: dict[float, float] = field(default_factory=dict)

    def search(self, node: Node, power: float = 1.0) -> bool:
        """Note the kinks of `node` raised to `power`. Returns False if there may be some that it cannot place."""
        if not node.names():
            return True

        match node:
            case Node("sqrt", (base,)):
                return self._power(base, 0.5, power)
            case Node("^", (base, exponent)) if not exponent.names():
                return self._power(base, float(evaluate(exponent, {})), power)
            case Node("abs", (inner,)) if power % 2 == 0:
                return self.search(inner)
            case Node("abs", (inner,)):
                return self._root(inner, power)
            case Node("sign", (inner,)):
                return self._root(inner, 0.0)
            case Node("min" | "max", (_, _) as pair) if ZERO in pair:  # as in max(x, 0)^3
                return self._root(Node("-", pair), power)
            case Node("min" | "max", (_, _) as pair):
                return self._root(Node("-", pair), 1.0)
            case Node("min" | "max" | "floor" | "ceil"):
                return False
        return all(map(self.search, node.args))

    def _power(self, base: Node, exponent: float, outer: float) -> bool:
        if exponent % 1 == 0 or base.op in ("abs", "max"):
            return self.search(base, outer * exponent)
        return self._root(base, outer * exponent)

    def _root(self, inner: Node, smoothness: float) -> bool:
        """Note the root of `inner` if it is linear. Otherwise it must keep its sign."""
        slope = differentiate(inner)
        if len(inner.names()) > 1 or slope.names() or slope == ZERO:
            return self._keeps_sign(inner) and self.search(inner)

        at_zero = dict.fromkeys(inner.names(), 0.0)
        root = float(-evaluate(Node("/", (inner, slope)), at_zero))
        if self.low <= root <= self.high:
            self.found[root] = min(smoothness, self.found.get(root, math.inf))
        return True

    def _keeps_sign(self, inner: Node) -> bool:
        x = np.linspace(max(self.low, -_REACH), min(self.high, _REACH), _PROBES)
        values = evaluate(inner, dict.fromkeys(inner.names(), x))
        return bool(np.all(values > 0) or np.all(values < 0))
