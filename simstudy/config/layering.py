"""One layer laid over a study: Hydra's merge, except that a key is dropped once what it was for is taken away.

Hydra would keep an earlier file's `noise.rho` under `noise=fgn`, and its `noise.df` under `noise.innovation=normal`.
Both would then be refused.
"""

from collections.abc import Callable, Mapping
from typing import Any

from simstudy.config import groups
from simstudy.config.groups import BY_ENTRY, CUSTOM, DEFAULT_MODEL, GROUPS, PLURALS, PROCESSES, Config
from simstudy.config.shorthands import REMOVED, SIZE_KEYS, merged
from simstudy.config.yaml_files import arithmetic
from simstudy.errors import quote, require, require_option, require_used, suggest

Choices = Mapping[str, str | None]  # the option of each part that a study may have

_KEPT_BY_ANOTHER_MODEL = ("process", "noise", "bandwidth", "loss")


def _is_off(value: Any) -> bool:
    return value is None or value is REMOVED or (isinstance(value, dict) and value == {"name": None})


# Keys that serve another key, and the values of that key at which they have no effect.
_SERVES: list[tuple[str, str, Callable[[Any], bool]]] = [
    ("df", "innovation", lambda value: value != "t"),
    ("budget", "precision", _is_off),
    ("largest", "time", _is_off),
    ("work", "max", lambda value: value != "auto"),
    ("replications", "precision", lambda value: not _is_off(value)),
    ("replications", "time", lambda value: not _is_off(value)),
    ("precision", "time", lambda value: not _is_off(value)),
    ("time", "precision", lambda value: not _is_off(value)),
    ("scheduler", "backend", lambda value: value != "dask"),
    ("process_share", "common_process", _is_off),
    ("noise_share", "common_noise", _is_off),
]


def in_use(keys: Config, later: Config) -> Config:
    """The keys that later ones leave with an effect."""
    idle = [key for key, cause, is_idle in _SERVES if cause in later and is_idle(later[cause])]
    return {key: value for key, value in keys.items() if key not in idle}


def choices_of(scope: Config, defaults: Choices) -> dict[str, Any]:
    """The option of each part: the one that a study or an entry names, or else the default."""
    return {part: scope.get(part, {}).get("name", default) for part, default in defaults.items()}


def model_of(scope: Config, default: str = DEFAULT_MODEL) -> str:
    """The option of a study's or an entry's model."""
    name = choices_of(scope, {"model": default})["model"]
    require_option("model", name, groups.options("model"))
    return name


def laid(study: Config, layer: Config) -> Config:
    """The keys that stand after one more layer. An entry is laid as the top level is."""
    before = model_of(study)
    after = DEFAULT_MODEL if layer.get("model") is REMOVED else model_of(layer, before)
    if before != after:
        study = _for_another_model(study, before, after)
    if "over" not in layer and isinstance(study.get("over"), Mapping):
        _refuse_parameters(study["over"], layer)
    top_level = {key: value for key, value in layer.items() if key not in PLURALS}
    for key in BY_ENTRY:
        value = study.get(key, groups.top_level()[key])
        if isinstance(layer.get(key), dict) and (value is not None or key == "expect"):  # a null truth is no truth
            study = study | {key: by_name(value, layer[key], merged(study, layer))}
    study = _scope_laid(study, top_level, groups.parts_of(after))

    shared = choices_of(study, dict.fromkeys(GROUPS) | dict(groups.parts_of(after)))
    for plural in PLURALS.keys() & layer.keys():
        entries = dict(study.get(plural, {}))
        for name, entry in (dict.fromkeys(entries, REMOVED) if layer[plural] is REMOVED else layer[plural]).items():
            entries[name] = entry if entry is REMOVED else _scope_laid(entries.get(name, {}), entry, shared)
        study[plural] = {name: entry for name, entry in entries.items() if entry is not REMOVED}
    return study


def by_name(value: Any, named: Config, study: Config) -> Config:
    """A value for all entries as a mapping by their names, so that it stays the others' when some are `named`."""
    if "_target_" in named:
        return {}
    if isinstance(value, Mapping) and "_target_" not in value:
        return dict(value)
    plural = "estimators" if named.keys() <= study.get("estimators", {}).keys() else "models"
    return dict.fromkeys(study.get(plural, ()), value)


def _refuse_parameters(over: Config, layer: Config) -> None:
    """A layer cannot fix a key that an earlier one has made a parameter."""
    for name in over:
        part, _, key = str(name).rpartition(".")
        keys = layer.get(part or "model")
        places = [keys, keys.get("params")] if isinstance(keys, dict) else []
        is_set = any(key in place for place in places if isinstance(place, dict))
        require_used(not is_set, name, f"has no effect, as `over` gives its values. Set over.{name}, or add ~over.")


def _for_another_model(study: Config, before: str, after: str) -> Config:
    """Another model keeps the processes, the bandwidth and the loss but for its region, and starts the rest afresh."""
    study = dict(study)
    for part in groups.parts_of(before).keys() & study.keys():
        keys = study.pop(part)
        if part in _KEPT_BY_ANOTHER_MODEL and part in groups.parts_of(after) and CUSTOM not in (before, after):
            keys = {key: value for key, value in keys.items() if key not in ("interval", "at")}
            study[part] = keys if "name" in keys else _shared_with(part, groups.parts_of(after)[part], keys)
    return study


def _scope_laid(scope: Config, layer: Config, defaults: Choices) -> Config:
    scope = in_use(scope, layer)
    if "model" in scope:
        scope["model"] = in_use(scope["model"], {part: layer[part] for part in PROCESSES if part in layer})
    for key, value in layer.items():
        if value is REMOVED and key in (*GROUPS, *groups.top_level()):
            scope.pop(key, None)
        elif key in GROUPS:
            scope[key] = _part_laid(key, scope.get(key, {}), value, defaults.get(key))
        elif key == "sizes":
            scope[key] = _sizes_laid(scope.get(key, {}), value)
        else:
            scope = merged(scope, {key: value})
    return scope


def _part_laid(part: str, keys: Config, new: Config, default: str | None) -> Config:
    before = keys.get("name", default)
    after = new.get("name", before)
    if after is not None:
        require_option(part, after, groups.options(part))
    if after != before:
        keys = _shared_with(part, after, keys)
    if after == CUSTOM and part != "theory":  # as in Hydra, a function's arguments may stand beside its _target_
        own = groups.option(part, CUSTOM)
        arguments = {key: arithmetic(new[key]) for key in new if key not in own and not key.startswith("_")}
        if arguments:
            new = merged({key: new[key] for key in new if key not in arguments}, {"params": arguments})
    return merged(in_use(keys, new), new)


def _shared_with(part: str, name: str | None, keys: Config) -> Config:
    """The keys that pass to another option. A misspelt one does too, so that it is still refused."""
    shared = set(groups.option(part, name) if name else ()) - {"name", "_target_", "params"}
    if part == "theory":
        shared = {"params"}
    return {key: value for key, value in keys.items() if key in shared or not groups.owners(part, key)}


def _sizes_laid(sizes: Config, new: Config) -> Config:
    """A list replaces a geometric ladder, which replaces a list but keeps its ends. `sizes.dt` sets one index."""
    known = {key: value for key, value in new.items() if key in SIZE_KEYS}
    listed = sizes.get("values")
    if known and "values" not in known and listed is not None:
        require(not isinstance(listed, Mapping), f"sizes.{next(iter(known))}", "does not apply to sizes by index.")
        sizes = {"min": listed[0], "max": listed[-1]} if isinstance(listed, list | tuple | range) and listed else {}
    sizes = merged(in_use(sizes, known), known) if _is_off(known.get("values")) else known

    for index in [key for key in new if key not in known]:
        listed = sizes.get("values")
        is_list = isinstance(new[index], list | tuple | range)
        indices = dict(listed) if isinstance(listed, Mapping) else {}
        if isinstance(listed, list) and not is_list:  # a formula in n
            indices = {"n": listed}
        hint = suggest(f"sizes.{index}", [f"sizes.{key}" for key in (*SIZE_KEYS, *indices)])
        is_index = index in indices if new[index] is REMOVED else indices or is_list
        require(is_index, quote(f"sizes.{index}"), f"is neither a key nor an index with a list of values. {hint}")
        sizes = known | {"values": merged(indices, {index: new[index]})}
    return sizes
