"""From a draft to a config that holds every key. A setting that finds no use in it is refused."""

import copy
from collections.abc import Mapping
from typing import Any

from simstudy.config import Config, composition, groups
from simstudy.config.draft import Draft, is_inherited
from simstudy.config.groups import CUSTOM, DEFAULT_MODEL, GROUPS, NESTED, PLURALS, PROCESSES
from simstudy.config.refusals import refusal
from simstudy.config.settings import OPEN, REMOVED, Entry, Setting
from simstudy.errors import require, require_option, require_used

_SHARED_WITH_REFERENCE = ("degree", "derivative", "kernel")


class Completion:
    """Fills a draft in with the defaults of its options, and notes which settings it has used."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.used: set[int] = set()

    def config(self) -> Config:
        """The complete config."""
        config = self._top_level()
        models = self._entries("models")
        if models:
            config["models"] = {entry.name: self._nested(self._model(entry)) for entry in models}
        else:
            config |= self._model(None)
        choices = self._shared_choices(groups.model_options(config))

        estimators = self._entries("estimators")
        if estimators:
            config["estimators"] = {entry.name: self._nested(self._estimator(choices, entry)) for entry in estimators}
        else:
            config |= self._estimator(choices, None)
        if "estimator" in config or estimators:
            config |= self._part("reference", choices, None)
            self._share_with_reference(config)
            if choices["loss"] == "given" and not self.draft.under("loss"):
                choices["loss"] = None  # only the user's code shows whether it estimates a curve or a number
        config |= self._part("loss", choices, None)
        config |= self._part("theory", choices, None)
        self._refuse_unused(config)
        return config

    def _entries(self, plural: str) -> list[Entry]:
        return [entry for entry in self.draft.entries if entry.plural == plural]

    def _use(self, setting: Setting) -> None:
        self.used.add(id(setting))

    def _top_level(self) -> Config:
        defaults = composition.for_model(DEFAULT_MODEL).content
        config = {key: copy.copy(value) for key, value in defaults.items() if key not in (*GROUPS, "hydra")}
        for setting in self.draft.under():
            head, *inner = setting.key
            if head in config and not inner:
                config[head] = defaults[head] if setting.value is REMOVED else setting.value
            elif head == "sizes" and len(inner) == 1:
                config[head][inner[0]] = defaults[head][inner[0]] if setting.value is REMOVED else setting.value
            elif head == "truth":
                config[head] = self._truths(config[head], setting)
            else:
                continue
            self._use(setting)
        for key, value in config["sizes"].items():
            idle = config["sizes"]["values"] is not None and key != "values" and value != defaults["sizes"][key]
            require_used(not idle, f"sizes.{key}", "has no effect beside a list of sizes.")
        return config

    def _truths(self, truth: Any, setting: Setting) -> dict[str, Any]:
        """The truth by model, with one model's changed."""
        name = setting.key[1]
        if name == "_target_":
            truths = {}
        elif isinstance(truth, Mapping):
            truths = dict(truth)
        else:
            truths = {entry.name: truth for entry in self._entries("models") if truth is not None}
        truths[name] = setting.value
        return {name: value for name, value in truths.items() if value is not REMOVED}

    def _shared_choices(self, models: list[str]) -> dict[str, str | None]:
        """The default options that go with the models. There is none where theirs differ."""
        first, *others = (composition.for_model(model).choices for model in models)
        choices = dict(first)
        for part in ("estimator", "loss"):
            if any(other[part] != first[part] for other in others):
                choices[part] = None
        named = choices["estimator"] or self.draft.get("estimator", "name") or self._entries("estimators")
        require(named or set(models) == {CUSTOM}, "estimator", "must be chosen, as these models' defaults differ.")
        return choices

    def _model(self, entry: Entry | None) -> Config:
        parts = self._part("model", {"model": DEFAULT_MODEL}, entry)
        choices = composition.for_model(parts["model"]["name"]).choices
        # A user's model seldom takes a process, so among other models it gets one only by naming it.
        apart = entry and parts["model"]["name"] == CUSTOM and self.draft.option("model", None) != CUSTOM
        for process in PROCESSES:
            if not apart or self.draft.under(process, entry=entry):
                parts |= self._part(process, choices, entry)
        return parts

    def _estimator(self, choices: Mapping[str, str | None], entry: Entry | None) -> Config:
        parts = self._part("estimator", choices, entry)
        require(parts or not entry, ".".join(entry or ()), "needs an option or a _target_.")
        if parts:
            parts |= self._part("bandwidth", choices, entry)
        return parts

    @staticmethod
    def _nested(parts: Config) -> Config:
        owner = next(part for part in parts if part in NESTED)
        return parts.pop(owner) | parts

    def _part(self, part: str, choices: Mapping[str, str | None], entry: Entry | None) -> Config:
        """One part under its key, or nothing if the study has none."""
        if part not in choices:
            return {}
        choice = self.draft.get(part, "name", entry=entry) or self.draft.get(part, "name")
        name = choices[part]
        if choice:
            self._use(choice)
            if name is not None:
                require_option(str(choice), choice.value, groups.options(part))
            name = choice.value
        if name is None:
            return {}

        values = copy.deepcopy(dict(composition.defaults(part, name)))
        settings = self.draft.under(part)
        if entry:
            settings = [setting for setting in settings if is_inherited(setting, self.draft, entry)]
            settings += self.draft.under(part, entry=entry)
        for setting in settings:
            if _fits(setting, values):
                _assign(values, setting)
                self._use(setting)
        return {part: values}

    def _share_with_reference(self, config: Config) -> None:
        """A reference estimates the same thing in the same way, unless it is told otherwise."""
        reference = config.get("reference", {})
        estimators = list(config["estimators"].values()) if "estimators" in config else [config["estimator"]]
        for key in _SHARED_WITH_REFERENCE:
            values = [estimator[key] for estimator in estimators if key in estimator]
            if key in reference and values and not self.draft.get("reference", key):
                agree = all(value == values[0] for value in values)
                require(agree, f"reference.{key}", "must be given, as the estimators differ in it.")
                reference[key] = values[0]

    def _refuse_unused(self, config: Config) -> None:
        governed = {part for entry in self.draft.entries for part in _parts_of(entry)}
        for setting in self.draft.settings.values():
            is_default = setting.entry is None and setting.key[0] in governed
            lapsed = is_default and setting.layer < self.draft.entries_changed and _is_spelt_well(setting)
            if id(setting) not in self.used and not lapsed:
                raise refusal(setting, config)


def _parts_of(entry: Entry) -> tuple[str, ...]:
    part = PLURALS[entry.plural]
    return (part, *NESTED[part])


def _is_spelt_well(setting: Setting) -> bool:
    return bool(groups.owners(*setting.key[:2]))


def _fits(setting: Setting, values: Config) -> bool:
    """Whether an option has a setting's key. Only `custom` takes another function or bound."""
    part, key, *inner = setting.key
    if key == "name" or key not in values or (inner and key not in OPEN):
        return False
    return values["name"] == CUSTOM or key != ("bound" if part == "theory" else "_target_")


def _assign(values: Config, setting: Setting) -> None:
    _, key, *inner = setting.key
    if inner and setting.value is REMOVED:
        values[key].pop(inner[0], None)
    elif inner:
        values[key][inner[0]] = setting.value
    elif setting.value is not REMOVED and key in OPEN:
        require(setting.value is None, str(setting), "must hold keys and values.")
    elif setting.value is not REMOVED:
        values[key] = setting.value
