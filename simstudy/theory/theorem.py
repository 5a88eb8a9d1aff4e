"""A theorem is a bound written as a formula, with its assumptions. Ours and users' are treated alike."""

import keyword
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from numbers import Real
from typing import Any

from simstudy.errors import InputError, require, require_option
from simstudy.formula.order import Order
from simstudy.formula.tree import Exact, Node, constant, exact, names_in, parse
from simstudy.ladder import Axis, Ladder
from simstudy.theory.claim import MET, NOT_MET, STATED, UNKNOWN, Claim, Over, short_name
from simstudy.theory.reading import ParsedBound
from simstudy.theory.symbols import BANDWIDTHS, INDIVIDUALS, LENGTHS, Symbols

MODES = ("in mean", "in probability", "almost surely")
_NEVER = "0"
_VARYING = (*LENGTHS, *BANDWIDTHS, INDIVIDUALS)


@dataclass(frozen=True)
class Known:
    """The quantities that a study supplies to a theorem.

    Attributes:
        values: Each quantity by its name in formulas. None is unknown.
        at_least: The names whose values are only lower bounds.
    """

    values: Mapping[str, Any] = field(default_factory=dict)
    at_least: Collection[str] = ()

    def check(self, condition: str, key: str) -> str:
        """Whether a `condition` is "met", "not met" or "unknown". One clause that fails settles it."""
        tree = parse(condition, key, self.values, condition=True)
        clauses = tree.args if tree.op == "and" else [tree]
        states = {self._state(clause, key) for clause in clauses}
        return next(state for state in (NOT_MET, UNKNOWN, MET) if state in states)

    def _state(self, clause: Node, key: str) -> str:
        names = clause.names()
        if any(self.values[name] is None for name in names):
            return UNKNOWN
        if constant(clause, self.numbers(), key):
            return MET
        if names.intersection(self.at_least):
            return UNKNOWN
        return NOT_MET

    def numbers(self) -> dict[str, Exact]:
        """The values that are known, as exact numbers."""
        return {name: exact(value) for name, value in self.values.items() if value is not None}

    def adding(self, values: Mapping[str, Any]) -> "Known":
        """Add further `values`, which outrank the present ones."""
        return Known({**self.values, **values}, [name for name in self.at_least if name not in values])


@dataclass(frozen=True, kw_only=True)
class Theorem:
    """A bound on the error, with the assumptions under which it is claimed.

    Attributes:
        bound: A formula in the indices, the bandwidth h (or b), `params` and the quantities that the study supplies.
        title: Its name in reports.
        params: Numbers, or formulas in other quantities. They outrank the study's values.
        assumptions: Each assumption as a sentence, with the condition that checks it.
        power: 1 if it bounds the error, and 2 if its square. None if it bounds the loss as given.
        mode: "in mean", "in probability" or "almost surely".
        when: The condition on a study under which it is taken from a list of candidates. Such a theorem is written
            for no one ladder, so of the indices it sees only n, T and N.
    """

    bound: str
    title: str = STATED
    params: dict[str, Any] = field(default_factory=dict)
    assumptions: dict[str, str] = field(default_factory=dict)
    power: float | None = None
    mode: str = "in mean"
    when: str = _NEVER

    def __post_init__(self) -> None:
        require_option("mode", self.mode, MODES)
        require(self.power in (None, 1, 2), "power", "must be 1, 2 or null.")
        for name in self.params:
            usable = str(name).isidentifier() and not keyword.iskeyword(name)
            require(usable and name not in _VARYING, f"params.{name}", "is not a free name: choose another.")

    def suits(self, known: Known) -> bool:
        """Whether `when` holds of a study, and the study determines every parameter of the bound."""
        if known.check(self.when, "theory.when") != MET:
            return False
        return not self._undetermined(self._with_params(known), _VARYING, "theory.bound")

    def apply(
        self,
        known: Known,
        bandwidth: Order | str | None = None,
        individuals: Order | None = None,
        loss_power: int | None = None,
        key: str = "theory.bound",
        ladder: Ladder | Sequence[Axis] | None = None,
        part: str | None = None,
        over: Over | None = None,
    ) -> Claim:
        """What the theorem claims of one study.

        Args:
            known: The quantities that the study supplies.
            bandwidth: Its order in the sample's length, or a formula in the indices. None stands for the best one.
            individuals: The order of a panel's N in its length. With None, the bound may use N only if it is an index.
            loss_power: 1 if the loss is an error, and 2 if it is a squared error.
            key: The setting that errors name.
            ladder: The study's indices; n by default. With a `Ladder`, the bound is checked at each of its points.
            part: "bias" or "stochastic", if the loss is only that part of the error.
            over: The values of each parameter that varies. The bound may name these, unless the theorem has a `when`.
        """
        is_stated = self.when == _NEVER
        over = over if over and is_stated else {}
        varying = [short_name(name) for name in over]
        symbols = Symbols.of(ladder or [Axis()]).of_a_sample(individuals, others=is_stated)
        for name in self.params:
            require(name not in symbols.letters, f"theory.params.{name}", "is an index, so it cannot be a parameter.")
            require(name not in varying, f"theory.params.{name}", "varies in `over`, so it cannot be given one value.")

        known = self._with_params(known)
        if missing := self._undetermined(known, [*symbols.letters, *varying], key):
            name = missing[0]
            raise InputError(f"{key} needs {name}, which this study does not determine. Set theory.params.{name}.")

        power = Fraction(1)
        if self.power and loss_power:
            power = Fraction(loss_power, int(self.power))
        claim = ParsedBound.of(str(self.bound), symbols, known.numbers(), key, over).claim(bandwidth, power, part)

        known = known.adding({"phi": claim.bandwidth_exponent})
        states = {text: known.check(str(test), "theory.assumptions") for text, test in self.assumptions.items()}
        return replace(claim, theorem=self.title, mode=self.mode, assumptions=states)

    def _with_params(self, known: Known) -> Known:
        """The known quantities and `params`: numbers, then formulas in turn. One in an unknown quantity is unknown."""
        formulas = {name: value for name, value in self.params.items() if isinstance(value, str)}
        for name, value in self.params.items():
            if name not in formulas:
                usable = isinstance(value, Real) and not math.isnan(value)
                require(usable, f"theory.params.{name}", "must be a number or a formula.")
                known = known.adding({name: value})

        for name, formula in formulas.items():
            key = f"theory.params.{name}"
            tree = parse(formula, key, known.values)
            value = None
            if tree.names() <= known.numbers().keys():
                value = constant(tree, known.numbers(), key)
            known = known.adding({name: value})
        return known

    def _undetermined(self, known: Known, letters: Collection[str], key: str) -> list[str]:
        """The quantities in the bound that the study has a name for, but no value."""
        unknown = {name for name, value in known.values.items() if value is None}
        return sorted(unknown.intersection(names_in(self.bound, key)).difference(letters))
