"""The warnings that replications issue. Each is counted, and the caller sees one from each line of code."""

import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

# Python hides these by default, as they speak of the code and not of a sample.
_UNCOUNTED = (DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning)


class Issued(NamedTuple):
    """One warning, as `warnings.warn_explicit` takes it."""

    message: str
    category: type[Warning]
    filename: str
    lineno: int


class _OfThread(threading.local):
    """What one thread has heard.

    Attributes:
        texts: The warnings since the running cell last emptied this list.
        firsts: The first warning from each line of code; None while the thread is not listening.
    """

    def __init__(self) -> None:
        self.texts: list[str] = []
        self.firsts: dict[tuple[str, int], Issued] | None = None


_thread = _OfThread()
_lock = threading.Lock()
_listeners: list[None] = []  # one for each thread that listens; the filters belong to the whole process
_catching = ExitStack()


def heard() -> list[str]:
    """The list to which this thread's warnings are appended while it is `listening`."""
    return _thread.texts


@contextmanager
def listening() -> Iterator[dict[tuple[str, int], Issued]]:
    """Collect this thread's warnings instead of showing them. Those that the filters turn into errors still raise."""
    outer = _thread.texts, _thread.firsts
    _thread.texts = []
    firsts: dict[tuple[str, int], Issued] = {}
    _thread.firsts = firsts
    with _lock:
        if not _listeners:
            _catch_all()
        _listeners.append(None)
    try:
        yield firsts
    finally:
        _thread.texts, _thread.firsts = outer
        with _lock:
            _listeners.pop()
            if not _listeners:
                _catching.close()


def _catch_all() -> None:
    show = warnings.showwarning

    def hear(message: Warning | str, category: type[Warning], filename: str, lineno: int, *rest: Any) -> None:
        if _thread.firsts is None:
            show(message, category, filename, lineno, *rest)
            return
        _thread.firsts.setdefault((filename, lineno), Issued(str(message), category, filename, lineno))
        if not issubclass(category, _UNCOUNTED):
            _thread.texts.append(f"{category.__name__}: {message}")

    filters = raising_filters()
    _catching.enter_context(warnings.catch_warnings())
    warnings.showwarning = hear  # type: ignore[assignment]
    set_filters(filters)


def raising_filters() -> list[tuple]:
    """The filters that decide which warnings are errors: all up to the last "error", with the others showing."""
    filters = [(action if action == "error" else "always", *rest) for action, *rest in warnings.filters]
    while filters and filters[-1][0] != "error":
        filters.pop()
    return filters


def set_filters(filters: Iterable[tuple]) -> None:
    """Replace the process's filters by these. A warning that none of them matches is always shown."""
    warnings.resetwarnings()
    for action, message, category, module, lineno in filters:
        message, module = (getattr(each, "pattern", each or "") for each in (message, module))
        warnings.filterwarnings(action, message, category, module, lineno, append=True)
    warnings.simplefilter("always", append=True)
