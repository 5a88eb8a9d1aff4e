"""A theorem is a bound written as a formula, with its assumptions. Ours and users' are treated alike."""

import keyword
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from simstudy.errors import InputError, require, require_option
from simstudy.formula.order import CONSTANT, VARIABLES, Bound, Order
from simstudy.formula.tree import Exact, constant, exact, parse

MET, NOT_MET, UNKNOWN = "met", "not met", "unknown"


@dataclass(frozen=True)
class Known:
    """The quantities that a study supplies to a theorem. None is unknown."""

    values: Mapping[str, Any] = field(default_factory=dict)
    at_least: Collection[str] = ()  # names whose values are only lower bounds

    def check(self, condition: str, key: str) -> str:
        tree = parse(condition, key, self.values, condition=True)
        verdicts = []
        for clause in tree.args if tree.op == "and" else [tree]:
            names = clause.names()
            if any(self.values[name] is None for name in names):
                verdicts.append(UNKNOWN)
            elif constant(clause, self.numbers(), key):
                verdicts.append(MET)
            else:
                verdicts.append(UNKNOWN if names & set(self.at_least) else NOT_MET)
        return next(verdict for verdict in (NOT_MET, UNKNOWN, MET) if verdict in verdicts)

    def numbers(self) -> dict[str, Exact]:
        return {name: exact(value) for name, value in self.values.items() if value is not None}

    def adding(self, values: Mapping[str, Any]) -> "Known":
        return Known({**self.values, **values}, [name for name in self.at_least if name not in values])


@dataclass(frozen=True)
class Claim:
    """A theorem applied to one study."""

    title: str
    formula: str
    mode: str
    bound: Bound
    bandwidth: Order | None  # the order at which the bound is evaluated
    individuals: Order
    parameters: dict[str, Exact]
    assumptions: dict[str, str]
    part: str | None = None  # if the loss is only the bias or only the stochastic part

    def _terms(self, part: str | None) -> Bound:
        """The bound's own terms for one part of the error, or else all of it."""
        return (self.bound.part(bias=part == "bias") if part and self.bandwidth else None) or self.bound

    def term(self, part: str | None) -> Order:
        return self._terms(part).order(self.bandwidth or CONSTANT, self.individuals)

    @property
    def order(self) -> Order:
        return self.term(self.part)

    def describe(self) -> dict[str, Any]:
        order, bandwidth, best = self.order, self.bandwidth, self.bound.best_bandwidth(self.individuals)
        best_order = best and self.bound.order(best, self.individuals)
        enough = self.bound.enough_individuals()
        return {
            "theorem": self.title,
            "formula": self.formula,
            "mode": self.mode,
            "parameters": {name: str(value) for name, value in self.parameters.items()},
            "bound": str(self._terms(self.part)),
            "rate": str(order),
            "theory_exponent": order.exponent,
            "exact_exponent": str(-order.power),
            "log_power": float(order.log),
            "dominant": [
                str(term) for term in self._terms(self.part).dominant(bandwidth or CONSTANT, self.individuals)
            ],
            "bandwidth": bandwidth and str(bandwidth),
            "bandwidth_exponent": bandwidth and bandwidth.exponent,
            "best_bandwidth": best and str(best),
            "best_bandwidth_exponent": best and best.exponent,
            "best_rate": best_order and str(best_order),
            "best_exponent": best_order and best_order.exponent,
            "smallest_kappa": enough and str(enough[0]),
            "exponent_at_smallest_kappa": enough and str(-enough[1].power),
            "assumptions": self.assumptions,
        }


@dataclass(frozen=True, kw_only=True)
class Theorem:
    bound: str
    title: str = "The stated bound"
    params: dict[str, Any] = field(default_factory=dict)  # numbers or formulas; they outrank the study's values
    assumptions: dict[str, str] = field(default_factory=dict)  # a sentence, and the condition that checks it
    power: float | None = None  # 1 if it bounds the error and 2 its square; None if it bounds the loss as given
    mode: str = "in mean"
    when: str = "0"  # the studies for which `theory=auto` takes it

    def __post_init__(self) -> None:
        require_option("mode", self.mode, ["in mean", "in probability", "almost surely"])
        require(self.power in (None, 1, 2), "power", "must be 1, 2 or null.")
        for name in self.params:
            free = str(name).isidentifier() and name not in VARIABLES and not keyword.iskeyword(name)
            require(free, f"params.{name}", "is not a free name: choose another.")

    def _with_params(self, known: Known) -> Known:
        known = known.adding({name: value for name, value in self.params.items() if not isinstance(value, str)})
        for name, value in self.params.items():
            key = f"theory.params.{name}"
            if isinstance(value, str):
                tree, numbers = parse(value, key, known.values), known.numbers()
                known = known.adding({name: constant(tree, numbers, key) if tree.names() <= numbers.keys() else None})
            else:
                require(isinstance(value, int | float) and not math.isnan(value), key, "must be a number or a formula.")
        return known

    def _needs(self, known: Known, key: str = "theory.bound") -> list[str]:
        return sorted(parse(self.bound, key, [*VARIABLES, *known.values]).names() - VARIABLES.keys())

    def suits(self, known: Known) -> bool:
        if known.check(self.when, "theory.when") != MET:
            return False
        known = self._with_params(known)
        return all(known.values[name] is not None for name in self._needs(known))

    def apply(
        self,
        known: Known,
        bandwidth: Order | None,
        individuals: Order = CONSTANT,
        loss_power: int | None = None,
        key: str = "theory.bound",
    ) -> Claim:
        """The claim at a bandwidth of the given order; None stands for the best one."""
        known = self._with_params(known)
        needed, numbers = self._needs(known, key), known.numbers()
        if missing := [name for name in needed if name not in numbers]:
            raise InputError(
                f"{key} needs {missing[0]}, which this study does not determine. Set theory.params.{missing[0]}."
            )
        power = Fraction(loss_power, int(self.power)) if self.power and loss_power else Fraction(1)
        bound = Bound.read(self.bound, key, numbers, power)
        if bandwidth is None and any(term.h for term in bound.terms):
            bandwidth = bound.best_bandwidth(individuals)
            require(
                bandwidth,
                key,
                "has no best bandwidth, as no term that grows with h opposes one that falls. State the bandwidth.",
            )
        known = known.adding({"phi": bandwidth and -bandwidth.power})
        checks = {
            text: known.check(str(condition), "theory.assumptions") for text, condition in self.assumptions.items()
        }
        parameters = {name: numbers[name] for name in needed}
        return Claim(self.title, self.bound, self.mode, bound, bandwidth, individuals, parameters, checks)
