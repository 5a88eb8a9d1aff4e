"""What the latest study has added to `sys.path`: its folder, and any entries that its modules added themselves.

Modules found through those, as by `importlib.import_module("helper")`, keep their plain names. They are therefore
dropped, with the entries, before another study's modules or a new version of these are loaded.
"""

import importlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from simstudy.parallel.modules import Folder, is_installed

_added: dict[str, Folder] = {}  # each entry, and the folder for which it was added


@contextmanager
def entered(folder: Folder) -> Iterator[None]:
    """Within this block, a folder's modules are imported as they now are on disk."""
    importlib.invalidate_caches()
    if folder.is_stale():
        _withdraw()
        folder.forget()
    elif set(_added.values()) - {folder}:
        _withdraw()

    before = list(sys.path)
    if str(folder.path) not in before:
        sys.path.append(str(folder.path))
    skipped_bytecode = sys.dont_write_bytecode
    sys.dont_write_bytecode = True  # it would hide an edit that keeps a file's size and second
    try:
        yield
    finally:
        sys.dont_write_bytecode = skipped_bytecode
        _added.update((entry, folder) for entry in sys.path if entry not in before)
        for file in _guests().values():
            if file not in folder.guests:
                folder.guests.append(file)
                folder.source(file)


def _withdraw() -> None:
    for name in _guests():
        del sys.modules[name]
    for entry, folder in _added.items():
        if entry != str(folder.path):
            folder.forget()  # so that its modules add the entry again
    sys.path[:] = [entry for entry in sys.path if entry not in _added]
    _added.clear()


def _guests() -> dict[str, Path]:
    """The file of each module that was imported through an added entry, by the module's name."""
    roots = {os.path.abspath(entry) for entry in _added}
    guests = {}
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and file.endswith(".py") and not is_installed(file):
            path = Path(os.path.abspath(file))
            stem = path.parent if path.name == "__init__.py" else path.with_suffix("")
            if any(stem == Path(root, *name.split(".")) for root in roots):
                guests[name] = path
    return guests
