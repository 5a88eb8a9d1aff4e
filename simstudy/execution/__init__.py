"""Running replications: in this process, in supervised workers, or on a Dask cluster.

This package knows a study only as `Work`, a function from random streams to a batch of results.
"""

from simstudy.execution.executor import Executor, Progress
from simstudy.execution.once import Once
from simstudy.execution.placement import Placement
from simstudy.execution.runner import replicate
from simstudy.execution.work import Crash, MachineFault, Work, machine_failure

__all__ = ["Crash", "Executor", "MachineFault", "Once", "Placement", "Progress", "Work", "machine_failure", "replicate"]
