"""From the settings that stand to a config that holds every key. A setting that finds no use in it is refused."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

from simstudy.config import composition, groups, layering
from simstudy.config.groups import BY_ENTRY, CUSTOM, DEFAULT_MODEL, NESTED, PLURALS, PROCESSES, Config
from simstudy.config.refusals import refusal
from simstudy.config.settings import OPEN, REMOVED, Entry, Setting
from simstudy.config.sizes import sizes_of
from simstudy.errors import require, require_option, suggest

Choices = Mapping[str, str | None]  # the option of each part that a study may have

_SHARED_WITH_REFERENCE = ("degree", "derivative", "kernel")


class Completion:
    """Sets the keys of the options that Hydra composes, and notes which settings it has used."""

    def __init__(self, settings: list[Setting]) -> None:
        self.settings = settings
        self.shared = layering.within(settings, None)
        self.entries = layering.entries(settings)
        self.with_claims = {each.entry.plural for each in settings if each.entry and each.key[:2] == ("theory", "name")}
        self.used = {each for each in settings if not each.key or (each.part and len(each.key) == 1)}

    def config(self) -> Config:
        """The complete config."""
        require(len(self.with_claims) < 2, "theory", "may be given for each model or for each estimator, not both.")
        config = self._top_level() | self._one_or_several("models", {})
        choices = self._shared_choices(groups.model_options(config))
        config |= self._one_or_several("estimators", choices)
        if "estimator" in config or "estimators" in config:
            config |= self._parts(["reference"], choices, self.shared)
            self._share_with_reference(config)
            if choices["loss"] == "given" and not any(each.part == "loss" and each.key[1:] for each in self.shared):
                choices["loss"] = None  # only the user's code shows whether it estimates a curve or a number
        config |= self._parts(["loss"] if self.with_claims else ["loss", "theory"], choices, self.shared)

        for setting in self.settings:
            if setting not in self.used and not self._has_lapsed(setting):
                raise refusal(setting, config)
        return config

    def _top_level(self) -> Config:
        defaults = groups.top_level()
        config = dict(defaults)
        sizes = []
        for setting in self.settings:
            if not setting.key or setting.key[0] not in config:
                continue
            head, *inner = (*setting.key, setting.entry.name) if setting.entry else setting.key
            if head == "sizes":
                sizes += [setting] if inner else []
            elif not inner:
                config[head] = defaults[head] if setting.value is REMOVED else setting.value
            elif head in (*BY_ENTRY, "over"):
                config[head] = self._with_name(head, config[head], inner[0], setting)
            else:
                continue
            self.used.add(setting)
        return config | {"sizes": sizes_of(sizes)}

    def _with_name(self, key: str, before: Any, name: str, setting: Setting) -> Config | None:
        """A mapping by names, with one value changed. A value that stood for all entries stays that of the others."""
        if name == "_target_" or before is None:
            mapping = {}
        elif isinstance(before, Mapping) and "_target_" not in before:
            mapping = dict(before)
        else:
            plural = "estimators" if key != "truth" and Entry("estimators", name) in self.entries else "models"
            mapping = {entry.name: before for entry in self.entries if entry.plural == plural}
        _put(mapping, [name], setting)
        return mapping or None

    def _shared_choices(self, models: list[str]) -> dict[str, str | None]:
        """The default options that go with the models. There is none where theirs differ."""
        first, *others = map(groups.parts_of, models)
        choices = dict(first)
        for part in ("estimator", "loss"):
            if any(other[part] != first[part] for other in others):
                choices[part] = None
        is_named = choices["estimator"] or layering.chosen("estimator", self.settings)
        require(is_named or set(models) == {CUSTOM}, "estimator", "must be chosen, as these models' defaults differ.")
        return choices

    def _one_or_several(self, plural: str, choices: Choices) -> Config:
        """Entries hold their nested parts. A single model's or estimator's stand beside it, as Hydra's groups do."""
        owner = PLURALS[plural]
        found = {}
        for entry in [entry for entry in self.entries if entry.plural == plural]:
            parts = self._owner(owner, choices, layering.inherited(self.settings, entry), entry)
            require(parts, ".".join(entry), "needs an option or a _target_.")
            found[entry.name] = parts.pop(owner) | parts
        return {plural: found} if found else self._owner(owner, choices, self.shared, None)

    def _owner(self, owner: str, choices: Choices, settings: list[Setting], entry: Entry | None) -> Config:
        """A model with its processes, or an estimator with its bandwidth."""
        nested = list(NESTED[owner])
        if owner == "model":
            choices = groups.parts_of(layering.chosen("model", settings) or DEFAULT_MODEL)
            # A user's model seldom takes a process, so among other models it gets one only by naming it.
            if entry and choices["model"] == CUSTOM and layering.chosen("model", self.shared) != CUSTOM:
                nested = [part for part in PROCESSES if any(each.entry and each.part == part for each in settings)]
        if entry and entry.plural in self.with_claims:
            nested.append("theory")
        parts = self._parts([owner], choices, settings)
        return parts and parts | self._parts(nested, choices, settings)

    def _parts(self, wanted: Sequence[str], defaults: Choices, settings: list[Setting]) -> Config:
        """Those of the wanted parts that the study has, each with every key of its option."""
        picks = {each.key[0]: each for each in settings if each.chooses and each.part in defaults}
        choices = {**defaults, **{part: pick.value for part, pick in picks.items()}, "model": defaults["model"]}
        composed = composition.defaults({part: name for part, name in choices.items() if name})
        for part in picks.keys() & wanted:
            self.used.add(picks[part])
            if defaults[part] is not None:
                require_option(str(picks[part]), picks[part].value, groups.options(part))

        parts = {part: _copied(composed[part]) for part in wanted if part in composed}
        for setting in settings:
            if setting.part in parts and _fits(setting, values := parts[setting.key[0]]):
                _assign(values, setting)
                self.used.add(setting)
        return parts

    def _share_with_reference(self, config: Config) -> None:
        """A reference estimates the same thing in the same way, unless it is told otherwise."""
        reference = config.get("reference", {})
        estimators = list(config["estimators"].values()) if "estimators" in config else [config["estimator"]]
        for key in _SHARED_WITH_REFERENCE:
            values = [estimator[key] for estimator in estimators if key in estimator]
            if key in reference and values and not any(each.key == ("reference", key) for each in self.shared):
                agree = all(value == values[0] for value in values)
                require(agree, f"reference.{key}", "must be given, as the estimators differ in it.")
                reference[key] = values[0]

    def _has_lapsed(self, setting: Setting) -> bool:
        """Whether some option has an unused key, and a later layer chose another for its part or for what holds it."""
        part = setting.part
        if not part or not groups.owners(part, setting.key[1]):
            return False
        holders = {part, *(owner for owner, nested in NESTED.items() if part in nested)}
        if part == "loss":
            holders.add("model")  # whose default it may be
        for later in self.settings:
            if later.layer > setting.layer and setting.entry in (None, later.entry):
                if not later.key and later.entry and PLURALS[later.entry.plural] in holders:
                    return True
                if later.part in holders and later.key[1:] in ((), ("name",)):
                    return True
        return False


def _copied(option: Config) -> Config:
    return {key: copy.copy(value) for key, value in option.items()}


def _fits(setting: Setting, values: Config) -> bool:
    """Whether an option has a setting's key. Only `custom` takes another function or bound."""
    if len(setting.key) < 2 or setting.chooses or (setting.is_own_code and values["name"] != CUSTOM):
        return False
    return setting.key[1] in values and (len(setting.key) == 2 or setting.key[1] in OPEN)


def _assign(values: Config, setting: Setting) -> None:
    part, key, *inner = setting.key
    if inner:
        _put(values[key], inner, setting)
    elif setting.value is REMOVED:
        values[key] = copy.copy(groups.option(part, values["name"])[key])
    elif key in OPEN:
        require(setting.value in (None, {}), str(setting), "must hold keys and values.")
    else:
        values[key] = setting.value


def _put(mapping: Config, path: Sequence[Any], setting: Setting) -> None:
    """Set or remove a value, at any depth, in a mapping whose keys are the user's own."""
    for name in path[:-1]:
        inner = mapping.get(name)
        require(not isinstance(inner, list), str(setting), f"lies within the list {name}. Give the whole list.")
        mapping[name] = dict(inner) if isinstance(inner, Mapping) else {}
        mapping = mapping[name]
    if setting.value is REMOVED:
        require(path[-1] in mapping, f"~{setting}", f"removes nothing. {suggest(path[-1], mapping)}")
        del mapping[path[-1]]
    else:
        mapping[path[-1]] = setting.value
