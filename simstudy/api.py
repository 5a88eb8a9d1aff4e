"""The Python interface to studies."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simstudy.errors import ParameterError, require
from simstudy.losses.losses import Given
from simstudy.parallel import modules
from simstudy.rates.fit import Fit, exit_code
from simstudy.result import Result
from simstudy.study.pairing import name_of
from simstudy.study.simulate import simulate
from simstudy.study.study import Study

if TYPE_CHECKING:
    from simstudy.runs.plan import Plan
    from simstudy.runs.running import Watch

GivenSizes = Iterable[int] | Mapping[str, Any]

_AS_TYPED = {"model._target_": "error", "sizes.values": "sizes", "sizes.min": "sizes", "theory.bound": "rate"}


def run(
    study: str | Path | None = None, overrides: Mapping[str, Any] | None = None, out: str | Path | None = None
) -> Result:
    """Run a shipped study or a study file.

    Args:
        study: Its name or path.
        overrides: Keys to change. An object or a function may stand for a part: {"estimator": my_function}.
        out: A new folder, for the results and their report. Without it nothing is written.
    """
    if out is None:
        return run_study(Study.load(study, overrides))

    from simstudy.runs.plan import Plan

    modules.expire()
    return _run_into(out, Plan.new(study, overrides or {}))


def run_study(study: Study, out: str | Path | None = None, until_settled: bool = False) -> Result:
    """`Study.run`. With `until_settled`, replications are added while only their number keeps the verdict open."""
    if out is None:
        study.placement.check()
        outcomes = simulate(study, until_settled=until_settled)
        return Result(outcomes.fits(), runs={study.label: outcomes})

    from simstudy.runs.plan import Plan

    return _run_into(out, Plan.of_study(study), until_settled)


def _run_into(out: str | Path, plan: "Plan", until_settled: bool = False) -> Result:
    from simstudy.runs import running

    folder = running.begin(plan, out)
    return running.start(plan, folder, until_settled=until_settled)


def resume(folder: str | Path, overrides: Mapping[str, Any] | Study | None = None) -> Result:
    """Finish or extend a stored run. Only what is new is computed.

    Args:
        folder: The run's folder.
        overrides: Keys to change, or the whole study with more sizes, replications, models or estimators.
            Functions that were passed from Python must be passed again.
    """
    from simstudy.runs.running import unwatched

    modules.expire()
    return take_up(Path(folder).expanduser(), overrides or {}, (), unwatched)


def take_up(folder: Path, changes: Mapping[str, Any] | Study, launcher: Sequence[str], watch: "Watch") -> Result:
    """`resume`, with the words that amend a sweep's Hydra launcher, and a place for the progress."""
    from simstudy.runs import collection, resume
    from simstudy.runs.manifest import FIT, RUN, manifest_of

    kind = manifest_of(folder).kind
    require(kind != FIT, str(folder), "holds a fit of other people's results, which cannot be resumed.")
    if kind == RUN:
        require(not launcher, "A Hydra launcher", "runs sweeps only.")
        return resume.take_up(folder, changes, watch)
    if isinstance(changes, Study):
        raise ParameterError(str(folder), "holds several runs, so it takes keys and not a study.")
    return collection.take_up(folder, changes, launcher, watch)


def load(folder: str | Path, *others: str | Path) -> Result:
    """Open stored results, finished or not. No user's code runs.

    Args:
        folder: That of a run, a sweep, a reproduction or a fit.
        others: Further folders, whose results are set beside the first's.
    """
    from simstudy.runs.loading import together
    from simstudy.runs.publish import opened

    results = [opened(Path(each).expanduser()) for each in (folder, *others)]
    return together(results)


def verify(
    error: Callable[..., Any],
    rate: str | None = None,
    sizes: GivenSizes | None = None,
    replications: int | Sequence[int] | None = None,
    seed: int = 0,
    *,
    quantile: float | None = None,
    tolerance: float | None = None,
    time: float | None = None,
    largest: float | None = None,
    jobs: int | None = None,
    out: str | Path | None = None,
    **settings: Any,
) -> Fit:
    """Judge a rate on the losses that a function returns.

    Args:
        error: `error(n, rng)` draws a sample from `rng`, estimates, and returns the loss. With other indices
            than n, or with parameters, it gets them by name. It may be `ss.batched`, or an `ss.trajectory`.
        rate: The claimed order of the mean loss, such as "sqrt(log(n)/n)". None only measures the exponent.
        sizes: The values of n, or a mapping from each index to its values or its formula.
        replications: Their number at each size. By default it starts at 200, and more are added, up to a cap,
            while only their number keeps the verdict open.
        seed: Keys every random stream.
        quantile: Judge this quantile of the loss, in place of its mean.
        tolerance: The shortfall in the exponent that is forgiven. By default the ladder sets it.
        time: A budget in seconds, which is spent on larger sizes and on replications.
        largest: With `time`, the size that the ladder may not pass; 1e12 by default.
        jobs: The number of workers; -1 is one for each core. By default a Python function runs in the calling
            thread, and one that numba has compiled on every core.
        out: A new folder, for the results and their report.
        settings: Further fields of a `Study`, such as `over`, `constant`, `precision`, `failures` or `timeout`.
    """
    require(callable(error), "error", "must be a function of (n, rng).")
    keys: dict[str, Any] = {
        "label": name_of(error),
        "replications": replications,
        "seed": seed,
        "tolerance": tolerance,
        "jobs": jobs,
        "time": time,
        "largest": largest,
    }
    if sizes is not None:
        keys["sizes"] = sizes
    try:
        study = _study_of(error, rate, quantile, keys, settings)
    except ParameterError as problem:
        raise ParameterError(_AS_TYPED.get(problem.key, problem.key), problem.problem) from None
    chooses_count = rate is not None and not (study.replications or study.precision or study.time)
    return run_study(study, out, until_settled=chooses_count).fits[0]


def _study_of(
    error: Any, rate: str | None, quantile: float | None, keys: dict[str, Any], settings: dict[str, Any]
) -> Study:
    """Settings that are no fields of a study, such as "theory.params.a", are keys as a study file has them."""
    is_typed = settings.keys() <= {field.name for field in fields(Study)} - {"model", "theory", "loss"}
    if is_typed and not any(isinstance(keys[key], str) for key in ("time", "replications", "seed", "tolerance")):
        whole = {key: _whole(value) for key, value in (keys | settings).items()}
        return Study(model=error, theory=rate, loss=Given(quantile=quantile), **whole)
    given = {"model": error, "theory.bound": rate, "loss.quantile": quantile, **keys}
    return Study.load(None, {key: value for key, value in given.items() if value is not None} | settings)


def _whole(value: Any) -> Any:
    """1e3 as 1000."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value


def assert_rate(
    error: Callable[..., Any], rate: str, sizes: GivenSizes | None = None, *, expect: str = "holds", **options: Any
) -> Fit:
    """`verify` for test suites: raises AssertionError unless the verdict is the expected one.

    Args:
        error, rate, sizes: As for `verify`.
        expect: "holds", "attained", "not_violated" or "violated".
        options: The other arguments of `verify`.
    """
    __tracebackhide__ = True
    require(rate is not None and expect is not None, "rate and expect", "must be given.")
    fit = verify(error, rate, sizes, expect=expect, **options)
    if exit_code([fit]):
        traceback = f"\n{fit.first_failure.traceback}" if fit.first_failure else ""
        raise AssertionError(f"Expected {expect}, found {fit!r}{traceback}")
    return fit
