"""Work packed for a process that has none of the caller's modules."""

import importlib
import importlib.util
import os
import pickle
import sys
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from simstudy.errors import InputError, shorten
from simstudy.parallel import modules
from simstudy.parallel.modules import ModuleName
from simstudy.parallel.reach import Reach, module_name
from simstudy.parallel.work import Work


@dataclass(frozen=True)
class Parcel:
    """The caller's own functions go by value, and a study file's modules as their source.

    A worker thus runs the code that the caller has, whatever is on its own disk.
    """

    work: bytes
    sources: dict[Path, dict[Path, bytes]]  # by folder, then by file
    directory: str  # the caller's working directory

    @classmethod
    def pack(cls, work: Work, reach: Reach) -> "Parcel":
        import cloudpickle

        names = {module_name(each) for each in reach.definitions}
        folders = {name.folder for name in names if isinstance(name, ModuleName)}
        own = [sys.modules[name] for name in names - cloudpickle.list_registry_pickle_by_value() if _by_value(name)]
        for module in own:
            cloudpickle.register_pickle_by_value(module)
        try:
            pickled = cloudpickle.dumps(work)
        except Exception as error:
            raise InputError(
                f"The study cannot be sent to other processes: {shorten(error, 150)}. "
                "Let its functions open what they need themselves, or leave backend and timeout unset."
            ) from error
        finally:
            for module in own:
                cloudpickle.unregister_pickle_by_value(module)
        return cls(pickled, {path: dict(modules.mount(path).sources) for path in folders}, os.getcwd())

    def unpack(self) -> tuple[Work, Reach]:
        """Rebuild the work, in a new process that exists for it."""
        if os.path.isdir(self.directory):
            os.chdir(self.directory)
        for path, sources in self.sources.items():
            modules.mount(path).sources.update(sources)
            if str(path) not in sys.path:
                sys.path.append(str(path))
        work = pickle.loads(self.work)
        reach = Reach.of(work)
        for definition in reach.definitions:
            _make_findable(definition)
        return work, reach


def _by_value(name: Any) -> bool:
    """A package is left out, since its compiled submodules would be taken with it."""
    if isinstance(name, ModuleName) or name not in sys.modules:
        return False
    members = vars(sys.modules[name])
    return "__path__" not in members and str(members.get("__file__")).endswith(".py")


def _make_findable(definition: Any) -> None:
    """Put a function that came by value where `pickle` looks for it, as a `multiprocessing.Pool` of its own needs."""
    if isinstance(definition, ModuleType) or not definition.__qualname__.isidentifier():
        return
    name = definition.__module__
    if not name or isinstance(name, ModuleName):
        return
    if name not in sys.modules:
        try:
            importlib.import_module(name)
        except ImportError:
            sys.modules[name] = ModuleType(name)
    current = getattr(sys.modules[name], definition.__qualname__, None)
    if current is None or type(current) is type(definition):  # and not the wrapper that a decorator made of it
        setattr(sys.modules[name], definition.__qualname__, definition)
