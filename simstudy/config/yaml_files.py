"""Study files: read by OmegaConf, and written so that they read back the same."""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import yaml

from simstudy import files, limits
from simstudy.config.groups import PROSE
from simstudy.errors import InputError, require, shorten

# JSON has no infinity, and only text for keys. A stored config holds these in their place.
NOT_FINITE = {".inf": math.inf, "-.inf": -math.inf, ".nan": math.nan}
PAIRS = "_pairs_"

_MOST_NODES = 20_000  # aliases let a short file stand for a vast one
_RATIO = re.compile(r"(-?[0-9]{1,30})\s*/\s*(-?[1-9][0-9]{0,30})")
_POWER = re.compile(r"(-?)([1-9][0-9]{0,2})\s*(?:\*\*|\^)\s*(-?[0-9]{1,2})")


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


def is_argument(key: Sequence[Any]) -> bool:
    """Whether a key's value goes to a user's function. No type is declared there, so an unquoted 1/5 is a number."""
    return "params" in key and "theory" not in key[: key.index("params")]


def load_file(path: Path) -> Mapping[str, Any]:
    """A file's keys and values. Callers share them, and must not change them."""
    require(path.is_file(), str(path), "is not a file.")
    require(path.stat().st_size <= limits.STUDY_BYTES, str(path), "is too large to be a study.")
    return load(path.read_bytes(), str(path))


@lru_cache(maxsize=512)
def load(source: bytes, name: str) -> dict[str, Any]:
    """A study's YAML as plain data, with its references left as they are. Messages call it `name`."""
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    try:
        text, prose = _prepared(source.decode(json.detect_encoding(source)), name)
        content: Any = OmegaConf.to_container(OmegaConf.create(text))
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = " Indent with ordinary spaces." if re.search(rb"\t|\xc2\xa0", source) else ""
        raise InputError(f"{name}{line}: this is not valid YAML ({shorten(error.problem, 120)}).{hint}") from None
    except (yaml.YAMLError, UnicodeError):
        raise InputError(f"{name} is not text in UTF-8 or UTF-16. Save it as UTF-8.") from None
    except RecursionError:
        raise InputError(f"{name} is nested too deeply to be a study.") from None
    except InputError:
        raise
    except (OmegaConfBaseException, ValueError) as error:
        raise InputError(f"{name} cannot be read: {shorten(error, 200)}") from None
    return content | prose


def _prepared(text: str, name: str) -> tuple[str, dict[str, str]]:
    """The YAML with its arguments' fractions and powers worked out; and its prose, which is kept as written."""
    if header := re.match(r"\s*#\s*@package\s+(?!_global_\s)(\S+)", text):
        raise InputError(f"{name}: Hydra's `@package {shorten(header[1])}` is not supported. A study's is _global_.")
    root: Any = yaml.compose(text, yaml.SafeLoader)
    require(isinstance(root, yaml.MappingNode), name, "must hold keys and values, such as `replications: 200`.")
    nodes = list(islice(_nodes(root, ()), _MOST_NODES))
    require(len(nodes) < _MOST_NODES, name, "is too large to be a study.")

    prose = {}
    edits = {}  # by their span in the text
    for key, node in nodes:
        if not isinstance(node, yaml.ScalarNode):
            continue
        span = (node.start_mark.index, node.end_mark.index)
        written = text[slice(*span)]
        if len(key) == 1 and key[0] in PROSE and not node.tag.endswith(":null"):
            prose[key[0]] = node.value
            edits[span] = written.replace("$", "S")  # so that nothing in it looks like a reference
        elif is_argument(key) and not node.style and "!" not in written and arithmetic(node.value) != node.value:
            edits[span] = written.replace(node.value, repr(arithmetic(node.value)))
    for (start, end), replacement in sorted(edits.items(), reverse=True):
        text = text[:start] + replacement + text[end:]
    return text, prose


def _nodes(node: yaml.Node, key: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], yaml.Node]]:
    yield key, node
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _nodes(item, (*key, "[]"))
    elif isinstance(node, yaml.MappingNode):
        for inner, value in node.value:
            yield from _nodes(value, (*key, *str(inner.value).split(".")))


class _Dumper(yaml.SafeDumper):
    """Quotes text that would read as a number, and keeps a list on one line."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.Node:
        style = None
        if re.fullmatch(r"[-+.0-9][-+.0-9_:eE*/^ ]*", text):
            style = "'"
        if not text.isprintable():
            style = '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def represent_items(self, items: list[Any]) -> yaml.Node:
        return self.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=True)


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(list, _Dumper.represent_items)


def write(value: Any) -> str:
    """Plain data as YAML."""
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=False, width=120)


def restored(value: Any) -> Any:
    """A stored value, with the numbers and the keys that JSON could not hold."""
    if isinstance(value, str):
        return NOT_FINITE.get(value, value)
    if type(value) is dict:
        pairs = value[PAIRS] if list(value) == [PAIRS] else value.items()
        return {key: restored(each) for key, each in pairs}
    if type(value) is list:
        return [restored(each) for each in value]
    return value


def literal(value: Any) -> Any:
    """A value in whose text `${` starts no reference, at any depth."""
    if isinstance(value, str):
        return re.sub(r"(\\*)\$\{", r"\1\1\\${", value)
    if type(value) is dict:
        return {key: literal(each) for key, each in value.items()}
    if type(value) is list:
        return [literal(each) for each in value]
    return value


def as_study(config: Mapping[str, Any]) -> dict[str, Any]:
    """A resolved config as the content of a study file that resolves to it."""
    return {key: value if key in (*PROSE, "source") else literal(restored(value)) for key, value in config.items()}


def dump(config: Mapping[str, Any]) -> str:
    """A storable config as a study file, which states its format."""
    return write({"format": files.FORMAT} | as_study(config))
