"""References such as ${noise.rho}, which OmegaConf resolves as it does for Hydra."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from simstudy.config.groups import PROSE, Config
from simstudy.config.yaml_files import literal
from simstudy.errors import InputError, require, shorten

_RESOLVER = re.compile(r"(?<!\\)(?:\\\\)*\$\{((?:\$\{[^{}]*\}|[^}:])*):")


def resolved(config: Config, context: Mapping[str, Any]) -> Config:
    """The config with each reference replaced by its value.

    A resolver, such as ${oc.env:NAME}, is refused: a study would then depend on where it is run, and its stored
    config, which is meant to be shared, would hold whatever the environment held.

    Args:
        config: A complete config.
        context: Further values that may be referred to.
    """
    further = {key: value for key, value in context.items() if key not in config}
    referring = set()
    for key, text in _texts(further | {key: config[key] for key in config if key not in (*PROSE, "source")}):
        require(text != "???", ".".join(key), "is ???, which marks a value that must be given.")
        if resolver := _RESOLVER.search(text):
            hint = "Only references to other keys, such as ${noise.rho}, are. Give the value on the command line."
            raise InputError(f"{'.'.join(key)}: the resolver {shorten(resolver[1].strip())} is not supported. {hint}")
        if "${" in text:
            referring.add(key[0])
    if not referring:
        return config

    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    prose = {key: literal(config[key]) for key in (*PROSE, "source") if key in config}
    try:
        whole = OmegaConf.create(further | config | prose, flags={"allow_objects": True})
        values: Any = OmegaConf.to_container(whole, resolve=True)
    except (OmegaConfBaseException, RecursionError) as error:
        place = getattr(error, "full_key", None) or "A value"
        cause = shorten(str(error).splitlines()[0], 200)
        raise InputError(f"{place} has a reference that cannot be resolved: {cause}") from None
    return config | {key: values[key] for key in referring if key in config}


def _texts(value: Any, key: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, Mapping):
        for inner, each in value.items():
            yield from _texts(each, (*key, str(inner)))
    elif isinstance(value, list | tuple):
        for each in value:
            yield from _texts(each, key)
