"""Running replications: in this process, in supervised workers, or on a Dask cluster.

This package knows a study only as `Work`, a function from random streams to a batch of results.
"""

from simstudy.parallel.executor import Executor, Progress
from simstudy.parallel.once import Once
from simstudy.parallel.placement import Placement
from simstudy.parallel.runner import replicate
from simstudy.parallel.work import Crash, MachineFault, Work, machine_failure

__all__ = ["Crash", "Executor", "MachineFault", "Once", "Placement", "Progress", "Work", "machine_failure", "replicate"]
