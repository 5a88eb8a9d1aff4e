"""A worker's limit on the time of one replication."""

import faulthandler
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

TIMEOUT_EXIT_CODE = 1  # that of faulthandler
_SLACK = 0.01  # of the limit; winding the watchdog costs 0.1 ms, so it is not wound more often than this


@contextmanager
def watchdog(seconds: float) -> Iterator[Callable[[], None]]:
    """End this process if `seconds` pass between calls of the function that is yielded.

    The watchdog is a thread in C, so code that never returns to the interpreter cannot stop it. It rests while numba
    compiles.
    """
    wound = 0.0
    with ExitStack() as stack:
        nowhere = stack.enter_context(open(os.devnull, "w"))

        def wind() -> None:
            nonlocal wound
            wound = time.monotonic()
            faulthandler.dump_traceback_later((1 + _SLACK) * seconds, file=nowhere, exit=True)

        def restart() -> None:
            if time.monotonic() - wound > _SLACK * seconds:
                wind()

        if "numba" in sys.modules:
            stack.enter_context(_resting_while_compiling(wind))
        stack.callback(faulthandler.cancel_dump_traceback_later)
        wind()
        yield restart


def _resting_while_compiling(wind: Callable[[], None]) -> Any:
    from numba.core import event

    class Listener(event.Listener):
        depth = 0

        def on_start(self, event: Any) -> None:
            self.depth += 1
            faulthandler.cancel_dump_traceback_later()

        def on_end(self, event: Any) -> None:
            self.depth -= 1
            if not self.depth:
                wind()

    return event.install_listener("numba:compiler_lock", Listener())
