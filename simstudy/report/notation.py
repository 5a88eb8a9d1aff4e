"""Names and numbers in TeX. LaTeX, matplotlib's mathtext and `mathml` all read it."""

import math
import re

from simstudy.report.characters import GREEK

_LETTERS = GREEK | {"eps": "ε"}
_GROUPED = 10_000  # from here on, digits are grouped by commas; below, a list of sizes reads better without
_LARGE = 1e9  # from here on, a number is written with a power of ten


def symbol(name: str) -> str:
    """A variable: `rho` is ρ, and `q_F` and `x1` have subscripts."""
    if found := re.fullmatch(r"([^\W_]+?)_(\w+)", name) or re.fullmatch(r"([^\W\d_]+)(\d+)", name):
        return f"{_letters(found[1])}_{{{symbol(found[2])}}}"
    return _letters(name)


def _letters(name: str) -> str:
    name = _LETTERS.get(name, name)
    if name.isdecimal() or (len(name) == 1 and name != "_"):
        return name
    escaped = name.replace("_", r"\_")
    return rf"\mathit{{{escaped}}}"


def number(value: float) -> str:
    """A number as a paper prints it: 16,384, 0.125 or 2.5 × 10^24."""
    if value < 0:
        return f"-{number(-value)}"
    if math.isinf(value):
        return "∞"
    if value == int(value) and value < _LARGE:
        return f"{int(value):,}".replace(",", "{,}" if value >= _GROUPED else "")
    mantissa, _, exponent = f"{float(value):.6g}".partition("e")
    if not exponent:
        return mantissa
    power = f"10^{{{int(exponent)}}}"
    return power if mantissa == "1" else f"{mantissa}×{power}"
