"""The Python modules beside a study file.

They are imported as a script's are, from its folder, but are in `sys.modules` only while that study is loaded or run.
So two studies can each have a `helper.py`, and loading a study again runs its modules again.
"""

import importlib
import os
import site
import sys
import sysconfig
import threading
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from simstudy.errors import RunError

_lock = threading.RLock()


@cache
def _libraries() -> tuple[str, ...]:
    product = str(Path(__file__).parents[1])
    roots = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages(), product]
    return tuple(os.path.join(root, "") for root in roots)


def is_installed(path: str) -> bool:
    """Whether a file or a folder belongs to Python, to simstudy or to an installed package, and so not to the user."""
    path = os.path.join(path, "")
    return path.startswith(_libraries()) or f"{os.sep}site-packages{os.sep}" in path


def users_location(module: ModuleType | None) -> str | None:
    """The file or the folder of a module that is the user's own; None for any other."""
    attributes = getattr(module, "__dict__", {})
    location = attributes.get("__file__") or next(iter(attributes.get("__path__") or ()), None)
    return location if isinstance(location, str) and not is_installed(location) else None


class Modules:
    """One import of a folder's modules.

    Attributes:
        folder: The study file's folder.
        version: Tells this import from others of the same folder, in every process.
        sources: The text of each file, as it was when the study was loaded.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.version = uuid.uuid4().hex
        self.sources: dict[Path, bytes] = {}
        self.imported: dict[str, ModuleType] = {}
        self._path = [str(folder)]  # with any entries that the modules add to `sys.path` themselves
        self._depth = 0
        self._restore = ExitStack()
        importlib.invalidate_caches()

    @contextmanager
    def importable(self) -> Iterator[None]:
        """Within this block, `import` finds these modules: after installed ones, and before the caller's own."""
        with _lock:
            if not self._depth:
                self._restore.enter_context(self._swapped_in())
            self._depth += 1
        try:
            yield
        finally:
            with _lock:
                self._depth -= 1
                if not self._depth:
                    self._restore.close()

    @contextmanager
    def _swapped_in(self) -> Iterator[None]:
        path = list(sys.path)
        writes_no_bytecode = sys.dont_write_bytecode
        callers = self._take_out()
        sys.modules.update(self.imported)
        sys.path[:] = dict.fromkeys([*filter(is_installed, path), *self._path, *path])
        sys.dont_write_bytecode = True  # bytecode would hide an edit that keeps a file's size and second
        try:
            yield
        finally:
            self._path += [entry for entry in map(str, sys.path) if entry not in (*path, *self._path)]
            self.imported = self._take_out()
            sys.modules.update(callers)
            sys.path[:] = path
            sys.dont_write_bytecode = writes_no_bytecode

    def _take_out(self) -> dict[str, ModuleType]:
        """Remove from `sys.modules` those of the user's modules that have the name of one in the folder."""
        folders = [Path(entry) for entry in self._path if os.path.isdir(entry) and not is_installed(entry)]
        names = {file.stem for folder in folders for file in folder.iterdir()} - {"__main__"}
        own = {name for name in names if users_location(sys.modules.get(name))}
        return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in own}

    def require_unchanged(self) -> None:
        """Refuse to import other code than that which was loaded."""
        for file, source in self.sources.items() if not self.imported else ():
            if file.exists() and file.read_bytes() != source:
                raise RunError(f"{file} has changed since the study was loaded, or differs between machines.")

    def __reduce__(self) -> Any:
        return _in_worker, (self.folder, self.version, self._path, self.sources)


_latest: dict[Path, Modules] = {}
_expired: set[Path] = set()


def of(folder: Path) -> Modules:
    """The latest import of a folder."""
    if folder not in _latest:
        _latest[folder] = Modules(folder)
    return _latest[folder]


def for_loading(folder: Path) -> Modules:
    """The import into which a study is loaded: a new one, unless it was made since the last `expire`."""
    if folder in _expired:
        _expired.remove(folder)
        del _latest[folder]
    return of(folder)


def expire() -> None:
    """Have modules run afresh when a study next names them. Each command and each Python call begins with this."""
    _expired.update(_latest)


def _in_worker(folder: Path, version: str, path: list[str], sources: dict[Path, bytes]) -> Modules:
    """A worker's own import of the modules that the caller loaded."""
    if of(folder).version != version:
        modules = _latest[folder] = Modules(folder)
        modules.version = version
        modules.sources = sources
        modules._path = path
    return of(folder)


@contextmanager
def importable(several: Iterable[Modules]) -> Iterator[None]:
    """`Modules.importable` for each of them."""
    with ExitStack() as stack:
        for modules in several:
            stack.enter_context(modules.importable())
        yield
