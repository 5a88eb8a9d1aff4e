"""A study's top-level settings: its ladder, its effort, where it runs and how it is judged."""

import math
from dataclasses import dataclass
from itertools import count, takewhile

from simstudy import limits
from simstudy.analysis.result import EXPECTATIONS
from simstudy.analysis.verdict import check_settings
from simstudy.errors import require, require_between, require_count, require_option


@dataclass(frozen=True, kw_only=True)
class Sizes:
    """min, min * factor, ... up to max; or exactly the listed `values`."""

    min: int
    max: int
    factor: float
    values: tuple[int, ...] | None

    def __post_init__(self) -> None:
        for key, size in [("values", size) for size in self.values or ()] or [("min", self.min), ("max", self.max)]:
            require_count(key, size, 1, limits.SIZE)
        require_between("factor", self.factor, 1.01, 1e6, "[]")
        require(self.values != (), "values", "is empty.")
        require(self.ladder, "min", f"= {self.min:,} is above sizes.max = {self.max:,}.")
        require(
            len(self.ladder) <= limits.SIZES,
            "values" if self.values else "factor",
            f"gives more than {limits.SIZES} sizes.",
        )

    @property
    def ladder(self) -> tuple[int, ...]:
        rungs = takewhile(lambda size: size <= self.max, (round(self.min * self.factor**k) for k in count()))
        return tuple(sorted(set(self.values or rungs)))


@dataclass(frozen=True, kw_only=True)
class Settings:
    label: str
    claim: str | None
    sizes: Sizes
    replications: int
    precision: float | None
    budget: int
    seed: int
    jobs: int | None
    backend: str | None
    scheduler: str | None
    nested: bool
    sampling: str
    exact: bool
    expect: str | None
    tolerance: float

    def __post_init__(self) -> None:
        require(0 < len(self.label) <= 500, "label", "must have from 1 to 500 characters.")
        require_count("replications", self.replications, 1, limits.REPLICATIONS)
        require_count("budget", self.budget, 50, limits.REPLICATIONS)
        require_count("seed", self.seed, 0, 2**63)
        key, most = ("budget", self.budget) if self.precision else ("replications", self.replications)
        require(
            most * len(self.sizes.ladder) <= limits.STORED_LOSSES,
            key,
            f"gives more than {limits.STORED_LOSSES:,} losses in all.",
        )
        if self.precision is not None:
            require_between("precision", self.precision, 0, math.inf)
        if self.jobs not in (None, -1):
            require_count("jobs", self.jobs or 0, 1, limits.JOBS)
        for key, options in (("backend", ["threads", "processes", "dask"]), ("expect", EXPECTATIONS)):
            if getattr(self, key) is not None:
                require_option(key, getattr(self, key), options)
        require(self.backend == "dask" or not self.scheduler, "scheduler", "needs backend=dask.")
        require_option("sampling", self.sampling, ["auto", "paths"])
        check_settings(self.tolerance, None)
