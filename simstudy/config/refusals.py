"""Why a setting has no place in a config, and what the user may have meant."""

from simstudy.config import Config, composition, groups
from simstudy.config.groups import CUSTOM, GROUPS, NESTED, PLURALS, PROCESSES
from simstudy.config.settings import Setting, is_own_code
from simstudy.errors import InputError, UnusedError, quote, shorten, suggest

_HYDRA_INSTANTIATION = ("_partial_", "_args_", "_recursive_", "_convert_")


def refusal(setting: Setting, config: Config) -> InputError:
    """The error for a setting that nothing took: an `UnusedError` if other options would have taken it."""
    part = setting.key[0]
    if part.startswith("hydra"):
        hint = "Of Hydra's own keys, `simstudy run` takes hydra.run.dir, hydra.sweep.dir and those of a launcher."
        return InputError(f"{shorten(setting)} is not supported here. {hint}")
    if setting.key[-1] in _HYDRA_INSTANTIATION:
        return InputError(f"{shorten(setting)}: Hydra's {setting.key[-1]} is not supported. Use _target_ and params.")
    if part not in GROUPS:
        return _unknown(str(setting), config)

    parts = config
    if setting.entry:
        values = config[setting.entry.plural][setting.entry.name]
        parts = values | {PLURALS[setting.entry.plural]: values}
    elif plural := _governing(part, config):
        return _taken_by_no_entry(setting, plural, config)
    if part not in parts:
        return _without_part(setting, parts)
    return _not_a_key(setting, parts[part])


def _unknown(key: str, config: Config) -> InputError:
    nested = [f"{part}.{name}" for part, values in config.items() if isinstance(values, dict) for name in values]
    keys = [each for each in (*config, *nested, *PLURALS, "rate") if not each.endswith((".name", "._target_"))]
    same = [each for each in keys if each.endswith(f".{key}")]
    hint = f"Did you mean {same[0]}?" if same else suggest(key, keys)
    return InputError(f"There is no key {quote(key)}. {hint}")


def _governing(part: str, config: Config) -> str | None:
    """The key under which the config's entries hold a part, if they do."""
    for plural, owner in PLURALS.items():
        if plural in config and part in (owner, *NESTED[owner]):
            return plural
    return None


def _taken_by_no_entry(setting: Setting, plural: str, config: Config) -> InputError:
    part, key = setting.key[:2]
    if not groups.owners(part, key):
        keys = {f"{part}.{key}" for name in groups.options(part) for key in groups.option(part, name)}
        return InputError(f"There is no key {quote(setting)}. {suggest(setting, sorted(keys))}")
    own = str(setting).removeprefix(f"{PLURALS[plural]}").removeprefix(".")
    example = f"{plural}.{next(iter(config[plural]))}.{own}".removesuffix(".")
    hint = f"Change one of them, as with {example}=..., or remove them all with ~{plural}."
    return UnusedError(str(setting), f"is used by none of the {plural}: each has its own, or no use for it. {hint}")


def _without_part(setting: Setting, parts: Config) -> InputError:
    part = setting.key[0]
    model = groups.model_options(parts)[0]
    choices = composition.for_model(model).choices
    if part not in choices:
        problem = f"is not used by model={model}."
        others = [other for other in PROCESSES if other in choices]
        if others and part in PROCESSES:
            problem += f" Did you mean {others[0]}?"
        return UnusedError(str(setting), problem)
    if part in ("bandwidth", "reference") and not {"estimator", "estimators"} & parts.keys():
        return UnusedError(str(setting), f"is not used by model={model} without an estimator.")
    example = next(name for name in [*groups.owners(part, setting.key[1]), *groups.options(part)] if name != CUSTOM)
    return UnusedError(str(setting), f"needs an option for {part} first, such as {part}={example}.")


def _not_a_key(setting: Setting, values: Config) -> InputError:
    part, key, *inner = setting.key
    chosen = f"{part}={values['name']}"
    if is_own_code(setting):
        return UnusedError(str(setting), f"is not used by {chosen}. It belongs to {part}={CUSTOM}.")
    problem = f"is not a key of {chosen}."
    owners = groups.owners(part, key)
    if owners and key not in values:
        return UnusedError(shorten(setting, 200), f"{problem} It belongs to {part}={' or '.join(owners[:4])}.")
    prefix = str(setting).removesuffix(".".join([key, *inner]))
    keys = [f"{prefix}{each}" for each in values if each not in ("name", "_target_")]
    return InputError(f"{shorten(setting)} {problem} {suggest(setting, keys)}".strip())
