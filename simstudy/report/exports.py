"""Tables as CSV, booktabs LaTeX and JUnit XML. Users' text stays text in each."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any
from xml.etree import ElementTree

from simstudy.report import rows
from simstudy.report.rows import Result

_LATEX = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
}
_GREEK = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma sigma tau
    upsilon phi chi psi omega"""
_LATEX |= {chr(0x3B1 + i): f"$\\{name}$" for i, name in enumerate(_GREEK.split()) if name != "o"}
_LATEX |= {"∞": r"$\infty$", "≤": r"$\le$", "≥": r"$\ge$", "−": "$-$", "–": "--", "—": "---", "’": "'"}
_PAGE = 45  # rows of a LaTeX table
_SUMMARY = """label verdict expected sharpness exponent interval_low interval_high theory_exponent log_power resolution
    n_min n_max failed reason"""


def as_csv(headings: Sequence[str], body: Iterable[Sequence[Any]]) -> str:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""

    def cell(value: Any) -> Any:
        formula = (
            isinstance(value, str)
            and value.lstrip().startswith(("=", "+", "-", "@"))
            and not re.fullmatch(r"-[\d.e-]+", value)
        )
        return f"'{value}" if formula else value

    out = io.StringIO()
    csv.writer(out).writerows([cell(value) for value in row] for row in [headings, *body])
    return out.getvalue()


def summary_csv(results: list[Result]) -> str:
    def row(result: Result) -> list[Any]:
        sizes, (low, high) = result.get("sizes") or [None], result.get("interval") or (None, None)
        derived = {
            "interval_low": low,
            "interval_high": high,
            "n_min": sizes[0],
            "n_max": sizes[-1],
            "failed": sum(result.get("failed", ())),
        }
        return [(result | derived).get(key) for key in _SUMMARY.split()]

    return as_csv(_SUMMARY.split(), map(row, results))


def as_latex(headings: Sequence[str], body: Iterable[Sequence[str]], note: str = "") -> str:
    """A tabular that needs only booktabs; if it is long, one for each page, in small type.

    A character that pdflatex lacks is written as its code point.
    """

    def cell(text: str) -> str:
        if re.fullmatch(r"-?[\d.]+( to -?[\d.]+)?", text):
            return text.replace("-", "$-$")
        return "".join(
            _LATEX.get(char)
            or (char if " " <= char <= "~" or ("À" <= char <= "ÿ" and char not in "ÐÞðþ") else f"U+{ord(char):04X}")
            for char in " ".join(text.split())
        )

    head, *lines = (" & ".join(map(cell, row)) + r" \\" for row in [headings, *body])
    foot = [rf"\multicolumn{{{len(headings)}}}{{l}}{{\footnotesize {cell(note)}}} \\"] if note else []
    opening = [rf"\begin{{tabular}}{{{'l' * len(headings)}}}", r"\toprule", head, r"\midrule"]
    pages = [
        "\n".join([*opening, *lines[start : start + _PAGE], r"\bottomrule", *foot, r"\end{tabular}", ""])
        for start in range(0, len(lines) or 1, _PAGE)
    ]
    if len(pages) == 1:
        return pages[0]
    return "{\\footnotesize\\setlength{\\tabcolsep}{3pt}\n" + "".join(rf"\noindent{page}\par" for page in pages) + "}\n"


def summary_latex(results: list[Result]) -> str:
    body = [rows.overview(result)[:-1] for result in results]
    return as_latex(
        rows.HEADINGS[:-1], body, "* rests on the exact risk" if any(row[4].endswith("*") for row in body) else ""
    )


def junit(cases: list[tuple[str, list[str]]]) -> bytes:
    """A test case for each name, which fails if it has any problems."""

    def legal(text: str) -> str:
        return re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", "?", text)

    counts = {"tests": str(len(cases)), "failures": str(sum(bool(problems) for _, problems in cases)), "errors": "0"}
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name="simstudy check")
    for name, problems in cases:
        case = ElementTree.SubElement(suite, "testcase", classname="simstudy", name=legal(name))
        if problems:
            ElementTree.SubElement(case, "failure", message=legal(problems[0])).text = legal("\n".join(problems))
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))
