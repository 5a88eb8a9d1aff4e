"""Back ends on this machine: the same losses everywhere, crashes named, and the caller left alone."""

import ctypes
import errno
import faulthandler
import json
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
from joblib.externals.loky import get_reusable_executor

import simstudy as ss
from simstudy.ladder import Ladder
from simstudy.parallel import Crash, beacon, machine, processes

SIZES = [100, 200, 400]
SMALL = {"sizes.min": 256, "sizes.max": 1024, "replications": 8, "expect": None}
DOOMED = ss.stream(0, 200, 13).random()  # the first draw of replication 13 at n = 200
PLACEMENTS = [{"jobs": 1}, {"backend": "threads", "jobs": 1}, {"backend": "processes", "jobs": 2}]

pytestmark = pytest.mark.usefixtures("no_figures")
forking = pytest.mark.skipif(sys.platform != "linux", reason="workers are forked on Linux only")


@pytest.fixture
def no_fork(monkeypatch):
    """As on macOS and Windows."""
    monkeypatch.setattr(processes, "can_fork", lambda: False)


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


def abort():
    faulthandler.disable()
    os.abort()


def segfault():
    faulthandler.disable()  # pytest's would print the stack
    ctypes.string_at(0)


def quit_quietly():
    os._exit(0)


def kill_self():
    os.kill(os.getpid(), signal.SIGKILL)


def exhaust_memory():
    np.empty(2**50)


def fill_the_disk():
    raise OSError(errno.ENOSPC, "No space left on device")


def python(script, *arguments, **options):
    Path("script.py").write_text(script)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "script.py", *arguments], **pipes, **options)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("study", "keys"),
    [("lpr_ar1", {}), ("lpr_ar1", {"sampling": "paths", "nested": True}), ("kde_ar1", {"precision": 0.1})],
)
@pytest.mark.parametrize("placement", [{"backend": "threads", "jobs": 4}, {"backend": "processes", "jobs": 2}], ids=str)
def test_shipped_parts_give_the_same_losses_on_every_back_end(study, keys, placement):
    alone = ss.run(study, SMALL | keys | {"jobs": 1}).losses["loss"]
    assert alone.is_unique
    assert ss.run(study, SMALL | keys | placement).losses["loss"].tolist() == alone.tolist()


@pytest.mark.parametrize("placement", [*PLACEMENTS, {"backend": "threads", "jobs": 3}, {"timeout": 60}], ids=str)
def test_a_closure_gives_the_losses_of_a_plain_loop(placement):
    scale = np.array([2.0])

    def error(n, rng):
        return scale[0] * rng.spawn(1)[0].random() / n

    assert losses(error, **placement) == by_hand(error)


@forking
def test_a_long_run_spreads_to_several_processes():
    def error(n, rng):
        time.sleep(0.004)
        return os.getpid()

    assert len(set(losses(error, 60, jobs=2))) == 2


def test_a_large_grid_gives_the_losses_of_a_plain_loop():
    ladder = Ladder.of({"n": list(range(10, 21)), "p": list(range(10, 21))})
    fit = ss.verify(lambda n, p, rng: rng.random(), "1", ladder.plain(), 3)
    expected = [ss.stream(0, point.key, each).random() for point in ladder.points for each in range(3)]
    assert fit.losses["loss"].tolist() == expected


def test_a_plain_function_needs_neither_numba_nor_pandas():
    script = "import sys, simstudy; simstudy.verify(lambda n, rng: 1 / n, '1/n', [1, 2, 4], 5); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numba", "pandas", "matplotlib", "hydra"} & set(loaded)


# A replication that ends its process, or never ends


@forking
@pytest.mark.parametrize(
    ("mishap", "cause"),
    [
        (segfault, "Segmentation fault"),
        (abort, "Aborted"),
        (quit_quietly, "exit code 0"),
        (kill_self, "SIGKILL"),
        (exhaust_memory, "out of memory"),
        (fill_the_disk, "No space left"),
    ],
)
def test_a_crash_is_named_under_default_settings(mishap, cause):
    with pytest.raises(Crash, match=f"Replication 13 at n = 200 .*{cause}"):
        losses(doomed_by(mishap))


def test_a_crash_is_named_where_workers_are_not_forked(no_fork):
    with pytest.raises(Crash, match=r"Replication 13 at n = 200 .*Segmentation fault"):
        losses(doomed_by(segfault), backend="processes", jobs=1)


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_exit_in_the_callers_own_process_is_an_error(jobs):
    real_exit = os._exit
    with pytest.raises(Crash, match=r"Replication 13 at n = 200 .*exit code 0"):
        losses(doomed_by(quit_quietly), backend="threads", jobs=jobs)
    assert os._exit is real_exit


def test_a_crash_that_takes_the_caller_with_it_is_still_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    process = python(f"""
import ctypes, simstudy as ss
draws = []
def error(n, rng):
    draws.append(rng.random())
    return ctypes.string_at(0) if draws[-1] == {DOOMED} else 1 / n
ss.verify(error, "1/n", {SIZES}, 20)
""")
    assert "Python died in replication 13 at n = 200" in process.communicate()[1]


@pytest.mark.parametrize("call", ["ctypes.string_at(0)", "os._exit(0)", "time.sleep(1e6)"])
def test_the_command_names_a_crash_stores_no_failure_and_replays_it(cli, call):
    code = f"""
import ctypes, faulthandler, itertools, os, time
calls = []
counter = itertools.count()
def error(n, rng):
    calls.append(next(counter))
    draw = rng.random()
    if draw == {DOOMED}:
        faulthandler.disable()
        {call}
    return draw / n
"""
    Path("mine.py").write_text(code)
    limit = ["timeout=0.5"] if "sleep" in call else []
    run = cli("run", "model._target_=mine.error", f"sizes={SIZES}", "replications=20", *limit, "--out", "run")
    assert run.code == 4
    assert "Replication 13 at n = 200" in run.err
    assert ss.load("run").losses["error"].isna().all()
    replay = cli("replay", "run")
    assert "eplication 13 at n = 200" in replay.out + replay.err


@forking
def test_a_crash_in_a_models_pilot_draw_is_named():
    with pytest.raises(Crash, match=r"n = 100 \(a pilot draw\) .*Segmentation fault"):
        ss.Study(model=lambda n, rng: segfault(), estimator=ss.LPR(), truth="x", sizes=SIZES)


def test_timeout_stops_code_that_never_returns_to_the_interpreter():
    with pytest.raises(Crash, match=r"Replication 13 at n = 200 did not end within timeout = 0.3 s"):
        losses(doomed_by(lambda: sum(range(10**15))), timeout=0.3)


def test_timeout_limits_one_replication_and_not_their_sum():
    def error(n, rng):
        time.sleep(0.02)
        return uniform(n, rng)

    assert losses(error, timeout=1, jobs=1) == by_hand(uniform)


def test_timeout_is_refused_where_it_could_not_act():
    with pytest.raises(ss.InputError, match="timeout cannot stop a thread"):
        losses(uniform, timeout=1, backend="threads")


@forking
def test_a_slow_replication_is_mentioned(monkeypatch, capsys):
    monkeypatch.setattr(beacon, "_FIRST_NOTICE", 0.2)
    losses(doomed_by(lambda: time.sleep(1)))
    assert "replication 13 at n = 200 has run for" in capsys.readouterr().err


@forking
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_hanging_run_can_be_ended_and_leaves_no_process(tmp_path, monkeypatch, how):
    monkeypatch.chdir(tmp_path)
    process = python(f"""
import os, pathlib, signal, time, simstudy as ss
signal.signal(signal.SIGINT, signal.default_int_handler)
def error(n, rng):
    if rng.random() == {DOOMED}:
        pathlib.Path(f"{{os.getpid()}}.worker").touch()
        time.sleep(1e6)
    return 1 / n
ss.verify(error, "1/n", {SIZES}, 20)
""")
    wait_for(lambda: list(Path().glob("*.worker")))
    process.send_signal(how)
    message = process.communicate()[1]
    wait_for(lambda: is_gone(int(next(Path().glob("*.worker")).stem)))
    assert how == signal.SIGKILL or "It was in replication 13 at n = 200" in message


def test_a_worker_killed_from_outside_changes_nothing(tmp_path):
    marker = str(tmp_path / "died")

    def die_once():
        if not os.path.exists(marker):
            Path(marker).touch()
            kill_self()

    assert losses(doomed_by(die_once), backend="processes", jobs=2) == by_hand(uniform)
    assert os.path.exists(marker)


# Side effects


def test_changes_to_the_callers_objects_are_kept():
    seen = []
    calls = 0
    totals = np.zeros(1)

    def append(n, rng):
        seen.append(n)
        return uniform(n, rng)

    def count(n, rng):
        nonlocal calls
        calls += 1
        return uniform(n, rng)

    def add(n, rng):
        totals[0] += n
        return uniform(n, rng)

    for error in (append, count, add):
        assert losses(error) == by_hand(uniform)
    assert sorted(seen) == sorted(20 * SIZES)
    assert calls == 60
    assert totals[0] == 20 * sum(SIZES)


def test_a_rare_change_is_kept_too():
    seen = {}
    losses(doomed_by(lambda: seen.update(doomed=True)))
    assert seen == {"doomed": True}


def test_an_open_file_gets_every_line(tmp_path):
    with open(tmp_path / "log", "w") as log:
        losses(lambda n, rng: log.write("line\n") / n)
    assert (tmp_path / "log").read_text() == 60 * "line\n"


@forking
def test_a_cache_does_not_cost_the_protection_against_crashes():
    cache = {}
    crashing = doomed_by(segfault)
    with pytest.raises(Crash, match="Replication 13 at n = 200"):
        losses(lambda n, rng: cache.setdefault(n, 2) * crashing(n, rng))


def test_prints_and_warnings_reach_the_caller(capsys):
    def complain():
        print("ill-conditioned")
        warnings.warn("no convergence", RuntimeWarning, stacklevel=1)

    with pytest.warns(RuntimeWarning, match="no convergence"):
        losses(doomed_by(complain), backend="processes")
    assert capsys.readouterr().out == "ill-conditioned\n"


def test_json_output_stays_clean_when_user_code_prints(tmp_path):
    code = "import os\ndef error(n, rng):\n    print('chatter')\n    return os.write(1, b'noise') * rng.random() / n\n"
    (tmp_path / "mine.py").write_text(code)
    words = ["run", "model._target_=mine.error", f"sizes={SIZES}", "replications=5", "--json"]
    done = subprocess.run([sys.executable, "-m", "simstudy", *words], cwd=tmp_path, capture_output=True, text=True)
    assert json.loads(done.stdout)["results"]
    assert "chatter" in done.stderr


def test_what_cannot_be_pickled_is_refused_by_name(no_fork):
    lock = threading.Lock()
    with pytest.raises(ss.InputError, match=r"cannot be sent to other processes.*lock"):
        losses(lambda n, rng: lock.locked() + uniform(n, rng), backend="processes")


@pytest.mark.parametrize("placement", [*PLACEMENTS, {"backend": "threads", "jobs": 2}], ids=str)
def test_the_callers_signals_filters_and_environment_are_left_alone(placement):
    def state():
        handlers = [signal.getsignal(number) for number in signal.Signals]
        return handlers, list(warnings.filters), dict(os.environ), np.geterr(), sys.stdout, psutil.Process().children()

    losses(uniform, **placement)  # libraries add their own filters when they are first imported
    before = state()
    losses(uniform, **placement)
    assert state() == before


def test_it_runs_from_another_thread_and_from_a_pools_worker():
    found = []
    thread = threading.Thread(target=lambda: found.extend(losses(uniform)))
    thread.start()
    thread.join()
    assert found == by_hand(uniform)
    with multiprocessing.Pool(1) as pool:
        assert pool.apply(losses, [uniform]) == by_hand(uniform)


# Pools of the user's own


def halve(value):
    return value / 2


def pooled(n, rng):
    with multiprocessing.Pool(1) as pool:
        return pool.apply(halve, [uniform(n, rng)])


@pytest.mark.parametrize("placement", PLACEMENTS, ids=str)
def test_a_function_may_open_a_pool(placement):
    assert losses(pooled, 2, **placement) == [loss / 2 for loss in by_hand(uniform, 2)]


def test_a_function_may_open_a_pool_in_a_worker_that_was_not_forked(no_fork):
    assert losses(pooled, 2, backend="processes", jobs=1) == [loss / 2 for loss in by_hand(uniform, 2)]


def test_a_function_may_use_joblib_when_the_caller_has():
    def error(n, rng):
        return joblib.Parallel(2)([joblib.delayed(abs)(uniform(n, rng))])[0]

    expected = by_hand(error, 2)
    assert losses(error, 2, jobs=1) == expected
    get_reusable_executor().shutdown()


# Random state that replications share

OWN = np.random.default_rng(1)
LEGACY = np.random.RandomState(1)


@numba.njit
def compiled_draw():
    return np.random.random()


SHARED = {
    "numpy": lambda n, rng: np.random.random(),
    "random": lambda n, rng: random.random(),
    "a Generator": lambda n, rng: OWN.random(),
    "a RandomState": lambda n, rng: LEGACY.random(),
    "numba": lambda n, rng: compiled_draw(),
    "seldom": lambda n, rng: np.random.random() if rng.random() < 0.1 else rng.random(),
}


@pytest.mark.parametrize("name", SHARED)
def test_shared_random_state_gives_distinct_and_repeatable_draws(name):
    first = losses(SHARED[name], 100)
    assert len(set(first)) == 300
    SHARED[name](1, np.random.default_rng())
    for placement in PLACEMENTS:
        assert losses(SHARED[name], 100, **placement) == first
    assert set(losses(SHARED[name], 100, seed=1)).isdisjoint(first)


@pytest.mark.parametrize("placement", PLACEMENTS, ids=str)
def test_the_callers_random_state_is_left_alone(placement):
    np.random.seed(5)
    random.seed(5)
    losses(lambda n, rng: np.random.normal() ** 2 + random.random(), **placement)
    assert np.random.random() == np.random.RandomState(5).random()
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


def test_threads_refuse_shared_random_state():
    with pytest.raises(ss.InputError, match="numpy's global random state"):
        losses(SHARED["numpy"], backend="threads", jobs=2)


def test_estimators_that_share_random_state_do_not_change_each_other():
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
