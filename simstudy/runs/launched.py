"""A sweep's cells as jobs of a batch system, through submitit.

Hydra's own launcher gives up at the first failed job and keeps the ids to itself, so the jobs are submitted here.
They outlive the command that sent them, and the next command waits for them before it sends any.
"""

import getpass
import json
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import psutil

from simstudy import files
from simstudy.config import launcher as launchers
from simstudy.config.launcher import SLURM, Launcher
from simstudy.errors import InputError, RunError, shorten

_LOGS = "launcher"
_RECEIPT = "jobs.json"
_INTERRUPTED = 130  # the exit code after SIGTERM
_SLOWEST_POLL = 30.0  # seconds between questions to the scheduler, once jobs have run for a while
_SHARED_DISK_LAG = 10.0  # seconds after which a file that a node wrote should be visible here


@dataclass(frozen=True)
class Receipt:
    """The jobs that were sent last.

    Attributes:
        cluster: "slurm" or "local".
        logs: The folder of a job's files, with %j for its id.
        jobs: Each one's id, by the name of its cell's folder.
    """

    cluster: str
    logs: str
    jobs: dict[str, str]

    def paths(self, job: str) -> Any:
        """Where submitit keeps a job's logs and its answer."""
        from submitit import Job

        return Job(self.logs, job).paths

    def unanswered(self) -> list[str]:
        """The jobs that have stored no answer."""
        return [job for job in self.jobs.values() if not self.paths(job).result_pickle.exists()]

    def under_way(self) -> list[str]:
        """The jobs that are queued or running."""
        jobs = self.unanswered()
        if self.cluster != SLURM:
            return [job for job in jobs if _is_local_job(int(job))]
        return _in_queue(jobs) if jobs else []


def run_members(words: Sequence[str], folder: Path, places: Sequence[Path]) -> dict[Path, str]:
    """Finish each cell in a job of its own, and wait for all. Returns the cause of each one that failed.

    Args:
        words: The launcher's settings, as typed.
        folder: The sweep's folder.
        places: The folders of the cells to run.
    """
    if not places:
        return {}
    receipt = _submit(launchers.check(words), folder.resolve(), places)
    for name, job in receipt.jobs.items():
        _say(f"Job {job} runs {name}.")
    _wait(receipt)
    if receipt.cluster == SLURM:
        visible = time.monotonic() + _SHARED_DISK_LAG
        while receipt.unanswered() and time.monotonic() < visible:
            time.sleep(1)
    causes = {place: _failure(receipt, receipt.jobs[place.name]) for place in places}
    return {place: cause for place, cause in causes.items() if cause}


def await_earlier(folder: Path) -> None:
    """Wait for the jobs that an interrupted command left behind, so that no cell runs twice."""
    file = folder / _LOGS / _RECEIPT
    if not file.exists():
        return
    try:
        receipt = Receipt(**json.loads(file.read_bytes()))
    except (ValueError, TypeError):
        raise InputError(f"{file} is damaged. Delete it once none of this sweep's jobs is in the queue.") from None
    if jobs := receipt.under_way():
        _say(f"Waiting for the jobs that were sent before: {' '.join(jobs)}.")
        _wait(receipt)
    file.unlink()


def _submit(launcher: Launcher, folder: Path, places: Sequence[Path]) -> Receipt:
    from submitit import AutoExecutor

    (folder / _LOGS).mkdir(exist_ok=True)
    common = dict(launcher.common)
    logs = os.path.abspath(common.pop("submitit_folder").replace("${hydra.sweep.dir}", str(folder / _LOGS)))
    special = {f"{launcher.cluster}_{name}": value for name, value in launcher.special.items()}
    requeues = {name: special.pop(name) for name in list(special) if name.endswith("max_num_timeout")}
    executor = AutoExecutor(logs, cluster=launcher.cluster, **requeues)
    executor.update_parameters(**common, **special)

    try:
        sent = executor.map_array(_Job(common["cpus_per_task"]), [place.resolve() for place in places])
    except RuntimeError as error:  # as each of submitit's is
        remedy = f"Correct the setting with: simstudy resume {folder} hydra.launcher.KEY=VALUE"
        raise InputError(f"SLURM refused the jobs: {shorten(error, 300)}. {remedy}") from None
    receipt = Receipt(launcher.cluster, logs, {place.name: each.job_id for place, each in zip(places, sent)})
    files.write(folder / _LOGS / _RECEIPT, json.dumps(asdict(receipt)))
    return receipt


def _wait(receipt: Receipt) -> None:
    start = time.monotonic()
    try:
        while receipt.under_way():
            time.sleep(min(_SLOWEST_POLL, 0.2 + (time.monotonic() - start) / 20))
    except KeyboardInterrupt as interruption:
        if receipt.cluster == SLURM:
            arrays = sorted({job.partition("_")[0] for job in receipt.jobs.values()})
            interruption.add_note(f"The jobs run on. To stop them: scancel {' '.join(arrays)}.")
        raise


def _in_queue(jobs: list[str]) -> list[str]:
    """Ask squeue, which unlike sacct needs no accounting database. While it cannot answer, all jobs count as queued."""
    command = ["squeue", "--noheader", "--all", "--array", "--format=%i", f"--user={getpass.getuser()}"]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SQUEUE_")}  # its filters
    try:
        answer = subprocess.run(command, capture_output=True, text=True, env=environment)
    except FileNotFoundError:
        raise RunError(f"The jobs {' '.join(jobs)} may still be running, and squeue is not on PATH.") from None
    if answer.returncode:
        _say(f"squeue failed, and will be asked again: {shorten(answer.stderr, 200)}")
        return jobs
    queued = set(answer.stdout.split())
    return [job for job in jobs if job in queued]


def _is_local_job(pid: int) -> bool:
    """A local job's id is that of its process, which another program may have been given since."""
    with suppress(psutil.Error):
        return "submitit.local._local" in psutil.Process(pid).cmdline()
    return False


def _failure(receipt: Receipt, job: str) -> str | None:
    """Why a job that has ended did not finish its cell; None if it did."""
    paths = receipt.paths(job)
    if paths.result_pickle.exists():
        status, answer = pickle.loads(paths.result_pickle.read_bytes())
        if status == "success":
            return answer
        error = answer.strip().splitlines()[-1]
        if "timed-out" in error:
            return f"Job {job} reached its time limit. Resume it, perhaps with a larger hydra.launcher.timeout_min."
        return f"Job {job} was stopped: {shorten(error, 250)}"
    log = paths.stderr if paths.stderr.exists() else paths.stdout
    if not log.exists():
        return f"Job {job} left no log: it was cancelled in the queue, or its node cannot write to {paths.folder}."
    lines = log.read_text(errors="replace").strip().splitlines()
    from_slurm = [line for line in lines if line.startswith("slurmstepd")]  # of cancelling, time and memory
    last_words = " ".join((from_slurm or lines)[-2:])
    return f"Job {job} ended without a result. {shorten(last_words, 400)} (from {log})"


def _say(message: str) -> None:
    print(f"simstudy: {message}", file=sys.stderr, flush=True)


@dataclass(frozen=True)
class _Job:
    """What runs on the node: `simstudy resume CELL`. It returns the cause of the cell's failure, or None.

    At a time limit or a preemption submitit raises in this process. The cell therefore runs in a child, where no
    replication can be blamed for that, and which is interrupted as by Ctrl-C.
    """

    cores: int | None

    def __call__(self, place: Path) -> str | None:
        command = [sys.executable, "-m", "simstudy", "resume", str(place), "--json"]
        environment = os.environ | ({"LOKY_MAX_CPU_COUNT": str(self.cores)} if self.cores else {})
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as child:
            try:
                printed, _ = child.communicate()
            finally:
                child.terminate()
        if child.returncode == _INTERRUPTED or not printed:  # no answer is stored, as SLURM may run the job again
            sys.exit(f"The cell was stopped, with the exit code {child.returncode}.")
        return json.loads(printed).get("error")

    def checkpoint(self, place: Path) -> Any:
        """Have submitit queue the job again after a preemption. It resumes from the cell's folder."""
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self, place)
