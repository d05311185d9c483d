"""Runs `souvenir` in this process, as its console script does."""

import io
import json
from dataclasses import dataclass

import pytest

from langgraph_souvenir.cli import main


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code in (0, 3), self.err
        return json.loads(self.out)

    @property
    def complaint(self):
        """Standard error on one line, without the box that Typer draws."""
        assert self.code != 0
        assert "Traceback" not in self.err
        return " ".join(self.err.replace("│", " ").split())


@pytest.fixture
def souvenir(folder, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SOUVENIR_STORE", str(folder))
    for name in ("SOUVENIR_DEBUG", "SOUVENIR_EMBEDDINGS", "FORCE_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)

    def run(*arguments, typed=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Result(stop.value.code, *capsys.readouterr())

    return run
