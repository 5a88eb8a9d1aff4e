"""Running replications: in the calling thread, in joblib's threads or workers, or on a Dask cluster.

This package knows a study only as `Work`: cells, each a function from random streams to results.
"""

from simstudy.parallel.executor import Executor, Progress
from simstudy.parallel.placement import Code, Placement
from simstudy.parallel.work import Crash

__all__ = ["Code", "Crash", "Executor", "Placement", "Progress"]
