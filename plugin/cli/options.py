"""The options that commands share."""

from enum import StrEnum
from typing import Annotated, Any

from typer import Argument, Option


def flag(*names: str, help: str) -> Any:
    """Without an empty metavar, the help would suggest that it takes a value."""
    return Option(*names, metavar="", help=help)


Model = Annotated[
    str | None, Option(metavar="PROVIDER:NAME", help="A chat model to do the work of the rules.")
]
User = Annotated[str | None, Option("--user", "-u", metavar="USER", help="Whose memory.")]
Space = Annotated[str | None, Option("--space", metavar="SPACE", help="A shared space, in place of a user.")]
Json = Annotated[bool, flag("--json", help="Print JSON.")]
Port = Annotated[int, Option(metavar="N", min=0, max=65_535, help="On loopback. 0 takes a free one.")]
Yes = Annotated[bool, flag("--yes", "-y", help="Do not ask first.")]
Id = Annotated[str, Argument(metavar="ID", help="A memory's id, or its start.")]


class Kind(StrEnum):
    episodic = "episodic"
    semantic = "semantic"
    procedural = "procedural"


class Status(StrEnum):
    active = "active"
    archived = "archived"
    superseded = "superseded"
    quarantined = "quarantined"
    any = "any"
