"""The words for each option of a study, which wording.yaml holds."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from simstudy.report import prose
from simstudy.report.prose import SLOT, Prose


@cache
def vocabulary() -> dict[str, Any]:
    return dict(yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes()))


def phrase(group: str, option: str, values: Mapping[str, Any]) -> Prose:
    """An option's clauses that apply, filled with `values`. An option that has no words goes by its name."""
    clauses = vocabulary()[group].get(option)
    if clauses is None:
        return prose.words(option)
    given = {key: value for key, value in values.items() if _is_set(value)}
    whole = Prose()
    for clause in clauses:
        template = clause if isinstance(clause, str) else clause["say"]
        if given.keys() >= set(SLOT.findall(template)) and (isinstance(clause, str) or _applies(clause, given)):
            whole += prose.filled(template, given)
    return whole


def _is_set(value: Any) -> bool:
    return value not in (None, [], {}, Prose())


def _applies(clause: Mapping[str, Any], given: Mapping[str, Any]) -> bool:
    wanted = all(given.get(key) in allowed for key, allowed in clause.get("when", {}).items())
    return wanted and not any(given.get(key) in barred for key, barred in clause.get("unless", {}).items())
