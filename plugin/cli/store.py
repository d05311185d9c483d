"""The options that say where a store is, declared once for all commands, and opening that store."""

import inspect
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from langgraph_souvenir.cli import terminal
from langgraph_souvenir.core.errors import StoreError, StoreLockedError

if TYPE_CHECKING:
    from langgraph_souvenir.engine.memory import Memory
    from langgraph_souvenir.stores.repository import Access

DEFAULT = "./memory"


def _option(name: str, metavar: str, help: str, panel: str = "Server") -> Any:
    variable = f"SOUVENIR_{name.upper().replace('-', '_')}"
    return typer.Option(f"--{name}", metavar=metavar, help=help, envvar=variable, rich_help_panel=panel)


Folder = Annotated[str, _option("store", "DIR", "The store's folder.", "Store")]
_Where = Annotated[str, _option("store", "DIR|URL", "A folder or a Chroma server.", "Store")]
_EMBEDDINGS = "local, multilingual or provider:name. A store finds its built-in one by itself."
_Embeddings = Annotated[str | None, _option("embeddings", "NAME", _EMBEDDINGS, "Store")]
# Typer would split its variable at every space, so `server_options` reads that.
_Header = typer.Option(
    "--header",
    metavar="'NAME: VALUE'",
    help="Sent with each request. May be repeated, or given one a line in SOUVENIR_HEADER.",
    rich_help_panel="Server",
)


@dataclass(frozen=True)
class Location:
    where: _Where = DEFAULT
    header: Annotated[list[str] | None, _Header] = None
    tenant: Annotated[str | None, _option("tenant", "NAME", "The tenant on the server.")] = None
    database: Annotated[str | None, _option("database", "NAME", "The database on the server.")] = None
    ca_file: Annotated[str | None, _option("ca-file", "FILE", "The certificates to trust.")] = None
    timeout: Annotated[float, _option("timeout", "SECONDS", "How long to wait for each answer.")] = 30

    @property
    def is_url(self) -> bool:
        return "://" in self.where

    @property
    def server_options(self) -> dict[str, Any]:
        """The arguments for `Memory`. A folder ignores a URL's, which may come from the environment."""
        if not self.is_url:
            return {"timeout": self.timeout}  # a folder may be served
        headers = _headers([*os.environ.get("SOUVENIR_HEADER", "").splitlines(), *(self.header or ())])
        named = {"headers": headers, "tenant": self.tenant, "database": self.database, "verify": self.ca_file}
        return {name: value for name, value in named.items() if value} | {"timeout": self.timeout}

    @property
    def access(self) -> "Access":
        from langgraph_souvenir.stores.repository import Access

        return Access(**self.server_options)

    def check_exists(self) -> None:
        if not self.is_url and not (Path(self.where).expanduser() / "chroma.sqlite3").is_file():
            raise StoreError(
                f"There is no store in {self.where}. Name yours with --store or SOUVENIR_STORE, or start one "
                "with `souvenir add` or `souvenir import`."
            )


@dataclass(frozen=True)
class Store(Location):
    embeddings: _Embeddings = None

    @contextmanager
    def open(self, need: Literal["read", "write", "create"], model: str | None = None) -> Iterator["Memory"]:
        """Open the store. To read a folder that another process holds, open a snapshot of it."""
        if need != "create":
            self.check_exists()
        from langgraph_souvenir.engine.memory import Memory

        with ExitStack() as stack:
            try:
                memory = Memory(self.where, embeddings=self.embeddings, model=model, **self.server_options)
            except StoreLockedError:
                if need != "read":
                    raise
                from langgraph_souvenir.stores.maintenance import snapshot

                terminal.remark("Another process has this folder open, so this is from a snapshot of it.")
                copy = stack.enter_context(snapshot(self.where))
                memory = Memory(copy, embeddings=self.embeddings, model=model)
            yield stack.enter_context(memory)


def with_store_options(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's `store` parameter by that class's fields, which Typer turns into options."""
    own = dict(inspect.signature(command).parameters)
    if "store" not in own or (cls := own.pop("store").annotation) not in (Location, Store):
        return command
    shared = inspect.signature(cls).parameters

    @wraps(command)
    def spread(**given: Any) -> None:
        store = cls(**{name: given.pop(name) for name in shared})
        command(**given, store=store)

    every = [*own.values(), *(each.replace(kind=each.KEYWORD_ONLY) for each in shared.values())]
    spread.__dict__["__signature__"] = inspect.Signature(every)
    spread.__annotations__ = {each.name: each.annotation for each in every}
    return spread


def _headers(lines: Sequence[str]) -> dict[str, str]:
    pairs = [line.partition(":") for line in lines if line.strip()]
    if not all(colon for _, colon, _ in pairs):
        raise typer.BadParameter("write it as 'Authorization: Bearer ...'.", param_hint="--header")
    return {name.strip(): value.strip() for name, _, value in pairs}
