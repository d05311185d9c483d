"""Runs the demo or the checks in a virtual environment that it sets up itself.

python dev.py demo [--model provider:name]
python dev.py test [pytest arguments]
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
SOURCES = ("core", "stores", "engine", "nodes", "plugin", "examples")


def run(program: str, *arguments: str) -> None:
    if code := subprocess.call([PROGRAMS / program, *arguments], cwd=ROOT):
        sys.exit(code)


def install(extras: str) -> None:
    """A strict editable install links each file, so it is done again when files come or go."""
    files = sorted(p for name in SOURCES for p in (ROOT / name).rglob("*") if "__pycache__" not in p.parts)
    state = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + repr(files).encode()).hexdigest()
    stamp = ENVIRONMENT / "installed"
    if (
        stamp.exists()
        and stamp.read_text() in (state + extras, state + "[dev]")
        and (ROOT / "build").exists()
    ):
        return
    print("Installing into .venv; the first time takes a few minutes.", flush=True)
    if not PROGRAMS.exists():
        venv.create(ENVIRONMENT, with_pip=True)
        run("python", "-m", "pip", "install", "--quiet", "--upgrade", "pip")
    strict = "--config-settings=editable_mode=strict"
    run("python", "-m", "pip", "install", "--quiet", "--no-compile", strict, "--editable", f".{extras}")
    stamp.write_text(state + extras)


def demo(arguments: list[str]) -> None:
    install("[dev]" if arguments else "")  # a real model needs its provider's client
    run("souvenir", "demo", *arguments)


def test(arguments: list[str]) -> None:
    install("[dev]")
    run("ruff", "check")
    run("ruff", "format", "--check")
    run("mypy")
    run("lint-imports")
    run("pytest", "--quiet", *(arguments or ["--numprocesses=2", "--dist=loadfile"]))


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036  This script is what tells an older Python so.
        sys.exit("Souvenir needs Python 3.11 or later.")
    commands = {"demo": demo, "test": test}
    if len(sys.argv) < 2 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    commands[sys.argv[1]](sys.argv[2:])
