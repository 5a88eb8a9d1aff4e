"""KEY=VALUE arguments. Hydra's override grammar reads the values and their sweeps, once formulas are quoted."""

import math
import re
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from simstudy import limits
from simstudy.config.groups import PROSE
from simstudy.config.yaml_files import arithmetic, is_argument, restored
from simstudy.errors import InputError, quote, require, shorten

# A key ends at the first = outside quotes and brackets, as a display name may hold one: models.AR(rho=0.5).noise=iid
_OVERRIDE = re.compile(r"""((?:"[^"]*"|'[^']*'|\([^()]*\)|\[[^\[\]]*\]|[^=])+?)\s*=(.*)""", re.DOTALL)

_QUOTED = r""" '(?:\\.|[^'\\])*' | "(?:\\.|[^"\\])*" """
_CALLS = "choice|range|glob|interval|sort|shuffle|tag|int|float|str|bool"
_TOKEN = re.compile(
    rf"""(?P<hydras>                                    # what has a meaning in Hydra's grammar
            (?<![^,:(\[{{]) \s* (?: (?:{_QUOTED}) (?=\s*(?:[,)\]}}]|$)) | (?:{_CALLS})\( | (?:start|stop|step)= )
            | \$\{{[^}}]+\}} | \\[\\()\[\]{{}}:=, ] | [-A-Za-z0-9_/\\+.$%*@?|:,)\[\]{{}} ]
        ) | .""",
    re.VERBOSE | re.DOTALL,
)


def is_override(word: str) -> bool:
    """Whether a word of the command line sets or removes a key, and so names no study."""
    named = r"(models|estimators|truth|theory|rate|expect|over)\..*"
    return bool(re.match(rf"~\w[^/]*$|[+~]*({named}|[\w.@]+|hydra[./][\w./-]+)\s*=", word))


def arguments(words: Iterable[str], sweep: bool = False) -> dict[str, list[Any]]:
    """Each KEY=VALUE as the list of its values. As in Hydra, the last one given for a key counts.

    Args:
        words: The arguments. `~KEY`, which removes a key, keeps its tilde and has the value None.
        sweep: Whether a key may have several values.
    """
    found: dict[str, list[Any]] = {}
    for word in words:
        key, text = split(word)
        found.pop(key, None)
        found[key] = [None] if text is None else values(key, text)
        hint = "Add -m to sweep over them, write a list in [brackets], or use a decimal point."
        require(sweep or len(found[key]) == 1, key, f"has several values, {quote(text)}. {hint}")
    return found


def single(words: Iterable[str]) -> dict[str, Any]:
    """Each KEY=VALUE, where every key has one value."""
    return {key: each[0] for key, each in arguments(words).items()}


def split(word: str) -> tuple[str, str | None]:
    """An argument's key, without Hydra's + or ++, and the text of its value."""
    if match := _OVERRIDE.fullmatch(word):
        return match[1].strip().lstrip("+"), match[2]
    require(word.startswith("~"), quote(word), "is not of the form KEY=VALUE.")
    return word, None


def values(key: str, text: str) -> list[Any]:
    """The one value, or the values of a sweep, that some text gives to a key."""
    text = text.strip().encode(errors="surrogateescape").decode(errors="replace")
    if not text or (key in PROSE and text != "null" and not re.fullmatch(_QUOTED, text, re.VERBOSE | re.DOTALL)):
        return [text]
    return [_plain(each, key.split(".")) for each in _parsed(key, text)]


def _encoded(text: str) -> str:
    """Quote formulas, by percent-encoding each character that Hydra would refuse or would take for its own."""
    pieces = []
    depth = 0  # of a formula's parentheses, within which a comma does not end a value
    for token in _TOKEN.finditer(text.replace("%", "%25")):
        depth += token[0].count("(") if depth else token[0] == "("
        if depth or not token["hydras"]:
            pieces += ["%" if byte == ord("%") else f"%{byte:02X}" for byte in token[0].encode()]
        else:
            pieces.append(token[0])
        depth = max(depth - (token[0] == ")"), 0)
    return "".join(pieces)


@lru_cache(maxsize=1024)
def _parsed(key: str, text: str) -> list[Any]:
    from hydra.core.override_parser.overrides_parser import OverridesParser
    from hydra.errors import HydraException

    parser = OverridesParser.create()
    encoded = _encoded(text)
    try:
        override = parser.parse_override(f"key={encoded}")
        if override.is_range_sweep():
            return _range(override.value(), f"{key}={shorten(text)}")
        if not override.is_sweep_override():
            return [parser.parse_rule(encoded, "element")]  # which, unlike `value()`, still shows what was quoted
        return list(override.sweep_iterator())
    except (HydraException, RecursionError) as error:
        if call := re.match(r"(glob|interval)\(", text):
            raise InputError(f"{key}: Hydra's {call[1]}() is not supported. List the values, or use range().") from None
        cause = shorten(unquote(str(error)).splitlines()[0], 120)
        raise InputError(f"{key}={shorten(text)} cannot be read ({cause}). Put quotes round text.") from None


def _plain(value: Any, key: list[Any]) -> Any:
    from hydra.core.override_parser.types import QuotedString

    if isinstance(value, list):
        return [_plain(each, key) for each in value]
    if isinstance(value, dict):
        return {_plain(inner, key[:1]): _plain(each, [*key, inner]) for inner, each in value.items()}
    if isinstance(value, QuotedString):
        return unquote(value.text)
    if isinstance(value, str):
        return arithmetic(unquote(value)) if is_argument(key) else unquote(value)
    require(value is None or isinstance(value, int | float), str(key[0]), "has a sweep inside a list or a mapping.")
    return value


def _range(sweep: Any, word: str) -> list[int | float]:
    """The values of Hydra's range(), in exact arithmetic: range(0.7,1,0.1) is 0.7, 0.8 and 0.9, and leaves out 1."""
    ends = (sweep.start, sweep.stop, sweep.step)
    require(all(map(math.isfinite, ends)) and sweep.step, word, "is not a valid range. Write range(start,stop,step).")
    start, stop, step = (Fraction(str(end)) for end in ends)
    count = math.ceil((stop - start) / step)
    require(count > 0, word, "is empty.")
    require(count <= limits.SWEEP_CELLS, word, f"has more values than a sweep may have cells, {limits.SWEEP_CELLS:,}.")
    kind = int if all(isinstance(end, int) for end in ends) else float
    return [kind(start + index * step) for index in range(count)]


def typed(key: str, value: Any) -> str:
    """A storable override as it would be typed, so that `single` reads it back."""
    return key if key.startswith("~") else f"{key}={_written(restored(value), key)}"


def _written(value: Any, key: str) -> str:
    if isinstance(value, list):
        return f"[{','.join(_written(each, key) for each in value)}]"
    if isinstance(value, dict):
        names = [re.sub(r"[\\\[\]{}:,()]", r"\\\g<0>", str(inner)) for inner in value]
        items = [f"{name}: {_written(each, f'{key}.{name}')}" for name, each in zip(names, value.values())]
        return f"{{{', '.join(items)}}}"
    if not isinstance(value, str):
        return "null" if value is None else str(value).lower()
    if _reads_as_itself(value, key):
        return value

    from hydra.core.override_parser.types import Quote, QuotedString

    return QuotedString(value, Quote.single).with_quotes()


def _reads_as_itself(text: str, key: str) -> bool:
    """Whether text needs no quotes, also as one item among others."""
    try:
        return values(key, text) == [text] and (key in PROSE or values(key, f"[{text},{text}]") == [[text, text]])
    except InputError:
        return False
