"""Compiles LaTeX as an author would."""

import shutil
import subprocess
import unicodedata
from pathlib import Path

import pytest

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
needs_pdftotext = pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")


def compile_article(folder, body, options="10pt", packages="booktabs"):
    """The lines of the log that report an overfull box or a missing character."""
    preamble = rf"\documentclass[{options}]{{article}}\usepackage{{{packages}}}"
    Path(folder, "paper.tex").write_text(f"{preamble}\\begin{{document}}\n{body}\n\\end{{document}}\n")
    command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True)
    log = Path(folder, "paper.log").read_text(errors="replace")
    assert done.returncode == 0, log[-1500:]
    return [line for line in log.splitlines() if line.startswith(("Overfull", "Missing character"))]


def printed(pdf):
    text = subprocess.run(["pdftotext", str(pdf), "-"], capture_output=True, text=True, check=True).stdout
    return unicodedata.normalize("NFC", text)
