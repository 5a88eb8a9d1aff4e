"""Whether one config only extends another: what decides a replication's value must stay as it was."""

from collections.abc import Iterator, Mapping
from typing import Any

from simstudy.config import Config
from simstudy.config.groups import NESTED
from simstudy.errors import InputError, quote, shorten

# How far a run goes, where it runs, and how it is named and judged. None of them alters a replication's value.
EXTENT = ("sizes", "replications", "precision", "budget", "time", "largest")
JUDGING = ("expect", "tolerance", "failures", "constant")
FREE = (*EXTENT, *JUDGING, "jobs", "backend", "scheduler", "timeout", "source", "label", "claim")
PARTS = ("model", "estimator")


def flat(config: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value that is no mapping, under its dotted key."""
    for key, value in config.items():
        if isinstance(value, Mapping):
            yield from flat(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def as_entry(config: Config, part: str) -> Config:
    """A config's single model or estimator, with its nested parts inside it, as an entry holds them."""
    return config[part] | {name: config[name] for name in NESTED[part] if name in config}


def with_entries(config: Config, part: str, name: str) -> Config:
    """The config with its single model or estimator as the one entry, called `name`."""
    if part not in config:
        return config
    rest = {key: value for key, value in config.items() if key not in (part, *NESTED[part])}
    if part == "model" and config.get("truth") is not None:
        rest["truth"] = {name: config["truth"]}
    return rest | {f"{part}s": {name: as_entry(config, part)}}


def entry_for(stored: Config, new: Config, part: str) -> str | None:
    """If a single model or estimator has become one of several: the name of its entry."""
    if part not in stored or f"{part}s" not in new:
        return None
    entries = new[f"{part}s"]
    same = [name for name, entry in entries.items() if dict(flat(entry)) == dict(flat(as_entry(stored, part)))]
    return next(iter(same or entries))


def require_extension(stored: Config, new: Config, where: str) -> None:
    """Refuse any change but that of a free key, or a further model or estimator. Both configs are storable."""
    for part in PARTS:
        if name := entry_for(stored, new, part):
            stored = with_entries(stored, part, name)
        for name in stored.get(f"{part}s", ()):
            if name not in new.get(f"{part}s", ()):
                raise InputError(f"{where} leaves out the {part} {quote(name)}, whose results would be lost.")

    before = _design(stored, stored)
    after = _design(new, stored)
    for key in before | after:
        if before.get(key) != after.get(key):
            change = f"{key.removesuffix('.name')} from {shorten(before.get(key))} to {shorten(after.get(key))}"
            raise InputError(f"{where} changes {change}, and a run never mixes designs. Undo that, or start a new run.")


def _truth_of(model: str, truth: Any) -> Any:
    if isinstance(truth, Mapping) and "_target_" not in truth:
        return truth.get(model)
    return truth


def _design(config: Config, stored: Config) -> dict[str, Any]:
    """The keys that decide the values of the stored pairs' replications."""
    kept = {key: value for key, value in config.items() if key not in FREE}
    for key in ("models", "estimators"):
        if key in kept:
            kept[key] = {name: entry for name, entry in kept[key].items() if name in stored.get(key, ())}
    if "models" in stored:
        kept["truth"] = {name: _truth_of(name, config.get("truth")) for name in stored["models"]}
    return {key: value for key, value in flat(kept) if key != "theory.candidates"}
