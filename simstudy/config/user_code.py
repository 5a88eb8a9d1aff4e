"""Loading the functions that a study names, from modules beside it."""

import ast
import hashlib
import importlib
import importlib.util
import inspect
import sys
import traceback
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from simstudy.errors import InputError, ParameterError, require, shorten, suggest

_loaded: dict[Path, tuple[bytes, ModuleType]] = {}


def _local_file(name: str, folder: Path) -> Path | None:
    base = folder.joinpath(*name.split("."))
    return next((path for path in (base.with_suffix(".py"), base / "__init__.py") if path.is_file()), None)


def _execute(path: Path, folder: Path) -> ModuleType:
    """Run a file as a module of its own, so that two studies can each have a `mine.py`."""
    source = path.read_bytes()
    if path not in _loaded or _loaded[path][0] != source:
        name = f"{path.stem}_{hashlib.sha256(bytes(path)).hexdigest()[:8]}"
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        exec(compile(source, path, "exec"), vars(module))
        _loaded[path] = source, module
    return _loaded[path][1]


def load(target: str, folder: Path, key: str) -> Any:
    """The object that a dotted name stands for. A module in `folder` outranks an installed one."""
    pieces = target.replace(":", ".").split(".")
    require(
        len(pieces) > 1 and all(map(str.isidentifier, pieces)),
        key,
        f"must be of the form module.function, not {shorten(target)}.",
    )
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # for the module's own imports
    try:
        if (folder / f"{pieces[0]}.py").is_file():
            module, rest = _execute(folder / f"{pieces[0]}.py", folder), pieces[1:]
        else:
            importlib.invalidate_caches()
            module, rest = importlib.import_module(pieces[0]), pieces[1:]
            while (
                len(rest) > 1
                and hasattr(module, "__path__")
                and importlib.util.find_spec(f"{module.__name__}.{rest[0]}")
            ):
                module, rest = importlib.import_module(f"{module.__name__}.{rest[0]}"), rest[1:]
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and error.name == pieces[0]:
            raise InputError(
                f"{key}: there is no {pieces[0]}.py in {folder}, and no installed module of that name."
            ) from None
        frames = [
            frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.startswith(str(folder))
        ]
        line = f" at line {frames[-1].lineno} of {Path(frames[-1].filename).name}" if frames else ""
        raise InputError(
            f"{key}: importing {pieces[0]} failed{line} with {type(error).__name__}: {shorten(error, 200)}"
        ) from None
    try:
        return reduce(getattr, rest, module)
    except AttributeError:
        names = [name for name, value in vars(module).items() if callable(value) and not name.startswith("_")]
        raise InputError(f"{key}: {pieces[0]} has no {'.'.join(rest)}. {suggest(rest[-1], names)}") from None


def require_signature(function: Any, arguments: list[str], params: dict[str, Any], key: str) -> None:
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
    """Hashes of the code in the target's module, and in the modules of `folder` that it imports.

    Comments and layout do not count.
    """
    found: dict[str, str] = {}
    name = target.replace(":", ".")
    pending = [name.rsplit(".", count)[0] for count in range(1, name.count(".") + 1)]
    while pending:
        if (path := _local_file(pending.pop(), folder)) and (
            relative := path.relative_to(folder).as_posix()
        ) not in found:
            tree = ast.parse(path.read_bytes())
            found[relative] = hashlib.sha256(ast.unparse(tree).encode()).hexdigest()
            for node in ast.walk(tree):
                if isinstance(node, ast.Import):
                    pending += [alias.name for alias in node.names]
                elif isinstance(node, ast.ImportFrom) and node.module:
                    pending += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return found
