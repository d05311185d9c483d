"""The commands that front other parts of the package."""

import json
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest
from langchain_core.embeddings import DeterministicFakeEmbedding

from langgraph_souvenir import Memory
from tests.support.basics import day

ANN = ("--user", "ann")
HOLD = (
    "import sys; from langgraph_souvenir import Memory; m = Memory(sys.argv[1]); print(flush=True); input()"
)


@contextmanager
def running(*arguments):
    """Another process, and the first line that it prints."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, *map(str, arguments)], text=True, **pipes) as process:
        try:
            yield process.stdout.readline()
        finally:
            process.send_signal(signal.SIGTERM)


def test_reading_works_while_an_agent_holds_the_folder(souvenir, folder):
    souvenir("add", "I live in Lyon.", *ANN)
    with running("-c", HOLD, folder):
        found = souvenir("recall", "Where do I live?", *ANN)
        assert "Lyon" in found.out and "snapshot" in found.err
        refused = souvenir("add", "I drive a Kona.", *ANN)
        assert refused.code == 4 and "souvenir serve" in refused.complaint
        assert souvenir("backup", "memory.jsonl.gz").code == 0


def test_a_served_folder_is_reached_by_its_name_and_by_its_url(souvenir, folder):
    with running("-m", "langgraph_souvenir.cli", "serve", "--store", folder) as line:
        url = line.split()[-1]
        assert souvenir("add", "I live in Lyon.", *ANN).code == 0
        server = ("--store", url, "--header", "X-Team: atlas", "--database", "default_database")
        assert "Lyon" in souvenir("list", *ANN, *server).out
        assert souvenir("doctor", *server).out == "The store is healthy.\n"
        assert souvenir("list", *ANN, "--store", url, "--database", "other").code == 1
        assert "--header" in souvenir("users", "--store", url, "--header", "nonsense").complaint


@pytest.mark.parametrize(
    "command", [["users"], ["doctor"], ["backup", "b.gz"], ["reembed", "--embeddings", "local"]]
)
def test_every_header_reaches_the_server(souvenir, monkeypatch, command):
    heard = []

    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(self.headers)
            self.send_error(403)

        do_POST = do_GET

    monkeypatch.setenv("SOUVENIR_HEADER", "X-One: a b\nX-Two: c")
    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}"
        result = souvenir(*command, "--store", url, "--header", "X-Three: d", "--header", "X-Four: e")
        server.shutdown()
    assert result.code == 1
    assert [heard[0][f"X-{name}"] for name in ("One", "Two", "Three", "Four")] == ["a b", "c", "d", "e"]


def test_commands_that_open_a_store_take_the_same_options(souvenir):
    for command in ("list", "ui", "mcp", "doctor", "backup", "restore", "reembed"):
        told = souvenir(command, "--help").out
        assert all(f"--{name}" in told for name in ("store", "header", "tenant", "ca-file", "timeout")), (
            command
        )


def test_backup_restore_doctor(souvenir):
    souvenir("add", "I live in Lyon.", *ANN)
    assert souvenir("backup", "memory.jsonl.gz", "--json").json["rows"] > 0
    assert "exists already" in souvenir("backup", "memory.jsonl.gz").complaint
    assert souvenir("restore", "memory.jsonl.gz", "--store", "copy").code == 0
    assert souvenir("list", *ANN, "--store", "copy").out == souvenir("list", *ANN).out != ""
    assert souvenir("doctor", "--store", "copy", "--json").json == []


def test_reembed(souvenir, folder):
    with Memory(folder, embeddings=DeterministicFakeEmbedding(size=8)) as memory:
        memory.remember("I live in Lyon.", user_id="ann")
    assert "souvenir reembed" in souvenir("list", *ANN).complaint
    assert souvenir("reembed", "--embeddings", "local").code == 0
    assert "Lyon" in souvenir("recall", "Which city is my home?", *ANN, "--embeddings", "local").out


def test_review_grades_corrects_and_drops(souvenir, folder):
    with Memory(folder) as memory:
        for n, text in enumerate(
            ["I live in Lyon.", "I work at Globex.", "I drive a Kona.", "My cat is Miso."]
        ):
            memory.remember(text, user_id="ann", importance=0.9 - n / 10, at=day(n))
    assert len(souvenir("review", *ANN, "--json").json) == 4
    result = souvenir("review", *ANN, typed="\n9\n5\n\nc\nI work at Initech.\n\nd\ny\n\nq\n")
    assert "Next on" in result.out and "3 of 4 cards" in result.out
    left = {record["text"] for record in souvenir("list", *ANN, "--json").json}
    assert left == {"I live in Lyon.", "I work at Initech.", "My cat is Miso."}
    assert {card["answer"] for card in souvenir("review", *ANN, "--json").json} == {"Initech", "Miso"}


def test_new(souvenir, tmp_path):
    assert "assistant" in souvenir("new").out
    assert souvenir("new", "assistant", "mine").code == 0
    assert (tmp_path / "mine" / "langgraph.json").is_file()
    assert "Nothing was copied" in souvenir("new", "assistant", "mine").complaint
    assert "Choose from" in souvenir("new", "butler").complaint


def test_skill(souvenir, tmp_path):
    assert "SKILL.md" in souvenir("skill", "skills").out
    assert "souvenir recall" in (tmp_path / "skills" / "souvenir" / "SKILL.md").read_text()


def test_the_inspector_leaves_the_folder_open_to_others(souvenir, folder):
    souvenir("add", "I live in Lyon.", *ANN)
    with running("-m", "langgraph_souvenir.cli", "ui", "--store", folder) as line:
        assert httpx.get(line.split()[-1], trust_env=False).status_code == 200
        assert souvenir("add", "I drive a Kona.", *ANN).code == 0


def test_the_inspector_is_read_only_while_an_agent_holds_the_folder(souvenir, folder):
    souvenir("add", "I live in Lyon.", *ANN)
    with (
        running("-c", HOLD, folder),
        running("-m", "langgraph_souvenir.cli", "ui", "--store", folder) as line,
    ):
        assert line.endswith("(read-only)\n")
        assert httpx.get(line.split()[-2], trust_env=False).status_code == 200


def test_mcp_answers_a_handshake(tmp_path):
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    command = [sys.executable, "-m", "langgraph_souvenir.cli", "mcp", *ANN, "--store", tmp_path / "memory"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        print(json.dumps(request), file=server.stdin, flush=True)
        assert "tools" in json.loads(server.stdout.readline())["result"]["capabilities"]
