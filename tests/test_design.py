"""The package's shape: imports run one way, and the command line starts light."""

import ast
import subprocess
import sys
import tomllib
from pathlib import Path

import simstudy as ss

ROOT = Path(__file__).parents[1]
LAYERS = """errors limits arrays compiled quadrature files plain streams formula ladder processes windows models
    estimators theory losses rates summaries long_table exact parallel study config report runs result tables
    api papers cli __main__"""
KNOW_NO_PARTS = ("rates", "summaries", "parallel", "report")
PARTS = ("processes", "windows", "models", "estimators", "exact", "study", "config")
SOURCES = {
    path: path.relative_to(ROOT / "simstudy").parts[0].removesuffix(".py") for path in ROOT.glob("simstudy/**/*.py")
}


def imported(nodes):
    """The first two components of each name that these statements import."""
    for node in nodes:
        if isinstance(node, ast.ImportFrom | ast.Import):
            for alias in node.names:
                yield [*f"{getattr(node, 'module', '')}.{alias.name}".strip(".").split("."), ""][:2]


def test_imports_run_one_way():
    """A method may reach upwards when it is called, as `Study.run` does."""
    layers = LAYERS.split()
    for path, own in SOURCES.items():
        for package, layer in imported(ast.parse(path.read_text()).body):
            if package == "simstudy" and layer:
                assert layers.index(layer) <= layers.index(own), f"{path} imports {layer}"


def test_each_layer_keeps_to_what_it_may_know():
    for path, own in SOURCES.items():
        for package, layer in imported(ast.walk(ast.parse(path.read_text()))):
            assert own == "config" or package not in ("hydra", "omegaconf"), path
            assert own not in KNOW_NO_PARTS or package != "simstudy" or layer not in PARTS, path


def test_general_code_names_no_particular_process_or_estimator():
    particular = {"AR1", "ARMA", "Sticky", "LPR", "GLPR", "FLPR", "KDE", "NadarayaWatson", "FixedDesign", "Panel"}
    for path, own in SOURCES.items():
        if own in ("study", "rates", "summaries", "parallel", "runs", "tables", "result", "api"):
            names = {node.id for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Name)}
            assert not names & particular, path


def test_every_subpackage_is_listed_for_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {".".join(path.parent.relative_to(ROOT).parts) for path in (ROOT / "simstudy").rglob("__init__.py")}
    assert set(listed) == found | {"simstudy.conf", "simstudy.experiments"}


def test_every_export_exists():
    assert all(callable(getattr(ss, name)) for name in ss.__all__)


def test_list_imports_nothing_heavy():
    script = "import sys; from simstudy.cli import main; main(['list']); "
    script += "sys.exit(bool({'numpy', 'hydra'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0
