"""Where a user's code runs: as in the user's own loop, unless it is spread, and then with the same losses."""

import ctypes
import errno
import faulthandler
import functools
import itertools
import json
import logging
import multiprocessing
import os
import random
import signal
import subprocess
import sys
import threading
import time
import warnings
from pathlib import Path

import joblib
import numba
import numpy as np
import psutil
import pytest
from scipy import stats
from scipy.stats import qmc

import simstudy as ss
from simstudy.ladder import Ladder
from simstudy.parallel import Code, Crash, Placement, executor, machine

SIZES = [100, 200, 400]
SMALL = {"sizes.min": 256, "sizes.max": 1024, "replications": 8, "expect": None}
DOOMED = ss.stream(0, 200, 13).random()  # the first draw of replication 13 at n = 200

pytestmark = pytest.mark.usefixtures("no_figures")


def losses(error, replications=20, **keys):
    return ss.verify(error, "1/n", SIZES, replications, **keys).losses["loss"].tolist()


def by_hand(error, replications=20):
    return [error(n, ss.stream(0, n, each)) for n in SIZES for each in range(replications)]


def uniform(n, rng):
    return rng.random() / n


def doomed_by(mishap):
    def error(n, rng):
        draw = rng.random()
        if draw == DOOMED:
            mishap()
        return draw / n

    return error


@pytest.fixture
def package(tmp_path, monkeypatch):
    """Writes a module that the caller and its workers can import, in the working directory."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    names = []

    def write(name, code):
        Path(f"{name}.py").write_text(code)
        names.append(name)

    yield write
    for name in names:
        sys.modules.pop(name, None)


def python(script):
    Path("script.py").write_text(script)
    return subprocess.Popen([sys.executable, "script.py"], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("asked", "places"),
    [
        ({}, ["fastest", "fastest", "processes", "here"]),
        ({"jobs": 1}, ["here"] * 4),
        ({"jobs": -1}, ["fastest", "fastest", "processes", "processes"]),
        ({"jobs": 1, "timeout": 5}, ["processes"] * 4),
        ({"backend": "threads"}, ["threads"] * 4),
        ({"backend": "threads", "jobs": 1}, ["here"] * 4),
        ({"backend": "dask"}, ["dask"] * 4),
    ],
)
def test_the_rule(asked, places):
    short = {executor.FASTEST: "fastest", executor.CALLING_THREAD: "here"}
    found = [Placement(**asked).where(code) for code in Code]
    assert [short.get(place, place) for place in found] == places


def test_a_study_counts_as_its_least_portable_part(tmp_path):
    (tmp_path / "mine.py").write_text("def draw(n, rng):\n    return rng.normal(size=n)\n")
    (tmp_path / "study.yaml").write_text("model: {_target_: mine.draw}\n")
    assert ss.Study(model=ss.Regression(), estimator=ss.LPR()).code == Code.SHIPPED
    assert ss.Study(model=numba.njit(uniform)).code == Code.COMPILED
    assert ss.Study.load(tmp_path / "study.yaml").code == Code.FROM_FILE
    assert ss.Study.load(tmp_path / "study.yaml", {"estimator": np.mean}).code == Code.FROM_CALLER
    assert ss.Study(model=ss.Regression(noise=uniform), estimator=ss.LPR()).code == Code.FROM_CALLER


# In the calling thread


def test_a_function_is_called_in_this_thread_in_order_and_once_each():
    calls = []

    def error(n, rng):
        calls.append((os.getpid(), threading.get_ident(), n, rng.random()))
        time.sleep(0.002 * (len(calls) % 40 == 1))
        return 1 / n

    losses(error, 300)
    here = (os.getpid(), threading.get_ident())
    assert calls == [(*here, n, ss.stream(0, n, each).random()) for n in SIZES for each in range(300)]


def test_an_estimator_is_called_once_on_each_sample_however_slow_its_first_call():
    seen = []

    def estimator(x):
        time.sleep(0.05 * (not seen))
        seen.append(x)
        return x

    result = ss.Study(model=uniform, estimator=estimator, truth=0, sizes=SIZES, replications=20).run()
    assert seen == by_hand(uniform)
    assert result.losses["seconds"][0] <= result.losses["seconds"][1]


def test_side_effects_reach_the_caller(tmp_path):
    totals = np.zeros(600_000)
    with open(tmp_path / "log", "w") as log:

        def error(n, rng):
            totals[-1] += 1
            return log.write("line\n") / n

        losses(error, 50)
    assert totals[-1] == 150
    assert (tmp_path / "log").read_text() == 150 * "line\n"


def test_logging_tracing_and_input_work(caplog, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda: "2")
    traced = []

    def error(n, rng):
        logging.getLogger("mine").warning("n = %d", n)
        return float(input())

    outer = sys.getprofile()
    sys.setprofile(lambda frame, event, _: event == "call" and frame.f_code is error.__code__ and traced.append(1))
    try:
        assert losses(error, 5) == 15 * [2]
    finally:
        sys.setprofile(outer)
    assert len(caplog.records) == len(traced) == 15


def test_a_function_may_take_a_lock_that_a_thread_holds_and_use_thread_pools():
    import dask.array
    from sklearn.ensemble import HistGradientBoostingRegressor  # OpenMP, as LightGBM has it

    lock = threading.Lock()
    lock.acquire()
    threading.Timer(0.05, lock.release).start()

    def error(n, rng):
        x = rng.random((n, 1))
        with lock:
            fitted = HistGradientBoostingRegressor(max_iter=1).fit(x, x[:, 0]).predict(x)
            return float(dask.array.from_array(fitted, chunks=50).mean().compute())

    error(100, np.random.default_rng(0))
    assert losses(error, 1) == by_hand(error, 1)


def test_numbas_parallel_code_runs_from_python_and_compiled(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NUMBA_THREADING_LAYER", "workqueue")
    process = python("""
import numba, simstudy as ss
from simstudy.parallel import executor
executor._THREAD_SECONDS = 0

@numba.njit(parallel=True)
def total(n, draw):
    found = 0.0
    for _ in numba.prange(n):
        found += draw
    return found

def error(n, rng):
    return total(n, rng.random())

total(10, 1.0)
python, compiled = (ss.verify(each, None, [64, 128], 2000).losses["loss"] for each in (error, numba.njit(error)))
assert python.equals(compiled) and python.is_unique
""")
    assert process.communicate()[1] == ""
    assert process.returncode == 0


@pytest.mark.parametrize("keys", [{}, {"jobs": 2}, {"backend": "threads", "jobs": 2}], ids=str)
def test_the_callers_floating_point_settings_hold(keys):
    def error(n, rng):
        return 1 / np.float64(rng.random() > 0.16)

    with np.errstate(divide="raise"):
        found = losses(error, 50, **keys)
    assert np.isnan(found).tolist() == [draw <= 0.16 for draw in by_hand(lambda n, rng: rng.random(), 50)]


def test_a_long_run_says_once_that_it_could_use_every_core(monkeypatch, capsys):
    losses(uniform)
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(executor, "_LONG_SECONDS", 0)
    losses(uniform, jobs=1)
    losses(uniform)
    assert capsys.readouterr().err.count("jobs=-1") == 1


def test_a_plain_function_needs_no_heavy_library():
    script = "import sys, simstudy; simstudy.verify(lambda n, rng: 1 / n, '1/n', [1, 2, 4], 5); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numba", "pandas", "matplotlib", "hydra", "joblib"} & set(loaded)


# Code with a state of its own


def with_a_counter():
    seeds = itertools.count()
    return lambda n, rng: np.random.default_rng(next(seeds)).random()


def with_an_engine():
    engine = qmc.Sobol(1, seed=1)
    return lambda n, rng: engine.random(1).item()


def with_a_cached_generator():
    generator = functools.cache(lambda: np.random.default_rng(1))
    return lambda n, rng: generator().random()


def with_a_private_indicator():
    generator = np.random.default_rng(1)
    return lambda n, rng: generator.random() < 0.95


@pytest.mark.filterwarnings("ignore:Pickle")
@pytest.mark.parametrize("make", [with_a_counter, with_an_engine, with_a_cached_generator, with_a_private_indicator])
def test_a_private_generator_runs_as_in_a_loop_and_is_not_spread(make):
    assert losses(make(), 100) == by_hand(make(), 100)
    for keys in ({"jobs": 2}, {"backend": "threads", "jobs": 2}):
        with pytest.raises(ss.InputError, match=r"(keeps a state|cannot be sent).*jobs=1"):
            losses(make(), 100, **keys)


def test_a_generator_in_a_module_that_is_imported_when_called(package):
    package("library", "import numpy as np\nRNG = np.random.default_rng()\n")

    def error(n, rng):
        import library

        return library.RNG.random()

    assert len(set(losses(error, 100) + losses(error, 100, seed=1))) == 600
    with pytest.raises(ss.InputError, match="generator other than `rng`"):
        losses(error, jobs=-1, backend="processes")


def test_a_study_file_with_a_private_generator_goes_on_in_one_process(cli):
    Path("mine.py").write_text(
        "import numpy as np\nRNG = np.random.default_rng(1)\nerror = lambda n, rng: RNG.random()\n"
    )
    words = ["run", "model._target_=mine.error", f"sizes={SIZES}", "replications=100"]
    call = cli(*words, "--out", "run")
    assert "goes on in one process" in call.err
    assert ss.load("run").losses["loss"].tolist() == np.random.default_rng(1).random(300).tolist()
    assert cli(*words, "jobs=2", "--out", "asked").code == 2
    assert cli(*words, "jobs=1", "--out", "asked").code == 0


def test_a_constant_that_the_caller_set_is_used_or_named(package):
    package("library", "SCALE = 1\ndef error(n, rng):\n    return SCALE * rng.random()\n")
    import library

    library.SCALE = 5
    assert losses(library.error) == by_hand(library.error)
    with pytest.raises(ss.InputError, match="a setting or a state that its workers do not have"):
        losses(library.error, jobs=2)


def test_an_estimator_that_remembers_is_not_spread():
    class WarmStart:
        last = None

        def __call__(self, x):
            self.last = x if self.last is None else (x + self.last) / 2
            return self.last

    def run(**keys):
        return ss.Study(model=uniform, estimator=WarmStart(), truth=0, sizes=SIZES, replications=20, **keys).run()

    assert run().losses["estimate"].tolist() == list(map(WarmStart(), by_hand(uniform)))
    with pytest.raises(ss.InputError, match="keeps a state between calls"):
        run(jobs=2)


def test_a_frozen_law_without_rng_is_seeded_here_and_not_spread():
    law = stats.expon()

    def error(n, rng):
        return law.rvs()

    assert losses(error) == losses(lambda n, rng: np.random.standard_exponential())
    with pytest.raises(ss.InputError, match="generator other than `rng`"):
        losses(error, jobs=2)


# Spread


@pytest.mark.parametrize(
    ("study", "keys"),
    [("lpr_ar1", {}), ("lpr_ar1", {"sampling": "paths", "nested": True}), ("kde_ar1", {"precision": 0.1})],
)
@pytest.mark.parametrize("placement", [{"backend": "threads", "jobs": 4}, {"backend": "processes", "jobs": 2}], ids=str)
def test_shipped_parts_give_the_same_losses_on_every_back_end(study, keys, placement):
    alone = ss.run(study, SMALL | keys | {"jobs": 1}).losses["loss"]
    assert alone.is_unique
    assert ss.run(study, SMALL | keys | placement).losses["loss"].tolist() == alone.tolist()


def test_shipped_parts_move_from_idle_threads_to_processes(monkeypatch):
    places = []
    move = executor.Executor._move
    monkeypatch.setattr(executor.Executor, "_move", lambda *given: places.append(given[1]) or move(*given))
    for name, value in {"_THREAD_SECONDS": 0, "_TRIAL_SECONDS": 0, "_PROCESS_SECONDS": 0, "_BUSY_SHARE": 1e9}.items():
        monkeypatch.setattr(executor, name, value)
    keys = SMALL | {"sizes.max": 2**14, "replications": 30, "estimator": "flpr"}
    moved = ss.run("lpr_ar1", keys | {"jobs": 2}).losses["loss"]
    assert places == ["threads", "processes"]
    assert moved.tolist() == ss.run("lpr_ar1", keys | {"jobs": 1}).losses["loss"].tolist()


@pytest.mark.parametrize("keys", [{}, {"jobs": -1}, {"backend": "threads", "jobs": 3}, {"timeout": 60}], ids=str)
def test_a_closure_gives_the_losses_of_a_plain_loop(keys):
    scale = np.full(300_000, 2.0)

    def error(n, rng):
        return scale[-1] * rng.spawn(1)[0].random() / n

    assert losses(error, **keys) == by_hand(error)


def test_workers_are_new_interpreters_in_the_callers_present_surroundings(tmp_path, monkeypatch):
    losses(uniform, 1, jobs=2)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SCALE", "3")
    monkeypatch.setattr(os, "fork", None, raising=False)
    Path("shift").write_text("1")

    def error(n, rng):
        Path(f"{os.getpid()}.pid").touch()
        return float(os.environ["SCALE"]) + float(Path("shift").read_text())

    assert set(losses(error, jobs=2)) == {4}
    assert {int(file.stem) for file in Path().glob("*.pid")} - {os.getpid()}


def test_workers_run_a_module_as_it_now_is(package):
    for rare in (1, 22):
        package("library", f"def error(n, rng):\n    return {rare} if rng.random() == {DOOMED} else 0.5\n")
        sys.modules.pop("library", None)
        import library

        assert max(losses(library.error, jobs=2)) == rare


def test_a_large_grid_gives_the_losses_of_a_plain_loop():
    ladder = Ladder.of({"n": list(range(10, 21)), "p": list(range(10, 21))})
    fit = ss.verify(lambda n, p, rng: rng.random(), "1", ladder.plain(), 3)
    expected = [ss.stream(0, point.key, each).random() for point in ladder.points for each in range(3)]
    assert fit.losses["loss"].tolist() == expected


def test_what_cannot_be_pickled_is_refused_by_name():
    lock = threading.Lock()
    with pytest.raises(ss.InputError, match=r"cannot be sent to other processes.*lock"):
        losses(lambda n, rng: lock.locked() + uniform(n, rng), backend="processes")


@pytest.mark.parametrize("keys", [{}, {"jobs": 2}, {"backend": "threads", "jobs": 2}], ids=str)
def test_the_callers_signals_filters_and_environment_are_left_alone(keys):
    def state():
        handlers = [signal.getsignal(number) for number in signal.Signals]
        return handlers, list(warnings.filters), warnings.showwarning, dict(os.environ), np.geterr(), list(sys.path)

    losses(uniform, **keys)  # libraries add their own filters when they are first imported
    before = state()
    losses(uniform, **keys)
    assert state() == before


@pytest.mark.parametrize("keys", [{}, {"jobs": 2}], ids=str)
def test_it_runs_from_another_thread(keys):
    found = []
    thread = threading.Thread(target=lambda: found.extend(losses(uniform, **keys)))
    thread.start()
    thread.join()
    assert found == by_hand(uniform)


def test_a_function_in_a_worker_may_open_a_pool_and_use_joblib(package):
    package("library", "def halve(value):\n    return value / 2\n")

    def error(n, rng):
        import library

        (value,) = joblib.Parallel(2)([joblib.delayed(abs)(rng.random())])
        with multiprocessing.Pool(1) as pool:
            return pool.apply(library.halve, [value])

    found = ss.verify(error, None, [100], 1, jobs=2).losses["loss"]
    assert found.tolist() == [ss.stream(0, 100, 0).random() / 2]


def test_json_output_stays_clean_when_user_code_prints(tmp_path):
    code = "import os\ndef error(n, rng):\n    print('chatter')\n    return os.write(1, b'noise') * rng.random() / n\n"
    (tmp_path / "mine.py").write_text(code)
    words = ["run", "model._target_=mine.error", f"sizes={SIZES}", "replications=5", "--json"]
    done = subprocess.run([sys.executable, "-m", "simstudy", *words], cwd=tmp_path, capture_output=True, text=True)
    assert json.loads(done.stdout)["results"]
    assert "chatter" in done.stderr


# Warnings


def complaining(n, rng):
    if (draw := rng.random()) < 0.3:
        warnings.warn(f"no convergence at n = {n}", RuntimeWarning, stacklevel=1)
    return draw


@pytest.mark.parametrize("keys", [{}, {"jobs": 2}, {"backend": "threads", "jobs": 2}], ids=str)
def test_each_warning_is_counted_and_the_first_is_shown(keys):
    with pytest.warns(RuntimeWarning, match="no convergence") as shown:
        rows = ss.verify(complaining, None, SIZES, 50, **keys).losses
    assert len(shown) == 1
    assert rows["warning"].notna().tolist() == (rows["loss"] < 0.3).tolist()
    assert rows["warning"].dropna().iloc[0] == "RuntimeWarning: no convergence at n = 100"


@pytest.mark.parametrize("keys", [{}, {"jobs": 2}], ids=str)
def test_a_warning_that_the_caller_made_an_error_fails_its_replication(keys):
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "no convergence")
        found = losses(complaining, **keys)
    assert np.isnan(found).tolist() == [draw < 0.3 for draw in by_hand(lambda n, rng: rng.random())]


def test_a_warning_counts_for_its_own_estimator_even_if_it_is_hidden():
    estimators = {"quiet": abs, "loud": lambda x: np.log(x - 0.5)}
    study = ss.Study(model=lambda n, rng: rng.random(), estimators=estimators, sizes=[5], replications=200)
    with warnings.catch_warnings(action="ignore"):
        result = study.run()
    warned = result.table().query("measure == 'warned'").set_index("estimator")["value"]
    assert warned["loud"] == (result.losses.query("estimator == 'quiet'")["estimate"] < 0.5).mean()
    assert warned.get("quiet", 0) == 0


# A replication that ends its worker, or never ends


def segfault():
    faulthandler.disable()  # or the worker would print its stack
    ctypes.string_at(0)


def exhaust_memory():
    np.empty(2**50)


def fill_the_disk():
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize(
    ("mishap", "keys", "cause"),
    [
        (segfault, {"jobs": 2}, "crashed with SIGSEGV"),
        (exhaust_memory, {}, "ran out of memory"),
        (fill_the_disk, {"jobs": 2}, "was stopped by the machine: No space left"),
        (lambda: sum(range(10**15)), {"timeout": 0.5}, "did not end within timeout = 0.5 s"),
    ],
)
def test_a_crash_is_named(mishap, keys, cause):
    with pytest.raises(Crash, match=f"Replication 13 at n = 200 {cause}"):
        losses(doomed_by(mishap), **keys)


def test_the_command_names_a_crash_stores_no_failure_and_replays_it(cli):
    code = f"import os\ndef error(n, rng):\n    return os._exit(0) if (draw := rng.random()) == {DOOMED} else draw\n"
    Path("mine.py").write_text(code)
    run = cli("run", "model._target_=mine.error", f"sizes={SIZES}", "replications=20", "--out", "run")
    assert run.code == 4
    assert "Replication 13 at n = 200 ended its process with exit code 0" in run.err
    assert ss.load("run").losses["error"].isna().all()
    assert "Replication 13 at n = 200" in cli("replay", "run").out


def test_timeout_limits_one_replication_and_not_their_sum_or_numbas_compiling():
    @numba.njit
    def compiled(draw):
        return np.sort(np.full(3, draw))[0]

    def error(n, rng):
        time.sleep(0.01)
        return compiled(rng.random()) / n

    assert losses(error, timeout=1, jobs=1) == by_hand(uniform)


@pytest.mark.parametrize("backend", ["threads", "dask"])
def test_timeout_is_refused_where_it_could_not_act(backend):
    with pytest.raises(ss.InputError, match="timeout cannot stop a thread"):
        losses(uniform, timeout=1, backend=backend)


def test_a_worker_killed_from_outside_changes_nothing(tmp_path):
    marker = tmp_path / "died"

    def die_once():
        if not marker.exists():
            marker.touch()
            psutil.Process().kill()

    assert losses(doomed_by(die_once), jobs=2) == by_hand(uniform)
    assert marker.exists()


@pytest.mark.parametrize(
    ("how", "jobs", "moment"),
    [(signal.SIGINT, 1, "hang"), (signal.SIGINT, 2, "hang"), (signal.SIGKILL, 2, "hang"), (signal.SIGINT, 2, "start")],
)
def test_a_run_can_be_ended_and_leaves_no_process(tmp_path, monkeypatch, how, jobs, moment):
    monkeypatch.chdir(tmp_path)
    process = python(f"""
import pathlib, signal, time, simstudy as ss
signal.signal(signal.SIGINT, signal.default_int_handler)
def error(n, rng):
    if rng.random() == {DOOMED}:
        pathlib.Path("hangs").touch()
        time.sleep(1e6)
    return rng.random()
ss.verify(error, "1/n", {SIZES}, 20, jobs={jobs})
""")
    caller = psutil.Process(process.pid)
    wait_for(Path("hangs").exists if moment == "hang" else lambda: len(caller.children()) > 2)
    children = caller.children()
    process.send_signal(how)
    message = process.communicate(timeout=120)[1]
    wait_for(lambda: all(map(is_gone, children)))
    assert jobs > 1 or "It was in replication 13 at n = 200" in message


# The global random states


@numba.njit
def compiled_draw():
    return np.random.random()


GLOBAL = {
    "numpy": lambda n, rng: np.random.random(),
    "random": lambda n, rng: random.random(),
    "numba": lambda n, rng: compiled_draw(),
    "compiled": numba.njit(lambda n, rng: np.random.random()),
    "seldom": lambda n, rng: np.random.random() if n > 100 and rng.random() < 0.02 else rng.random(),
}
# The first draws that 0.2.0 gave, and that its stored runs hold.
RELEASED = {"numpy": 0.556974165028406, "random": 0.46702901148050946, "numba": 0.1904420320452368}


@pytest.mark.parametrize("name", GLOBAL)
def test_a_global_state_gives_distinct_and_repeatable_draws(name):
    first = losses(GLOBAL[name], 100)
    assert len(set(first)) == 300
    assert first[0] == RELEASED.get(name, first[0])
    GLOBAL[name](1, np.random.default_rng())
    assert losses(GLOBAL[name], 100, jobs=2) == first
    assert set(losses(GLOBAL[name], 100, seed=1)).isdisjoint(first)


def test_the_callers_random_states_are_left_alone():
    seed_numba = numba.njit(lambda: np.random.seed(5))
    seed_numba()
    np.random.seed(5)
    random.seed(5)
    losses(lambda n, rng: np.random.normal() ** 2 + random.random() + compiled_draw())
    assert np.random.random() == compiled_draw() == np.random.RandomState(5).random()
    assert random.random() == random.Random(5).random()


def test_a_pilot_and_an_example_neither_use_nor_change_the_callers_random_state(tmp_path):
    def model(n, rng):
        x = np.random.normal(size=n)
        return x, x + np.random.normal(size=n)

    def run(seed):
        np.random.seed(seed)
        study = ss.Study(model=model, estimator=ss.LPR(), truth="x", sizes=SIZES, replications=3)
        found = study.run(out=tmp_path / str(seed)).losses["loss"].tolist()
        assert np.random.random() == np.random.RandomState(seed).random()
        return found

    assert run(1) == run(2)


def test_a_function_that_seeds_the_global_state_from_its_stream_keeps_its_draws():
    def error(n, rng):
        np.random.seed(rng.integers(2**32))
        return np.random.random()

    assert losses(error) == by_hand(error)


def test_threads_refuse_a_global_state():
    with pytest.raises(ss.InputError, match="numpy's global random state"):
        losses(GLOBAL["numpy"], backend="threads", jobs=2)


def test_estimators_that_share_a_global_state_do_not_change_each_other():
    def jitter(data):
        return data + np.random.random()

    def estimates(*names):
        estimators = dict.fromkeys(names, jitter)
        table = ss.Study(model=uniform, estimators=estimators, truth=0, sizes=SIZES, replications=5).run().losses
        return table[table["estimator"] == "B"]["estimate"].tolist()

    assert estimates("A", "B") == estimates("B", "C")


# The machine


def test_workers_are_limited_to_what_memory_allows(monkeypatch):
    monkeypatch.setattr(machine, "available_memory", lambda: 4 * 10**9)
    assert machine.workers(16, shared=10**9, each=10**9, processes=False) == 3
    assert machine.workers(16, shared=10**9, each=10**9, processes=True) == 1


@pytest.mark.parametrize(
    "variables", [{"MEM_PER_NODE": 2048, "CPUS_PER_TASK": 1}, {"MEM_PER_CPU": 2048, "CPUS_ON_NODE": 1}], ids=str
)
def test_a_slurm_job_sees_its_own_memory_and_cores(monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    assert machine.available_memory() < 2**31
    assert machine.cores() == 1


@pytest.mark.parametrize(
    ("membership", "file"),
    [("0::/job/step", "job/memory.max"), ("4:memory:/job/step", "memory/job/memory.limit_in_bytes")],
)
def test_the_limit_of_an_enclosing_control_group_counts(tmp_path, monkeypatch, membership, file):
    (tmp_path / "membership").write_text(f"3:cpu:/other\n{membership}\n")
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(f"{2**31}\n")
    (tmp_path / "memory.max").write_text("max\n")
    monkeypatch.setattr(machine, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    assert machine.available_memory() < 2**31
