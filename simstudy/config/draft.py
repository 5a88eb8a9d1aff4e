"""The settings that stand once each layer has been laid over those before it.

Hydra merges layers blindly, so `noise=fgn` would keep the `noise.rho` of an earlier file. Here a setting lapses when
a later layer takes away what it was for. A setting that is of no use to its own layer stays, and is then refused.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from simstudy.config import composition, groups
from simstudy.config.groups import CUSTOM, DEFAULT_MODEL, GROUPS, PLURALS, PROCESSES
from simstudy.config.settings import OPEN, REMOVED, SIZE_KEYS, Entry, Key, Setting, is_own_code
from simstudy.config.yaml_files import arithmetic
from simstudy.errors import InputError, quote, require, require_option, suggest

_KEPT_BY_ANOTHER_MODEL = ("process", "noise", "bandwidth", "loss")
_REGION = (("loss", "interval"), ("loss", "at"))  # another model has another design


@dataclass
class Draft:
    """The standing settings, by entry and key, and the entries in the order of their first mention."""

    settings: dict[tuple[Entry | None, Key], Setting] = field(default_factory=dict)
    entries: list[Entry] = field(default_factory=list)
    entries_changed: int = -1  # the last layer to add or remove an entry, or to choose an option for one

    def take(self, layer: list[Setting]) -> None:
        """Lay one layer over the draft. What it removes and chooses comes first, whatever the order of its keys."""
        for setting in sorted(layer, key=_turn):
            if setting.value is REMOVED:
                self._remove(setting)
            elif setting.entry and not setting.key:
                self._declare(setting.entry, setting.layer)
            elif setting.chooses:
                self._choose(setting)
            elif setting.key[0] == "sizes":
                self._set_size(setting)
            else:
                self._set(self._as_argument(setting))

    def get(self, *key: str, entry: Entry | None = None) -> Setting | None:
        """The setting of a key, if there is one."""
        return self.settings.get((entry, key))

    def under(self, *key: str, entry: Entry | None = None) -> list[Setting]:
        """The settings of a key and of the keys within it."""
        return [each for each in self.settings.values() if each.entry == entry and each.key[: len(key)] == key]

    def option(self, part: str, default: str | None, entry: Entry | None = None) -> str | None:
        """A part's option: the entry's own, else that of the top level, else the default."""
        choice = self.get(part, "name", entry=entry) or self.get(part, "name")
        return choice.value if choice else default

    def _drop(self, settings: Iterable[Setting | None]) -> None:
        for setting in list(settings):
            if setting:
                self.settings.pop((setting.entry, setting.key), None)

    def _set(self, setting: Setting) -> None:
        """Take a setting in place of the earlier ones at or within its key, and of those that it leaves idle."""
        for earlier in self.under(entry=setting.entry):
            within = earlier.key[: len(setting.key)] == setting.key
            if earlier.layer < setting.layer and (within or idles(setting, earlier)):
                self._drop([earlier])
        self.settings[setting.entry, setting.key] = setting

    def _as_argument(self, setting: Setting) -> Setting:
        """As in Hydra, the arguments of a user's function or class may stand beside its `_target_`."""
        part, *inner = setting.key
        if part not in GROUPS or part == "theory" or self.option(part, None, setting.entry) != CUSTOM:
            return setting
        if not inner or inner[0] in groups.option(part, CUSTOM) or inner[0].startswith("_"):
            return setting
        return replace(setting, key=(part, "params", ".".join(inner)), value=arithmetic(setting.value))

    def _declare(self, entry: Entry, layer: int) -> None:
        if entry not in self.entries:
            self.entries.append(entry)
            self.entries_changed = layer

    def _remove(self, setting: Setting) -> None:
        head = setting.key[0] if setting.key else None
        if head is None or head in PLURALS:
            for entry in [each for each in self.entries if each == setting.entry or each.plural == head]:
                self.entries.remove(entry)
                self.entries_changed = setting.layer
                self._drop(self.under(entry=entry))
        elif setting.key == ("model",) and setting.entry is None:
            self._choose(replace(setting, key=("model", "name"), value=DEFAULT_MODEL))
            self._drop(self.under("model"))
        elif setting.chooses or (head in (*GROUPS, "sizes") and len(setting.key) == 1):
            self._drop(self.under(head, entry=setting.entry))
            self._drop([each for each in self.under(entry=setting.entry) if idles(_no_option(setting), each)])
        elif head == "sizes" and setting.key[1] not in SIZE_KEYS:
            self._set_index(setting)
        else:
            setting = self._as_argument(setting)
            if head in GROUPS and len(setting.key) > 2 and setting.key[1] in OPEN:
                self._require_present(setting)
            self._set(setting)

    def _require_present(self, removal: Setting) -> None:
        """A name under `params` or `assumptions` is the user's own, so only the draft can tell a misspelt one."""
        part, key, name = removal.key[:3]
        earlier = [*self.under(part, key), *self.under(part, key, entry=removal.entry)]
        names = {each.key[-1] for each in earlier}
        if option := self.option(part, None, removal.entry):
            names |= set(groups.option(part, option).get(key, ()))
        require(name in names, f"~{removal}", f"removes nothing. {suggest(name, sorted(names))}")

    def _choose(self, choice: Setting) -> None:
        part = choice.key[0]
        if choice.value is not None or part == "model":
            require_option(str(choice), choice.value, groups.options(part))
        model = str(self.option("model", DEFAULT_MODEL))
        if choice.entry:
            self.entries_changed = choice.layer
        elif part == "model" and choice.value != model:
            self._change_model(model, choice.value)
        if choice.value != self.option(part, composition.for_model(model).choices.get(part), choice.entry):
            self._keep_shared(part, choice.value, choice.entry)
        self._set(choice)

    def _change_model(self, before: str, after: str) -> None:
        """Another model keeps the processes, bandwidth and loss that were asked for, and starts the rest afresh."""
        old = composition.for_model(before).choices
        new = composition.for_model(after).choices
        for part in old:
            if part not in _KEPT_BY_ANOTHER_MODEL or part not in new or CUSTOM in (before, after):
                self._drop(self.under(part))
            elif old[part] != new[part] and not self.get(part, "name"):
                self._keep_shared(part, new[part], None)
        self._drop(self.get(*key) for key in _REGION)

    def _keep_shared(self, part: str, name: str | None, entry: Entry | None) -> None:
        """Another option keeps the keys that it shares. A misspelt key stays too, so that it is still refused."""
        if name is None:
            shared = set()
        elif part == "theory":
            shared = {"params"}
        else:
            shared = set(groups.option(part, name)) - {"_target_", "params"}
        for setting in self.under(part, entry=entry):
            if setting.key[1] not in shared and groups.owners(part, setting.key[1]):
                self._drop([setting])
        if entry and part == "model" and name:
            unused = set(PROCESSES) - set(composition.for_model(name).choices)
            self._drop(each for process in unused for each in self.under(process, entry=entry))

    def _set_size(self, setting: Setting) -> None:
        key = setting.key[1]
        if key not in SIZE_KEYS:
            self._set_index(setting)
            return
        listed = self.get("sizes", "values")
        if key == "values" and setting.value is not None:
            self._drop(each for each in self.under("sizes") if each.layer < setting.layer)
        elif key != "values" and listed and listed.value is not None and listed.layer < setting.layer:
            self._unlist(listed, setting)
        self._set(setting)

    def _unlist(self, listed: Setting, cause: Setting) -> None:
        """A later `sizes.max` turns a listed ladder into a geometric one between the same ends."""
        by_index = isinstance(listed.value, Mapping) and listed.value
        if by_index:
            raise InputError(
                f"{cause} does not apply to sizes by index. List them: sizes.{next(iter(by_index))}=[...]."
            )
        self._drop([listed])
        if isinstance(listed.value, list | tuple | range) and listed.value:
            self._set(replace(listed, key=("sizes", "min"), value=listed.value[0]))
            self._set(replace(listed, key=("sizes", "max"), value=listed.value[-1]))

    def _set_index(self, setting: Setting) -> None:
        """`sizes.dt=[...]` changes or adds one index, and leaves the others."""
        name = ".".join(setting.key[1:])
        listed = self.get("sizes", "values")
        indices = {}
        if listed and isinstance(listed.value, Mapping):
            indices = dict(listed.value)
        elif listed and isinstance(listed.value, list) and not isinstance(setting.value, list):
            indices = {"n": listed.value}
        if setting.value is REMOVED:
            known = indices.pop(name, None) is not None
        else:
            known = bool(indices) or isinstance(setting.value, list | tuple | range)
            indices[name] = setting.value
        hint = suggest(str(setting), [f"sizes.{key}" for key in (*SIZE_KEYS, *indices) if key != name])
        require(known, quote(setting), f"is neither a key nor an index with a list of values. {hint}")
        self._set_size(replace(setting, key=("sizes", "values"), value=indices))


def _turn(setting: Setting) -> tuple[bool, bool, bool, bool]:
    return setting.value is not REMOVED, bool(setting.key), setting.key != ("model", "name"), not setting.chooses


def _no_option(removal: Setting) -> Setting:
    return replace(removal, key=(removal.key[0], "name"))


def _is_off(value: Any) -> bool:
    return value is None or value is REMOVED


# Keys that serve another key beside them, and the values of that key at which they have no effect.
_SERVES: dict[tuple[str, str], Callable[[Any], bool]] = {
    ("df", "innovation"): lambda value: value != "t",
    ("budget", "precision"): _is_off,
    ("largest", "time"): _is_off,
    ("work", "max"): lambda value: value != "auto",
    ("replications", "precision"): lambda value: not _is_off(value),
    ("replications", "time"): lambda value: not _is_off(value),
    ("precision", "time"): lambda value: not _is_off(value),
    ("time", "precision"): lambda value: not _is_off(value),
    ("scheduler", "backend"): lambda value: value != "dask",
    ("process_share", "common_process"): _is_off,
    ("noise_share", "common_noise"): _is_off,
}


def idles(setting: Setting, other: Setting) -> bool:
    """Whether a setting leaves another without effect, as `innovation: normal` does `df`."""
    if setting.chooses:
        rule = _SERVES.get((other.key[-1], setting.key[0])) if other.key[:-1] == ("model",) else None
    elif len(setting.key) < 3 and setting.key[:-1] == other.key[:-1]:
        rule = _SERVES.get((other.key[-1], setting.key[-1]))
    else:
        rule = None
    return rule is not None and rule(setting.value)


def is_inherited(setting: Setting, draft: Draft, entry: Entry) -> bool:
    """Whether an entry takes a top-level setting of a part whose option has that key."""
    part = setting.key[0]
    own = draft.under(part, entry=entry)
    if any(each.key == setting.key or idles(each, setting) for each in draft.under(entry=entry)):
        return False
    if setting.key[1] == "params" and any(map(is_own_code, own)):
        return draft.get(part, "_target_") is None  # the arguments of one function are not another's
    return True
