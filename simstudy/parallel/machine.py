"""The cores and memory that this process may use: the machine's, less what a container or a batch job withholds."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

_PROCESS_BYTES = 250 * 2**20  # an interpreter that has loaded numpy and numba
_MEMBERSHIP = Path("/proc/self/cgroup")
_CGROUPS = Path("/sys/fs/cgroup")

_granted: dict[str, int] = {}  # under the names of SLURM's variables


def grant(cores: int | None, gigabytes: int | None) -> None:
    """Hold this process, a job, to what it was submitted with. A launcher on one machine enforces neither."""
    if cores:
        _granted["CPUS_PER_TASK"] = cores
    if gigabytes:
        _granted["MEM_PER_NODE"] = gigabytes * 1024


def cores() -> int:
    """joblib counts affinity and containers' quotas. SLURM need not enforce either, so its own word counts too."""
    from joblib import cpu_count

    granted = _slurm("CPUS_PER_TASK") or _slurm("CPUS_ON_NODE")
    return int(min(cpu_count(), granted or cpu_count()))


def available_memory() -> int:
    """The bytes left by the tightest of the system, the control groups, the SLURM job and the process's own limit."""
    process = psutil.Process()
    usage = process.memory_info()
    room = [psutil.virtual_memory().available]
    room += [limit - usage.rss for limit in _cgroup_limits()]
    megabytes = _slurm("MEM_PER_NODE") or _slurm("MEM_PER_CPU") * _slurm("CPUS_ON_NODE")
    if megabytes:
        room.append(megabytes * 2**20 - usage.rss)
    if hasattr(psutil, "RLIMIT_AS"):
        cap = process.rlimit(psutil.RLIMIT_AS)[0]
        if cap != psutil.RLIM_INFINITY:
            room.append(cap - usage.vms)
    return int(max(min(room), 0))


def workers(jobs: int | None, shared: int, each: int, processes: bool) -> int:
    """The number of workers asked for, or else of cores, cut to what memory allows.

    Args:
        shared: The bytes that all replications share. Every process needs its own copy.
        each: The bytes that a running replication needs.
    """
    if processes:
        fitting = available_memory() // (shared + each + _PROCESS_BYTES)
    else:
        fitting = (available_memory() - shared) // max(each, 1)
    return int(max(1, min(jobs or cores(), fitting)))


def _slurm(name: str) -> int:
    """A count from the job's environment; 0 outside a job."""
    value = os.environ.get(f"SLURM_{name}", "")
    return int(value) if value.isdigit() else _granted.get(name, 0)


def _cgroup_limits() -> Iterator[int]:
    """The memory limits of this process's control group and of all above it, in either version's layout."""
    if not _MEMBERSHIP.exists():
        return
    for line in _MEMBERSHIP.read_text().splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers:
            root = _CGROUPS
            name = "memory.max"
        elif "memory" in controllers.split(","):
            root = _CGROUPS / "memory"
            name = "memory.limit_in_bytes"
        else:
            continue
        own = Path(group.lstrip("/"))
        for level in (own, *own.parents):
            with suppress(OSError, ValueError):  # the level is hidden from a container, or its limit is "max"
                yield int((root / level / name).read_text())
