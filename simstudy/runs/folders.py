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

from filelock import FileLock, Timeout

import simstudy
from simstudy.errors import InputError, require

MANIFEST = "run.json"
CONFIG = "config.yaml"
VERSIONS = "versions.json"
RECORD = "record.json"
SUMMARY = "summary.json"  # it is written last, and marks a finished run
CRASH = "crash.json"
LOSSES = "losses.parquet"
CURVES = "curves.parquet"
PARTS = "parts"  # rows that no finished result holds
CURVE_PARTS = "parts/curves"
LOCK = ".lock"


def is_finished(folder: Path) -> bool:
    """Whether a folder holds a finished result, which an extension may since have begun to outgrow."""
    return (folder / SUMMARY).exists()


def has_begun(folder: Path) -> bool:
    """Whether a run's folder holds anything to judge."""
    has_results = (folder / RECORD).exists() or (folder / PARTS).exists()
    return has_results and (folder / MANIFEST).exists()


def slug(label: str) -> str:
    """A label as one harmless path component."""
    return re.sub(r"[^A-Za-z0-9_.=-]+", "-", label)[:80].strip(".-=") or "study"


def create(out: str | Path | None, label: str) -> Path:
    """Create the folder `out`, which must be new or empty, or else results/<label>/<time>."""
    try:
        return _dated(label) if out is None else _empty(Path(out).expanduser())
    except OSError as error:
        raise InputError(f"The folder {error.filename} cannot be created: {error.strerror}.") from None


def _empty(folder: Path) -> Path:
    hint = "Choose another folder."
    if (folder / MANIFEST).exists():
        hint = f"Choose another folder, or continue with: simstudy resume {folder}"
    is_empty = folder.is_dir() and all(map(_is_leftover, folder.iterdir()))
    require(is_empty or not folder.exists(), str(folder), f"already exists and is not an empty folder. {hint}")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _is_leftover(path: Path) -> bool:
    """Whether a file is one that a run leaves if it is killed before it has begun."""
    return not path.is_symlink() and (path.name == LOCK or path.match(f".{MANIFEST}*.partial"))


def _dated(label: str) -> Path:
    stem = Path("results", slug(label), time.strftime("%Y-%m-%d_%H-%M-%S"))
    stem.parent.mkdir(parents=True, exist_ok=True)
    folder = stem
    for attempt in count(2):
        try:
            folder.mkdir()
            break
        except FileExistsError:
            folder = Path(f"{stem}_{attempt}")
    return folder


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold a folder's lock. The system releases it when its process ends, however that happens."""
    lock = FileLock(folder / LOCK, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"{folder} is in use by another process.") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def intact(folder: Path) -> Iterator[None]:
    """Treat stored files that lack what we wrote in them as bad input."""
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
    """The versions of the packages that a result depends on."""
    packages = ("numpy", "scipy", "numba", "joblib", "pandas", "pyarrow", "matplotlib", "hydra-core")
    own = {"simstudy": simstudy.__version__, "python": platform.python_version()}
    return own | {name: version(name) for name in packages}
