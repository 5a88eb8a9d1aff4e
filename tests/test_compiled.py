"""The disk cache of compiled loops, on a copy of the package's decorators with two loops of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from simstudy import compiled

CALLEE = "from simstudy.compiled import inlined\n\n@inlined\ndef step(x):\n    return x + {}\n"
CALLER = """from simstudy.callee import step
from simstudy.compiled import fused

@fused
def loop(x):
    return step(x)

print(loop(1), len(loop.stats.cache_hits))
"""


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "simstudy"
    folder.mkdir()
    shutil.copy(compiled.__file__, folder)
    (folder / "__init__.py").touch()
    (folder / "callee.py").write_text(CALLEE.format(1))
    (folder / "caller.py").write_text(CALLER)
    return folder


def run(package, **environment):
    """What the caller prints: its result, and whether that came from the cache."""
    environment = os.environ | {"NUMBA_CACHE_DIR": ""} | environment
    words = [sys.executable, "-B", "-c", "import simstudy.caller"]
    return subprocess.check_output(words, cwd=package.parent, env=environment, text=True).split()


def test_the_cache_is_used_until_a_callee_in_another_file_changes(package):
    assert run(package) == ["2", "0"]
    assert run(package) == ["2", "1"]
    (package / "callee.py").write_text(CALLEE.format(5))
    assert run(package) == ["6", "0"]
    (stored,) = package.glob("__pycache__/*")
    stored.write_bytes(stored.read_bytes()[:100])
    assert run(package) == ["6", "0"]


def test_loops_run_where_no_folder_is_writable(package):
    """A file in the place of each folder stops root too, as permissions would not."""
    blocked = Path(package, "__pycache__")
    blocked.touch()
    assert run(package, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == ["2", "0"]
