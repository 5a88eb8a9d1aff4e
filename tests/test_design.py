"""The package's shape: imports run one way, and the command line starts light."""

import ast
import graphlib
import subprocess
import sys
import tomllib
from pathlib import Path

import simstudy as ss

ROOT = Path(__file__).parents[1]
LAYERS = """errors limits arrays compiled quadrature files plain forms streams formula ladder processes windows models
    estimators theory losses rates summaries long_table outcomes exact parallel study config result report runs tables
    api papers cli __main__"""
KNOW_NO_PARTS = ("rates", "summaries", "parallel", "report")
PARTS = ("processes", "windows", "models", "estimators", "exact", "study", "config")
CONVENIENT = ("simstudy.study.study", "simstudy.rates.fit", "simstudy.result")  # their methods may reach upwards
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.glob("simstudy/**/*.py")
}
del MODULES["simstudy"]
SOURCES = {path: name.split(".")[1] for name, path in MODULES.items()}


def imports(name):
    """The modules that one imports, inside functions too."""
    tree = ast.parse(MODULES[name].read_text(encoding="utf-8"))
    for node in tree.body if name in CONVENIENT else ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                whole = f"{node.module}.{alias.name}"
                yield whole if whole in MODULES else node.module


def test_imports_run_one_way():
    layers = LAYERS.split()
    graph = {name: MODULES.keys() & set(imports(name)) for name in MODULES}
    for name, others in graph.items():
        for other in others:
            assert layers.index(other.split(".")[1]) <= layers.index(name.split(".")[1]), f"{name} imports {other}"
    graphlib.TopologicalSorter(graph).prepare()


def test_each_layer_keeps_to_what_it_may_know():
    for name, path in MODULES.items():
        own = SOURCES[path]
        for other in imports(name):
            package, layer, *_ = [*other.split("."), ""]
            assert own == "config" or package not in ("hydra", "omegaconf"), path
            assert own not in KNOW_NO_PARTS or package != "simstudy" or layer not in PARTS, path
            assert package == "simstudy" or "._" not in other, f"{path} imports the private {other}"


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
