"""What a folder's report is made from."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from simstudy.plain import Keyed
from simstudy.rates.fit import Fit
from simstudy.rates.record import Example

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, kw_only=True)
class Summary(Keyed):
    """The results of a run or of a collection, as summary.json holds them.

    Attributes:
        results: A fit for each model and estimator of a run, or for each member of a collection.
        title: The page's heading.
        command: The command that made the results.
        versions: The version of each package that took part.
        read: For a table made elsewhere, the columns that were taken from it.
        read_as: The same in sentences.
        exhibits: A reproduction's comparisons across its experiments.
        unfinished: Whether replications are still missing.
    """

    results: tuple[Fit, ...]
    title: str = ""
    command: str | None = None
    versions: dict[str, str] = field(default_factory=dict)
    read: Any = None
    read_as: list[str] = field(default_factory=list)
    exhibits: list[dict[str, Any]] = field(default_factory=list)
    unfinished: bool = False


@dataclass(frozen=True)
class Member:
    """One run of a collection.

    Attributes:
        name: Its folder, within the collection's.
        config: Its stored config; None for a table made elsewhere.
        example: One sample and its estimate.
        count: How many of the collection's results are its own, which is more than 1 if it has several estimators.
        measures: Its long table of measures.
    """

    name: str
    config: dict[str, Any] | None = None
    example: Example | None = None
    count: int = 1
    measures: "pd.DataFrame | None" = None
