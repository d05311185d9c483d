"""The templates under a real `langgraph dev`, with its file watcher and its blocking-call detector on."""

import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest
from langgraph_sdk import get_sync_client

from langgraph_souvenir.templates import copy_template
from tests.support.basics import fake_key, files_holding, user

pytestmark = pytest.mark.xdist_group("dev_server")
TOKENS = {name: secrets.token_hex() for name in ("ann@example.org", "bob@example.org")}


@dataclass
class Server:
    url: str
    folder: Path

    def client(self, who):
        headers = (
            {"x-auth-scheme": "langsmith"} if who == "studio" else {"Authorization": f"Bearer {TOKENS[who]}"}
        )
        return get_sync_client(url=self.url, api_key=None, headers=headers)

    def ask(self, who, graph, text, **options):
        """In a new thread."""
        client = self.client(who)
        thread = client.threads.create()["thread_id"]
        return client.runs.wait(thread, graph, input={"messages": [user(text)]}, **options)["messages"][-1][
            "content"
        ]

    @property
    def log(self):
        return (self.folder.parent / "log").read_text()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The support template, with the other templates' graphs beside its own."""
    folder = tmp_path_factory.mktemp("server") / "app"
    copy_template("support", folder)
    config = json.loads((folder / "langgraph.json").read_text())
    for name in ("assistant", "coder", "team"):
        copy_template(name, folder / name)
        graphs = json.loads((folder / name / "langgraph.json").read_text())["graphs"]
        config["graphs"] |= {graph: path.replace("./", f"./{name}/") for graph, path in graphs.items()}
    (folder / "langgraph.json").write_text(json.dumps(config))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = os.environ | {
        "LANGGRAPH_NO_VERSION_CHECK": "true",
        "LANGGRAPH_CLI_NO_ANALYTICS": "1",
        "LANGSMITH_TRACING": "false",
        "MODEL": "",
        "SUPPORT_TOKENS": json.dumps(TOKENS),
    }
    command = [Path(sys.executable).with_name("langgraph"), "dev", "--no-browser", "--port", str(port)]
    with (folder.parent / "log").open("w") as log:
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=log, stderr=log, start_new_session=True
        )
    try:
        started = Server(f"http://127.0.0.1:{port}", folder)
        wait_for(started, process)
        yield started
    finally:
        os.killpg(process.pid, signal.SIGKILL)  # the group that this fixture began
        process.wait()


def wait_for(server, process):
    deadline = time.monotonic() + 180
    while time.monotonic() < deadline and process.poll() is None and "startup failed" not in server.log:
        if "Application started up" in server.log:
            with suppress(httpx.TransportError):
                if httpx.get(f"{server.url}/ok", trust_env=False).is_success:
                    return
        time.sleep(0.5)
    pytest.fail(f"The server did not start:\n{server.log[-4000:]}")


@pytest.mark.parametrize(("graph", "thing"), [("support", "dashboard"), ("assistant", "bicycle")])
def test_it_remembers_across_threads_for_the_authenticated_user_alone(server, graph, thing):
    ann, bob = TOKENS
    server.ask(ann, graph, f"My {thing} is called Heron. It opens with {fake_key()}")
    question = f"What is my {thing} called?"
    assert "Heron" in server.ask(ann, graph, question)
    assert "Heron" in server.ask(ann, graph, question, context={"user_id": ann})
    assert "Heron" not in server.ask(bob, graph, question)
    for posing in ({"context": {"user_id": ann}}, {"config": {"configurable": {"user_id": ann}}}):
        with pytest.raises(Exception, match="PermissionError"):
            server.ask(bob, graph, question, **posing)
    assert files_holding(server.folder / "memory", "Heron")
    assert not files_holding(server.folder / "memory", fake_key())


def test_a_client_reaches_neither_the_server_without_a_token_nor_anothers_thread(server):
    ann, bob = map(server.client, TOKENS)
    thread = ann.threads.create()["thread_id"]
    with pytest.raises(httpx.HTTPStatusError) as refusal:
        bob.threads.get_state(thread)
    assert refusal.value.response.status_code == 404
    assert httpx.post(f"{server.url}/threads", json={}, trust_env=False).status_code == 401


@pytest.mark.parametrize("graph", ["support", "assistant"])
def test_studio_works_as_itself_or_as_a_user(server, graph):
    as_carol = {"context": {"user_id": f"carol-{graph}"}}
    server.ask("studio", graph, "My cat is called Miso.")
    server.ask("studio", graph, "My cat is called Udon.", **as_carol)
    own, carols = (server.ask("studio", graph, "What is my cat called?", **who) for who in ({}, as_carol))
    assert "Miso" in own and "Udon" not in own and "Udon" in carols and "Miso" not in carols
    studio = server.client("studio")
    [assistant] = studio.assistants.search(graph_id=graph)
    schemas = studio.assistants.get_schemas(assistant["assistant_id"])
    assert (
        "user_id" in schemas["context_schema"]["properties"]
        and "messages" in schemas["state_schema"]["properties"]
    )


def test_tools_teams_and_compaction_run_and_nothing_blocks_or_reloads(server):
    ann, bob = TOKENS
    assert "It builds" in server.ask(ann, "coder", "Build the project.")
    server.ask(ann, "team", "Fix the CSV export.")
    assert "comma" in server.ask(bob, "team", "What do we know about the CSV export?")
    assert server.client("studio").runs.wait(None, "compaction", input={"user_id": ann})
    assert not [sign for sign in ("Blocking call", "Reloading", "goes on without") if sign in server.log]
