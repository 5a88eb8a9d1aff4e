"""The modules and data files beside a study: what runs is what is there now, and no other study's."""

import shutil
import sys
from pathlib import Path

import pytest

import simstudy as ss

pytestmark = pytest.mark.usefixtures("no_figures")

STUDY = "model: {_target_: mine.error}\nsizes: [1, 2, 4]\nreplications: 2\nexpect: null\n"
ERROR = "def error(n, rng):\n    {}\n"

# How a module can reach a helper, and where that lies.
IMPORTS = {
    "at the top": ("import helper\n" + ERROR.format("return helper.SCALE"), "helper.py"),
    "by name": ("from helper import SCALE\n" + ERROR.format("return SCALE"), "helper.py"),
    "when called": (ERROR.format("import helper; return helper.SCALE"), "helper.py"),
    "in a package": ("import tools.helper\n" + ERROR.format("return tools.helper.SCALE"), "tools/helper.py"),
    "by importlib": (
        "import importlib\nhelper = importlib.import_module('helper')\n" + ERROR.format("return helper.SCALE"),
        "helper.py",
    ),
    "through sys.path": (
        "import os, sys\nsys.path.insert(0, os.path.dirname(__file__) + '/lib')\nimport helper\n"
        + ERROR.format("return helper.SCALE"),
        "lib/helper.py",
    ),
}
HERE = "import functools, pathlib, numpy as np\nFILE = pathlib.Path(__file__).with_name('design.txt')\n"
READS = {
    "at import": HERE + "SCALE = float(FILE.read_text())\n" + ERROR.format("return SCALE"),
    "when called": HERE + ERROR.format("return float(np.loadtxt(FILE))"),
    "once": HERE + "scale = functools.cache(lambda: float(FILE.read_text()))\n" + ERROR.format("return scale()"),
}


def write(folder, files):
    for name, text in {"study.yaml": STUDY, **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder / "study.yaml"


def losses(study, **keys):
    return set(ss.run(study, keys).losses["loss"])


@pytest.mark.parametrize("how", IMPORTS)
@pytest.mark.parametrize("keys", [{}, {"jobs": 1}], ids=str)
def test_two_studies_each_run_their_own_helper(tmp_path, how, keys):
    code, helper = IMPORTS[how]
    first = write(tmp_path / "first", {"mine.py": code, helper: "SCALE = 1"})
    second = write(tmp_path / "second", {"mine.py": code, helper: "SCALE = 2"})
    assert [losses(study, **keys) for study in (first, second, first)] == [{1}, {2}, {1}]


def test_a_study_keeps_its_helper_while_another_is_loaded(tmp_path):
    code, helper = IMPORTS["when called"]
    first = ss.Study.load(write(tmp_path / "first", {"mine.py": code, helper: "SCALE = 1"}))
    ss.Study.load(write(tmp_path / "second", {"mine.py": code, helper: "SCALE = 2"}))
    assert set(first.run().losses["loss"]) == {1}


def test_the_callers_own_module_of_that_name_is_neither_used_nor_replaced(tmp_path, monkeypatch):
    callers = type(sys)("helper")
    callers.SCALE = 7
    monkeypatch.setitem(sys.modules, "helper", callers)
    assert losses(write(tmp_path, {"mine.py": IMPORTS["at the top"][0], "helper.py": "SCALE = 1"})) == {1}
    assert sys.modules["helper"] is callers


def test_a_file_does_not_shadow_an_installed_module(tmp_path):
    code = "import random, numpy\n" + ERROR.format("return len([random.Random, numpy.ones])")
    assert losses(write(tmp_path, {"mine.py": code, "random.py": "", "numpy.py": ""})) == {2}


@pytest.mark.parametrize("how", IMPORTS)
def test_an_edited_helper_runs_at_once_and_stops_a_resume(tmp_path, how):
    code, helper = IMPORTS[how]
    study = write(tmp_path, {"mine.py": code, helper: "SCALE = 1"})
    ss.run(study, out=tmp_path / "run")
    (tmp_path / helper).write_text("SCALE = 2")
    assert losses(study) == {2}
    with pytest.raises(ss.InputError, match=r"helper\.py has changed"):
        ss.resume(tmp_path / "run", {"replications": 3})


@pytest.mark.parametrize("how", READS)
def test_a_changed_data_file_is_read_anew_and_stops_a_resume(tmp_path, how):
    study = write(tmp_path, {"mine.py": READS[how], "design.txt": "1"})
    ss.run(study, out=tmp_path / "run")
    (tmp_path / "design.txt").write_text("2")
    with pytest.raises(ss.InputError, match="now gives loss = 2, and the folder has loss = 1: your code or its data"):
        ss.resume(tmp_path / "run", {"replications": 3})
    assert losses(study) == {2}


def test_a_log_that_the_module_keeps_is_no_input_and_the_folder_may_move(tmp_path):
    code = READS["at import"].replace("return", "FILE.with_name('log').open('a').write('x'); return")
    ss.run(write(tmp_path / "old", {"mine.py": code, "design.txt": "1"}), out=tmp_path / "run")
    shutil.move(tmp_path / "old", tmp_path / "new")
    resumed = ss.resume(tmp_path / "run", {"replications": 3, "source": str(tmp_path / "new")})
    assert resumed.losses["loss"].tolist() == 9 * [1]


def test_a_package_with_relative_imports(tmp_path):
    files = {
        "study.yaml": STUDY.replace("mine.error", "pack.mine.error"),
        "pack/__init__.py": "",
        "pack/mine.py": "from .helper import SCALE\n" + ERROR.format("return SCALE"),
        "pack/helper.py": "SCALE = 1",
    }
    assert losses(write(tmp_path, files)) == {1}
    assert losses(write(tmp_path, files | {"pack/helper.py": "SCALE = 2"})) == {2}


def test_a_module_that_failed_to_import_runs_once_it_is_mended(tmp_path):
    study = write(tmp_path, {"mine.py": IMPORTS["by name"][0], "helper.py": "\nSCALE = 1 / 0"})
    with pytest.raises(ss.InputError, match=r"at line 2 of helper\.py with ZeroDivisionError"):
        losses(study)
    (tmp_path / "helper.py").write_text("SCALE = 1")
    assert losses(study) == {1}


def test_workers_refuse_a_module_that_was_edited_after_loading(tmp_path):
    code, helper = IMPORTS["when called"]
    study = ss.Study.load(write(tmp_path, {"mine.py": code, helper: "SCALE = 1"}))
    (tmp_path / helper).write_text("SCALE = 2")
    with pytest.raises(ss.RunError, match=r"helper\.py has changed since the study was loaded"):
        study.run()


def test_a_module_may_have_the_name_of_one_of_pythons(tmp_path):
    files = {"study.yaml": STUDY.replace("mine", "code"), "code.py": IMPORTS["by name"][0], "helper.py": "SCALE = 3"}
    assert losses(write(tmp_path, files)) == {3}


@pytest.mark.parametrize("method", [None, "spawn"])
def test_a_pool_can_call_the_modules_functions(cli, method):
    code = f"""
import multiprocessing, helper
def error(n, rng):
    if n < 4:
        return 3
    with multiprocessing.get_context({method!r}).Pool(1) as pool:
        return pool.apply(helper.scale)
"""
    study = write(Path("study").absolute(), {"mine.py": code, "helper.py": "def scale():\n    return 3"})
    assert losses(study, replications=1) == {3}
