"""Runs the manual's examples, page by page, and the studies in examples/.

A block whose first line is a file's name is saved. Other `python` blocks are executed, and each line of an
`sh` block is a command that must exit with 0, or with the code that its comment gives. A `text` block shows what the
block before it printed: its lines may be wrapped otherwise, and `[...]` stands for text that is left out.
"""

import re
import shlex
from pathlib import Path

import pytest

import simstudy as ss
from simstudy.rates.fit import exit_code

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]


def shows(shown, printed):
    def plain(text):
        return re.sub("─+", "─", " ".join(text.split()))

    return re.fullmatch(".*".join(re.escape(plain(piece)) for piece in shown.split("[...]")), plain(printed))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_print_what_the_page_shows_and_links_resolve(cli, capsys, page):
    text, names, printed = page.read_text(encoding="utf-8"), {}, ""
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        if file := re.match(r"# (\w+\.(py|yaml))\n", code):
            Path(file[1]).write_text(code, encoding="utf-8")
        elif language == "python":
            capsys.readouterr()
            exec(code, names)
            printed = capsys.readouterr().out
        elif language == "sh":
            printed = ""
            for line in code.splitlines():
                call, expected = cli(*shlex.split(line, comments=True)[1:]), re.search(r"# exits (\d)", line)
                assert call.code == (int(expected[1]) if expected else 0), f"{line}\n{call.out}{call.err}"
                printed += call.out or call.err
        elif language == "text":
            assert shows(code, printed), f"The page shows\n{code}\nand the code prints\n{printed}"
    for target, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or re.search(rf"^#+ {anchor.replace('-', '.')}$", linked.read_text("utf-8"), re.I | re.M), (
            anchor
        )


@pytest.mark.parametrize("study", sorted(ROOT.glob("examples/*/study.yaml")), ids=lambda path: path.parent.name)
def test_example_studies_end_as_they_expect(study):
    assert exit_code(ss.run(study).fits) == 0
