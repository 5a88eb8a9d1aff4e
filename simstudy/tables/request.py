"""What the user says about the files that `simstudy fit` and `simstudy table` read."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from simstudy.errors import require
from simstudy.tables.formats import Format


@dataclass(frozen=True, kw_only=True)
class Request:
    """The options that say what to read.

    Attributes:
        indices: The names of the indices in the rate.
        n: The column or formula of each index that is not a column of its own name.
        n_from_name: A regular expression that finds each file's size in its name.
        sizes: Sizes that the files lack: one for each file, row or column.
        errors: The columns or formulas that are judged: of errors, or of estimates if `truth` is given.
        truth: A number, a column or a formula.
        se: The column or formula of the standard errors.
        paired: The column that names the replications.
        by: The columns whose values make groups.
        over: The columns of parameters, over which the claim is uniform.
        where: Conditions that a row must meet.
        pool: Whether all rows of a size are replications, whatever other columns suggest.
        of_errors: Whether the values are said to be signed errors or estimates, and so are not several measures.
        of_measure: Whether they are estimates of which a measure, such as coverage, is judged.
        layout: How the files are laid out.
    """

    indices: Sequence[str] = ()
    n: Sequence[str] = ()
    n_from_name: str | None = None
    sizes: Sequence[float] = ()
    errors: Sequence[str] = ()
    truth: str | None = None
    se: str | None = None
    paired: str | None = None
    by: Sequence[str] = ()
    over: Sequence[str] = ()
    where: Sequence[str] = ()
    pool: bool = False
    of_errors: bool = False
    of_measure: bool = False
    layout: Format = field(default_factory=Format)

    def __post_init__(self) -> None:
        require(not (self.sizes and self.n_from_name), "--sizes", "and --n-from-name exclude each other.")
        if self.n and len(self.indices) < 2:
            require(not self.n_from_name, "--n", "and --n-from-name exclude each other.")
            require(not self.sizes, "--n", "and --sizes exclude each other.")
        require(not (self.se and len(self.errors) > 1), "--se", "belongs to one column, and --error names several.")
        require(len({*self.by, *self.over}) == len([*self.by, *self.over]), "--by", "or --over names a column twice.")
