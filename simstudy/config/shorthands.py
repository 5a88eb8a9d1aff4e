"""The shorthands of the manual, expanded so that a layer has one spelling.

Keys are nested, not dotted. A part is a mapping, with its option under `name`. An entry of `models` or `estimators` has
the shape of a study: {"estimator": {...}, "bandwidth": {...}}.
"""

import re
from collections.abc import Mapping
from dataclasses import is_dataclass
from typing import Any

from simstudy.config import groups
from simstudy.config.groups import CUSTOM, GROUPS, NESTED, PLURALS, Config
from simstudy.errors import InputError, quote, require, suggest

SIZE_KEYS = tuple(groups.top_level()["sizes"])  # any other key of `sizes` is the name of an index
REMOVED: Any = object()  # the value that `~key` gives


def merged(base: Config, new: Config) -> Config:
    """A mapping with another laid over it, at every depth, as Hydra merges. A removal of nothing stays as a mark."""
    both = dict(base)
    for key, value in new.items():
        if value is REMOVED and key in both:
            del both[key]
        elif type(value) is dict and type(both.get(key)) is dict:
            both[key] = merged(both[key], value)
        else:
            both[key] = value
    return both


def expanded(content: Mapping[str, Any], study: Config) -> list[Config]:
    """A file's or a command's keys as layers over a study: one for each removal, and then one for all the values."""
    removals = []
    layer: Config = {}
    entries_first = sorted(content, key=lambda key: not str(key).lstrip("+").startswith(tuple(PLURALS)))
    for key in entries_first:
        dotted = str(key).lstrip("+")
        names = {plural: [*study.get(plural, ()), *layer.get(plural, ())] for plural in PLURALS}
        if dotted.startswith("~") or (dotted in PLURALS and content[key] is None):
            require(content[key] is None, dotted, "takes no value. Hydra's ~key=value is not supported.")
            removals.append(_spelt_out(dotted.lstrip("~").removesuffix(".name"), REMOVED, names))
            continue
        piece = _spelt_out(dotted, content[key], names)
        is_twice = all("bound" in each.get("theory", ()) for each in (layer, piece))
        require(not is_twice, "rate", "and theory.bound are the same key. Give one.")
        layer = merged(layer, piece)
    for scope in scopes(layer):
        scope |= {part: _with_option(part, keys) for part, keys in scope.items() if part in GROUPS}
    return [*removals, layer]


def scopes(layer: Config) -> list[Config]:
    """A layer's top level, and each of its entries."""
    return [layer, *(entry for plural in PLURALS for entry in layer.get(plural, {}).values())]


def code_key(part: str) -> str:
    """The key of a part that only the option `custom` lets a user set."""
    return "bound" if part == "theory" else "_target_"


def _spelt_out(dotted: str, value: Any, names: Mapping[str, list[str]]) -> Config:
    head, _, rest = dotted.partition(".")
    head = groups.part_of(head) or head
    if value is REMOVED and not rest:
        return {"theory": {"bound": REMOVED}} if head == "rate" else {head: REMOVED}
    if head in PLURALS:
        return {head: _entries(head, rest, value, names[head])}
    if rest:
        value = {rest.strip("'\""): value}
    if head in ("theory", "rate") and isinstance(value, Mapping):
        return _claims(head, value, names)
    if head == "rate":
        return {"theory": {"bound": value}}
    if head in GROUPS:
        return _part(head, value)
    if head == "sizes" and not rest:
        value = vars(value) if is_dataclass(value) else value
        is_geometric = isinstance(value, Mapping) and any(key in SIZE_KEYS for key in value)
        value = dict(value) if is_geometric else {"values": value}
    return {head: value}


def _entries(plural: str, rest: str, value: Any, names: list[str]) -> Config:
    """The value of `models` or `estimators`. `rest` is what follows that in a dotted key."""
    owner = PLURALS[plural]
    if rest:
        name, key = _split_name(rest, names)
        chooses = key in ("", "name", "_target_") and value is not REMOVED
        require(name in names or chooses, plural, f"has no entry {quote(name)}. {suggest(name, names)}")
        value = {name: {key: value} if key else value}
    example = f"{{First: {groups.options(owner)[1]}, Second: {{_target_: mine.second}}}}"
    require(isinstance(value, Mapping) and value, plural, f"must map names to options, as in {example}.")
    require(bool not in map(type, value), plural, "has a name that YAML reads as true or false. Put quotes round it.")
    return {str(name): each if each is REMOVED else _part(owner, each) for name, each in value.items()}


def _split_name(dotted: str, names: list[str]) -> tuple[str, str]:
    """A display name, which may hold dots, and the key that follows it."""
    if quoted := re.match(r"""(['"])(.*?)\1(\.|$)""", dotted):
        return quoted[2], dotted[quoted.end() :]
    known = [name for name in names if f"{dotted}.".startswith(f"{name}.")]
    name = max(known, key=len, default=re.split(r"\.(?=[A-Za-z_][\w.]*$)", dotted)[0])
    return name, dotted[len(name) + 1 :]


def _claims(head: str, given: Mapping[Any, Any], names: Mapping[str, list[str]]) -> Config:
    """`rate: {OLS: 1/n}` sets the theory of the entry OLS. So does `theory: {OLS: 1/n}`, as no theory has that key."""
    found: Config = {}
    for key, value in given.items():
        plurals = [plural for plural in names if str(key) in names[plural]]
        if head == "theory" and (not plurals or groups.owners("theory", key)):
            found = merged(found, _part(head, {key: value}))
        else:
            hint = suggest(key, [name for each in names.values() for name in each])
            require(len(plurals) == 1, head, f"must name one model or estimator, not {quote(key)}. {hint}")
            found = merged(found, {plurals[0]: {str(key): _spelt_out(head, value, {})}})
    return found


def _part(part: str, value: Any) -> Config:
    """A part, with the parts that were given within it set beside it: model.noise is noise."""
    found: Config = {part: {}}
    for dotted, each in _keys(part, value).items():
        key, *inner = str(dotted).split(".", 1 if str(dotted).startswith("assumptions.") else -1)
        if part in NESTED and key in (*NESTED[part], "theory", "expect"):
            found = merged(found, _spelt_out(dotted, each, {}))
            continue
        for name in reversed(inner):
            each = {name: each}
        found = merged(found, {part: {key: each}})
    return found


def _keys(part: str, value: Any) -> Mapping[Any, Any]:
    """A part may be given by its keys, by an option's name, as a shipped object, or as a user's own function."""
    if isinstance(value, Mapping):
        return value
    if value is None or (isinstance(value, str) and value.lower() in ("", "none")):
        return {"name": None}
    if isinstance(value, str):
        is_formula = part == "theory" and not re.fullmatch(r"[\w-]{2,}", value)
        return {"bound" if is_formula else "name": value}
    if isinstance(value, int | float | list):
        raise InputError(f"{part} cannot be {quote(value)}. {suggest(value, groups.options(part))}")

    from simstudy.config.serialisation import describe

    return describe(part, value)


def _with_option(part: str, keys: Config) -> Config:
    """A `_target_` or a bound chooses its part's option. A stored config's only repeats it, and is left out."""
    key = code_key(part)
    if keys.get(key) is None:
        return keys
    keys = {"name": groups.option_of(part, keys[key]) or CUSTOM} | keys
    own = groups.option(part, keys["name"]).get(key) if keys["name"] in groups.options(part) else None
    if own == re.sub(r"^simstudy\.[\w.]+\.", "simstudy.", str(keys[key])):
        hint = "If simstudy 0.1 stored this config, keep it beside its run.json, or add the line `format: 1`."
        require(keys.pop(key) == own, f"{part}.{key}", f"must be {own}. {hint}")
    return keys
