"""A layer's nested and dotted keys as a flat list of settings, each with one spelling."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, is_dataclass, replace
from typing import Any, NamedTuple

from simstudy.config import groups
from simstudy.config.groups import CUSTOM, GROUPS, NESTED, PLURALS
from simstudy.config.layers import part_of
from simstudy.errors import InputError, quote, require, suggest

Key = tuple[str, ...]

OPEN = ("params", "assumptions")  # mappings whose keys are the user's own
SIZE_KEYS = tuple(groups.top_level()["sizes"])  # any other key of `sizes` is the name of an index
REMOVED: Any = object()  # the value that `~key` gives


class Entry(NamedTuple):
    """One of several models or estimators, such as Entry("estimators", "LPR")."""

    plural: str
    name: str


@dataclass(frozen=True)
class Setting:
    """One value that a layer gives.

    Attributes:
        key: Such as ("noise", "rho"). The choice of an option is ("noise", "name"); () only declares an entry.
        value: As it was given.
        layer: The layer's place in the stack.
        entry: The model or estimator that it is for, if it is not at the top level.
    """

    key: Key
    value: Any
    layer: int
    entry: Entry | None = None

    @property
    def chooses(self) -> bool:
        """Whether it chooses a part's option."""
        return self.key[1:] == ("name",) and self.key[0] in GROUPS

    def __str__(self) -> str:
        key = self.key[:1] if self.chooses else self.key
        if self.entry is None:
            return ".".join(key)
        if key[:1] == (PLURALS[self.entry.plural],):
            key = key[1:]
        return ".".join([*self.entry, *key])


def read(content: Mapping[str, Any], layer: int, entries: Collection[Entry]) -> list[Setting]:
    """The settings of one layer, given the entries that earlier layers have declared."""
    found: list[Setting] = []
    for dotted, value in content.items():
        dotted = str(dotted).lstrip("+")
        if dotted.startswith("~"):
            require(value is None, dotted, "takes no value. Hydra's ~key=value is not supported.")
            dotted = dotted[1:]
            value = REMOVED
        head, _, rest = dotted.partition(".")
        if head in PLURALS:
            known = [*entries, *(setting.entry for setting in found if setting.entry)]
            found += _of_entries(head, rest, value, layer, [name for plural, name in known if plural == head])
        elif head == "truth" and rest:
            found.append(Setting((head, rest.strip("'\"")), value, layer))
        else:
            key = (part_of(head) or head, *dotted.split(".")[1:])
            found += [Setting(*pair, layer) for pair in _flattened(key, value)]
    bounds = [setting for setting in found if setting.key == ("theory", "bound") and setting.value is not REMOVED]
    require(len(bounds) < 2, "rate", "and theory.bound are the same key. Give one.")
    return _with_implied_options(found)


def _of_entries(plural: str, rest: str, value: Any, layer: int, names: list[str]) -> Iterator[Setting]:
    part = PLURALS[plural]
    if not rest and (value is None or value is REMOVED):
        yield Setting((plural,), REMOVED, layer)
        return
    if rest:
        name, key = _split_name(rest, names)
        chooses = key in ((), ("name",), ("_target_",)) and value is not REMOVED
        require(name in names or chooses, plural, f"has no entry {quote(name)}. {suggest(name, names)}")
        given = {name: value}
    else:
        example = f"{{First: {groups.options(part)[1]}, Second: {{_target_: mine.second}}}}"
        require(isinstance(value, Mapping) and value, plural, f"must map names to options, as in {example}.")
        key = ()
        given = dict(value)

    for name, each in given.items():
        entry = Entry(plural, str(name))
        if each is REMOVED and not key:
            yield Setting((), REMOVED, layer, entry)
            continue
        yield Setting((), None, layer, entry)
        for pair in _flattened((part, *key), each):
            yield Setting(*pair, layer, entry)


def _split_name(dotted: str, names: list[str]) -> tuple[str, Key]:
    """A display name, which may hold dots, and the key that follows it."""
    if quoted := re.match(r"""(['"])(.*?)\1(?=\.|$)""", dotted):
        name = quoted[2]
        rest = dotted[quoted.end() :]
    else:
        known = [name for name in names if f"{dotted}.".startswith(f"{name}.")]
        name = max(known, key=len, default=re.split(r"\.(?=[A-Za-z_][\w.]*$)", dotted)[0])
        rest = dotted[len(name) :]
    return name, tuple(rest.split(".")[1:])


def _flattened(key: Key, value: Any) -> Iterator[tuple[Key, Any]]:
    if key[1:2] and key[1] in NESTED.get(key[0], ()):
        key = key[1:]  # model.noise is noise
    if key == ("rate",):
        key = ("theory", "bound")
    if key == ("sizes",) and is_dataclass(value):
        value = vars(value)
    head = key[0]

    if head in GROUPS and len(key) > 2 and key[1] in OPEN:
        yield (head, key[1], ".".join(key[2:])), value
    elif key == ("sizes",) and value is not REMOVED and not _is_geometric(value):
        yield ("sizes", "values"), value
    elif isinstance(value, Mapping) and (head in GROUPS or key == ("sizes",)):
        for inner, each in value.items():
            yield from _flattened((*key, *str(inner).split(".")), each)
    elif head in GROUPS and len(key) == 1 and value is not REMOVED:
        yield from _of_part(head, value)
    else:
        yield key, value


def _is_geometric(sizes: Any) -> bool:
    return isinstance(sizes, Mapping) and any(key in SIZE_KEYS for key in sizes)


def _of_part(part: str, value: Any) -> Iterator[tuple[Key, Any]]:
    """A part that is given whole: by an option's name, as a shipped object, or as a user's own function."""
    if value is None or (isinstance(value, str) and value.lower() == "none"):
        yield (part, "name"), None
    elif isinstance(value, str):
        is_formula = part == "theory" and not re.fullmatch(r"[\w-]{2,}", value)
        yield (part, "bound" if is_formula else "name"), value
    elif isinstance(value, int | float | list):
        raise InputError(f"{part} cannot be {quote(value)}. {suggest(value, groups.options(part))}")
    else:
        from simstudy.config.serialisation import describe

        yield from _flattened((part,), describe(part, value))


def _with_implied_options(settings: list[Setting]) -> list[Setting]:
    """A `_target_` or a bound chooses its part's option, unless the same layer names one."""
    named = {(setting.entry, setting.key[0]): setting.value for setting in settings if setting.chooses}
    found = []
    for setting in settings:
        if not is_own_code(setting) or setting.value is REMOVED or setting.value is None:
            found.append(setting)
            continue
        part = setting.key[0]
        shipped = groups.option_of(part, setting.value)
        if (setting.entry, part) not in named:
            found.append(replace(setting, key=(part, "name"), value=shipped or CUSTOM))
        name = named.get((setting.entry, part), shipped)
        if not _is_default(setting, name, shipped):
            found.append(setting)
    return found


def is_own_code(setting: Setting) -> bool:
    """Whether a setting is one that only the option `custom` can take."""
    if setting.key == ("theory", "bound"):
        return True
    return setting.key[1:] == ("_target_",) and setting.key[0] in GROUPS and setting.key[0] != "theory"


def _is_default(setting: Setting, name: Any, shipped: str | None) -> bool:
    """Whether a `_target_` or a bound only repeats that of the option, as in a stored config."""
    if setting.key[0] == "theory":
        return name in groups.options("theory") and setting.value == groups.option("theory", name).get("bound")
    return shipped is not None and shipped == name
