"""The TeX that our formulas are written in, as MathML for the page."""

import re
from html import escape

_TOKEN = re.compile(r"\\math(?:it|rm)\{[^}]*\}|\\(?:left|right).|\\[a-z]+|\\,|\d(?:[\d.]|\{,\})*|\S")
_SPACE = '<mspace width="0.17em"></mspace>'
_FIXED = {"-": "<mo>−</mo>", r"\,": _SPACE, r"\dots": "<mi>…</mi>", "∞": "<mi>∞</mi>"}
_BEFORE_A_SIGN = tuple(f"{sign}</mo>" for sign in "([,=")
_SCRIPTS = {"_": "msub", "^": "msup", "_^": "msubsup"}


def mathml(tex: str) -> str:
    return f"<math>{_row(_TOKEN.findall(tex))}</math>"


def _row(tokens: list[str]) -> str:
    """Take tokens up to the end of the present group, with the brace or the stretching bracket that closes it."""
    pieces: list[str] = []
    while tokens and not tokens[0].startswith(("}", r"\right")):
        piece = _item(tokens)
        if piece == _FIXED["-"] and pieces and pieces[-1].endswith(_BEFORE_A_SIGN):
            piece = '<mo form="prefix">−</mo>'
        signs = ""
        while tokens and tokens[0] in "_^":
            signs += tokens.pop(0)
            piece += _item(tokens)
        pieces.append(f"<{_SCRIPTS[signs]}>{piece}</{_SCRIPTS[signs]}>" if signs else piece)
    if tokens and (end := tokens.pop(0)) != "}":
        pieces.append(f"<mo>{end[-1]}</mo>")
    return f"<mrow>{''.join(pieces)}</mrow>"


def _item(tokens: list[str]) -> str:
    """Take the tokens of one element."""
    token = tokens.pop(0)
    if token in _FIXED:
        return _FIXED[token]
    if token == "{":
        return _row(tokens)
    if token.startswith(r"\left"):
        return _row(tokens).replace("<mrow>", f"<mrow><mo>{token[-1]}</mo>", 1)
    if token == r"\frac":
        return f"<mfrac>{_item(tokens)}{_item(tokens)}</mfrac>"
    if token == r"\sqrt":
        return f"<msqrt>{_item(tokens)}</msqrt>"
    if token.startswith(r"\math"):
        style = ' style="font-style: italic"' if token.startswith(r"\mathit") else ""
        word = token.partition("{")[2][:-1].replace("\\", "")
        return f"<mi{style}>{escape(word)}</mi>"
    if token.startswith("\\"):  # a function, which a space sets apart from an argument without brackets
        space = "" if tokens and tokens[0].startswith(("(", r"\left")) else _SPACE
        return f"<mrow><mi>{token[1:]}</mi>{space}</mrow>"
    if token[0].isdigit():
        return f"<mn>{token.replace('{,}', ',')}</mn>"
    if token in "()[]|/":
        return f'<mo stretchy="false" lspace="0" rspace="0">{token}</mo>'
    return f"<mi>{token}</mi>" if token.isalpha() else f"<mo>{escape(token)}</mo>"
