"""The key `sizes`, which is a geometric ladder, a list, or a list for each index."""

from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import Any

from simstudy.config import groups
from simstudy.config.groups import Config
from simstudy.config.settings import REMOVED, SIZE_KEYS, Setting
from simstudy.errors import quote, require, require_used, suggest


def sizes_of(settings: Iterable[Setting]) -> Config:
    """What the settings within `sizes` come to, layer by layer."""
    defaults = groups.top_level()["sizes"]
    sizes = dict(defaults)
    for _, layer in groupby(settings, lambda setting: setting.layer):
        given = {".".join(setting.key[1:]): setting.value for setting in layer}
        known = {key: defaults[key] if value is REMOVED else value for key, value in given.items() if key in SIZE_KEYS}
        if known.get("values") is not None:
            sizes = defaults | known
        elif known.keys() - {"values"} and sizes["values"] is not None and "values" not in known:
            sizes = defaults | _ends(sizes["values"], next(iter(known))) | known
        else:
            sizes |= known
        for index in [key for key in given if key not in SIZE_KEYS]:
            sizes = defaults | known | {"values": _with_index(sizes["values"], index, given[index])}

    for key in SIZE_KEYS:
        is_idle = sizes["values"] is not None and key != "values" and sizes[key] != defaults[key]
        require_used(not is_idle, f"sizes.{key}", "has no effect beside a list of sizes.")
    return sizes


def _ends(listed: Any, key: str) -> Config:
    """A later `sizes.max` turns a listed ladder into a geometric one between the same ends."""
    for index in listed if isinstance(listed, Mapping) else ():
        require(False, f"sizes.{key}", f"does not apply to sizes by index. List them: sizes.{index}=[...].")
    return {"min": listed[0], "max": listed[-1]} if isinstance(listed, list | tuple | range) and listed else {}


def _with_index(listed: Any, name: str, value: Any) -> Config:
    """`sizes.dt=[...]` changes or adds one index, and leaves the others."""
    indices = {}
    if isinstance(listed, Mapping):
        indices = dict(listed)
    elif isinstance(listed, list) and not isinstance(value, list):
        indices = {"n": listed}
    if value is REMOVED:
        is_index = indices.pop(name, None) is not None
    else:
        is_index = bool(indices) or isinstance(value, list | tuple | range)
        indices[name] = value
    hint = suggest(f"sizes.{name}", [f"sizes.{key}" for key in (*SIZE_KEYS, *indices) if key != name])
    require(is_index, quote(f"sizes.{name}"), f"is neither a key nor an index with a list of values. {hint}")
    return indices
