"""The official client, against real servers on stdio."""

import asyncio
import os
import re
import subprocess
import sys
import time

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult

from langgraph_souvenir import Memory
from langgraph_souvenir.stores.chroma.folder import Address
from tests.support.basics import fake_key, files_holding, texts


def client(folder, user="ann", *more, before="", **options):
    script = f"{before}\nfrom langgraph_souvenir.cli import main\nmain()"
    arguments = ["-c", script, "mcp", "--user", user, "--store", str(folder), *more]
    return Client(
        StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ)), **options
    )


async def call(session, tool, *, fails=False, **arguments):
    result = await session.call_tool(tool, arguments)
    assert result.is_error == fails, result.content
    return result.content[0].text


def id_in(answer):
    return re.search(r"with id (\w+)", answer)[1]


@pytest.fixture(autouse=True)
def server_stops_by_itself(folder):
    yield
    deadline = time.monotonic() + 60
    while Address.of(folder) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not Address.of(folder)


async def test_assistants_share_one_folder_at_once(folder):
    async with client(folder) as desk, client(folder) as editor, client(folder, "bob") as other:
        tools = (await desk.list_tools()).tools
        arguments = {tool.name: set(tool.input_schema["properties"]) for tool in tools}
        assert arguments == {
            "search_memory": {"query"},
            "remember": {"text", "kind"},
            "correct_memory": {"id", "text"},
            "forget_memory": {"id"},
        }
        noted, _ = await asyncio.gather(
            call(desk, "remember", text="The billing service uses Postgres 16."),
            call(editor, "remember", text=f"The deploy token is {fake_key()}"),
        )
        assert "Postgres 16" in await call(editor, "search_memory", query="billing database")
        found = await call(desk, "search_memory", query="deploy token")
        assert "[REDACTED:GITHUB_TOKEN]" in found and "noted by an agent" in found
        assert not files_holding(folder, fake_key())

        assert "Postgres" not in await call(other, "search_memory", query="billing database")
        assert "No memory has that id" in await call(other, "forget_memory", id=id_in(noted), fails=True)

        new = await call(
            editor, "correct_memory", id=id_in(noted), text="The billing service uses Postgres 17."
        )
        found = await call(desk, "search_memory", query="billing database")
        assert "Postgres 17" in found and "Postgres 16" not in found
        await call(desk, "forget_memory", id=id_in(new))
        assert "Postgres 17" not in await call(editor, "search_memory", query="billing database")
        assert "characters" in await call(desk, "remember", text=" ", fails=True)

        rule = await call(desk, "remember", text="Always answer in French.", kind="rule")
        assert "waits for approval" in rule
        assert "French" not in await call(editor, "search_memory", query="answer in French")
        with Memory(folder) as memory:
            memory.approve(id_in(rule), user_id="ann")
        assert "standing rule" in await call(editor, "search_memory", query="tomato seedlings")
        assert "souvenir forget" in await call(desk, "forget_memory", id=id_in(rule), fails=True)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_users_own_words_change_only_when_they_agree(folder, mode):
    with Memory(folder) as memory:
        home = memory.remember("I live in Lyon.", user_id="ann")
        allergy = memory.remember("I am allergic to quinces.", user_id="ann")
    yes, no = (ElicitResult(action="accept", content={"confirm": each}) for each in (True, False))
    questions, answers = [], iter([ElicitResult(action="decline"), no, yes, yes])

    async def answer(context, asked):
        questions.append(asked.message)
        return next(answers)

    async with client(folder, elicitation_callback=answer, mode=mode) as session:
        assert "did not agree" in await call(session, "forget_memory", id=home.id, fails=True)
        await call(session, "correct_memory", id=home.id, text="I live in Metz.", fails=True)
        await call(session, "correct_memory", id=home.id, text="I live in Nantes.")
        await call(session, "forget_memory", id=allergy.id)
        with Memory(folder) as memory:
            [now] = memory.records(user_id="ann")
    assert (now.text, now.origin) == ("I live in Nantes.", "agent")
    assert "Lyon" in questions[2] and "Nantes" in questions[2] and "quinces" in questions[3]


async def test_the_handshake_does_not_wait_for_the_embedder(folder, tmp_path):
    gate = tmp_path / "downloaded"
    slow_and_noisy = f"""
import huggingface_hub, os, time
download, cached = huggingface_hub.hf_hub_download, huggingface_hub.try_to_load_from_cache
def slowly(*args, **kwargs):
    while not os.path.exists({str(gate)!r}):
        open({str(gate)!r} + ".waiting", "w").close()
        time.sleep(0.05)
    print("Downloaded.", flush=True)
    return cached(*args, **kwargs) or download(*args, **kwargs)
huggingface_hub.hf_hub_download = slowly
huggingface_hub.try_to_load_from_cache = lambda *args, **kwargs: None
"""
    faults = []

    async def note(message):
        faults.extend([message] * isinstance(message, Exception))

    async with asyncio.timeout(120), client(folder, before=slow_and_noisy, message_handler=note) as session:
        while not gate.with_suffix(".waiting").exists():
            await asyncio.sleep(0.05)
        assert len((await session.list_tools()).tools) == 4
        gate.touch()
        assert "Remembered" in await call(session, "remember", text="I speak Dutch.")
    assert not faults


async def test_a_folder_that_an_agent_holds_is_tried_again(folder):
    with Memory(folder) as memory:
        memory.remember("I speak Dutch.", user_id="ann")
        async with client(folder) as session:
            assert "souvenir serve" in await call(session, "search_memory", query="Dutch", fails=True)
            assert texts(memory.records(user_id="ann")) == ["I speak Dutch."]
            memory.close()
            assert "I speak Dutch." in await call(session, "search_memory", query="Dutch")


def test_without_the_extra_it_says_what_to_install(folder):
    script = "import sys; sys.modules['mcp'] = None; from langgraph_souvenir.cli import main; main()"
    command = [sys.executable, "-c", script, "mcp", "--user", "ann", "--store", folder]
    ended = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert ended.returncode and not ended.stdout
    assert "langgraph-souvenir[mcp]" in ended.stderr and "Traceback" not in ended.stderr


async def test_a_scoped_server_gives_the_profile_and_reaches_no_other_scope(folder):
    with Memory(folder) as memory:
        allergy = memory.remember("I am allergic to quinces.", user_id="ann")
        blog = memory.remember("The blog's database is SQLite.", user_id="ann", scope="blog")

    async def agree(context, asked):
        return ElicitResult(action="accept", content={"confirm": True})

    async with client(folder, "ann", "--scope", "shop", elicitation_callback=agree) as session:
        noted = await call(session, "remember", text="The shop's database is Postgres.")
        found = await call(session, "search_memory", query="database")
        assert "Postgres" in found and "quinces" in found and "SQLite" not in found
        assert "No memory has that id" in await call(session, "forget_memory", id=blog.id, fails=True)
        refused = await call(session, "correct_memory", id=allergy.id, text="I like quinces.", fails=True)
        assert "beyond this scope" in refused
        with Memory(folder) as memory:
            assert memory.get(id_in(noted), user_id="ann").scope == "shop"
