"""KEY=VALUE arguments, with their sweeps. Unlike Hydra's, they need no quotes beyond the shell's."""

import math
import re
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from simstudy import limits
from simstudy.config import yaml_files
from simstudy.config.yaml_files import PROSE
from simstudy.errors import InputError, quote, require, shorten

# A key ends at the first = outside quotes and brackets, as a display name may hold one: models.AR(rho=0.5).noise=iid
_OVERRIDE = re.compile(r"""((?:"[^"]*"|'[^']*'|\([^()]*\)|\[[^\[\]]*\]|[^=])+?)\s*=(.*)""", re.DOTALL)
_CALL = re.compile(r"\s*(\w+)\((.*)\)\s*", re.DOTALL)
_OTHER_HYDRA_FUNCTIONS = ("glob", "interval", "sort", "shuffle", "tag", "int", "float", "str", "bool", "extend_list")


def is_override(word: str) -> bool:
    """Whether a word of the command line sets or removes a key, and so names no study."""
    return bool(re.match(r"~\w[^/]*$|[+~]*((models|estimators|truth)\..*|[\w.@]+|hydra[./][\w./-]+)\s*=", word))


def arguments(words: Iterable[str], sweep: bool = False) -> dict[str, list[Any]]:
    """Each KEY=VALUE as the list of its values. As in Hydra, the last one given for a key counts.

    Args:
        words: The arguments. `~KEY`, which removes a key, keeps its tilde and has the value None.
        sweep: Whether a key may have several values.
    """
    found: dict[str, list[Any]] = {}
    for word in words:
        key, text = split(word)
        values = _values(text, key)
        hint = "Add -m to sweep over them, write a list in [brackets], or use a decimal point."
        require(sweep or len(values) == 1, key, f"has several values, {quote(text)}. {hint}")
        found.pop(key, None)
        found[key] = values
    return found


def single(words: Iterable[str]) -> dict[str, Any]:
    """Each KEY=VALUE, where every key has one value."""
    return {key: values[0] for key, values in arguments(words).items()}


def split(word: str) -> tuple[str, str]:
    """An argument's key, without Hydra's + or ++, and the text of its value."""
    if match := _OVERRIDE.fullmatch(word):
        return match[1].strip().lstrip("+"), match[2]
    require(word.startswith("~"), quote(word), "is not of the form KEY=VALUE.")
    return word, ""


def typed(key: str, value: Any) -> str:
    """A storable override as it would be typed, so that `single` reads it back."""
    if key.startswith("~"):
        return key
    if value is None or isinstance(value, bool):
        return f"{key}={'null' if value is None else str(value).lower()}"
    if isinstance(value, list):
        return f"{key}={_compact(value)}"
    if isinstance(value, dict):
        return f"{key}={yaml_files.write(value, inline=True).strip()}"
    if isinstance(value, str) and not _reads_as_itself(value, key):
        mark = '"' if "'" in value else "'"
        return f"{key}={mark}{value}{mark}"
    return f"{key}={value}"


def _compact(items: list[Any]) -> str:
    text = yaml_files.write(items, inline=True).strip()
    if all(isinstance(item, int | float) for item in items):
        return text.replace(" ", "")
    return text


def _reads_as_itself(text: str, key: str) -> bool:
    try:
        return _values(text, key) == [text]
    except InputError:
        return False


def _values(text: str, key: str) -> list[Any]:
    if key in PROSE:
        return [_value(text, key)]
    if call := _CALL.fullmatch(text):
        function, inside = call.groups()
        if function == "range":
            return _range(inside, key)
        if function == "choice":
            text = inside
        elif function in _OTHER_HYDRA_FUNCTIONS:
            raise InputError(f"{key}: Hydra's {function}() is not supported. List the values, or use range().")
    return [_value(piece, key) for piece in _alternatives(text)]


def _is_quoted(text: str) -> bool:
    text = text.strip()
    return len(text) > 1 and text[0] == text[-1] and text[0] in "'\""


def _alternatives(text: str) -> list[str]:
    """Split at the commas outside brackets and quotes."""
    pieces = [""]
    depth = 0
    for token in re.findall(r"""(?:^|(?<=,))\s*(?:'[^']*'|"[^"]*")|.""", text, re.DOTALL):
        if token in ("(", "[", "{"):
            depth += 1
        elif token in (")", "]", "}"):
            depth -= 1
        if token == "," and depth == 0:
            pieces.append("")
        else:
            pieces[-1] += token
    return pieces


def _value(text: str, key: str) -> Any:
    text = text.strip().encode(errors="surrogateescape").decode(errors="replace")
    if _is_quoted(text):
        return text[1:-1]
    if key not in PROSE and text.startswith(("[", "{")):
        return yaml_files.load(text, key, key)
    return yaml_files.unquoted(text, key)


def _range(inside: str, key: str) -> list[int | float]:
    """Hydra's range([start,] stop[, step]), in exact arithmetic: range(0.7,1,0.1) is 0.7, 0.8 and 0.9."""
    invalid = InputError(f"{key}=range({shorten(inside)}) is not a valid range. Write range(start,stop,step).")
    pieces = inside.split(",")
    names = ["stop"] if len(pieces) == 1 else ["start", "stop", "step"]
    if len(pieces) > len(names):
        raise invalid
    ends: dict[str, Any] = {"start": 0, "stop": None, "step": 1}
    for position, piece in zip(names, pieces):
        name, _, number = piece.rpartition("=")
        ends[name.strip() or position] = yaml_files.argument(number.strip())
    numbers = all(type(end) in (int, float) and math.isfinite(end) for end in ends.values())
    if len(ends) > 3 or not numbers or ends["step"] == 0:
        raise invalid

    start, stop, step = (Fraction(str(end)) for end in ends.values())
    count = math.ceil((stop - start) / step)
    require(count > 0, f"{key}=range({shorten(inside)})", "is empty.")
    require(count <= limits.SWEEP_CELLS, key, f"has more values than a sweep may have cells, {limits.SWEEP_CELLS:,}.")
    kind = int if all(isinstance(end, int) for end in ends.values()) else float
    return [kind(start + index * step) for index in range(count)]
