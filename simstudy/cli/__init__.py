"""The command line. Each command's module is imported only when it runs."""

import errno
import faulthandler
import os
import shlex
import signal
import sys
import threading
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from simstudy.cli.arguments import parse
from simstudy.cli.output import Output
from simstudy.errors import InputError, RunError


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, by default the process's own, and give its exit code."""
    words = list(sys.argv[1:] if argv is None else argv)
    output = Output("--json" in words, shlex.join(["simstudy", *(word for word in words if word != "--json")]))
    if argv is None:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # as a scheduler sends at its time limit
        faulthandler.enable()  # so that compiled code which crashes this process shows where
        sys.unraisablehook = _repeat_lost_interruption
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # replications are the unit of parallel work
    if imported := sys.modules.get("simstudy.parallel.modules"):  # by an earlier command in this process
        imported.expire()
    try:
        arguments = parse(words)
        with output:
            code = import_module(f"simstudy.cli.{arguments.command}").execute(arguments, output)
        output.deliver()
        return int(code)
    except InputError as error:
        return output.fail(2, str(error))
    except KeyboardInterrupt as interruption:
        return output.fail(130, _with_notes("Interrupted.", interruption))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return 4
    except RunError as error:
        return output.fail(4, _with_notes(str(error), error))
    except MemoryError:
        return output.fail(4, "The machine ran out of memory.")
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return output.fail(4, f"The disk is full: {error}.")
        return output.fail(4, f"A file operation failed: {error}.")
    except Exception as error:
        import traceback

        traceback.print_exc()
        return output.fail(4, f"The run failed with {type(error).__name__}, which is a fault in simstudy.")


def _with_notes(message: str, error: BaseException) -> str:
    return " ".join([message, *getattr(error, "__notes__", ())])


def _repeat_lost_interruption(unraisable: Any) -> None:
    """Python drops an exception that is raised in a callback, as numba has them. A Ctrl-C must not be lost there."""
    if issubclass(unraisable.exc_type, KeyboardInterrupt):
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGTERM)).start()
    else:
        sys.__unraisablehook__(unraisable)
