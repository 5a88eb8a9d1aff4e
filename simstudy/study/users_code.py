"""Which parts of a study are a user's code, and of what kind."""

from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, NamedTuple

from simstudy import forms
from simstudy.parallel import Code
from simstudy.study.settings import Settings


class UsersPart(NamedTuple):
    """A user's function, class or object, with the folder of the study file that named it, if one did."""

    target: Any
    source: Path | None

    @property
    def code(self) -> Code:
        """The kind of code that it is."""
        if forms.unwrapped(self.target).is_compiled:
            return Code.COMPILED
        return Code.FROM_FILE if self.source else Code.FROM_CALLER


def users_parts(settings: Settings) -> list[UsersPart]:
    """The user's code among the models, estimators, reference, loss and truth, and the parts nested in ours."""
    given = [settings.model, settings.models, settings.estimator, settings.estimators, settings.reference]
    return [found for part in (*given, settings.loss, settings.truth) for found in within(part)]


def within(part: Any, source: Path | None = None) -> Iterator[UsersPart]:
    """The user's code in one part. Only our own classes are looked into."""
    if origin := getattr(part, "_origin", None):
        source = origin.source
    is_ours = type(part).__module__.startswith("simstudy.")
    if isinstance(part, Mapping):
        for each in part.values():
            yield from within(each, source)
    elif is_ours and is_dataclass(part):
        for field in fields(part):
            yield from within(getattr(part, field.name), source)
    elif callable(part) or is_dataclass(part) or hasattr(part, "fit"):
        yield UsersPart(part, source)
