"""The decorators of every compiled loop, and the disk cache that they share.

numba's own cache needs three repairs. It goes stale when a callee in another file changes. Two processes
that compile at once can store different code under one name. And it raises if no folder is writable.
"""

import hashlib
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, serialize

F = TypeVar("F", bound=Callable[..., Any])
Terms = tuple[int, ...]  # only its length matters: numba compiles for each length, and unrolls loops over it

_IMPORT = re.compile(rb"^from (simstudy[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


@cache
def _stamp(module: str) -> str:
    """A digest of a module's source, and of the source of all that it imports from this package."""
    source = Path(str(sys.modules[module].__file__)).read_bytes()
    imported = []
    for package, names in _IMPORT.findall(source):
        imported.append(package.decode())
        imported += [f"{package.decode()}.{name}" for name in re.findall(r"\w+", names.decode())]
    modules = [name for name in imported if name in sys.modules and not hasattr(sys.modules[name], "__path__")]
    return _digest(source, [_stamp(name) for name in modules], numba.__version__)


class _Files:
    """One function's machine code: a file for each signature, whose name says all that the code depends on."""

    def __init__(self, folder: Path, function: Callable) -> None:
        self.folder = folder
        self.name = f"{function.__module__}.{function.__qualname__}.{sys.implementation.cache_tag}"
        self.stamp = _stamp(function.__module__)

    def _path(self, key: tuple) -> Path:
        return self.folder / f"{self.name}.{self.stamp}.{_digest(key)}.nbc"

    def load(self, key: tuple) -> Any:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            return pickle.loads(self._path(key).read_bytes())
        return None

    def save(self, key: tuple, code: Any) -> None:
        with suppress(OSError):  # a full disk only costs the next run its time
            with NamedTemporaryFile(dir=self.folder, prefix=f"{self.name}.{self.stamp}.", delete=False) as file:
                file.write(serialize.dumps(code))
            Path(file.name).chmod(0o644)
            Path(file.name).replace(self._path(key))
            for path in self.folder.glob(f"{self.name}.*"):
                if self.stamp not in path.name:
                    path.unlink()


class _Cache(caching.FunctionCache):
    def __init__(self, function: Callable) -> None:
        super().__init__(function)
        self._cache_file: Any = _Files(Path(self.cache_path), function)


def _loop(function: F, fastmath: set[str]) -> F:
    """Full `fastmath` would make `isnan` false, so each decorator names the liberties that it allows."""
    options: dict[str, Any] = {"nogil": True, "no_cfunc_wrapper": True}
    compiled: Any = numba.njit(error_model="numpy", fastmath=fastmath, **options)(function)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles for itself
        compiled._cache = _Cache(function)
    return cast(F, compiled)


def strict(function: F) -> F:
    """Compile a loop whose every operation is rounded as written."""
    return _loop(function, set())


def fused(function: F) -> F:
    """Compile a loop that may fuse a product and a sum."""
    return _loop(function, {"contract"})


def vectorised(function: F) -> F:
    """Compile a loop that may also reorder its sums, which lets them run in vector registers."""
    return _loop(function, {"contract", "reassoc"})


def inlined(function: F) -> F:
    """Compile a step into each loop that calls it. Python must not call it, and it must allocate no array."""
    options: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True, "_nrt": False}
    return cast(F, numba.njit(error_model="numpy", fastmath={"contract"}, **options)(function))
