"""Where the worst parameters lie, in words: at a value, or closing in on one at some order in n."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from simstudy.arrays import Array
from simstudy.formula.order import Order
from simstudy.ladder import Axis, Point
from simstudy.rates.fit import HOLDS, INCONCLUSIVE, VIOLATED, Fit
from simstudy.rates.record import Record
from simstudy.rates.wording import OPENINGS

_FEWEST_SIZES = 4  # from which an order is named
_LEAST_FALL = 2.5  # the factor by which the distance from the limit must fall over those sizes
_SIGNIFICANT = 6  # standard errors of the exponent; many limits are tried, so chance must be left little room
_MOVED = 3  # standard errors
_ROUGHNESS = 0.05  # the least scatter of the log distances, as a search finds the worst value only so well
_DIGIT = 1.6  # the factor by which each further digit of the limit must lessen that scatter
_SETTLING = 0.02  # the least error of the exponent, which has not reached its limit either
_FRACTIONS = sorted({Fraction(top, bottom) for bottom in range(1, 7) for top in range(1, 3 * bottom + 1)})


class Drift(NamedTuple):
    """Worst values that close in on a limit: |value - limit| is about coefficient * size^-exponent.

    Attributes:
        sides: The signs that value - limit takes.
        scatter: The standard deviation of the log distances about their line.
    """

    limit: float
    coefficient: float
    exponent: Fraction
    sides: frozenset[float]
    scatter: float

    def written(self, axis: Axis) -> str:
        """Such as "n^(-1/4)", "1 - 3/n" or "0.37 +/- 2 n^(-1/2)"."""
        distance = Order(power=-self.exponent).written(axis.name, axis.falls)
        coefficient = float(f"{self.coefficient:.1g}")
        if self.exponent == 1 and not axis.falls:
            distance = f"{coefficient:g}/{axis.name}"
        elif not 0.7 <= coefficient <= 1:
            distance = f"{coefficient:g} {distance}"
        if self.limit:
            sign = "+/-" if len(self.sides) > 1 else "+" if 1 in self.sides else "-"
            return f"{self.limit:.12g} {sign} {distance}"
        if len(self.sides) > 1:
            return f"{distance} on either side of 0"
        return distance if 1 in self.sides else f"-{distance}"


def drift_of(fit: Fit, name: str) -> Drift | None:
    """How one parameter's worst value closes in on a limit along a ladder, if it does."""
    assert fit.worst is not None
    if len(fit.axes) > 1 or not _has_moved(fit, name):
        return None
    return drift(fit.axes[0].size(np.array(fit.sizes, float)), np.array(fit.worst[name]))


def drift(sizes: Array, values: Array) -> Drift | None:
    """How the worst values close in on a round number, if they do so at all sizes or at the finer half of them."""
    for count in (len(sizes), max(_FEWEST_SIZES, len(sizes) // 2)):
        if not _FEWEST_SIZES <= count <= len(sizes):
            break
        drifts = {}
        for digits, limit in _round_numbers(values[-count:]):
            if found := _drift_to(limit, sizes[-count:], values[-count:]):
                drifts[found.scatter * _DIGIT**digits] = found
        if drifts:
            return drifts[min(drifts)]
    return None


def _round_numbers(values: Array) -> Iterator[tuple[int, float]]:
    """The limits that the values may have, each with its count of digits: 0, and round numbers near the last value."""
    yield 0, 0.0
    if not values[-1]:
        return
    leading = int(np.floor(np.log10(abs(values[-1]))))
    for digits in range(1, 7):
        decimals = digits - 1 - leading
        for step in range(-9, 10):
            limit = round(values[-1] + step * 10.0**-decimals, decimals)
            if abs(limit - values[-1]) <= np.ptp(values):
                yield digits, float(limit)


def _drift_to(limit: float, sizes: Array, values: Array) -> Drift | None:
    """The line of log |value - limit| on log size, if it clearly falls. Its slope is taken to be a simple fraction."""
    if (values == limit).any():
        return None
    x = np.log(sizes)
    y = np.log(np.abs(values - limit))
    slope, intercept = np.polyfit(x, y, 1)
    scatter = max(float(np.linalg.norm(y - intercept - slope * x) / np.sqrt(len(x) - 2)), _ROUGHNESS)
    se = scatter / np.linalg.norm(x - x.mean())
    if -slope < _SIGNIFICANT * se or -slope * np.ptp(x) < np.log(_LEAST_FALL):
        return None

    def implausibility(exponent: Fraction) -> float:
        return float(((exponent + slope) / max(se, _SETTLING)) ** 2 / 2 + 2.5 * np.log(exponent.denominator))

    exponent = min(_FRACTIONS, key=implausibility)
    coefficient = float(np.exp(np.median(y + float(exponent) * x)))
    return Drift(limit, coefficient, exponent, frozenset(np.sign(values - limit).tolist()), scatter)


def where(fit: Fit) -> str:
    """Such as "theta of about n^(-1/4)", or "p = 0.5 at every size"."""
    assert fit.worst is not None
    moving = []
    fixed = {}
    for name, values in fit.worst.items():
        if found := drift_of(fit, name):
            moving.append(f"{name} of about {found.written(fit.axes[0])}")
        else:
            fixed[name] = values
    if not fixed:
        return _listed(moving)
    everywhere = all(len(set(values)) == 1 for values in fixed.values())
    last = [f"{name} = {values[-1]:.4g}" for name, values in fixed.items()]
    return f"{_listed([*moving, *last])} at {'every' if everywhere else 'the finest'} size"


def _has_moved(fit: Fit, name: str) -> bool:
    """Whether, at a ladder's finest size, a parameter's worst value of the coarsest size is clearly not the worst.

    Where many values are about as bad as each other, the chosen one wanders, and could seem to close in by chance.
    """
    assert fit.worst is not None and fit.profile is not None
    cells = {key: np.array(column) for key, column in fit.profile.cells.items()}
    finest = {fit.axes[0].name: cells[fit.axes[0].name][-1]} | {key: each[-1] for key, each in fit.worst.items()}
    line = np.flatnonzero(np.all([cells[key] == value for key, value in finest.items() if key != name], axis=0))
    old, new = (line[np.abs(cells[name][line] - fit.worst[name][end]).argmin()] for end in (0, -1))
    ratio, se = fit.profile.ratio, fit.profile.se
    return bool(ratio[new] - ratio[old] > _MOVED * np.hypot(se[new], se[old]))


def extent(values_a_size: float, record: Record) -> str:
    """How much was looked at, such as "4 values of theta"."""
    count = round(values_a_size)
    values = f"{count} value{'s' if count > 1 else ''} of {_listed(record.over)}"
    return f"a search of about {values} at each size" if record.trials else values


def reason(fit: Fit, record: Record) -> str:
    """The fit's reason, with where the worst case lies. Under `holds`, it also says how much was looked at."""
    subject = "it" if fit.verdict == VIOLATED else "risk/bound" if record.theory else "the risk"
    clause = f"{subject} is worst at {where(fit)}"
    if fit.verdict == HOLDS:
        clause = f"{'in' if record.trials else 'among'} {fit.search}, {clause}"
    first, stop, rest = fit.reason.partition(". ")
    return f"{first.removesuffix('.')}; {clause}{stop or '.'}{rest}"


def unbounded(fit: Fit, place: Point) -> str:
    """The reason where risk/bound is infinite because the bound is 0."""
    return (
        f"{OPENINGS[fit.verdict]}: the bound is 0 at {place}, and the risk is not. "
        "Give the bound a term that does not vanish there."
    )


def failing(share: float, place: Point) -> str:
    """The reason why a claim that holds wherever there are losses does not hold uniformly."""
    return (
        f"{OPENINGS[INCONCLUSIVE]}: the losses meet the claim, but {100 * share:.3g}% of the replications failed at "
        f"{place}. Mend the cause, leave that value out, or allow such a share with `failures`."
    )


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
