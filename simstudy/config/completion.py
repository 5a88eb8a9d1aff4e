"""The config that holds every key, given those that a study's layers set. A key that finds no use is refused."""

import copy
from collections.abc import Collection, Sequence

from simstudy.config import composition, groups, refusals
from simstudy.config.groups import CUSTOM, GROUPS, NESTED, PLURALS, PROCESSES, Config
from simstudy.config.layering import Choices, by_name, choices_of, in_use, model_of
from simstudy.config.shorthands import REMOVED, code_key, merged
from simstudy.errors import require, require_option, require_used

_OPEN = ("params", "assumptions")  # a part's mappings whose keys are the user's own
_SHARED_WITH_REFERENCE = ("degree", "derivative", "kernel")


def keys_of_parts(scope: Config) -> list[tuple[str, str]]:
    """Each key that a study or an entry sets, as (part, key)."""
    return [(part, key) for part, keys in scope.items() if part in GROUPS and keys is not REMOVED for key in keys]


class Completion:
    """Sets a study's keys on the options that Hydra composes, and notes which of the top level's are taken."""

    def __init__(self, study: Config) -> None:
        self.study = study
        self.taken: set[tuple[str, str]] = set()
        entries = [(plural, entry) for plural in PLURALS for entry in study.get(plural, {}).values()]
        self.with_claims = {plural for plural, entry in entries if entry.get("theory")}

    def config(self, older: Collection[tuple[str, str]]) -> Config:
        """The complete config. The `older` keys were set before the entries were, so no entry need take them."""
        require(len(self.with_claims) < 2, "theory", "may be given for each model or for each estimator, not both.")
        config = self._top_level() | self._one_or_several("models", {})
        choices = self._shared_choices(groups.model_options(config))
        config |= self._one_or_several("estimators", choices)
        if "estimator" in config or "estimators" in config:
            config |= self._parts(["reference"], choices)
            self._share_with_reference(config)
            if choices["loss"] == "given" and not self.study.get("loss"):
                choices["loss"] = None  # only the user's code shows whether it estimates a curve or a number
        config |= self._parts(["loss"] if self.with_claims else ["loss", "theory"], choices)

        for key in self.study.keys() - {*config, *GROUPS, *PLURALS}:
            raise refusals.unknown(key, self.study[key], config)
        for part, key in keys_of_parts(self.study):
            has_lapsed = (part, key) in older and part not in config and groups.owners(part, key)
            if (part, key) not in self.taken and not has_lapsed:
                raise refusals.unused(part, key, config)
        return config

    def _top_level(self) -> Config:
        defaults = groups.top_level()
        config = {key: self.study.get(key, default) for key, default in defaults.items()}
        config["sizes"] = _set(defaults["sizes"], self.study.get("sizes", {}), "sizes.")
        for key, value in config["sizes"].items():
            is_idle = config["sizes"]["values"] is not None and key != "values" and value != defaults["sizes"][key]
            require_used(not is_idle, f"sizes.{key}", "has no effect beside a list of sizes.")
        for plural in PLURALS:
            entries = self.study.get(plural, {})
            if own := {name: entry["expect"] for name, entry in entries.items() if "expect" in entry}:
                config["expect"] = by_name(config["expect"], own, self.study) | own
        return config

    def _shared_choices(self, models: list[str]) -> dict[str, str | None]:
        """The default options that go with the models. There is none where theirs differ."""
        first, *others = map(groups.parts_of, models)
        choices = dict(first)
        for part in ("estimator", "loss"):
            if any(other[part] != first[part] for other in others):
                choices[part] = None
        is_named = choices_of(self.study, choices)["estimator"] or self.study.get("estimators")
        require(is_named or set(models) == {CUSTOM}, "estimator", "must be chosen, as these models' defaults differ.")
        return choices

    def _one_or_several(self, plural: str, choices: Choices) -> Config:
        """Entries hold their nested parts. A single model's or estimator's stand beside it, as Hydra's groups do."""
        owner = PLURALS[plural]
        found = {}
        for name, entry in self.study.get(plural, {}).items():
            parts = self._with_nested(owner, choices, entry, ["theory"] if plural in self.with_claims else [])
            require(parts, f"{plural}.{name}", "needs an option or a _target_.")
            for part, key in keys_of_parts(entry):
                if not (_fits(part, key, parts[part]) if part in parts else entry[part][key] is None):
                    raise refusals.unused(part, key, parts, f"{plural}.{name}")
            found[name] = parts.pop(owner) | parts
        return {plural: found} if found else self._with_nested(owner, choices, {}, [])

    def _with_nested(self, owner: str, choices: Choices, entry: Config, further: list[str]) -> Config:
        """A model with its processes, or an estimator with its bandwidth."""
        nested = list(NESTED[owner])
        if owner == "model":
            choices = groups.parts_of(model_of(entry, model_of(self.study)))
            # A user's model seldom takes a process, so among other models it gets one only by naming it.
            if choices["model"] == CUSTOM != model_of(self.study):
                nested = [part for part in PROCESSES if part in entry]
        parts = self._parts([owner], choices, entry)
        return parts and parts | self._parts(nested + further, choices, entry)

    def _parts(self, wanted: Sequence[str], defaults: Choices, entry: Config | None = None) -> Config:
        """Each wanted part that the study has, with its option's keys, then the top level's, then an entry's."""
        entry = entry or {}
        choices = choices_of(entry, choices_of(self.study, defaults)) | {"model": defaults["model"]}
        composed = composition.defaults({part: name for part, name in choices.items() if name})
        parts = {}
        for part in [part for part in wanted if part in choices]:
            own = entry.get(part, {})
            if "name" not in own:
                self.taken.add((part, "name"))
            if defaults[part] is not None:
                require_option(part, choices[part], groups.options(part))
            if part in composed:
                shared = self._inherited(part, composed[part], entry | own)
                parts[part] = _set(composed[part], merged(shared, own), f"{part}.")
        return parts

    def _inherited(self, part: str, option: Config, own: Config) -> Config:
        """The top level's keys of a part that an option has, and that an entry's own leave in force."""
        shared = in_use(self.study.get(part, {}), own)
        if part == "theory" and own.get("name") not in (None, shared.get("name")):  # assumptions are one theorem's
            shared = {key: shared[key] for key in shared if key == "params"}
        if "_target_" in own and "_target_" in shared:  # the arguments of one function are not another's
            shared.pop("params", None)
        shared = {key: value for key, value in shared.items() if key != "name" and _fits(part, key, option)}
        self.taken |= {(part, key) for key in shared if key not in own or key in _OPEN}
        return shared

    def _share_with_reference(self, config: Config) -> None:
        """A reference estimates the same thing in the same way, unless it is told otherwise."""
        reference = config.get("reference", {})
        estimators = list(config["estimators"].values()) if "estimators" in config else [config["estimator"]]
        for key in _SHARED_WITH_REFERENCE:
            values = [estimator[key] for estimator in estimators if key in estimator]
            if key in reference and values and key not in self.study.get("reference", {}):
                agree = all(value == values[0] for value in values)
                require(agree, f"reference.{key}", "must be given, as the estimators differ in it.")
                reference[key] = values[0]


def _fits(part: str, key: str, option: Config) -> bool:
    """Whether an option has a key. Only `custom` takes another function or bound."""
    return key in option and (key != code_key(part) or option["name"] == CUSTOM)


def _set(defaults: Config, keys: Config, prefix: str) -> Config:
    """Defaults with some of their keys set. A removed key is at its default."""
    values = {key: copy.copy(value) for key, value in defaults.items()}
    for key, value in keys.items():
        if key in _OPEN and key in values and value not in (None, REMOVED):
            require(isinstance(value, dict), prefix + key, "must hold keys and values.")
            values[key] = merged(values[key], value)
        elif key in values and key not in _OPEN and value is not REMOVED:
            values[key] = value
    return values
