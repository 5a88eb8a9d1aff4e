"""How far the scaled error is from its limit law: the Kolmogorov distance, with its noise."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.special import kolmogi, ndtr

from simstudy.arrays import Array
from simstudy.errors import require, require_option
from simstudy.formula.calculus import evaluate
from simstudy.formula.tree import names_in, parse

if TYPE_CHECKING:
    import pandas as pd

_CHANCE = 0.001  # how often a sample from the law itself is further from it than the noise floor
_MOST_PLACES = 1024  # at which the distribution function is resampled
_RESAMPLES = 200

# Noise of variance v lifts the maximum of a smooth peak by a multiple of v^(2/3). A resample has twice the noise of
# the sample, so it shows only this share of the sample's own upward bias.
_SHOWN_BIAS = 2 ** (2 / 3) - 1


class Distance(NamedTuple):
    """A Kolmogorov distance that was measured on a finite number of replications.

    Attributes:
        value: The distance of their empirical law.
        se: Its Monte Carlo standard error.
        bias: By how much it is expected to exceed the distance of their true law.
        floor: The distance that noise alone reaches with a chance of 1 in 1,000.
    """

    value: float
    se: float
    bias: float
    floor: float


@dataclass(frozen=True)
class Kolmogorov:
    """sup |P(T <= t) - G(t)| over t: the distance of the scaled error T from the law G.

    It is a measure for `own=` and `of=`. Of an estimate with several components, it is the largest of theirs.

    Attributes:
        law: Anything with a distribution function `cdf`, such as `scipy.stats.expon()`. The default is N(0, 1).
        scale: A formula in the indices and the parameters, such as "sqrt(n)". T is then scale * (estimate - truth).
            By default T is (estimate - truth) / se.
    """

    law: Any = None
    scale: str | float | None = None

    def __post_init__(self) -> None:
        has_cdf = self.law is None or callable(getattr(self.law, "cdf", None))
        require(has_cdf, "law", "must have a method cdf, as scipy.stats.expon() does.")
        if self.scale is not None:
            names_in(self.scale, "scale")

    def __call__(self, rows: "pd.DataFrame") -> float:
        """The distance in one cell's rows; NaN if they lack estimates, their truth or their scale."""
        return max((float(np.abs(gaps).max()) for _, _, gaps in self._departures(rows)), default=np.nan)

    @property
    def quantity(self) -> str:
        """T in words."""
        if self.scale is None:
            return "Studentised estimate"
        return f"Error, scaled by {self.scale}"

    def errors(self, rows: "pd.DataFrame") -> dict[str, Array]:
        """T in each row, by the suffix of each component of the estimate, such as "[const]". Missing ones are NaN."""
        with np.errstate(all="ignore"):
            if self.scale is None:
                return {suffix: errors / _column(rows, "se", suffix) for suffix, errors in plain_errors(rows).items()}
            factor = self._factor(rows)
            return {suffix: factor * errors for suffix, errors in plain_errors(rows).items()}

    def _factor(self, rows: "pd.DataFrame") -> Array:
        """The value of `scale` in each row."""
        names = names_in(self.scale, "scale")
        for name in names:
            require_option("A name in scale", name, rows.select_dtypes("number").columns)
        return np.asarray(evaluate(parse(self.scale, "scale", names), {name: _column(rows, name) for name in names}))

    def _departures(self, rows: "pd.DataFrame") -> Iterator[tuple[int, Array, Array]]:
        """For each component: the number of values, their distribution function F, and F - G.

        The supremum is reached at a value or just before one, so both are given at those places, in order.
        """
        cdf = ndtr if self.law is None else self.law.cdf
        for errors in self.errors(rows).values():
            values, counts = np.unique(errors[~np.isnan(errors)], return_counts=True)
            if not len(values):
                continue
            count = int(counts.sum())
            reached = np.cumsum(counts)
            empirical = np.column_stack([reached - counts, reached]).ravel() / count
            limit = np.column_stack([cdf(np.nextafter(values, -np.inf)), cdf(values)]).ravel()
            require(((limit >= 0) & (limit <= 1)).all(), "law", "must give probabilities. Check its parameters.")
            yield count, empirical, empirical - limit

    def measured(self, rows: "pd.DataFrame", rng: np.random.Generator) -> Distance:
        """The distance in one cell's rows, with its error and its bias by resampling them.

        Components are resampled apart, which can only overstate the bias of their largest distance.
        """
        departures = list(self._departures(rows))
        if not departures:
            return Distance(np.nan, np.nan, np.nan, np.nan)
        value = max(float(np.abs(gaps).max()) for _, _, gaps in departures)
        resampled = np.max([_resampled(*each, rng) for each in departures], axis=0)
        fewest = min(count for count, _, _ in departures)
        return Distance(
            value=value,
            se=float(resampled.std(ddof=1)) if fewest > 1 else np.nan,
            bias=max(float(resampled.mean()) - value, 0) / _SHOWN_BIAS,
            floor=float(kolmogi(_CHANCE / len(departures))) / fewest**0.5,
        )


def _resampled(count: int, empirical: Array, gaps: Array, rng: np.random.Generator) -> Array:
    """The distance in each of many resamples, at a cost that does not grow with their size.

    Of each run of neighbouring places only the one with the widest gap is kept. The numbers of resampled values
    between those places are multinomial.
    """
    run = -(-len(gaps) // _MOST_PLACES)
    widths = np.pad(np.abs(gaps), (0, -len(gaps) % run), constant_values=-1).reshape(-1, run)
    kept = widths.argmax(axis=1) + np.arange(0, len(gaps), run)
    between = rng.multinomial(count, np.diff(empirical[kept], prepend=0, append=1), _RESAMPLES)
    noise = between[:, :-1].cumsum(axis=1) / count - empirical[kept]
    return np.abs(gaps[kept] + noise).max(axis=1)


def plain_errors(rows: "pd.DataFrame") -> dict[str, Array]:
    """Estimate less truth in each row, by the suffix of each component of the estimate."""
    suffixes = [name.removeprefix("estimate") for name in rows.columns if name.partition("[")[0] == "estimate"]
    return {suffix: _column(rows, "estimate", suffix) - _column(rows, "truth", suffix) for suffix in suffixes}


def _column(rows: "pd.DataFrame", quantity: str, suffix: str = "") -> Array:
    """A component's own values of a quantity, or else those that all components share, or else NaN."""
    for name in (quantity + suffix, quantity):
        if name in rows and rows[name].notna().any():
            return np.asarray(rows[name].to_numpy(float, na_value=np.nan))
    return np.full(len(rows), np.nan)
