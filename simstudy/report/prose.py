"""Text with mathematics in it, written in LaTeX and in HTML at once."""

import re
import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from html import escape
from typing import Any

from simstudy.report import notation
from simstudy.report.characters import latex_math, latex_text
from simstudy.report.formulas import typeset
from simstudy.report.mathml import mathml

SLOT = re.compile(r"\{([a-z][a-z_.]*)\}")
_LINE = 100  # characters
_POWER = re.compile(r"(?<=[\w)])\^(?:\(((?:[^()]|\([^()]*\))+)\)|(-?[\w.]*\w\b(?!\()))")


@dataclass(frozen=True)
class Prose:
    latex: str = ""
    html: str = ""

    def __add__(self, other: "Prose") -> "Prose":
        return Prose(self.latex + other.latex, self.html + other.html)

    def __bool__(self) -> bool:
        return bool(self.html)

    @property
    def paragraph(self) -> str:
        """The LaTeX, in lines that an editor can show. Its spaces may stretch, as formulas seldom break."""
        lines = textwrap.fill(self.latex, _LINE, break_long_words=False, break_on_hyphens=False)
        return f"\\begin{{sloppypar}}\n{lines}\n\\end{{sloppypar}}\n"

    def __html__(self) -> str:
        """The HTML, in which punctuation stays on the line of the formula before it."""
        return re.sub(r"<math>(?:(?!</math>).)*</math>[.,;)]", r'<span class="whole">\g<0></span>', self.html)


class Alternatives(tuple[Any, ...]):
    """The values that a number takes in turn."""

    def __str__(self) -> str:
        return ", ".join(map(str, self))


@lru_cache(maxsize=4096)
def words(text: str) -> Prose:
    """Text that is printed as it stands, whatever it holds."""
    latex = re.sub(r"\S+", lambda word: latex_text(word[0]), re.sub(r"\s+", " ", text))
    return Prose(latex, escape(text))


def sentence(text: str) -> Prose:
    """Text as it stands, except that on the page a power such as n^(-2/5) is raised."""
    return replace(words(text), html=_POWER.sub(lambda found: f"<sup>{found[1] or found[2]}</sup>", escape(text)))


def inline(tex: str) -> Prose:
    return Prose(f"${latex_math(tex)}$", mathml(tex))


def formula(text: object) -> Prose:
    """A formula typeset, or as it was typed if it is no formula."""
    tex = typeset(text)
    return inline(tex) if tex else words(str(text))


def equation(text: str) -> Prose:
    """A name such as dt, or a name and its value, as in n = 1,000."""
    name, _, value = text.partition(" = ")
    if not name.isidentifier():
        return words(text)
    if not value:
        return inline(notation.symbol(name))
    return inline(f"{notation.symbol(name)} = {notation.number(float(value.replace(',', '')))}")


def joined(pieces: Iterable[Prose], between: str = " ") -> Prose:
    whole = Prose()
    for piece in filter(None, pieces):
        whole = whole + words(between) + piece if whole else piece
    return whole


def listed(pieces: list[Prose]) -> Prose:
    """A, B and C."""
    return joined([joined(pieces[:-1], ", "), *pieces[-1:]], " and ")


def filled(template: str, values: Mapping[str, Any]) -> Prose:
    """One of our own templates, with `values` in its slots, such as {degree}.

    Mathematics stands between dollar signs, in TeX. A slot there takes a number, a formula or a list of them.
    A slot in the text takes Prose, or a value that is printed as it stands.
    """
    whole = Prose()
    for position, stretch in enumerate(template.split("$")):
        whole += _mathematics(stretch, values) if position % 2 else _text(stretch, values)
    return whole


def _mathematics(template: str, values: Mapping[str, Any]) -> Prose:
    """Fill a stretch of mathematics. Numbers that stand alone are running text."""

    def fill(slot: re.Match[str]) -> str:
        is_script = template[: slot.start()].count("{") > template[: slot.start()].count("}")
        return _tex(values[slot[1]], small=is_script)

    slot = SLOT.fullmatch(template)
    value = values[slot[1]] if slot else None
    if isinstance(value, Alternatives):
        return listed([_number(each) for each in value])
    if isinstance(value, int | float):
        return _number(value)
    return inline(SLOT.sub(fill, template))


def _number(value: float) -> Prose:
    tex = notation.number(value)
    return words(tex.replace("{,}", ",")) if re.fullmatch(r"[\d.{,}]+", tex) else inline(tex)


def _text(template: str, values: Mapping[str, Any]) -> Prose:
    whole = Prose()
    for position, stretch in enumerate(SLOT.split(template)):
        value = values[stretch] if position % 2 else stretch
        whole += value if isinstance(value, Prose) else words(str(value))
    return whole


def _tex(value: Any, small: bool) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(_tex(each, small) for each in value)
    if isinstance(value, int | float):
        return notation.number(value)
    return "" if value == "" else typeset(value, small) or "?"
