"""Why a key has no place in a config, and what the user may have meant."""

from typing import Any

from simstudy.config import groups
from simstudy.config.groups import CUSTOM, NESTED, PLURALS, PROCESSES, Config
from simstudy.config.shorthands import code_key
from simstudy.errors import InputError, UnusedError, quote, shorten, suggest


def unknown(key: str, value: Any, config: Config) -> InputError:
    """The error for a top-level key that no study has."""
    if isinstance(value, dict) and value:
        key = f"{key}.{next(iter(value))}"
    if key.startswith("hydra"):
        hint = "Of Hydra's own keys, `simstudy run` takes hydra.run.dir, hydra.sweep.dir and those of a launcher."
        return InputError(f"{shorten(key)} is not supported here. {hint}")
    nested = [f"{part}.{name}" for part, values in config.items() if isinstance(values, dict) for name in values]
    keys = [each for each in (*config, *nested, *PLURALS, "rate") if not each.endswith((".name", "._target_"))]
    same = [each for each in keys if each.endswith(f".{key}")]
    return InputError(f"There is no key {quote(key)}. {f'Did you mean {same[0]}?' if same else suggest(key, keys)}")


def unused(part: str, key: str, parts: Config, entry: str = "") -> InputError:
    """The error for a part's key that was not taken: an `UnusedError` if other options would have taken it.

    Args:
        part: Such as "noise".
        key: Such as "rho".
        parts: The complete config, or the parts of an entry.
        entry: Such as "models.AR", if the key is an entry's.
    """
    holder = entry if entry.startswith(f"{part}s.") else f"{entry}.{part}".lstrip(".")
    full = shorten(holder if key == "name" else f"{holder}.{key}", 200)
    owners = groups.owners(part, key)
    chosen = f"{part}={parts[part]['name']}" if part in parts else f"any {part}"
    if key.startswith("_") and not owners:
        return InputError(f"{full}: Hydra's {key} is not supported. Use _target_ and params.")
    if not owners:
        options = [parts[part]] if part in parts else [groups.option(part, name) for name in groups.options(part)]
        keys = [f"{holder}.{each}" for option in options for each in option if each not in ("name", "_target_")]
        return InputError(f"{full} is not a key of {chosen}. {suggest(full, keys)}".strip())
    if part not in parts:
        return UnusedError(full, _why_no_part(part, key, parts))
    if key == code_key(part):
        return UnusedError(full, f"is not used by {chosen}. It belongs to {part}={CUSTOM}.")
    return UnusedError(full, f"is not a key of {chosen}. It belongs to {part}={' or '.join(owners[:4])}.")


def _why_no_part(part: str, key: str, parts: Config) -> str:
    for plural, owner in PLURALS.items():
        for name, entry in parts.get(plural, {}).items():
            if part in (owner, *NESTED[owner], *entry):
                example = ".".join(each for each in (plural, name, part, key) if each not in (owner, "name"))
                hint = f"Change one of them, as with {example}=..., or remove them all with ~{plural}."
                return f"is used by none of the {plural}: each has its own, or no use for it. {hint}"
    model = groups.model_options(parts)[0] if {"model", "models"} & parts.keys() else CUSTOM
    if part not in (usable := groups.parts_of(model)):
        return f"is not used by model={model}. Did you mean {next(each for each in usable if each in PROCESSES)}?"
    if part in ("bandwidth", "reference") and not {"estimator", "estimators"} & parts.keys():
        return f"is not used by model={model} without an estimator."
    example = next(name for name in [*groups.owners(part, key), *groups.options(part)] if name != CUSTOM)
    return f"needs an option for {part} first, such as {part}={example}."
