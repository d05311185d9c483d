"""Who gets an answer, and what a bad request gets."""

import threading

import httpx
import pytest

from langgraph_souvenir import SouvenirError
from langgraph_souvenir.inspector import serve_inspector


def test_it_is_on_loopback_and_needs_its_token(inspector, http):
    url = httpx.URL(inspector.url)
    assert url.host == "127.0.0.1"
    assert "default-src 'none'" in http.get("").raise_for_status().headers["Content-Security-Policy"]
    assert http.get(inspector.url.rstrip("/"), follow_redirects=True).url == url
    for path in ("/", "/app.js", "/api/owners", f"{url.path[:-2]}/api/owners"):
        assert http.get(url.join(path)).status_code == 403
        assert http.post(url.join(path), json={}).status_code == 403


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "other.example"}, 403),
        ({"Host": "127.0.0.1.other.example"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Content-Type": "text/plain"}, 415),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),  # through a tunnel
    ],
)
def test_headers_are_checked(http, headers, status):
    assert http.post("api/owners", json={}, headers=headers).status_code == status


def test_only_the_page_is_served(http):
    assert [http.get(path).status_code for path in ("app.js", "server.py", "%2e%2e/api.py")] == [
        200,
        404,
        404,
    ]


def test_bad_requests_name_their_cause(http, memory):
    other = memory.remember("I live in Lyon.", user_id="bob")
    for name, arguments, status, cause in [
        ("records", [], 400, "JSON object"),
        ("records", {}, 400, "whose memory"),
        ("records", {"user_id": "ann", "kind": "poem"}, 400, "kind must be one of"),
        ("records", {"user_id": "ann", "offset": -1}, 400, "offset must be"),
        ("explain", {"user_id": "ann", "message": 3}, 400, "message must be a string"),
        ("record", {"user_id": "ann", "id": other.id}, 404, "not there"),
        ("erase", {"space": "bob", "id": other.id}, 404, "not there"),
        ("erase", {"user_id": "bob"}, 404, "not there"),
        ("dance", {}, 404, "no such request"),
    ]:
        reply = http.post(f"api/{name}", json=arguments)
        assert (reply.status_code, cause in reply.text) == (status, True), reply.text
    memory.close()
    assert "closed" in http.post("api/records", json={"user_id": "bob"}).text


def test_read_only_refuses_every_change(memory):
    record = memory.remember("I live in Lyon.", user_id="ann")
    card = memory.due_reviews(user_id="ann")[0]
    arguments = {"user_id": "ann", "id": record.id, "text": "I live in Nice.", "card": card.id, "grade": 5}
    with serve_inspector(memory, read_only=True) as inspector:
        for name in ("edit", "pin", "approve", "erase", "grade"):
            assert (
                httpx.post(f"{inspector.url}api/{name}", json=arguments, trust_env=False).status_code == 403
            )
    assert memory.records(user_id="ann") == [record]


def test_close_ends_wait_and_frees_the_port(memory, inspector):
    port = httpx.URL(inspector.url).port
    with pytest.raises(SouvenirError, match=f"cannot listen on port {port}"):
        serve_inspector(memory, port=port)
    with pytest.raises(ValueError, match="port must be"):
        serve_inspector(memory, port=70_000)
    threading.Timer(0.05, inspector.close).start()
    inspector.wait()
    inspector.close()
    with serve_inspector(memory, port=port) as again:
        assert again.url != inspector.url
