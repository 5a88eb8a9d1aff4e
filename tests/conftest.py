import json
import signal
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from simstudy.cli import main

signal.signal(signal.SIGINT, signal.default_int_handler)  # in a background job, children would ignore Ctrl-C
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@dataclass
class Call:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def result(self):
        return self.json["results"][0]


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def call(*words):
        capsys.readouterr()
        code = main([str(word) for word in words])
        return Call(code, *capsys.readouterr())

    return call


@pytest.fixture
def no_figures(monkeypatch):
    """Folders get their tables and their page, but none of the figures, which take most of a small run's time."""
    for name in ("of_fit", "of_several", "of_section"):
        monkeypatch.setattr(f"simstudy.report.drawing.{name}", lambda *arguments, **options: {})
