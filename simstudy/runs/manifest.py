"""run.json: what a folder is meant to hold, and all that is needed to take it up again."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from simstudy import files
from simstudy.errors import ParameterError, require
from simstudy.plain import plain, typed
from simstudy.runs import folders, format_1
from simstudy.runs.folders import CURVE_PARTS, LOCK, MANIFEST, PARTS, intact, slug

RUN = "run"
FIT = "fit"


@dataclass(frozen=True)
class Origin:
    """The shipped study or the file that a run was made from, and the keys that were set on it."""

    study: str | None = None
    overrides: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """A run, a fit of other people's tables, or a collection of runs.

    Attributes:
        kind: "run", "fit", "sweep" or "reproduction".
        label: Its name.
        command: The command that would make it again.
        title: Its page's heading, if that is not the label.
        config: A run's complete config.
        code: Fingerprints of the user's modules and data files.
        origin: What the config was resolved from, if it can be resolved again.
        swept: The keys that a sweep set for this run.
        promoted: If a single model or estimator has become one of several, the name of its entry.
        members: A collection's runs, by the name of their folders.
        launcher: The overrides that send those runs through a Hydra launcher.
        exhibits: A reproduction's comparisons across its runs.
        read: For a fit, the columns that were taken from each file.
        read_as: The same in sentences.
    """

    kind: str
    label: str
    command: str | None = None
    title: str | None = None
    config: dict[str, Any] = field(default_factory=dict)
    code: dict[str, str] = field(default_factory=dict)
    origin: Origin | None = None
    swept: dict[str, Any] | None = None
    promoted: dict[str, str] = field(default_factory=dict)
    members: "dict[str, Manifest]" = field(default_factory=dict)
    launcher: list[str] = field(default_factory=list)
    exhibits: list[dict[str, Any]] = field(default_factory=list)
    read: Any = None
    read_as: list[str] = field(default_factory=list)

    def write(self, folder: Path) -> None:
        """Store the manifest in its folder."""
        files.write_json(folder / MANIFEST, plain(self))

    def begin(self, out: str | Path | None) -> Path:
        """Create a folder, which can be resumed from then on."""
        folder = folders.create(out, self.label)
        with folders.locked(folder):
            require(not (folder / MANIFEST).exists(), str(folder), "was just taken by another run.")
            self.write(folder)
        return folder


def numbered(members: Sequence[Manifest]) -> dict[str, Manifest]:
    """Each run of a collection, by the name of its folder."""
    width = len(str(len(members)))
    return {slug(f"{number:0{width}d}-{member.label}"): member for number, member in enumerate(members, start=1)}


def manifest_of(folder: Path) -> Manifest:
    """Read and check a folder's manifest, of any released format."""
    require(folder.is_dir(), str(folder), "is not a folder." if folder.exists() else "does not exist.")
    if not (folder / MANIFEST).exists():
        inner = sorted(folder.glob(f"*/{MANIFEST}"))
        hint = f" Did you mean {inner[-1].parent}?" if inner else ""
        raise ParameterError(str(folder), f"holds no simstudy run: it has no {MANIFEST}.{hint}")

    stored = files.read_json(folder / MANIFEST, "kind", "label", "command")
    with intact(folder):
        if stored["format"] == 1:
            stored = format_1.manifest(stored)
        manifest = typed(stored, Manifest)
    require(manifest.kind != RUN or manifest.config, str(folder), "is damaged: its run.json has no config.")
    for name in manifest.members:
        require(name == slug(name), str(folder / MANIFEST), "is damaged: it names a folder outside the run.")
    for name in (*manifest.members, PARTS, CURVE_PARTS, "launcher", LOCK):
        require(not (folder / name).is_symlink(), str(folder / name), "is a link, and nothing is written through one.")
    return manifest
