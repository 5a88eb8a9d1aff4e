"""A baseline's file: a line for each study, so that it diffs well."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock

from simstudy import files
from simstudy.plain import plain, typed
from simstudy.runs import folders, format_1
from simstudy.runs.baseline import Snapshot


@dataclass(frozen=True)
class BaselineEntry:
    """A shipped study's name or a file's path from the baseline, the keys set on it, and each pair's result."""

    study: str | None
    overrides: dict[str, Any]
    results: list[Snapshot] = field(default_factory=list)

    def is_same_study(self, other: "BaselineEntry") -> bool:
        """Whether both are entries for one study, whatever their results."""
        return (self.study, self.overrides) == (other.study, other.overrides)


def read(path: Path) -> list[BaselineEntry]:
    """The entries of a baseline of any released format; none if there is no file."""
    if not path.exists():
        return []
    stored = files.read_json(path, "studies")
    with folders.intact(path):
        entries = stored["studies"]
        if stored["format"] == 1:
            entries = map(format_1.baseline_entry, entries)
        return [typed(entry, BaselineEntry) for entry in entries]


def update(path: Path, changed: Sequence[BaselineEntry]) -> None:
    """Replace or add these entries. The file is read again under a lock, so that another's update is kept."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
        entries = read(path)
        for entry in changed:
            others = [position for position, each in enumerate(entries) if each.is_same_study(entry)]
            if others:
                entries[others[0]] = entry
            else:
                entries.append(entry)
        lines = ",\n".join(files.to_json(plain(entry), indent=None).strip() for entry in entries)
        head = files.to_json({"format": files.FORMAT, "versions": folders.versions()}, indent=None).strip()
        files.write(path, f'{head[:-1]}, "studies": [\n{lines}\n]}}\n')
