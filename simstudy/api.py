"""The Python interface to studies and fits."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from simstudy.analysis.result import assess, exit_code
from simstudy.analysis.verdict import TOLERANCE
from simstudy.errors import ParameterError, require
from simstudy.jobs import fit as fitting
from simstudy.jobs import jobs, single
from simstudy.jobs.plan import Plan
from simstudy.report import rows
from simstudy.storage import folders
from simstudy.storage.store import LOSSES, Store, Table, read_table

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_AS_TYPED = {
    "model._target_": "error",
    "loss.quantile": "quantile",
    "sizes.values": "sizes",
    "sizes.min": "sizes",
    "theory.bound": "rate",
}


@dataclass(frozen=True, repr=False)
class Fit:
    """One verdict. Every field of its entry in summary.json is an attribute: exponent, interval, verdict, ..."""

    fields: dict[str, Any]

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("fields", ()):
            raise AttributeError(f"A fit has no attribute '{name}'.")
        value = self.fields[name]
        return tuple(value) if name == "interval" and value else value

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.fields]

    def __repr__(self) -> str:
        return rows.headline(self.fields)

    def _repr_html_(self) -> str:
        from simstudy.report.folder import inline

        return inline(self.fields)

    def figure(self) -> "Figure":
        """The risk against n, above the local exponents."""
        from simstudy.report import canvas, figures

        with canvas.style():
            return figures.rate(self.fields)


@dataclass(frozen=True, repr=False)
class Result:
    """A finished run: its `fits`, every replication in `losses`, and its `folder` if it has one."""

    fits: list[Fit]
    folder: Path | None
    _tables: list[Table]

    @cached_property
    def losses(self) -> "pd.DataFrame":
        import pandas as pd

        frames = [pd.DataFrame(table) for table in self._tables]
        return (
            frames[0]
            if len(frames) == 1
            else pd.concat([frame.assign(label=fit.label) for frame, fit in zip(frames, self.fits)], ignore_index=True)
        )

    def __repr__(self) -> str:
        return "\n".join(map(repr, self.fits))

    def _repr_html_(self) -> str:
        return "".join(fit._repr_html_() for fit in self.fits)


def run(
    study: str | Path | None = None, overrides: Mapping[str, Any] | None = None, out: str | Path | None = None
) -> Result:
    """Run a shipped study or a YAML file. A function may stand for a part: {"estimator": my_function}.

    Nothing is written unless `out` names a new folder.
    """
    plan = Plan.new(study, overrides or {})
    if out is None:
        summary = single.simulate(plan, store := Store())[0]
        return Result([Fit(summary["results"][0])], None, [store.table])
    folder = folders.begin(out, plan.manifest)
    return _stored(jobs.start(plan, folder), folder)


def resume(folder: str | Path, overrides: Mapping[str, Any] | None = None) -> Result:
    """Finish or extend a stored run. Functions that were passed from Python must be passed again."""
    return _stored(jobs.take_up(Path(folder), overrides or {}), Path(folder))


def _stored(summary: dict[str, Any], folder: Path) -> Result:
    paths = [folder / name / LOSSES for name in folders.manifest_of(folder).get("members", ["."])]
    return Result(
        [Fit(result) for result in summary["results"]],
        folder,
        [read_table(path) if path.exists() else {} for path in paths],
    )


def verify(
    error: Callable[[int, np.random.Generator], float],
    rate: str | None = None,
    sizes: Iterable[int] | None = None,
    replications: int = 200,
    seed: int = 0,
    *,
    quantile: float | None = None,
    tolerance: float = TOLERANCE,
    jobs: int | None = None,
    out: str | Path | None = None,
    **settings: Any,
) -> Fit:
    """Judge `rate`, a formula in n, on the losses that `error(n, rng)` returns.

    `settings` are further keys of a study, such as `precision`, `nested`, `backend` or `label`.
    """
    require(callable(error), "error", "must be a function of (n, rng).")
    fitting.record_for(rate, quantile, tolerance, "holds")
    overrides = {"model": error, "replications": replications, "seed": seed, "tolerance": tolerance, "jobs": jobs}
    overrides |= {"loss.quantile": quantile, "label": getattr(error, "__name__", "error").strip("<>")}
    overrides |= {key: value for key, value in {"theory.bound": rate, "sizes": sizes}.items() if value is not None}
    try:
        return run(None, overrides | settings, out).fits[0]
    except ParameterError as problem:
        raise ParameterError(_AS_TYPED.get(problem.key, problem.key), problem.problem) from None


def assert_rate(
    error: Callable[[int, np.random.Generator], float],
    rate: str,
    sizes: Iterable[int] | None = None,
    *,
    expect: str = "holds",
    **options: Any,
) -> Fit:
    """`verify` for test suites: raises AssertionError unless the verdict is the expected one."""
    __tracebackhide__ = True
    require(rate is not None and expect is not None, "rate and expect", "must be given.")
    fit = verify(error, rate, sizes, expect=expect, **options)
    if exit_code([fit.fields]):
        raise AssertionError(
            f"Expected {expect}, found {fit!r}"
            + (f"\n{fit.first_failure['traceback']}" if "first_failure" in fit.fields else "")
        )
    return fit


def _column(key: str, values: Any, like: np.ndarray | None = None) -> np.ndarray:
    try:
        column = np.asarray(values, float)
    except (TypeError, ValueError):
        raise ParameterError(key, "must hold numbers.") from None
    require(column.ndim == 1 and len(column), key, f"must be a flat, non-empty list, not of shape {column.shape}.")
    require(
        like is None or len(like) == len(column),
        key,
        f"has {len(column)} entries and n has {len(like) if like is not None else 0}: their lengths must be equal.",
    )
    return column


def fit_rate(
    n: Any,
    error: Any,
    rate: str | None = None,
    *,
    quantile: float | None = None,
    tolerance: float = TOLERANCE,
    se: Any = None,
    paired: Any = None,
    truth: float | None = None,
    loss: str | None = None,
    label: str = "fit",
    out: str | Path | None = None,
) -> Fit:
    """Judge `rate` on results that you already have: an entry per replication, or per size with its `se`.

    NaN counts as a failed replication. Entries with one value of `paired` come from the same data.
    `loss` ("abs" or "squared") turns signed errors into losses, or raw estimates if `truth` is given.
    """
    record, sizes = fitting.record_for(rate, quantile, tolerance, "holds"), _column("n", n)
    require(np.isfinite(sizes).all() and sizes.min() >= 1, "n", "must hold finite sample sizes of at least 1.")
    require(np.ptp(sizes), "n", "holds only one sample size. A rate needs several.")
    values, name = fitting.losses(_column("error", error, sizes), truth, loss, "error")
    table = {"n": sizes, "loss": values}
    if se is not None:
        table["se"] = _column("se", se, sizes)
        require(
            (table["se"] >= 0).all() and len(np.unique(sizes)) == len(sizes),
            "se",
            "must be non-negative, with one entry per size.",
        )
    if paired is not None:
        table["replication"] = _column("paired", np.unique(paired, return_inverse=True)[1], sizes)
    fitting.check_table(table, record, "error")
    record |= {"label": label, "loss": name, "paired": paired is not None}
    if out is None:
        return Fit(assess(table, record))
    return Fit(fitting.store([(table, record)], {"label": label, "command": None}, out)[0]["results"][0])
