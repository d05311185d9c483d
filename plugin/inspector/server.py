"""HTTP on loopback. Every path starts with the token, so no cookie is needed and none can leak."""

import json
import logging
import secrets
import sys
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self

from langgraph_souvenir.core.errors import SouvenirError, StalePreviewError, cause_of
from langgraph_souvenir.engine.memory import Memory, engine_of
from langgraph_souvenir.inspector.api import ReadOnlyError, answer

logger = logging.getLogger("langgraph_souvenir")
_HOST = "127.0.0.1"
_NAMES = (_HOST, "localhost")  # with any port, since a tunnel may change it
_MOST_BYTES = 8 * 2**20
_PAGE = Path(__file__).with_name("page")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Inspector:
    """A running inspector. Whoever has `url` can read every user's memory."""

    def __init__(self, server: "_Server") -> None:
        self.url = f"http://{_HOST}:{server.server_address[1]}/{server.token}/"
        self._server = server
        self._thread = threading.Thread(
            target=server.serve_forever, args=[0.1], name="souvenir-inspector", daemon=True
        )
        self._thread.start()

    def wait(self) -> None:
        """Block until `close` is called, or until Ctrl-C."""
        while self._thread.is_alive():
            self._thread.join(0.2)  # without a timeout, Windows would not deliver Ctrl-C

    def close(self) -> None:
        """Stop serving. The memory stays open."""
        self._server.closed = True
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def serve_inspector(memory: Memory, *, port: int = 0, read_only: bool = False) -> Inspector:
    """Start the inspector in a background thread.

    Args:
        memory: The open memory to show. Closing the inspector leaves it open.
        port: A port on 127.0.0.1. The default is any free one.
        read_only: Refuse every change.

    Returns:
        A context manager with `url`, `wait()` and `close()`.

    Raises:
        SouvenirError: The port cannot be used.

    Example:
        >>> with serve_inspector(memory, read_only=True) as inspector:
        ...     print(inspector.url)
        ...     inspector.wait()
    """
    engine_of(memory)
    if isinstance(port, bool) or not isinstance(port, int) or not 0 <= port <= 65_535:
        raise ValueError(f"port must be a whole number from 0 to 65,535, not {port!r}.")
    try:
        return Inspector(_Server(memory, port, read_only))
    except OSError as error:
        raise SouvenirError(f"The inspector cannot listen on port {port}: {error.strerror}.") from None


class _Server(ThreadingHTTPServer):
    request_queue_size = 64  # a browser asks for all the modules at once

    def __init__(self, memory: Memory, port: int, read_only: bool) -> None:
        self.memory, self.read_only, self.closed = memory, read_only, False
        self.token = secrets.token_urlsafe(24)
        self.files = {f.relative_to(_PAGE).as_posix(): f for f in _PAGE.rglob("*") if f.suffix in _TYPES}
        super().__init__((_HOST, port), _Handler)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Log an error without its traceback, which might quote a memory. Ignore a browser that hangs up."""
        if (error := sys.exception()) and not isinstance(error, OSError):
            logger.error("The inspector dropped a request: %s", cause_of(error))


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 30

    def do_GET(self) -> None:
        if (path := self._admitted()) is None:
            return
        if not self.path.partition("?")[0].endswith("/") and not path:
            self._send(HTTPStatus.FOUND, "text/plain", b"", Location=f"/{self.server.token}/")
        elif file := self.server.files.get(path or "index.html"):
            self._send(HTTPStatus.OK, _TYPES[file.suffix], file.read_bytes())
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")

    def do_POST(self) -> None:
        if (path := self._admitted()) is None:
            return
        length = self.headers.get("Content-Length", "")
        if self.headers.get_content_type() != "application/json":
            self._refuse(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "Send application/json.")
        elif not length.isdecimal() or len(length) > 9 or int(length) > _MOST_BYTES:
            self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"Send a length of {_MOST_BYTES:,} at most.")
        else:
            self._answer(path.removeprefix("api/"), self.rfile.read(int(length)))

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing: each path holds the token."""

    def _admitted(self) -> str | None:
        """Check the host, origin and token. Return the path after the token, or refuse and return None."""
        host = self.headers.get("Host", "")
        token, _, path = self.path.partition("?")[0].removeprefix("/").partition("/")
        name, colon, port = host.partition(":")
        if name.lower() not in _NAMES or (colon and not port.isdecimal()):
            self._refuse(HTTPStatus.FORBIDDEN, "The inspector answers only as 127.0.0.1 or localhost.")
        elif self.headers.get("Origin") not in (None, f"http://{host}"):
            self._refuse(HTTPStatus.FORBIDDEN, "The inspector answers only its own page.")
        elif self.server.closed or not secrets.compare_digest(token.encode(), self.server.token.encode()):
            self._refuse(HTTPStatus.FORBIDDEN, "Open the address that the inspector gave when it started.")
        else:
            return path
        return None

    def _answer(self, name: str, body: bytes) -> None:
        try:
            reply = answer(self.server.memory, name, json.loads(body), read_only=self.server.read_only)
        except ReadOnlyError as error:
            self._refuse(HTTPStatus.FORBIDDEN, str(error))
        except StalePreviewError as error:
            self._refuse(HTTPStatus.CONFLICT, str(error))
        except SouvenirError as error:
            self._refuse(HTTPStatus.SERVICE_UNAVAILABLE, str(error))
        except (ValueError, TypeError) as error:
            self._refuse(HTTPStatus.BAD_REQUEST, str(error))
        except Exception as error:  # noqa: BLE001 - the page must get an answer, and the log no memory
            if type(error) is LookupError:
                return self._refuse(HTTPStatus.NOT_FOUND, str(error))
            logger.error("The inspector could not answer: %s", cause_of(error))
            self._refuse(HTTPStatus.INTERNAL_SERVER_ERROR, f"The inspector failed: {cause_of(error)}.")
        else:
            as_json = json.dumps(reply, default=lambda at: at.isoformat())
            self._send(HTTPStatus.OK, "application/json", as_json.encode())
        return None

    def _refuse(self, status: HTTPStatus, message: str) -> None:
        self._send(status, "text/plain", message.encode(errors="replace"))

    def _send(self, status: HTTPStatus, media_type: str, body: bytes, **headers: str) -> None:
        self.send_response(status)
        headers |= {"Content-Type": f"{media_type}; charset=utf-8", "Content-Length": str(len(body))}
        for name, value in (_HEADERS | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
