"""Users' text as ASCII that pdflatex prints as it was typed, with no package loaded."""

import re
import unicodedata

_SMALL_GREEK = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho varsigma
    sigma tau upsilon phi chi psi omega"""
_CAPITAL_GREEK = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
GREEK = {
    **dict(zip(_SMALL_GREEK.split(), "αβγδεζηθικλμνξοπρςστυφχψω")),
    **dict(zip(_CAPITAL_GREEK.split(), "ΓΔΘΛΞΠΣΥΦΨΩ")),
}

# Characters that exist only in TeX's math mode.
_SYMBOLS = {
    **{letter: f"\\{name}" for name, letter in GREEK.items()},
    **{letter: rf"\mathrm{{{latin}}}" for letter, latin in zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "ABEZHIKMNOPTX")},
    "ο": "o",
    "ε": r"\varepsilon",
    "ϵ": r"\epsilon",
    "φ": r"\varphi",
    "ϕ": r"\phi",
    "ϑ": r"\vartheta",
    "ℓ": r"\ell",
    "∞": r"\infty",
    "≤": r"\le",
    "≥": r"\ge",
    "≠": r"\ne",
    "≈": r"\approx",
    "∼": r"\sim",
    "≍": r"\asymp",
    "∝": r"\propto",
    "∈": r"\in",
    "±": r"\pm",
    "×": r"\times",
    "·": r"\cdot",
    "→": r"\to",
    "√": r"\surd",
    "∑": r"\sum",
    "∫": r"\int",
    "∂": r"\partial",
    "∇": r"\nabla",
    "‖": r"\|",
    "°": r"^\circ",
    "′": "'",
    "−": "-",
}
_TEXT = {
    **{special: f"\\{special}" for special in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after \\, a bracket or a star would be read as its option
    "*": "{*}",
    "`": r"\`{}",
    '"': "''",
    "–": "--",
    "—": "---",
    "‘": "`",
    "’": "'",
    "“": "``",
    "”": "''",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
    "§": r"\S{}",
    "£": r"\pounds{}",
    "⁄": "/",
    "ß": r"\ss{}",
    "æ": r"\ae{}",
    "Æ": r"\AE{}",
    "œ": r"\oe{}",
    "Œ": r"\OE{}",
    "ø": r"\o{}",
    "Ø": r"\O{}",
    "ł": r"\l{}",
    "Ł": r"\L{}",
    "ı": r"\i{}",
    "đ": r"d\llap{\raisebox{0.7ex}{-}}",
    "Đ": r"\mbox{\rlap{\raisebox{0.3ex}{-}}D}",
}

# Each combining mark, as the accent of text and as that of mathematics. The default fonts have no ogonek,
# so a cedilla stands for it.
_ACCENTS = {
    "\u0300": ("`", "grave"),
    "\u0301": ("'", "acute"),
    "\u0302": ("^", "hat"),
    "\u0303": ("~", "tilde"),
    "\u0304": ("=", "bar"),
    "\u0305": ("=", "bar"),
    "\u0306": ("u", "breve"),
    "\u0307": (".", "dot"),
    "\u0308": ('"', "ddot"),
    "\u030a": ("r", "mathring"),
    "\u030b": ("H", "ddot"),
    "\u030c": ("v", "check"),
    "\u0323": ("d", "underline"),
    "\u0326": ("c", "underline"),
    "\u0327": ("c", "underline"),
    "\u0328": ("c", "underline"),
}
_LETTER = re.compile(f".[{''.join(_ACCENTS)}]*")
_SCRIPTS = {"<super>": "textsuperscript", "<sub>": "textsubscript"}


def latex_text(text: str) -> str:
    """A character that pdflatex cannot print, such as a Chinese one, is written as its code point."""
    return "".join(map(_letter, _LETTER.findall(" ".join(text.split()))))


def latex_math(tex: str) -> str:
    """TeX mathematics, with a command in place of each character beyond ASCII."""

    def command(found: re.Match[str]) -> str:
        if found[0] in _SYMBOLS:
            is_before_letter = tex[found.end() : found.end() + 1].isalpha()
            return _SYMBOLS[found[0]] + " " if is_before_letter else _SYMBOLS[found[0]]
        return rf"\textit{{{_letter(found[0])}}}"

    return re.sub(r"[^ -~]", command, tex)


def _letter(letter: str) -> str:
    """One character, with any accents that follow it."""
    if letter in _SYMBOLS:
        return f"${_SYMBOLS[letter]}$"
    base, *marks = list(unicodedata.normalize("NFD", letter))
    if not set(marks) <= _ACCENTS.keys():
        return _code_points(letter)
    if base in _SYMBOLS:
        written = _SYMBOLS[base]
        for mark in marks:
            written = f"\\{_ACCENTS[mark][1]}{{{written}}}"
        return f"${written}$"
    written = _unaccented(base)
    for mark in marks:
        written = f"\\{_ACCENTS[mark][0]}{{{written}}}"
    return written


def _unaccented(character: str) -> str:
    if character in _TEXT:
        return _TEXT[character]
    if " " <= character <= "~":
        return character
    ordinary = unicodedata.normalize("NFKC", character)
    if ordinary == character:
        return _code_points(character)
    kind = unicodedata.decomposition(character).split()[0]
    if kind in _SCRIPTS:
        return f"\\{_SCRIPTS[kind]}{{{latex_text(ordinary)}}}"
    return latex_text(ordinary)


def _code_points(letter: str) -> str:
    return "".join(f"U+{ord(character):04X}" for character in letter)
