"""Numbers that were simulated elsewhere, whether they come from a file or from a caller's arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from simstudy.arrays import Array


@dataclass(frozen=True, kw_only=True)
class Observations:
    """One series of results: an entry per replication, or per point of a ladder.

    Attributes:
        label: The series' name in a report.
        source: What messages call it.
        indices: The value of each index in each entry.
        values: Losses, signed errors or raw estimates. NaN is a failed replication.
        name: The name that the values came with, if any.
        se: Their standard errors.
        truth: What they estimate: one number, or one for each entry.
        pairing: Entries with one value of this come from the same data.
        levels: The value of each column that sets this series apart from others.
    """

    label: str
    source: str
    indices: Mapping[str, Array]
    values: Array
    name: str | None = None
    se: Array | None = None
    truth: Array | float | None = None
    pairing: Array | None = None
    levels: dict[str, str] = field(default_factory=dict)
