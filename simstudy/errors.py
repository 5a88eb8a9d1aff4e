"""The errors that a user sees, and the checks that raise them."""

import math
import sys
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from numbers import Integral, Real
from typing import TypeVar

T = TypeVar("T")


class InputError(ValueError):
    """Bad input. The message names the key, file or cell at fault."""


class ParameterError(InputError):
    """A bad value of one parameter. The config layer adds the parameter's group to the key."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(key, problem)
        self.key = key
        self.problem = problem

    def __str__(self) -> str:
        return f"{self.key} {self.problem}"


class UnusedError(ParameterError):
    """A parameter that would have no effect, whatever its value. A sweep leaves it out of such cells."""


class RunError(RuntimeError):
    """The run itself failed, on valid input."""


def say(message: str) -> None:
    """Tell the user something that is no error, on standard error."""
    print(f"simstudy: {message}", file=sys.stderr, flush=True)


def require(condition: object, key: str, problem: str) -> None:
    """Refuse a parameter unless the condition holds. The message is the key, followed by the problem."""
    if not condition:
        raise ParameterError(key, problem)


def require_used(condition: object, key: str, problem: str) -> None:
    """Refuse a parameter that was given, but that the other settings leave without effect."""
    if not condition:
        raise UnusedError(key, problem)


def require_between(key: str, value: float, low: float, high: float, ends: str = "()") -> None:
    """Check that `value` lies in an interval, whose brackets are `ends`."""
    inside = (
        isinstance(value, (float, Real))
        and (low < value or (ends[0] == "[" and value == low))
        and (value < high or (ends[1] == "]" and value == high))
    )
    if not inside:
        allowed = f"lie in {ends[0]}{low:g}, {high:g}{ends[1]}"
        if high == math.inf:
            allowed = f"be a finite number {'of at least' if ends[0] == '[' else 'above'} {low:g}"
        raise ParameterError(key, f"must {allowed}, not {shorten(value)}.")


def require_count(key: str, value: int, low: int, high: int) -> None:
    """Check that `value` is a whole number from `low` to `high`."""
    whole = isinstance(value, (int, Integral)) and not isinstance(value, bool)
    if not (whole and low <= value <= high):
        most = f"{high:,}" if high < 10**20 else f"{high:.0e}"
        raise ParameterError(key, f"must be a whole number from {low:,} to {most}, not {shorten(value)}.")


def require_option(key: str, name: object, options: Iterable[str]) -> None:
    """Check that `name` is one of the options, and otherwise suggest one."""
    options = list(options)
    if name not in options:
        raise ParameterError(key, f"cannot be {quote(name)}. {suggest(name, options)}")


def choose(key: str, name: str, options: Mapping[str, T]) -> T:
    """The option of that name."""
    require_option(key, name, options)
    return options[name]


def suggest(name: object, options: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name, or else lists the valid ones."""
    options = list(dict.fromkeys(map(str, options)))
    by_lower = {option.lower(): option for option in options}
    if close := get_close_matches(str(name).lower()[:100], by_lower, n=1):
        return f"Did you mean {by_lower[close[0]]}?"
    return f"Choose from: {shorten(', '.join(options), 250)}." if by_lower else ""


def shorten(value: object, width: int = 70) -> str:
    """A value on one line, cut to fit in a message."""
    text = f"{value:.12g}" if isinstance(value, float) else " ".join(str(value).split())
    return text if len(text) <= width else text[: width - 3] + "..."


def capitalised(text: str) -> str:
    """With a capital first letter. Unlike `str.capitalize`, it leaves the others as they are."""
    return text[:1].upper() + text[1:]


def quote(value: object) -> str:
    """`shorten`, in quotes."""
    return f"'{shorten(value)}'"
