"""What a model tells theorems about its dependence and its moments."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from simstudy.processes.base import Process

Symbols = dict[str, float | None]  # None is unknown, and true is 1

# A theorem may use these with any curve model. Those that a model does not declare are unknown or false.
QUANTITIES = ("v", "u", "q", "q_F", "q_FG", "moments", "strong", "linear", "ar1", "independent", "positive_density")
KINDS = ("fixed_design", "density", "regression", "volatility", "panel", "autoregression")


class AtLeast(float):
    """A quantity of which only a lower bound is known."""


def declared(process: "Process", **names: str) -> Symbols:
    """A process's facts under the names that theorems use: `v="mixing_size"` gives {"v": ...}."""
    facts = process.facts
    symbols: Symbols = {}
    for name, field in names.items():
        value = getattr(facts, field)
        if value is not None and field in facts.at_least:
            value = AtLeast(value)
        symbols[name] = value
    return symbols


def smallest(*values: float | None) -> float | None:
    """The least of several quantities, which is unknown if any is."""
    known = [value for value in values if value is not None]
    return min(known) if len(known) == len(values) else None


def moment_index(moments: float | None) -> float | None:
    """Johannes and Subba Rao's q = 1 - 2/p, for responses with p moments."""
    if moments is None:
        return None
    return max(1 - 2 / moments, 0)
