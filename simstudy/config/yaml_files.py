"""YAML as study files hold it: read with errors that name the line, and written so that it reads back the same."""

import math
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from simstudy import limits
from simstudy.errors import InputError, quote, require, shorten

PROSE = ("label", "claim")  # keys whose values are text, whatever they look like
_MOST_NODES = 20_000  # aliases let a short file stand for a vast one

NOT_FINITE = {".inf": math.inf, "-.inf": -math.inf, ".nan": math.nan}  # JSON has none, so it holds this text
_WORDS = {
    "": None,
    "~": None,
    "null": None,
    "true": True,
    "yes": True,
    "on": True,
    "false": False,
    "no": False,
    "off": False,
    "+.inf": math.inf,
    **NOT_FINITE,
}
_INTEGER = re.compile(r"[-+]?(0|0x[0-9a-fA-F]{1,30}|[1-9](_?[0-9]){0,40})")
_DECIMAL = re.compile(r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE]))([eE][-+]?[0-9]+)?")
_RATIO = re.compile(r"(-?[0-9]{1,30})\s*/\s*(-?[1-9][0-9]{0,30})")
_POWER = re.compile(r"(-?)([1-9][0-9]{0,2})\s*(?:\*\*|\^)\s*(-?[0-9]{1,2})")


def scalar(text: str) -> Any:
    """An unquoted value, as OmegaConf reads it; but 010 and 1:30, which YAML 1.1 takes for 8 and 90, stay text."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if _INTEGER.fullmatch(text):
        return int(text, 0)
    if _DECIMAL.fullmatch(text):
        return float(text)
    return text


def arithmetic(value: Any) -> Any:
    """The number that text such as 1/5 or 2**10 stands for; any other value as it is."""
    if not isinstance(value, str):
        return value
    if ratio := _RATIO.fullmatch(value):
        return int(ratio[1]) / int(ratio[2])
    if power := _POWER.fullmatch(value):
        size = int(power[2]) ** int(power[3])
        return -size if power[1] else size
    return value


def argument(text: str) -> Any:
    """An unquoted value for a user's function. It has no declared type, so 1/5 and 2**10 become numbers here."""
    return arithmetic(scalar(text))


def unquoted(text: str, key: str) -> Any:
    """The value that unquoted text has at a dotted key."""
    path = key.split(".")
    if key in PROSE and scalar(text) is not None:
        return text
    if "params" in path and path[0] != "theory":
        return argument(text)
    return scalar(text)


def load(source: bytes | str, name: str, key: str = "") -> Any:
    """YAML as plain data. A key given twice is an error, and tags are never acted on.

    Args:
        source: The YAML.
        name: What messages call it.
        key: The dotted key whose value it is, if it is not a whole study.
    """
    budget = iter(range(_MOST_NODES))

    def convert(node: yaml.Node, key: str) -> Any:
        require(next(budget, None) is not None, name, "is too large to be a study.")
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else unquoted(node.value, key)
        if isinstance(node, yaml.SequenceNode):
            return [convert(item, key) for item in node.value]
        mapping: dict[str, Any] = {}
        for inner, value in node.value:
            place = f"{name}, line {inner.start_mark.line + 1}:"
            require(isinstance(inner, yaml.ScalarNode), place, "a key must be a name.")
            require(inner.value not in mapping, place, f"{quote(inner.value)} is given twice.")
            mapping[inner.value] = convert(value, f"{key}.{inner.value}".removeprefix("."))
        return mapping

    try:
        root = yaml.compose(source, yaml.BaseLoader)
        return None if root is None else convert(root, key)
    except yaml.MarkedYAMLError as error:
        raise InputError(_invalid(error, source, name)) from None
    except yaml.YAMLError:
        raise InputError(f"{name} is not text in UTF-8 or UTF-16. Save it as UTF-8.") from None
    except RecursionError:
        raise InputError(f"{name} is nested too deeply to be a study.") from None


def _invalid(error: yaml.MarkedYAMLError, source: bytes | str, name: str) -> str:
    if error.problem_mark:
        name = f"{name}, line {error.problem_mark.line + 1}"
    message = f"{name}: this is not valid YAML ({shorten(error.problem, 120)})."
    if "\\t" in str(error.problem):
        message += " Indent with spaces, not tabs."
    if isinstance(source, bytes) and "\N{NO-BREAK SPACE}".encode() in source:
        message += " It holds non-breaking spaces; retype them."
    return message


@lru_cache(maxsize=512)
def _study(source: bytes, name: str) -> dict[str, Any]:
    if header := re.match(rb"\s*#\s*@package\s+(?!_global_\s)(\S+)", source):
        package = header[1].decode(errors="replace")
        raise InputError(f"{name}: Hydra's `@package {shorten(package)}` is not supported. A study's is _global_.")
    content = load(source, name)
    require(isinstance(content, dict), name, "must hold keys and values, such as `replications: 200`.")
    return content


def load_file(path: Path) -> Mapping[str, Any]:
    """A file's keys and values. Callers share them, and must not change them."""
    require(path.is_file(), str(path), "is not a file.")
    require(path.stat().st_size <= limits.STUDY_BYTES, str(path), "is too large to be a study.")
    return _study(path.read_bytes(), str(path))


class _Dumper(yaml.SafeDumper):
    """Quotes text that would read as something else, and keeps a list on one line."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.Node:
        style = None
        if argument(text) != text:
            style = "'"
        if not text.isprintable():
            style = '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def represent_items(self, items: list[Any]) -> yaml.Node:
        return self.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=True)


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(list, _Dumper.represent_items)


def write(value: Any, *, inline: bool = False) -> str:
    """Plain data as YAML; with `inline`, on one line."""
    width = math.inf if inline else 120
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=inline, width=width)


def literal(value: Any) -> Any:
    """A value in whose text `${` starts no reference, at any depth."""
    if isinstance(value, str):
        return re.sub(r"(\\*)\$\{", r"\1\1\\${", value)
    if isinstance(value, Mapping):
        return {key: literal(each) for key, each in value.items()}
    if isinstance(value, list):
        return [literal(each) for each in value]
    return value


def as_study(config: Mapping[str, Any]) -> dict[str, Any]:
    """A resolved config as the content of a study file that resolves to it."""
    return {key: value if key in (*PROSE, "source") else literal(value) for key, value in config.items()}


def dump(config: Mapping[str, Any]) -> str:
    """A storable config as a study file."""
    return write(as_study(config))
