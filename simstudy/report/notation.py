"""Mathematical notation, built in TeX and in MathML at once. matplotlib's mathtext reads the same TeX."""

import html
import math
import re
from dataclasses import dataclass

from simstudy.report.characters import GREEK

_LETTERS = GREEK | {"eps": "ε"}
_TEX_FUNCTIONS = ("sin", "cos", "tan", "arcsin", "arccos", "arctan", "sinh", "cosh", "tanh", "exp", "log", "min", "max")
_GROUPED = 10_000  # from here on, digits are grouped by commas; below, a list of sizes reads better without
_LARGE = 1e9  # from here on, a number is written with a power of ten


@dataclass(frozen=True)
class Math:
    """A piece of notation. `mathml` is a single element; `tall` pieces need brackets that stretch."""

    tex: str
    mathml: str
    tall: bool = False


NOTHING = Math("", "<mrow></mrow>")
SPACE = Math(r"\,", '<mspace width="0.17em"></mspace>')
AFTER_FUNCTION = Math("", SPACE.mathml)  # TeX leaves this space by itself


def row(*pieces: Math) -> Math:
    if len(pieces) == 1:
        return pieces[0]
    tex = ""
    for piece in pieces:
        would_merge = re.search(r"\\[a-zA-Z]+$", tex) and piece.tex[:1].isalnum()
        tex += f" {piece.tex}" if would_merge else piece.tex
    mathml = "".join(piece.mathml for piece in pieces)
    return Math(tex, f"<mrow>{mathml}</mrow>", any(piece.tall for piece in pieces))


def operator(sign: str) -> Math:
    if sign == "-":
        return Math("-", "<mo>−</mo>")
    if sign == "…":
        return Math(r"\dots", "<mi>…</mi>")
    if sign in "()[]|/":
        return Math(sign, f'<mo stretchy="false" lspace="0" rspace="0">{sign}</mo>')
    tex = {"=": " = ", "+": " + ", ",": ", "}.get(sign, sign)
    return Math(tex, f"<mo>{html.escape(sign)}</mo>")


def upright(word: str) -> Math:
    """The name of a function."""
    tex = f"\\{word}" if word in _TEX_FUNCTIONS else rf"\mathrm{{{word}}}"
    return Math(tex, f"<mi>{word}</mi>")


def symbol(name: str) -> Math:
    """A variable: `rho` is ρ, and `q_F` and `x1` have subscripts."""
    if found := re.fullmatch(r"([^\W_]+)_(\w+)", name) or re.fullmatch(r"([^\W\d_]+)(\d+)", name):
        return scripts(symbol(found[1]), below=symbol(found[2]))
    if name.isdecimal():
        return _digits(name)
    name = _LETTERS.get(name, name)
    if len(name) == 1 and name != "_":
        return Math(name, f"<mi>{name}</mi>")
    escaped = name.replace("_", r"\_")
    return Math(rf"\mathit{{{escaped}}}", f'<mi style="font-style: italic">{html.escape(name)}</mi>')


def number(value: float) -> Math:
    """16,384, 0.125 or 2.5 × 10^24."""
    if value < 0:
        return row(operator("-"), number(-value))
    if math.isinf(value):
        return Math("∞", "<mi>∞</mi>")
    if value == int(value) and value < _LARGE:
        return _digits(f"{int(value):,}" if value >= _GROUPED else str(int(value)))
    mantissa, _, exponent = f"{float(value):.6g}".partition("e")
    if not exponent:
        return _digits(mantissa)
    power = scripts(_digits("10"), above=number(int(exponent)))
    if mantissa == "1":
        return power
    return row(_digits(mantissa), operator("×"), power)


def _digits(text: str) -> Math:
    return Math(text.replace(",", "{,}"), f"<mn>{text}</mn>")


def scripts(base: Math, below: Math | None = None, above: Math | None = None) -> Math:
    """`base` with a subscript, a superscript or both."""
    tex = base.tex
    mathml = base.mathml
    tag = "m"
    if below:
        tex += f"_{{{below.tex}}}"
        mathml += below.mathml
        tag += "sub"
    if above:
        tex += f"^{{{above.tex}}}"
        mathml += above.mathml
        tag += "sup"
    return Math(tex, f"<{tag}>{mathml}</{tag}>", base.tall)


def fraction(top: Math, bottom: Math) -> Math:
    return Math(rf"\frac{{{top.tex}}}{{{bottom.tex}}}", f"<mfrac>{top.mathml}{bottom.mathml}</mfrac>", tall=True)


def root(inside: Math) -> Math:
    return Math(rf"\sqrt{{{inside.tex}}}", f"<msqrt>{inside.mathml}</msqrt>", inside.tall)


def bracketed(inside: Math, left: str = "(", right: str = ")") -> Math:
    if not inside.tall:
        return row(operator(left), inside, operator(right))
    tex = rf"\left{left} {inside.tex} \right{right}"
    return Math(tex, f"<mrow><mo>{left}</mo>{inside.mathml}<mo>{right}</mo></mrow>", tall=True)


def separated(pieces: list[Math], sign: str = ",") -> Math:
    between = [each for piece in pieces for each in (operator(sign), piece)]
    return row(*between[1:])
