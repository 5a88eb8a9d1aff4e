"""The objects that a user's functions can reach, through their closures, globals and arguments.

They decide where the work can run: whether a copy of this process would do as well as the process itself.
"""

import array
import dataclasses
import gc
import io
import logging
import random
import socket
import sys
import threading
import zlib
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import is_
from pathlib import PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from simstudy.parallel.modules import ModuleName, is_installed
from simstudy.parallel.work import Work

_MOST_OBJECTS = 20_000  # the search goes breadth first, so that it is the far ones that are left out
_MOST_ITEMS = 2_000  # a longer container holds data, and its items are not searched
_MOST_BYTES = 2**22  # a larger array is not checked for changes
_VALUES = (str, bytes, int, float, complex, type(None), np.generic, CodeType, PurePath, logging.Logger)
_GENERATORS = (np.random.BitGenerator, np.random.RandomState, random.Random)


@dataclass
class Reach:
    """What the search found.

    Attributes:
        generators: Random number generators that the code holds, beside the one that it is given.
        definitions: The functions, classes and modules that the user wrote.
        callers: The objects that the calling program can see as well. A study file's modules hide theirs.
        holds_resources: Whether it holds an open file, an iterator, a connection or a thread, or starts a debugger.
    """

    generators: list[Any] = field(default_factory=list)
    definitions: list[Any] = field(default_factory=list)
    callers: list[Any] = field(default_factory=list)
    holds_resources: bool = False

    @classmethod
    def of(cls, work: Work) -> "Reach":
        reach = cls()
        if not work.runs_user_code:
            return reach
        seen: dict[int, Any] = {}
        waiting = deque([(work.__getstate__(), True)])
        while waiting and len(seen) < _MOST_OBJECTS:
            value, visible = waiting.popleft()
            if isinstance(value, _VALUES) or id(value) in seen:
                continue
            seen[id(value)] = value
            visible = visible and not isinstance(module_name(value), ModuleName)
            contents = reach._visit(value, visible)
            if len(contents) <= _MOST_ITEMS:
                waiting.extend((each, visible) for each in contents)
        return reach

    def _visit(self, value: Any, visible: bool) -> list[Any]:
        if isinstance(value, _GENERATORS):
            self.generators.append(value)
            return []
        if _is_resource(value, visible):
            self.holds_resources = True
            return []
        if isinstance(value, FunctionType | type | ModuleType) and _is_users(value):
            self.definitions.append(value)
            if isinstance(value, FunctionType) and {"breakpoint", "set_trace"} & set(_names(value.__code__)):
                self.holds_resources = True
        if visible:
            self.callers.append(value)
        return _contents(value)

    @property
    def comes_from_caller(self) -> bool:
        """Whether the calling program defined any of the code, and not only study files."""
        return any(not isinstance(module_name(each), ModuleName) for each in self.definitions)


class HeldValues:
    """What some objects hold now, so that a later change to any of them can be seen."""

    def __init__(self, objects: list[Any]) -> None:
        self._before = [(each, _contents(each), _checksum(each)) for each in objects]

    def is_outdated(self) -> bool:
        for value, contents, checksum in self._before:
            now = _contents(value)
            if len(now) != len(contents) or not all(map(is_, now, contents)) or _checksum(value) != checksum:
                return True
        return False


def module_name(value: Any) -> Any:
    """The name of the module that defines a function, a class or an object's class."""
    if isinstance(value, ModuleType):
        return vars(value).get("__name__")
    if isinstance(value, FunctionType):
        return value.__globals__.get("__name__")
    return (value if isinstance(value, type) else type(value)).__module__


def _package(value: Any) -> str:
    return str(module_name(value)).partition(".")[0]


def _is_resource(value: Any, visible: bool) -> bool:
    """Whether a copy of it in another process would lose data, or be dead."""
    if isinstance(value, io.IOBase):
        return not value.closed and value not in (sys.stdout, sys.stderr)
    if isinstance(value, Iterator):  # no snapshot shows how far it has got
        return visible
    return isinstance(value, socket.socket | threading.Thread) or type(value).__module__ == "sqlite3"


def _is_users(definition: Any) -> bool:
    name = module_name(definition)
    if name == "__main__" or isinstance(name, ModuleName):
        return True
    if _package(definition) in sys.stdlib_module_names:
        return False
    if name not in sys.modules:  # it came in a pickle, or was made by `exec`
        return True
    file = vars(sys.modules[name]).get("__file__")
    return bool(file) and not is_installed(str(file))


def _contents(value: Any) -> list[Any]:
    """The objects that `value` refers to, leaving out libraries' own globals and caches."""
    if isinstance(value, FunctionType):
        held = [value.__closure__, value.__defaults__, value.__kwdefaults__, vars(value)]
        if not _is_users(value):
            return held
        return held + [value.__globals__[name] for name in _names(value.__code__) if name in value.__globals__]
    if isinstance(value, type | ModuleType):
        if not _is_users(value):
            return []
        members = [each for name, each in vars(value).items() if callable(each) or not name.startswith("__")]
        if isinstance(value, type):
            members += value.__bases__
        return members
    if _package(value) == "simstudy":
        if dataclasses.is_dataclass(value):
            return [getattr(value, each.name, None) for each in dataclasses.fields(value)]
        return [each for name, each in getattr(value, "__dict__", {}).items() if not name.startswith("_")]
    if _package(value) == "numba":
        return [getattr(value, "py_func", None)]
    if isinstance(value, np.random.Generator):
        return [value.bit_generator]
    return gc.get_referents(value)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _checksum(value: Any) -> int:
    """A number that changes with what an object holds outside other objects."""
    if isinstance(value, np.ndarray) and value.nbytes <= _MOST_BYTES:
        return zlib.crc32(np.asarray(value).tobytes())
    if isinstance(value, bytearray | array.array):
        return zlib.crc32(value)
    if _package(value) == "numba":  # what a worker compiles is worth having in the caller, for its next study
        return len(getattr(value, "overloads", ()))
    return 0
