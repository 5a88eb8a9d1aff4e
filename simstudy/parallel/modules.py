"""The Python modules beside a study file, imported so that two studies can each have a `helper.py`.

Each folder becomes a package with a name of its own, and its modules' `import` statements lead into that package.
A folder keeps the source that it ran, which travels to workers, and notes the data files that its modules read.
"""

import builtins
import hashlib
import importlib
import importlib.abc
import importlib.util
import os
import site
import sys
import sysconfig
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from simstudy.errors import RunError

_PRODUCT = Path(__file__).parents[1]
_SYSTEM = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/")
_CODE = (".py", ".pyc", ".nbi", ".nbc")  # the last two are numba's cache

_folders: dict[str, "Folder"] = {}  # by the name of the package


@cache
def _libraries() -> tuple[str, ...]:
    roots = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages(), str(_PRODUCT)]
    return tuple(os.path.join(root, "") for root in roots)


def is_installed(file: str) -> bool:
    """Whether a file belongs to Python, to simstudy or to an installed package, and so not to the user."""
    return file.startswith(_libraries()) or f"{os.sep}site-packages{os.sep}" in file


def digest(path: Path) -> str | None:
    """The SHA-256 of a file, or None if it cannot be read."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


@dataclass(frozen=True)
class FileRead:
    """A data file, as it was when the module in the file `reader` first read it."""

    folder: Path
    reader: Path
    file: Path
    digest: str | None


class ModuleName(str):
    """A module's name that, when unpickled, makes its folder importable.

    Pickles refer to a function by its module's name, so a study's functions can go to any process on this file system.
    """

    folder: Path

    def __reduce__(self) -> Any:
        return _importable, (str(self.folder), str(self))


def _importable(folder: str, name: str) -> str:
    mount(Path(folder))
    return name


class Folder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """One folder's modules.

    Attributes:
        sources: The text of each module, as it was first read.
        readings: The data files that they have read, by reader and file.
        guests: The files of the user's other modules, which they import through `sys.path`.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.package = f"study_{hashlib.sha256(bytes(path)).hexdigest()[:8]}"
        self.sources: dict[Path, bytes] = {}
        self.readings: dict[tuple[Path, Path], FileRead] = {}
        self.guests: list[Path] = []
        self._written: set[Path] = set()
        self._owned: dict[str, bool] = {}

    def locate(self, name: str) -> Path | None:
        """The file of a module, given its dotted name within the folder."""
        base = self.path.joinpath(*name.split("."))
        for file in (base / "__init__.py", base.with_name(f"{base.name}.py")):
            if file in self.sources or file.is_file():
                return file
        return None

    def source(self, file: Path) -> bytes:
        if file not in self.sources:
            self.sources[file] = file.read_bytes()
        return self.sources[file]

    def owns(self, name: str) -> bool:
        """Whether `import name` means a module of this folder. Installed modules go first."""
        if name not in self._owned:
            self._owned[name] = self._has(name) and not self._is_elsewhere(name)
        return self._owned[name]

    def _has(self, name: str) -> bool:
        directory = self.path.joinpath(*name.split("."))
        return bool(self.locate(name)) or directory.is_dir() or any(directory in file.parents for file in self.sources)

    def _is_elsewhere(self, name: str) -> bool:
        if name in sys.stdlib_module_names or name == "simstudy":
            return True
        try:
            spec = importlib.util.find_spec(name)
        except ValueError:  # it has been imported, and was made without a spec
            return False
        if spec is None:
            return False
        if spec.origin is None:
            return any(map(is_installed, spec.submodule_search_locations or ()))
        return is_installed(spec.origin) or not self.locate(name)  # a bare directory yields to any real module

    def is_stale(self) -> bool:
        """Whether a module or a data file has changed since it was read."""
        seen: dict[Path, str | None] = {file: hashlib.sha256(text).hexdigest() for file, text in self.sources.items()}
        seen |= {reading.file: reading.digest for reading in self.readings.values()}
        return any(digest(file) != known for file, known in seen.items())

    def forget(self) -> None:
        """Have every module read and run afresh when it is next imported."""
        for name in list(sys.modules):
            if name.partition(".")[0] == self.package:
                del sys.modules[name]
        self.sources.clear()
        self.readings.clear()
        self.guests.clear()
        self._owned.clear()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        package, _, inner = name.partition(".")
        if package != self.package:
            return None
        if inner and (file := self.locate(inner)):
            spec = ModuleSpec(name, self, origin=str(file))
            spec.has_location = True
            if file.name == "__init__.py":
                spec.submodule_search_locations = [str(file.parent)]
            return spec
        if inner and not self._has(inner):
            return None
        spec = ModuleSpec(name, self)
        spec.submodule_search_locations = [str(self.path.joinpath(*inner.split(".")))]
        return spec

    def exec_module(self, module: ModuleType) -> None:
        """Compile from the source: cached bytecode misses an edit that keeps a file's size and second."""
        name = ModuleName(module.__name__)
        name.folder = self.path
        vars(module).update(__name__=name, __builtins__=vars(builtins) | {"__import__": self._import})
        if file := vars(module).get("__file__"):
            exec(compile(self.source(Path(file)), file, "exec", dont_inherit=True), vars(module))

    def _import(self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        first = name.partition(".")[0]
        from_c = isinstance(fromlist, list)  # pickle, for one, then looks for the plain name in sys.modules
        if level or from_c or not self.owns(first):
            return builtins.__import__(name, globals, locals, fromlist, level)
        imported = builtins.__import__(f"{self.package}.{name}", globals, locals, fromlist)
        return imported if fromlist else sys.modules[f"{self.package}.{first}"]

    def opened(self, reader: Path, file: Path, writing: bool) -> None:
        """Note a data file. One that the modules also write is their log or cache, and no input."""
        if writing:
            self._written.add(file)
            self.readings = {key: each for key, each in self.readings.items() if each.file != file}
        elif (reader, file) not in self.readings and file not in self._written and file.is_file():
            self.readings[reader, file] = FileRead(self.path, reader, file, digest(file))


def mount(path: Path) -> Folder:
    """The folder at an absolute path, made importable."""
    folder = Folder(path)
    if folder.package not in _folders:
        if not _folders:
            sys.addaudithook(_notice_open)
        _folders[folder.package] = folder
        sys.meta_path.insert(0, folder)
    return _folders[folder.package]


def readings() -> list[FileRead]:
    """Every data file that studies' modules have read in this process."""
    return [reading for folder in _folders.values() for reading in list(folder.readings.values())]


def adopt(reported: Iterable[FileRead]) -> None:
    """Take note of what a worker read. It must be what others read."""
    for reading in reported:
        known = mount(reading.folder).readings.setdefault((reading.reader, reading.file), reading)
        if known.digest != reading.digest:
            raise RunError(f"{reading.file} has changed during the run, or differs between machines.")


def _notice_open(event: str, arguments: tuple[Any, ...]) -> None:
    """An audit hook (PEP 578) that charges each opened file to the study's module that was running."""
    if event != "open" or not isinstance(arguments[0], str | bytes | os.PathLike):
        return
    frame = _study_frame(sys._getframe().f_back)
    if frame is None:
        return
    name = os.path.abspath(os.fsdecode(arguments[0]))
    if not (name.endswith(_CODE) or is_installed(name)):
        folder = mount(frame.f_globals["__name__"].folder)
        if Path(name).is_relative_to(folder.path) or not name.startswith(_SYSTEM):
            writing = bool(arguments[2] & (os.O_WRONLY | os.O_RDWR))
            folder.opened(Path(frame.f_globals["__file__"]), Path(name), writing)


def _study_frame(frame: FrameType | None) -> FrameType | None:
    """The innermost frame of a study's module; None if a library opens the file as it is imported, or we do."""
    while frame is not None:
        if isinstance(frame.f_globals.get("__name__"), ModuleName):
            return frame
        if frame.f_code is digest.__code__ or frame.f_code.co_name == "_find_and_load":
            return None
        frame = frame.f_back
    return None
