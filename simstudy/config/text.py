"""Reading what users type: YAML study files, and KEY=VALUE arguments with their sweeps."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from simstudy import limits
from simstudy.errors import InputError, quote, require, shorten

_WORDS = {"null": None, "none": None, "~": None, "": None, "true": True, "false": False, ".inf": float("inf")}
_INTEGER, _DECIMAL = r"[-+]?(0|[1-9]\d{0,30})", r"[-+]?(\d+\.\d*|\.\d+|\d+(?=[eE]))([eE][-+]?\d+)?"
_MOST_NODES = 20_000


def scalar(text: str) -> Any:
    """An unquoted value. Unlike YAML 1.1, this reads 1e-3 as a number, and 010 and 1:30 as text."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    return int(text) if re.fullmatch(_INTEGER, text) else float(text) if re.fullmatch(_DECIMAL, text) else text


def load(source: bytes | str, name: str) -> Any:
    """YAML as plain data. A key given twice is an error, and tags are never acted on."""
    budget = iter(range(_MOST_NODES))

    def convert(node: yaml.Node) -> Any:
        require(next(budget, None) is not None, name, "is too large to be a study.")
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else scalar(node.value)
        if isinstance(node, yaml.SequenceNode):
            return [convert(item) for item in node.value]
        mapping: dict[str, Any] = {}
        for key, value in node.value:
            place = f"{name}, line {key.start_mark.line + 1}:"
            require(isinstance(key, yaml.ScalarNode), place, "a key must be a name.")
            require(key.value not in mapping, place, f"{quote(key.value)} is given twice.")
            mapping[key.value] = convert(value)
        return mapping

    try:
        root = yaml.compose(source, yaml.BaseLoader)
        return root and convert(root)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = " Indent with spaces, not tabs." if "\\t" in str(error.problem) else ""
        hint += " It holds non-breaking spaces; retype them." * (isinstance(source, bytes) and b"\xc2\xa0" in source)
        raise InputError(f"{name}{line}: this is not valid YAML ({shorten(error.problem, 120)}).{hint}") from None
    except yaml.YAMLError:
        raise InputError(f"{name} is not text in UTF-8 or UTF-16. Save it as UTF-8.") from None
    except RecursionError:
        raise InputError(f"{name} is nested too deeply to be a study.") from None


def load_file(path: Path) -> dict[str, Any]:
    require(path.is_file(), str(path), "is not a file.")
    require(path.stat().st_size <= limits.STUDY_BYTES, str(path), "is too large to be a study.")
    content = load(path.read_bytes(), str(path))
    require(isinstance(content, dict), str(path), "must hold keys and values, such as `replications: 200`.")
    return dict(content)


def _alternatives(text: str) -> list[str]:
    """Split at the commas outside brackets and quotes."""
    pieces, depth = [""], 0
    for token in re.findall(r"""(?:^|(?<=,))(?:'[^']*'|"[^"]*")|.""", text, re.DOTALL):
        depth += (token in "([{") - (token in ")]}")
        if token == "," and depth == 0:
            pieces.append("")
        else:
            pieces[-1] += token
    return pieces


def _value(text: str, key: str) -> Any:
    text = text.strip()
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        return text[1:-1]
    if key in ("label", "claim"):
        return text.encode(errors="surrogateescape").decode(errors="replace")
    return load(text, key) if text[:1] in ("[", "{") else scalar(text)


def _swept(text: str, key: str) -> list[Any]:
    if not re.match(r"(range|choice)\(", text):
        return [_value(piece, key) for piece in _alternatives(text)]
    from itertools import islice

    from hydra.core.override_parser.overrides_parser import OverridesParser
    from hydra.errors import HydraException

    try:
        sweep = OverridesParser.create().parse_overrides([f"key={text}"])[0]
        return [_value(each, key) for each in islice(sweep.sweep_string_iterator(), limits.SWEEP_CELLS + 1)]
    except (HydraException, ArithmeticError):
        raise InputError(f"{key}={shorten(text)} is not a valid range or choice.") from None


def arguments(words: Iterable[str], sweep: bool = False) -> dict[str, list[Any]]:
    """Each KEY=VALUE as the list of its values. Formulas need no quotes beyond the shell's.

    As in Hydra, the last value given for a key counts.
    """
    found: dict[str, list[Any]] = {}
    for word in words:
        key, equals, text = word.partition("=")
        key = key.strip().lstrip("+")
        require(equals and key, quote(word), "is not of the form KEY=VALUE.")
        found[key] = [_value(text, key)] if key in ("label", "claim") else _swept(text, key)
        hint = "Add -m to sweep over them, write a list in [brackets], or use a decimal point."
        require(sweep or len(found[key]) == 1, key, f"has several values, {quote(text)}. {hint}")
    return found


def single(words: Iterable[str]) -> dict[str, Any]:
    return {key: values[0] for key, values in arguments(words).items()}
