"""A Chroma server: at a URL, behind a caller's own client, or serving a folder."""

import copy
import os
import ssl
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import httpx
from chromadb.api import ServerAPI
from chromadb.api.models.Collection import Collection
from chromadb.config import DEFAULT_DATABASE, DEFAULT_TENANT, Settings, System

from langgraph_souvenir.stores.chroma.folder import Address, Ticket
from langgraph_souvenir.stores.chroma.location import Access, is_url
from langgraph_souvenir.stores.chroma.session import Session

_API = "/api/v2"


class Remote:
    """The part of a Chroma client that we use. Chroma's own makes requests that never time out."""

    def __init__(self, server: Any, access: Access) -> None:
        self.run = ""
        self._cleanup = ExitStack()
        scope = {"tenant": access.tenant or DEFAULT_TENANT, "database": access.database or DEFAULT_DATABASE}
        base: Callable[[], str | None]
        if isinstance(server, Ticket):
            self._cleanup.callback(server.close)
            self.name, base = str(server.path), lambda: self._follow(server)
            self._api, http = self._own(verify=False, trust_env=False)  # plain HTTP, and never by a proxy
        elif is_url(server):
            self.name, url, credentials = _parsed(server)
            self._api, http = self._own(verify=_trust(access.verify), auth=credentials)
            http.headers.update(access.headers or {})
            base = lambda: url  # noqa: E731
        else:  # a copy that shares the caller's connections, so that their client stays as it is
            self._api, http = copy.copy(server._server), server._server._session
            scope = {"tenant": server.tenant, "database": server.database}
            self.name, base = _parsed(server._server.get_api_url())[0], server._server.get_api_url
        self._scope = scope
        self._api._api_url = ""
        self._api._session = Session(
            http,
            name=self.name,
            timeout=access.timeout,
            base=base,
            probe=quote("/tenants/{tenant}/databases/{database}/collections_count".format_map(scope)),
            revive=server.revive if isinstance(server, Ticket) else None,
        )
        self._cleanup.callback(self._api._session.close)

    def get_or_create_collection(self, name: str, configuration: Any, embedding_function: None) -> Collection:
        model = self._api.get_or_create_collection(name, configuration=configuration, **self._scope)
        return Collection(self._api, model, embedding_function)

    def list_collections(self) -> Any:
        return self._api.list_collections(**self._scope)

    def delete_collection(self, name: str) -> None:
        self._api.delete_collection(name, **self._scope)

    def close(self) -> None:
        self._cleanup.close()

    def _own(self, **options: Any) -> tuple[Any, httpx.Client]:
        settings = Settings(
            chroma_api_impl="chromadb.api.fastapi.FastAPI",
            chroma_server_host="unused",
            chroma_server_http_port=1,
            chroma_server_ssl_verify=False,  # of the session that is replaced; it spares loading certificates
            chroma_client_auth_provider=None,
            anonymized_telemetry=False,
        )
        api: Any = System(settings).instance(ServerAPI)  # type: ignore[type-abstract]
        api._session.close()
        return api, self._cleanup.enter_context(httpx.Client(headers=api._session.headers, **options))

    def _follow(self, ticket: Ticket) -> str | None:
        """Read for each request, since another program may have the old port after a restart."""
        address = Address.of(ticket.path)
        if not address or not address.url:
            return None
        self.run = address.run
        return address.url + _API


def _parsed(url: str) -> tuple[str, str, tuple[str, str] | None]:
    """A name that is safe to show, the address of the API, and the credentials."""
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
