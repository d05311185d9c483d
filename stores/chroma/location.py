"""Where a store is: a folder, a URL or a caller's own Chroma client."""

import inspect
import math
import os
import re
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from langgraph_souvenir.core.records import digest

Location = Any
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"([!-~]([ -~]*[!-~])?)?")
_HOST_AND_PORT = re.compile(r"([^/\\]*@)?[\w.-]+:\d{2,5}/?")


@dataclass(frozen=True, slots=True, kw_only=True)
class Access:
    """How to reach a server."""

    headers: Mapping[str, str] | None = field(default=None, repr=False)
    tenant: str | None = None
    database: str | None = None
    verify: bool | str | os.PathLike[str] | ssl.SSLContext = True
    timeout: float = 5.0

    def check(self, location: Location) -> None:
        if type(self.timeout) not in (int, float) or not 0 < self.timeout < math.inf:
            raise ValueError(f"timeout must be a number of seconds above 0, not {self.timeout!r}.")
        if not is_url(location) and (self.headers or self.tenant or self.database or self.verify is not True):
            raise ValueError("headers, tenant, database and verify go with a URL, not a folder or a client.")
        for name, value in (self.headers or {}).items():
            if not (isinstance(name, str) and _HEADER_NAME.fullmatch(name)):
                raise ValueError("headers has a name that HTTP does not allow.")
            if not (isinstance(value, str) and _HEADER_VALUE.fullmatch(value)):
                raise ValueError(f"The header {name} must be ASCII text, with no line break or outer space.")


def identity(location: Location, access: Access) -> object:
    """Return a key that is equal for two locations that are one store, reached in one way."""
    access.check(location)
    if is_url(location):
        headers = sorted((access.headers or {}).items())
        return digest(location.rstrip("/"), headers, access)
    return folder_of(location) or id(location)


def is_url(location: Location) -> bool:
    return isinstance(location, str) and "://" in location


def is_path(location: Location) -> bool:
    return isinstance(location, str | os.PathLike) and not is_url(location)


def is_http_client(location: Location) -> bool:
    return not isinstance(location, str | os.PathLike) and "fastapi" in _settings(location).chroma_api_impl


def folder_of(location: Location) -> Path | None:
    if is_path(location):
        if not os.fspath(location).strip():
            raise ValueError('location is empty. Pass a folder, such as Memory("./memory").')
        if isinstance(location, str) and _HOST_AND_PORT.fullmatch(location):
            raise ValueError("location looks like a server: start it with http://, or a folder with ./")
        return Path(location).expanduser().resolve()
    if is_url(location) or is_http_client(location) or not (settings := _settings(location)).is_persistent:
        return None
    return Path(settings.persist_directory).resolve()


def _settings(client: Any) -> Any:
    opener = getattr(client, "get_or_create_collection", None)
    if opener is None or inspect.iscoroutinefunction(opener):
        raise TypeError(
            f"location must be a folder, a URL or a synchronous Chroma client, not {type(client).__name__}."
        )
    return client.get_settings()
