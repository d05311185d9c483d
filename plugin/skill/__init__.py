"""The skill that teaches a coding agent to use the `souvenir` command."""

from importlib.resources import files
from itertools import count
from pathlib import Path

from langgraph_souvenir.core.errors import SouvenirError


def install_skill(target: Path | None = None) -> Path:
    """Write `souvenir/SKILL.md` into a folder of skills, by default `~/.claude/skills`. Return its path.

    A different file that is already there may hold the user's edits, so it is kept beside the new one.
    """
    skills = Path("~/.claude/skills" if target is None else target).expanduser()
    path, skill = skills / "souvenir" / "SKILL.md", files(__name__).joinpath("SKILL.md").read_bytes()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_file() and path.read_bytes() != skill:
            path.rename(next(old for n in count(1) if not (old := Path(f"{path}.{n}.bak")).exists()))
        path.write_bytes(skill)
    except OSError as error:
        raise SouvenirError(f"The skill cannot be written to {path}: {error.strerror}.") from None
    return path
