"""Chroma's HTTP API with another session, since its own session has no timeout."""

import copy
from typing import Any

import httpx
from chromadb.api import ServerAPI
from chromadb.api.models.Collection import Collection
from chromadb.config import Settings, System

from langgraph_souvenir.stores.chroma.internals.version import require_known_chroma


class HttpApi:
    """The calls that Souvenir makes on one database of a server.

    Args:
        client: A caller's own `HttpClient`, which is copied and stays as it is.
    """

    def __init__(self, tenant: str, database: str, client: Any = None) -> None:
        require_known_chroma()
        self._scope = {"tenant": tenant, "database": database}
        self._api = copy.copy(client._server) if client else _new_api()
        self.url: str = self._api.get_api_url()
        self.http: httpx.Client = self._api._session  # closed, unless it is the caller's

    def send_through(self, session: Any) -> None:
        """Send each request, with a path relative to the API's root, to `session.request`."""
        self._api._api_url, self._api._session = "", session

    def get_or_create_collection(self, name: str, configuration: Any, embedding_function: None) -> Collection:
        model = self._api.get_or_create_collection(name, configuration=configuration, **self._scope)
        return Collection(self._api, model, embedding_function)

    def list_collections(self) -> Any:
        return self._api.list_collections(**self._scope)

    def delete_collection(self, name: str) -> None:
        self._api.delete_collection(name, **self._scope)


def _new_api() -> Any:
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
    return api
