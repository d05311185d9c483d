"""The options that commands share."""

from enum import StrEnum
from typing import Annotated, Any

from typer import Argument, Option


def flag(*names: str, help: str) -> Any:
    """Declare an option that takes no value. The empty metavar keeps the help from suggesting one."""
    return Option(*names, metavar="", help=help)


Model = Annotated[
    str | None, Option(metavar="PROVIDER:NAME", help="A chat model to do the work of the rules.")
]
User = Annotated[str | None, Option("--user", "-u", metavar="USER", help="Whose memory.")]
Space = Annotated[str | None, Option("--space", metavar="SPACE", help="A shared space, in place of a user.")]
InScope = Annotated[
    str | None, Option("--scope", metavar="SCOPE", help="Add this scope to what holds everywhere.")
]
OnlyScope = Annotated[str | None, Option("--scope", metavar="SCOPE", help="Only this scope.")]
ToScope = Annotated[
    str | None, Option("--scope", metavar="SCOPE", help="The project in which it holds. By default, all.")
]
Where = Annotated[
    list[str] | None,
    Option("--where", metavar="KEY=TEXT", help="Only with this metadata; KEY:=2 for a number. Repeatable."),
]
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
