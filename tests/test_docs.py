"""Runs the manual's examples, page by page, and the studies in examples/.

A block whose first line is a file's name is saved. Other `python` blocks are executed, and each line of an
`sh` block is a command that must exit with 0, or with the code that its comment gives.
"""

import re
import shlex
from pathlib import Path

import pytest

import simstudy as ss
from simstudy.rates.fit import exit_code

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_resolve(cli, page):
    text, names = page.read_text(encoding="utf-8"), {}
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        if file := re.match(r"# (\w+\.(py|yaml))\n", code):
            Path(file[1]).write_text(code)
        elif language == "python":
            exec(code, names)
        elif language == "sh":
            for line in code.splitlines():
                call, expected = cli(*shlex.split(line, comments=True)[1:]), re.search(r"# exits (\d)", line)
                assert call.code == (int(expected[1]) if expected else 0), f"{line}\n{call.out}{call.err}"
    for target, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or re.search(rf"^#+ {anchor.replace('-', '.')}$", linked.read_text("utf-8"), re.I | re.M), (
            anchor
        )


@pytest.mark.parametrize("study", sorted(ROOT.glob("examples/*/study.yaml")), ids=lambda path: path.parent.name)
def test_example_studies_end_as_they_expect(study):
    assert exit_code(ss.run(study).fits) == 0
