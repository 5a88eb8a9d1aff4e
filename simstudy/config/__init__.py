"""Study files and overrides, to and from a `Study`. Only this package knows Hydra.

    files and overrides --resolve--> config --build--> Study --serialise--> config --storable, dump--> config.yaml

A config is a plain dict that holds every key. Names are imported on first use, so that reading a study's name or
claim needs neither numpy nor Hydra.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from simstudy.config.building import build, fingerprints
    from simstudy.config.groups import OBJECT
    from simstudy.config.migration import migrate
    from simstudy.config.resolution import resolve
    from simstudy.config.serialisation import serialise, storable
    from simstudy.config.theorems import shipped_theorems
    from simstudy.config.yaml_files import dump

Config = dict[str, Any]

_HOMES = {
    "OBJECT": "groups",
    "build": "building",
    "dump": "yaml_files",
    "fingerprints": "building",
    "migrate": "migration",
    "resolve": "resolution",
    "serialise": "serialisation",
    "shipped_theorems": "theorems",
    "storable": "serialisation",
}
__all__ = [
    "OBJECT",
    "Config",
    "build",
    "dump",
    "fingerprints",
    "migrate",
    "resolve",
    "serialise",
    "shipped_theorems",
    "storable",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
