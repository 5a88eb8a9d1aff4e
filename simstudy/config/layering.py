"""Which settings stand once a layer is laid over those before it.

Hydra merges blindly, so `noise.innovation=normal` would keep the `noise.df` of an earlier file, which is then an
error. Here a setting is dropped when a later one takes away what it was for.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from simstudy.config import groups
from simstudy.config.groups import CUSTOM, DEFAULT_MODEL, GROUPS
from simstudy.config.settings import REMOVED, Entry, Setting
from simstudy.config.yaml_files import arithmetic
from simstudy.errors import require_option

_KEPT_BY_ANOTHER_MODEL = ("process", "noise", "bandwidth", "loss")
_REGION = (("loss", "interval"), ("loss", "at"))  # another model has another design


def _is_off(value: Any) -> bool:
    return value is None or value is REMOVED


# Keys that serve another key, and the values of that key at which they have no effect.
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


def laid(earlier: list[Setting], layer: list[Setting]) -> list[Setting]:
    """The settings that stand after one more layer, in the order in which they apply."""
    for choice in layer:
        if choice.chooses and (choice.value is not None or choice.part == "model"):
            require_option(str(choice), choice.value, groups.options(choice.key[0]))
    by_entry = {entry: within(layer, entry) for entry in {setting.entry for setting in earlier}}
    gone = {old for entry, new in by_entry.items() for old in _displaced(within(earlier, entry), new)}
    kept = [setting for setting in earlier if setting not in gone]

    before, after = (chosen("model", within(each, None)) or DEFAULT_MODEL for each in (earlier, kept + layer))
    if before != after:
        kept = [setting for setting in kept if setting.entry or _outlives_model(setting, before, after)]
    return kept + [_as_argument(setting, kept + layer) for setting in layer]


def within(settings: Iterable[Setting], entry: Entry | None) -> list[Setting]:
    """An entry's own settings, or with None those of the top level."""
    return [setting for setting in settings if setting.entry == entry]


def entries(settings: Iterable[Setting]) -> list[Entry]:
    """The models and estimators that have names, in the order of their first mention."""
    return list(dict.fromkeys(each.entry for each in settings if each.entry and each.value is not REMOVED))


def chosen(part: str, settings: Iterable[Setting]) -> str | None:
    """The option that the last of some settings to do so chooses for a part."""
    return {setting.part: setting.value for setting in settings if setting.chooses}.get(part)


def inherited(settings: list[Setting], entry: Entry) -> list[Setting]:
    """The settings of an entry, which is one more layer over those of the top level."""
    shared = within(settings, None)
    own = [setting for setting in within(settings, entry) if len(setting.key) > 1]
    gone = _displaced(shared, own)
    # The arguments of one function are not another's.
    replaced = {setting.part for setting in gone if setting.key[1:] == ("_target_",)}
    gone += [setting for setting in shared if setting.part in replaced and setting.key[1:2] == ("params",)]
    return [setting for setting in shared if setting not in gone] + own


def _displaced(earlier: list[Setting], layer: list[Setting]) -> list[Setting]:
    gone = [old for old in earlier if any(_replaces(new, old) or _idles(new, old) for new in layer)]
    if chosen("theory", layer) not in (None, chosen("theory", earlier)):  # a title and assumptions are one theorem's
        gone += [old for old in earlier if old.part == "theory" and old.key[1:2] != ("params",)]
    return gone


def _replaces(new: Setting, old: Setting) -> bool:
    """A value replaces that of the same key. `~` empties a whole entry or part; a single key it resets in its turn."""
    if new.value is REMOVED:
        return len(new.key) < 2 and old.key[: len(new.key)] == new.key
    return bool(new.key) and new.key == old.key and new.key[0] != "sizes"


def _idles(new: Setting, old: Setting) -> bool:
    """Whether a setting leaves another without effect, as `innovation: normal` does `df`."""
    if new.part and new.key[1:] in ((), ("name",)):
        beside, cause = ("model",), new.part
    elif 0 < len(new.key) < 3:
        beside, cause = new.key[:-1], new.key[-1]
    else:
        return False
    rule = _SERVES.get((old.key[-1], cause)) if old.key and old.key[:-1] == beside else None
    return rule is not None and rule(new.value)


def _outlives_model(setting: Setting, before: str, after: str) -> bool:
    """Another model keeps the processes, bandwidth and loss that were asked for, and starts the rest afresh."""
    if setting.part not in GROUPS or (setting.part != "model" and setting.part not in groups.parts_of(before)):
        return True
    return setting.part in _KEPT_BY_ANOTHER_MODEL and setting.key not in _REGION and CUSTOM not in (before, after)


def _as_argument(setting: Setting, settings: list[Setting]) -> Setting:
    """As in Hydra, the arguments of a user's function or class may stand beside its `_target_`."""
    part = setting.part
    if part in (None, "theory") or len(setting.key) < 2 or setting.key[1].startswith("_"):
        return setting
    is_custom = chosen(part, within(settings, None) + within(settings, setting.entry)) == CUSTOM
    if not is_custom or setting.key[1] in groups.option(part, CUSTOM):
        return setting
    return replace(setting, key=(part, "params", *setting.key[1:]), value=arithmetic(setting.value))
