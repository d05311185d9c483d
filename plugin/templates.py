"""The agent templates that ship with the package."""

import shutil
from pathlib import Path

from langgraph_souvenir import examples

_HOME = Path(examples.__file__).parent


def template_names() -> list[str]:
    return sorted(config.parent.name for config in _HOME.glob("*/langgraph.json"))


def copy_template(name: str, target: str | Path) -> list[Path]:
    """Copy a template into a new or empty folder, and return the files written."""
    if name not in template_names():
        raise ValueError(f"There is no template {name!r}. Choose from {', '.join(template_names())}.")
    target = Path(target).expanduser()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise FileExistsError(f"{target} already exists and is not an empty folder. Nothing was copied.")
    target.mkdir(parents=True, exist_ok=True)
    # Copy files only: running a template in place leaves folders beside them, its memory among them.
    sources = (path for path in (_HOME / name).iterdir() if path.suffix in (".py", ".json", ".md", ".txt"))
    copied = [Path(shutil.copyfile(source, target / source.name)) for source in sorted(sources)]
    (ignored := target / ".gitignore").write_text(".env\n.langgraph_api/\n__pycache__/\nmemory/\n")
    return [*copied, ignored]
