"""A problem in several indices whose bound is a theorem, and the true and false bounds that are tried on it."""

import itertools
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .problem import generator, remembered

SHARP = "sharp"
LOOSE = "loose"
ALL_TOO_FAST = "0.1 too fast in all terms"
ONE_TOO_FAST = "0.1 too fast in one term"
LACKING = "lacks a term"


@dataclass(frozen=True)
class GridProblem:
    """The risk of `error` is of the exact order of the sum of `terms`, each of which leads in some direction."""

    error: Callable[..., float]
    sizes: Mapping[str, Sequence[float]]
    terms: Sequence[str]
    loose: Sequence[str]
    lacking: Sequence[str]
    replications: int
    held_out: bool

    @property
    def name(self) -> str:
        return self.error.__name__

    def losses(self, seed: int, times: int = 1, cache: Path | None = None) -> tuple[dict[str, NDArray], NDArray]:
        """A column for each index, and the losses, with `times` the problem's replications."""
        points = [point for point in itertools.product(*self.sizes.values()) for _ in range(self.replications * times)]
        rng = generator(self.name, seed)

        def simulate() -> NDArray:
            return np.array([self.error(*point, rng) for point in points], float)

        losses = remembered(cache, f"{self.name}-seed{seed}-times{times}", simulate)
        return dict(zip(self.sizes, np.transpose(points))), losses

    def bounds(self) -> dict[str, Sequence[str]]:
        """The bounds of each kind."""
        sharp = " + ".join(self.terms)
        faster = {name: f"{name}^{0.1 if min(values) < 1 else -0.1}" for name, values in self.sizes.items()}
        one_too_fast = [
            " + ".join(f"{factor}*({term})" if term == wrong else term for term in self.terms)
            for wrong in self.terms
            for name, factor in faster.items()
            if len(self.terms) > 1 and name in re.findall(r"\w+", wrong)
        ]
        return {
            SHARP: [sharp],
            LOOSE: self.loose,
            ALL_TOO_FAST: [f"{factor}*({sharp})" for factor in faster.values()],
            ONE_TOO_FAST: one_too_fast,
            LACKING: self.lacking,
        }


class Grids(list[GridProblem]):
    """The problems on one side of the split."""

    def __init__(self, held_out: bool) -> None:
        self.held_out = held_out

    def add(
        self, terms: list[str], loose: list[str], lacking: list[str], replications: int = 400, **sizes: Sequence[float]
    ) -> Callable:
        """A decorator that makes a problem of a function."""

        def register(error: Callable[..., float]) -> Callable[..., float]:
            self.append(GridProblem(error, sizes, terms, loose, lacking, replications, self.held_out))
            return error

        return register


def ladder(first: float, factor: float, count: int) -> list[float]:
    """A geometric sequence of values."""
    return [first * factor**step for step in range(count)]
