"""Results for other programs: CSV and JUnit XML. Users' text stays text in each."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any
from xml.etree import ElementTree

from simstudy.rates.fit import Fit


def as_csv(headings: Sequence[str], body: Iterable[Sequence[Any]]) -> str:
    out = io.StringIO()
    csv.writer(out).writerows([_cell(value) for value in row] for row in [headings, *body])
    return out.getvalue()


def _cell(value: Any) -> Any:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    if isinstance(value, float) and math.isnan(value):
        return None
    if not isinstance(value, str) or re.fullmatch(r"-[\d.]+(e-?\d+)?", value):
        return value
    return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value


def summary_csv(fits: Sequence[Fit]) -> str:
    """A row per fit. A grid adds a column for the exponent of each index."""
    lines = [_summary_line(fit) for fit in fits]
    headings = list(dict.fromkeys(heading for line in [_summary_line(Fit()), *lines] for heading in line))
    return as_csv(headings, ([line.get(heading) for heading in headings] for line in lines))


def _summary_line(fit: Fit) -> dict[str, Any]:
    low, high = fit.interval or (None, None)
    limit_low, limit_high = fit.limit_interval or (None, None)
    return {
        "label": fit.label,
        "verdict": fit.verdict,
        "expected": fit.expected,
        "sharpness": fit.sharpness,
        "exponent": fit.exponent,
        "interval_low": low,
        "interval_high": high,
        "theory_exponent": fit.theory_exponent,
        "log_power": fit.log_power,
        "resolution": fit.resolution,
        "n_min": min(fit.sizes, default=None),
        "n_max": max(fit.sizes, default=None),
        "failed": sum(fit.failed),
        "reason": fit.reason,
        "limit": fit.limit,
        "limit_low": limit_low,
        "limit_high": limit_high,
        "basis": fit.basis,
        "model": fit.model,
        "estimator": fit.estimator,
        **{f"exponent_{name}": exponent for name, exponent in (fit.exponents or {}).items()},
    }


def junit(cases: list[tuple[str, list[str]]]) -> bytes:
    """A test case for each name, which fails if it has any problems."""
    failures = sum(1 for _, problems in cases if problems)
    counts = {"tests": str(len(cases)), "failures": str(failures), "errors": "0"}
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name="simstudy check")
    for name, problems in cases:
        case = ElementTree.SubElement(suite, "testcase", classname="simstudy", name=_legal_xml(name))
        if problems:
            failure = ElementTree.SubElement(case, "failure", message=_legal_xml(problems[0]))
            failure.text = _legal_xml("\n".join(problems))
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def _legal_xml(text: str) -> str:
    return re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", "?", text)
