"""A layer's keys as a flat list of settings. Each shorthand of the manual is expanded here, to one spelling."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, is_dataclass, replace
from typing import Any, NamedTuple

from simstudy.config import groups
from simstudy.config.groups import BY_ENTRY, CUSTOM, GROUPS, NESTED, PLURALS
from simstudy.errors import InputError, quote, require, suggest

Key = tuple[Any, ...]

OPEN = ("params", "assumptions")  # a part's mappings whose keys are the user's own
SIZE_KEYS = tuple(groups.top_level()["sizes"])  # any other key of `sizes` is the name of an index
REMOVED: Any = object()  # the value that `~key` gives


class Entry(NamedTuple):
    """One of several models or estimators, such as Entry("estimators", "LPR")."""

    plural: str
    name: str


@dataclass(frozen=True, eq=False)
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
    def part(self) -> str | None:
        """The part that it belongs to, if any."""
        return self.key[0] if self.key and self.key[0] in GROUPS else None

    @property
    def chooses(self) -> bool:
        """Whether it chooses a part's option."""
        return self.part is not None and self.key[1:] == ("name",)

    @property
    def is_own_code(self) -> bool:
        """Whether only the option `custom` can take it."""
        return self.part is not None and self.key[1:] == ("bound" if self.part == "theory" else "_target_",)

    def __str__(self) -> str:
        key = self.key[:1] if self.chooses else self.key
        if self.entry and self.part == PLURALS[self.entry.plural]:
            key = key[1:]
        return ".".join(map(str, (*(self.entry or ()), *key)))


def part_of(group: str) -> str | None:
    """The part that a group stands for, in either spelling: `noise`, or Hydra's `process@noise`."""
    source, _, package = group.partition("@")
    part = package.removeprefix("_global_.") or source
    return part if part in GROUPS and source in (part, GROUPS[part]) else None


def read(content: Mapping[str, Any], layer: int, entries: Collection[Entry]) -> list[Setting]:
    """The settings of one layer, given the entries that earlier layers have declared."""
    found: list[Setting] = []
    entries_first = sorted(content.items(), key=lambda item: not str(item[0]).lstrip("+~").startswith(tuple(PLURALS)))
    for dotted, value in entries_first:
        dotted = str(dotted).lstrip("+")
        if dotted.startswith("~"):
            require(value is None, dotted, "takes no value. Hydra's ~key=value is not supported.")
            dotted = dotted[1:].removesuffix(".name")
            value = REMOVED
        head, _, rest = dotted.partition(".")
        known = [*entries, *(setting.entry for setting in found if setting.entry)]
        if head in PLURALS:
            found += _of_entries(head, rest, value, layer, [name for plural, name in known if plural == head])
        elif head in ("theory", "rate") and (rest or isinstance(value, Mapping)):
            found += _of_claims(head, {rest: value} if rest else value, layer, known)
        elif head in BY_ENTRY and rest:
            found.append(Setting((head, rest.strip("'\"")), value, layer))
        else:
            key = (part_of(head) or head, *dotted.split(".")[1:])
            found += [Setting(*pair, layer) for pair in _flattened(key, value)]
    bounds = [each.entry for each in found if each.key == ("theory", "bound") and each.value is not REMOVED]
    require(len(bounds) == len(set(bounds)), "rate", "and theory.bound are the same key. Give one.")
    return _with_implied_options(found)


def _of_entries(plural: str, rest: str, value: Any, layer: int, names: list[str]) -> Iterator[Setting]:
    """The settings under `models` or `estimators`. `rest` is what follows that in a dotted key."""
    part = PLURALS[plural]
    if not rest and (value is None or value is REMOVED):
        yield from (Setting((), REMOVED, layer, Entry(plural, name)) for name in names)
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
        require(not isinstance(name, bool), plural, f"has a name that YAML reads as {name}. Put quotes round it.")
        entry = Entry(plural, str(name))
        if each is REMOVED and not key:
            yield Setting((), REMOVED, layer, entry)
            continue
        if entry.name not in names or not rest:
            yield Setting((), None, layer, entry)
        yield from (Setting(*pair, layer, entry) for pair in _flattened((part, *key), each))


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


def _of_claims(head: str, given: Mapping[Any, Any], layer: int, entries: Collection[Entry]) -> Iterator[Setting]:
    """`theory: {OLS: 1/n}` is short for the `theory` of the entry OLS, and so is `rate: {OLS: 1/n}`."""
    for key, value in given.items():
        name = str(key).strip("'\"")
        named = {entry for entry in entries if entry.name == name}
        if head == "theory" and (not named or groups.owners("theory", name)):
            yield from (Setting(*pair, layer) for pair in _flattened((head, *name.split(".")), value))
            continue
        require(named, head, f"names no model or estimator {quote(name)}. {suggest(name, [e.name for e in entries])}")
        require(len(named) == 1, head, f"names {quote(name)}, which is both a model and an estimator.")
        yield from (Setting(*pair, layer, *named) for pair in _flattened((head,), value))


def _flattened(key: Key, value: Any) -> Iterator[tuple[Key, Any]]:
    """Each plain value within a value, under its whole key. As in Hydra, a mapping adds to an earlier one."""
    if key[0] in NESTED and key[1:2] and key[1] in (*NESTED[key[0]], "theory", "expect"):
        key = key[1:]  # model.noise is noise
    if key == ("rate",):
        key = ("theory", "bound")
    if key == ("sizes",) and is_dataclass(value):
        value = vars(value)
    head = key[0]

    if key == ("sizes",) and value is not REMOVED and not _is_geometric(value):
        yield ("sizes", "values"), value
    elif isinstance(value, Mapping) and len(key) == 1 and head in (*GROUPS, "sizes"):
        for inner, each in value.items():
            yield from _flattened((head, *str(inner).split(".")), each)
    elif type(value) is dict and value and head in (*GROUPS, "over"):
        for inner, each in value.items():
            yield from _flattened((*key, inner), each)
    elif head in GROUPS and len(key) == 1 and value is not REMOVED:
        yield from _of_part(head, value)
    elif head == "over" and key[2:] and key[-1] == "between":
        yield (head, _dotted(key[1:-1])), {"between": value}
    elif head == "over" and key[1:]:
        yield (head, _dotted(key[1:])), value
    elif key[:2] == ("theory", "assumptions") and key[2:]:
        yield (*key[:2], _dotted(key[2:])), value
    else:
        yield key, value


def _dotted(key: Key) -> str:
    return ".".join(map(str, key))


def _is_geometric(sizes: Any) -> bool:
    return isinstance(sizes, Mapping) and any(key in SIZE_KEYS for key in sizes)


def _of_part(part: str, value: Any) -> Iterator[tuple[Key, Any]]:
    """A part that is given whole: by an option's name, as a shipped object, or as a user's own function."""
    if value is None or (isinstance(value, str) and value.lower() in ("", "none")):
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
    named = {(setting.entry, setting.part): setting.value for setting in settings if setting.chooses}
    found = []
    for setting in settings:
        if not setting.is_own_code or setting.value is REMOVED or setting.value is None:
            found.append(setting)
            continue
        part, key = setting.key
        name = named.get((setting.entry, part))
        if (setting.entry, part) not in named:
            name = groups.option_of(part, setting.value) or CUSTOM
            found.append(replace(setting, key=(part, "name"), value=name))
        is_shipped = name != CUSTOM and name in groups.options(part)
        if not (is_shipped and _repeats(setting, groups.option(part, str(name)).get(key))):
            found.append(setting)
    return found


def _repeats(setting: Setting, own: str | None) -> bool:
    """Whether a `_target_` or a bound is the chosen option's own, as in a stored config."""
    if re.sub(r"^simstudy\.[\w.]+\.", "simstudy.", str(setting.value)) != own:
        return False
    hint = "If simstudy 0.1 stored this config, keep it beside its run.json, or add the line `format: 1`."
    require(setting.value == own, str(setting), f"must be {own}, not {setting.value}. {hint}")
    return True
