"""The verdict on a grid, in words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from simstudy.arrays import Array
from simstudy.ladder import Axis, show
from simstudy.rates.curve import RESIDUALS
from simstudy.rates.grid_detail import Along
from simstudy.rates.grid_directions import Gain
from simstudy.rates.grid_verdict import FEWEST_VALUES, SHORTEST_SPAN, Decision, Finding, GridEvidence


def listed(items: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    if len(items) == 1:
        return items[0]
    return f"{', '.join(items[:-1])} and {items[-1]}"


def span(axis: Axis, values: Array) -> str:
    """Such as "N = 4 to 256", from coarse to fine."""
    ends = dict.fromkeys(sorted([values.min(), values.max()], key=axis.size))
    return f"{axis.name} = {' to '.join(map(show, ends))}"


def exponents(along: Mapping[str, Along]) -> str:
    """The measured exponents, beside the fitted bound's."""
    measured = listed([f"{each.exponent:z.3f} in {name}" for name, each in along.items()])
    text = f"the exponent is {measured}"
    if claimed := [f"{each.claimed:z.3f}" for each in along.values() if each.claimed is not None]:
        text += f", against the fitted bound's {listed(claimed)}"
    return text


@dataclass(frozen=True)
class Wording:
    """Says why a decision was taken.

    Attributes:
        evidence: What it rests on.
        axes: The indices that move apart from each other, one for each column of the surface.
        points: Each index's value at the surface's points.
    """

    evidence: GridEvidence
    axes: Sequence[Axis]
    points: Mapping[str, Array]

    def finding(self, decision: Decision) -> str:
        """Completes "The rate holds for N = ...:"."""
        if decision.finding is Finding.BOUNDED:
            return (
                "the risk stays within a constant times the bound in every direction that the grid can see, "
                f"which could hide a shortfall of {decision.resolution:.2f} in an exponent"
            )
        if decision.finding is Finding.FEW:
            return "a verdict needs more points than these"
        if decision.finding is Finding.SHORT:
            assert decision.index is not None
            return (
                f"a verdict needs {FEWEST_VALUES} values of {self.axes[decision.index].name} that span a factor of "
                f"{SHORTEST_SPAN}; add values"
            )

        gain = decision.gain
        assert gain is not None
        if decision.finding is Finding.EXCESS:
            return (
                f"{self._place(gain)}, the risk gains on the bound at least as {self._power(gain)}, "
                "whatever the constants, and a slow approach does not explain that"
            )

        moves = f"{self._place(gain)}, the ratio of the risk to {self._target(gain)} moves as {self._power(gain)}"
        if decision.finding is Finding.GAIN:
            return f"{moves}; the bound may be too fast there, or approached slowly, and a wider grid would settle it"
        remedy = "more replications or a wider grid"
        if self.evidence.surface.curve.source == RESIDUALS:
            remedy = "standard errors or a wider grid"
        return f"{moves}, which neither excludes nor establishes a shortfall; {remedy} may settle it"

    def direction(self, decision: Decision) -> dict[str, float] | None:
        """That of a violation: the speed of each index that moves."""
        if decision.finding is not Finding.EXCESS or decision.gain is None:
            return None
        return {axis.name: float(speed) for axis, speed in zip(self.axes, decision.gain.direction) if speed}

    def _leader(self, gain: Gain) -> Axis:
        return self.axes[int(gain.direction.argmax())]

    def _place(self, gain: Gain) -> str:
        """Such as "along N, where T = 8" or "along N with T ~ N^0.5"."""
        leader = self._leader(gain)
        followers = []
        confined = []
        for axis, speed in zip(self.axes, gain.direction):
            values = self.points[axis.name]
            if speed and axis != leader:
                power = speed if axis.falls == leader.falls else -speed
                followers.append(f"{axis.name} ~ {leader.name}^{power:g}".removesuffix("^1"))
            if np.ptp(values[gain.where]) < np.ptp(values):
                confined.append(span(axis, values[gain.where]))

        text = f"along {leader.name}"
        if followers:
            text += f" with {listed(followers)}"
        if confined:
            text += f", where {listed(confined)}"
        return text

    def _power(self, gain: Gain) -> str:
        leader = self._leader(gain)
        size = f"(1/{leader.name})" if leader.falls else leader.name
        low, high = gain.slope.interval
        return f"{size}^{gain.slope.value:z.2f} (95% interval {low:z.2f} to {high:z.2f})"

    def _target(self, gain: Gain) -> str:
        if gain.term:
            return f"the term {gain.term}, where that leads,"
        return "the bound"
