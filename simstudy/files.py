"""Files that are either whole or absent, and the format version that stored ones carry."""

import json
import math
import os
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

from simstudy.errors import InputError, require, shorten

FORMAT = 3


def write(path: Path, content: bytes | str | Callable[[BinaryIO], object]) -> None:
    """Replace a file in one step, by some content or by what a function writes to it.

    The draft is always a new file, so a link in its place is never followed.
    """
    if isinstance(content, str):
        content = content.encode(errors="backslashreplace")
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        with partial.open("xb") as file:
            if callable(content):
                content(file)
            else:
                file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _plain(value: Any) -> Any:
    if value is None or type(value) in (str, int):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, dict):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    return value


def to_json(value: Any, indent: int | None = 1) -> str:
    """Strict JSON: NaN and infinity become null."""
    return json.dumps(_plain(value), indent=indent, allow_nan=False) + "\n"


def write_json(path: Path, value: dict[str, Any]) -> None:
    """Store a mapping with its format, a line for each key. Deeper indentation would leave Python's fast encoder."""
    lines = [f' "{key}": {to_json(each, indent=None).strip()}' for key, each in ({"format": FORMAT} | value).items()]
    write(path, "{\n" + ",\n".join(lines) + "\n}\n")


def read_json(path: Path, *keys: str) -> dict[str, Any]:
    """A stored file of ours, of any released format, which must have `keys`."""
    require(path.is_file(), str(path), "does not exist.")
    try:
        value = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {shorten(error, 100)}.") from None
    require(isinstance(value, dict) and "format" in value, str(path), "was not written by simstudy.")
    require(
        value["format"] in range(1, FORMAT + 1),
        str(path),
        f"has format {shorten(value['format'])}, and this simstudy reads up to format {FORMAT}. Upgrade it.",
    )
    for key in keys:
        require(key in value, str(path), f"is damaged or of another kind: it has no '{key}'.")
    return dict(value)
