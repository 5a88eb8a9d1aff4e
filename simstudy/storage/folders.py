"""Results folders: never overwritten, and written by one process at a time."""

import platform
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

import simstudy
from simstudy import files
from simstudy.errors import InputError, require

MANIFEST, RECORD, SUMMARY = "run.json", "record.json", "summary.json"


def slug(label: str) -> str:
    """A label as one harmless path component."""
    return re.sub(r"[^A-Za-z0-9_.=-]+", "-", label)[:80].strip(".-=") or "study"


def create(out: str | Path | None, label: str) -> Path:
    """`out`, which must be new or empty, or else results/<label>/<time>."""
    try:
        if out is not None:
            folder = Path(out).expanduser()
            hint = (
                f"Choose another folder, or continue with: simstudy resume {folder}"
                if (folder / MANIFEST).exists()
                else "Choose another folder."
            )
            leftovers = (".lock", f".{MANIFEST}.partial")
            require(
                not folder.exists() or (folder.is_dir() and all(each.name in leftovers for each in folder.iterdir())),
                str(folder),
                f"already exists and is not an empty folder. {hint}",
            )
            folder.mkdir(parents=True, exist_ok=True)
            return folder
        stem = Path("results", slug(label), time.strftime("%Y-%m-%d_%H-%M-%S"))
        stem.parent.mkdir(parents=True, exist_ok=True)
        for attempt in count(1):
            try:
                (folder := Path(f"{stem}_{attempt}" if attempt > 1 else stem)).mkdir()
                break
            except FileExistsError:
                continue
        return folder
    except OSError as error:
        raise InputError(f"The folder {error.filename} cannot be created: {error.strerror}.") from None


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system releases this lock when its process ends, however that happens."""
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"{folder} is in use by another process.") from None
    try:
        yield
    finally:
        lock.release()


def collection(kind: str, label: str, command: str, members: list[dict[str, Any]], **more: Any) -> dict[str, Any]:
    """The manifest of several runs, each of which gets a numbered folder."""
    width = len(str(len(members)))
    named = {slug(f"{i:0{width}d}-{member['label']}"): member for i, member in enumerate(members, start=1)}
    return {"kind": kind, "label": label, "command": command, "members": named, **more}


def begin(out: str | Path | None, manifest: dict[str, Any]) -> Path:
    """Create a folder and make it resumable."""
    folder = create(out, manifest["label"])
    with locked(folder):
        require(not (folder / MANIFEST).exists(), str(folder), "was just taken by another run.")
        files.write_json(folder / MANIFEST, manifest)
    return folder


def manifest_of(folder: Path) -> dict[str, Any]:
    require(folder.is_dir(), str(folder), "is not a folder." if folder.exists() else "does not exist.")
    inner = sorted(folder.glob(f"*/{MANIFEST}"))
    require(
        (folder / MANIFEST).exists(),
        str(folder),
        f"holds no simstudy run: it has no {MANIFEST}." + (f" Did you mean {inner[-1].parent}?" if inner else ""),
    )
    manifest = files.read_json(folder / MANIFEST, "kind", "label", "command")
    require(
        all(isinstance(name, str) and name == slug(name) for name in manifest.get("members", ())),
        str(folder / MANIFEST),
        "is damaged: it names a folder outside the run.",
    )
    return manifest


@contextmanager
def intact(folder: Path) -> Iterator[None]:
    """Stored files that lack what we wrote in them are bad input."""
    try:
        yield
    except InputError:
        raise
    except (KeyError, TypeError, IndexError, AttributeError, ValueError) as error:
        raise InputError(
            f"{folder} is damaged: its stored JSON lacks or misstates a value ({type(error).__name__}: {error})."
        ) from None


@cache
def versions() -> dict[str, str]:
    packages = ("numpy", "scipy", "numba", "joblib", "pandas", "pyarrow", "matplotlib", "hydra-core")
    return {"simstudy": simstudy.__version__, "python": platform.python_version()} | {
        name: version(name) for name in packages
    }
