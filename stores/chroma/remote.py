"""A Chroma server: at a URL, behind a caller's own client, or serving a folder."""

import os
import ssl
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import httpx
from chromadb.config import DEFAULT_DATABASE, DEFAULT_TENANT

from langgraph_souvenir.stores.chroma.folder import Address, Ticket
from langgraph_souvenir.stores.chroma.internals.http_api import HttpApi
from langgraph_souvenir.stores.chroma.location import Access, is_url
from langgraph_souvenir.stores.chroma.session import Session

_API = "/api/v2"


class Remote:
    """Finds the server, and gives `api` a session with timeouts and retries."""

    def __init__(self, server: Any, access: Access) -> None:
        self.run = ""
        self._cleanup = ExitStack()
        client = None if isinstance(server, Ticket) or is_url(server) else server
        tenant = (client or access).tenant or DEFAULT_TENANT
        database = (client or access).database or DEFAULT_DATABASE
        self.api = api = HttpApi(tenant, database, client)
        base: Callable[[], str | None]
        if isinstance(server, Ticket):
            self._cleanup.callback(server.close)
            self.name, base = str(server.path), lambda: self._follow(server)
            http = self._own_client(verify=False, trust_env=False)  # plain HTTP, and never by a proxy
        elif is_url(server):
            self.name, url, credentials = _parsed(server)
            http, base = self._own_client(verify=_trust(access.verify), auth=credentials), lambda: url
            http.headers.update(access.headers or {})
        else:
            self.name, http, base = _parsed(api.url)[0], api.http, lambda: api.url
        session = Session(
            http,
            name=self.name,
            timeout=access.timeout,
            base=base,
            probe=quote(f"/tenants/{tenant}/databases/{database}/collections_count"),
            revive=server.revive if isinstance(server, Ticket) else None,
        )
        api.send_through(session)
        self._cleanup.callback(session.close)

    def close(self) -> None:
        self._cleanup.close()

    def _own_client(self, **options: Any) -> httpx.Client:
        return self._cleanup.enter_context(httpx.Client(headers=self.api.http.headers, **options))

    def _follow(self, ticket: Ticket) -> str | None:
        """Read the server's address. After a restart, another program may have the old port."""
        address = Address.of(ticket.path)
        if not address or not address.url:
            return None
        self.run = address.run
        return address.url + _API


def _parsed(url: str) -> tuple[str, str, tuple[str, str] | None]:
    """Return a name that is safe to show, the address of the API, and the credentials."""
    try:
        parts = urlsplit(url)
        # An unescaped "/", "?" or "#" in a password would make a part of it pass for the host.
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        sound = sound and not parts.query and not parts.fragment and "@" not in parts.path
    except ValueError:
        sound = False
    if not sound:
        raise ValueError(
            "The URL must look like https://host:8000, with no query. Percent-encode any credentials in "
            "it, or pass them in headers=."
        )
    origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    credentials = (unquote(parts.username or ""), unquote(parts.password or ""))
    return (
        origin,
        origin + parts.path.rstrip("/").removesuffix(_API) + _API,
        credentials if any(credentials) else None,
    )


def _trust(verify: bool | str | os.PathLike[str] | ssl.SSLContext) -> bool | ssl.SSLContext:
    if isinstance(verify, bool | ssl.SSLContext):
        return verify
    try:
        return ssl.create_default_context(cafile=verify)
    except OSError as error:
        raise ValueError(f"verify must name a file of certificates: {error}") from None
