"""Hashes of the functions that were passed from Python, by which `resume` notices an edit.

They are hashes of compiled code, so comments and layout do not count, and a function need have no file. Other versions
of Python compile differently, and their hashes are not compared.
"""

import hashlib
import inspect
import sys
from collections.abc import Iterator, Mapping
from types import CodeType
from typing import Any

from simstudy import forms
from simstudy.parallel.modules import is_installed
from simstudy.study.pairing import name_of
from simstudy.study.study import Study
from simstudy.study.users_code import users_parts

_PYTHON = f"{sys.implementation.cache_tag}:"
_LITERALS = (int, float, complex, str, bytes, type(None))


def of(study: Study) -> dict[str, str]:
    """A hash for each function, class or object that no study file named, under a name in angle brackets."""
    hashes = {}
    for part in users_parts(study):
        if not part.source:
            digest = hashlib.sha256(repr(list(_described(part.target, set()))).encode()).hexdigest()
            hashes[f"<{name_of(part.target)} {digest[:8]}>"] = _PYTHON + digest
    return hashes


def edited(stored: Mapping[str, str], study: Study) -> list[str]:
    """The names of the functions among a manifest's hashes that the study no longer has."""
    gone = [name for name, digest in stored.items() if digest.startswith(_PYTHON)]
    current = of(study).values() if gone else ()
    return [name[1:].rpartition(" ")[0] for name in gone if stored[name] not in current]


def _described(target: Any, seen: set[int]) -> Iterator[Any]:
    """The code of a function or of a class's methods, and of the user's other functions that they call by name."""
    function, form, arguments, keywords = forms.unwrapped(target)
    yield form, _literal(arguments), _literal(tuple(sorted(keywords.items())))
    function = getattr(function, "py_func", getattr(function, "__func__", function))
    if id(function) in seen:
        return
    seen.add(id(function))
    if not inspect.isfunction(function):
        for kind in inspect.getmro(function if inspect.isclass(function) else type(function)):
            for method in filter(inspect.isfunction, vars(kind).values()):
                yield from _described(method, seen)
    elif not is_installed(function.__code__.co_filename):
        yield _literal((function.__code__, function.__defaults__, tuple((function.__kwdefaults__ or {}).items())))
        named = [function.__globals__.get(name) for name in _names(function.__code__)]
        for other in (*named, *inspect.getclosurevars(function).nonlocals.values()):
            if inspect.isclass(other) or inspect.isfunction(getattr(other, "__wrapped__", other)):
                yield from _described(other, seen)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _literal(value: Any) -> Any:
    """A value as far as source code can state it. Any other object is left to the recomputed replications."""
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, _literal(value.co_consts)
    if isinstance(value, tuple):
        return [_literal(each) for each in value]
    if isinstance(value, frozenset):
        return sorted(map(repr, value))
    return value if isinstance(value, _LITERALS) else None
