"""A geometric ladder of sample sizes."""

from dataclasses import dataclass
from itertools import count, takewhile
from typing import Final, Literal

from simstudy import limits
from simstudy.errors import require, require_between, require_count, require_used

AUTO: Final = "auto"


@dataclass(frozen=True)
class Sizes:
    """The sizes min, min * factor, min * factor^2, ... up to max.

    Args:
        min: The smallest size.
        max: The largest allowed. "auto" goes as far as a fixed amount of work allows: to about 2^20 observations
            where paths are drawn, and far beyond, in longer steps, where their sums can be drawn instead.
        factor: The ratio of each size to the one before.
        values: The sizes themselves, in place of the other three.
        work: With max="auto", a multiple of the usual amount of work.
    """

    min: int = 512
    max: int | Literal["auto"] = 65536
    factor: float = 2.0
    values: tuple[int, ...] | None = None
    work: float = 1.0

    def __post_init__(self) -> None:
        require_between("work", self.work, 1e-3, 1e4, "[]")
        if self.values is not None:
            require(len(self.values), "values", "is empty.")
            return
        require_count("min", self.min, 1, limits.SIZE)
        require_between("factor", self.factor, 1.01, 1e6, "[]")
        if self.max != AUTO:
            require_used(self.work == 1, "work", "needs sizes.max=auto.")
            require_count("max", self.max, 1, limits.SIZE)
            require(self.min <= self.max, "min", f"= {self.min:,} is above sizes.max = {self.max:,}.")
            require(len(self.up_to(self.max)) <= limits.SIZES, "factor", f"gives more than {limits.SIZES} sizes.")

    @property
    def open_ended(self) -> bool:
        """Whether the study decides where the ladder ends."""
        return self.values is None and self.max == AUTO

    def up_to(self, largest: int) -> list[int]:
        """The geometric sizes that do not pass `largest`."""
        rungs = (round(self.min * self.factor**step) for step in count())
        return sorted(set(takewhile(lambda size: float(size) <= float(largest), rungs)))
