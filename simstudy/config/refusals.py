"""Why a setting has no place in a config, and what the user may have meant."""

from simstudy.config import groups
from simstudy.config.groups import CUSTOM, NESTED, PLURALS, PROCESSES, Config
from simstudy.config.settings import Setting
from simstudy.errors import InputError, UnusedError, quote, shorten, suggest

_HYDRA_INSTANTIATION = ("_partial_", "_args_", "_recursive_", "_convert_")


def refusal(setting: Setting, config: Config) -> InputError:
    """The error for a setting that nothing took: an `UnusedError` if other options would have taken it."""
    if setting.key[0].startswith("hydra"):
        hint = "Of Hydra's own keys, `simstudy run` takes hydra.run.dir, hydra.sweep.dir and those of a launcher."
        return InputError(f"{shorten(setting)} is not supported here. {hint}")
    if setting.key[-1] in _HYDRA_INSTANTIATION:
        return InputError(f"{shorten(setting)}: Hydra's {setting.key[-1]} is not supported. Use _target_ and params.")
    if not setting.part:
        return _unknown(str(setting), config)

    if setting.entry:
        values = config[setting.entry.plural][setting.entry.name]
        config = values | {PLURALS[setting.entry.plural]: values}
    if setting.part in config:
        return _not_a_key(setting, config[setting.part])
    if not groups.owners(*setting.key[:2]):
        keys = {
            f"{setting.part}.{key}"
            for name in groups.options(setting.part)
            for key in groups.option(setting.part, name)
        }
        return InputError(f"There is no key {quote(setting)}. {suggest(setting, sorted(keys))}")
    return UnusedError(str(setting), _why_no_part(setting.part, setting, config))


def _unknown(key: str, config: Config) -> InputError:
    nested = [f"{part}.{name}" for part, values in config.items() if isinstance(values, dict) for name in values]
    keys = [each for each in (*config, *nested, *PLURALS, "rate") if not each.endswith((".name", "._target_"))]
    same = [each for each in keys if each.endswith(f".{key}")]
    hint = f"Did you mean {same[0]}?" if same else suggest(key, keys)
    return InputError(f"There is no key {quote(key)}. {hint}")


def _why_no_part(part: str, setting: Setting, config: Config) -> str:
    for plural, owner in PLURALS.items():
        for name, entry in config.get(plural, {}).items():
            if part in (owner, *NESTED[owner], *entry):
                example = f"{plural}.{name}.{str(setting).removeprefix(owner).lstrip('.')}".rstrip(".")
                hint = f"Change one of them, as with {example}=..., or remove them all with ~{plural}."
                return f"is used by none of the {plural}: each has its own, or no use for it. {hint}"
    model = groups.model_options(config)[0] if not setting.entry or "model" in config else CUSTOM
    if part not in groups.parts_of(model):
        return (
            f"is not used by model={model}. Did you mean {next(p for p in groups.parts_of(model) if p in PROCESSES)}?"
        )
    if part in ("bandwidth", "reference") and not {"estimator", "estimators"} & config.keys():
        return f"is not used by model={model} without an estimator."
    example = next(name for name in [*groups.owners(part, setting.key[1]), *groups.options(part)] if name != CUSTOM)
    return f"needs an option for {part} first, such as {part}={example}."


def _not_a_key(setting: Setting, values: Config) -> InputError:
    part, key, *inner = setting.key
    chosen = f"{part}={values['name']}"
    if setting.is_own_code:
        return UnusedError(str(setting), f"is not used by {chosen}. It belongs to {part}={CUSTOM}.")
    problem = f"is not a key of {chosen}."
    owners = groups.owners(part, key)
    if owners and key not in values:
        return UnusedError(shorten(setting, 200), f"{problem} It belongs to {part}={' or '.join(owners[:4])}.")
    prefix = str(setting).removesuffix(".".join(map(str, [key, *inner])))
    keys = [f"{prefix}{each}" for each in values if each not in ("name", "_target_")]
    return InputError(f"{shorten(setting)} {problem} {suggest(setting, keys)}".strip())
