"""The package's shape: imports run one way, and the command line starts light."""

import ast
import subprocess
import sys
import tomllib
from pathlib import Path

import simstudy as ss

ROOT = Path(__file__).parents[1]
LAYERS = """errors limits arrays quadrature files formula processes estimators models theory rates tables study config
    engine report runs api cli __main__"""


def test_imports_run_one_way_and_only_the_config_layer_knows_hydra():
    layers = LAYERS.split()
    for path in (ROOT / "simstudy").rglob("*.py"):
        own = path.relative_to(ROOT / "simstudy").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom | ast.Import):
                for alias in node.names:
                    package, layer = [*f"{getattr(node, 'module', '')}.{alias.name}".strip(".").split("."), ""][:2]
                    assert own == "config" or package not in ("hydra", "omegaconf"), path
                    if package == "simstudy" and layer:
                        assert layers.index(layer) <= layers.index(own), f"{path} imports {layer}"
                        assert own not in ("rates", "report") or layer not in (
                            "processes",
                            "estimators",
                            "models",
                            "study",
                            "config",
                        ), path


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
