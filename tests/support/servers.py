"""A real Chroma server on a folder, and a loopback proxy that puts faults, TLS and quotas in front of it."""

import ipaddress
import json
import ssl
import threading
import time
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from benchmarks.workload import processes
from langgraph_souvenir import StoreError
from langgraph_souvenir.stores.maintenance import serve

WRITES = ("add", "update", "upsert", "delete")


def eventually(condition, seconds=60):
    """The condition's first true value. A `StoreError` counts as false."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(StoreError):
            if value := condition():
                return value
        time.sleep(0.02)
    raise TimeoutError("The condition never held.")


def in_child(function, *args):
    """Runs a module's function in a process of its own, and returns the exit status."""
    child = processes.Process(target=function, args=args)
    child.start()
    child.join(120)
    child.kill()
    return child.exitcode


def _serve(folder, port, ready):
    serve(folder, port=port, on_ready=ready.send)


class Server:
    """`souvenir serve`, in another process."""

    def __init__(self, folder):
        self.folder, self.port, self.process = folder, 0, None

    def start(self, *, same_port=True):
        listening, ready = processes.Pipe(duplex=False)
        self.process = processes.Process(target=_serve, args=(self.folder, self.port * same_port, ready))
        self.process.start()
        ready.close()
        self.url = listening.recv()
        self.port = int(self.url.rpartition(":")[2])
        return self

    def stop(self):
        self.process.terminate()
        self.process.join()

    def kill(self):
        self.process.kill()
        self.process.join()

    def new_database(self, name, tenant="default_tenant"):
        with httpx.Client(base_url=f"{self.url}/api/v2", trust_env=False, verify=False) as http:
            http.post("/tenants", json={"name": tenant})
            http.post(f"/tenants/{tenant}/databases", json={"name": name}).raise_for_status()
        return name

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()


class Proxy(ThreadingHTTPServer):
    """Refuses what Chroma Cloud's published quotas would.

    `meddle(request)` may return a status to answer with, "hang", "drop" to lose the server's answer, or
    "late": a gateway's timeout, for a request that reaches the server only at `deliver()`.
    """

    def __init__(self, target, certificate=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream = httpx.Client(base_url=target, trust_env=False, verify=False, timeout=60)
        self.requests, self.meddle, self.closing = [], lambda request: None, threading.Event()
        self.held, self.in_flight, self.too_many, self.counting = [], Counter(), 0, threading.Lock()
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def deliver(self):
        while self.held:
            self.held.pop(0)().raise_for_status()

    def handle_error(self, *_):
        """Clients hang up on purpose."""

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()
        self.upstream.close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle_request(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        collection, _, self.operation = self.path.rpartition("/")
        self.body, self.writes = json.loads(content or "{}"), self.operation in WRITES
        proxy, kind = self.server, (collection, self.writes)
        proxy.requests.append(self.operation)
        with proxy.counting:
            proxy.in_flight[kind] += 1
            is_busy = proxy.in_flight[kind] > 10
            proxy.too_many += is_busy
        try:
            answer = (429, b"") if is_busy else self.forward(content)
        finally:
            with proxy.counting:
                proxy.in_flight[kind] -= 1
        if answer:
            self.answer(*answer)
        else:
            self.close_connection = True

    do_GET = do_POST = do_DELETE = handle_request

    def forward(self, content):
        """The status and the content to answer with, or None to hang up."""
        fault = self.server.meddle(self) or (422 if over_quota(self.operation, self.body) else None)
        if isinstance(fault, int):  # as careless gateways do, it repeats the request
            return fault, str(self.headers).encode() + content
        if fault == "hang":
            self.server.closing.wait()
            return None
        headers = {"Content-Type": "application/json"}
        send = partial(
            self.server.upstream.request, self.command, self.path, content=content, headers=headers
        )
        if fault == "late":
            self.server.held.append(send)
            time.sleep(0.25)  # too slow a failure to be tried again, as a timeout is
            return 504, b""
        response = send()
        return None if fault == "drop" else (response.status_code, response.content)

    def answer(self, status, content):
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


def over_quota(operation, body):
    ids, rows = body.get("ids") or [], [keys for keys in body.get("metadatas") or [] if keys]
    return (
        max(len(ids), body.get("limit") or 0, body.get("n_results") or 0) > 300
        or (operation == "get" and not ids and not body.get("limit"))
        or any(len(row_id.encode()) > 128 for row_id in ids)
        or any(len(keys) > 32 or max(map(len, keys)) > 36 for keys in rows)
        or any(len(str(value).encode()) > 8_182 for keys in rows for value in keys.values())
        or _terms(body.get("where") or {}) > 8
    )


def _terms(where):
    if isinstance(where, dict | list):
        return sum(map(_terms, where.values() if isinstance(where, dict) else where))
    return 1


def self_signed(path):
    """Writes a key and a certificate for 127.0.0.1 into one file."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "test")])
    host = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    certificate = builder.add_extension(host, critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(private + certificate.public_bytes(pem))
    return path
