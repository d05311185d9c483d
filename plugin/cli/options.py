"""The options that commands share."""

from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

DEFAULT_STORE = "./memory"
_STORE = "Store"

Store = Annotated[
    str,
    Option(metavar="DIR|URL", envvar="SOUVENIR_STORE", help="A folder or a server.", rich_help_panel=_STORE),
]
Embeddings = Annotated[
    str | None,
    Option(
        metavar="PROVIDER:NAME",
        envvar="SOUVENIR_EMBEDDINGS",
        help="The store's embedder, if it is not the local one.",
        rich_help_panel=_STORE,
    ),
]
Model = Annotated[
    str | None,
    Option(metavar="PROVIDER:NAME", help="A chat model to do the work of the rules.", rich_help_panel=_STORE),
]
User = Annotated[str | None, Option("--user", "-u", metavar="USER", help="Whose memory.")]
Space = Annotated[str | None, Option("--space", metavar="SPACE", help="A shared space, in place of a user.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask first.")]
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
