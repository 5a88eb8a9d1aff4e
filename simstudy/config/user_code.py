"""Loading the functions that a study file names, and hashing the modules behind them."""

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

from simstudy.errors import InputError, ParameterError, require, shorten, suggest
from simstudy.parallel import modules
from simstudy.parallel.modules import Modules


def load(target: str, folder: Path, key: str) -> Any:
    """The object that a dotted name stands for. A module in `folder` outranks an installed one.

    Args:
        target: A name such as "mine.estimator".
        folder: The study file's folder.
        key: The key that holds the name, for messages.
    """
    pieces = _pieces(target)
    is_dotted = len(pieces) > 1 and all(map(str.isidentifier, pieces))
    require(is_dotted, key, f"must be of the form module.function, not {shorten(target)}.")

    own = modules.for_loading(folder.resolve())
    try:
        with own.importable():
            module, attributes = _import(pieces, own.folder)
    except (Exception, SystemExit) as error:
        raise InputError(f"{key}: {_import_problem(error, pieces[0], own.folder)}") from None
    _read_sources(pieces, own)
    try:
        return reduce(getattr, attributes, module)
    except AttributeError:
        names = [name for name, value in vars(module).items() if callable(value) and not name.startswith("_")]
        raise InputError(f"{key}: {pieces[0]} has no {'.'.join(attributes)}. {suggest(pieces[-1], names)}") from None


def _pieces(target: str) -> list[str]:
    return target.replace(":", ".").split(".")


def _import(pieces: list[str], folder: Path) -> tuple[ModuleType, list[str]]:
    """The longest leading part of a dotted name that is a module, and the attributes that follow it."""
    first, *rest = pieces
    file = folder / f"{first}.py"
    found = importlib.util.find_spec(first)
    if file.is_file() and not (found and found.origin == str(file)):  # such as test.py, which Python has too
        module = ModuleType(f"{first} of {folder}")  # a name that cannot be imported, so workers get its code
        module.__file__ = str(file)
        exec(compile(file.read_bytes(), file, "exec"), vars(module))
        return module, rest
    module = importlib.import_module(first)
    while len(rest) > 1 and hasattr(module, "__path__") and importlib.util.find_spec(f"{module.__name__}.{rest[0]}"):
        module = importlib.import_module(f"{module.__name__}.{rest.pop(0)}")
    return module, rest


def _import_problem(error: BaseException, name: str, folder: Path) -> str:
    if isinstance(error, ModuleNotFoundError) and error.name == name:
        return f"there is no {name}.py in {folder}, and no installed module of that name."
    frames = [each for each in traceback.extract_tb(error.__traceback__) if Path(each.filename).is_relative_to(folder)]
    where = f" at line {frames[-1].lineno} of {Path(frames[-1].filename).name}" if frames else ""
    return f"importing {name} failed{where} with {type(error).__name__}: {shorten(error, 200)}"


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
    """Hashes of the modules that were loaded for a target, by their paths from `folder`. Comments do not count."""
    own = modules.of(folder.resolve())
    return {_name(file, own.folder): _code_digest(own.sources[file]) for file in _read_sources(_pieces(target), own)}


def changed(stored: Mapping[str, str], folder: Path) -> list[str]:
    """The files among stored `fingerprints` that have changed or gone. No code is run."""
    return [name for name, known in stored.items() if _current_digest(folder / name) != known]


def _name(file: Path, folder: Path) -> str:
    """A path outside the folder stays absolute, so that the folder can move without it."""
    return (file.relative_to(folder) if file.is_relative_to(folder) else file).as_posix()


def _current_digest(file: Path) -> str | None:
    """Runs of format 2 also have hashes of data files."""
    if not file.is_file():
        return None
    content = file.read_bytes()
    return _code_digest(content) if file.suffix == ".py" else hashlib.sha256(content).hexdigest()


@lru_cache(maxsize=256)
def _parsed(source: bytes) -> ast.Module:
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError):  # importing it will say so
        return ast.Module([ast.Expr(ast.Constant(source))], [])


@lru_cache(maxsize=256)
def _code_digest(source: bytes) -> str:
    return hashlib.sha256(ast.unparse(_parsed(source)).encode()).hexdigest()


def _read_sources(pieces: list[str], own: Modules) -> list[Path]:
    """The user's files that have been imported, and those that a dotted name leads to by any `import` statement.

    Each is added to `own.sources` as it now is, unless it has been read before.
    """
    found = [Path(str(vars(module).get("__file__"))) for module in own.imported.values()]
    found = [file for file in found if file.suffix == ".py" and (file in own.sources or file.is_file())]
    followed: set[Path] = set()
    waiting = [pieces]
    while waiting:
        parts = waiting.pop()
        for length in range(1, len(parts) + 1):
            base = own.folder.joinpath(*parts[:length])
            for file in {base / "__init__.py", base.with_name(f"{base.name}.py")} - followed:
                if file in own.sources or file.is_file():
                    followed.add(file)
                    source = own.sources.get(file) or file.read_bytes()
                    waiting += _imports(_parsed(source), file.parent.relative_to(own.folder).parts)
    files = sorted({*found, *followed})
    own.sources |= {file: file.read_bytes() for file in files if file not in own.sources}
    return files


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
