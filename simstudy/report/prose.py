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
from simstudy.report.notation import Math

SLOT = re.compile(r"\{([\w.]+)\}")
_LINE = 100  # characters
_POWER = re.compile(r"(?<=[\w)])\^(?:\(((?:[^()]|\([^()]*\))+)\)|(-?[\w.]*\w\b(?!\()))")
_TOKEN = re.compile(r"\{[\w.]+\}|[^\W\d_]+|[\d.]+|\S")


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
        """For the page's templates. Punctuation stays on the line of the formula before it."""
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


def inline(math: Math) -> Prose:
    return Prose(f"${latex_math(math.tex)}$", f"<math>{math.mathml}</math>")


def formula(text: object) -> Prose:
    """Typeset, or as it was typed if it is no formula."""
    math = typeset(text)
    return inline(math) if math else words(str(text))


def equation(text: str) -> Prose:
    """A name such as dt, or a name and its value, as in n = 1,000."""
    name, _, value = text.partition(" = ")
    if not name.isidentifier():
        return words(text)
    if not value:
        return inline(notation.symbol(name))
    number = notation.number(float(value.replace(",", "")))
    return inline(notation.row(notation.symbol(name), notation.operator("="), number))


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

    Mathematics stands between dollar signs, with scripts written as in Z_(t-1) and σ^2. A slot there takes a
    number, a formula or a list of them. A slot in the text takes Prose, or a value that is printed as it stands.
    """
    whole = Prose()
    for position, stretch in enumerate(template.split("$")):
        whole += _mathematics(stretch, values) if position % 2 else _text(stretch, values)
    return whole


def _mathematics(template: str, values: Mapping[str, Any]) -> Prose:
    """Numbers that stand alone are running text."""
    slot = SLOT.fullmatch(template)
    value = values[slot[1]] if slot else None
    if isinstance(value, Alternatives):
        return listed([_number(each) for each in value])
    if isinstance(value, int | float):
        return _number(value)
    return inline(_notation(_TOKEN.findall(template), values))


def _number(value: float) -> Prose:
    math = notation.number(value)
    digits = re.fullmatch(r"<mn>([^<]*)</mn>", math.mathml)
    return words(digits[1]) if digits else inline(math)


def _text(template: str, values: Mapping[str, Any]) -> Prose:
    whole = Prose()
    for position, stretch in enumerate(SLOT.split(template)):
        value = values[stretch] if position % 2 else stretch
        whole += value if isinstance(value, Prose) else words(str(value))
    return whole


def _notation(tokens: list[str], values: Mapping[str, Any], small: bool = False) -> Math:
    """Consumes `tokens` up to the bracket that closes the present group."""
    pieces = []
    while tokens and tokens[0] != ")":
        piece = _item(tokens, values, small)
        below = _script("_", tokens, values)
        above = _script("^", tokens, values)
        pieces.append(notation.scripts(piece, below, above) if below or above else piece)
    del tokens[:1]
    return notation.row(*pieces)


def _script(sign: str, tokens: list[str], values: Mapping[str, Any]) -> Math | None:
    if tokens[:1] != [sign]:
        return None
    del tokens[0]
    if tokens[0] == "(":  # these brackets only group
        del tokens[0]
        return _notation(tokens, values, small=True)
    return _item(tokens, values, small=True)


def _item(tokens: list[str], values: Mapping[str, Any], small: bool) -> Math:
    token = tokens.pop(0)
    if token == "(":
        return notation.bracketed(_notation(tokens, values, small))
    if slot := SLOT.fullmatch(token):
        return _value(values[slot[1]], small)
    if token[0].isdigit():
        return notation.number(float(token))
    if token.isalpha() and len(token) > 1:
        return notation.row(notation.upright(token), notation.AFTER_FUNCTION)
    return notation.symbol(token) if token.isalpha() else notation.operator(token)


def _value(value: Any, small: bool) -> Math:
    if isinstance(value, Math):
        return value
    if isinstance(value, list | tuple):
        return notation.separated([_value(each, small) for each in value])
    if isinstance(value, int | float):
        return notation.number(value)
    return typeset(value, small) or notation.operator("?")
