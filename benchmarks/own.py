"""Users' own problems beside their own scripts: python benchmarks/own.py [--list] [PART OF A ROW'S NAME ...].

Each row is run from Python and from a study file. Times are CPU time, workers included, except where a row says
"wall". Ours include the study's checks and its verdict or table. It exits with 1 if a target is missed.
"""

import json
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import Limit, Race, Seconds, best, command, family_time, main, python

# isort: split
import own_problems as problems

import simstudy as ss

SIZES = [25, 50, 100, 200, 400]
CHECKPOINTS = [round(100 * 1.2**k) for k in range(26)]
ROUTES = ("Python", "file")


@cache
def _folder() -> TemporaryDirectory:
    """Where the study files are, beside their module. It is deleted when Python exits."""
    folder = TemporaryDirectory()
    shutil.copy(problems.__file__, folder.name)
    return folder


@dataclass(frozen=True)
class Problem:
    """A study of functions in own_problems.py, which are given by name. It has a verdict or else a table."""

    model: str
    replications: int
    estimator: str | None = None
    truth: float | None = None
    rate: str | None = "n^(-1/2)"
    copies: int = 1  # of the estimator
    sizes: tuple[int, ...] = tuple(SIZES)

    @property
    def count(self) -> int:
        """The replications of all sizes."""
        return len(self.sizes) * self.replications

    def _keys(self, part: Callable[[str], object]) -> dict[str, object]:
        keys = {"model": part(self.model), "sizes": list(self.sizes), "replications": self.replications}
        if self.estimator:
            keys["estimators"] = {f"e{copy}": part(self.estimator) for copy in range(self.copies)}
            keys["truth"] = self.truth
        return keys

    @cache  # noqa: B019
    def file(self) -> str:
        """The path of its study file."""
        keys = self._keys(lambda name: {"_target_": f"own_problems.{name}"})
        if self.rate:
            keys["rate"] = self.rate
        path = Path(_folder().name, f"{self.model}_{self.copies}_{self.count}.yaml")
        path.write_text(json.dumps(keys))
        return str(path)

    def run(self, route: str, **options: int) -> None:
        if route == "file":
            result = ss.run(self.file(), options)
        else:
            result = ss.Study(**self._keys(partial(getattr, problems)), theory=self.rate).run(**options)
        if not self.rate:
            result.table()

    def ours(self, route: str) -> Seconds:
        """The CPU time with one job."""
        return cache(partial(best, partial(self.run, route, jobs=1), clock=family_time))

    def unasked(self, route: str) -> Seconds:
        """The wall time under the default settings."""
        return partial(best, partial(self.run, route), clock=time.perf_counter)

    def script(self, script: Callable) -> Seconds:
        """The CPU time of the user's own script, which has one thread."""
        return cache(partial(best, partial(script, list(self.sizes), self.replications)))


PLAIN = Problem("rate_error", 10_000)
COMPILED = Problem("compiled_rate_error", 40_000)
COMPILED_STUDY = Problem("autoregression", 40_000, "least_squares", problems.RHO)
COVERAGE = Problem("waits", 4000, "log_mean", 0, rate=None)
BATCHED_COVERAGE = Problem("batched_waits", 40_000, "batched_log_mean", 0, rate=None)
DESCENT = Problem("descent", 300, sizes=tuple(CHECKPOINTS))


def _times(count: int, seconds: Seconds) -> float:
    return count * seconds()


def races() -> Iterator[Race]:
    compiled = {}
    for name, problem, loop in (
        ("a numba function", COMPILED, problems.rate_by_numba),
        ("a numba model and estimator", COMPILED_STUDY, problems.autoregression_by_numba),
    ):
        longer = replace(problem, replications=10 * problem.replications)
        compiled[name] = (problem, problem.script(loop))
        compiled[f"{name}, ten times the replications"] = (longer, longer.script(loop))
    vectorised = BATCHED_COVERAGE.script(problems.coverage_by_numpy)
    one_pass = DESCENT.script(problems.descent_by_python)
    few = Problem("waits", 300, "first_wait", 0, rate=None, copies=5, sizes=(25, 50))
    many = replace(few, copies=200)
    for route in ROUTES:
        own = f"Own, {route}:"
        for name, (problem, script) in compiled.items():
            yield Race(f"{own} {name}", "the loop in numba", problem.ours(route), script, 1)
            yield Race(f"{own} {name}, two cores (wall)", "the loop in numba", problem.unasked(route), script, 1.8)
        yield Race(f"{own} batched, with the table", "numpy on batches", BATCHED_COVERAGE.ours(route), vectorised, 0.8)
        yield Race(f"{own} a trajectory at 26 sizes", "one pass", DESCENT.ours(route), one_pass, 0.9)
        as_many_calls = partial(_times, many.copies // few.copies, few.ours(route))
        yield Race(f"{own} 200 estimators", "40 studies of five", many.ours(route), as_many_calls, 1)


def _added(problem: Problem, route: str, script: Seconds) -> float:
    """The microseconds that we add to each replication of the user's own loop."""
    return (problem.ours(route)() - script()) / problem.count * 1e6


def _memory(route: str) -> float:
    """The gigabytes that 1e7 replications and their table take, in a process of their own."""
    problem = replace(BATCHED_COVERAGE, replications=2 * 10**6)
    if route == "file":
        return command("run", problem.file()).gigabytes
    program = f"from own import Problem; {problem!r}.run('Python')"
    return python("-c", program, PYTHONPATH=str(Path(__file__).resolve().parent)).gigabytes


def _cost(model: str) -> float:
    """The microseconds for each loss, of one form of the exponential rate's error."""
    problem = Problem(model, 40_000)
    return problem.ours("Python")() / problem.count * 1e6


def limits() -> Iterator[Limit]:
    added = "µs added a replication"
    plain = PLAIN.script(problems.rate_by_python)
    coverage = COVERAGE.script(problems.coverage_by_python)
    for route in ROUTES:
        own = f"Own, {route}:"
        yield Limit(f"{own} a Python function", added, partial(_added, PLAIN, route, plain), 2)
        yield Limit(f"{own} a Python model and estimator", added, partial(_added, COVERAGE, route, coverage), 4)
        yield Limit(f"{own} memory of 1e7 replications and their table", "GB", partial(_memory, route), 2)
    forms = {
        "plain Python": "rate_error",
        "numba": "compiled_rate_error",
        "batched": "batched_rate_error",
        "a trajectory": "rate_errors_along_a_path",
    }
    for form, model in forms.items():
        yield Limit(f"Own, forms of one problem: {form}", "µs a loss", partial(_cost, model), None)


if __name__ == "__main__":
    sys.exit(main(__doc__, races(), limits()))
