"""How many workers this machine's cores and memory allow."""

from contextlib import suppress
from pathlib import Path

import psutil

from simstudy.errors import require
from simstudy.study.base import Study

_PER_PROCESS = 250 * 2**20
_PER_LOSS = 200  # bytes, at the peak of merging and judging the table


def available_memory() -> int:
    """The least of what the system, the container and the process's own limit leave."""
    room, process = [psutil.virtual_memory().available], psutil.Process()
    for limit in ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            room.append(int(Path(limit).read_text()) - process.memory_info().rss)
    if hasattr(psutil, "RLIMIT_AS") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        room.append(cap - process.memory_info().vms)
    return max(min(room), 0)


def workers(study: Study, processes: bool = False) -> int:
    """The number asked for, cut to what memory allows. A study that one worker cannot hold is refused."""
    from joblib import cpu_count

    settings, room = study.settings, available_memory()
    wanted = settings.jobs if settings.jobs and settings.jobs > 0 else cpu_count()
    stored = _PER_LOSS * len(study.sizes) * (settings.budget if settings.precision else settings.replications)
    shared, each = (0, 0) if settings.scheduler else study.memory()
    key, amount = ("replications", settings.replications) if stored > shared + each else ("sizes.max", study.sizes[-1])
    needed = stored + shared + each
    require(
        needed <= room,
        key,
        f"= {amount:,} needs about {needed / 1e9:,.1f} GB of memory, and {room / 1e9:,.1f} GB is available.",
    )
    if processes:
        shared, each = 0, shared + each + _PER_PROCESS
    return max(1, min(wanted, (room - stored - shared) // max(each, 1)))
