"""Loading the functions that a study names, and fingerprinting the code and data behind them."""

import ast
import hashlib
import importlib
import importlib.util
import inspect
import traceback
from collections.abc import Iterator, Mapping
from functools import lru_cache, reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from simstudy.config import search_path
from simstudy.errors import InputError, ParameterError, require, shorten, suggest
from simstudy.parallel import modules
from simstudy.parallel.modules import Folder


def load(target: str, folder: Path, key: str) -> Any:
    """The object that a dotted name stands for. A module in `folder` outranks an installed one.

    The folder's modules are run afresh if any of them, or a data file that they read, has changed.

    Args:
        target: A name such as "mine.estimator".
        folder: The study file's folder.
        key: The key that holds the name, for messages.
    """
    pieces = _pieces(target)
    is_dotted = len(pieces) > 1 and all(map(str.isidentifier, pieces))
    require(is_dotted, key, f"must be of the form module.function, not {shorten(target)}.")

    own = modules.mount(folder.resolve())
    try:
        with search_path.entered(own):
            module, attributes = _import(pieces, own)
    except (Exception, SystemExit) as error:
        raise InputError(f"{key}: {_import_problem(error, pieces[0], own)}") from None
    try:
        return reduce(getattr, attributes, module)
    except AttributeError:
        names = [name for name, value in vars(module).items() if callable(value) and not name.startswith("_")]
        raise InputError(f"{key}: {pieces[0]} has no {'.'.join(attributes)}. {suggest(pieces[-1], names)}") from None


def _pieces(target: str) -> list[str]:
    return target.replace(":", ".").split(".")


def _import(pieces: list[str], own: Folder) -> tuple[ModuleType, list[str]]:
    """The longest leading part of a dotted name that is a module, and the attributes that follow it."""
    first, *rest = pieces
    if (own.path / f"{first}.py").is_file() or own.owns(first):
        first = f"{own.package}.{first}"
    module = importlib.import_module(first)
    while len(rest) > 1 and hasattr(module, "__path__") and importlib.util.find_spec(f"{module.__name__}.{rest[0]}"):
        module = importlib.import_module(f"{module.__name__}.{rest.pop(0)}")
    _code_files(pieces, own)  # reads now what its functions import later, so that one version runs throughout
    return module, rest


def _import_problem(error: BaseException, name: str, own: Folder) -> str:
    if isinstance(error, ModuleNotFoundError) and error.name == name:
        return f"there is no {name}.py in {own.path}, and no installed module of that name."
    frames = [
        each for each in traceback.extract_tb(error.__traceback__) if Path(each.filename).is_relative_to(own.path)
    ]
    where = ""
    if frames:
        where = f" at line {frames[-1].lineno} of {Path(frames[-1].filename).name}"
    cause = str(error).replace(f"{own.package}.", "")
    return f"importing {name} failed{where} with {type(error).__name__}: {shorten(cause, 200)}"


def require_signature(function: Any, arguments: list[str], params: dict[str, Any], key: str) -> None:
    """Refuse a function that cannot be called with these positional arguments and keywords."""
    try:
        signature = inspect.signature(getattr(function, "py_func", function))
    except (TypeError, ValueError):  # some compiled callables have none
        return
    try:
        signature.bind(*arguments, **params)
    except TypeError as error:
        call = ", ".join([*arguments, *(f"{name}=..." for name in params)])
        raise ParameterError(key, f"is called with ({call}), which does not fit it: {error}.") from None


def fingerprints(target: str, folder: Path) -> dict[str, str]:
    """Hashes of the target's module, of the modules of `folder` that it imports, and of the files that they have read.

    Files are named relative to `folder`. In code, comments and layout do not count. A file that is read when a
    function is called appears only once a replication has read it, so store these again as a run goes on.
    """
    own = modules.mount(folder.resolve())
    code = _code_files(_pieces(target), own)
    code += own.guests
    found = {_name(file, own.path): _code_digest(own.source(file)) for file in code}
    for reading in list(own.readings.values()):
        if reading.digest and reading.reader in code:
            found[_name(reading.file, own.path)] = reading.digest
    return found


def changed(stored: Mapping[str, str], folder: Path) -> list[str]:
    """The files among stored `fingerprints` that have changed or gone. No code is run."""
    return [name for name, known in stored.items() if _current_digest(folder / name) != known]


def _name(file: Path, folder: Path) -> str:
    """A path outside the folder stays absolute, so that the folder can move without it."""
    if file.is_relative_to(folder):
        file = file.relative_to(folder)
    return file.as_posix()


def _current_digest(file: Path) -> str:
    if file.suffix == ".py" and file.is_file():
        return _code_digest(file.read_bytes())
    return modules.digest(file) or ""


@lru_cache(maxsize=256)
def _parsed(source: bytes) -> ast.Module:
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError):  # importing it will say so
        return ast.Module([ast.Expr(ast.Constant(source))], [])


@lru_cache(maxsize=256)
def _code_digest(source: bytes) -> str:
    return hashlib.sha256(ast.unparse(_parsed(source)).encode()).hexdigest()


def _code_files(pieces: list[str], own: Folder) -> list[Path]:
    """The folder's files that importing a dotted name leads to, by `import` statements anywhere in them."""
    found: list[Path] = []
    waiting = [pieces]
    while waiting:
        parts = waiting.pop()
        for length in range(1, len(parts) + 1):
            file = own.locate(".".join(parts[:length]))
            if file and file not in found:
                found.append(file)
                package = file.parent.relative_to(own.path).parts
                waiting += [each for each in _imports(_parsed(own.source(file)), package) if own.owns(each[0])]
    return found


def _imports(tree: ast.Module, package: tuple[str, ...]) -> Iterator[list[str]]:
    """Each dotted name that a module of `package` may import, split at its dots."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base: list[str] = []
            if node.level:
                base += package[: len(package) + 1 - node.level]
            if node.module:
                base += node.module.split(".")
            yield from ([*base, alias.name] for alias in node.names)
